"""The sheets of an xlsx, xls or ods file.

calamine holds a sheet as a full rectangle, so one stray cell far from the rest asks for gigabytes, and it aborts
when it cannot have them. It therefore runs in a process of its own, with memory in proportion to the file, and is
given a large file in parts.
"""

import io
import pickle
import re
import resource
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from collector.common.errors import FootfallError
from collector.common.xlsx_parts import parts

MAX_UNPACKED_BYTES = 2_000_000_000  # a KBART file of a million titles is about half of this
BASE_MEMORY_BYTES = 300_000_000
MEMORY_PER_BYTE = 60  # of the unpacked file; a full xls sheet of numbers needs about half
_BLOCK_ROWS = 2_000

_Block = tuple[
    int, int, int, bytes
]  # the rows above it, the columns before it and up to its end, and its cells


class Sheet(NamedTuple):
    """Its rows are kept packed: as objects they would take thirty times the room."""

    blocks: list[_Block]

    def rows(self) -> Iterator[tuple[int, Sequence[object]]]:
        """With their numbers, and all of one width. Some empty ones are left out."""
        width = max((end for _, _, end, _ in self.blocks), default=0)
        for above, left, end, packed in self.blocks:
            before, after = [""] * left, [""] * (width - end)
            for number, cells in enumerate(pickle.loads(zlib.decompress(packed)), above + 1):
                yield number, before + cells + after


def read_sheets(path: Path, content: bytes) -> dict[str, Sheet]:
    size = len(content)
    with (
        suppress(zipfile.BadZipFile, NotImplementedError, ValueError),
        zipfile.ZipFile(io.BytesIO(content)) as book,
    ):
        size = sum(member.file_size for member in book.infolist())
    if size > MAX_UNPACKED_BYTES:
        raise FootfallError(f"{path}: it unpacks to over {MAX_UNPACKED_BYTES // 10**9} GB; save it as CSV")
    memory = BASE_MEMORY_BYTES + MEMORY_PER_BYTE * size
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__, str(memory)], input=content, capture_output=True
    )
    if done.returncode and re.search(rb"(?i)memory|cell limit", done.stderr):
        raise FootfallError(
            f"{path}: a sheet is far larger than what it holds, and would take over {memory // 10**6:,} MB. "
            "Delete the stray cells far from the table (Ctrl+End finds them), or save the table as CSV."
        )
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise FootfallError(f"{path}: cannot read it as a spreadsheet: {cause}")
    return {name: Sheet(blocks) for name, blocks in pickle.loads(done.stdout).items()}


def _convert(memory: int) -> None:
    """From standard input to standard output."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # the limit is lower already
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    try:
        pickle.dump(unpack(sys.stdin.buffer.read()), sys.stdout.buffer)
    except (CalamineError, zipfile.BadZipFile) as error:
        sys.exit(str(error))


def unpack(content: bytes) -> dict[str, list[_Block]]:
    """In this process, with no limit on memory."""
    sheets: dict[str, list[_Block]] = {}
    for part in parts(content):
        with CalamineWorkbook.from_filelike(io.BytesIO(part)) as book:
            for name in book.sheet_names:
                sheets.setdefault(name, []).extend(
                    _blocks(book.get_sheet_by_name(name, load_merged_cells=False))
                )
    return sheets


def _blocks(sheet: CalamineSheet) -> Iterator[_Block]:
    rows, (above, left) = sheet.to_python(), sheet.start or (0, 0)
    for first in range(0, len(rows), _BLOCK_ROWS):
        packed = zlib.compress(pickle.dumps(rows[first : first + _BLOCK_ROWS]), 1)
        yield above + first, left, left + sheet.width, packed


if __name__ == "__main__":
    _convert(int(sys.argv[1]))
