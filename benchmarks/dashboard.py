"""The dashboard on the reports' database of 50 million events. Added to it are 40,000 subscribed journals, all on the
largest platform; costs and two years of Title Reports for every platform; two years of a collector's health; and a
shop's million page views and 20,000 orders.

Each page's time is the median of five requests over loopback, from the request to the last byte, each for other
days: 30 that start on any day of a month, and twelve whole months. A write before each makes the server drop the
answers that it keeps. Then 20 users, each with days of their own, open every page in turn without a pause, while
`analyzer ingest` loads one hour's file after another. A page with a failed card counts as failed, and the overview's
headline must be the command line's figure. The commands in the last rows are each the best of three.
"""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import date, timedelta
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from urllib.request import ProxyHandler, build_opener

from analyzer.database.connection import Connection, connect
from benchmarks.dashboard_data import (
    LARGEST,
    LAST_DAY,
    Extras,
    holdings_and_costs,
    orders,
    shop_and_health,
    vendor_reports,
)
from benchmarks.harness import BIN, Figure, check, fastest, timed
from benchmarks.reports import large_database, server_of
from benchmarks.usage_data import DAYS, Campus
from collector.records.spool.writer import Spool

_USERS = 20
_RUNS = 5
_PATIENCE_SECONDS = 5  # for one row's runs together; a page that is slower than that gets fewer
_CROWD_SECONDS = 90  # after which no user opens another page
_TIMEOUT_SECONDS = 120
_PAGES = {
    "Overview": "/?",
    "Platforms": "/platforms?",
    "The largest platform": f"/platforms?platform={LARGEST}&",
    "The largest group": "/platforms?group=group-00&",
    "One title": "/platforms?platform={platform}&title={issn}&",
    "Searches": "/searches?",
    "Website": "/website?",
    "Pivot": "/website/pivot?",
    "Encrypted volume": "/platforms/encrypted?",
    "Sales": "/website/sales?",
    "Errors and robots": "/website/errors?",
    "Cities": "/cities?wish=old+town+by+a+lake&",
    "Collectors": "/collectors?",
}
_LISTS = {
    "All titles, the first 100": "/platforms?list=titles&",
    "All titles, the least used first": "/platforms?list=titles&sort=requests&",
}
_OF_PERIODS = {  # these have periods of their own
    "Summary, a month": "/summary?period=2026-11&",
    "Summary, a year": "/summary?period=2026&",
    "Renewal, all platforms": "/renewal?year=2026&",
    "Renewal, the second platform (1,800 journals)": "/renewal?platform=platform-001&loan_price=13&",
    "Renewal, the largest platform (40,000 journals)": f"/renewal?platform={LARGEST}&loan_price=13&",
    "Sources": "/sources?year=2026&",
}
_TARGET = "under 0.5 s"


class _Visit(NamedTuple):
    seconds: float
    failed: bool


def run(work: Path, scale: float, seed: int) -> Iterator[Figure]:
    extras = Extras(large_database(work, scale, seed), scale, seed)
    env = extras.env
    with (
        server_of(extras.home) as db,
        connect(db) as connection,
        _dashboard(env, work / "dashboard.log") as site,
    ):
        extras.add(shop_and_health, orders, holdings_and_costs, vendor_reports)
        title = json.loads(_get(f"{site}/api/reports/titles.json?from=2026-12&top=20"))
        journal = next(row for row in title if row["issn"])
        pages = {name: site + path.format(**journal) for name, path in _PAGES.items()}
        runs = range(1, _RUNS + 1)
        for name, url in pages.items():
            _visit(url)  # the first use of a template compiles it
            for days, dates in (("30 days", _thirty_days), ("a year", _twelve_months)):
                yield _median(connection, f"{name}, {days}", (url + dates(n) for n in runs))
        for name, path in _LISTS.items():
            yield _median(connection, f"{name}, a year", (site + path + _twelve_months(n) for n in runs))
        for name, path in _OF_PERIODS.items():
            pages[name] = site + path
            yield _median(connection, name, [site + path] * _RUNS)
        yield from _crowd(list(pages.values()), work / "dashboard-spool", Campus(scale, seed), env)
        _check_headline(site, env)
    for report in ("PR", "TR"):
        timing = fastest([BIN / "analyzer", "counter", report, "--from", "2025", "--to", "2025"], env=env)
        check(f"counter {report}", "Total_Item_Requests" in timing.stdout, True)
        what = f"`counter {report}` of a year, all platforms"
        yield Figure(what, timing.seconds, peak_mb=timing.peak_mb, target="under 2 s")
    for report in ("unused", "cost-per-use"):
        timing = fastest([BIN / "analyzer", "report", report, "--from", "2025", "--to", "2025"], env=env)
        yield Figure(
            f"`report {report}` of a year", timing.seconds, peak_mb=timing.peak_mb, target="under 1 s"
        )


def _thirty_days(number: int) -> str:
    last = LAST_DAY - timedelta(11 * number)
    return f"from={last - timedelta(29)}&to={last}"


def _twelve_months(number: int) -> str:
    end = date(2026, 12 - number, 1)
    return f"from={end.replace(year=2025)}&to={end - timedelta(1)}"


@contextmanager
def _dashboard(env: dict[str, str], log: Path) -> Iterator[str]:
    command = [str(BIN / "analyzer"), "serve", "--port", "0"]
    with log.open("w") as file, subprocess.Popen(command, env={**os.environ, **env}, stderr=file) as server:
        try:
            while not (address := re.search(r"http://[\d.:]+(?=/)", log.read_text())):
                check(f"the server's exit status (see {log})", server.poll(), None)
                time.sleep(0.05)
            yield address[0]
        finally:
            server.terminate()
            server.wait()
            sys.stderr.write(log.read_text())


def _get(url: str) -> str:
    with build_opener(ProxyHandler({})).open(url, timeout=_TIMEOUT_SECONDS) as answer:
        return str(answer.read().decode())


def _visit(url: str) -> _Visit:
    """A failure is told and counted, and the run goes on."""
    start = time.perf_counter()
    try:
        page = _get(url)
        faults = re.findall(r'empty failed".*', page) or ["it is cut short"] * ("</html>" not in page)
    except OSError as error:
        faults = [str(error)]
    if faults:
        print(f"{url} failed: {faults[0][:300]}", file=sys.stderr, flush=True)
    return _Visit(time.perf_counter() - start, bool(faults))


def _median(connection: Connection, name: str, urls: Iterable[str]) -> Figure:
    visits: list[_Visit] = []
    for url in urls:
        if sum(visit.seconds for visit in visits) < _PATIENCE_SECONDS:
            connection.execute("SELECT pg_current_xact_id()")  # which counts as a write
            visits.append(_visit(url))
    name += " (FAILED)" * any(visit.failed for visit in visits)
    return Figure(name, statistics.median(visit.seconds for visit in visits), target=_TARGET)


def _check_headline(site: str, env: dict[str, str]) -> None:
    printed = timed([BIN / "analyzer", "report", "usage", "--from", "2026", "--format", "json"], env).stdout
    shown = re.findall(r'class="value">([\d,]+)', _get(f"{site}/?from=2026"))[0]
    check("the overview's requests", shown, f"{json.loads(printed)[0]['requests']:,}")


def _crowd(urls: list[str], spool: Path, campus: Campus, env: dict[str, str]) -> Iterator[Figure]:
    def user(number: int) -> list[_Visit]:
        turn, days = number % len(urls), _thirty_days(_RUNS + 1 + number)
        return [
            _visit(url + days)
            for url in urls[turn:] + urls[:turn]
            if time.perf_counter() - start < _CROWD_SECONDS
        ]

    def ingest() -> int:
        for count, file in enumerate(files):
            if is_over.is_set():
                return count
            timed([BIN / "analyzer", "ingest", file], env)
        return len(files)

    shutil.rmtree(spool, ignore_errors=True)
    records = campus.day(DAYS - 3, int.from_bytes(os.urandom(4)))  # new each time, since the database is kept
    files, is_over = [], threading.Event()
    for hour, of_hour in groupby(records, key=lambda record: record.time.hour):
        files.append(spool / str(hour))
        with Spool(files[-1]) as writer:
            for record in of_hour:
                writer.write(record)
    with ThreadPoolExecutor(_USERS + 1) as threads:
        start, ingests = time.perf_counter(), threads.submit(ingest)
        try:
            visits = [visit for own in threads.map(user, range(_USERS)) for visit in own]
        finally:
            is_over.set()
        elapsed = time.perf_counter() - start
    times = [visit.seconds for visit in visits]
    what = f"{_USERS} users at once, {len(times)} pages beside {ingests.result()} ingests"
    yield Figure(f"{what}: median page", statistics.median(times), target="under 1 s")
    yield Figure("The same: nine in ten pages within", statistics.quantiles(times, n=10)[-1])
    yield Figure("The same: slowest page", max(times))
    yield Figure("The same: failed pages", sum(visit.failed for visit in visits), "pages", target="none")
    yield Figure("The same: rate", len(times) / elapsed, "pages/s")
