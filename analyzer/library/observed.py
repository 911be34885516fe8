"""Which hours and platforms the records cover."""

from dataclasses import replace
from datetime import date
from typing import NamedTuple

from analyzer.database.connection import Connection
from analyzer.database.sql import compose
from analyzer.reports.coverage.feeds import Coverage
from analyzer.usage.scope import Scope
from analyzer.usage.tables import platform_month_rows

_STRAY = 0.1  # of a platform's use: the most that the feeds which are left out may have between them
_EVEN = 0.9  # of the whole time; sources seldom start and end in the same hour


class Watched(NamedTuple):
    hours: float
    is_uneven: bool  # sources ran side by side, and one of them for only a part of the time


def watched(
    coverage: Coverage, platform: str | None, first_day: date | None, last_day: date | None
) -> Watched:
    """The time that the platform's own sources cover.

    A source of nothing but encrypted visits shows no reading, so it counts only if all are such.
    """
    own = coverage.of_platform(platform, detailed=True)
    if not (hours := own.hours(first_day, last_day)):
        own = coverage.of_platform(platform)
        hours = own.hours(first_day, last_day)
    each = [alone.hours(first_day, last_day) for alone in own.each]
    running = list(filter(None, each)) or [0]
    return Watched(hours, sum(running) > hours + len(running) and min(running) < _EVEN * hours)


def main_feeds(
    connection: Connection, coverage: Coverage, platform: str | None, first_day: date, last_day: date
) -> Coverage:
    """Less those that gave next to none of the platform's use, whose hours would dilute the others'."""
    query = """SELECT source, server, sum(events)::bigint FROM feed_platforms
        WHERE platform = %s AND detailed AND day >= %s AND day < %s GROUP BY source, server"""
    found = connection.execute(query, [platform, *coverage.span(first_day, last_day)])
    events = {(source, server): count for source, server, count in found}
    feeds = [feed for feed in coverage.feeds if not feed.site and (feed.source, feed.server) in events]
    least = _STRAY * sum(events[feed.source, feed.server] for feed in feeds) / max(len(feeds) - 1, 1)
    return replace(coverage, feeds=[f for f in feeds if events[f.source, f.server] > least] or coverage.feeds)


def platforms_with_records(connection: Connection) -> list[str]:
    """Their templates may be only on a capture box."""
    query = compose("SELECT DISTINCT platform FROM {rows} AS counted", rows=platform_month_rows(Scope()))
    return [platform for (platform,) in connection.execute(query)]
