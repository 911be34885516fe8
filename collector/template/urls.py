"""Taking URLs apart. URLs are bytes until a template gives a character set."""

from typing import Final
from urllib.parse import quote_from_bytes

from librt.strings import BytesWriter
from mypy_extensions import i64

from collector.common.characters import (
    AMPERSAND,
    AT_SIGN,
    COLON,
    DIGIT_0,
    DIGIT_9,
    EQUALS,
    HASH,
    LOWER_A,
    LOWER_CASE_BIT,
    LOWER_F,
    PERCENT,
    PLUS,
    QUESTION_MARK,
    SLASH,
)

LOWER_CASE: Final = bytes(range(256)).lower()


def find_byte(text: bytes, byte: i64, start: i64, end: i64) -> i64:
    """Where the byte first stands, or `end`. Compiled, this beats the call of `bytes.find` on short texts."""
    while start < end and text[start] != byte:
        start += 1
    return start


def authority_span(text: bytes, start: i64, end: i64) -> tuple[i64, i64]:
    """Where the host and port of the URL at text[start:end] stand. A URL with no scheme starts with its host."""
    at = start
    while at < end and i64(text[at]) not in (SLASH, QUESTION_MARK, HASH):
        at += 1
    if (
        at + 1 < end
        and text[at] == SLASH
        and text[at + 1] == SLASH
        and (at == start or text[at - 1] == COLON)
    ):
        start = at + 2
    at = start
    while at < end:
        byte: i64 = text[at]
        if byte in (SLASH, QUESTION_MARK, HASH):
            break
        at += 1
        if byte == AT_SIGN:  # credentials end here
            start = at
    return start, at


def authority_of(url: bytes) -> bytes:
    start, end = authority_span(url, 0, len(url))
    return url[start:end]


def as_target(rest: bytes) -> bytes:
    """What follows a URL's authority, as a request target."""
    return rest if rest and rest[0] == SLASH else b"/" + rest


def split_url(url: bytes) -> tuple[bytes, bytes]:
    """The authority (less any credentials) and the request target."""
    start, end = authority_span(url, 0, len(url))
    return url[start:end], as_target(url[end:])


def split_target(target: bytes) -> tuple[bytes, bytes]:
    """The path and the query string."""
    size: i64 = len(target)
    end = find_byte(target, HASH, 0, size) if HASH in target else size
    mark = find_byte(target, QUESTION_MARK, 0, end) if QUESTION_MARK in target else end
    path = target if mark == size else target[:mark]
    return path, target[mark + 1 : end] if mark < end else b""


def hex_digit(byte: i64) -> i64:
    if DIGIT_0 <= byte <= DIGIT_9:
        return byte - DIGIT_0
    letter = byte | LOWER_CASE_BIT
    return letter - LOWER_A + 10 if LOWER_A <= letter <= LOWER_F else -1


def unescape(text: bytes, plus_is_space: bool = False) -> bytes:
    """Undoes percent-encoding. A percent sign that starts no escape stands for itself."""
    if plus_is_space and PLUS in text:
        text = text.replace(b"+", b" ")
    if PERCENT not in text:
        return text
    plain = BytesWriter()
    size: i64 = len(text)
    at: i64 = 0
    while at < size:
        byte: i64 = text[at]
        at += 1
        if byte == PERCENT and at + 1 < size:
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
        end = find_byte(query, AMPERSAND, start, size)
        equals = find_byte(query, EQUALS, start, end)
        name = lowered(unescape(query[start:equals], True))
        if not params.get(name):
            params[name] = query[equals + 1 : end]
        start = end + 1
    return params


def all_values(query: bytes, name: bytes) -> list[bytes]:
    """The values of a parameter that may be repeated, unescaped. The name is in lower case."""
    pairs = [pair.partition(b"=") for pair in query.split(b"&")]
    return [unescape(value, True) for key, _, value in pairs if lowered(unescape(key, True)) == name]


def lowered(text: bytes) -> bytes:
    return text.translate(LOWER_CASE)


def escape(plain: bytes, in_path: bool) -> bytes:
    """Percent-encodes what `unescape`, or the splitting of a URL, would misread."""
    return quote_from_bytes(plain, "/[]():,=+" if in_path else "/[]():,=").encode()
