"""A QUIC connection: the name in its hello, once, and for a watched host its duration and bytes."""

from typing import Final, final

from librt.strings import read_i64_le
from mypy_extensions import i64, mypyc_attr

from collector.wire.flows import Flow, Reader
from collector.wire.fragments import PIECE_OVERHEAD, contiguous
from collector.wire.outlet import MAX_VISIT_HOLD, Outlet, Visit
from collector.wire.packet import Packet
from collector.wire.quic_packets import INITIAL, InitialKeys, LongHeader, crypto_frames, has_long_header
from collector.wire.tally import SECOND
from collector.wire.tls import MAX_HELLO_BYTES, hello_random, server_name

IDLE: Final = 60 * SECOND  # its close is encrypted; browsers give up after 30 s of silence
MAX_PIECES: Final = 256  # Chrome cuts a hello into about twenty
MAX_OPENINGS: Final = 8  # a client with one socket may open several connections at once
MAX_REMEMBERED: Final = 32
KEYS_BYTES: Final = 2000  # the cipher library's objects
RETRY_DELAY: Final = 3 * SECOND


def _remember(latest: list[bytes], value: bytes) -> None:
    if value not in latest:
        latest.append(value)
        if len(latest) > MAX_REMEMBERED:
            latest.pop(0)


@final
@mypyc_attr(acyclic=True)
class Opening:
    """A hello whose name has not come yet."""

    def __init__(self, keys: InitialKeys, time: i64) -> None:
        self.keys = keys
        self.time = time
        self.pieces: list[tuple[int, bytes]] = []
        self.held: i64 = KEYS_BYTES


@final
@mypyc_attr(acyclic=True)
class QuicConnection(Reader):
    """It stays with its flow, as a Retry or a new connection on the same ports shows only in Initial packets."""

    def __init__(self, flow: Flow, outlet: Outlet) -> None:
        super().__init__()
        self._flow = flow
        self._outlet = outlet
        self._client: i64 = -1
        self._openings: list[Opening] = []
        self._spent_ids: list[bytes] = []  # packets to these have nothing new
        self._hellos: list[bytes] = []  # the random and name of each, which tell connections apart
        self._last_caller = b""
        self._hello_time: i64 = 0
        self._visit: Visit | None = None
        self._last_time: i64 = 0
        self._size_0: i64 = 0
        self._size_1: i64 = 0
        self._tail_0: i64 = 0  # of each side's last datagram, whose tag differs unless the mirror doubled it
        self._tail_1: i64 = 0

    def packet(self, packet: Packet, side: i64) -> None:
        data, at, end = packet.data, packet.start, packet.end
        while has_long_header(data, at, end):
            header = LongHeader(data, at, end)
            if not header.whole:
                break
            if header.kind == INITIAL:
                self._initial(header, side, packet.time)
            at = header.end
        if (self._visit is None and not self._openings) or end - packet.start < 24:
            return
        tail = read_i64_le(data, end - 8) ^ read_i64_le(data, packet.start + 16) >> 1
        self._last_time = max(self._last_time, packet.time)
        if side and tail != self._tail_1:
            self._tail_1 = tail
            self._size_1 += packet.length
        elif not side and tail != self._tail_0:
            self._tail_0 = tail
            self._size_0 += packet.length

    def _initial(self, header: LongHeader, side: i64, time: i64) -> None:
        if side == 1 - self._client:
            _remember(self._spent_ids, header.source_id)
            return
        for opening in self._openings:
            frames = opening.keys.open(header)
            if frames is not None:
                self._add_frames(opening, header, frames)
                return
        if header.target_id in self._spent_ids:
            return
        opening = Opening(InitialKeys(header.version, header.target_id), time)
        frames = opening.keys.open(header)
        if frames is not None:  # or it is the server's, or a client's whose first packet we missed
            self._client = side
            if len(self._openings) >= MAX_OPENINGS:
                self._drop(self._openings[0])
            self._openings.append(opening)
            self._outlet.tally.buffered_bytes += opening.held
            self._add_frames(opening, header, frames)

    def _add_frames(self, opening: Opening, header: LongHeader, frames: bytes) -> None:
        for offset, piece in crypto_frames(frames):
            if offset + len(piece) <= MAX_HELLO_BYTES and len(opening.pieces) < MAX_PIECES:
                opening.pieces.append((offset, piece))
                opening.held += len(piece) + PIECE_OVERHEAD
                self._outlet.tally.buffered_bytes += len(piece) + PIECE_OVERHEAD
        opening.pieces.sort()
        hello = contiguous(opening.pieces)
        name = server_name(hello)
        if name is None:
            return
        self._drop(opening)
        _remember(self._spent_ids, opening.keys.connection_id)
        # After a Retry the hello should be the same (RFC 9000, 17.2.5.3), but some clients make a new one.
        random = hello_random(hello)
        repeated = random + name in self._hellos or (
            header.has_token
            and header.source_id + name == self._last_caller
            and opening.time - self._hello_time < RETRY_DELAY
        )
        _remember(self._hellos, random + name)
        if not repeated:
            self._end_visit()
            self._last_caller = header.source_id + name
            self._hello_time = opening.time
            self._visit = self._outlet.hello(
                "quic", name, self._flow, self._client, 0, opening.time, random, None
            )

    def _drop(self, opening: Opening) -> None:
        self._outlet.tally.buffered_bytes -= opening.held
        self._openings.remove(opening)

    def _end_visit(self) -> None:
        if self._visit is not None:
            up, down = (self._size_1, self._size_0) if self._client else (self._size_0, self._size_1)
            self._outlet.end_visit(self._visit, self._last_time, up, down)
            self._visit = None
            self._size_0 = self._size_1 = 0

    def tick(self) -> None:
        tally = self._outlet.tally
        if tally.clock - self._flow.last_seen >= IDLE:
            self.done = True
        elif self._visit is not None and tally.clock - self._visit.seen_at >= MAX_VISIT_HOLD:
            tally.odd("visit_still_open")
            self._end_visit()

    def touch(self) -> i64:
        return self._last_time

    def holds_record(self) -> bool:
        return self._visit is not None

    def close(self) -> None:
        if not self._hellos:
            self._outlet.tally.odd("quic_without_hello")
        while self._openings:
            self._drop(self._openings[0])
        self._end_visit()
