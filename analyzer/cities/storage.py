"""The catalogue in the database."""

from __future__ import annotations

import io
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from analyzer.cities.catalogue import Catalogue, MemoryShelf, Model, Shelf
from analyzer.cities.guide import Guide
from analyzer.cities.lexicon import lexicon_with
from analyzer.cities.ranking import Ranker

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

# Raise it with any change to Catalogue, or to how text is cut into sentences and tokens.
INDEX_VERSION = 1
SHIPPED_GUIDES = Path(__file__).with_name("data") / "destinations.jsonl"
SHIPPED_NOTE = (
    "These cities are from the small model-written catalogue that comes with Footfall. "
    "`analyzer cities load` replaces it."
)
_OUTDATED_NOTE = (
    "Another version of Footfall indexed the guides. Run `analyzer cities load` to index them anew."
)

_latest: dict[object, tuple[Catalogue, Shelf | None]] = {}  # by id; a server asks again and again


@dataclass(frozen=True)
class Opened:
    catalogue: Catalogue
    shelf: Shelf
    notes: list[str]

    def ranker(self) -> Ranker:
        return Ranker(self.catalogue, self.shelf)


@dataclass(frozen=True)
class Sources:
    """What a catalogue is built from."""

    guides: Sequence[Guide]
    shipped: bool = False
    own_lexicon: str = ""
    model: Model | None = None

    def build(self) -> tuple[Catalogue, MemoryShelf]:
        from analyzer.cities.indexing import build

        return build(self.guides, lexicon_with(self.own_lexicon), self.model)


def shipped_guides() -> list[Guide]:
    return msgspec.json.Decoder(Guide).decode_lines(SHIPPED_GUIDES.read_bytes())


@cache
def shipped_catalogue() -> Opened:
    return Opened(*Sources(shipped_guides()).build(), [SHIPPED_NOTE])


@contextmanager
def open_catalogue(connection: Connection) -> Iterator[Opened]:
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
        yield Opened(found[0], found[1] or _DatabaseShelf(connection), notes)


def whole_catalogue(connection: Connection) -> Opened:
    """All in memory, for other processes."""
    with open_catalogue(connection) as opened:
        if not isinstance(shelf := opened.shelf, _DatabaseShelf):
            return opened
        postings = dict(connection.execute("SELECT word, postings FROM city_words", binary=True))
        texts = [guide.prose for guide in stored_sources(connection).guides]
        return Opened(opened.catalogue, MemoryShelf(postings, texts, shelf.model()), opened.notes)


def stored_sources(connection: Connection) -> Sources:
    """Without the model."""
    row = connection.execute("SELECT shipped, own_lexicon FROM city_catalogue").fetchone()
    if row is None:
        return Sources(shipped_guides(), shipped=True)
    rows = connection.execute("SELECT city, text, features, aliases FROM city_guides ORDER BY number")
    return Sources([Guide(*guide) for guide in rows], *row)


def save(connection: Connection, sources: Sources, catalogue: Catalogue, shelf: MemoryShelf) -> None:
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
        with cursor.copy("COPY city_guides FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["int4", "text", "text", "text[]", "text[]"])
            for number, guide in enumerate(sources.guides):
                copy.write_row((number, guide.city, guide.text, guide.features, guide.aliases))
        with cursor.copy("COPY city_words FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["text", "bytea"])
            for row in sorted(shelf.all_postings.items()):
                copy.write_row(row)
        cursor.execute("ANALYZE city_words (word)")


@dataclass(frozen=True)
class _DatabaseShelf:
    connection: Connection

    def postings(self, words: Collection[str]) -> Mapping[str, bytes]:
        query = "SELECT word, postings FROM city_words WHERE word = ANY(%s)"
        return dict(self.connection.execute(query, [list(words)], binary=True))

    def texts(self, cities: Collection[int]) -> Mapping[int, str]:
        query = "SELECT number, city, text, features FROM city_guides WHERE number = ANY(%s)"
        rows = self.connection.execute(query, [list(cities)], binary=True)
        return {number: Guide(*guide).prose for number, *guide in rows}

    def model(self) -> Model | None:
        query = "SELECT model_network, model_tokenizer FROM city_catalogue WHERE model_network IS NOT NULL"
        row = self.connection.execute(query, binary=True).fetchone()
        return Model(*row) if row else None


def _packed(catalogue: Catalogue) -> bytes:
    def array(value: Any) -> msgspec.msgpack.Ext:
        np.save(file := io.BytesIO(), value, allow_pickle=False)
        return msgspec.msgpack.Ext(0, file.getvalue())

    return msgspec.msgpack.encode(
        {f.name: getattr(catalogue, f.name) for f in fields(catalogue)}, enc_hook=array
    )


def _unpacked(summary: bytes) -> Catalogue:
    parts = msgspec.msgpack.decode(summary, ext_hook=lambda _, saved: np.load(io.BytesIO(saved)))
    return Catalogue(**parts | {name: frozenset(parts[name]) for name in ("filler", "everyday_names")})
