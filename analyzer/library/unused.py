"""The subscribed titles that nobody used."""

from math import ceil

from analyzer.database.connection import Connection
from analyzer.database.sql import compose, load_sql, scalar
from analyzer.library.observed import watched
from analyzer.library.tracing import tracing_parts
from analyzer.reports.coverage.feeds import read_coverage
from analyzer.reports.definition import Report
from analyzer.reports.filters import Filters, Option
from analyzer.reports.table import Column, Table
from analyzer.usage.scope import scope_of
from collector.common.plurals import counted

COLUMNS = [
    Column("platform"),
    Column("title"),
    Column("print_id", label="Print ISSN or ISBN"),
    Column("online_id", label="Online ISSN or ISBN"),
    Column("title_id"),
    Column("package"),
    Column("traced", "share", "Platform's use traced to titles"),
]


def unused(connection: Connection, filters: Filters) -> Table:
    scope = scope_of(connection, filters)
    held = "SELECT true FROM holdings WHERE %(id)s::text IS NULL OR platform = %(id)s LIMIT 1"
    if not scalar(connection, held, {"id": scope.platform}):
        where = " for this platform" if scope.platform else ""
        return Table(COLUMNS, [], [f"No holdings are loaded{where}. Run `analyzer holdings load FILE`."])
    hours = watched(read_coverage(connection), scope.platform, filters.first_day, filters.last_day).hours
    if not hours:
        return Table(COLUMNS, [], ["No use of anything is loaded for these days, so no title can be judged."])
    doubtful = bool(filters.options["doubtful"])
    parts = {
        "platform": scope.platform,
        "top": filters.top,
        "doubtful": doubtful,
        **tracing_parts(connection, scope),
    }
    found = connection.execute(compose(load_sql(__file__, "unused"), **parts)).fetchall()
    columns = [*COLUMNS, *[Column("doubt")] * doubtful]
    rows = [row[1 : 1 + len(columns)] for row in found if row[2] is not None]
    counts = {doubt: (titles, platforms) for doubt, titles, platforms in found[0][0] or ()}
    listed, _ = counts.pop(None, (0, []))
    notes = [f"Subscribed titles with no use in the {counted(ceil(hours / 24), 'day')} covered: {listed:,}."]
    if any(traced < 1 for *_, traced, doubt in found if traced and not doubt):
        notes.append(
            "Where under 100% of a platform's use is traced, a title here may have been read in the rest."
        )
    for doubt, (titles, platforms) in counts.items():
        where = f" ({', '.join(platforms[:10])})" if all(platforms) else ""
        notes.append(f"Unknown for {counted(titles, 'title')}{where}: {doubt}.")
    if counts and not doubtful:
        notes.append("--doubtful lists those too. `analyzer titles` may trace more of the use.")
    return Table(columns, rows, notes)


REPORTS = [
    Report(
        "unused",
        "Subscribed titles that nobody used.",
        unused,
        ("from", "to", "platform", "top"),
        (
            Option(
                "doubtful", "Also the titles whose use might not have shown, each with the reason.", "flag"
            ),
        ),
    )
]
