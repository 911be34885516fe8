"""From visitors' searches to their cities. The analyzer and Spark both call `match_visitors`."""

from collections.abc import Iterable, Iterator
from itertools import chain, compress, islice
from operator import itemgetter, ne
from typing import Any, NamedTuple

import numpy as np

from analyzer.cities.ranking import Method, Ranker, Suggestions, Wishes

Search = tuple[Any, float, str]  # visitor, seconds since 1970, query

# Counted back from the visitor's own latest search, so that a match does not change while nobody searches.
HALF_LIFE_SECONDS = 30 * 86400
# A shared address can have any number, and each costs a row of scores while its visitor is ranked.
MAX_SEARCHES_EACH = 2000


class Matched(NamedTuple):
    """Some visitors. The suggestions' `wishers` are places in the first two lists."""

    visitors: list[Any]
    latest: list[float]
    suggestions: Suggestions


def match_visitors(ranker: Ranker, searches: Iterable[Search], method: Method, top: int) -> Iterator[Matched]:
    """`searches` are sorted by visitor, time and query. They stream through in bounded memory."""
    for batch in _whole_visitors(iter(searches), ranker.searches_per_call(top)):
        visitors, seconds, queries = zip(*_latest_of_each(batch), strict=True)
        starts = np.flatnonzero([True, *map(ne, visitors, visitors[1:])])
        times = np.array(seconds)
        latest = np.maximum.reduceat(times, starts)
        ages = np.repeat(latest, np.diff(starts, append=len(times))) - times
        wishes = Wishes(queries, 0.5 ** (ages / HALF_LIFE_SECONDS), starts)
        suggestions = ranker.match(wishes, method, top)
        yield Matched([visitors[start] for start in starts.tolist()], latest.tolist(), suggestions)


def _whole_visitors(searches: Iterator[Search], size: int) -> Iterator[list[Search]]:
    batch = list(islice(searches, size))
    for search in searches:
        if search[0] == batch[-1][0]:
            batch.append(search)
        else:
            yield batch
            batch = [search, *islice(searches, size)]
    if batch:
        yield batch


def _latest_of_each(batch: list[Search]) -> list[Search]:
    visitors = list(map(itemgetter(0), batch))
    kept = map(ne, visitors, visitors[MAX_SEARCHES_EACH:])
    return [*compress(batch, kept), *batch[-MAX_SEARCHES_EACH:]]


def match_rows(matches: Iterable[Matched]) -> Iterator[tuple[Any, ...]]:
    """Visitor, rank, city, score, features and passage."""
    return chain.from_iterable(
        zip(map(visitors.__getitem__, wishers), *columns, strict=True)
        for visitors, _, (wishers, *columns) in matches
    )


def choices(matches: Iterable[Matched]) -> Iterator[tuple[Any, float, list[str]]]:
    """Each matched visitor, the time of the latest search, and the cities, best first."""
    for visitors, latest, suggestions in matches:
        cities: dict[int, list[str]] = {}
        for wisher, city in zip(suggestions.wishers, suggestions.cities, strict=True):
            cities.setdefault(wisher, []).append(city)
        yield from ((visitors[wisher], latest[wisher], best) for wisher, best in cities.items())
