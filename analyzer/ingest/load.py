"""Loads spool files exactly once.

A batch of files is one transaction: its rows, its entries in `spool_files` and its marks in `stale_slots`
are there together or not at all. The list of files only saves time; identities are what stop doubling.
"""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from analyzer.coverage.derive import update_feeds
from analyzer.database.sql import compose, identifiers, scalar, sole_writer
from analyzer.derive.runner import update_derived
from analyzer.imports.settle import settle
from analyzer.ingest.files import (
    SET_ASIDE_SUFFIX,
    DamagedFile,
    HeldFile,
    SpoolFile,
    find_files,
    newer_format,
    read_records,
)
from analyzer.ingest.health import load as load_health
from analyzer.ingest.health import recount_runs
from analyzer.ingest.keys import check_keys
from analyzer.ingest.partitions import Arrivals
from analyzer.ingest.rows import EPOCH, BadRecord, NewerRecord, RowEncoder
from collector.common.plurals import counted
from collector.common.progress import ProgressBar
from collector.records.record import HEALTH_SUFFIX

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

_BATCH_BYTES = 512 << 20  # of spool: some five million records, which is what a kill can cost
_WAITING_BYTES = 2 << 20  # rows of other months wait until there are this many, to spare COPY statements


@dataclass
class Summary:
    files: int = 0
    known_files: int = 0
    records: int = 0
    added: int = 0
    updated: int = 0
    too_old: int = 0
    removed: int = 0  # they belong to an import that was removed
    superseded: int = 0  # stored events that gave way, other than to a version with the same time
    forgotten: int = 0
    problems: dict[SpoolFile, str] = field(default_factory=dict)

    def __str__(self) -> str:
        if not self.files and not self.problems:
            return f"Nothing new: {counted(self.known_files, 'file')} loaded before."
        repeated = self.records - self.added - self.updated - self.too_old - self.forgotten - self.removed
        parts = {"updated": self.updated, "already there": repeated, "skipped as pruned": self.too_old}
        parts["skipped as forgotten"] = self.forgotten
        parts["skipped as removed"] = self.removed
        rest = "".join(f", {number:,} {what}" for what, number in parts.items() if number)
        text = f"Read {counted(self.records, 'record')} from {counted(self.files, 'file')}: {self.added:,} new{rest}."
        if self.superseded > 0:
            text += f" {counted(self.superseded, 'event')} of earlier or removed imports no longer count."
        if self.known_files:
            text += f" Passed over {counted(self.known_files, 'file')} loaded before."
        return text + (f" {counted(len(self.problems), 'file')} not loaded." if self.problems else "")


class _Entry(NamedTuple):
    """A row of spool_files."""

    id: int
    name: str
    size: int
    written_ns: int
    digest: bytes
    records: int
    last_time: datetime | None


def ingest(connection: Connection, paths: Sequence[Path]) -> Summary:
    """Loads the files at these paths, and brings every derived table up to date."""
    with sole_writer(connection):
        summary = load_files(connection, find_files(paths))
        update_derived(connection)
    return summary


def load_files(connection: Connection, files: Sequence[SpoolFile], patience_seconds: float = 0) -> Summary:
    """Leaves the derived tables stale. A damaged file that changed within the patience may still be arriving."""
    summary = Summary()
    with sole_writer(connection):
        query = "SELECT name, size, written_ns FROM spool_files WHERE name = ANY(string_to_array(%s, '/'))"
        known = set(
            connection.execute(query, ["/".join(file.name for file in files)], binary=True).fetchall()
        )
        new = [file for file in files if (file.name, file.size, file.written_ns) not in known]
        new.sort(key=lambda file: not file.name.endswith(HEALTH_SUFFIX))  # first, while no COPY is open
        summary.known_files = len(files) - len(new)
        with ProgressBar([file.path for file in new]) as progress:
            for batch in _batches(new):
                with connection.transaction():
                    _Batch(connection, summary, progress, patience_seconds).load(batch)
    return summary


def settle_imports(connection: Connection) -> int:
    """For the only writer, when imports or health lines have changed. Returns how many events ceased to count."""
    fewer = settle(connection)
    recount_runs(connection)
    update_feeds(connection)
    return fewer


def _batches(files: list[SpoolFile]) -> Iterator[list[SpoolFile]]:
    batch: list[SpoolFile] = []
    size = 0
    for file in files:
        batch.append(file)
        size += file.size
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class _Batch:
    def __init__(
        self, connection: Connection, summary: Summary, progress: ProgressBar, patience: float
    ) -> None:
        self._patience = patience
        self._progress = progress
        self._connection = connection
        self._summary = summary
        self._arrivals = Arrivals(connection)
        self._oldest = scalar(connection, "SELECT pruned_before()")
        self._keys = [key for (key,) in connection.execute("SELECT fingerprint FROM accepted_keys")]
        forgotten = """SELECT hex(pseudonym) FROM forgotten_visitors
            UNION ALL SELECT replace(event_id::text, '-', '') FROM forgotten_requests"""
        self._forgotten = {text for (text,) in connection.execute(forgotten)}
        self._entries: list[_Entry] = []
        self._failed: list[int] = []

    def load(self, files: list[SpoolFile]) -> None:
        connection = self._connection
        digests = self._digests(files)
        seen = "SELECT digest, last_time FROM spool_files WHERE digest = ANY(%b)"
        loaded = dict(connection.execute(seen, [list(digests.values())]).fetchall())
        first_id = scalar(connection, "SELECT coalesce(max(id), 0) + 1 FROM spool_files")
        with self._arrivals:
            for file_id, (file, digest) in enumerate(digests.items(), first_id):
                entry = _Entry(file_id, file.name, file.size, file.written_ns, digest, 0, None)
                if digest in loaded:
                    self._summary.known_files += 1
                    self._entries.append(entry._replace(last_time=loaded[digest]))
                elif done := self._try(file, entry):
                    loaded[digest] = done.last_time
                    self._entries.append(done)
                self._progress.next_file()
                self._progress.show(0)
            self._arrivals.pause()
        statement = compose("COPY spool_files ({columns}) FROM STDIN", columns=identifiers(*_Entry._fields))
        with connection.cursor().copy(statement) as copy:
            for entry in self._entries:
                copy.write_row(entry)
        keys = "INSERT INTO accepted_keys (fingerprint) SELECT unnest(%s::text[]) ON CONFLICT DO NOTHING"
        connection.execute(keys, [self._keys])
        stored = self._arrivals.store(without_files=self._failed)
        self._summary.added += stored.added
        self._summary.updated += stored.updated
        self._summary.removed += stored.removed
        self._summary.superseded += settle_imports(connection)

    def _digests(self, files: list[SpoolFile]) -> dict[SpoolFile, bytes]:
        digests = {}
        for file in files:
            try:
                digests[file] = file.digest()
            except OSError as error:
                self._summary.problems[file] = f"{file.path}: {error.strerror}"
        return digests

    def _try(self, file: SpoolFile, entry: _Entry) -> _Entry | None:
        try:
            if not file.name.endswith(HEALTH_SUFFIX):
                return self._copy(file.path, entry)
            with self._connection.transaction():
                load_health(self._connection, file.path)
            return entry
        except DamagedFile as error:
            problem = self._set_aside(file.path, error)
        except HeldFile as error:
            problem = f"{file.path} was not loaded: {error}"
        except OSError as error:
            problem = f"{file.path}: {error.strerror}"
        self._summary.problems[file] = problem + "."
        self._failed.append(entry.id)
        return None

    def _set_aside(self, path: Path, damage: DamagedFile) -> str:
        problem = f"{path} is damaged: {damage}. Nothing in it was loaded"
        with suppress(OSError):  # a folder that is not ours to change
            if self._patience and time.time() - path.stat().st_ctime < self._patience:
                return f"{path} was not loaded: {damage}. It may still be arriving, and will be tried again"
            problem += f", and it is set aside as {path.rename(f'{path}{SET_ASIDE_SUFFIX}').name}"
        return problem

    def _copy(self, path: Path, entry: _Entry) -> _Entry:
        encoder = RowEncoder(entry.id, self._oldest, *self._arrivals.dictionaries)
        forgotten, barred = 0, self._forgotten
        for read in read_records(path):
            records = read
            if barred:
                records = [each for each in read if each.visitor not in barred and each.id not in barred]
            forgotten += len(read) - len(records)
            try:
                encoder.add(records)
            except BadRecord as error:
                raise DamagedFile(f"record {encoder.records + forgotten + 1:,}: {error}") from None
            except NewerRecord as error:
                raise newer_format(error.args[0]) from None
            check_keys(encoder.keys, self._keys or encoder.keys[:1])
            self._send(encoder, at_least=_WAITING_BYTES)
        self._send(encoder, at_least=1)
        self._keys = self._keys or encoder.keys  # the first key needs no accepting
        self._summary.files += 1
        self._summary.records += encoder.records + forgotten
        self._summary.too_old += encoder.too_old
        self._summary.forgotten += forgotten
        last_time = EPOCH + timedelta(microseconds=int(encoder.latest)) if encoder.records else None
        return entry._replace(records=encoder.records, last_time=last_time)

    def _send(self, encoder: RowEncoder, at_least: int) -> None:
        for month, rows in encoder.months.items():
            if len(rows) >= (1 if self._arrivals.month in (month, None) else at_least):
                self._arrivals.send(month, rows.getvalue())
                rows.truncate(0)
