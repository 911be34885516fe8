"""The reports that add up everything: by platform, by group, by hour, or all together."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from analyzer.database.sql import Sql, compose, for_each, identifiers, joined
from analyzer.reports.groups import folding_notes, label_of
from analyzer.reports.periods import period_cell, period_columns, period_start
from analyzer.reports.table import Column, Table, counts
from analyzer.usage.clients import distinct_clients
from analyzer.usage.notes import encrypted_only, usage_notes
from analyzer.usage.scope import VOLUME_METRICS, scope_of, sums
from analyzer.usage.tables import platform_month_rows, platform_rows

if TYPE_CHECKING:
    from analyzer.database.connection import Connection
    from analyzer.reports.filters import Filters
    from analyzer.usage.scope import Scope

_METRICS = (
    "visits",
    "searches",
    "investigations",
    "requests",
    "unique_requests",
    "denials",
    "unique_investigations",
    "unknown_status",
    "redirected",
    *VOLUME_METRICS,
)
_RANKED_BY = ("requests", "investigations", "searches", "visits")
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def usage(connection: Connection, filters: Filters) -> Table:
    scope = scope_of(connection, filters)
    return _totals(connection, filters, scope, platform_rows(scope, platforms=False), {})


def platforms(connection: Connection, filters: Filters) -> Table:
    scope = scope_of(connection, filters)
    rows = platform_rows(scope) if filters.by == "day" else platform_month_rows(scope)
    if filters.top:
        query = """(SELECT * FROM {rows} AS use WHERE platform IN (
            SELECT platform FROM {rows} AS use GROUP BY platform ORDER BY {order}, platform LIMIT {top}))"""
        rows = compose(query, rows=rows, order=for_each("sum({name}) DESC", _RANKED_BY), top=filters.top)
    return _totals(connection, filters, scope, rows, {Column("platform"): compose("platform")}, ranked=True)


def groups(connection: Connection, filters: Filters) -> Table:
    scope = scope_of(connection, filters)
    rows = platform_rows(scope, platforms=False, groups=True)
    table = _totals(
        connection, filters, scope, rows, {Column("group"): label_of("platforms", "period")}, ranked=True
    )
    notes = folding_notes(connection, filters, "platforms") if table.rows and not filters.group else []
    return Table(table.columns, table.rows, [*table.notes, *notes])


def hours(connection: Connection, filters: Filters) -> Table:
    scope = scope_of(connection, filters)
    keys = {
        Column("weekday"): compose("date_part('isodow', period)::integer"),
        Column("hour", "count"): compose("date_part('hour', period)::integer"),
    }
    rows = platform_rows(scope, platforms=False, hours=True)
    table = _totals(connection, filters, scope, rows, keys, with_clients=False)  # they are listed by the day
    place = len(period_columns(filters.by))
    named = [(*row[:place], _WEEKDAYS[row[place] - 1], *row[place + 1 :]) for row in table.rows]
    return Table(table.columns, named, table.notes)


def _totals(
    connection: Connection,
    filters: Filters,
    scope: Scope,
    rows: Sql,
    keys: dict[Column, Sql],
    *,
    ranked: bool = False,
    with_clients: bool = True,
) -> Table:
    """`keys` gives each column's expression to group by. Within a period, `ranked` puts the most used first."""
    if filters.options.get("per_source"):
        keys = {**keys, Column("source"): compose("source")}
    expressions = {"start": period_start(filters.by), **{column.name: key for column, key in keys.items()}}
    names = identifiers(*expressions)
    selected = joined(
        ", ",
        (compose("{key} AS {name}", key=key, name=identifiers(name)) for name, key in expressions.items()),
    )
    query = compose(
        """SELECT {names}, {sums}, {unknown} FROM (SELECT {keys}, {metrics} FROM {rows} AS use) AS keyed
        GROUP BY {names} ORDER BY {order}""",
        names=names,
        sums=sums(_METRICS),
        unknown=for_each("coalesce(sum(visits) FILTER (WHERE {name} IS NULL), 0)", VOLUME_METRICS),
        keys=selected,
        metrics=identifiers(*_METRICS),
        rows=rows,
        order=joined(", ", [identifiers("start"), for_each("{name} DESC", _RANKED_BY), names])
        if ranked
        else names,
    )
    found = connection.execute(query, binary=True).fetchall()
    # Column by column, as a year's days have 70,000 rows.
    cells: list[Iterable[Any]] = list(zip(*found, strict=True))
    named, figures = cells[: len(expressions)], cells[len(expressions) :]
    totals: list[Any] = [_sum_of_known(column) for column in figures]
    total = dict(zip(_METRICS, totals, strict=False))
    figures = figures[: len(_METRICS)]
    columns = [*period_columns(filters.by), *keys, *counts(*_METRICS)]
    if with_clients and not filters.options.get("no_clients"):
        clients = distinct_clients(connection, scope, filters.by, list(expressions), selected)
        figures.append(map(clients.get, zip(*named, strict=True)))
        columns += counts("clients")
    periods = [[period_cell(start, filters.by) for start in named[0]]] if filters.by and found else []
    found = list(zip(*periods, *named[1:], *figures, strict=True))
    notes = usage_notes(connection, scope, bool(found))
    of_rows = (dict(zip(_METRICS, row, strict=True)) for row in zip(*figures[: len(_METRICS)], strict=True))
    if not filters.by and {*expressions} <= {"start", "platform"} and any(map(encrypted_only, of_rows)):
        notes.append(
            "Where only encrypted visits were seen, nothing is known of searches, requests and denials."
        )
    if unknown := total.get("unknown_status"):
        notes.append(f"Requests whose answer was not seen count as neither use nor denial: {unknown:,}.")
    if redirected := total.get("redirected"):
        clicks = redirected + total["requests"]
        notes.append(
            f"{redirected:,} of {clicks:,} full-text clicks ended in a redirect that led to nothing in the records. "
            "They count as neither use nor denial: each may have been either."
        )
    if total.get("large_transfers"):
        notes.append(
            "Large transfers are bursts of 200 kB or more on encrypted connections. They are not requests: "
            "a heavy page or a video gives them too."
        )
    if total.get("encrypted_bytes") is not None:
        notes += _partial_volume_notes(total["visits"], totals[len(_METRICS) :])
    return Table(columns, found, notes)


def _sum_of_known(cells: Iterable[int | None]) -> int | None:
    return sum(filter(None, cells)) if any(cell is not None for cell in cells) else None


def _partial_volume_notes(visits: int, unknown: list[int]) -> list[str]:
    """A sum passes over what is unknown, as where a sensor's log stands beside the mirror."""
    notes = []
    for name, count in zip(VOLUME_METRICS, unknown, strict=True):
        if count and count < visits:
            notes.append(
                f"{Column(name).heading} are unknown for {count:,} of {visits:,} visits or more: "
                "their source lacks them."
            )
    return notes
