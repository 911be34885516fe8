"""Keeps title_months in step with the blocks, by adding the difference."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from analyzer.database.connection import Connection
from analyzer.database.sql import compose, for_each, identifiers, load_sql, run_script
from analyzer.usage.scope import TITLE_METRICS, sums

# For the scripts that fill `title_changes`.
PARTS = {
    "metrics": identifiers(*TITLE_METRICS),
    "sums": sums(TITLE_METRICS),
    "negated_sums": for_each("-sum({name})", TITLE_METRICS),
}


@contextmanager
def changing_titles(connection: Connection, month: datetime) -> Iterator[None]:
    """What the block puts into the temporary table `title_changes` is added to the month."""
    run_script(connection, load_sql(__file__, "title_changes"))
    yield
    script = compose(
        load_sql(__file__, "months"),
        bare_sums=for_each("sum({name})", TITLE_METRICS),
        added=for_each("{name} = total.{name} + excluded.{name}", TITLE_METRICS),
        **PARTS,
    )
    run_script(connection, script, {"month": month})
