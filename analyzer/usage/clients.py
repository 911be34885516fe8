"""The distinct clients behind encrypted connections. Unlike the other figures, they cannot be summed."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from analyzer.database.sql import Sql, compose, load_sql
from analyzer.reports.groups import SMALLEST_GROUP

if TYPE_CHECKING:
    from analyzer.database.connection import Connection
    from analyzer.usage.scope import Scope


def distinct_clients(
    connection: Connection, scope: Scope, names: Sql, keys: Sql, *, by_group: bool
) -> dict[tuple[Any, ...], int]:
    """By the values of `keys`, which are expressions named `names`.

    A count is left out where a prune has made the same client look like two, and where it is of a group's few.
    """
    least = SMALLEST_GROUP if by_group or scope.groups is not None else 1
    query = compose(load_sql(__file__, "clients"), names=names, keys=keys, where=scope.where())
    found = connection.execute(query, binary=True).fetchall()
    return {row[:-1]: count for row in found if (count := len(set(memoryview(row[-1]).cast("q")))) >= least}
