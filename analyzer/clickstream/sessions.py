"""Cuts a website's hits into sessions. docs/warehouse.md gives the rules in words.

A run is one browser's hits up to 30 idle minutes. It is one session, unless another login takes the browser over.
A total of an analytics export is a run and a session by itself. The work is done on arrays, because it takes
over five times as long in window functions.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from analyzer.database.packed import Integers

Flags = NDArray[np.bool_]
Places = NDArray[np.intp]
Ids = NDArray[np.int32]

SECOND = 1_000_000
NO_PRODUCT = 0
NO_STEP = 0
NO_GROUP = np.iinfo(np.int32).max
NO_HIT = -1
_IDLE = 30 * 60 * SECOND


@dataclass(frozen=True)
class Hits:
    """An entry for each page view, total, and step that shows no page."""

    time: Integers  # microseconds from 2000
    id: NDArray[np.bytes_]
    browser: Integers
    visitor: Integers
    site_id: Ids
    page_id: Ids
    product_id: Ids
    views: Ids  # 0 for a step that shows no page
    step: NDArray[np.uint8]  # its position in the table `steps`
    login_group: Ids  # its place among the groups, in order of name
    is_total: Flags
    logged_in: Flags
    from_within: Flags

    def in_order(self) -> Self:
        """Logs give whole seconds. Within one, an arrival from outside comes first, and then the earlier step."""
        keys = (self.step, self.from_within, self.time, self.site_id, self.browser, self.is_total)
        order = np.lexsort(keys)
        # Ids are slow to sort, so they settle only the ties.
        is_new = _changes(*(key[order] for key in keys))
        tied = np.flatnonzero(~(is_new & np.roll(is_new, -1)))
        order[tied] = order[tied][np.lexsort((self.id[order[tied]], np.cumsum(is_new)[tied]))]
        return type(self)(*(getattr(self, field.name)[order] for field in fields(self)))


class Sessions:
    """The sessions of some hits. There is at least one hit."""

    def __init__(self, hits: Hits) -> None:
        self.hits = hits = hits.in_order()
        starts_run = _changes(hits.browser, hits.site_id) | hits.is_total
        starts_run[1:] |= np.diff(hits.time) >= _IDLE
        run = np.cumsum(starts_run) - 1
        logins = np.flatnonzero(hits.logged_in)
        starts_session = starts_run.copy()
        starts_session[logins[_changes(hits.visitor[logins]) & ~_changes(run[logins])]] = True

        # An entry for each hit.
        self.session = session = np.cumsum(starts_session) - 1
        views = np.flatnonzero(hits.views > 0)
        is_first_view = _changes(session[views])
        self.next_view = np.full(len(session), NO_HIT)
        self.next_view[views[:-1]] = np.where(is_first_view[1:], NO_HIT, views[1:])
        self.product_id = np.where(_repeats_a_view(hits, session), NO_PRODUCT, hits.product_id)

        # An entry for each session. One that has only steps enters and exits at its first hit.
        first, last = _bounds(starts_session)
        self.first = first
        self.started, self.ended = hits.time[first], hits.time[last]
        self.run_started, self.run_ended = (hits.time[bound[run[first]]] for bound in _bounds(starts_run))
        self.entry, self.exit = first.copy(), first.copy()
        for hit, bound in zip((self.entry, self.exit), _bounds(is_first_view), strict=True):
            hit[session[views[bound]]] = views[bound]
        self.visitor = np.minimum.reduceat(hits.visitor, first)
        self.visitor[session[logins]] = hits.visitor[logins]
        self.login_group = np.minimum.reduceat(hits.login_group, first)
        self.page_views = np.add.reduceat(hits.views, first, dtype=np.int32)
        self._steps = np.flatnonzero((hits.step != NO_STEP) & _changes(session, hits.step))

    def journeys(self, letters: NDArray[np.uint8]) -> list[bytes]:
        """Each session's steps as their letters, each once where it is repeated at once."""
        text = letters[self.hits.step[self._steps]].tobytes()
        ends = np.bincount(self.session[self._steps], minlength=len(self.started)).cumsum().tolist()
        return [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _changes(*columns: NDArray[np.integer] | Flags) -> Flags:
    """Whether each entry differs from the one before in any column. The first does."""
    changed = np.zeros(len(columns[0]), bool)
    changed[:1] = True
    for column in columns:
        changed[1:] |= column[1:] != column[:-1]
    return changed


def _bounds(is_first: Flags) -> tuple[Places, Places]:
    """The first and the last place of each stretch."""
    return np.flatnonzero(is_first), np.flatnonzero(np.roll(is_first, -1))


def _repeats_a_view(hits: Hits, session: Integers) -> Flags:
    """The steps that only repeat what a view in their session says of a product, and do not count for it again."""
    is_step = hits.views == 0
    chosen = np.flatnonzero((hits.product_id != NO_PRODUCT) & np.isin(session, session[is_step]))
    keys = (hits.product_id, hits.step, session)
    chosen = chosen[np.lexsort([key[chosen] for key in (is_step, *keys)])]
    is_first = _changes(*(key[chosen] for key in keys))
    has_view = ~is_step[chosen[is_first]]  # views sort first
    repeats = np.zeros(len(session), bool)
    repeats[chosen] = is_step[chosen] & has_view[np.cumsum(is_first) - 1]
    return repeats
