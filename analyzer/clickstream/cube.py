"""Slices any fact by any of its dimensions, with subtotals.

Dimensions are small and their keys dense, so each is read first and handed back as an array from key to
number. A fact's row then finds its cell by adding a few look-ups, with no join and no text.
"""

from __future__ import annotations

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from math import prod
from typing import TYPE_CHECKING, Any

from psycopg.sql import Placeholder

from analyzer.clickstream.model import (
    COMPUTED_KEYS,
    CONTENT_DIMENSIONS,
    DIMENSIONS,
    FACTS,
    OPTIONAL_KEYS,
    Fact,
)
from analyzer.clickstream.revenue import mixed_currencies, order_currencies
from analyzer.clickstream.selection import NO_PAGE_VIEWS, Selection, readable_path, select
from analyzer.database.sql import Sql, all_of, compose, for_each, identifiers, joined, load_sql, scalar
from analyzer.reports.filters import Filters
from analyzer.reports.table import Column, Table
from collector.cascade.privacy.geography import country_code
from collector.common.errors import FootfallError

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

ALL = "(all)"  # in a row of subtotals
NONE = "(none)"
MAX_DIMENSIONS = 6
# What brings each column that the facts do not have themselves.
_JOINS = {
    "first_day": "LEFT JOIN (SELECT visitor, first_seen FROM visitors) AS firsts USING (visitor)",
    "group_name": "JOIN (SELECT id AS profile_id, group_name FROM profiles) AS groups USING (profile_id)",
    "label_id": """LEFT JOIN profile_labels AS labels
        ON labels.profile = fact.profile_id AND labels.month = day - date_part('day', day)::integer + 1""",
}
_CONDITION_END = re.compile(r'"[^"]*"|(,)(?=\s*[\w-]+\s*=)')  # a comma before a name, outside quotes
Where = Mapping[str, Sequence[str]]


def cube(
    connection: Connection,
    fact: str | None,
    by: Sequence[str],
    where: Where,
    filters: Filters,
    measures: Sequence[str] = (),
    subtotals: bool = True,
) -> Table:
    """With no `fact`, the first that has these dimensions and measures. Values in `where` ignore case.

    `filters.top` keeps that many values of each dimension under each value of the one before. Dates and
    times are never cut, and subtotals count what is left out.
    """
    if len(by) > MAX_DIMENSIONS or len(set(by)) < len(by):
        raise FootfallError(f"--by takes up to {MAX_DIMENSIONS} dimensions, each once")
    fact = choose_fact(fact, [*by, *where], measures)
    content = [name for name in [*by, *where] if name in CONTENT_DIMENSIONS]
    if content and (filters.group or "group" in [*by, *where]):
        raise FootfallError(
            f"{content[0]} does not go with a group, as it could show what one person looked at; "
            "the reports pages, paths, products, channels and campaigns take --group"
        )
    chosen = FACTS[fact]
    measures = list(dict.fromkeys(measures)) or [name for name, m in chosen.measures.items() if m.default]
    selection = select(connection, filters)
    grid = _grid(connection, by, where)
    notes = []
    totals = {name: compose(chosen.measures[name].total) for name in measures}
    if "revenue" in measures:
        currencies = order_currencies(connection, selection)
        if "currency" in where:
            wanted = {text.strip().casefold() for text in where["currency"]}
            currencies = [code for code in currencies if (code or NONE).casefold() in wanted]
        if len(currencies) > 1:
            totals["revenue"] = _in_one_currency(totals["revenue"], by)
            notes.append(
                mixed_currencies(currencies, "Put currency first in --by, or choose one with --where.")
            )
    parts = [part for part in chosen.parts if any(f"({part})" in chosen.measures[m].total for m in measures)]
    query = _query_parts(chosen, grid, list(totals.values()), parts, selection, "visitors" in measures)
    cells: dict[str, Any] = {f"cells_of_{key}": array for key, array in grid.cells.items()}
    found = selection.rows(connection, load_sql(__file__, "cube"), parts=query, **cells)
    rows = _arranged(found, by, grid, filters.top, subtotals) if len(found) > 1 or not by else []
    if rows and len(rows) < sum(subtotals or None not in row[: len(by)] for row in found):
        notes.append(f"Each level shows its top {filters.top:,}. --top gives more, and --top 0 all.")
    if fact in ("sessions", "page_views") and scalar(connection, "SELECT pruned_before()"):
        notes.append("Pruned months are only in --fact daily and in the reports.")
    columns = [*map(Column, by), *(Column(name, chosen.measures[name].kind) for name in measures)]
    table = selection.table(columns, rows, *notes, empty=" ".join(notes) or NO_PAGE_VIEWS)
    return table if rows or not where else replace(table, notes=["Nothing fits these conditions."])


def vocabulary() -> Table:
    """Each dimension and measure, with the facts that have it."""
    rows = [
        (name, "dimension", [fact for fact in FACTS if name in FACTS[fact].dimensions], dimension.finer)
        for name, dimension in DIMENSIONS.items()
    ]
    for name in dict.fromkeys(name for fact in FACTS.values() for name in fact.measures):
        rows.append((name, "measure", [fact for fact in FACTS if name in FACTS[fact].measures], ""))
    return Table([Column("name"), Column("kind"), Column("facts", "list"), Column("drills_to")], rows)


def choose_fact(asked: str | None, dimensions: Sequence[str], measures: Sequence[str]) -> str:
    if asked and asked not in FACTS:
        raise FootfallError(f"there is no fact {asked[:60]!r}; there are {', '.join(FACTS)}")
    for name in dimensions:
        if name not in DIMENSIONS:
            raise FootfallError(f"there is no dimension {name[:60]!r}; there are {', '.join(DIMENSIONS)}")
    lacking = {
        fact: [
            *(name for name in dimensions if name not in FACTS[fact].dimensions),
            *(name[:60] for name in measures if name not in FACTS[fact].measures),
        ]
        for fact in ([asked] if asked else FACTS)
    }
    nearest = min(lacking, key=lambda fact: len(lacking[fact]))
    if lacking[nearest]:
        raise FootfallError(
            f"the fact {nearest} has no {', '.join(lacking[nearest])}; `analyzer cube --list` shows what each has"
        )
    return nearest


def parse_names(texts: Sequence[str]) -> list[str]:
    return [name.lower().replace("-", "_") for text in texts for name in text.replace(",", " ").split()]


def parse_where(texts: Sequence[str]) -> dict[str, list[str]]:
    """Each text is `country=CN`, `country=CN,KR`, `country=CN,device=mobile` or `city="Washington, DC"`."""
    where: dict[str, list[str]] = {}
    for name, text in chain.from_iterable(map(split_conditions, texts)):
        values = next(csv.reader([text.replace("\n", " ").replace("\r", " ")], skipinitialspace=True), [""])
        if '"' not in text:
            values.append(text)  # it may be one value with a comma
        if name == "country":
            values += filter(None, [country_code(value.strip()) for value in values])
        if name in ("country", "province", "city") and "unknown" in (v.strip().lower() for v in values):
            values.append(NONE)
        where.setdefault(name, []).extend(dict.fromkeys(values))
    return where


def split_conditions(text: str) -> list[tuple[str, str]]:
    """Each dimension's name, with its values as they were written."""
    cuts = [found.start() for found in _CONDITION_END.finditer(text) if found[1]]
    conditions = []
    for start, end in zip([-1, *cuts], [*cuts, len(text)], strict=True):
        name, equals, values = text[start + 1 : end].partition("=")
        if not equals or "\0" in values:
            raise FootfallError(f"a condition is written as country=CN, not {text[start + 1 : end][:60]!r}")
        conditions.append(("".join(parse_names([name])), values))
    return conditions


def condition_text(name: str, value: str) -> str:
    """What `parse_where` reads as this one value."""
    quoted = '"' + value.replace('"', '""') + '"'
    return name + "=" + (quoted if "," in value or '"' in value else value)


def drilled(by: Sequence[str], into: Where) -> list[str]:
    """`by`, with each dimension of `into` giving way to the next finer one."""
    names = [*by, *(name for name in into if name not in by)]
    for name in into:
        if name in DIMENSIONS and not DIMENSIONS[name].finer:
            raise FootfallError(f"nothing lies below {name}; use --where, and --by another dimension")
    return list(dict.fromkeys(DIMENSIONS[n].finer if n in into and n in DIMENSIONS else n for n in names))


@dataclass(frozen=True)
class _Grid:
    """A cell's number has a digit for each dimension: the place of its value."""

    values: list[list[str]]  # of each dimension, in order
    strides: list[int]  # what a step in each digit is worth
    cells: dict[str, str]  # for each key, an SQL array of what it adds to the number, or -1 if it is left out
    tested: set[str]  # the keys that can be left out


def _grid(connection: Connection, by: Sequence[str], where: Where) -> _Grid:
    members = {name: _members(connection, name) for name in dict.fromkeys([*by, *where])}
    values = [list(dict.fromkeys(members[name].values())) for name in by]
    strides = [prod(len(inner) or 1 for inner in values[place + 1 :]) for place in range(len(by))]
    if prod(map(len, values)) >= 1 << 63:
        raise FootfallError("these dimensions have too many combinations; leave one out of --by")
    adds: dict[str, dict[int, int]] = {}
    for name, own, stride in zip(by, values, strides, strict=True):
        worth = {value: place * stride for place, value in enumerate(own)}
        earlier = adds.get(DIMENSIONS[name].key, {})
        adds[DIMENSIONS[name].key] = {
            id: earlier.get(id, 0) + worth[value] for id, value in members[name].items()
        }
    for name, texts in where.items():
        wanted = {text.strip().casefold() for text in texts}
        earlier = adds.get(DIMENSIONS[name].key, dict.fromkeys(members[name], 0))
        adds[DIMENSIONS[name].key] = {
            id: earlier[id]
            for id, value in members[name].items()
            if id in earlier and value.casefold() in wanted
        }
    cells = {key: _sql_array(numbers) for key, numbers in adds.items()}
    return _Grid(values, strides, cells, {DIMENSIONS[name].key for name in where})


def _members(connection: Connection, name: str) -> dict[int, str]:
    """The dimension's value for each key, in the order of the values."""
    dimension = DIMENSIONS[name]
    query = compose(
        "SELECT id, {value} FROM {table} AS members ORDER BY {order}",
        value=compose(dimension.value),
        table=compose(dimension.table),
        order=compose(dimension.order or "id"),
    )
    found = connection.execute(query, binary=True).fetchall()
    if dimension.table == "pages":
        found = [(id, readable_path(path or "")) for id, path in found]
    return {id: value or NONE for id, value in found + [(0, NONE)] * (dimension.key in OPTIONAL_KEYS)}


def _sql_array(numbers: dict[int, int]) -> str:
    first, last = min(numbers, default=0), max(numbers, default=0)
    return f"[{first}:{last}]={{{','.join([str(numbers.get(id, -1)) for id in range(first, last + 1)])}}}"


def _query_parts(
    fact: Fact, grid: _Grid, totals: Sequence[Sql], parts: Sequence[str], selection: Selection, visitors: bool
) -> dict[str, Sql]:
    """What sql/cube.sql leaves open. `parts` are those of the fact that the `totals` add up."""
    keys = ["cell", "visitor"] if visitors else ["cell"]
    lookups = {
        key: compose(
            "({cells}::bigint[])[{key}]",
            cells=Placeholder(f"cells_of_{key}"),
            key=compose(COMPUTED_KEYS.get(key, key)),
        )
        for key in grid.cells
    }
    conditions = [selection.where()]
    conditions += [compose("{lookup} >= 0", lookup=lookups[key]) for key in grid.tested]
    needed = {*lookups, *(["group_name"] if selection.group and "profile_id" in fact.keys else [])}
    cell = joined(" + ", list(lookups.values()) or [compose("0")])
    digits = [_digit(place) for place in range(len(grid.strides))]
    sums = [
        compose("cell / {stride} %% {size} AS {digit}", stride=stride, size=len(values) or 1, digit=digit)
        for digit, stride, values in zip(digits, grid.strides, grid.values, strict=True)
    ]
    return {
        "names": identifiers(*keys, *parts),
        "values": joined(", ", [cell, *map(identifiers, keys[1:]), *(compose(fact.parts[p]) for p in parts)]),
        "fact": compose(fact.table),
        "joins": compose(" ".join(join for column, join in _JOINS.items() if column in needed)),
        "conditions": all_of(conditions),
        "keys": identifiers(*keys),
        "sums": joined(
            ", ", [*sums, identifiers(*keys), *(for_each("sum({name}) AS {name}", [p]) for p in parts)]
        ),
        "totals": joined(", ", [*digits, *totals]),
        "levels": compose("ROLLUP ({digits})" if digits else "()", digits=joined(", ", digits)),
    }


def _digit(place: int) -> Sql:
    return identifiers(f"digit_{place}")


def _in_one_currency(total: Sql, by: Sequence[str]) -> Sql:
    """Revenue is shown only in the rows that name their currency."""
    named = compose("{digit} IS NOT NULL", digit=_digit(by.index("currency"))) if "currency" in by else False
    return compose("CASE WHEN {named} THEN {total} END", named=named, total=total)


def _arranged(
    found: list[Any], by: Sequence[str], grid: _Grid, top: int | None, subtotals: bool
) -> list[tuple[Any, ...]]:
    """Each subtotal follows its rows. `found` has digits, which are None in subtotals, and then measures."""
    width = len(by)
    below: dict[tuple[int, ...], list[Any]] = {}
    for row in found:
        path = row[:width]
        if path and path[0] is not None:
            below.setdefault(path[: (*path, None).index(None) - 1], []).append(row)
    rows: list[tuple[Any, ...]] = []

    def add(row: Any, depth: int) -> None:
        if depth < width:
            children, values = below.get(row[:depth], []), grid.values[depth]
            if DIMENSIONS[by[depth]].order:
                children.sort(key=lambda child: child[depth])
            else:
                children = sorted(children, key=lambda child: (-(child[width] or 0), values[child[depth]]))[
                    :top
                ]
            for child in children:
                add(child, depth + 1)
        if subtotals or depth == width:
            labels = (grid.values[place][row[place]] if place < depth else ALL for place in range(width))
            rows.append((*labels, *row[width:]))

    add(next(row for row in found if not by or row[0] is None), 0)
    return rows
