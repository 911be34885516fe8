"""The main process of `collector capture`. It reads no packet: it looks after interfaces, workers and figures."""

import os
import select
import signal
import socket
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Final

from msgspec.structs import replace

from collector.cascade.privacy.key import load_key
from collector.common.errors import FootfallError
from collector.common.home import writable_folder
from collector.config import Config
from collector.records.record import HEALTH_SUFFIX
from collector.records.spool.files import FOLDER_MODE
from collector.records.spool.live import LiveSpool
from collector.sources.live.health_log import HealthLog
from collector.sources.live.kernel_filter import Wanted, wanted_by
from collector.sources.live.links import read_link
from collector.sources.live.stats import Status, WorkerStats
from collector.sources.live.status import StatusSocket
from collector.sources.live.systemd import notify
from collector.sources.live.taps import Tap, check_interfaces
from collector.sources.live.worker import Setup
from collector.sources.live.worker_process import SIGNALS, WorkerProcess
from collector.wire.http.pairing import HTTP_ON_HTTPS_PORT

if TYPE_CHECKING:
    from collector.sources.live.metrics import Metrics

_TICK_SECONDS: Final = 0.25
_SLOW_TICK_SECONDS: Final = 5.0  # the backlog and the metrics file
_HUNG_SECONDS: Final = 30.0  # a worker reports twice a second
_RESTART_SECONDS: Final = 1.0  # between starts, so that a worker that always fails does not spin


class Supervisor:
    def __init__(self, read_config: Callable[[], Config], folder: Path, log: Callable[[str], None]) -> None:
        config = read_config()
        self._read_config = read_config
        self._folder = folder
        self._log = log
        self._settings = settings = config.capture
        check_interfaces(settings.interfaces)
        name = config.name or f"{socket.gethostname()}:{'+'.join(settings.interfaces)}"
        self._setup = Setup(config, load_key(), name)
        self._wanted = wanted_by(self._setup.cascade)
        self._cuts_tls = True
        writable_folder(folder, FOLDER_MODE)
        self._health_spool = LiveSpool(folder, HEALTH_SUFFIX, settings.rotate_seconds)
        self._health_log = HealthLog(name, settings.interfaces, self._health_spool, settings.rotate_seconds)
        self._workers: list[WorkerProcess] = []
        self._taps: dict[str, Tap] = {}
        self._errors: dict[str, str] = {}  # by interface; empty while it is captured
        self._metrics: Metrics | None = None
        self._status_socket: StatusSocket | None = None
        self._reloads = 0
        self._reload_error = ""
        self._spool_error = ""
        self._slow_tick = 0.0

    def run(self) -> Status:
        """Captures until SIGTERM or SIGINT."""
        with ExitStack() as stack:
            signals, wakeup = map(stack.enter_context, socket.socketpair())
            wakeup.setblocking(False)
            stack.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(wakeup.fileno()))
            for number in SIGNALS:
                signal.signal(number, lambda *_: None)
            if self._settings.metrics_port or self._settings.metrics_file:
                from collector.sources.live.metrics import Metrics

                self._metrics = Metrics(self._settings, self.status())
            try:
                self._status_socket = stack.enter_context(closing(StatusSocket()))
            except OSError as error:
                self._log(f"`collector status` will not find this collector: {error.strerror}.")
            stack.enter_context(self._health_spool)
            stack.callback(self._stop)
            for index in range(self._settings.workers):
                self._workers.append(WorkerProcess(index, self._setup, self._folder))
            self._watch_links(starting=True)
            notify("READY=1")
            self._serve(signals)
        return self.status()

    def _serve(self, signals: socket.socket) -> None:
        ticked = time.monotonic()
        while True:
            sources = [signals, self._status_socket, *(w for w in self._workers if not w.ended)]
            timeout = max(0, ticked + _TICK_SECONDS - time.monotonic())
            for source in select.select([source for source in sources if source], [], [], timeout)[0]:
                if isinstance(source, WorkerProcess):
                    self._receive(source)
                elif isinstance(source, StatusSocket):
                    self._health_log.measure_backlog(self._folder)
                    source.answer(self.status())
                elif set(signals.recv(256)) - {signal.SIGHUP}:
                    return
                else:
                    self._reload()
            if (now := time.monotonic()) >= ticked + _TICK_SECONDS:
                self._tick(now, now - ticked)
                ticked = now

    def _tick(self, now: float, elapsed: float) -> None:
        if any(self._errors.values()):
            self._health_log.add_link_down(elapsed)
        self._watch_links()
        self._watch_cut()
        self._watch_workers(now)
        self._watch_spool()
        if self._metrics:
            self._metrics.status = self.status()
        if now >= self._slow_tick:
            self._slow_tick = now + _SLOW_TICK_SECONDS
            self._publish()
            notify("WATCHDOG=1")
        self._health_log.write_if_due()

    def _publish(self) -> None:
        self._health_log.measure_backlog(self._folder)
        if self._metrics:
            self._metrics.status = self.status()
            with suppress(OSError):  # a full disk; the file's age shows it
                self._metrics.write()

    def _watch_links(self, starting: bool = False) -> None:
        opened = []
        errors = {}
        for name in self._settings.interfaces:
            link = read_link(name)
            errors[name] = "it is gone" if link is None else "" if link.carrier else "its link is down"
            if tap := self._taps.get(name):
                self._health_log.add(WorkerStats(tap.count(link)))
                if not tap.is_on(link):
                    self._taps.pop(name).close()
            if link is not None and not link.up:
                errors[name] = f"it is switched off (`ip link set {name} up`)"
            elif link is not None and name not in self._taps:
                try:
                    opened.append(Tap(name, link, self._settings))
                except OSError as error:
                    if starting:
                        raise FootfallError(f"cannot capture on {name}: {error.strerror}") from None
                    errors[name] = error.strerror or str(error)
        for tap in opened:  # together, so that both ports of a tap start at the same moment
            self._taps[tap.name] = tap
            for worker in self._workers:
                worker.attach(tap)
            tap.admit(self._wanted, self._cuts_tls)
        for name, reason in errors.items():
            if reason != self._errors.get(name):
                self._log(f"Waiting for {name}: {reason}." if reason else f"Capturing on {name}.")
        self._errors = errors

    def _admit(self, wanted: Wanted) -> None:
        for tap in self._taps.values():
            tap.admit(wanted, self._cuts_tls)

    def _watch_cut(self) -> None:
        if self._cuts_tls and self._health_log.totals.counts["anomaly", HTTP_ON_HTTPS_PORT]:
            self._cuts_tls = False
            self._admit(self._wanted)
            self._log("A watched host serves plain HTTP on port 443, so that port is now read in full.")

    def _receive(self, worker: WorkerProcess) -> None:
        if report := worker.receive():
            self._health_log.add(report)
        living = [other.latest for other in self._workers if not other.ended]
        self._health_log.gauges.flows = sum(latest.flows for latest in living)
        self._health_log.gauges.waiting_records = sum(latest.waiting_records for latest in living)

    def _watch_workers(self, now: float) -> None:
        for worker in self._workers:
            if not worker.ended:
                # If it was we who stood still, its reports are waiting.
                if now - worker.last_report > _HUNG_SECONDS and not select.select([worker], [], [], 1)[0]:
                    worker.kill()
            elif now - worker.started >= _RESTART_SECONDS:
                self._log(f"Worker {worker.pid} ended with {worker.ended}; starting another.")
                lost = worker.latest.waiting_records
                self._health_log.add(WorkerStats(Counter({"worker_restarts": 1, "lost_records": lost})))
                fresh = self._workers[worker.number] = WorkerProcess(worker.number, self._setup, self._folder)
                for tap in self._taps.values():
                    fresh.attach(tap)

    def _watch_spool(self) -> None:
        error = max(self._health_spool.error, *(worker.latest.spool_error for worker in self._workers))
        if error and not self._spool_error:
            self._log(
                f"Cannot write to {self._folder}: {error}. Holding what fits in memory, and counting the rest."
            )
        elif self._spool_error and not error:
            lost = self._health_log.totals.counts["lost_records"]
            self._log(f"Writing to {self._folder} again. Records lost since the start: {lost:,}.")
        self._spool_error = error

    def _reload(self) -> None:
        self._reloads += 1
        try:
            config = self._read_config()
            fixed = (config.capture, config.name) != (self._settings, self._setup.config.name)
            config = replace(config, capture=self._settings, name=self._setup.config.name)
            setup = Setup(config, self._setup.key, self._setup.name)
            wanted = wanted_by(setup.cascade)
            self._admit(wanted)
        except (FootfallError, OSError) as error:
            self._reload_error = str(error)
            self._log(f"Not reloaded, so the old configuration and templates stay: {error}")
            self._admit(self._wanted)
            return
        self._setup, self._wanted, self._reload_error = setup, wanted, ""
        for worker in self._workers:
            worker.send(config)
        self._log("Reloaded." + " Changes to `name` and [capture] need a restart." * fixed)

    def _stop(self) -> None:
        notify("STOPPING=1")
        for tap in self._taps.values():
            tap.shut()
            self._health_log.add(WorkerStats(tap.count(read_link(tap.name))))
        for worker in self._workers:
            worker.send(None)
        while living := [worker for worker in self._workers if not worker.ended]:
            ready = select.select(living, [], [], _HUNG_SECONDS)[0]
            for worker in ready:
                self._receive(worker)
            for worker in [] if ready else living:
                worker.kill()
        for tap in self._taps.values():
            self._health_log.add(WorkerStats(tap.count(None)))
            tap.close()
        self._publish()
        self._health_log.write_if_due(last=True)

    def status(self) -> Status:
        totals = self._health_log.totals
        return Status(
            name=self._setup.name,
            pid=os.getpid(),
            started=totals.start,
            spool=str(self._folder.absolute()),
            workers=[worker.pid for worker in self._workers if not worker.ended],
            links_up={name: self._errors.get(name) == "" for name in self._settings.interfaces},
            funnel=totals.funnel(),
            records=totals.counts["records"],
            spool_bytes=totals.counts["spool_bytes"],
            counters=totals.counters(),
            gauges=replace(self._health_log.gauges),
            platforms={platform: list(counts) for (_, platform), counts in totals.match_counts.items()},
            reloads=self._reloads,
            reload_error=max([self._reload_error, *(worker.latest.reload_error for worker in self._workers)]),
            spool_error=self._spool_error,
        )
