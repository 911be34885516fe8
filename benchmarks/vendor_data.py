"""A year's Title Report, with four metrics for each journal, in each format that vendors give."""

import json
import random
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import xlsxwriter

from analyzer.vendor.report import INVESTIGATIONS, REQUESTS
from benchmarks.usage_data import issn_of

_COLUMNS = "Title Platform Proprietary_ID Online_ISSN Data_Type Metric_Type Reporting_Period_Total"
_SHEET = "xl/worksheets/sheet1.xml"


@dataclass(frozen=True)
class TitleReport:
    titles: Iterable[tuple[int, str]]  # each one's number and platform
    seed: int
    year: int = 2025

    @property
    def _months(self) -> list[str]:
        return [f"{self.year}-{month:02}" for month in range(1, 13)]

    @property
    def _header(self) -> dict[str, str]:
        return {"Report_ID": "TR", "Release": "5.1", "Created": f"{self.year + 1}-01-01T00:00:00Z"}

    @property
    def _period(self) -> dict[str, str]:
        return {"Begin_Date": f"{self.year}-01-01", "End_Date": f"{self.year}-12-31"}

    def _use(self) -> Iterator[tuple[int, str, dict[str, list[int]]]]:
        chance = random.Random(self.seed + self.year)
        for number, platform in self.titles:
            yield number, platform, {m: chance.choices(range(40), k=12) for m in (*INVESTIGATIONS, *REQUESTS)}

    def totals(self) -> Counter[str]:
        totals: Counter[str] = Counter()
        for *_, use in self._use():
            totals.update({metric: sum(counts) for metric, counts in use.items()})
        return totals

    def _rows(self) -> Iterator[Sequence[object]]:
        period = "; ".join(f"{name}={day}" for name, day in self._period.items())
        yield from ([*pair] for pair in (self._header | {"Reporting_Period": period}).items())
        yield [*_COLUMNS.split(), *self._months]
        for number, platform, use in self._use():
            title = f"Journal {number}", platform, f"j:{number}", issn_of(number), "Journal"
            yield from ([*title, metric, sum(counts), *counts] for metric, counts in use.items())

    def write_tsv(self, path: Path) -> None:
        with path.open("w") as file:
            file.writelines("\t".join(map(str, row)) + "\n" for row in self._rows())

    def write_json(self, path: Path) -> None:
        with path.open("w") as file:
            header = self._header | {"Report_Filters": self._period}
            file.write(f'{{"Report_Header": {json.dumps(header)}, "Report_Items": [')
            for place, (number, platform, use) in enumerate(self._use()):
                months = {
                    metric: dict(zip(self._months, counts, strict=True)) for metric, counts in use.items()
                }
                item = {
                    "Title": f"Journal {number}",
                    "Platform": platform,
                    "Item_ID": {"Proprietary": f"j:{number}", "Online_ISSN": issn_of(number)},
                    "Attribute_Performance": [{"Data_Type": "Journal", "Performance": months}],
                }
                file.write("," * bool(place) + json.dumps(item))
            file.write("]}")

    def write_xlsx(self, path: Path) -> None:
        """With shared strings, as Excel saves it. The cells are spelled here: xlsxwriter would take minutes."""
        with xlsxwriter.Workbook(empty := BytesIO()) as book:
            book.add_worksheet().write_string(0, 0, "so that it has shared strings")
        strings: dict[object, int] = {}

        def cell(place: str, value: object) -> str:
            if isinstance(value, int):
                return f'<c r="{place}"><v>{value}</v></c>'
            return f'<c r="{place}" t="s"><v>{strings.setdefault(value, len(strings))}</v></c>'

        namespace = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
        with zipfile.ZipFile(empty) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, True, 1) as new:
            for name in set(old.namelist()) - {_SHEET, "xl/sharedStrings.xml"}:
                new.writestr(name, old.read(name))
            with new.open(_SHEET, "w") as sheet:
                sheet.write(f"<worksheet {namespace}><sheetData>".encode())
                for number, row in enumerate(self._rows(), 1):
                    cells = "".join(cell(f"{chr(65 + at)}{number}", value) for at, value in enumerate(row))
                    sheet.write(f'<row r="{number}">{cells}</row>'.encode())
                sheet.write(b"</sheetData></worksheet>")
            shared = "".join(f"<si><t>{text}</t></si>" for text in strings)
            new.writestr("xl/sharedStrings.xml", f"<sst {namespace}>{shared}</sst>")
