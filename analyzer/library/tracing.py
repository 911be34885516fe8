"""Whether a title's use would have been seen, so that seeing none means that there was none.

It would if nearly all of its platform's use names a title, and every title that was used is known to be another.
"""

from analyzer.database.connection import Connection
from analyzer.database.sql import Sql, compose, load_sql
from analyzer.usage.scope import Scope
from analyzer.usage.tables import platform_month_rows, title_rows

LEAST_TRACED = 0.95  # every platform has a few pages that name no title
# These give a journal the same ISSN in its home page's URL and in every article's. On others, such as IOP's, the
# home page may have the print ISSN and the articles the online one.
ONE_ISSN_PLATFORMS = ["sciencedirect"]


def tracing_parts(connection: Connection, scope: Scope) -> dict[str, Sql]:
    """`tracing` is the steps `used` and `tracing` of a WITH clause, and `doubt` an expression on them."""
    rows = {"title_rows": title_rows(connection, scope), "platform_rows": platform_month_rows(scope)}
    return {
        "tracing": compose(load_sql(__file__, "tracing"), **rows),
        "doubt": compose(
            load_sql(__file__, "doubt"), least_traced=LEAST_TRACED, one_issn_platforms=ONE_ISSN_PLATFORMS
        ),
    }
