"""Which rows of search_scopes a report's filters choose."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

from analyzer.database.sql import all_of, compose
from analyzer.reports.filters import Filters, Option
from analyzer.reports.groups import chosen_group
from analyzer.reports.sites import sites_named

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

KIND = Option(
    "kind",
    "Only searches on the platforms of this template set, on your own site, or in the referrers that led to it.",
    choices=("library", "travel", "search", "general", "site", "referrer"),
)


@dataclass(frozen=True)
class Scopes:
    ids: list[int] | None  # None for all
    by_month: Mapping[date, list[int]] | None = None  # under a group, which is not the same in every month

    def of_month(self, month: date) -> list[int]:
        return self.ids or [] if self.by_month is None else self.by_month.get(month, [])

    def among(self, ids: list[int]) -> Scopes:
        """`ids` are some of these."""
        months = self.by_month and {month: sorted({*its} & {*ids}) for month, its in self.by_month.items()}
        return Scopes(ids, months)


def chosen_scopes(connection: Connection, filters: Filters) -> tuple[Scopes, list[str]]:
    """With notes on the filters."""
    conditions: dict[str, object] = {}
    if filters.platform:
        conditions["platform = lower(%s)"] = filters.platform
    if filters.site:
        names = [name for _, name in sites_named(connection, filters.site)]
        conditions["template_set = 'site' AND platform = ANY(%s::text[])"] = names
    if filters.source:
        conditions["source = %s"] = filters.source
    if filters.options["kind"]:
        conditions["CASE WHEN referred THEN 'referrer' ELSE template_set END = %s"] = filters.options["kind"]
    if not conditions and not filters.group:
        return Scopes(None), []
    query = "SELECT id, template_set = 'site', group_name FROM search_scopes WHERE {tests}"
    tests = all_of(map(compose, conditions))
    found = connection.execute(compose(query, tests=tests), list(conditions.values())).fetchall()
    if not found:
        return Scopes([]), ["No search fits these filters."]
    return _of_group(connection, filters, found) if filters.group else (Scopes([id for id, *_ in found]), [])


def _of_group(
    connection: Connection, filters: Filters, scopes: list[tuple[int, bool, str]]
) -> tuple[Scopes, list[str]]:
    by_month: dict[date, list[int]] = {}
    notes = []
    for of_site in sorted({of_site for _, of_site, _ in scopes}):
        group = chosen_group(connection, filters, "websites" if of_site else "platforms")
        assert group
        where = "On your websites: " if of_site else "On the platforms: "
        notes += [where + note for note in group.notes]
        for month, names in group.months.items():
            by_month.setdefault(month, []).extend(
                id for id, is_site, name in scopes if is_site == of_site and name in names
            )
    ids = sorted({id for ids in by_month.values() for id in ids})
    return Scopes(ids, by_month), notes or ([] if ids else ["No search fits these filters."])
