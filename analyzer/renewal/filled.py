"""The title reports, with the vendor's figures where we saw a platform only encrypted.

Such rows have "vendor" in a last column, `counted_by`. The two counts are never added together.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from analyzer.database.connection import Connection
from analyzer.database.sql import compose, load_sql, scalar
from analyzer.library import unused
from analyzer.renewal.months import TOTAL, UNIQUE, Month, by_period, read_months, whole_month_scope
from analyzer.renewal.titles import Title, joined_titles
from analyzer.reports.definition import Report
from analyzer.reports.filters import Filters
from analyzer.reports.periods import fiscal_year_start
from analyzer.reports.table import Column, Row, Table
from analyzer.usage import reports as usage
from analyzer.usage.tables import platform_month_rows
from analyzer.vendor.report import DENIALS, INVESTIGATIONS, REQUESTS
from analyzer.vendor.reports import whole_months
from collector.common.plurals import counted

Query = Callable[[Connection, Filters], Table]
_COUNTED_BY = Column("counted_by")
_METRICS = (*REQUESTS, *INVESTIGATIONS, *DENIALS)
_COUNTER_NAMES = {
    "requests": TOTAL,
    "unique_requests": UNIQUE,
    "investigations": INVESTIGATIONS[0],
    "unique_investigations": INVESTIGATIONS[1],
    "denials": "No_License",
}


def _encrypted_months(connection: Connection, filters: Filters, *, throughout: bool = False) -> list[Month]:
    """A vendor knows nothing of our groups, sources or days."""
    if filters.group or filters.source or filters.by == "day":
        return []
    scope = whole_month_scope(filters)
    query = "SELECT array_agg(DISTINCT platform) FROM vendor_reports WHERE starts_with(report_id, 'TR')"
    if not (reported := scalar(connection, query)):
        return []
    rows = platform_month_rows(scope)
    found = connection.execute(compose(load_sql(__file__, "encrypted_only"), rows=rows, platforms=reported))
    platforms = [platform for platform, is_never_read in found if is_never_read or not throughout]
    months = read_months(connection, scope, _METRICS, platforms) if platforms else []
    return [month for month in months if (throughout or month.is_encrypted_only) and month.has_titles]


def _note(months: Sequence[Month], filters: Filters) -> list[str]:
    each = Counter(month.platform for month in months)
    named = ", ".join(f"{platform} ({counted(count, 'month')})" for platform, count in each.items())
    limits = {figure.limits for month in months if (figure := month.figure("title"))} - {""}
    return [
        f"Rows counted by the vendor are from its own reports, where we saw only encrypted traffic: {named}."
        + f" Some of those reports count {' or '.join(sorted(limits))} only." * bool(limits),
        *whole_months(filters),
    ]


def _ranked(ours: Query, connection: Connection, filters: Filters) -> Table:
    table = ours(connection, filters)
    if not filters.options.get("titles", True) or not (months := _encrypted_months(connection, filters)):
        return table
    names = [column.name for column in table.columns]
    first = next(place for place, name in enumerate(names) if name in _COUNTER_NAMES)
    width = int(bool(filters.by))
    stretches = list(by_period(months, filters.by, fiscal_year_start(connection)).items())
    parts = [(month, part) for part, (_, own) in enumerate(stretches) for month in own]
    titles = joined_titles(connection, whole_month_scope(filters), [], parts, metrics=_METRICS)
    theirs = [(*row, "vendor") for row in _vendor_rows(titles, stretches, names[first:])]
    if not theirs:
        return table
    rows: list[Row] = [*((*row, "us") for row in table.rows), *theirs]
    totals: defaultdict[tuple[Any, ...], int] = defaultdict(int)
    for row in rows:
        totals[*row[width:first], row[-1]] += row[first] or 0
    top = set(sorted(totals, key=lambda key: -totals[key])[: filters.top])
    rows = [row for row in rows if (*row[width:first], row[-1]) in top]
    rows.sort(key=lambda row: (row[:width], -(row[first] or 0)))
    notes = [*(table.notes if table.rows else []), *_note(months, filters)]
    return Table([*table.columns, _COUNTED_BY], rows, notes)


def _vendor_rows(
    titles: Sequence[Title], stretches: Sequence[tuple[tuple[str, ...], list[Month]]], metrics: Sequence[str]
) -> Iterator[Row]:
    kinds = {title.kind for title in titles}
    is_known = {
        (part, kind): [any(month.reports(_COUNTER_NAMES[name], kind) for month in months) for name in metrics]
        for part, (_, months) in enumerate(stretches)
        for kind in kinds
    }
    for title in sorted(titles, key=lambda title: title.labels[0]):
        name, issn, isbn = title.labels
        for part, use in title.vendor.items():
            known = zip(metrics, is_known[part, title.kind], strict=True)
            counts = [getattr(use, metric) if is_given else None for metric, is_given in known]
            if any(counts):
                yield (*stretches[part][0][:-1], name, title.platform, issn, isbn, title.title_id, *counts)


def _unused(ours: Query, connection: Connection, filters: Filters) -> Table:
    table = ours(connection, filters)
    months = [
        month for month in _encrypted_months(connection, filters, throughout=True) if month.figure("title")
    ]
    if not months:
        return table
    platforms = {month.platform for month in months}
    parts = [(month, 0) for month in months]
    scope = whole_month_scope(filters)
    titles = joined_titles(connection, scope, [], parts, metrics=[TOTAL, INVESTIGATIONS[0]], held=platforms)
    kinds = {
        (month.platform, kind)
        for month in months
        for kind in ("Journal", "Book")
        if month.reports(TOTAL, kind)
    }
    # The holdings may give only the ISSN that the vendor leaves out.
    names = {(title.platform, title.labels[0].casefold()) for title in titles if title.vendor}
    holdings = [
        title.holding
        for title in titles
        if not (title.vendor or title.is_free) and title.is_findable and (title.platform, title.kind) in kinds
        if (title.platform, title.labels[0].casefold()) not in names
    ]
    if not holdings:
        return table
    query = "SELECT platform, title, print_id, online_id, title_id, package FROM holdings WHERE id = ANY(%b::integer[])"
    found = connection.execute(query, [holdings]).fetchall()
    judged = {(title.platform, title.name) for title in titles if title.vendor} | {row[:2] for row in found}
    rows = [(*row, "us") for row in table.rows if tuple(row[:2]) not in judged]
    rows += [(*row, *[None] * (len(table.columns) - len(row)), "vendor") for row in found]
    rows.sort(key=lambda row: (row[0] or "", row[1]))
    notes = [*table.notes, f"With no use by the vendor's count: {len(found):,}.", *_note(months, filters)]
    return Table([*table.columns, _COUNTED_BY], rows[: filters.top], notes)


def _filled(report: Report, fill: Callable[[Query, Connection, Filters], Table]) -> Report:
    return replace(report, query=partial(fill, report.query))


REPORTS = [
    *(_filled(report, _ranked) for report in usage.REPORTS if report.name in ("titles", "denials")),
    *(_filled(report, _unused) for report in unused.REPORTS),
]
