"""Titles with our use and the vendor's, joined with the holdings and with any other list."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from operator import add
from typing import Any, NamedTuple

from msgspec import Struct, field

from analyzer.database.connection import Connection
from analyzer.database.sql import compose, joined, load_sql
from analyzer.library.tracing import tracing_parts
from analyzer.renewal.matching import Keys, match
from analyzer.renewal.months import Month
from analyzer.reports.periods import next_month
from analyzer.usage.scope import Scope
from analyzer.usage.tables import title_rows
from analyzer.vendor.report import DENIALS, REQUESTS
from collector.common.tables import heading_key

# Months are added up in numbered parts of the time, such as the periods of --by.
Parts = Sequence[tuple[Month, int]]
_ISSN_IN_DOI = re.compile(r"issn\)?\.?(\d{4}-\d{3}[\dx])")
_ISBN_IN_DOI = re.compile(r"97[89](?:-?\d){10}")


class Use(NamedTuple):
    requests: int = 0
    unique_requests: int = 0
    denials: int = 0
    investigations: int = 0
    unique_investigations: int = 0  # this and the rest only from vendors
    open: int = 0
    unique_open: int = 0

    def plus(self, other: "Use") -> "Use":
        return Use._make(map(add, self, other))


NO_USE = Use()


class Title(Struct, gc=False):
    keys: Keys
    name: str | None
    data_type: str = ""
    title_id: str | None = None
    holding: int | None = None
    is_free: bool = False
    ours: dict[int, Use] = field(default_factory=dict)  # by part of the time
    vendor: dict[int, Use] = field(default_factory=dict)
    lines: list[Any] = field(default_factory=list)  # of a price list or of costs
    doubt: str | None = None  # why our seeing no use does not show that there was none
    may_have_other_id: bool = False  # under which the vendor lists it

    @property
    def platform(self) -> str:
        return self.keys.platform

    @property
    def kind(self) -> str:
        """COUNTER's data type."""
        return self.data_type or ("Book" if self.keys.isbns else "Journal")

    @property
    def labels(self) -> tuple[str, str | None, str | None]:
        """Its name, ISSN and ISBN."""
        issns, isbns = self.keys.issns, self.keys.isbns
        issn, isbn = issns[0] if issns else None, isbns[0] if isbns else None
        return self.name or isbn or issn or self.title_id or "(no name)", issn, isbn

    @property
    def is_findable(self) -> bool:
        """Whether the vendor's rows of it would have been found."""
        return bool(self.vendor or (self.keys.standard and not self.may_have_other_id))

    def absorb(self, other: "Title") -> None:
        own, its = self.keys, other.keys
        if its.issns != own.issns or its.isbns != own.isbns:
            issns, isbns = _distinct([*own.issns, *its.issns]), _distinct([*own.isbns, *its.isbns])
            self.keys = Keys(own.platform, issns, isbns, own.ids, own.names)
        self.name = self.name or other.name
        self.data_type = (other.data_type if other.vendor else "") or self.data_type or other.data_type
        self.title_id = self.title_id or other.title_id
        if other.holding is not None:  # it is paid for if any package charges for it
            self.is_free = other.is_free and (self.is_free or self.holding is None)
        self.holding = other.holding if self.holding is None else self.holding
        self.lines += other.lines
        for mine, theirs in ((self.ours, other.ours), (self.vendor, other.vendor)):
            for part, use in theirs.items():
                mine[part] = mine[part].plus(use) if part in mine else use


def joined_titles(
    connection: Connection,
    scope: Scope,
    ours: Parts,
    vendor: Parts,
    others: Iterable[Title] = (),
    metrics: Sequence[str] = (*REQUESTS, *DENIALS),
    *,
    held: Iterable[str] = (),
) -> list[Title]:
    """`held` names the platforms whose holdings are wanted too. A title has the first name that any list gives it."""
    titles = [*_held(connection, list(held)), *_ours(connection, scope, ours)]
    listed = list(others)
    by_name = any(title.keys.names and not title.keys.standard for title in (*titles, *listed))
    theirs = list(_vendors(connection, vendor, metrics, by_name))
    sparing = _kinds_with_one_id(theirs)
    titles += [*theirs, *listed]
    found = []
    for place, first in enumerate(match([title.keys for title in titles])):
        if first == place:
            found.append(titles[place])
        else:
            titles[first].absorb(titles[place])
    return _across_formats(found, sparing)


def _kinds_with_one_id(theirs: Sequence[Title]) -> set[tuple[str, str]]:
    """Each platform and kind of title for which the vendor mostly gives the print or the online id, not both."""
    with_one = Counter((title.platform, title.kind) for title in theirs if len(title.keys.standard) < 2)
    with_both = Counter((title.platform, title.kind) for title in theirs if len(title.keys.standard) >= 2)
    return set(with_one - with_both)


def _across_formats(titles: list[Title], sparing: set[tuple[str, str]]) -> list[Title]:
    """One list may have a title's print id and the vendor its online id, which must not pass for no use.

    Two such journals of one name are joined. Books often share a name, and some rows have none: those stay unknown.
    """
    single = [title for title in titles if len(title.keys.standard) == 1]
    if not (sought := [title for title in single if not title.vendor]):
        return titles
    strays: defaultdict[tuple[str, str, str], list[Title]] = defaultdict(list)
    for title in single:
        if title.vendor and title.holding is None:
            strays[title.platform, title.kind, heading_key(title.name or "")].append(title)
    if not strays:
        return titles
    unclaimed = sparing & {key[:2] for key, own in strays.items() if not all(t.ours or t.lines for t in own)}
    joined = set()
    for title in sought:
        if not title.name:
            title.may_have_other_id = (title.platform, title.kind) in unclaimed
        elif same := strays.get((title.platform, title.kind, heading_key(title.name))):
            if title.kind == "Journal" and len(same) == 1:
                same[0].absorb(title)
                joined.add(id(title))
            title.may_have_other_id = True
    return [title for title in titles if id(title) not in joined]


def find_doubts(connection: Connection, scope: Scope, titles: Iterable[Title]) -> None:
    """Sets `doubt` by the rule of `report unused`."""
    if not (asked := list(titles)):
        return
    # Lists go as lines of text, which psycopg sends ten times as fast.
    ids = [title.keys.standard for title in asked]
    columns = {
        "platforms": [title.platform for title in asked],
        "are_books": ["t" if title.kind == "Book" else "f" for title in asked],
        "first_ids": [own[0] if own else "" for own in ids],
        "second_ids": [own[1] if len(own) > 1 else "" for own in ids],
        "holdings": ["" if title.holding is None else str(title.holding) for title in asked],
    }
    query = compose(load_sql(__file__, "doubts"), **tracing_parts(connection, scope))
    values = {name: "\n".join(lines) for name, lines in columns.items()}
    for doubt, places in connection.execute(query, values, binary=True):
        for place in places:
            asked[place - 1].doubt = doubt


def _distinct(keys: list[str]) -> list[str]:
    return keys if len(keys) < 2 else [*dict.fromkeys(keys)]


def _keys(platform: str, issns: str, isbns: str, ids: str | None, names: str | None) -> Keys:
    return Keys(
        platform,
        _distinct(issns.split()) if issns else (),
        _distinct(isbns.split()) if isbns else (),
        ids.split("\n") if ids else (),
        names.split() if names else (),
    )


def _held(connection: Connection, platforms: list[str]) -> list[Title]:
    if not platforms:
        return []
    found = connection.execute(load_sql(__file__, "held_titles"), [platforms], binary=True).fetchall()
    return [
        Title(_keys(platform, issns, isbns, ids, names), name, kind, None, holding, is_free)
        for holding, platform, name, kind, is_free, issns, isbns, ids, names in found
    ]


def _ours(connection: Connection, scope: Scope, parts: Parts) -> Iterable[Title]:
    if not parts:
        return []
    by_month: defaultdict[date, set[tuple[str, int]]] = defaultdict(set)
    for month, part in parts:
        by_month[month.first_day].add((month.platform, part))
    runs: dict[frozenset[tuple[str, int]], int] = {}  # months that are in the same part on every platform
    run_of = [runs.setdefault(frozenset(own), len(runs)) for own in by_month.values()]
    asked = [(platform, run, part) for own, run in runs.items() for platform, part in own]
    values = dict(zip(("platforms", "runs", "parts"), map(list, zip(*asked, strict=True)), strict=True))
    values |= {"months": list(by_month), "run_of": run_of}
    rows = title_rows(
        connection, replace(scope, start=min(by_month), end=next_month(max(by_month))), by="month"
    )
    found = connection.execute(compose(load_sql(__file__, "our_titles"), rows=rows), values, binary=True)
    return [
        Title(
            _keys(platform, issns, isbns, ids, names),
            name,
            kind or "",
            title_id,
            is_free=is_free,
            ours={use[0]: Use(*use[1:]) for use in uses},
        )
        for platform, name, kind, title_id, is_free, issns, isbns, ids, names, uses in found.fetchall()
    ]


def _vendors(connection: Connection, parts: Parts, metrics: Sequence[str], by_name: bool) -> Iterable[Title]:
    if not parts:
        return []
    values = {
        "platforms": [month.platform for month, _ in parts],
        "months": [month.first_day for month, _ in parts],
        "parts": [part for _, part in parts],
        "metrics": list(metrics),
        "by_name": by_name,
    }
    titles: dict[tuple[Any, ...], Title] = {}
    # Spelling the sum out is several times as fast as unnesting each row's months.
    longest = max(Counter((month.platform, part) for month, part in parts).values())
    terms = (compose("coalesce(counts[places[{n}]], 0)::bigint", n=n + 1) for n in range(longest))
    query = compose(load_sql(__file__, "vendor_titles"), sum_of_places=joined(" + ", terms))
    for row in connection.execute(query, values, binary=True).fetchall():
        if (title := titles.get(described := row[:6])) is None:
            platform, name, issns, isbns, doi, own_id, name_key, data_type = row[:8]
            if doi and not isbns:
                isbns = " ".join(_ISBN_IN_DOI.findall(doi)).replace("-", "")
                issns = " ".join([issns, *_ISSN_IN_DOI.findall(doi)]).upper()
            ids = own_id and f"{own_id}\n{own_id.partition(':')[2] or own_id}".lower()
            title = titles[described] = Title(
                _keys(platform, issns, isbns, ids, name_key), name, data_type, own_id
            )
        part, use = row[8], Use._make(row[9:])
        title.vendor[part] = title.vendor[part].plus(use) if part in title.vendor else use
    return titles.values()
