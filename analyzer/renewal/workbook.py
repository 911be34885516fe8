"""The renewal sheet as a workbook that is ready to print or hand over."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from math import ceil
from typing import Any, BinaryIO, NamedTuple

from analyzer.library.platforms import Platforms
from analyzer.renewal.decision import BORROW, FREE, KEEP, UNKNOWN, Outcome, Terms
from analyzer.reports.table import Column, Table
from analyzer.reports.writers import SHEET_FORMATS, new_workbook, plain_rows, write_sheet_row

_INK, _TINT, _GREEN = "#1F3A5F", "#E8EEF6", "#DFF0DF"
_SUMMARY_WIDTHS = (52, 14, 22, 22)
_LINE_POINTS = 15
_CHART_ROWS = 16
_HEADINGS_ROW = 2  # of the titles, counted from 0
_WIDTHS = {"title": 48, "issn": 11, "isbn": 15, "choice": 11, "remark": 36}
_A4 = 9


class Sheet(NamedTuple):
    platform: str
    institution: str
    period: str
    extent: str  # a sentence on how much of the period each side counts
    table: Table
    terms: Terms
    outcome: Outcome
    conclusions: Sequence[str]
    assumptions: Sequence[str]
    caveats: Sequence[str]


def write_workbook(sheet: Sheet, file: BinaryIO) -> None:
    heading = f"Renewal of {Platforms().names.get(sheet.platform, sheet.platform)}"
    sign = "".join(letter for letter in sheet.terms.currency if letter.isalpha() or letter in "$¥")
    money = f'"{sign} "#,##0.00' if sign else SHEET_FORMATS["money"]
    with new_workbook(file) as book:
        book.set_properties({"title": heading, "company": sheet.institution})
        summary, titles = book.add_worksheet("Summary"), book.add_worksheet("Titles")
        _write_summary(book, summary, sheet, heading, money)
        _write_titles(book, titles, sheet, heading, money)
        for page in (summary, titles):
            page.set_paper(_A4)
            page.fit_to_pages(1, 1 if page is summary else 0)
            page.set_footer("&L&A&RPage &P of &N")


def _figures(sheet: Sheet) -> Iterator[tuple[str, int | None, Decimal | None, Decimal | None]]:
    """A label, a number of titles, and the least and the most that they cost."""
    outcome = sheet.outcome
    if sheet.terms.loan_price is not None:
        for word, label in (
            (KEEP, "Titles to keep singly, at list price"),
            (BORROW, "Titles to borrow from"),
            (FREE, "Free titles"),
            (UNKNOWN, "Titles whose use or list price is unknown"),
        ):
            if (part := outcome.of(word)).titles or word in (KEEP, BORROW):
                yield label, part.titles, part.least, part.most
        if outcome.other_loans != 0:
            yield "Loans for use that names no title", None, Decimal(0), outcome.other_loans
        yield "Without the deal", outcome.titles, outcome.least, outcome.most
    if sheet.terms.deal is not None:
        yield "The deal", None, sheet.terms.deal, sheet.terms.deal


def _write_summary(book: Any, page: Any, sheet: Sheet, heading: str, money: str) -> None:
    page.hide_gridlines(2)
    for place, width in enumerate(_SUMMARY_WIDTHS):
        page.set_column(place, place, width)
    row = 0

    def paragraph(text: str, font_size: int = 11, **style: Any) -> None:
        nonlocal row
        look = book.add_format({"text_wrap": True, "valign": "top", "font_size": font_size, **style})
        lines = ceil(len(text) * font_size / 11 / sum(_SUMMARY_WIDTHS) * (1.1 if style.get("bold") else 1))
        page.set_row(
            row, max(lines, 1) * _LINE_POINTS * font_size / 11 + 3
        )  # merged cells do not grow by themselves
        page.merge_range(row, 0, row, len(_SUMMARY_WIDTHS) - 1, "", look)
        page.write_string(row, 0, text, look)
        row += 1

    paragraph(heading, 18, bold=True, font_color=_INK)
    paragraph(", ".join(filter(None, [sheet.institution, f"Use from {sheet.period}"])))
    row += 1
    paragraph(sheet.conclusions[0], 12, bold=True, bg_color=_TINT)
    for text in sheet.conclusions[1:]:
        paragraph(text)
    if figures := list(_figures(sheet)):
        row += 1
        is_exact = all(least == most for *_, least, most in figures)
        headings = ["", "Titles", *(["Cost in a year"] if is_exact else ["At least, in a year", "At most"])]
        write_sheet_row(page, row, headings, book.add_format({"bold": True, "bottom": 1, "align": "right"}))
        for label, titles, least, most in figures:
            row += 1
            style = {"bold": label in ("Without the deal", "The deal"), "top": label == "Without the deal"}
            page.write_string(row, 0, label, book.add_format(style))
            page.write(row, 1, titles, book.add_format({"num_format": SHEET_FORMATS["count"], **style}))
            look = book.add_format({"num_format": money, "align": "right", **style})
            for place, amount in enumerate([least] if is_exact else [least, most], 2):
                page.write(row, place, "unknown" if amount is None else float(amount), look)
        row += 1
    if chart := _chart(book, sheet.table):
        page.insert_chart(row + 1, 0, chart)
        row += _CHART_ROWS + 1
    for title, texts in (("Assumptions", sheet.assumptions), ("Caveats", sheet.caveats)):
        row += 1
        paragraph(title, 13, bold=True, font_color=_INK, bottom=1)
        for text in texts:
            paragraph(text)


def _chart(book: Any, table: Table) -> Any:
    """How few titles make up most of the use."""
    names = [column.name for column in table.columns]
    place = names.index("cumulative_share")
    shares = [row[place] for row in table.rows if row[names.index("yearly_use")]]
    if not shares:
        return None
    chart = book.add_chart({"type": "area" if len(shares) > 60 else "column"})
    chart.add_series(
        {
            "values": ["Titles", _HEADINGS_ROW + 1, place, _HEADINGS_ROW + len(shares), place],
            "values_data": shares,  # for viewers that do not work a chart out again
            "fill": {"color": _INK},
            "gap": 30,
        }
    )
    most = sum(share < 0.8 for share in shares) + 1
    title = f"80% of the use is in {most:,} of the {len(table.rows):,} titles"
    chart.set_title({"name": title, "name_font": {"size": 12}})
    plain = {"name_font": {"bold": False}}
    chart.set_x_axis({"name": "Titles that were used, the most used first", **plain})
    lines = {"major_gridlines": {"visible": True, "line": {"color": "#D9D9D9"}}}
    chart.set_y_axis(
        {"name": "Cumulative share of use", "min": 0, "max": 1, "num_format": "0%", **plain, **lines}
    )
    chart.set_legend({"none": True})
    chart.set_size({"width": 7 * sum(_SUMMARY_WIDTHS), "height": 20 * _CHART_ROWS})
    return chart


def _number_format(column: Column, money: str) -> str:
    if column.name.endswith("trend"):
        return "+0%;-0%;0%"
    return {**SHEET_FORMATS, "money": money, "number": "#,##0.0"}.get(column.kind, "@")


def _write_titles(book: Any, page: Any, sheet: Sheet, heading: str, money: str) -> None:
    columns, rows = sheet.table.columns, sheet.table.rows
    last = _HEADINGS_ROW + len(rows)
    for place, column in enumerate(columns):
        width = _WIDTHS.get(column.name, 15 if column.kind == "money" else 11)
        style = {"num_format": _number_format(column, money), "indent": int(column.name == "choice")}
        is_empty = all(row[place] in (None, "") for row in rows)
        page.set_column(place, place, width, book.add_format(style), {"hidden": is_empty})
    page.write_string(0, 0, f"{heading}, {sheet.period}", book.add_format({"bold": True, "font_size": 14}))
    page.write_string(1, 0, f"{sheet.extent} An empty cell is unknown, not zero. See the Summary's caveats.")
    page.set_row(_HEADINGS_ROW, 4 * _LINE_POINTS)
    style = {"bold": True, "text_wrap": True, "valign": "top", "font_color": "white", "bg_color": _INK}
    for place, column in enumerate(columns):
        look = book.add_format(
            {**style, "align": "right" if column.numeric else "left", "indent": int(column.name == "choice")}
        )
        page.write_string(_HEADINGS_ROW, place, column.heading, look)
    for number, row in enumerate(plain_rows(columns, rows), _HEADINGS_ROW + 1):
        write_sheet_row(page, number, [None if cell == "" else cell for cell in row])
    choice = [column.name for column in columns].index("choice")
    kept = {
        "type": "cell",
        "criteria": "==",
        "value": f'"{KEEP}"',
        "format": book.add_format({"bg_color": _GREEN}),
    }
    page.conditional_format(_HEADINGS_ROW + 1, choice, last, choice, kept)
    page.autofilter(_HEADINGS_ROW, 0, last, len(columns) - 1)
    page.freeze_panes(_HEADINGS_ROW + 1, 1)
    page.repeat_rows(_HEADINGS_ROW)
    page.set_landscape()
    page.set_margins(0.4, 0.4, 0.5, 0.7)
