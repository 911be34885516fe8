"""The reports that rank titles and items. With --by, the top rows of the whole range are split by period."""

from __future__ import annotations

from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING, Any, NamedTuple

from analyzer.database.sql import Sql, compose, for_each, identifiers, load_sql, one_snapshot, scalar
from analyzer.reports.groups import shared_keys, unlisted_note
from analyzer.reports.periods import next_month, period_cell, period_columns, period_start
from analyzer.reports.table import Column, Table, counts
from analyzer.titles.identifiers import isbn_of, issn_of
from analyzer.usage.notes import usage_notes
from analyzer.usage.scope import Scope, scope_of, sums
from analyzer.usage.tables import platform_rows, title_rows, used_months

if TYPE_CHECKING:
    from analyzer.database.connection import Connection
    from analyzer.database.packed import Integers
    from analyzer.reports.filters import Filters


class Ranking(NamedTuple):
    metrics: tuple[str, ...]  # the first decides, and the second breaks ties
    of_denials: bool = False

    @property
    def parts(self) -> dict[str, Sql]:
        """For `compose`."""
        deciding = self.metrics[:2]
        return {
            "metrics": identifiers(*self.metrics),
            "first": identifiers(self.metrics[0]),
            "sums": sums(self.metrics),
            "having": for_each("sum({name}) > 0", deciding[-1:]),
            "order": for_each("{name} DESC", deciding),
        }


_USE = Ranking(("requests", "investigations", "unique_requests", "unique_investigations", "denials"))
_DENIALS = Ranking(("denials",), of_denials=True)
_DEEPER = 10  # under a group, the factor by which more titles are ranked until enough are shared
_TITLE_COLUMNS = [
    Column("title"),
    Column("platform"),
    Column("issn", label="ISSN"),
    Column("isbn", label="ISBN"),
    Column("title_id"),
]
_ITEM_COLUMNS = [
    Column("platform"),
    Column("item"),
    Column("doi", label="DOI"),
    Column("title"),
    Column("issn", label="ISSN"),
]


def titles(connection: Connection, filters: Filters) -> Table:
    return _titles(connection, filters, _USE)


def items(connection: Connection, filters: Filters) -> Table:
    return _items(connection, filters, _USE)


def denials(connection: Connection, filters: Filters) -> Table:
    return (_titles if filters.options.get("titles") else _items)(connection, filters, _DENIALS)


def _titles(connection: Connection, filters: Filters, ranking: Ranking) -> Table:
    scope = scope_of(connection, filters)
    query = load_sql(__file__, "top_titles")
    use = title_rows(connection, scope, denials=ranking.of_denials)
    depth = filters.top
    while True:
        ranked = connection.execute(
            compose(query, rows=use, top=depth, **ranking.parts), binary=True
        ).fetchall()
        found = _shared(connection, scope, ranking, ranked)[: filters.top] if scope.groups else ranked
        if not depth or len(ranked) < depth or len(found) == filters.top:
            break
        depth *= _DEEPER
    total, titled = _total(connection, scope, ranking), ranked[0][-1] if ranked else 0
    named = len(_TITLE_COLUMNS)
    rows = [row[:-2] for row in found]
    if filters.by and found:
        places = {title: place for place, row in enumerate(found) for title in row[-2]}
        source = title_rows(connection, scope, denials=ranking.of_denials, only=list(places), by=filters.by)
        split = _by_period(connection, filters, ranking, source, "title", places)
        rows = [(period, *found[place][:named], *sums) for period, place, *sums in split]
    notes = usage_notes(connection, scope, bool(found or total), "title")
    if scope.groups:
        notes += unlisted_note(total - sum(row[named] for row in found), ranking.metrics[0], "a title")
    if total > titled:
        notes.append(f"{total - titled:,} of {total:,} {ranking.metrics[0]} have a URL that names no title.")
    if any(name in ids for name, _, *ids in (row[:named] for row in found)):
        notes.append("For the titles' names, see `analyzer holdings load` and `analyzer titles`.")
    return Table([*period_columns(filters.by), *_TITLE_COLUMNS, *counts(*ranking.metrics)], rows, notes)


def _shared(connection: Connection, scope: Scope, ranking: Ranking, ranked: list[Any]) -> list[Any]:
    """The rows of the titles that enough of the group share. The last but one of a row's values is its keys.

    The most used are nearly always settled by one month, so the months are read one at a time.
    """
    from analyzer.usage.blocks import owners_and_people, read_entries

    owners = {key: place for place, row in enumerate(ranked) for key in row[-2]}
    uses: list[tuple[Integers, Integers]] = []
    shared: set[int] = set()
    for month in reversed(used_months(connection, scope)):
        days = replace(
            scope, start=max(month, scope.start or month), end=min(next_month(month), scope.end or date.max)
        )
        entries = read_entries(connection, days, ["titles", "people"], denials=ranking.of_denials)
        uses += owners_and_people(entries, "titles", owners)
        shared.update(shared_keys(uses).tolist())
        if not (owners := {key: place for key, place in owners.items() if place not in shared}):
            break
    return [ranked[place] for place in sorted(shared)]


def _items(connection: Connection, filters: Filters, ranking: Ranking) -> Table:
    from analyzer.usage.blocks import among, read_entries
    from analyzer.usage.sums import summed
    from analyzer.usage.top_items import top_items

    scope = scope_of(connection, filters)
    title = filters.options.get("title")
    keys, platforms = _keys_of_title(connection, title) if title else ([], None)
    wanted = {"item_keys": True, "titles": title, "people": scope.groups, "hours": filters.by}
    with one_snapshot(connection):  # an item's name is found by its place in a block
        read = read_entries(
            connection,
            scope,
            [name for name in wanted if wanted[name]],
            denials=ranking.of_denials,
            platforms=platforms,
        )
        every = among(read, "titles", keys) if title else list(read)
        found, entries = top_items(
            connection, every, ranking.metrics, filters.top, only_shared=bool(scope.groups)
        )
    names = _title_names(connection, {item.title for item in found if item.title is not None})
    named = [(item.platform, item.name, item.doi, *names.get(item.title, (None, None))) for item in found]
    rows = [(*name, *item.sums) for name, item in zip(named, found, strict=True)]
    if filters.by and found:
        places = {item.key: place for place, item in enumerate(found)}
        by_day = summed(among(entries, "item_keys", places), "item_keys", by_day=True).select("item_key")
        split = _by_period(connection, filters, ranking, compose("({rows})", rows=by_day), "item_key", places)
        rows = [(period, *named[place], *sums) for period, place, *sums in split]
    columns = [*period_columns(filters.by), *_ITEM_COLUMNS]
    what = "denial" if ranking is _DENIALS else "item"
    listed = sum(item.sums[0] for item in found)
    unlisted = _total(connection, scope, ranking) - listed if scope.groups else 0
    notes = usage_notes(connection, scope, bool(found or unlisted), what)
    notes += unlisted_note(unlisted, ranking.metrics[0], "an item")
    return Table([*columns, *counts(*ranking.metrics)], rows, notes)


def _total(connection: Connection, scope: Scope, ranking: Ranking) -> int:
    """Of the metric that decides the ranking, and of all titles: one title's might be one reader's."""
    rows = platform_rows(scope, platforms=False)
    query = compose("SELECT sum({first}) FROM {rows} AS use", rows=rows, **ranking.parts)
    return int(scalar(connection, query) or 0)


def _keys_of_title(connection: Connection, identifier: str) -> tuple[list[int], list[str]]:
    """The keys and platforms of the titles with this ISSN, ISBN or platform's id, under any of their identifiers."""
    query = """SELECT array_agg(title), array_agg(DISTINCT platform) FROM named_titles
        WHERE work IN (SELECT work FROM title_keys JOIN named_titles USING (title)
                       WHERE (kind, key) = ('isbn', %(isbn)s) OR (kind, key) = ('issn', %(issn)s) AND isbn IS NULL
                       UNION SELECT work FROM named_titles WHERE title_id = %(id)s)"""
    given = {"id": identifier, "issn": issn_of(identifier), "isbn": isbn_of(identifier)}
    keys, platforms = connection.execute(query, given).fetchall()[0]
    return keys or [], platforms or []


def _title_names(connection: Connection, keys: set[int]) -> dict[int | None, tuple[str, str | None]]:
    """Each with its ISSN."""
    query = """SELECT title, coalesce(name, isbn, issn, title_id), issn
        FROM named_titles WHERE title = ANY(%b::bigint[])"""
    return {title: (name, issn) for title, name, issn in connection.execute(query, [list(keys)])}


def _by_period(
    connection: Connection, filters: Filters, ranking: Ranking, rows: Sql, key: str, places: dict[int, int]
) -> list[tuple[Any, ...]]:
    """Rows of period, place in the ranking, and sums."""
    assert filters.by
    query = compose(
        """SELECT {start} AS start, place, {sums}
        FROM {rows} AS use JOIN unnest({keys}::bigint[], {places}::integer[]) AS ranked ({key}, place) USING ({key})
        GROUP BY start, place HAVING {having}
        ORDER BY start, {order}, place""",
        start=period_start(filters.by),
        rows=rows,
        key=identifiers(key),
        keys=list(places),
        places=list(places.values()),
        **ranking.parts,
    )
    return [(period_cell(start, filters.by), *rest) for start, *rest in connection.execute(query)]
