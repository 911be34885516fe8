"""`collector capture` beside other listeners, while tcpreplay sends a campus mix across a veth pair at its top speed.

The encrypted mix is like an uplink today: about 65% TLS, 28% QUIC and 3% plain HTTP by bytes. In the campus mix a
quarter is plain HTTP. Each listener runs alone, with one reading thread and a 128 MB ring where it has the setting.
They take turns, and the best of three runs counts for each. A run of ours counts only with no drop and every record
present. httpry reads only plain HTTP, and tcpdump only filters, and writes to /dev/null.

A listener's cost is for each gigabit sent. It is the CPU time of all its processes from the first packet until it falls
idle, and the kernel's share, which is the socket's filter and copy. On veth that share falls in the sender's time,
where `perf` samples it. A twentieth as much traffic goes first, so that what a listener loads once is left out.

For a stall, the worker is stopped with SIGSTOP while 1 Gbit/s is sent, and the figure is how long the ring took to
fill. A second run stops it for nine tenths of that time, and must lose nothing.
"""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import campus, peers
from benchmarks.harness import Figure, check
from benchmarks.replay import GIGABYTE, spooled_counts
from benchmarks.testbed import Collector, Testbed, cpu_seconds, memory_mb, two_hosts, wait_until

CAMPUS_RANGES = ("198.18.0.0/15", "2001:db8::/32")
RUNS = 3
MIXES = {"encrypted mix": campus.ENCRYPTED, "campus mix": campus.CAMPUS}
TARGETS = {("encrypted mix", "tcpdump"): "1x", ("campus mix", "Suricata"): "2x"}
RING_MEGABYTES = 128
STALL_GIGABITS = 1
LONGEST_STALL_SECONDS = 20  # after 30, the supervisor replaces the worker
SAMPLE_NS = 500_000


@dataclass(frozen=True)
class Cost:
    listener_seconds: float
    kernel_seconds: float
    sending_seconds: float  # by tcpreplay's own clock
    memory_mb: float

    @property
    def seconds(self) -> float:
        return self.listener_seconds + self.kernel_seconds


def _socket_seconds(samples: Path) -> float:
    """Of the samples that were taken inside the function that filters for a ring and copies to it."""
    command = ["perf", "script", "--fields=ip,sym", f"--input={samples}"]
    stacks = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split("\n\n")
    found = sum("tpacket_rcv" in stack for stack in stacks)
    check("perf saw the kernel's share", found > 0, True)
    return found * SAMPLE_NS / 1e9


@dataclass(frozen=True)
class Traffic:
    warm_up: Path
    capture: Path
    truth: campus.Truth  # of both


def _send(bed: Testbed, traffic: Traffic, pids: list[int]) -> Cost:
    def listened() -> float:
        return sum(map(cpu_seconds, pids))

    def idle() -> bool:
        before = listened()
        time.sleep(0.2)
        return listened() - before < 0.01

    samples = traffic.capture.with_suffix(".perf")
    perf = f"perf record --quiet --no-buildid -g --event=cpu-clock:k --count={SAMPLE_NS} --output".split()
    bed.send(traffic.warm_up)
    wait_until(idle)
    start = listened()
    told = bed.send(traffic.capture, "--topspeed", "--preload-pcap", under=[*perf, samples])
    wait_until(idle)
    seconds = float(told.partition(" sent in ")[2].split()[0])
    return Cost(listened() - start, _socket_seconds(samples), seconds, sum(map(memory_mb, pids)))


def start_collector(bed: Testbed, work: Path, *options: object) -> Collector:
    shutil.rmtree(work / "spool", ignore_errors=True)
    options = ("--iface", "span0", "--out", work / "spool", *options)
    return Collector(bed.mirror, work / "collector.log", *options, env={"FOOTFALL_HOME": str(work / "home")})


def _ours(bed: Testbed, traffic: Traffic, work: Path, workers: int = 1) -> Cost:
    collector = start_collector(bed, work, "--workers", workers)
    cost = _send(bed, traffic, collector.pids())
    _check_whole(collector.stop(), traffic.truth, work)
    return cost


def _check_whole(summary: dict[str, Any], truth: campus.Truth, work: Path) -> None:
    check("drops", summary["kernel_drops"], 0)
    check("packets", summary["packets"] + summary["filtered_packets"], truth.packets)
    check("records", spooled_counts(work / "spool"), truth.records)


def _stalled(bed: Testbed, capture: Path, work: Path, ring_megabytes: int, seconds: float) -> dict[str, Any]:
    """The summary of a run whose worker stands still for that long, or until all is sent."""
    (work / "ring.toml").write_text(f"[capture]\nring_megabytes = {ring_megabytes}")
    collector = start_collector(bed, work, "--config", work / "ring.toml")
    worker = collector.pids()[1]
    os.kill(worker, signal.SIGSTOP)
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(bed.send, capture, f"--mbps={STALL_GIGABITS * 1000}")
        wait([sending], seconds)
        os.kill(worker, signal.SIGCONT)
        sending.result()
    return collector.stop()


def _longest_stall(
    bed: Testbed, capture: Path, truth: campus.Truth, work: Path, ring_megabytes: int
) -> float:
    full = _stalled(bed, capture, work, ring_megabytes, LONGEST_STALL_SECONDS)
    check("the ring overflowed", full["kernel_drops"] > 0, True)
    accounted = full["packets"] + full["kernel_drops"] + full["filtered_packets"]
    check("packets accounted for under overload", accounted, truth.packets)
    seconds: float = full["bytes"] * 8 / (STALL_GIGABITS * 1e9)
    _check_whole(_stalled(bed, capture, work, ring_megabytes, 0.9 * seconds), truth, work)
    return seconds


def _peer(bed: Testbed, traffic: Traffic, work: Path, command: list[object]) -> Cost:
    process = bed.mirror.start(*command, log=work / "peer.log")
    sockets = Path(f"/proc/{bed.mirror.pid}/net/packet")
    wait_until(lambda: len(sockets.read_text().splitlines()) > 1)
    time.sleep(1)  # for its ring and filter
    cost = _send(bed, traffic, [process.pid])
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)
    return cost


def _suricata(bed: Testbed, traffic: Traffic, work: Path) -> Cost:
    ring = {
        "interface": "span0",
        "threads": 1,
        "cluster-id": 7,
        "cluster-type": "cluster_flow",
        "use-mmap": True,
    }
    ring |= {"tpacket-v3": True, "block-size": 1 << 20, "ring-size": 80_000}
    command = peers.suricata(work / "suricata", **{"af-packet": [ring], "default-packet-size": 1518})
    cost = _peer(bed, traffic, work, [*command, "--runmode", "workers", "--af-packet=span0"])
    # What it drops makes it look cheaper, never dearer.
    check(
        "Suricata read requests",
        peers.suricata_events(work / "suricata")["http"] > traffic.truth.requests / 2,
        True,
    )
    return cost


def _httpry(bed: Testbed, traffic: Traffic, work: Path) -> Cost:
    log = work / "httpry.log"
    log.unlink(missing_ok=True)
    cost = _peer(bed, traffic, work, ["httpry", "-q", "-i", "span0", "-o", log])
    check("httpry read requests", log.read_bytes().count(b"\tGET\t") > traffic.truth.requests / 2, True)
    return cost


def _tcpdump(bed: Testbed, traffic: Traffic, work: Path) -> Cost:
    command = "tcpdump -i span0 -B 131072 -w /dev/null port 80 or port 443"
    return _peer(bed, traffic, work, [*command.split()])


def _compared(bed: Testbed, traffic: Traffic, gigabits: float, work: Path, mix: str) -> Iterator[Figure]:
    listeners = {"Footfall": _ours, "Suricata": _suricata, "httpry": _httpry, "tcpdump": _tcpdump}
    rounds = [{name: listen(bed, traffic, work) for name, listen in listeners.items()} for _ in range(RUNS)]
    best = {name: min((costs[name] for costs in rounds), key=lambda cost: cost.seconds) for name in listeners}
    ours = best.pop("Footfall")
    speed = gigabits / ours.sending_seconds
    yield Figure(f"Live, {mix}, tcpreplay's top speed, with no drop", speed, "Gbit/s", target="no loss")

    def for_gigabit(seconds: float) -> float:
        return seconds / gigabits * 1000

    for name, theirs in best.items():
        yield Figure(
            f"Live, {mix}, CPU time for a gigabit, with the kernel's share",
            *(for_gigabit(ours.seconds), "ms", ours.memory_mb, name, for_gigabit(theirs.seconds)),
            target=TARGETS.get((mix, name), ""),
        )
    for name, theirs in best.items():
        yield Figure(
            f"Live, {mix}, the same without the kernel's share",
            *(for_gigabit(ours.listener_seconds), "ms", None, name, for_gigabit(theirs.listener_seconds)),
        )
    yield Figure(f"Live, {mix}, implied rate for a core", gigabits / ours.seconds, "Gbit/s", target="10")
    two = _ours(bed, traffic, work, workers=2)
    yield Figure(f"Live, {mix}, two workers, CPU time for a gigabit", for_gigabit(two.seconds), "ms")


def run(work: Path, scale: float, seed: int) -> Iterator[Figure]:
    warm_up, capture = work / "warm-up.pcap", work / "live.pcap"
    ring_megabytes = max(1, round(RING_MEGABYTES * min(scale, 1)))  # a smaller capture must fill it too
    for name, mix in MIXES.items():
        truth = campus.write_campus(capture, int(GIGABYTE * scale), seed, mix)
        first = campus.write_campus(warm_up, int(GIGABYTE * scale / 20), seed + 1, mix)
        both = campus.Truth(*(a + b for a, b in zip(vars(first).values(), vars(truth).values(), strict=True)))
        with two_hosts() as bed:
            bed.adopt(*CAMPUS_RANGES)
            yield from _compared(bed, Traffic(warm_up, capture, both), truth.bytes * 8 / 1e9, work, name)
            yield Figure(
                f"Live, {name}, stall that a ring of {ring_megabytes} MB rides out at {STALL_GIGABITS} Gbit/s",
                _longest_stall(bed, capture, truth, work, ring_megabytes),
            )
    warm_up.unlink()
    capture.unlink()
