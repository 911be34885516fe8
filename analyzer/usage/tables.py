"""How reports read the usage tables: subqueries that pick the smallest table able to answer.

Each returns a part for `compose`. Its rows are partial sums: group them and add them up.
Every metric may be added across rows, the unique ones too.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import TYPE_CHECKING

from analyzer.database.sql import Sql, all_of, compose, for_each, identifiers, joined
from analyzer.reports.groups import Group, chosen_group
from analyzer.reports.periods import next_month
from analyzer.titles.identifiers import isbn_of, issn_of

if TYPE_CHECKING:
    from analyzer.database.connection import Connection
    from analyzer.reports.filters import Filters

ITEM_METRICS = ("investigations", "unique_investigations", "requests", "unique_requests", "denials")
TITLE_METRICS = (*ITEM_METRICS, "unique_title_investigations", "unique_title_requests")
PLATFORM_METRICS = ("visits", "searches", *ITEM_METRICS, "unknown_status", "redirected")
VOLUME_METRICS = ("encrypted_bytes", "large_transfers", "active_minutes")  # null where no record tells them
_DAY = timedelta(days=1)
_HALF_MONTH = 15


@dataclass(frozen=True)
class Scope:
    """What a question covers. None means no limit."""

    start: date | None = None
    end: date | None = None  # not included
    platform: str | None = None
    groups: Group | None = None
    source: str | None = None
    title: Sql | None = None  # a condition from `title_condition`; for items only

    def where(self) -> Sql:
        tests = {
            "period >= {value}": self.start,
            "period < {value}": self.end,
            "platform = {value}": self.platform or None,
            "({value})": self.groups and self.groups.where("period"),
            "source = {value}": self.source or None,
            "{value}": self.title,
        }
        return all_of(compose(test, value=value) for test, value in tests.items() if value is not None)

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


def sums(metrics: Iterable[str]) -> Sql:
    return for_each("sum({name})::bigint AS {name}", metrics)


def loaded_days(connection: Connection) -> tuple[date, date] | None:
    """The first and the last day with any counted use."""
    query = "SELECT min(period)::date, max(period)::date FROM platform_days WHERE breakdown = 'total'"
    first, last = connection.execute(query).fetchall()[0]
    return (first, last) if first else None


def scope_of(connection: Connection, filters: Filters) -> Scope:
    start, end = filters.first_day, filters.last_day and filters.last_day + _DAY
    groups = chosen_group(connection, filters, "platforms")
    return Scope(start, end, filters.platform and filters.platform.lower(), groups, filters.source)


def title_condition(connection: Connection, identifier: str) -> Sql:
    """For the rows of the titles that have this ISSN, ISBN or platform's id, under any of their identifiers."""
    query = """SELECT array_agg(title), array_agg(DISTINCT platform) FROM named_titles
        WHERE work IN (SELECT work FROM title_keys JOIN named_titles USING (title)
                       WHERE (kind, key) = ('isbn', %(isbn)s) OR (kind, key) = ('issn', %(issn)s) AND isbn IS NULL
                       UNION SELECT work FROM named_titles WHERE title_id = %(id)s)"""
    given = {"id": identifier, "issn": issn_of(identifier), "isbn": isbn_of(identifier)}
    keys, platforms = connection.execute(query, given).fetchall()[0]
    condition = "title = ANY({keys}::bigint[]) AND platform = ANY({platforms}::text[])"
    return compose(condition, keys=keys, platforms=platforms)


def platform_rows(scope: Scope, *, platforms: bool = True, groups: bool = False, hours: bool = False) -> Sql:
    """Rows of `period` (a day, or an hour), `source` and the platform and volume metrics; the rest if asked."""
    by_platform, by_group = platforms or bool(scope.platform), groups or scope.groups is not None
    if by_platform and by_group:
        if hours:
            return compose("(SELECT * FROM item_hours WHERE {where})", where=scope.where())
        breakdown = "platform_and_group"
    else:
        breakdown = "platform" if by_platform else "group" if by_group else "total"
    return compose(
        "(SELECT * FROM {table} WHERE breakdown = {breakdown} AND {where})",
        table=identifiers("platform_hours" if hours else "platform_days"),
        breakdown=breakdown,
        where=scope.where(),
    )


def platform_month_rows(scope: Scope) -> Sql:
    """As `platform_rows`, but `period` is only somewhere in its month. A year has a thirtieth of the rows."""
    months, rest = scope.by_months()
    if scope.groups is not None or not months:
        return platform_rows(scope)
    tables = [compose("(SELECT * FROM platform_months WHERE {where})", where=months.where())]
    columns = identifiers("period", "platform", "source", *PLATFORM_METRICS, *VOLUME_METRICS)
    select = "SELECT {columns} FROM {rows} AS part"
    parts = [compose(select, columns=columns, rows=rows) for rows in (*tables, *map(platform_rows, rest))]
    return compose("({parts})", parts=joined(" UNION ALL ", parts))


def title_rows(scope: Scope, *, days: bool = False, condition: Sql | None = None) -> Sql:
    """Rows of `period` (somewhere in its month, or day), `title` (see `named_titles`) and TITLE_METRICS.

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
    added, subtracted = identifiers(*TITLE_METRICS), for_each("-{name} AS {name}", TITLE_METRICS)
    parts = [(added, "item_hours", part.where()) for part in rest]
    parts += [(subtracted, "item_hours", part.where()) for part in surplus if part.start != part.end]
    if months:
        all_groups = [compose("group_name IS NULL")] if scope.groups is None else []
        parts.append((added, "title_months", all_of([each_month(months), *all_groups])))
    # The condition is on the stored figures, or it would drop the negative rows.
    select = "SELECT period, title, {metrics} FROM {table} WHERE title IS NOT NULL AND {where} AND {kept}"
    return _union(
        (
            compose(select, metrics=metrics, table=identifiers(table), where=where, kept=condition or True)
            for metrics, table, where in parts
        ),
        None,
    )


def item_rows(
    scope: Scope,
    *,
    days: bool = False,
    only: Sequence[tuple[str, int]] | None = None,
    condition: Sql | None = None,
) -> Sql:
    """Rows of `period`, `item_key`, `platform`, `item`, `doi`, `title` and ITEM_METRICS; `only` of these items."""
    columns = identifiers("period", "item_key", "platform", "item", "doi", "title", *ITEM_METRICS)
    if scope.groups:  # these come from item_hours alone
        columns = compose("{columns}, people", columns=columns)
    months, rest = (None, [scope]) if days or not scope.fits_item_months else scope.by_months()
    keys = compose("{keys}::bigint[]", keys=[key for _, key in only or ()])
    chosen = compose("item IS NOT NULL" if only is None else "item_key = ANY({keys})", keys=keys)
    from_hours = "SELECT {columns} FROM item_hours WHERE {where} AND {chosen}"
    parts = [compose(from_hours, columns=columns, where=part.where(), chosen=chosen) for part in rest]
    if months and only is None:
        from_months = "SELECT {columns} FROM item_months WHERE {where}"
        parts.append(compose(from_months, columns=columns, where=each_month(months)))
    elif months and only is not None:
        # OFFSET 0 keeps the subquery a look-up by the primary key.
        looked_up = """SELECT {columns}
            FROM unnest({platforms}::text[], {keys}) AS wanted (its_platform, key),
                LATERAL (SELECT * FROM item_months WHERE period = ANY({months})
                         AND platform = its_platform AND item_key = key OFFSET 0) AS found"""
        platforms = [platform for platform, _ in only]
        parts.append(
            compose(looked_up, columns=columns, platforms=platforms, keys=keys, months=months_of(months))
        )
    return _union(parts, condition)


def _union(selects: Iterable[Sql], condition: Sql | None) -> Sql:
    query = "(SELECT * FROM ({selects}) AS parts WHERE {condition})"
    return compose(query, selects=joined(" UNION ALL ", selects), condition=condition or True)


def months_of(scope: Scope) -> Sql:
    """An array of the months in which there was any use in the scope's days."""
    query = """ARRAY(SELECT DISTINCT date_trunc('month', period) FROM platform_days
        WHERE breakdown = 'total' AND {days})"""
    return compose(query, days=Scope(scope.start, scope.end).where())


def each_month(scope: Scope) -> Sql:
    """Naming each month lets an index go straight to a group's or a platform's rows."""
    rest = replace(scope, start=None, end=None).where()
    return compose("period = ANY({months}) AND {rest}", months=months_of(scope), rest=rest)
