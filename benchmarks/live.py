"""`collector capture` beside other listeners, while tcpreplay sends the campus mix across a veth pair at its top speed.

Each listener runs alone, with one reading thread and a 128 MB ring where it has the setting. Its cost is the CPU time
of all its processes from the first packet until it falls idle, for each gigabit sent; the best of three counts. A run
of ours counts only with no drop and every record present. On veth the kernel filters and copies in the sender's time,
so the rate for a core is given both without that and with what our socket adds to the sender's CPU time. httpry reads
only plain HTTP, and tcpdump only filters.
"""

import os
import resource
import shutil
import signal
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks import campus, peers
from benchmarks.harness import Figure, check
from benchmarks.replay import GIGABYTE, spooled_counts
from benchmarks.testbed import Collector, Testbed, cpu_seconds, memory_mb, two_hosts, wait_until

CAMPUS_RANGES = ("198.18.0.0/15", "2001:db8::/32")
RUNS = 3


@dataclass(frozen=True, order=True)
class Cost:
    listener_seconds: float
    sender_seconds: float
    sending_seconds: float  # by tcpreplay's own clock
    memory_mb: float


def _send(bed: Testbed, capture: Path, pids: list[int]) -> Cost:
    def listened() -> float:
        return sum(map(cpu_seconds, pids))

    def idle() -> bool:
        before = listened()
        time.sleep(0.2)
        return listened() - before < 0.01

    def children() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    wait_until(idle)
    start, sender = listened(), children()
    told = bed.send(capture, "--topspeed", "--preload-pcap")
    sender = children() - sender
    wait_until(idle)
    seconds = float(told.partition(" sent in ")[2].split()[0])
    return Cost(listened() - start, sender, seconds, sum(map(memory_mb, pids)))


def start_collector(bed: Testbed, work: Path, *options: object) -> Collector:
    shutil.rmtree(work / "spool", ignore_errors=True)
    options = ("--iface", "span0", "--out", work / "spool", *options)
    return Collector(bed.mirror, work / "collector.log", *options, env={"FOOTFALL_HOME": str(work / "home")})


def _ours(bed: Testbed, capture: Path, truth: campus.Truth, work: Path, workers: int = 1) -> Cost:
    collector = start_collector(bed, work, "--workers", workers)
    cost = _send(bed, capture, collector.pids())
    summary = collector.stop()
    check("drops", summary["kernel_drops"], 0)
    check("packets", summary["packets"] + summary["filtered_packets"], truth.packets)
    check("records", spooled_counts(work / "spool"), truth.records)
    return cost


def _overloaded(bed: Testbed, capture: Path, truth: campus.Truth, work: Path) -> int:
    """With the worker stopped and a small ring. Returns the packets that nothing accounts for."""
    (work / "small.toml").write_text("[capture]\nring_megabytes = 1")
    collector = start_collector(bed, work, "--config", work / "small.toml")
    os.kill(collector.pids()[1], signal.SIGSTOP)
    bed.send(capture)
    os.kill(collector.pids()[1], signal.SIGCONT)
    summary = collector.stop()
    check("it was overloaded", summary["kernel_drops"] > 0, True)
    return int(truth.packets - summary["packets"] - summary["kernel_drops"] - summary["filtered_packets"])


def _peer(bed: Testbed, capture: Path, work: Path, command: list[object]) -> Cost:
    process = bed.mirror.start(*command, log=work / "peer.log")
    sockets = Path(f"/proc/{bed.mirror.pid}/net/packet")
    wait_until(lambda: len(sockets.read_text().splitlines()) > 1)
    time.sleep(1)  # for its ring and filter
    cost = _send(bed, capture, [process.pid])
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)
    return cost


def _suricata(bed: Testbed, capture: Path, truth: campus.Truth, work: Path) -> Cost:
    ring = {
        "interface": "span0",
        "threads": 1,
        "cluster-id": 7,
        "cluster-type": "cluster_flow",
        "use-mmap": True,
    }
    ring |= {"tpacket-v3": True, "block-size": 1 << 20, "ring-size": 80_000}
    command = peers.suricata(work / "suricata", **{"af-packet": [ring], "default-packet-size": 1518})
    cost = _peer(bed, capture, work, [*command, "--runmode", "workers", "--af-packet=span0"])
    # What it drops makes it look cheaper, never dearer.
    check(
        "Suricata read requests", peers.suricata_events(work / "suricata")["http"] > truth.requests / 2, True
    )
    return cost


def _httpry(bed: Testbed, capture: Path, truth: campus.Truth, work: Path) -> Cost:
    log = work / "httpry.log"
    log.unlink(missing_ok=True)
    cost = _peer(bed, capture, work, ["httpry", "-q", "-i", "span0", "-o", log])
    check("httpry read requests", log.read_bytes().count(b"\tGET\t") > truth.requests / 2, True)
    return cost


def _tcpdump(bed: Testbed, capture: Path, truth: campus.Truth, work: Path) -> Cost:
    command = "tcpdump -i span0 -B 131072 -w /dev/null port 80 or port 443"
    return _peer(bed, capture, work, [*command.split()])


def run(work: Path, scale: float, seed: int) -> Iterator[Figure]:
    capture = work / "live.pcap"
    truth = campus.write_campus(capture, int(2 * GIGABYTE * scale), seed)
    gigabits = truth.bytes * 8 / 1e9
    with two_hosts() as bed:
        bed.adopt(*CAMPUS_RANGES)
        alone = min(_send(bed, capture, []).sender_seconds for _ in range(RUNS))
        runs = [_ours(bed, capture, truth, work) for _ in range(RUNS)]
        ours = min(runs)
        speed = gigabits / min(cost.sending_seconds for cost in runs)
        yield Figure("Live, tcpreplay's top speed, with no drop", speed, "Gbit/s", target="no loss")
        for name, peer in (("Suricata", _suricata), ("httpry", _httpry), ("tcpdump", _tcpdump)):
            theirs = min(peer(bed, capture, truth, work) for _ in range(RUNS))
            yield Figure(
                "Live, CPU time for a gigabit",
                ours.listener_seconds / gigabits * 1000,
                "ms",
                ours.memory_mb,
                name,
                theirs.listener_seconds / gigabits * 1000,
                "2x" if name == "Suricata" else "",
            )
        kernel = max(0, min(cost.sender_seconds for cost in runs) - alone)
        yield Figure("Live, implied rate for a core", gigabits / ours.listener_seconds, "Gbit/s", target="10")
        with_kernel = gigabits / (ours.listener_seconds + kernel)
        yield Figure("Live, the same with the kernel's filter and copy", with_kernel, "Gbit/s")
        two = _ours(bed, capture, truth, work, workers=2)
        yield Figure(
            "Live, two workers, CPU time for a gigabit", two.listener_seconds / gigabits * 1000, "ms"
        )
        check("packets unaccounted for under overload", _overloaded(bed, capture, truth, work), 0)
    capture.unlink()
