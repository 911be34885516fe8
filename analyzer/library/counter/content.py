"""What a COUNTER report says, whatever its format."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from typing import TYPE_CHECKING, Any

from analyzer.database.sql import load_sql
from analyzer.library.identifiers import hyphenated_isbn, issn_of
from analyzer.library.observed import days_with_records
from analyzer.library.platforms import Platforms
from analyzer.settings import read_settings
from analyzer.usage.tables import Scope, loaded_days, next_month, platform_rows, title_rows
from collector.errors import FootfallError

if TYPE_CHECKING:
    from analyzer.database.connection import Connection
    from analyzer.reports.filters import Filters

NAMES = {"PR": "Platform Report", "TR": "Title Report"}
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
    """One platform's or title's use under one data type: counts by metric and month (2026-03)."""

    platform: str
    data_type: str
    title: str = ""
    publisher: str = ""
    ids: dict[str, str] = field(default_factory=dict)
    performance: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def add(self, month: str, metrics: Sequence[str], counts: Sequence[int]) -> None:
        for metric, count in zip(metrics, counts, strict=True):
            if count and (self.data_type == "Book" or metric not in _BOOK_METRICS):
                self.performance[metric][month] += int(count)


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


def counter_report(connection: Connection, report_id: str, filters: Filters) -> CounterReport:
    """COUNTER knows only whole months, so the dates are widened to them."""
    first, last = loaded_days(connection) or (date.today(), date.today())
    last_day = filters.last_day or max(last, filters.first_day or last)
    begin, end = (filters.first_day or min(first, last_day)).replace(day=1), next_month(last_day)
    if (end.year - begin.year) * 12 + end.month - begin.month > MAX_MONTHS:
        raise FootfallError(f"a COUNTER report covers at most {MAX_MONTHS} months: give --from and --to")
    scope = Scope(begin, end, filters.platform and filters.platform.lower(), source=filters.source)
    items = _titles(connection, scope)
    if report_id == "PR":
        items = list(_platforms(connection, scope, items))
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
        _exceptions(bool(items), days_with_records(connection, scope), (end - begin).days),
        datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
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


def _exceptions(used: bool, days_seen: int, days: int) -> list[dict[str, Any]]:
    if not used:
        return [{"Code": 3030, "Message": "No Usage Available for Requested Dates"}]
    partial = {
        "Code": 3040,
        "Message": "Partial Data Returned",
        "Data": f"{days_seen} of {days} days have records",
    }
    return [partial] if days_seen < days else []


def _titles(connection: Connection, scope: Scope) -> list[Item]:
    """Records may name one holding in several ways, which are added together."""
    items: dict[tuple[object, ...], Item] = {}
    found = connection.execute(load_sql(__file__, "titles").format(title_rows=title_rows(scope)))
    for platform, title_id, issn, isbn, holding, title, publisher, is_book, *held_ids, months in found:
        key = (platform, holding or isbn or issn or title_id)
        if key not in items:
            book = bool(isbn or is_book)
            data_type = "Book" if book else "Journal" if holding or issn else "Unspecified"
            if isbn and not is_book:  # a volume of a series that is held under the series' ISSN
                key, title = (platform, isbn), None
            item = Item(platform, data_type, title or "", publisher or "")
            item.ids = _ids(platform, title_id, issn, isbn, *held_ids)
            items.setdefault(key, item)
        for month, *counts in months:
            items[key].add(month, (*_ITEM_METRICS, *_BOOK_METRICS, "No_License"), counts)
    return list(items.values())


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


def _platforms(connection: Connection, scope: Scope, titles: list[Item]) -> Iterator[Item]:
    """What no journal or book accounts for is Unspecified."""
    typed: dict[tuple[str, str], Item] = {}

    def item(platform: str, data_type: str) -> Item:
        if (platform, data_type) not in typed:
            typed[platform, data_type] = Item(platform, data_type)
        return typed[platform, data_type]

    for title in titles:
        if title.data_type != "Unspecified":
            for metric in title.performance.keys() - {"No_License"}:
                item(title.platform, title.data_type).performance[metric].update(title.performance[metric])
    query = f"""SELECT platform, to_char(period, 'YYYY-MM'), sum(searches), sum(investigations), sum(requests),
            sum(unique_investigations), sum(unique_requests)
        FROM {platform_rows(scope)} AS counted GROUP BY 1, 2"""
    for platform, month, searches, *counts in connection.execute(query).fetchall():
        item(platform, "Platform").add(month, ["Searches_Platform"], [searches])
        known = [item(platform, data_type).performance for data_type in ("Book", "Journal")]
        rest = [
            count - sum(performance[metric][month] for performance in known if metric in performance)
            for metric, count in zip(_ITEM_METRICS, counts, strict=True)
        ]
        item(platform, "Unspecified").add(month, _ITEM_METRICS, rest)
    return (typed[key] for key in sorted(typed))
