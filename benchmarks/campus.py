"""Captures of a generated campus, with the truth about them.

5,000 connections run at once, a twentieth of them over IPv6, and their packets are interleaved at random. A tenth
of the web connections go to watched hosts. A transfer is 1 to 160 KB, which makes the mean packet about 920 bytes.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from analyzer.demo import packets
from analyzer.demo.packets import Route

START_US = 1_772_445_600_000_000
AT_ONCE = 5000
AGENT = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{}.0.0.0 Safari/537.36"
WATCHED = {"link.springer.com": "springer", "arxiv.org": "arxiv", "www.jstor.org": "jstor"}
# For each host: a search and a full text, with {} for a number.
BEHAVIOUR = {
    "link.springer.com": ("/search?query=soil+carbon+{}", "/content/pdf/10.1007/s00412-024-{:05}-3.pdf"),
    "arxiv.org": ("/search/?query=graph+{}&searchtype=all", "/pdf/2403.{:05}"),
    "www.jstor.org": ("/action/doBasicSearch?Query=trade+{}", "/stable/pdf/41{:05}.pdf"),
}


@dataclass(frozen=True)
class Mix:
    """Weights are of connections, which all move about the same number of bytes."""

    udp: int = 1
    http: int = 1
    tls: int = 2
    quic: int = 0
    watched: float = 0.1
    largest_transfer: int = 160_000
    segment_bytes: int = packets.SEGMENT_BYTES


CAMPUS = Mix()  # a quarter is plain HTTP, as behind a TLS terminator
ENCRYPTED = Mix(udp=4, http=3, tls=65, quic=28)  # like a campus's uplink today
WITH_QUIC = Mix(udp=0, quic=1)
ALL_WATCHED_HTTP = Mix(udp=0, tls=0, watched=1, largest_transfer=40_000)
TINY_PACKETS = Mix(udp=0, largest_transfer=3000, segment_bytes=10)  # 64-byte frames


@dataclass
class Truth:
    packets: int = 0
    bytes: int = 0
    requests: int = 0  # plain HTTP, to any host
    hellos: int = 0  # TLS and QUIC, to any host
    records: Counter[tuple[str, str]] = field(default_factory=Counter)  # by platform and action


def _connection(random: Random, mix: Mix, number: int, truth: Truth) -> Iterator[bytes]:
    kind = random.choices(("udp", "http", "tls", "quic"), (mix.udp, mix.http, mix.tls, mix.quic))[0]
    host = (
        random.choice(list(WATCHED))
        if random.random() < mix.watched
        else f"www.site{random.randrange(20_000)}.example"
    )
    person, server = random.randrange(30_000), random.randrange(60_000)
    if random.random() < 0.05 and mix is not TINY_PACKETS:
        addresses = f"2001:db8:1::{person:x}", f"2001:db8:2::{server:x}"
    else:
        addresses = f"198.18.{person >> 8}.{person & 255}", f"198.19.{server >> 8}.{server & 255}"
    route = Route(*addresses, 10_000 + number % 50_000, {"udp": 3478, "http": 80}.get(kind, 443))
    size = random.randrange(1000, mix.largest_transfer)
    if kind == "udp":
        return packets.stream_frames(route, random, size)
    if kind != "http":
        truth.hellos += 1
        if host in WATCHED:
            truth.records[WATCHED[host], "visit"] += 1
        if kind == "quic":
            return packets.quic_frames(route, random, host, size)
        return packets.tcp_frames(route, random, packets.tls_turns(random, host, size), mix.segment_bytes)
    search, fulltext = BEHAVIOUR.get(host, ("/find?words={}", "/files/{}.pdf"))
    choices = [
        ("search", search, "text/html; charset=utf-8"),
        ("fulltext", fulltext, "application/pdf"),
        ("", "/static/figure-{}.png", "image/png"),
        ("", "/", "text/html"),
    ]
    chosen = random.choices(choices, k=random.randint(1, 5))
    turns = []
    for action, target, content_type in chosen:
        target, agent = target.format(random.randrange(100_000)), AGENT.format(120 + person % 20)
        turns += packets.http_turns(random, host, target, agent, content_type, size // len(chosen))
        truth.requests += 1
        if action and host in WATCHED:
            truth.records[WATCHED[host], action] += 1
    return packets.tcp_frames(route, random, turns, mix.segment_bytes)


def _interleaved(random: Random, mix: Mix, size: int, truth: Truth) -> Iterator[tuple[int, bytes]]:
    """New connections start until those begun will fill the size. All run to their end."""
    mean_bytes = mix.largest_transfer * (0.55 if mix.segment_bytes > 100 else 17)
    total = max(int(size / mean_bytes), 1)
    started = min(AT_ONCE, total)
    running = [_connection(random, mix, number, truth) for number in range(started)]
    while running:
        index = int(random.random() * len(running))
        if frame := next(running[index], None):
            truth.packets += 1
            truth.bytes += len(frame)
            yield START_US + truth.bytes // 125, frame  # at 1 Gbit/s
        elif started < total:
            running[index] = _connection(random, mix, started, truth)
            started += 1
        else:
            running[index] = running[-1]
            running.pop()


def write_campus(path: Path, size: int, seed: int, mix: Mix = CAMPUS) -> Truth:
    """A capture of about `size` bytes."""
    truth = Truth()
    packets.write_pcap(path, _interleaved(Random(seed), mix, size, truth))
    return truth


def write_flood(path: Path, half_open: int, seed: int) -> Truth:
    """A small campus, with that many unanswered SYNs from different addresses among its packets, in 20 seconds."""
    random, truth = Random(seed), Truth()
    campus = [frame for _, frame in _interleaved(random, CAMPUS, 40 * half_open, truth)]
    syn = next(packets.tcp_frames(Route("198.18.0.1", "198.19.0.1", 1, 443), random, []))

    def frames() -> Iterator[bytes]:
        sent = 0
        for count, frame in enumerate(campus, 1):
            yield frame
            while sent < half_open * count // len(campus):
                sent += 1
                yield (
                    syn[:28]
                    + sent.to_bytes(4, "big")[2:]
                    + syn[30:34]
                    + (10_000 + (sent >> 16)).to_bytes(2, "big")
                    + syn[36:]
                )

    truth.packets += half_open
    truth.bytes += half_open * len(syn)
    step = 20_000_000 / truth.packets
    packets.write_pcap(path, ((START_US + int(index * step), frame) for index, frame in enumerate(frames())))
    return truth
