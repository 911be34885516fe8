"""How reports read the usage tables: subqueries that pick the smallest table able to answer.

Each returns a part for `compose`. Its rows are partial sums: group them and add them up.
Every metric may be added across rows, the unique ones too.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

from analyzer.database.sql import Sql, compose, identifiers, joined
from analyzer.reports.periods import quarter_of
from analyzer.usage.scope import PLATFORM_METRICS, TITLE_METRICS, VOLUME_METRICS, Scope

if TYPE_CHECKING:
    from analyzer.database.connection import Connection
    from analyzer.reports.filters import Period


def loaded_days(connection: Connection) -> tuple[date, date] | None:
    """The first and the last day with any counted use."""
    query = "SELECT min(period)::date, max(period)::date FROM platform_days WHERE breakdown = 'total'"
    first, last = connection.execute(query).fetchall()[0]
    return (first, last) if first else None


def platform_rows(scope: Scope, *, platforms: bool = True, groups: bool = False, hours: bool = False) -> Sql:
    """Rows of `period` (a day, or an hour), `source` and the platform and volume metrics; the rest if asked."""
    by_platform, by_group = platforms or bool(scope.platform), groups or scope.groups is not None
    if by_platform and by_group:
        if hours:
            select = """(SELECT hour AS period, platform, group_name, source, {metrics}
                FROM platform_group_hours WHERE {where})"""
            return compose(
                select, metrics=identifiers(*PLATFORM_METRICS, *VOLUME_METRICS), where=scope.where()
            )
        breakdown = "platform_and_group"
    else:
        breakdown = "platform" if by_platform else "group" if by_group else "total"
    return compose(
        "(SELECT * FROM {table} WHERE breakdown = {breakdown} AND {where})",
        table=identifiers("platform_hours" if hours else "platform_days"),
        breakdown=breakdown,
        where=scope.where(),
    )


def platform_month_rows(scope: Scope) -> Sql:
    """As `platform_rows`, but `period` is only somewhere in its month. A year has a thirtieth of the rows."""
    months, rest = scope.by_months()
    if scope.groups is not None or not months:
        return platform_rows(scope)
    tables = [compose("(SELECT * FROM platform_months WHERE {where})", where=months.where())]
    columns = identifiers("period", "platform", "source", *PLATFORM_METRICS, *VOLUME_METRICS)
    select = "SELECT {columns} FROM {rows} AS part"
    parts = [compose(select, columns=columns, rows=rows) for rows in (*tables, *map(platform_rows, rest))]
    return compose("({parts})", parts=joined(" UNION ALL ", parts))


def title_rows(
    connection: Connection,
    scope: Scope,
    *,
    by: Period | None = None,
    denials: bool = False,
    only: list[int] | None = None,
) -> Sql:
    """Rows of `period`, `title` (see `named_titles`) and TITLE_METRICS; `only` of these titles.

    `period` means something only with `by`, and is then a day or a month. With `denials`, only that metric is whole.
    """
    months, rest = (None, [scope]) if by == "day" or scope.groups else scope.by_months()
    parts = []
    if months:
        # Naming each period lets the index go straight to a platform's rows.
        select = """SELECT period, title, {metrics} FROM {table}
            WHERE period = ANY({periods}::timestamp[]) AND {where} AND {denied} AND {chosen}"""
        parts += [
            compose(
                select,
                metrics=identifiers(*TITLE_METRICS),
                table=identifiers(table),
                periods=periods,
                where=replace(months, start=None, end=None).where(),
                denied=compose("denials > 0") if denials else True,
                chosen=True if only is None else compose("title = ANY({only}::bigint[])", only=only),
            )
            for table, periods in _title_periods(used_months(connection, months), by_month=bool(by)).items()
        ]
    if rest:
        from analyzer.usage.group_titles import summed_titles  # whole months are answered without numpy

        parts.append(summed_titles(connection, rest, denials, only, by).select("title"))
    return compose("({parts})", parts=joined(" UNION ALL ", parts))


def _title_periods(months: list[date], by_month: bool) -> dict[str, list[date]]:
    """Which periods of which tables make up these months."""
    whole = [
        quarter for quarter, size in Counter(map(quarter_of, months)).items() if size == 3 and not by_month
    ]
    return {
        "title_quarters": whole,
        "title_months": [month for month in months if quarter_of(month) not in whole],
    }


def used_months(connection: Connection, scope: Scope) -> list[date]:
    """Those in which there was any use in the scope's days."""
    query = "SELECT DISTINCT date_trunc('month', period)::date FROM platform_days WHERE breakdown = 'total' AND {days}"
    found = connection.execute(compose(query, days=Scope(scope.start, scope.end).where()))
    return sorted(month for (month,) in found)
