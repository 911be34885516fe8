"""Gives each normalised query and each term its number."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from struct import pack
from typing import TYPE_CHECKING

from analyzer.database.sql import compose, copy_rows, identifiers, scalar
from analyzer.terms.extract import terms_of_normalised
from analyzer.terms.normalise import fold, simplify

if TYPE_CHECKING:
    from analyzer.database.connection import Connection


def query_ids(connection: Connection, typed: Sequence[str]) -> list[int]:
    """The id of each query as typed. New ones are stored, with their terms."""
    texts: list[str] = []
    traditional: dict[str, str] = {}  # the first in order, so that the order of the files does not matter
    simplified: set[str] = set()
    for query in typed:
        folded = fold(query)
        text = simplify(folded)
        texts.append(text)
        if text == folded:
            simplified.add(text)
        else:
            traditional[text] = min(folded, traditional.get(text, folded))

    ids, new = _numbered(connection, "queries", dict.fromkeys(texts))
    seen_again = [
        (None if text in simplified else traditional[text], ids[text])
        for text in ids.keys() - new
        if not text.isascii()
    ]
    if seen_again:
        connection.execute(
            """UPDATE queries SET spelling = typed
            FROM unnest(%b::text[], %b::integer[]) AS seen (typed, seen_id)
            WHERE id = seen_id AND spelling IS NOT NULL AND (typed IS NULL OR typed < spelling)""",
            [list(column) for column in zip(*seen_again, strict=True)],
        )

    terms = [terms_of_normalised(text) for text in new]
    term_ids, new_terms = _numbered(connection, "terms", {term: None for found in terms for term in found})
    copy_rows(
        connection, "terms", {"id": "int4", "text": "text"}, ((term_ids[term], term) for term in new_terms)
    )
    rows = (
        (
            ids[text],
            text,
            None if text in simplified else traditional[text],
            pack(f">{len(found)}i", *[term_ids[term] for term in found]),
        )
        for text, found in zip(new, terms, strict=True)
    )
    copy_rows(
        connection, "queries", {"id": "int4", "text": "text", "spelling": "text", "term_ids": "bytea"}, rows
    )
    return [ids[text] for text in texts]


def _numbered(connection: Connection, table: str, texts: Collection[str]) -> tuple[dict[str, int], list[str]]:
    """An id for each text, and the texts that the table does not hold yet."""
    # Normalised text holds no line break, and one string travels much faster than an array.
    known = connection.execute(
        compose(
            """SELECT wanted, id FROM unnest(string_to_array(%s, E'\\n')) AS wanted,
        LATERAL (SELECT id FROM {table} WHERE text = wanted LIMIT 1) AS found""",
            table=identifiers(table),
        ),
        ["".join([text + "\n" for text in texts])],
        binary=True,
    )
    ids: dict[str, int] = dict(known.fetchall())
    new = [text for text in texts if text not in ids]
    first = scalar(
        connection, compose("SELECT coalesce(max(id) + 1, 0) FROM {table}", table=identifiers(table))
    )
    ids.update(zip(new, range(first, first + len(new)), strict=True))
    return ids, new
