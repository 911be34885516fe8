"""The spool of a live capture, whose traffic never comes again: a failing disk must not stop it."""

import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Final, Self

import msgspec
import zstandard

from collector.records.spool.files import FILE_BYTES, FRAME_BYTES, OpenFile, recover, sync_folder

# With the time that a block waits in the ring and a sync takes, a crash costs under five seconds.
FLUSH_SECONDS: Final = 3.0
ROTATE_SECONDS: Final = 300.0
# Held while the disk is full or stalls: some 60,000 records.
MAX_WAITING_BYTES: Final = 32 << 20
_TICK_SECONDS: Final = 0.25


class LiveSpool:
    """`write` never waits and never fails. A thread does the compressing, writing and syncing.

    Each counter is changed by one thread only, and `written` = `saved` + `lost` + `waiting`.
    """

    def __init__(
        self,
        folder: Path,
        suffix: str,
        rotate_seconds: float = ROTATE_SECONDS,
        rotate_bytes: int = FILE_BYTES,
    ) -> None:
        self.folder = folder
        self.rotate_seconds = rotate_seconds
        self.rotate_bytes = rotate_bytes
        self.written = 0
        self.saved = 0
        self.lost = 0
        self.bytes = 0
        self.error = ""  # why the disk takes nothing at present
        self._suffix = suffix
        self._encode = msgspec.json.Encoder().encode
        self._compressor = zstandard.ZstdCompressor(level=6, write_checksum=True)
        self._lines: deque[bytes] = deque()
        self._text_written = 0
        self._text_saved = 0
        self._batch: list[bytes] = []  # taken from _lines and not yet saved
        self._file: OpenFile | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="spool", daemon=True)

    @property
    def waiting(self) -> int:
        return self.written - self.saved - self.lost

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join()
        self.lost += self.waiting

    def write(self, line: msgspec.Struct) -> None:
        self.written += 1
        if self._text_written - self._text_saved >= MAX_WAITING_BYTES:
            self.lost += 1
            return
        text = self._encode(line)
        self._text_written += len(text)
        self._lines.append(text)

    def _run(self) -> None:
        with suppress(OSError):
            recover(self.folder)
        flushed = time.monotonic()
        while not self._closing.wait(_TICK_SECONDS):
            now = time.monotonic()
            much = self._text_written - self._text_saved >= FRAME_BYTES and not self.error
            old = self._file is not None and now - self._file.opened >= self.rotate_seconds
            if much or old or now - flushed >= min(FLUSH_SECONDS, self.rotate_seconds):
                flushed = now
                self._flush(finish=old)
        self._flush(finish=True)

    def _flush(self, finish: bool) -> None:
        try:
            try:
                self._save_waiting()
            finally:
                # On a full disk too: shipping what is there is how space comes back.
                if finish:
                    self._finish()
            if self.error:
                recover(self.folder)  # a file that the error kept from being finished
            self.error = ""
        except OSError as error:
            self.error = error.strerror or str(error)

    def _save_waiting(self) -> None:
        goal = self._text_written
        while self._text_saved < goal and (self._batch or self._lines):
            size = sum(map(len, self._batch))
            while self._lines and size < FRAME_BYTES:
                self._batch.append(self._lines.popleft())
                size += len(self._batch[-1])
            if self._file is None:
                self._file = OpenFile(self.folder, self._suffix)
                sync_folder(self.folder)
            self.bytes += self._file.append(b"\n".join(self._batch), self._compressor)
            self.saved += len(self._batch)
            self._text_saved += size
            self._batch.clear()
            if self._file.size >= self.rotate_bytes:
                self._finish()
        if self._file is not None:
            self._file.sync()

    def _finish(self) -> None:
        file, self._file = self._file, None
        if file is not None:
            file.finish()
