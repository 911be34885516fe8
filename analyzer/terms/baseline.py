"""How the recent searches of each platform and site compare with their usual ones, by the days that are covered."""

from __future__ import annotations

from collections import defaultdict
from datetime import date
from typing import TYPE_CHECKING

from analyzer.reports.coverage.feeds import Coverage, read_coverage
from analyzer.terms.scopes import Scopes

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

Days = tuple[date, date]


def scopes_by_scale(
    connection: Connection, scopes: Scopes, usual: Days, recent: Days
) -> dict[float | None, list[int]]:
    """The scale turns a usual count into an expected one. It is None where only the recent days are covered."""
    everything = read_coverage(connection)
    query = """SELECT template_set = 'site', platform, source, array_agg(id) FROM search_scopes
        WHERE %(ids)s::integer[] IS NULL OR id = ANY(%(ids)s) GROUP BY 1, 2, 3"""
    scales: dict[tuple[str, ...], float | None] = {}  # most platforms are seen by the same feeds
    found: defaultdict[float | None, list[int]] = defaultdict(list)
    for is_site, platform, source, ids in connection.execute(query, {"ids": scopes.ids}):
        coverage = (
            everything.of_site(platform) if is_site else everything.of_platform(platform).of_source(source)
        )
        if (feeds := tuple(feed.name for feed in coverage.feeds)) not in scales:
            before, now = _days_seen(coverage, usual), _days_seen(coverage, recent)
            scales[feeds] = now / before if before else None if now else 0
        found[scales[feeds]] += ids
    return found


def _days_seen(coverage: Coverage, days: Days) -> int:
    return sum(period.share > 0 for period in coverage.periods("day", *days))
