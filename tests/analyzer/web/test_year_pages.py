"""The pages for renewals, summaries, sources, volume and sales, driven by keyboard in Chromium."""

import re
from datetime import date
from decimal import Decimal

import openpyxl

from analyzer.summary.content import Line, Summary
from analyzer.summary.periods import Period
from analyzer.summary.sheet import render
from tests.analyzer.web.campus import SCRIPT


def follow(page, role, name):
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).first.press("Enter")


def rows(page, selector):
    return [
        re.split(r"\s*\t\s*", row.strip()) for row in page.locator(f"{selector} tbody tr").all_inner_texts()
    ]


def lines(page):
    return page.evaluate("Object.values(Chart.instances).map(c => c.data.datasets.map(line => line.data))")


def sheets_of_paper(page, size):
    return len(re.findall(rb"/Type /Page\b", page.pdf(format=size)))


def test_a_loan_price_decides_the_renewal_and_its_workbook(page, site, tmp_path):
    page.goto(site + "/renewal?from=2026-03-04")
    follow(page, "link", "Springer Nature Link")
    assert "Give “Loan price”" in page.inner_text(".conclusion")
    (ours, vendors, _), *_ = lines(page)
    assert vendors == [300, 350, 400] and ours[:2] == [None, None] and ours[2] > 0
    assert rows(page, "#compare")[1][:3] == ["2026-02", "–", "350"]

    page.set_viewport_size({"width": 360, "height": 700})
    for price, choice in (("4.99", "borrow"), ("5.01", "keep")):  # 1,200 uses a year, against 6,000 EUR
        page.get_by_label("Loan price").fill(price)
        page.get_by_label("Count that decides").select_option("vendor")
        with page.expect_navigation():
            page.get_by_label("Loan price").press("Enter")
        assert rows(page, "#renewal")[0] == ["Soil & Water", "1,200", "6,000.00", choice]
    assert "List price (EUR)" in page.inner_text("#renewal thead")
    with page.expect_download() as download:
        page.get_by_role("link", name="Workbook").press("Enter")
    download.value.save_as(tmp_path / "renewal.xlsx")
    summary = openpyxl.load_workbook(tmp_path / "renewal.xlsx")["Summary"]
    assert any(page.inner_text(".conclusion") in row for row in summary.values)


def test_a_slip_in_the_terms_is_told_beside_the_form(client):
    page = client.get("/renewal?platform=springer&rate=0").text
    assert "“Exchange rate” must be above 0" in page and 'name="rate" value="0"' in page


def test_the_summary_prints_on_one_sheet_even_at_its_longest(page, site):
    page.goto(site + "/summary")
    assert "period=" in page.get_by_role("link", name="Against the period before as CSV").get_attribute(
        "href"
    )
    assert "period=2026-03" in page.url
    page.get_by_role("combobox", name="Period").select_option("2026")
    follow(page, "button", "Apply")
    assert "2026, up to 22 March" in page.inner_text(".sheet h2")
    assert rows(page, "[aria-label=Use]")[0][2] == "unknown" and SCRIPT in page.inner_text(".sheet")
    page.evaluate("window.print = () => { window.printed = true }; null")
    page.get_by_role("button", name="Print").press("Enter")
    assert page.evaluate("window.printed")

    line = Line("图书馆学报 " * 40, Decimal(10**7), Decimal(10**6), True, "springer", "EUR", "a remark " * 9)
    most = {
        "Use": 6,
        "Books and serials": 5,
        "Cost per use": 7,
        "Top titles": 8,
        "Denied titles": 5,
        "Coverage": 3,
    }
    hole = "Nothing came from the collector main-campus for " + "2026-03-05 09:00 to 2026-03-06 15:00, " * 3
    period = Period(date(2026, 9, 1), date(2026, 9, 29), 1)
    sections = {name: [line] * count for name, count in most.items()}
    longest = Summary("University " * 18, None, period, sections, [hole] * 11)
    page.locator(".sheet").evaluate(
        "(sheet, html) => sheet.outerHTML = html", render("sheet.html", longest, str)
    )
    assert sheets_of_paper(page, "A4") == sheets_of_paper(page, "Letter") == 1


def test_the_calendar_tells_covered_days_from_unknown_ones(page, site):
    page.goto(site + "/sources")
    (march,) = page.get_by_role("table", name="Platforms").locator("tbody tr").all()
    states = march.locator("td").evaluate_all("days => days.map(day => day.className)")
    assert states == ["unknown", *["covered"] * 9, "partial", *["covered"] * 11, *["unknown"] * 9]
    assert ["package", "Springer Nature Link", "4"] in rows(page, "#holdings")
    assert rows(page, "#vendor-reports")[0][:5] == ["Springer Nature Link", "TR", "5.1", "2026-01", "2026-03"]
    follow(page, "link", "List the outages")
    assert "2026-03-11 03:00" in page.inner_text("#coverage-problems")


def test_encrypted_volume_is_never_called_requests(page, site, client):
    page.goto(site + "/platforms")
    follow(page, "link", "Encrypted volume")
    (jstor,) = client.get("/api/reports/platforms?platform=jstor").json["rows"]
    megabytes = jstor["encrypted_bytes"] // 10**6  # each record has one, and two large transfers
    assert rows(page, "#platforms")[0][:4] == [
        "JSTOR",
        str(jstor["visits"]),
        str(2 * megabytes),
        f"{megabytes}.0 MB",
    ]
    assert sum(filter(None, lines(page)[1][0])) == megabytes
    assert "request" not in page.inner_text(".cards").lower()


def test_revenue_keeps_currencies_apart_and_breaks_where_no_order_is_loaded(page, site, client):
    page.goto(site + "/website")
    follow(page, "link", "Sales")
    assert [row[:4] for row in rows(page, "#orders")] == [
        ["EUR", "3", "4", "90.00 EUR"],
        ["JPY", "1", "1", "7,000.00 JPY"],
    ]
    assert lines(page) == [[[45, None, 45]]]
    follow(page, "link", "JPY")
    assert lines(page) == [[[0, None, 7000]]] and "Revenue (JPY)" in page.inner_text("#channels")
    first, *later = client.get("/api/reports/funnel?channel=referral").json["rows"]
    assert [f"referral {first['sessions']}\xa0sessions", *(f"{step['share']:.1%}" for step in later)] in rows(
        page, "#funnel"
    )


def test_days_with_no_order_show_no_revenue(client):
    page = client.get("/website/sales?from=2026-03-10").text
    assert "No order of these days is loaded" in page and "0.00" not in page and "Funnel by channel" in page


def test_errors_and_robots(page, site):
    page.goto(site + "/website")
    follow(page, "link", "Errors and robots")
    assert rows(page, "#errors")[0] == ["/gone" + SCRIPT, "404", "blog.example.net", "1", "0"]
    assert rows(page, "#errors-server") == [["/pay", "502", "1", "0"]]
    assert rows(page, "#robots") == [["GPTBot", "AI crawler", "1", "–"]]
