"""A TCP connection that is being read. It joins the two directions, and knows when the connection is over."""

from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from collector.wire.flows import IDLE_PARSED, Flow, FlowParser
from collector.wire.http.head import Head
from collector.wire.http.pairing import UNKNOWN_SIDE, Pairing
from collector.wire.http.parser import MessageParser, could_start_message
from collector.wire.packet import FIN, NO_SEQUENCE, RST, SEQUENCE_MASK, SYN, Packet, ahead
from collector.wire.sink import Sink
from collector.wire.stats import SECOND, Stats
from collector.wire.tcp.reassembly import NEVER, NOWHERE
from collector.wire.tcp.reuse import is_recent
from collector.wire.visit import IDLE_TCP_VISIT, Visit

# After a reset, or a close that left holes, the mirror may still deliver the rest.
LINGER: Final = 3 * SECOND
LINGER_LAGGING: Final = 30 * SECOND  # one direction may be far behind, and a lone request is sent again
HANDSHAKE_BYTES: Final = 64 << 10  # a second hello this near the first is its retry (RFC 8446, 4.1.4)
MIN_MESSAGE_START: Final = 6  # fewer bytes look like the start of a message too often by chance


@final
@mypyc_attr(acyclic=True)
class Connection(FlowParser):
    def __init__(self, flow: Flow, sink: Sink, stats: Stats, head: Head) -> None:
        super().__init__()
        self._pairing = Pairing(flow, sink, stats)
        self._stream_0 = MessageParser(self._pairing, stats, head, 0)
        self._stream_1 = MessageParser(self._pairing, stats, head, 1)
        self._visit: Visit | None = None
        self._flow = flow
        self._sink = sink
        self._stats = stats
        self._reset = False
        self._last_data_time: i64 = 0
        self.learn_handshake()

    def _stream(self, side: i64) -> MessageParser:
        return self._stream_1 if side else self._stream_0

    def learn_handshake(self) -> None:
        if self._flow.first_0 != NO_SEQUENCE:
            self._stream_0.begin(self._flow.first_0)
        if self._flow.first_1 != NO_SEQUENCE:
            self._stream_1.begin(self._flow.first_1)
        self._take_hello()

    def could_have_begun_at(self, side: i64, sequence: i64) -> bool:
        """Whether a handshake that comes late can be this connection's."""
        stream = self._stream(side)
        return stream.reach == NOWHERE or 0 <= ahead(stream.origin, sequence) < HANDSHAKE_BYTES

    def is_replaced_by(self, packet: Packet, side: i64) -> bool:
        """Whether the packet starts a message of a new connection on these ports, whose handshake was lost."""
        stream = self._stream(side)
        return (
            stream.is_far(packet.sequence)
            and stream.reach > stream.origin
            and packet.start < packet.end
            and could_start_message(packet.data, packet.start, packet.end)
            and not self._follows_long_gap(packet, side)
        )

    def _follows_long_gap(self, packet: Packet, side: i64) -> bool:
        sender, receiver = self._stream(side), self._stream(1 - side)
        place = sender.place_of(packet.sequence)
        return place == sender.position or (
            sender.reach < place < sender.finished_at
            and receiver.reach > receiver.origin
            and packet.acknowledged == receiver.reach & SEQUENCE_MASK
        )

    def packet(self, packet: Packet, side: i64) -> None:
        sender = self._stream_1 if side else self._stream_0
        receiver = self._stream_0 if side else self._stream_1
        flags = packet.flags
        sender.seen = True
        if flags & RST:
            self._reset = True
            return
        if (
            self._visit is not None
            and sender.is_far(packet.sequence)
            and receiver.is_far(packet.acknowledged)
        ):
            return  # another connection's, whose numbers would add gigabytes to this one's volume
        if packet.acknowledged != NO_SEQUENCE:
            receiver.acknowledge(packet.acknowledged)
        sequence = (packet.sequence + 1) & SEQUENCE_MASK if flags & SYN else packet.sequence
        if packet.length:
            pairing = self._pairing
            self._last_data_time = max(self._last_data_time, packet.time)
            sender.receive(packet, sequence)
            if pairing.has_responses:
                self._pair_waiting()
            if receiver.paused:
                receiver.resume()
            if pairing.encrypted:
                self._take_hello()
                if self._visit is None and not pairing.requests:
                    self.done = True
        if flags & FIN and sender.reach != NOWHERE and not sender.is_far(sequence):
            sender.finished_at = sender.place_of(sequence) + packet.length
        visit = self._visit
        if visit is not None:
            self._measure(visit, side, packet.time)
        if sender.finished_at != NEVER and sender.is_complete() and receiver.is_complete():
            self.done = True

    def _take_hello(self) -> None:
        pairing = self._pairing
        hello = self._stream(pairing.client).take_hello() if pairing.encrypted else None
        if hello is not None:
            caller = self._sink.on_hello(hello, self._flow, pairing.tunnel)
            if caller is not None:
                visit = self._visit = Visit(caller, self._sink, self._stats, hello.time)
                self._measure(visit, 1 - hello.client, hello.time)

    def _measure(self, visit: Visit, sender: i64, time: i64) -> None:
        """Sizes come from sequence numbers, so a byte counts once: seen once, seen twice or only acknowledged."""
        client_side = self._pairing.client
        client, server = self._stream(client_side), self._stream(1 - client_side)
        sent = client.size() - visit.bytes_up
        # What a packet acknowledges was sent before the packet's own data.
        if sender == client_side:
            visit.server_sent(server.size() - visit.bytes_down, time)
        if sent:
            visit.client_sent(sent, time, client.may_be_encrypted_request(sent))
        if sender != client_side:
            visit.server_sent(server.size() - visit.bytes_down, time)
        visit.data_seen(self._last_data_time)
        visit.server_seen = server.seen
        visit.has_request = client.sent_encrypted_request()

    def _pair_waiting(self) -> None:
        if self._pairing.client != UNKNOWN_SIDE:
            client = self._stream(self._pairing.client)
            self._pairing.on_client_progress(client.position, client.acknowledged > client.origin)

    def _has_ended(self) -> bool:
        one, other = self._stream_0, self._stream_1
        if one.finished_at == NEVER:
            one, other = other, one
        return self._reset or (one.finished_at != NEVER and (other.finished_at != NEVER or not other.seen))

    def tick(self) -> None:
        pairing = self._pairing
        client = self._stream(1 if pairing.client == 1 else 0)
        server = self._stream(0 if pairing.client == 1 else 1)
        client.tick()
        self._pair_waiting()
        if server.paused:
            server.resume()
        server.tick()
        self._take_hello()
        pairing.tick()
        client.account(False)
        server.account(False)
        visit = self._visit
        if visit is not None:
            visit.has_request = client.sent_encrypted_request()
            visit.tick()
        if self._has_ended():
            lagging = not pairing.encrypted and (client.lags() or server.lags())
            if self._stats.clock - self._flow.last_seen >= (LINGER_LAGGING if lagging else LINGER):
                self.done = True

    def is_watched(self) -> bool:
        return self._visit is not None or self._pairing.holds_record()

    def idle_limit(self) -> i64:
        return i64(IDLE_PARSED) if self._visit is None else i64(IDLE_TCP_VISIT)

    def close(self) -> None:
        pairing, flow = self._pairing, self._flow
        # Requests first, so that responses find them.
        client_side = self._sink.likely_client(flow) if pairing.client == UNKNOWN_SIDE else pairing.client
        for side in (client_side, 1 - client_side):
            stream = self._stream(side)
            stream.close()
            self._take_hello()
            # Reading stops early on unwatched hosts, when later bytes are acknowledged and not yet seen.
            stream.account(not pairing.encrypted or self._visit is not None)
        if pairing.responses:
            self._pair_waiting()
        pairing.close()
        if self._has_ended():
            flow.closed_at = flow.last_seen
        if pairing.client == UNKNOWN_SIDE:
            return  # nothing was read, so nothing can be read twice
        client, server = self._stream(pairing.client), self._stream(1 - pairing.client)
        visit = self._visit
        if visit is not None:
            visit.has_request = client.sent_encrypted_request()
            visit.server_seen = server.seen
            visit.flush()
        if not (client.seen and server.seen) and (visit is not None or not pairing.encrypted):
            self._stats.anomaly("tcp_one_direction")
        slack = 0 if flow.closed_at >= 0 else HANDSHAKE_BYTES
        flow.reach_0 = self._stream_0.sequence_past_reach(slack)
        flow.reach_1 = self._stream_1.sequence_past_reach(slack)


def starts_anew(flow: Flow, packet: Packet, side: i64) -> bool:
    """Whether a packet of a settled flow starts a message that the old connection did not hold."""
    return (
        packet.end - packet.start >= MIN_MESSAGE_START
        and could_start_message(packet.data, packet.start, packet.end)
        and not is_recent(flow, side, packet.sequence)
    )
