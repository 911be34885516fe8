"""A sensor's logs in the ledger and the reports."""

import gzip

import pytest

from analyzer.ingest.load import ingest
from analyzer.reports.registry import find_report
from tests.sensor_logs import NOON, as_tsv, conn, ssl
from tests.support import invoke


@pytest.fixture
def totals(db, home):
    def run(*arguments):
        invoke("collector", "import", *arguments)
        assert not ingest(db, [home / "spool"]).problems
        rows = find_report("platforms").run(db, {}).records()
        return [(row["visits"], row["encrypted_bytes"], row["large_transfers"]) for row in rows]

    return run


def test_nothing_counts_twice_as_logs_grow_and_rotate(totals, tmp_path):
    (folder := tmp_path / "zeek").mkdir()
    names, sizes = folder / "ssl.log", folder / "conn.log"
    names.write_text(as_tsv("ssl", [ssl(1), ssl(2)]))
    assert totals(folder) == [(2, None, None)]
    sizes.write_text(as_tsv("conn", [conn(1)]))
    assert totals(sizes) == [(2, 502_000, None)]
    names.write_text(as_tsv("ssl", [ssl(1), ssl(2), ssl(3)]))
    for log in (names, sizes):
        rotated = folder / f"{log.stem}.12:00:00-13:00:00.log.gz"
        rotated.write_bytes(gzip.compress(log.read_bytes() + b"#close\t2026-03-02-13-00-00\n"))
    names.write_text(as_tsv("ssl", []))
    sizes.write_text(as_tsv("conn", [conn(3), conn(2)]))  # they ended in the next hour
    for options in ([], [], ["--again"]):
        assert totals(folder, *options) == [(3, 1_506_000, None)]
    assert totals(folder / "ssl.12:00:00-13:00:00.log.gz", "--again") == [(3, 1_506_000, None)]


def test_a_conn_log_that_came_first_covers_nothing_and_is_read_again(totals, tmp_path, db):
    (folder := tmp_path / "zeek").mkdir()
    (folder / "conn.log").write_text(as_tsv("conn", [conn(1), conn(2)]))
    assert totals(folder) == []
    assert not db.execute("SELECT * FROM feeds").fetchall()
    (folder / "ssl.log").write_text(as_tsv("ssl", [ssl(1), ssl(2), ssl(3), ssl(120, "private.example")]))
    assert totals(folder) == [(3, 1_004_000, None)]
    hours = "SELECT extract(epoch FROM upper(covered) - lower(covered)) / 3600 FROM feeds"
    assert db.execute(hours).fetchall() == [(3,)]
    assert "Nothing new" in invoke("collector", "import", folder).stderr


def test_a_total_that_only_some_visits_have_says_so(totals, tmp_path, db):
    logs = {"ssl": [ssl(1), ssl(2, "www.nature.com")], "conn": [conn(1)]}
    for log, entries in logs.items():
        (tmp_path / f"{log}.log").write_text(as_tsv(log, entries))
    totals(tmp_path / "ssl.log", tmp_path / "conn.log")
    assert not [note for note in find_report("platforms").run(db, {}).notes if "large_transfers" in note]
    later = [ssl(3, second=86_400)]
    (tmp_path / "next.log").write_text(as_tsv("ssl", later))
    totals(tmp_path / "next.log")
    notes = find_report("platforms").run(db, {}).notes
    assert [note for note in notes if note.startswith("Encrypted bytes are unknown for 2 of 3 visits")]


def test_five_addresses_in_turn_are_not_five_people(totals, tmp_path, db):
    rows = [f"10.1.0.{n},{NOON + 60 * n},{NOON + 60 * n + 30},Sanskrit" for n in range(1, 9)]
    for group, first in (("Law", 10), ("Art", 20), ("Music", 30)):
        rows += [f"10.1.0.{n},{NOON},{NOON + 9000},{group}" for n in range(first, first + 5 + (first < 30))]
    (tmp_path / "wifi.csv").write_text("address,start,end,group\n" + "\n".join(rows))
    numbers = [int(row.split(",")[0].rpartition(".")[2]) for row in rows]
    (tmp_path / "ssl.log").write_text(as_tsv("ssl", map(ssl, numbers)))
    totals(tmp_path / "ssl.log", "--roaming", tmp_path / "wifi.csv")
    visits = {row["group"]: row["visits"] for row in find_report("groups").run(db, {}).records()}
    assert visits == {"Law": 6, "Art": 6, "other": 13}


def test_a_connection_with_no_more_than_a_handshake_s_bytes_is_no_visit(totals, tmp_path):
    names = [ssl(n, second=60 * n + 0.02) for n in range(1, 6)]
    names.append(ssl(6, second=60.02, client="10.1.0.1"))  # opened together with the first, and used
    (tmp_path / "ssl.log").write_text(as_tsv("ssl", names))
    assert totals(tmp_path / "ssl.log") == [(5, None, None)]
    sizes = [(581, 4200), (1950, 5100), (1200, 4800), (600, 90_000)]
    ends = [conn(n, down, orig_bytes=up) for n, (up, down) in enumerate(sizes, 1)]
    ends += [conn(5, 15_000, proto="udp"), conn(6, second=60, client="10.1.0.1")]
    (tmp_path / "conn.log").write_text(as_tsv("conn", ends))
    assert totals(tmp_path / "conn.log") == [(4, 6000 + 90_600 + 17_000 + 502_000, None)]


def test_an_unused_quic_connection_is_no_visit(totals, tmp_path):
    (tmp_path / "ssl.log").write_text(as_tsv("ssl", [ssl(n, second=60 * n + 0.02) for n in range(1, 5)]))
    sizes = [(2700, 5200), (5300, 7100), (3200, 26_000), (9000, 7000)]
    ends = [conn(n, down, orig_bytes=up, proto="udp") for n, (up, down) in enumerate(sizes, 1)]
    (tmp_path / "conn.log").write_text(as_tsv("conn", ends))
    assert totals(tmp_path) == [(2, 29_200 + 16_000, None)]
