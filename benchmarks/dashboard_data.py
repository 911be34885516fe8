"""What the dashboard and the renewal sheet need beside the events. Each part is loaded once, and kept."""

import random
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec
import zstandard

from benchmarks.clickstream import Shop
from benchmarks.harness import BIN, timed
from benchmarks.usage_data import DAYS, FIRST_DAY, PLATFORMS, TITLES, issn_of, platforms_of_titles
from benchmarks.vendor_data import TitleReport
from collector.records.funnel import Funnel
from collector.records.health import HEALTH_VERSION, HOUR, Counters, Gauges, Health, PlatformHour

LAST_DAY = FIRST_DAY + timedelta(DAYS - 1)
LARGEST = "platform-000"
JOURNALS = [number for number in range(TITLES) if number % 5]
_ORDERS = 20_000


@dataclass(frozen=True)
class Extras:
    home: Path
    scale: float
    seed: int

    @property
    def env(self) -> dict[str, str]:
        return {"FOOTFALL_HOME": str(self.home), "FOOTFALL_DB": ""}

    def add(self, *parts: Callable[["Extras", Path], None]) -> None:
        for part in parts:
            folder = self.home / "extras" / part.__name__
            if not (folder / "loaded").exists():
                print(f"loading {part.__name__.replace('_', ' ')}", file=sys.stderr, flush=True)
                folder.mkdir(parents=True, exist_ok=True)
                part(self, folder)
                (folder / "loaded").touch()

    def analyzer(self, *words: object) -> None:
        timed([BIN / "analyzer", *words], self.env)


def shop_and_health(extras: Extras, folder: Path) -> None:
    shop = Shop(extras.scale / 10, extras.seed)
    with zstandard.open(folder / "shop.jsonl.zst", "wb") as file:
        for back in range(365):
            shop.write_day(file, LAST_DAY - timedelta(back), shop.daily_sessions)
    (folder / "a.health.zst").write_bytes(zstandard.compress(msgspec.json.Encoder().encode_lines(_health())))
    extras.analyzer("ingest", folder)


def orders(extras: Extras, folder: Path) -> None:
    chance = random.Random(extras.seed)
    lines = ["order id,date,product id,quantity,amount,currency,campaign,source,medium"]
    for number in range(max(int(_ORDERS * extras.scale), 365)):
        campaign = f"sale {10 * chance.randrange(30) + 7},news,email" if number % 4 == 0 else ",,"
        for _ in range(chance.randint(1, 3)):
            product, day = int(15_001 ** chance.random()) - 1, LAST_DAY - timedelta(number % 365)
            lines.append(f"{number},{day},{product},1,{chance.randrange(5, 200)},EUR,{campaign}")
    (folder / "orders.csv").write_text("\n".join(lines))
    extras.analyzer("orders", "load", folder / "orders.csv", "--site", "shop.example.com")


def holdings_and_costs(extras: Extras, folder: Path) -> None:
    """Every journal is held on the largest platform, which is the worst case for its pages."""
    titles = "".join(f"Journal {n}\t{issn_of(n)}\n" for n in JOURNALS)
    (folder / "titles.txt").write_text("publication_title\tonline_identifier\n" + titles)
    extras.analyzer("holdings", "load", folder / "titles.txt", "--platform", LARGEST)
    costs = "".join(f"platform-{n:03},{90_000 // (n + 1)},{95_000 // (n + 1)}\n" for n in range(PLATFORMS))
    (folder / "costs.csv").write_text("platform,2025,2026\n" + costs)
    extras.analyzer("costs", "load", folder / "costs.csv")


def vendor_reports(extras: Extras, folder: Path) -> None:
    """Each platform reports its own journals for both years. The largest has list prices for its own."""
    platform_of = platforms_of_titles()
    titles = [(number, f"platform-{platform_of[number]:03}") for number in JOURNALS]
    for year in range(FIRST_DAY.year, LAST_DAY.year + 1):
        TitleReport(titles, extras.seed, year).write_tsv(folder / f"{year}.tsv")
        extras.analyzer("vendor", "load", folder / f"{year}.tsv")
    prices = "".join(f"{issn_of(n)},{500 + n % 4000}\n" for n, platform in titles if platform == LARGEST)
    (folder / "prices.csv").write_text("ISSN,Price\n" + prices)
    extras.analyzer("prices", "load", folder / "prices.csv", "--platform", LARGEST)


def _health() -> Iterator[Health]:
    counts = [0, 3000, 0, 1000, 5000, 600, 300, 100]
    funnel = Funnel("packets", counts, [900 * count for count in counts])
    for number in range(24 * DAYS):
        if number % 1000 > 5:  # an outage every six weeks
            start = datetime(FIRST_DAY.year, 1, 1, tzinfo=UTC) + number * HOUR
            platforms = [PlatformHour(start, f"platform-{n:03}", 30, 10) for n in range(PLATFORMS // 4)]
            yield Health(
                *(
                    HEALTH_VERSION,
                    f"{number:032x}",
                    start + HOUR,
                    "capture",
                    "north",
                    start,
                    start + HOUR,
                    funnel,
                ),
                platforms=platforms,
                counters=Counters(),
                gauges=Gauges(["eth1"]),
            )
