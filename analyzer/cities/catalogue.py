"""A catalogue of cities, indexed for ranking. Cities and features are known by their places in its lists."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from analyzer.cities.lexicon import name_key
from analyzer.cities.paper import Keywords
from analyzer.cities.tokens import Tokeniser

Floats = NDArray[np.float32]
Integers = NDArray[np.int32]

# What the index holds of a word: for each city whose guide has it, a score and the sentence to quote.
POSTING = np.dtype([("city", "<i4"), ("score", "<f4"), ("sentence", "<i4")])


@dataclass
class Wish:
    """What one search asks for."""

    words: list[str]
    features: list[int]
    cities: list[int]


@dataclass
class Catalogue:
    names: list[str]
    openings: Integers  # the sentence that introduces each city
    fame: Floats  # 0 for a city that other guides mention as often as most
    neighbours: Integers  # a row for each city: the cities with the most similar strengths

    features: list[str]
    strengths: Floats  # feature by city, from 0 to 1
    evidence: Integers  # feature by city: the sentence that shows it best

    keyword_names: list[str]
    keyword_masks: NDArray[np.uint64]  # a row for each city

    filler: frozenset[str]
    # Keyed by a phrase's tokens with spaces between.
    feature_phrases: dict[str, list[int]]
    city_phrases: dict[str, list[int]]
    everyday_names: frozenset[str]  # Nice, Split: they mean the city only when nothing else is typed

    # Only with the semantic extra.
    city_vectors: Floats | None = None
    feature_vectors: Floats | None = None

    @cached_property
    def keywords(self) -> Keywords:
        return Keywords(self.keyword_names)

    @cached_property
    def masks(self) -> list[int]:
        """`keyword_masks`, as numbers."""
        return [int.from_bytes(row.tobytes(), "little") for row in self.keyword_masks]

    @cached_property
    def feature_numbers(self) -> dict[str, int]:
        """By `name_key`."""
        return {name_key(name): number for number, name in enumerate(self.features)}

    @cached_property
    def _tokeniser(self) -> Tokeniser:
        return Tokeniser([*self.feature_phrases, *self.city_phrases, *self.filler])

    @cached_property
    def _longest_phrases(self) -> dict[str, int]:
        """The most tokens in any known phrase, by its first."""
        phrases = sorted((phrase.split() for phrase in [*self.feature_phrases, *self.city_phrases]), key=len)
        return {tokens[0]: len(tokens) for tokens in phrases}

    def wish(self, query: str) -> Wish:
        wish = Wish([], [], [])
        meant = [phrase for phrase in self._phrases(self._tokeniser.of_search(query)) if self._means(phrase)]
        for phrase in dict.fromkeys(meant):
            wish.features += [n for n in self.feature_phrases.get(phrase, ()) if n not in wish.features]
            if len(meant) == 1 or phrase not in self.everyday_names:
                wish.cities += self.city_phrases.get(phrase, ())
            if phrase in self.feature_phrases or " " not in phrase:
                wish.words.append(phrase)
            else:
                wish.words += [word for word in phrase.split() if word not in self.filler]
        return wish

    def _means(self, phrase: str) -> bool:
        return phrase not in self.filler or phrase in self.feature_phrases or phrase in self.city_phrases

    def _phrases(self, tokens: list[str]) -> Iterator[str]:
        """The longest known phrase at each place, or else the token there."""
        start = 0
        while start < len(tokens):
            end = min(len(tokens), start + self._longest_phrases.get(tokens[start], 1))
            while True:
                phrase = " ".join(tokens[start:end])
                if end == start + 1 or phrase in self.feature_phrases or phrase in self.city_phrases:
                    break
                end -= 1
            yield phrase
            start = end


@dataclass(frozen=True)
class Model:
    """An embedding model, as the contents of its two files."""

    network: bytes
    tokenizer: str


class Shelf(Protocol):
    """The bulky parts of a catalogue, of which one search needs only a little."""

    def postings(self, words: Collection[str]) -> Mapping[str, bytes]:
        """Arrays of POSTING, at least for those of the words that any guide has."""

    def texts(self, cities: Collection[int]) -> Mapping[int, str] | Sequence[str]:
        """Guides by city, at least for these."""

    def model(self) -> Model | None: ...


@dataclass(frozen=True)
class MemoryShelf:
    all_postings: dict[str, bytes]
    all_texts: list[str]
    embedding_model: Model | None = None

    def postings(self, words: Collection[str]) -> Mapping[str, bytes]:
        return self.all_postings

    def texts(self, cities: Collection[int]) -> Sequence[str]:
        return self.all_texts

    def model(self) -> Model | None:
        return self.embedding_model
