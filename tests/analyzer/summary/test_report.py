from datetime import date
from decimal import Decimal

import pytest

from analyzer.reports.registry import find_report
from analyzer.summary.periods import Period, periods_between
from collector.common.errors import FootfallError


def summary(connection, **given):
    table = find_report("summary").run(connection, given)
    return {row["name"] or row["platform"]: row for row in table.records()}, " ".join(table.notes)


def figures(row):
    return row["count"], row["count_before"], row["change"]


def test_the_last_whole_month_is_set_against_the_one_before(quarter):
    rows, notes = summary(quarter)
    assert "March 2026 against February 2026" in notes and "1 platform is not counted" in notes
    assert figures(rows["Full-text requests"]) == (40, 25, 0.6)
    assert figures(rows["Serials: unique item requests"]) == (30, 20, 0.5)
    assert figures(rows["Books: requests"]) == (6, 4, 0.5)
    assert figures(rows["Books: unique title requests"]) == (1, 1, 0)
    assert figures(rows["Requests not traced to either"]) == (4, 1, 3)
    assert figures(rows["<b>Reed</b> Studies"]) == (30, 20, 0.5)
    assert (rows["0317-8471"]["section"], *figures(rows["0317-8471"])) == ("Denied titles", 1, 0, None)
    assert figures(rows["Hours covered"]) == (31 * 24, 28 * 24, None)


def test_a_month_bears_its_days_of_the_years_cost(quarter):
    rows, _ = summary(quarter)
    jstor, wiley = rows["jstor"], rows["wiley"]
    assert (jstor["cost_per_use"], jstor["cost_per_use_before"]) == (Decimal(310) / 40, Decimal(280) / 25)
    assert (wiley["cost_per_use"], wiley["remark"]) == (None, "encrypted only: downloads unknown")


def test_no_change_is_given_against_a_month_with_a_hole(quarter):
    rows, notes = summary(quarter, period="2026-02")
    assert figures(rows["Full-text requests"]) == (25, 5, None)
    assert "% of January 2026 is missing" in notes and "Nothing came from the log for 2026-01-" in notes


def test_what_nothing_could_show_is_unknown(quarter):
    rows, notes = summary(quarter, period="2026")
    assert "2026-01-01 to 2026-03-31 against 2025-01-01 to 2025-03-31" in notes
    assert figures(rows["Full-text requests"]) == (70, None, None)
    assert figures(rows["Books: requests"]) == (10, None, None)
    assert rows["<b>Reed</b> Studies"]["count_before"] is None
    (year,) = find_report("cost-per-use").run(quarter, {"platform": "jstor"}).records()
    assert rows["jstor"]["cost_per_use"] == year["cost_per_use"]

    rows, _ = summary(quarter, platform="Wiley", period="2026-02")
    assert (rows["Full-text requests"]["count"], rows["Encrypted visits"]["count"]) == (None, 28 * 4)
    assert summary(quarter, period="2026-05")[0]["Searches"]["count"] is None


@pytest.mark.parametrize("period", ["2026-03-02", "March", "2025/26"])
def test_a_period_is_a_month_or_a_year(quarter, period):
    with pytest.raises(FootfallError, match="--period"):
        summary(quarter, period=period)


def test_parts_of_periods_and_their_names():
    assert Period(date(2026, 3, 1), date(2026, 3, 30), 1).before.last_day == date(2026, 2, 28)
    assert Period(date(2027, 7, 1), date(2028, 2, 29), 12).before.days == (
        date(2026, 7, 1),
        date(2027, 2, 28),
    )
    found = periods_between(date(2012, 6, 30), date(2012, 7, 1), 7)
    assert [period.name for period in found] == ["2012/13", "2011/2012", "2012-07", "2012-06"]
