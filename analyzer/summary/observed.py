"""What was seen in one period, and whether two periods may be compared."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from analyzer.database.connection import Connection
from analyzer.database.sql import compose
from analyzer.reports.coverage.comparable import NamedDays, why_incomparable
from analyzer.reports.coverage.feeds import Coverage
from analyzer.summary.periods import Period
from analyzer.usage.scope import PLATFORM_METRICS, sums
from analyzer.usage.tables import platform_month_rows

_READING = ("searches", "investigations", "denials", "unknown_status")  # none of which HTTPS shows


@dataclass(frozen=True)
class Observed:
    period: Period
    coverage: Coverage
    platforms: dict[str, Counter[str]]
    platform: str | None  # the only one asked about

    def feeds(self, reading: bool, platform: str | None = None) -> Coverage:
        return self.coverage.of_platform(platform or self.platform, detailed=reading)

    @cached_property
    def encrypted_only(self) -> set[str]:
        return {name for name, use in self.platforms.items() if use["visits"] and not _is_read(use)}

    def shows_reading(self, platform: str | None = None) -> bool:
        uses = [self.platforms.get(platform, Counter())] if platform else [*self.platforms.values()]
        if any(map(_is_read, uses)):
            return True
        return (
            not any(use["visits"] for use in uses) and self.feeds(True, platform).hours(*self.period.days) > 0
        )

    def total(self, metric: str) -> int | None:
        """None if nothing could have shown it."""
        total = sum(use[metric] for use in self.platforms.values())
        is_known = self.feeds(False).hours(*self.period.days) if metric == "visits" else self.shows_reading()
        return total if total or is_known else None


def _is_read(use: Counter[str]) -> bool:
    return any(use[metric] for metric in _READING)


def observe(connection: Connection, coverage: Coverage, period: Period, platform: str | None) -> Observed:
    query = compose(
        "SELECT platform, {sums} FROM {rows} AS use GROUP BY platform",
        sums=sums(PLATFORM_METRICS),
        rows=platform_month_rows(period.scope(platform)),
    )
    platforms = {
        name: Counter({metric: count or 0 for metric, count in zip(PLATFORM_METRICS, figures, strict=True)})
        for name, *figures in connection.execute(query)
    }
    return Observed(period, coverage, platforms, platform)


def why_no_change(now: Observed, before: Observed, reading: bool, platform: str | None = None) -> str:
    """Empty if a change may be given."""
    periods = (NamedDays(seen.period.label, *seen.period.days) for seen in (now, before))
    return why_incomparable(now.feeds(reading, platform), *periods)
