"""The dashboard's only way to the database: read-only transactions with a time limit.

Each thread keeps a connection, and opens a new one when it breaks. That also starts a dead embedded server.
"""

import os
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, Literal, Self, TypeVar

import psycopg

from analyzer.database.connection import Connection, database_url, open_connection
from analyzer.database.deployment import locate
from analyzer.database.errors import DatabaseUnavailable
from collector.common.errors import FootfallError

T = TypeVar("T")
Lane = Literal["first", "quick", "slow"]
# Each lane has connections and a queue of its own, so that a short question never waits behind long ones.
# One page's reports run side by side; more slow ones at once would take the cores from the other pages.
_CONNECTIONS: dict[Lane, int] = {"first": 1, "quick": 4, "slow": max(2, min(4, (os.cpu_count() or 1) - 1))}
_BUSY = 16  # questions; more than one page asks
_GIVE_WAY_SECONDS = 1  # at most, so that slow questions are never starved


class TookTooLong(FootfallError):
    pass


class QueryPool:
    def __init__(self, db: str | None, time_limit_seconds: float) -> None:
        place = locate(db)
        self._db = place if isinstance(place, str) else None
        self._time_limit_seconds = time_limit_seconds
        self._lanes = {lane: ThreadPoolExecutor(size) for lane, size in _CONNECTIONS.items()}
        self._unanswered: dict[Hashable, Future[Any]] = {}  # the latest of each key
        self._quick = 0  # how many questions are in the quick lane
        self._progress = threading.Condition()
        self._open: dict[int, tuple[Connection, ExitStack]] = {}  # by thread

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._progress:
            unanswered = list(self._unanswered.values())
        for coming in unanswered:
            coming.cancel()
        for threads in self._lanes.values():
            threads.shutdown(cancel_futures=True)
        for thread in list(self._open):
            self._disconnect(thread)

    def start(
        self, question: Callable[[Connection], T], lane: Lane = "slow", key: Hashable = None
    ) -> Future[T]:
        """Those who give the same `key` share one that has not begun. It will see all that is committed by now."""
        key = question if key is None else key
        with self._progress:
            if (coming := self._unanswered.get(key)) and not (coming.running() or coming.done()):
                return coming
            coming = self._unanswered[key] = Future()
            self._quick += lane == "quick"
            self._lanes[lane].submit(self._answer, question, lane, key, coming)
            return coming

    def _answer(
        self, question: Callable[[Connection], T], lane: Lane, key: Hashable, coming: Future[T]
    ) -> None:
        with self._progress:
            if lane == "slow":
                self._progress.wait_for(self._has_room, _GIVE_WAY_SECONDS)
            if not coming.set_running_or_notify_cancel():
                return
        try:
            coming.set_result(self._ask(question))
        except Exception as error:
            coming.set_exception(error)
        with self._progress:
            self._quick -= lane == "quick"
            if self._unanswered.get(key) is coming:
                del self._unanswered[key]
            self._progress.notify_all()

    def _has_room(self) -> bool:
        """In a crowd, quick questions go first. That holds up few people, and lets more share each slow one."""
        return not self._quick or len(self._unanswered) <= _BUSY

    def ask(self, question: Callable[[Connection], T], lane: Lane = "slow") -> T:
        return self.start(question, lane).result()

    def _ask(self, question: Callable[[Connection], T]) -> T:
        thread = threading.get_ident()
        for _ in range(2 if thread in self._open else 1):  # a kept connection may have broken long ago
            try:
                connection = self._open[thread][0] if thread in self._open else self._connect(thread)
                with connection.transaction():
                    if len(self._unanswered) > _BUSY:  # workers would only add their cost
                        connection.execute("SET LOCAL max_parallel_workers_per_gather = 0")
                    return question(connection)
            except psycopg.errors.QueryCanceled:
                raise TookTooLong(
                    f"this took over {self._time_limit_seconds:g} s; ask for fewer days, or use `analyzer report`"
                ) from None
            except (psycopg.OperationalError, DatabaseUnavailable):
                self._disconnect(thread)
        raise DatabaseUnavailable("the database is not answering; try again in a moment")

    def _connect(self, thread: int) -> Connection:
        with ExitStack() as stack:
            connection = stack.enter_context(open_connection(stack.enter_context(database_url(self._db))))
            connection.execute("SET application_name = 'footfall dashboard'")
            milliseconds = f"{self._time_limit_seconds * 1000:.0f}"
            connection.execute("SELECT set_config('statement_timeout', %s, false)", [milliseconds])
            connection.read_only = True
            # One snapshot for all of a report's queries, whatever an ingest commits between them.
            connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            self._open[thread] = connection, stack.pop_all()
        return connection

    def _disconnect(self, thread: int) -> None:
        if thread in self._open:
            connection, stack = self._open.pop(thread)
            connection.close()
            stack.close()
