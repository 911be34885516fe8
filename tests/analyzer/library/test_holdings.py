import json

import pytest

from analyzer.library.holdings import load_holdings
from collector.common.errors import FootfallError
from tests.records import record
from tests.support import run

SOIL = "Soil|0317-8471|2049-3630|https://onlinelibrary.wiley.com/journal/20493630||Wiley|P"
WATER = "Water||0378-5955|https://onlinelibrary.wiley.com/||Wiley|P"


def titles(table):
    return [row["title"] for row in table.records()]


def test_either_issn_an_isbn_or_the_platforms_id_names_a_title(hold, load, report):
    load(
        [
            record(platform="wiley", issn="0317-8471"),
            record(platform="wiley", issn="2049-3630"),
            record(platform="springer", isbn="0306406152"),
            record(platform="springer", title_id="412"),
            record(platform="jstor", title_id="412"),
        ]
    )
    hold(
        SOIL,
        SOIL,
        '"Quoted" Book|978-0-306-40615-7||https://link.springer.com/|||',
        "Cells|||https://link.springer.com/journal/412|other-id||",
    )
    found = {(row["platform"], row["title"]): row["requests"] for row in report("titles").records()}
    assert found == {
        ("wiley", "Soil"): 2,
        ("springer", '"Quoted" Book'): 1,
        ("springer", "Cells"): 1,
        ("jstor", "412"): 1,
    }
    assert titles(report("unused")) == []


def test_unused_lists_paid_titles_that_nobody_opened_in_those_days(hold, load, report):
    hold(SOIL, WATER, "Free||1050-124X|https://onlinelibrary.wiley.com/|||F")
    load(
        [
            record("abstract", "2026-03-02", platform="wiley", issn="0317-8471"),
            record("denied", "2026-03-02", platform="wiley", issn="0378-5955"),
            record("fulltext", "2026-03-02", platform="jstor", issn="0378-5955"),
            record("fulltext", "2026-04-02", platform="wiley", issn="0378-5955"),
        ]
    )
    assert titles(report("unused")) == []
    assert titles(report("unused", to="2026-03")) == ["Water"]
    assert titles(report("unused", **{"from": "2026-03-03"})) == ["Soil"]
    assert "no title can be judged" in report("unused", to="2025").notes[0]


def test_a_title_is_not_called_unused_where_its_use_would_not_show(hold, load, report):
    hold(
        SOIL,
        WATER,
        "History||1050-124X|https://www.jstor.org/|||",
        "Book||9780306406157|https://onlinelibrary.wiley.com/|||",
    )
    load(
        [
            record("visit", platform="jstor"),
            record(platform="wiley", issn="0317-8471"),
            record(platform="wiley", item="no title named"),
        ]
    )
    table = report("unused")
    assert table.rows == []
    assert "Unknown for 3 titles (wiley, jstor): too much" in table.notes[1]
    assert [row["traced"] for row in report("unused", doubtful="1").records()] == [0, 0.5, 0.5]
    load([record(platform="wiley", issn="0317-8471") for _ in range(18)])
    assert [(row["title"], row["traced"]) for row in report("unused").records()] == [
        ("Book", 0.95),
        ("Water", 0.95),
    ]


def test_a_new_edition_replaces_its_package_and_a_bad_one_changes_nothing(hold, db):
    hold(SOIL, WATER)
    assert "title_id: 1." in hold(WATER, "No identifier||||||", name="Other.txt")
    assert "in place of 2" in hold(SOIL, name="Provider_Global_All_2026-02-28 (1).txt")
    with pytest.raises(FootfallError, match=r"row 3: a spreadsheet has rounded"):
        hold(WATER, "Book|9.78031E+12|||||")
    assert db.execute("SELECT package, title FROM holdings ORDER BY 1").fetchall() == [
        ("Other", "Water"),
        ("Provider_Global_All", "Soil"),
    ]


def test_the_commands(db_url, tmp_path):
    (path := tmp_path / "mine.csv").write_text("Title;ISSN\nSoil;0317-8471\n")
    assert (
        "did you mean wiley"
        in run("analyzer", "holdings", "load", path, "--platform", "wily", expect=1).stderr
    )
    run("analyzer", "holdings", "load", path, "--platform", "wiley")
    listed = json.loads(run("analyzer", "holdings", "list", "--format", "json").stdout)
    assert listed == [{"package": "mine", "platform": "wiley", "titles": 1}]
    assert "Removed 1" in run("analyzer", "holdings", "remove", "mine").stderr


def test_a_slug_names_a_title_and_an_unplaced_one_leaves_the_rest_in_doubt(hold, load, report):
    names = ["The Journal of Marshes & Fens", "Étangs: A Review", "Tides"]
    hold(
        *(f"{name}||||{letter * 32}||" for name, letter in zip(names, "ABC", strict=True)),
        platform="cambridge-core",
    )
    load(
        [
            record(platform="cambridge-core", title_id=slug)
            for slug in ("journal-of-marshes-and-fens", "etangs")
        ]
    )
    assert (titles(report("titles")), titles(report("unused"))) == (names[:2], ["Tides"])
    load([record(platform="cambridge-core", title_id="tides-and-currents")])
    assert titles(report("unused")) == []
    assert "another kind of id" in report("unused", doubtful="1").records()[0]["doubt"]


@pytest.mark.parametrize(
    ("platform", "home", "unused"),
    [
        ("iopscience", "https://iopscience.iop.org/journal", ["Water"]),
        ("sciencedirect", "https://www.sciencedirect.com/science/journal", ["Soil", "Water"]),
    ],
)
def test_a_strange_issn_may_be_the_other_one_of_a_journal(hold, load, report, platform, home, unused):
    hold(f"Soil|0317-8471||{home}/0317-8471|||", f"Water|0378-5955|1050-124X|{home}/0378-5955|||")
    load([record(platform=platform, issn="2049-3630")])
    assert titles(report("unused")) == unused


def test_a_code_that_no_table_has_explained_may_be_any_journal(hold, load, report):
    hold(SOIL, WATER)
    load([record(platform="wiley", item="10.1002/soil.1"), record("search", platform="wiley")])
    assert titles(report("unused")) == []


@pytest.mark.parametrize(
    ("earlier", "later"),
    [("1999", "2020-12"), ("36525", "44196"), ("20500", "1980"), ("12/31/99", "31/12/20")],
)
def test_the_title_that_ended_last_is_found_however_dates_were_saved(
    db, load, report, tmp_path, earlier, later
):
    (path := tmp_path / "k.csv").write_text(
        "publication_title,print_identifier,title_id,date_last_issue_online\n"
        f"Old,0317-8471,mud,{earlier}\nNew,0378-5955,mud,{later}\n"
    )
    load_holdings(db, path, "nature")
    load([record(platform="nature", issn="0317-8471")])
    assert titles(report("titles")) == ["New"]


def test_former_titles_count_under_the_current_one(db, load, report, tmp_path):
    (path := tmp_path / "k.csv").write_text(
        "publication_title,print_identifier,title_id,title_url,date_last_issue_online,"
        "preceding_publication_title_id,coverage_depth\n"
        "Oldest,0317-8471,1,,1980-01-01,,fulltext\n"
        "Older,2049-3630,2,https://www.nature.com/mud/,1/2/1999,1,fulltext\n"
        "Mud,0378-5955,3,https://www.nature.com/mud/,,,fulltext\n"
        "Ended,1050-124X,4,,2001,,fulltext\n"
        "Abstracts only,,5,,,,abstracts\n"
    )
    assert "continue them: 2." in load_holdings(db, path, "nature")[1]
    load([record(platform="nature", issn="0317-8471"), record(platform="nature", title_id="mud")])
    assert [(row["title"], row["issn"], row["requests"]) for row in report("titles").records()] == [
        ("Mud", "0378-5955", 2)
    ]
    assert titles(report("unused", doubtful="1")) == ["Ended"]


def test_a_title_id_of_another_series_names_no_title(hold, load, report):
    hold("Cells|||https://link.springer.com/journal/412|9||")
    load([record(platform="springer", title_id="9")])
    assert (titles(report("titles")), titles(report("unused"))) == (["9"], ["Cells"])


def test_a_print_isbn_cannot_show_that_the_e_book_went_unread(hold, load, report):
    load([record(platform="springer", isbn="9783030584528")])
    hold("In Print|9780306406157||||", "Online||9783110000016|||", platform="springer")
    assert [row["title"] for row in report("unused").records()] == ["Online"]
