"""Headline figures, set against as many days just before, where both periods were watched alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from analyzer.reports.coverage.comparable import NamedDays, why_incomparable
from analyzer.reports.coverage.feeds import Coverage
from analyzer.reports.coverage.notes import RAGGED_EDGE, missing_share
from analyzer.web.answers import Answer
from analyzer.web.loaded import Days
from collector.common.plurals import counted

_DAY = timedelta(1)
NO_EARLIER_FIGURE = "No earlier figure"


@dataclass(frozen=True)
class Comparison:
    words: str  # what follows the change, or else why there is none
    now: Answer | None = None
    before: Answer | None = None


@dataclass(frozen=True)
class Headline:
    label: str
    shown: str
    change: float | None  # as a share of the earlier figure
    words: str


def compare(coverage: Coverage, days: Days, ask: Callable[[Days], Answer]) -> Comparison:
    if not coverage.covered:
        return Comparison(NO_EARLIER_FIGURE)
    now = _without_unfinished_day(coverage, days)
    length = now.last - now.first + _DAY
    before = Days(now.first - length, now.first - _DAY)
    if coverage.span(*before).start + RAGGED_EDGE < coverage.covered[0].start:
        return Comparison(NO_EARLIER_FIGURE)
    if now.last >= _local_day(coverage):
        return Comparison("Not compared: these days are not over")
    if reason := why_incomparable(
        coverage, NamedDays("these days", *now), NamedDays("the days before", *before)
    ):
        return Comparison(f"Not compared: {reason}")
    words = f"on the {'day' if length == _DAY else counted(length.days, 'day')} before"
    words += f", leaving out the unfinished {days.last.day} {days.last:%b}" * (now != days)
    words += ", with small gaps" * bool(missing_share(coverage, *now) or missing_share(coverage, *before))
    return Comparison(words, ask(now), ask(before))


def _local_day(coverage: Coverage) -> date:
    return coverage.local(coverage.now).date()


def _without_unfinished_day(coverage: Coverage, days: Days) -> Days:
    """Today, or the day in which the logs break off, would pass for a fall."""
    whole, end = coverage.span(days.last, days.last), coverage.covered[-1].end
    unfinished = days.last == _local_day(coverage) or whole.start < end < whole.end - RAGGED_EDGE
    return Days(days.first, days.last - _DAY) if unfinished and days.first < days.last else days


def headlines(totals: Answer, comparison: Comparison, labels: Mapping[str, str]) -> list[Headline]:
    """Each answer is one row of totals, or none where there was no use."""
    shown, now, before = (
        answer.rows[0] if answer and answer.rows else {}
        for answer in (totals, comparison.now, comparison.before)
    )
    failed = any(answer and answer.error for answer in (comparison.now, comparison.before))
    figures = []
    for column in totals.columns(*labels):
        value, base = now.get(column.name, 0), before.get(column.name)
        change = float(value) / float(base) - 1 if base and value is not None and not failed else None
        words = NO_EARLIER_FIGURE if change is None and comparison.before else comparison.words
        figures.append(
            Headline(labels[column.name], column.shown(shown.get(column.name, 0)) or "–", change, words)
        )
    return figures
