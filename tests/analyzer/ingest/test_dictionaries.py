"""Hosts, devices and browsers are stored once, and each event keeps its own."""

from pathlib import Path

import psycopg
import pytest

from analyzer.database import migrate
from analyzer.database.connection import connect
from analyzer.ingest.load import ingest
from tests.records import hashed, record, write_spool
from tests.support import invoke

RELEASED = Path(__file__).parents[1] / "upgrade" / "release_0_1_0" / "database.sql"
NAMED = """SELECT host, device, browser, item_doi(item, doi)
    FROM events
    LEFT JOIN event_hosts ON event_hosts.id = host_id
    LEFT JOIN event_agents ON event_agents.id = agent_id
    ORDER BY time, events.id"""


def hosts(db):
    return [host for (host,) in db.execute("SELECT host FROM event_hosts ORDER BY host")]


def test_the_upgrade_keeps_every_host_device_browser_and_doi(new_database):
    untidy = """UPDATE events SET
        host = (ARRAY['a.example', 'bücher.example', 'it''s "100%s"', '7', ''])[1 + n % 5],
        device = (ARRAY[NULL, '', 'mobile', 'a,b'])[1 + n % 4],
        browser = (ARRAY[NULL, '', 'Edge (\\ "old")'])[1 + n % 3],
        doi = (ARRAY[NULL, '10.1/other', '10.1/a', NULL, NULL, NULL, NULL])[1 + n % 7], item = '10.1/a'
        FROM (SELECT id, row_number() OVER (ORDER BY time, id)::integer AS n FROM events) AS numbered
        WHERE numbered.id = events.id"""
    folder = Path(migrate.__file__).with_name("migrations")
    with new_database("template0") as url:
        with psycopg.connect(url) as old:
            old.execute(RELEASED.read_bytes())
        with psycopg.connect(url) as old:
            for name in sorted(migrate.known_migrations() - migrate.applied_migrations(old)):
                if name == "190_event_dictionaries":
                    old.execute(untidy)
                    query = "SELECT host, device, browser, item_doi(item, doi) FROM events ORDER BY time, id"
                    before = old.execute(query).fetchall()
                old.execute((folder / f"{name}.sql").read_bytes())
            assert len({row[:3] for row in before}) == 5 * 4 * 3
            assert old.execute(NAMED).fetchall() == before


def test_a_forgotten_visitors_only_host_goes_and_stays_away(db, home, tmp_path):
    records = [record(host="private.example"), record(visitor="bob")]
    ingest(db, [write_spool(home / "spool", records)])
    invoke("analyzer", "forget", hashed("ann"), "--yes")
    assert hosts(db) == ["journals.example.org"]
    ingest(db, [write_spool(tmp_path / "copy", records)])
    assert hosts(db) == ["journals.example.org"]


@pytest.mark.parametrize(
    ("given", "stored"),
    [("a" * 300, "a" * 255), ("é" * 200, "é" * 127), ("", ""), ("a\tb\\", "a\tb\\")],
    ids=["long", "long in bytes", "empty", "escapes"],
)
def test_odd_texts_are_stored_once(db, load, given, stored):
    for time in (0, 1):
        load([record(time=time, host=given, device=given, browser=given)])
    assert db.execute(NAMED).fetchall() == [(stored, stored, stored, None)] * 2
    assert hosts(db) == [stored]


def test_a_damaged_file_takes_no_host_from_a_good_one(db, tmp_path):
    bad = write_spool(tmp_path / "spool", [record(host="a.example"), record(count=-1)], "1.jsonl.zst")
    write_spool(
        bad.parent, [record(time=1, host="b.example"), record(time=2, host="a.example")], "2.jsonl.zst"
    )
    assert ingest(db, [bad.parent]).problems
    assert [row[0] for row in db.execute(NAMED)][-2:] == ["b.example", "a.example"]


def test_a_restored_database_takes_more_events_in_old_and_new_months(db_url, tmp_path):
    def load(*days):
        records = [
            record(time=day, host=day, device="mobile", browser=day, item="10.1/a", doi="10.1/a")
            for day in days
        ]
        with connect(db_url) as db:
            assert not ingest(db, [write_spool(tmp_path / "spool", records)]).problems
            return db.execute(NAMED).fetchall()

    load("2026-03-02")
    invoke("analyzer", "backup", backup := tmp_path / "backup.sql.zst")
    invoke("analyzer", "restore", backup, "--replace")
    days = ["2026-03-02", "2026-03-03", "2026-04-01"]
    assert load(*days[1:]) == [(day, "mobile", day, "10.1/a") for day in days]
