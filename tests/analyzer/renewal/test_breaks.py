from datetime import date

import pytest

from analyzer.renewal.breaks import changes, judge
from analyzer.renewal.months import TOTAL, Figure, Month, Seen, Watch


def month(number, ours=1000, theirs=1500, covered=1.0, visits=0, feeds=("the log",), kinds=()):
    figure = Figure(theirs, None, frozenset(kinds), True, ("TR",), ())
    seen = Seen(ours, ours, ours, visits=visits)
    return Month(
        "p", date(2025, number, 1), Watch(covered, False, feeds, 0), seen, {("platform", TOTAL): figure}
    )


STEADY = [month(1), month(2, 2000, 3100), month(3, 500, 720)]


@pytest.mark.parametrize(
    ("given", "direction"),
    [
        ({"ours": 4000, "theirs": 6000}, 0),  # a busy month for both
        ({"ours": 600, "covered": 0.6}, 0),  # a missing log
        ({"ours": 2, "theirs": 9}, 0),  # too few to tell
        ({"theirs": 3000}, 1),
        ({"theirs": 0}, -1),
        ({"ours": 0}, 1),
    ],
)
def test_what_is_a_break(given, direction):
    assert [judged.direction for judged in judge([*STEADY, month(4, **given)])] == [direction]


def test_no_verdict_without_like_months_before():
    assert not list(judge([*STEADY[:2], month(4, theirs=9000)]))
    assert not list(judge([*STEADY, month(4, theirs=9000, kinds=["Journal"])]))


def test_a_break_that_goes_on_is_one_episode_and_names_what_changed():
    later = [month(number, ours=400, visits=600, feeds=("the collector",)) for number in (4, 5)]
    april, may = judge(STEADY + later)
    assert (may.direction, may.since) == (1, date(2025, 4, 1))
    assert list(judge(STEADY + later, date(2025, 5, 1))) == [may]
    assert changes(april) == [
        "our requests were 60% below their usual level",
        "the encrypted share went from 0% to 60%",
        "the collector began",
        "the log gave nothing",
    ]


def test_the_alert_names_the_title_that_rose(ask):
    (alert,) = [row for row in ask("alerts").records() if row["alert"] == "unusual vendor count"]
    assert (str(alert["time"].date()), alert["platform"], alert["count"]) == ("2026-02-28", "jstor", 200)
    assert (
        "would count about 80" in alert["detail"]
        and '"Tide Review" alone went from 2 to 202' in alert["detail"]
    )
    assert "unusual vendor count" not in str(ask("alerts", from_="2026-03").rows)
