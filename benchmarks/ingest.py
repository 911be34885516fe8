"""Loading a backlog of 2 million records, four weeks of the university of the reports benchmark.

Loading is a whole process that goes from `.jsonl.zst` to committed rows, on a running server. The peer is
`psql \\copy` of the same rows, ready as CSV, into the same table with its index. For partitions that hold
data, every other record is there already, as from a second collector. Row-by-row INSERT is a prepared
statement in one transaction, timed on 20,000 rows and scaled up.
"""

import json
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path

from analyzer.database.connection import Connection, connect
from analyzer.database.programs import program
from analyzer.database.sql import scalar
from analyzer.ingest.partitions import partition_months, partition_name
from analyzer.reports.periods import next_month
from benchmarks.harness import BIN, Figure, Timing, check, fastest, timed
from benchmarks.reports import server_of
from benchmarks.usage_data import Campus
from collector.records.record import Record
from collector.records.spool.writer import Spool

_RECORDS = 2_000_000
_INSERTS = 20_000
_LOAD = """import sys; from pathlib import Path
from analyzer.database.connection import connect
from analyzer.ingest.load import find_files, load_files
with connect(sys.argv[1]) as connection: load_files(connection, find_files([Path(sys.argv[2])]))"""
_SEARCHES = "SELECT count(*) FROM events WHERE action = 'search' AND NOT page_turn AND NOT robot"


def run(work: Path, scale: float, seed: int) -> Iterator[Figure]:
    folder = work / "ingest"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        yield from _backlog(folder, round(_RECORDS * scale), seed)
        yield from _whole_commands(folder, round(_RECORDS * scale / 5), seed)
    finally:
        shutil.rmtree(folder)


def _records(number: int, seed: int) -> Iterator[Record]:
    endless = chain.from_iterable(map(Campus(1, seed).day, count(14)))  # across the turn of a month
    return (record for _, record in zip(range(number), endless, strict=False))


def _spool(folder: Path, records: Iterable[Record]) -> Spool:
    with Spool(folder) as spool:
        for record in records:
            spool.write(record)
    return spool


def _backlog(folder: Path, number: int, seed: int) -> Iterator[Figure]:
    spool = _spool(folder / "all", _records(number, seed))
    yield Figure("Spool, written in batches", spool.bytes / number, "bytes/event", target="at most 100")
    with Spool(folder / "even") as even, Spool(folder / "odd") as odd:
        for place, record in enumerate(_records(number, seed)):
            (odd if place % 2 else even).write(record)

    with _database(folder) as (url, connection):
        load = _load(url, connection, spool.folder, number)
        counting = timed([BIN / "analyzer", "ingest", spool.folder, "--db", url])
        searches = scalar(connection, "SELECT sum(searches) FROM usage_by_day")
        check("searches counted", searches, scalar(connection, _SEARCHES))
        copy = _copy(url, connection, folder, there="false", coming="true")
        inserting = _insert(connection) * number
    what = f"Load {number:,} records into new partitions"
    yield Figure(what, load.seconds, "s", load.peak_mb, "psql \\copy", copy.seconds, "at least 1x")
    yield Figure(what, load.seconds, "s", load.peak_mb, "row-by-row INSERT", inserting)
    what = "Then bring every derived table up to date"
    yield Figure(what, counting.seconds, "s", counting.peak_mb, "the load", load.seconds, "at least 0.5x")
    rate = number / (load.seconds + counting.seconds)
    yield Figure("Both together", rate, "events/s", target="at least 150,000")

    with _database(folder) as (url, connection):
        _load(url, connection, even.folder, even.records)
        first = scalar(connection, "SELECT max(id) FROM spool_files")
        load = _load(url, connection, odd.folder, number)
        copy = _copy(url, connection, folder, there=f"file <= {first}", coming=f"file > {first}")
    what = f"Load {odd.records:,} records into partitions that hold data"
    yield Figure(what, load.seconds, "s", load.peak_mb, "psql \\copy", copy.seconds, "at least 0.5x")


@contextmanager
def _database(folder: Path) -> Iterator[tuple[str, Connection]]:
    with server_of(folder / "home") as url, connect(url) as connection:
        yield url, connection
    shutil.rmtree(folder / "home")


def _load(url: str, connection: Connection, spool: Path, expected: int) -> Timing:
    connection.execute("CHECKPOINT")
    timing = timed([sys.executable, "-c", _LOAD, url, spool])
    check("events", scalar(connection, "SELECT count(*) FROM events"), expected)
    return timing


def _copy(url: str, connection: Connection, folder: Path, there: str, coming: str) -> Timing:
    connection.execute("CREATE TABLE peer (LIKE events INCLUDING ALL) PARTITION BY RANGE (time)")
    for month in partition_months(connection):
        bounds = f"FROM ('{month}') TO ('{next_month(month)}')"
        connection.execute(f"CREATE TABLE peer_{partition_name(month)} PARTITION OF peer FOR VALUES {bounds}")
    connection.execute(f"INSERT INTO peer SELECT * FROM events WHERE {there}")
    psql = [program("psql"), url, "--no-psqlrc", "--command"]
    timed([*psql, f"\\copy (SELECT * FROM events WHERE {coming}) TO '{folder}/rows.csv' CSV"])
    connection.execute("CHECKPOINT")
    timing = timed([*psql, f"\\copy peer FROM '{folder}/rows.csv' CSV"])
    check(
        "the peer's rows",
        *(scalar(connection, f"SELECT count(*) FROM {name}") for name in ("peer", "events")),
    )
    return timing


def _insert(connection: Connection) -> float:
    """Seconds a row."""
    rows = connection.execute(f"SELECT * FROM events LIMIT {_INSERTS}").fetchall()
    connection.execute("TRUNCATE peer")
    connection.prepare_threshold = 0
    statement = f"INSERT INTO peer VALUES ({', '.join(['%s'] * len(rows[0]))})"
    start = time.perf_counter()
    with connection.transaction(), connection.cursor() as cursor:
        for row in rows:
            cursor.execute(statement, row)
    return (time.perf_counter() - start) / len(rows)


def _whole_commands(folder: Path, number: int, seed: int) -> Iterator[Figure]:
    """With the embedded server, which exists and is stopped."""
    env = {"FOOTFALL_HOME": str(folder / "home"), "FOOTFALL_DB": ""}
    report = [BIN / "analyzer", "report", "platforms", "--format", "json"]
    timed(report, env)
    small = [_spool(folder / f"small-{n}", _records(100, seed + n)).folder for n in (1, 2, 3)]
    seconds = min(timed([BIN / "analyzer", "ingest", spool], env).seconds for spool in small)
    yield Figure("`ingest` of 100 records", seconds, target="under 0.6 s")
    yield Figure("`report platforms` on those", fastest(report, env=env).seconds, target="under 0.6 s")

    shutil.rmtree(folder / "home")
    timed(report, env)
    ingest = timed([BIN / "analyzer", "ingest", _spool(folder / "week", _records(number, seed)).folder], env)
    answer = timed(report, env)
    searches = sum(r.action == "search" and not r.page_turn and not r.robot for r in _records(number, seed))
    check("searches", sum(row["searches"] for row in json.loads(answer.stdout)), searches)
    what = f"`ingest` of {number:,} records, then `report platforms`"
    yield Figure(what, ingest.seconds + answer.seconds, peak_mb=ingest.peak_mb)
