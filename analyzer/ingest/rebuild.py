"""`analyzer rebuild`: reads the stored URLs with today's templates and scrubbing, and derives every table again."""

from analyzer.database.connection import Connection
from analyzer.database.sql import compose, for_each, identifiers, sole_writer
from analyzer.derive.orphans import delete_orphans
from analyzer.derive.runner import mark_everything_stale, update_derived
from analyzer.ingest.partitions import partition_months, partition_name
from analyzer.ingest.reclassify import CHANGING_COLUMNS, Reclassifier, StoredRequest
from collector.template.library import Library

_FETCH_ROWS = 20_000


def rebuild(connection: Connection, library: Library) -> int:
    """Returns how many events changed."""
    reclassifier = Reclassifier(library)
    with sole_writer(connection):
        with connection.transaction():
            tables = map(partition_name, partition_months(connection))
            changed = sum(_update_partition(connection, table, reclassifier) for table in tables)
            _update_partition(connection, "superseded_events", reclassifier)  # they may count again
            mark_everything_stale(connection)
        update_derived(connection)
        delete_orphans(connection)
    return changed


def _update_partition(connection: Connection, table: str, reclassifier: Reclassifier) -> int:
    parts = {
        "table": identifiers(table),
        "request": identifiers(*StoredRequest._fields),
        "fields": identifiers(*CHANGING_COLUMNS),
        "new_fields": for_each("changed.{name}", CHANGING_COLUMNS),
    }
    create = "CREATE TEMPORARY TABLE changed AS SELECT ctid AS place, {fields} FROM {table} LIMIT 0"
    connection.execute(compose(create, **parts))
    split = 1 + len(StoredRequest._fields)
    with connection.cursor("stored_events") as events:
        query = "SELECT {table}.ctid, {request}, {fields} FROM {table} JOIN event_hosts ON event_hosts.id = host_id"
        events.execute(compose(query, **parts))
        while rows := events.fetchmany(_FETCH_ROWS):
            with connection.cursor().copy(
                compose("COPY changed (place, {fields}) FROM STDIN", **parts)
            ) as copy:
                for row in rows:
                    if event := reclassifier.changed(row[1:split], row[split:]):
                        copy.write_row((row[0], *event))
    update = "UPDATE {table} SET ({fields}) = ({new_fields}) FROM changed WHERE {table}.ctid = place"
    count = connection.execute(compose(update, **parts)).rowcount
    connection.execute("DROP TABLE changed")
    return count
