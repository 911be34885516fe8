"""The catalogue in the database."""

from __future__ import annotations

import io
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from analyzer.cities.catalogue import Catalogue, Index, MemoryIndex, Model, WordEntry
from analyzer.cities.guide import Guide
from analyzer.cities.lexicon import lexicon_with
from analyzer.cities.paper_ranking import PaperRanker
from analyzer.cities.ranking import Ranker
from analyzer.cities.suggestions import Matcher, Method
from analyzer.cities.vocabulary import Vocabulary
from analyzer.database.sql import copy_rows, scalar

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

# Raise it with any change to Catalogue, or to how text is cut into sentences and tokens.
INDEX_VERSION = 3
SHIPPED_GUIDES = Path(__file__).with_name("data") / "destinations.jsonl"
SHIPPED_NOTE = (
    "These cities are from the small model-written catalogue that comes with Footfall. "
    "`analyzer cities load` replaces it."
)
_OUTDATED_NOTE = (
    "Another version of Footfall indexed the guides, so each search is slow and ranks by words alone. "
    "Run `analyzer cities load`, with --semantic if you used it, to index them again."
)

_latest: dict[object, tuple[Catalogue, Index | None]] = {}  # by id; a server asks again and again


@dataclass(frozen=True)
class OpenCatalogue:
    catalogue: Catalogue
    index: Index
    notes: list[str]

    def ranker(self, method: Method = "ranked") -> Matcher:
        if method == "paper":
            return PaperRanker(self.catalogue, self.index)
        return Ranker(self.catalogue, self.index)


@dataclass(frozen=True)
class Sources:
    """What a catalogue is built from."""

    guides: Sequence[Guide]
    shipped: bool = False
    own_lexicon: str = ""
    model: Model | None = None

    def build(self) -> tuple[Catalogue, MemoryIndex]:
        from analyzer.cities.indexing import build  # a search of a stored catalogue needs none of it

        return build(self.guides, lexicon_with(self.own_lexicon), self.model)


def shipped_guides() -> list[Guide]:
    return msgspec.json.Decoder(Guide).decode_lines(SHIPPED_GUIDES.read_bytes())


@cache
def shipped_catalogue() -> OpenCatalogue:
    return OpenCatalogue(*Sources(shipped_guides()).build(), [SHIPPED_NOTE])


@contextmanager
def open_catalogue(connection: Connection) -> Iterator[OpenCatalogue]:
    """It only reads. Inside the block, which is a transaction, nobody can replace the catalogue."""
    with connection.transaction():
        row = connection.execute("SELECT id, shipped, index_version FROM city_catalogue").fetchone()
        if row is None:
            yield shipped_catalogue()
            return
        identity, shipped, version = row
        if not (found := _latest.get(identity)):
            if version == INDEX_VERSION:
                summary = connection.execute("SELECT summary FROM city_catalogue", binary=True).fetchall()
                found = _unpacked(summary[0][0]), None
            else:
                found = stored_sources(connection).build()
            _latest.clear()
            _latest[identity] = found
        notes = [SHIPPED_NOTE] * shipped + [_OUTDATED_NOTE] * (version != INDEX_VERSION)
        yield OpenCatalogue(found[0], found[1] or _DatabaseIndex(connection), notes)


def update_index(connection: Connection) -> None:
    """Indexes the guides again if another version did, unless that would take minutes of embedding."""
    outdated = "SELECT true FROM city_catalogue WHERE index_version <> %s AND model_network IS NULL"
    if scalar(connection, outdated, [INDEX_VERSION]):
        sources = stored_sources(connection)
        save(connection, sources, *sources.build())


def whole_catalogue(connection: Connection) -> OpenCatalogue:
    """All in memory, for other processes."""
    with open_catalogue(connection) as opened:
        if not isinstance(index := opened.index, _DatabaseIndex):
            return opened
        entries = _word_entries(
            connection.execute("SELECT word, postings, associations FROM city_words", binary=True)
        )
        texts = [guide.prose() for guide in stored_sources(connection).guides]
        return OpenCatalogue(opened.catalogue, MemoryIndex(entries, texts, index.model()), opened.notes)


def stored_sources(connection: Connection) -> Sources:
    """Without the model."""
    row = connection.execute("SELECT shipped, own_lexicon FROM city_catalogue").fetchone()
    if row is None:
        return Sources(shipped_guides(), shipped=True)
    rows = connection.execute("SELECT city, text, features, aliases, within FROM city_guides ORDER BY number")
    shipped, own_lexicon = row
    return Sources(shipped_guides() if shipped else [Guide(*guide) for guide in rows], shipped, own_lexicon)


def save(connection: Connection, sources: Sources, catalogue: Catalogue, index: MemoryIndex) -> None:
    model = sources.model
    with connection.transaction(), connection.cursor() as cursor:
        cursor.execute("TRUNCATE city_catalogue, city_guides, city_words")
        cursor.execute(
            """INSERT INTO city_catalogue
            (shipped, own_lexicon, index_version, summary, model_network, model_tokenizer)
            VALUES (%s, %s, %s, %b, %b, %s)""",
            [
                *(sources.shipped, sources.own_lexicon, INDEX_VERSION, _packed(catalogue)),
                *((model.network, model.tokenizer) if model else (None, None)),
            ],
        )
        guides = (
            (number, guide.city, guide.text, guide.features, guide.aliases, guide.within)
            for number, guide in enumerate(sources.guides)
        )
        lists = dict.fromkeys(["features", "aliases", "within"], "text[]")
        copy_rows(
            connection, "city_guides", {"number": "int4", "city": "text", "text": "text", **lists}, guides
        )
        words = ((word, *entry) for word, entry in sorted(index.all_entries.items()))
        copy_rows(
            connection, "city_words", {"word": "text", "postings": "bytea", "associations": "bytea"}, words
        )
        cursor.execute("ANALYZE city_words (word)")


@dataclass(frozen=True)
class _DatabaseIndex:
    connection: Connection

    def entries(self, words: Collection[str]) -> Mapping[str, WordEntry]:
        query = "SELECT word, postings, associations FROM city_words WHERE word = ANY(%s)"
        return _word_entries(self.connection.execute(query, [list(words)], binary=True))

    def texts(self, cities: Collection[int]) -> Mapping[int, str]:
        query = "SELECT number, city, text, features FROM city_guides WHERE number = ANY(%s)"
        rows = self.connection.execute(query, [list(cities)], binary=True)
        return {number: Guide(*guide).prose() for number, *guide in rows}

    def model(self) -> Model | None:
        query = "SELECT model_network, model_tokenizer FROM city_catalogue WHERE model_network IS NOT NULL"
        row = self.connection.execute(query, binary=True).fetchone()
        return Model(*row) if row else None


def _word_entries(rows: Iterable[tuple[Any, ...]]) -> dict[str, WordEntry]:
    return {word: WordEntry(postings, associations) for word, postings, associations in rows}


def _packed(catalogue: Catalogue) -> bytes:
    def array(value: Any) -> msgspec.msgpack.Ext:
        np.save(file := io.BytesIO(), value, allow_pickle=False)
        return msgspec.msgpack.Ext(0, file.getvalue())

    return msgspec.msgpack.encode(
        {f.name: getattr(catalogue, f.name) for f in fields(catalogue)}, enc_hook=array
    )


def _unpacked(summary: bytes) -> Catalogue:
    parts = msgspec.msgpack.decode(summary, ext_hook=lambda _, saved: np.load(io.BytesIO(saved)))
    return Catalogue(**parts | {"vocabulary": msgspec.convert(parts["vocabulary"], Vocabulary)})
