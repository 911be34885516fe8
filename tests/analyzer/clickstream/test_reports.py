import json
from datetime import date
from decimal import Decimal

import pytest

from analyzer.clickstream.cube import cube, drilled, parse_where
from analyzer.clickstream.model import FACTS
from analyzer.clickstream.sales import load_orders, load_products
from analyzer.database.connection import connect
from analyzer.ingest.load import ingest
from analyzer.reports.filters import Filters
from analyzer.reports.registry import find_report
from collector.common.errors import FootfallError
from tests.records import write_spool
from tests.support import run
from tests.websites import DAY, report, view

HANGZHOU = {"country": "CN", "province": "Zhejiang", "city": "Hangzhou", "device": "mobile"}
SEOUL = {"country": "KR", "province": "Seoul", "city": "Seoul", "device": "desktop"}
SALE = {"campaign": "Spring", "campaign_source": "news", "campaign_medium": "email"}
NAMES = [
    "sites",
    "traffic",
    "pages",
    "channels",
    "campaigns",
    "geography",
    "products",
    "paths",
    "funnel",
    "retention",
    "errors",
    "robots",
    "background",
]


@pytest.fixture(scope="module")
def shop_url(new_database, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    records = [
        view("/", 0, "ann", step="home", referrer="www.baidu.com", **HANGZHOU),
        view("/p/1?colour=red", 10, "ann", step="product", product="1", referrer="shop.example.com/"),
        view("/cart", 40, "ann", step="cart", product="1"),
        view("/pay", 100, "ann", step="payment"),
        view("/cart", 0, "bo", step="cart", **SEOUL, **SALE),
        view("/p/2", 20, "bo", step="product", product="2"),
        view(
            "/p/1", 14 * DAY, "ann", step="product", product="1", referrer="shop.example.com/p/2", **HANGZHOU
        ),
        view("/", 30 * DAY, "cy", platform="portal", host="www.portal.example.edu"),
    ]
    (folder / "products.csv").write_text("SKU,Name,Category,Price\n1,Tent,Camping,200\n2,Mat,Camping,30\n")
    (folder / "orders.csv").write_text(
        "order,date,sku,qty,source,campaign\nA,2026-03-02,1,1,baidu,\nA,,2,2,,\nB,2026-03-03,2,1,,spring\n"
    )
    with new_database() as url:
        with connect(url) as connection:
            ingest(connection, [write_spool(folder, records)])
            load_products(connection, folder / "products.csv", "shop")
            load_orders(connection, folder / "orders.csv", "shop.example.com")
        yield url


@pytest.fixture(scope="module")
def shop(shop_url):
    with connect(shop_url) as connection:
        connection.execute("SET default_transaction_read_only = on")
        yield connection


def test_traffic(shop):
    figures = ("sessions", "page_views", "visitors", "bounces")
    days = report(shop, "traffic", "day", *figures)
    assert days[:2] == [(date(2026, 3, 2), 2, 6, 2, 0), (date(2026, 3, 3), None, None, None, None)]
    assert report(shop, "traffic", "period", *figures, by="month") == [
        ("2026-03", 3, 7, 2, 1),
        ("2026-04", 1, 1, 1, 1),
    ]
    assert report(shop, "traffic", *figures, site="https://portal.example.edu/") == [(1, 1, 1, 1)]
    assert report(shop, "traffic", *figures, from_="2026-03-10", total=1) == [(2, 2, 2, 2)]


def test_pages(shop):
    figures = ("page", "page_views", "entries", "exits")
    assert report(shop, "pages", *figures, "seconds_on_page", top=2) == [
        ("/cart", 2, 1, 0, 40),
        ("/p/1", 2, 1, 1, 30),
    ]
    assert report(shop, "pages", *figures, under="p/") == [("/p/1", 2, 1, 1), ("/p/2", 1, 0, 1)]
    assert report(shop, "pages", *figures, depth=1, top=1) == [("/p", 3, 1, 2)]
    tree = shop.execute("SELECT path, parent FROM pages WHERE path LIKE '/p%' ORDER BY path").fetchall()
    assert tree == [("/p", "/"), ("/p/1", "/p"), ("/p/2", "/p"), ("/pay", "/")]


def test_paths(shop):
    assert report(shop, "paths", "next_page", "moves", "share", page="/cart") == [
        ("/p/2", 1, 0.5),
        ("/pay", 1, 0.5),
    ]


def test_channels_and_campaigns(shop):
    assert report(shop, "channels", "channel", "sessions", "conversions", "orders", "revenue") == [
        ("direct", 2, 0, 0, 0),
        ("search", 1, 1, 1, 260),
        ("email", 1, 0, 0, 0),
        ("unknown", 0, 0, 1, 30),
    ]
    assert report(shop, "channels", "referrer", channel="Search", top=1) == [("baidu.com",)]
    assert report(shop, "campaigns", "campaign", "sessions", "page_views", "revenue") == [
        ("spring", 1, 2, 30)
    ]


def test_geography(shop):
    assert report(shop, "geography", "country", "sessions") == [("CN", 2), ("unknown", 1), ("KR", 1)]
    assert report(shop, "geography", "city", "page_views", country="cn", level="city") == [("Hangzhou", 5)]


def test_products(shop):
    figures = ("views", "carts", "orders", "units", "revenue")
    assert report(shop, "products", "name", *figures) == [("Tent", 2, 1, 1, 1, 200), ("Mat", 1, 0, 2, 3, 90)]
    assert report(shop, "products", "category", "views", "revenue", categories=1) == [
        ("Camping", 3, Decimal(290))
    ]


def test_a_funnel_minds_the_order_of_its_steps(shop):
    assert report(shop, "funnel", "step", "sessions", "dropped") == [
        ("product", 3, 0),
        ("cart", 1, 2),
        ("payment", 1, 0),
    ]
    assert report(shop, "funnel", "sessions", "drop_off", steps="Cart, product") == [(2, 0), (1, 0.5)]
    with pytest.raises(FootfallError, match="--steps must list some of home"):
        report(shop, "funnel", steps="basket")


def test_a_funnel_by_channel_campaign_and_device(shop):
    assert report(shop, "funnel", "sessions", channel="Search") == [(1,)] * 3
    assert report(shop, "funnel", "sessions", campaign="SPRING") == [(1,), (0,), (0,)]
    by_device = report(shop, "funnel", "device", "sessions", split="device", steps="product,cart")
    assert by_device == [("mobile", 2), ("mobile", 1), ("desktop", 1), ("desktop", 0)]
    with pytest.raises(FootfallError, match="--channel must be one of direct"):
        report(shop, "funnel", channel="radio")


def test_retention(shop):
    assert report(shop, "retention", "cohort", "week", "visitors", "retention", site="shop") == [
        (date(2026, 3, 2), 0, 2, 1),
        (date(2026, 3, 2), 1, None, None),  # no log covers that week
        (date(2026, 3, 2), 2, 1, 0.5),
    ]
    assert report(shop, "retention", "cohort", from_="2026-03-10") == [(date(2026, 3, 30),)]


def test_retention_is_zero_in_a_covered_week_when_nobody_came_back(db, load):
    load([view("/", day * DAY, name) for day, name in [(0, "ann"), (7, "bo"), (21, "ann")]])
    assert report(db, "retention", "week", "visitors")[:4] == [(0, 1), (1, 0), (2, None), (3, 1)]


def test_an_empty_report_says_why(db, shop):
    for name in NAMES:
        assert (table := find_report(name).run(db, {})).notes and not table.rows
    assert "report sites" in find_report("traffic").run(shop, {"site": "typo"}).notes[0]
    assert cube(db, None, ["month"], {}, Filters()).notes


def test_the_cube_command(shop_url):
    done = run(
        "analyzer",
        "cube",
        "--by",
        "month,channel",
        "--where",
        "country=CN",
        "--db",
        shop_url,
        "--format",
        "json",
    )
    assert [
        (row["month"], row["channel"], row["sessions"], row["page_views"]) for row in json.loads(done.stdout)
    ] == [
        ("2026-03", "direct", 1, 1),
        ("2026-03", "search", 1, 4),
        ("2026-03", "(all)", 2, 5),
        ("(all)", "(all)", 2, 5),
    ]


@pytest.mark.parametrize("fact", FACTS)
def test_every_dimension_splits_the_whole_of_its_fact(shop, fact):
    measures = list(FACTS[fact].measures)
    (whole,) = cube(shop, fact, [], {}, Filters(), measures).rows
    for name in FACTS[fact].dimensions:
        *parts, total = cube(shop, fact, [name], {}, Filters(), measures).rows
        assert total[1:] == whole
        assert sum(part[1] for part in parts) == whole[0]
        for part in (parts[0], parts[-1]):
            assert cube(shop, fact, [], {name: [part[0].upper()]}, Filters(), measures).rows == [part[1:]]


def test_the_cube_lists_its_dimensions():
    rows = json.loads(run("analyzer", "cube", "--list", "--format", "json").stdout)
    country = {
        "name": "country",
        "kind": "dimension",
        "facts": ["sessions", "page_views"],
        "drills_to": "province",
    }
    assert country in rows


def test_drilling_down(shop):
    into = parse_where(["Country=cn,kr"])
    table = cube(shop, None, drilled(["country"], into), into, Filters(top=1), ["sessions", "visitors"])
    assert table.rows == [("Zhejiang", 2, 1), ("(all)", 3, 2)]
    assert "top 1" in table.notes[0]


def test_the_cube_finds_a_fact_that_fits(shop):
    assert cube(shop, None, ["category"], {"step": ["cart"]}, Filters(), subtotals=False).rows[1][:2] == (
        "Camping",
        1,
    )
    assert cube(shop, None, ["category"], {}, Filters(), ["revenue"]).rows[0] == ("Camping", 290)
    with pytest.raises(FootfallError, match="the fact daily has no country"):
        cube(shop, "daily", ["country"], {}, Filters())
    with pytest.raises(FootfallError, match="there is no dimension"):
        cube(shop, None, ["1; DROP TABLE pages"], {}, Filters())


def test_small_groups_are_folded(db, load):
    members = [("Physics", n) for n in range(5)] + [("Latin", n % 4) for n in range(6)] + [("Greek", 0)]
    load([view(visitor=f"{group}{n}", group=group, query="rome") for group, n in members])
    for group, views in {"physics": [(5,)], "Latin": [], "other": [(7,)]}.items():
        assert report(db, "traffic", "page_views", group=group) == views
        assert report(db, "searches", "searches", group=group) == views
        assert cube(db, None, [], {"group": [group]}, Filters(), ["page_views"]).rows == (views or [(0,)])
    assert cube(db, None, ["group"], {}, Filters(), ["page_views"]).rows == [
        ("other", 7),
        ("Physics", 5),
        ("(all)", 12),
    ]


def test_paths_are_shown_and_found_as_people_read_them(db, load):
    load([view("/%E5%9B%BE%E4%B9%A6/a%2Fb"), view("/%CD%BC%CA", 5)])
    assert report(db, "paths", "page", "next_page", page="/图书/a%2Fb") == [("/图书/a%2Fb", "/%CD%BC%CA")]
    assert cube(db, None, [], {"section": ["/图书"]}, Filters(), ["page_views"]).rows == [(1,)]
