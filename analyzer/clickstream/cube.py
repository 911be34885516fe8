"""Slices any fact by any of its dimensions, with subtotals.

The facts are first added up by small numbers, one for each combination of a dimension's wanted values.
Names are joined to the few rows that result.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from analyzer.clickstream.model import DIMENSIONS, FACTS, OPTIONAL_KEYS, Fact
from analyzer.clickstream.selection import Selection, select, website_groups
from analyzer.database.sql import scalar
from analyzer.reports.filters import Filters
from analyzer.reports.table import Column, Table
from collector.errors import FootfallError

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

ALL = "(all)"  # in a row of subtotals
NONE = "(none)"
MAX_DIMENSIONS = 6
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
    chosen = FACTS[fact]
    measures = list(dict.fromkeys(measures)) or [name for name, m in chosen.measures.items() if m.default]
    selection = select(connection, filters)
    parameters: dict[str, Any] = {f"is_{name}": _spellings(values) for name, values in where.items()}
    if "group" in (*by, *where):
        parameters["named_groups"] = [
            name for name, label in website_groups(connection, filters).items() if name == label
        ]
    with connection.transaction():
        # Freshly loaded facts have no statistics, and a loop over them would never end.
        connection.execute("SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off")
        found = selection.rows(connection, _query(chosen, by, where, measures, selection), **parameters)
        connection.execute("RESET enable_nestloop; RESET enable_mergejoin")
    rows = _arranged(found, by, filters.top, subtotals) if len(found) > 1 or not by else []
    notes = []
    if rows and len(rows) < sum(subtotals or None not in row[: len(by)] for row in found):
        notes.append(f"Each level shows its top {filters.top:,}. --top gives more, and --top 0 all.")
    if fact in ("sessions", "page_views") and scalar(connection, "SELECT pruned_before()"):
        notes.append("Pruned months are only in --fact daily and in the reports.")
    columns = [*map(Column, by), *(Column(name, chosen.measures[name].kind) for name in measures)]
    table = selection.table(columns, rows, *notes)
    return table if rows or not where else replace(table, notes=["Nothing fits these conditions."])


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
    """Each text is `country=CN`, `country=CN,KR` or `country=CN,device=mobile`."""
    where: dict[str, list[str]] = {}
    for text in texts:
        for condition in re.split(r",\s*(?=[\w-]+\s*=)", text):
            name, equals, values = condition.partition("=")
            if not equals or "\0" in values:
                raise FootfallError(f"a condition is written as country=CN, not {condition[:60]!r}")
            # A value may itself hold a comma.
            where.setdefault("".join(parse_names([name])), []).extend({values, *values.split(",")})
    return where


def drilled(by: Sequence[str], into: Where) -> list[str]:
    """`by`, with each dimension of `into` giving way to the next finer one."""
    names = [*by, *(name for name in into if name not in by)]
    for name in into:
        if name in DIMENSIONS and not DIMENSIONS[name].finer:
            raise FootfallError(f"nothing lies below {name}; use --where, and --by another dimension")
    return list(dict.fromkeys(DIMENSIONS[n].finer if n in into and n in DIMENSIONS else n for n in names))


def _spellings(values: Sequence[str]) -> list[str]:
    return ["" if value == NONE else value.strip() for value in values]


def _query(fact: Fact, by: Sequence[str], where: Where, measures: Sequence[str], selection: Selection) -> str:
    totals = [fact.measures[name].total for name in measures]
    parts = [
        f"{sql} AS {part}"
        for part, sql in fact.parts.items()
        if any(f"({part})" in total for total in totals)
    ]
    conditions = [selection.where("fact.day", grouped="profile_id" not in fact.keys)]
    if selection.filters.group and "profile_id" in fact.keys:
        conditions.append(
            "profile_id = ANY(ARRAY(SELECT id FROM profiles WHERE group_name = ANY(%(groups)s::text[])))"
        )
    classes, fact_joins, label_joins = ["fact.visitor"] if "visitors" in measures else [], [], []
    for key in dict.fromkeys(DIMENSIONS[name].key for name in (*by, *where)):
        shown, tested = ([name for name in names if DIMENSIONS[name].key == key] for names in (by, where))
        members = _members(shown, tested)
        outer = key in OPTIONAL_KEYS and all("" in _spellings(where[name]) for name in tested)
        fact_joins.append(f"{'LEFT ' * outer}JOIN ({members}) AS of_{key} ON of_{key}.id = fact.{key}")
        if outer and tested:
            conditions.append(f"(fact.{key} IS NULL OR of_{key}.id IS NOT NULL)")
        if shown:
            classes.append(f"of_{key}.class AS class_{key}")
            label_joins.append(f"LEFT JOIN ({members}) AS of_{key} ON of_{key}.id = class_{key}")
    labels = [f"coalesce(of_{DIMENSIONS[name].key}.{name}_value, '')" for name in by]
    orders = [f"min({name}_order)" if DIMENSIONS[name].order else "NULL" for name in by]
    return f"""
        SELECT {", ".join([*labels, *orders, *totals])}
        FROM (
            SELECT {", ".join([*classes, *parts])}
            FROM {fact.table} AS fact {" ".join(fact_joins)}
            WHERE {" AND ".join(conditions)}
            GROUP BY {", ".join(str(n + 1) for n in range(len(classes))) or "()"}
        ) AS sums {" ".join(label_joins)}
        GROUP BY {f"ROLLUP ({', '.join(labels)})" if by else "()"}
        ORDER BY {f"grouping({', '.join(labels)}) DESC" if by else "1"}"""


def _members(shown: Sequence[str], tested: Sequence[str]) -> str:
    """The rows of one dimension table that pass the tests. Those that show alike share a `class`."""
    columns = ["id"]
    if shown:
        values = [f'({DIMENSIONS[name].value}) COLLATE "C"' for name in shown]
        columns.append(f"min(id) OVER (PARTITION BY {', '.join(values)}) AS class")
        columns += [f"{value} AS {name}_value" for name, value in zip(shown, values, strict=True)]
        columns += [f"{DIMENSIONS[name].order} AS {name}_order" for name in shown if DIMENSIONS[name].order]
    tests = [
        f"""lower(coalesce({DIMENSIONS[name].value}, '') COLLATE "C") =
            ANY(ARRAY(SELECT lower(wanted COLLATE "C") FROM unnest(%(is_{name})s::text[]) AS wanted))"""
        for name in tested
    ]
    table = DIMENSIONS[[*shown, *tested][0]].table
    return f"SELECT {', '.join(columns)} FROM {table} AS dimension WHERE {' AND '.join(tests) or 'true'}"


def _arranged(found: list[Any], by: Sequence[str], top: int | None, subtotals: bool) -> list[tuple[Any, ...]]:
    """Each subtotal follows its rows. `found` has labels, then orders, then measures, and the total first."""
    width = len(by)
    below: dict[tuple[str, ...], list[Any]] = {}
    for row in found[1:]:
        path = tuple(label for label in row[:width] if label is not None)
        below.setdefault(path[:-1], []).append(row)
    rows: list[tuple[Any, ...]] = []

    def add(row: Any, depth: int) -> None:
        if depth < width:
            children = below.get(row[:depth], [])
            if DIMENSIONS[by[depth]].order:
                children.sort(key=lambda child: (child[width + depth] is None, child[width + depth]))
            else:
                children = sorted(children, key=lambda child: (-(child[2 * width] or 0), child[depth]))[:top]
            for child in children:
                add(child, depth + 1)
        if subtotals or depth == width:
            rows.append(
                (*(ALL if label is None else label or NONE for label in row[:width]), *row[2 * width :])
            )

    add(found[0], 0)
    return rows
