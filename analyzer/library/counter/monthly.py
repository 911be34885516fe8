"""The titles' use month by month. A year has millions of figures, so numpy adds them up."""

from collections.abc import Mapping, Sequence
from datetime import date

import numpy as np

from analyzer.database.connection import Connection
from analyzer.database.packed import unpacked
from analyzer.database.sql import compose, for_each, load_sql
from analyzer.usage.blocks import distinct
from analyzer.usage.scope import Scope
from analyzer.usage.tables import title_rows


class MonthlyUse:
    """Of a scope of whole months."""

    def __init__(
        self, connection: Connection, scope: Scope, months: list[date], metrics: Sequence[str]
    ) -> None:
        query = compose(
            load_sql(__file__, "monthly"),
            months=months,
            metrics=for_each("string_agg(int4send({name}), '')", metrics),
            title_rows=title_rows(connection, scope, by="month"),
        )
        [(titles, places, *figures)] = connection.execute(query, binary=True)
        self.titles, self._title_places = distinct(unpacked(titles, 8))
        self._months, self._month_places = len(months), unpacked(places)
        self._figures = list(map(unpacked, figures))

    def summed(self, owners: Mapping[int, int], size: int) -> list[list[list[int]]]:
        """By owner, metric and month. Each title that counts has an owner below `size`."""
        owner_at = np.array([owners.get(title, size) for title in self.titles.tolist()], np.int64)
        cells = owner_at[self._title_places] * self._months + self._month_places
        sums = [
            np.bincount(cells, each, (size + 1) * self._months).reshape(-1, self._months)
            for each in self._figures
        ]
        found: list[list[list[int]]] = np.stack(sums, axis=1)[:size].astype(np.int64).tolist()
        return found
