"""Taking the particle off a Korean noun: 바다에서, 바다가 and 바다를 are all 바다.

Most particles have one form after a consonant and another after a vowel, which tells many of them from
a noun's own last syllable: 전문가 cannot be 전문 with 가. Nouns that still mislead are in korean-nouns.txt.
"""

from analyzer.terms.wordlists import word_list

_FIRST_SYLLABLE, _LAST_SYLLABLE = 0xAC00, 0xD7A3
_FINALS_PER_VOWEL = 28  # Unicode section 3.12: the first of them is "no final consonant"
_FINAL_RIEUL = 8

_AFTER_CONSONANT = frozenset(
    {"은", "이", "을", "과", "과의", "으로", "으로는", "으로의", "으로서", "이랑", "이란"}
)
_AFTER_VOWEL = frozenset({"는", "가", "를", "와", "와의", "랑"})
_AFTER_VOWEL_OR_RIEUL = frozenset({"로", "로는", "로의", "로서"})
_AFTER_ANY = frozenset(
    {"의", "에", "에는", "에도", "에서", "에서는", "에서도", "에서의", "에게", "부터", "까지", "처럼", "보다"}
)
_LONGEST_PARTICLE = 3


def without_particle(word: str) -> str:
    nouns = word_list("korean-nouns")
    if any(word[-length:] in nouns for length in range(2, 6)):
        return word
    for length in range(min(_LONGEST_PARTICLE, len(word) - 1), 0, -1):
        stem, particle = word[:-length], word[-length:]
        # Two syllables are far more often one noun (휴가, 가을, 사과) than a noun and a particle.
        if _agrees(stem[-1], particle) and (len(word) > 2 or stem in nouns):
            return stem
    return word


def _agrees(last: str, particle: str) -> bool:
    if particle in _AFTER_ANY:
        return True
    if not _FIRST_SYLLABLE <= ord(last) <= _LAST_SYLLABLE:
        return False
    final = (ord(last) - _FIRST_SYLLABLE) % _FINALS_PER_VOWEL
    if particle in _AFTER_VOWEL_OR_RIEUL:
        return final in (0, _FINAL_RIEUL)
    return particle in (_AFTER_CONSONANT if final else _AFTER_VOWEL)
