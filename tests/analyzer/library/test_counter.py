import csv
import io
import json
from collections import Counter
from datetime import UTC, datetime, timedelta

import openpyxl
import pytest

from analyzer.library.counter.content import NAMES, counter_report
from analyzer.library.counter.formats import WRITERS
from analyzer.reports.filters import parse_filters
from analyzer.settings import change_setting
from analyzer.vendor.store import load_files
from tests.records import record
from tests.support import run

WILEY = "Wiley Online Library"


@pytest.fixture
def written(db, load, hold):
    change_setting(db, "institution_name", "Example University")
    change_setting(db, "institution_id", "ror:05x2bcf33")
    hold('=Soil "and" Water|0317-8471|2049-3630|||Wiley|', platform="wiley")
    wiley = {"platform": "wiley"}
    load(
        [
            record("search", "2026-01-05T10:00", query="soil", **wiley),
            record("abstract", "2026-01-05T10:01", item="a", issn="0317-8471", **wiley),
            record("fulltext", "2026-01-05T10:02", item="a", issn="0317-8471", **wiley),
            record("fulltext", "2026-03-05T10:00", item="b", issn="2049-3630", **wiley),
            record("fulltext", "2026-03-05T10:01", item="chapter 1", isbn="9780306406157", **wiley),
            record("fulltext", "2026-03-05T10:02", item="chapter 2", isbn="9780306406157", **wiley),
            record("fulltext", "2026-03-05T10:03", item="no title", **wiley),
            record("denied", "2026-03-05T10:04", item="c", title_id="shut", **wiley),
            record("visit", "2026-03-05T10:05", platform="jstor"),
        ]
    )

    def written(report_id, format, **given):
        file = io.BytesIO()
        WRITERS[format](counter_report(db, report_id, parse_filters(given)), file)
        return file.getvalue()

    return written


def tsv_rows(content):
    assert content.startswith(b"\xef\xbb\xbf")
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig")), delimiter="\t"))


def test_the_platform_report_in_tsv(written):
    rows = tsv_rows(written("PR", "tsv"))
    header = dict(row[:2] for row in rows[:13])
    assert list(header)[::4] == ["Report_Name", "Institution_ID", "Exceptions", "Registry_Record"]
    assert header["Institution_ID"] == "ROR:05x2bcf33" and header["Registry_Record"] == ""
    assert header["Reporting_Period"] == "Begin_Date=2026-01-01; End_Date=2026-03-31"
    assert (
        header["Exceptions"]
        == "3040: Partial Data Returned (1 encrypted visit cannot be read, and logs or collectors cover 0.1 of 90 days)"
    )
    assert not any(rows[13]) and rows[14][3:] == [
        "Reporting_Period_Total",
        "Jan-2026",
        "Feb-2026",
        "Mar-2026",
    ]
    assert {row[0] for row in rows[15:]} == {WILEY}
    assert [" ".join(row[1:]) for row in rows[15:] if "Investigations" not in row[2]] == [
        "Book Total_Item_Requests 2 0 0 2",
        "Book Unique_Item_Requests 2 0 0 2",
        "Book Unique_Title_Requests 1 0 0 1",
        "Journal Total_Item_Requests 2 1 0 1",
        "Journal Unique_Item_Requests 2 1 0 1",
        "Platform Searches_Platform 1 1 0 0",
        "Unspecified Total_Item_Requests 1 0 0 1",
        "Unspecified Unique_Item_Requests 1 0 0 1",
    ]


def test_the_title_report_in_json(written):
    journal, book, denied = json.loads(written("TR", "json"))["Report_Items"]
    assert journal["Item_ID"] == {"Print_ISSN": "0317-8471", "Online_ISSN": "2049-3630"}
    assert journal["Attribute_Performance"] == [
        {
            "Data_Type": "Journal",
            "Performance": {
                "Total_Item_Investigations": {"2026-01": 2, "2026-03": 1},
                "Total_Item_Requests": {"2026-01": 1, "2026-03": 1},
                "Unique_Item_Investigations": {"2026-01": 1, "2026-03": 1},
                "Unique_Item_Requests": {"2026-01": 1, "2026-03": 1},
            },
        }
    ]
    assert (book["Title"], book["Item_ID"]) == ("", {"ISBN": "978-0-306-40615-7"})
    assert denied["Item_ID"] == {"Proprietary": "wiley:shut"}
    performance = denied["Attribute_Performance"][0]["Performance"]
    assert performance["No_License"] == {"2026-03": 1} and len(performance) == 2  # the schema's least


def test_xlsx_and_tsv_agree_and_neither_runs_a_title(written):
    sheet = openpyxl.load_workbook(io.BytesIO(written("TR", "xlsx"))).active
    cells = [["" if value is None else str(value) for value in row] for row in sheet.values]
    rows = tsv_rows(written("TR", "tsv"))
    assert [row[1:] for row in cells[11:]] == [row[1:] for row in rows[11:]]
    assert (sheet["A16"].value, sheet["A16"].data_type) == ('=Soil "and" Water', "s")
    assert rows[15][0] == '\'=Soil "and" Water'


def test_dates_widen_to_months_and_an_unwatched_month_is_not_called_unused(written):
    done = run("analyzer", "counter", "pr", "--from", "2026-02-10", "--to", "2026-02-11", "--format", "json")
    report = json.loads(done.stdout)
    assert report["Report_Header"]["Report_Filters"] == {"Begin_Date": "2026-02-01", "End_Date": "2026-02-28"}
    assert [exception["Code"] for exception in report["Report_Header"]["Exceptions"]] == [3040]
    assert report["Report_Items"] == []


def test_the_exceptions_say_what_is_left_out(db, load):
    load(
        [
            record(time=datetime(2026, 2, 1, tzinfo=UTC) + timedelta(hours=6 * n), platform="jstor")
            for n in range(120)
        ]
    )

    def said(report_id, platform, month):
        filters = parse_filters({"platform": platform, "from": month, "to": month})
        report = counter_report(db, report_id, filters, now=datetime(2026, 3, 3, tzinfo=UTC))
        return {exception["Code"]: exception.get("Data") for exception in report.exceptions}

    assert said("TR", "jstor", "2026-02") == {3040: "no title is known for 112 investigations, 112 requests"}
    assert said("PR", "jstor", "2026-02") == {}
    assert said("TR", "wiley", "2026-02") == {3030: None}
    assert list(said("PR", "wiley", "2026-03")) == [3031]


def test_the_standard_views_keep_to_their_kind_and_leave_out_free_titles(written, hold):
    journals, books = (tsv_rows(written(view, "tsv")) for view in ("TR_J1", "TR_B1"))
    assert journals[6][1] == "Data_Type=Journal; Access_Type=Controlled; Access_Method=Regular"
    assert "no journal or book is known for 1 request" in journals[8][1]
    assert [row[9:11] for row in journals[15:]] == [
        ["Total_Item_Requests", "2"],
        ["Unique_Item_Requests", "2"],
    ]
    assert [row[10:14] for row in books[15:]] == [
        ["Book", "0001", "Total_Item_Requests", "2"],
        ["Book", "0001", "Unique_Title_Requests", "1"],
    ]
    hold("Soil and Water|0317-8471|2049-3630|||Wiley|F", platform="wiley")
    assert tsv_rows(written("TR_J1", "tsv"))[15:] == []


def test_every_report_in_every_format_loads_back_to_the_same_totals(written, db, load, tmp_path):
    cinahl = {"platform": "ebsco", "database": "ccm"}
    load(
        [
            record("search", "2026-03-06T10:00", query="sepsis", **cinahl),
            record("fulltext", "2026-03-06T10:01", item="d", **cinahl),
            record("denied", "2026-03-06T10:02", item="e", **cinahl),
        ]
    )
    metrics = (
        "Total_Item_Requests",
        "Unique_Title_Requests",
        "No_License",
        "Searches_Platform",
        "Searches_Regular",
    )
    totals = {
        "PR": [6, 1, 0, 2, 0],
        "DR": [1, 0, 1, 0, 1],
        "TR": [4, 1, 1, 0, 0],
        "TR_J1": [2, 0, 0, 0, 0],
        "TR_B1": [2, 1, 0, 0, 0],
    }
    loaded = "SELECT metric, month, sum(count) FROM vendor_usage_by_month GROUP BY 1, 2"
    for report_id in NAMES:
        report = counter_report(db, report_id, parse_filters({}))
        made = Counter()
        for metric, by_month in (pair for item in report.items for pair in item.performance.items()):
            made.update(
                {(metric, f"{m:%Y-%m}"): n for m, n in zip(report.months, by_month, strict=True) if n}
            )
        assert [sum(n for (name, _), n in made.items() if name == metric) for metric in metrics] == totals[
            report_id
        ]
        for format in WRITERS:
            (path := tmp_path / f"{report_id}.{format}").write_bytes(written(report_id, format))
            db.execute("DELETE FROM vendor_reports")
            load_files(db, [path])
            assert {(metric, f"{month:%Y-%m}"): n for metric, month, n in db.execute(loaded)} == made, (
                path.name
            )
