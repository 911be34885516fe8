"""Cuts hits into sessions, and stores them as rows of `sessions` and `page_views`."""

from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
from numpy.typing import NDArray

from analyzer.clickstream.channels import Arrival, channel_ids, channel_of, dimension_ids, promotion_ids
from analyzer.clickstream.hits import Alike, numbered
from analyzer.clickstream.sessions import NO_GROUP, NO_HIT, NO_PRODUCT, NO_STEP, SECOND, Ids, Sessions
from analyzer.database.columns import Columns, copy_columns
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
    shared = {"visitor": sessions.visitor, **_dimensions(connection, sessions, groups)}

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
    copy_columns(connection, "sessions", _taken(columns, by_day[~is_total[by_day]]))

    is_last = sessions.next_view == NO_HIT
    seconds = _seconds(hits.time[sessions.next_view] - hits.time).clip(0, _LONGEST_VIEW_SECONDS)
    columns = {
        "time": hits.time,
        "event_id": hits.id,
        **_taken({"session_id": ids, "session_day": day[first], **shared}, session),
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
    copy_columns(connection, "page_views", _taken(columns, by_day), _taken(nulls, by_day))
    return {_FIRST_DAY + timedelta(number) for number in set(day[first].tolist())}


def _taken(columns: Columns, rows: NDArray[np.intp]) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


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


def _dimensions(connection: Connection, sessions: Sessions, groups: Sequence[str]) -> Columns:
    """Each session's profile, place, channel and promotion, which are read off its entry."""
    hits, entry = sessions.hits, sessions.entry
    has_no_group = sessions.login_group == NO_GROUP
    names = np.array([b"", *(group.encode() for group in groups)], object)
    entries = {
        "session": np.arange(len(entry), dtype=np.int32),
        "time": hits.time[entry],
        "event_id": hits.id[entry],
        "login_group": names[np.where(has_no_group, -1, sessions.login_group) + 1],
    }
    in_time = np.argsort(entries["time"])  # as the events' index is
    connection.execute(
        "CREATE TEMPORARY TABLE entries (session integer, time timestamptz, event_id uuid, login_group text)"
    )
    copy_columns(connection, "entries", _taken(entries, in_time), {"login_group": has_no_group[in_time]})
    rows = connection.execute(load_sql(__file__, "entries"), binary=True).fetchall()
    connection.execute("DROP TABLE entries")

    row_of = np.empty(len(entry), np.intp)
    row_of[unpacked(b"".join(row[0] for row in rows))] = np.repeat(
        np.arange(len(rows)), [len(row[0]) // 4 for row in rows]
    )
    profiles, places, ways = (
        [row[part] for row in rows] for part in (slice(1, 4), slice(4, 7), slice(7, None))
    )
    numbers = {way: number for number, way in enumerate(dict.fromkeys(ways))}
    arrivals, arrival_of = list(map(Arrival._make, numbers)), [numbers[way] for way in ways]
    ids = {
        "profile_id": dimension_ids(connection, "profiles", ("group_name", "device", "browser"), profiles),
        "geography_id": dimension_ids(connection, "geographies", ("country", "province", "city"), places),
        "channel_id": np.take(channel_ids(connection, map(channel_of, arrivals)), arrival_of),
        "promotion_id": np.take(promotion_ids(connection, arrivals), arrival_of),
    }
    return {name: np.array(each, np.int32)[row_of] for name, each in ids.items()}
