"""What both ways of matching take and give."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from analyzer.cities.catalogue import Catalogue, Index
from analyzer.cities.passages import all_sentences, quotation

Method = Literal["ranked", "paper"]
BLOCK_CELLS = 1 << 18  # scores that are worked on in one step, so that they fit the processor's cache


class Searches(NamedTuple):
    """With those of each visitor together. A visitor has at least one."""

    queries: Sequence[str]
    weights: NDArray[Any]
    starts: NDArray[np.intp]  # of each visitor's searches

    @classmethod
    def each(cls, queries: Sequence[str]) -> Searches:
        """As if each were another visitor's."""
        return cls(queries, np.ones(len(queries)), np.arange(len(queries)))


class Suggestions(NamedTuple):
    """Columns, with each visitor's cities together and the best first."""

    visitors: list[int]  # positions among those asked about
    ranks: list[int]
    cities: list[str]
    scores: list[float]
    features: list[tuple[str, ...]]
    passages: list[str]


class Matcher(Protocol):
    catalogue: Catalogue

    def suggest(self, searches: Searches, top: int) -> Suggestions:
        """The best cities of each visitor."""


def top_k(scores: NDArray[Any], top: int) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Each row's highest columns and their values, the first of equals first. It overwrites `scores`."""
    rows = np.arange(len(scores))
    columns = np.zeros((len(scores), top), np.intp)
    values = np.zeros((len(scores), top), scores.dtype)
    for place in range(top):
        columns[:, place] = best = scores.argmax(axis=1)
        values[:, place] = scores[rows, best]
        if not values[:, place].any():
            break
        scores[rows, best] = 0
    return columns, values


def unions(masks: Sequence[int] | NDArray[Any], starts: NDArray[np.intp]) -> NDArray[Any]:
    """The union of each run of masks. They are Python's integers, which have any number of bits."""
    return np.bitwise_or.reduceat(np.asarray(masks, object), starts)


class Quoter:
    """Turns the numbers of cities and sentences into names and quotations."""

    def __init__(self, catalogue: Catalogue, index: Index) -> None:
        self._catalogue = catalogue
        self._index = index
        self._sentences: dict[int, list[str]] = {}
        self._names = np.array(catalogue.names, object)
        self._quotation = cache(partial(_quotation, self._sentences, len(self._names)))

    def suggestions(
        self,
        visitors: NDArray[np.intp],
        places: NDArray[np.intp],
        cities: NDArray[np.intp],
        scores: list[float],
        features: Iterable[tuple[str, ...]],
        sentences: NDArray[Any],
    ) -> Suggestions:
        """`places` count from 0. A negative sentence stands for the guide's opening."""
        if unread := set(np.unique(cities).tolist()).difference(self._sentences):
            texts = self._index.texts(unread)
            self._sentences |= {city: all_sentences(texts[city]) for city in unread}
        numbers = np.where(sentences < 0, self._catalogue.openings[cities], sentences).astype(np.intp)
        quotations = list(map(self._quotation, (numbers * len(self._names) + cities).tolist()))
        names = self._names[cities].tolist()
        return Suggestions(
            visitors.tolist(), (places + 1).tolist(), names, scores, list(features), quotations
        )


def _quotation(sentences: dict[int, list[str]], cities: int, key: int) -> str:
    number, city = divmod(key, cities)
    return quotation(sentences[city], number)
