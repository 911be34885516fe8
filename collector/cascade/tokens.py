"""Masking the secrets that websites put in paths, as in /reset/<token>."""

import re
from typing import Final

from mypy_extensions import i64

from collector.template.urls import unescape

TOKEN_MASK: Final = b"[token]"
SHORTEST_TOKEN: Final = 16  # by its look alone; shorter ones cannot be told from product codes
UUID: Final = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
# Whatever follows a segment such as "password-reset" is a secret, unless it is another of these words.
SECRET_WORDS: Final = (
    "activate activation confirm confirmation invitation invitations invite magic recover recovery reset "
    "token tokens unlock unsubscribe verification verify"
)
PLAIN_WORDS: Final = (
    "accept access account api auth code complete done edit email error expired failed forgot form index key "
    "link login new password request resend sent success user"
)
_SECRET = "(?:" + SECRET_WORDS.replace(" ", "|") + ")"
_WORD = "(?:" + (SECRET_WORDS + " " + PLAIN_WORDS).replace(" ", "|") + ")"
BEFORE_SECRET: Final = re.compile(f"(?:{_WORD}[-_]?){{0,2}}{_SECRET}(?:[-_]?{_WORD}){{0,2}}".encode(), re.I)
NO_SECRET: Final = re.compile(f"(?:{_WORD}[-_]?){{0,3}}(?:\\.html|\\.php)?".encode(), re.I)
MAX_CACHED_SEGMENTS: Final = 20_000
_before_secret: Final[dict[bytes, bool]] = {}

OTHER: Final = 0
DIGIT: Final = 1
LOWER: Final = 2
UPPER: Final = 3


def mask_tokens(path: bytes, public: str = "") -> bytes:
    """`public` is an identifier that the site's template read from the path, and so vouches for."""
    segments = path.split(b"/")
    masked = secret_follows = False
    last = len(segments) - 1
    for at, segment in enumerate(segments):
        if secret_follows:
            is_token = NO_SECRET.fullmatch(segment) is None
        else:
            is_token = len(segment) >= SHORTEST_TOKEN and _looks_random(unescape(segment))
            secret_follows = 0 < at < last and _announces_secret(segment)
        if is_token and not (public and not secret_follows and _shows(segment, public)):
            segments[at] = TOKEN_MASK
            masked = True
    return b"/".join(segments) if masked else path


def _shows(segment: bytes, public: str) -> bool:
    """Whether the segment is the identifier, with at most a slug or an extension around it."""
    plain = unescape(segment)
    rest = plain.replace(public.encode(), b"")
    return len(rest) < len(plain) and not _looks_random(rest)


def _announces_secret(segment: bytes) -> bool:
    if not 5 <= len(segment) <= 40:
        return False
    verdict = _before_secret.get(segment)
    if verdict is None:
        if len(_before_secret) >= MAX_CACHED_SEGMENTS:
            _before_secret.clear()
        verdict = _before_secret[segment] = BEFORE_SECRET.fullmatch(segment) is not None
    return verdict


def _looks_random(text: bytes) -> bool:
    """Words and numbers seldom switch between digits, small letters and capitals; tokens do so all the time."""
    size: i64 = len(text)
    before: i64 = OTHER
    switches: i64 = 0
    run: i64 = 0  # letters and digits in a row
    run_switches: i64 = 0
    run_digits: i64 = 0
    hex_run: i64 = 0
    hyphens: i64 = 0
    at: i64 = 0
    while at < size:
        byte: i64 = text[at]
        at += 1
        kind: i64 = (
            DIGIT
            if 48 <= byte <= 57
            else LOWER
            if 97 <= byte <= 122
            else UPPER
            if 65 <= byte <= 90
            else OTHER
        )
        if kind == OTHER:
            run = run_switches = run_digits = hex_run = 0
            hyphens += 1 if byte == 45 else 0
        else:
            run += 1
            run_digits += 1 if kind == DIGIT else 0
            hex_run = hex_run + 1 if kind == DIGIT or (byte | 32) <= 102 else 0
            if before != OTHER and kind != before and not (before == UPPER and kind == LOWER):
                switches += 1
                run_switches += 1
            if hex_run >= SHORTEST_TOKEN or (run >= 20 and run_digits > 0 and run_switches >= 3) or run >= 40:
                return True
        before = kind
    if size >= SHORTEST_TOKEN and switches * 4 >= size:
        return True
    return hyphens >= 4 and size >= 36 and UUID.search(text) is not None
