"""Keeps the usage tables up to date.

A session is a clock hour, so an hour's counts depend only on its own events, the 90 seconds after it and
the redirects of the 10 minutes before. Touched hours are counted again; days are summed from hours; months take
the difference.
"""

from __future__ import annotations

from datetime import datetime, time, timedelta
from functools import partial
from typing import TYPE_CHECKING

from analyzer.database.sql import Sql, compose, identifiers, load_sql, run_script, scalar
from analyzer.derive.sharing import Worker, share
from analyzer.derive.spans import Span, Touched, during, merged
from analyzer.titles.catalogue import grammars_changed
from analyzer.titles.naming import name_new_titles, stem_dois
from analyzer.usage.hours import HOUR, bounds, slices, stale_hours, whole_blocks
from analyzer.usage.members import clear_members, settle_groups
from analyzer.usage.months import PARTS, changing_titles, complete_group_titles
from analyzer.usage.retitle import retitle
from analyzer.usage.scope import PLATFORM_METRICS, VOLUME_METRICS, sums

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

_TABLES = (
    "platform_hours",
    "platform_days",
    "platform_months",
    "platform_cells",
    "item_blocks",
    "title_months",
    "title_quarters",
    "group_titles",
    "client_days",
    "database_hours",
    "database_days",
)
_COUNTED_INTO = (
    "item_blocks",
    "title_changes",
    "cells",
    "platform_hours",
    "database_hours",
    "group_members",
)
_DAY = timedelta(days=1)
_METRICS = (*PLATFORM_METRICS, *VOLUME_METRICS)


def update(connection: Connection, touched: Touched) -> None:
    worker = touched.worker
    if grammars_changed(connection):
        retitle(connection)
        if scalar(connection, "SELECT true FROM articles LIMIT 1"):
            worker = None  # it would not see the stems that were just learned
    if not (spans := touched.spans(without="site")):
        return
    connection.execute("SELECT set_config('timezone', local_zone(), true)")
    for month, runs in stale_hours(connection, spans).items():
        _update_month(connection, worker, month, whole_blocks(connection, month, runs))
    complete_group_titles(connection)
    name_new_titles(connection)
    connection.execute("SET LOCAL timezone = 'UTC'")


def clear(connection: Connection, since: datetime | None) -> None:
    clear_members(connection)
    if since is None:
        connection.execute(
            compose(
                "TRUNCATE titles, named_titles, title_keys, title_holdings, {tables}",
                tables=identifiers(*_TABLES),
            )
        )
    else:
        delete = "DELETE FROM {table} WHERE period >= (SELECT %s AT TIME ZONE local_zone())"
        for table in _TABLES:
            connection.execute(compose(delete, table=identifiers(table)), [since])
        run_script(connection, compose(load_sql(__file__, "clear_quarters"), **PARTS), {"since": since})


def prune(connection: Connection, before: datetime) -> None:
    run_script(connection, load_sql(__file__, "prune"), {"before": before})
    run_script(connection, load_sql(__file__, "prune_clients"), {"before": before})


def _update_month(connection: Connection, worker: Worker | None, month: datetime, runs: list[Span]) -> None:
    all_days = merged(Span(_midnight(start), _midnight(end - HOUR) + _DAY) for start, end in runs)
    edges = {_midnight(hour) for run in runs for hour in run if hour.hour}
    stale = {
        "hours": during(runs, "period"),
        "blocks": during(runs, "block"),
        "days": during(all_days, "period"),
        "partial_days": during((Span(day, day + _DAY) for day in edges), "period"),
    }
    run_script(connection, _summing("open_days", **stale))
    with changing_titles(connection, month):
        run_script(
            connection, compose(load_sql(__file__, "before_counting"), **stale, **PARTS), {"month": month}
        )
        jobs = [partial(_count, piece=piece) for run in runs for piece in slices(connection, run)]
        share(connection, worker, jobs, _COUNTED_INTO)
    run_script(connection, _summing("days", **stale))
    for days in all_days:
        run_script(connection, load_sql(__file__, "database_days"), days._asdict())
        run_script(connection, load_sql(__file__, "client_days"), bounds(connection, days))
    run_script(connection, _summing("platform_months"), {"month": month})
    settle_groups(connection, month.date())


def _count(connection: Connection, piece: Span) -> None:
    limits = bounds(connection, piece)
    run_script(connection, load_sql(__file__, "count"), limits)
    stem_dois(
        connection, compose("SELECT item_doi(item, doi) FROM counted WHERE issn IS NULL AND isbn IS NULL")
    )
    run_script(connection, load_sql(__file__, "database_hours"))
    run_script(connection, load_sql(__file__, "block"), limits)
    run_script(connection, _summing("hours"), limits)


def _summing(script: str, **parts: Sql) -> Sql:
    return compose(load_sql(__file__, script), metrics=identifiers(*_METRICS), sums=sums(_METRICS), **parts)


def _midnight(hour: datetime) -> datetime:
    return datetime.combine(hour, time())
