"""The destinations of a Wikivoyage XML dump (pages-articles), which is read a page at a time."""

import re
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path
from xml.etree.ElementTree import ParseError, iterparse

import mwparserfromhell
from mwparserfromhell.nodes import ExternalLink, HTMLEntity, Tag, Template, Text, Wikilink

from analyzer.cities.guide import Guide
from collector.common.errors import FootfallError
from collector.common.terminal import tell

# An article ends with a template that says how complete it is and of what kind: {{usablecity}}.
_NO_DESTINATION = re.compile(
    r"\{\{\s*(?:(?:outline|usable|guide|star|extra) ?(?:topic|itinerary|phrasebook|airport|country|continent|"
    r"region|diveguide|event|station)|disamb\w*|stub|gpxindex|title-index page|joke)\s*[|}]",
    re.IGNORECASE,
)
_IS_PART_OF = re.compile(r"\{\{\s*is ?part ?of\s*\|\s*([^|}]+)", re.IGNORECASE)
_LISTINGS = frozenset(["see", "do", "buy", "eat", "drink", "sleep", "go", "listing", "marker"])
_NOT_PROSE = frozenset(["ref", "gallery", "table", "mapframe", "maplink", "imagemap"])
_OTHER_NAMESPACE = re.compile(r"[^\s:]+:\S")  # File:, Category:, or another language
_BOLD_OR_SWITCH = re.compile(r"'{2,}|__[A-Z]+__")


def read_dump(file: BufferedIOBase, path: Path) -> Iterator[Guide]:
    """A district (Paris/Montmartre) joins its city, after the city's own article. Each article names the one that
    it is part of, which gives a city's region, country and continent.
    """
    cities, districts = [], []
    parents: dict[str, str] = {}
    others = 0
    for title, wikitext in _articles(file, path):
        if parent := _IS_PART_OF.search(wikitext):
            parents[title] = parent[1].replace("_", " ").strip()
        if _NO_DESTINATION.search(wikitext) or title == "Main Page" or not (text := prose(wikitext).strip()):
            others += 1
        elif "/" in title:
            districts.append(Guide(title.partition("/")[0], text))
        else:
            cities.append(Guide(title, text))
    for guide in cities:
        area = guide.city
        while (area := parents.get(area, "")) and area not in guide.within:
            guide.within.append(area)
    yield from cities + districts
    if others:
        tell(f"Articles left out as no destination (regions, topics, phrasebooks): {others:,}.")


def _articles(file: BufferedIOBase, path: Path) -> Iterator[tuple[str, str]]:
    try:
        events = iterparse(file, ["start", "end"])
        _, root = next(events)
        if not root.tag.endswith("mediawiki"):
            raise FootfallError(f"{path}: this XML is no MediaWiki dump")
        for event, page in events:
            if event == "end" and page.tag.rpartition("}")[2] == "page":
                revisions = page.findall("{*}revision/{*}text")
                if page.findtext("{*}ns", "0") == "0" and page.find("{*}redirect") is None and revisions:
                    yield page.findtext("{*}title", ""), revisions[-1].text or ""
                root.clear()
    except ParseError as error:
        raise FootfallError(f"{path}: the XML is damaged: {error}") from None


def prose(wikitext: str) -> str:
    return _BOLD_OR_SWITCH.sub("", "".join(_pieces(mwparserfromhell.parse(wikitext, skip_style_tags=True))))


def _pieces(code: mwparserfromhell.wikicode.Wikicode) -> Iterator[str]:
    for node in code.nodes:
        if isinstance(node, Text):
            yield node.value
        elif isinstance(node, Template):
            if str(node.name).strip().lower() in _LISTINGS:
                parts = (
                    "".join(_pieces(node.get(key).value)).strip()
                    for key in ("name", "content")
                    if node.has(key)
                )
                yield ": ".join(filter(None, parts))
        elif isinstance(node, Wikilink):
            if not _OTHER_NAMESPACE.match(str(node.title)):
                yield from _pieces(node.text or node.title)
        elif isinstance(node, ExternalLink):
            yield from _pieces(node.title) if node.title else ()
        elif isinstance(node, Tag):
            if str(node.tag).lower() not in _NOT_PROSE:
                yield from _pieces(node.contents) if node.contents else " "
        elif isinstance(node, HTMLEntity):
            yield node.normalize()
