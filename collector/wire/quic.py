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


@final
@mypyc_attr(acyclic=True)
class QuicConnection(Reader):
    """It stays with its flow, as a Retry or a new connection on the same ports shows only in Initial packets."""

    def __init__(self, flow: Flow, outlet: Outlet) -> None:
        super().__init__()
        self._flow = flow
        self._outlet = outlet
        self._client: i64 = -1
        self._keys: InitialKeys | None = None  # only while a hello is incomplete
        self._spent_id: bytes | None = None  # packets to these two ids have nothing new
        self._server_id: bytes | None = None
        self._pieces: list[tuple[int, bytes]] = []
        self._held: i64 = 0
        self._hello_time: i64 = 0
        self._random = b""  # the same after a Retry (RFC 9000, 17.2.5.3), so it tells connections apart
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
        if (self._visit is None and self._keys is None) or end - packet.start < 24:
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
            self._server_id = header.source_id
            return
        keys = self._keys
        if keys is None and header.target_id in (self._spent_id, self._server_id):
            return
        frames = None if keys is None else keys.open(header)
        if frames is None:
            keys = InitialKeys(header.version, header.target_id)
            frames = keys.open(header)
            if frames is None:
                return  # the server's, or a client's whose first packet we missed
            if self._keys is None:
                self._hello_time = time
            self._drop_pieces()
            self._keys = keys
            self._client = side
        for offset, piece in crypto_frames(frames):
            if offset + len(piece) <= MAX_HELLO_BYTES and len(self._pieces) < MAX_PIECES:
                self._pieces.append((offset, piece))
                self._held += len(piece) + PIECE_OVERHEAD
                self._outlet.tally.buffered_bytes += len(piece) + PIECE_OVERHEAD
        self._pieces.sort()
        hello = contiguous(self._pieces)
        name = server_name(hello)
        if name is not None and keys is not None:
            self._spent_id = keys.connection_id
            self._keys = None
            self._drop_pieces()
            self._named(name, hello_random(hello))

    def _named(self, name: bytes, random: bytes) -> None:
        if random != self._random:
            self._end_visit()
            self._random = random
            self._visit = self._outlet.hello(
                "quic", name, self._flow, self._client, 0, self._hello_time, random, None
            )

    def _drop_pieces(self) -> None:
        self._outlet.tally.buffered_bytes -= self._held
        self._held = 0
        self._pieces = []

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

    def holds_record(self) -> bool:
        return self._visit is not None

    def close(self) -> None:
        if not self._random:
            self._outlet.tally.odd("quic_without_hello")
        self._drop_pieces()
        self._end_visit()
