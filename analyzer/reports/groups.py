"""What may be shown of a group of visitors. docs/privacy.md says why.

1. Which groups are named is settled for each month from all of its visitors, and kept in `group_labels`. Every
   report and view reads that table, so no filter or range of days changes the answer.
2. Under a group, a query, title, item, page, campaign or referrer is listed only if enough of the group's visitors
   share it. Rows of totals carry a 16-bit tag of each person for this. Equal tags can make people seem fewer,
   and never more.

The platforms and one's own websites are settled apart: their figures are never added up, and five people on the
website do not hide a group's only reader of journals.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from typing import TYPE_CHECKING, Literal, NamedTuple

from analyzer.database.sql import Sql, any_of, compose, identifiers
from analyzer.reports.periods import next_month

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from analyzer.database.connection import Connection
    from analyzer.database.packed import Integers
    from analyzer.reports.filters import Filters

SMALLEST_GROUP = 5  # people; the figures of fewer would be somebody's own
OTHER = "other"
NO_GROUP = "(none)"  # those who are in no group; stored as ''
Audience = Literal["platforms", "websites"]
_TAG_BITS = 16


class Members(NamedTuple):
    """Some of a group's visitors on one day, as packed 64-bit hashes."""

    day: date
    group: str
    visitors: bytes
    session_addresses: bytes = b""  # of those who are known only by a session's id


def _people(members: Iterable[Members]) -> int:
    """How many there surely are. One person has a new session each day, and often a new address too."""
    visitors: set[int] = set()
    addresses: dict[date, set[int]] = {}
    for some in members:
        visitors.update(memoryview(some.visitors).cast("q"))
        addresses.setdefault(some.day, set()).update(memoryview(some.session_addresses).cast("q"))
    return max([len(visitors), *map(len, addresses.values())])


def labels_of(members: Iterable[Members]) -> dict[str, str]:
    """The name to show for each group of one month."""
    groups: dict[str, list[Members]] = {}
    for some in members:
        groups.setdefault(some.group, []).append(some)
    if list(groups) == [""]:  # its figures are the totals, which anybody may see
        return {"": NO_GROUP}
    sizes = {group: _people(its) for group, its in groups.items()}
    folded = {group for group, size in sizes.items() if size < SMALLEST_GROUP}
    # The total less the named groups is the rest, so the rest must be large enough too.
    if folded and _people(some for group in folded for some in groups[group]) < SMALLEST_GROUP:
        folded.update(sorted(groups.keys() - folded, key=lambda group: (sizes[group], group))[:1])
    return {group: OTHER if group in folded else group or NO_GROUP for group in groups}


def settle_month(connection: Connection, audience: Audience, month: date, members: Iterable[Members]) -> None:
    """`members` are all of that month's."""
    labels = labels_of(members)
    connection.execute("DELETE FROM group_labels WHERE audience = %s AND month = %s", [audience, month])
    connection.execute(
        """INSERT INTO group_labels (audience, month, group_name, label)
        SELECT %s, %s, * FROM unnest(%s::text[], %s::text[])""",
        [audience, month, list(labels), list(labels.values())],
    )


def unsettle(connection: Connection, audience: Audience) -> None:
    """Before everything is derived again. Pruned months keep their labels."""
    connection.execute(
        """DELETE FROM group_labels WHERE audience = %s
        AND month >= coalesce(pruned_before() AT TIME ZONE local_zone(), '-infinity')""",
        [audience],
    )


@dataclass(frozen=True)
class Group:
    """What --group chooses."""

    months: Mapping[date, Collection[str]]  # the stored groups that show under this name, in order of month
    notes: tuple[str, ...] = ()

    def where(self, day: str) -> Sql:
        """A condition on `group_name` and on this column of local days or times."""
        runs = []
        for groups, same in groupby(self.months, self.months.__getitem__):
            months = list(same)
            run = "{day} >= {start} AND {day} < {end} AND group_name = ANY({groups}::text[])"
            bounds = {"start": months[0], "end": next_month(months[-1])}
            runs += [compose(run, day=identifiers(day), groups=sorted(groups), **bounds)] if groups else []
        every = sorted({group for groups in self.months.values() for group in groups})  # for an index
        return compose("(group_name = ANY({every}::text[]) AND {runs})", every=every, runs=any_of(runs))


def chosen_group(connection: Connection, filters: Filters, audience: Audience) -> Group | None:
    """A group that is folded gives the same answer as one that does not exist."""
    if not filters.group:
        return None
    found = _labels(connection, filters, audience)
    names = sorted({label for _, _, label in found if label.casefold() == filters.group.casefold()})
    name = filters.group if filters.group in names else next(iter(names), None)
    months: dict[date, set[str]] = {}
    for month, group, label in found:
        months.setdefault(month, set()).update([group] if label == name else [])
    missing = [f"{month:%Y-%m}" for month, groups in months.items() if not groups]
    notes = []
    if name is None and filters.group.casefold() != OTHER:
        notes.append(f"No group called {filters.group[:60]!r} is named in these months. {_RULE}")
    elif missing and name not in (None, OTHER):
        notes.append(f"{name} is not named in {', '.join(missing)}, so any use then is left out. {_RULE}")
    return Group(months, tuple(notes))


_RULE = (
    f'Each month, groups of fewer than {SMALLEST_GROUP} people are counted together as "{OTHER}", '
    f'and so is the next smallest if "{OTHER}" would have fewer.'
)


def _labels(connection: Connection, filters: Filters, audience: Audience) -> list[tuple[date, str, str]]:
    query = """SELECT month, group_name, label FROM group_labels
        WHERE audience = %s AND month BETWEEN %s AND %s ORDER BY month"""
    first = (filters.first_day or date.min).replace(day=1)
    return connection.execute(query, [audience, first, filters.last_day or date.max]).fetchall()


def label_of(audience: Audience, day: str) -> Sql:
    """What a row's `group_name` is shown as, by this column of local days or times."""
    lookup = """coalesce((
        SELECT label FROM (SELECT audience, month, group_name AS stored, label FROM group_labels) AS labels
        WHERE audience = {audience} AND month = date_trunc('month', {day}::timestamp)::date AND stored = group_name
    ), {other})"""
    return compose(lookup, audience=audience, day=identifiers(day), other=OTHER)


def folding_notes(connection: Connection, filters: Filters, audience: Audience) -> list[str]:
    """For a report with a row for each group."""
    found = _labels(connection, filters, audience)
    if found and not any(group for _, group, _ in found):
        return ["No record has a group. The collector takes them from the log, a list or address ranges."]
    if all(label != OTHER for _, _, label in found):
        return []
    several = found[0][0] != found[-1][0]
    return [_RULE + " A group's row leaves out the months in which it is not named." * several]


def group_names(connection: Connection) -> list[str]:
    """Those that --group can be given."""
    found = connection.execute("SELECT DISTINCT label FROM group_labels WHERE label <> %s", [NO_GROUP])
    return sorted((label for (label,) in found), key=str.casefold)


def shared_keys(uses: Iterable[tuple[Integers, Integers]]) -> NDArray[np.int64]:
    """The keys that enough people used. Each pair has keys of up to 47 bits and, for each, its person's tag."""
    import numpy as np  # the usage reports start without it

    from analyzer.database.packed import sorted_distinct

    mask = (1 << _TAG_BITS) - 1
    pairs = np.concatenate([np.empty(0, np.int64), *(keys << _TAG_BITS | tags & mask for keys, tags in uses)])
    known = sorted_distinct(pairs[pairs & mask != 0])  # tag 0 is nobody's
    keys, people = np.unique(known >> _TAG_BITS, return_counts=True)
    return keys[people >= SMALLEST_GROUP]


def sharing_rule(subject: str) -> str:
    """`subject` is "an item" or the like."""
    return (
        f"Under a group, {subject} is listed only if {SMALLEST_GROUP} of its visitors share it, "
        "in months that are not pruned."
    )


def unlisted_note(count: int, what: str, subject: str) -> list[str]:
    """The one total of what a ranking leaves out under a group."""
    return [f"{sharing_rule(subject)} The group's {what} that are not listed: {count:,}."] if count else []
