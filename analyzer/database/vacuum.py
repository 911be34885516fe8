"""Autovacuum's work, done after a load: the embedded server seldom runs long enough to begin it."""

from analyzer.database.connection import Connection
from analyzer.database.sql import compose, identifiers

# Large values, such as packed columns, lie in a table of their own, whose dead rows count too.
_CHANGED_TABLES = """SELECT pg_class.relname, has_dead_rows
    FROM pg_stat_user_tables JOIN pg_class ON pg_class.oid = relid, LATERAL (
        SELECT bool_or(pg_stat_get_dead_tuples(part) > 10000 + pg_stat_get_live_tuples(part) / 5)
        FROM unnest(ARRAY[relid, reltoastrelid]) AS part
    ) AS parts (has_dead_rows)
    WHERE schemaname = current_schema() AND relkind = 'r' AND pg_has_role(relowner, 'USAGE')
        AND (n_mod_since_analyze > 1000 + n_live_tup / 10 OR has_dead_rows)"""


def vacuum(connection: Connection) -> None:
    connection.execute("SELECT pg_stat_force_next_flush()")
    if tables := connection.execute(_CHANGED_TABLES).fetchall():
        # A tenth of the usual sample of rows, which is plenty for our plans and ten times as quick.
        connection.execute("SET default_statistics_target = 10")
        for table, has_dead_rows in tables:
            statement = (
                "VACUUM (ANALYZE, SKIP_LOCKED) {table}" if has_dead_rows else "ANALYZE (SKIP_LOCKED) {table}"
            )
            connection.execute(compose(statement, table=identifiers(table)))
        connection.execute("RESET default_statistics_target")
