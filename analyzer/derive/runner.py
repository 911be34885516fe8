"""Keeps the tables that are derived from events up to date.

An area is a module with three functions. Each is called inside a transaction, by the only writer:

    update(connection, touched)   derive again whatever depends on the events in these spans
    clear(connection, since)      forget what was derived from events at or after `since` (None: all)
    prune(connection, before)     delete visitor-level rows from before this time, and keep the totals

An event never changes its time, so its old and new versions lie in the same span. `since` and `before`
are where the last prune cut: the start of a month in the institution's time zone.
"""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from importlib import import_module

from analyzer.database.connection import Connection
from analyzer.database.sql import Sql, compose, scalar, sole_writer
from analyzer.database.vacuum import vacuum
from analyzer.derive.sharing import Worker, worker_beside
from analyzer.derive.spans import SLOT, Touched

# These run first, in order: one decides which events count, and any other area may read the second's tables.
_FIRST = ("analyzer.imports.derive", "analyzer.clickstream.context")
# The areas of one chain run in order. No chain reads another's tables, so two run at a time.
# The first chain can share its work with the second connection, and so can the areas above.
_CHAINS: tuple[tuple[str, ...], ...] = (
    ("analyzer.usage.derive", "analyzer.clickstream.derive"),
    ("analyzer.health.derive", "analyzer.coverage.derive"),
    # This takes about as long as the part of the first chain that is not shared.
    ("analyzer.terms.derive", "analyzer.cities.derive"),
    ("analyzer.clickstream.other_requests",),
)
AREAS = (*_FIRST, *(area for chain in _CHAINS for area in chain))

_CLEAR = "*"  # in place of a set's name: clear the area first


def mark_stale(connection: Connection, rows: str | Sql) -> None:
    """`rows` is a table or a subquery, with the `time` and `template_set` of the events that changed."""
    # A statement of its own, because an INSERT would scan with one core.
    query = (
        "SELECT DISTINCT template_set, date_bin(%s, time, timestamptz '2000-01-01Z') FROM {rows} AS changed"
    )
    changed = compose(rows) if isinstance(rows, str) else rows
    _mark(connection, connection.execute(compose(query, rows=changed), [SLOT], binary=True).fetchall())


def mark_everything_stale(connection: Connection) -> None:
    _mark(connection, [(_CLEAR, datetime.now(UTC))])
    mark_stale(connection, "events")


def _mark(connection: Connection, slots: list[tuple[str, datetime]]) -> None:
    connection.execute(
        """INSERT INTO stale_slots (area, template_set, slot)
        SELECT * FROM unnest(%s::text[]) AS area, unnest(%b::text[], %b::timestamptz[]) AS slots
        ON CONFLICT DO NOTHING""",
        [list(AREAS), [name for name, _ in slots], [slot for _, slot in slots]],
    )


def update_derived(connection: Connection) -> None:
    with sole_writer(connection):
        if connection.info.transaction_status.name == "IDLE":
            _update_side_by_side(connection)
            vacuum(connection)
        else:  # another connection would not see the caller's events
            for area in AREAS:
                _update(connection, area)


def update_verdicts(connection: Connection) -> None:
    """Only settles which events count, and as what. The other areas stay stale."""
    with sole_writer(connection):
        _update_chain(connection, _FIRST)


def _update_side_by_side(connection: Connection) -> None:
    if not scalar(connection, "SELECT true FROM stale_slots LIMIT 1"):
        return
    waiting = iter(_CHAINS[1:])

    def hand_out(worker: Worker) -> None:
        """One at a time, so that shared work gets its turn between them."""
        for chain in waiting:
            worker.submit(partial(_update_chain, chain=chain)).result()

    with worker_beside(connection) as worker, ThreadPoolExecutor(1) as thread:
        _update_chain(connection, _FIRST, worker)
        others = thread.submit(hand_out, worker)
        try:
            _update_chain(connection, _CHAINS[0], worker)
            for chain in waiting:
                _update_chain(connection, chain)
            others.result()
        finally:
            worker.stop(others)


def _update_chain(connection: Connection, chain: tuple[str, ...], worker: Worker | None = None) -> None:
    for area in chain:
        _update(connection, area, worker)


def _update(connection: Connection, area: str, worker: Worker | None = None) -> None:
    with connection.transaction():
        connection.execute("SELECT pg_stat_force_next_flush()")  # so that `vacuum` sees what this changes
        slots: dict[str, list[datetime]] = {}
        taken = "DELETE FROM stale_slots WHERE area = %s RETURNING template_set, slot"
        for template_set, slot in connection.execute(taken, [area], binary=True):
            slots.setdefault(template_set, []).append(slot)
        if slots.pop(_CLEAR, None):
            import_module(area).clear(connection, scalar(connection, "SELECT pruned_before()"))
        if slots:
            import_module(area).update(connection, Touched(connection, slots, worker))
            if area in _FIRST:  # what it marks stale is for the areas after it
                done = list(_FIRST[: _FIRST.index(area) + 1])
                connection.execute("DELETE FROM stale_slots WHERE area = ANY(%s)", [done])
