"""One capture file, plain or compressed, or standard input, fed to the engine in pieces."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Final, final

from mypy_extensions import i64

from collector.common.compression import decompressed
from collector.common.errors import FootfallError
from collector.sources.captures.formats import MAGIC_BYTES, Format, format_of
from collector.sources.inputs import open_input, shown_name
from collector.sources.merge import PacketSource
from collector.wire.engine import Engine

# Half as much costs 4% more, in system calls, and much more does not stay in the processor's cache.
PIECE_BYTES: Final = 192 << 10
PROGRESS_BYTES: Final = 4 << 20


@final
class CaptureFile(PacketSource):
    """An open capture. `feed` reads on to its end, or to a cut or damage, which `error` then describes."""

    def __init__(self, path: Path, on_progress: Callable[[], None] | None = None) -> None:
        super().__init__()
        self.error = ""
        self._name = shown_name(path)
        self._on_progress = on_progress
        self._progress_due: i64 = 0
        self._offset: i64 = 0  # of the piece, in the uncompressed capture
        self._piece = b""
        try:
            self._file = open_input(path)
        except OSError as error:
            raise FootfallError(f"{self._name}: {error.strerror}") from None
        try:
            self._descriptor = self._file.fileno()
            stream = decompressed(self._file)
            self._stream = None if stream is self._file and self._file.seekable() else stream
            self._packets = self._recognise()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._file.close()

    def _recognise(self) -> Format:
        while len(self._piece) < MAGIC_BYTES and self._slide(0):
            pass
        packets = format_of(self._piece)
        if packets is None:
            advice = "; `collector import` reads logs" if self._piece else ": it is empty"
            raise FootfallError(self.error or f"{self._name}: this is no pcap or pcapng capture{advice}")
        packets.load(self._piece)
        return packets

    def feed(self, engine: Engine, until: i64) -> bool:
        while not self._packets.feed(engine, until):
            engine.flush()
            if not self._next_piece():
                return False
            if self._offset >= self._progress_due and self._on_progress is not None:
                self._progress_due = self._offset + PROGRESS_BYTES
                self._on_progress()
        self.next_time = self._packets.next_time
        return True

    def _next_piece(self) -> bool:
        packets = self._packets
        if packets.damage:
            error = f"damaged at byte {self._offset + packets.taken:,}, where {packets.damage}"
        elif self._slide(packets.taken):
            packets.load(self._piece)
            return True
        elif self._piece and not self.error:
            error = f"cut off in the record at byte {self._offset:,}"
        else:
            return False
        self.error = f"{self._name}: {error}; the {packets.count:,} packets before that were read"
        return False

    def _slide(self, taken: i64) -> bool:
        """Whether more came."""
        self._offset += taken
        left = len(self._piece) - taken
        try:
            if self._stream is None:  # reading the leftover again is cheaper than joining
                self._piece = os.pread(self._descriptor, left * 2 + PIECE_BYTES, self._offset)
            else:
                self._piece = self._piece[taken:] + self._stream.read1(left + PIECE_BYTES)
        except Exception as error:  # each compression library has errors of its own
            place = f"after byte {self._offset:,} ({error})"
            self.error = f"{self._name}: cut off or damaged {place}; all before that was read"
            return False
        return len(self._piece) > left

    def position(self) -> int:
        """In the file as it is stored."""
        if self._stream is None or not self._file.seekable():
            return self._offset
        return os.lseek(self._descriptor, 0, os.SEEK_CUR)
