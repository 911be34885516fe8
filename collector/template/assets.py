"""Telling a page's images, scripts, styles and fonts from its content."""

from typing import Final

from mypy_extensions import i64

from collector.common.characters import (
    DIGIT_0,
    DIGIT_9,
    DOT,
    LOWER_A,
    LOWER_CASE_BIT,
    LOWER_Z,
    QUESTION_MARK,
    SEMICOLON,
)
from collector.template.urls import find_byte

# Most lines of a log are assets, and not copying their extensions saves nearly 2% of an import's instructions.
# An extension is read as a number, from its end, in a base with no 0. The longest fits 64 bits.
_BASE: Final = 37
LONGEST_EXTENSION: Final = 11


def _extension(name: bytes, end: i64) -> i64:
    """Of name[:end], in any letter case; 0 if it has none."""
    number: i64 = 0
    at = end - 1
    while at >= 0 and name[at] != DOT:
        byte: i64 = name[at]
        if end - at > LONGEST_EXTENSION:
            return 0
        if DIGIT_0 <= byte <= DIGIT_9:
            number = number * _BASE + 1 + byte - DIGIT_0
        elif LOWER_A <= byte | LOWER_CASE_BIT <= LOWER_Z:
            number = number * _BASE + 11 + (byte | LOWER_CASE_BIT) - LOWER_A
        else:
            return 0
        at -= 1
    return number if at >= 0 else i64(0)


BY_EXTENSION: Final = {
    int(_extension(b"." + extension, len(extension) + 1)): kind
    for kind, extensions in {
        "image": b"apng avif bmp gif ico jpeg jpg png svg svgz tif tiff webp",
        "script": b"js map mjs wasm webmanifest",
        "style": b"css",
        "font": b"eot otf ttf woff woff2",
    }.items()
    for extension in extensions.split()
}
# Servers send these when they do not know better, so the file's name decides.
VAGUE_TYPES: Final = frozenset(["application/octet-stream", "binary/octet-stream", "text/plain"])


def is_dropped_asset(target: bytes, content_type: str, kept_kinds: list[str]) -> bool:
    """Stage 5. An unknown content type is ""."""
    kind = _kind(target, content_type)
    return kind != "" and not (kept_kinds and kind in kept_kinds)


def _kind(target: bytes, content_type: str) -> str:
    if not content_type or content_type in VAGUE_TYPES:
        return _kind_by_extension(target)
    if content_type.startswith("image/"):
        return "image"
    if content_type == "text/css":
        return "style"
    if content_type.endswith(("javascript", "ecmascript", "/wasm")):
        return "script"
    if content_type.startswith(
        ("font/", "application/font", "application/x-font", "application/vnd.ms-font")
    ):
        return "font"
    return ""


def _kind_by_extension(target: bytes) -> str:
    end: i64 = len(target)
    if QUESTION_MARK in target:
        end = find_byte(target, QUESTION_MARK, 0, end)
    if SEMICOLON in target:  # a session parameter
        end = find_byte(target, SEMICOLON, 0, end)
    return BY_EXTENSION.get(int(_extension(target, end)), "")
