"""Keeps the tables that are derived from events up to date.

An area is a module with three functions. Each is called inside a transaction, by the only writer:

    update(connection, touched)   derive again whatever depends on the events in these spans
    clear(connection, since)      forget what was derived from events at or after `since` (None: all)
    prune(connection, before)     delete visitor-level rows from before this time, and keep the totals

An event never changes its time, so its old and new versions lie in the same span. `since` and `before`
are where the last prune cut: the start of a month in the institution's time zone.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from datetime import datetime, timedelta
from importlib import import_module
from typing import NamedTuple

from analyzer.database.connection import Connection, second_connection
from analyzer.database.sql import scalar, sole_writer
from analyzer.database.tidy import tidy

# The areas of one chain run in order. No chain reads another's tables, so two run at a time.
_CHAINS: tuple[tuple[str, ...], ...] = (
    ("analyzer.usage.derive",),
    ("analyzer.clickstream.update",),
    ("analyzer.terms.update", "analyzer.cities.derived"),
    ("analyzer.health.busy",),
)
AREAS = tuple(area for chain in _CHAINS for area in chain)

SLOT = timedelta(minutes=15)  # every time zone's hours start on one of these
SLOT_OF_EVENT = "date_bin('15 minutes', time, timestamptz '2000-01-01Z')"
_CLEAR = "*"  # in place of a set's name: clear the area first


class Span(NamedTuple):
    start: datetime
    end: datetime  # not included


@dataclass(frozen=True)
class Touched:
    """Where events were added or changed."""

    slots: Mapping[str, Sequence[datetime]]  # by template set

    def spans(self, *sets: str, without: str | None = None) -> list[Span]:
        """Sorted and disjoint. Of these sets, or of all if none is named."""
        chosen = [name for name in sets or self.slots if name != without]
        return merged(Span(slot, slot + SLOT) for name in chosen for slot in self.slots.get(name, ()))


def merged(spans: Iterable[Span]) -> list[Span]:
    result: list[Span] = []
    for span in sorted(spans):
        if result and span.start <= result[-1].end:
            result[-1] = Span(result[-1].start, max(result[-1].end, span.end))
        else:
            result.append(span)
    return result


def mark_stale(connection: Connection, rows: str) -> None:
    """`rows` is a table or a subquery, with the `time` and `template_set` of the events that changed."""
    # A statement of its own, because an INSERT would scan with one core.
    query = f"SELECT DISTINCT template_set, {SLOT_OF_EVENT} FROM {rows} AS changed"
    slots = connection.execute(query, binary=True).fetchall()
    connection.execute(
        """INSERT INTO stale_slots
        SELECT * FROM unnest(%s::text[]) AS area, unnest(%b::text[], %b::timestamptz[]) AS slots
        ON CONFLICT DO NOTHING""",
        [list(AREAS), [name for name, _ in slots], [slot for _, slot in slots]],
    )


def mark_everything_stale(connection: Connection) -> None:
    mark_stale(connection, f"(SELECT now() AS time, '{_CLEAR}' AS template_set)")
    mark_stale(connection, "events")


def update_derived(connection: Connection) -> None:
    with sole_writer(connection):
        if connection.info.transaction_status.name == "IDLE":
            _update_side_by_side(connection)
            tidy(connection)
        else:  # another connection would not see the caller's events
            for area in AREAS:
                _update(connection, area)


def _update_side_by_side(connection: Connection) -> None:
    if not scalar(connection, "SELECT true FROM stale_slots LIMIT 1"):
        return
    waiting = iter(_CHAINS)

    def work(own: Connection) -> None:
        for chain in waiting:
            for area in chain:
                _update(own, area)

    with second_connection(connection) as second, ThreadPoolExecutor(1) as thread:
        other = thread.submit(work, second)
        try:
            work(connection)
            other.result()
        finally:
            while not other.done():  # interrupted
                second.cancel_safe()
                wait([other], timeout=0.1)


def _update(connection: Connection, area: str) -> None:
    with connection.transaction():
        connection.execute("SELECT pg_stat_force_next_flush()")  # so that `tidy` sees what this changes
        slots: dict[str, list[datetime]] = {}
        taken = "DELETE FROM stale_slots WHERE area = %s RETURNING template_set, slot"
        for template_set, slot in connection.execute(taken, [area], binary=True):
            slots.setdefault(template_set, []).append(slot)
        if slots.pop(_CLEAR, None):
            import_module(area).clear(connection, scalar(connection, "SELECT pruned_before()"))
        if slots:
            import_module(area).update(connection, Touched(slots))
