"""ISSNs and ISBNs as people and spreadsheets spell them.

A wrong check digit is let through, since a publisher that prints one has it in its URLs too.
"""

import re
from collections.abc import Callable

from stdnum import ean, isbn, issn

_NOISE = re.compile(r"(?i)^[ep]?-?is[sb]n(-1[03])?:?|[\s\-‐-―'=\"]")
_PLAIN_ISSN = re.compile("[0-9]{4}-[0-9]{3}[0-9X]")


def _compact(text: str, length: int, is_valid: Callable[[str], bool]) -> str:
    """A spreadsheet drops leading zeros. The check digit tells whether that is what happened."""
    code = _NOISE.sub("", text).upper()
    dropped = length - 3 <= len(code) < length and code.isdecimal() and is_valid(code.zfill(length))
    return code.zfill(length) if dropped else code


def issn_of(text: str) -> str | None:
    """As records have it: 1234-567X."""
    if not text or _PLAIN_ISSN.fullmatch(text):
        return text or None
    code = _compact(text, 8, issn.is_valid)
    return f"{code[:4]}-{code[4:]}" if re.fullmatch("[0-9]{7}[0-9X]", code) else None


def isbn_of(text: str) -> str | None:
    """Thirteen digits, whichever length was written."""
    if issn_of(text):  # one in eleven would pass for an ISBN that lost two zeros
        return None
    code = _compact(text, 10, isbn.is_valid)
    if re.fullmatch("[0-9]{9}[0-9X]", code):
        return f"978{code[:9]}{ean.calc_check_digit('978' + code[:9])}"
    return code if re.fullmatch("97[89][0-9]{10}", code) else None


def keys_of(text: str) -> list[tuple[str, str]]:
    """Each (kind, key) under which a record may name the title that has this ISSN or ISBN."""
    if code := issn_of(text):
        return [("issn", code)]
    if not (code := isbn_of(text)):
        return []
    short = [isbn.to_isbn10(code)] if code.startswith("978") and ean.is_valid(code) else []
    return [("isbn", key) for key in (code, *short)]


def hyphenated_isbn(text: str) -> str | None:
    """In its five parts, or None if it lies in no range that has been given out."""
    parts = isbn.split(code) if text and (code := isbn_of(text)) else ("",)
    return "-".join(parts) if all(parts) else None
