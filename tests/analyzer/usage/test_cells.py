"""A day's cells are stored together, and some of its hours can be counted again."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from analyzer.reports.registry import find_report
from analyzer.usage import hours
from tests.records import hashed, record
from tests.support import invoke

GROUPS = ['Arts, "fine" \\ é', "Law"]


@pytest.mark.parametrize(
    ("zone", "start"),
    [
        ("Europe/Berlin", "2025-10-25T20:10"),
        ("America/Havana", "2026-03-08T01:10"),  # a day with no midnight
        ("Australia/Lord_Howe", "2026-04-04T11:10"),  # clocks go back half an hour
        ("Asia/Kolkata", "2026-03-31T14:10"),  # into another quarter
    ],
)
def test_late_and_repeated_records_leave_the_other_hours_as_they_were(db, load, monkeypatch, zone, start):
    monkeypatch.setattr(hours, "_SLICE_EVENTS", 2)
    invoke("analyzer", "settings", "time_zone", zone)
    first = datetime.fromisoformat(start).replace(tzinfo=UTC)

    def read(step, reader, platform="journals"):
        time = first + timedelta(minutes=35 * step, seconds=reader)
        group = GROUPS[reader % 2]
        return record(
            time=time, visitor=f"u{reader}", group=group, platform=platform, item=f"{step}", title_id="t"
        )

    def check(records):
        local = [(each.time.astimezone(ZoneInfo(zone)), each) for each in records]
        cells = "SELECT hour::date, extract(hour FROM hour), platform, group_name, requests FROM platform_group_hours"
        expected = Counter((time.date(), time.hour, each.platform, each.group) for time, each in local)
        assert sorted(db.execute(cells)) == sorted((*cell, count) for cell, count in expected.items())
        rows = find_report("hours").run(db, {"platform": "journals", "group": GROUPS[0]}).records()
        assert {
            (row["weekday"][:3], row["hour"]): row["requests"] for row in rows if row["requests"]
        } == Counter(
            (f"{time:%a}", time.hour)
            for time, each in local
            if (each.platform, each.group) == ("journals", GROUPS[0])
        )
        for name in ("platforms", "titles", "items"):
            rows = find_report(name).run(db, {"top": "0"}).records()
            assert sum(row["requests"] for row in rows) == len(records), name

    records = [read(step, reader) for step in range(0, 16, 2) for reader in range(10)]
    load(records)
    check(records)
    for late in ([read(7, 10)], [read(9, 10, "books"), read(1, 11)], [read(15, 10)]):
        load([*late, records[25]])
        check(records := records + late)
    invoke("analyzer", "forget", hashed("u10"), "--yes")
    check([each for each in records if each.visitor != hashed("u10")])


def test_a_platform_with_visits_alone_is_not_said_to_be_unused(db, load):
    def is_noted(**given):
        return any("only encrypted" in note for note in find_report("platforms").run(db, given).notes)

    load([record("visit", platform="hidden"), record("visit", platform="seen"), record(platform="seen")])
    assert is_noted() and is_noted(platform="hidden")
    assert not is_noted(platform="seen")
    load([record(platform="hidden", status=302)])
    assert not is_noted()
