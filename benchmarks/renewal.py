"""The vendors' figures beside ours, in the database of the reports: 50 million events.

Each platform has Title Reports of its own journals for two years. The largest has 6,900 journals with list prices,
and 40,000 subscribed. For the last rows, the second platform's report is one of 125,000 journals, which is 500,000
rows. Times are of the whole command, the best of two.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from analyzer.database.connection import connect
from analyzer.database.sql import scalar
from benchmarks.dashboard_data import LARGEST, Extras, holdings_and_costs, vendor_reports
from benchmarks.harness import BIN, Figure, check, fastest
from benchmarks.reports import large_database, server_of
from benchmarks.vendor_data import TitleReport

_SECOND, _MOST_TITLES = "platform-001", 125_000
_OF_PLATFORMS = (("compare",), ("compare", "--by", "month"), ("alerts",), ("titles",))
_OF_TITLES = (("compare", "--titles"), ("renewal", "--loan-price", "15"))


def run(work: Path, scale: float, seed: int) -> Iterator[Figure]:
    extras = Extras(large_database(work, scale, seed), scale, seed)

    def figure(report: Sequence[str], titles: str = "", platform: str = "", target: str = "") -> Figure:
        command = [BIN / "analyzer", "report", *report, "--from", "2025", "--to", "2025", "--format", "json"]
        timing = fastest(command + ["--platform", platform] * bool(platform), 2, extras.env)
        check(f"rows of {report[0]}", report == ("alerts",) or bool(json.loads(timing.stdout)), True)
        name = f"`report {' '.join(report)}`" + f", {titles}" * bool(titles)
        return Figure(name, timing.seconds, peak_mb=timing.peak_mb, target=target)

    with server_of(extras.home) as url, connect(url) as connection:
        extras.add(holdings_and_costs, vendor_reports)
        yield from (figure(report, target="under 0.5 s") for report in _OF_PLATFORMS)
        yield from (figure(report, "1,800 journals", _SECOND, "under 0.5 s") for report in _OF_TITLES)
        yield from (figure(report, "the largest platform", LARGEST) for report in _OF_TITLES)
        titles = [(number, _SECOND) for number in range(int(_MOST_TITLES * scale))]
        TitleReport(titles, seed).write_tsv(work / "most-titles.tsv")
        extras.analyzer("vendor", "load", work / "most-titles.tsv")
        try:
            yield from (figure(report, f"{len(titles):,} journals", _SECOND) for report in _OF_TITLES)
        finally:  # other benchmarks share the database
            extras.analyzer("vendor", "remove", scalar(connection, "SELECT max(id) FROM vendor_reports"))
