"""What other requests say of a request: background traffic, redirects and the first request's cookie."""

import random

import pytest

from analyzer.derive.runner import mark_everything_stale, update_derived
from tests.websites import DAY, HOUR, MINUTE, report, view


def get(path, time, visitor="ann", page=None, **fields):
    """A request that no template's rule fits, with `page` as its referrer."""
    referrer = {"referrer": f"shop.example.com{page}"} if page else {}
    return view(path, time, visitor, **{"rule": "site/page", "browser": "Chrome"} | referrer | fields)


def pages(db):
    return dict(report(db, "pages", "page", "page_views"))


def visits(*requests):
    """Three people open /a an hour apart, and then make these requests: (path, seconds later, page, fields)."""
    return [
        get(path.format(n=n), n * HOUR + later, f"person{n}", page, **dict(*more))
        for n in range(3)
        for path, later, page, *more in [("/a", 0, None), *requests]
    ]


@pytest.mark.parametrize(
    "requests",
    [
        [("/stock", 1, "/a")],
        [("/pic/{n}", 1, "/a"), ("/pic/1{n}", 40, "/a")],  # the second is loaded lazily
        [("/pic/red", 20, "/a"), ("/pic/green", 20, "/a"), ("/pic/blue", 20, "/a")],
        [("/inbox-count", seconds, "/a") for seconds in (60, 120, 180)],
        [("/timer", 10, "/a"), ("/timer", 21, "/a")],
        [("/like", 30, "/a", {"method": "POST"})],
        [("/a", 0, "/a", {"method": "POST"})],
        [("/lookup", 1, "/a", {"query": "te", "rule": "site/search", "step": "search"})],
    ],
)
def test_what_a_page_requests_by_itself_is_set_aside(db, load, requests):
    load(visits(*requests))
    assert report(db, "traffic", "page_views", "bounces") == [(3, 3)]
    assert sum(n for (n,) in report(db, "background", "requests")) == 3 * len(requests)
    assert not report(db, "searches", "searches")


def test_quick_clicks_stay_pages(db, load):
    clicks = [("/leads-on", 1, "/a"), ("/leaf", 30, "/leads-on"), ("/entered", 31, "/leads-on")]
    named = ("/named", 0, "/a", {"rule": "page-1"})
    told = ("/told", 0, "/a", {"fetch_dest": "document", "kind": "background"})
    overruled = ("/route", 0, "/a", {"fetch_dest": "empty", "kind": "navigation", "rule": "page-2"})
    load([*visits(*clicks, ("/entered", 2, "/a"), named, told, overruled), get("/entered", 9, "bo")])
    load([get("/a", DAY), get("/once", DAY + 1, page="/a"), get("/avatar/7", DAY + 1, page="/a")])
    assert pages(db) == {"/a": 4, "/entered": 7, "/once": 1} | dict.fromkeys(
        ["/leads-on", "/leaf", "/named", "/told", "/route"], 3
    )
    assert report(db, "background", "path", "reason") == [("/avatar/#", "requested by a page")]


def test_a_quick_click_to_a_page_about_assets_stays_a_page(db, load):
    for who, path in enumerate(["/docs/api", "/press/logos/", "/api/cart"], 1):
        load([get("/a", 60 * who, who), get(path, 60 * who + 2, who, page="/a")])
    assert report(db, "background", "path") == [("/api/cart",)]


def test_a_later_line_corrects_the_verdicts_of_its_day(db, load):
    records = visits(("/b", 1, "/a"))
    load(records[:4])
    assert pages(db) == {"/a": 2, "/b": 2}
    load(records[4:])
    assert pages(db) == {"/a": 3}
    load([get("/b", 12 * HOUR, "bo", referrer="t.co")])
    assert pages(db) == {"/a": 3, "/b": 4}


def test_no_user_agent_is_a_robot_only_where_others_have_one(db, load):
    load(
        [
            get("/a", 0, robot_kind="no user agent"),
            get("/b", DAY, robot_kind="no user agent"),
            get("/c", DAY, "bo"),
        ]
    )
    assert pages(db) == {"/a": 1, "/c": 1}
    assert report(db, "robots", "kind", "requests") == [("no user agent", 1)]


def test_a_redirected_step_counts_without_being_a_view(db, load):
    def buyer(name, **payment):
        return [
            view("/p/1", 0, name, step="product", product="1"),
            view("/cart/add", 9, name, step="cart", product="1", method="POST", status=302),
            view("/paid", 20, name, step="payment", **payment),
        ]

    load(
        [
            *buyer("ann", method="POST", status=303),
            *buyer("turned away", status=302),
            *buyer("moved", status=301),
        ]
    )
    assert report(db, "funnel", "sessions") == [(3,), (3,), (1,)]
    assert report(db, "traffic", "page_views", "conversions") == [(3, 1)]
    assert report(db, "products", "views", "carts") == [(3, 3)]


@pytest.mark.parametrize("step", ["cart", "favourite"])
def test_a_step_posted_by_a_script_is_no_view(db, load, step):
    posted = {"step": step, "method": "POST", "status": 200, "rule": step}
    load(
        [
            get("/add", 0, "script", page="/p/1", **posted),
            get("/add", 0, "no referrer", **posted),
            get("/shown", 0, "typed", page="/p/1", content_type="text/html", **posted),
            get("/p/1", 0, "own form", page="/p/1", **posted),
        ]
    )
    assert pages(db) == {"/shown": 1, "/p/1": 1}
    assert report(db, "funnel", "sessions", steps=step) == [(4,)]


def test_a_campaign_survives_a_redirect(db, load):
    advert = {"referrer": "www.bing.com", "campaign": "spring", "campaign_medium": "cpc", "status": 302}
    load([get("/en/", 1, referrer="www.bing.com"), get("/en/", MINUTE, "bo", referrer="www.bing.com")])
    load([get("/", -1, **advert), get("/", 0, "bo", **advert)])
    assert report(db, "channels", "channel", "sessions") == [("paid", 1), ("search", 1)]
    assert report(db, "campaigns", "campaign", "page_views") == [("spring", 1)]


def browser(cookie, path, time, page=None, **fields):
    """All of them share one address and user agent."""
    who = {"cookie": cookie, "basis": "cookie"} if cookie else {}
    return get(path, time, cookie or "address", page, client="0" * 16, **who, **fields)


def test_a_first_request_takes_the_cookie_that_follows(db, load):
    load([browser(None, "/a", 0, referrer="t.co"), browser(None, "/b", 5, referrer="www.bing.com")])
    load([browser("regular", "/", 9, referrer="example.org"), browser("regular", "/c", 20, "/")])
    load(
        [browser("bo", "/c", 30, "/b"), browser("ann", "/c", 25 * MINUTE, "/a"), browser(None, "/", 2 * HOUR)]
    )
    assert report(db, "traffic", "sessions", "visitors") == [(4, 4)]
    assert dict(report(db, "channels", "channel", "page_views")) == {
        "social": 2,
        "search": 2,
        "referral": 2,
        "direct": 1,
    }


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_files_makes_no_difference(db, load, seed):
    chance = random.Random(seed)
    records, time = [], 13 * HOUR
    for _ in range(40):
        time += chance.choice([1, 20, 600, 1700, 2000])
        cookie, page = chance.choice([None, "ann", "bo"]), chance.choice("abc")
        if chance.random() < 0.3:
            records.append(browser(cookie, "/", time - 1, status=302, campaign=f"sale {time}"))
        records.append(browser(cookie, f"/{page}", time, chance.choice([None, "/a"])))
        if chance.random() < 0.3:
            records.append(browser(cookie or "ann", chance.choice(["/x", "/y"]), time + 1, f"/{page}"))
    chance.shuffle(records)
    for part in range(5):
        load(records[part::5])

    def state():
        views = "SELECT event_id, visitor, page_id, next_page_id, promotion_id, is_entry FROM page_views ORDER BY 1"
        return db.execute(views).fetchall(), report(db, "background", "path", "requests")

    piecemeal = state()
    mark_everything_stale(db)
    update_derived(db)
    assert state() == piecemeal


def test_errors_and_robots(db, load):
    crawler = {"robot": True, "robot_kind": "search engine", "robot_name": "bingbot", "bytes": 10}
    load(
        [
            *(get("/gone", n, page="/a", status=404) for n in range(2)),
            get("/gone", 3, status=404, **crawler),
            get("/a", 4, **crawler),
            get("/a", 5, robot=True, robot_kind="AI crawler", robot_name="GPTBot"),
            get("/pay", 6, status=502, method="POST"),
            get("/private", 7, status=403),
        ]
    )
    assert report(db, "errors", "status", "page", "referrer", "requests", "robot_requests") == [
        (404, "/gone", "shop.example.com/a", 2, 0),
        (502, "/pay", "", 1, 0),
        (404, "/gone", "", 0, 1),
    ]
    assert report(db, "errors", "page", server=1) == [("/pay",)]
    assert report(db, "robots", "robot", "requests", "bytes") == [("GPTBot", 1, None), ("bingbot", 2, 20)]
    assert report(db, "robots", "kind", ai=1, kinds=1) == [("AI crawler",)]


def test_a_very_deep_path_adds_few_pages(db, load):
    load([view("/x" * 240), view("/y" + "//" * 3 + "z/" * 100, 1)])
    assert db.execute("SELECT count(*) FROM pages").fetchone()[0] <= 1 + 2 * 9
    assert report(db, "pages", "page_views", under="/x/x") == [(1,)]
