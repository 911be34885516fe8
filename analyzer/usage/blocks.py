"""Reads item_blocks, whose entries are the clicks that count."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime, time, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from analyzer.database.packed import Integers, sorted_distinct
from analyzer.database.sql import compose, identifiers, joined, load_sql
from analyzer.usage.scope import TITLE_METRICS, Scope

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

BITS = {metric: 1 << place for place, metric in enumerate(TITLE_METRICS)}  # as use_flags() sets them
HAS_DOI = 128
_WIDTHS = {"hours": 2, "groups": 4, "flags": 2, "item_keys": 8, "titles": 8, "people": 2}
_HOUR = timedelta(hours=1)
_MOST_SLOT_BITS = 22
Columns = dict[str, NDArray[Any]]


class BlockId(NamedTuple):
    period: datetime
    source: str
    denied: bool


class Entries(NamedTuple):
    """Some of one block's entries. `places` counts from 0."""

    block: BlockId
    places: range | Integers
    columns: Columns

    def at(self, chosen: Integers) -> Entries:
        places = self.places.start + chosen if isinstance(self.places, range) else self.places[chosen]
        return Entries(self.block, places, {name: column[chosen] for name, column in self.columns.items()})

    def days(self) -> Integers:
        """As ordinals."""
        return self.columns["hours"].astype(np.int64) // 24 + self.block.period.replace(day=1).toordinal()


def read_entries(
    connection: Connection,
    scope: Scope,
    columns: Collection[str],
    *,
    denials: bool = False,
    platforms: list[str] | None = None,
) -> Iterator[Entries]:
    """Those in the scope, with `flags` and these columns. The connection is busy until the last has been taken."""
    start, end = (day and datetime.combine(day, time()) for day in (scope.start, scope.end))
    # Most blocks lie wholly within the days, and their hours need not be read.
    tests = {
        "hours": compose("period < {start} OR until > {end}", start=start, end=end),
        "groups": bool(scope.groups),
    }
    needed: dict[str, object] = {**tests, **dict.fromkeys([*columns, "flags"], True)}
    part = "CASE WHEN {needed} THEN substr({name}, start * {width} + 1, size * {width}) END"
    query = compose(
        load_sql(__file__, "entries"),
        columns=joined(
            ", ",
            (
                compose(part, needed=test, name=identifiers(name), width=_WIDTHS[name])
                for name, test in needed.items()
            ),
        ),
        groups=scope.groups.where("period") if scope.groups else False,
        platforms=[scope.platform] if scope.platform else platforms,
        start=start,
        end=end,
        source=scope.source or None,
        denials=denials,
    )
    with connection.cursor(binary=True) as cursor:
        for period, source, denied, first, groups, *packed in cursor.stream(query):
            found = {
                name: np.frombuffer(raw, f">i{_WIDTHS[name]}")
                for name, raw in zip(needed, packed, strict=True)
                if raw is not None
            }
            size, masks = len(found["flags"]), []
            if scope.groups:
                masks.append(np.array([False, *groups]).take(found["groups"]))
            month = period.replace(day=1, hour=0)
            if start and start > period and "hours" in found:
                masks.append(found["hours"] >= (start - month) // _HOUR)
            if end and "hours" in found:
                masks.append(found["hours"] < np.int64((end - month) // _HOUR))
            # A pruned block has no people, which is as if nobody were known.
            kept = {
                name: found[name] if name in found else np.zeros(size, np.int16)
                for name in (*columns, "flags")
            }
            entries = Entries(BlockId(period, source, denied), range(first, first + size), kept)
            yield entries.at(np.flatnonzero(np.logical_and.reduce(masks))) if masks else entries


def column_of(parts: Iterable[Entries], name: str) -> Integers:
    return np.concatenate([np.empty(0, np.int64), *(part.columns[name] for part in parts)], dtype=np.int64)


def finder(wanted: Integers) -> Callable[[NDArray[Any]], Integers]:
    """Gives each key's place in `wanted`, which is sorted, or -1. Keys are hashes, so their low bits are slots."""
    mask = (1 << min(_MOST_SLOT_BITS, len(wanted).bit_length() + 6)) - 1
    slots = np.full(mask + 1, -1, np.int32)
    slots[wanted & mask] = np.arange(len(wanted))

    def find(keys: NDArray[Any]) -> Integers:
        places: Integers = slots.take(keys & mask).astype(np.int64)
        others = np.flatnonzero(places >= 0)
        others = others[wanted[places[others]] != keys[others]]
        nearest = np.searchsorted(wanted, keys[others]) % max(1, len(wanted))
        places[others] = np.where(wanted[nearest] == keys[others], nearest, -1)
        return places

    return find


def among(parts: Iterable[Entries], name: str, wanted: Iterable[int]) -> list[Entries]:
    """The entries whose key in this column is wanted."""
    find = finder(np.array(sorted(wanted), np.int64))
    return [part.at(np.flatnonzero(find(part.columns[name]) >= 0)) for part in parts]


def owners_and_people(
    parts: Iterable[Entries], name: str, owners: dict[int, int]
) -> Iterator[tuple[Integers, Integers]]:
    """For the entries whose key in this column has an owner: that owner, and the person's tag."""
    keys = sorted(owners)
    find, owner_at = finder(np.array(keys, np.int64)), np.array([owners[key] for key in keys], np.int64)
    for part in parts:
        places = find(part.columns[name])
        yield owner_at[places[places >= 0]], part.columns["people"][places >= 0].astype(np.int64)


def distinct(keys: Integers) -> tuple[Integers, Integers]:
    """The keys in order, and each one's place among them. np.unique would sort the places too."""
    found = sorted_distinct(keys)
    return found, finder(found)(keys)


def totals(places: Integers, flags: Integers, size: int, metrics: Sequence[str]) -> list[Integers]:
    """For each metric, its sum at each of `size` places."""
    return [np.bincount(places, flags & BITS[name], size).astype(np.int64) // BITS[name] for name in metrics]
