"""Taking URLs apart, and taking the secrets out of them. URLs are bytes until a template gives a character set."""

import re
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
EMAIL_MASK: Final = b"[email]"
PRINTABLE_ASCII: Final = bytes(range(33, 127))
ABSOLUTE: Final = re.compile(rb"(?:[A-Za-z][A-Za-z0-9+.-]*:)?//([^/?#]*)")


def split_url(url: bytes) -> tuple[bytes, bytes]:
    """The authority (less any credentials) and the request target. A URL with no scheme starts with its host."""
    found = ABSOLUTE.match(url) or ABSOLUTE.match(b"//" + url)
    assert found is not None
    target = found.string[found.end() :]
    return found.group(1).rpartition(b"@")[2], target if target.startswith(b"/") else b"/" + target


def split_target(target: bytes) -> tuple[bytes, bytes]:
    """The path, less session parameters, and the query string."""
    end = target.find(b"#")
    if end >= 0:
        target = target[:end]
    mark = target.find(b"?")
    path = target if mark < 0 else target[:mark]
    if path.find(b";") >= 0 or path.find(b"(") >= 0 or path.find(b"%3") >= 0:
        path = PATH_SESSION.sub(b"", path)
    return path, b"" if mark < 0 else target[mark + 1 :]


def _hex_digit(byte: i64) -> i64:
    if 48 <= byte <= 57:
        return byte - 48
    letter = byte | 32
    return letter - 87 if 97 <= letter <= 102 else -1


def unescape(text: bytes, plus_is_space: bool = False) -> bytes:
    """Undoes percent-encoding. A percent sign that starts no escape stands for itself."""
    if plus_is_space and text.find(b"+") >= 0:
        text = text.replace(b"+", b" ")
    if text.find(b"%") < 0:
        return text
    plain = BytesWriter()
    size: i64 = len(text)
    at: i64 = 0
    while at < size:
        byte: i64 = text[at]
        at += 1
        if byte == 37 and at + 1 < size:
            high, low = _hex_digit(text[at]), _hex_digit(text[at + 1])
            if high >= 0 and low >= 0:
                byte = high * 16 + low
                at += 2
        plain.append(byte)
    return plain.getvalue()


def parse_params(query: bytes) -> dict[bytes, bytes]:
    """Lower-case names and their values, still escaped. Of repeated names, the first with a value counts."""
    params: dict[bytes, bytes] = {}
    if query:
        for pair in query.split(b"&"):
            name, _, value = pair.partition(b"=")
            name = unescape(name, True).lower()
            if not params.get(name):
                params[name] = value
    return params


def without_volatile(query: bytes, named: frozenset[bytes]) -> bytes:
    kept: list[bytes] = []
    for pair in query.split(b"&"):
        name = pair.partition(b"=")[0].lower()
        if name in named or not (name in VOLATILE_PARAMS or name.startswith(VOLATILE_PREFIXES)):
            kept.append(pair)
    return b"&".join(kept)


def mask_emails(text: bytes) -> bytes:
    if text.find(b"@") < 0 and text.find(b"%40") < 0 and text.find(b"%2540") < 0:
        return text
    masked: bytes = EMAIL.sub(EMAIL_MASK, text)
    return masked


def storable(url: bytes) -> str:
    """ASCII text with no email address, space or control character in it."""
    url = mask_emails(url)
    for at in range(len(url)):
        if not 32 < url[at] < 127:
            return quote_from_bytes(url, PRINTABLE_ASCII)
    return url.decode("ascii")
