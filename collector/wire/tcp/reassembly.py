"""One direction of a TCP connection, put in order.

Places in the stream are sequence numbers that go on counting past 32 bits. The subclass skips a body by moving
`position` past it, and then those segments are dropped like retransmissions: never copied, and free to be lost.
"""

from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from collector.wire.packet import NO_SEQUENCE, SEQUENCE_MASK, Packet, ahead
from collector.wire.stats import SECOND, Stats

# A hole that the receiver has acknowledged is the mirror's loss, unless the mirror only reordered.
REORDER_TIMEOUT: Final = 2 * SECOND
RETRANSMIT_TIMEOUT: Final = 30 * SECOND
MAX_HELD_BYTES: Final = 512 << 10
# With no handshake, earlier bytes may still come. A hello or a request head fits in this much.
MAX_HELD_WITHOUT_HANDSHAKE: Final = 24 << 10
SEGMENT_OVERHEAD: Final = 128  # Python's objects, which also bounds the number of tiny segments
MAX_HOLES: Final = 32
FAR: Final = 1 << 24  # further than any usual window: such numbers belong to another connection
NOWHERE: Final = -(1 << 60)
NEVER: Final = 1 << 60


@final
@mypyc_attr(acyclic=True)
class Segment:
    def __init__(self, place: i64, data: bytes, length: i64, time: i64, acknowledged: i64) -> None:
        self.place = place
        self.data = data
        self.length = length
        self.time = time
        self.acknowledged = acknowledged


@mypyc_attr(acyclic=True)
class Stream:
    def __init__(self, stats: Stats) -> None:
        # Those that every packet touches come first, to share cache lines.
        self.seen = False  # whether any packet of this direction has come
        self.paused = False  # the subclass cannot go on until it knows more
        self.reach: i64 = NOWHERE  # just past the highest byte seen
        self.acknowledged: i64 = NOWHERE  # the highest that the other side confirmed
        self.position: i64 = NOWHERE  # the next byte that the subclass wants
        self.origin: i64 = NOWHERE  # the first byte known of
        self.finished_at: i64 = NEVER  # the place of its FIN
        self.stats = stats
        self.segment_time: i64 = 0  # these two are of the segment being consumed
        self.segment_acknowledged: i64 = NO_SEQUENCE
        self._held: list[Segment] | None = None  # by place
        self._held_bytes: i64 = 0
        self._held_since: i64 = 0
        self._holes: list[tuple[i64, i64]] | None = None  # below `reach`, for the estimate of loss
        self._accounted: i64 = NOWHERE

    def consume(self, data: bytes, at: i64, end: i64) -> None:
        """Reads on from `position`, which is data[at], and moves it. It moves it or pauses."""
        raise NotImplementedError

    def gap(self) -> None:
        """The bytes at `position` will never come."""
        raise NotImplementedError

    def reads_whole_segments(self) -> bool:
        """Whether anything is lost if a segment lacks its end."""
        raise NotImplementedError

    def place_of(self, sequence: i64) -> i64:
        return self.reach + ahead(sequence, self.reach)

    def begin(self, sequence: i64) -> None:
        """The handshake gave the first byte's number, which may be after later bytes came."""
        if self.reach <= self.origin:
            confirmed = ahead(self.acknowledged, sequence) if self.reach != NOWHERE else i64(0)
            self.reach = sequence
            self.acknowledged = sequence + (confirmed if 0 < confirmed < FAR else i64(0))
        elif self.position != NOWHERE:
            return
        place = self.place_of(sequence)
        self._extend_back(place)
        self.position = self.origin = self._accounted = place
        self.drain()

    def _extend_back(self, place: i64) -> None:
        if place < self.origin < self.reach:
            self._holes = [(place, self.origin), *(self._holes or [])]
            self.origin = self._accounted = place

    def is_far(self, sequence: i64) -> bool:
        return self.reach != NOWHERE and not -FAR < ahead(sequence, self.reach) < FAR

    def size(self) -> i64:
        """Bytes sent, whether seen once, twice or only acknowledged."""
        return max(min(max(self.reach, self.acknowledged), self.finished_at) - self.origin, i64(0))

    def sequence_past_reach(self, distance: i64) -> i64:
        return i64(NO_SEQUENCE) if self.reach == NOWHERE else (self.reach + distance) & SEQUENCE_MASK

    def is_complete(self) -> bool:
        return self.reach >= self.finished_at and self._held is None and not self._holes

    def lags(self) -> bool:
        """Whether the mirror may have more of it on the way."""
        return not self.seen or self.acknowledged > self.reach

    def acknowledge(self, sequence: i64) -> None:
        if self.reach == NOWHERE:
            self.origin = self.reach = self.acknowledged = self._accounted = sequence
        elif self.seen:
            if not self.is_far(sequence):
                self.acknowledged = max(self.acknowledged, self.place_of(sequence))
        else:
            self.acknowledged += max(ahead(sequence, self.acknowledged), i64(0))

    def receive(self, packet: Packet, sequence: i64) -> None:
        if self.reach == NOWHERE or (self.reach == self.origin and self._starts_elsewhere(sequence, packet)):
            self.origin = self.reach = self.acknowledged = self._accounted = sequence
            self.position = NOWHERE
        place = self.place_of(sequence)
        if place == self.reach:
            self.reach += packet.length
        else:
            self._note_disorder(place, place + packet.length)
        if place + packet.length <= self.position:
            return
        if place <= self.position and not self.paused:
            self._deliver(
                place, packet.data, packet.start, packet.end, packet.length, packet.time, packet.acknowledged
            )
            if not self.paused:
                if self._held is not None:
                    self.drain()
                return
        payload = packet.data[packet.start : packet.end]
        self._hold(Segment(place, payload, packet.length, packet.time, packet.acknowledged))

    def _starts_elsewhere(self, sequence: i64, packet: Packet) -> bool:
        """Whether the first data belies the numbers so far. Some generators give it the SYN's own number."""
        return self.is_far(sequence) or (
            self.position != NOWHERE and ahead(sequence, self.origin) == -1 and packet.length > 1
        )

    def _deliver(
        self, place: i64, data: bytes, start: i64, end: i64, length: i64, time: i64, acknowledged: i64
    ) -> None:
        self.segment_time = time
        self.segment_acknowledged = acknowledged
        while self.position - place < end - start and not self.paused:
            self.consume(data, start + self.position - place, end)
        if self.position < place + length and not self.paused:
            if self.reads_whole_segments():
                self.stats.anomaly("payload_cut")
            self._skip_to(place + length)

    def _skip_to(self, place: i64) -> None:
        self.gap()
        self.position = max(self.position, place)

    def _hold(self, segment: Segment) -> None:
        held = self._held
        if held is None:
            held = self._held = []
            self._held_since = self.stats.clock
        index: i64 = len(held)
        while index and held[index - 1].place > segment.place:
            index -= 1
        if (
            index
            and held[index - 1].place == segment.place
            and len(held[index - 1].data) >= len(segment.data)
            and held[index - 1].length >= segment.length
        ):
            return
        held.insert(index, segment)
        self._charge(segment.length + SEGMENT_OVERHEAD)  # as sent, so that a cut changes no decision
        if self.position == NOWHERE and self._held_bytes > MAX_HELD_WITHOUT_HANDSHAKE:
            self.stop_waiting()
        while self._held_bytes > MAX_HELD_BYTES:
            self.stats.anomaly("shed_reassembly")
            self.stop_waiting()

    def _charge(self, size: i64) -> None:
        self._held_bytes += size
        self.stats.buffered_bytes += size

    def drain(self) -> None:
        held = self._held
        if held is None:
            return
        used: i64 = 0
        while used < len(held) and held[used].place <= self.position and not self.paused:
            segment = held[used]
            self._deliver(
                segment.place,
                segment.data,
                0,
                len(segment.data),
                segment.length,
                segment.time,
                segment.acknowledged,
            )
            if not self.paused:
                self._charge(-segment.length - SEGMENT_OVERHEAD)
                used += 1
        if used:
            self._held = held[used:] or None

    def stop_waiting(self) -> None:
        """Goes on with the first held segment."""
        if self._held is not None:
            if self._held[0].place > self.position:
                self.stats.anomaly("tcp_no_handshake" if self.position == NOWHERE else "tcp_gap")
            self._skip_to(self._held[0].place)
            self.drain()

    def tick(self) -> None:
        while self._held is not None:
            confirmed = self.position == NOWHERE or self.acknowledged >= self._held[0].place
            if self.stats.clock - self._held_since < (REORDER_TIMEOUT if confirmed else RETRANSMIT_TIMEOUT):
                return
            self.stop_waiting()

    def flush(self) -> None:
        while self._held is not None:
            self.stop_waiting()

    def _note_disorder(self, start: i64, end: i64) -> None:
        if start > self.reach:
            if self._holes is None:
                self._holes = []
            self._holes.append((self.reach, start))
        else:
            if self.position == NOWHERE:
                if self.origin == self.reach:  # so far, only an acknowledgement hinted at a place
                    self.origin = self.reach = self._accounted = start
                self._extend_back(start)
            rest: list[tuple[i64, i64]] = []
            filled = end > self.reach
            for low, high in self._holes or []:
                filled = filled or (low < end and start < high)
                if low < start:
                    rest.append((low, min(high, start)))
                if end < high:
                    rest.append((max(low, end), high))
            self._holes = rest or None
            self.stats.anomaly("tcp_out_of_order" if filled else "tcp_duplicate")
        self.reach = max(self.reach, end)
        if self._holes is not None and len(self._holes) > MAX_HOLES:
            self._count_missed(self._holes.pop(0))

    def _count_missed(self, hole: tuple[i64, i64]) -> None:
        self.stats.missed_bytes += max(min(hole[1], self.acknowledged, self.finished_at) - hole[0], i64(0))

    def account(self, last: bool) -> None:
        """Adds to the estimate of loss. A direction that is not mirrored at all is no loss."""
        if not self.seen or self.reach == NOWHERE:
            return
        confirmed = min(self.acknowledged, self.finished_at)
        if confirmed > self._accounted:
            self.stats.acknowledged_bytes += confirmed - self._accounted
            self._accounted = confirmed
        if last:
            for hole in self._holes or []:
                self._count_missed(hole)
            if confirmed > self.reach + 1:  # one more may be an unseen FIN
                self._count_missed((self.reach, confirmed))
