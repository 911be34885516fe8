"""The one reader of CSV, TSV and spreadsheets, as people really save them.

The caller names its columns and their synonyms. The header is the first row, on any sheet and with any
separator, that has the required ones, so titles and notes above it do no harm.
"""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from collector.common.compression import read_whole
from collector.common.errors import FootfallError
from collector.common.values import amount_readings, moment_readings

T = TypeVar("T")
Cells = Sequence[object]
Sheet = Callable[[], Iterator[tuple[int, Cells]]]  # each call starts again; rows come with their numbers

MAX_ROWS_ABOVE_HEADER = 50  # a COUNTER report has 14
MAX_CELL_CHARACTERS = 1 << 24  # a whole city guide may stand in one cell
SEPARATORS = "\t,;|"
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
NO_VALUE = frozenset(["", "-", "–", "—", "n/a", "na", "null", "none", "nan"])
TOTAL = re.compile(
    r"((grand |sub-?)?tota(ls?|le|al)|sum|(gesamt|zwischen)?summe|gesamt|[合总總小][计計]|[합총소]계)[:：]?",
    re.IGNORECASE,
)
REMARK = re.compile(r"[(\[].*[)\]]")


def heading_key(heading: object) -> str:
    """A heading less its case, accents, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", str(heading)).casefold()))


def _text(cell: object) -> str:
    if isinstance(cell, str):
        text = cell.strip()
        return text if text.isascii() and "\0" not in text else _cleaned(text)
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell)


def _cleaned(text: str) -> str:
    return unicodedata.normalize("NFC", text.translate(dict.fromkeys((0, 0x200B, 0xFEFF)))).strip()


def _in_thousands(text: str) -> Decimal | None:
    """$36,500 has two readings, but these currencies have no thousandths."""
    has_sign = re.search("[$€£¥￥₩₹元円원]|USD|EUR|GBP|JPY|CNY|KRW", text)
    return max(amount_readings(text).values(), key=abs) if has_sign else None


class RowError(FootfallError):
    """An error in one row, which leaves the others readable."""


class Row:
    """An empty cell, or a column that the file lacks, gives "" or None."""

    __slots__ = ("cells", "number", "table")

    def __init__(self, table: "TableFile", number: int, cells: Cells) -> None:
        self.table = table
        self.number = number  # as an editor or a spreadsheet shows it
        self.cells = cells

    def error(self, cause: str) -> RowError:
        return RowError(f"{self.table.name}: row {self.number}: {cause}")

    def cell(self, column: str) -> object:
        at = self.table.positions.get(column)
        return "" if at is None or at >= len(self.cells) else self.cells[at]

    def text(self, column: str) -> str:
        return _text(self.cell(column))

    def needed(self, column: str) -> str:
        if text := self.text(column):
            return text
        raise self.error(f"the {column} is empty")

    def texts(self) -> list[str]:
        """Every cell, in the order of `TableFile.headings`."""
        return [_text(cell) for cell in self.cells]

    def amount(self, column: str) -> Decimal | None:
        cell = self.cell(column)
        if isinstance(cell, int | float) and not isinstance(cell, bool):
            return Decimal(f"{cell:.15g}")
        advice = "write it with no thousands mark, as 1234.50"
        return self._read(column, amount_readings, "number", advice, _in_thousands)

    def moment(self, column: str) -> datetime | None:
        """Naive unless the cell has an offset. A date alone gives midnight."""
        return self._read(column, moment_readings, "date", "write the year first, as 2026-03-31")

    def day(self, column: str) -> date | None:
        moment = self.moment(column)
        return moment.date() if moment else None

    def _read(
        self,
        column: str,
        read: Callable[[str], dict[str, T]],
        kind: str,
        advice: str,
        last_resort: Callable[[str], T | None] | None = None,
    ) -> T | None:
        text = self.text(column)
        if text.lower() in NO_VALUE:
            return None
        readings = read(text)
        if not readings:
            raise self.error(f'the {column} "{text[:80]}" is no {kind}; {advice}')
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        if style := self.table.style(column, read):
            return readings[style]
        if last_resort and (likely := last_resort(text)) is not None:
            return likely
        either = " or ".join(str(reading).removesuffix(" 00:00:00") for reading in readings.values())
        raise self.error(f'the {column} "{text}" may mean {either}; {advice}')


class TableFile:
    """The rows below the header, less empty rows, comments, repeats of the header and totals."""

    def __init__(
        self, name: str, sheet: Sheet, header_row: int, header: Cells, positions: dict[str, int]
    ) -> None:
        self.name = name
        self.headings = [_text(cell) for cell in header]
        self.positions = positions  # of the caller's columns that the file has
        self.above = [[_text(cell) for cell in cells] for number, cells in _top(sheet) if number < header_row]
        self._sheet = sheet
        self.header_row = header_row
        self._header = header
        self._styles: dict[str, str] = {}

    def __iter__(self) -> Iterator[Row]:
        width = len(self.headings)
        for number, cells in self._sheet():
            if number <= self.header_row or cells == self._header:
                continue
            first = next(filter(None, map(_text, cells)), "")
            if not first or ((first[0] in "#-=`" or TOTAL.fullmatch(first)) and _is_no_data(first, cells)):
                continue
            row = Row(self, number, cells)
            if len(cells) > width and any(map(_text, cells[width:])):
                raise row.error(
                    f"it has {len(cells)} cells and the header has {width}; "
                    "put quotes around a cell that holds the separator"
                )
            yield row

    def style(self, column: str, read: Callable[[str], Mapping[str, object]]) -> str:
        """The one way of reading that the column's other cells allow, or ""."""
        if column not in self._styles:
            readings = (read(row.text(column)) for row in self if isinstance(row.cell(column), str))
            proven = {next(iter(reading)) for reading in readings if len(reading) == 1}
            self._styles[column] = proven.pop() if len(proven) == 1 else ""
        return self._styles[column]


def _is_no_data(first: str, cells: Cells) -> bool:
    others = [text for text in map(_text, cells) if text][1:]
    if first[0] in "#`":
        return not others
    if first[0] in "-=":
        return not "".join([first, *others]).strip("-=+ ")
    return all(amount_readings(text) for text in others)


def read_table(
    path: Path,
    columns: Mapping[str, Sequence[str]],
    required: Sequence[str | tuple[str, ...]],
    headless: Callable[[list[str]], Sequence[str]] | None = None,
    content: bytes | None = None,
) -> TableFile:
    """`columns` gives each column's other headings, best first. A tuple in `required` asks for any one of them.

    `headless` is asked about a file with no header: given the first row, it names its columns, or none.
    `content` is read in place of the file, by a caller that takes a long one in parts.
    """
    return max(
        read_tables(path, columns, required, headless, content), key=lambda table: len(table.positions)
    )


def read_tables(
    path: Path,
    columns: Mapping[str, Sequence[str]],
    required: Sequence[str | tuple[str, ...]],
    headless: Callable[[list[str]], Sequence[str]] | None = None,
    content: bytes | None = None,
) -> list[TableFile]:
    """As `read_table`, but every sheet that has such a header."""
    needs = [(need,) if isinstance(need, str) else need for need in required]
    sheets = _sheets(path, read_whole(path) if content is None else content)
    nearest: tuple[tuple[int, int], list[tuple[str, ...]], Cells] = ((-1, 0), needs, [])
    found: dict[str, TableFile] = {}
    for name, sheet in sheets:
        for number, cells in _top(sheet):
            positions = _positions(cells, columns)
            missing = [need for need in needs if not any(column in positions for column in need)]
            if not missing and positions:
                if name not in found or len(positions) > len(found[name].positions):
                    found[name] = TableFile(name, sheet, number, cells, positions)
                break
            if (score := (len(positions), -number if positions else len(cells))) > nearest[0]:
                nearest = (score, missing, cells)
    if found:
        return list(found.values())
    for name, sheet in sheets if headless else ():
        for number, cells in islice(_top(sheet), 1):
            if headless and (names := headless([_text(cell) for cell in cells])):
                positions = {column: at for at, column in enumerate(names)}
                return [TableFile(name, sheet, number - 1, names, positions)]
    _, missing, cells = nearest
    if not cells:
        raise FootfallError(f"{path}: the file is empty")
    wanted = " and ".join(" or ".join(f'"{column}"' for column in need) for need in missing)
    # Only a row that is surely a header is shown: any other may name a person.
    seen = f"; the header has: {', '.join(map(_text, cells))[:200]}" if nearest[0][0] else ""
    raise FootfallError(f"{path}: found no header row with a column {wanted}{seen}")


def _top(sheet: Sheet) -> Iterator[tuple[int, Cells]]:
    try:
        yield from islice((row for row in sheet() if any(map(_text, row[1]))), MAX_ROWS_ABOVE_HEADER)
    except FootfallError:
        return  # with the right separator, reading the rows meets the error again and reports it


def _positions(cells: Cells, columns: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """A heading may carry a remark, as in "Cost (EUR)"."""
    texts = [unicodedata.normalize("NFKC", _text(cell)[:200]) for cell in cells]
    positions: dict[str, int] = {}
    for keys in ([heading_key(t) for t in texts], [heading_key(REMARK.sub("", t)) for t in texts]):
        for column, synonyms in columns.items():
            for key in map(heading_key, (column, *synonyms)):
                if column not in positions and key in keys and keys.index(key) not in positions.values():
                    positions[column] = keys.index(key)
    return positions


def _sheets(path: Path, content: bytes) -> list[tuple[str, Sheet]]:
    """Each sheet of a workbook, or a text file as each separator would split it."""
    if content.startswith(WORKBOOK_SIGNATURES):
        return _workbook(path, content)
    try:
        content.decode("utf-8")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise FootfallError(
            f'{path}: line {line} is not UTF-8; save the file as "CSV UTF-8" or xlsx'
        ) from None
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    separators = [separator for separator in SEPARATORS if separator.encode() in content] or [","]
    return [(str(path), partial(_text_rows, path, content, separator)) for separator in separators]


def _workbook(path: Path, content: bytes) -> list[tuple[str, Sheet]]:
    from collector.common.workbooks import read_sheets

    sheets = read_sheets(path, content)
    return [
        (f'{path}, sheet "{name}"' if len(sheets) > 1 else str(path), sheet.rows)
        for name, sheet in sheets.items()
    ]


def _text_rows(path: Path, content: bytes, separator: str) -> Iterator[tuple[int, Cells]]:
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", newline="")
    for number, line in (numbered := enumerate(lines, 1)):
        if '"' not in line:
            yield number, line.rstrip("\r\n").split(separator)
        elif separator == "\t" and not _quoted_throughout(line):
            yield number, line.rstrip("\r\n").split("\t")  # as in KBART, where a quote is part of the title
        else:
            reader = csv.reader(_continued(line, numbered), delimiter=separator, skipinitialspace=True)
            try:
                yield number, next(reader)
            except (csv.Error, EOFError):
                raise FootfallError(f"{path}: row {number}: a quote opens and never closes") from None


def _continued(line: str, rest: Iterator[tuple[int, str]]) -> Iterator[str]:
    yield line
    yield from (line for _, line in rest)
    raise EOFError


def _quoted_throughout(line: str) -> bool:
    """Whether each cell of a TSV line that opens with a quote ends with one, or runs on to the next line."""
    return bool(
        re.fullmatch(
            r'(?:(?:"(?:[^"]|"")*"|[^"\t][^\t]*+|)\t)*+(?:"(?:[^"\t]|"")*+"?\s*|[^"\t][^\t]*|)', line
        )
    )
