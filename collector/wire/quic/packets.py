"""QUIC's headers, and the frames of an Initial packet (RFC 9000 and RFC 9369)."""

from typing import Final, final

from mypy_extensions import i64

from collector.wire.octets import be32

VERSION_1: Final = 1
VERSION_2: Final = 0x6B3343CF
SALT_1: Final = bytes.fromhex("38762cf7f55934b34d179ae6a4c80cadccbb7f0a")
SALT_2: Final = bytes.fromhex("0dede3def700a6db819381be6e269dcbf9bd2ed9")
MIN_PACKET_BYTES: Final = 21  # RFC 9000, 10.3
MAX_ID_BYTES: Final = 20
SAMPLE_BYTES: Final = 16
MAX_NUMBER_BYTES: Final = 4  # of a packet number
# In a packet's first byte
LONG_HEADER_BIT: Final = 0x80
FIXED_BIT: Final = 0x40

# Packet types as version 1 numbers them; version 2 adds one (RFC 9369, 3.2).
INITIAL: Final = 0
ZERO_RTT: Final = 1
RETRY: Final = 3

# Frames that an Initial packet may hold (RFC 9000, 12.4)
PADDING: Final = 0
PING: Final = 1
ACK: Final = 2
ACK_WITH_ECN: Final = 3
CRYPTO: Final = 6


def has_long_header(data: bytes, at: i64, end: i64) -> bool:
    return (
        end - at >= MIN_PACKET_BYTES
        and data[at] >= LONG_HEADER_BIT
        and be32(data, at + 1) in (VERSION_1, VERSION_2)
    )


def has_short_header(data: bytes, at: i64, end: i64) -> bool:
    return at < end and data[at] & (LONG_HEADER_BIT | FIXED_BIT) == FIXED_BIT


@final
class Cursor:
    """Past the end it reads zeros and goes on counting, so one check afterwards is enough."""

    def __init__(self, data: bytes, at: i64, end: i64) -> None:
        self.data = data
        self.at = at
        self.end = end

    def byte(self) -> i64:
        self.at += 1
        return i64(self.data[self.at - 1]) if self.at <= self.end else i64(0)

    def number(self) -> i64:
        """The top two bits give the length, and the rest the value (RFC 9000, 16)."""
        first = self.byte()
        value = first & 63
        for _ in range((i64(1) << (first >> 6)) - 1):
            value = value << 8 | self.byte()
        return value

    def take(self, size: i64) -> bytes:
        start = min(self.at, self.end)
        self.at = start + min(size, self.end - start + 1)
        return self.data[start : min(self.at, self.end)]


@final
class LongHeader:
    """RFC 9000, 17.2."""

    def __init__(self, data: bytes, start: i64, end: i64) -> None:
        self.data = data
        self.start = start
        self.version = be32(data, start + 1)
        self.kind = (i64(data[start]) >> 4) - (1 if self.version == VERSION_2 else 0) & 3
        cursor = Cursor(data, start + 5, end)
        self.target_id = cursor.take(cursor.byte())
        self.source_id = cursor.take(cursor.byte())
        self.has_token = self.kind == INITIAL and len(cursor.take(cursor.number())) > 0
        length = i64(0) if self.kind == RETRY else min(cursor.number(), end)
        self.number_at = cursor.at
        self.end = cursor.at + length
        self.whole = (
            length >= MAX_NUMBER_BYTES + SAMPLE_BYTES
            and self.end <= end
            and len(self.target_id) <= MAX_ID_BYTES
        )


def crypto_frames(frames: bytes) -> list[tuple[int, bytes]]:
    """The offset and data of each CRYPTO frame."""
    found: list[tuple[int, bytes]] = []
    cursor = Cursor(frames, 0, len(frames))
    padding_at: i64 = len(frames.rstrip(b"\0"))
    while cursor.at < padding_at:
        kind = cursor.byte()
        if kind == CRYPTO:
            offset = cursor.number()
            found.append((offset, cursor.take(cursor.number())))
        elif kind in (ACK, ACK_WITH_ECN):
            cursor.number()
            cursor.number()
            ranges = min(cursor.number(), cursor.end)
            for _ in range(1 + 2 * ranges + (3 if kind == ACK_WITH_ECN else 0)):
                cursor.number()
        elif kind not in (PADDING, PING):
            break
    return found
