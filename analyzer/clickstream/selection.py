"""The filters that every website report shares, as an SQL condition."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from analyzer.database.sql import Sql, all_of, compose, identifiers, load_sql
from analyzer.reports.filters import Filters
from analyzer.reports.groups import SMALLEST_GROUP, Group, chosen_group
from analyzer.reports.periods import period_label, period_start
from analyzer.reports.sites import sites_named
from analyzer.reports.table import Column, Row, Table

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from analyzer.database.connection import Connection

TAKES = ("from", "to", "site", "group")
NO_PAGE_VIEWS = (
    "No page views were found. `collector import LOG --site HOST`, then `analyzer ingest`, loads them."
)


@dataclass(frozen=True)
class Selection:
    filters: Filters
    parameters: dict[str, Any]  # first, last, sites and top
    notes: list[str]
    group: Group | None

    def where(self, day: str = "day") -> Sql:
        conditions = []
        if self.parameters["first"]:
            conditions.append("{day} >= %(first)s")
        if self.parameters["last"]:
            conditions.append("{day} <= %(last)s")
        if self.parameters["sites"] is not None:
            conditions.append("site_id = ANY(%(sites)s::integer[])")
        tests = [compose(condition, day=identifiers(day)) for condition in conditions]
        return all_of([*tests, self.group.where(day)] if self.group else tests)

    def rows(
        self,
        connection: Connection,
        query: str,
        day: str = "day",
        parts: Mapping[str, Sql] | None = None,
        **more: Any,
    ) -> list[Any]:
        """`query` may have {where} for the condition, {period}, the other `parts`, and `more` parameters."""
        period = period_start(self.filters.by, day)
        statement = compose(query, where=self.where(day), period=period, **parts or {})
        return connection.execute(statement, self.parameters | more, binary=True).fetchall()

    def is_listed(self, dimension: str, names: Sequence[str]) -> Sql:
        """Whether these columns of a "channel" or "promotion" may be shown. A link can tell as much as a page."""
        if not self.group or names == ["channel"]:
            return compose("true")
        shared = compose(
            load_sql(__file__, "shared_arrivals"),
            names=identifiers(*names),
            key=identifiers(f"{dimension}_id"),
            dimension=identifiers(f"{dimension}s"),
            where=self.where(),
            least=SMALLEST_GROUP,
        )
        return compose("({names}) IN ({shared})", names=identifiers(*names), shared=shared)

    def table(
        self, columns: Sequence[Column], rows: Sequence[Row], *notes: str, empty: str = NO_PAGE_VIEWS
    ) -> Table:
        return Table(columns, rows, [*self.notes, *notes] if rows or self.notes else [empty])

    def table_by_period(
        self, columns: Sequence[Column], rows: Sequence[Row], *notes: str, empty: str = NO_PAGE_VIEWS
    ) -> Table:
        """Each row starts with its {period}, which is shown only where --by asks for it."""
        if by := self.filters.by:
            labelled = [(period_label(row[0], by), *row[1:]) for row in rows]
            return self.table([Column("period"), *columns], labelled, *notes, empty=empty)
        return self.table(columns, [row[1:] for row in rows], *notes, empty=empty)


def select(connection: Connection, filters: Filters) -> Selection:
    notes: list[str] = []
    sites = None
    if filters.site:
        sites = [site for site, _ in sites_named(connection, filters.site)]
        if not sites:
            notes.append(f"No site is called {filters.site[:60]!r}; `analyzer report sites` lists them.")
    if group := chosen_group(connection, filters, "websites"):
        notes += group.notes
    parameters = {
        "first": filters.first_day,
        "last": filters.last_day,
        "sites": sites,
        "top": filters.top,
    }
    return Selection(filters, parameters, notes, group)


def readable_path(path: str) -> str:
    """As a browser shows it: /%E5%9B%BE is /图, while %2F and bytes that are no UTF-8 stay as they are."""

    def decoded(escapes: re.Match[str]) -> str:
        text = unquote(escapes[0])
        return text if text.isprintable() and "\ufffd" not in text else escapes[0]

    return re.sub("(?i)(?:%[89a-f][0-9a-f])+", decoded, path) if "%" in path else path
