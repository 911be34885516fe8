"""Telling random tokens from words, names and numbers by their look."""

import re
from typing import Final

from mypy_extensions import i64

from collector.common.characters import DIGIT_0, DIGIT_9, LOWER_A, LOWER_Z, UPPER_A, UPPER_Z

SHORTEST_BASE64_TOKEN: Final = 22  # 128 bits
UUID_CHARACTERS: Final = 36
SHORTEST_TOKEN: Final = 16  # by its look alone; shorter ones cannot be told from product codes
LONGEST_WORD: Final = 40
UUID: Final = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
# In a search, people do type long codes: genes, formulas, model numbers. So the test is another.
SHORTEST_SEARCHED_TOKEN: Final = 12
LONGEST_NUMBER: Final = 19  # a library's record numbers are shorter
TOKEN_CHARACTERS: Final = re.compile(rb"[\w-]{12,}")
HEXADECIMAL: Final = re.compile(rb"(?=.*[0-9])(?=.*[a-f])[0-9a-f]{12,}", re.IGNORECASE)
_ELEMENT: Final = (
    rb"A[glrsu]|B[aeir]?|C[adelorsu]?|Dy|E[ru]|Fe?|G[ade]|H[efgo]?|I[nr]?|Kr?|L[aiu]|M[gno]|N[abdeip]?|Os?|P[bdmrtu]?"
    rb"|R[abehnu]|S[bceimnr]?|T[abcehilm]|U|V|W|Xe|Yb?|Z[nr]"
)
SCIENTIFIC_NAME: Final = re.compile(
    rb"C\d{1,3}H\d{1,3}(?:[A-Z][a-z]?\d{0,3})*"  # an organic formula
    rb"|(?:(?:%b)(?:[1-9]\d?)?){2,9}"
    % _ELEMENT  # any other
    + rb"|[A-Z][a-z]{1,5}[A-Z]{0,4}\d{1,2}[A-Z]?\d{0,2}[Gg]\d{5,8}"  # a gene's locus
    rb"|(?:H[1-4][AB]?K\d{1,3}(?:me[1-3]|ac|ub)-?)+"  # histone marks
)
# What people join into long terms: CD4CD25FoxP3, p38MAPK-NFkB-IL6, iPhone15ProMax256GB. The lists are model-written.
_SYMBOL: Final = (
    rb"(?:CD|IL-?|C[CX]{1,2}[RL]|TLR|STAT|JAK|NLRP|BRCA|CDK|CYP|HDAC|SIRT|SMAD|ERK|Erk|HER|TP|Th|Nrf|Bcl-?|Ly|Gr|Klf"
    rb"|Fox[A-Za-z]|FOX[A-Z]|Sox|SOX|Oct|Cas|MyD|PD-?L?|CTLA|HIF-?|MMP|SARS-?CoV-?|RTX|GTX|DDR|USB|Gen|VGG|YOLOv)"
    rb"\d{1,4}(?:R[AO]|[a-c](?![a-z]))?"
    rb"|MAPK|NF-?[kK]B|PI3K|mTORC?|AMPK|A[Kk][Tt]|TNF|TGF|IFN|VEGF|PTEN|Wnt|Myc|HLA|MHC|CRISPR|[a-z]{0,3}[RD]NA|H\d\d?N\d"
    rb"|(?:EGFR|[KNH]RAS|BRAF)(?:[A-Z]\d{2,3}[A-Z])?|p\d\d|high|low|dim|neg|pos"
    rb"|Pro|Max|Air|Mac|Pad|(?:Res)?Net\d{0,3}|iPhone|\d{1,4}(?:[GT]B|[GM]?Hz|mAh|inch)"
)
_SYLLABLE: Final = (
    rb"(?:[bcfgp][lr]|[cpstw]h|[dt]r|s[cpt]|[b-df-hk-npr-tv-z])?(?:[aeiouy]|ai|e[aeu]|i[aeo]|o[ou])"
)
_WORD: Final = (
    rb"(?=[A-Z][a-z]{3}|[a-z]{5})(?i:%b)(?:[lmnrs]?%b){0,5}(?:ck|n[gkdt]|st|[bcdgklmnprstx])?(?![a-z])"
    % (
        _SYLLABLE,
        _SYLLABLE,
    )
)
_APART: Final = rb"(?<![^_-])(?:[A-Z]{3,5}\d{0,2}|(?:(?:%b)[\dx]{0,2}){2,6})(?![^_-])" % _ELEMENT
LONGEST_TERMS: Final = 60
TERM: Final = re.compile(rb"%b|%b|%b\d{0,2}|[_-]" % (_APART, _SYMBOL, _WORD))
PADDED_BASE64: Final = re.compile(rb"[A-Za-z0-9+/]{15,}={1,2}")

OTHER: Final = 0
DIGIT: Final = 1
LOWER: Final = 2
UPPER: Final = 3


def _kind(byte: i64) -> i64:
    return (
        DIGIT
        if DIGIT_0 <= byte <= DIGIT_9
        else LOWER
        if LOWER_A <= byte <= LOWER_Z
        else UPPER
        if UPPER_A <= byte <= UPPER_Z
        else OTHER
    )


def is_random_segment(text: bytes) -> bool:
    return _switches_like_a_token(text) and not _is_made_of_terms(text)


def _switches_like_a_token(text: bytes) -> bool:
    """Words and numbers seldom switch between digits, small letters and capitals; tokens do so all the time."""
    size: i64 = len(text)
    start: i64 = 0
    runs: i64 = 0
    while start < size:
        end = start
        while end < size and _kind(text[end]) != OTHER:
            end += 1
        if end - start >= SHORTEST_TOKEN and _is_random_run(text, start, end):
            return True
        runs += 1
        start = end + 1
    switches = _switches(text, 0, size)
    if size >= SHORTEST_TOKEN and switches * 4 >= size:
        return True
    if (
        size >= SHORTEST_BASE64_TOKEN and switches * 8 >= size and _count(text, 0, size, UPPER) * 4 >= size
    ):  # base64url
        return True
    return runs >= 5 and size >= UUID_CHARACTERS and UUID.search(text) is not None


def is_random_word(word: bytes) -> bool:
    """Whether a word of a search holds a token."""
    if len(word) < SHORTEST_SEARCHED_TOKEN:
        return False
    return PADDED_BASE64.fullmatch(word) is not None or any(
        _is_random_code(code) and not _is_made_of_terms(code) for code in TOKEN_CHARACTERS.findall(word)
    )


def _is_made_of_terms(code: bytes) -> bool:
    """A token has a term here and there by chance, but not in three quarters of its length."""
    return len(code) <= LONGEST_TERMS and len(TERM.sub(b"", code)) * 4 <= len(code)


def _is_random_code(code: bytes) -> bool:
    """For letters, digits, hyphens and underscores."""
    if SCIENTIFIC_NAME.fullmatch(code):
        return False
    runs = code.replace(b"_", b"-").split(b"-")
    for run in runs:
        if HEXADECIMAL.fullmatch(run) or (run.isdigit() and len(run) > LONGEST_NUMBER):
            return True
    size: i64 = len(code)
    capitals, small = _count(code, 0, size, UPPER), _count(code, 0, size, LOWER)
    switches = _switches(code, 0, size)
    if size < SHORTEST_TOKEN:
        return len(runs) == 1 and small > 0 and switches * 3 >= size
    is_mixed_case = capitals * 4 >= size and small * 5 >= size and switches * 7 >= size
    has_digits = _count(code, 0, size, DIGIT) > 0
    return (
        (is_mixed_case and (has_digits or capitals * 3 >= size))
        or (has_digits and switches * 4 >= size)
        or (has_digits and len(runs) == 1 and size >= 24 and switches >= 3)
        or UUID.search(code) is not None
    )


def _is_random_run(text: bytes, start: i64, end: i64) -> bool:
    """For letters and digits with nothing between them."""
    size = end - start
    capitals, small = _count(text, start, end, UPPER), _count(text, start, end, LOWER)
    is_hex = not text[start:end].strip(b"0123456789abcdefABCDEF")
    if is_hex or size >= LONGEST_WORD or (capitals * 4 >= size and small >= 2):
        return True
    switches = _switches(text, start, end)
    return switches * 5 > size or (size >= 28 and switches >= 2 and capitals + small < size)


def _count(text: bytes, start: i64, end: i64, kind: i64) -> i64:
    count: i64 = 0
    for at in range(start, end):
        count += 1 if _kind(text[at]) == kind else 0
    return count


def _switches(text: bytes, start: i64, end: i64) -> i64:
    """A capital before small letters starts a word, and is no switch."""
    count: i64 = 0
    before: i64 = OTHER
    for at in range(start, end):
        kind = _kind(text[at])
        if kind != before and kind != OTHER and before != OTHER and not (before == UPPER and kind == LOWER):
            count += 1
        before = kind
    return count
