"""Keeps the titles' months in step with the blocks. title_months and title_quarters take the difference."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date

from analyzer.database.connection import Connection
from analyzer.database.sql import compose, for_each, identifiers, load_sql, run_script
from analyzer.reports.periods import quarter_of
from analyzer.usage.scope import TITLE_METRICS, sums

# For the scripts that fill `title_changes`.
PARTS = {
    "metrics": identifiers(*TITLE_METRICS),
    "sums": sums(TITLE_METRICS),
    "negated_sums": for_each("-sum({name})", TITLE_METRICS),
}


@contextmanager
def changing_titles(connection: Connection, month: date) -> Iterator[None]:
    """What is put into the temporary table `title_changes` meanwhile is added to the month."""
    run_script(connection, load_sql(__file__, "title_changes"))
    yield
    bare_sums = for_each("sum({name})", TITLE_METRICS)
    run_script(connection, compose(load_sql(__file__, "net_changes"), bare_sums=bare_sums, **PARTS))
    added = for_each("{name} = total.{name} + excluded.{name}", TITLE_METRICS)
    for table, period in (("title_months", month), ("title_quarters", quarter_of(month))):
        script = compose(load_sql(__file__, "add_changes"), table=identifiers(table), added=added, **PARTS)
        run_script(connection, script, {"period": period})
    connection.execute("DROP TABLE title_changes, net_changes")


def complete_group_titles(connection: Connection) -> None:
    """Stores the months that lack them, but not the latest, which the next ingest would change again."""
    query = """SELECT date_trunc('month', period) FROM item_blocks
        WHERE period < (SELECT date_trunc('month', max(period)) FROM item_blocks)
        EXCEPT SELECT period FROM group_titles"""
    for (month,) in connection.execute(query).fetchall():
        from analyzer.usage.group_titles import store_month  # most ingests need no numpy

        store_month(connection, month)
