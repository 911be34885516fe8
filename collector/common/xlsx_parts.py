"""Cuts a large xlsx file into workbooks that each have some of its rows, under their own numbers."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import zip_longest

PART_BYTES = 16_000_000  # of a sheet's XML: about half a million cells
_DATA = re.compile(rb"<(\w+:|)sheetData\s*>")
_NUMBERED_ROW = re.compile(rb"""<(?:\w+:)?row\s(?:[^>]*\s)?r=["']""")
_HEAD_BYTES = 2_000_000  # the widths of all 16,384 columns fit


def parts(content: bytes) -> Iterator[bytes]:
    """A small workbook, or one of another kind, is its own only part."""
    book = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
    if not book or not (heads := _heads(book)):
        yield content
        return
    shared = {name: book.read(name) for name in book.namelist() if name not in heads}
    size = max(PART_BYTES, sum(map(len, shared.values())))  # each part repeats these
    for sheets in zip_longest(*(_pieces(book, name, head, size) for name, head in heads.items())):
        with zipfile.ZipFile(file := io.BytesIO(), "w") as part:
            for name, content in shared.items():
                part.writestr(name, content)
            for (name, head), sheet in zip(heads.items(), sheets, strict=True):
                part.writestr(name, sheet or _opening(head) + _closing(head))
        yield file.getvalue()


def _heads(book: zipfile.ZipFile) -> dict[str, re.Match[bytes]]:
    """Where each sheet's rows begin, if the workbook is large."""
    heads = {}
    if any(member.file_size > PART_BYTES for member in book.infolist()):
        for name in book.namelist():
            with book.open(name) as member:
                if head := _DATA.search(member.read(_HEAD_BYTES)):
                    heads[name] = head
    return heads


def _pieces(book: zipfile.ZipFile, name: str, head: re.Match[bytes], size: int) -> Iterator[bytes]:
    with book.open(name) as member:
        member.seek(head.end())
        rows = b""
        while more := member.read(size):
            rows += more
            if len(more) == size and (cut := _NUMBERED_ROW.search(rows, len(rows) - size // 10)):
                yield _opening(head) + rows[: cut.start()] + _closing(head)
                rows = rows[cut.start() :]
        yield _opening(head) + rows


def _opening(head: re.Match[bytes]) -> bytes:
    """Less the sheet's dimensions, by which calamine would reserve room for all of it."""
    return re.sub(rb"<(\w+:)?dimension\s[^>]*/>", b"", head.string[: head.end()])


def _closing(head: re.Match[bytes]) -> bytes:
    return b"</%bsheetData></%bworksheet>" % (head[1], head[1])
