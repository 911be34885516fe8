"""How reports read the usage tables: subqueries that pick the smallest table able to answer.

Each returns SQL with its values already quoted in, so run it without parameters. Its rows are partial
sums: group them and add them up. Every metric may be added across rows, the unique ones too.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import TYPE_CHECKING

from analyzer.database.sql import literal

if TYPE_CHECKING:
    from analyzer.database.connection import Connection
    from analyzer.reports.filters import Filters

ITEM_METRICS = ("investigations", "unique_investigations", "requests", "unique_requests", "denials")
TITLE_METRICS = (*ITEM_METRICS, "unique_title_investigations", "unique_title_requests")
PLATFORM_METRICS = ("visits", "searches", *ITEM_METRICS, "unknown_status")
SMALLEST_GROUP = 5  # visitors; a smaller group's figures would be a few people's own
OTHER = "other"
NO_GROUP = "(none)"
_DAY = timedelta(days=1)
_HALF_MONTH = 15


@dataclass(frozen=True)
class Scope:
    """What a question covers. None means no limit."""

    start: date | None = None
    end: date | None = None  # not included
    platform: str | None = None
    groups: tuple[str, ...] | None = None  # as stored
    source: str | None = None
    title: str = ""  # a condition from `title_condition`; for items only

    def where(self) -> str:
        tests = [
            f"period >= '{self.start}'" if self.start else "",
            f"period < '{self.end}'" if self.end else "",
            f"platform = {literal(self.platform)}" if self.platform else "",
            f"group_name = ANY({literal(list(self.groups))}::text[])" if self.groups is not None else "",
            f"source = {literal(self.source)}" if self.source else "",
            self.title,
        ]
        return " AND ".join(filter(None, tests)) or "true"

    @property
    def fits_item_months(self) -> bool:
        return self.groups is None and not self.source

    def rounded(self) -> Scope:
        """Widened at each end to a whole month, if it has most of that month."""
        start, end = self.start, self.end
        return replace(
            self,
            start=start.replace(day=1) if start and start.day <= _HALF_MONTH else start,
            end=next_month(end) if end and end.day > _HALF_MONTH else end,
        )

    def by_months(self) -> tuple[Scope | None, list[Scope]]:
        """The whole months, and the days left over at either end."""
        first = self.start and next_month(self.start - _DAY)
        last = self.end and self.end.replace(day=1)
        if first and last and first >= last:
            return None, [self]
        head = [replace(self, end=first)] if first != self.start else []
        tail = [replace(self, start=last)] if last != self.end else []
        return replace(self, start=first, end=last), head + tail


def next_month(day: date) -> date:
    return date(day.year + day.month // 12, day.month % 12 + 1, 1)


def loaded_days(connection: Connection) -> tuple[date, date] | None:
    """The first and the last day with any counted use."""
    query = "SELECT min(period)::date, max(period)::date FROM platform_days WHERE split = 3"
    first, last = connection.execute(query).fetchall()[0]
    return (first, last) if first else None


def group_labels(
    connection: Connection, start: date | None = None, end: date | None = None
) -> dict[str, str]:
    """The name to show for each stored group: its own, or "other" if it had few visitors in these days."""
    query = f"""SELECT group_name, max(visitors) >= {SMALLEST_GROUP}
        FROM (SELECT group_name, count(*) AS visitors
              FROM (SELECT DISTINCT group_name, pruned, visitor FROM group_samples
                    WHERE {Scope(start, end).where()}) AS members
              GROUP BY group_name, pruned) AS sizes
        GROUP BY group_name"""
    return {"": NO_GROUP} | {name: name if large else OTHER for name, large in connection.execute(query)}


def scope_of(connection: Connection, filters: Filters) -> Scope:
    """A group that is folded into "other" cannot be asked for by its own name: its `groups` are empty."""
    start, end = filters.first_day, filters.last_day and filters.last_day + _DAY
    groups = None
    if filters.group:
        labels = group_labels(connection, start, end)
        exact = tuple(name for name, label in labels.items() if label == filters.group)
        groups = exact or tuple(
            n for n, label in labels.items() if label.casefold() == filters.group.casefold()
        )
    return Scope(start, end, filters.platform and filters.platform.lower(), groups, filters.source)


def title_condition(connection: Connection, identifier: str) -> str:
    """For the rows of the titles that have this ISSN, ISBN or platform's id, under any of their identifiers."""
    query = """SELECT array_agg(title), array_agg(DISTINCT platform) FROM titles
        WHERE work IN (SELECT work FROM titles
                       WHERE %(plain)s IN (replace(issn, '-', ''), isbn) OR title_id = %(id)s)"""
    given = {"id": identifier, "plain": identifier.upper().replace("-", "").replace(" ", "")}
    keys, platforms = connection.execute(query, given).fetchall()[0]
    return f"title = ANY({literal(keys)}::bigint[]) AND platform = ANY({literal(platforms)}::text[])"


def platform_rows(scope: Scope, *, platforms: bool = True, groups: bool = False, hours: bool = False) -> str:
    """Rows of `period` (a day, or an hour), `source` and PLATFORM_METRICS; `platform`, `group_name` if asked."""
    split = 2 * (not platforms and not scope.platform) + (not groups and scope.groups is None)
    if hours and split == 0:
        return f"(SELECT * FROM item_hours WHERE {scope.where()})"
    return (
        f"(SELECT * FROM platform_{'hours' if hours else 'days'} WHERE split = {split} AND {scope.where()})"
    )


def title_rows(scope: Scope, *, days: bool = False, condition: str = "true") -> str:
    """Rows of `period` (somewhere in its month, or day), `title` (see the table `titles`) and TITLE_METRICS.

    Most of a month is read as all of it less the other days, so some rows are negative.
    """
    whole = scope.rounded()
    months, rest = whole.by_months()
    if days or not months:
        whole, months, rest = scope, None, [scope]
    surplus = [
        replace(scope, start=whole.start, end=scope.start),
        replace(scope, start=scope.end, end=whole.end),
    ]
    parts = [("", "item_hours", part.where()) for part in rest]
    parts += [("-", "item_hours", part.where()) for part in surplus if part.start != part.end]
    if months:
        parts.append(
            ("", "title_months", each_month(months) + " AND group_name IS NULL" * (scope.groups is None))
        )
    selects = (
        f"""SELECT period, title, {", ".join(f"{sign}{name} AS {name}" for name in TITLE_METRICS)}
        FROM {table} WHERE title IS NOT NULL AND {where} AND {condition}"""
        for sign, table, where in parts
    )
    return f"({' UNION ALL '.join(selects)})"


def item_rows(
    scope: Scope,
    *,
    days: bool = False,
    only: Sequence[tuple[str, int]] | None = None,
    condition: str = "true",
) -> str:
    """Rows of `period`, `item_key`, `platform`, `item`, `title` and ITEM_METRICS; `only` of these items."""
    columns = f"period, item_key, platform, item, title, {', '.join(ITEM_METRICS)}"
    months, rest = (None, [scope]) if days or not scope.fits_item_months else scope.by_months()
    keys = f"'{{{','.join(str(key) for _, key in only or ())}}}'::bigint[]"
    chosen = " AND item IS NOT NULL" if only is None else f" AND item_key = ANY({keys})"
    parts = [f"SELECT {columns} FROM item_hours WHERE {part.where()}{chosen}" for part in rest]
    if months and only is None:
        parts.append(f"SELECT {columns} FROM item_months WHERE {each_month(months)}")
    elif months and only is not None:
        parts.append(
            f"""SELECT {columns}
            FROM unnest({literal([platform for platform, _ in only])}::text[], {keys}) AS wanted (its_platform, key),
                LATERAL (SELECT * FROM item_months WHERE period = ANY({months_of(months)})
                         AND platform = its_platform AND item_key = key OFFSET 0) AS found"""
        )
    return f"(SELECT * FROM ({' UNION ALL '.join(parts)}) AS parts WHERE {condition})"


def months_of(scope: Scope) -> str:
    """An array of the months in which there was any use in the scope's days."""
    days = Scope(scope.start, scope.end).where()
    return f"ARRAY(SELECT DISTINCT date_trunc('month', period) FROM platform_days WHERE split = 3 AND {days})"


def each_month(scope: Scope) -> str:
    """Naming each month lets an index go straight to a group's or a platform's rows."""
    return f"period = ANY({months_of(scope)}) AND {replace(scope, start=None, end=None).where()}"
