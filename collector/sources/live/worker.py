"""A worker process: reads its part of every interface's flows, and writes records.

Its supervisor sends it an Attach (followed by a socket), a new Config, or None to stop. It answers with WorkerStats.
"""

import select
import socket
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from pathlib import Path
from typing import Final

from collector.cascade.filters import Cascade
from collector.cascade.recorder import Recorder
from collector.common.errors import FootfallError
from collector.common.memory import keep_freed_pages
from collector.config import Config
from collector.records.record import RECORDS_SUFFIX
from collector.records.spool.live import LiveSpool
from collector.sources.live.rings import BLOCK_BYTES, Ring, feed
from collector.sources.live.stats import Key, WorkerStats, funnel_counts
from collector.wire.engine import Engine

REPORT_SECONDS: Final = 0.5
_DRAIN_SECONDS: Final = 10.0
_REPLACE_SECONDS: Final = 0.2  # for the last block of an interface that is gone


@dataclass(frozen=True)
class Attach:
    interface: str
    link_type: int
    blocks: int


class Setup:
    """The configuration and templates in force. A forked worker inherits them, whatever the files now hold."""

    def __init__(self, config: Config, key: bytes, name: str) -> None:
        self.config = config
        self.key = key
        self.name = name
        # A worker sets its sink.
        self.recorder = Recorder(config, key, "wire", name, lambda record: None, is_live=True)
        self.cascade = Cascade(config, self.recorder)


class Worker:
    def __init__(self, supervisor: Connection, setup: Setup, folder: Path) -> None:
        settings = setup.config.capture
        self._supervisor = supervisor
        self._setup = setup
        self._spool = LiveSpool(
            folder, RECORDS_SUFFIX, settings.rotate_seconds, settings.rotate_megabytes << 20
        )
        setup.recorder.sink = self._spool.write
        setup.recorder.follow_roaming()
        self._engine = Engine(setup.cascade)
        # Blocks read in a row find the code and the flows in the processor's cache. At 10 Gbit/s this pause fills
        # a quarter of a ring with whole packets, and a twentieth with an uplink's, whose ciphertext is cut.
        self._sleep_seconds = min(settings.ring_megabytes, 128) / 5000
        self._rings: dict[str, Ring] = {}
        self._reported: Counter[Key] = Counter()
        self._reloader = ThreadPoolExecutor(1)  # reading hundreds of templates must not let a ring overflow
        self._reloading: Future[Setup] | None = None
        self._reload_error = ""

    def run(self) -> None:
        keep_freed_pages(BLOCK_BYTES)
        try:
            with self._spool:
                with suppress(EOFError, ConnectionError):  # the supervisor was killed
                    self._capture()
                    self._drain(list(self._rings.values()), _DRAIN_SECONDS)
                self._engine.finish()
        finally:
            with suppress(ConnectionError):
                self._report()

    def _capture(self) -> None:
        due = 0.0
        while True:
            rings = list(self._rings.values())
            behind = feed(rings, self._engine)
            now = time.monotonic()
            if now >= due:
                due = now + REPORT_SECONDS
                # While packets wait, the clock is ahead of them and would end their flows early.
                if not behind and not any(ring.block for ring in rings):
                    self._engine.advance(time.time_ns() // 1000 - 1_000_000)
                self._finish_reload()
                self._report()
            if not behind:
                time.sleep(self._sleep_seconds)
            sources: list[Ring | Connection] = [ring for ring in rings if ring.block is None]
            for source in select.select([*sources, self._supervisor], [], [], 0 if behind else due - now)[0]:
                if isinstance(source, Ring):
                    if not source.has_more():
                        source.clear_error()
                elif not self._handle(source.recv()):
                    return

    def _handle(self, message: Attach | Config | None) -> bool:
        if isinstance(message, Attach):
            source = socket.socket(fileno=recv_handle(self._supervisor))
            if old := self._rings.get(message.interface):
                self._drain([old], _REPLACE_SECONDS)
                old.close()
            self._rings[message.interface] = Ring(source, message.link_type, message.blocks)
        elif isinstance(message, Config):
            self._reloading = self._reloader.submit(Setup, message, self._setup.key, self._setup.name)
        return message is not None

    def _drain(self, rings: list[Ring], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while any(ring.block or ring.has_more() for ring in rings) and time.monotonic() < deadline:
            if not feed(list(self._rings.values()), self._engine):
                time.sleep(0.005)

    def _finish_reload(self) -> None:
        if self._reloading is None or not self._reloading.done():
            return
        reloading, self._reloading = self._reloading, None
        try:
            setup = reloading.result()
        except (FootfallError, OSError) as error:  # a file changed again after the supervisor had checked it
            self._reload_error = str(error)
            return
        setup.recorder.sink = self._spool.write
        setup.recorder.follow_roaming()
        setup.cascade.match_counts = self._setup.cascade.match_counts
        self._engine.reconfigure(setup.cascade)
        self._setup, self._reload_error = setup, ""

    def _report(self) -> None:
        engine, spool, match_counts = self._engine, self._spool, self._setup.cascade.match_counts
        totals = funnel_counts(engine.funnel())
        totals["acknowledged_bytes"] = engine.acknowledged_bytes
        totals["missed_bytes"] = engine.missed_bytes
        totals["hellos"] = engine.hellos
        totals["hidden_hellos"] = engine.hidden_hellos
        totals["records"] = spool.written
        totals["lost_records"] = spool.lost
        totals["spool_bytes"] = spool.bytes
        counts = totals.copy()
        counts.subtract(self._reported)
        self._reported = totals
        waiting = spool.waiting if spool.error else 0
        self._supervisor.send(
            WorkerStats(counts, match_counts, engine.flow_count, waiting, spool.error, self._reload_error)
        )
        match_counts.clear()
