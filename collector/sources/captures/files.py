"""Several captures as one, in order of time."""

import os
import resource
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from collector.common.errors import FootfallError
from collector.common.memory import keep_freed_pages
from collector.sources.captures.formats import MAGIC_BYTES, format_of
from collector.sources.captures.reader import PIECE_BYTES, CaptureFile
from collector.sources.inputs import STANDARD_INPUT, find_files
from collector.sources.merge import NEVER, UNKNOWN, PacketSource, feed_in_order
from collector.wire.engine import Engine


def read_captures(
    paths: Sequence[Path], engine: Engine, progress: Callable[[int], None] | None = None
) -> list[str]:
    """Merges the files by packet time. Returns what was wrong with them: one bad file does not stop the others.

    A file is open only while its time lasts, so a folder may hold any number that follow one another.
    """
    keep_freed_pages(PIECE_BYTES)
    times = [_first_time(path, engine) if len(paths) > 1 else UNKNOWN for path in paths]
    waiting = deque(sorted(zip(times, paths, strict=True), key=lambda pair: pair[0]))
    # Files that overlap are all open at once.
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    files: list[CaptureFile] = []
    next_file = PacketSource()  # it has no packets, so its turn says when to open that file
    errors = []
    finished_bytes = 0

    def on_progress() -> None:
        if progress:
            progress(finished_bytes + sum(file.position() for file in files))

    try:
        while files or waiting:
            next_file.next_time = waiting[0][0] if waiting else NEVER
            ended = feed_in_order([*files, next_file], engine)
            if isinstance(ended, CaptureFile):
                if ended.error:
                    errors.append(ended.error)
                finished_bytes += ended.position()
                files.remove(ended)
                ended.close()
                on_progress()
            else:
                try:
                    files.append(CaptureFile(waiting.popleft()[1], on_progress))
                except FootfallError as error:
                    errors.append(str(error))
    finally:
        for file in files:
            file.close()
    return errors


def _first_time(path: Path, engine: Engine) -> int:
    """Names are no guide, since cap10 sorts before cap2 and rings wrap. The engine is given no packet."""
    if path == STANDARD_INPUT or not path.is_file():
        return UNKNOWN  # a pipe can be read only once
    try:
        with closing(CaptureFile(path)) as file:
            file.feed(engine, UNKNOWN)
            return file.next_time
    except FootfallError:
        return UNKNOWN  # the real reading will say what is wrong


def is_plain_capture(path: Path) -> bool:
    if path == STANDARD_INPUT or not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return format_of(file.read(MAGIC_BYTES)) is not None


def capture_paths(paths: Sequence[Path]) -> list[Path]:
    """With each folder replaced by its files."""
    return [item.path for item in find_files(paths)]
