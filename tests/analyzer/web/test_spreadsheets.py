"""Every xlsx that the dashboard gives, as LibreOffice reads it."""

import csv
import io
import subprocess

import pytest

from analyzer.web.public_reports import public_reports
from tests.analyzer.web.campus import FORMULA
from tests.support import need

ASKED = {
    "city-matches": "wish=beach",
    "cube": "by=country,device",
    "renewal": "platform=springer&loan_price=12",
}
COUNTER = ("PR", "DR", "TR", "TR_J1", "TR_B1")
CARDS = {"titles": "platform=springer&sort=title", "searches": "q=%3D", "cost-per-use": "from=2026"}
# Commas, quotes, UTF-8, values as they are shown, and a file for each sheet.
AS_SHOWN = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,true,false,false,-1"


@pytest.fixture(scope="module")
def sheets(client, tmp_path_factory):
    """By a report's name, the rows of each of its sheets."""
    need("soffice")
    folder = tmp_path_factory.mktemp("xlsx")
    urls = {name: f"/api/reports/{name}.xlsx?{ASKED.get(name, '')}" for name in public_reports()}
    urls |= {name: f"/api/counter/{name}.xlsx" for name in COUNTER}
    urls |= {f"card-{name}": f"/api/cards/{name}.xlsx?{asked}" for name, asked in CARDS.items()}
    for name, url in urls.items():
        answer = client.get(url)
        assert answer.status_code == 200, answer.text
        (folder / f"{name}.0.xlsx").write_bytes(answer.data)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", AS_SHOWN, *folder.glob("*.xlsx")]
    subprocess.run(
        command, cwd=folder, check=True, capture_output=True, env={"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
    )
    return {
        name: {
            path.stem.partition(".0-")[2]: list(csv.reader(io.StringIO(path.read_text())))
            for path in folder.glob(f"{name}.0-*.csv")
        }
        for name in urls
    }


def is_shown(cell, value, kind):
    if value is None:
        return cell == ""
    if kind in ("count", "number", "money", "share"):
        shown = float(cell.replace(",", "").removesuffix("%")) / (100 if kind == "share" else 1)
        return shown == pytest.approx(float(value), abs=0.00051 if kind == "share" else 0.0051)
    if kind == "time":
        return value.replace("T", " ").startswith(cell) and len(cell) >= len("2026-03-02 10:00")
    if kind == "flag":
        return cell == str(value).upper()
    return cell == (", ".join(value) if kind == "list" else str(value))


def test_each_reports_cells_are_its_figures_and_unknown_is_blank(client, sheets):
    for name in public_reports().keys() - {"renewal"}:
        answer = client.get(f"/api/reports/{name}?{ASKED.get(name, '')}").json
        header, *rows = sheets[name]["Report"]
        assert header == [column["name"] for column in answer["columns"]], name
        assert len(rows) == len(answer["rows"]), name
        for row, values in zip(rows, answer["rows"], strict=True):
            for cell, column in zip(row, answer["columns"], strict=True):
                assert is_shown(cell, values[column["name"]], column["kind"]), (name, column, cell, values)
    assert any(FORMULA in row for row in sheets["searches"]["Report"])


@pytest.mark.parametrize("name", COUNTER)
def test_a_counter_sheet_is_its_tsv(client, sheets, name):
    def filled(rows):
        return [[cell for cell in row if cell] for row in rows if any(row) and row[0] != "Created"]

    (rows,) = sheets[name].values()
    text = client.get(f"/api/counter/{name}.tsv").data.decode("utf-8-sig")
    assert filled(rows) == filled(line.split("\t") for line in text.splitlines())
    assert any("Total_Item_Requests" in row for row in rows)


@pytest.mark.parametrize("name", CARDS)
def test_a_cards_workbook_has_the_rows_of_its_csv_and_a_sheet_of_its_notes(client, sheets, name):
    text = client.get(f"/api/cards/{name}.csv?{CARDS[name]}").data.decode("utf-8-sig")
    header, *rows = csv.reader(io.StringIO(text))
    book = sheets[f"card-{name}"]
    assert book["Report"][0] == header[:-1]
    assert [row[0] for row in book["Report"][1:]] == [row[0].removeprefix("'") for row in rows] != [""]
    assert " | ".join(note for (note,) in book["Notes"]) == rows[0][-1]


def test_the_renewal_workbook_has_its_conclusion_and_titles(client, sheets):
    answer = client.get(f"/api/reports/renewal?{ASKED['renewal']}").json
    assert any(answer["notes"][0] in row for row in sheets["renewal"]["Summary"])
    titles = [row["title"] for row in answer["rows"]]
    assert [row[0] for row in sheets["renewal"]["Titles"] if row[0] in titles] == titles != []
