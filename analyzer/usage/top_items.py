"""The top items among some entries, exactly, without adding up millions of items used once.

Items are first counted together in buckets, by their keys' low bits. No item has more than its bucket, so only the
fullest buckets need a closer look. If too few of their items beat every other bucket, more buckets are tried.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from analyzer.database.packed import Integers, sql_array
from analyzer.database.sql import load_sql
from analyzer.reports.groups import shared_keys
from analyzer.usage.blocks import BITS, HAS_DOI, Entries, column_of, distinct, totals

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

_MOST_BUCKET_BITS = 20
_FIRST_DEPTH, _DEEPER = 4, 16  # buckets for each item that is asked for, and the factor for each next try


class RankedItem(NamedTuple):
    key: int
    platform: str
    name: str
    doi: str | None
    title: int | None
    sums: tuple[int, ...]


def top_items(
    connection: Connection,
    parts: Sequence[Entries],
    metrics: Sequence[str],
    top: int | None,
    only_shared: bool,
) -> tuple[list[RankedItem], Sequence[Entries]]:
    """With some of the entries, among which are all of theirs.

    The first metric decides, and the second breaks ties. `only_shared` needs the entries' `people`.
    """
    for chosen, bound in _ever_more(parts, metrics[0], top):
        keys, places = distinct(column_of(chosen, "item_keys"))
        flags = column_of(chosen, "flags")
        sums = totals(places, flags, len(keys), metrics)
        deciding = sums[:2]
        listed = np.flatnonzero(deciding[-1])
        if only_shared:
            listed = np.intersect1d(listed, shared_keys([(places, column_of(chosen, "people"))]))
        scores = deciding[0][listed] << 32 | deciding[-1][listed]
        if top and len(listed) >= top:
            least = np.sort(scores)[-top]
            listed = listed[scores >= least]  # names decide among those that tie with the last
            if least >> 32 > bound:
                break
    figures = zip(*(each[listed].tolist() for each in sums), strict=True)
    names = _described(connection, chosen, _examples(places, flags, len(keys))[listed])
    found = [
        RankedItem(key, *name, its)
        for key, name, its in zip(keys[listed].tolist(), names, figures, strict=True)
    ]
    found.sort(key=lambda item: ([-figure for figure in item.sums[:2]], item.platform, item.name, item.key))
    return found[:top], chosen


def _ever_more(
    parts: Sequence[Entries], metric: str, top: int | None
) -> Iterator[tuple[Sequence[Entries], int]]:
    """The entries of some items, and the most that any other has. The last are all of them."""
    mask = (1 << min(_MOST_BUCKET_BITS, sum(len(part.places) for part in parts).bit_length())) - 1
    if top:
        buckets = np.zeros(mask + 1, np.int32)
        for part in parts:
            counts = (part.columns["flags"] & BITS[metric] != 0).astype(np.int32)
            np.add.at(buckets, part.columns["item_keys"] & mask, counts)
        depth = top * _FIRST_DEPTH
        while depth * _FIRST_DEPTH < mask and (bound := int(np.partition(buckets, -depth)[-depth])):
            is_full = buckets > bound
            yield (
                [part.at(np.flatnonzero(is_full.take(part.columns["item_keys"] & mask))) for part in parts],
                bound,
            )
            depth *= _DEEPER
    yield parts, -1


def _examples(places: Integers, flags: Integers, size: int) -> Integers:
    """For each item, the entry that names it: its first with a DOI, or else its first."""
    ranks = np.arange(len(places)) + (flags & HAS_DOI == 0) * len(places)
    first = np.full(size, 2 * len(places), np.int64)
    np.minimum.at(first, places, ranks)
    return first % max(1, len(places))


def _described(
    connection: Connection, parts: Sequence[Entries], wanted: Integers
) -> list[tuple[str, str, str | None, int | None]]:
    """The platform, item, DOI and title of these entries, which are counted through all the parts."""
    described: dict[int, Any] = {}
    ordered, start = np.sort(wanted), 0
    for part in parts:
        low, high = np.searchsorted(ordered, [start, start + len(part.places)])
        if low < high:
            places = np.asarray(part.at(ordered[low:high] - start).places)
            given = {"first": int(places[0]), "last": int(places[-1]), "places": sql_array(places)}
            names = connection.execute(
                load_sql(__file__, "describe_items"), {**part.block._asdict(), **given}
            )
            described.update(zip(ordered[low:high].tolist(), names, strict=True))
        start += len(part.places)
    return [described[entry] for entry in wanted.tolist()]
