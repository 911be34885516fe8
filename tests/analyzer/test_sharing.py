from threading import Event

import pytest
from psycopg.errors import DivisionByZero

from analyzer.database.sql import compose, identifiers
from analyzer.derive import runner
from analyzer.derive.runner import mark_everything_stale, update_derived
from analyzer.derive.sharing import read_ahead, share, worker_beside
from analyzer.usage import hours
from benchmarks.usage_data import Campus

USAGE_TABLES = (
    *(
        "item_uses",
        "platform_group_hours",
        "title_months",
        "platform_hours",
        "platform_days",
        "database_hours",
    ),
    *("titles", "group_members"),
)


def one_each(db, job):
    """Two jobs, of which the area's own connection cannot take both."""
    begun = Event()

    def run(connection):
        if connection is db:
            assert begun.wait(60)
        else:
            begun.set()
        job(connection)

    return [run, run]


def test_the_workers_rows_belong_to_the_areas_transaction(db):
    db.execute(
        "CREATE TABLE sums (gone integer, zone text, plain boolean DEFAULT true); ALTER TABLE sums DROP gone"
    )
    jobs = one_each(
        db, lambda own: own.execute("INSERT INTO sums (zone) VALUES (current_setting('timezone'))")
    )
    with worker_beside(db) as worker, db.transaction(force_rollback=True):
        db.execute("TRUNCATE sums; SET LOCAL timezone = 'Asia/Kathmandu'")
        share(db, worker, jobs, ["sums"])
        assert db.execute("TABLE sums").fetchall() == [("Asia/Kathmandu", True)] * 2
    assert not db.execute("TABLE sums").fetchall()


def test_a_job_that_would_wait_for_the_area_is_handed_back(db):
    db.execute("CREATE TABLE sums (n integer); CREATE TABLE given AS SELECT 1 AS n")
    jobs = one_each(db, lambda own: own.execute("INSERT INTO sums TABLE given"))
    with worker_beside(db) as worker, db.transaction():
        db.execute("LOCK given")
        share(db, worker, jobs, ["sums"])
    assert db.execute("TABLE sums").fetchall() == [(1,), (1,)]


def test_the_worker_reads_ahead_unless_it_is_busy(db):
    jobs = [lambda own, number=number: (number, own is db) for number in range(3)]
    with worker_beside(db) as worker, db.transaction():
        found = read_ahead(db, worker, jobs)
        assert next(found) == (0, True)
        worker.submit(lambda _: None).result()  # it has done the second by now
        finished = Event()
        worker.submit(lambda _: finished.wait(60))
        rest = list(found)
        finished.set()
    assert rest == [(1, False), (2, True)]


@pytest.mark.parametrize("in_worker", [True, False])
def test_a_failure_on_either_connection_ends_the_work(db, in_worker):
    def job(own):
        if (own is not db) == in_worker:
            own.execute("SELECT 1 / 0")
        elif own is not db:
            own.execute("SELECT pg_sleep(600)")

    with worker_beside(db) as worker, pytest.raises(DivisionByZero), db.transaction():
        share(db, worker, one_each(db, job), ["titles"])


def test_two_connections_derive_what_one_does(db, load, monkeypatch):
    def tables():
        query = "SELECT (to_jsonb(rows) - '{{block,place,visitors}}'::text[])::text FROM {table} AS rows ORDER BY 1"
        return [db.execute(compose(query, table=identifiers(name))).fetchall() for name in USAGE_TABLES]

    records = Campus(0.005, 1).day(30)
    with db.transaction():
        load(records)
    alone = tables()

    monkeypatch.setattr(hours, "_SLICE_EVENTS", 100)
    monkeypatch.setattr(runner, "_CHAINS", runner._CHAINS[:1])  # so the worker is free from the start
    mark_everything_stale(db)
    update_derived(db)
    assert tables() == alone
