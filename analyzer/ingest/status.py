"""`analyzer status`: what is loaded, and the room that it takes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from analyzer.database.sql import load_sql
from analyzer.reports.table import Column, Table, counts

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

_COLUMNS = [
    Column("part"),
    *counts("events"),
    Column("first", "time"),
    Column("last", "time"),
    *counts("bytes"),
]


def status(connection: Connection) -> Table:
    rows = connection.execute(load_sql(__file__, "parts")).fetchall()
    zone, files, loaded, keys, pruned, stale = connection.execute(load_sql(__file__, "state")).fetchall()[0]
    version = connection.info.parameter_status("server_version")
    notes = [f"PostgreSQL {version}. Times, days and months are in {zone} (`analyzer settings time_zone`)."]
    if files:
        notes.append(
            f"Spool files loaded: {files:,}, the last at {loaded:%Y-%m-%d %H:%M}. Keys: {keys or 'none'}."
        )
    else:
        notes.append("Nothing is loaded yet: run `analyzer ingest`.")
    if pruned:
        notes.append(f"Before {pruned} there are only totals: the events were pruned.")
    if stale:
        notes.append("The counts are behind the events. An ingest is running, or the next one will catch up.")
    return Table(_COLUMNS, rows, notes)
