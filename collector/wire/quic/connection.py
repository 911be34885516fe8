"""A QUIC connection: the name in its hello, once, and for a watched host its volume."""

from typing import TYPE_CHECKING, Final, final

from librt.strings import read_i64_le
from mypy_extensions import i64, mypyc_attr

from collector.wire.flows import Flow, FlowParser
from collector.wire.ip.fragments import PIECE_OVERHEAD, contiguous
from collector.wire.packet import Packet
from collector.wire.quic.packets import (
    INITIAL,
    LONG_HEADER_BIT,
    ZERO_RTT,
    LongHeader,
    crypto_frames,
    has_long_header,
)
from collector.wire.sink import Sink
from collector.wire.stats import SECOND, Stats
from collector.wire.tls.hello import MAX_HELLO_BYTES, Hello, hello_random, server_name
from collector.wire.visit import IDLE_QUIC_VISIT, Visit

if TYPE_CHECKING:
    from collector.wire.quic.keys import InitialKeys

IDLE: Final = 60 * SECOND  # its close is encrypted; browsers give up after 30 s of silence
MAX_PIECES: Final = 256  # Chrome cuts a hello into about twenty
MAX_OPENINGS: Final = 8  # a client with one socket may open several connections at once
MAX_REMEMBERED: Final = 32
KEYS_BYTES: Final = 2000  # the cipher library's objects
RETRY_DELAY: Final = 3 * SECOND
FINGERPRINT_BYTES: Final = 32  # past any connection id, into the ciphertext; live capture keeps no more
MIN_FINGERPRINT_BYTES: Final = 24
# A client's datagram that is shorter holds acknowledgements and flow control.
MIN_REQUEST_BYTES: Final = 80
# A browser's first request is longer, since none of its headers is in the compression table yet.
MIN_FIRST_REQUEST_BYTES: Final = 200
# curl's is not, and shows by its answer. Unasked, a server sends only tickets, settings and a few probes of the path.
MAX_UNASKED_BYTES: Final = 8000


def _remember(latest: list[bytes], value: bytes) -> None:
    if value not in latest:
        latest.append(value)
        if len(latest) > MAX_REMEMBERED:
            latest.pop(0)


@final
@mypyc_attr(acyclic=True)
class Opening:
    """A hello whose name has not come yet."""

    def __init__(self, keys: "InitialKeys", time: i64) -> None:
        self.keys = keys
        self.time = time
        self.pieces: list[tuple[int, bytes]] = []
        self.held: i64 = KEYS_BYTES


@final
@mypyc_attr(acyclic=True)
class QuicConnection(FlowParser):
    """It stays with its flow, as a Retry or a new connection on the same ports shows only in Initial packets."""

    def __init__(self, flow: Flow, sink: Sink, stats: Stats) -> None:
        super().__init__()
        self._flow = flow
        self._sink = sink
        self._stats = stats
        self._client: i64 = -1
        self._openings: list[Opening] = []
        self._spent_ids: list[bytes] = []  # packets to these have nothing new
        self._hellos: list[bytes] = []  # the random and name of each, which tell connections apart
        self._last_caller = b""
        self._hello_time: i64 = 0
        self._visit: Visit | None = None
        self._hello_bytes: i64 = 0  # of the client's datagrams that came before the name was whole
        self._early_request = False  # in a 0-RTT packet, which may overtake the hello
        self._answer_bytes: i64 = 0  # from the server, after the handshake
        self._fingerprint_0: i64 = 0  # of each side's last datagram
        self._fingerprint_1: i64 = 0

    def prefetch(self) -> i64:
        return self._client ^ self._fingerprint_1 ^ len(self._openings)

    def packet(self, packet: Packet, side: i64) -> None:
        data, at, end = packet.data, packet.start, packet.end
        while has_long_header(data, at, end):
            header = LongHeader(data, at, end)
            if not header.whole:
                break
            if header.kind == INITIAL:
                self._initial(header, side, packet.time)
            elif header.kind == ZERO_RTT and header.end - at >= MIN_FIRST_REQUEST_BYTES:
                self._early_request = True
            at = header.end
        visit = self._visit
        if (visit is None and not self._openings) or self._is_copy(packet, side):
            return
        if visit is None:
            if side == self._client:
                self._hello_bytes += packet.length
            return
        if side == self._client:
            has_request = visit.has_request or self._early_request or _may_be_first_request(packet)
            visit.client_sent(packet.length, packet.time, has_request and packet.length >= MIN_REQUEST_BYTES)
            visit.has_request = has_request  # not sooner, as the call may have ended the minute before
        else:
            visit.server_seen = visit.knows_bytes_down = True
            visit.server_sent(packet.length, packet.time)
            if not visit.has_request and at == packet.start:
                self._answer_bytes += packet.length
                visit.has_request = self._answer_bytes > MAX_UNASKED_BYTES
        visit.data_seen(packet.time)

    def _is_copy(self, packet: Packet, side: i64) -> bool:
        """Whether the mirror doubled the datagram. QUIC itself never sends the same ciphertext twice."""
        data, end = packet.data, min(packet.end, packet.start + FINGERPRINT_BYTES)
        if end - packet.start < MIN_FINGERPRINT_BYTES:
            return False
        if data[packet.start] >= LONG_HEADER_BIT:  # with two ids, it may not have ended yet
            end = packet.end
        fingerprint = read_i64_le(data, end - 8) ^ read_i64_le(data, end - 16) >> 1 ^ packet.length
        if side:
            last, self._fingerprint_1 = self._fingerprint_1, fingerprint
        else:
            last, self._fingerprint_0 = self._fingerprint_0, fingerprint
        return fingerprint == last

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
        # Many runs see no QUIC, and the cipher library's 18 ms are a tenth of a small replay.
        from collector.wire.quic.keys import InitialKeys

        opening = Opening(InitialKeys(header.version, header.target_id), time)
        frames = opening.keys.open(header)
        if frames is not None:  # or it is the server's, or a client's whose first packet we missed
            self._client = side
            if len(self._openings) >= MAX_OPENINGS:
                self._drop(self._openings[0])
            self._openings.append(opening)
            self._stats.buffered_bytes += opening.held
            self._add_frames(opening, header, frames)

    def _add_frames(self, opening: Opening, header: LongHeader, frames: bytes) -> None:
        for offset, piece in crypto_frames(frames):
            if offset + len(piece) <= MAX_HELLO_BYTES and len(opening.pieces) < MAX_PIECES:
                opening.pieces.append((offset, piece))
                opening.held += len(piece) + PIECE_OVERHEAD
                self._stats.buffered_bytes += len(piece) + PIECE_OVERHEAD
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
            self._start_visit(Hello("quic", name, self._client, 0, opening.time, random))

    def _start_visit(self, hello: Hello) -> None:
        caller = self._sink.on_hello(hello, self._flow, None)
        if caller is not None:
            visit = self._visit = Visit(caller, self._sink, self._stats, hello.time)
            visit.knows_bytes_down = False  # until the server is seen: QUIC's acknowledgements are encrypted
            visit.client_sent(self._hello_bytes, hello.time, False)
        self._hello_bytes = 0

    def _drop(self, opening: Opening) -> None:
        self._stats.buffered_bytes -= opening.held
        self._openings.remove(opening)

    def _end_visit(self) -> None:
        if self._visit is not None:
            self._visit.flush()
            self._visit = None
            self._early_request = False
            self._answer_bytes = 0

    def tick(self) -> None:
        if self._visit is not None:
            self._visit.tick()

    def idle_limit(self) -> i64:
        return i64(IDLE) if self._visit is None else i64(IDLE_QUIC_VISIT)

    def is_watched(self) -> bool:
        return self._visit is not None

    def close(self) -> None:
        if not self._hellos:
            self._stats.anomaly("quic_without_hello")
        while self._openings:
            self._drop(self._openings[0])
        self._end_visit()


def _may_be_first_request(packet: Packet) -> bool:
    return packet.length >= MIN_FIRST_REQUEST_BYTES and not has_long_header(
        packet.data, packet.start, packet.end
    )
