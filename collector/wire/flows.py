"""The flow table. A flow's side 0 has the higher port; that is usually the client, and need not be."""

import os
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from collector.wire.packet import NO_SEQUENCE, Packet, packed
from collector.wire.stats import SECOND, UNDECIDED

IDLE_PARSED: Final = 300 * SECOND  # as long as browsers wait for an answer
MIN_BUCKETS: Final = 1024
LOW_62_BITS: Final = (1 << 62) - 1  # products wrap when compiled and grow when interpreted


@mypyc_attr(acyclic=True)
class FlowParser:
    """What reads a flow's payload, for as long as that can still give a record."""

    def __init__(self) -> None:
        self.done = False  # it wants no more packets

    def packet(self, packet: Packet, side: i64) -> None:
        raise NotImplementedError

    def tick(self) -> None:
        """Called about once a second, to stop waiting for what will not come."""
        raise NotImplementedError

    def close(self) -> None:
        """Gives out all that it still holds."""
        raise NotImplementedError

    def is_watched(self) -> bool:
        """Whether dropping it now would cost a record, or a part of one."""
        raise NotImplementedError

    def idle_limit(self) -> i64:
        """The silence after which its flow is forgotten."""
        raise NotImplementedError


@final
@mypyc_attr(acyclic=True)  # a parser refers back to its flow, but the engine always breaks that cycle
class Flow:
    def __init__(self, packet: Packet, side: i64) -> None:
        # Those that every packet touches come first, to share cache lines.
        self.ports = _ports(packet)
        self.low_0 = packet.target_low if side else packet.source_low
        self.low_1 = packet.source_low if side else packet.target_low
        self.high_0 = packet.target_high if side else packet.source_high
        self.high_1 = packet.source_high if side else packet.target_high
        self.parser: FlowParser | None = None
        self.verdict: i64 = UNDECIDED  # under which its packets are counted for now
        self.last_seen: i64 = 0
        self.waiting_packets: i64 = 0  # those that came while it had no verdict
        self.closed_at: i64 = -1
        self.settled = False  # it has been read, or needs no reading
        self.ending = False  # it is settled, and one side has closed or reset it
        self.next: Flow | None = None
        self.hash: i64 = 0
        self.waiting_bytes: i64 = 0
        self.first_0: i64 = NO_SEQUENCE  # the number of each side's first byte, from the handshake
        self.first_1: i64 = NO_SEQUENCE
        self.reach_0: i64 = NO_SEQUENCE  # once settled: a message that starts past this is a new connection's
        self.reach_1: i64 = NO_SEQUENCE

    def address(self, side: i64) -> bytes:
        return packed(self.high_1, self.low_1) if side else packed(self.high_0, self.low_0)

    def port(self, side: i64) -> i64:
        return (self.ports if side else self.ports >> 16) & 0xFFFF

    def first(self, side: i64) -> i64:
        return self.first_1 if side else self.first_0

    def set_first(self, side: i64, sequence: i64) -> None:
        if side:
            self.first_1 = sequence
        else:
            self.first_0 = sequence


def _ports(packet: Packet) -> i64:
    one, other = packet.source_port, packet.target_port
    return packet.protocol << 32 | max(one, other) << 16 | min(one, other)


def _side(packet: Packet) -> i64:
    if packet.source_port != packet.target_port:
        return (packet.source_port - packet.target_port) >> 63 & 1  # the sign bit
    if packet.source_low != packet.target_low:
        return i64(packet.source_low < packet.target_low)
    return i64(packet.source_high < packet.target_high)


def _mix(value: i64, seed: i64) -> i64:
    product = (value ^ value >> 32) * seed & LOW_62_BITS
    return product ^ product >> 31


@final
class FlowTable:
    def __init__(self) -> None:
        self.flows: list[Flow] = []  # oldest first
        self.side: i64 = 0  # of the packet last looked up
        self._touched: i64 = 0
        self._buckets = vec[Flow | None]([None] * MIN_BUCKETS)
        # Seeded, so that nobody can send packets that share a bucket.
        self._seed: i64 = int.from_bytes(os.urandom(8), "big") >> 2 | 1

    def _hash_of(self, packet: Packet) -> i64:
        """The same for both directions."""
        seed = self._seed
        source = _mix(_mix(packet.source_low ^ seed, seed) ^ packet.source_high, seed)
        target = _mix(_mix(packet.target_low ^ seed, seed) ^ packet.target_high, seed)
        return _mix((source + target) ^ _ports(packet), seed)

    def prepare(self, packets: vec[Packet], count: i64) -> None:
        """Gives these packets the hash that `find` needs, and brings their flows into the processor's cache.

        Looked up one by one, each waits for memory in turn. In a short loop the waits overlap, which saves 8% of
        the engine's time on the campus mix.
        """
        buckets = self._buckets
        mask = len(buckets) - 1
        touched: i64 = 0
        for index in range(count):
            packet = packets[index]
            packet.hash = self._hash_of(packet)
        for index in range(count):
            flow = buckets[packets[index].hash & mask]
            if flow is not None:
                touched ^= flow.high_1 ^ flow.hash
        self._touched = touched  # or the compiler would drop the reads

    def find(self, packet: Packet) -> Flow | None:
        """Swaps the ends with masks. A branch on the direction cannot be predicted, and costs the engine 2%."""
        side = self.side = _side(packet)
        swap_low = (packet.source_low ^ packet.target_low) & -side
        swap_high = (packet.source_high ^ packet.target_high) & -side
        low_0, low_1 = packet.source_low ^ swap_low, packet.target_low ^ swap_low
        high_0, high_1 = packet.source_high ^ swap_high, packet.target_high ^ swap_high
        ports = _ports(packet)
        flow = self._buckets[packet.hash & (len(self._buckets) - 1)]
        while flow is not None and not (
            flow.ports == ports
            and flow.low_0 == low_0
            and flow.low_1 == low_1
            and flow.high_0 == high_0
            and flow.high_1 == high_1
        ):
            flow = flow.next
        return flow

    def add(self, packet: Packet) -> Flow:
        """For the packet that `find` has just missed."""
        flow = Flow(packet, self.side)
        flow.hash = packet.hash
        self.flows.append(flow)
        self._link(flow)
        if len(self.flows) * 2 > len(self._buckets):
            self._resize(len(self._buckets) * 4)
        return flow

    def remove(self, flow: Flow) -> None:
        """Call `keep_only` with the rest afterwards."""
        index = flow.hash & (len(self._buckets) - 1)
        before = self._buckets[index]
        if before is flow:
            self._buckets[index] = flow.next
        else:
            while before is not None and before.next is not flow:
                before = before.next
            if before is not None:
                before.next = flow.next
        flow.next = None

    def keep_only(self, flows: list[Flow]) -> None:
        self.flows = flows
        if len(self._buckets) > MIN_BUCKETS and len(flows) * 64 < len(self._buckets):
            self._resize(len(self._buckets) // 4)

    def _link(self, flow: Flow) -> None:
        index = flow.hash & (len(self._buckets) - 1)
        flow.next = self._buckets[index]
        self._buckets[index] = flow

    def _resize(self, size: i64) -> None:
        self._buckets = vec[Flow | None]([None] * size)
        for flow in self.flows:
            self._link(flow)
