"""Which rows of different lists are one journal or book. It takes time in step with the number of rows.

An ISSN or ISBN joins any rows. A platform's own id, and then a name, joins only a row that has neither,
and only if it points to one title.
"""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

_PLACEHOLDERS = frozenset(["0000-0000", "9999-9999", "9780000000002"])  # vendors write these for "none"


class Keys(Struct, gc=False):
    platform: str
    issns: Sequence[str]
    isbns: Sequence[str]  # of thirteen digits
    ids: Sequence[str] = ()  # in lower case
    names: Sequence[str] = ()  # as name_key() gives them
    standard: Sequence[str] = ()  # is worked out: the ISSNs or ISBNs that identify it

    def __post_init__(self) -> None:
        keys = self.isbns or self.issns  # a book in a series is not the series
        self.standard = (
            keys if _PLACEHOLDERS.isdisjoint(keys) else [k for k in keys if k not in _PLACEHOLDERS]
        )


def match(rows: Sequence[Keys]) -> list[int]:
    """For each row, the place of the first row that is the same title."""
    parents = list(range(len(rows)))

    def root(place: int) -> int:
        while parents[place] != place:
            parents[place] = parents[parents[place]]
            place = parents[place]
        return place

    def join(one: int, other: int) -> None:
        one, other = root(one), root(other)
        parents[max(one, other)] = min(one, other)

    firsts: dict[tuple[str, str], int] = {}
    bare = []
    for place, row in enumerate(rows):
        if not (standard := row.standard):
            bare.append(place)
        for key in standard:
            if (first := firsts.setdefault((row.platform, key), place)) != place:
                join(first, place)

    for kind in ("ids", "names") if bare else ():
        identified = {root(place) for place in firsts.values()}
        wanted: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
        for place in bare:
            for key in getattr(rows[place], kind) if root(place) not in identified else ():
                wanted[rows[place].platform, key].add(place)
        candidates: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
        for place, row in enumerate(rows):
            for key in getattr(row, kind):
                if (row.platform, key) in wanted and root(place) in identified:
                    candidates[row.platform, key].add(root(place))
        for places in wanted.values():
            for place in places:
                join(min(places), place)
        # Only now, so that a row which points to two titles joins neither, and does not join them.
        targets: defaultdict[int, set[int]] = defaultdict(set)
        for shared, titles in candidates.items():
            targets[root(min(wanted[shared]))] |= titles
        for place, titles in targets.items():
            if len(titles) == 1:
                join(place, *titles)
    for place, parent in enumerate(parents):  # a parent comes first, so its own is settled
        parents[place] = parents[parent]
    return parents
