from datetime import UTC, datetime

import pytest

from analyzer.reports.registry import find_report
from tests.records import record


def readings(month, day, title, readers, group="law", **more):
    time = datetime(2026, month, day, 12, tzinfo=UTC)
    return [
        record("fulltext", time, f"{group}{n}", item=f"{title}-{day}", title_id=title, group=group, **more)
        for n in range(readers)
    ]


def titles(db, **given):
    rows = find_report("titles").run(db, {"group": "law", **given}).records()
    return [(*filter(None, [row.get("period")]), row["title_id"], row["requests"]) for row in rows]


def stored_months(db):
    return [
        month
        for (month,) in db.execute("SELECT DISTINCT extract(month FROM period) FROM group_titles ORDER BY 1")
    ]


@pytest.fixture
def four_months(load):
    law = [*readings(1, 5, "a", 5), *readings(1, 20, "b", 6), *readings(2, 1, "a", 7, source="wire")]
    law += [*readings(3, 31, "b", 5), *readings(3, 2, None, 5), *readings(4, 9, "a", 8)]
    load([*law, *(each for month in (1, 2, 3, 4) for each in readings(month, 3, "a", 9, "art"))])


def test_stored_months_and_other_days_add_up(db, four_months):
    assert stored_months(db) == [1, 2, 3]
    assert titles(db) == [("a", 20), ("b", 11)]
    assert titles(db, **{"from": "2026-01-10", "to": "2026-04-08"}) == [("b", 11), ("a", 7)]
    assert titles(db, **{"from": "2026-02", "to": "2026-03"}) == [("a", 7), ("b", 5)]
    assert titles(db, source="log") == [("a", 13), ("b", 11)]
    assert titles(db, by="month", top="1") == [("2026-01", "a", 5), ("2026-02", "a", 7), ("2026-04", "a", 8)]


def test_a_late_record_changes_a_stored_month(db, load, four_months):
    load([*readings(2, 14, "b", 10), *readings(5, 1, "a", 9, "art")])
    assert stored_months(db) == [1, 2, 3, 4]
    assert titles(db) == [("b", 21), ("a", 20)]
