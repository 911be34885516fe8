"""The words of guides, searches and lexicons, in the one form in which they are compared."""

import re
import threading
import unicodedata
from collections.abc import Callable, Iterable

import Stemmer

from analyzer.terms.extract import terms_of_normalised
from analyzer.terms.normalise import HAN, normalise
from analyzer.terms.segment import segment

_unspaced = re.compile(f"[{HAN}\uac00-\ud7a3]").search
_ACCENTS = re.compile("[\u0300-\u036f]")
_INNER_HYPHEN = re.compile(r"-(?<=\w-)")
# Their stems are travel words that they have nothing to do with: park, animal, university, market.
_UNSTEMMED = frozenset(["parking", "anime", "animated", "animation", "universal", "universe", "marketing"])
_per_thread = threading.local()  # a Stemmer must not be shared between threads


def plain(text: str) -> str:
    """Normalised, with no accents and no hyphens inside words."""
    text = normalise(text)
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text)))
    return _INNER_HYPHEN.sub(" ", text)


def _stems(words: list[str]) -> list[str]:
    if not hasattr(_per_thread, "stem"):
        _per_thread.stem = Stemmer.Stemmer("english", 100_000).stemWords
    stems: list[str] = _per_thread.stem(words)
    if _UNSTEMMED.isdisjoint(words):
        return stems
    return [word if word in _UNSTEMMED else stem for word, stem in zip(words, stems, strict=True)]


def _search_words(query: str) -> list[str]:
    terms = terms_of_normalised(query)
    return [word for term in terms for word in (segment(term) if " " in term else (term,))]


def phrase(entry: str) -> str:
    """A lexicon's entry or a city's name, as its tokens with spaces between. In Chinese or Korean it is one."""
    text = plain(entry)
    return text.replace(" ", "") if _unspaced(text) else " ".join(_stems(segment(text)))


class Tokeniser:
    """Chinese and Korean run words together (제주도맛집), so the known ones are cut out first."""

    def __init__(self, known: Iterable[str]) -> None:
        words = {word for word in known if len(word) > 1 and _unspaced(word)}
        self._words = sorted(words, key=lambda word: (-len(word), word))
        self._pattern: re.Pattern[str] | None = None

    def of_prose(self, text: str) -> list[str]:
        return self._tokens(plain(text), segment)

    def of_search(self, query: str) -> list[str]:
        return self._tokens(plain(query), _search_words)

    def _tokens(self, text: str, cut: Callable[[str], list[str]]) -> list[str]:
        if text.isascii() or not self._words or not _unspaced(text):
            return _stems(cut(text))
        if self._pattern is None:
            self._pattern = re.compile(
                "(" + "|".join(" ?".join(map(re.escape, w)) for w in self._words) + ")"
            )
        tokens: list[str] = []
        for number, piece in enumerate(self._pattern.split(text)):
            tokens += [piece.replace(" ", "")] if number % 2 else _stems(cut(piece))
        return tokens
