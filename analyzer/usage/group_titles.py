"""Each group's titles by month, which spare a group's year the reading of every other group's entries."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date, datetime
from typing import TYPE_CHECKING

import numpy as np

from analyzer.database.packed import unpacked
from analyzer.database.sql import compose, copy_rows
from analyzer.reports.periods import next_month
from analyzer.usage.blocks import Entries, among, column_of, read_entries, totals
from analyzer.usage.scope import TITLE_METRICS, Scope
from analyzer.usage.sums import Sums, cells_of, merged, summed

if TYPE_CHECKING:
    from analyzer.database.connection import Connection
    from analyzer.reports.filters import Period

_TYPES = {"period": "timestamp", "group_name": "text", "source": "text", "titles": "bytea", "sums": "bytea"}


def store_month(connection: Connection, month: datetime) -> None:
    scope = Scope(month.date(), next_month(month.date()))
    query = compose(
        "SELECT period, source, denied, group_names FROM item_blocks WHERE {days}", days=scope.where()
    )
    groups_in = {row[:3]: row[3] for row in connection.execute(query, binary=True)}
    owners = sorted({(group, source) for (_, source, _), groups in groups_in.items() for group in groups})
    numbers = {owner: number for number, owner in enumerate(owners)}
    parts = list(read_entries(connection, scope, ["groups", "titles"]))
    owner_of = [
        np.array([numbers[group, block.source] for group in groups_in[block]])[columns["groups"] - 1]
        for block, _, columns in parts
    ]
    its_owners, titles, places = cells_of(np.concatenate(owner_of), column_of(parts, "titles"))
    assert its_owners is not None
    sums = np.array(totals(places, column_of(parts, "flags"), len(titles), TITLE_METRICS), ">i4")
    bounds = np.searchsorted(its_owners, range(len(owners) + 1))
    rows = (
        (month, *owner, titles[start:end].astype(">i8").tobytes(), sums[:, start:end].tobytes())
        for owner, start, end in zip(owners, bounds, bounds[1:], strict=False)
    )
    copy_rows(connection, "group_titles", _TYPES, rows)


def summed_titles(
    connection: Connection, scopes: Iterable[Scope], denials: bool, only: list[int] | None, by: Period | None
) -> Sums:
    """As `tables.title_rows` describes them: from the stored months where that is quicker, or else from the blocks."""
    stored: list[Sums] = []
    entries: list[Entries] = []
    for scope in scopes:
        is_quicker = scope.groups and not (scope.platform or denials or by == "day")
        months = _stored_months(connection, scope, dated=bool(by)) if is_quicker else {}
        stored += [sums if only is None else sums.of(only) for its in months.values() for sums in its]
        for rest in _without(scope, months):
            found = read_entries(connection, rest, ["titles", "hours"] if by else ["titles"], denials=denials)
            entries += found if only is None else among(found, "titles", only)
    sums = summed(entries, "titles", by_day=bool(by))
    return merged([sums, *stored]) if stored else sums


def _stored_months(connection: Connection, scope: Scope, *, dated: bool) -> dict[date, list[Sums]]:
    """Those of the scope's whole months that have its group. `dated` sums have their month's first day."""
    months: dict[date, list[Sums]] = {}
    if whole := scope.by_months()[0]:
        query = compose(
            "SELECT period::date, titles, sums FROM group_titles WHERE {where}", where=whole.where()
        )
        for month, packed, sums in connection.execute(query, binary=True):
            titles, figures = unpacked(packed, 8), unpacked(sums).reshape(len(TITLE_METRICS), -1)
            days = np.full(len(titles), month.toordinal()) if dated else None
            months.setdefault(month, []).append(Sums(days, titles, list(figures)))
    return months


def _without(scope: Scope, months: Iterable[date]) -> Iterator[Scope]:
    """The scope's other days."""
    start = scope.start
    for month in sorted(months):
        if start != month:
            yield replace(scope, start=start, end=month)
        start = next_month(month)
    if start is None or start != scope.end:
        yield replace(scope, start=start)
