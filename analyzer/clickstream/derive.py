"""Keeps the star up to date; an area of analyzer.derive.runner.

Every session that a changed event could extend, split or join is taken out and cut again from its events,
so the result never depends on the order in which they came.
"""

import os
from collections.abc import Iterator
from contextlib import closing
from datetime import date, datetime
from functools import partial

from analyzer.clickstream.dates import add_dates
from analyzer.clickstream.members import clear_groups, settle_groups
from analyzer.database.connection import Connection
from analyzer.database.sql import compose, identifiers, load_sql, run_script, scalar
from analyzer.derive.batches import HASH_JOINS, batches, local_days
from analyzer.derive.sharing import Worker, read_ahead
from analyzer.derive.spans import SLOT, Span, Touched, during

_TOTALS = ("daily_traffic", "daily_places", "daily_journeys", "view_columns", "visitor_columns")
_DAYS_AT_ONCE = 14
_EVENTS_AT_ONCE = 200_000  # they are cut in memory


def update(connection: Connection, touched: Touched) -> None:
    if not (spans := touched.spans("site")):
        return
    zone = scalar(connection, "SELECT local_zone()")
    connection.execute(HASH_JOINS)
    connection.execute("SET LOCAL enable_sort = off")  # the groups are few, however many the planner expects
    days = _cut_again(connection, touched.worker, list(_batches(connection, spans)), zone)
    ordered = sorted(days)
    for first in range(0, len(ordered), _DAYS_AT_ONCE):
        run_script(
            connection, load_sql(__file__, "daily_totals"), {"days": ordered[first : first + _DAYS_AT_ONCE]}
        )
    connection.execute("RESET enable_sort")
    _count_views_past_cut(connection)
    settle_groups(connection, days)


def _count_views_past_cut(connection: Connection) -> None:
    if first_day := _first_kept_day(connection):
        run_script(connection, load_sql(__file__, "past_cut"), {"day": first_day})


def _first_kept_day(connection: Connection) -> date | None:
    day: date | None = scalar(connection, "SELECT (pruned_before() AT TIME ZONE local_zone())::date")
    return day


def _batches(connection: Connection, spans: list[Span]) -> Iterator[list[Span]]:
    """Each has few enough events to hold in memory."""
    query = "SELECT time FROM events WHERE {within} ORDER BY time OFFSET %s LIMIT 1"
    for batch in batches(spans):
        while too_late := scalar(connection, compose(query, within=during(batch)), [_EVENTS_AT_ONCE]):
            cut = max(too_late, batch[0].start + SLOT)
            yield [Span(start, min(end, cut)) for start, end in batch if start < cut]
            batch = [Span(max(start, cut), end) for start, end in batch if end > cut]
        if batch:
            yield batch


def _cut_again(
    connection: Connection, worker: Worker | None, parts: list[list[Span]], zone: str
) -> set[date]:
    """Returns the days whose sessions changed."""
    # An ingest with no website's records need not load numpy.
    from analyzer.clickstream.facts import store_sessions
    from analyzer.clickstream.hits import hits_within, outer_hits

    days: set[date] = set()
    readers = [partial(hits_within, spans=batch) for batch in parts]
    with closing(read_ahead(connection, worker, readers)) as found:
        for batch, inner_hits in zip(parts, found, strict=True):
            days |= _undo_sessions(connection, batch, zone)
            first_id = scalar(connection, "SELECT coalesce(max(id), 0) + 1 FROM sessions")
            if hits := inner_hits + outer_hits(connection):
                days |= store_sessions(connection, hits, first_id)
            run_script(connection, load_sql(__file__, "first_seen"), {"zone": zone, "first_id": first_id})
    add_dates(connection, days, zone)
    return days


def _undo_sessions(connection: Connection, batch: list[Span], zone: str) -> set[date]:
    """Returns the batch's days and theirs."""
    days = local_days(batch, zone)
    parameters = {
        "days": days,
        # A run of up to a day that touches a span has its sessions on these; longer runs have an index.
        "near_days": local_days(batch, zone, before=2, after=2),
        "earliest": batch[0].start,
        "starts": [span.start for span in batch],
        "ends": [span.end for span in batch],
    }
    run_script(connection, compose(load_sql(__file__, "undo_sessions"), within=during(batch)), parameters)
    return {*days, *(day for (day,) in connection.execute("SELECT DISTINCT day FROM undone_sessions"))}


def clear(connection: Connection, since: datetime | None) -> None:
    """Dimensions stay, because orders and pruned totals refer to them."""
    connection.execute("DELETE FROM sessions; DELETE FROM visitors")
    connection.execute(
        "DELETE FROM page_views WHERE session_day >= %s", [_first_kept_day(connection) or date.min]
    )
    for table in _TOTALS:
        connection.execute(compose("DELETE FROM {table} WHERE NOT pruned", table=identifiers(table)))
    _count_views_past_cut(connection)
    clear_groups(connection)
    # The time zone may have changed.
    connection.execute(
        "UPDATE order_lines SET day = (time AT TIME ZONE local_zone())::date WHERE time IS NOT NULL"
    )
    days = connection.execute("SELECT day FROM dates UNION SELECT day FROM order_lines").fetchall()
    add_dates(connection, (day for (day,) in days), scalar(connection, "SELECT local_zone()"))


def prune(connection: Connection, before: datetime) -> None:
    day = scalar(connection, "SELECT (%s AT TIME ZONE local_zone())::date", [before])
    run_script(
        connection, load_sql(__file__, "prune"), {"before": before, "day": day, "salt": os.urandom(32)}
    )
