"""Reports over one year of a database of 50 million events in two, with 50,000 visitors, 200 platforms,
50,000 titles, 5 million items and 2 million queries, all long-tailed.

Each time is of the whole command, which starts and stops the embedded server; the best of three. The peer
is psql on a running server, asking one plain table of the same events for just the report's main figure,
with double clicks dropped. It runs once. The two answers must agree.
"""

import json
import multiprocessing
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from itertools import groupby
from pathlib import Path
from unittest.mock import patch

from analyzer.database.connection import Connection, connect, database_url
from analyzer.database.programs import program
from analyzer.database.sql import scalar
from analyzer.derive.runner import update_derived
from analyzer.ingest.partitions import Arrivals
from analyzer.ingest.rows import RowEncoder
from benchmarks.harness import BIN, Figure, check, fastest, timed
from benchmarks.usage_data import DAYS, FIRST_DAY, Campus
from collector.records.spool.writer import Spool

_YEAR = ("--from", "2025-01-01", "--to", "2025-12-31")
_CLICKS = """SELECT {key}, count(*) FROM (
        SELECT *, lead(time) OVER (PARTITION BY visitor, url_hash ORDER BY time) AS next FROM plain
        WHERE time >= '2025-01-01' AND time < '2026-01-01 00:01' AND NOT robot AND {chosen}) AS clicks
    WHERE time < '2026-01-01' AND coalesce(next - time > '30 s', true) AND {key} IS NOT NULL
    GROUP BY 1 ORDER BY 2 DESC LIMIT {top}"""
_REQUESTS = "action = 'fulltext' AND status IN (200, 304)"
_DENIALS = """status IN (401, 403) AND NOT EXISTS (
    SELECT FROM plain AS got
    WHERE (got.visitor, got.item) = (plain.visitor, plain.item) AND got.action = 'fulltext' AND NOT got.robot
        AND got.status IN (200, 206) AND got.time BETWEEN plain.time AND plain.time + '60 s')"""
# Each report's main figure, what it is by, the events that count towards it, and the length of the answer.
_QUESTIONS = {
    "platforms": ("requests", "platform", _REQUESTS, "ALL"),
    "titles": ("requests", "coalesce(isbn, issn)", _REQUESTS, "100"),
    "items": ("requests", "item", _REQUESTS, "100"),
    "groups": ("requests", "group_name", _REQUESTS, "ALL"),
    "hours": ("requests", "date_part('dow', time) * 24 + date_part('hour', time)", _REQUESTS, "ALL"),
    "denials": ("denials", "item", _DENIALS, "100"),
}
_NARROWED = {
    "on the largest platform": ("--platform", "platform-000", *_YEAR),
    "for the largest group": ("--group", "group-00", *_YEAR),
    "from mid-month to mid-month": ("--from", "2025-03-17", "--to", "2026-03-16"),
    "by month": ("--by", "month", *_YEAR),
    "by day": ("--by", "day", *_YEAR),
}


@contextmanager
def server_of(home: Path) -> Iterator[str]:
    with patch.dict(os.environ, FOOTFALL_HOME=str(home)), database_url() as url:
        yield url


def large_database(work: Path, scale: float, seed: int) -> Path:
    """A FOOTFALL_HOME with 2025 and 2026 loaded. It is built once, and kept in `work`."""
    home = work / f"large-{scale:g}-{seed}"
    if not (home / "built").exists():
        shutil.rmtree(home, ignore_errors=True)
        with server_of(home) as url, connect(url) as connection:
            # One core loads a month while the other derives the month before.
            loader = multiprocessing.get_context("spawn").Process(target=_load, args=(url, scale, seed))
            loader.start()
            try:
                while loader.is_alive():
                    update_derived(connection)
                    loader.join(0.2)
            finally:
                loader.kill()
            check("the loader's exit status", loader.exitcode, 0)
            update_derived(connection)
            connection.execute("VACUUM")
        (home / "built").touch()
    return home


def _load(url: str, scale: float, seed: int) -> None:
    """Through ingest's own encoder and partitions, without the detour through JSON."""
    campus = Campus(scale, seed)
    with connect(url) as connection:
        for _, days in groupby(range(DAYS), key=lambda number: (FIRST_DAY + timedelta(number)).month):
            with connection.transaction(), Arrivals(connection) as arrivals:
                for records in map(campus.day, days):
                    encoder = RowEncoder(0, None, *arrivals.dictionaries)
                    encoder.add(records)
                    for month, rows in encoder.months.items():
                        arrivals.send(month, rows.getvalue())
                arrivals.store(without_files=[])


def run(work: Path, scale: float, seed: int) -> Iterator[Figure]:
    home = large_database(work, scale, seed)
    env = {"FOOTFALL_HOME": str(home), "FOOTFALL_DB": ""}
    figures, answers = {}, {}
    for name in (*_QUESTIONS, "searches"):
        timing = fastest([BIN / "analyzer", "report", name, *_YEAR, "--format", "json"], env=env)
        figures[name] = Figure(f"`report {name}`", timing.seconds, peak_mb=timing.peak_mb, target="under 1 s")
        answers[name] = json.loads(timing.stdout)
    with server_of(home) as url, connect(url) as connection:
        yield from _sizes(connection)
        connection.execute(
            """DROP TABLE IF EXISTS plain;
            CREATE UNLOGGED TABLE plain AS
            SELECT time, visitor, url_hash, status, robot, action, platform, group_name, item, issn, isbn FROM events;
            ANALYZE plain"""
        )
        try:
            for name, (metric, key, chosen, top) in _QUESTIONS.items():
                query = "SET work_mem = '128MB';" + _CLICKS.format(key=key, chosen=chosen, top=top)
                peer = timed([program("psql"), url, "--no-psqlrc", "--quiet", "-At", "--command", query])
                ours = sorted((row[metric] for row in answers[name] if row[metric]), reverse=True)
                theirs = [int(line.split("|")[-1]) for line in peer.stdout.splitlines()]
                if any(row.get("group") == "other" for row in answers[name]):  # only at a small scale
                    ours, theirs = [sum(ours)], [sum(theirs)]
                check(f"report {name}", ours, theirs)
                figures[name] = replace(figures[name], peer="one plain table", peer_value=peer.seconds)
        finally:
            connection.execute("DROP TABLE plain")
    yield from figures.values()
    for how, options in _NARROWED.items():
        times = {
            name: fastest([BIN / "analyzer", "report", name, *options], 2, env).seconds
            for name in (*_QUESTIONS, "searches")
        }
        slowest = max(times, key=times.__getitem__)
        yield Figure(f"The slowest report {how} (`{slowest}`)", times[slowest], target="under 1 s")
    yield _five_minutes(work, scale, seed, env)


def _sizes(connection: Connection) -> Iterator[Figure]:
    events = scalar(connection, "SELECT sum(events)::bigint FROM partitions")
    stored = scalar(
        connection, "SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_partition_tree('events')"
    )
    whole = scalar(connection, "SELECT pg_database_size(current_database())")
    yield Figure(f"Database of {events:,} events: the events and their index", stored / events, "bytes/event")
    yield Figure("The same with every derived table", whole / events, "bytes/event", target="at most 400")


def _five_minutes(work: Path, scale: float, seed: int, env: dict[str, str]) -> Figure:
    spool = work / "five-minutes"
    shutil.rmtree(spool, ignore_errors=True)
    draw = int.from_bytes(os.urandom(4))  # new records each time, since the database is kept
    with Spool(spool) as writer:
        for record in Campus(scale, seed).day(DAYS - 2, draw):
            if record.time.hour == 15 and record.time.minute < 5:
                writer.write(record)
    timing = timed([BIN / "analyzer", "ingest", spool], env)
    check("the five-minute file", f": {writer.records:,} new." in timing.stderr, True)
    what = f"`ingest` of a busy five minutes ({writer.records:,} records) into that database"
    return Figure(what, timing.seconds, peak_mb=timing.peak_mb, target="under 2 s")
