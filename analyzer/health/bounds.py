"""The days that a report asks for, as moments."""

from __future__ import annotations

from datetime import UTC, datetime, time, timedelta
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from analyzer.database.sql import scalar
from analyzer.reports.filters import Filters

if TYPE_CHECKING:
    from analyzer.database.connection import Connection


def bounds(connection: Connection, filters: Filters) -> dict[str, Any]:
    """The query parameters `start`, `end` (not included) and `zone`, with the report's own options."""
    name = scalar(connection, "SELECT local_zone()")
    start, end = datetime(1900, 1, 1, tzinfo=UTC), datetime(3000, 1, 1, tzinfo=UTC)
    if filters.first_day:
        start = datetime.combine(filters.first_day, time(), ZoneInfo(name))
    if filters.last_day:
        end = datetime.combine(filters.last_day + timedelta(days=1), time(), ZoneInfo(name))
    return {"start": start, "end": end, "zone": name, "collector": None, **filters.options}
