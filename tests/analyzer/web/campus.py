"""A small generated campus that gives every card something to show, strangers' text included."""

import random
from datetime import UTC, datetime, timedelta

import msgspec
import zstandard

from analyzer.clickstream.sales import load_orders
from analyzer.ingest.load import ingest
from analyzer.library.costs import load_costs
from analyzer.library.holdings import load_holdings
from analyzer.library.prices import load_prices
from analyzer.vendor.store import load_files
from collector.records.funnel import Funnel
from collector.records.health import Counters, Gauges, Health
from tests.analyzer.vendor.made_reports import REQUESTS, UNIQUE, tabular
from tests.records import hashed, record, write_spool

FIRST_DAY = datetime(2026, 3, 2, tzinfo=UTC)
SCRIPT = "<script>alert(1)</script>'\"><img src=x onerror=alert(2)>"
FORMULA = "=cmd()"
SHOP = "shop.example.com"
JOURNALS = {"0317-8471": "Soil & Water", "2049-3630": "图书馆学报", "1050-124X": SCRIPT}
QUERIES = ["soil carbon", "图书馆", "도서관", SCRIPT, FORMULA]
GROUPS = ["Physics", "Law", SCRIPT]
PAGES = [
    "/",
    "/platforms",
    "/platforms?platform=springer",
    "/platforms?platform=springer&title=1050-124X",
    "/searches",
    "/website",
    "/website/pivot",
    "/cities?wish=beach&feature=food",
    "/collectors",
    "/platforms/encrypted",
    "/renewal",
    "/renewal?platform=springer&loan_price=12",
    "/summary",
    "/website/sales",
    "/website/errors",
    "/sources",
]
SHOP_STEPS = {
    "home": "/",
    "category": "/category/tea",
    "product": "/" + SCRIPT,
    "cart": "/cart",
    "payment": "/pay",
}


def _reader(chance, time):
    number = chance.randrange(60)
    who = {"visitor": f"reader {number}", "group": GROUPS[number % 3]}
    platform = chance.choice(["springer", "springer", "wiley"])
    issn = chance.choice(list(JOURNALS))
    doi = f"10.1000/{issn}.{chance.randrange(30)}"
    yield record("search", time, query=chance.choice(QUERIES), platform=platform, **who)
    if action := chance.choice(["fulltext", "fulltext", "abstract", "denied", None]):
        yield record(action, time + timedelta(seconds=40), item=doi, issn=issn, platform=platform, **who)
    if number % 2:
        yield record("visit", time, platform="jstor", large_transfers=2, bytes=10**6, **who)
    if number % 5 == 0:
        yield record("search", time, query="beach food", set="travel", platform="wikivoyage", **who)


def _shopper(chance, time):
    who = {"visitor": f"shopper {chance.randrange(200)}", "device": chance.choice(["desktop", "mobile"])}
    who |= {"country": chance.choice(["CN", "KR"]), "province": "North", "platform": SHOP, "host": SHOP}
    referrer = chance.choice([None, "blog.example.net"])
    for number, (step, url) in enumerate(list(SHOP_STEPS.items())[: chance.randint(1, 5)]):
        yield record("page", time + timedelta(minutes=number), url=url, step=step, referrer=referrer, **who)


def _unwanted():
    shop = {"platform": SHOP, "host": SHOP, "visitor": "stray"}
    robot = {"robot": True, "robot_kind": "AI crawler", "robot_name": "GPTBot"}
    yield record("page", url="/gone" + SCRIPT, status=404, referrer="blog.example.net", **shop)
    yield record("page", url="/pay", status=502, **shop)
    yield record("page", url="/", **robot, **shop)


def _load_dealings(connection, folder):
    """A vendor's report with March's 400 requests, a price list, and orders in two currencies."""

    def saved(name, text):
        (folder / name).write_text(text)
        return folder / name

    use = [("Tide Review", REQUESTS, [300, 350, 400]), ("Tide Review", UNIQUE, [100, 100, 100])]
    months = {
        "Reporting_Period": "Begin_Date=2026-01-01; End_Date=2026-03-31",
        "Created": "2026-05-01T00:00:00Z",
    }
    report = tabular(use, headings=["Jan-2026", "Feb-2026", "Mar-2026"], platform="springer", **months)
    load_files(connection, [saved("vendor.tsv", report)])
    load_prices(
        connection, [saved("prices.csv", "ISSN,Price\n0317-8471,€6000\n2049-3630,€900\n")], "springer"
    )
    orders = """order id,date,product id,quantity,amount,currency,campaign
1,2026-03-03,tea,2,30,EUR,spring
2,2026-03-03,tea,1,15,EUR,
3,2026-03-05,pot,1,45,EUR,
4,2026-03-05,pot,1,7000,JPY,
"""
    load_orders(connection, saved("orders.csv", orders), SHOP)


def _health(days):
    """The collector is down for most of the tenth day."""
    counts = [0, 3000, 0, 1000, 5000, 600, 300, 100]
    for hour in range(24 * days):
        start = FIRST_DAY + timedelta(hours=hour)
        end = start + timedelta(hours=1)
        if not 9 * 24 + 2 < hour < 10 * 24:
            funnel = Funnel("packets", counts, [900 * count for count in counts])
            figures = {
                "counters": Counters(),
                "gauges": Gauges(["eth1"], backlog_files=2, backlog_bytes=5000),
            }
            yield Health(1, hashed(hour, 16), end, "capture", SCRIPT, start, end, funnel, 7, **figures)


def fill(connection, folder, days=21, daily=12):
    chance = random.Random(1)
    records = [record(time=7 * n, visitor="greedy", item=f"bulk {n}", platform="wiley") for n in range(60)]
    records.append(
        record(visitor="alone", group="Tiny", platform="wiley", isbn="9780306406157", database="a9h")
    )
    for day in range(days):
        for _ in range(daily):
            time = FIRST_DAY + timedelta(days=day, hours=chance.triangular(6, 23, 13))
            records += [*_reader(chance, time), *_shopper(chance, time)]
    write_spool(folder, [*records, *_unwanted()])
    (folder / "a.health.zst").write_bytes(
        zstandard.compress(msgspec.json.Encoder().encode_lines(_health(days)))
    )
    assert not ingest(connection, [folder]).problems

    titles = "".join(
        f"{title}\t{issn}\n" for issn, title in {**JOURNALS, "0378-5955": "Unread Letters"}.items()
    )
    (folder / "package.txt").write_text("publication_title\tonline_identifier\n" + titles)
    load_holdings(connection, folder / "package.txt", "springer")
    (folder / "costs.csv").write_text(
        "platform,year,cost\nSpringer,2026,€36500\nJSTOR,2026,9000\nNowhere,2026,5\n"
    )
    load_costs(connection, folder / "costs.csv")
    _load_dealings(connection, folder)
