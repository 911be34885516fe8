"""What a COUNTER report says, whatever its format."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Any

from analyzer.database.connection import Connection
from analyzer.database.packed import sql_array
from analyzer.database.sql import compose, load_sql, one_snapshot
from analyzer.library.counter.exceptions import exceptions
from analyzer.library.counter.monthly import MonthlyUse
from analyzer.library.platforms import Platforms
from analyzer.reports.coverage.feeds import read_coverage
from analyzer.reports.filters import Filters
from analyzer.reports.periods import next_month
from analyzer.settings import read_settings
from analyzer.titles.identifiers import hyphenated_isbn, issn_of
from analyzer.usage.databases import database_name, database_rows
from analyzer.usage.scope import Scope
from analyzer.usage.tables import loaded_days, platform_month_rows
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
# In the order of those above, and then No_License.
_STORED_METRICS = (
    *("investigations", "requests", "unique_investigations", "unique_requests"),
    *("unique_title_investigations", "unique_title_requests", "denials"),
)
_INSTITUTION_IDS = {
    "ISNI": "[0-9]{4}[ -]?[0-9]{4}[ -]?[0-9]{4}[ -]?[0-9]{3}[0-9X]",
    "ROR": "0[a-z0-9]{6}[0-9]{2}",
    "ISIL": "[A-Z]{2}-.{1,11}",
    "OCLC": "[0-9]+",
}
_DAY = timedelta(days=1)


@dataclass
class Item:
    """One platform's, database's or title's use under one data type."""

    platform: str
    data_type: str
    title: str = ""
    publisher: str = ""
    ids: dict[str, str] = field(default_factory=dict)
    performance: dict[str, list[int]] = field(default_factory=dict)  # by metric, with a count for each month

    def set(self, metrics: Sequence[str], counts: Iterable[list[int]]) -> None:
        """A metric with no use is left out."""
        for metric, by_month in zip(metrics, counts, strict=False):
            if any(by_month) and (self.data_type == "Book" or metric not in _BOOK_METRICS):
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
        return _months(self.begin, self.end)


def _months(begin: date, end: date) -> list[date]:
    months = [begin]
    while (month := next_month(months[-1])) <= end:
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
    months = _months(begin, end - _DAY)
    with one_snapshot(connection):  # so that the titles' use is within their platforms'
        if report_id.startswith("TR"):
            items = _titles(connection, scope, months, VIEWS.get(report_id))
        else:
            items = (_platforms if report_id == "PR" else _databases)(connection, scope, months)
    coverage = read_coverage(connection, now).of_source(filters.source)
    names = Platforms().names
    items = [item for item in items if item.performance]
    for item in items:
        item.platform = _name(item.platform, names)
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


def _titles(
    connection: Connection, scope: Scope, months: list[date], view: dict[str, list[str]] | None
) -> list[Item]:
    """Records may name one title in several ways, which are added together."""
    use = MonthlyUse(connection, scope, months, _STORED_METRICS)
    query = """SELECT title, work, platform, data_type, name, publisher, title_id, issn, isbn, print_id, online_id
        FROM unnest(%(titles)s::bigint[]) AS used (title) JOIN named_titles USING (title)
        WHERE %(all)s OR data_type = ANY(%(data_types)s)
            AND NOT EXISTS (SELECT FROM holdings WHERE id = holding AND is_held AND is_free)
        ORDER BY title_id, issn, isbn"""
    values = {
        "titles": sql_array(use.titles),
        "all": not view,
        "data_types": view["Data_Type"] if view else [],
    }
    items: list[Item] = []
    places: dict[int, int] = {}
    owners = {}
    for title, work, platform, data_type, name, publisher, *ids in connection.execute(
        query, values
    ).fetchall():
        if work not in places:
            places[work] = len(items)
            items.append(Item(platform, data_type, name or "", publisher or "", _ids(platform, *ids)))
        owners[title] = places[work]
    for item, counts in zip(items, use.summed(owners, len(items)), strict=True):
        item.set((*_ITEM_METRICS, *_BOOK_METRICS, "No_License"), counts)
        if view:
            item.performance = {
                name: its for name, its in item.performance.items() if name in view["Metric_Type"]
            }
    return items


def _by_month(rows: Iterable[Any], months: list[date], keys: int) -> dict[tuple[str, ...], list[list[int]]]:
    """Rows of so many keys, a month and some metrics become each key's counts by metric and month."""
    found: dict[tuple[str, ...], list[list[int]]] = {}
    for row in rows:
        month, *figures = row[keys:]
        counts = found.setdefault(row[:keys], [[0] * len(months) for _ in figures])
        for by_month, figure in zip(counts, figures, strict=True):
            by_month[months.index(month)] = int(figure)
    return found


def _databases(connection: Connection, scope: Scope, months: list[date]) -> list[Item]:
    """Searches and denials belong to the database itself, and the rest to its items."""
    rows = connection.execute(compose(load_sql(__file__, "databases"), rows=database_rows(scope)))
    items = []
    for (platform, code), counts in _by_month(rows, months, keys=2).items():
        name, ids = database_name(platform, code) or code, {"Proprietary": _proprietary(platform, code)}
        name = name if len(name) > 1 else f"Database {name}"  # the schema's least length
        items += [Item(platform, data_type, name, ids=ids) for data_type in (DATABASE_TYPE, "Unspecified")]
        items[-2].set(["Searches_Regular", "No_License"], counts[:2])
        items[-1].set(_ITEM_METRICS, counts[2:])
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


def _platforms(connection: Connection, scope: Scope, months: list[date]) -> list[Item]:
    """What no journal or book accounts for is Unspecified."""
    query = """SELECT platform, date_trunc('month', period)::date, sum(searches), sum(investigations), sum(requests),
            sum(unique_investigations), sum(unique_requests)
        FROM {rows} AS counted GROUP BY 1, 2"""
    totals = _by_month(connection.execute(compose(query, rows=platform_month_rows(scope))), months, keys=1)
    typed = {(platform, kind): Item(platform, kind) for (platform,) in totals for kind in ("Book", "Journal")}
    places = {key: place for place, key in enumerate(typed)}
    named = connection.execute("SELECT title, platform, data_type FROM named_titles", binary=True)
    owners = {title: places[platform, kind] for title, platform, kind in named if (platform, kind) in places}
    of_titles = MonthlyUse(connection, scope, months, _STORED_METRICS).summed(owners, len(places))
    for item, counts in zip(typed.values(), of_titles, strict=True):
        item.set((*_ITEM_METRICS, *_BOOK_METRICS), counts)
    items = []
    for (platform,), (searches, *of_items) in sorted(totals.items()):
        books, journals = (of_titles[places[platform, kind]] for kind in ("Book", "Journal"))
        whole, rest = Item(platform, "Platform"), Item(platform, "Unspecified")
        whole.set(["Searches_Platform"], [searches])
        for metric, *parts in zip(_ITEM_METRICS, of_items, books, journals, strict=False):
            rest.set(
                [metric], [[total - book - journal for total, book, journal in zip(*parts, strict=True)]]
            )
        items += [typed[platform, "Book"], typed[platform, "Journal"], whole, rest]
    return items
