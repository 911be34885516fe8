"""Page views and reports for the tests of websites and searches."""

from analyzer.reports.registry import find_report
from tests.records import record

MINUTE, HOUR, DAY = 60, 3600, 86400


def view(path="/", time=0, visitor="ann", **fields):
    """An anonymous view of shop.example.com, unless the fields say otherwise."""
    defaults = {"set": "site", "platform": "shop", "host": "shop.example.com"}
    defaults["basis"] = "address" if visitor else "none"
    return record("search" if "query" in fields else "page", time, visitor, url=path, **defaults | fields)


def report(db, name, *columns, **given):
    """The report's rows, as tuples of these columns."""
    table = find_report(name).run(db, {key.rstrip("_"): str(value) for key, value in given.items()})
    return [tuple(row[column] for column in columns) for row in table.records()]
