"""What the collectors say of themselves: when they were down or lossy, and what their filters dropped."""

from __future__ import annotations

from typing import TYPE_CHECKING

from analyzer.coverage.logs import log_periods
from analyzer.database.sql import compose, load_sql
from analyzer.health.bounds import bounds
from analyzer.reports.coverage.feeds import COLLECTOR_OVERDUE, FULLY_UP, RETIRED, read_coverage
from analyzer.reports.definition import Report
from analyzer.reports.filters import Filters, Option
from analyzer.reports.periods import period_or_hour
from analyzer.reports.table import Column, Row, Table, counts
from collector.records.funnel import HOST, KEPT, PROTOCOL, UNREADABLE, VERDICTS

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

_SILENCE = {"overdue": COLLECTOR_OVERDUE, "retired": RETIRED}
_DROPPED_SHARE = 0.001
_MIRROR_LOSS = 0.01
_NO_COLLECTOR = "No live collector has reported. Run `collector capture`, then `analyzer ingest`."
_NO_FEED = "No live collector has reported, and no log is loaded, for these days."
_COLLECTOR = Option("collector", "Only this collector, by its name, or this log, by its --source.")


def _lossy(packets: int, dropped: int, mirror_loss: float | None, lost: int) -> bool:
    return lost > 0 or dropped > _DROPPED_SHARE * int(packets + dropped) or (mirror_loss or 0) > _MIRROR_LOSS


def coverage(connection: Connection, filters: Filters) -> Table:
    parameters = bounds(connection, filters) | _SILENCE
    start_of = period_or_hour(filters.by, compose("hour AT TIME ZONE %(zone)s"))
    found = connection.execute(
        compose(load_sql(__file__, "coverage"), period=start_of), parameters
    ).fetchall()
    rows: list[Row] = []
    for (
        period,
        collector,
        up,
        silent,
        packets,
        dropped,
        mirror_loss,
        lost,
        restarts,
        records,
        hidden,
    ) in found:
        if up == 0:
            state = "down"
        elif up < FULLY_UP:
            state = "partial"
        elif restarts or _lossy(packets, dropped, mirror_loss, lost):
            state = "lossy"
        else:
            state = "silent" if silent else "ok"
        rows.append(
            (period, collector, state, up, packets, dropped, mirror_loss, lost, records, "wire", hidden)
        )
    for start, feed, share, records in log_periods(
        connection, read_coverage(connection), filters.by, filters.first_day, filters.last_day
    ):
        name = " ".join(filter(None, [feed.server, feed.site])) or "logs"
        if parameters["collector"] in (None, name, feed.server):
            state = "ok" if share == 1 else "partial" if share else "missing"
            rows.append((start, name, state, share, None, None, None, None, records, feed.source, None))
    any_found = bool(rows)
    rows = [
        (period.date() if filters.by else period, name, state, *rest)
        for period, name, state, *rest in sorted(rows, key=lambda row: (row[0], row[1]))
        if state != "ok" or not filters.options.get("problems")
    ]
    columns = [
        Column("period", "day" if filters.by else "time"),
        Column("collector"),
        Column("state"),
        Column("up", "share"),
        *counts("packets", "dropped"),
        Column("mirror_loss", "share"),
        *counts("lost_records", "records"),
        Column("source"),
        Column("hidden_by_ech", "share", "Hidden by ECH"),
    ]
    notes = []
    if any(row[2] != "ok" for row in rows):
        notes.append(
            "Where the state is not ok, use was undercounted. Down: the collector or its link was off. Missing: no "
            "log arrived. Partial: either, for some of the time. Lossy: packets or records were lost. Silent: an "
            "hour had no web traffic."
        )
    elif not rows:
        notes.append("No collector was down or lossy, and no log is missing." if any_found else _NO_FEED)
    if any(row[-1] for row in rows):
        notes.append(
            "Hidden by ECH: the share of all encrypted connections whose host Encrypted Client Hello hid. "
            "Use of a platform behind it is in no report."
        )
    return Table(columns, rows, notes)


def collectors(connection: Connection, filters: Filters) -> Table:
    found = connection.execute(load_sql(__file__, "collectors"), bounds(connection, filters) | _SILENCE)
    rows = [
        (name, "overdue" if overdue else "lossy" if _lossy(*rest[4:8]) or rest[-1] else "ok", *rest)
        for name, overdue, *rest in found
    ]
    columns = [
        Column("collector"),
        Column("state"),
        Column("interfaces", "list"),
        *(Column(name, "time") for name in ("last_seen", "last_packet", "last_record")),
        *counts("packets", "dropped"),
        Column("mirror_loss", "share"),
        *counts("lost_records", "flows", "backlog_files", "backlog_bytes", "waiting_records"),
    ]
    note = "Packets, drops and losses are those of the 24 hours before it was last seen."
    return Table(columns, rows, [note if rows else _NO_COLLECTOR])


def filter_funnel(connection: Connection, filters: Filters) -> Table:
    parameters = bounds(connection, filters) | {"source": filters.source}
    rows: list[Row] = []
    notes = []
    for unit, by_verdict, sizes, filtered, filtered_bytes, drops in connection.execute(
        load_sql(__file__, "filters"), parameters
    ):
        stages = [("kernel filter", filtered, filtered_bytes)] if filtered else []
        first = PROTOCOL if unit == "packets" or any(by_verdict[PROTOCOL:HOST]) else HOST
        stages += [(VERDICTS[n].replace("_", " "), by_verdict[n], sizes[n]) for n in range(first, KEPT)]
        left = total = by_verdict[KEPT] + sum(stage[1] for stage in stages)
        bytes_left = sizes[KEPT] + sum(stage[2] for stage in stages)
        for name, count, size in stages:
            kept = (left - count) / total if total else None
            rows.append((name, unit, left, left - count, bytes_left, bytes_left - size, kept))
            left, bytes_left = left - count, bytes_left - size
        if filtered:
            notes.append("The kernel filter does most of the work of the protocol, IP and port stages.")
        if by_verdict[UNREADABLE]:
            notes.append(f"Unreadable {unit}, besides these: {by_verdict[UNREADABLE]:,}.")
        if drops:
            notes.append(f"{drops:,} more packets were dropped before the collector could read them.")
    columns = [
        Column("stage"),
        Column("unit"),
        *counts("in", "out", "bytes_in", "bytes_out"),
        Column("kept", "share"),
    ]
    if not rows:
        notes.append(
            "Nothing was read. Run `collector capture`, `replay` or `import`, then `analyzer ingest`."
        )
    return Table(columns, rows, notes)


REPORTS = [
    Report(
        "coverage",
        "When each live collector was down or lossy, and each log missing, by the hour.",
        coverage,
        takes=("from", "to", "by"),
        options=(_COLLECTOR, Option("problems", "Leave out the periods that were ok.", "flag")),
        notes_holes=False,
    ),
    Report(
        "collectors", "How each live collector last stood: drops, loss and backlog.", collectors, takes=()
    ),
    Report(
        "filters",
        "What went into and came out of each of the collector's six filters.",
        filter_funnel,
        takes=("from", "to", "source"),
        options=(_COLLECTOR,),
        notes_holes=False,
    ),
]
