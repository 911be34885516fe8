"""From guides and a lexicon to a catalogue."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import re2
from numpy.typing import NDArray

from analyzer.cities.catalogue import Catalogue, Floats, Integers, MemoryShelf, Model
from analyzer.cities.corpus import Corpus
from analyzer.cities.guide import Guide
from analyzer.cities.lexicon import Feature, Lexicon, entries, name_key
from analyzer.cities.paper import KEYWORDS, Keywords
from analyzer.cities.passages import all_sentences
from analyzer.cities.tokens import Tokeniser, phrase
from analyzer.terms.extract import MAX_TERM_CHARACTERS

RELATED_WEIGHT = 0.5  # of a feature's related words, against its own
MAX_NEIGHBOURS = 20
CITIES_PER_NEIGHBOUR = 30  # in a small catalogue, the twentieth most similar city is not similar at all
_OPENING_SENTENCES = 8  # notes such as "For other places with the same name" come before the real opening
_BLOCK = 512


def build(
    guides: Sequence[Guide], lexicon: Lexicon, model: Model | None = None
) -> tuple[Catalogue, MemoryShelf]:
    features = _all_features(guides, lexicon)
    feature_phrases = _numbered([[name, *feature.synonyms] for name, feature in features.items()])
    city_phrases = _numbered([[guide.city, guide.short_name, *guide.aliases] for guide in guides])
    filler = frozenset(map(phrase, entries(lexicon.filler)))
    texts = [guide.prose for guide in guides]
    weights = [_evidence_weights(name, feature) for name, feature in features.items()]
    related = [words for weighted in weights for words in weighted]
    corpus = Corpus(texts, Tokeniser([*feature_phrases, *city_phrases, *filler, *related]))

    scores = np.zeros((len(features), len(guides)), np.float32)
    openings = np.array([_opening(guide) for guide in guides], np.int32)
    evidence = np.tile(openings, (len(features), 1))
    passage_scores = []
    for number, weighted in enumerate(weights):
        postings, by_passage = corpus.phrase_postings(weighted)
        scores[number, postings["city"]] = postings["score"]
        evidence[number, postings["city"]] = postings["sentence"]
        if model:
            passage_scores.append(by_passage)
    best = scores.max(axis=1, keepdims=True)
    strengths = _with_listed(scores / np.maximum(best, 1e-9), guides, list(features))

    mentions, everyday_names = _mentions(guides)
    listed = {name_key(name) for guide in guides for name in guide.features}
    keywords = Keywords([*KEYWORDS, *(name for name in features if name_key(name) in listed)])
    the_papers = Keywords(KEYWORDS)
    masks = [keywords.mask(g.features or the_papers.named(the_papers.held_by(g.text))) for g in guides]
    catalogue = Catalogue(
        names=[guide.city for guide in guides],
        openings=openings,
        fame=(np.log1p(mentions) - np.log1p(mentions).mean()).astype(np.float32),
        neighbours=_neighbours(strengths, guides),
        features=list(features),
        strengths=strengths,
        evidence=evidence,
        keyword_names=keywords.names,
        keyword_masks=keywords.packed(masks),
        filler=filler,
        feature_phrases=feature_phrases,
        city_phrases=city_phrases,
        everyday_names=everyday_names,
    )
    if model:
        from analyzer.cities.semantic import add_vectors

        add_vectors(catalogue, model, texts, corpus.passage_city, np.array(passage_scores))

    # Words score on the scale of features, where the best city has 1.
    scale = float(np.median(best[best > 0])) if best.any() else 1.0
    words = dict(corpus.word_postings())
    words |= {
        several: corpus.phrase_postings({several: 1})[0] for several in feature_phrases if " " in several
    }
    kept = {
        w: _scaled(found, scale) for w, found in words.items() if len(found) and len(w) <= MAX_TERM_CHARACTERS
    }
    return catalogue, MemoryShelf(kept, texts, model)


def _scaled(postings: NDArray[Any], scale: float) -> bytes:
    postings["score"] /= scale
    return postings.tobytes()


def _all_features(guides: Sequence[Guide], lexicon: Lexicon) -> dict[str, Feature]:
    """The lexicon's, and any other that a guide lists."""
    features = dict(lexicon.features)
    names = {name_key(name): name for name in features}
    for guide in guides:
        for name in guide.features:
            features.setdefault(names.setdefault(name_key(name), name), Feature())
    return features


def _numbered(spellings: list[list[str]]) -> dict[str, list[int]]:
    """For each phrase, the places of the lists that have it."""
    numbers: dict[str, list[int]] = {}
    for number, entries_ in enumerate(spellings):
        for words in dict.fromkeys(filter(None, map(phrase, entries_))):
            numbers.setdefault(words, []).append(number)
    return numbers


def _evidence_weights(name: str, feature: Feature) -> dict[str, float]:
    own = feature.synonyms if feature.ambiguous else [name, *feature.synonyms]
    weights = dict.fromkeys(map(phrase, entries(feature.related)), RELATED_WEIGHT)
    weights |= dict.fromkeys(map(phrase, own), 1.0)
    weights.pop("", None)
    return weights


def _with_listed(strengths: Floats, guides: Sequence[Guide], features: list[str]) -> Floats:
    """Where a guide lists its features, those listed are above one half and all others below."""
    numbers = {name_key(name): number for number, name in enumerate(features)}
    for city, guide in enumerate(guides):
        if guide.features:
            listed = [numbers[name_key(name)] for name in guide.features]
            strengths[:, city] /= 2
            strengths[listed, city] = strengths[listed, city] + 0.5 if guide.text else 1
    return strengths


def _opening(guide: Guide) -> int:
    first = all_sentences(guide.prose[:4000])[:_OPENING_SENTENCES]
    return next((n for n, sentence in enumerate(first) if sentence.startswith(guide.short_name)), 0)


def _mentions(guides: Sequence[Guide]) -> tuple[NDArray[np.float64], frozenset[str]]:
    """How many other guides name each city, and the names that are more often an everyday word."""
    namesakes = Counter(guide.short_name for guide in guides)
    spellings = sorted({*namesakes, *map(str.lower, namesakes)}, key=len, reverse=True)
    options = re2.Options()
    options.max_mem = 1 << 30
    findall = re2.compile("|".join(map(_bounded, spellings)).encode(), options).findall
    guides_with: Counter[str] = Counter()
    for guide in guides:
        guides_with.update({name.decode() for name in findall(guide.text.encode())} - {guide.short_name})
    everyday = [name for name in namesakes if guides_with[name.lower()] > guides_with[name]]
    mentions = [guides_with[guide.short_name] / namesakes[guide.short_name] for guide in guides]
    return np.array(mentions), frozenset(map(phrase, everyday))


def _bounded(name: str) -> str:
    # RE2's word boundary knows only ASCII.
    before, after = (r"\b" if end.isascii() and end.isalnum() else "" for end in (name[0], name[-1]))
    return f"{before}{re2.escape(name)}{after}"


def _neighbours(strengths: Floats, guides: Sequence[Guide]) -> Integers:
    """A city with no text is its own neighbour: a list of features leaves nothing to infer."""
    cities = len(guides)
    wanted = min(MAX_NEIGHBOURS, cities // CITIES_PER_NEIGHBOUR)
    neighbours = np.repeat(np.arange(cities, dtype=np.int32)[:, None], max(wanted, 1), axis=1)
    profiles = (
        (strengths - strengths.mean(axis=1, keepdims=True)) / (strengths.std(axis=1)[:, None] + 1e-9)
    ).T
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True) + 1e-9
    described = np.flatnonzero([bool(guide.text) for guide in guides])
    for start in range(0, len(described) if wanted else 0, _BLOCK):
        block = described[start : start + _BLOCK]
        distances = -(profiles[block] @ profiles.T)
        distances[np.arange(len(block)), block] = np.inf
        neighbours[block] = np.argpartition(distances, wanted, axis=1)[:, :wanted]
    return neighbours
