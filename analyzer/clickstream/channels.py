"""The channel and promotion of a way of arriving. The rules are data, in channels.toml."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

CHANNELS = ("direct", "search", "social", "AI assistant", "email", "paid", "referral", "unknown")
_COUNTRY_ENDING = re.compile(r"\.(?:com?\.)?(?:com|[a-z]{2})$")
_MOBILE_OR_REDIRECT = re.compile(r"^(?:www\d?|m|l|lm|out)\.(?=.+\.)")
# As Google Analytics writes that there is none.
_NO_TAG = frozenset({"direct", "(direct)", "(none)", "(not set)", "(organic)", "(referral)"})
_LONGEST_NAME = 200  # characters; three of them must fit a key of an index


class Arrival(NamedTuple):
    unseen: bool  # a total or an order, of which no referrer is on record: with no tags it is not "direct"
    referrer: str  # an outside host
    engine: str
    campaign: str
    source: str
    medium: str


def channel_of(arrival: Arrival) -> tuple[str, str]:
    """The channel and the referring site. A tag says more than a referrer, which says more than a source."""
    _, source, medium = promotion_of(arrival)
    site = _MOBILE_OR_REDIRECT.sub("", arrival.referrer.lower() or source)[:_LONGEST_NAME]
    channel = (
        _rules("mediums").get(re.sub("[-_ ]", "", medium))
        or _listed(site)
        or ("search" if arrival.engine else None)
        or _listed(source)
    )
    if channel:
        return channel, site
    if site:
        return "referral", site
    unknown = medium or (arrival.unseen and arrival.source.lower() not in ("(direct)", "direct"))
    return "unknown" if unknown else "direct", ""


def promotion_of(arrival: Arrival) -> tuple[str, str, str]:
    tags = (tag.strip().lower() for tag in (arrival.campaign, arrival.source, arrival.medium))
    campaign, source, medium = ("" if tag in _NO_TAG else tag[:_LONGEST_NAME] for tag in tags)
    return campaign, source, medium


def _listed(host: str) -> str | None:
    if "." not in host:
        return _rules("sources").get(host)
    sites = _rules("sites")
    while "." in host:
        if channel := sites.get(host) or sites.get(_COUNTRY_ENDING.sub(".*", host)):
            return channel
        host = host.partition(".")[2]
    return None


@cache
def _rules(kind: str) -> dict[str, str]:
    channels = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: channel for channel, lists in channels.items() for name in lists.get(kind, ())}


def channel_ids(connection: Connection, channels: Iterable[tuple[str, str]]) -> list[int]:
    return _ids(connection, "channels", ("channel", "referrer"), list(channels))


def promotion_ids(connection: Connection, arrivals: Iterable[Arrival]) -> list[int]:
    return _ids(
        connection, "promotions", ("campaign", "source", "medium"), [promotion_of(a) for a in arrivals]
    )


def _ids(
    connection: Connection, table: str, columns: Sequence[str], rows: Sequence[tuple[str, ...]]
) -> list[int]:
    """The id of each row in a dimension, which gains those that it lacks."""
    if not rows:
        return []
    names, arrays = ", ".join(columns), ", ".join(["%b::text[]"] * len(columns))
    values = [list(column) for column in zip(*dict.fromkeys(rows), strict=True)]
    wanted = f"unnest({arrays}) AS wanted ({names})"
    connection.execute(
        f"INSERT INTO {table} ({names}) SELECT * FROM {wanted} EXCEPT SELECT {names} FROM {table}", values
    )
    found = connection.execute(f"SELECT id, {names} FROM {table} JOIN {wanted} USING ({names})", values)
    ids = {row[1:]: row[0] for row in found.fetchall()}
    return [ids[row] for row in rows]
