"""Deletes the searches, pages and other names that no row refers to any more.

Deriving only ever adds to these tables. After an erasure or a new scrubbing rule they would go on holding text
whose events are gone. References are found by their columns' names, so a new fact table needs no change here.
"""

import numpy as np

from analyzer.database.connection import Connection
from analyzer.database.packed import Integers, sql_array, unpacked
from analyzer.database.sql import compose, identifiers, load_sql, run_script

# Each table, in order, and what the names of the columns that refer to it end in.
_REFERENCES = {
    "queries": "query_id",
    "terms": "term_id",
    "pages": "page_id",
    "products": "product_id",
    "promotions": "promotion_id",
    "channels": "channel_id",
    "event_hosts": "host_id",
}
_OWN_RULES = {"pages": "delete_orphan_pages", "products": "delete_orphan_products"}
_FETCH_ROWS = 1000


def delete_orphans(connection: Connection) -> None:
    """For the only writer to call when the derived tables are up to date."""
    with connection.transaction():
        connection.execute(load_sql(__file__, "delete_orphan_titles"))
        for table, suffix in _REFERENCES.items():
            known = connection.execute(
                compose("SELECT id FROM {table}", table=identifiers(table)), binary=True
            )
            ids = np.array([row[0] for row in known], np.int64)
            if len(orphans := _unreferenced(connection, ids, suffix)):
                script = "DELETE FROM {table} WHERE id IN (SELECT unnest(%(orphans)s::integer[]))"
                if table in _OWN_RULES:
                    script = load_sql(__file__, _OWN_RULES[table])
                run_script(
                    connection, compose(script, table=identifiers(table)), {"orphans": sql_array(orphans)}
                )


def _unreferenced(connection: Connection, ids: Integers, suffix: str) -> Integers:
    is_orphan = np.zeros(ids.max(initial=0) + 1, bool)
    is_orphan[ids] = True
    columns = connection.execute(load_sql(__file__, "referring_columns"), {"suffix": suffix}).fetchall()
    for table, column, is_packed in columns:
        if not is_orphan.any():
            break
        query = (
            "SELECT {column} FROM {table}" if is_packed else "SELECT DISTINCT int4send({column}) FROM {table}"
        )
        with connection.cursor("referring", binary=True) as rows:
            rows.execute(compose(query, column=identifiers(column), table=identifiers(table)))
            while batch := rows.fetchmany(_FETCH_ROWS):
                used = unpacked(b"".join(packed or b"" for (packed,) in batch))
                is_orphan[used[(used >= 0) & (used < len(is_orphan))]] = False
    return np.flatnonzero(is_orphan)
