"""Taking URLs apart, and taking the secrets out of them. URLs are bytes until a template gives a character set."""

from typing import Final
from urllib.parse import quote_from_bytes

import re2
from librt.strings import BytesWriter
from mypy_extensions import i64

from collector.template.patterns import OPTIONS

# No template may name these, so they are never stored.
SECRET_PARAMS: Final = frozenset(
    b"access_token api_key apikey aspsessionid auth authtoken casa_token cftoken email jsessionid login pass "
    b"passwd password phpsessid pwd samlresponse session session_id sessionid ticket token user userid "
    b"username".split()
)
# These differ between two clicks on one link. A template may name one that identifies a document on its site.
VOLATILE_PARAMS: Final = SECRET_PARAMS | frozenset(
    b"_ _ga _gl acdnat cfid expires fbclid gclid key-pair-id msclkid nonce policy sid signature".split()
)
VOLATILE_PREFIXES: Final = (b"utm_", b"x-amz-")
# Servlet and PHP path parameters, and ASP.NET's cookieless session segment. Other semicolons stay: DOIs have them.
PATH_SESSION: Final = re2.compile(
    rb"(?:;|%3b)(?:jsessionid|phpsessid|sessionid|sid|_yl[tu])(?:=|%3d)[^/;]*|/\((?:[a-z]\([\w-]{16,}\))+\)",
    OPTIONS,
)
EMAIL: Final = re2.compile(
    rb"[\w.+-]+(?:%2b[\w.+-]+)*(?:@|%40|%2540)[a-z\d-]+(?:\.[a-z\d-]+)*\.[a-z]{2,}", OPTIONS
)
MAX_STORED_URL: Final = 2000  # browsers long refused more, and a PostgreSQL index entry holds little more
EMAIL_MASK: Final = b"[email]"
LOWER_CASE: Final = bytes(range(256)).lower()
PRINTABLE_ASCII: Final = bytes(range(33, 127))


def find_byte(text: bytes, byte: i64, start: i64, end: i64) -> i64:
    """Where the byte first stands, or `end`. Compiled, this beats the call of `bytes.find` on short texts."""
    while start < end and text[start] != byte:
        start += 1
    return start


def authority_span(text: bytes, start: i64, end: i64) -> tuple[i64, i64]:
    """Where the host and port of the URL at text[start:end] stand. A URL with no scheme starts with its host."""
    at = start
    while at < end and text[at] != 47 and text[at] != 63 and text[at] != 35:  # "/", "?", "#"
        at += 1
    if at + 1 < end and text[at] == 47 and text[at + 1] == 47 and (at == start or text[at - 1] == 58):
        start = at + 2
    at = start
    while at < end:
        byte: i64 = text[at]
        if byte == 47 or byte == 63 or byte == 35:
            break
        at += 1
        if byte == 64:  # credentials end here
            start = at
    return start, at


def authority_of(url: bytes) -> bytes:
    start, end = authority_span(url, 0, len(url))
    return url[start:end]


def as_target(rest: bytes) -> bytes:
    """What follows a URL's authority, as a request target."""
    return rest if rest and rest[0] == 47 else b"/" + rest


def split_url(url: bytes) -> tuple[bytes, bytes]:
    """The authority (less any credentials) and the request target."""
    start, end = authority_span(url, 0, len(url))
    return url[start:end], as_target(url[end:])


def split_target(target: bytes) -> tuple[bytes, bytes]:
    """The path, less session parameters, and the query string."""
    size: i64 = len(target)
    end = find_byte(target, 35, 0, size) if 35 in target else size
    mark = find_byte(target, 63, 0, end) if 63 in target else end
    path = target if mark == size else target[:mark]
    if 59 in path or b"/(" in path or b"%3B" in path or b"%3b" in path:
        path = PATH_SESSION.sub(b"", path)
    return path, target[mark + 1 : end] if mark < end else b""


def hex_digit(byte: i64) -> i64:
    if 48 <= byte <= 57:
        return byte - 48
    letter = byte | 32
    return letter - 87 if 97 <= letter <= 102 else -1


def unescape(text: bytes, plus_is_space: bool = False) -> bytes:
    """Undoes percent-encoding. A percent sign that starts no escape stands for itself."""
    if plus_is_space and 43 in text:
        text = text.replace(b"+", b" ")
    if 37 not in text:
        return text
    plain = BytesWriter()
    size: i64 = len(text)
    at: i64 = 0
    while at < size:
        byte: i64 = text[at]
        at += 1
        if byte == 37 and at + 1 < size:
            high, low = hex_digit(text[at]), hex_digit(text[at + 1])
            if high >= 0 and low >= 0:
                byte = high * 16 + low
                at += 2
        plain.append(byte)
    return plain.getvalue()


def parse_params(query: bytes) -> dict[bytes, bytes]:
    """Lower-case names and their values, still escaped. Of repeated names, the first with a value counts."""
    params: dict[bytes, bytes] = {}
    size: i64 = len(query)
    start: i64 = 0
    while start < size:
        end = find_byte(query, 38, start, size)
        equals = find_byte(query, 61, start, end)
        name = lowered(unescape(query[start:equals], True))
        if not params.get(name):
            params[name] = query[equals + 1 : end]
        start = end + 1
    return params


def lowered(text: bytes) -> bytes:
    return text.translate(LOWER_CASE)


def without_volatile(query: bytes, named: frozenset[bytes]) -> bytes:
    kept: list[bytes] = []
    size: i64 = len(query)
    start: i64 = 0
    while start <= size:
        end = find_byte(query, 38, start, size)
        name = lowered(query[start : find_byte(query, 61, start, end)])
        if name in named or not (name in VOLATILE_PARAMS or name.startswith(VOLATILE_PREFIXES)):
            kept.append(query[start:end])
        start = end + 1
    return b"&".join(kept)


def mask_emails(text: bytes) -> bytes:
    if 64 not in text and (37 not in text or (b"%40" not in text and b"%2540" not in text)):
        return text
    masked: bytes = EMAIL.sub(EMAIL_MASK, text)
    return masked


def escape(plain: bytes, in_path: bool) -> bytes:
    """Percent-encodes what `unescape`, or the splitting of a URL, would misread."""
    return quote_from_bytes(plain, "/[]():,=+" if in_path else "/[]():,=").encode()


def storable(url: bytes) -> str:
    """ASCII text with no email address, space or control character in it."""
    url = mask_emails(url)
    for at in range(i64(len(url))):
        byte: i64 = url[at]
        if not 32 < byte < 127:
            return quote_from_bytes(url, PRINTABLE_ASCII)[:MAX_STORED_URL]
    return url.decode("ascii")[:MAX_STORED_URL]
