"""The JSON API, which also serves every download. See docs/dashboard.md."""

import codecs
import io
from collections.abc import Mapping
from dataclasses import asdict, replace

from flask import Blueprint, Response, abort, request, send_file

from analyzer.library.counter import formats as counter_formats
from analyzer.library.counter.content import counter_report
from analyzer.reports.definition import Report
from analyzer.reports.filters import Filters, parse_filters
from analyzer.reports.table import Table
from analyzer.reports.writers import WRITERS, json_text, plain_rows, write_xlsx
from analyzer.web.answers import Answer
from analyzer.web.downloads import card_table, file_stem, with_notes_column
from analyzer.web.listing import MAX_ROWS, PARAMETERS, Arrangement
from analyzer.web.public_reports import public_reports, run_public
from analyzer.web.state import lane_of, state
from collector.common.errors import FootfallError

api = Blueprint("api", __name__, url_prefix="/api")

_MEDIA_TYPES = {
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "json": "application/json",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_COUNTER_FILTERS = ("from", "to", "platform", "source")


def json_response(value: object, status: int = 200) -> Response:
    return Response(json_text(value), status, mimetype="application/json")


@api.get("/reports")
def reports() -> Response:
    return json_response(
        [
            {"name": name, "summary": report.summary, "parameters": [*map(asdict, report.parameters)]}
            for name, report in public_reports().items()
        ]
    )


@api.get("/reports/<name>")
def report(name: str) -> Response:
    table = _table(name)
    return json_response(
        {
            "columns": [{"name": c.name, "kind": c.kind, "heading": c.heading} for c in table.columns],
            "rows": replace(table, rows=list(plain_rows(table.columns, table.rows))).records(),
            "notes": table.notes,
        }
    )


@api.get("/reports/<name>.<any(csv, xlsx, json):format>")
def download(name: str, format: str) -> Response:
    return _attachment(_written(_table(name), format), name, format, request.args)


@api.get("/cards/<name>.<any(csv, xlsx):format>")
def card_download(name: str, format: str) -> Response:
    edition, chosen = state().edition(), _report(name)
    asked = {key: value for key, value in request.args.items() if value and key not in PARAMETERS}
    answer = Answer(edition, chosen, asked | ({"top": str(MAX_ROWS)} if "top" in chosen.takes else {}))
    if answer.error:
        raise answer.error
    arrangement = Arrangement.of(request.args)
    table = card_table(answer, arrangement, edition.loaded)
    file = _written(with_notes_column(table) if format == "csv" else table, format)
    return _attachment(file, name, format, {**answer.given, "search": arrangement.search})


def _written(table: Table, format: str) -> io.BytesIO:
    file = io.BytesIO()
    if format == "xlsx" and table.workbook:
        table.workbook(file)
    elif format == "xlsx":
        write_xlsx(table.columns, table.rows, file, table.notes)
    else:
        file.write(codecs.BOM_UTF8 if format == "csv" else b"")  # for Excel
        WRITERS[format](table.columns, table.rows, file)
    return file


@api.get("/counter/<any(PR, DR, TR, TR_J1, TR_B1):report_id>.<any(tsv, xlsx, json):format>")
def counter(report_id: str, format: str) -> Response:
    if unknown := [name for name, value in request.args.items() if value and name not in _COUNTER_FILTERS]:
        raise FootfallError(f"a COUNTER report takes {', '.join(_COUNTER_FILTERS)}, not {unknown[0][:60]}")
    filters = _filters(request.args)
    content = state().queries.ask(lambda connection: counter_report(connection, report_id, filters))
    file = io.BytesIO()
    counter_formats.WRITERS[format](content, file)
    return _attachment(file, report_id, format, request.args)


def _filters(given: Mapping[str, str | None]) -> Filters:
    return parse_filters(given, fiscal_year_start=state().edition().loaded.settings.fiscal_year_start)


def _report(name: str) -> Report:
    return public_reports().get(name) or abort(404, "There is no such report; /api/reports lists them.")


def _table(name: str) -> Table:
    chosen = _report(name)
    given = _bounded(chosen, request.args)
    table = state().queries.ask(
        lambda connection: run_public(chosen, connection, given), lane_of(chosen, given)
    )
    if len(table.rows) > MAX_ROWS:
        raise FootfallError(f"that is over {MAX_ROWS:,} rows; ask for fewer, or use `analyzer report {name}`")
    return table


def _bounded(chosen: Report, asked: Mapping[str, str]) -> dict[str, str]:
    """Asks for one row too many at most, so that a cut list is never taken for the whole."""
    given = dict(asked.items())
    if "top" in chosen.takes and (chosen.filters(given).top or MAX_ROWS + 1) > MAX_ROWS:
        given["top"] = str(MAX_ROWS + 1)
    return given


def _attachment(file: io.BytesIO, name: str, format: str, given: Mapping[str, str]) -> Response:
    file.seek(0)
    stem = file_stem(name, given, _filters({key: given.get(key) for key in ("from", "to")}))
    return send_file(file, _MEDIA_TYPES[format], as_attachment=True, download_name=f"{stem}.{format}")
