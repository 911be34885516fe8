"""`analyzer prune`: deletes whole months of visitor-level rows, and keeps their totals."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from analyzer.database.sql import compose, identifiers, scalar, sole_writer
from analyzer.derive.runner import AREAS, update_derived
from analyzer.ingest.files import SpoolFile, find_files
from analyzer.ingest.partitions import partition_months, partition_name
from analyzer.ingest.spools import check_writable
from analyzer.reports.filters import Option
from analyzer.reports.periods import next_month
from collector.common.errors import FootfallError

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

_AGE = re.compile(r"([0-9]{1,4}) ?(d|days?|w|weeks?|m|mo|months?|y|years?)")


@dataclass(frozen=True)
class PrunePlan:
    month: date  # the first that is kept
    before: datetime  # its first instant
    zone: str
    events: int
    files: list[SpoolFile]

    def __str__(self) -> str:
        text = f"{self.events:,} events from before {self.month} ({self.zone}) will be deleted for good"
        if self.files:
            size = sum(file.size for file in self.files)
            text += f", and {len(self.files):,} spool files ({size / 1e6:,.1f} MB) that hold nothing later"
        return (
            f"{text}. Their totals stay. Records from before that day cannot be loaded afterwards, "
            "and the time zone cannot be changed."
        )


def first_kept_month(older_than: str, today: date) -> date:
    """A month goes only if all of it is older than the age, or than the day."""
    try:
        if age := _AGE.fullmatch(older_than.strip().lower()):
            number, unit = int(age[1]), age[2][0]
            if unit in "dw":
                day = today - timedelta(days=number * (7 if unit == "w" else 1))
            else:
                year, month = divmod(
                    today.year * 12 + today.month - 1 - number * (12 if unit == "y" else 1), 12
                )
                day = date(year, month + 1, 1)
        else:
            day = Option("older_than", "", "day").parse(older_than)
    except (FootfallError, ValueError, OverflowError):
        raise FootfallError(
            f"--older-than must be an age (13months, 2years, 90days) or a month (2026-01), not {older_than[:60]!r}"
        ) from None
    if day > today:
        raise FootfallError(f"--older-than {day} is in the future")
    return day.replace(day=1)


def plan_pruning(connection: Connection, older_than: str, spool: Sequence[Path] = ()) -> PrunePlan:
    zone, today = connection.execute(
        "SELECT local_zone(), (now() AT TIME ZONE local_zone())::date"
    ).fetchall()[0]
    month = first_kept_month(older_than, today)
    # Where midnight comes twice PostgreSQL gives the second, so look for the first.
    before = scalar(
        connection,
        """SELECT min(slot)
        FROM (SELECT %(month)s::timestamp AT TIME ZONE %(zone)s) AS given (midnight),
            generate_series(midnight - interval '3 hours', midnight, '15 minutes') AS slot
        WHERE slot AT TIME ZONE %(zone)s >= %(month)s""",
        {"month": month, "zone": zone},
    )
    events = scalar(connection, "SELECT count(*) FROM events WHERE time < %s", [before])
    # A file that was never loaded is not known to hold only old records, and stays.
    old = set(connection.execute("SELECT size, digest FROM spool_files WHERE last_time < %s", [before]))
    sizes = {size for size, _ in old}
    found = find_files(spool)
    if spool and events and not found:
        raise FootfallError(
            f"there are no spool files in {', '.join(map(str, spool))}, so nothing was deleted. "
            "Name the folder that you ingest from, or leave out --spool"
        )
    files = [file for file in found if file.size in sizes and (file.size, file.digest()) in old]
    check_writable(files)
    return PrunePlan(month, before, zone, events, files)


def prune(connection: Connection, plan: PrunePlan) -> None:
    with sole_writer(connection):
        update_derived(connection)  # the totals must be whole first
        if plan.events:
            with connection.transaction():
                for area in AREAS:
                    import_module(area).prune(connection, plan.before)
                _drop_events(connection, plan.before)
                connection.execute(
                    "INSERT INTO prunings (before) VALUES (%s) ON CONFLICT DO NOTHING", [plan.before]
                )
            connection.execute("VACUUM (SKIP_LOCKED)")  # until then, deleted rows are still in the files
    for file in plan.files:
        file.path.unlink(missing_ok=True)


def _drop_events(connection: Connection, before: datetime) -> None:
    for month in partition_months(connection):
        table = identifiers(partition_name(month))
        if next_month(month) <= before:
            connection.execute(compose("DROP TABLE {table}", table=table))
            connection.execute("DELETE FROM partitions WHERE month = %s", [month])
        elif month < before:  # a local month and a partition differ by some hours
            gone = connection.execute(
                compose("DELETE FROM {table} WHERE time < %s", table=table), [before]
            ).rowcount
            connection.execute("UPDATE partitions SET events = events - %s WHERE month = %s", [gone, month])
