"""What all requests share: the connections, platforms' names, and the answers since the database last changed.

Every request first asks for PostgreSQL's snapshot, which changes whenever any transaction that wrote anything ends.
So an answer is served again only if no ingest, `forget`, load or edit by hand has ended since before it was begun.
"""

import threading
from collections import OrderedDict
from collections.abc import Mapping
from concurrent.futures import Future
from functools import partial

from flask import current_app

from analyzer.database.connection import Connection
from analyzer.library.platforms import Platforms
from analyzer.reports.definition import Report
from analyzer.reports.table import Table
from analyzer.web.loaded import Loaded, read_loaded
from analyzer.web.public_reports import run_public
from analyzer.web.queries import Lane, QueryPool

_KEPT_ROWS = 200_000  # about 60 MB
_LEAST_ROWS = 100  # that an answer counts for, which limits their number too
# Time alone changes some answers, as when a collector becomes overdue. A restored server may repeat a snapshot.
_VERSION = "SELECT pg_current_snapshot()::text, pg_postmaster_start_time(), date_trunc('minute', now())"
# These read rows of titles or items, which is ten times the work of the other reports.
_SLOW = frozenset({"titles", "items", "denials", "unused", "renewal", "summary"})

_Question = tuple[str, frozenset[tuple[str, str]]]


def lane_of(report: Report, given: Mapping[str, str]) -> Lane:
    is_slow = (report.name in _SLOW and not given.get("title")) or given.get("titles")
    return "slow" if is_slow else "quick"


class Edition:
    """The answers for one version of the database. Those who ask the same at once wait for one query."""

    def __init__(self, queries: QueryPool, version: object, loaded: Loaded) -> None:
        self.version = version
        self.loaded = loaded
        self._queries = queries
        self._lock = threading.Lock()
        self._answers: dict[_Question, Future[Table]] = {}
        self._sizes: OrderedDict[_Question, int] = OrderedDict()  # of the finished ones, the oldest first

    def start(self, report: Report, given: Mapping[str, str]) -> Future[Table]:
        """Without the note on coverage, which a card has from `loaded`."""
        question = (report.name, frozenset(given.items()))
        with self._lock:
            if question in self._answers:
                return self._answers[question]
            coming = self._answers[question] = self._queries.start(
                lambda connection: run_public(report, connection, given, notes_holes=False),
                lane_of(report, given),
                question,
            )
        coming.add_done_callback(partial(self._finished, question))
        return coming

    def _finished(self, question: _Question, answer: Future[Table]) -> None:
        with self._lock:
            if answer.cancelled() or answer.exception():
                del self._answers[question]
                return
            self._sizes[question] = max(len(answer.result().rows), _LEAST_ROWS)
            while sum(self._sizes.values()) > _KEPT_ROWS:
                del self._answers[self._sizes.popitem(last=False)[0]]


class State:
    def __init__(self, queries: QueryPool) -> None:
        self.queries = queries
        self._names = Platforms().names
        self._edition: Edition | None = None

    def platform_name(self, platform: str) -> str:
        return self._names.get(platform, platform)

    def edition(self) -> Edition:
        """Checks run one at a time, so versions never go back. Requests share one that has not yet begun."""
        return self.queries.start(self._current, "first", key=self).result()

    def _current(self, connection: Connection) -> Edition:
        version = connection.execute(_VERSION).fetchone()
        if not self._edition or self._edition.version != version:
            self._edition = Edition(self.queries, version, read_loaded(connection))
        return self._edition


def state() -> State:
    shared: State = current_app.extensions["footfall"]
    return shared
