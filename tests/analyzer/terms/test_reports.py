from datetime import UTC, datetime

import msgspec

from analyzer.derive.runner import mark_everything_stale, update_derived
from analyzer.reports.registry import find_report
from analyzer.terms import derive, reports
from tests.records import hashed, record
from tests.websites import DAY, HOUR, MINUTE, report, view


def search(query, time=0, visitor="ann", **fields):
    return record("search", time, visitor, query=query, **fields)


def ranked(db, **given):
    return report(db, "searches", "query", "searches", **given)


def test_spellings_are_grouped_and_only_counted_searches_count(db, load):
    left_out = [{"robot": True}, {"page_turn": True}, {"status": 500}, {"method": "HEAD"}]
    load(
        [
            search("Dark  Matter"),
            search("ｄａｒｋ matter", status=304),
            search("apple"),
            search("zebra"),
            search(None),
        ]
    )
    load([search("dark matter"), *(search("apple", **fields) for fields in left_out)])
    assert ranked(db) == [("dark matter", 3), ("apple", 1), ("zebra", 1)]
    assert ranked(db, top=2) == [("dark matter", 3), ("apple", 1)]
    assert "words were not seen" in find_report("searches").run(db, {}).notes[0]


def test_a_query_is_shown_in_traditional_characters_until_it_is_typed_in_simplified(db, load):
    load([search("圖書館")])
    assert ranked(db) == [("圖書館", 1)]
    load([search("图书馆", 5 * DAY)])
    load([search("圖書館", 9 * DAY)])
    assert ranked(db) == [("图书馆", 3)]


def test_the_alphabet_decides_among_many_ties_on_each_day(db, load, monkeypatch):
    for name, value in {"_MANY_TIES": 1, "_EARLY_PART": 2, "_SAMPLE_PERCENT": 100}.items():
        monkeypatch.setattr(reports, name, value)
    days = ["zz zz h g f e d c b a", "z y x w v u t", "c s r q p o n"]
    load([search(word, number * DAY) for number, words in enumerate(days) for word in words.split()])
    assert [query for query, _ in ranked(db, by="day", top=2)] == ["zz", "a", "t", "u", "c", "n"]


def test_sources_and_filters(db, load):
    load(
        [
            search("rome", platform="guide", set="travel"),
            search("soil", 40 * DAY),
            view("/search", query="tent"),
            view(
                "/search",
                3 * DAY,
                query="tent",
                visitor=None,
                count=7,
                source="analytics",
                status=None,
                method=None,
            ),
            view("/", referrer="www.bing.com", referrer_query="Tent shop"),
            view("/gone", status=404, referrer_query="tent shop"),
        ]
    )
    assert ranked(db) == [("tent", 8), ("rome", 1), ("soil", 1), ("tent shop", 1)]
    assert ranked(db, platform="guide") == ranked(db, kind="travel") == [("rome", 1)]
    assert ranked(db, site="shop.example.com", source="log") == [("tent", 1), ("tent shop", 1)]
    assert ranked(db, kind="referrer") == [("tent shop", 1)]
    assert ranked(db, from_="2026-04") == [("soil", 1)]
    assert ranked(db, platform="nowhere") == []
    assert report(db, "searches", "period", "query", by="month", top=1) == [
        ("2026-03", "tent"),
        ("2026-04", "soil"),
    ]
    assert report(db, "terms", "term", "searches", site="shop") == [("tent", 9), ("shop", 1)]


def test_a_search_leads_nowhere_until_an_item_is_opened_after_it(db, load):
    load([search("first"), search("second", MINUTE), search("slow", 2 * HOUR), search("other", 0, "bo")])
    load(
        [
            record("denied", MINUTE, "bo"),
            record("fulltext", 3 * HOUR),
            view("/search", 5 * HOUR, query="tent"),
        ]
    )
    assert [query for query, _ in ranked(db, led_nowhere=1)] == ["first", "other", "second", "slow", "tent"]
    load([record("abstract", 29 * MINUTE), view("/p/1", 5 * HOUR, step="product")])
    assert [query for query, _ in ranked(db, led_nowhere=1)] == ["first", "other", "slow"]
    assert report(db, "terms", "term", "led_nowhere", led_nowhere=1, top=1) == [("first", 1)]


def test_terms_overall_and_per_visitor(db, load):
    load([search('"soil carbon" AND rice rice'), search("TI=rice"), search("the wheat", visitor="bo")])
    assert report(db, "terms", "term", "searches") == [("rice", 2), ("soil carbon", 1), ("wheat", 1)]
    assert report(db, "terms", "visitor", "term", "searches", per_visitor=1) == [
        (hashed("ann"), "rice", 2),
        (hashed("ann"), "soil carbon", 1),
        (hashed("bo"), "wheat", 1),
    ]
    assert report(db, "terms", "term", visitor=hashed("bo")) == [("wheat",)]


def test_trending_ranks_risers_and_not_the_ever_popular(db, load):
    steady = [search("steady", day * DAY) for day in range(21) for _ in range(5)]
    rising = [search("bird flu", day * DAY) for day in (1, 2, *[19] * 9)]
    load([*steady, *rising, search("new", 20 * DAY), search("new", 20 * DAY), search("once", 20 * DAY)])
    assert report(db, "trending", "query", "searches", "expected") == [("bird flu", 9, 1), ("new", 2, 0)]
    assert report(db, "trending", "term", terms=1, top=2) == [("bird",), ("flu",)]
    assert report(db, "trending", "query", from_="2026-03-22") == [("new",)]


def test_a_log_that_began_or_had_a_gap_makes_no_trend(db, load):
    def daily(query, days, **fields):
        return [search(query, day * DAY + n, f"u{n}", **fields) for day in days for n in range(5)]

    def site(name):
        return {"set": "site", "platform": name, "host": name}

    load(daily("after a gap", [0, 1, 2, *range(12, 21)]) + daily("rising", [19, 20]))
    load(
        daily("young", range(13, 21), **site("young.example")) + daily("new", [19, 20], **site("new.example"))
    )
    assert report(db, "trending", "query", "searches", "expected") == [("rising", 10, 0)]


def test_a_record_imported_again_replaces_its_search(db, load):
    garbled = search("ͼ��")
    load([garbled])
    load([msgspec.structs.replace(garbled, query="图书")])
    assert ranked(db) == [("图书", 1)]


def test_totals_outlive_a_prune_and_a_rebuild(db, load):
    load([search("old rice"), search("new rice", "2026-04-01T00:10", "bo")])
    cut = datetime(2026, 4, 1, tzinfo=UTC)
    derive.prune(db, cut)
    db.execute("INSERT INTO prunings VALUES (%s)", [cut])
    db.execute("DELETE FROM events WHERE time < %s", [cut])
    mark_everything_stale(db)
    update_derived(db)
    assert report(db, "terms", "term", "searches") == [("rice", 2), ("new", 1), ("old", 1)]
    assert db.execute("SELECT hex(visitor), query FROM visitor_searches").fetchall() == [
        (hashed("bo"), "new rice")
    ]


def test_nothing_loaded(db):
    for name in ("searches", "terms", "trending"):
        assert "analyzer ingest" in find_report(name).run(db, {}).notes[0]


def test_totals_agree_with_the_usage_reports(db, load):
    kinds = [{}, {"status": None}, {"status": 304}, {"status": 403}, {"robot": True}, {"page_turn": True}]
    groups = ["Law"] * 5 + ["Greek"] * 3 + [None] * 2
    load(
        [
            search("tort", visitor=f"v{n}", group=group, **kind)
            for n, group in enumerate(groups)
            for kind in kinds
        ]
    )
    for group, expected in {
        "": [(30,)],
        "law": [(15,)],
        "Greek": [],
        "other": [(15,)],
        "(none)": [],
    }.items():
        assert report(db, "searches", "searches", group=group) == expected
        assert report(db, "platforms", "searches", group=group) == expected
