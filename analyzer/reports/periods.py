"""Periods of the institution's calendar, and the `period` column that --by adds to a report."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date
from typing import TYPE_CHECKING, TypeVar

from analyzer.database.sql import Sql, compose, identifiers, scalar
from analyzer.reports.filters import Filters, Period, parse_filters
from analyzer.reports.fiscal_years import year_label
from analyzer.reports.table import Column

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

Day = TypeVar("Day", bound=date)  # a datetime keeps its time and zone
_LABEL_LENGTHS = {"day": len("2026-03-31"), "month": len("2026-03"), "year": len("2026")}


def months_later(day: Day, count: int) -> Day:
    """The first day of the month so many after this day's; before it, if `count` is negative."""
    year, month = divmod(day.year * 12 + day.month - 1 + count, 12)
    return day.replace(year, month + 1, 1)


def next_month(day: Day) -> Day:
    return months_later(day, 1)


def quarter_of(day: Day) -> Day:
    """The first day of the calendar quarter."""
    return months_later(day, -((day.month - 1) % 3))


def fiscal_year_start(connection: Connection) -> int:
    return int(scalar(connection, "SELECT fiscal_year_start()"))


def read_filters(connection: Connection, given: Mapping[str, str | None]) -> Filters:
    """The common filters, with the institution's own fiscal years."""
    return parse_filters(given, fiscal_year_start=fiscal_year_start(connection))


def period_columns(by: Period | None) -> list[Column]:
    return [Column("period", "day" if by == "day" else "text")] if by else []


def period_start(by: Period | None, column: str | Sql = "period") -> Sql:
    """The first day of the period that a local date or time lies in. It is null with no `by`."""
    if by is None:
        return compose("NULL::date")
    pattern = {
        "day": "({time})::date",
        "fiscal-year": "fiscal_year(({time})::timestamp, (SELECT fiscal_year_start()))",
    }.get(by, "date_trunc({by}, ({time})::timestamp)::date")
    return compose(pattern, by=by, time=identifiers(column) if isinstance(column, str) else column)


def period_or_hour(by: Period | None, local_time: Sql) -> Sql:
    """As a timestamp, for the reports whose rows are hours unless --by is given."""
    if by is None:
        return compose("date_trunc('hour', {time})", time=local_time)
    return compose("{start}::timestamp", start=period_start(by, local_time))


def period_label(first_day: date | None, by: Period) -> str:
    """2026-03-31, 2026-03, 2026 or 2025/26."""
    if by == "fiscal-year" and first_day:
        return year_label(first_day)
    return str(first_day)[: _LABEL_LENGTHS[by]]


def period_cell(first_day: date, by: Period) -> date | str:
    """The value for `period_columns`."""
    return first_day if by == "day" else period_label(first_day, by)
