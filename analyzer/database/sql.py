"""SQL kept in files, and small helpers for running it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

Parameters = Mapping[str, Any] | Sequence[Any] | None


@cache
def load_sql(module_file: str, name: str) -> str:
    """`load_sql(__file__, "sessions")` is the text of sql/sessions.sql beside the calling module."""
    return (Path(module_file).parent / "sql" / f"{name}.sql").read_text(encoding="utf-8")


def run_script(connection: Connection, script: str, parameters: Parameters = None) -> None:
    """Runs several statements. psycopg quotes the %(name)s values into the text, so they work in DDL too."""
    from psycopg import ClientCursor

    ClientCursor(connection).execute(script, parameters)


def literal(value: object) -> str:
    """A value quoted for SQL. Run the result without parameters, since it may hold a percent sign."""
    from psycopg.sql import quote

    return quote(value)


def scalar(connection: Connection, query: str, parameters: Parameters = None) -> Any:
    """The first value of the first row, or None."""
    row = connection.execute(query, parameters).fetchone()
    return row[0] if row else None


@contextmanager
def sole_writer(connection: Connection) -> Iterator[None]:
    """Waits until nobody else is changing events or derived tables. Readers never wait. It may be nested."""
    from psycopg import Error

    connection.execute("SELECT pg_advisory_lock(hashtext('footfall writer'))")
    try:
        yield
    finally:
        with suppress(Error):  # a lost connection holds no lock
            connection.execute("SELECT pg_advisory_unlock(hashtext('footfall writer'))")
