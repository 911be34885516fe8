"""The website reports and the cube, over a year of a shop's page views: 10 million at scale 1.

The records are generated straight into spool files. Sessions have four views on average; a million
visitors, 20,000 pages, 15,000 products, 1,500 cities, 300 referring sites and the queries are all
long-tailed. Each next page is drawn without regard to the last, which is the worst case for `paths`.
Every command is timed as a whole process over all the days, with the start of the embedded database,
best of three, and its totals are checked against the generator's. The peer of `traffic` is the same
question as one window query on the table of events, which runs once.
"""

import json
import os
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import islice, pairwise
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import zstandard
from numpy.typing import NDArray

from analyzer.database.connection import connect
from benchmarks.harness import BIN, Figure, check, fastest, timed

_FIRST_DAY = date(2025, 1, 1)
_DAYS = 365
_VIEWS = 10_000_000
_MEAN_SESSION = 4
_LONGEST_SESSION = 40  # views, at most 90 s apart: no session reaches midnight
_STEPS = {
    "home": 0.12,
    "category": 0.2,
    "product": 0.4,
    "": 0.13,
    "search": 0.07,
    "cart": 0.06,
    "payment": 0.02,
}
_COUNTRIES = ["CN", "US", "KR", "GB", "DE", "JP", "FR", "AU", "CA", "IN", "BR", "SG"]
_REFERRERS = [
    "",
    "www.google.com",
    "www.baidu.com",
    "t.co",
    "chatgpt.com",
    *(f"site{n}.example" for n in range(295)),
]
_AGENTS = [
    (device, browser)
    for browser in ("Chrome", "Safari", "Edge", "Firefox")
    for device in ("mobile", "desktop")
]
_HEAD = '{"v":1,"key":"0123abcd","source":"log","basis":"address","set":"site","platform":"shop.example.com",'
_HEAD += '"host":"shop.example.com","method":"GET","status":200,"bytes":20000'
_PLAIN_TRAFFIC = """
WITH marked AS (
    SELECT time::date AS day, visitor, coalesce(time - lag(time) OVER theirs >= '30 minutes', true) AS first,
        coalesce(lead(time) OVER theirs - time >= '30 minutes', true) AS last
    FROM events WHERE NOT robot AND status = 200 WINDOW theirs AS (PARTITION BY visitor ORDER BY time)
)
SELECT day::text, count(*) FILTER (WHERE first), count(*), count(DISTINCT visitor),
    count(*) FILTER (WHERE first AND last)
FROM marked GROUP BY day ORDER BY day"""

Rows = list[dict[str, Any]]


class Shop:
    """Writes days of page views, and keeps the true totals."""

    def __init__(self, scale: float, seed: int) -> None:
        self.chance = np.random.default_rng(seed)
        self.daily_sessions = max(round(_VIEWS * scale / _DAYS / _MEAN_SESSION), 1)
        self.visitors = max(round(1_000_000 * scale), 4 * self.daily_sessions)
        self.truth: Counter[str] = Counter()
        self.seen: set[int] = set()

    def _long_tail(self, choices: int, count: int) -> NDArray[np.int64]:
        """The nth choice comes about 1/n as often as the first."""
        return (np.float64(choices + 1) ** self.chance.random(count)).astype(np.int64) - 1

    def write_day(self, file: Any, day: date, sessions: int, hours: float = 22) -> None:
        chance = self.chance
        # Nobody comes twice in a day, so that the sessions are known without cutting them.
        drawn = (self.visitors * chance.random(2 * sessions) ** 2).astype(np.int64)
        visitors = chance.permutation(np.unique(drawn))[:sessions].tolist()
        sessions = len(visitors)
        lengths = np.minimum(chance.geometric(1 / _MEAN_SESSION, sessions), _LONGEST_SESSION).tolist()
        views = sum(lengths)
        steps = chance.choice(list(_STEPS), views, p=list(_STEPS.values())).tolist()
        pages = zip(
            steps,
            self._long_tail(15_000, views).tolist(),
            chance.integers(1, 90, views).tolist(),
            strict=True,
        )
        starts = (chance.random(sessions) * hours * 3600).astype(int).tolist()
        places, referrers = (self._long_tail(count, sessions).tolist() for count in (1500, len(_REFERRERS)))
        lines: list[tuple[int, str]] = []
        for visitor, length, second, place, referrer in zip(
            visitors, lengths, starts, places, referrers, strict=True
        ):
            who, came = self._session(visitor, length, place, referrer)
            taken = list(islice(pages, length))
            self._count_steps(taken)
            for step, number, pause in taken:
                clock = f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"
                lines.append(
                    (second, f'"time":"{day}T{clock}Z",{who}{came},{self._page(step, number, second)}')
                )
                second, came = second + pause, ',"referrer":"shop.example.com/"'
        lines.sort()
        ids = chance.bytes(16 * views).hex()
        text = "".join(
            [f'{_HEAD},"id":"{ids[32 * n : 32 * n + 32]}",{line}}}\n' for n, (_, line) in enumerate(lines)]
        )
        file.write(text.encode())
        self.truth.update(steps)
        self.truth.update(sessions=sessions, views=views, bounces=lengths.count(1))
        self.seen.update(visitors)

    def _session(self, visitor: int, length: int, place: int, referrer: int) -> tuple[str, str]:
        device, browser = _AGENTS[visitor % len(_AGENTS)]
        country = _COUNTRIES[place % len(_COUNTRIES)]
        who = (
            f'"visitor":"{visitor * 0x9E3779B97F4A7C15 % 2**64:016x}","device":"{device}","browser":"{browser}",'
            f'"country":"{country}","province":"Province {place % 240}","city":"City {place}"'
        )
        came = f',"referrer":"{_REFERRERS[referrer]}"' if referrer else ""
        if referrer % 10 == 7:
            came += f',"campaign":"sale {referrer}","campaign_source":"news","campaign_medium":"email"'
            self.truth["campaign sessions"] += 1
        if country == "CN":
            self.truth["CN sessions"] += 1
            self.truth["CN views"] += length
        return who, came

    def _count_steps(self, taken: list[tuple[str, int, int]]) -> None:
        products = [number for step, number, _ in taken if step == "product"]
        self.truth["saw a product"] += bool(products)
        self.truth["first product"] += products.count(0)
        self.truth["home twice"] += sum(a[0] == b[0] == "home" for a, b in pairwise(taken))

    @staticmethod
    def _page(step: str, number: int, second: int) -> str:
        if step == "search":
            query = f"thing{number} kind{number * second % 97 if number > 100 else 0}"
            return f'"action":"search","step":"search","url":"/search","query":"{query}"'
        if step in ("product", "cart"):
            url = f"/product/{number}" if step == "product" else "/cart"
            return f'"action":"page","step":"{step}","url":"{url}","product":"{number}"'
        if not step:
            return f'"action":"page","url":"/guides/{number % 4500}"'
        url = {"home": "/", "payment": "/checkout/payment"}.get(step) or f"/category/{number % 500}"
        return f'"action":"page","step":"{step}","url":"{url}"'


def _total(column: str) -> Callable[[Rows], int]:
    return lambda rows: sum(row[column] for row in rows)


def _questions(shop: Shop) -> list[tuple[str, Callable[[Rows], int], int]]:
    """Each command, a figure of its answer, and what that must be."""
    truth = shop.truth
    return [
        ("report traffic --by year", _total("visitors"), len(shop.seen)),
        ("report pages", lambda rows: next(r["page_views"] for r in rows if r["page"] == "/"), truth["home"]),
        ("report channels", _total("sessions"), truth["sessions"]),
        ("report campaigns", _total("sessions"), truth["campaign sessions"]),
        ("report geography", _total("page_views"), truth["views"]),
        ("report products", lambda rows: rows[0]["views"], truth["first product"]),
        (
            "report paths",
            lambda rows: next(r["moves"] for r in rows if r["page"] == r["next_page"] == "/"),
            truth["home twice"],
        ),
        ("report funnel", lambda rows: rows[0]["sessions"], truth["saw a product"]),
        ("report retention", lambda rows: sum(r["visitors"] for r in rows if r["week"] == 0), len(shop.seen)),
        (
            "cube --by month,channel --where country=CN",
            lambda rows: rows[-1]["sessions"],
            truth["CN sessions"],
        ),
        ("cube --by country,device,weekday", lambda rows: rows[-1]["bounces"], truth["bounces"]),
        ("cube --by month,section", lambda rows: rows[-1]["page_views"], truth["views"]),
        ("cube --by hour,step --where country=CN", lambda rows: rows[-1]["page_views"], truth["CN views"]),
    ]


def run(work: Path, scale: float, seed: int) -> Iterator[Figure]:
    shop = Shop(scale, seed)
    work /= "clickstream"
    shutil.rmtree(work, ignore_errors=True)
    spool = work / "spool"
    spool.mkdir(parents=True)
    for number in range(_DAYS):
        with zstandard.open(spool / f"{number:03}.jsonl.zst", "wb", zstandard.ZstdCompressor(1)) as file:
            shop.write_day(file, _FIRST_DAY + timedelta(number), shop.daily_sessions)
    env = {"FOOTFALL_HOME": str(work / "home"), "FOOTFALL_DB": ""}
    size = f"{shop.truth['views'] / 1e6:.3g} million page views"
    loaded = timed([BIN / "analyzer", "ingest", spool], env)
    events = shop.truth["views"]
    what = f"Ingest of {size}, with sessions and totals"
    yield Figure(what, events / loaded.seconds, "events/s", loaded.peak_mb, target="at least 150,000")
    _, [(stored_bytes,)] = _asked(work / "home", "SELECT pg_database_size(current_database())")
    yield Figure(f"The database, {size}", stored_bytes / events, "bytes an event", target="at most 400")

    traffic = fastest([BIN / "analyzer", "report", "traffic", "--format", "json"], env=env)
    plain_seconds, plain_rows = _asked(work / "home", _PLAIN_TRAFFIC)
    figures = ("day", "sessions", "page_views", "visitors", "bounces")
    check("traffic", [tuple(row[name] for name in figures) for row in json.loads(traffic.stdout)], plain_rows)
    yield Figure(
        f"`report traffic`, {size}",
        traffic.seconds,
        "s",
        traffic.peak_mb,
        "one query on the events",
        plain_seconds,
        "under 1 s",
    )
    for words, figure, expected in _questions(shop):
        timing = fastest([BIN / "analyzer", *words.split(), "--format", "json"], env=env)
        check(words, figure(json.loads(timing.stdout)), expected)
        target = "under 2 s" if words.startswith("cube") else "under 1 s"
        yield Figure(f"`{words}`, {size}", timing.seconds, peak_mb=timing.peak_mb, target=target)

    # Five minutes of a day that is loaded already, so that the whole day's totals are made again.
    with zstandard.open(work / "late.jsonl.zst", "wb") as file:
        shop.write_day(file, _FIRST_DAY + timedelta(_DAYS - 1), shop.daily_sessions // 264 + 1, hours=1 / 12)
    late = timed([BIN / "analyzer", "ingest", work / "late.jsonl.zst"], env)
    yield Figure(
        f"Ingest of five minutes more, after {size}", late.seconds, peak_mb=late.peak_mb, target="under 2 s"
    )


def _asked(home: Path, query: str) -> tuple[float, list[Any]]:
    """The seconds that a query takes, and its rows."""
    with mock.patch.dict(os.environ, FOOTFALL_HOME=str(home)), connect() as connection:
        start = time.perf_counter()
        rows = connection.execute(query).fetchall()
        return time.perf_counter() - start, rows
