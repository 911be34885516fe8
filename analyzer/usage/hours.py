"""Which local hours must be counted again, and which events decide them.

The database does all arithmetic on time zones, in the session's, so that one set of rules applies.
"""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from analyzer.database.sql import scalar
from analyzer.derive.spans import SLOT, Span, merged

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

HOUR = timedelta(hours=1)
_SLICE_EVENTS = 25_000  # sorts of this many stay near the processor, and two connections end close together


def month_of(time: datetime) -> datetime:
    return datetime(time.year, time.month, 1)


def stale_hours(connection: Connection, spans: list[Span]) -> dict[datetime, list[Span]]:
    """Runs of local hours, by month.

    A click can undo one just before it, and a redirect can claim a download just after, so each span is widened.
    """
    slots = [
        span.start + SLOT * number
        for span in spans
        for number in range(-1, (span.end - span.start) // SLOT + 1)
    ]
    query = """SELECT DISTINCT date_trunc('hour', slot::timestamp) FROM unnest(%b::timestamptz[]) AS slot
        WHERE slot >= coalesce((SELECT pruned_before()), '-infinity')"""
    months: dict[datetime, list[Span]] = {}
    for (hour,) in connection.execute(query, [slots], binary=True):
        months.setdefault(month_of(hour), []).append(Span(hour, hour + HOUR))
    return {month: merged(hours) for month, hours in sorted(months.items())}


def whole_blocks(connection: Connection, month: datetime, runs: list[Span]) -> list[Span]:
    """Widens runs of one month's hours to the blocks that they touch, since a block is replaced whole."""
    query = "SELECT DISTINCT period, until FROM item_blocks WHERE period >= %s AND period < %s"
    blocks = map(Span._make, connection.execute(query, [month, runs[-1].end], binary=True))
    touched = [each for each in blocks if any(each.start < end and start < each.end for start, end in runs)]
    return merged([*runs, *touched])


def bounds(connection: Connection, local: Span) -> dict[str, datetime]:
    """`start` and `end`, with the `earliest` and `latest` instants at which a clock shows a time between."""
    query = """SELECT
        (SELECT min(slot) FROM generate_series(%(start)s::timestamptz - interval '25 hours',
            %(start)s::timestamptz, '15 minutes') AS slot WHERE slot::timestamp >= %(start)s),
        (SELECT max(slot) + interval '15 minutes' FROM generate_series(%(end)s::timestamptz - interval '25 hours',
            %(end)s::timestamptz, '15 minutes') AS slot WHERE slot::timestamp < %(end)s)"""
    earliest, latest = connection.execute(query, local._asdict(), binary=True).fetchall()[0]
    return {**local._asdict(), "earliest": earliest, "latest": latest}


def slices(connection: Connection, hours: Span) -> Iterator[Span]:
    """Cuts a run of hours into pieces with about the same number of events."""
    query = """SELECT date_trunc('hour', time::timestamp) + interval '1 hour' FROM (
        SELECT time FROM events WHERE time >= %s::timestamptz AND time < %s::timestamptz
        ORDER BY time OFFSET %s LIMIT 1) AS last"""
    start = hours.start
    while start < hours.end:
        end = min(scalar(connection, query, [start, hours.end, _SLICE_EVENTS]) or hours.end, hours.end)
        yield Span(start, end)
        start = end
