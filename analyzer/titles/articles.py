"""Reading DOIs with their journals from exports of Crossref, OpenAlex, Unpaywall, Scopus, OpenAPC and the like."""

import html
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from stdnum import isbn, issn

from analyzer.titles.grammars import doi_of
from analyzer.titles.identifiers import isbn_of, issn_of
from collector.common.compression import MAX_UNPACKED_BYTES, opened
from collector.common.errors import FootfallError
from collector.common.tables import NO_VALUE, heading_key, read_table

MAX_NAME_CHARACTERS = 500
# A field of a JSON record goes by its path, as in the CSV files that OpenAlex makes.
COLUMNS = {
    "doi": ("doi url", "doi link", "article doi"),
    "journal": (
        *("journal_full_title", "journal_name", "journal title", "container-title", "source title"),
        *("primary_location.source.display_name", "primary_location_display_name", "host_venue.display_name"),
        *("publication title", "source_display_name", "book_title", "source"),
    ),
    "issn_l": (
        "journal_issn_l",
        "primary_location.source.issn_l",
        "primary_location_issn_l",
        "host_venue.issn_l",
    ),
    "issn": (
        "issns",
        "journal_issns",
        "journal issn",
        "primary_location.source.issn",
        "primary_location_issn",
    ),
    "issn_print": ("print issn", "pissn"),
    "issn_electronic": ("online issn", "electronic issn", "eissn"),
    "isbn": ("isbns", "isbn_print", "print isbn"),
    "eisbn": ("isbn_electronic", "online isbn"),
    "publisher": ("publisher name", "primary_location.source.host_organization_name"),
    "type": ("document type", "genre", "item type"),
}
_ISSN_COLUMNS = ("issn_l", "issn_print", "issn", "issn_electronic")
_DESCRIPTION = ("journal", "publisher", "type", "isbn", "eisbn", *_ISSN_COLUMNS)
_JSON_NAMES = {column: [heading_key(name) for name in (column, *names)] for column, names in COLUMNS.items()}
_BOOKS = (
    "book",
    "monograph",
    "edited-book",
    "reference-book",
    "proceedings",
)  # Crossref's types of whole works
_NESTED = ("primary_location", "host_venue", "source")
_BETWEEN_IDENTIFIERS = re.compile(r"[;,|/\[\]{}\"']+|(?<=[\dXx]{4})\s+(?=\d{4})")
_PLACEHOLDER = "0000-0000"  # its check digit is right


class Publication(NamedTuple):
    identifiers: tuple[str, ...]
    name: str
    publisher: str
    print_issn: str
    online_issn: str


Article = tuple[str, Publication]


def read_articles(path: Path) -> Iterator[Article | None]:
    """None stands for a row without a DOI, or without a right ISSN or ISBN."""
    with opened(path) as file:
        start = file.read(1024).lstrip()
    if re.match(rb"\{|\[\s*[{\]]", start):
        return map(article_of, _json_records(path))
    table = read_table(path, COLUMNS, required=["doi", (*_ISSN_COLUMNS, "isbn", "eisbn")])
    return (_article(row.text) for row in table)


def article_of(record: object) -> Article | None:
    """From one work, as the JSON of Crossref, OpenAlex or Unpaywall has it."""
    if not isinstance(record, dict):
        return None
    fields = dict(_flattened(record))
    # Crossref's `source` is "Crossref", and a chapter's container titles are its series and then its book.
    fields.pop("source", None)
    if isinstance(names := fields.get("title" if fields.get("type") in _BOOKS else "containertitle"), list):
        fields["containertitle"] = names[-1:] if fields.get("isbn") else names[:1]
    for typed in fields["issntype"] if isinstance(fields.get("issntype"), list) else ():
        if isinstance(typed, dict):
            fields[f"issn{typed.get('type')}"] = typed.get("value")

    def text(column: str) -> str:
        value = next(filter(None, map(fields.get, _JSON_NAMES[column])), "")
        return ";".join(map(str, value)) if isinstance(value, list) else str(value)

    return _article(text)


def _flattened(record: dict[str, Any], path: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if name in _NESTED and isinstance(value, dict) and len(path) < 30:
            yield from _flattened(value, path + name)
        else:
            yield _field_key(path + name), value


_field_key = lru_cache(1024)(heading_key)


def _json_records(path: Path) -> Iterator[object]:
    """One document a line, or one document in all; each is a work or a page of works."""
    number = 1
    with opened(path) as file:
        lines = iter(lambda: file.readline(MAX_UNPACKED_BYTES), b"")
        first = next(lines)
        try:
            try:
                documents = chain([msgspec.json.decode(first)], (_decoded(line) for line in lines))
            except msgspec.DecodeError:
                documents = chain([msgspec.json.decode(first + file.read(MAX_UNPACKED_BYTES))])
            for document in documents:
                yield from _works(document)
                number += 1
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise FootfallError(f"{path}: line {number}: {error}") from None


def _decoded(line: bytes) -> object:
    return msgspec.json.decode(line) if line.strip() else []


def _works(document: object) -> list[object]:
    for wrapper in ("message", "items", "results"):
        if isinstance(document, dict) and isinstance(document.get(wrapper), dict | list):
            document = document[wrapper]
    return document if isinstance(document, list) else [document]


def _article(text: Callable[[str], str]) -> Article | None:
    doi = doi_of(text("doi"))
    publication = doi and _publication(*map(text, _DESCRIPTION))
    return (doi, publication) if doi and publication else None


@lru_cache(1 << 16)
def _publication(
    name: str, publisher: str, kind: str, isbns: str, eisbns: str, *issns: str
) -> Publication | None:
    by_column = [[f"issn:{code}" for code in _issns(text)] for text in issns]
    identifiers = [identifier for found in by_column for identifier in found]
    # A chapter has its series' ISSN too, and a journal's special issue may have an ISBN.
    if not identifiers or not re.match("(?i)journal|article|review", kind):
        codes = filter(None, map(isbn_of, _BETWEEN_IDENTIFIERS.split(f"{eisbns};{isbns}")))
        if books := [f"isbn:{code}" for code in codes if isbn.is_valid(code)]:
            return Publication(tuple(dict.fromkeys(books)), _plain(name), _plain(publisher), "", "")
    if not identifiers:
        return None
    _, in_print, _, online = (identifiers[0][5:] if identifiers else "" for identifiers in by_column)
    return Publication(tuple(dict.fromkeys(identifiers)), _plain(name), _plain(publisher), in_print, online)


def _issns(text: str) -> list[str]:
    codes = filter(None, map(issn_of, _BETWEEN_IDENTIFIERS.split(text)))
    return [code for code in codes if issn.is_valid(code) and code != _PLACEHOLDER]


def _plain(text: str) -> str:
    """Crossref's names keep the escapes of the XML that they came in."""
    words = html.unescape(text).replace("\0", "").split()
    return "" if text.lower() in NO_VALUE else " ".join(words)[:MAX_NAME_CHARACTERS]
