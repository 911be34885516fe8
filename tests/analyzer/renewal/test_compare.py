import pytest

from analyzer.vendor.store import load_files
from collector.common.errors import FootfallError

BOTH = "requests vendor_requests vendor_open ratio unique_requests vendor_unique_requests"


def test_by_platform_text_mining_is_left_out_and_open_access_is_apart(ask, pick):
    table = ask("compare", from_="2025", to="2025")
    assert pick(table, f"platform months {BOTH} coverage encrypted_share remark") == [
        ("jstor", 12, 450, 900, 120, 2.0, 450, 450, 1.0, 0.0, ""),
        ("wiley", 12, None, 212, 0, None, None, 106, 1.0, 1.0, "encrypted only: our requests are unknown"),
    ]


def test_by_title_either_issn_joins(ask, pick):
    table = ask("compare", titles="1", platform="JSTOR", from_="2026-02", to="2026-02")
    assert pick(table, f"title {BOTH}") == [
        ("Tide Review", 1, 202, 0, 202.0, 1, 101),
        ("Reed Studies", 30, 60, 10, 2.0, 30, 30),
        ("=Salt Marshes", 9, 18, 0, 2.0, 9, 9),
    ]
    assert pick(ask("compare", titles="1", by="year", top="1"), "period title requests vendor_requests") == [
        ("2025", "Reed Studies", 330, 660),
        ("2026", "Reed Studies", 90, 180),
    ]


def test_a_report_of_journals_is_set_against_our_journals(ask, pick, journals_only):
    given = {"platform": "jstor", "from_": "2026-03"}
    assert pick(ask("compare", **given), f"{BOTH} remark") == [
        (31, 52, None, 1.68, 31, 26, "controlled journals only, but ours include open articles")
    ]
    rows = pick(ask("compare", titles="1", **given), "title requests vendor_requests")
    assert rows == [("Reed Studies", 30, 50), ("9780306406157", 9, None), ("Tide Review", 1, 2)]


def test_a_later_report_of_books_adds_to_that_of_journals(ask, pick, campus, journals_only, tmp_path):
    (tmp_path / "b1.csv").write_text(
        "Report_ID,TR_B1\nRelease,5\n\nTitle,Platform,ISBN,Metric_Type,Mar-2026\n"
        "Salt,JSTOR,0-306-40615-2,Total_Item_Requests,28\nSalt,JSTOR,0-306-40615-2,Unique_Title_Requests,4\n"
    )
    load_files(campus, [tmp_path / "b1.csv"])
    given = {"platform": "jstor", "from_": "2026-03"}
    assert pick(ask("compare", **given), BOTH) == [(40, 80, None, 2.0, 40, None)]
    assert ("Salt", 9, 28, None, 3.11, 9, None) in pick(ask("compare", titles="1", **given), f"title {BOTH}")
    assert ("Salt", 28, 108) in pick(ask("renewal", platform="jstor"), "title vendor_requests yearly_use")


def test_months_that_we_do_not_cover_are_in_neither_figure(ask, pick, campus):
    campus.execute("UPDATE feeds SET covered = covered * '{[2025-04-16,2025-06-01)}' WHERE source = 'log'")
    campus.execute("DELETE FROM platform_months WHERE period < '2025-04-01' OR period >= '2025-06-01'")
    # Half of April's 80 and all of May's, over our 80.
    assert pick(ask("compare", platform="jstor"), "months requests vendor_requests ratio coverage") == [
        (2, 80, 160, 1.5, 0.75)
    ]
    june = ask("compare", platform="jstor", from_="2025-06", to="2025-06")
    assert pick(june, "requests vendor_requests ratio") == [(None, 80, None)]


def test_a_month_that_breaks_is_marked_whatever_dates_are_asked(ask, pick):
    table = ask("compare", platform="jstor", by="month", from_="2026")
    assert pick(table, "period ratio usual_ratio breaks") == [
        ("2026-01", 2.0, 2.0, False),
        ("2026-02", 7.0, 2.0, True),
        ("2026-03", 2.0, 2.0, False),
    ]


def test_volume_that_is_in_step_with_the_vendor(ask, pick):
    names = "platform months large_transfers large_transfers_correlation requests_per_transfer typical_error"
    assert pick(ask("compare", volume="1"), names) == [("wiley", 15, 70, 1.0, 4.0, 0.0)]
    assert pick(ask("compare", volume="1", to="2025-03"), names) == [("wiley", 3, 17, None, 4.0, None)]
    series = ask("compare", volume="1", by="month", to="2025-01")
    assert pick(series, "period vendor_requests large_transfers visits") == [("2025-01", 12, 3, 31)]


def test_what_cannot_be_compared_says_why(ask):
    assert "analyzer vendor load" in ask("compare", platform="springer").notes[0]
    with pytest.raises(FootfallError, match="by month"):
        ask("compare", by="day")
