"""Importing logs, beside GoAccess.

The two large logs have 2 million lines in the combined format, over a week, and four fifths of them are
assets. The website's has 200,000 pages of falling popularity, with searches, campaigns and referrers. The
proxy's is made from the examples of the library templates, with new numbers in each URL, so that a cache of
URLs does not help. GoAccess writes its JSON report, on one processor, which is all that version 1.7 can use;
the import is timed both as it runs by default and held to one process. The pipeline adds `analyzer ingest`
into an empty embedded database and `analyzer report platforms`. Each format is then read from 200,000 lines in
one process, start-up included. Each time is the better of two runs, for GoAccess as for Footfall, except that of
`rebuild`. Every run's lines, records and totals are checked against the generator's.
"""

import gzip
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import BIN, Figure, Timing, check, timed
from benchmarks.log_data import ASSETS_PER_PAGE, EZPROXY_FORMAT, PROXY, PROXY_FORMATS, SITE, write_log

LARGE_PAGES = 400_000
FORMAT_PAGES = 40_000
SMALL_PAGES = 20
RUNS = 2
LINES_PER_PAGE = ASSETS_PER_PAGE + 1
FORMATS = {
    "common": "common",
    "combined": "combined",
    "combined-vhost": "combined with virtual hosts",
    "ezproxy": "EZproxy format string with rewritten hosts",
    "squid": "Squid native",
    "w3c": "W3C extended",
    "nginx-json": "nginx JSON",
    "caddy": "Caddy JSON",
    "ga4": "GA4 BigQuery rows",
}


def run(work: Path, scale: float, seed: int) -> Iterator[Figure]:
    pages = max(SMALL_PAGES, int(LARGE_PAGES * scale))
    lines = f"{pages * LINES_PER_PAGE:,} lines"
    log = work / "access.log"
    for log_format, whose in (("combined", "a website's"), ("proxy-combined", "a proxy's")):
        write_log(log, log_format, pages, seed)
        peer = min((_goaccess(log, pages) for _ in range(RUNS)), key=lambda timing: timing.seconds)
        for how, options, target in ((" in one process", ["--jobs", "1"], ""), ("", [], "5x")):
            timing = _import(log, log_format, pages, *options)
            what = f"Import {whose} log of {lines}{how}"
            yield Figure(
                what, timing.seconds, "s", timing.peak_mb, "GoAccess", peer.seconds, target, timing.cores
            )
        homes = [work / f"home-{log_format}-{number}" for number in range(RUNS)]
        loads = [_load_and_report(work, home, log_format, pages) for home in homes]
        steps = [timing, *min(loads, key=lambda load: sum(step.seconds for step in load))]
        seconds, peak_mb = sum(step.seconds for step in steps), max(step.peak_mb for step in steps)
        what = f"Import, ingest and report {whose} log of {lines}"
        yield Figure(what, seconds, "s", peak_mb, "GoAccess", peer.seconds, "3x", timing.cores)
        timing = timed([BIN / "analyzer", "rebuild"], {"FOOTFALL_HOME": str(homes[0])})
        what = f"Then `rebuild` those {pages:,} events"
        yield Figure(what, pages / timing.seconds, "events/s", timing.peak_mb, target="at least 150,000")

    pages = max(SMALL_PAGES, int(FORMAT_PAGES * scale))
    for log_format, name in FORMATS.items():
        write_log(log, log_format, pages, seed)
        yield _rate(f"Import {name}", _import(log, log_format, pages, "--jobs", "1"), pages)
        if log_format == "combined":
            packed = work / "access.log.gz"
            packed.write_bytes(gzip.compress(log.read_bytes(), 6))
            yield _rate(f"Import {name}, gzipped", _import(packed, log_format, pages, "--jobs", "1"), pages)
    for log_format, whose in (("combined", "a website's"), ("proxy-combined", "a proxy's")):
        write_log(log, log_format, SMALL_PAGES, seed)
        timing = _import(log, log_format, SMALL_PAGES)
        what = f"Import {whose} log of {SMALL_PAGES * LINES_PER_PAGE} lines"
        yield Figure(what, timing.seconds, "s", timing.peak_mb, target="under 0.2 s")
    yield _nightly(work, scale, seed)


def _nightly(work: Path, scale: float, seed: int) -> Figure:
    """Old days are known by their place on disk and never opened, so small ones serve."""
    folder, pages = work / "year", max(SMALL_PAGES, int(FORMAT_PAGES * scale))
    folder.mkdir(exist_ok=True)
    write_log(work / "days.log", "proxy-combined", 364 * 2, seed + 1)
    lines = (work / "days.log").read_bytes().splitlines(keepends=True)
    for day in range(364):
        old = folder / f"access.log.{day}.gz"
        old.write_bytes(gzip.compress(b"".join(lines[day::364])))
        os.utime(old, (day, day))
    command = [BIN / "collector", "import", "--json"]
    env = {"FOOTFALL_HOME": str(work / "home-nightly")}
    timed([*command, folder], env)
    write_log(folder / "access.log", "proxy-combined", pages, seed)
    alone = timed([*command, folder / "access.log", "--out", work / "spool-alone"], env)
    nightly = timed([*command, folder], env)
    summary = json.loads(nightly.stdout)
    check("records and known files", (summary["records"], summary["known_files"]), (pages, 364))
    what = f"Import a year's folder with one new day of {pages * LINES_PER_PAGE:,} lines"
    return Figure(what, nightly.seconds, "s", nightly.peak_mb, "that day alone", alone.seconds, "about 1x")


def _rate(work: str, timing: Timing, pages: int) -> Figure:
    return Figure(work, pages * LINES_PER_PAGE / timing.seconds, "lines/s", timing.peak_mb)


def _import(log: Path, log_format: str, pages: int, *options: str) -> Timing:
    """The fastest run. The last leaves its records in the home's spool."""
    home = log.parent / "home"
    command = [BIN / "collector", "import", log, "--json", *options]
    if log_format == "ezproxy":
        command += ["--log-format", EZPROXY_FORMAT, "--proxy-host", PROXY]
    elif log_format not in PROXY_FORMATS:
        command += ["--site", SITE]
    timings = []
    for _ in range(RUNS):
        shutil.rmtree(home / "spool", ignore_errors=True)
        timings.append(timed(command, {"FOOTFALL_HOME": str(home)}))
        summary = json.loads(timings[-1].stdout)
        found = summary["lines"], summary["unreadable"], summary["records"]
        check(f"{log_format}: lines, unreadable lines and records", found, (pages * LINES_PER_PAGE, 0, pages))
    return min(timings, key=lambda timing: timing.seconds)


def _goaccess(log: Path, pages: int) -> Timing:
    report = log.parent / "goaccess.json"
    timing = timed(
        ["goaccess", log, "--log-format=COMBINED", "--no-progress", "--no-global-config", "-o", report]
    )
    totals = json.loads(report.read_bytes().decode(errors="replace"))["general"]
    check("GoAccess's valid requests", totals["valid_requests"], pages * LINES_PER_PAGE)
    return timing


def _load_and_report(work: Path, home: Path, log_format: str, pages: int) -> list[Timing]:
    """The database is made beforehand: that happens once in an installation's life."""
    env = {"FOOTFALL_HOME": str(home)}
    report = "platforms" if log_format in PROXY_FORMATS else "traffic"
    timed([BIN / "analyzer", "report", report], env)
    steps = [
        timed([BIN / "analyzer", "ingest", work / "home" / "spool"], env),
        timed([BIN / "analyzer", "report", report, "--format", "json"], env),
    ]
    rows = json.loads(steps[1].stdout)
    if report == "traffic":
        check("page views", sum(row["page_views"] for row in rows), pages)
    else:
        check(
            "the report has use",
            sum(row["investigations"] + row["searches"] for row in rows) > pages / 2,
            True,
        )
    return steps
