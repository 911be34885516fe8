"""However a replay is divided, among processes or into pieces, it gives the same records and counts."""

import gzip
import struct
from dataclasses import replace
from itertools import pairwise
from random import Random

import pytest

from analyzer.demo import packets
from collector.cascade.filters import Cascade
from collector.cascade.recorder import Recorder
from collector.config import Config
from collector.sources.captures.files import read_captures
from collector.sources.captures.replay import Replay, feed
from collector.wire.engine import Engine
from tests.collector.sources.captures.test_commands import pcap, section
from tests.collector.wire.traffic import HOST, SECOND, START, TEMPLATES, Reading

IP_AT, PAYLOAD_AT = 14, 34


def connection(random):
    """Ports are few, so that they are used again."""
    kind = random.choice(["http", "tls", "quic"])
    host = random.choice([HOST, HOST, "other.test"])
    client = f"192.0.2.{random.randrange(1, 4)}"
    route = packets.Route(
        client, "198.51.100.2", random.randrange(40000, 40006), 80 if kind == "http" else 443
    )
    size = random.randrange(1000, 12_000)
    if kind == "quic":
        return packets.quic_frames(route, random, host, size)
    if kind == "tls":
        return packets.tcp_frames(route, random, packets.tls_turns(random, host, size))
    turns = packets.http_turns(random, host, f"/pdf/{size}", "Firefox", "application/pdf", size)
    return packets.tcp_frames(route, random, turns)


def in_fragments(frame, label):
    """The second half first."""
    halves = [(4, frame[PAYLOAD_AT + 32 :]), (0x2000, frame[PAYLOAD_AT : PAYLOAD_AT + 32])]
    return [
        frame[: IP_AT + 2]
        + struct.pack(">3H", 20 + len(half), label, place)
        + frame[IP_AT + 8 : PAYLOAD_AT]
        + half
        for place, half in halves
    ]


def untidy_traffic(random):
    """Connections that last minutes, through a mirror that loses, doubles, delays and cuts packets."""
    timed = []
    for _ in range(50):
        time = START + random.randrange(400 * SECOND)
        for frame in connection(random):
            time += random.choice([1000] * 6 + [3 * SECOND, 40 * SECOND])
            usual = [frame]
            odd = [[], [frame, frame], [frame[:30]]]
            if len(frame) > 100:
                pieces = in_fragments(frame, len(timed))
                odd += [pieces, pieces[:1]]
            for sent in random.choice(odd) if random.random() < 0.1 else usual:
                timed.append((time + random.choice([0] * 20 + [5000]), sent))
    return sorted(timed, key=lambda pair: pair[0])


@pytest.fixture(scope="module")
def cascade():
    config = Config(templates=[TEMPLATES])
    return Cascade(config, Recorder(config, bytes(32), "wire", "", print))


def replayed(cascade, files, shards):
    records, parts = [], []
    cascade.observer = lambda _, record: records.append(record)
    for shard in range(shards):
        cascade.match_counts = {}
        engine = Engine(cascade, None, shard, shards)
        errors = feed(files, engine)
        counts = engine.acknowledged_bytes, engine.missed_bytes, engine.hellos, engine.hidden_hellos
        parts.append(Replay(errors, engine.funnel(), *counts, cascade.match_counts, 1, 0, 0))
    for part in parts[1:]:
        parts[0].add(part)
    return parts[0], sorted(records, key=lambda record: record.id)


@pytest.mark.parametrize("seed", range(3))
def test_shards_add_up_to_one_process(seed, cascade, tmp_path):
    random = Random(seed)
    timed = untidy_traffic(random)
    late = timed[len(timed) // 2 :]
    stepped_back = timed[: len(timed) // 2] + [(time - 100 * SECOND, frame) for time, frame in late]
    (tmp_path / "stepped").write_bytes(pcap(stepped_back))
    (tmp_path / "cut").write_bytes(pcap(timed[::2])[: -random.randrange(1, 50)])
    (tmp_path / "interfaces").write_bytes(section("<", [(random.randrange(2), pair) for pair in timed[1::2]]))
    for names, errors in (["stepped"], 0), (["cut", "interfaces"], 1):
        files = [tmp_path / name for name in names]
        whole, records = replayed(cascade, files, 1)
        assert len(whole.errors) == errors
        assert {"ip_fragment", "ip_fragments_incomplete", "header_cut"} <= whole.funnel.anomalies.keys()
        assert {"hit", "continuation"} <= {record.kind for record in records if record.action == "visit"}
        assert "fulltext" in {record.action for record in records}
        for shards in (2, 3, 4):
            assert replayed(cascade, files, shards) == (whole, records)


def test_an_error_that_one_shard_alone_met_is_reported(cascade):
    whole, _ = replayed(cascade, [], 1)
    whole.errors = ["a: cut off"]
    whole.add(replace(whole, errors=["a: cut off", "b: Input/output error"], match_counts={}))
    assert whole.errors == ["a: cut off", "b: Input/output error"]


@pytest.mark.parametrize("form", ["pcap", "pcapng"])
def test_pieces_may_end_anywhere(form, tmp_path):
    random = Random(5)
    timed = untidy_traffic(random)
    content = pcap(timed) if form == "pcap" else section(">", [(n % 2, pair) for n, pair in enumerate(timed)])
    # Each member of a gzip file is read as a piece of its own.
    cuts = [0, 1, 5, *sorted(random.sample(range(6, len(content)), 1500)), len(content)]
    (tmp_path / "pieces").write_bytes(b"".join(gzip.compress(content[a:b], 0) for a, b in pairwise(cuts)))
    (tmp_path / "whole").write_bytes(content)
    results = []
    for name in ("whole", "pieces"):
        reading = Reading()
        assert read_captures([tmp_path / name], reading.engine) == []
        reading.engine.finish()
        results.append((list(reading.records), reading.engine.funnel()))
    assert results[0] == results[1]
    assert sum(results[0][1].counts) == len(timed)
