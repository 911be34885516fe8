"""The cities most matched across visitors."""

from __future__ import annotations

from typing import TYPE_CHECKING

from analyzer.reports.definition import Report
from analyzer.reports.filters import Filters
from analyzer.reports.table import Column, Table, counts

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

NO_SEARCHES = (
    "No travel searches are loaded. They are collected only with `--watch library,travel`; "
    "then run `analyzer ingest`. For a travel website of your own: `analyzer settings travel_sites HOST`."
)


def most_matched(connection: Connection, filters: Filters) -> Table:
    rows = connection.execute(
        """SELECT city, sum(visitors), sum(first_choices) FROM city_demand
        WHERE day BETWEEN coalesce(%s::date, '-infinity') AND coalesce(%s::date, 'infinity')
        GROUP BY city ORDER BY 2 DESC, 3 DESC, city LIMIT %s""",
        [filters.first_day, filters.last_day, filters.top],
    ).fetchall()
    if rows:
        note = "A visitor counts for their three best cities, on the day of their latest travel search."
    elif connection.execute("SELECT FROM travel_wishes LIMIT 1").rowcount:
        note = "No visitor's travel searches match a city in these dates."
    else:
        note = NO_SEARCHES
    return Table([Column("city"), *counts("visitors", "first_choices")], rows, [note])


REPORTS = [
    Report(
        "cities",
        "The cities most often matched to visitors' travel searches.",
        most_matched,
        takes=("from", "to", "top"),
        default_top=50,
    )
]
