"""The months in which a vendor's count breaks from its usual ratio to ours, and what else changed then."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import groupby
from math import log, sqrt
from statistics import median
from typing import NamedTuple

from analyzer.database.connection import Connection
from analyzer.database.sql import load_sql
from analyzer.renewal.months import (
    TOTAL,
    Figure,
    Level,
    Month,
    encrypted_share,
    read_figures,
    read_months,
    set_apart,
)
from analyzer.usage.scope import Scope
from analyzer.vendor.report import REQUESTS

LEAST_MONTHS, MOST_MONTHS = 3, 12  # before the month, from which the usual ratio is taken
LEAST_COVERED = 0.5
LEAST_FACTOR = 1.5
_DEVIATIONS = 3  # both of the earlier ratios and of chance in small counts
_MAD_TO_DEVIATION = 1.4826
_NOTABLE_POINTS = 0.1


class Judged(NamedTuple):
    month: Month
    earlier: Sequence[Month]
    usual: float
    direction: int  # 1 if the vendor's count broke upwards, -1 if downwards, else 0
    since: date  # the first of the months in a row that broke this way

    @property
    def expected(self) -> int:
        """Of the vendor, at the usual ratio."""
        return round(self.usual * _ours(self.month))


def _figure(month: Month) -> Figure:
    return month.figures["platform", "Total_Item_Requests"]


def _theirs(month: Month) -> int:
    return _figure(month).total


def _ours(month: Month) -> float:
    """For the whole month, so that a missing log is no break."""
    return month.ours() / month.watch.share


def judge(months: Sequence[Month], first_day: date | None = None) -> Iterator[Judged]:
    """Each month from `first_day` that has enough earlier ones, in which the vendor counted the same things."""
    fit = (m for m in months if m.figure("platform") and m.is_read and m.watch.share >= LEAST_COVERED)
    for _, of_platform in groupby(fit, lambda month: month.platform):
        history: dict[str, list[Month]] = {}
        unjudged: list[tuple[Month, list[Month]]] = []
        last = None
        for month in of_platform:
            alike = history.setdefault(_figure(month).limits, [])
            if len(earlier := alike[-MOST_MONTHS:]) >= LEAST_MONTHS:
                if first_day and month.first_day < first_day:
                    unjudged.append((month, earlier))
                else:
                    usual, direction = _tested(month, earlier)
                    since = last.since if last and last.direction == direction else month.first_day
                    while direction and not last and unjudged and _tested(*unjudged[-1])[1] == direction:
                        since = unjudged.pop()[0].first_day
                    yield (last := Judged(month, earlier, usual, direction, since))
            if _theirs(month) and month.ours():
                alike.append(month)


def _tested(month: Month, earlier: Sequence[Month]) -> tuple[float, int]:
    ratios = [_theirs(each) / _ours(each) for each in earlier]
    usual = median(ratios)
    spread = _MAD_TO_DEVIATION * median(abs(log(ratio / usual)) for ratio in ratios)
    theirs, expected = _theirs(month) + 1, usual * _ours(month) + 1  # the one keeps a zero finite
    larger = max(theirs, expected)
    chance = sqrt((1 + usual / month.watch.share) / larger)
    shift = log(theirs / expected)
    is_break = abs(shift) > max(log(LEAST_FACTOR), _DEVIATIONS * spread, _DEVIATIONS * chance)
    return usual, (1 if shift > 0 else -1) * is_break


def changes(judged: Judged) -> list[str]:
    """What else was unlike the earlier months."""
    month, earlier = judged.month, judged.earlier
    said = []
    for whose, count in (("the vendor's requests", _theirs), ("our requests", _ours)):
        change = count(month) / median(map(count, earlier)) - 1
        if abs(change) >= 2 * _NOTABLE_POINTS:
            said.append(
                f"{whose} were {abs(change):.0%} {'above' if change > 0 else 'below'} their usual level"
            )
    shares: dict[str, Callable[[Month], float | None]] = {
        "our coverage": lambda each: each.watch.share,
        "the encrypted share": lambda each: encrypted_share([each]),
        "the share of requests whose outcome we did not see": lambda each: (
            each.seen.unsettled / (each.seen.unsettled + each.seen.requests or 1)
        ),
        "the vendor's open-access share": lambda each: (
            None if (open := each.open("platform")) is None else open / (_theirs(each) or 1)
        ),
        "the vendor's share of repeated requests": lambda each: (
            1 - unique.total / _theirs(each)
            if (unique := each.figure("platform", "Unique_Item_Requests"))
            and unique.limits == _figure(each).limits
            and _theirs(each)
            else None
        ),
    }
    for name, share in shares.items():
        now, before = share(month), [value for value in map(share, earlier) if value is not None]
        if now is not None and before and abs(now - median(before)) >= _NOTABLE_POINTS:
            said.append(f"{name} went from {median(before):.0%} to {now:.0%}")
    previous = earlier[-1]
    said += [f"{feed} began" for feed in month.watch.feeds if feed not in previous.watch.feeds]
    said += [f"{feed} gave nothing" for feed in previous.watch.feeds if feed not in month.watch.feeds]
    said += ["one of our sources ran for only a part of the month"] * month.watch.is_uneven
    figure, former = _figure(month), _figure(previous)
    if figure.reports != former.reports:
        said.append(
            f"the figure is from {', '.join(figure.reports)}, and was from {', '.join(former.reports)}"
        )
    return said + [f"the vendor says {text}" for text in figure.exceptions if text not in former.exceptions]


def find_breaks(connection: Connection, scope: Scope) -> list[Judged]:
    """Requests alone decide. All else is read only for the platforms that have a break to explain."""

    def breaks(platforms: set[str], metrics: Sequence[str], levels: Sequence[Level]) -> list[Judged]:
        if not platforms:
            return []
        since_ever = replace(scope, start=None)
        months = read_months(connection, since_ever, metrics, sorted(platforms), levels=levels)
        set_apart(connection, since_ever, months)
        return [judged for judged in judge(months, scope.start) if judged.direction]

    reported = {platform for platform, _ in read_figures(connection, scope, [TOTAL], levels=["platform"])}
    broken = {judged.month.platform for judged in breaks(reported, [TOTAL], ["platform"])}
    return breaks(broken, REQUESTS, ["platform", "title"])


def described(connection: Connection, judged: Judged, alerts: Sequence[str]) -> tuple[int, str]:
    """By how many requests the vendor's count is off, and the story. `alerts` are the platform's others that month."""
    month, previous = judged.month, judged.earlier[-1]
    excess = _theirs(month) - judged.expected
    said = changes(judged)
    if excess > 0 and month.figure("title") and previous.figure("title"):
        values = {"platform": month.platform, "month": month.first_day, "earlier": previous.first_day}
        for name, now, before in connection.execute(load_sql(__file__, "rising_title"), values):
            if now - before >= excess / 2:
                said.append(f'"{name}" alone went from {before:,} to {now:,} by the vendor\'s count')
    said += [f"there was an alert of {kind}" for kind in alerts]
    return abs(excess), (
        f"For {month.first_day:%Y-%m} the vendor counts {_theirs(month):,} requests and we count {month.ours():,}. "
        f"At the usual ratio of {judged.usual:.2f} the vendor would count about {judged.expected:,}. "
        + (f"That month {'; '.join(said)}." if said else "Nothing else that we can see changed.")
    )
