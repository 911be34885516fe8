"""A live collector for twenty minutes, at 100 records a second, with a reload every minute.

tcpreplay sends ever new connections at an even rate across a veth pair: a third HTTP and the rest TLS, half of them to
watched hosts. Memory is that of all its processes, with the 128 MB ring; the first half of the run fills its caches.
The spool is flushed and rotated as by default, and its size includes the health files. The records are checked.
"""

import signal
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import campus
from benchmarks.harness import Figure, check
from benchmarks.live import CAMPUS_RANGES, start_collector
from benchmarks.replay import spooled_counts
from benchmarks.testbed import memory_mb, two_hosts

RECORDS_A_SECOND = 100
MIX = campus.Mix(udp=0, watched=0.5, largest_transfer=2000)
SIZE_FOR_A_RECORD = 1900  # asked of the generator; about 1.7 connections
SAMPLES = 200
SAMPLES_BETWEEN_RELOADS = 10


def run(work: Path, scale: float, seed: int) -> Iterator[Figure]:
    capture = work / "soak.pcap"
    truth = campus.write_campus(capture, int(1200 * scale * RECORDS_A_SECOND * SIZE_FOR_A_RECORD), seed, MIX)
    seconds = truth.records.total() / RECORDS_A_SECOND
    memory = []
    with two_hosts() as bed:
        bed.adopt(*CAMPUS_RANGES)
        collector = start_collector(bed, work)
        pace = ("--timer=nano", f"--pps={truth.packets / seconds:.0f}", "--pps-multi=50")
        sender = bed.sender.start(
            "tcpreplay", "--no-flow-stats", "--intf1=span0", *pace, capture, log=work / "sender.log"
        )
        for sample in range(1, SAMPLES + 1):
            time.sleep(seconds / SAMPLES)
            memory.append(sum(map(memory_mb, collector.pids())))
            if sample % SAMPLES_BETWEEN_RELOADS == 0:
                collector.process.send_signal(signal.SIGHUP)
        sender.communicate(timeout=seconds + 60)
        summary = collector.stop()
    capture.unlink()
    check("drops and restarts", (summary["kernel_drops"], summary["worker_restarts"]), (0, 0))
    check("records", spooled_counts(work / "spool"), truth.records)
    for quarter in range(4):
        peak = max(memory[quarter * SAMPLES // 4 : (quarter + 1) * SAMPLES // 4])
        name = f"Soak, peak memory up to minute {(quarter + 1) * seconds / 240:.2g}"
        yield Figure(name, peak, "MB", target="flat" * (quarter == 3))
    size = sum(file.stat().st_size for file in (work / "spool").iterdir())
    yield Figure(
        "Spool, live at 100 records a second", size / truth.records.total(), "bytes a record", target="100"
    )
