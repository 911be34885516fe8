"""Whether a change between two periods is a change in use, or may be one in what was watched."""

from datetime import date
from typing import NamedTuple

from analyzer.reports.coverage.feeds import Coverage
from analyzer.reports.coverage.notes import RAGGED_EDGE, missing_share

TOLERATED = 0.02  # of a period: half a day in a month


class NamedDays(NamedTuple):
    name: str  # as a sentence has it
    first: date
    last: date


def why_incomparable(coverage: Coverage, now: NamedDays, before: NamedDays) -> str:
    """Empty if next to nothing is missing from either, and each feed covers as much of one as of the other."""
    for name, first, last in (now, before):
        missing = missing_share(coverage, first, last) if coverage.hours(first, last) else 1
        if missing > TOLERATED:
            return f"{missing:.0%} of {name} is missing"
    start, end = coverage.span(now.first, now.last)
    tolerated = max(TOLERATED, RAGGED_EDGE / (end - start))
    for feed, alone in zip(coverage.feeds, coverage.each, strict=True):
        later, earlier = (alone.share(first, last) for _, first, last in (now, before))
        if abs(later - earlier) <= tolerated:
            continue
        if (began := coverage.local(feed.covered[0].start).date()) > before.first:
            return f"{feed.name} began on {began:%-d %b %Y}"
        return f"{feed.name} covers {earlier:.0%} of {before.name} and {later:.0%} of {now.name}"
    return ""
