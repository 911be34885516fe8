"""The monthly partitions of `events`, and the way of new rows into them.

Rows are first copied into a table with no index. For a new month that table is then indexed and attached;
for a month that holds data, its rows are merged in by identity. All of it is one transaction.
"""

from __future__ import annotations

import select
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Self

from psycopg import Copy, errors

from analyzer.database.sql import Sql, compose, for_each, identifiers, load_sql, run_script, scalar
from analyzer.derive.runner import mark_stale
from analyzer.derive.spans import Span
from analyzer.imports.ledger import add_arrivals
from analyzer.imports.superseded import restore_unless_outdated
from analyzer.ingest.dictionaries import read_dictionaries, store_new_entries
from analyzer.ingest.rows import COLUMNS, HEADER, TRAILER
from analyzer.reports.periods import next_month

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

_NAME = "events_%Y_%m"
_UNFLUSHED_BYTES = 2 << 20  # with no limit, libpq would hold all that a slow server has not taken yet
_CONTENT = [name for name in COLUMNS if name not in ("time", "id", "file", "imported")]


def partition_name(month: datetime) -> str:
    return month.strftime(_NAME)


def partition_months(connection: Connection) -> list[datetime]:
    return [
        month.astimezone(UTC) for (month,) in connection.execute("SELECT month FROM partitions ORDER BY 1")
    ]


@dataclass
class StoredCounts:
    added: int = 0
    updated: int = 0
    removed: int = 0  # they belong to an import that was removed


class Arrivals:
    """The rows of one transaction, on their way in."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._existing = set(partition_months(connection))
        self._tables: dict[datetime, Sql] = {}
        self._rows: dict[datetime, int] = {}
        self._cursor = connection.cursor()
        self._open = ExitStack()
        self._copy: Copy | None = None
        self._unflushed = 0
        self.month: datetime | None = None  # of the COPY that is open
        self.dictionaries = read_dictionaries(connection)  # for the rows' encoders

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: Any) -> None:
        self._open.__exit__(*failure)

    def send(self, month: datetime, rows: bytes) -> None:
        if self._copy is None or month != self.month:
            self.pause()
            if month not in self._tables:
                self._new_table(month)
            statement = self._sql(month, "COPY {arriving} ({copied}) FROM STDIN (FORMAT binary, FREEZE)")
            self._copy, self.month = self._open.enter_context(self._cursor.copy(statement)), month
            self._copy.write(HEADER)
        self._copy.write(rows)
        self._unflushed += len(rows)
        if self._unflushed > _UNFLUSHED_BYTES:
            self._unflushed = 0
            server = self._connection.pgconn
            while server.flush():
                if select.select([server.socket], [server.socket], [])[0]:
                    server.consume_input()

    def pause(self) -> None:
        """Ends the open COPY, which frees the connection for other statements."""
        if self._copy and self.month:
            copy, month, self._copy, self.month = self._copy, self.month, None, None
            with self._open:
                copy.write(TRAILER)
            self._rows[month] = self._rows.get(month, 0) + self._cursor.rowcount

    def store(self, without_files: list[int]) -> StoredCounts:
        self.pause()
        store_new_entries(self._connection, *self.dictionaries)
        stored = StoredCounts()
        for month in sorted(self._tables):
            if without_files:
                failed = self._sql(month, "DELETE FROM {arriving} WHERE file = ANY(%s)")
                self._rows[month] -= self._connection.execute(failed, [without_files]).rowcount
            removed = add_arrivals(self._connection, self._tables[month])
            self._rows[month] -= removed
            stored.removed += removed
            if not self._rows[month]:
                self._execute(month, "DROP TABLE {arriving}")
                continue
            added_before = stored.added
            (self._merge if month in self._existing else self._attach)(month, stored)
            self._connection.execute(
                """INSERT INTO partitions (month, events) VALUES (%s, %s)
                ON CONFLICT (month) DO UPDATE SET events = partitions.events + excluded.events""",
                [month, stored.added - added_before],
            )
        return stored

    def _sql(self, month: datetime, text: str, **more: Sql) -> Sql:
        return compose(
            text,
            arriving=self._tables[month],
            partition=identifiers(partition_name(month)),
            start=month,
            end=next_month(month),
            copied=identifiers(*COLUMNS),
            old_content=for_each("old.{name}", _CONTENT),
            new_content=for_each("new.{name}", _CONTENT),
            **more,
        )

    def _execute(self, month: datetime, text: str) -> int:
        return self._connection.execute(self._sql(month, text)).rowcount

    def _new_table(self, month: datetime) -> None:
        if month in self._existing:
            self._tables[month] = identifiers(f"arriving_{partition_name(month)}")
            self._execute(month, "CREATE TEMPORARY TABLE {arriving} (LIKE events INCLUDING DEFAULTS)")
        else:
            self._tables[month] = identifiers(partition_name(month))
            # Checked while the server waits for us anyway, the constraint spares ATTACH a scan.
            create = "CREATE TABLE {arriving} ({columns}, CONSTRAINT within CHECK (time >= {start} AND time < {end}))"
            columns = compose(scalar(self._connection, load_sql(__file__, "column_types"), [COLUMNS]))
            self._connection.execute(self._sql(month, create, columns=columns))

    def _attach(self, month: datetime, stored: StoredCounts) -> None:
        self._index(month)
        mark_stale(self._connection, self._tables[month])
        self._execute(
            month, "ALTER TABLE events ATTACH PARTITION {arriving} FOR VALUES FROM ({start}) TO ({end})"
        )
        self._execute(month, "ALTER TABLE {arriving} DROP CONSTRAINT within")
        stored.added += self._rows[month]

    def _index(self, month: datetime) -> None:
        """Repeats are rare, and building the index is the cheapest way to learn that there are none."""
        # Rows come in order of time, so the index needs no room between them.
        add_key = "ALTER TABLE {arriving} ADD PRIMARY KEY (time, id) WITH (fillfactor = 100)"
        try:
            with self._connection.transaction():
                self._execute(month, add_key)
        except errors.UniqueViolation:
            self._rows[month] -= scalar(
                self._connection, self._sql(month, load_sql(__file__, "drop_repeats"))
            )
            self._execute(month, add_key)

    def _merge(self, month: datetime, stored: StoredCounts) -> None:
        """Most rows are new, and inserting them is the cheapest way to learn that all are."""
        extent = self._sql(month, "SELECT min(time), max(time) + interval '1 microsecond' FROM {arriving}")
        span = Span(*self._connection.execute(extent).fetchall()[0])
        restore_unless_outdated(self._connection, span)  # so that an arriving version meets the stored one
        insert = "INSERT INTO {partition} ({copied}) SELECT {copied} FROM {arriving}"
        try:
            with self._connection.transaction():
                stored.added += self._execute(month, insert)
        except errors.UniqueViolation:
            replaced, changed = self._settle_known(month, span)
            stored.updated += changed
            stored.added += self._execute(month, insert) - replaced
        mark_stale(self._connection, self._tables[month])
        self._execute(month, "DROP TABLE {arriving}")

    def _settle_known(self, month: datetime, span: Span) -> tuple[int, int]:
        """Of an event's stored and arriving versions, takes out the loser.

        Returns how many stored ones lost, and how many of those differed from the winner.
        """
        self._index(month)
        run_script(self._connection, self._sql(month, load_sql(__file__, "settle_known")), span._asdict())
        counts = self._connection.execute("SELECT count(*), count(*) FILTER (WHERE differs) FROM replaced")
        replaced, changed = counts.fetchall()[0]
        mark_stale(self._connection, "replaced")
        self._connection.execute("DROP TABLE replaced")
        return replaced, changed
