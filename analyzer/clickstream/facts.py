"""Cuts hits into sessions, and stores them as rows of `sessions` and `page_views`."""

from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
from numpy.typing import NDArray

from analyzer.clickstream.entries import entry_dimensions
from analyzer.clickstream.hits import Alike, numbered
from analyzer.clickstream.sessions import NO_HIT, NO_PRODUCT, NO_STEP, SECOND, Ids, Sessions
from analyzer.database.columns import Columns, copy_columns, taken
from analyzer.database.connection import Connection
from analyzer.database.packed import Integers, sql_array, unpacked
from analyzer.database.sql import load_sql, scalar
from analyzer.derive.spans import SLOT

_FIRST_DAY = date(2000, 1, 1)
_LONGEST_VIEW_SECONDS = 9 * 3600  # steps can keep a page open for longer than the column holds


def store_sessions(connection: Connection, found: Sequence[Alike], first_id: int) -> set[date]:
    """Returns the days on which they started."""
    groups = sorted({row.login_group for row in found if row.login_group})
    sessions = Sessions(numbered(connection, found, groups))
    hits, session, first = sessions.hits, sessions.session, sessions.first
    letters, payment = _steps(connection)
    day, minute = _local(connection, hits.time)
    ids = first_id + np.arange(len(first))
    is_total = hits.is_total[first]
    shared = {"visitor": sessions.visitor, **entry_dimensions(connection, sessions, groups)}

    columns: Columns = {
        "id": ids,
        **shared,
        "started": sessions.started,
        "run_started": sessions.run_started,
        "run_ended": sessions.run_ended,
        "day": day[first],
        "minute": minute[first],
        "site_id": hits.site_id[first],
        "entry_page_id": hits.page_id[sessions.entry],
        "exit_page_id": hits.page_id[sessions.exit],
        "page_views": sessions.page_views,
        "seconds": _seconds(sessions.ended - sessions.started).astype(np.int32),
        "bounce": sessions.page_views == 1,
        "converted": np.logical_or.reduceat(hits.step == payment, first),
        "steps": np.array(sessions.journeys(letters), object),
    }
    by_day = np.argsort(day[first], kind="stable")  # a day's rows are read and deleted together
    copy_columns(connection, "sessions", taken(columns, by_day[~is_total[by_day]]))

    is_last = sessions.next_view == NO_HIT
    seconds = _seconds(hits.time[sessions.next_view] - hits.time).clip(0, _LONGEST_VIEW_SECONDS)
    columns = {
        "time": hits.time,
        "event_id": hits.id,
        **taken({"session_id": ids, "session_day": day[first], **shared}, session),
        "day": day,
        "minute": minute,
        "site_id": hits.site_id,
        "page_id": hits.page_id,
        "views": hits.views,
        "is_entry": (sessions.entry[session] == np.arange(len(session))) & (hits.views > 0) & ~hits.is_total,
        "step": letters[hits.step],
        "product_id": sessions.product_id,
        "next_page_id": hits.page_id[sessions.next_view],
        "seconds": seconds.astype(np.int16),
    }
    nulls = {
        "session_id": hits.is_total,
        "visitor": hits.is_total,
        "product_id": sessions.product_id == NO_PRODUCT,
        "next_page_id": is_last,
        "seconds": is_last,
    }
    by_day = np.argsort(columns["session_day"], kind="stable")
    copy_columns(connection, "page_views", taken(columns, by_day), taken(nulls, by_day))
    return {_FIRST_DAY + timedelta(number) for number in set(day[first].tolist())}


def _seconds(microseconds: Integers) -> NDArray[np.float64]:
    return np.rint(microseconds / SECOND)


def _steps(connection: Connection) -> tuple[NDArray[np.uint8], int]:
    """The letter of each position, and the position of a payment."""
    steps = connection.execute("SELECT name, position, ascii(letter::text) FROM steps").fetchall()
    letters = np.zeros(256, np.uint8)
    letters[NO_STEP] = scalar(connection, "SELECT ascii(no_step()::text)")
    for _, position, letter in steps:
        letters[position] = letter
    return letters, next(position for name, position, _ in steps if name == "payment")


def _local(connection: Connection, time: Integers) -> tuple[Ids, NDArray[np.int16]]:
    """The day and the minute of the day, in the institution's time zone."""
    seconds = time // SECOND
    slots, slot = np.unique(seconds // SLOT.seconds, return_inverse=True)
    offsets = unpacked(
        scalar(connection, load_sql(__file__, "zone_offsets"), [sql_array(slots * SLOT.seconds)])
    )
    day, minute = np.divmod((seconds + offsets[slot]) // 60, 24 * 60)
    return day.astype(np.int32), minute.astype(np.int16)
