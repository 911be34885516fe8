"""Ranking cities for one search, or for the searches of many visitors at once.

Each part of a wish has a row of scores, one for each city, which is worked out once and cached. A search is the
weighted mean of its parts' rows, and a visitor that of their searches, so a visitor costs a few short additions.
Only a search with a place or a negation, or one ranked by meaning, needs a row of its own.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from functools import cache, cached_property, reduce
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from analyzer.cities.catalogue import Catalogue, Floats, Index, WordEntry
from analyzer.cities.paper import set_bits
from analyzer.cities.scoring import NO_SENTENCE, Scorer, Scores, weight
from analyzer.cities.semantic import MEANING_SHARE, MEANING_SHARE_WITHOUT_FEATURES, Encoder
from analyzer.cities.suggestions import BLOCK_CELLS, Quoter, Searches, Suggestions, top_k, unions
from analyzer.cities.wishes import Part, Wish

_CACHED_CELLS = 50_000_000  # 400 MB of rows, after which the cache is cleared
_CACHED_SEARCHES = 1 << 20
_MAX_SUGGESTIONS = 1 << 16
_EMPTY_ROW = 0


def searches_per_call(cities: int, top: int) -> int:
    """How many searches to pass at once, to keep memory within bounds even if no two are alike."""
    return max(100, min(_CACHED_CELLS // cities // 4, _MAX_SUGGESTIONS // min(top, cities)))


def _doubled(rows: NDArray[Any]) -> NDArray[Any]:
    """The new rows take no memory until they are written."""
    more = np.empty((2 * len(rows), rows.shape[1]), rows.dtype)
    more[: len(rows)] = rows
    return more


class _Search(NamedTuple):
    rows: list[int]
    scale: float  # brings the sum of the rows to at most 1; 0 for a search that means nothing
    features: int  # a mask


class Ranker:
    """It caches the searches and parts that it has seen. One thread may use it at a time."""

    def __init__(self, catalogue: Catalogue, index: Index) -> None:
        self.catalogue = catalogue
        self._index = index
        self._cities = len(catalogue.names)
        self._scorer = Scorer(catalogue)
        self._quoter = Quoter(catalogue, index)
        self._values = np.zeros((16, self._cities), np.float32)
        self._sentences = np.zeros((16, self._cities), np.int32)
        self._clear()

    def _clear(self) -> None:
        self._searches: dict[str, _Search] = {}
        self._rows: dict[Hashable, int] = {}  # by Part, or by the query of a search with a row of its own
        features = self.catalogue.features
        self._features_of = cache(lambda mask: tuple([features[number] for number in set_bits(mask)]))
        self._entries: dict[str, WordEntry] = {}
        self._looked_up: set[str] = set()

    def suggest(self, searches: Searches, top: int) -> Suggestions:
        """The best cities of each visitor. A city with no evidence for a wish is never suggested."""
        top = min(top, self._cities)
        rows, sizes, scale, masks = self._spelt_out(searches.queries)
        totals = np.maximum(np.add.reduceat(searches.weights * (scale > 0), searches.starts), 1e-300)
        shares = searches.weights * scale / np.repeat(totals, np.diff(searches.starts, append=len(scale)))
        weights = np.repeat(shares, sizes).astype(np.float32)
        counts = np.add.reduceat(sizes, searches.starts)
        firsts = np.cumsum(counts) - counts

        cities = np.zeros((len(counts), top), np.intp)
        scores = np.zeros((len(counts), top), np.float32)
        sentences = np.zeros((len(counts), top), np.intp)
        for size in np.unique(counts).tolist():
            alike = np.flatnonzero(counts == size)
            step = max(1, BLOCK_CELLS // (size * self._cities))
            for start in range(0, len(alike), step):
                block = alike[start : start + step]
                at = firsts[block, None] + np.arange(size)
                cities[block], scores[block], sentences[block] = self._best(rows[at], weights[at], top)

        found = visitor, place = np.nonzero(scores > 0)
        reasons = self._reasons_for(unions(masks, searches.starts)[visitor], cities[found])
        rounded = scores[found].astype(float).round(3).tolist()
        return self._quoter.suggestions(visitor, place, cities[found], rounded, reasons, sentences[found])

    def _spelt_out(self, queries: Sequence[str]) -> tuple[NDArray[Any], ...]:
        """The rows of each search in turn, and for each search their number, its scale and its mask."""
        places = defaultdict[str, int](count().__next__)  # most searches are repeats
        which = np.fromiter(map(places.__getitem__, queries), np.intp, len(queries))
        self._learn(places)
        row_lists, scales, masks = zip(*map(self._searches.__getitem__, places), strict=True)
        distinct_sizes = np.fromiter(map(len, row_lists), np.intp)
        sizes = distinct_sizes[which]
        shifts = np.cumsum(distinct_sizes)[which] - np.cumsum(sizes)
        rows = np.fromiter(chain.from_iterable(row_lists), np.intp)[
            np.arange(sizes.sum()) + np.repeat(shifts, sizes)
        ]
        return rows, sizes, np.array(scales)[which], np.array(masks, object)[which]

    def _best(self, rows: NDArray[np.intp], weights: Floats, top: int) -> tuple[NDArray[Any], ...]:
        """For visitors with equally many rows: cities, scores, and the sentence of the row that adds most."""
        cities, scores = top_k((weights[:, None, :] @ self._values[rows])[:, 0], top)
        cells = rows[:, :, None], cities[:, None, :]
        largest = (self._values[cells] * weights[:, :, None]).argmax(axis=1)
        return cities, scores, np.take_along_axis(self._sentences[cells], largest[:, None, :], axis=1)[:, 0]

    def _reasons_for(self, wished: NDArray[Any], cities: NDArray[np.intp]) -> Iterable[tuple[str, ...]]:
        """The features that the visitor asked for and the city is notable for."""
        return map(self._features_of, (wished & self._notable[cities]).tolist())

    @cached_property
    def _notable(self) -> NDArray[Any]:
        """A mask of features for each city."""
        bits = np.packbits(self.catalogue.notable.T, axis=1, bitorder="little")
        return np.array([int.from_bytes(row.tobytes(), "little") for row in bits], object)

    def read(self, queries: Collection[str]) -> dict[str, Wish]:
        """A word that no guide has is taken for a typing mistake, if it is close to one of the lexicon."""
        wishes = {query: self.catalogue.reader.read(query) for query in queries}
        self._look_up(wishes.values())
        corrected: dict[str, Wish] = {}
        for query, wish in wishes.items():
            if unknown := self.unknown_words(wish):
                found = {word: right for word in unknown if (right := self.catalogue.speller.corrected(word))}
                corrected |= {query: self.catalogue.reader.read(query, found)} if found else {}
        self._look_up(corrected.values())
        return wishes | corrected

    def _look_up(self, wishes: Iterable[Wish]) -> None:
        words = {word for wish in wishes for part in (*wish.wanted, *wish.unwanted) for word in part.words}
        if new := words - self._looked_up:
            found = self._index.entries(new)
            self._entries |= {word: found[word] for word in new if word in found}
            self._looked_up |= new

    def is_known(self, part: Part) -> bool:
        """For a part of a wish that `read` gave."""
        return bool(part.features) or not self._entries.keys().isdisjoint(part.words)

    def unknown_words(self, wish: Wish) -> list[str]:
        parts = chain(wish.wanted.items(), wish.unwanted.items())
        return [typed for part, typed in parts if not self.is_known(part)]

    def _learn(self, queries: Collection[str]) -> None:
        if len(self._rows) * self._cities > _CACHED_CELLS or len(self._searches) > _CACHED_SEARCHES:
            self._clear()
        for query, wish in self.read([query for query in queries if query not in self._searches]).items():
            parts = [part for part in wish.wanted if self.is_known(part)]
            rows = [
                self._rows.get(part) or self._add(part, self._scorer.of_part(part, self._entries))
                for part in parts
            ]
            scale = 1 / sum(map(weight, parts)) if parts else 0.0
            if not wish.is_plain or (self._encoder and wish.wanted):
                rows, scale = self._own_row(query, wish, rows, scale)
            features = sum({1 << number for part in parts for number in part.features})
            self._searches[query] = _Search(rows or [_EMPTY_ROW], scale, features)

    def _own_row(self, query: str, wish: Wish, rows: list[int], scale: float) -> tuple[list[int], float]:
        wanted = None
        if rows:
            values = self._values[rows]
            sentences = np.take_along_axis(self._sentences[rows], values.argmax(axis=0)[None], axis=0)[0]
            wanted = Scores(values.sum(axis=0) * scale, sentences)
        if self._encoder and (nearness := self._encoder.nearness(self.catalogue, wish)) is not None:
            wanted = self._with_meaning(wish, wanted, nearness)
        has_places = wish.named or wish.similar or wish.near or wish.within or wish.outside
        if wanted is None and not has_places and not any(map(self.is_known, wish.unwanted)):
            return [], 0.0
        return [self._add(query, self._scorer.of_wish(wish, wanted, self._entries))], 1.0

    def _with_meaning(self, wish: Wish, by_words: Scores | None, nearness: Floats) -> Scores:
        meaning = self._scorer.smoothed(nearness)
        values, sentences = by_words or (np.zeros_like(meaning), np.full(self._cities, NO_SENTENCE, np.int32))
        share = MEANING_SHARE_WITHOUT_FEATURES
        if any(part.features for part in wish.wanted):
            share = MEANING_SHARE
            # Else the model would offer a tropical resort for skiing.
            meaning *= (values > 0) * reduce(np.minimum, map(self._scorer.plausibility, wish.wanted))
        return Scores((1 - share) * values + share * meaning, sentences)

    @cached_property
    def _encoder(self) -> Encoder | None:
        if self.catalogue.city_vectors is None or not (model := self._index.model()):
            return None
        return Encoder(model)

    def _add(self, key: Hashable, scores: Scores) -> int:
        row = self._rows[key] = len(self._rows) + 1
        if row == len(self._values):
            self._values, self._sentences = _doubled(self._values), _doubled(self._sentences)
        self._values[row], self._sentences[row] = scores
        return row
