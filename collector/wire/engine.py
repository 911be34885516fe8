"""Frames in, records out. It does no I/O and reads no clock, so live capture and replay run the same code.

Every frame ends under one verdict. A flow that fails a stage keeps that verdict, so its later packets cost one
look-up.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from collector.cascade.filters import Cascade
from collector.records.funnel import HOST, IP, KEPT, PORT, PROTOCOL, Funnel
from collector.wire.connection import Connection, starts_anew
from collector.wire.flow_filter import FlowFilter
from collector.wire.flows import Flow, FlowParser, FlowTable
from collector.wire.http.head import Head
from collector.wire.ip.decode import Decoder
from collector.wire.packet import ACK, FIN, HTTPS_PORT, NO_SEQUENCE, RST, SEQUENCE_MASK, SYN, TCP, Packet
from collector.wire.quic.connection import QuicConnection
from collector.wire.quic.packets import MIN_PACKET_BYTES, has_long_header, has_short_header
from collector.wire.sink import Observer, Sink
from collector.wire.stats import SECOND, UNDECIDED, Stats
from collector.wire.tcp.reuse import continues_handshake, is_recent
from collector.wire.tls.hello import HANDSHAKE

# A flow takes 160 bytes and a parser about 700 more, so that at these caps the engine holds about 550 MB.
MAX_FLOWS: Final = 1_000_000
MAX_PARSERS: Final = 300_000
MAX_BUFFERED_BYTES: Final = 128 << 20

# Silence after which a flow is forgotten. One that goes on later is picked up at its next message.
IDLE_CLOSED: Final = 10 * SECOND
IDLE_HALF_OPEN: Final = 30 * SECOND
IDLE_SETTLED: Final = 120 * SECOND
# Until then, a closed connection's handshake is a copy from a second tap. Later, a capture is being played in a loop.
COPY_DELAY: Final = 5 * SECOND
MAX_UNCOUNTED_PACKETS: Final = 100  # of a flow that has shown no host

SHED_NAMES: Final = ["shed_idle_flow", "shed_unwatched_flow", "shed_watched_flow"]

BATCH_PACKETS: Final = 48  # for FlowTable.prepare; their flows must still fit the cache
GOLDEN_RATIO_16: Final = 40503  # 2^16 over the golden ratio, which spreads near values apart

STEP_BACK: Final = 5 * SECOND
PACKETS_TO_CONFIRM_STEP: Final = 64  # fewer may come from an interface whose clock is behind


@final
class Engine:
    def __init__(
        self, cascade: Cascade, observer: Observer | None = None, shard: i64 = 0, shards: i64 = 1
    ) -> None:
        """With an observer, it reads on past every filter and shows each request and hello with its verdict.

        Several engines that are given the same packets each take one shard of the flows, and their counts add up.
        """
        self._shard = shard
        self._shards = shards
        self._stats = Stats(shard == 0)
        self._decoder = Decoder(self._stats)
        self._filter = FlowFilter(cascade)
        self._sink = Sink(cascade, self._filter, self._stats, observer)
        self._head = Head()
        self._table = FlowTable()
        self._filtering = observer is None
        self._batch = vec[Packet]([Packet() for _ in range(BATCH_PACKETS)])
        self._batched: i64 = 0
        self._parsers: i64 = 0
        self._next_sweep: i64 = 0
        self._clock_shift: i64 = 0
        self._last_step: i64 = 0
        self._packets_behind: i64 = 0
        self.max_flows: i64 = MAX_FLOWS
        self.max_parsers: i64 = MAX_PARSERS
        self.max_buffered_bytes: i64 = MAX_BUFFERED_BYTES

    @property
    def flow_count(self) -> int:
        return len(self._table.flows)

    @property
    def acknowledged_bytes(self) -> int:
        """In the connections that were read: plain HTTP, and TLS to watched hosts."""
        return self._stats.acknowledged_bytes

    @property
    def missed_bytes(self) -> int:
        """Those of the acknowledged bytes that the mirror never delivered."""
        return self._stats.missed_bytes

    @property
    def hellos(self) -> int:
        """Of TLS and QUIC, to any host, that passed stages 1 to 3."""
        return self._stats.hellos

    @property
    def hidden_hellos(self) -> int:
        """Those of them whose host Encrypted Client Hello hid."""
        return self._stats.hidden_hellos

    def funnel(self) -> Funnel:
        """Until `finish`, it lacks the packets of flows that still await a verdict."""
        stats = self._stats
        return Funnel("packets", list(stats.packets), list(stats.bytes), dict(stats.anomalies))

    def reconfigure(self, cascade: Cascade) -> None:
        """Connections that have failed a stage stay dropped."""
        self.flush()
        self._filter = FlowFilter(cascade)
        self._sink.reconfigure(cascade, self._filter)

    def packet(
        self, link_type: i64, data: bytes, start: i64, end: i64, wire_length: i64, time_us: i64
    ) -> None:
        """It may wait for a few more packets, until `flush`."""
        self._set_clock(time_us)
        packet = self._decoder.packet = self._batch[self._batched]
        verdict = self._decoder.frame(link_type, data, start, end, wire_length)
        if verdict == KEPT:
            verdict = self._stateless_verdict(packet)
        if verdict == KEPT:
            packet.time = time_us
            packet.clock = self._stats.clock
            # Another shard's packet is overwritten by the next. A branch here would be mispredicted half the time.
            self._batched += i64(_shard_of(packet, self._shards) == self._shard)
            if self._batched == BATCH_PACKETS:
                self.flush()
        elif verdict != UNDECIDED:
            self._stats.count_once(verdict, packet.frames, packet.size)

    def flush(self) -> None:
        """Takes the waiting packets to their flows, in order. When it is called changes no result."""
        stats, batch, count = self._stats, self._batch, self._batched
        self._batched = 0
        self._table.prepare(batch, count)
        clock = stats.clock
        for index in range(count):
            packet = batch[index]
            stats.clock = packet.clock
            verdict = self._tcp(packet) if packet.protocol == TCP else self._udp(packet)
            if verdict != UNDECIDED:
                stats.count(verdict, packet.frames, packet.size)
        stats.clock = clock

    def advance(self, now_us: i64) -> None:
        """Lets time pass. On a quiet link the caller does it, so that held records still come out."""
        self.flush()
        self._set_clock(now_us)

    def _set_clock(self, now_us: i64) -> None:
        stats = self._stats
        now = now_us + self._clock_shift
        if now >= stats.clock:
            self._packets_behind = 0
            if now < self._next_sweep:
                stats.clock = now
                return
            if now - stats.clock > STEP_BACK and abs(now - stats.clock - self._last_step) <= STEP_BACK:
                # The step is undone: it was a burst from an interface whose clock is behind.
                self._clock_shift -= self._last_step
                now -= self._last_step
                self._last_step = 0
            stats.clock = max(stats.clock, now)
            self.flush()
            self._sweep()
        elif now < stats.clock - STEP_BACK:
            self._packets_behind += 1
            if self._packets_behind >= PACKETS_TO_CONFIRM_STEP:
                self._last_step = stats.clock - now
                self._clock_shift += self._last_step
                stats.anomaly_once("time_stepped_back")

    def finish(self) -> None:
        """Gives out everything that is still held."""
        self.flush()
        self._decoder.fragments.expire(True)
        for flow in self._table.flows:
            self._forget(flow)
        self._table.keep_only([])

    def _on_watched_port(self, packet: Packet) -> bool:
        one, other = packet.source_port, packet.target_port
        # The lower is usually the server's, whichever way the packet goes. Asking it first saves 2%.
        return self._filter.has_port(min(one, other)) or self._filter.has_port(max(one, other))

    def _stateless_verdict(self, packet: Packet) -> i64:
        """What is dropped here never takes a place in the flow table."""
        if packet.protocol == TCP:
            if self._on_watched_port(packet) or not (self._filtering and self._filter.any_address):
                return KEPT
            return PORT
        if packet.length >= MIN_PACKET_BYTES and self._on_watched_port(packet):
            return KEPT
        if has_long_header(packet.data, packet.start, packet.end):
            return KEPT
        return PROTOCOL

    def _tcp(self, packet: Packet) -> i64:
        flow = self._table.find(packet) or self._new_flow(packet)
        side = self._table.side
        flow.last_seen = self._stats.clock
        if packet.flags & SYN:
            self._handshake(flow, packet, side)
        parser = flow.parser
        if flow.settled:
            if packet.flags & (FIN | RST):
                flow.ending = True
            # On a connection that is still open, only a hello is worth the test: ciphertext rarely looks like one.
            if (
                packet.start == packet.end
                or flow.verdict <= PORT
                or (flow.closed_at < 0 and packet.data[packet.start] != HANDSHAKE)
                or not starts_anew(flow, packet, side)
            ):
                return self._count(flow, packet)
            self._restart(flow)
        elif isinstance(parser, Connection) and parser.is_replaced_by(packet, side):
            self._restart(flow)
        parser = flow.parser
        if parser is None:
            if packet.length == 0 or flow.settled:
                return self._count(flow, packet)
            parser = self._attach(flow, Connection(flow, self._sink, self._stats, self._head))
        return self._read(flow, parser, packet, side)

    def _handshake(self, flow: Flow, packet: Packet, side: i64) -> None:
        first = (packet.sequence + 1) & SEQUENCE_MASK
        # The client's number names the connection. A server may answer twice, with different numbers of its own.
        client, client_first = (1 - side, packet.acknowledged) if packet.flags & ACK else (side, first)
        known = flow.first(client)
        parser = flow.parser
        if known != NO_SEQUENCE:
            same = client_first == known or continues_handshake(flow, packet, side, known)
            is_new = not same or (flow.closed_at >= 0 and self._stats.clock - flow.closed_at > COPY_DELAY)
        elif isinstance(parser, Connection):
            is_new = not parser.could_have_begun_at(client, client_first)
        else:
            is_new = flow.settled and flow.verdict > PORT and not is_recent(flow, client, client_first)
        if is_new:
            self._restart(flow)
        if flow.first(client) == NO_SEQUENCE and client_first:  # generators write 0 for no acknowledgement
            flow.set_first(client, client_first)
        flow.set_first(side, first)
        parser = flow.parser
        if isinstance(parser, Connection):
            parser.learn_handshake()

    def _udp(self, packet: Packet) -> i64:
        opens = has_long_header(packet.data, packet.start, packet.end)
        flow = self._table.find(packet)
        if flow is None:
            # With no handshake seen, only the fixed bit on the usual port suggests QUIC (RFC 9000, 17.3).
            usual_port = packet.source_port == HTTPS_PORT or packet.target_port == HTTPS_PORT
            if not opens and not (usual_port and has_short_header(packet.data, packet.start, packet.end)):
                return PROTOCOL
            flow = self._new_flow(packet)
        flow.last_seen = self._stats.clock
        parser = flow.parser
        if parser is None:
            if not opens or (flow.settled and flow.verdict <= PORT):
                return self._count(flow, packet)
            parser = self._attach(flow, QuicConnection(flow, self._sink, self._stats))
        return self._read(flow, parser, packet, self._table.side)

    def _new_flow(self, packet: Packet) -> Flow:
        if len(self._table.flows) >= self.max_flows:
            self._shed()
        flow = self._table.add(packet)
        self._apply_filter(flow)
        return flow

    def _apply_filter(self, flow: Flow) -> None:
        verdict = self._filter.early_verdict(flow) if self._filtering else KEPT
        flow.settled = verdict != KEPT
        flow.verdict = verdict if flow.settled else UNDECIDED
        if verdict == IP and self._filter.is_logged_proxy(flow):
            self._stats.anomaly("logged_proxy_connection")

    def _restart(self, flow: Flow) -> None:
        if flow.parser is not None:
            self._stats.anomaly("tcp_ports_reused")
        self._settle(flow)
        flow.first_0 = flow.first_1 = flow.reach_0 = flow.reach_1 = NO_SEQUENCE
        flow.closed_at = -1
        flow.ending = False
        self._apply_filter(flow)

    def _attach(self, flow: Flow, parser: FlowParser) -> FlowParser:
        flow.parser = parser
        flow.settled = False
        self._parsers += 1
        return parser

    def _read(self, flow: Flow, parser: FlowParser, packet: Packet, side: i64) -> i64:
        parser.packet(packet, side)
        verdict = self._count(flow, packet)
        if parser.done:
            self._settle(flow)
        if self._parsers > self.max_parsers or self._stats.buffered_bytes > self.max_buffered_bytes:
            self._shed()
        return verdict

    def _count(self, flow: Flow, packet: Packet) -> i64:
        if flow.verdict == UNDECIDED:
            flow.waiting_packets += packet.frames
            flow.waiting_bytes += packet.size
        elif flow.waiting_packets:
            self._count_waiting(flow, flow.verdict)
        return flow.verdict

    def _count_waiting(self, flow: Flow, verdict: i64) -> None:
        self._stats.count(verdict, flow.waiting_packets, flow.waiting_bytes)
        flow.waiting_packets = flow.waiting_bytes = 0

    def _settle(self, flow: Flow) -> None:
        """Stops reading. A flow that never showed a host counts as failing that stage."""
        parser = flow.parser
        if parser is not None:
            parser.close()
            flow.parser = None
            self._parsers -= 1
        flow.settled = True
        if flow.verdict == UNDECIDED:
            flow.verdict = HOST
        self._count_waiting(flow, flow.verdict)

    def _forget(self, flow: Flow) -> None:
        self._settle(flow)
        self._table.remove(flow)

    def _sweep(self) -> None:
        clock = self._stats.clock
        self._next_sweep = clock + SECOND
        self._decoder.fragments.expire(False)
        alive: list[Flow] = []
        for flow in self._table.flows:
            parser = flow.parser
            if parser is not None:
                parser.tick()
                if parser.done:
                    self._settle(flow)
                elif flow.waiting_packets > MAX_UNCOUNTED_PACKETS and not parser.is_watched():
                    self._count_waiting(flow, HOST)  # a long flow with no host must not hide from the funnel
            if clock - flow.last_seen >= _idle_limit(flow):
                self._forget(flow)
            else:
                alive.append(flow)
        self._table.keep_only(alive)

    def _shed(self) -> None:
        """Forgets the oldest flows of least worth until each total is a fifth below its cap."""
        for worth in range(3):
            alive: list[Flow] = []
            excess_flows = len(self._table.flows) - self.max_flows * 4 // 5
            for flow in self._table.flows:
                parser = flow.parser
                crowded = excess_flows > 0 or (
                    parser is not None
                    and (
                        self._parsers > self.max_parsers * 4 // 5
                        or self._stats.buffered_bytes > self.max_buffered_bytes * 4 // 5
                    )
                )
                if crowded and worth == (0 if parser is None else 2 if parser.is_watched() else 1):
                    self._stats.anomaly(SHED_NAMES[worth])
                    self._forget(flow)
                    excess_flows -= 1
                else:
                    alive.append(flow)
            self._table.keep_only(alive)


def _shard_of(packet: Packet, shards: i64) -> i64:
    """The same for both directions, and in every process."""
    ends = (packet.source_port ^ packet.target_port ^ packet.source_low ^ packet.target_low) & 0xFFFF
    return (ends * GOLDEN_RATIO_16 & 0xFFFF) * shards >> 16


def _idle_limit(flow: Flow) -> i64:
    if flow.parser is not None:
        return flow.parser.idle_limit()
    if not flow.settled:
        return IDLE_HALF_OPEN
    return IDLE_CLOSED if flow.ending or flow.closed_at >= 0 else IDLE_SETTLED
