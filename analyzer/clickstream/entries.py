"""A session's profile, place, channel and promotion, which are read off its first view."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from analyzer.clickstream.channels import Arrival, channel_ids, channel_of, dimension_ids, promotion_ids
from analyzer.clickstream.sessions import NO_GROUP, Ids, Sessions
from analyzer.database.columns import Columns, copy_columns, taken
from analyzer.database.connection import Connection
from analyzer.database.packed import unpacked
from analyzer.database.sql import load_sql

_PROFILE, _PLACE, _ARRIVAL = slice(1, 4), slice(4, 7), slice(7, None)  # in a row of entries.sql


def entry_dimensions(connection: Connection, sessions: Sessions, groups: Sequence[str]) -> Columns:
    """The ids of each session. `groups` are the logins' groups, sorted."""
    rows = _described(connection, sessions, groups)
    profiles, places, ways = (
        {row[part]: row[0] for row in rows if row[part.start] is not None}
        for part in (_PROFILE, _PLACE, _ARRIVAL)
    )
    profile_ids = dimension_ids(connection, "profiles", ("group_name", "device", "browser"), list(profiles))
    place_ids = dimension_ids(connection, "geographies", ("country", "province", "city"), list(places))
    arrivals = list(map(Arrival._make, ways))
    return {
        "profile_id": _by_session(profile_ids, profiles),
        "geography_id": _by_session(place_ids, places),
        "channel_id": _by_session(channel_ids(connection, map(channel_of, arrivals)), ways),
        "promotion_id": _by_session(promotion_ids(connection, arrivals), ways),
    }


def _described(connection: Connection, sessions: Sessions, groups: Sequence[str]) -> list[Any]:
    has_no_group = sessions.login_group == NO_GROUP
    names = np.array([b"", *(group.encode() for group in groups)], object)
    entries = {
        "session": np.arange(len(sessions.entry), dtype=np.int32),
        "time": sessions.hits.time[sessions.entry],
        "event_id": sessions.hits.id[sessions.entry],
        "login_group": names[np.where(has_no_group, -1, sessions.login_group) + 1],
    }
    in_time = np.argsort(entries["time"])  # as the events' index is
    connection.execute(
        "CREATE TEMPORARY TABLE entries (session integer, time timestamptz, event_id uuid, login_group text)"
    )
    copy_columns(connection, "entries", taken(entries, in_time), {"login_group": has_no_group[in_time]})
    first, last = connection.execute("SELECT min(time), max(time) FROM entries").fetchall()[0]
    rows = connection.execute(
        load_sql(__file__, "entries"), {"first": first, "last": last}, binary=True
    ).fetchall()
    connection.execute("DROP TABLE entries")
    return rows


def _by_session(ids: Sequence[int], sessions_of: dict[Any, bytes]) -> Ids:
    """`ids` are those of the keys, in order."""
    sessions = unpacked(b"".join(sessions_of.values()))
    found = np.empty(len(sessions), np.int32)
    found[sessions] = np.repeat(ids, [len(packed) // 4 for packed in sessions_of.values()])
    return found
