from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from analyzer.derive import spans
from analyzer.ingest.load import ingest
from analyzer.settings import change_setting
from analyzer.usage import hours
from analyzer.usage.scope import ITEM_METRICS, PLATFORM_METRICS, TITLE_METRICS
from tests.analyzer.usage import slow_counter
from tests.records import hashed, record, write_spool

# Instants at which an hour, a day or a month turns, locally or in UTC, or at which the clocks change.
TURNS = {
    "UTC": ["2026-03-01T00:00", "2026-03-01T01:00"],
    "Asia/Kathmandu": ["2026-02-28T18:15", "2026-03-01T00:00"],
    "America/Havana": ["2026-11-01T04:00", "2026-11-01T05:00", "2026-11-01T06:00", "2026-03-08T05:00"],
}
TITLES = [
    {},
    {"issn": "1234-5679"},
    {"isbn": "9780000000002"},
    {"title_id": "t"},
    {"title_id": "t", "issn": "1"},
]


@st.composite
def records(draw, zone):
    def one(*choices):
        return draw(st.sampled_from(choices))

    turn = datetime.fromisoformat(one(*TURNS[zone])).replace(tzinfo=UTC)
    item = one("a", "a", "b", None)
    platform = one("p", "p", "p", "q")
    return record(
        one(
            "fulltext", "fulltext", "fulltext", "abstract", "abstract", "visit", "search", "denied", "browse"
        ),
        turn + timedelta(seconds=one(-1000, -55, -30, -25, -0.5, 0, 0, 5, 30, 30.5, 61, 1000)),
        one("ann", "ann", "ann", "bo"),
        platform=platform,
        item=item,
        url=f"/{platform}/{item}.{one('pdf', 'pdf', 'html')}",
        status=one(200, 200, 200, 200, 200, 200, 304, 206, 302, 302, 403, 403, None),
        method=one(*["GET"] * 12, "HEAD"),
        robot=one(*[False] * 12, True),
        set=one(*["library"] * 12, "site"),
        page_turn=one(False, False, True),
        group=one(None, "law", "law"),
        source=one("log", "log", "wire"),
        **one(*TITLES),
    )


def stored(db, table, key, metrics):
    figures = ", ".join(f"sum({name})" for name in metrics)
    rows = db.execute(f"SELECT {key}, {figures}, count(*) FROM {table} GROUP BY {key}").fetchall()
    assert "item_uses" in table or all(row[-1] == 1 for row in rows)
    rows = [row[:-1] for row in rows]
    found = {
        row[: -len(metrics)]: Counter(dict(zip(metrics, row[-len(metrics) :], strict=True))) for row in rows
    }
    return {key: counts for key, counts in found.items() if any(counts.values())}


def expected(counted, keys, metrics):
    totals = defaultdict(Counter)
    for event, hour, counts in counted:
        for key in keys(event, hour):
            totals[key].update({name: counts[name] for name in metrics})
    return {key: counts for key, counts in totals.items() if any(counts.values())}


def without_echoes(events):
    """In a run of requests for one URL, each logged one cancels one from the mirror."""
    runs = defaultdict(list)
    for event in sorted(events, key=lambda event: (event.time, event.id)):
        if event.url_hash or (event.action, event.kind) == ("visit", "hit"):
            own = runs[event.url_hash or event.host]
            if not own or (event.time - own[-1][-1].time).total_seconds() > 5:
                own.append([])
            own[-1].append(event)
    echoes = set()
    for run in (run for own in runs.values() for run in own):
        logged = sum(event.source == "log" for event in run)
        echoes.update([event.id for event in run if event.source == "wire"][:logged])
    return [event for event in events if event.id not in echoes]


def assert_agrees(db, events, zone):
    counted = list(slow_counter.count(without_echoes(events), zone))

    def splits(r, period):
        return [(period, r.source, p, g) for p in (r.platform, None) for g in (r.group or "", None)]

    def month(hour):
        return hour.replace(day=1, hour=0)

    def titles(r, hour):
        title = (r.title_id, r.issn, r.isbn)
        return [(month(hour), r.source, r.platform, g, *title) for g in [r.group or ""] if any(title)]

    by_platform = "period, source, platform, group_name"
    for table, key, metrics, keys in [
        ("platform_hours", by_platform, PLATFORM_METRICS, lambda r, hour: splits(r, hour)[1:]),
        ("platform_days", by_platform, PLATFORM_METRICS, lambda r, hour: splits(r, hour.replace(hour=0))),
        (
            "platform_months",
            "period, source, platform",
            PLATFORM_METRICS,
            lambda r, h: [(month(h), r.source, r.platform)],
        ),
        (
            "platform_group_hours",
            "hour, source, platform, group_name",
            PLATFORM_METRICS,
            lambda r, hour: splits(r, hour)[:1],
        ),
        (
            "title_months JOIN titles USING (title, platform)",
            "period, source, platform, title_id, issn, isbn",
            TITLE_METRICS,
            lambda r, hour: [(*its[:3], *its[4:]) for its in titles(r, hour)],
        ),
        (
            "(SELECT month AS period, * FROM item_uses) AS uses JOIN titles USING (title, platform)",
            f"{by_platform}, title_id, issn, isbn",
            TITLE_METRICS,
            titles,
        ),
        (
            "item_uses",
            "hour, platform, item",
            ITEM_METRICS,
            lambda r, h: [(h, r.platform, r.item or r.url)],
        ),
    ]:
        assert stored(db, table, key, metrics) == expected(counted, keys, metrics), table


@pytest.mark.parametrize("zone", TURNS)
def test_the_sql_agrees_with_the_slow_counter_however_files_are_cut(db, tmp_path, monkeypatch, zone):
    # So few events would otherwise all be counted again each time, and in one piece.
    monkeypatch.setattr(spans, "_SMALL_GAP_EVENTS", 1)
    monkeypatch.setattr(hours, "_SLICE_EVENTS", 8)
    change_setting(db, "time_zone", zone)

    @settings(max_examples=8, phases=[Phase.generate])  # shrinking takes minutes
    @given(st.lists(records(zone), min_size=30, max_size=60), st.randoms(use_true_random=True))
    def check(events, random):
        events = [replace(event, id=hashed(number, 16)) for number, event in enumerate(events)]
        # Some arrive first as an earlier import classified them, and some arrive twice.
        earlier = [replace(e, action="abstract", item="z", group="art") for e in random.sample(events, 5)]
        arriving = events + random.sample(events, 5)
        random.shuffle(arriving)
        cuts = [0, *sorted(random.sample(range(len(arriving) - 1), 2)), len(arriving) - 1, len(arriving)]
        with db.transaction(force_rollback=True):
            for part in [earlier, *(arriving[a:b] for a, b in pairwise(cuts))]:
                ingest(db, [write_spool(tmp_path, part)])
            assert_agrees(db, events, zone)

    check()


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("turn", ["2026-03-02T10:00Z", "2026-04-01T00:00Z"])
def test_a_click_in_another_file_undoes_the_one_before_the_turn(db, load, turn, order):
    turn = datetime.fromisoformat(turn)
    for seconds in [-0.5, 29.5][::order]:
        load([record(time=turn + timedelta(seconds=seconds), item="a")])
    assert db.execute("SELECT hour, requests FROM usage_by_hour").fetchall() == [
        (turn.replace(tzinfo=None), 1)
    ]
    assert db.execute("SELECT requests FROM item_usage_by_month").fetchall() == [(1,)]
