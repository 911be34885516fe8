import os
import shutil
import subprocess
import time

import msgspec
import pytest
import zstandard
from msgspec.structs import asdict, replace

from analyzer.database.sql import scalar
from analyzer.ingest.load import ingest
from collector.common.errors import FootfallError
from collector.records.record import Record
from collector.records.spool.writer import Spool
from tests.records import record, write_spool
from tests.support import BIN, run


def totals(db):
    """Events as stored and as the list of partitions has them, and the requests counted."""
    return db.execute(
        """SELECT (SELECT count(*) FROM events), (SELECT coalesce(sum(events), 0) FROM partitions),
            (SELECT coalesce(sum(requests), 0) FROM usage_by_day)"""
    ).fetchone()


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_every_field_is_stored(db, load):
    texts = [f.name for f in msgspec.structs.fields(Record) if f.type == str | None]
    hashes = {"visitor": "f" * 16, "url_hash": "0" * 15 + "1", "cookie": "8" + "0" * 15, "client": "c" * 16}
    full = replace(
        record(time=0.000001, status=304, bytes=1 << 40, bytes_up=2, duration_ms=3, count=4, page_turn=True),
        imported=1 << 50,
        large_transfers=5,
        **{name: f"{name} 图'\\\t" for name in texts} | hashes,
    )
    load([full])
    cursor = db.execute(
        """SELECT events.*, host, device, browser, template_set AS set, group_name AS group
        FROM events JOIN event_hosts ON event_hosts.id = host_id JOIN event_agents ON event_agents.id = agent_id"""
    )
    row = dict(zip((column.name for column in cursor.description), cursor.fetchone(), strict=True))
    row |= {name: scalar(db, "SELECT hex(%s)", [row[name]]) for name in hashes} | {"id": row["id"].hex}
    assert {name: row.get(name) for name in asdict(full)} == asdict(full) | {"v": None, "key": None}


def test_a_record_is_stored_once_and_updated_by_identity(db, load):
    first, other = record(item="a"), record(item="b", time="2026-04-01")
    assert load([first, first, other]).added == 2
    assert load([first, record(time=5)]).added == 1
    summary = load([replace(first, action="abstract"), other])
    assert (summary.added, summary.updated) == (0, 1)
    assert totals(db) == (3, 3, 2)


@pytest.mark.parametrize("order", [[[0, 1]], [[0], [1]], [[1], [0]]])
def test_the_later_import_wins_in_any_order_of_loading(db, tmp_path, order):
    event = record("abstract")
    files = [write_spool(tmp_path, [event]), write_spool(tmp_path, [replace(event, action="fulltext")])]
    os.utime(files[0], (1e9, 1e9))
    for numbers in order:
        ingest(db, [files[number] for number in numbers])
    assert ingest(db, [shutil.copy(files[0], tmp_path / "copy.jsonl.zst")]).known_files == 1
    assert totals(db) == (1, 1, 1)


def test_overlong_text_is_cut_and_costs_no_record(db, load):
    noise = os.urandom(4000).hex()
    load([record(item="图" + noise, group=noise, title_id=noise, platform=noise, bytes=10**30)])
    assert totals(db) == (1, 1, 1)


def compressed(lines):
    return zstandard.ZstdCompressor(write_checksum=True).compress(lines)


def lines_ending_with(**fields):
    """Enough sound records that some are on their way to the database when the fault shows."""
    return msgspec.json.Encoder().encode_lines(
        [*(record(time="2026-05-01") for _ in range(700)), asdict(record()) | fields]
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: compressed(lines_ending_with())[:-9], "cut off"),
        (lambda: compressed(lines_ending_with())[:-1] + b"?", "checksum"),
        (lambda: b"plain text", "damaged"),
        (lambda: b"", "cut off"),
        (lambda: compressed(lines_ending_with() + b"{\n"), "record 702"),
        (lambda: compressed(lines_ending_with(action="read")), "record 701"),
        (lambda: compressed(lines_ending_with(id="xyz")), "record 701: a hash"),
        (lambda: compressed(lines_ending_with(time="2026-03-01T00:00:00")), "no offset"),
        (lambda: compressed(lines_ending_with(time="9999-12-31T23:00:00Z")), "year 9999"),
        (lambda: compressed(lines_ending_with(query="a\0")), "NUL"),
        (lambda: compressed(b"x" * (5 << 20)), "line of over"),
    ],
)
def test_a_damaged_file_is_set_aside_and_the_rest_load(db, tmp_path, content, cause):
    write_spool(tmp_path, [record()])
    (tmp_path / "bad.jsonl.zst").write_bytes(content())
    write_spool(tmp_path, [record(query="\\u0000")])
    (problem,) = ingest(db, [tmp_path]).problems.values()
    assert "bad.jsonl.zst is damaged" in problem and cause in problem
    assert (tmp_path / "bad.jsonl.zst.damaged").exists()
    assert totals(db) == (2, 2, 2)
    assert not ingest(db, [tmp_path]).problems


@pytest.mark.parametrize("fields", [{"v": 3}, {"v": 3, "time": 5}])
def test_a_newer_format_stays_where_it_is(db, tmp_path, fields):
    (tmp_path / "new.jsonl.zst").write_bytes(compressed(lines_ending_with(**fields)))
    (problem,) = ingest(db, [tmp_path]).problems.values()
    assert "upgrade" in problem
    assert (tmp_path / "new.jsonl.zst").exists() and totals(db) == (0, 0, 0)


def test_another_key_is_refused_until_it_is_accepted(db, tmp_path):
    write_spool(tmp_path, [record()], "1.jsonl.zst")
    write_spool(tmp_path, [record(key="feedf00d")], "2.jsonl.zst")
    refusal = run("analyzer", "ingest", tmp_path, expect=1).stderr
    assert "the file `key`" in refusal and "--accept-key feedf00d" in refusal
    assert totals(db) == (1, 1, 1)
    run("analyzer", "ingest", tmp_path, "--accept-key", "FEEDF00D")
    assert totals(db) == (2, 2, 2)


def test_only_complete_spool_files_are_taken(db, tmp_path):
    for name in ("box/a.jsonl.zst", ".rsync-partial/b.jsonl.zst", ".c.jsonl.zst", "d.jsonl.zst.open"):
        write_spool(tmp_path, [record()], name)
    assert ingest(db, [tmp_path]).added == 1
    (tmp_path / "access.log").touch()
    for name, message in (("access.log", "collector import"), ("absent", "no such file")):
        with pytest.raises(FootfallError, match=message):
            ingest(db, [tmp_path / name])


@pytest.mark.parametrize("table", ["spool_files", "title_months"], ids=["loading", "counting"])
def test_a_kill_and_then_two_ingests_at_once_load_everything_once(db, tmp_path, table):
    events = [record(time=number * 9000) for number in range(600)]
    write_spool(tmp_path, events[:400])
    write_spool(tmp_path, events[200:])
    command = [BIN / "analyzer", "ingest", tmp_path]
    with db.transaction():
        db.execute(f"LOCK {table} IN SHARE MODE")  # holds the ingest in the middle of its transaction
        with subprocess.Popen(command) as doomed:
            wait_for(
                lambda: scalar(
                    db, "SELECT true FROM pg_locks WHERE relation = %s::regclass AND NOT granted", [table]
                )
            )
            doomed.kill()
    assert totals(db)[2] == 0
    assert [process.wait() for process in [subprocess.Popen(command), subprocess.Popen(command)]] == [0, 0]
    assert totals(db) == (600, 600, 600)


def test_a_file_cut_between_two_frames_is_damaged(db, tmp_path, monkeypatch):
    monkeypatch.setattr("collector.records.spool.writer.FRAME_BYTES", 1)
    with Spool(tmp_path / "spool") as spool:
        spool.write(record())
        spool.write(record())
    [file] = (tmp_path / "spool").iterdir()
    whole = file.read_bytes()
    for size in (whole.index(whole[:4], 1), whole.rindex(whole[:4])):
        file.write_bytes(whole[:size])
        [problem] = ingest(db, [file]).problems.values()
        assert "it is cut off" in problem
    file.write_bytes(whole)
    assert ingest(db, [file]).added == 2
