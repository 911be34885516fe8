"""Keeps the usage tables up to date.

A session is a clock hour, so an hour's counts depend only on its own events and on the 30 seconds after
it. Touched hours are counted again; days are summed from hours; months take the difference.
"""

from __future__ import annotations

from datetime import datetime, time, timedelta
from typing import TYPE_CHECKING

from analyzer.database.sql import load_sql, run_script, scalar
from analyzer.ingest.derived import Span, Touched, merged
from analyzer.usage.hours import HOUR, bounds, slices, stale_hours
from analyzer.usage.tables import ITEM_METRICS, SMALLEST_GROUP, TITLE_METRICS

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

_TABLES = ("platform_hours", "platform_days", "item_hours", "item_months", "title_months", "group_samples")
_DURING = "period >= %(start)s AND period < %(end)s"


def update(connection: Connection, touched: Touched) -> None:
    if not (spans := touched.spans(without="site")):
        return
    connection.execute("SELECT set_config('timezone', local_zone(), true)")
    for month, runs in stale_hours(connection, spans).items():
        _update_month(connection, month, runs)
    connection.execute("SET LOCAL timezone = 'UTC'")


def clear(connection: Connection, since: datetime | None) -> None:
    if since is None:
        connection.execute(f"TRUNCATE titles, {', '.join(_TABLES)}")
    else:
        for table in _TABLES:
            connection.execute(
                f"DELETE FROM {table} WHERE period >= (SELECT %s AT TIME ZONE local_zone())", [since]
            )


def prune(connection: Connection, before: datetime) -> None:
    run_script(connection, load_sql(__file__, "prune"), {"before": before})


def match_holdings(connection: Connection) -> None:
    """For the only writer to call when the holdings have changed."""
    connection.execute(
        """UPDATE titles SET holding = matched.id
        FROM (SELECT title, (SELECT id FROM holding_of(platform, old.title_id, issn, isbn)) FROM titles AS old
              OFFSET 0) AS matched
        WHERE titles.title = matched.title AND holding IS DISTINCT FROM matched.id"""
    )


def _update_month(connection: Connection, month: datetime, runs: list[Span]) -> None:
    had_items = scalar(connection, "SELECT true FROM item_months WHERE period = %s LIMIT 1", [month])
    during = " OR ".join(f"period >= '{run.start}' AND period < '{run.end}'" for run in runs)
    changes = f"(SELECT * FROM item_hours WHERE {during}) AS changes"
    if had_items:
        negated = ", ".join(f"-{name} AS {name}" for name in TITLE_METRICS)
        connection.execute(
            f"""CREATE TEMPORARY TABLE gone AS WITH old AS (DELETE FROM item_hours WHERE {during} RETURNING *)
            SELECT period, item_key, title, {negated}, platform, group_name, source, item FROM old"""
        )
        changes = f"(SELECT * FROM item_hours WHERE {during} UNION ALL SELECT * FROM gone) AS changes"
    for run in runs:
        _count(connection, run)
    months = load_sql(__file__, "months").format(
        changes=changes,
        add_to_items=_adding("period, platform, item_key", ITEM_METRICS, _ITEM_NAMES) if had_items else "",
        add_to_titles=_adding("period, group_name, title, source", TITLE_METRICS) if had_items else "",
    )
    run_script(connection, months, {"month": month})
    if had_items:
        connection.execute("DROP TABLE gone")
    for days in merged(Span(_midnight(r.start), _midnight(r.end - HOUR) + timedelta(days=1)) for r in runs):
        parameters = {**bounds(connection, days), "smallest_group": SMALLEST_GROUP}
        run_script(connection, load_sql(__file__, "days"), parameters)


def _count(connection: Connection, hours: Span) -> None:
    connection.execute(
        f"DELETE FROM platform_hours WHERE split IN (0, 1, 2, 3) AND {_DURING}", hours._asdict()
    )
    for piece in slices(connection, hours):
        count = f"CREATE TEMPORARY TABLE counted AS {load_sql(__file__, 'count')}"
        run_script(connection, count, bounds(connection, piece))
        run_script(connection, load_sql(__file__, "hours"))


_ITEM_NAMES = ", title = greatest(total.title, excluded.title), item = least(total.item, excluded.item)"


def _adding(key: str, metrics: tuple[str, ...], more: str = "") -> str:
    """Left out for a month's first rows, where it would double the cost."""
    sums = ", ".join(f"{name} = total.{name} + excluded.{name}" for name in metrics)
    return f"ON CONFLICT ({key}) DO UPDATE SET {sums}{more}"


def _midnight(hour: datetime) -> datetime:
    return datetime.combine(hour, time())
