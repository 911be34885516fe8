"""Every command on small inputs, as the best of three whole processes.

The data is the demo's. Each `analyzer` command but `--help` starts and stops the existing embedded database.
"""

from collections.abc import Iterator
from pathlib import Path

from analyzer.reports.registry import report_names
from benchmarks import campus
from benchmarks.harness import BIN, Figure, Timing, check, fastest, timed

COLLECTOR_TARGET, ANALYZER_TARGET = "under 0.2 s", "under 0.6 s"


def run(work: Path, scale: float, seed: int) -> Iterator[Figure]:
    demo = timed([BIN / "analyzer", "demo"], {"FOOTFALL_HOME": str(work / "startup")})
    yield Figure("`analyzer demo`", demo.seconds, "s", demo.peak_mb)
    home = work / "startup/demo"
    inputs = home / "inputs"
    campus.write_campus(work / "small.pcap", 2_000_000, seed, campus.Mix(quic=1, watched=0.5))
    (work / "small.log").write_text("".join((inputs / "ezproxy.log").read_text().splitlines(True)[:1000]))

    def best(program: str, *arguments: object) -> Timing:
        timing = fastest([BIN / program, *arguments], env={"FOOTFALL_HOME": str(home)})
        check(f"{program} {arguments[0]} says something", bool(timing.stdout or timing.stderr), True)
        return timing

    def figure(command: str, *arguments: object, of: str = "") -> Figure:
        program, *words = command.split()
        timing = best(program, *words, *arguments)
        target = COLLECTOR_TARGET if program == "collector" else ANALYZER_TARGET
        return Figure(f"`{command}`{of and ', ' + of}", timing.seconds, "s", timing.peak_mb, target=target)

    yield figure("collector --help")
    yield figure("collector replay", work / "small.pcap", of="2 MB")
    yield figure("collector inspect", work / "small.pcap", of="2 MB")
    proxy = ("--proxy-host", "ezproxy.example.edu")
    yield figure("collector import", work / "small.log", *proxy, of="1,000 lines")
    yield figure("collector templates gaps", work / "small.log", *proxy, of="1,000 lines")
    yield figure("collector templates list")
    yield figure("collector templates explain", "https://arxiv.org/abs/2403.00001")
    yield figure("collector config check", inputs / "collector.toml")
    yield figure("analyzer --help")
    first = timed([BIN / "analyzer", "ingest"], {"FOOTFALL_HOME": str(home)})
    yield Figure(
        "`analyzer ingest`, those records, one run", first.seconds, "s", first.peak_mb, target=ANALYZER_TARGET
    )
    yield figure("analyzer status")
    yield figure("analyzer holdings load", inputs / "holdings.csv")
    yield figure("analyzer costs load", inputs / "costs.csv")
    yield figure("analyzer counter TR")
    yield figure("analyzer cube --by month,channel")
    yield figure("analyzer cities search", "quiet beaches")
    yield figure("analyzer cities match")
    reports = {name: best("analyzer", "report", name) for name in report_names()}
    name = max(reports, key=lambda name: reports[name].seconds)
    slowest = f"`analyzer report {name}`, the slowest of {len(reports)}"
    yield Figure(slowest, reports[name].seconds, "s", reports[name].peak_mb, target=ANALYZER_TARGET)
