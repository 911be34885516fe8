"""What a question about platforms covers, and the metrics that answer it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import TYPE_CHECKING

from analyzer.database.sql import Sql, all_of, compose, for_each
from analyzer.reports.groups import Group, chosen_group
from analyzer.reports.periods import next_month

if TYPE_CHECKING:
    from analyzer.database.connection import Connection
    from analyzer.reports.filters import Filters

ITEM_METRICS = ("investigations", "unique_investigations", "requests", "unique_requests", "denials")
TITLE_METRICS = (*ITEM_METRICS, "unique_title_investigations", "unique_title_requests")
PLATFORM_METRICS = ("visits", "searches", *ITEM_METRICS, "unknown_status", "redirected")
VOLUME_METRICS = ("encrypted_bytes", "large_transfers", "active_minutes")  # null where no record tells them
_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Scope:
    """What a question covers. None means no limit."""

    start: date | None = None
    end: date | None = None  # not included
    platform: str | None = None
    groups: Group | None = None
    source: str | None = None

    def where(self) -> Sql:
        tests = {
            "period >= {value}": self.start,
            "period < {value}": self.end,
            "platform = {value}": self.platform or None,
            "({value})": self.groups and self.groups.where("period"),
            "source = {value}": self.source or None,
        }
        return all_of(compose(test, value=value) for test, value in tests.items() if value is not None)

    def by_months(self) -> tuple[Scope | None, list[Scope]]:
        """The whole months, and the days left over at either end."""
        first = self.start and next_month(self.start - _DAY)
        last = self.end and self.end.replace(day=1)
        if first and last and first >= last:
            return None, [self]
        head = [replace(self, end=first)] if first != self.start else []
        tail = [replace(self, start=last)] if last != self.end else []
        return replace(self, start=first, end=last), head + tail


def sums(metrics: Iterable[str]) -> Sql:
    return for_each("sum({name})::bigint AS {name}", metrics)


def scope_of(connection: Connection, filters: Filters) -> Scope:
    start, end = filters.first_day, filters.last_day and filters.last_day + _DAY
    groups = chosen_group(connection, filters, "platforms")
    return Scope(start, end, filters.platform and filters.platform.lower(), groups, filters.source)
