"""Cutting normalised text into words, in whichever scripts it mixes."""

import re
import unicodedata
from functools import cache

from analyzer.terms.korean import without_particle
from analyzer.terms.normalise import HAN, has_han, has_kana, normalise
from analyzer.terms.wordlists import word_list

_HANGUL = "\uac00-\ud7a3"
_HIRAGANA = "\u3041-\u309f"
_KATAKANA = "\u30a1-\u30fa\u30fc-\u30ff"
# Beside other Japanese scripts, hiragana this short are particles and verb endings.
_LONGEST_ENDING = 2


def _word_pattern(letter: str) -> str:
    """A DOI, or letters joined as in covid-19, o'neil, logo.png, r&d and c++."""
    return rf"10\.\d{{4,9}}/[!#-~]*[a-z0-9]|{letter}+(?:[-'.&]{letter}+)*(?:\+\+|(?<=\b[cf])#)?"


_ascii_words = re.compile(_word_pattern("[a-z0-9]")).findall


def words(text: str) -> list[str]:
    """The meaningful words of any text, such as a travel guide, in order and with repeats."""
    return segment(normalise(text))


def segment(normalised: str) -> list[str]:
    """As `words`, for text that is normalised already."""
    found: list[str] = _ascii_words(normalised) if normalised.isascii() else _mixed_words(normalised)
    stop_words = word_list("stop-words")
    if "'s" in normalised:
        found = [word.removesuffix("'s") for word in found]
    return [word for word in found if word not in stop_words]


def _mixed_words(text: str) -> list[str]:
    japanese = has_kana(text) is not None
    found: list[str] = []
    for han, hangul, hiragana, other in _script_runs().findall(text):
        if other:
            found.append(other)
        elif hangul:
            found.append(without_particle(hangul))
        elif han:
            found += [han] if japanese else _chinese_words(han)
        elif len(hiragana) > _LONGEST_ENDING or not has_han(text):
            found += [hiragana] if len(hiragana) > 1 else []
    return found


def _chinese_words(run: str) -> list[str]:
    import rjieba

    # Without guessing at unknown words, which glues neighbours together (一个/人去); two characters
    # that the dictionary does not join are still most likely one word, typed on its own.
    found: list[str] = rjieba.cut(run, False)
    if len(run) == 2 and word_list("stop-words").isdisjoint(found):
        return [run]
    return found


@cache
def _script_runs() -> re.Pattern[str]:
    # \w leaves out combining marks, without which Hindi, Thai and vowelled Arabic fall apart.
    marks = "".join(c for c in map(chr, range(0x300, 0x1E00)) if unicodedata.category(c)[0] == "M")
    letter = rf"(?:[^\W_々{HAN}{_HANGUL}{_HIRAGANA}{_KATAKANA}]|[{marks}])"
    return re.compile(
        f"([々{HAN}]+)|([{_HANGUL}]+)|([{_HIRAGANA}]+)|([{_KATAKANA}]+|{_word_pattern(letter)})"
    )
