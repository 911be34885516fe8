"""The name, prose and links of a web page."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from lxml import etree

_NOT_PROSE = frozenset(
    ["script", "style", "noscript", "template", "svg", "nav", "footer", "aside", "button", "select"]
)
_BLOCKS = frozenset(
    [
        "p",
        "div",
        "br",
        "li",
        "dd",
        "dt",
        "tr",
        "td",
        "th",
        "section",
        "blockquote",
        "h2",
        "h3",
        "h4",
        "h5",
        "h6",
    ]
)
_SITE_NAME = re.compile(r"\s[-–—|·]\s|[|_]")  # "Lijiang – Travel guide"


@dataclass(frozen=True)
class Page:
    name: str
    text: str
    links: list[str]
    base: str  # what its links are relative to, if it says
    robots: frozenset[str]  # the directives of its robots meta tag


class _Target:
    """Receives the events of lxml's parser."""

    def __init__(self) -> None:
        self.parts: dict[str, list[str]] = {"title": [], "h1": [], "main": [], "body": []}
        self.open = dict.fromkeys([*_NOT_PROSE, "title", "h1", "main", "header"], 0)
        self.links: list[str] = []
        self.base = ""
        self.robots: set[str] = set()
        self._main_headed = False

    def start(self, tag: str, given: Mapping[str, str]) -> None:
        if tag == "a" and given.get("href") and "nofollow" not in given.get("rel", "").lower():
            self.links.append(given["href"].strip())
        elif tag == "base":
            self.base = self.base or given.get("href", "")
        elif tag == "meta" and given.get("name", "").lower() == "robots":
            self.robots.update(re.findall(r"\w+", given.get("content", "").lower()))
        elif tag == "h1" and self.open["main"] and not self._main_headed:
            self._main_headed = True
            self.parts["h1"].clear()  # an earlier one was the site's banner
        self._count(tag, 1)

    def end(self, tag: str) -> None:
        if tag == "h1":
            self.parts["h1"].append("\n")
        self._count(tag, -1)

    def _count(self, tag: str, change: int) -> None:
        if tag in self.open:
            self.open[tag] = max(0, self.open[tag] + change)
        elif tag in _BLOCKS:
            self.parts["main" if self.open["main"] else "body"].append("\n")

    def data(self, data: str) -> None:
        if not any(self.open[tag] for tag in _NOT_PROSE):
            part = next((tag for tag in ("title", "h1", "header", "main") if self.open[tag]), "body")
            if part != "header":
                self.parts[part].append(data.replace("\n", " "))

    def close(self) -> None:
        """The parser calls it at the end; nothing is held back."""

    def lines(self, part: str) -> list[str]:
        return [" ".join(line.split()) for line in "".join(self.parts[part]).split("\n") if line.strip()]


def read_page(html: str) -> Page:
    """Its prose is that of <main> where there is one, less menus and scripts."""
    found = _Target()
    etree.fromstring(html.encode() or b" ", etree.HTMLParser(target=found, encoding="utf-8"))
    title = _SITE_NAME.split("".join(found.lines("title")))[0].strip()
    name = next(iter(found.lines("h1")), title)
    text = "\n".join(found.lines("main") or found.lines("body"))
    return Page(name, text, found.links, found.base, frozenset(found.robots))
