"""The server name in a TLS ClientHello (RFC 8446, 4.1.2; RFC 6066, 3). Nothing is decrypted."""

from typing import Final

from mypy_extensions import i64

from collector.wire.octets import be16

HANDSHAKE_RECORD: Final = 22
CLIENT_HELLO: Final = 1
MAX_HELLO_BYTES: Final = 16 << 10  # one full record; a post-quantum hello is about 2 KB
# The outer names of real Encrypted Client Hello. Anywhere else the extension is GREASE, and the name is true.
COVER_NAMES: Final = frozenset([b"cloudflare-ech.com", b"cover.defo.ie", b"public.tls-ech.dev"])


def could_start_hello(data: bytes, at: i64, end: i64) -> bool:
    return (
        data[at] == HANDSHAKE_RECORD
        and (at + 1 >= end or data[at + 1] == 3)
        and (at + 2 >= end or data[at + 2] <= 4)
        and (at + 5 >= end or data[at + 5] == CLIENT_HELLO)
    )


def handshake_of(records: bytes) -> bytes:
    """The contents of the leading handshake records, the last perhaps in part."""
    pieces: list[bytes] = []
    at: i64 = 0
    while at + 5 < len(records) and records[at] == HANDSHAKE_RECORD:
        end = at + 5 + be16(records, at + 3)
        pieces.append(records[at + 5 : end])
        at = end
    return b"".join(pieces)


def hello_random(hello: bytes) -> bytes:
    return hello[6:38]


def server_name(hello: bytes) -> bytes | None:
    """None while more of the message is needed; b"" if it has no name."""
    have: i64 = len(hello)
    if have < 39:
        return None
    end = 4 + (i64(hello[1]) << 16 | be16(hello, 2))
    missing = None if have < end else b""
    have = min(have, end)
    at = 39 + i64(hello[38])  # past the version, the random and the session id
    if at + 2 > have:
        return missing
    at += 2 + be16(hello, at)  # cipher suites
    if at >= have:
        return missing
    at += 1 + i64(hello[at]) + 2  # compression methods, and the length of the extensions
    while at + 9 <= have:
        if be16(hello, at) == 0:
            name_end = at + 9 + be16(hello, at + 7)
            return hello[at + 9 : name_end] if name_end <= have else missing
        at += 4 + be16(hello, at + 2)
    return missing
