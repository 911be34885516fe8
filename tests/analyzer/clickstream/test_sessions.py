from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from analyzer.clickstream import derive
from analyzer.clickstream.cube import cube
from analyzer.derive.runner import mark_everything_stale, update_derived
from analyzer.reports.filters import Filters
from analyzer.settings import change_setting
from tests.records import hashed
from tests.websites import DAY, HOUR, MINUTE, report, view

ZONE = "Asia/Kathmandu"  # its midnight is 18:15 UTC, 8¼ hours after the tests' start


def slow_sessions(records):
    """Each session as (visitor, its page views), straight from the rules in docs/warehouse.md."""
    browsers = {}
    for r in sorted(records, key=lambda r: (r.time, r.id)):
        if not r.robot and r.status == 200:
            browsers.setdefault((r.platform, r.cookie or r.visitor), []).append(r)
    sessions = []
    for views in browsers.values():
        last = login = None
        for r in views:
            taken_over = r.basis == "login" and login not in (None, r.visitor)
            if last is None or r.time - last.time >= timedelta(minutes=30) or taken_over:
                sessions.append([])
                login = None
            sessions[-1].append(r)
            last, login = r, r.visitor if r.basis == "login" else login
    return [(next((r for r in views if r.basis == "login"), views[0]).visitor, views) for views in sessions]


def stored_sessions(db):
    return Counter(
        db.execute(
            """SELECT hex(visitor), started, page_views, seconds, first.path, last.path, channel
            FROM sessions
            JOIN pages AS first ON first.id = entry_page_id JOIN pages AS last ON last.id = exit_page_id
            JOIN channels ON channels.id = channel_id"""
        )
    )


def summaries(db):
    query = "SELECT hex(visitor), page_views FROM sessions ORDER BY started, page_views"
    return db.execute(query).fetchall()


@st.composite
def histories(draw):
    """Files of records, in which a later file may hold another version of an earlier record."""
    who = st.sampled_from(
        [
            {"visitor": "address"},
            {"visitor": "ann", "basis": "login"},
            {"visitor": "other", "cookie": "other", "basis": "cookie"},
            *[{"visitor": "kiosk", "cookie": "kiosk", "basis": "cookie"}] * 3,
            *({"visitor": name, "cookie": "kiosk", "basis": "login"} for name in ("ann", "bo")),
        ]
    )
    content = st.fixed_dictionaries(
        {
            "path": st.sampled_from(["/", "/a", "/a/b"]),
            "referrer": st.sampled_from([None, "t.co"]),
            "platform": st.sampled_from(["shop"] * 5 + ["portal"]),
            "status": st.sampled_from([200] * 7 + [404]),
        }
    )
    time, versions = 7 * HOUR, []
    for gap in draw(
        st.lists(st.sampled_from([0, 1, 300, 900, 900, 1799, 1800, 9 * HOUR]), min_size=6, max_size=30)
    ):
        time += gap
        first = view(time=time, **draw(who), **draw(content))
        versions.append((draw(st.integers(0, 3)), first))
        if draw(st.integers(0, 5)) == 0:
            versions.append(
                (4, msgspec.structs.replace(view(time=time, **draw(who), **draw(content)), id=first.id))
            )
    return [file for number in range(5) if (file := [r for place, r in versions if place == number])]


@settings(max_examples=20, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(files=histories())
def test_sessions_agree_with_the_slow_version_however_the_files_are_cut(db, load, files):
    db.execute(f"INSERT INTO settings VALUES ('time_zone', '{ZONE}') ON CONFLICT DO NOTHING")
    db.execute("DELETE FROM events; DELETE FROM spool_files")
    derive.clear(db, None)
    for file in files:
        load(file)
    sessions = slow_sessions({r.id: r for file in files for r in file}.values())

    assert stored_sessions(db) == Counter(
        (
            visitor,
            v[0].time,
            len(v),
            (v[-1].time - v[0].time).seconds,
            v[0].url,
            v[-1].url,
            "social" if v[0].referrer else "direct",
        )
        for visitor, v in sessions
    )
    first_seen = {
        visitor: v[0].time for visitor, v in sorted(sessions, key=lambda s: s[1][0].time, reverse=True)
    }
    assert dict(db.execute("SELECT hex(visitor), first_seen FROM visitors").fetchall()) == first_seen

    def day(r):
        return r.time.astimezone(ZoneInfo(ZONE)).date()

    views = [(day(r), visitor) for visitor, v in sessions for r in v]
    traffic = report(db, "traffic", "day", "sessions", "page_views", "visitors", "bounces")
    assert [row for row in traffic if row[2]] == [
        (
            today,
            sum(day(v[0]) == today for _, v in sessions),
            sum(on == today for on, _ in views),
            len({visitor for on, visitor in views if on == today}),
            sum(day(v[0]) == today and len(v) == 1 for _, v in sessions),
        )
        for today in sorted({on for on, _ in views})
    ]
    moves = Counter((a.platform, a.url, b.url) for _, v in sessions for a, b in pairwise(v))
    assert {row[:3]: row[3] for row in report(db, "paths", "site", "page", "next_page", "moves")} == moves
    totals = db.execute(
        """SELECT count(*), count(DISTINCT session_id) FROM page_views
        UNION SELECT coalesce(sum(page_views), 0), count(*) FROM sessions
        UNION SELECT coalesce(sum(page_views), 0), coalesce(sum(sessions), 0) FROM daily_totals"""
    )
    assert totals.fetchall() == [(len(views), len(sessions))]


def test_a_late_line_joins_two_sessions_and_its_correction_splits_them(db, load):
    load([view(time=0), view(time=50 * MINUTE)])
    assert summaries(db) == [(hashed("ann"), 1)] * 2
    late = view(time=25 * MINUTE)
    load([late])
    assert summaries(db) == [(hashed("ann"), 3)]
    load([msgspec.structs.replace(late, robot=True)])
    assert summaries(db) == [(hashed("ann"), 1)] * 2


def test_a_login_takes_the_anonymous_views_of_its_session_only(db, load):
    anonymous = {"visitor": "c", "cookie": "c", "basis": "cookie"}
    load([view(time=minutes * MINUTE, **anonymous) for minutes in (0, 100, 125, 150)])
    load([view("/login", 170 * MINUTE, "ann", cookie="c", basis="login", group="staff")])
    assert summaries(db) == [(hashed("c"), 1), (hashed("ann"), 4)]
    stored = "SELECT hex(visitor), group_name FROM visitors JOIN profiles ON profiles.id = profile_id"
    groups = db.execute(stored + " ORDER BY first_seen").fetchall()  # the views hide a group of one
    assert groups == [(hashed("c"), ""), (hashed("ann"), "staff")]


def test_a_session_of_many_days_is_extended(db, load):
    load([view(time=seconds) for seconds in range(0, 20 * DAY, 20 * MINUTE)])
    load([view(time=20 * DAY)])
    assert summaries(db) == [(hashed("ann"), 20 * 72 + 1)]
    assert report(db, "traffic", "sessions", "page_views", "visitors", total=1) == [(1, 20 * 72 + 1, 1)]


def test_what_is_a_page_view(db, load):
    failures = [{"robot": True}, {"status": 404}, {"status": 500}, {"status": 301}, {"method": "HEAD"}]
    failures += [{"kind": "background", "rule": "site/feed"}, {"content_type": "application/json"}]
    failures += [{"content_type": "video/mp4"}, {"fetch_dest": "iframe"}]
    load([view(**fields) for fields in [*failures, {"set": "library"}, {"status": 304}, {"query": "tent"}]])
    assert report(db, "traffic", "sessions", "page_views", "bounces") == [(1, 2, 0)]


def test_totals_of_an_export_count_as_views_and_never_as_visitors(db, load):
    total = view("/a", visitor=None, count=40, source="analytics", status=None, method=None)
    load([total, view("/a", 86_400)])  # of one day, only one of the two would count
    load([msgspec.structs.replace(total, count=45)])
    assert report(db, "traffic", "sessions", "page_views", "visitors", "bounces", total=1) == [(1, 46, 1, 1)]
    assert report(db, "pages", "page_views", "entries", "exits") == [(46, 1, 1)]
    assert report(db, "channels", "channel", "page_views") == [("direct", 1), ("unknown", 45)]


def test_analytics_events_are_steps_and_not_page_views(db, load):
    def event(name, time, step):
        return view("/p/1", time, kind="analytics_event", rule=name, step=step, product="1")

    load([event("view_item", 0, "product"), view("/p/1", 1, step="product", product="1")])
    load([event("add_to_cart", 9, "cart"), view("/thanks", 21), event("purchase", 22, "payment")])
    assert report(db, "traffic", "sessions", "page_views", "conversions") == [(1, 2, 1)]
    pages = report(db, "pages", "page", "page_views", "entries", "exits", "seconds_on_page")
    assert pages == [("/p/1", 1, 1, 0, 20), ("/thanks", 1, 0, 1, None)]
    assert report(db, "funnel", "sessions") == [(1,)] * 3
    assert report(db, "products", "views", "carts") == [(1, 1)]


def test_a_new_time_zone_moves_days_and_seasons(db, load):
    load([view(time="2026-03-02T20:00")])
    assert db.execute("SELECT season FROM dates JOIN sessions USING (day)").fetchall() == [("spring",)]
    change_setting(db, "time_zone", "Australia/Sydney")
    found = db.execute("SELECT day::text, season, weekday, minute FROM dates JOIN sessions USING (day)")
    assert found.fetchall() == [("2026-03-03", "autumn", "Tuesday", 7 * 60)]


@pytest.mark.parametrize("rebuilt", [False, True])
def test_a_prune_keeps_the_totals_and_the_first_kept_day(db, load, rebuilt):
    load([view("/a", f"2026-{time}", "old") for time in ("03-10T09:00", "03-11T09:00")])
    load([view("/a", f"2026-{time}", "owl") for time in ("03-31T23:50", "04-01T00:05", "04-01T12:00")])
    load([view("/b", "2026-04-01T00:10", "new")])

    def figures():
        return (
            report(db, "traffic", "sessions", "page_views", "visitors", by="month"),
            report(db, "pages", "page_views"),
            cube(db, "page_views", [], {"month": ["2026-04"]}, Filters(), ["page_views", "visitors"]).rows,
        )

    before = figures()
    assert before == ([(3, 3, 2), (2, 3, 2)], [(5,), (1,)], [(3, 2)])
    cut = datetime(2026, 4, 1, tzinfo=UTC)
    derive.prune(db, cut)
    db.execute("INSERT INTO prunings VALUES (%s)", [cut])
    db.execute("DELETE FROM events WHERE time < %s", [cut])
    if rebuilt:
        mark_everything_stale(db)
        update_derived(db)
    assert figures() == before

    def is_stored(name):
        rows = " UNION ".join(
            f"SELECT visitor FROM {table}" for table in ("visitors", "page_views", "sessions")
        )
        packs = db.execute("SELECT visitors FROM visitor_columns")
        return (hashed(name),) in db.execute(f"SELECT hex(visitor) FROM ({rows}) AS kept").fetchall() or any(
            bytes.fromhex(hashed(name)) in pack for (pack,) in packs
        )

    assert [is_stored(name) for name in ("old", "owl", "new")] == [False, True, True]
    db.execute("DELETE FROM events WHERE hex(visitor) = %s", [hashed("owl")])
    mark_everything_stale(db)
    update_derived(db)
    assert not is_stored("owl")


def test_a_session_is_whole_when_its_events_are_too_many_for_one_batch(db, load, monkeypatch):
    monkeypatch.setattr(derive, "_EVENTS_AT_ONCE", 2)
    load(
        [
            view(f"/{n}", time=minute * MINUTE, visitor="ann")
            for n, minute in enumerate([0, 0, 0, 20, 40, 60, 90])
        ]
    )
    assert summaries(db) == [(hashed("ann"), 6), (hashed("ann"), 1)]


def test_local_days_and_minutes_follow_a_change_of_the_clocks(db, load):
    change_setting(db, "time_zone", "Europe/Berlin")
    times = [datetime(2026, 3, 29, 0, 59, tzinfo=UTC) + timedelta(minutes=later) for later in (0, 1, 1261)]
    load([msgspec.structs.replace(view(visitor="ann"), time=time) for time in times])
    assert db.execute("SELECT day::text, minute FROM page_views ORDER BY time").fetchall() == [
        ("2026-03-29", 119),
        ("2026-03-29", 180),
        ("2026-03-30", 0),
    ]
