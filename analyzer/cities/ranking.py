"""Ranking cities for one search, or for the searches of many visitors at once.

Each word, feature and city name that a search holds is a *concept*, with a score for every city. A wish scores
the weighted sum of its concepts' rows. So passages are searched once for each word, when the guides are loaded,
and a visitor costs a few short additions.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from analyzer.cities.catalogue import POSTING, Catalogue, Floats, Shelf, Wish
from analyzer.cities.lexicon import name_key
from analyzer.cities.paper import set_bits, shared_counts
from analyzer.cities.passages import all_sentences, quotation

if TYPE_CHECKING:
    from analyzer.cities.semantic import Encoder

FAME_WEIGHT = 0.5  # in standard deviations of the concept's scores
NAMED_CITY = 2.0  # asking for a city by name outweighs being the best at any one feature
NOTABLE_STRENGTH = 0.15  # a weaker feature is not given as a reason
_UNSUPPORTED_SPREAD = 0.02  # of the scores by meaning where no word is found, which are a weak guess
_MAX_KEPT_CELLS = 1 << 25  # 256 MB of concepts' rows, after which they are forgotten
_MAX_KEPT_SEARCHES = 1 << 20
_MAX_SUGGESTIONS = 1 << 16
_BLOCK_CELLS = 1 << 18  # the rows of one step fit the processor's cache

Method = Literal["ranked", "paper"]


class Suggestions(NamedTuple):
    """Columns, with each wisher's cities together and the best first."""

    wishers: list[int]  # the place of the search or visitor among those asked about
    ranks: list[int]
    cities: list[str]
    scores: list[float]
    features: list[tuple[str, ...]]
    passages: list[str]


class Wishes(NamedTuple):
    """Searches, with those of each wisher together. A wisher has at least one."""

    queries: Sequence[str]
    weights: NDArray[Any]
    starts: NDArray[np.intp]  # of each wisher's searches

    @classmethod
    def each(cls, queries: Sequence[str]) -> Wishes:
        return cls(queries, np.ones(len(queries)), np.arange(len(queries)))


def best_columns(scores: NDArray[Any], top: int) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Each row's highest columns and their values, the first of equals first. It uses up `scores`."""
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


def united(masks: Sequence[int], starts: NDArray[np.intp]) -> list[int]:
    """The union of each run of masks."""
    unions: list[int] = np.bitwise_or.reduceat(np.array(masks, object), starts).tolist()
    return unions


class Ranker:
    """It remembers the searches and concepts that it has seen. One thread may use it at a time."""

    def __init__(self, catalogue: Catalogue, shelf: Shelf) -> None:
        self.catalogue = catalogue
        self._shelf = shelf
        self._cities = len(catalogue.names)
        self._neighbours = np.ascontiguousarray(catalogue.neighbours.T, np.intp)
        self._sentences: dict[int, list[str]] = {}
        self._quotations: dict[int, str] = {}
        self._forget()

    def _forget(self) -> None:
        self._searches: dict[str, tuple[list[int], int]] = {}  # the rows of its concepts; its features' mask
        self._keywords: dict[str, int] = {}
        self._rows: dict[tuple[str, object], int] = {}
        self._reasons: dict[int, tuple[str, ...]] = {}
        self._scores = np.zeros((16, self._cities), np.float32)  # row 0 is for a search that means nothing
        self._evidence = np.zeros((16, self._cities), np.int32)

    def searches_per_call(self, top: int) -> int:
        """How many searches to pass at once, to keep memory within bounds even if no two are alike."""
        most = min(_MAX_KEPT_CELLS // self._cities // 2, _MAX_SUGGESTIONS // min(top, self._cities))
        return max(100, most)

    def match(self, wishes: Wishes, method: Method, top: int) -> Suggestions:
        if method == "paper":
            return self.paper_matches(self._keyword_masks(wishes), top)
        return self.suggest(wishes, top)

    def suggest(self, wishes: Wishes, top: int) -> Suggestions:
        """The best cities of each wisher. A city with no evidence for a wish is never suggested."""
        top = min(top, self._cities)
        self._learn(wishes.queries)
        searches, masks = zip(*map(self._searches.__getitem__, wishes.queries), strict=True)
        sizes = np.fromiter(map(len, searches), np.intp)
        rows = np.fromiter(chain.from_iterable(searches), np.intp)
        meant = wishes.weights * (rows[np.cumsum(sizes) - 1] > 0)
        totals = np.maximum(np.add.reduceat(meant, wishes.starts), 1e-300)
        shares = meant / np.repeat(totals, np.diff(wishes.starts, append=len(searches)))
        weights = np.repeat(shares, sizes).astype(np.float32)
        counts = np.add.reduceat(sizes, wishes.starts)
        firsts = np.cumsum(counts) - counts

        cities = np.zeros((len(counts), top), np.intp)
        scores = np.zeros((len(counts), top), np.float32)
        sentences = np.zeros((len(counts), top), np.intp)
        for count in np.unique(counts).tolist():
            alike = np.flatnonzero(counts == count)
            step = max(1, _BLOCK_CELLS // (count * self._cities))
            for start in range(0, len(alike), step):
                block = alike[start : start + step]
                at = firsts[block, None] + np.arange(count)
                cities[block], scores[block], sentences[block] = self._best(rows[at], weights[at], top)

        wisher, place = np.nonzero(scores > 0)
        chosen = cities[wisher, place].tolist()
        wished = united(masks, wishes.starts)
        notable = self._notable
        reasons = [wished[w] & notable[city] for w, city in zip(wisher.tolist(), chosen, strict=True)]
        for mask in set(reasons).difference(self._reasons):
            self._reasons[mask] = tuple(self.catalogue.features[number] for number in set_bits(mask))
        return self._suggestions(
            wisher,
            place,
            chosen,
            scores[wisher, place].astype(float).round(3).tolist(),
            map(self._reasons.__getitem__, reasons),
            sentences[wisher, place].tolist(),
        )

    def _best(self, rows: NDArray[np.intp], weights: Floats, top: int) -> tuple[NDArray[Any], ...]:
        """For wishers with equally many concepts: cities, scores, and the sentence of the weightiest concept."""
        cities, scores = best_columns((weights[:, None, :] @ self._scores[rows])[:, 0], top)
        cells = rows[:, :, None], cities[:, None, :]
        evidence = self._evidence[cells]
        weightiest = (self._scores[cells] * weights[:, :, None] * (evidence >= 0)).argmax(axis=1)
        return cities, scores, np.take_along_axis(evidence, weightiest[:, None, :], axis=1)[:, 0]

    def _keyword_masks(self, wishes: Wishes) -> list[int]:
        """The keywords among each wisher's searches."""
        if len(self._keywords) > _MAX_KEPT_SEARCHES:
            self._keywords.clear()
        for query in set(wishes.queries).difference(self._keywords):
            self._keywords[query] = self.catalogue.keywords.held_by(query)
        return united([self._keywords[query] for query in wishes.queries], wishes.starts)

    def paper_matches(self, masks: Sequence[int], top: int) -> Suggestions:
        """Most shared keywords first. The paper leaves ties open: here the city stronger in them leads."""
        catalogue, keywords = self.catalogue, self.catalogue.keywords
        top = min(top, self._cities)
        step = max(1, _BLOCK_CELLS // self._cities)
        found: list[tuple[NDArray[Any], ...]] = [(np.zeros(0, np.intp),) * 5]
        for start in range(0, len(masks), step):
            packed = keywords.packed(masks[start : start + step])
            shared = shared_counts(packed, catalogue.keyword_masks)
            matched = np.flatnonzero(shared.any(axis=1))
            wished, shared = keywords.unpacked(packed[matched]), shared[matched]
            strengths, evidence = self._keyword_strengths
            order = (shared > 0) * (shared + wished @ strengths / (shared + 1))
            cities, values = best_columns(order, top)
            row, place = np.nonzero(values)
            city = cities[row, place]
            sentence = evidence[(wished[row] * strengths.T[city]).argmax(axis=1), city]
            found.append((start + matched[row], place, city, shared[row, city], sentence))
        wisher, place, city, count, sentence = map(np.concatenate, zip(*found, strict=True))
        chosen = city.tolist()
        reasons = [masks[w] & catalogue.masks[c] for w, c in zip(wisher.tolist(), chosen, strict=True)]
        names = {mask: tuple(keywords.named(mask)) for mask in set(reasons)}
        return self._suggestions(
            wisher, place, chosen, count.tolist(), map(names.__getitem__, reasons), sentence.tolist()
        )

    @cached_property
    def _keyword_strengths(self) -> tuple[NDArray[np.float64], NDArray[Any]]:
        """Keyword by city: the strength, which is 0 unless the city holds the keyword, and its sentence."""
        catalogue = self.catalogue
        features = [catalogue.feature_numbers[name_key(name)] for name in catalogue.keywords.names]
        held = catalogue.keywords.unpacked(catalogue.keyword_masks).T
        # Whole 1024ths add up exactly, so ties fall the same way however the sums are grouped.
        return held * np.ceil(catalogue.strengths[features] * 1024) / 1024, catalogue.evidence[features]

    @cached_property
    def _notable(self) -> list[int]:
        """Each city's mask of the features that may be given as reasons."""
        bits = np.packbits(self.catalogue.strengths.T >= NOTABLE_STRENGTH, axis=1, bitorder="little")
        return [int.from_bytes(row.tobytes(), "little") for row in bits]

    def _suggestions(
        self,
        wisher: NDArray[np.intp],
        place: NDArray[np.intp],
        cities: list[int],
        scores: list[float],
        features: Iterable[tuple[str, ...]],
        sentences: list[int],
    ) -> Suggestions:
        if unread := set(cities).difference(self._sentences):
            texts = self._shelf.texts(unread)
            self._sentences |= {city: all_sentences(texts[city]) for city in unread}
        keys = [number * self._cities + city for city, number in zip(cities, sentences, strict=True)]
        for key in set(keys).difference(self._quotations):
            number, city = divmod(key, self._cities)
            number = number if number >= 0 else self.catalogue.openings[city]
            self._quotations[key] = quotation(self._sentences[city], number)
        names = list(map(self.catalogue.names.__getitem__, cities))
        quotations = list(map(self._quotations.__getitem__, keys))
        return Suggestions(wisher.tolist(), (place + 1).tolist(), names, scores, list(features), quotations)

    def _learn(self, queries: Sequence[str]) -> None:
        if len(self._rows) * self._cities > _MAX_KEPT_CELLS or len(self._searches) > _MAX_KEPT_SEARCHES:
            self._forget()
        wishes = {query: self.catalogue.wish(query) for query in set(queries).difference(self._searches)}
        words = {word for wish in wishes.values() for word in wish.words if ("word", word) not in self._rows}
        postings = self._shelf.postings(words) if words else {}
        for word in words:
            if word in postings:
                found = np.frombuffer(postings[word], POSTING)
                scores, evidence = np.zeros(self._cities, np.float32), np.full(self._cities, -1, np.int32)
                scores[found["city"]], evidence[found["city"]] = found["score"], found["sentence"]
                self._add(("word", word), self._adjusted(scores), evidence)
        for query, wish in wishes.items():
            rows = [self._rows[key] for word in wish.words if (key := ("word", word)) in self._rows]
            rows += [*map(self._feature_row, wish.features), *map(self._city_row, wish.cities)]
            if self._encoder and (wish.features or any(word.isascii() for word in wish.words)):
                rows.append(self._meaning_row(self._encoder, query, wish, rows))
            self._searches[query] = rows or [0], sum(1 << number for number in wish.features)

    def _feature_row(self, feature: int) -> int:
        return self._rows.get(("feature", feature)) or self._add(
            ("feature", feature),
            self._adjusted(self.catalogue.strengths[feature]),
            self.catalogue.evidence[feature],
        )

    def _city_row(self, city: int) -> int:
        return self._rows.get(("city", city)) or self._add(
            ("city", city), (np.arange(self._cities) == city) * NAMED_CITY, self.catalogue.openings
        )

    def _meaning_row(self, encoder: Encoder, query: str, wish: Wish, word_rows: list[int]) -> int:
        """How near each city is to the search in meaning, with as much say as its words have."""
        nearness = encoder.nearness(self.catalogue, query, wish.features)
        scores = self._adjusted(nearness - nearness.min())
        spread = self._scores[word_rows].sum(axis=0).std() or _UNSUPPORTED_SPREAD
        return self._add(("meaning", query), scores * (spread / (scores.std() or 1)), np.array(-1))

    @cached_property
    def _encoder(self) -> Encoder | None:
        if self.catalogue.city_vectors is None or not (model := self._shelf.model()):
            return None
        from analyzer.cities.semantic import Encoder

        return Encoder(model)

    def _adjusted(self, own: Floats) -> Floats:
        """What a guide happens to mention is noisy, so similar cities and fame have a say as well."""
        scores = (own + own.take(self._neighbours).mean(axis=0)) / 2
        scores += FAME_WEIGHT * scores.std() * self.catalogue.fame
        return np.where(own > 0, np.maximum(scores, own / 10), 0)

    def _add(self, concept: tuple[str, object], scores: NDArray[Any], evidence: NDArray[Any]) -> int:
        row = self._rows[concept] = len(self._rows) + 1
        if row == len(self._scores):
            self._scores = np.concatenate([self._scores, np.zeros_like(self._scores)])
            self._evidence = np.concatenate([self._evidence, np.zeros_like(self._evidence)])
        self._scores[row], self._evidence[row] = scores, evidence
        return row
