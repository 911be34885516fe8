"""Each platform's months as we saw them and as its vendor reports them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cache
from typing import Literal, NamedTuple

from msgspec import Struct

from analyzer.database.connection import Connection
from analyzer.database.sql import compose, load_sql
from analyzer.library.observed import watched
from analyzer.reports.coverage.feeds import Coverage, read_coverage
from analyzer.reports.filters import Filters, Period
from analyzer.reports.fiscal_years import FiscalYears
from analyzer.reports.periods import next_month, period_label
from analyzer.usage.scope import Scope
from analyzer.usage.tables import platform_month_rows, title_rows
from analyzer.vendor.report import REQUESTS

Level = Literal["platform", "title"]
_LEVELS: tuple[Level, ...] = ("platform", "title")
TOTAL, UNIQUE = REQUESTS
LEAST_COVERED = 0.2  # of a month, which is about a week: less says too little about the rest
WELL_COVERED = 0.9
NOTABLE = 0.05  # a smaller share of encrypted or untraced use changes no conclusion


class Figure(Struct, frozen=True, gc=False):
    """The vendor's count of one metric in one month."""

    total: int
    open: int | None  # of the total; None where the vendor does not tell it apart
    data_types: frozenset[str]  # empty for all
    with_open: bool  # the total includes open access
    reports: tuple[str, ...]
    exceptions: tuple[str, ...]

    def covers(self, data_type: str) -> bool:
        return not self.data_types or data_type in self.data_types

    @property
    def limits(self) -> str:
        """What it counts, such as "controlled journals". Empty for everything."""
        return _limits(self.data_types, self.with_open)


Figures = dict[tuple[str, str], Figure]  # of one platform and month, by level and metric


@cache
def _limits(data_types: frozenset[str], with_open: bool) -> str:
    kinds = [f"{kind.lower()}s" for kind in ("Journal", "Book") if kind in data_types]
    kinds = kinds or sorted(data_types) or ["use"] * (not with_open)
    return "controlled " * (not with_open) + " and ".join(kinds)


def open_use(figures: Figures, level: Level, metric: str) -> int | None:
    """A Platform Report does not tell open access apart, but a Title Report beside it may."""
    figure, titles = figures.get((level, metric)), figures.get(("title", metric))
    if not figure or not figure.with_open:
        return None
    if figure.open is None and titles and titles.with_open and titles.open is not None:
        return min(titles.open, figure.total)
    return figure.open


class Seen(NamedTuple):
    requests: int = 0
    unique_requests: int = 0
    readings: int = 0  # investigations and denials
    searches: int = 0
    unsettled: int = 0  # requests whose outcome was not seen
    visits: int = 0
    large_transfers: int | None = None
    encrypted_bytes: int | None = None
    active_minutes: int | None = None

    @property
    def uses(self) -> int:
        return self.readings + self.searches + self.unsettled + self.visits


_NOTHING = Seen()


class Watch(NamedTuple):
    share: float  # of the month
    is_uneven: bool
    feeds: tuple[str, ...]
    wire_share: float


@dataclass
class Month:
    platform: str
    first_day: date
    watch: Watch
    seen: Seen
    figures: Figures
    # Our requests and unique requests of books and of free titles, by (is_book, is_free).
    apart: dict[tuple[bool, bool], tuple[int, int]] = field(default_factory=dict)

    def figure(self, level: Level, metric: str = TOTAL) -> Figure | None:
        return self.figures.get((level, metric))

    def reports(self, metric: str, data_type: str) -> bool:
        """Whether the vendor gives this metric for such titles."""
        figure = self.figure("title", metric)
        return bool(figure and figure.covers(data_type))

    @property
    def has_titles(self) -> bool:
        return any(level == "title" for level, _ in self.figures)

    def open(self, level: Level, metric: str = TOTAL) -> int | None:
        return open_use(self.figures, level, metric)

    @property
    def is_encrypted_only(self) -> bool:
        return bool(self.seen.visits and not self.seen.readings)

    @property
    def is_read(self) -> bool:
        """Whether our requests are a count of anything."""
        return bool(
            self.seen.readings or (self.watch.share and not (self.seen.visits or self.seen.unsettled))
        )

    @property
    def is_comparable(self) -> bool:
        return self.is_read and self.watch.share >= LEAST_COVERED

    def ours(self, metric: str = TOTAL) -> int:
        """Our count of what the vendor's figure counts. Use that names no title goes with the journals."""
        at = REQUESTS.index(metric)
        figure = self.figure("platform")
        if not figure or not figure.limits:
            return self.seen[at] or 0
        count = (self.seen[at] or 0) - sum(sums[at] for sums in self.apart.values())
        return count * figure.covers("Journal") + sum(
            sums[at]
            for (is_book, is_free), sums in self.apart.items()
            if figure.covers("Book" if is_book else "Journal") and (figure.with_open or not is_free)
        )


def whole_month_scope(filters: Filters) -> Scope:
    first, last = filters.first_day, filters.last_day
    platform = filters.platform and filters.platform.lower()
    return Scope(first and first.replace(day=1), last and next_month(last), platform, source=filters.source)


def encrypted_share(months: Iterable[Month]) -> float | None:
    """Encrypted visits among all that was done on the platform."""
    seen = [month.seen for month in months]
    uses = sum(each.uses for each in seen)
    return sum(each.visits for each in seen) / uses if uses else None


def is_unsettled(months: Sequence[Month]) -> bool:
    """Whether a notable share of the clicks ended in a redirect, or with no answer seen."""
    return sum(m.seen.unsettled for m in months) > NOTABLE * sum(m.seen.requests for m in months)


def mean_coverage(months: Sequence[Month]) -> float:
    return sum(month.watch.share for month in months) / len(months)


def by_period(
    months: Iterable[Month], by: Period | None, year_start: int
) -> dict[tuple[str, ...], list[Month]]:
    """By the period's label, if there is a `by`, and the platform."""
    years = FiscalYears(year_start)
    grouped: defaultdict[tuple[str, ...], list[Month]] = defaultdict(list)
    for month in months:
        day = years.holding(month.first_day) if by == "fiscal-year" else month.first_day
        grouped[(period_label(day, by), month.platform) if by else (month.platform,)].append(month)
    return dict(sorted(grouped.items()))


def read_months(
    connection: Connection,
    scope: Scope,
    metrics: Sequence[str] = REQUESTS,
    platforms: list[str] | None = None,
    *,
    every: bool = False,
    levels: Sequence[Level] = _LEVELS,
) -> list[Month]:
    """Those with a vendor's figure, by platform and in order. `every` gives all of one platform's in the scope."""
    figures = read_figures(connection, scope, metrics, platforms, levels)
    if every:
        assert scope.platform and scope.start and scope.end
        month = scope.start
        while month < scope.end:
            figures.setdefault((scope.platform, month), {})
            month = next_month(month)
    if not figures:
        return []
    days = [day for _, day in figures]
    scope = replace(scope, start=min(days), end=next_month(max(days)))
    query = compose(load_sql(__file__, "our_months"), rows=platform_month_rows(scope))
    found = connection.execute(query, [sorted({platform for platform, _ in figures})], binary=True)
    seen = {row[:2]: Seen._make(row[2:]) for row in found.fetchall()}
    watches = _Watches(read_coverage(connection).of_source(scope.source))
    return [Month(*key, watches.of(*key), seen.get(key, _NOTHING), figures[key]) for key in sorted(figures)]


def set_apart(connection: Connection, scope: Scope, months: Sequence[Month]) -> None:
    """`Month.ours` needs this first, where a vendor counts only some titles."""
    limited = {
        (month.platform, month.first_day): month
        for month in months
        if month.seen.requests
        and any(f.limits for (level, _), f in month.figures.items() if level == "platform")
    }
    if limited:
        platforms = sorted({platform for platform, _ in limited})
        query = compose(
            load_sql(__file__, "set_apart"),
            rows=title_rows(connection, scope, by="month"),
            platforms=platforms,
        )
        for platform, day, is_book, is_free, requests, unique_requests in connection.execute(query):
            if month := limited.get((platform, day)):
                month.apart[is_book, is_free] = requests, unique_requests


def read_figures(
    connection: Connection,
    scope: Scope,
    metrics: Sequence[str],
    platforms: list[str] | None = None,
    levels: Sequence[Level] = _LEVELS,
) -> dict[tuple[str, date], Figures]:
    """The vendors' side alone, by platform and month."""
    values = {
        "platforms": [scope.platform] if scope.platform else platforms,
        "start": scope.start or date.min,
        "end": scope.end or date.max,
        "metrics": list(metrics),
        "levels": list(levels),
    }
    found = connection.execute(load_sql(__file__, "vendor_months"), values, binary=True).fetchall()
    figures: defaultdict[tuple[str, date], Figures] = defaultdict(dict)
    for platform, level, metric, report, data_types, access_types, exceptions, *series in found:
        about = frozenset(data_types), set(access_types) != {"Controlled"}, (report,), tuple(exceptions)
        # A report of open access alone says nothing of what is paid for, so it only adds to another.
        key, stands_alone = (level, metric), not access_types or "Controlled" in access_types
        for month, total, open in zip(*series, strict=True):
            own, figure = figures[platform, month], Figure(total, open, *about)
            if key in own:
                own[key] = _added([own[key], figure])
            elif stands_alone:
                own[key] = figure
    return {month: own for month, own in figures.items() if own}


def _added(parts: Sequence[Figure]) -> Figure:
    return Figure(
        sum(part.total for part in parts),
        None if any(part.open is None for part in parts) else sum(part.open or 0 for part in parts),
        frozenset(kind for part in parts for kind in part.data_types if all(p.data_types for p in parts)),
        any(part.with_open for part in parts),
        tuple(sorted({report for part in parts for report in part.reports})),
        tuple(sorted({exception for part in parts for exception in part.exceptions})),
    )


class _Watches:
    """Most platforms are seen by the same feeds, so each month is worked out once for all of them."""

    def __init__(self, coverage: Coverage) -> None:
        self._coverage = coverage
        self._kinds: dict[str, tuple[tuple[bool, bool], ...]] = {}
        self._known: dict[object, Watch] = {}

    def of(self, platform: str, month: date) -> Watch:
        if platform not in self._kinds:
            self._kinds[platform] = tuple(
                (platform in feed.platforms, platform in feed.detailed_platforms)
                for feed in self._coverage.feeds
            )
        if (key := (self._kinds[platform], month)) not in self._known:
            days = month, next_month(month) - timedelta(days=1)
            whole = 24 * days[1].day - 1  # the month in which the clocks go forward is an hour short
            time, own = watched(self._coverage, platform, *days), self._coverage.of_platform(platform)
            self._known[key] = Watch(
                1.0 if time.hours >= whole else time.hours / (whole + 1),
                time.is_uneven,
                tuple(alone.feeds[0].name for alone in own.each if alone.hours(*days)),
                min(1.0, own.of_source("wire").hours(*days) / (whole + 1)),
            )
        return self._known[key]
