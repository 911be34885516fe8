"""`analyzer vendor load` of a year's Title Report, into an empty database.

The report has four metrics for each of 125,000 journals. Times are of the whole command, and the totals are checked.
"""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import BIN, Figure, check, timed
from benchmarks.vendor_data import TitleReport

_TITLES = 125_000


def run(work: Path, scale: float, seed: int) -> Iterator[Figure]:
    titles = int(_TITLES * scale)
    report = TitleReport([(number, "JSTOR") for number in range(titles)], seed)
    totals = report.totals()
    for kind, write in (("tsv", report.write_tsv), ("json", report.write_json), ("xlsx", report.write_xlsx)):
        write(file := work / f"TR.{kind}")
        env = {"FOOTFALL_HOME": str(work / f"vendor-{kind}"), "FOOTFALL_DB": ""}
        timed([BIN / "analyzer", "status"], env)  # makes the database
        timing = timed([BIN / "analyzer", "vendor", "load", file], env)
        rows = json.loads(timed([BIN / "analyzer", "report", "vendor", "--format", "json"], env).stdout)
        check("the totals", {row["metric"]: row["count"] for row in rows}, totals)
        shutil.rmtree(env["FOOTFALL_HOME"])
        work_done = f"`vendor load`, {4 * titles:,} rows as {kind.upper()}"
        yield Figure(work_done, timing.seconds, peak_mb=timing.peak_mb, target="under 30 s and 500 MB")
