"""The paper's matches, in order and with their reasons."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analyzer.cities.catalogue import Catalogue, Index
from analyzer.cities.lexicon import name_key
from analyzer.cities.paper import shared_counts
from analyzer.cities.suggestions import BLOCK_CELLS, Quoter, Searches, Suggestions, top_k, unions

_CACHED_SEARCHES = 1 << 20


class PaperRanker:
    """Most shared keywords first. The paper leaves ties open: here the city stronger in them leads."""

    def __init__(self, catalogue: Catalogue, index: Index) -> None:
        self.catalogue = catalogue
        self._quoter = Quoter(catalogue, index)
        self._mask_of = lru_cache(_CACHED_SEARCHES)(catalogue.keywords.held_by)
        features = [catalogue.feature_numbers[name_key(name)] for name in catalogue.keywords.names]
        held = catalogue.keywords.unpacked(catalogue.keyword_masks).T
        # Keyword by city. Whole 1024ths add up exactly, so ties fall the same way however sums are grouped.
        self._strengths = held * np.ceil(catalogue.strengths[features] * 1024) / 1024
        self._evidence = catalogue.evidence[features]

    def suggest(self, searches: Searches, top: int) -> Suggestions:
        return self.for_masks(
            unions(list(map(self._mask_of, searches.queries)), searches.starts).tolist(), top
        )

    def for_masks(self, masks: Sequence[int], top: int) -> Suggestions:
        """Each mask holds one visitor's keywords."""
        catalogue, keywords = self.catalogue, self.catalogue.keywords
        top = min(top, len(catalogue.names))
        step = max(1, BLOCK_CELLS // len(catalogue.names))
        found: list[tuple[NDArray[Any], ...]] = [(np.zeros(0, np.intp),) * 5]
        for start in range(0, len(masks), step):
            packed = keywords.packed(masks[start : start + step])
            shared = shared_counts(packed, catalogue.keyword_masks)
            matched = np.flatnonzero(shared.any(axis=1))
            wished, shared = keywords.unpacked(packed[matched]), shared[matched]
            cities, values = top_k((shared > 0) * (shared + wished @ self._strengths / (shared + 1)), top)
            row, place = np.nonzero(values)
            city = cities[row, place]
            sentence = self._evidence[(wished[row] * self._strengths.T[city]).argmax(axis=1), city]
            found.append((start + matched[row], place, city, shared[row, city], sentence))
        visitor, place, city, count, sentence = map(np.concatenate, zip(*found, strict=True))
        reasons = [
            masks[v] & catalogue.masks[c] for v, c in zip(visitor.tolist(), city.tolist(), strict=True)
        ]
        names = {mask: tuple(keywords.named(mask)) for mask in set(reasons)}
        features = map(names.__getitem__, reasons)
        return self._quoter.suggestions(visitor, place, city, count.tolist(), features, sentence)
