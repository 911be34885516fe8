"""An import: every file through the cascade and into the spool, on several processors if it is large."""

import gc
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from collector.cascade.filters import Cascade
from collector.cascade.key import load_key
from collector.cascade.recorder import Recorder
from collector.config import Config
from collector.errors import FootfallError
from collector.logs.inputs import Input
from collector.logs.outcome import Outcome
from collector.logs.reader import Options, Reader
from collector.spool.writer import Spool

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

    from collector.cli.progress import ProgressBar

BYTES_PER_WORKER = 4 << 20  # less is read before another process has started
MAX_WORKERS = 4  # each one reads every byte and writes files of its own, so more gain little


def import_logs(
    inputs: list[Input],
    config: Config,
    options: Options,
    folder: Path,
    jobs: int | None,
    bar: "ProgressBar | None" = None,
) -> Outcome:
    spool = Spool(folder)
    recorder = Recorder(config, load_key(), "log", options.source, spool.write)
    cascade = Cascade(config, recorder)
    shares = _worker_count(inputs, jobs)

    def read_share(share: int) -> Outcome:
        with spool:
            outcome = Reader(cascade, options, share, shares).read(inputs, None if share else bar)
        outcome.records, outcome.spool_bytes = spool.records, spool.bytes
        return outcome

    # Reading makes no cycles, and every collection would walk the caches.
    gc.disable()
    try:
        outcome = read_share(0) if shares == 1 else _read_together(read_share, shares)
    finally:
        gc.enable()
    if any(file.readable for file in outcome.files):
        spool.records, spool.bytes = outcome.records, outcome.spool_bytes
        spool.write_health(
            "import", options.source or config.name or "logs", outcome.funnel(), outcome.tallies
        )
    return outcome


def _worker_count(inputs: list[Input], jobs: int | None) -> int:
    if any(item.size is None for item in inputs):
        return 1  # a pipe can be read only once
    processors = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return jobs or max(
        1, min(processors, MAX_WORKERS, sum(item.size or 0 for item in inputs) // BYTES_PER_WORKER)
    )


def _read_together(read_share: Callable[[int], Outcome], shares: int) -> Outcome:
    import multiprocessing

    context = multiprocessing.get_context("fork")
    workers = []
    try:
        for share in range(1, shares):
            receiver, sender = context.Pipe(duplex=False)
            worker = context.Process(target=_work, args=(read_share, share, sender), daemon=True)
            worker.start()
            sender.close()
            workers.append((worker, receiver))
        outcome = read_share(0)
        for _, receiver in workers:
            try:
                result = receiver.recv()
            except EOFError:
                raise FootfallError("a worker died, so the import is incomplete; run it again") from None
            if isinstance(result, BaseException):
                raise result
            outcome.add(result)
        return outcome
    finally:
        for worker, _ in workers:
            worker.terminate()
            worker.join()


def _work(read_share: Callable[[int], Outcome], share: int, sender: "Connection") -> None:
    try:
        sender.send(read_share(share))
    except (FootfallError, OSError, KeyboardInterrupt) as error:
        sender.send(error)
