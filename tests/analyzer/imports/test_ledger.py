import json
from datetime import UTC, datetime, timedelta

import pytest

from analyzer.database.connection import connect
from analyzer.ingest.load import ingest
from analyzer.reports.coverage.feeds import read_coverage
from analyzer.reports.registry import find_report
from collector.common.errors import FootfallError
from tests.records import record, write_spool
from tests.support import invoke, spooled

PDF = "https://link.springer.com/content/pdf/10.1007/a{}.pdf"


def line(number, day=2, url=PDF):
    return f'192.0.2.7 - u{number} [{day:02}/Mar/2026:10:00:00 +0000] "GET {url.format(number)} HTTP/1.1" 200 5120\n'


def listed():
    return json.loads(invoke("analyzer", "imports", "list", "--format", "json").stdout)


def test_superseded_events_have_the_columns_of_events(db):
    query = "SELECT attname, atttypid FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND atttypid > 0"
    events, superseded = (
        dict(db.execute(query, [table]).fetchall()) for table in ("events", "superseded_events")
    )
    assert superseded == events | {"reason": superseded["reason"]}


def test_a_removal_leaves_what_another_import_gave_and_holds_in_a_new_database(
    import_log, new_database, home
):
    import_log(line(1) + line(2), name="right.log")
    assert import_log(line(2) + line(3), "--source", "ezp", "--time-zone", "UTC", name="wrong.log") == 3
    wrong = listed()[1]
    facts = [wrong[name] for name in ("name", "server", "lines", "records", "options")]
    assert facts == ["wrong.log", "ezp", 2, 2, "--time-zone UTC"]
    with pytest.raises(FootfallError, match="nothing was deleted"):
        invoke("analyzer", "imports", "remove", wrong["id"])
    assert "1 event fewer" in invoke("analyzer", "imports", "remove", wrong["id"], "--yes").stderr
    assert [row["name"] for row in listed()] == ["right.log"]
    with pytest.raises(FootfallError, match="there is no import"):
        invoke("analyzer", "imports", "remove", wrong["id"], "--yes")
    with new_database() as url, connect(url) as fresh:
        ingest(fresh, [home / "spool"])
        assert fresh.execute("SELECT origin FROM events").fetchall() == [(None,), (None,)]
        assert find_report("filters").run(fresh, {}).records()[0]["in"] == 2


def test_a_cut_last_line_gives_way_even_where_the_spool_has_no_history(db, import_log, home):
    assert import_log(line(1) + line(2)[:-3]) == 2
    (home / "spool" / ".imports.jsonl").unlink()
    assert import_log(line(1) + line(2) + line(3)) == 3
    assert db.execute("SELECT DISTINCT bytes FROM events").fetchall() == [(5120,)]


def test_a_day_of_lines_for_no_watched_host_is_covered(db, import_log):
    import_log(line(1, 2) + line(2, 3, "https://news.example/{}") + line(3, 4))
    assert read_coverage(db).holes() == []


@pytest.mark.parametrize("old_first", [True, False])
def test_what_the_first_release_imported_under_a_label_gives_way(db, home, tmp_path, old_first):
    (tmp_path / "a.log").write_text(line(1) + line(1) + line(2))
    invoke("collector", "import", tmp_path / "a.log")
    same = ("time", "key", "host", "platform", "url")
    old = [record(origin="ezp", v=1, **{name: new[name] for name in same}) for new in spooled(home / "spool")]
    for each, new in zip(old, spooled(home / "spool"), strict=True):
        each.visitor = new["visitor"]
    other_server = record(
        origin="other", v=1, time=old[0].time, key=old[0].key, host=old[0].host, url=old[0].url
    )
    folders = [write_spool(tmp_path / "old", [*old, other_server]), home / "spool"]
    for folder in folders if old_first else reversed(folders):
        ingest(db, [folder])
    origins = "SELECT origin, count(*) FROM events GROUP BY 1 ORDER BY 1"
    assert db.execute(origins).fetchall() == [("other", 1), (None, 3)]
    invoke("analyzer", "imports", "remove", listed()[1]["id"], "--yes")
    assert db.execute(origins).fetchall() == [("ezp", 3), ("other", 1)]


def test_what_the_first_release_dated_in_the_future_does_not_count(db, load):
    load([record(), record(time=datetime.now(UTC) + timedelta(days=9000))])
    assert find_report("platforms").run(db, {}).records()[0]["requests"] == 1


def test_two_servers_may_log_the_same_line_but_one_log_counts_once_under_any_label(db, import_log, home):
    one, other = line(1) + line(2) + line(3, 3), line(1) + line(4) + line(3, 3)
    assert import_log(one, "--source", "a") == 3
    assert import_log(other, "--source", "b") == 6
    assert import_log(one, "--source", "a", "--again") == 6
    (home / "spool" / ".imports.jsonl").unlink()
    assert import_log(one + line(5, 4), "--source", "renamed") == 7
    assert import_log(line(3, 3) + line(5, 4) + line(6, 5), "--source", "c") == 8
    invoke("analyzer", "imports", "remove", listed()[1]["id"], "--yes")
    assert import_log("") == 5
    assert not db.execute("SELECT FROM events WHERE origin = 'b'").rowcount


@pytest.mark.parametrize("options", [[], ["--only-new"]])
def test_one_log_may_be_imported_once_for_each_site(import_log, options):
    log = line(1, url="https://a.example/{}") + line(2, url="https://b.example/{}") + line(3)
    assert import_log(log, "--site", "a.example", *options) == 2
    assert import_log(log, "--site", "b.example", *options) == 3
    log += line(4, url="https://a.example/{}") + line(5, url="https://b.example/{}")
    assert import_log(log, "--site", "a.example", *options) == 4
    assert import_log(log, "--site", "b.example", *options) == 5
    assert [row["lines"] for row in listed()] == [3, 3, 2, 2]


def test_another_site_corrects_a_log_that_names_no_host(db, import_log):
    for site in ("right.example", "wrong.example", "right.example"):
        assert import_log(line(1, url="/{}"), "--site", site) == 1
    assert db.execute("SELECT host FROM events JOIN event_hosts ON event_hosts.id = host_id").fetchall() == [
        ("right.example",)
    ]
    assert [row["state"] for row in listed()] == ["replaced", "replaced", "counts"]
