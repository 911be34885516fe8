"""Writing records to the spool. A file gets its final name only when it is complete and synced."""

import os
import time
from pathlib import Path
from typing import BinaryIO, Self

import msgspec
import zstandard

from collector.record import RECORDS_SUFFIX, Record

FRAME_BYTES = 1 << 20
FILE_BYTES = 64 << 20


class Spool:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.records = 0
        self.bytes = 0
        self._lines = bytearray()
        self._encode = msgspec.json.Encoder().encode_into
        self._compressor = zstandard.ZstdCompressor(level=3, write_checksum=True)
        self._file: BinaryIO | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._flush()
        self._finish()

    def write(self, record: Record) -> None:
        self._encode(record, self._lines, -1)
        self._lines += b"\n"
        self.records += 1
        if len(self._lines) >= FRAME_BYTES:
            self._flush()

    def _flush(self) -> None:
        if not self._lines:
            return
        if self._file is None:
            name = f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{os.urandom(6).hex()}.open"
            self._file = (self.folder / name).open("xb")
        self.bytes += self._file.write(self._compressor.compress(self._lines))
        self._lines.clear()
        if self._file.tell() >= FILE_BYTES:
            self._finish()

    def _finish(self) -> None:
        if self._file is not None:
            with self._file as file:
                file.flush()
                os.fsync(file.fileno())
            os.rename(file.name, Path(file.name).with_suffix(RECORDS_SUFFIX))
            self._file = None
