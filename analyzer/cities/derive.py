"""Keeps each visitor's cities for each month and site, and their totals by day. See analyzer/derive/runner.py.

A month's matches come from that month's searches alone, so neither a later search nor a prune changes them.
"""

from __future__ import annotations

from collections.abc import Generator, Iterable
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING, Any

from analyzer.database.connection import Connection
from analyzer.database.sql import Parameters, Sql, compose, copy_rows, load_sql, run_script, scalar
from analyzer.derive.spans import Touched, during

if TYPE_CHECKING:
    from analyzer.cities.visitors import Choice

_ROWS_AT_ONCE = 20_000
_DELETE_BEFORE = """DELETE FROM travel_wishes WHERE time < %(time)s;
DELETE FROM city_matches WHERE day < (%(time)s::timestamptz AT TIME ZONE local_zone())::date"""
_CLEAR_SINCE = """DELETE FROM travel_wishes;
DELETE FROM city_matches;
DELETE FROM city_demand WHERE day >= coalesce((%(time)s::timestamptz AT TIME ZONE local_zone())::date, '-infinity')"""


def update(connection: Connection, touched: Touched) -> None:
    own_too = scalar(connection, "SELECT cardinality(travel_sites()) > 0")
    if not (spans := touched.spans("travel", "site") if own_too else touched.spans("travel")):
        return
    connection.execute("CREATE TEMP TABLE changed_months (visitor bigint, month date)")
    connection.execute(compose(load_sql(__file__, "renew_wishes"), during=during(spans)))
    if scalar(connection, "SELECT true FROM changed_months LIMIT 1"):
        connection.execute("ANALYZE changed_months")
        changed = "(visitor, {month}) IN (SELECT visitor, month FROM changed_months)"
        choices = _choices(connection, compose(changed, month=compose("month")))
        _store(
            connection, choices, compose(changed, month=compose("date_trunc('month', day::timestamp)::date"))
        )
    connection.execute("DROP TABLE changed_months")


def clear(connection: Connection, since: datetime | None) -> None:
    run_script(connection, _CLEAR_SINCE, {"time": since})  # only the totals can be older than `since`


def prune(connection: Connection, before: datetime) -> None:
    run_script(connection, _DELETE_BEFORE, {"time": before})


def match_again(connection: Connection) -> None:
    """After the catalogue has changed."""
    replace_matches(connection, _choices(connection, compose("true")))


def replace_matches(connection: Connection, choices: Iterable[Choice]) -> None:
    with connection.transaction():
        _store(connection, choices, compose("true"))


def streamed(connection: Connection, query: Sql, parameters: Parameters = None) -> Generator[Any, None, None]:
    """A query's rows, inside a transaction. Other queries may run between them."""
    connection.execute("SET LOCAL cursor_tuple_fraction = 1")
    with connection.cursor("searches", binary=True) as cursor:
        cursor.execute(query, parameters)
        while rows := cursor.fetchmany(_ROWS_AT_ONCE):
            yield from rows


def _choices(connection: Connection, chosen: Sql) -> Iterable[Choice]:
    # Most ingests have no travel searches, and so need not load the ranking.
    from analyzer.cities.storage import open_catalogue, update_index
    from analyzer.cities.visitors import monthly_choices

    update_index(connection)
    with open_catalogue(connection) as opened:
        searches = streamed(connection, compose(load_sql(__file__, "monthly_searches"), chosen=chosen))
        yield from monthly_choices(opened.ranker(), searches)


def _store(connection: Connection, choices: Iterable[Choice], chosen: Sql) -> None:
    connection.execute(
        "CREATE TEMP TABLE new_matches (visitor bigint, sites text[], latest float8, cities text[])"
    )
    types = {"visitor": "int8", "sites": "text[]", "latest": "float8", "cities": "text[]"}
    remaining = iter(choices)
    while batch := list(islice(remaining, _ROWS_AT_ONCE)):  # taking them may use the connection
        copy_rows(connection, "new_matches", types, batch)
    run_script(connection, compose(load_sql(__file__, "store_matches"), chosen=chosen))
