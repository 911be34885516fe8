"""What each full text cost, by fiscal year.

A year's cost is set against only the hours that the platform's own sources cover: a month of logs bears a
twelfth of it.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from analyzer.database.connection import Connection
from analyzer.database.sql import compose, load_sql
from analyzer.library.observed import Watched, main_feeds, watched
from analyzer.library.tracing import tracing_parts
from analyzer.renewal.months import NOTABLE
from analyzer.renewal.vendor_use import VendorUse, of_platforms, of_titles
from analyzer.reports.coverage.feeds import Coverage, read_coverage
from analyzer.reports.definition import Report
from analyzer.reports.filters import Filters, Option
from analyzer.reports.fiscal_years import last_day_of, year_label
from analyzer.reports.table import Column, Row, Table, counts
from analyzer.settings import read_settings
from analyzer.usage.databases import database_name, database_rows
from analyzer.usage.scope import Scope
from analyzer.usage.tables import platform_month_rows
from collector.common.errors import FootfallError
from collector.common.plurals import counted

VENDOR_REMARK = "the vendor counts"  # starts the last of a row's remarks


class _Line(NamedTuple):
    platform: str | None
    name: str | None  # of the title, or of a platform that is not known
    cost: Decimal
    currency: str
    currencies: int  # in which this platform or title is paid
    requests: int | None
    unique_requests: int | None
    doubt: str | None = None  # why a title's or database's use might not have shown
    is_part: bool = False  # the cost is of some of the platform's databases, and others were used too
    vendor: VendorUse | None = None


class _Use(NamedTuple):
    requests: int = 0
    unique_requests: int = 0
    visits: int = 0
    seen: int = 0  # actions that were not encrypted
    unsettled: int = 0  # clicks whose answer was not seen, or that ended in a redirect


def cost_per_use(connection: Connection, filters: Filters, *, with_vendors: bool = True) -> Table:
    by_title, by_database = bool(filters.options["titles"]), bool(filters.options["databases"])
    if by_title and by_database:
        raise FootfallError("give --titles or --databases, not both")
    years = connection.execute("SELECT DISTINCT first_day FROM costs ORDER BY 1 DESC").fetchall()
    asked = [
        first_day
        for (first_day,) in years
        if first_day <= (filters.last_day or date.max)
        and last_day_of(first_day) >= (filters.first_day or date.min)
    ]
    coverage = read_coverage(connection).of_source(filters.source)
    rows = [
        row for first_day in asked for row in _year(connection, coverage, first_day, filters, with_vendors)
    ]
    columns = [
        Column("fiscal_year"),
        Column("platform"),
        *([Column("title")] if by_title else []),
        *([Column("database")] if by_database else []),
        Column("cost", "money"),
        Column("currency"),
        Column("days", "number", "Days covered"),
        Column("cost_of_days", "money", "Cost of those days"),
        *counts("requests", "unique_requests"),
        Column("visits", "count", "Encrypted visits"),
        Column("cost_per_request", "money"),
        Column("cost_per_use", "money"),
        Column("remark"),
        Column("vendor_months", "count", "Vendor's months"),
        Column("vendor_unique_requests", "count", "Vendor's unique requests"),
        Column("vendor_cost_per_use", "money", "Cost per use by the vendor"),
    ]
    if not years:
        notes = ["No costs are loaded. Run `analyzer costs load FILE`."]
    elif not rows:
        notes = ["No cost that is loaded fits." + " A title's cost needs an ISSN or ISBN." * by_title]
    else:
        notes = [
            "Cost per use is the cost of the time that a platform's sources cover, over its unique requests."
        ]
        notes += ["A request counts for a title only where its URL or DOI names the title."] * by_title
        notes += ["A request counts for a database only where the URLs name that one alone."] * by_database
        if any(row[-2] is not None for row in rows):
            notes.append(
                "The vendor's is the cost of the months that it has reported, over its unique requests "
                "less those that it shows as open access."
            )
    if any(first_day.month != read_settings(connection).fiscal_year_start for first_day in asked):
        notes.append("Some costs were loaded when the fiscal year started in another month: load them again.")
    return Table(columns, rows[: filters.top], notes)


def _year(
    connection: Connection, coverage: Coverage, first_day: date, filters: Filters, with_vendors: bool
) -> Iterator[Row]:
    by_title, by_database = bool(filters.options["titles"]), bool(filters.options["databases"])
    end = last_day_of(first_day) + timedelta(days=1)
    scope = Scope(first_day, end, filters.platform and filters.platform.lower(), source=filters.source)
    query = """SELECT platform, sum(requests), sum(unique_requests), sum(visits),
            sum(searches + investigations + denials + unknown_status), sum(unknown_status + coalesce(redirected, 0))
        FROM {rows} AS counted GROUP BY platform"""
    found = connection.execute(compose(query, rows=platform_month_rows(scope)))
    uses = {platform: _Use(*figures) for platform, *figures in found}

    @cache
    def watch(platform: str | None) -> Watched:
        days = first_day, last_day_of(first_day)
        time = watched(coverage, platform, *days)
        if time.is_uneven:
            time = watched(main_feeds(connection, coverage, platform, *days), platform, *days)
        return time

    if by_title:
        lines = _title_lines(connection, scope)
    elif by_database:
        lines = _database_lines(connection, scope, uses)
    else:
        lines = _platform_lines(
            connection, scope, uses, of_platforms(connection, scope) if with_vendors else {}
        )
    for line in lines:
        use, time = uses.get(line.platform, _Use()), watch(line.platform)
        cost = line.cost * Decimal(time.hours) / (24 * (end - first_day).days)
        is_hidden = (use.visits and not use.seen) or (use.unsettled and not use.requests)
        known = bool(line.requests or (time.hours and not line.doubt and not is_hidden))
        figures = (line.requests, line.unique_requests) if known else (None, None)
        divisible = line.currencies == 1 and time.hours and not line.is_part
        yield (
            year_label(first_day),
            *((line.platform, line.name) if by_title or by_database else (line.platform or line.name,)),
            line.cost,
            line.currency,
            round(time.hours / 24, 2),
            round(cost, 2),
            *figures,
            None if line.requests is None else use.visits,
            *(round(cost / count, 2) if count and divisible else None for count in figures),
            "; ".join(filter(None, [_remark(line, use, time), _vendor_remark(line)])),
            *_by_vendor(line),
        )


def _by_vendor(line: _Line) -> tuple[int | None, int | None, Decimal | None]:
    if not line.vendor:
        return None, None, None
    months, count, _ = line.vendor
    is_divisible = count and line.currencies == 1
    return months, count, round(line.cost * months / 12 / count, 2) if is_divisible else None


def _vendor_remark(line: _Line) -> str:
    return f"{VENDOR_REMARK} {line.vendor.limits} only" if line.vendor and line.vendor.limits else ""


def _platform_lines(
    connection: Connection, scope: Scope, uses: dict[str, _Use], vendors: dict[str, VendorUse]
) -> Iterator[_Line]:
    paid = connection.execute(
        load_sql(__file__, "platform_costs"), {"year": scope.start, "id": scope.platform}
    )
    traced = _database_use(connection, scope)
    for platform, name, cost, currency, currencies, codes in paid.fetchall():
        requests, unique_requests = uses.get(platform, _Use())[:2] if platform else (None, None)
        is_part = bool(codes) and any(
            use.requests for code, use in traced[platform].items() if code not in codes
        )
        vendor = None if is_part else vendors.get(platform)
        yield _Line(
            platform, name, cost, currency, currencies, requests, unique_requests, None, is_part, vendor
        )


def _database_lines(connection: Connection, scope: Scope, uses: dict[str, _Use]) -> Iterator[_Line]:
    paid = connection.execute(
        load_sql(__file__, "database_costs"), {"year": scope.start, "id": scope.platform}
    )
    traced = _database_use(connection, scope)
    for platform, codes, cost, currency, currencies in paid.fetchall():
        own = [use for code, use in traced[platform].items() if code in codes]
        requests, unique_requests = sum(use.requests for use in own), sum(use.unique_requests for use in own)
        untraced = uses.get(platform, _Use()).requests - sum(
            use.requests for use in traced[platform].values()
        )
        doubt = f"no database is named for {untraced:,} of the platform's requests" if untraced else None
        name = "; ".join(database_name(platform, code) or code for code in codes)
        yield _Line(platform, name, cost, currency, currencies, requests, unique_requests, doubt)


def _database_use(connection: Connection, scope: Scope) -> defaultdict[str, dict[str, _Use]]:
    query = """SELECT platform, database, sum(requests), sum(unique_requests)
        FROM {rows} AS counted GROUP BY platform, database"""
    traced: defaultdict[str, dict[str, _Use]] = defaultdict(dict)
    for platform, code, *figures in connection.execute(compose(query, rows=database_rows(scope))):
        traced[platform][code] = _Use(*figures)
    return traced


def _title_lines(connection: Connection, scope: Scope) -> Iterator[_Line]:
    parts = {"first_day": scope.start, "platform": scope.platform, **tracing_parts(connection, scope)}
    with connection.transaction(force_rollback=True):
        # The planner takes the used titles and their matches for a few, and would try every pair.
        connection.execute("SET LOCAL enable_nestloop = off")
        found = connection.execute(compose(load_sql(__file__, "title_costs"), **parts)).fetchall()
    vendors = of_titles(connection, scope, [(row[0], row[-1]) for row in found])
    return (_Line(*row[:-1])._replace(vendor=vendors.get(place)) for place, row in enumerate(found))


def _remark(line: _Line, use: _Use, time: Watched) -> str:
    if line.requests is None:
        return "no such platform"
    if not time.hours:
        return "no records of this year"
    if use.visits and not use.seen:
        return "encrypted only: downloads unknown"
    if line.currencies > 1:
        return f"paid in {line.currencies} currencies: give its costs in one for a cost per use"
    if line.is_part:
        return "only some of the databases that were used have a cost: see --databases"
    if line.doubt and not line.requests:
        return f"use unknown: {line.doubt}"
    if use.visits:
        return "partly encrypted: the true cost per use is lower"
    if use.unsettled > NOTABLE * use.requests:
        effect = "the true cost per use may be lower" if use.requests else "downloads unknown"
        return f"{counted(use.unsettled, 'click')} ended in a redirect or with no answer seen: {effect}"
    if line.doubt and line.platform:
        return "partly untraced: the true cost per use may be lower"
    if time.is_uneven:
        return "a source covers only part of these days: the true cost per use may be lower"
    return "" if line.requests else "no full text seen"


REPORT = Report(
    "cost-per-use",
    "What each full text cost, for every fiscal year that the dates touch.",
    cost_per_use,
    ("from", "to", "platform", "source", "top"),
    (
        Option("titles", "The titles that have a cost of their own, in place of platforms.", "flag"),
        Option("databases", "The databases that have a cost of their own, in place of platforms.", "flag"),
    ),
)
REPORTS = [REPORT]
