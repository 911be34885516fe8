"""Adds up the entries of blocks by title or item, and hands the sums to SQL."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from analyzer.database.packed import Integers, sql_array
from analyzer.database.sql import Sql, compose, identifiers, joined
from analyzer.usage.blocks import Entries, column_of, distinct, totals
from analyzer.usage.scope import TITLE_METRICS


class Sums(NamedTuple):
    """One for each key, or for each day and key."""

    days: Integers | None  # as ordinals
    keys: Integers
    figures: Sequence[Integers]  # for each of TITLE_METRICS

    def of(self, keys: list[int]) -> Sums:
        kept = np.isin(self.keys, keys)
        days = None if self.days is None else self.days[kept]
        return Sums(days, self.keys[kept], [its[kept] for its in self.figures])

    def select(self, key: str) -> Sql:
        """A SELECT of `period` (a day, or else null), `key` and TITLE_METRICS, for each key but 0."""
        days = () if self.days is None else map(date.fromordinal, self.days.tolist())
        return compose(
            """SELECT * FROM unnest({days}::timestamp[], {keys}::bigint[], {sums}) AS summed (period, {key}, {metrics})
            WHERE {key} <> 0""",
            days="{" + ",".join(map(str, days)) + "}",
            keys=sql_array(self.keys),
            sums=joined(", ", (compose("{array}::integer[]", array=sql_array(its)) for its in self.figures)),
            key=identifiers(key),
            metrics=identifiers(*TITLE_METRICS),
        )


def summed(parts: Sequence[Entries], name: str, *, by_day: bool) -> Sums:
    """By the keys in this column."""
    days = np.concatenate([np.empty(0, np.int64), *(part.days() for part in parts)]) if by_day else None
    days, keys, places = cells_of(days, column_of(parts, name))
    return Sums(days, keys, totals(places, column_of(parts, "flags"), len(keys), TITLE_METRICS))


def merged(parts: Sequence[Sums]) -> Sums:
    """All have days, or none has."""
    dated = [part.days for part in parts if part.days is not None]
    days, keys, places = cells_of(
        np.concatenate(dated) if dated else None, np.concatenate([part.keys for part in parts])
    )
    figures = map(np.concatenate, zip(*(part.figures for part in parts), strict=True))
    return Sums(days, keys, [np.bincount(places, its, len(keys)).astype(np.int64) for its in figures])


def cells_of(rows: Integers | None, keys: Integers) -> tuple[Integers | None, Integers, Integers]:
    """The distinct pairs of a small number and a key, in order, and the place of each given pair among them."""
    keys, places = distinct(keys)
    if rows is None:
        return None, keys, places
    cells, places = np.unique(rows * len(keys) + places, return_inverse=True)
    return cells // len(keys), keys[cells % len(keys)], places
