"""Reading a KBART file (NISO RP-9-2014): its titles, and the keys by which records may name them."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from stdnum import issn

from analyzer.library.platforms import Platforms
from analyzer.titles.grammars import doi_of, stem_of
from analyzer.titles.identifiers import keys_of
from collector.common.tables import NO_VALUE, Row, read_table
from collector.common.values import moment_readings

COLUMNS = {
    "publication_title": ("title", "journal title", "journal", "book title"),
    "print_identifier": ("print issn", "pissn", "issn", "print isbn", "pisbn", "isbn"),
    "online_identifier": ("online issn", "eissn", "electronic issn", "online isbn", "eisbn"),
    "title_id": (),
    "title_url": ("url",),
    "publisher_name": ("publisher",),
    "publication_type": (),
    "access_type": (),
    "coverage_depth": (),
    "date_last_issue_online": (),
    "preceding_publication_title_id": (),
}
RUNNING = 9999  # the last year of a title that has none
_ROUNDED = re.compile(r"\d[.,]\d+E\+12", re.IGNORECASE)
_ONE_SEGMENT = re.compile(r"[^?]*//[^/?]+/([\w-]+)/?(?:index\.html?)?")
_NO_FULL_TEXT = re.compile(r"(?i)(\W*(abstracts?|index(ed|ing)?|citations?|only|and))+\W*")

Key = tuple[str, str]  # kind and value, as in the table holding_keys


@dataclass(eq=False, slots=True)
class Holding:
    """A title, which has a row for each run of years."""

    platform: str | None
    title: str
    publisher: str | None
    is_book: bool
    is_free: bool
    print_id: str | None
    online_id: str | None
    title_id: str | None
    has_full_text: bool = False
    last_year: int = 0
    url_id: str | None = None  # as a template reads it in the title_url
    has_url_issn: bool = False
    successor: "Holding | None" = None
    preceding_ids: set[str] = field(default_factory=set)
    keys: set[Key] = field(default_factory=set)

    @property
    def current(self) -> "Holding":
        """The title as it is called today."""
        seen = [self]
        while (later := seen[-1].successor) and later not in seen:
            seen.append(later)
        return self if later else seen[-1]  # a file may say that two titles continue each other


@dataclass
class Package:
    file: str
    holdings: list[Holding]
    unidentified_rows: int


def read_kbart(path: Path, platform: str | None, platforms: Platforms) -> Package:
    required = ("print_identifier", "online_identifier", "title_id")
    table = read_table(path, COLUMNS, required=["publication_title", required])
    holdings: dict[tuple[object, ...], Holding] = {}
    unidentified = 0
    for row in table:
        new = _holding(row, platform, platforms)
        _read_url(new, row.text("title_url"), platforms)
        if not new.keys:
            unidentified += 1
            continue
        identity = (new.platform, new.title, new.is_free, new.print_id, new.online_id, new.title_id)
        holding = holdings.setdefault(identity, new)
        holding.keys |= new.keys
        holding.has_full_text |= not _NO_FULL_TEXT.fullmatch(row.text("coverage_depth")[:100])
        holding.last_year = max(holding.last_year, _last_year(row.text("date_last_issue_online")))
        if preceding := row.text("preceding_publication_title_id").lower():
            holding.preceding_ids.add(preceding)
    _follow_former_titles([holding for holding in holdings.values() if not holding.is_book])
    return Package(table.name, list(holdings.values()), unidentified)


def _holding(row: Row, platform: str | None, platforms: Platforms) -> Holding:
    found = []
    for column in ("print_identifier", "online_identifier"):
        if _ROUNDED.fullmatch(text := row.text(column)):
            raise row.error(f'a spreadsheet has rounded the {column} to "{text}"; load the original file')
        found.append(keys_of(text))
    (print_kind, print_id), (online_kind, online_id) = (keys[0] if keys else (None, None) for keys in found)
    if platform is None and (template := platforms.at(row.text("title_url"))):
        platform = template.id
    kind = row.text("publication_type").lower()
    return Holding(
        platform,
        " ".join(row.text("publication_title").split()) or online_id or print_id or row.text("title_id"),
        row.text("publisher_name") or None,
        kind == "monograph" or (kind != "serial" and "isbn" in (print_kind, online_kind)),
        row.text("access_type").upper() in ("F", "FREE"),
        print_id,
        online_id,
        None if row.text("title_id").lower() in NO_VALUE else row.text("title_id"),
        keys={*found[0], *found[1]},
    )


def _read_url(holding: Holding, url: str, platforms: Platforms) -> None:
    """Records carry what the platform's URLs say, which is not always the file's title_id."""
    url = unquote(url.partition("url=")[2]) if re.search(r"[?&]q?url=http", url) else url  # behind a proxy
    template, match = platforms.classifier.explain(url.encode())
    if template and template.id == holding.platform:
        if match:
            holding.url_id = match.title_id and match.title_id.lower()
            holding.has_url_issn = bool(match.issn)
            holding.keys.update(
                keys_of(match.issn or ""), keys_of(match.isbn or ""), _in_doi(match.doi or "")
            )
        # A journal's home page often has no rule, since a name alone would fit any page.
        elif segment := _ONE_SEGMENT.fullmatch(url):
            holding.url_id = segment[1].lower()
    if holding.url_id:
        holding.keys.add(("id", holding.url_id))
    if id := (holding.title_id or "").lower():
        # Two numbers for one title come from two series, and this one may be another title's in URLs.
        other_series = holding.url_id not in (None, id) and f"{holding.url_id}{id}".isdecimal()
        holding.keys.add(("vendor_id" if other_series else "id", id))
        holding.keys.update(keys_of(id) if id[4:5] == "-" and issn.is_valid(id) else _in_doi(id))


def _in_doi(text: str) -> list[Key]:
    stem = (doi := doi_of(text)) and stem_of(doi)
    return keys_of(stem.text[5:]) if stem and stem.text[:5] in ("issn:", "isbn:") else []


def _last_year(text: str) -> int:
    year = re.search(r"(?<!\d)(1[5-9]|20)\d\d", text)
    # A spreadsheet may have saved the date as a number of days, or with two digits for the year.
    if (not year or len(text) == 5) and (readings := moment_readings(text)):
        return max(moment.year for moment in readings.values())
    if year:
        return int(year[0])
    return 1 if re.search(r"\d", text) else RUNNING  # it has ended, in a year that is spelled some other way


def _follow_former_titles(serials: list[Holding]) -> None:
    """A title that has ended is continued by the one that names it as its predecessor, or that has its id.

    One that was split in two has no one successor, and stays itself.
    """
    sharing: defaultdict[tuple[str | None, str], list[Holding]] = defaultdict(list)
    continuing: defaultdict[tuple[str | None, str], list[Holding]] = defaultdict(list)
    for holding in serials:
        for kind, key in holding.keys:
            if kind == "id":
                sharing[holding.platform, key].append(holding)
        for id in holding.preceding_ids:
            continuing[holding.platform, id].append(holding)
    latest = {key: _latest(holdings) for key, holdings in sharing.items()}
    for holding in serials:
        if holding.last_year != RUNNING:
            later = {*continuing.get((holding.platform, (holding.title_id or "").lower()), ())} - {holding}
            if len(later) != 1:
                found = (latest[holding.platform, key] for kind, key in holding.keys if kind == "id")
                later = {other for other in found if other and other is not holding}
            holding.successor = later.pop() if len(later) == 1 else None


def _latest(holdings: list[Holding]) -> Holding | None:
    last_year = max(holding.last_year for holding in holdings)
    latest = [holding for holding in holdings if holding.last_year == last_year]
    return latest[0] if len(latest) == 1 else None
