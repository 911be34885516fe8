from collections import Counter
from datetime import UTC, datetime, timedelta

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from analyzer.database.connection import second_connection
from analyzer.database.sql import scalar
from analyzer.derive.runner import mark_everything_stale, update_derived
from analyzer.ingest.prune import plan_pruning, prune
from analyzer.reports.registry import find_report
from analyzer.usage import hours, top_items
from analyzer.usage.blocks import finder
from tests.records import record

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
# Few values in the low bits, so that many keys want one slot.
KEYS = st.builds(lambda high, low: high << 40 | low, st.integers(-3, 3), st.integers(0, 3))


def items(db, **given):
    rows = find_report("items").run(db, given).records()
    return [(row["item"], row["requests"], row["unique_requests"]) for row in rows]


def read(item, number, **more):
    return record("fulltext", NOON + timedelta(minutes=number), item=item, visitor=f"u{number}", **more)


@given(st.sets(KEYS), st.lists(KEYS))
def test_keys_that_share_a_slot_are_told_apart(wanted, keys):
    wanted = sorted(wanted)
    found = finder(np.array(wanted, np.int64))(np.array(keys, ">i8"))
    assert found.tolist() == [wanted.index(key) if key in wanted else -1 for key in keys]


def test_a_bucket_full_of_little_used_items_hides_no_leader(db, load, monkeypatch):
    monkeypatch.setattr(top_items, "_MOST_BUCKET_BITS", 6)
    monkeypatch.setattr(top_items, "_FIRST_DEPTH", 1)
    names = [f"once-{number}" for number in range(400)] + ["first"] * 9 + ["second", "third"] * 3
    load([read(name, number) for number, name in enumerate(names)])
    for top in (1, 2, 4):
        expected = sorted(Counter(names).items(), key=lambda pair: (-pair[1], pair[0]))[:top]
        assert [row[:2] for row in items(db, top=str(top))] == expected


def test_a_record_that_stands_for_several_clicks_is_one_session(db, load):
    load([read("a", 0, count=3), read("a", 1)])
    assert items(db) == [("a", 4, 2)]


def test_a_late_click_has_its_block_counted_again_and_no_other(db, load, monkeypatch):
    monkeypatch.setattr(hours, "_SLICE_EVENTS", 2)
    load([read("a", day * 1440 + minute) for day in range(3) for minute in (0, 120, 240)])
    versions = "SELECT array_agg(xmin::text ORDER BY period) FROM item_blocks"
    before = scalar(db, versions)
    load([read("b", 1440 + 125)])
    after = scalar(db, versions)
    assert (after[0], after[-1]) == (before[0], before[-1]) != (after[1], after[1])
    assert items(db, **{"from": "2026-03-03", "to": "2026-03-03"}) == [("a", 3, 3), ("b", 1, 1)]


def test_an_ingest_during_a_ranking_changes_no_name(db, load, monkeypatch):
    load([read("kept", 0, platform="z"), read("kept", 1, platform="z")])
    describe = top_items._described

    def after_an_ingest(*arguments):
        load([read("new", 2, platform="a")])
        return describe(*arguments)

    monkeypatch.setattr(top_items, "_described", after_an_ingest)
    with second_connection(db) as reader:
        assert items(reader) == [("kept", 2, 2)]


def test_quarters_agree_with_their_months_after_a_prune_within_one_and_a_rebuild(db, load):
    months = [f"2026-{month:02}-10T12:00Z" for month in range(1, 8)]
    load([record("fulltext", datetime.fromisoformat(time), item="a", title_id="t") for time in months])
    prune(db, plan_pruning(db, "2026-03"))
    with db.transaction():
        mark_everything_stale(db)
    update_derived(db)
    for first, last, expected in [("01", "03", 3), ("01", "06", 6), ("02", "07", 6), ("04", "05", 2)]:
        [row] = find_report("titles").run(db, {"from": f"2026-{first}", "to": f"2026-{last}"}).records()
        assert row["requests"] == expected


def test_a_backlog_holds_no_more_locks_for_having_more_slices(db, load, monkeypatch):
    def locks(days):
        with db.transaction(force_rollback=True):
            load([read("10.1000/a", day * 1440 + minute) for day in range(days) for minute in (0, 1)])
            return scalar(db, "SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid()")

    monkeypatch.setattr(hours, "_SLICE_EVENTS", 1)
    assert locks(12) < locks(2) + 10
