"""Which days and platforms the records cover."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from analyzer.database.sql import scalar
from analyzer.usage.tables import Scope, platform_rows

if TYPE_CHECKING:
    from analyzer.database.connection import Connection


def days_with_records(connection: Connection, scope: Scope) -> int:
    """Of any platform: a day on which one platform lay idle was still observed."""
    rows = platform_rows(replace(scope, platform=None, groups=None), platforms=False)
    return int(scalar(connection, f"SELECT count(DISTINCT period) FROM {rows} AS counted"))


def platforms_with_records(connection: Connection) -> list[str]:
    """Their templates may be only on a capture box."""
    query = f"SELECT DISTINCT platform FROM {platform_rows(Scope())} AS counted"
    return [platform for (platform,) in connection.execute(query)]
