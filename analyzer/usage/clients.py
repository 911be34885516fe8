"""The distinct clients behind encrypted connections. Unlike the other figures, they cannot be summed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from analyzer.database.sql import Sql, compose, identifiers, load_sql
from analyzer.reports.groups import SMALLEST_GROUP

if TYPE_CHECKING:
    from analyzer.database.connection import Connection
    from analyzer.reports.filters import Period
    from analyzer.usage.scope import Scope

_COLUMNS = {"platform": "platform", "group": "group_name"}  # that these keys read


def distinct_clients(
    connection: Connection, scope: Scope, by: Period | None, names: Sequence[str], keys: Sql
) -> dict[tuple[Any, ...], int]:
    """By the values of `keys`, which are expressions named `names`.

    A count is left out where a prune has made the same client look like two, and where it is of a group's few.
    """
    least = SMALLEST_GROUP if "group" in names or scope.groups is not None else 1
    query = compose(
        load_sql(__file__, "clients"),
        names=identifiers(*names),
        keys=keys,
        period=compose("period" if by == "day" else "date_trunc('month', period)"),
        columns=identifiers("source", *(column for name, column in _COLUMNS.items() if name in names)),
        where=scope.where(),
    )
    found = connection.execute(query, binary=True).fetchall()
    return {row[:-1]: count for row in found if (count := len(set(memoryview(row[-1]).cast("q")))) >= least}
