"""What people search for: whole queries, terms, and the risers."""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import date, timedelta
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from analyzer.database.packed import Integers, sql_array, top_k, unpacked
from analyzer.database.sql import compose, identifiers, load_sql
from analyzer.reports.definition import Report
from analyzer.reports.filters import Filters, Option
from analyzer.reports.groups import unlisted_note
from analyzer.reports.periods import period_label
from analyzer.reports.table import Column, Table, counts
from analyzer.terms.baseline import scopes_by_scale
from analyzer.terms.scopes import KIND, chosen_scopes
from analyzer.terms.tally import Dictionary, tallies
from collector.common.errors import FootfallError

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

_NOTHING = "No searches were found. `collector import` or `replay`, then `analyzer ingest`, loads them."
_TEXTS = {"queries": compose("coalesce(spelling, text)"), "terms": compose("text")}
_MANY_TIES = 2000
_LATE = 1 << 31
_SAMPLE_PERCENT = 1
_EARLY_PART = 20  # the first so many-th of a dictionary is taken to have enough of many ties
_HEADINGS = {"queries": "query", "terms": "term"}
_RECENT_DAYS = 7
_USUAL_DAYS = 28  # at least; whole weeks, so that weekdays weigh alike
_LEAST_TO_TREND = 2


def searches(connection: Connection, filters: Filters) -> Table:
    return _ranking(connection, filters, "queries")


def terms(connection: Connection, filters: Filters) -> Table:
    if filters.options["per_visitor"] or filters.options["visitor"]:
        return _visitors_terms(connection, filters)
    return _ranking(connection, filters, "terms")


def _ranking(connection: Connection, filters: Filters, of: Dictionary) -> Table:
    scopes, notes = chosen_scopes(connection, filters)
    wordless_id = _wordless_id(connection, of)
    rows: list[tuple[Any, ...]] = []
    wordless = unlisted = 0
    places = cache(lambda: _places_in_alphabet(connection, of))
    for tally in tallies(connection, of, filters.first_day, filters.last_day, scopes, filters.by):
        scores = tally.led_nowhere if filters.options["led_nowhere"] else tally.searches
        unseen = tally.ids == wordless_id
        wordless += int(scores[unseen].sum())
        scores[unseen] = 0
        unlisted += int(scores[tally.unshared].sum())
        scores[tally.unshared] = 0
        best = top_k(scores, filters.top)
        if filters.by and filters.top and len(best) > max(_MANY_TIES, filters.top * _EARLY_PART):
            best = _without_late_ties(best, scores[best], places()[tally.ids[best]], filters.top)
        texts = _texts(connection, of, tally.ids[best])
        found = zip(
            scores[best].tolist(),
            texts,
            tally.searches[best].tolist(),
            tally.led_nowhere[best].tolist(),
            strict=True,
        )
        period = (period_label(tally.period, filters.by),) if filters.by else ()
        rows += [
            (*period, *row[1:]) for row in sorted(found, key=lambda row: (-row[0], row[1]))[: filters.top]
        ]
    notes += unlisted_note(unlisted, "searches" if of == "queries" else "uses of terms", f"a {_HEADINGS[of]}")
    if wordless:
        notes.append(f"Searches whose words were not seen, and which are not listed: {wordless:,}.")
    elif not rows and not notes:
        notes.append("No search led nowhere." if filters.options["led_nowhere"] else _NOTHING)
    columns = [Column(_HEADINGS[of]), *counts("searches", "led_nowhere")]
    return Table([Column("period"), *columns] if filters.by else columns, rows, notes)


def _wordless_id(connection: Connection, of: Dictionary) -> int:
    row = connection.execute(
        compose("SELECT id FROM {table} WHERE text = ''", table=identifiers(of))
    ).fetchone()
    return int(row[0]) if row else -1


def _texts(connection: Connection, of: Dictionary, ids: Integers) -> list[str]:
    """`ids` must be in rising order."""
    query = "SELECT {text} FROM {table} WHERE id = ANY(%s::integer[]) ORDER BY id"
    found = connection.execute(compose(query, text=_TEXTS[of], table=identifiers(of)), [sql_array(ids)])
    return [text for (text,) in found.fetchall()]


def _places_in_alphabet(connection: Connection, of: Dictionary) -> Integers:
    """By id: its place if it is among the first, and otherwise _LATE. A sample spares sorting all the texts."""
    query = """SELECT (SELECT max(id) + 1 FROM {table}), string_agg(int4send(id), '' ORDER BY {text}) FROM {table}
        WHERE {text} <= (
            SELECT percentile_disc({share}) WITHIN GROUP (ORDER BY {text}) FROM {table} TABLESAMPLE SYSTEM ({percent})
        )"""
    parts = {
        "text": _TEXTS[of],
        "table": identifiers(of),
        "share": 1 / _EARLY_PART,
        "percent": _SAMPLE_PERCENT,
    }
    [(size, packed)] = connection.execute(compose(query, **parts), binary=True)
    places, ids = np.full(size, _LATE), unpacked(packed)
    places[ids] = np.arange(len(ids))
    return places


def _without_late_ties(best: Integers, scores: Integers, places: Integers, top: int) -> Integers:
    """The alphabet decides among ties, and a day has thousands of queries that were made once."""
    kept = np.lexsort((places, -scores))[:top]
    return best if places[kept[-1]] == _LATE else best[np.sort(kept)]


def trending(connection: Connection, filters: Filters) -> Table:
    of: Dictionary = "terms" if filters.options["terms"] else "queries"
    columns = [
        Column(_HEADINGS[of]),
        Column("searches", "count"),
        Column("expected", "number"),
        Column("score", "number"),
        Column("led_nowhere", "count"),
    ]
    usual_start, start, end = _trend_days(connection, filters)
    scopes, notes = chosen_scopes(
        connection, replace(filters, first_day=min(usual_start, start), last_day=end)
    )
    usual_days = usual_start, start - timedelta(1)
    by_scale = scopes_by_scale(connection, scopes, usual_days, (start, end)) if usual_start < start else {}
    if by_scale.pop(None, None):
        scopes = scopes.among([id for ids in by_scale.values() for id in ids])
        notes.append("Platforms and sites with no records of the earlier days are left out.")
    recent = next(tallies(connection, of, start, end, scopes), None)
    if recent is None:
        return Table(columns, [], notes or [_NOTHING])
    if usual_start >= start:
        return Table(columns, [], [*notes, "A trend needs the searches of at least two days."])

    nowhere = filters.options["led_nowhere"]
    now = recent.led_nowhere if nowhere else recent.searches
    expected = now * 0.0
    for scale, ids in by_scale.items():
        for usual in tallies(connection, of, *usual_days, scopes.among(ids) if len(by_scale) > 1 else scopes):
            expected += usual.searches_for(recent.ids, nowhere) * (scale or 0)
    # Standard deviations of a Poisson count, so that 1 to 3 does not outrank 100 to 200.
    scores = (now - expected) / (expected + 1) ** 0.5
    scores[(now < _LEAST_TO_TREND) | recent.unshared | (recent.ids == _wordless_id(connection, of))] = 0
    best = top_k(scores, filters.top)
    figures = (recent.searches, expected.round(2), scores.round(2), recent.led_nowhere)
    rows = zip(_texts(connection, of, recent.ids[best]), *(f[best].tolist() for f in figures), strict=True)
    notes += unlisted_note(int(now[recent.unshared].sum()), "searches", f"a {_HEADINGS[of]}")
    notes += ["Nothing has risen."] * (not len(best))
    notes.append(f"{start} to {end}, against the rate from {usual_start} to {start - timedelta(1)}.")
    return Table(columns, sorted(rows, key=lambda row: (-row[3], row[0]))[: filters.top], notes)


def _trend_days(connection: Connection, filters: Filters) -> tuple[date, date, date]:
    """The first day of the usual period, and the first and last days of the recent one."""
    first, last = connection.execute("SELECT min(day), max(day) FROM search_columns").fetchall()[0]
    first, last = first or date.today(), last or date.today()
    end = min(filters.last_day or last, last)
    if filters.first_day and filters.first_day > first:
        start = filters.first_day
    else:  # nothing comes before the days asked for, so their end is compared with the rest
        start = end - timedelta(max(min(_RECENT_DAYS, ((end - first).days + 1) // 2), 1) - 1)
    return max(first, start - timedelta(max((end - start).days + 1, _USUAL_DAYS))), start, end


def _visitors_terms(connection: Connection, filters: Filters) -> Table:
    visitor = filters.options["visitor"]
    if visitor and not re.fullmatch("[0-9a-fA-F]{16}", visitor):
        raise FootfallError(f"--visitor must be a pseudonym of 16 hexadecimal digits, not {visitor[:60]!r}")
    if filters.group:
        raise FootfallError(
            "--group does not go with --per-visitor or --visitor: it would say whose terms they are"
        )
    if filters.by:
        raise FootfallError("--by does not go with --per-visitor or --visitor; use --from and --to")
    scopes, notes = chosen_scopes(connection, filters)
    parameters = {
        "first": filters.first_day or date.min,
        "last": filters.last_day or date.max,
        "scopes": scopes.ids,
        "visitor": int.from_bytes(bytes.fromhex(visitor), signed=True) if visitor else None,
        "led_nowhere": bool(filters.options["led_nowhere"]),
        "top": filters.top,
    }
    rows = connection.execute(load_sql(__file__, "visitors_terms"), parameters).fetchall()
    table = Table([Column("visitor"), Column("term"), *counts("searches", "led_nowhere")], rows, notes)
    return table if rows or notes else replace(table, notes=[_NOTHING])


_TAKES = ("from", "to", "platform", "site", "group", "source", "top")
_OPTIONS = (KIND, Option("led_nowhere", "Rank by the searches after which no item was opened.", "flag"))

REPORTS = [
    Report("searches", "The commonest queries.", searches, (*_TAKES, "by"), _OPTIONS, default_top=100),
    Report(
        "terms",
        "The commonest words and quoted phrases in queries.",
        terms,
        (*_TAKES, "by"),
        (
            *_OPTIONS,
            Option("per_visitor", "Each visitor's own terms, those who searched most first.", "flag"),
            Option("visitor", "Only the terms of the visitor with this pseudonym."),
        ),
        default_top=100,
        private_options=("per_visitor", "visitor"),
    ),
    Report(
        "trending",
        "The queries that have risen most against the weeks before.",
        trending,
        _TAKES,
        (*_OPTIONS, Option("terms", "Words and phrases in place of whole queries.", "flag")),
        default_top=25,
    ),
]
