"""A card's list: its first rows, or all of them, which can be searched, sorted and paged through."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, Self

from analyzer.reports.filters import Option
from analyzer.web.labels import LABELLED, label_of

MAX_ROWS = 100_000  # an answer is held in memory; the command line has no limit
PAGE_ROWS = 100
PARAMETERS = ("list", "q", "sort", "page")
Record = Mapping[str, Any]


@dataclass(frozen=True)
class Arrangement:
    """What the URL asks of the one list that it opens."""

    key: str = ""
    search: str = ""
    sort: str = ""  # a column's name, after a minus if it falls
    page: int = 1

    @classmethod
    def of(cls, asked: Mapping[str, str]) -> Self:
        page = Option("page", "", "count").parse(asked.get("page") or "1")
        return cls(asked.get("list", ""), asked.get("q", "").strip(), asked.get("sort", ""), max(page, 1))

    @property
    def rows_needed(self) -> int:
        """Of a ranking. In its own order, the later pages need not be read."""
        return MAX_ROWS if self.search or self.sort else min(self.page * PAGE_ROWS + 1, MAX_ROWS)

    def arranged(self, rows: Sequence[Record]) -> Sequence[Record]:
        """Those that have every word of the search. An unknown value is last in either order."""
        if words := _folded(self.search).split():
            rows = [row for row in rows if all(map(_searched_text(row).__contains__, words))]
        if name := self.sort.removeprefix("-"):
            known = [row for row in rows if row.get(name) is not None]
            is_text = any(isinstance(row[name], str) for row in known)
            key = (lambda row: _order(label_of(name, row[name]))) if is_text else itemgetter(name)
            known.sort(key=key, reverse=name != self.sort)
            rows = [*known, *(row for row in rows if row.get(name) is None)]
        return rows


def _folded(text: str) -> str:
    """Without case and accents."""
    if text.isascii():
        return text.lower()
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


def _searched_text(row: Record) -> str:
    texts = [value for value in row.values() if isinstance(value, str)]
    return _folded(" ".join(texts + [label_of(name, row[name]) for name in LABELLED if row.get(name)]))


def _order(value: Any) -> tuple[int, Any]:
    """Hours are text in the cube, and 9 comes before 10."""
    return (
        (len(value) if value.isdecimal() else MAX_ROWS, _folded(value))
        if isinstance(value, str)
        else (0, value)
    )


@dataclass(frozen=True)
class Listing:
    key: str
    rows: Sequence[Record]  # those to show
    count: int  # of the rows that there are, or that the search finds
    is_cut: bool  # the report may have more still
    opened: Arrangement | None

    @property
    def first(self) -> int:
        return (self.opened.page - 1) * PAGE_ROWS + 1 if self.opened else 1

    @property
    def last(self) -> int:
        return self.first + len(self.rows) - 1

    @property
    def is_at_limit(self) -> bool:
        return self.is_cut and self.opened is not None and self.opened.rows_needed == MAX_ROWS

    def direction(self, column: str) -> str | None:
        """As aria-sort names it."""
        return {column: "ascending", f"-{column}": "descending"}.get(self.opened.sort if self.opened else "")

    def sort_by(self, column: str, numeric: bool) -> str:
        """Numbers start with the largest and text with A, and a second click turns the order round."""
        falls = self.direction(column) == "ascending" if self.direction(column) else numeric
        return "-" * falls + column


def listing(key: str, rows: Sequence[Record], shown: int, is_cut: bool, asked: Arrangement) -> Listing:
    if asked.key != key:
        return Listing(key, rows[:shown], len(rows), is_cut, None)
    rows = asked.arranged(rows)
    page = max(1, min(asked.page, -(-len(rows) // PAGE_ROWS)))
    opened = Arrangement(key, asked.search, asked.sort, page)
    return Listing(key, rows[(page - 1) * PAGE_ROWS : page * PAGE_ROWS], len(rows), is_cut, opened)
