"""What a COUNTER report leaves out, as the exceptions of Release 5.1, Appendix D."""

from datetime import timedelta
from typing import Any

from analyzer.database.connection import Connection
from analyzer.database.sql import compose, load_sql
from analyzer.library.observed import watched
from analyzer.reports.coverage.feeds import Coverage
from analyzer.reports.coverage.notes import hole_notes
from analyzer.usage.databases import database_rows
from analyzer.usage.scope import Scope
from analyzer.usage.tables import platform_month_rows, title_rows
from collector.common.plurals import counted

_MESSAGES = {
    0: "Open access is left out only for the titles that the holdings mark as free",
    3030: "No Usage Available for Requested Dates",
    3031: "Usage Not Ready for Requested Dates",
    3040: "Partial Data Returned",
}


def exceptions(
    connection: Connection, report_id: str, scope: Scope, coverage: Coverage, *, has_items: bool
) -> list[dict[str, Any]]:
    """3030 says that there was no use, so it is given only where all of the time was watched and none was seen."""
    assert scope.start and scope.end
    found = {}
    this_month = coverage.local(coverage.now).date().replace(day=1)
    if scope.end > this_month:
        found[3031] = f"{max(scope.start, this_month):%Y-%m} is not over, so its figures are incomplete"
    missing = _left_out(connection, report_id, scope)
    if scope.start < this_month:
        days = scope.start, min(scope.end, this_month) - timedelta(days=1)
        own = coverage.of_platform(scope.platform)
        if not own.feeds or hole_notes(own, *days):
            hours = watched(coverage, scope.platform, *days).hours
            missing.append(
                f"logs or collectors cover {hours / 24:.1f} of {(days[1] - days[0]).days + 1} days"
            )
    if missing:
        found[3040] = ", and ".join(missing)
    if not (found or has_items):
        found[3030] = ""
    if has_items and report_id.startswith("TR_"):
        found[0] = ""
    return [
        {"Code": code, "Message": _MESSAGES[code], **({"Data": data} if data else {})}
        for code, data in found.items()
    ]


def _left_out(connection: Connection, report_id: str, scope: Scope) -> list[str]:
    named, what = (
        (database_rows(scope), "database") if report_id == "DR" else (title_rows(connection, scope), "title")
    )
    if is_view := report_id.startswith("TR_"):
        typed = (
            "(SELECT * FROM {rows} AS use JOIN named_titles USING (title) WHERE data_type <> 'Unspecified')"
        )
        named, what = compose(typed, rows=named), "journal or book"
    query = compose(load_sql(__file__, "left_out"), platforms=platform_month_rows(scope), named=named)
    investigations, requests, denials, visits, unanswered, redirected = connection.execute(query).fetchall()[
        0
    ]
    untitled = {"investigation": investigations, "request": requests, "denial": denials}
    if is_view:
        untitled = {"request": requests}
    counts = [counted(count, noun) for noun, count in untitled.items() if count and report_id != "PR"]
    said = [f"no {what} is known for {', '.join(counts)}"] if counts else []
    if visits:
        said.append(f"{counted(visits, 'encrypted visit')} cannot be read")
    if unanswered:
        said.append(f"the answer to {counted(unanswered, 'request')} was not seen")
    if redirected:
        said.append(f"{counted(redirected, 'click')} for full text ended in a redirect")
    return said
