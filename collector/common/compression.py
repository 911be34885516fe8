"""Compressed input, told by its content."""

import sys
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from io import BufferedIOBase, BufferedReader
from itertools import islice
from pathlib import Path
from typing import cast

from collector.common.errors import FootfallError

MAX_UNPACKED_BYTES = 1 << 30  # of what is read into memory whole: a table of some five million rows

# The standard readers hand over all that a cut-off file holds before they fail. Faster ones lose their last buffer.
READERS = {
    b"\x1f\x8b": "gzip",
    b"BZh": "bz2",
    b"\xfd7zXZ": "lzma",
    b"\x28\xb5\x2f\xfd": "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
}


def decompressed(file: BufferedReader) -> BufferedIOBase:
    """The file itself, if it is not compressed. Read it with `read1`; a cut raises EOFError."""
    start = file.peek(8)
    for signature, module in READERS.items():
        if start.startswith(signature):
            reader: BufferedIOBase = import_module(module).open(file)
            return reader
    return file


@contextmanager
def opened(path: Path) -> Iterator[BufferedIOBase]:
    """The file's content, unpacked and with no byte order mark, for a reader to whom a damaged file is of no use."""
    with path.open("rb") as file:
        try:
            content = cast(BufferedReader, decompressed(file))  # each of them can peek
            if content.peek(len(BOM_UTF8)).startswith(BOM_UTF8):
                content.read(len(BOM_UTF8))
            yield content
        except Exception as error:
            # Each library has its own error for damage, and bz2's is a bare OSError.
            named = type(error).__module__.rpartition(".")[2].strip("_") in ("zlib", "lzma", "zstd")
            if named or isinstance(error, EOFError | OSError):
                raise FootfallError(f"{path}: the file is damaged or cut off: {error}") from None
            raise


def read_whole(path: Path) -> bytes:
    with opened(path) as file:
        content = b"".join(islice(iter(partial(file.read, 1 << 20), b""), MAX_UNPACKED_BYTES >> 20))
        if file.read(1):
            raise FootfallError(f"{path}: it holds more than {MAX_UNPACKED_BYTES >> 30} GB; split it")
    return content
