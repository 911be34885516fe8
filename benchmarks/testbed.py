"""Two test hosts, each a network namespace of its own, joined by veth pairs and with no route out.

The live tests and benchmarks capture and send only here.
"""

import json
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from benchmarks.harness import BIN


def wait_until(condition: Callable[[], object], seconds: float = 30) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"not so after {seconds} s")
        time.sleep(0.02)


def cpu_seconds(pid: int) -> float:
    """Of all its threads."""
    tasks = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def memory_mb(pid: int) -> float:
    """Resident, with its rings."""
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / (1 << 20)


class Host:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        # The namespace lasts until this process's input closes. Without IPv6, its links say nothing unasked.
        script = (
            "echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6; ip link set lo up; echo ready; exec cat"
        )
        holder = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        stack.enter_context(holder)
        if holder.stdout is None or holder.stdout.readline() != b"ready\n":
            raise OSError("cannot make a network namespace")
        self.pid = holder.pid

    def command(self, *words: object) -> list[str]:
        return ["nsenter", f"--net=/proc/{self.pid}/ns/net", *map(str, words)]

    def run(self, *words: object, seconds: float = 120) -> str:
        done = subprocess.run(self.command(*words), capture_output=True, text=True, timeout=seconds)
        if done.returncode:
            raise OSError(f"{words[0]} exited {done.returncode}: {done.stderr[-500:]}")
        return done.stdout

    def start(self, *words: object, log: Path, env: Mapping[str, str] | None = None) -> subprocess.Popen[str]:
        """It ends with the testbed at the latest, and so do its children."""
        with log.open("w") as errors:
            process = subprocess.Popen(
                self.command(*words),
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                env={**os.environ, **(env or {})},
                start_new_session=True,
            )
        self._stack.enter_context(process)
        self._stack.callback(_end_group, process)
        return process


def _end_group(process: subprocess.Popen[str]) -> None:
    if process.returncode is None:  # once it is reaped, its id may be another's
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


class Testbed:
    __test__ = False

    def __init__(self, stack: ExitStack) -> None:
        self.sender = Host(stack)
        self.mirror = Host(stack)

    def connect(self, name: str = "span0") -> None:
        """Both ends have this name."""
        end = ("name", name, "mtu", 9000)
        self.sender.run(
            "ip", "link", "add", *end, "up", "type", "veth", "peer", *end, "netns", self.mirror.pid
        )
        self.mirror.run("ip", "link", "set", name, "up")

    def adopt(self, *ranges: str) -> None:
        """Makes these the sender's own addresses, so that generated traffic names no host but it."""
        for addresses in ranges:
            self.sender.run("ip", "route", "add", "local", addresses, "dev", "lo")

    def send(
        self, capture: Path, *options: object, seconds: float = 120, under: Sequence[object] = ()
    ) -> str:
        """On span0, at top speed unless the options say otherwise. `under` is a command that runs the sender."""
        words = ("tcpreplay", "--no-flow-stats", "--intf1=span0", *(options or ["--topspeed"]), capture)
        return self.sender.run(*under, *words, seconds=seconds)


@contextmanager
def two_hosts() -> Iterator[Testbed]:
    with ExitStack() as stack:
        bed = Testbed(stack)
        bed.connect()
        yield bed


class Collector:
    """`collector capture` on a test host."""

    def __init__(self, host: Host, log: Path, *options: object, env: Mapping[str, str] | None = None) -> None:
        self._log = log
        self.process = host.start(BIN / "collector", "capture", "--json", *options, log=log, env=env)
        self.wait_for("Capturing on")

    def log(self) -> str:
        return self._log.read_text()

    def wait_for(self, text: str, times: int = 1) -> None:
        wait_until(lambda: self.log().count(text) >= times or self.process.poll() is not None)
        if self.log().count(text) < times:
            raise OSError(f"the collector ended: {self.log()}")

    def pids(self) -> list[int]:
        """The main process, then its workers."""
        pid = self.process.pid
        return [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]

    def stop(self) -> dict[str, Any]:
        """Its summary."""
        self.process.terminate()
        output, _ = self.process.communicate(timeout=60)
        if self.process.returncode:
            raise OSError(f"the collector exited {self.process.returncode}: {self.log()}")
        summary: dict[str, Any] = json.loads(output)
        return summary
