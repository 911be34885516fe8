"""What the first release stored opens whole, and gives that release's totals."""

import json
import shutil
from pathlib import Path

import psycopg
import pytest

from analyzer.database.connection import connect
from analyzer.ingest.load import ingest
from analyzer.reports.registry import find_report
from tests.analyzer.upgrade.questions import QUERIES, REPORTS, picked
from tests.support import invoke

STORED = Path(__file__).with_name("release_0_1_0")
ANSWERS = json.loads((STORED / "answers.json").read_text())
# That release counted a visitor once in all. Now it is once a month: these six searched in two months, then a third.
for stage, visitors in (("stored", 12), ("later", 18)):
    ANSWERS[stage]["cities --top 0"] = [f"Lakeholm | {visitors}", f"Sandport | {visitors}"]


def with_january_folded(released):
    """That month is pruned, and the release kept nothing to show that its readers in no group were five or more.

    So they are now "other", which takes in the next smallest group. The totals stay.
    """
    january = {"(none)": [0, 6, 6, 6, 6, 0], "History": [12, 12, 6, 6, 6, 0]}
    groups = [["other", *map(sum, zip(*january.values(), strict=True))]]
    for name, *counts in (row.split(" | ") for row in released["groups"]):
        groups.append([name, *(int(a) - b for a, b in zip(counts, january.get(name, [0] * 6), strict=True))])
    view = next(query for query in QUERIES if "group_usage_by_month" in query)
    kept = [
        row for row in released[view] if not row.startswith(tuple(f"2026-01-01 | {name}" for name in january))
    ]
    return released | {"groups": picked(groups, range(7)), view: sorted([*kept, "2026-01-01 | other | 12"])}


def report(db, question):
    name, *words = question.split()
    given = {flag[2:]: value for flag, value in zip(words[::2], words[1::2], strict=True)}
    return picked(find_report(name).run(db, given).records(), REPORTS[question].split())


def answers(db):
    found = {question: report(db, question) for question in REPORTS}
    for query in QUERIES:
        with db.cursor().copy(f"COPY ({query}) TO STDOUT") as copy:
            found[query] = picked(copy.rows(), range(len(copy.cursor.description)))
    return found


@pytest.fixture
def old_home(home):
    shutil.copytree(STORED / "home", home)
    (home / "key").chmod(0o644)  # as from a backup that kept no modes
    return home


def test_the_database_keeps_its_totals_through_ingest_and_rebuild(new_database, old_home, monkeypatch):
    with new_database("template0") as url:
        monkeypatch.setenv("FOOTFALL_DB", url)
        with psycopg.connect(url) as connection:
            connection.execute((STORED / "database.sql").read_bytes())
        with connect(url) as db:
            assert answers(db) == with_january_folded(ANSWERS["stored"]), "as it is opened"

            options = ["--groups", STORED / "groups.csv", "--watch", "library,travel"]
            invoke("collector", "import", STORED / "proxy.log", *options)
            assert (old_home / "key").stat().st_mode & 0o777 == 0o600
            assert not ingest(db, [old_home / "spool"]).problems
            assert answers(db) == with_january_folded(ANSWERS["stored"]), (
                "after the old spool and an old log again"
            )

            assert not ingest(db, [STORED / "later"]).problems
            assert answers(db) == with_january_folded(ANSWERS["later"]), "after a further ingest"

            invoke("analyzer", "rebuild")
            assert answers(db) == with_january_folded(ANSWERS["later"]), "after a rebuild"


def test_the_spool_alone_gives_the_same_counts(db, old_home):
    assert not ingest(db, [old_home / "spool"]).problems
    for question in REPORTS:
        if question.split()[0] in ("platforms", "groups", "items", "searches", "traffic", "pages", "funnel"):
            assert report(db, question) == ANSWERS["stored"][question], question


def test_the_next_command_finishes_an_upgrade_that_was_cut_off(new_database, old_home, monkeypatch):
    def interrupt(connection):
        raise KeyboardInterrupt

    with new_database("template0") as url:
        with psycopg.connect(url) as connection:
            connection.execute((STORED / "database.sql").read_bytes())
        with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
            patched.setattr("analyzer.derive.runner.update_derived", interrupt)
            with connect(url):
                pass
        with connect(url) as db:
            assert answers(db) == with_january_folded(ANSWERS["stored"])
