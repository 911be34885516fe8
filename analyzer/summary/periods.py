"""Which days a summary is for, and which it is set against."""

import calendar
from dataclasses import dataclass, replace
from datetime import date, timedelta

from analyzer.reports.coverage.feeds import Coverage
from analyzer.reports.filters import COMMON
from analyzer.reports.fiscal_years import FiscalYears, last_day_of, year_label
from analyzer.reports.periods import months_later, next_month
from analyzer.usage.scope import Scope
from collector.common.errors import FootfallError

_DAY = timedelta(days=1)
_EVENING = timedelta(hours=3)  # a log's last line seldom falls on midnight


@dataclass(frozen=True)
class Period:
    first_day: date
    last_day: date  # before its end, if the records stop there
    months: int  # 1 or 12

    @property
    def name(self) -> str:
        """As --period takes it. 2011/12 would be read as a month."""
        if self.months == 1:
            return f"{self.first_day:%Y-%m}"
        year, label = self.first_day.year, year_label(self.first_day)
        return f"{year}/{year + 1}" if "/" in label and 1 <= (year + 1) % 100 <= 12 else label

    @property
    def label(self) -> str:
        return f"{self.first_day:%B %Y}" if self.months == 1 else year_label(self.first_day)

    @property
    def days(self) -> tuple[date, date]:
        return self.first_day, self.last_day

    @property
    def is_whole(self) -> bool:
        return self == whole_period(self.first_day, self.months)

    @property
    def before(self) -> "Period":
        """A part of a period is set against the same part of the one before."""
        earlier = whole_period(self._moved_back(self.first_day), self.months)
        return earlier if self.is_whole else replace(earlier, last_day=self._moved_back(self.last_day))

    def scope(self, platform: str | None) -> Scope:
        return Scope(self.first_day, self.last_day + _DAY, platform)

    def _moved_back(self, day: date) -> date:
        month = months_later(day, -self.months)
        return month.replace(day=min(day.day, calendar.monthrange(month.year, month.month)[1]))


def whole_period(first_day: date, months: int) -> Period:
    return Period(first_day, next_month(first_day) - _DAY if months == 1 else last_day_of(first_day), months)


def month_of(day: date) -> Period:
    return whole_period(day.replace(day=1), 1)


def last_whole_day(coverage: Coverage) -> date:
    """Of a coverage that covers some time."""
    return (coverage.local(coverage.covered[-1].end) + _EVENING).date() - _DAY


def chosen_period(text: str | None, coverage: Coverage) -> Period:
    """By default the last month that the records reach the end of, or else the one that they began in."""
    reached = last_whole_day(coverage)
    if text:
        period = _named(text, coverage.fiscal_year_start)
    else:
        began = coverage.local(coverage.covered[0].start).date()
        period = month_of(max(began, (reached + _DAY).replace(day=1) - _DAY))
    return replace(period, last_day=reached) if period.first_day <= reached < period.last_day else period


def periods_between(first_day: date, last_day: date, fiscal_year_start: int) -> list[Period]:
    """The fiscal years and then the months that these days touch, the latest first."""
    holding = FiscalYears(fiscal_year_start).holding
    periods = []
    for period in (whole_period(holding(last_day), 12), month_of(last_day)):
        while period.last_day >= first_day:
            periods.append(period)
            period = period.before
    return periods


def _named(text: str, fiscal_year_start: int) -> Period:
    first_day, last_day = (
        replace(COMMON[end], name="period").parse(text, fiscal_year_start) for end in ("from", "to")
    )
    if first_day == last_day:
        raise FootfallError(
            "--period must be a month (2026-03), a year or a fiscal year (2025/26), not a day"
        )
    return Period(first_day, last_day, 1 if first_day.month == last_day.month else 12)
