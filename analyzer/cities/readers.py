"""Reading guides: JSON lines, a table, a folder of text or HTML, or a Wikivoyage dump."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from analyzer.cities.guide import Guide
from analyzer.cities.lexicon import entries, name_key
from analyzer.cities.pages import read_page
from collector.common.compression import opened
from collector.common.errors import FootfallError
from collector.common.tables import heading_key, read_table
from collector.common.terminal import tell

if sys.version_info >= (3, 14):
    pass
else:
    pass

MAX_GUIDE_BYTES = 16 << 20  # the longest on Wikivoyage is under 1 MB
MAX_NAME_CHARACTERS = 200
COLUMNS = {
    "city": ("name", "destination", "place", "title", "城市", "目的地", "도시"),
    "text": ("description", "guide", "content", "body", "描述", "简介", "설명"),
    "features": ("keywords", "tags", "feature", "特征", "关键词", "특징"),
    "aliases": ("alias", "other names", "别名"),
    "region": ("state", "province", "within", "breadcrumb", "breadcrumbs", "省", "省份", "地区", "지역"),
    "country": ("nation", "国家", "국가", "나라"),
    "continent": ("洲", "大洲", "대륙"),
}
_AREA_COLUMNS = ("region", "country", "continent")
_NOT_SPACE = re.compile(r"[^\s,\ufeff]")
_JSON_SUFFIXES = frozenset([".json", ".jsonl", ".ndjson"])
_PAGE_SUFFIXES = (".html", ".htm", ".xhtml")
_GUIDE_SUFFIXES = (".txt", ".md", *_PAGE_SUFFIXES)

Placed = tuple[str, Guide]  # with where it was read, for messages


def read_guides(path: Path) -> list[Guide]:
    return checked(_read(path), path)


def checked(placed: Iterable[Placed], source: object) -> list[Guide]:
    """Tidied, and with the entries of one city joined, as when each row holds one paragraph or feature."""
    parts: dict[str, list[Guide]] = {}
    empty = []
    for place, guide in _distinguished(_with_districts_joined(list(placed))):
        guide = Guide(
            " ".join(_clean(guide.city).split()),
            _clean(guide.text),
            *map(_items, (guide.features, guide.aliases, guide.within)),
        )
        if not guide.city:
            raise FootfallError(f"{place}: the city is empty")
        if max(map(len, [guide.city, *guide.features, *guide.aliases, *guide.within])) > MAX_NAME_CHARACTERS:
            raise FootfallError(
                f"{place}: a city's name, area or feature has over {MAX_NAME_CHARACTERS} characters"
            )
        if guide.prose():
            parts.setdefault(guide.city, []).append(guide)
        else:
            empty.append(f"{place}: {guide.city} has neither text nor features")
    if not parts:
        cause = empty[0] if empty else f"{source}: it holds no guides"
        raise FootfallError(f"{cause}; the catalogue stays as it was")
    if empty:
        tell(f"{empty[0]}. Left out for that reason: {len(empty):,}.")
    return [
        Guide(
            city,
            "\n".join(dict.fromkeys(part.text for part in its if part.text)),
            _items(name for part in its for name in part.features),
            _items(name for part in its for name in part.aliases),
            _items(name for part in its for name in part.within),
        )
        for city, its in parts.items()
    ]


def _with_districts_joined(placed: list[Placed]) -> list[Placed]:
    """Wikivoyage calls a district Paris/Montmartre. It joins its city, after the city's own guide."""
    cities = {guide.city for _, guide in placed}
    whole: list[Placed] = []
    districts: list[Placed] = []
    for place, guide in placed:
        city, slash, _ = guide.city.partition("/")
        if slash and city in cities:
            districts.append((place, Guide(city, guide.text, guide.features)))
        else:
            whole.append((place, guide))
    return whole + districts


def _distinguished(placed: list[Placed]) -> Iterator[Placed]:
    """Namesakes in different areas stay apart, as Portland (Maine) and Portland (Oregon)."""
    areas: dict[str, set[frozenset[str]]] = {}
    for _, guide in placed:
        if guide.within:
            areas.setdefault(guide.city, set()).add(frozenset(map(name_key, _items(guide.within))))
    for place, guide in placed:
        own = set(map(name_key, _items(guide.within)))
        others = set().union(*(its for its in areas.get(guide.city, ()) if not (its <= own or own <= its)))
        area = next((name for name in _items(guide.within) if name_key(name) not in others), "")
        yield place, replace(guide, city=f"{guide.city} ({area})") if others and area else guide


def _clean(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode().strip()


def _items(names: Iterable[str]) -> list[str]:
    return list({key: _clean(name) for name in names if (key := name_key(_clean(name)))}.values())


def _read(path: Path) -> Iterator[Placed]:
    if path.is_dir():
        files = (file for file in sorted(path.rglob("*")) if file.suffix.lower() in _GUIDE_SUFFIXES)
        shown = (file for file in files if not any(part[0] == "." for part in file.relative_to(path).parts))
        yield from (_one_guide(file) for file in shown if file.is_file())
        return
    if is_json(path):
        yield from ((place, _from_object(place, found)) for place, found in json_objects(path, COLUMNS))
    elif path.suffix.lower() in _PAGE_SUFFIXES:
        yield _one_guide(path)
    elif _first_byte(path) == b"<":
        from analyzer.cities.wikivoyage import read_dump

        with opened(path) as file:
            yield from ((str(path), guide) for guide in read_dump(file, path))
    else:
        for row in read_table(path, COLUMNS, ["city", ("text", "features")]):
            features, aliases = (listed(row.text(column)) for column in ("features", "aliases"))
            within = _areas(name for column in _AREA_COLUMNS for name in listed(row.text(column)))
            yield (
                f"{row.table.name}: row {row.number}",
                Guide(row.text("city"), row.text("text"), features, aliases, within),
            )


def is_json(path: Path) -> bool:
    return _first_byte(path) in (b"{", b"[") or not _JSON_SUFFIXES.isdisjoint(path.suffixes)


def _first_byte(path: Path) -> bytes:
    """After any white space."""
    if not path.is_file():
        raise FootfallError(f"{path}: {'it is not a regular file' if path.exists() else 'no such file'}")
    with opened(path) as file:
        return file.read(4096).lstrip()[:1]


def listed(cell: str) -> list[str]:
    """A cell's items, also where a program wrote them as ['a', 'b']."""
    if cell.startswith("[") and cell.endswith("]"):
        return [item.strip("'\"") for item in entries(cell[1:-1])]
    return entries(cell)


def json_objects(path: Path, keys: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object of JSON lines or of one array, with its place. Keys have other spellings, like a table's columns."""
    with opened(path) as file:
        content = file.read()
    try:
        text = content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise FootfallError(f"{path}: line {line} is not UTF-8") from None
    decode = json.JSONDecoder(strict=False).raw_decode
    end, line = 0, 1
    while found := _NOT_SPACE.search(text, end):
        line += text.count("\n", end, found.start())
        try:
            value, end = decode(text, found.start())
        except json.JSONDecodeError as error:
            raise FootfallError(f"{path}: line {error.lineno} is not JSON: {error.msg}") from None
        except (RecursionError, ValueError):
            raise FootfallError(
                f"{path}: line {line}: it is nested too deeply, or has too long a number"
            ) from None
        many = isinstance(value, list)
        for number, item in enumerate(value if many else [value], 1):
            place = f"{path}: item {number}" if many else f"{path}: line {line}"
            if not isinstance(item, dict):
                raise FootfallError(f"{place}: expected an object with {', '.join(keys)}")
            given = {heading_key(key): held for key, held in item.items() if held is not None}
            yield (
                place,
                {
                    key: given[spelling]
                    for key, others in keys.items()
                    for spelling in reversed([*map(heading_key, (key, *others))])
                    if spelling in given
                },
            )
        line += text.count("\n", found.start(), end)


def texts_under(place: str, found: Mapping[str, Any], key: str) -> list[str]:
    """A JSON list of texts, or one text with commas."""
    value = found.get(key, [])
    if not all(isinstance(item, str) for item in (value if isinstance(value, list) else [value])):
        raise FootfallError(f'{place}: "{key}" must be a list of texts')
    return entries(value)


def _from_object(place: str, found: Mapping[str, Any]) -> Guide:
    if "city" not in found:
        raise FootfallError(f'{place}: there is no "city"')
    for key in ("city", "text"):
        if not isinstance(found.get(key, ""), str):
            raise FootfallError(f'{place}: "{key}" must be text')
    features, aliases = (texts_under(place, found, key) for key in ("features", "aliases"))
    within = _areas(name for key in _AREA_COLUMNS for name in texts_under(place, found, key))
    return Guide(found["city"], found.get("text", ""), features, aliases, within)


def _areas(cells: Iterable[str]) -> list[str]:
    """A cell may be a trail of breadcrumbs: Europe > France."""
    return [name.strip() for cell in cells for name in re.split("[>›»]", cell)]


def _one_guide(path: Path) -> Placed:
    """A text file is named for its city. A page names it in its heading."""
    if path.stat().st_size > MAX_GUIDE_BYTES:
        raise FootfallError(f"{path}: a guide may have {MAX_GUIDE_BYTES >> 20} MB at most")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise FootfallError(f"{path}: it is not UTF-8") from None
    name = path.stem.replace("_", " ")
    if path.suffix.lower() not in _PAGE_SUFFIXES:
        return str(path), Guide(name, text)
    page = read_page(text)
    return str(path), Guide(page.name or name, page.text, within=page.breadcrumbs)
