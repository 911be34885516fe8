from analyzer.reports.registry import find_report
from tests.records import record

BOOK = "9780000000002"
# What one reader does, and then the requests, investigations, denials and redirected clicks that it makes.
STORIES = {
    "refused": ([("fulltext", 0, 403)], (0, 0, 1, 0)),
    "payment asked": ([("fulltext", 0, 402)], (0, 0, 1, 0)),
    "refused search and home page": ([("search", 0, 403), ("browse", 5, 403), ("visit", 9, 403)], None),
    "challenge": ([("fulltext", 0, 403), ("fulltext", 8, 200)], (1, 1, 0, 0)),
    "challenge over the hour": ([("abstract", -3, 403), ("abstract", 2, 200)], (0, 1, 0, 0)),
    "refused, then the abstract": ([("fulltext", 0, 403), ("abstract", 4, 200)], (0, 1, 1, 0)),
    "refused, and let in much later": ([("fulltext", 0, 403), ("fulltext", 400, 200)], (1, 1, 1, 0)),
    "sent to the file": ([("fulltext", 0, 302), ("fulltext", 1, 200)], (1, 1, 0, 0)),
    "sent to the abstract": ([("fulltext", 0, 302), ("abstract", 0, 200)], (0, 1, 1, 0)),
    "sent to the shop": ([("fulltext", 0, 302), ("denied", 1, 200)], (0, 0, 1, 0)),
    "sent away": ([("abstract", -4, 200), ("fulltext", 0, 302), ("fulltext", 1, 303)], (0, 1, 0, 1)),
}


def test_only_an_item_refused_for_want_of_a_licence_is_a_denial(db, load):
    load(
        record(action, time, status=status, platform=name, item="a", url=f"/{name}/{action}/{status}")
        for name, (steps, _) in STORIES.items()
        for action, time, status in steps
    )
    table = find_report("platforms").run(db, {})
    found = {
        row["platform"]: (row["requests"], row["investigations"], row["denials"], row["redirected"])
        for row in table.records()
    }
    assert found == {name: counts for name, (_, counts) in STORIES.items() if counts}
    assert any(note.startswith("1 of 4 full-text clicks ended in a redirect") for note in table.notes)


def test_another_reader_s_download_undoes_no_denial(db, load):
    load([record(item="a", status=403), record(time=2, visitor="bo", item="a")])
    assert db.execute("SELECT requests, denials FROM usage_by_day").fetchall() == [(1, 1)]


def test_a_book_s_contents_page_is_an_investigation_and_a_journal_s_is_not(db, load):
    load([record("browse", isbn=BOOK), record("browse", 5, issn="1234-5679")])
    query = "SELECT isbn, investigations, unique_title_investigations, requests FROM title_usage_by_month"
    assert db.execute(query).fetchall() == [(BOOK, 1, 1, 0)]


def test_denied_titles_of_most_of_a_month_leave_out_its_other_days(db, load):
    load(
        record(time=f"2026-03-{day:02}T10:00", status=403, issn="2049-3630", item=f"a{day}")
        for day in (1, 9, 31)
    )
    found = find_report("denials").run(db, {"titles": "1", "from": "2026-03-02", "to": "2026-03-30"})
    assert [row["denials"] for row in found.records()] == [1]
