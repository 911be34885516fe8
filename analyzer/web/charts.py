"""Reports' rows arranged for drawing: trends, heat maps and funnels."""

import calendar
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cache
from operator import itemgetter
from typing import Any

from markupsafe import Markup

from analyzer.derive.spans import Span
from analyzer.reports.coverage.comparable import TOLERATED
from analyzer.reports.coverage.feeds import Coverage
from analyzer.reports.coverage.intervals import calendar as periods
from analyzer.reports.coverage.intervals import clipped, days_span
from analyzer.reports.coverage.notes import missing_share, missing_spans, spans_text
from analyzer.reports.periods import next_month
from analyzer.reports.table import Column
from analyzer.web.answers import Answer
from analyzer.web.labels import portion
from analyzer.web.view import View

_MOST_DAILY_POINTS = 190
_SHADES = 5
_HOUR = timedelta(hours=1)
_WEEK = [(weekday, hour) for weekday in calendar.day_name for hour in range(24)]

Cells = dict[Any, tuple[Any, int]]  # by column: the value, and its shade from 0 to 5


def trend_period(view: View) -> str:
    first, last = view.covered
    return "day" if (last - first).days < _MOST_DAILY_POINTS else "month"


def trend(
    view: View, answer: Answer, labels: Mapping[str, str], losses: Answer | None = None
) -> dict[str, Any]:
    """What charts.js draws. A period with no row is a zero if it is covered, and else a break in the line."""
    by, (first, last), coverage = trend_period(view), view.covered, answer.coverage
    length = len("2026-03-31" if by == "day" else "2026-03")
    rows = {str(row.get("period") or row["day"])[:length]: row for row in answer.rows}
    lossy = {
        str(r["period"])[:length]: r["collector"]
        for r in (losses.rows if losses else ())
        if r["state"] == "lossy"
    }
    missing = missing_spans(coverage, first, last)
    names, outages = [], []
    values: dict[str, list[float | None]] = {name: [] for name in labels}
    for day, span in periods(by, days_span(first, last, coverage.zone), coverage.zone):
        period, holes = str(day)[:length], list(clipped(missing, span))
        row = rows.get(period, {})
        is_unknown = bool(holes) and not any(row.get(name) for name in labels)
        for name, line in values.items():
            value = None if is_unknown else row.get(name, 0)
            line.append(value if value is None or isinstance(value, int) else float(value))
        names.append(period_name(day, by, first, min(last, view.loaded.today - timedelta(1))))
        told = [f"Missing: {spans_text(coverage, holes)}"] if holes else []
        outages.append("; ".join(told + [f"{lossy.get(period)} lost packets"] * (period in lossy)))
    return {
        "labels": names,
        "series": [{"label": labels[name], "values": line} for name, line in values.items() if any(line)],
        "outages": outages,
        "x_title": by.capitalize(),
        "y_title": f"Number per {by}",
    }


def period_name(start: date, by: str, first: date, last_whole: date) -> str:
    """A part of a period is named as one, or it would look like a fall in use."""
    end = start if by == "day" else next_month(start) - timedelta(1)
    name = f"{start.day} {start:%b}" if by == "day" else f"{start:%b %Y}"
    return name + " (part)" * (start < first or end > last_whole)


@dataclass(frozen=True)
class Heat:
    columns: Sequence[object]
    rows: dict[Any, Cells]
    totals: dict[Any, Cells] = field(default_factory=dict)  # rows that stay below the others
    missing: dict[tuple[Any, Any], float] = field(default_factory=dict)  # of a cell's time, by row and column

    def records(self, dimension: str) -> list[dict[str, Any]]:
        """For a listing, in which a column's name is its label after a colon."""
        return [
            {dimension: label, **{f":{across}": value for across, (value, _) in cells.items()}}
            for label, cells in self.rows.items()
        ]


def heat_cells(heat: Heat, label: object, cells: Cells, column: Column, in_full: bool) -> Markup:
    """One row. A template takes several times as long over a pivot's thousand cells."""
    parts = []
    for across in heat.columns:
        value, shade = cells.get(across, (None, 0))
        missing = heat.missing.get((label, across))
        if missing == 1 and not value:
            parts.append('<td class="gap" title="Not known: this time is missing">–</td>')
        elif value is None:
            parts.append("<td></td>")
        elif missing:
            title = f"{column.shown(value)}, with {portion(missing)} of the time missing"
            parts.append(f'<td class="shade-{shade} gap" title="{title}">{_brief(column, value) or 0}*</td>')
        else:
            figure = column.shown(value)  # a number, so there is nothing to escape
            parts.append(
                f'<td class="shade-{shade}" title="{figure}">{figure if in_full else _brief(column, value)}</td>'
            )
    return Markup("".join(parts))


def heat(rows: Sequence[Mapping[str, Any]], down: str, across: str, value: str) -> Heat:
    values = sorted(row[value] for row in rows if row[value]) or [1]
    most = values[len(values) * 97 // 100]  # so that one bulk download does not wash out the rest
    cells: dict[Any, dict[Any, tuple[Any, int]]] = {}
    for row in rows:
        shade = max(0, math.ceil(_SHADES * min(1, (row[value] or 0) / most)))
        cells.setdefault(row[down], {})[row[across]] = (row[value], shade)
    return Heat(sorted({row[across] for row in rows}), cells)


def week(hours: Answer, metric: str) -> Heat:
    """Every hour of the week that is in its days, with or without use."""
    coverage, days = hours.coverage, (hours.filters.first_day, hours.filters.last_day)
    asked = _hours_of_week(coverage, [coverage.span(*days)])
    missing = _hours_of_week(coverage, missing_spans(coverage, *days))
    counts = dict.fromkeys(asked, 0) | {(row["weekday"], row["hour"]): row[metric] for row in hours.rows}
    cells = [{"weekday": day, "hour": hour, metric: counts.get((day, hour))} for day, hour in _WEEK]
    shares = {cell: min(1, time / asked[cell]) for cell, time in missing.items()}
    return replace(heat(cells, "weekday", "hour", metric), missing=_notable(shares))


def _hours_of_week(coverage: Coverage, spans: Iterable[Span]) -> dict[tuple[str, int], timedelta]:
    """How much of them falls in each hour of the week, by the local clock."""
    times: defaultdict[tuple[str, int], timedelta] = defaultdict(timedelta)
    for span in spans:
        start, end = map(coverage.local, span)
        weeks = max(0, (end - start).days // 7)
        for cell in _WEEK if weeks else ():
            times[cell] += weeks * _HOUR
        start += timedelta(weeks=weeks)
        while start < end:
            until = min(end, start.replace(minute=0, second=0, microsecond=0) + _HOUR)
            times[_WEEK[24 * start.weekday() + start.hour]] += until - start
            start = until
    return dict(times)


def cohorts(retention: Answer) -> Heat:
    """The latest first, without their first week, in which everybody came."""
    rows = [row for row in reversed(retention.rows) if row["week"]]

    @cache
    def missing(monday: date) -> float:
        """With the part that lies after the chosen days, or ahead."""
        days = monday, min(monday + timedelta(6), retention.filters.last_day or date.max)
        start, end = retention.coverage.span(*days)
        return 1 - (end - start) / timedelta(7) * (1 - missing_share(retention.coverage, *days))

    shares = {
        (row["cohort"], row["week"]): missing(row["cohort"] + timedelta(weeks=row["week"])) for row in rows
    }
    return replace(heat(rows, "cohort", "week", "retention"), missing=_notable(shares))


def _notable(shares: Mapping[Any, float]) -> dict[tuple[Any, Any], float]:
    return {cell: share for cell, share in shares.items() if share > TOLERATED}


def spells(view: View, coverage: Answer, unit: str) -> list[dict[str, Any]]:
    """Periods in a row in which a collector was in one state, as one; the latest first."""
    step = timedelta(hours=1 if unit == "hour" else 24)
    joined: list[dict[str, Any]] = []
    latest: dict[str, dict[str, Any]] = {}
    for row in sorted(coverage.rows, key=itemgetter("period")):
        spell = latest.get(row["collector"])
        if spell and spell["state"] == row["state"] and spell["last"] + step >= row["period"]:
            for name in ("packets", "dropped", "lost_records"):
                spell[name] = (spell[name] or 0) + row[name] if row[name] else spell[name]
            spell["mirror_loss"] = max(spell["mirror_loss"], row["mirror_loss"], key=lambda loss: loss or 0)
        else:
            spell = latest[row["collector"]] = {**row, "periods": 0}
            joined.append(spell)
        spell |= {"last": row["period"], "periods": spell["periods"] + 1}
    now = view.loaded.coverage.local(view.loaded.coverage.now)
    for spell in joined:
        reaches_now = spell["last"] + step > (now if unit == "hour" else now.date())
        spell["is_going_on"] = reaches_now and spell["state"] in ("down", "missing")
    return joined[::-1]


def _brief(column: Column, value: float) -> str:
    """At most four characters, for a heat map's cell."""
    if column.kind == "share":
        return f"{value:.0%}"
    for size, letter in ((10**6, "M"), (10**3, "k")):
        if value >= size * 0.9995:
            return f"{value / size:.{1 if value < 9.95 * size else 0}f}{letter}"
    return str(value or "")


def funnel_outline(top: float, bottom: float, whole: float) -> str:
    """The corners of one stage in a box 100 wide and 1 high. Its widths are true to scale."""
    upper, lower = (50 * float(count) / float(whole or 1) for count in (top, bottom))
    return f"{50 - upper:.2f},0 {50 + upper:.2f},0 {50 + lower:.2f},1 {50 - lower:.2f},1"
