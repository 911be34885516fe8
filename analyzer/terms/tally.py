"""Adds up the packed columns of search_columns, for any days and filters."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from analyzer.database.packed import Integers, sorted_distinct, unpacked
from analyzer.database.sql import compose, identifiers
from analyzer.reports.filters import Period
from analyzer.reports.groups import shared_keys
from analyzer.reports.periods import period_start
from analyzer.terms.scopes import Scopes

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

Dictionary = Literal["queries", "terms"]


@dataclass(frozen=True)
class Tally:
    """The queries or terms that were searched for in one period, in the order of their ids."""

    period: date | None
    ids: Integers
    searches: Integers
    led_nowhere: Integers
    unshared: NDArray[np.bool_]  # those that may not be listed, as too few of a group share them

    def searches_for(self, ids: Integers, led_nowhere: bool) -> Integers:
        counts = np.append(self.led_nowhere if led_nowhere else self.searches, 0)
        places = np.searchsorted(self.ids, ids)
        return np.where(np.append(self.ids, -1)[places] == ids, counts[places], 0)


def tallies(
    connection: Connection,
    of: Dictionary,
    first_day: date | None,
    last_day: date | None,
    scopes: Scopes,
    by: Period | None = None,
) -> Iterator[Tally]:
    """One for each period that has searches."""
    filtered, grouped = scopes.ids is not None, scopes.by_month is not None
    query = compose(
        """SELECT {period}, day, count, led_nowhere, {ids}, {scope_ids}, {term_counts}, {people},
            (SELECT max(id) + 1 FROM {dictionary}), (SELECT max(id) + 1 FROM search_scopes)
        FROM search_columns WHERE day BETWEEN %s AND %s ORDER BY day""",
        period=period_start(by, "day"),
        ids=identifiers("query_ids" if of == "queries" else "term_ids"),
        scope_ids=identifiers("scope_ids") if filtered else None,
        term_counts=identifiers("term_counts") if filtered and of == "terms" else None,
        people=identifiers("people") if grouped else None,
        dictionary=identifiers(of),
    )
    rows = connection.execute(query, [first_day or date.min, last_day or date.max], binary=True)
    totals = None
    wanted: dict[date, NDArray[np.bool_]] = {}  # for each month, by the scope's id
    for period, packs in groupby(rows, key=lambda row: row[0]):
        uses, searched = [], []
        for _, day, count, led_nowhere, packed, scope_ids, term_counts, people, size, scope_count in packs:
            if totals is None:
                totals = np.zeros((2, size or 0), np.int64)
            ids = np.frombuffer(packed, ">i4")
            if filtered:
                if (month := day.replace(day=1)) not in wanted:
                    wanted[month] = np.isin(np.arange(scope_count), scopes.of_month(month))
                repeats = 1 if term_counts is None else unpacked(term_counts)
                chosen = wanted[month].take(unpacked(scope_ids)).repeat(repeats)
                ids = ids[chosen]
                if people:
                    uses.append((ids.astype(np.int64), unpacked(people, 2).repeat(repeats)[chosen]))
            np.add.at(totals[int(led_nowhere)], ids.astype(np.intp), count)
            searched.append(ids)
        assert totals is not None
        if by == "day":  # its ids are few beside the dictionary's
            found = sorted_distinct(np.concatenate(searched, dtype=np.intp))
        else:
            found = np.flatnonzero(totals.any(axis=0))
        nowhere = totals[1][found]
        unshared = ~np.isin(found, shared_keys(uses)) if grouped else np.zeros(len(found), np.bool_)
        yield Tally(period, found, totals[0][found] + nowhere, nowhere, unshared)
        totals[0][found] = totals[1][found] = 0
