from msgspec.structs import replace

from tests.records import record


def test_a_record_is_stored_once_and_updated_by_identity(db, load):
    first, other = record(item="a"), record(item="b", time="2026-04-01")
    assert load([first, first, other]).added == 2
    assert load([first, record(time=5)]).added == 1
    summary = load([replace(first, action="abstract"), other])
    assert (summary.added, summary.updated) == (0, 1)
    assert db.execute("SELECT action FROM events WHERE item = 'a'").fetchall() == [("abstract",)]
