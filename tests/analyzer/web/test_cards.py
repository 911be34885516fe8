"""What could mislead, as Chromium shows it. untidy.py has the figures."""

import csv
import io
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import openpyxl
import pytest
from werkzeug.serving import make_server

from analyzer.database.connection import connect
from analyzer.ingest.load import ingest
from analyzer.settings import change_setting
from analyzer.web.access import Access
from analyzer.web.app import create_app
from analyzer.web.queries import QueryPool
from tests.analyzer.web import untidy
from tests.analyzer.web.untidy import BLOG, SHOP, at, view
from tests.records import hashed, record, write_spool
from tests.support import invoke

MARCH = "from=2026-03-01&to=2026-03-28"
JANUARY = f"site={SHOP}&from=2026-01&to=2026-01"
PHONE = {"width": 360, "height": 640}


@contextmanager
def served(url, access=None):
    with QueryPool(url, 30) as queries:
        server = make_server("127.0.0.1", 0, create_app(queries, access or Access()), threaded=True)
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://127.0.0.1:{server.port}"
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def untidy_url(new_database, tmp_path_factory):
    with new_database() as url:
        with connect(url) as connection:
            change_setting(connection, "fiscal_year_start", "July")
            untidy.fill(connection, tmp_path_factory.mktemp("untidy"))
        yield url


@pytest.fixture(scope="module")
def site(untidy_url):
    with served(untidy_url) as address:
        yield address


@pytest.fixture(scope="module")
def tab(browser, site):
    """One for all the tests, since opening it costs more than most of them."""
    context = browser.new_context(
        base_url=site, http_credentials={"username": "a", "password": "a wrong one"}
    )
    context.set_default_timeout(20_000)
    yield context.new_page()
    context.close()


@pytest.fixture
def page(tab):
    errors = []
    tab.once("pageerror", lambda error: errors.append(error))
    tab.set_viewport_size({"width": 1280, "height": 800})
    yield tab
    assert errors == []


def follow(page, name, within="body", role="link"):
    with page.expect_navigation():
        page.locator(within).get_by_role(role, name=name, exact=True).first.press("Enter")


def search(page, words):
    page.get_by_label("Search this list").fill(words)
    follow(page, "Search", role="button")


def rows(page, card):
    cells = "rows => rows.map(row => [...row.querySelectorAll(':scope > :not(.bar)')].map(c => c.innerText.trim()))"
    return page.locator(f"#{card} :is(tbody, tfoot) tr").evaluate_all(cells)


def options(page, name):
    return page.locator(f"select[name={name}] option:enabled").evaluate_all(
        "all => all.map(one => one.value)"
    )


def test_a_day_with_no_log_is_a_break_in_the_line_and_every_card_says_so(page):
    page.goto("/platforms?platform=wiley&from=2026-03-15&to=2026-03-21")
    line, shading = page.evaluate("Object.values(Chart.instances)[0].data.datasets.map(set => set.data)")
    assert (line, shading) == ([2, 2, 2, None, 2, 2, 2], [None, None, None, 1, None, None, None])
    assert "No log or collector covers 2026-03-18" in page.inner_text("#holes")
    for card in ("usage", "items", "hours", "groups", "denials"):
        assert "14% of the time is missing" in page.inner_text(f"#{card}"), card
    assert "covers 2025-07-01 to 2026-02-28" in page.inner_text(
        "#cost-per-use"
    )  # its days are the fiscal year's


def test_a_heat_maps_cells_tell_missing_time_from_no_use(page):
    def last_hour(to):
        page.goto(f"/platforms?platform=wiley&from=2026-03-17&to={to}")
        return [row[-1] for row in rows(page, "hours")]

    assert last_hour("2026-03-19") == ["", "1", "–", "1", "", "", ""]
    assert last_hour("2026-03-25")[1:3] == ["2", "1*"]
    assert page.locator("#hours .gap").last.get_attribute("title") == "1, with 50% of the time missing"
    page.goto(f"/website?site={BLOG}&from=2025-11-01&to=2025-11-11")  # it ends on a Tuesday
    assert rows(page, "retention") == [["27 Oct 2025", "100%", "100%*"]]


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/?platform=wiley&from=2026-03-15&to=2026-03-21", "Not compared: 14% of these days is missing"),
        ("/?platform=wiley&from=2026-03-22&to=2026-03-28", "Not compared: 14% of the days before is missing"),
        ("/?platform=wiley&from=2026-03-08&to=2026-03-14", "+0.0% on the 7 days before"),
        (f"/website?{JANUARY}", "No earlier figure"),
        (f"/website?site={BLOG}&from=2026-01&to=2026-01", "+0.0% on the 31 days before"),
        ("/website?from=2026-01&to=2026-01", f"Not compared: the log of {SHOP} began on 30 Dec 2025"),
    ],
)
def test_only_periods_that_were_watched_alike_are_compared(page, path, words):
    page.goto(path)
    assert page.locator(".figures dd").nth(1).inner_text() == words


def test_the_missing_day_alone_is_unknown_and_raises_an_alert(page):
    page.goto("/?from=2026-03-18&to=2026-03-18")
    assert "Nothing is known of these days" in page.inner_text("#usage")
    assert "No log arrived" in page.inner_text("#alerts")


def test_a_wide_pivots_rows_add_up_and_its_later_columns_can_be_reached(page):
    page.goto(f"/website/pivot?site={SHOP}&down=country&across=entry_page")
    found = {label: [int(cell or 0) for cell in cells] for label, *cells in rows(page, "cube")}
    assert {label: cells[-1] for label, cells in found.items()} == {
        "United States": 52,
        "China": 27,
        "South Korea": 27,
        "(none)": 26,
        "(all)": 132,
    }
    assert all(len(cells) == 33 and sum(cells[:-1]) == cells[-1] for cells in found.values())
    assert [sum(column[:-1]) for column in zip(*found.values(), strict=True)] == found["(all)"]
    follow(page, "Later columns")
    assert "Columns 32 to 40 of 40" in page.inner_text("#cube")
    assert sum(map(int, rows(page, "cube")[-1][1:-2])) == found["(all)"][-2]


def test_a_drill_down_opens_just_the_row_that_was_chosen(page):
    page.goto(f"/website/pivot?{JANUARY}&down=country&across=none&where=country=CN,KR")
    follow(page, "China")
    assert [row[0] for row in rows(page, "cube")] == ["Beijing"]
    page.goto(f"/website/pivot?{JANUARY}&down=province&across=none")
    follow(page, "Washington, DC")
    assert [row[0] for row in rows(page, "cube")] == ["In Washington, DC"]


def test_places_can_be_typed_as_the_cards_name_them(page):
    page.goto(f"/website/pivot?site={SHOP}&down=country&across=none&where=country=china,Unknown")
    assert rows(page, "cube") == [["China", "27"], ["(none)", "26"]]
    page.goto(f"/website?site={SHOP}&country=unknown")
    assert rows(page, "geography")[0][:2] == ["unknown", "26"]


def test_the_pivot_offers_only_what_works(page):
    page.goto("/website/pivot?measure=revenue&down=page")
    assert "Page cannot go with the other choices" in page.inner_text("main")
    assert "product" in options(page, "down") and "page" not in options(page, "down")
    page.select_option("select[name=measure]", "exits")
    assert "page" in options(page, "down") and "currency" not in options(page, "down")
    page.select_option("select[name=down]", "page")
    assert "device" in options(page, "across") and not {"group", "entry_page"} & {*options(page, "across")}


def test_cost_per_use_keeps_its_currency_on_a_phone(page):
    page.set_viewport_size(PHONE)
    page.goto(f"/platforms?{MARCH}")
    shown = page.locator("#cost-per-use td.numeric:visible").all_inner_texts()
    assert [text.split()[-1] for text in shown] == ["JPY", "USD"]


def test_what_encryption_hides_is_no_zero(page):
    page.set_viewport_size(PHONE)
    page.goto("/platforms?platform=arxiv&from=2026-03-04&to=2026-03-04")
    assert page.locator(".figures .value").all_inner_texts() == ["–", "–", "–", "–", "1"]
    assert "Not known: only encrypted visits" in page.inner_text("#titles")


def test_a_list_says_that_it_stops_and_all_of_it_can_be_sorted_and_searched(page):
    page.goto(f"/platforms?{MARCH}")
    assert "The first 20 of 23" in page.inner_text("#groups") and "The first 10." in page.inner_text(
        "#titles"
    )
    follow(page, "Show all", "#titles")
    assert len(rows(page, "titles")) == 100
    page.keyboard.press("Tab")
    assert page.locator("#titles :focus").count() == 1  # the keyboard goes on from the list, not from the top
    follow(page, "Next")
    assert "Rows 101 to 120 of 120" in page.inner_text("#titles")
    follow(page, "Requests", "#titles")
    follow(page, "Requests ▼", "#titles")
    assert rows(page, "titles")[0] == ["Journal 77", "Springer Nature Link", "1"]
    search(page, "ETE nature")
    assert [row[0] for row in rows(page, "titles")] == ["Revue d’été"]
    follow(page, "Show all", "#groups")
    assert len(rows(page, "groups")) == 23 and "other" in [row[0] for row in rows(page, "groups")]


def test_retention_reaches_back_to_its_first_week(page):
    page.goto(f"/website?site={BLOG}&from=2025-11&to=2026-01&list=retention&sort=label")
    assert rows(page, "retention")[0][:2] == ["27 Oct 2025", "100%"]


def test_downloads_have_names_of_their_own_and_the_screens_filters_and_caveats(page):
    def download(card, format):
        with page.expect_download() as started:
            page.locator(f"#{card}").get_by_text(format, exact=True).press("Enter")
        return started.value.suggested_filename, started.value.path().read_bytes()

    page.goto(f"/platforms?platform=springer&site={SHOP}&{MARCH}&list=titles&q=journal+11")
    name, content = download("titles", "CSV")
    assert name == "footfall_titles_platform-springer_search-journal-11_2026-03-01_2026-03-28.csv"
    found = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
    assert [row["title"] for row in found] == [row[0] for row in rows(page, "titles")]
    notes = [
        cell.value for cell in openpyxl.load_workbook(io.BytesIO(download("titles", "xlsx")[1]))["Notes"]["A"]
    ]
    assert notes == found[0]["notes"].split(" | ")
    assert {"Platform: Springer Nature Link", "Not narrowed by site.", page.inner_text("#holes p")} <= set(
        notes
    )


def test_from_after_to_keeps_the_form(page):
    assert page.goto("/platforms?from=2026-03-20&to=2026-03-10").status == 400
    assert page.get_by_role("alert").inner_text().startswith("From is after To.")
    page.get_by_label("To", exact=True).fill("2026-03-21")
    follow(page, "Apply", role="button")
    assert rows(page, "platforms")[0][1] == "4"


def test_an_empty_card_names_the_dates_that_have_records(page):
    for path, card, days in [
        (f"/website?site={SHOP}&{MARCH}", "traffic", "30 Dec 2025 to 31 Jan 2026"),
        ("/searches?from=2026-03-10&to=2026-03-12", "searches", "3 Mar 2026 to 3 Mar 2026"),
    ]:
        page.goto(path)
        assert "import" not in page.inner_text("main")
        follow(page, days, f"#{card}")
        assert page.locator(f"#{card} .empty").count() == 0


def test_geography_names_the_country_and_leads_back_even_when_empty(page):
    page.goto(f"/website?site={BLOG}&country=KR")
    assert page.inner_text("#geography h2") == "Geography: South Korea"
    follow(page, "All countries")
    assert rows(page, "geography")[0][0] == "unknown"


def test_find_brings_the_cities_into_a_phones_view_with_their_features_glossed(page):
    page.set_viewport_size(PHONE)
    page.goto("/cities")
    page.get_by_label("Nazarene (Protestant)").press("Space")
    follow(page, "Find", role="button")
    best = page.locator(".cities li").first
    assert 0 < best.bounding_box()["y"] < PHONE["height"] and "Nazarene (Protestant)" in best.inner_text()


def test_the_presets_have_this_fiscal_year_and_the_last(page):
    page.goto("/")
    for label, dates in [
        ("FY 2025/26", "1 Jul 2025 to 28 Mar 2026"),
        ("FY 2024/25", "1 Jul 2024 to 30 Jun 2025"),
    ]:
        follow(page, label)
        assert page.inner_text(".heading p") == dates


def test_the_page_that_asks_for_the_password_is_styled(page, untidy_url):
    with served(untidy_url, Access(password="long enough")) as address:
        assert page.goto(address).status == 401
        assert (
            page.evaluate("getComputedStyle(document.querySelector('.masthead')).backgroundColor")
            == "rgb(18, 48, 74)"
        )


def test_the_pages_follow_each_load_and_a_bookmark_does_not(page, db, db_url, tmp_path):
    def load(*records):
        write_spool(tmp_path, records)
        assert not ingest(db, [tmp_path]).problems

    def tabs():
        return page.locator("nav[aria-label=Pages] a").all_inner_texts()

    load(view(BLOG, at(3, 1), "ann"), view(BLOG, at(3, 2), "bo"))
    with served(db_url) as address:
        page.goto(address)
        assert page.inner_text("h1") == "Website" and not {"Overview", "Platforms", "Searches"} & {*tabs()}
        bookmark = page.evaluate("location.href")

        load(view(BLOG, at(3, 3), "cy"), record("search", at(3, 3), "cy", query="a private matter"))
        page.goto(bookmark)
        assert page.inner_text(".figures .value") == "2" and {"Overview", "Searches"} <= {*tabs()}
        page.goto(address + "/website")
        assert page.inner_text(".figures .value") == "3"

        assert "a private matter" in page.goto(address + "/searches?from=2026-03&to=2026-03").text()
        invoke("analyzer", "forget", hashed("cy"), "--yes", "--db", db_url)
        assert "a private matter" not in page.reload().text()


def test_an_outage_that_is_still_going_on_is_listed(page, db, db_url, tmp_path):
    start = datetime.now(UTC) - timedelta(days=10)
    write_spool(tmp_path, [record(time=start + timedelta(hours=6 * n)) for n in range(20)])
    assert not ingest(db, [tmp_path]).problems
    with served(db_url) as address:
        page.goto(address)
        assert "Nothing has come from the log since" in page.inner_text("#holes")
        follow(page, "See the outages")
        assert "still going on" in rows(page, "coverage-problems")[0][2]
