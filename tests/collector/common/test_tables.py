from datetime import UTC, date, datetime
from decimal import Decimal
from importlib import import_module

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collector.common.compression import READERS
from collector.common.errors import FootfallError
from collector.common.tables import read_table
from collector.common.values import amount_readings, moment_readings

COLUMNS = {"platform": ("vendor",), "cost": ("price",), "paid": ()}


@pytest.fixture
def table(tmp_path):
    def read(text):
        (tmp_path / "t.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_table(tmp_path / "t.csv", COLUMNS, ["platform", "cost"])

    return read


@pytest.mark.parametrize(
    "text",
    [
        "platform,cost\nA b,1200.50\n",
        "\ufeffPlatform;Cost (EUR)\r\n\r\n A b ;1.200,50 €\r\n;\r\nTotal;1.200,50\r\n",
        'Costs, 2026\n\nsep=,\nnote, " PRICE ", Vendor\nx, "$1,200.50", "A b"',
        '# made today\nplatform\tnote\tcost\t\nA b\t"Half" a quote\t1 200.5\t\n# the end\n',
        'platform\tnote\tcost\nA b\t"Never closed\t1200.5\nplatform\tnote\tcost\n',
        'platform\tnote\tcost\n"A b"\t"two\nlines"\t１２００.５\n',
        "platform|cost\r---|---\rA b|EUR 1'200.50\r",
    ],
)
def test_files_as_people_save_them(table, text):
    assert [(row.text("platform"), row.amount("cost")) for row in table(text)] == [("A b", Decimal("1200.5"))]


def test_a_later_sheet_with_a_title(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Data")
    for cells in (["Costs"], [], ["Vendor", "Price", "Paid"], [42, 1.234, date(2026, 2, 1)]):
        sheet.append(cells)
    book.save(tmp_path / "t.xlsx")
    [row] = read_table(tmp_path / "t.xlsx", COLUMNS, ["platform"])
    assert (row.text("platform"), row.amount("cost"), row.day("paid")) == (
        "42",
        Decimal("1.234"),
        date(2026, 2, 1),
    )
    assert str(row.error("why")).endswith('t.xlsx, sheet "Data": row 4: why')


def test_money_has_no_thousandths(table):
    rows = table("platform;cost\na;$36,500\nb;-1.234 €")
    assert [row.amount("cost") for row in rows] == [36_500, -1234]


def test_other_cells_settle_an_ambiguous_one(table):
    first, _ = table("platform;cost;paid\na;1.234;01/02/2026\nb;5,5;13/02/2026")
    assert (first.amount("cost"), first.day("paid")) == (1234, date(2026, 2, 1))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("platform;cost\na;1.234", 'row 2: the cost "1.234" may mean 1.234 or 1234'),
        ("platform,cost,paid\na,1,01/02/2026", "may mean 2026-02-01 or 2026-01-02"),
        ("platform,cost\n\na,12k", 'row 3: the cost "12k" is no number'),
        ("platform,cost\na,1,200", "row 2: it has 3 cells"),
        ('platform,cost\n"a,1\nb,2', "row 2: a quote opens"),
        ("platform,year\na,1", 'column "cost"; the header has: platform, year'),
        ("\n", "empty"),
        (b"platform,cost\n\xe9,1", "line 2 is not UTF-8"),
        (b"PK\x03\x04", "as a spreadsheet"),
    ],
)
def test_errors_name_the_place_and_cause(table, text, message):
    with pytest.raises(FootfallError, match=message):
        [(row.amount("cost"), row.day("paid")) for row in table(text)]


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-02",
        "2026/3/2",
        "2.3.2026",
        "2 March 2026",
        "Mar 2, 2026",
        "02-Mar-26",
        "2026年3月2日",
        "20260302",
        "46083",
    ],
)
def test_dates(text):
    assert set(moment_readings(text).values()) == {datetime(2026, 3, 2)}


@pytest.mark.parametrize(
    "text", ["2026-03-02T15:00:00Z", "2026-03-02 11:30 -03:30", "2 Mar 2026 3:00 PM UTC", "1772463600"]
)
def test_times_with_offsets(text):
    assert set(moment_readings(text).values()) == {datetime(2026, 3, 2, 15, tzinfo=UTC)}


@pytest.mark.parametrize("text", ["-12.5", "(12.50)", "12,5-", "−$12.5", "-1.25E+1"])
def test_negative_amounts(text):
    assert set(amount_readings(text).values()) == {Decimal("-12.5")}


@given(st.text("0123456789.,-+/: TZ$()e'²", max_size=24))
def test_any_text_is_read_or_refused(text):
    assert set(amount_readings(text)) <= {".", ","}
    assert set(moment_readings(text)) <= {"day", "month"}


@pytest.mark.parametrize("module", READERS.values())
def test_a_compressed_table_is_read_and_a_damaged_one_is_explained(tmp_path, module):
    packed = import_module(module).compress(b"name;cost\n" + b"".join(b"n%d;1\n" % n for n in range(999)))
    (path := tmp_path / "table").write_bytes(packed)
    assert len(list(read_table(path, {"name": ()}, ["name"]))) == 999
    for damaged in (packed[:-20], packed[:12] + b"\xff" * 60 + packed[72:]):
        path.write_bytes(damaged)
        with pytest.raises(FootfallError, match="table: the file is damaged"):
            read_table(path, {"name": ()}, ["name"])
