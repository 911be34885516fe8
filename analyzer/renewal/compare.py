"""`report compare`: the vendor's requests beside ours, for the same months and the same kinds of title."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from analyzer.database.connection import Connection
from analyzer.renewal.breaks import Judged, changes, judge
from analyzer.renewal.months import (
    NOTABLE,
    TOTAL,
    UNIQUE,
    Level,
    Month,
    by_period,
    encrypted_share,
    is_unsettled,
    mean_coverage,
    read_months,
    set_apart,
    whole_month_scope,
)
from analyzer.renewal.titles import NO_USE, Title, Use, find_doubts, joined_titles
from analyzer.renewal.volume import volume_table
from analyzer.reports.definition import Report
from analyzer.reports.filters import Filters, Option, Period
from analyzer.reports.periods import fiscal_year_start, next_month, period_columns
from analyzer.reports.table import Column, Row, Table
from analyzer.usage.scope import Scope
from analyzer.vendor.report import REQUESTS
from analyzer.vendor.reports import NONE_LOADED, whole_months
from collector.common.errors import FootfallError

TITLE_COLUMNS = [Column("title"), Column("issn", label="ISSN"), Column("isbn", label="ISBN")]
_FIGURES = [
    Column("months", "count"),
    Column("requests", "count", "Our requests"),
    Column("vendor_requests", "count", "Vendor's requests"),
    Column("vendor_open", "count", "Of those, open access"),
    Column("ratio", "number", "Vendor's to ours"),
    Column("unique_requests", "count", "Our unique requests"),
    Column("vendor_unique_requests", "count", "Vendor's unique requests"),
    Column("coverage", "share"),
    Column("encrypted_share", "share"),
]
_METHOD = (
    "Both sides are for the same months, without text mining. The ratio is the vendor's requests, in the share of "
    "the time that we cover, over ours. They differ for honest reasons, so watch the ratio over time (--by month)."
)


class _Stretch(NamedTuple):
    """The months of one platform and period that are set side by side."""

    label: tuple[str, ...]  # the period, if any, and the platform
    months: list[Month]
    left_out: int

    @property
    def is_read(self) -> bool:
        return any(month.is_read for month in self.months)

    def scale(self, level: Level) -> float | None:
        """The share of the vendor's requests that fell in our time, if they were spread evenly over each month."""
        if not self.months[0].is_comparable:
            return None
        totals = [month.figures[level, TOTAL].total for month in self.months]
        covered = sum(total * month.watch.share for total, month in zip(totals, self.months, strict=True))
        return covered / sum(totals) if any(totals) else 1.0

    @property
    def shares(self) -> tuple[float, float | None]:
        encrypted = encrypted_share(self.months)
        return round(mean_coverage(self.months), 4), encrypted and round(encrypted, 4)


def compare(connection: Connection, filters: Filters) -> Table:
    notes, scope = whole_months(filters), whole_month_scope(filters)
    by_title, by_volume = filters.options["titles"], filters.options["volume"]
    if by_volume and (by_title or filters.by not in (None, "month")):
        raise FootfallError("--volume is by platform or --by month: encrypted traffic names no title")
    is_judged = filters.by == "month" and not by_title
    history = replace(scope, start=None) if is_judged else scope
    if by_volume:
        months = read_months(connection, scope, [TOTAL], levels=["platform"])
        table = volume_table(months, bool(filters.by))
        return replace(table, notes=[*table.notes, *notes] if months else [NONE_LOADED])
    months = read_months(connection, history)
    asked = [month for month in months if month.first_day >= (scope.start or date.min)]
    level: Level = "title" if by_title else "platform"
    stretches = _stretches(asked, level, filters.by, fiscal_year_start(connection))
    if by_title:
        table = _by_title(connection, scope, stretches, filters)
    else:
        set_apart(connection, history, months)
        table = _by_platform(stretches, filters, judge(months, scope.start) if is_judged else None)
    if not stretches:
        needed = " Titles need a Title Report." * bool(by_title)
        return replace(table, notes=[NONE_LOADED + needed])
    return replace(table, notes=[*table.notes, *notes])


def _stretches(months: Sequence[Month], level: Level, by: Period | None, year_start: int) -> list[_Stretch]:
    stretches = []
    for label, reported in by_period(
        (month for month in months if month.figure(level)), by, year_start
    ).items():
        both = [month for month in reported if month.is_comparable] or reported
        stretches.append(_Stretch(label, both, len(reported) - len(both)))
    return stretches


def _ratio(theirs: int | None, ours: int | None, scale: float | None) -> float | None:
    return round(theirs * scale / ours, 2) if theirs is not None and ours and scale else None


def _known_sum(values: Iterable[int | None]) -> int | None:
    known = list(values)
    return None if None in known else sum(filter(None, known))


def _by_platform(stretches: list[_Stretch], filters: Filters, judged: Iterable[Judged] | None) -> Table:
    verdicts = {(each.month.platform, each.month.first_day): each for each in judged or ()}
    if filters.top:
        totals: defaultdict[str, int] = defaultdict(int)
        for stretch in stretches:
            totals[stretch.label[-1]] += sum(m.figures["platform", TOTAL].total for m in stretch.months)
        top = set(sorted(totals, key=lambda platform: -totals[platform])[: filters.top])
        stretches = [stretch for stretch in stretches if stretch.label[-1] in top]
    rows: list[Row] = []
    for stretch in stretches:
        months = stretch.months
        ours, unique = (
            sum(m.ours(metric) for m in months) if stretch.is_read else None for metric in REQUESTS
        )
        theirs = sum(month.figures["platform", TOTAL].total for month in months)
        their_unique = _known_sum(_unique(month) for month in months)
        remarks = list(_remarks(stretch, "platform"))
        remarks += ["we saw no request"] * (ours == 0 and theirs > 0)
        verdict: tuple[float | bool | None, ...] = () if judged is None else (None, None)
        if found := verdicts.get((months[0].platform, months[0].first_day)):
            verdict = round(found.usual, 2), bool(found.direction)
            remarks += ["breaks from the usual ratio", *changes(found)] if found.direction else []
        rows.append(
            (
                *(*stretch.label, len(months), ours, theirs),
                _known_sum(month.open("platform") for month in months),
                _ratio(theirs, ours, stretch.scale("platform")),
                *(unique, their_unique, *stretch.shares, *verdict, "; ".join(remarks)),
            )
        )
    width = len(period_columns(filters.by))
    rows.sort(key=lambda row: (row[:width], -row[width + 3]))
    columns = [*period_columns(filters.by), Column("platform"), *_FIGURES]
    columns += [] if judged is None else [Column("usual_ratio", "number"), Column("breaks", "flag")]
    return Table([*columns, Column("remark")], rows, [_METHOD])


def _unique(month: Month) -> int | None:
    """TR_B1 has no unique item requests, so they may be for fewer titles than the total is."""
    figure = month.figure("platform", UNIQUE)
    return figure.total if figure and figure.limits == month.figures["platform", TOTAL].limits else None


def _remarks(stretch: _Stretch, level: Level) -> Iterator[str]:
    months = stretch.months
    figures = [month.figures[level, TOTAL] for month in months]
    if is_unsettled(months):
        yield "many clicks ended in a redirect or with no answer seen, and are not in ours"
    if not stretch.is_read:
        if any(month.is_encrypted_only for month in months):
            yield "encrypted only: our requests are unknown"
        elif not is_unsettled(months):
            yield "no records of these months"
    elif not months[0].is_comparable:
        yield "we cover too little of the time for a ratio"
    elif (encrypted_share(months) or 0) >= NOTABLE:
        yield "partly encrypted: ours are too low"
    if any(month.watch.is_uneven for month in months):
        yield "a source covers only part of the time"
    if stretch.left_out:
        yield f"{stretch.left_out} more of the vendor's months cannot be compared"
    if limits := sorted({figure.limits for figure in figures} - {""}):
        with_open = all(figure.with_open for figure in figures)
        yield f"{' or '.join(limits)} only" + ", but ours include open articles" * (not with_open)
    if any(report.startswith("DR") for figure in figures for report in figure.reports):
        yield "from a Database Report, which may count an item twice"


def _by_title(connection: Connection, scope: Scope, stretches: list[_Stretch], filters: Filters) -> Table:
    parts = [(month, part) for part, stretch in enumerate(stretches) for month in stretch.months]
    read = [(month, part) for month, part in parts if month.is_read]
    titles = joined_titles(connection, scope, read, parts, metrics=REQUESTS)

    traced = sum(use.requests for title in titles for use in title.ours.values())
    seen = sum(month.seen.requests for month, _ in read)
    ranks = [
        (-size, title.name or title.labels[0], title.platform, place)
        for place, title in enumerate(titles)
        if (size := max(_requests(title.ours), _requests(title.vendor)))
    ]
    titles = [titles[rank[-1]] for rank in sorted(ranks)[: filters.top]]
    if read:
        days = [month.first_day for month, _ in read]
        unseen = (title for title in titles if not title.ours)
        find_doubts(connection, replace(scope, start=min(days), end=next_month(max(days))), unseen)
    by_part: defaultdict[int, list[int]] = defaultdict(list)
    for place, title in enumerate(titles):
        for part in title.ours | title.vendor:
            by_part[part].append(place)
    by_label: defaultdict[tuple[str, ...], dict[int, Row]] = defaultdict(dict)
    for part, places in by_part.items():
        made = _title_rows(stretches[part], part, [titles[place] for place in places])
        by_label[stretches[part].label[:-1]].update(zip(places, made, strict=True))
    rows = [own[place] for _, own in sorted(by_label.items()) for place in sorted(own)]
    notes = [_METHOD]
    if seen > traced:
        notes.append(
            f"{seen - traced:,} of our {seen:,} requests name no title, so a title's may be too low."
        )
    columns = [*period_columns(filters.by), Column("platform"), *TITLE_COLUMNS, *_FIGURES, Column("remark")]
    return Table(columns, rows, notes)


def _requests(uses: Mapping[int, Use]) -> int:
    total = 0
    for use in uses.values():
        total += use.requests
    return total


def _title_rows(stretch: _Stretch, part: int, titles: Sequence[Title]) -> Iterator[Row]:
    months, scale, shares, is_read = stretch.months, stretch.scale("title"), stretch.shares, stretch.is_read
    general = "; ".join(_remarks(stretch, "title"))
    shows_open = all(month.open("title") is not None for month in months)
    with_open = all(month.figures["title", TOTAL].with_open for month in months)
    reported = {
        (kind, metric): sum(month.reports(metric, kind) for month in months)
        for kind in {title.kind for title in titles}
        for metric in REQUESTS
    }
    for title in titles:
        ours, theirs = title.ours.get(part, NO_USE), title.vendor.get(part, NO_USE)
        our_counts = ours[:2] if is_read and not title.doubt else (None, None)
        own_months, remark = reported[title.kind, TOTAL], ""
        is_known = part in title.vendor
        if not is_known and not (own_months and (with_open or not title.is_free)):
            remark = "the vendor's report leaves out such titles"
        elif not title.is_findable:
            remark = "the vendor may count it in another row, by another id"
        else:
            is_known = True
            if 0 < own_months < len(months):
                remark = f"the vendor's figure is for {own_months} of the months"
        requests = theirs.requests if is_known else None
        doubt = title.doubt and is_read and f"our use unknown: {title.doubt}"
        yield (
            *(*stretch.label, *title.labels, len(months), our_counts[0], requests),
            theirs.open if is_known and shows_open else None,
            None if remark else _ratio(requests, our_counts[0], scale),
            our_counts[1],
            theirs.unique_requests if is_known and reported[title.kind, UNIQUE] == own_months else None,
            *shares,
            "; ".join(filter(None, [remark, doubt or "", general])) if remark or doubt else general,
        )


REPORTS = [
    Report(
        "compare",
        "The vendors' requests beside ours, like for like.",
        compare,
        ("from", "to", "by", "platform", "top"),
        (
            Option("titles", "A row for each journal or book.", "flag"),
            Option("volume", "How closely encrypted volume follows the vendor's requests.", "flag"),
        ),
        notes_holes=False,
    )
]
