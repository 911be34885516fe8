"""`collector replay` beside other programs, on generated captures in the page cache, with every built-in template.

The campus mix is a quarter UDP, a quarter HTTP and half TLS; the QUIC mix has QUIC in place of that UDP; the encrypted
mix is 65% TLS, 28% QUIC and 3% HTTP. Each time, ours or a peer's, is the best of three whole processes, and our records
are checked against the generator's truth. httpry reassembles nothing and reads no TLS; tcpdump only filters; dpkt and
scapy only find requests. Replay runs as it does by default, on both cores where the capture is large, and peak memory
is the larger process's. The peers use one core, so the main rows are also given with `--jobs 1`.
"""

import json
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import zstandard

from benchmarks import campus, peers
from benchmarks.campus import Truth
from benchmarks.harness import BIN, Figure, Timing, check, fastest, timed

GIGABYTE = 1_000_000_000
RUNS = 3
ONE_PROCESS = ", in one process"


def spooled_counts(spool: Path) -> Counter[tuple[str, str]]:
    counts: Counter[tuple[str, str]] = Counter()
    for path in spool.glob("*.jsonl.zst"):
        with zstandard.open(path, "rt") as lines:
            records = (
                record for record in map(json.loads, lines) if "kind" not in record
            )  # one for each visit
            counts.update((record["platform"], record["action"]) for record in records)
    return counts


def replayed(capture: Path, truth: Truth, work: Path, *options: str) -> Timing:
    timings = []
    for _ in range(RUNS):
        shutil.rmtree(work / "spool", ignore_errors=True)
        command = [BIN / "collector", "replay", capture, "--out", work / "spool", "--json", *options]
        timings.append(timed(command, {"FOOTFALL_HOME": str(work / "home")}))
    check("packets", json.loads(timings[0].stdout)["packets"], truth.packets)
    check("records", spooled_counts(work / "spool"), truth.records)
    return min(timings, key=lambda timing: timing.seconds)


def _httpry(capture: Path, truth: Truth | None, work: Path) -> float:
    seconds = fastest(["httpry", "-q", "-r", capture, "-o", work / "httpry.log"], RUNS).seconds
    if truth:  # it appends, and it misses some IPv6
        found = (work / "httpry.log").read_bytes().count(b"\tGET\t") / RUNS
        check("httpry read most requests", found > 0.9 * truth.requests, True)
    (work / "httpry.log").unlink()
    return seconds


def _suricata(capture: Path, truth: Truth, work: Path) -> float:
    seconds = fastest(
        [*peers.suricata(work / "suricata"), "--runmode", "single", "-r", capture], RUNS
    ).seconds
    found = peers.suricata_events(work / "suricata")["http"] / RUNS  # it appends
    check("Suricata read most requests", found > 0.9 * truth.requests, True)
    return seconds


def _beside(name: str, ours: Timing, peer: str, seconds: float, target: str = "") -> Figure:
    return Figure(name, ours.seconds, "s", ours.peak_mb, peer, seconds, target, ours.cores)


def _name(mix: str, truth: Truth) -> str:
    return f"Replay, {mix}, {truth.bytes / GIGABYTE:.2g} GB, {truth.packets / 1e6:.2g} million packets"


def run(work: Path, scale: float, seed: int) -> Iterator[Figure]:
    capture = work / "campus.pcap"
    truth = campus.write_campus(capture, int(5.2 * GIGABYTE * scale), seed)
    name, ours = _name("campus mix", truth), replayed(capture, truth, work)
    httpry = _httpry(capture, truth, work)
    yield _beside(name, ours, "httpry", httpry, "2x, under 300 MB")
    yield _beside(name + ONE_PROCESS, replayed(capture, truth, work, "--jobs", "1"), "httpry", httpry)
    yield _beside(name, ours, "Suricata", _suricata(capture, truth, work))
    tcpdump = fastest(["tcpdump", "-r", capture, "-w", "/dev/null", "tcp port 80"], RUNS)
    yield _beside(name, ours, "tcpdump", tcpdump.seconds)
    yield _beside(name, ours, "dd", fastest(["dd", f"if={capture}", "of=/dev/null", "bs=256K"], RUNS).seconds)
    summary = json.loads(ours.stdout)
    yield Figure("Mirror bytes for each spool byte, campus mix", summary["reduction"], "times")

    truth = campus.write_campus(capture, int(0.52 * GIGABYTE * scale), seed + 1)
    name, ours = _name("campus mix", truth), replayed(capture, truth, work)
    yield _beside(name, ours, "httpry", _httpry(capture, truth, work))

    truth = campus.write_campus(capture, int(0.05 * GIGABYTE * scale), seed + 2)
    name, ours = _name("campus mix", truth), replayed(capture, truth, work)
    fields = ["-Y", "http.request || tls.handshake.type == 1", "-T", "fields", "-e", "http.host"]
    tshark = fastest(["tshark", "-n", "-r", capture, *fields], RUNS)
    check("tshark's requests and hellos", tshark.stdout.count("\n"), truth.requests + truth.hellos)
    yield _beside(name, ours, "tshark", tshark.seconds)
    for peer, program in (("dpkt", peers.DPKT_READER), ("scapy", peers.SCAPY_READER)):
        timing = fastest([sys.executable, "-c", program, capture], RUNS)
        check(f"{peer}'s requests", int(timing.stdout), truth.requests)
        yield _beside(name, ours, peer, timing.seconds)

    truth = campus.write_campus(capture, int(2 * GIGABYTE * scale), seed + 3, campus.WITH_QUIC)
    ours = replayed(capture, truth, work)
    name, suricata = _name("a quarter QUIC", truth), _suricata(capture, truth, work)
    yield _beside(name, ours, "Suricata", suricata, "4x")
    yield _beside(name + ONE_PROCESS, replayed(capture, truth, work, "--jobs", "1"), "Suricata", suricata)

    for label, mix, size in (
        ("encrypted mix", campus.ENCRYPTED, 2),
        ("all HTTP and all watched", campus.ALL_WATCHED_HTTP, 1),
        ("64-byte packets", campus.TINY_PACKETS, 0.3),
    ):
        truth = campus.write_campus(capture, int(size * GIGABYTE * scale), seed + 4, mix)
        name, ours = _name(label, truth), replayed(capture, truth, work)
        whole_heads = mix is not campus.TINY_PACKETS  # httpry reads no head that spans packets
        yield _beside(name, ours, "httpry", _httpry(capture, truth if whole_heads else None, work))
        yield _beside(name, ours, "Suricata", _suricata(capture, truth, work))

    half_open = int(5_000_000 * scale)
    ours = replayed(capture, campus.write_flood(capture, half_open, seed + 5), work)
    name = f"Replay, {half_open:,} half-open connections among real ones"
    yield Figure(name, ours.seconds, "s", ours.peak_mb, target="under 1 GB, no record lost")
    capture.unlink()
