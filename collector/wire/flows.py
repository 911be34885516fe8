"""The flow table. A flow's side 0 sent its first packet that we saw; that need not be the client."""

import os
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from collector.wire.packet import NO_SEQUENCE, Packet, packed
from collector.wire.tally import UNDECIDED

MIN_BUCKETS: Final = 1024
LOW_62_BITS: Final = (1 << 62) - 1  # products wrap when compiled and grow when interpreted


@mypyc_attr(acyclic=True)
class Reader:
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

    def holds_record(self) -> bool:
        raise NotImplementedError


@final
@mypyc_attr(acyclic=True)  # a reader refers back to its flow, but the engine always parts the two
class Flow:
    def __init__(self, packet: Packet) -> None:
        self.low_0 = packet.source_low
        self.low_1 = packet.target_low
        self.ports: i64 = _ports(packet.protocol, packet.source_port, packet.target_port)
        self.high_0 = packet.source_high
        self.high_1 = packet.target_high
        self.next: Flow | None = None
        self.reader: Reader | None = None
        self.verdict: i64 = UNDECIDED  # under which its packets are counted for now
        self.last_seen: i64 = 0
        self.settled = False  # it has been read, or needs no reading
        self.closed_at: i64 = -1
        self.hash: i64 = 0
        self.waiting_packets: i64 = 0  # those that came while it had no verdict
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


def _ports(protocol: i64, port_0: i64, port_1: i64) -> i64:
    return protocol << 32 | port_0 << 16 | port_1


def _random_odd() -> i64:
    return int.from_bytes(os.urandom(8), "big") >> 2 | 1


@final
class FlowTable:
    def __init__(self) -> None:
        self.flows: list[Flow] = []  # oldest first
        self.side: i64 = 0  # of the packet last looked up
        self._hash: i64 = 0
        self._buckets = vec[Flow | None]([None] * MIN_BUCKETS)
        # Seeded, so that nobody can send packets that share a bucket.
        self._seed_high = _random_odd()
        self._seed_low = _random_odd()
        self._seed_port = _random_odd()

    def _mixed(self, high: i64, low: i64, port: i64) -> i64:
        value = (
            (high ^ high >> 32) * self._seed_high
            + (low ^ low >> 32) * self._seed_low
            + port * self._seed_port
        ) & LOW_62_BITS
        return value ^ value >> 31

    def find(self, packet: Packet) -> Flow | None:
        source, target = packet.source_low, packet.target_low
        both = self._mixed(packet.source_high, source, packet.source_port)
        both += self._mixed(packet.target_high, target, packet.target_port)
        self._hash = (both * self._seed_low & LOW_62_BITS) >> 32
        flow = self._buckets[self._hash & (len(self._buckets) - 1)]
        while flow is not None:
            if (
                flow.low_0 == source
                and flow.low_1 == target
                and flow.ports == _ports(packet.protocol, packet.source_port, packet.target_port)
                and flow.high_0 == packet.source_high
                and flow.high_1 == packet.target_high
            ):
                self.side = 0
                return flow
            if (
                flow.low_0 == target
                and flow.low_1 == source
                and flow.ports == _ports(packet.protocol, packet.target_port, packet.source_port)
                and flow.high_0 == packet.target_high
                and flow.high_1 == packet.source_high
            ):
                self.side = 1
                return flow
            flow = flow.next
        self.side = 0
        return None

    def add(self, packet: Packet) -> Flow:
        """For the packet that `find` has just missed."""
        flow = Flow(packet)
        flow.hash = self._hash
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
