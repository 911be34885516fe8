"""SQL kept in files, and the helpers that put it together and run it.

A value reaches a statement as a parameter, `%(name)s`. A statement that is made of parts, and a value inside
such a part, go through `compose`, which is psycopg.sql. Nothing is put into SQL by formatting strings.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from psycopg import ClientCursor, Error
from psycopg.sql import SQL, Composable, Composed, Identifier, quote

from analyzer.database.connection import Connection
from collector.common.terminal import tell

Parameters = Mapping[str, Any] | Sequence[Any] | None
Sql: TypeAlias = Composed  # a statement, or a part of one


@cache
def load_sql(module_file: str, name: str) -> str:
    """`load_sql(__file__, "sessions")` is the text of sql/sessions.sql beside the calling module."""
    return (Path(module_file).parent / "sql" / f"{name}.sql").read_text(encoding="utf-8")


def compose(text: str, /, **parts: object) -> Sql:
    """Fills each {name} in `text`: with SQL as it is, and with any other value as a quoted literal."""
    return SQL(text).format(**{name: _as_sql(part) for name, part in parts.items()})


def _as_sql(value: object) -> Composable:
    if isinstance(value, Composable):
        return value
    quoted = quote(value).lstrip()
    if "%" in quoted:  # psycopg would take it for the start of a parameter
        quoted = "E" + quoted.removeprefix("E").replace("%", r"\045")
    return SQL(f" {quoted}")


def joined(separator: str, parts: Iterable[Sql]) -> Sql:
    return SQL(separator).join(parts)


def identifiers(*names: str) -> Sql:
    """Names of tables or columns, with commas between."""
    return SQL(", ").join(map(Identifier, names))


def for_each(pattern: str, names: Iterable[str]) -> Sql:
    """`for_each("sum({name}) AS {name}", columns)` has the pattern for each column, with commas between."""
    return joined(", ", (compose(pattern, name=identifiers(name)) for name in names))


def all_of(conditions: Iterable[Sql]) -> Sql:
    return compose("({terms})", terms=joined(" AND ", list(conditions) or [compose("true")]))


def any_of(conditions: Iterable[Sql]) -> Sql:
    return compose("({terms})", terms=joined(" OR ", list(conditions) or [compose("false")]))


def run_script(connection: Connection, script: str | Sql, parameters: Parameters = None) -> None:
    """Runs several statements. psycopg quotes the %(name)s values into the text, so they work in DDL too."""
    ClientCursor(connection).execute(script, parameters)


def scalar(connection: Connection, query: str | Sql, parameters: Parameters = None) -> Any:
    """The first value of the first row, or None."""
    row = connection.execute(query, parameters).fetchone()
    return row[0] if row else None


def copy_rows(
    connection: Connection, table: str, types: Mapping[str, str], rows: Iterable[Sequence[Any]]
) -> None:
    """`types` has each column's type."""
    statement = compose(
        "COPY {table} ({columns}) FROM STDIN (FORMAT binary)",
        table=identifiers(table),
        columns=identifiers(*types),
    )
    with connection.cursor().copy(statement) as copy:
        copy.set_types(list(types.values()))
        for row in rows:
            copy.write_row(row)


@contextmanager
def one_snapshot(connection: Connection) -> Iterator[None]:
    """The statements inside see no change that is committed meanwhile. A caller's transaction is left as it is."""
    is_idle = connection.info.transaction_status.name == "IDLE"
    with connection.transaction():
        if is_idle:
            connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield


@contextmanager
def sole_writer(connection: Connection) -> Iterator[None]:
    """Waits until nobody else is changing events or derived tables. Readers never wait. It may be nested."""
    if not scalar(connection, "SELECT pg_try_advisory_lock(hashtext('footfall writer'))"):
        tell("Waiting for another command that is writing to the database.")
        connection.execute("SELECT pg_advisory_lock(hashtext('footfall writer'))")
    try:
        yield
    finally:
        with suppress(Error):  # a lost connection holds no lock
            connection.execute("SELECT pg_advisory_unlock(hashtext('footfall writer'))")
