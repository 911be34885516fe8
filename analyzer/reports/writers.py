"""Rows as a text table, CSV, JSON or xlsx. Cells hold strangers' text, which must stay text."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime
from itertools import chain, islice
from types import NoneType, SimpleNamespace
from typing import Any, BinaryIO

from msgspec.json import encode
from rich.cells import cell_len

from analyzer.reports.table import Column, Row
from collector.common.errors import FootfallError
from collector.common.terminal import printable

BATCH_ROWS = 5000
MAX_PADDED_WIDTH = 60  # a longer cell pushes its own row out, not the whole column
MAX_SHEET_ROWS = 1_048_576  # Excel's limit
_MOST_KEPT_FIELDS = 200_000  # of one column, about 50 MB of sentences
_EMPTY_ROW = '""'  # as csv writes one empty cell, which an empty line would lose
_FORMULA_STARTS = ("=", "+", "-", "@")
# Much of Europe's Excel cuts cells at semicolons. It then misses our quotes too, so a line break starts a row.
_LATER_FORMULA = re.compile(r'[;\n](?=(?:[^\S\n]|")*[=+@-])')
_C1_CONTROL = re.compile(rb"\xc2([\x80-\x9f])")  # JSON leaves these bare, and terminals obey them
SHEET_FORMATS = {
    "count": "#,##0",
    "number": "#,##0.00",
    "money": "#,##0.00",
    "share": "0.0%",
    "day": "yyyy-mm-dd",
    "time": "yyyy-mm-dd hh:mm",
}


def inert(text: str) -> str:
    """A spreadsheet runs a delimited file's cell that starts like a formula, unless an apostrophe leads."""
    if text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_STARTS):
        text = "'" + text
    text = text.replace("\r", " ")  # it would start a new row
    return _LATER_FORMULA.sub(r"\g<0>'", text) if ";" in text or "\n" in text else text


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    remaining = iter(rows)
    while batch := list(islice(remaining, BATCH_ROWS)):
        yield batch


def _plain_columns(columns: Sequence[Column], rows: Iterable[Row]) -> Iterator[list[Sequence[Any]]]:
    """Batches, column by column. PostgreSQL's sums arrive as Decimal; programs want plain numbers."""
    for batch in _batches(rows):
        by_column = zip(columns, zip(*batch, strict=True), strict=True)
        yield [_plain_numbers(column, cells) if column.numeric else cells for column, cells in by_column]


def _plain_numbers(column: Column, cells: Sequence[Any]) -> Sequence[Any]:
    cast = int if column.kind == "count" else float
    if set(map(type, cells)) == {cast}:
        return cells
    return [None if cell is None else cast(cell) for cell in cells]


def plain_rows(columns: Sequence[Column], rows: Iterable[Row]) -> Iterator[Row]:
    return chain.from_iterable(zip(*batch, strict=True) for batch in _plain_columns(columns, rows))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return cell_len(text)


class _TextCells(dict[Any, str]):
    """The cells of one column, padded. Long answers repeat theirs, so each is spelled once."""

    def __init__(self, column: Column, first_cells: Iterable[Any]) -> None:
        self._column, self._numeric = column, column.numeric
        texts = map(self._text, set(self._keys(first_cells)))
        self.width = min(MAX_PADDED_WIDTH, max(map(_width, [column.name, *texts])))

    def _keys(self, cells: Iterable[Any]) -> Iterable[Any]:
        return (tuple(cell or ()) for cell in cells) if self._column.kind == "list" else cells

    def _text(self, cell: Any) -> str:
        text = self._column.shown(cell)
        return text if self._numeric else printable(text.replace("\n", " "))

    def padded(self, text: str) -> str:
        gap = " " * (self.width - _width(text))
        return gap + text if self._numeric else text + gap

    def __missing__(self, cell: Any) -> str:
        text = self[cell] = self.padded(self._text(cell))
        return text

    def of(self, cells: Iterable[Any]) -> Iterator[str]:
        if len(self) > _MOST_KEPT_FIELDS:
            self.clear()
        return map(self.__getitem__, self._keys(cells))


def write_text(columns: Sequence[Column], rows: Iterable[Row], file: BinaryIO) -> None:
    """The first batch of rows sets the widths."""

    def write(by_column: Iterable[Iterable[str]]) -> None:
        lines = ["  ".join(cells).rstrip() + "\n" for cells in zip(*by_column, strict=True)]
        file.write("".join(lines).encode())

    batches = (list(zip(*batch, strict=True)) for batch in _batches(rows))
    first = next(batches, [()] * len(columns))
    texts = [_TextCells(column, cells) for column, cells in zip(columns, first, strict=True)]
    write([its.padded(column.name), "-" * its.width] for column, its in zip(columns, texts, strict=True))
    for batch in chain([first], batches):
        write(its.of(cells) for its, cells in zip(texts, batch, strict=True))


class _CsvFields(dict[Any, str]):
    """The cells of one column, as the csv module writes them. Long answers repeat theirs, so each is quoted once."""

    def __init__(self) -> None:
        self._write = csv.writer(SimpleNamespace(write=str), lineterminator="\n").writerow

    def _field(self, cell: Any) -> str:
        value = ", ".join(map(str, cell)) if isinstance(cell, list | tuple) else cell
        line: str = self._write([inert(value) if isinstance(value, str) else value])
        return "" if line == _EMPTY_ROW + "\n" else line[:-1]

    def __missing__(self, cell: Any) -> str:
        field = self[cell] = self._field(cell)
        return field

    def of(self, cells: Sequence[Any]) -> list[str]:
        kinds = set(map(type, cells))
        if kinds <= {int, float}:
            if len(kinds) == 1 and all(cells):  # as keys, 1 and 1.0 are one, and so are 0.0 and -0.0
                return list(map({cell: str(cell) for cell in set(cells)}.__getitem__, cells))
            return list(map(str, cells))
        if len(self) > _MOST_KEPT_FIELDS:
            self.clear()
        return list(map(self.__getitem__ if kinds <= {str, tuple, NoneType} else self._field, cells))


def write_csv(columns: Sequence[Column], rows: Iterable[Row], file: BinaryIO) -> None:
    header: list[Sequence[Any]] = [[column.name] for column in columns]
    fields = [_CsvFields() for _ in columns]
    for batch in chain([header], _plain_columns(columns, rows)):
        lines = map(",".join, zip(*map(_CsvFields.of, fields, batch), strict=True))
        text = "\n".join([line or _EMPTY_ROW for line in lines]) + "\n"
        file.write((printable(text) if file.isatty() else text).encode())


def json_text(value: object) -> bytes:
    return _C1_CONTROL.sub(lambda found: b"\\u00%x" % found[1][0], encode(value))


def write_json(columns: Sequence[Column], rows: Iterable[Row], file: BinaryIO) -> None:
    names = [column.name for column in columns]
    file.write(b"[")
    for number, batch in enumerate(_batches(plain_rows(columns, rows))):
        text = json_text([dict(zip(names, row, strict=True)) for row in batch])
        file.write(b"," * bool(number) + text[1:-1])
    file.write(b"]\n")


def new_workbook(file: BinaryIO) -> Any:
    """A workbook in which `write` never turns text into a formula or a link."""
    from xlsxwriter import Workbook

    text_stays_text = {"strings_to_formulas": False, "strings_to_urls": False}
    return Workbook(file, {"constant_memory": True, "remove_timezone": True, **text_stays_text})


def write_sheet_row(sheet: Any, number: int, cells: Row, style: Any = None) -> None:
    if number >= MAX_SHEET_ROWS:
        raise FootfallError(f"an xlsx sheet holds {MAX_SHEET_ROWS:,} rows at most: use --top, or CSV")
    for place, value in enumerate(cells):
        if isinstance(value, list | tuple):
            value = ", ".join(map(str, value))
        if isinstance(value, int | float | date | datetime):
            sheet.write(number, place, value, style)
        elif value is not None:
            sheet.write_string(number, place, str(value), style)  # `write` would still run "{=...}"


def write_xlsx(
    columns: Sequence[Column], rows: Iterable[Row], file: BinaryIO, notes: Sequence[str] = ()
) -> None:
    with new_workbook(file) as book:
        sheet = book.add_worksheet("Report")
        for place, column in enumerate(columns):
            style = book.add_format({"num_format": SHEET_FORMATS.get(column.kind, "General")})
            sheet.set_column(place, place, max(len(column.name) + 4, 12 if column.numeric else 28), style)
        sheet.freeze_panes(1, 0)
        write_sheet_row(sheet, 0, [column.name for column in columns], book.add_format({"bold": True}))
        for number, row in enumerate(plain_rows(columns, rows), 1):
            write_sheet_row(sheet, number, row)
        if notes:
            sheet = book.add_worksheet("Notes")
            sheet.set_column(0, 0, 110)
            wrapped = book.add_format({"text_wrap": True})
            for number, note in enumerate(notes):
                write_sheet_row(sheet, number, [note], wrapped)


WRITERS: dict[str, Callable[[Sequence[Column], Iterable[Row], BinaryIO], None]] = {
    "table": write_text,
    "csv": write_csv,
    "json": write_json,
    "xlsx": write_xlsx,
}
