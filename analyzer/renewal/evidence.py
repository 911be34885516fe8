"""What is known of each title on one platform: its use in a period, its trend, and its use in a year."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

from msgspec import Struct

from analyzer.database.connection import Connection
from analyzer.renewal.months import (
    NOTABLE,
    TOTAL,
    UNIQUE,
    WELL_COVERED,
    Month,
    encrypted_share,
    is_unsettled,
    read_months,
)
from analyzer.renewal.titles import NO_USE, Title, Use, find_doubts, joined_titles
from analyzer.reports.periods import months_later
from analyzer.usage.scope import Scope

# The parts of the time: the period's months that have no like month a year earlier, those that have, and those.
_ALONE, _PAIRED, _EARLIER = range(3)
LEAST_MONTHS = 0.9  # less is not scaled up to a year
FAIR_MONTHS = 3  # a side that has fewer gives way to one that has more
_LIKE_ENCRYPTED = 0.1


class Reported(NamedTuple):
    """For how many of the period's months the vendor gives one kind of title's figures."""

    unique: int
    total: int
    denials: int

    @property
    def months(self) -> int:
        return self.unique or self.total


class Facts(NamedTuple):
    """Of the period. None is unknown."""

    unique_requests: int | None
    vendor_requests: int | None
    vendor_unique_requests: int | None
    vendor_open: int | None
    denials: int | None
    vendor_denials: int | None
    trend: float | None
    vendor_trend: float | None


class Estimate(Struct, gc=False):
    yearly_use: float | None  # that needs a subscription
    is_floor: bool = False  # the true use may be much higher
    remark: str = ""
    is_in_others: bool = False  # the vendor counts it under another row


class Case(Struct, gc=False):
    """Titles of which the same is known, and which are therefore judged once. Most of a large deal's are unused."""

    titles: list[Title]
    kind: str
    is_findable: bool
    doubt: str | None
    is_free: bool
    price: Decimal | None
    ours: Use  # in the period
    theirs: Use


@dataclass
class Evidence:
    months: Sequence[Month]
    cases: Sequence[Case]
    our_pairs: int  # months that are set against the year before
    vendor_pairs: int

    @cached_property
    def read(self) -> list[Month]:
        return [month for month in self.months if month.is_read]

    @cached_property
    def our_months(self) -> float:
        return sum(month.watch.share for month in self.read)

    @cached_property
    def untraced(self) -> int:
        """Our unique requests that name no title."""
        traced = sum(case.ours.unique_requests * len(case.titles) for case in self.cases)
        return sum(month.seen.unique_requests for month in self.read) - traced

    @cached_property
    def is_floor(self) -> bool:
        """Whether much use is missing from our counts of titles."""
        seen = sum(month.seen.unique_requests for month in self.read)
        return self.untraced > NOTABLE * seen or self.is_partly_hidden

    @cached_property
    def is_partly_hidden(self) -> bool:
        """Whether much use is in none of our counts."""
        return (encrypted_share(self.read) or 0) > NOTABLE or is_unsettled(self.read)

    @cached_property
    def shows_open(self) -> bool:
        reported = [month for month in self.months if month.figure("title")]
        return bool(reported) and all(month.open("title") is not None for month in reported)

    @cached_property
    def reported(self) -> Mapping[str, Reported]:
        def months(kind: str, metric: str) -> int:
            return sum(month.reports(metric, kind) for month in self.months)

        return {
            kind: Reported(months(kind, UNIQUE), months(kind, TOTAL), months(kind, "No_License"))
            for kind in {"Journal", *(case.kind for case in self.cases)}
        }

    def facts(self, case: Case, title: Title) -> Facts:
        ours, theirs, reported = case.ours, case.theirs, self.reported[case.kind]
        is_seen, is_found = bool(self.read) and not case.doubt, case.is_findable
        return Facts(
            ours.unique_requests if is_seen else None,
            theirs.requests if is_found and reported.total else None,
            theirs.unique_requests if is_found and reported.unique else None,
            theirs.unique_open if is_found and reported.unique and self.shows_open else None,
            ours.denials if is_seen else None,
            theirs.denials if is_found and reported.denials else None,
            _trend(title.ours, unique=True) if is_seen else None,
            _trend(title.vendor, unique=bool(reported.unique)),
        )

    def estimate(self, case: Case, basis: str) -> Estimate:
        """Of unique requests, or of all requests where the vendor gives no others, less open access."""
        reported, use = self.reported[case.kind], case.theirs
        count, open = (use.unique_requests, use.unique_open) if reported.unique else (use.requests, use.open)
        theirs = ours = None
        if basis != "ours" and reported.months:
            if not case.is_findable:
                return Estimate(None, False, "the vendor may count it in another row, by another id", True)
            theirs = (count - open) * 12 / reported.months
        if basis != "vendor" and self.our_months >= LEAST_MONTHS and not case.doubt:
            paid = 1 - open / count if count else 1
            ours = case.ours.unique_requests * paid * 12 / self.our_months
        if theirs is not None and ours is not None:
            if self.our_months < min(FAIR_MONTHS, reported.months) * WELL_COVERED:
                ours = None
            elif reported.months < min(FAIR_MONTHS, self.our_months) and not self.is_floor:
                theirs = None
        if theirs is not None:
            return Estimate(round(max(theirs, ours or 0), 1))
        if ours is not None:
            return Estimate(round(ours, 1), self.is_floor, "our count may be much too low" * self.is_floor)
        return Estimate(None, False, f"use unknown: {case.doubt}" if case.doubt else "use unknown")


def gather(connection: Connection, scope: Scope, listed: Iterable[Title]) -> Evidence:
    """`scope` is one platform's whole months. `listed` are the titles of its price list."""
    assert scope.platform and scope.start and scope.end
    every = read_months(
        connection,
        replace(scope, start=months_later(scope.start, -12)),
        (TOTAL, UNIQUE, "No_License"),
        every=True,
    )
    months = every[12:]
    before = every if len(months) <= 12 else []
    ours = list(_parts([m if m.is_read else None for m in months], before, _seen_alike))
    theirs = list(_parts([m if m.has_titles else None for m in months], before, _reported_alike))
    titles = joined_titles(connection, scope, ours, theirs, listed, held=[scope.platform])
    has_holdings = any(title.holding is not None for title in titles)
    counted = [
        (title, our_use, their_use)
        for title in titles
        for our_use, their_use in [(_in_period(title.ours), _in_period(title.vendor))]
        if title.holding is not None
        or any(our_use)
        or any(their_use)
        or (title.lines and not has_holdings)  # a publisher lists titles that are in no deal
    ]
    if ours:
        find_doubts(connection, scope, (title for title, use, _ in counted if use == NO_USE))
    alike: defaultdict[tuple[Any, ...], list[Title]] = defaultdict(list)
    for title, our_use, their_use in counted:
        price = max(title.lines) if title.lines else None
        alike[title.kind, title.is_findable, title.doubt, title.is_free, price, our_use, their_use].append(
            title
        )
    cases = [Case(own, *known) for known, own in alike.items()]
    return Evidence(months, cases, *(sum(part == _PAIRED for _, part in side) for side in (ours, theirs)))


def _parts(
    months: Sequence[Month | None], before: Sequence[Month], alike: Callable[[Month, Month], bool]
) -> Iterator[tuple[Month, int]]:
    for place, month in enumerate(months):
        if month and before and alike(month, before[place]):
            yield from ((month, _PAIRED), (before[place], _EARLIER))
        elif month:
            yield month, _ALONE


def _seen_alike(month: Month, earlier: Month) -> bool:
    """More encryption or a missing log would pass for less reading."""
    shares = [encrypted_share([each]) or 0 for each in (month, earlier)]
    return abs(shares[0] - shares[1]) <= _LIKE_ENCRYPTED and all(
        each.is_read and each.watch.share >= WELL_COVERED and not each.watch.is_uneven
        for each in (month, earlier)
    )


def _reported_alike(month: Month, earlier: Month) -> bool:
    now, then = (
        [(figure := each.figure("title", metric)) and figure.limits for metric in (TOTAL, UNIQUE)]
        for each in (month, earlier)
    )
    return now == then != [None, None]


def _in_period(uses: Mapping[int, Use]) -> Use:
    if not uses:
        return NO_USE
    alone, paired = uses.get(_ALONE), uses.get(_PAIRED)
    return alone.plus(paired) if alone and paired else alone or paired or NO_USE


def _trend(uses: Mapping[int, Use], unique: bool) -> float | None:
    now, then = (
        use.unique_requests if unique else use.requests
        for use in (uses.get(_PAIRED, NO_USE), uses.get(_EARLIER, NO_USE))
    )
    return round(now / then - 1, 4) if then else None
