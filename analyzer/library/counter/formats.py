"""A COUNTER report as TSV, xlsx or JSON (Code of Practice 5.1, section 3.2)."""

import codecs
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain, compress, groupby
from typing import Any, BinaryIO

from analyzer.library.counter.content import CREATED_BY, DATABASE_TYPE, NAMES, VIEWS, CounterReport, Item
from analyzer.reports.table import Row
from analyzer.reports.writers import inert, json_text, new_workbook, write_sheet_row
from collector.common.terminal import printable

_PROVIDER = ("Publisher", "Publisher_ID", "Platform")
_TITLE = ("Title", *_PROVIDER, "DOI", "Proprietary_ID", "ISBN", "Print_ISSN", "Online_ISSN", "URI")
_COLUMNS = {
    "PR": ("Platform", "Data_Type"),
    "DR": ("Database", *_PROVIDER, "Proprietary_ID", "Data_Type"),
    "TR": (*_TITLE, "Data_Type"),
    "TR_J1": tuple(name for name in _TITLE if name != "ISBN"),
    "TR_B1": (*_TITLE, "Data_Type", "YOP"),
}
_UNKNOWN_YEAR = "0001"  # of publication, as COUNTER spells it
_KEPT_CELLS = 1000
_HEADINGS_ROW = 14  # counted from 0


def _header_rows(report: CounterReport) -> list[Row]:
    kind, value = report.institution_id
    exceptions = (
        f"{e['Code']}: {e['Message']}" + (f" ({e['Data']})" if "Data" in e else "") for e in report.exceptions
    )
    filters = {**VIEWS.get(report.id, {}), **({"Platform": [report.platform]} if report.platform else {})}
    metrics = filters.pop("Metric_Type", [])
    return [
        ("Report_Name", NAMES[report.id]),
        ("Report_ID", report.id),
        ("Release", "5.1"),
        ("Institution_Name", report.institution_name),
        ("Institution_ID", value if kind == "Proprietary" else f"{kind}:{value}"),
        ("Metric_Types", "; ".join(metrics)),
        ("Report_Filters", "; ".join(f"{name}={'|'.join(values)}" for name, values in filters.items())),
        ("Report_Attributes", ""),
        ("Exceptions", "; ".join(exceptions)),
        ("Reporting_Period", f"Begin_Date={report.begin}; End_Date={report.end}"),
        ("Created", report.created),
        ("Created_By", CREATED_BY),
        ("Registry_Record", ""),
        (),
    ]


def _top_rows(report: CounterReport, text: Callable[[str], str]) -> Iterator[Row]:
    """`text` prepares each cell that may hold a stranger's words."""
    headings = [*_COLUMNS[report.id], "Metric_Type", "Reporting_Period_Total"]
    headings += [f"{month:%b-%Y}" for month in report.months]
    for row in _header_rows(report):
        yield [*map(text, row), *[""] * (len(headings) - len(row))]
    yield headings


def _item_rows(report: CounterReport, text: Callable[[str], str]) -> Iterator[tuple[list[str], list[Row]]]:
    """Each item's labels, and the rest of each of its rows."""
    names = _COLUMNS[report.id]
    text = lru_cache(_KEPT_CELLS)(text)  # most are a platform, a publisher or empty
    for item in report.items:
        cells = {"Title": item.title, "Publisher": item.publisher, "Platform": item.platform, **item.ids}
        cells |= {"Database": item.title, "Proprietary_ID": item.ids.get("Proprietary", "")}
        cells |= {"Data_Type": item.data_type, "YOP": _UNKNOWN_YEAR}
        labels = [text(cells.get(name, "")) for name in names]
        yield labels, [(metric, sum(counts), *counts) for metric, counts in sorted(item.performance.items())]


def _tsv_cell(text: str) -> str:
    if not text:
        return text
    text = inert(printable(" ".join(text.split())))
    # A spreadsheet takes a leading quote for the start of a quoted cell.
    return '"' + text.replace('"', '""') + '"' if text.startswith('"') else text


def write_tsv(report: CounterReport, file: BinaryIO) -> None:
    file.write(codecs.BOM_UTF8)
    file.writelines(("\t".join(row) + "\n").encode() for row in _top_rows(report, _tsv_cell))
    figures = "\t%s" + "\t%d" * (1 + len(report.months)) + "\n"
    for labels, rows in _item_rows(report, _tsv_cell):
        start = "\t".join(labels)
        file.write("".join([start + figures % row for row in rows]).encode())


def write_xlsx(report: CounterReport, file: BinaryIO) -> None:
    with new_workbook(file) as book:
        sheet, bold = book.add_worksheet(report.id), book.add_format({"bold": True})
        sheet.set_column(0, len(_COLUMNS[report.id]) + 1, 26)
        body = ([*labels, *row] for labels, rows in _item_rows(report, str) for row in rows)
        for number, row in enumerate(chain(_top_rows(report, str), body)):
            cells = [None if cell == "" else cell for cell in row]
            write_sheet_row(sheet, number, cells, bold if number == _HEADINGS_ROW else None)


def _performance(report_id: str, months: list[str], item: Item) -> dict[str, Any]:
    performance = {
        metric: dict(compress(zip(months, counts, strict=True), counts))
        for metric, counts in sorted(item.performance.items())
    }
    if len(performance) == 1 and item.data_type not in ("Platform", DATABASE_TYPE):
        # The schema asks for two metrics, which a title that was only denied does not have.
        ((metric, counts),) = performance.items()
        other = "Unique_Item_Investigations" if metric.startswith("Total") else "Total_Item_Investigations"
        if report_id in VIEWS:
            other = next(name for name in VIEWS[report_id]["Metric_Type"] if name != metric)
        performance[other] = {min(counts): 0}
    attributes = {"Data_Type": item.data_type, "YOP": _UNKNOWN_YEAR}
    shown = {name: value for name, value in attributes.items() if name in _COLUMNS[report_id]}
    return {**shown, "Performance": performance}


def _json_items(report: CounterReport) -> Iterator[dict[str, Any]]:
    """A platform or database has an `Item` for each of its data types."""
    months = [f"{month:%Y-%m}" for month in report.months]
    is_of_titles = report.id.startswith("TR")
    for _, group in groupby(
        report.items, lambda item: id(item) if is_of_titles else (item.platform, item.ids)
    ):
        item, *others = group
        named = {_COLUMNS[report.id][0]: item.title, "Publisher": item.publisher} if report.id != "PR" else {}
        yield {
            **named,
            "Platform": item.platform,
            **({"Item_ID": item.ids} if item.ids else {}),
            "Attribute_Performance": [_performance(report.id, months, each) for each in (item, *others)],
        }


def write_json(report: CounterReport, file: BinaryIO) -> None:
    kind, value = report.institution_id
    platform = {"Platform": report.platform} if report.platform else {}
    header = {
        "Release": "5.1",
        "Report_ID": report.id,
        "Report_Name": NAMES[report.id],
        "Created": report.created,
        "Created_By": CREATED_BY,
        "Institution_ID": {kind: [value]},
        "Institution_Name": report.institution_name,
        "Registry_Record": "",
        "Report_Filters": {
            **VIEWS.get(report.id, {}),
            "Begin_Date": report.begin,
            "End_Date": report.end,
            **platform,
        },
        **({"Exceptions": report.exceptions} if report.exceptions else {}),
    }
    file.write(json_text({"Report_Header": header, "Report_Items": list(_json_items(report))}) + b"\n")


WRITERS: dict[str, Callable[[CounterReport, BinaryIO], None]] = {
    "tsv": write_tsv,
    "xlsx": write_xlsx,
    "json": write_json,
}
