"""The reports on who came to a website, and from where."""

from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from analyzer.clickstream.revenue import CURRENCY, choose_revenue
from analyzer.clickstream.selection import NO_PAGE_VIEWS, TAKES, select
from analyzer.database.connection import Connection
from analyzer.database.sql import compose, identifiers, load_sql, scalar
from analyzer.reports.coverage.feeds import read_coverage
from analyzer.reports.definition import Report
from analyzer.reports.filters import Filters, Option
from analyzer.reports.groups import unlisted_note
from analyzer.reports.table import Column, Row, Table, counts
from collector.cascade.privacy.geography import country_code

_QUALITY = [
    Column("bounce_rate", "share"),
    Column("seconds_per_session", "number"),
    Column("conversions", "count"),
]
_SESSIONS = [*counts("sessions", "page_views", "bounces"), *_QUALITY, Column("conversion_rate", "share")]
_PLACES = ("country", "province", "city")
# Days with no traffic are listed, unless one stray date would add years of them.
_LONGEST_GAP = timedelta(days=31)


def sites(connection: Connection, filters: Filters) -> Table:
    selection = select(connection, filters)
    rows = selection.rows(connection, load_sql(__file__, "sites"))
    columns = [Column("site"), Column("hosts", "list"), Column("first_day", "day"), Column("last_day", "day")]
    return selection.table([*columns, *counts("sessions", "page_views", "orders")], rows)


def traffic(connection: Connection, filters: Filters) -> Table:
    from analyzer.clickstream.columns import visitors_by_period  # numpy, which most reports here do without

    by = filters.by
    selection = select(connection, replace(filters, by=None if filters.options["total"] else by or "day"))
    visitors = visitors_by_period(connection, selection)
    coverage = read_coverage(connection).of_site(filters.site)
    rows: list[Row] = []
    for period, sessions, views, bounces, seconds, conversions in selection.rows(
        connection, load_sql(__file__, "traffic")
    ):
        if rows and selection.filters.by == "day" and (gap := period - rows[-1][0]) <= _LONGEST_GAP:
            for day in (period - timedelta(n) for n in range(gap.days - 1, 0, -1)):
                use = 0 if coverage.hours(day, day) else None  # with no log it is unknown
                rows.append((day, use, use, use, use, None, None, use))
        rates = (bounces / sessions, seconds / sessions) if sessions else (None, None)
        rows.append((period, sessions, views, visitors.get(period, 0), bounces, *rates, conversions))
    columns = [*counts("sessions", "page_views", "visitors", "bounces"), *_QUALITY]
    if by or filters.options["total"]:
        return selection.table_by_period(columns, rows)
    return selection.table([Column("day", "day"), *columns], rows)


def channels(connection: Connection, filters: Filters) -> Table:
    channel = filters.options["channel"]
    names = ["channel", "referrer"] if channel or filters.options["referrers"] else ["channel"]
    condition = "lower(channel) = lower(%(channel)s)" if channel else "true"
    return _arrivals(connection, filters, "channel", names, condition)


def campaigns(connection: Connection, filters: Filters) -> Table:
    names = ["campaign", "source", "medium"] if filters.options["sources"] else ["campaign"]
    condition = "campaign || source || medium <> ''" if filters.options["sources"] else "campaign <> ''"
    table = _arrivals(connection, filters, "promotion", names, condition)
    if table.notes == [NO_PAGE_VIEWS]:
        return replace(table, notes=["No session came by a link with utm_campaign in it."])
    return table


def _arrivals(
    connection: Connection, filters: Filters, dimension: str, names: list[str], condition: str
) -> Table:
    selection = select(connection, filters)
    revenue = choose_revenue(connection, selection, "channel")
    parts = {
        "key": identifiers(f"{dimension}_id"),
        "dimension": identifiers(f"{dimension}s"),
        "names": identifiers(*names),
        "condition": compose(condition),
        "is_listed": selection.is_listed(dimension, names),
        **revenue.parts,
    }

    def ask(query: str) -> list[Any]:
        channel = filters.options.get("channel")
        return selection.rows(connection, load_sql(__file__, query), parts=parts, channel=channel)

    rows = ask("arrivals")
    if selection.group:
        subject = "a referrer" if dimension == "channel" else "a campaign"
        selection.notes.extend(unlisted_note(ask("unlisted_arrivals")[0][0], "sessions", subject))
    columns = [*map(Column, names), *_SESSIONS, Column("orders", "count"), revenue.column]
    return selection.table_by_period(columns, rows, *revenue.notes)


def geography(connection: Connection, filters: Filters) -> Table:
    country = filters.options["country"]
    level = filters.options["level"] or ("province" if country else "country")
    names = _PLACES[: _PLACES.index(level) + 1]
    selection = select(connection, filters)
    query, parts = load_sql(__file__, "geography"), {"names": identifiers(*names)}
    found = selection.rows(
        connection, query, day="session_day", parts=parts, country=country and _stored_country(country)
    )
    rows = [["unknown" if value == "" else value for value in row] for row in found]
    notes = (
        []
        if country or any(row[1] for row in found)
        else ["The collector needs a geography file to know places."]
    )
    return selection.table_by_period([*map(Column, names), *_SESSIONS], rows, *notes)


def _stored_country(name: str) -> str:
    return "" if name.lower() == "unknown" else country_code(name) or name


def retention(connection: Connection, filters: Filters) -> Table:
    from analyzer.clickstream.columns import weekly_returns

    selection = select(connection, filters)
    returns = weekly_returns(connection, selection)
    first = filters.first_day or date.min
    last = max((cohort + timedelta(weeks=week) for cohort, week in returns), default=first)
    coverage = read_coverage(connection).of_site(filters.site)

    def came_back(cohort: date, week: int, size: int) -> tuple[int, float] | tuple[None, None]:
        came, monday = returns.get((cohort, week), 0), cohort + timedelta(weeks=week)
        is_known = came or coverage.hours(monday, monday + timedelta(6))
        return (came, came / size) if is_known else (None, None)

    rows = [
        (cohort, week, *came_back(cohort, week, size))
        for (cohort, start), size in sorted(returns.items())
        if start == 0 and cohort + timedelta(6) >= first
        for week in range(min((last - cohort).days // 7, filters.options["weeks"]) + 1)
    ]
    columns = [
        Column("cohort", "day", "First week"),
        *counts("week", "visitors"),
        Column("retention", "share"),
    ]
    pruned = scalar(connection, "SELECT (pruned_before() AT TIME ZONE local_zone())::date")
    notes = [f"Visits before {pruned} were pruned, so everybody is new from then."] if pruned else []
    return selection.table(columns, rows, *notes, empty=" ".join(notes) or NO_PAGE_VIEWS)


_RANKED = (*TAKES, "by", "top")
REPORTS = [
    Report("sites", "Your own websites.", sites, ("from", "to", "site")),
    Report(
        "traffic",
        "Sessions, page views, visitors and bounces of each day.",
        traffic,
        (*TAKES, "by"),
        (Option("total", "One row for all the days, which counts each visitor once.", "flag"),),
    ),
    Report(
        "channels",
        "How sessions came: direct, search, social, AI assistant, email, paid or referral.",
        channels,
        _RANKED,
        (
            Option("referrers", "A row for each referring site.", "flag"),
            Option("channel", "The referring sites of this channel."),
            CURRENCY,
        ),
        default_top=100,
    ),
    Report(
        "campaigns",
        "Sessions and sales by campaign tags.",
        campaigns,
        _RANKED,
        (Option("sources", "A row for each utm_source and utm_medium too.", "flag"), CURRENCY),
        default_top=100,
    ),
    Report(
        "geography",
        "Sessions by country, province or city.",
        geography,
        _RANKED,
        (
            Option("level", "How fine the places are.", choices=_PLACES),
            Option("country", "Only this country, by its name or two-letter code, or unknown."),
        ),
        default_top=100,
    ),
    Report(
        "retention",
        "Of each week's new visitors, how many came back in each later week.",
        retention,
        TAKES,
        (Option("weeks", "How many weeks to follow a cohort for.", "count", 12),),
    ),
]
