from datetime import date

import openpyxl
import pytest

from collector.common import workbooks, xlsx_parts
from collector.common.errors import FootfallError
from collector.common.workbooks import read_sheets


def saved(tmp_path, place, value):
    book = openpyxl.Workbook()
    book.active.append(["login", "group"])
    book.active[place] = value
    book.active[place].number_format = "0.00"
    book.save(path := tmp_path / "groups.xlsx")
    return path, path.read_bytes()


def test_a_far_cell_is_refused_before_it_takes_memory(tmp_path):
    with pytest.raises(FootfallError, match="stray cells"):
        read_sheets(*saved(tmp_path, "XFD1048576", "x"))


@pytest.mark.parametrize(("place", "value", "rows"), [("XFD1048576", None, 1), ("Z900", "a note", 900)])
def test_a_far_style_and_a_near_note_are_no_trouble(tmp_path, place, value, rows):
    (sheet,) = read_sheets(*saved(tmp_path, place, value)).values()
    found = dict(sheet.rows())
    assert (found[1][:2], max(found)) == (["login", "group"], rows)


def test_a_large_workbook_is_read_in_parts_to_the_same_rows(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["B2"] = "a small sheet"
    large = book.create_sheet("Large")
    for number in range(3, 2500):
        large.cell(number, 1 + number // 1000, f"<row r='{number % 7}'>")
        large.cell(number, 4 + number // 2000, date(2026, 3, 1) if number % 2 else number)
    book.save(path := tmp_path / "large.xlsx")

    def rows():
        sheets = workbooks.unpack(path.read_bytes())
        return {name: list(workbooks.Sheet(blocks).rows()) for name, blocks in sheets.items()}

    whole = rows()
    monkeypatch.setattr(xlsx_parts, "PART_BYTES", 10_000)
    assert len(list(xlsx_parts.parts(path.read_bytes()))) > 5
    assert rows() == whole
    assert whole["Large"][-1] == (2499, ["", "", "<row r='0'>", "", date(2026, 3, 1)])
    assert whole["Sheet"] == [(2, ["", "a small sheet"])]
