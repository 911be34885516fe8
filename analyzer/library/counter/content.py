"""What a COUNTER report says, whatever its format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from itertools import compress
from typing import Any

from msgspec.json import decode
from psycopg.types.json import set_json_loads

from analyzer.database.connection import Connection
from analyzer.database.sql import Sql, compose, identifiers, load_sql
from analyzer.library.counter.exceptions import exceptions
from analyzer.library.platforms import Platforms
from analyzer.reports.coverage.feeds import read_coverage
from analyzer.reports.filters import Filters
from analyzer.reports.periods import next_month
from analyzer.settings import read_settings
from analyzer.titles.identifiers import hyphenated_isbn, issn_of
from analyzer.usage.databases import database_name, database_rows
from analyzer.usage.scope import Scope
from analyzer.usage.tables import loaded_days, platform_rows, title_rows
from collector.common.errors import FootfallError

NAMES = {
    "PR": "Platform Report",
    "DR": "Database Report",
    "TR": "Title Report",
    "TR_J1": "Journal Requests (Controlled)",
    "TR_B1": "Book Requests (Controlled)",
}
_CONTROLLED = {"Access_Type": ["Controlled"], "Access_Method": ["Regular"]}
# The filters that define each standard view (section 4.3).
VIEWS = {
    "TR_J1": {
        "Metric_Type": ["Total_Item_Requests", "Unique_Item_Requests"],
        "Data_Type": ["Journal"],
        **_CONTROLLED,
    },
    "TR_B1": {
        "Metric_Type": ["Total_Item_Requests", "Unique_Title_Requests"],
        "Data_Type": ["Book", "Reference_Work"],
        **_CONTROLLED,
    },
}
DATABASE_TYPE = "Database_Aggregated"  # the schema needs one of three, and traffic does not show which
CREATED_BY = "Footfall (observed locally, not audited)"
MAX_MONTHS = 600
_ITEM_METRICS = (
    *("Total_Item_Investigations", "Total_Item_Requests"),
    *("Unique_Item_Investigations", "Unique_Item_Requests"),
)
_BOOK_METRICS = ("Unique_Title_Investigations", "Unique_Title_Requests")
_INSTITUTION_IDS = {
    "ISNI": "[0-9]{4}[ -]?[0-9]{4}[ -]?[0-9]{4}[ -]?[0-9]{3}[0-9X]",
    "ROR": "0[a-z0-9]{6}[0-9]{2}",
    "ISIL": "[A-Z]{2}-.{1,11}",
    "OCLC": "[0-9]+",
}
_DAY = timedelta(days=1)


@dataclass
class Item:
    """One platform's, database's or title's use under one data type: counts by metric and month (2026-03)."""

    platform: str
    data_type: str
    title: str = ""
    publisher: str = ""
    ids: dict[str, str] = field(default_factory=dict)
    performance: dict[str, dict[str, int]] = field(default_factory=dict)

    def add(self, metrics: Sequence[str], months: Sequence[str], *counts: Sequence[int]) -> None:
        """`counts` has a list for each metric, with a figure for each month."""
        for metric, figures in zip(metrics, counts, strict=False):
            if any(figures) and (self.data_type == "Book" or metric not in _BOOK_METRICS):
                by_month = dict(compress(zip(months, figures, strict=True), figures))
                for month, earlier in self.performance.get(metric, {}).items():
                    by_month[month] = by_month.get(month, 0) + earlier
                self.performance[metric] = by_month


@dataclass(frozen=True)
class CounterReport:
    id: str
    institution_name: str
    institution_id: tuple[str, str]  # kind and value
    begin: date
    end: date
    platform: str | None
    exceptions: list[dict[str, Any]]
    created: str
    items: list[Item]

    @property
    def months(self) -> list[date]:
        months = [self.begin]
        while (month := next_month(months[-1])) <= self.end:
            months.append(month)
        return months


def counter_report(
    connection: Connection, report_id: str, filters: Filters, now: datetime | None = None
) -> CounterReport:
    """COUNTER knows only whole months, so the dates are widened to them."""
    first, last = loaded_days(connection) or (date.today(), date.today())
    last_day = filters.last_day or max(last, filters.first_day or last)
    begin, end = (filters.first_day or min(first, last_day)).replace(day=1), next_month(last_day)
    if (end.year - begin.year) * 12 + end.month - begin.month > MAX_MONTHS:
        raise FootfallError(f"a COUNTER report covers at most {MAX_MONTHS} months: give --from and --to")
    scope = Scope(begin, end, filters.platform and filters.platform.lower(), source=filters.source)
    if report_id.startswith("TR"):
        items = _titles(connection, scope, VIEWS.get(report_id))
    else:
        items = (_platforms if report_id == "PR" else _databases)(connection, scope)
    coverage = read_coverage(connection, now).of_source(filters.source)
    names = Platforms().names
    items = [replace(item, platform=_name(item.platform, names)) for item in items if item.performance]
    items.sort(
        key=lambda item: (
            item.platform.casefold(),
            not item.title,
            item.title.casefold(),
            [*item.ids.values()],
        )
    )
    settings = read_settings(connection)
    return CounterReport(
        report_id,
        settings.institution_name if len(settings.institution_name) > 1 else "Unnamed institution",
        _institution_id(settings.institution_id),
        begin,
        end - _DAY,
        scope.platform and _name(scope.platform, names),
        exceptions(connection, report_id, scope, coverage, has_items=bool(items)),
        coverage.now.strftime("%Y-%m-%dT%H:%M:%SZ"),
        items,
    )


def _name(platform: str, names: dict[str, str]) -> str:
    name = names.get(platform, platform)
    return name if len(name) > 1 else f"Platform {name}"  # the schema's least length


def _institution_id(text: str) -> tuple[str, str]:
    kind, _, value = map(str.strip, re.sub(".*ror.org/", "ROR:", text).partition(":"))
    if re.fullmatch(_INSTITUTION_IDS.get(kind.upper(), "(?!)"), value):
        return kind.upper(), value
    return "Proprietary", _proprietary(kind, value) if value else _proprietary("footfall", text or "local")


def _proprietary(namespace: str, value: str) -> str:
    namespace = re.sub("[^A-Za-z0-9_./]", "_", namespace)
    return f"{(namespace if re.match('[A-Za-z].', namespace) else 'id_' + namespace)[:18]}:{value}"


def _monthly(connection: Connection, scope: Scope, select: str, *key: str) -> Sql:
    return compose(
        load_sql(__file__, "monthly") + select,
        title_rows=title_rows(connection, scope),
        key=identifiers(*key),
    )


def _titles(connection: Connection, scope: Scope, view: dict[str, list[str]] | None) -> list[Item]:
    """Records may name one title in several ways, which are added together."""
    select = """SELECT work, platform, data_type, name, publisher, title_id, issn, isbn, print_id, online_id, figures
        FROM arrays JOIN named_titles USING (title)
        WHERE %(all)s OR data_type = ANY(%(data_types)s)
            AND NOT EXISTS (SELECT FROM holdings WHERE id = holding AND is_held AND is_free)
        ORDER BY title_id, issn, isbn"""
    values = {"all": not view, "data_types": view["Data_Type"] if view else []}
    items: dict[int, Item] = {}
    cursor = connection.cursor()
    set_json_loads(decode, cursor)  # faster than the standard library, on millions of figures
    rows = cursor.execute(_monthly(connection, scope, select, "title"), values).fetchall()
    for work, platform, data_type, name, publisher, *ids, figures in rows:
        if work not in items:
            items[work] = Item(platform, data_type, name or "", publisher or "", _ids(platform, *ids))
        items[work].add((*_ITEM_METRICS, *_BOOK_METRICS, "No_License"), *figures)
    if view:
        for item in items.values():
            kept = (metric for metric in view["Metric_Type"] if metric in item.performance)
            item.performance = {metric: item.performance[metric] for metric in kept}
    return list(items.values())


def _databases(connection: Connection, scope: Scope) -> list[Item]:
    """Searches and denials belong to the database itself, and the rest to its items."""
    query = compose(load_sql(__file__, "databases"), rows=database_rows(scope))
    items = []
    for platform, code, (months, searches, denials, *of_items) in connection.execute(query):
        name, ids = database_name(platform, code) or code, {"Proprietary": _proprietary(platform, code)}
        name = name if len(name) > 1 else f"Database {name}"  # the schema's least length
        items += [Item(platform, data_type, name, ids=ids) for data_type in (DATABASE_TYPE, "Unspecified")]
        items[-2].add(["Searches_Regular", "No_License"], months, searches, denials)
        items[-1].add(_ITEM_METRICS, months, *of_items)
    return items


def _ids(platform: str, title_id: str | None, *identifiers: str | None) -> dict[str, str]:
    issn, isbn, print_id, online_id = (identifier or "" for identifier in identifiers)
    # A URL does not say which of its two ISSNs it gives.
    print_issn, online_issn = issn_of(print_id), issn_of(online_id if print_id or online_id else issn)
    hyphenated = hyphenated_isbn(online_id) or hyphenated_isbn(isbn) or hyphenated_isbn(print_id)
    own_id = title_id or (not (hyphenated or print_issn or online_issn) and (isbn or issn))
    ids = {
        "Proprietary": own_id and _proprietary(platform, own_id),
        "ISBN": hyphenated,
        "Print_ISSN": print_issn,
        "Online_ISSN": online_issn,
    }
    return {kind: value for kind, value in ids.items() if value}


def _platforms(connection: Connection, scope: Scope) -> list[Item]:
    """What no journal or book accounts for is Unspecified."""
    items: dict[tuple[str, str], Item] = {}

    def item(platform: str, data_type: str) -> Item:
        return items.setdefault((platform, data_type), Item(platform, data_type))

    query = _monthly(
        connection, scope, "SELECT * FROM arrays WHERE data_type <> 'Unspecified'", "platform", "data_type"
    )
    for platform, data_type, figures in connection.execute(query).fetchall():
        item(platform, data_type).add((*_ITEM_METRICS, *_BOOK_METRICS), *figures)
    query = compose(
        """SELECT platform, to_char(period, 'YYYY-MM'), sum(searches), sum(investigations), sum(requests),
            sum(unique_investigations), sum(unique_requests)
        FROM {rows} AS counted GROUP BY 1, 2""",
        rows=platform_rows(scope),
    )
    for platform, month, searches, *totals in connection.execute(query).fetchall():
        item(platform, "Platform").add(["Searches_Platform"], [month], [int(searches)])
        known = [item(platform, data_type).performance for data_type in ("Book", "Journal")]
        for metric, total in zip(_ITEM_METRICS, totals, strict=True):
            rest = int(total) - sum(performance.get(metric, {}).get(month, 0) for performance in known)
            item(platform, "Unspecified").add([metric], [month], [rest])
    return [items[key] for key in sorted(items)]
