"""Lets a second connection do some of an area's work, while the area stays one transaction.

The second connection stores nothing. It fills temporary tables that are named like the real ones, and so hide them,
and the area's own connection copies their rows in. It cannot see what the area's transaction has changed.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from itertools import zip_longest
from queue import SimpleQueue
from typing import Any, TypeVar

from psycopg.errors import LockNotAvailable

from analyzer.database.connection import Connection, second_connection
from analyzer.database.sql import compose, identifiers, load_sql, scalar

Job = Callable[[Connection], object]
_Found = TypeVar("_Found")
_Rows = dict[str, bytes]  # by table, in COPY's binary format


class Worker:
    """A second connection, with a thread that runs its jobs in the order in which they came."""

    def __init__(self, connection: Connection, thread: ThreadPoolExecutor) -> None:
        self._connection = connection
        self._thread = thread

    def submit(self, job: Job) -> Future[Any]:
        return self._thread.submit(job, self._connection)

    def stop(self, work: Future[Any]) -> None:
        """Cancels the connection's statements until this has ended."""
        work.cancel()
        while not work.done():
            self._connection.cancel_safe()
            wait([work], timeout=0.1)


@contextmanager
def worker_beside(connection: Connection) -> Iterator[Worker]:
    with second_connection(connection) as second, ThreadPoolExecutor(1) as thread:
        yield Worker(second, thread)


def share(connection: Connection, worker: Worker | None, jobs: Sequence[Job], tables: Sequence[str]) -> None:
    """Runs the jobs in any order. Each may only add rows to `tables`, and read from those only the rows it added."""
    waiting = deque(jobs)
    if worker and len(jobs) > 1:
        _share(connection, worker, waiting, tables)
    for job in waiting:
        job(connection)


def _share(connection: Connection, worker: Worker, waiting: deque[Job], tables: Sequence[str]) -> None:
    """Leaves in `waiting` a job that the worker could not do."""
    preparation = scalar(connection, load_sql(__file__, "stand_ins"), {"tables": list(tables)})
    finished: SimpleQueue[_Rows] = SimpleQueue()
    refused: list[Job] = []

    def work(second: Connection) -> None:
        for job in _taken(waiting):
            try:
                with second.transaction(force_rollback=True):
                    second.execute(preparation)
                    job(second)
                    finished.put({table: _copy_out(second, table) for table in tables})
            except LockNotAvailable:
                refused.append(job)
                return

    def store_finished() -> None:
        while not finished.empty():
            for table, rows in finished.get().items():
                _copy_in(connection, table, rows)

    other = worker.submit(work)
    try:
        for job in _taken(waiting):
            job(connection)
            store_finished()
        if not other.cancel():  # it never began, if the worker had other things to do
            other.result()
    finally:
        waiting.clear()
        worker.stop(other)
    store_finished()
    waiting.extend(refused)


def read_ahead(
    connection: Connection, worker: Worker | None, jobs: Sequence[Callable[[Connection], _Found]]
) -> Generator[_Found, None, None]:
    """What each job reads, in order. If the worker is free, it does the next while the caller uses the last."""
    if not worker or len(jobs) < 2:
        yield from (job(connection) for job in jobs)
        return
    preparation = scalar(connection, load_sql(__file__, "stand_ins"), {"tables": []})

    def work(second: Connection, job: Job) -> object:
        with second.transaction(force_rollback=True):
            second.execute(preparation)
            return job(second)

    def found(job: Callable[[Connection], _Found], begun: Future[_Found] | None) -> _Found:
        if begun and not begun.cancel():
            with suppress(LockNotAvailable):
                return begun.result()
        return job(connection)

    begun = following = None
    try:
        for job, next_job in zip_longest(jobs, jobs[1:]):
            begun, following = following, worker.submit(partial(work, job=next_job)) if next_job else None
            yield found(job, begun)
    finally:
        for unfinished in filter(None, (following, begun)):
            worker.stop(unfinished)


def _taken(waiting: deque[Job]) -> Iterator[Job]:
    with suppress(IndexError):
        while True:
            yield waiting.popleft()


def _copy_out(connection: Connection, table: str) -> bytes:
    statement = compose("COPY pg_temp.{table} TO STDOUT (FORMAT binary)", table=identifiers(table))
    with connection.cursor().copy(statement) as copy:
        return b"".join(copy)


def _copy_in(connection: Connection, table: str, rows: bytes) -> None:
    statement = compose("COPY {table} FROM STDIN (FORMAT binary)", table=identifiers(table))
    with connection.cursor().copy(statement) as copy:
        copy.write(rows)
