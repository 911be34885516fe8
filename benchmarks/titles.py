"""Titles, holdings and costs, in the database of the reports: 50 million events and 50,000 titles in use.

The holdings list those titles and as many more that nobody used; each platform, and every tenth title, has a cost.
The table of articles has 300,000 DOIs of 10,000 journals. Times are of the whole command.
"""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from stdnum import issn

from analyzer.database.connection import connect
from analyzer.usage.retitle import retitle
from benchmarks.dashboard_data import holdings_and_costs
from benchmarks.harness import BIN, Figure, check, fastest, timed
from benchmarks.reports import large_database, server_of
from benchmarks.usage_data import PLATFORMS, TITLES, issn_of, platforms_of_titles

_ARTICLES, _JOURNALS = 300_000, 10_000
_YEAR = ("--from", "2025", "--to", "2025")
_REPORTS = (
    ("titles",),
    ("items",),
    ("unused", "--doubtful", "--top", "100"),
    ("cost-per-use",),
    ("cost-per-use", "--titles"),
)


def _write(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    platforms = [f"platform-{number:03}" for number in platforms_of_titles().tolist()] * 2
    identifiers = [issn_of(n) if n % 5 else f"978{n:010}" for n in range(2 * TITLES)]
    titles = list(enumerate(zip(platforms, identifiers, strict=True)))
    tables = {
        "holdings.csv": ["title,issn,url"]
        + [f"Title {n},{identifier},https://www.{platform}.example/" for n, (platform, identifier) in titles],
        "costs.csv": ["platform,issn,year,cost"]
        + [f"platform-{n:03},,2025,9000" for n in range(PLATFORMS)]
        + [f"{platform},{identifier},2025,900" for _, (platform, identifier) in titles[1::10]],
        "articles.csv": ["doi,journal,issn"]
        + [_article(number % _JOURNALS, number) for number in range(_ARTICLES)],
    }
    for name, lines in tables.items():
        (folder / name).write_text("\n".join(lines))


def _article(journal: int, number: int) -> str:
    digits = f"{9_000_000 + journal}"
    return f"10.1007/s{journal:05}-025-{number}-1,Journal {journal},{digits}{issn.calc_check_digit(digits)}"


def run(work: Path, scale: float, seed: int) -> Iterator[Figure]:
    home, folder = large_database(work, scale, seed), work / "titles"
    env = {"FOOTFALL_HOME": str(home), "FOOTFALL_DB": ""}
    _write(folder)
    (home / "templates").mkdir(exist_ok=True)
    templates = [home / "templates" / f"platform-{number:03}.toml" for number in range(PLATFORMS)]
    for path in templates:
        path.write_text(f'name = "{path.stem}"\nhosts = ["www.{path.stem}.example"]\n')
    _forget_lists(home)
    try:
        for command, file in (
            ("holdings", "holdings.csv"),
            ("costs", "costs.csv"),
            ("titles", "articles.csv"),
        ):
            timing = timed([BIN / "analyzer", command, "load", folder / file], env)
            yield Figure(f"`{command} load`", timing.seconds, peak_mb=timing.peak_mb)
        check("the stems learned", f"{_JOURNALS:,} DOI stems" in timing.stderr, True)
        for report in _REPORTS:
            timing = fastest([BIN / "analyzer", "report", *report, *_YEAR, "--format", "json"], env=env)
            check(f"rows of report {report[0]}", bool(json.loads(timing.stdout)), True)
            yield Figure(
                f"`report {' '.join(report)}`", timing.seconds, peak_mb=timing.peak_mb, target="under 1 s"
            )
    finally:  # other benchmarks share the database
        for path in templates:
            path.unlink()
        _forget_lists(home)


def _forget_lists(home: Path) -> None:
    with server_of(home) as url, connect(url) as connection, connection.transaction():
        connection.execute("TRUNCATE holdings, holding_keys, costs, articles, publications")
        retitle(connection)
    shutil.rmtree(home / "extras" / holdings_and_costs.__name__, ignore_errors=True)
