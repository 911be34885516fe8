"""The figures of a summary. How many lines each section may have is set so that all fit one page."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from analyzer.database.connection import Connection
from analyzer.database.sql import compose, load_sql
from analyzer.reports.coverage.feeds import read_coverage
from analyzer.reports.coverage.intervals import days_span
from analyzer.reports.coverage.notes import hole_notes
from analyzer.settings import read_settings
from analyzer.summary.costs import per_use, read_costs
from analyzer.summary.observed import Observed, observe, why_no_change
from analyzer.summary.periods import Period, chosen_period
from analyzer.usage.tables import title_rows
from collector.common.plurals import counted

NOTHING = (
    "No use of a platform is loaded. Run `collector import` or `collector capture`, then `analyzer ingest`."
)
_USED_TITLES, _DENIED_TITLES, _PLATFORMS, _CURRENCIES = 8, 5, 5, 2
_USE = {
    "requests": "Full-text requests",
    "unique_requests": "Unique requests",
    "investigations": "Investigations",
    "searches": "Searches",
    "denials": "Denials",
    "visits": "Encrypted visits",
}
_KINDS = {
    ("Journal", "requests"): "Serials: requests",
    ("Journal", "unique_requests"): "Serials: unique item requests",
    ("Book", "requests"): "Books: requests",
    ("Book", "unique_title_requests"): "Books: unique title requests",
}


class Line(NamedTuple):
    name: str
    now: int | Decimal | None  # a Decimal is money
    before: int | Decimal | None
    is_comparable: bool
    platform: str | None = None
    currency: str | None = None
    remark: str = ""

    @property
    def change(self) -> float | None:
        if not self.is_comparable or self.now is None or not self.before:
            return None
        return round(float(self.now) / float(self.before) - 1, 4)


@dataclass(frozen=True)
class Summary:
    institution: str
    platform: str | None
    period: Period
    sections: dict[str, list[Line]]
    notes: list[str]


def summarise(connection: Connection, period_name: str | None, platform: str | None = None) -> Summary | None:
    """None if no use of a platform is loaded."""
    coverage, platform = read_coverage(connection), platform and platform.lower()
    if not coverage.of_platform(platform).covered:
        return None
    period = chosen_period(period_name, coverage.of_platform(platform))
    now, before = (observe(connection, coverage, each, platform) for each in (period, period.before))
    query = compose(
        load_sql(__file__, "titles"),
        now=title_rows(connection, period.scope(platform)),
        before=title_rows(connection, period.before.scope(platform)),
        used=_USED_TITLES,
        denied=_DENIED_TITLES,
    )
    found = connection.execute(query)
    titles = [
        dict(zip((column.name for column in found.description or ()), row, strict=True)) for row in found
    ]
    sections = {
        "Use": list(_use(now, before)),
        "Books and serials": list(_kinds(now, before, titles)),
        "Cost per use": list(_costs(connection, now, before)),
        "Top titles": _leaders(now, before, titles, "used", "requests"),
        "Denied titles": _leaders(now, before, titles, "denied", "denials"),
        "Coverage": list(_coverage(now, before)),
    }
    notes = list(_notes(now, before))
    return Summary(read_settings(connection).institution_name, platform, period, sections, notes)


def _use(now: Observed, before: Observed) -> Iterator[Line]:
    for metric, name in _USE.items():
        is_reading = metric != "visits"
        if is_reading or now.total(metric) or before.total(metric):
            is_comparable = not why_no_change(now, before, is_reading)
            yield Line(name, now.total(metric), before.total(metric), is_comparable)


def _kinds(now: Observed, before: Observed, titles: list[dict[str, Any]]) -> Iterator[Line]:
    rows = {(row["name"], row["is_now"]): row for row in titles if row["part"] == "kind"}

    def figure(seen: Observed, kind: str, metric: str) -> int:
        return int(rows.get((kind, seen is now), {}).get(metric, 0))

    def untraced(seen: Observed) -> int:
        traced = figure(seen, "Journal", "requests") + figure(seen, "Book", "requests")
        return (seen.total("requests") or 0) - traced

    def traced(seen: Observed, kind: str, metric: str) -> int | None:
        """Beside requests that are not traced, zero would say that no book was read."""
        return figure(seen, kind, metric) or (None if untraced(seen) else 0)

    def line(name: str, value: Callable[..., int | None], *key: str) -> Line:
        later, earlier = (value(seen, *key) if seen.shows_reading() else None for seen in (now, before))
        return Line(name, later, earlier, not why_no_change(now, before, True))

    yield from (line(name, traced, *key) for key, name in _KINDS.items())
    yield line("Requests not traced to either", untraced)


def _costs(connection: Connection, now: Observed, before: Observed) -> Iterator[Line]:
    later, earlier = read_costs(connection, now, before)
    known: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for key, cost in later.items():
        if cost.of_days is not None:
            known[key[1]].append(key)
    for currency, keys in sorted(known.items(), key=lambda pair: -len(pair[1]))[:_CURRENCIES]:
        if len(keys) > 1:
            are_same = all(key in earlier and earlier[key].of_days is not None for key in keys)
            yield Line(
                f"All {len(keys)} platforms with known use",
                per_use(map(later.get, keys)),
                per_use(map(earlier.get, keys)) if are_same else None,
                not why_no_change(now, before, True),
                currency=currency,
                remark="some use is unseen, so it is lower"
                * any(later[key].remark.startswith(("partly", "a source")) for key in keys),
            )
    # Amounts in different currencies cannot be ranked together, so the commonest currency comes first.
    paid_in = Counter(currency for _, currency in later)
    for key in sorted(later, key=lambda key: (-paid_in[key[1]], key[1], -later[key].yearly))[:_PLATFORMS]:
        is_comparable = not why_no_change(now, before, True, key[0])
        figures = per_use([later[key]]), per_use([earlier.get(key)])
        yield Line("", *figures, is_comparable, *key, later[key].remark)


def _leaders(
    now: Observed, before: Observed, titles: list[dict[str, Any]], part: str, metric: str
) -> list[Line]:
    rows = [row for row in titles if row["part"] == part]
    earlier = {row["work"]: row[metric] for row in rows if not row["is_now"]}
    lines = [
        Line(
            row["name"],
            row[metric],
            earlier.get(row["work"], 0) if before.shows_reading(row["platform"]) else None,
            not why_no_change(now, before, True, row["platform"]),
            row["platform"],
        )
        for row in rows
        if row["is_now"]
    ]
    return sorted(lines, key=lambda line: (-(line.now or 0), line.name or ""))


def _coverage(now: Observed, before: Observed) -> Iterator[Line]:
    def line(name: str, value: Callable[[Observed], float]) -> Line:
        return Line(name, round(value(now)), round(value(before)), False)

    yield line("Hours in all", _hours)
    yield line("Hours covered", lambda seen: seen.feeds(False).hours(*seen.period.days))
    if any(seen.total("visits") for seen in (now, before)):
        yield line("Hours in which reading shows", lambda seen: seen.feeds(True).hours(*seen.period.days))


def _hours(seen: Observed) -> float:
    start, end = days_span(*seen.period.days, seen.coverage.zone)
    return (end - start).total_seconds() / 3600


def _notes(now: Observed, before: Observed) -> Iterator[str]:
    period = now.period
    if period.is_whole:
        yield f"This is {period.label} against {before.period.label}."
    else:
        yield (
            f"The records stop within {period.label}, so this is {period.first_day} to {period.last_day} "
            f"against {before.period.first_day} to {before.period.last_day}."
        )
    if why := why_no_change(now, before, now.shows_reading()):
        yield f"No change in the totals is given, because {why}."
    for seen in (now, before):
        yield from (note.removesuffix(" See `analyzer report coverage`.") for note in _holes(seen))
    if hidden := len(now.encrypted_only):
        yield f"What was read on {counted(hidden, 'platform')} is not counted: only encrypted visits were seen."


def _holes(seen: Observed) -> list[str]:
    return hole_notes(seen.feeds(False), *seen.period.days)
