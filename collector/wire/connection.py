"""A TCP connection that is being read: its two directions, and when it is over."""

from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from collector.wire.dialogue import UNKNOWN_SIDE, Dialogue
from collector.wire.flows import Flow, Reader
from collector.wire.framing import Framer, could_start_message
from collector.wire.outlet import MAX_VISIT_HOLD, Outlet
from collector.wire.packet import FIN, NO_SEQUENCE, RST, SYN, Packet, ahead
from collector.wire.stream import FAR, NEVER, NOWHERE
from collector.wire.tally import SECOND

# After a reset, or a close that left holes, the mirror may still deliver the rest.
LINGER: Final = 3 * SECOND
LINGER_LAGGING: Final = 30 * SECOND  # one direction may be far behind, and a lone request is sent again
HANDSHAKE_BYTES: Final = 64 << 10  # a second hello this near the first is its retry (RFC 8446, 4.1.4)


@final
@mypyc_attr(acyclic=True)
class Connection(Reader):
    def __init__(self, flow: Flow, outlet: Outlet) -> None:
        super().__init__()
        self._flow = flow
        self._dialogue = Dialogue(flow, outlet)
        self._framer_0 = Framer(self._dialogue, 0)
        self._framer_1 = Framer(self._dialogue, 1)
        self._reset = False
        self._last_data_time: i64 = 0
        self.learn_handshake()

    def _framer(self, side: i64) -> Framer:
        return self._framer_1 if side else self._framer_0

    def touch(self) -> i64:
        one, other = self._framer_0, self._framer_1
        return one.finished_at ^ other.finished_at ^ self._dialogue.client_position ^ self._last_data_time

    def learn_handshake(self) -> None:
        if self._flow.first_0 != NO_SEQUENCE:
            self._framer_0.begin(self._flow.first_0)
        if self._flow.first_1 != NO_SEQUENCE:
            self._framer_1.begin(self._flow.first_1)

    def could_have_begun_at(self, side: i64, sequence: i64) -> bool:
        """Whether a handshake that comes late can be this connection's."""
        framer = self._framer(side)
        return framer.reach == NOWHERE or 0 <= ahead(framer.origin, sequence) < HANDSHAKE_BYTES

    def is_stranger(self, packet: Packet, side: i64) -> bool:
        """Whether the packet starts a message of a new connection on these ports, whose handshake was lost."""
        framer = self._framer(side)
        return (
            framer.is_far(packet.sequence)
            and framer.reach > framer.origin
            and packet.start < packet.end
            and could_start_message(packet.data, packet.start, packet.end)
            and not self._follows_long_gap(packet, side)
        )

    def _follows_long_gap(self, packet: Packet, side: i64) -> bool:
        sender, receiver = self._framer(side), self._framer(1 - side)
        place = sender.place_of(packet.sequence)
        return place == sender.position or (
            sender.reach < place < sender.finished_at
            and receiver.reach > receiver.origin
            and packet.acknowledged == receiver.reach & 0xFFFFFFFF
        )

    def packet(self, packet: Packet, side: i64) -> None:
        sender = self._framer_1 if side else self._framer_0
        receiver = self._framer_0 if side else self._framer_1
        dialogue = self._dialogue
        flags = packet.flags
        sender.heard = True
        if flags & RST:
            self._reset = True
            return
        if packet.acknowledged != NO_SEQUENCE:
            receiver.acknowledge(packet.acknowledged)
        sequence = (packet.sequence + 1) & 0xFFFFFFFF if flags & SYN else packet.sequence
        if packet.length:
            self._last_data_time = max(self._last_data_time, packet.time)
            sender.receive(packet, sequence)
            if dialogue.responses:
                self._catch_up()
            if receiver.paused:
                receiver.resume()
            if dialogue.encrypted and dialogue.visit is None and not dialogue.requests:
                self.done = True
        if flags & FIN and sender.reach != NOWHERE and not sender.is_far(sequence):
            sender.finished_at = sender.place_of(sequence) + packet.length
        if sender.finished_at != NEVER and sender.is_complete() and receiver.is_complete():
            self.done = True

    def _catch_up(self) -> None:
        dialogue = self._dialogue
        if dialogue.client != UNKNOWN_SIDE:
            client = self._framer(dialogue.client)
            dialogue.client_position = client.position
            dialogue.server_acknowledges = client.acknowledged > client.origin
            dialogue.pair(False)

    def _has_ended(self) -> bool:
        one, other = self._framer_0, self._framer_1
        if one.finished_at == NEVER:
            one, other = other, one
        return self._reset or (one.finished_at != NEVER and (other.finished_at != NEVER or not other.heard))

    def tick(self) -> None:
        dialogue = self._dialogue
        clock = dialogue.outlet.tally.clock
        client = self._framer(1 if dialogue.client == 1 else 0)
        server = self._framer(0 if dialogue.client == 1 else 1)
        client.tick()
        self._catch_up()
        if server.paused:
            server.resume()
        server.tick()
        dialogue.tick()
        client.account(False)
        server.account(False)
        if dialogue.visit is not None and clock - dialogue.visit.seen_at >= MAX_VISIT_HOLD:
            dialogue.outlet.tally.odd("visit_still_open")
            self.done = True
        elif self._has_ended():
            lagging = not dialogue.encrypted and (client.lags() or server.lags())
            if clock - self._flow.last_seen >= (LINGER_LAGGING if lagging else LINGER):
                self.done = True

    def holds_record(self) -> bool:
        return self._dialogue.holds_record()

    def close(self) -> None:
        dialogue, flow = self._dialogue, self._flow
        # Requests first, so that responses find them.
        client_side = dialogue.client
        if client_side == UNKNOWN_SIDE:
            client_side = 0 if dialogue.outlet.gate.has_port(flow.port(1)) else 1
        for side in (client_side, 1 - client_side):
            framer = self._framer(side)
            if framer.paused:
                framer.resume()
            framer.flush()
            framer.cut_short()
            # Reading stops early on unwatched hosts, when later bytes are acknowledged and not yet seen.
            framer.account(not dialogue.encrypted or dialogue.visit is not None)
        if dialogue.responses:
            self._catch_up()
        dialogue.close()
        if dialogue.client != UNKNOWN_SIDE:
            client, server = self._framer(dialogue.client), self._framer(1 - dialogue.client)
            if dialogue.visit is not None:
                dialogue.outlet.end_visit(dialogue.visit, self._last_data_time, client.size(), server.size())
            if not (client.heard and server.heard) and (dialogue.visit is not None or not dialogue.encrypted):
                dialogue.outlet.tally.odd("tcp_one_direction")
        if self._has_ended():
            flow.closed_at = flow.last_seen
        if dialogue.client == UNKNOWN_SIDE:
            return  # nothing was read, so nothing can be read twice
        slack = 0 if flow.closed_at >= 0 else HANDSHAKE_BYTES
        flow.reach_0 = (
            NO_SEQUENCE if self._framer_0.reach == NOWHERE else (self._framer_0.reach + slack) & 0xFFFFFFFF
        )
        flow.reach_1 = (
            NO_SEQUENCE if self._framer_1.reach == NOWHERE else (self._framer_1.reach + slack) & 0xFFFFFFFF
        )


def is_recent(flow: Flow, side: i64, sequence: i64) -> bool:
    """Whether the number can belong to the connection that a settled flow last read."""
    reach = flow.reach_1 if side else flow.reach_0
    if flow.first(side) != NO_SEQUENCE and -FAR < ahead(sequence, flow.first(side)) < 0:
        return False
    return reach != NO_SEQUENCE and -FAR < ahead(sequence, reach) < 0


def starts_anew(flow: Flow, packet: Packet, side: i64) -> bool:
    """Whether a packet of a settled flow starts a message that the old connection did not hold."""
    return (
        packet.end - packet.start >= 6
        and could_start_message(packet.data, packet.start, packet.end)
        and not is_recent(flow, side, packet.sequence)
    )
