"""Keeps the search tables up to date; an area of analyzer.derive.runner."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from analyzer.database.sql import compose, copy_rows, load_sql, run_script
from analyzer.derive.batches import HASH_JOINS, batches, local_days
from analyzer.derive.spans import Span, Touched, during, merged
from analyzer.terms.dictionary import query_ids
from analyzer.terms.extract import MAX_QUERY_CHARACTERS

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

_REACH = timedelta(minutes=30)  # how long after a search an opened item is still put down to it


def update(connection: Connection, touched: Touched) -> None:
    zone, oldest = connection.execute("SELECT local_zone(), pruned_before()").fetchall()[0]
    spans = merged(Span(max(start - _REACH, oldest or start - _REACH), end) for start, end in touched.spans())
    connection.execute(HASH_JOINS)
    for batch in batches(spans):
        connection.execute(
            compose(
                load_sql(__file__, "find_searches"),
                within=during(batch),
                within_reach=during(merged(Span(start, end + _REACH) for start, end in batch)),
                longest_query=MAX_QUERY_CHARACTERS,
            )
        )
        _number_queries(connection)
        script = compose(load_sql(__file__, "store_searches"), within=during(batch))
        run_script(connection, script, {"zone": zone, "days": local_days(batch, zone)})


def _number_queries(connection: Connection) -> None:
    connection.execute(load_sql(__file__, "match_queries"))
    unknown = connection.execute("SELECT query FROM typed_queries WHERE query_id IS NULL", binary=True)
    if typed := [query for (query,) in unknown.fetchall()]:
        copy_rows(
            connection,
            "typed_queries",
            {"query": "text", "query_id": "int4"},
            zip(typed, query_ids(connection, typed), strict=True),
        )


def clear(connection: Connection, since: datetime | None) -> None:
    connection.execute("DELETE FROM searches; DELETE FROM search_columns WHERE NOT pruned")
    if since is None:  # no old totals refer to the queries, so they can be cut into terms afresh
        connection.execute("DELETE FROM search_scopes; DELETE FROM queries; DELETE FROM terms")


def prune(connection: Connection, before: datetime) -> None:
    script = """
        UPDATE search_columns SET pruned = true, people = NULL
        WHERE day < (%(before)s AT TIME ZONE local_zone())::date AND NOT pruned;
        DELETE FROM searches WHERE time < %(before)s"""
    run_script(connection, script, {"before": before})
