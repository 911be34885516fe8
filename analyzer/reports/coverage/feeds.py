"""Which time is covered, and so where zero means no use and where it means unknown. See docs/coverage.md."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, Literal, NamedTuple
from zoneinfo import ZoneInfo

from analyzer.database.sql import load_sql, scalar
from analyzer.derive.spans import Span, merged
from analyzer.reports.coverage.intervals import calendar, days_span, seconds_within, without
from analyzer.reports.periods import fiscal_year_start

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

FULLY_UP = 0.99  # of an hour: a restart is no outage
COLLECTOR_OVERDUE = timedelta(
    minutes=30
)  # a file is finished within five minutes and shipped within five more
RETIRED = timedelta(days=30)  # a feed that is silent for longer is no longer awaited
_AWAITING = {
    "collector_overdue": COLLECTOR_OVERDUE,
    "log_overdue": timedelta(hours=50),  # a nightly import may find only the log of the day before last
    "least_life": timedelta(days=3),  # a shorter log was a sample, and promises no more
    "retired": RETIRED,
}


@dataclass(frozen=True)
class Feed:
    """One stream of records: a server's log, a collector, or a website's Analytics."""

    source: str  # wire, log or analytics
    server: str  # the log's --source or the collector's name; may be empty
    site: str  # empty if it watches platforms
    live: bool
    overdue: bool  # its last gap is still going on
    platforms: Collection[str]
    detailed_platforms: Collection[str]  # of which it saw requests, and not only encrypted connections
    covered: Sequence[Span]
    gaps: Sequence[Span]

    @property
    def name(self) -> str:
        """As a sentence names it."""
        kind = {"log": "log", "wire": "collector" if self.live else "capture"}.get(self.source, "Analytics")
        return f"the {kind}" + f" {self.server}" * bool(self.server) + f" of {self.site}" * bool(self.site)


class CoveredPeriod(NamedTuple):
    first_day: date
    share: float  # of its time up to now that some feed covers
    state: Literal["covered", "partial", "unknown"]  # partial: some of the time, or some feed, is missing


@dataclass(frozen=True)
class Coverage:
    """Of some feeds. Days are local and both ends count; None stands for the first or last that is covered."""

    feeds: Sequence[Feed]
    zone: str
    now: datetime
    fiscal_year_start: int = 1
    # Most platforms are seen by the same feeds, so what is worked out for one is kept for the others.
    _narrowed: dict[tuple[bool, ...], Coverage] = field(default_factory=dict, init=False, compare=False)
    _hours: dict[tuple[date | None, date | None], float] = field(
        default_factory=dict, init=False, compare=False
    )

    def of_platform(self, platform: str | None = None, detailed: bool = False) -> Coverage:
        """The feeds that have seen it. For None, or one that none has seen, all that watch platforms.

        `detailed` leaves out the feeds that saw only encrypted connections, and so no reading.
        """

        def seen(feed: Feed) -> Collection[str]:
            return feed.detailed_platforms if detailed else feed.platforms

        if any(platform in feed.platforms for feed in self.feeds):
            return self._only(lambda feed: platform in seen(feed))
        return self._only(lambda feed: not feed.site and (not detailed or bool(seen(feed))))

    def of_site(self, site: str | None = None) -> Coverage:
        """For None, all websites. A site's log and Analytics tell of the same views, so either will do."""
        name = (site or "").lower().removeprefix("www.")
        feeds = [feed for feed in self.feeds if feed.site and name in ("", feed.site.removeprefix("www."))]

        def unfilled(feed: Feed) -> list[Span]:
            others = [other for other in feeds if other.site == feed.site and other.source != feed.source]
            return without(feed.gaps, merged(span for other in others for span in other.covered))

        return replace(self, feeds=[replace(feed, gaps=unfilled(feed)) for feed in feeds])

    def of_source(self, source: str | None) -> Coverage:
        return self._only(lambda feed: source in (None, feed.source))

    @cached_property
    def each(self) -> list[Coverage]:
        """Of each feed alone."""
        return [replace(self, feeds=[feed]) for feed in self.feeds]

    @cached_property
    def covered(self) -> list[Span]:
        """When at least one feed worked."""
        return merged(span for feed in self.feeds for span in feed.covered)

    @cached_property
    def complete(self) -> list[Span]:
        """When at least one feed worked, and none had a gap."""
        return without(self.covered, merged(gap for feed in self.feeds for gap in feed.gaps))

    def span(self, first_day: date | None = None, last_day: date | None = None) -> Span:
        """These days, up to now. It is empty if they lie ahead."""
        ends = [span.end for span in self.covered[-1:]] + [self.now for feed in self.feeds if feed.overdue]
        start = days_span(first_day, first_day, self.zone).start if first_day else None
        start = start or (self.covered[0].start if self.covered else self.now)
        end = days_span(last_day, last_day, self.zone).end if last_day else max(ends, default=start)
        return Span(start, max(start, min(end, self.now)))

    def hours(self, first_day: date | None = None, last_day: date | None = None) -> float:
        """How many hours of these days are covered."""
        if (days := (first_day, last_day)) not in self._hours:
            self._hours[days] = seconds_within(self.covered, self.span(*days)) / 3600
        return self._hours[days]

    def share(self, first_day: date | None = None, last_day: date | None = None) -> float:
        """How much of these days, up to now, is covered: 0 to 1."""
        start, end = self.span(first_day, last_day)
        return self.hours(first_day, last_day) * 3600 / (end - start).total_seconds() if end > start else 0.0

    def holes(self, first_day: date | None = None, last_day: date | None = None) -> list[Span]:
        """When no feed worked, or one had a gap."""
        return without([self.span(first_day, last_day)], self.complete)

    def periods(
        self, by: str = "day", first_day: date | None = None, last_day: date | None = None
    ) -> list[CoveredPeriod]:
        """Each day, month or year of these days, up to now."""
        periods = []
        for day, span in calendar(by, self.span(first_day, last_day), self.zone, self.fiscal_year_start):
            length = (span.end - span.start).total_seconds()
            share = seconds_within(self.covered, span) / length
            whole = seconds_within(self.complete, span) >= length
            periods.append(
                CoveredPeriod(day, share, "covered" if whole else "partial" if share else "unknown")
            )
        return periods

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(ZoneInfo(self.zone)).replace(tzinfo=None)

    def _only(self, wanted: Callable[[Feed], bool]) -> Coverage:
        if (choice := tuple(map(wanted, self.feeds))) not in self._narrowed:
            self._narrowed[choice] = replace(self, feeds=list(compress(self.feeds, choice)))
        return self._narrowed[choice]


def read_coverage(connection: Connection, now: datetime | None = None) -> Coverage:
    """Of every feed. It reads one small table, so narrow the result rather than call it for each platform."""
    now = now or datetime.now(UTC)
    found = connection.execute(load_sql(__file__, "expected"), {"now": now, **_AWAITING}, binary=True)
    feeds = [_feed(row) for row in found]
    return Coverage(feeds, scalar(connection, "SELECT local_zone()"), now, fiscal_year_start(connection))


def _feed(row: Sequence[Any]) -> Feed:
    *facts, platforms, detailed_platforms, covered, gaps = row
    facts += [frozenset(platforms), frozenset(detailed_platforms)]
    for ranges in (covered, gaps):
        facts.append([Span(part.lower.astimezone(UTC), part.upper.astimezone(UTC)) for part in ranges])
    return Feed(*facts)
