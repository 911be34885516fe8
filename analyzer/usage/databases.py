"""The databases within a platform, such as CINAHL on EBSCOhost."""

from functools import cache

from analyzer.database.connection import Connection
from analyzer.database.sql import Sql, compose, for_each, identifiers, load_sql
from analyzer.reports.filters import Filters
from analyzer.reports.periods import period_cell, period_columns, period_start
from analyzer.reports.table import Column, Table, counts
from analyzer.usage.notes import usage_notes
from analyzer.usage.scope import ITEM_METRICS, Scope, scope_of, sums
from analyzer.usage.tables import platform_rows
from collector.template.library import Library

DATABASE_METRICS = ("searches", *ITEM_METRICS)
UNTRACED = "(not named in the URL)"
_library = cache(Library)


def database_rows(scope: Scope) -> Sql:
    """Rows of `period` (a day), `platform`, `database` (its code), `source` and DATABASE_METRICS."""
    return compose("(SELECT * FROM database_days WHERE {where})", where=scope.where())


def database_name(platform: str, code: str) -> str | None:
    template = _library().templates.get(platform)
    return template.databases.get(code) if template else None


def databases(connection: Connection, filters: Filters) -> Table:
    scope = scope_of(connection, filters)
    query = compose(
        load_sql(__file__, "databases"),
        start=period_start(filters.by),
        database_rows=database_rows(scope),
        platform_rows=platform_rows(scope),
        metrics=identifiers(*DATABASE_METRICS),
        item_metrics=identifiers(*ITEM_METRICS),
        negated=for_each("-{name}", ITEM_METRICS),
        sums=sums(DATABASE_METRICS),
        top=filters.top or None,
    )
    found = connection.execute(query).fetchall()
    rows = [
        (
            *([period_cell(start, filters.by)] if filters.by else []),
            platform,
            code,
            database_name(platform, code) if code else UNTRACED,
            *figures,
        )
        for start, platform, code, *figures in found
    ]
    notes = usage_notes(connection, scope, bool(rows), "use that names a database")
    if rows:
        notes.append("A search of several databases counts for each of them.")
    if any(code is None for _, _, code, *_ in found):
        notes.append(
            f'The use under "{UNTRACED}" may belong to any database, so the others are lower bounds.'
        )
    columns = [*period_columns(filters.by), *map(Column, ("platform", "database", "name"))]
    return Table([*columns, *counts(*DATABASE_METRICS)], rows, notes)
