"""Connecting to the database that --db names, or else to the deployed one, or else to the embedded one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import quote, urlencode

import psycopg
from psycopg.conninfo import conninfo_to_dict

from analyzer.database.data_folder import ROLE
from analyzer.database.deployment import SERVICE_HOME, locate, logging_in_as, peer_account
from analyzer.database.embedded import embedded_server
from analyzer.database.errors import DatabaseUnavailable
from analyzer.database.migrate import migrate
from analyzer.database.programs import MAJOR_VERSION, program
from collector.common.errors import FootfallError

Connection: TypeAlias = psycopg.Connection[Any]

OLDEST_SERVER = 15
# libpq's parameters, where the URL has none. A server that has vanished is noticed within about a minute.
_DEFAULTS = {
    "application_name": "footfall",
    "connect_timeout": "10",
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
}
# Compiling costs more than it saves on queries as short as ours. Local days come from the time zone setting.
# The last two lines undo what a server, a role or the environment may have set otherwise.
_SESSION = """
SET timezone = 'UTC'; SET jit = off; SET work_mem = '128MB'; SET maintenance_work_mem = '256MB';
SET temp_buffers = '128MB'; SET client_min_messages = warning;
SET client_connection_check_interval = '1s';
SET datestyle = 'ISO, YMD'; SET intervalstyle = postgres; SET extra_float_digits = 1; SET bytea_output = hex;
SET standard_conforming_strings = on; SET default_transaction_isolation = 'read committed'
"""


@contextmanager
def connect(db: str | None = None) -> Iterator[Connection]:
    """An autocommit connection to an up-to-date schema. Group writes with `connection.transaction()`."""
    with database_url(db) as url, open_connection(url) as connection:
        migrate(connection)
        yield connection


@contextmanager
def database_url(db: str | None = None, any_version: bool = False) -> Iterator[str]:
    """A URL that is good inside the block, for more connections or another program."""
    place = locate(db)
    if isinstance(place, Path):
        with embedded_url(place, any_version) as url:
            yield url
    elif place.startswith(("postgresql://", "postgres://")):
        yield place
    else:
        raise FootfallError("--db must be a URL such as postgresql://user@host/database")


@contextmanager
def embedded_url(folder: Path, any_version: bool = False) -> Iterator[str]:
    with embedded_server(folder, any_version=any_version) as socket:
        # The empty hostaddr keeps a PGHOSTADDR in the environment from leading to another server.
        yield f"postgresql://{ROLE}@{quote(socket, safe='')}:5432/postgres?hostaddr="


@contextmanager
def open_connection(url: str) -> Iterator[Connection]:
    """As `connect`, without a look at the schema."""
    try:
        options: dict[str, Any] = {**_DEFAULTS, **conninfo_to_dict(url), "client_encoding": "UTF8"}
    except psycopg.ProgrammingError:  # its message would repeat the password
        raise FootfallError("--db is not a valid URL; the form is postgresql://user@host/database") from None
    try:
        with logging_in_as(options.get("user")):
            connection = psycopg.connect(autocommit=True, **options)
    except psycopg.OperationalError as error:
        raise DatabaseUnavailable(f"cannot connect to the database: {_first_line(error)}") from None
    try:
        with connection:
            _configure(connection)
            yield connection
    except psycopg.OperationalError as error:
        raise DatabaseUnavailable(f"the database failed: {_first_line(error)}") from None
    except (psycopg.errors.InsufficientPrivilege, psycopg.errors.ReadOnlySqlTransaction) as error:
        raise FootfallError(f"the database refused: {_first_line(error)}") from None


def second_connection(connection: Connection) -> AbstractContextManager[Connection]:
    """To the same database."""
    return open_connection(_url_of(connection))


def _url_of(connection: Connection, *without: bytes) -> str:
    """psycopg's `info.dsn` fails for a user id with no home, and leaves out an empty value that we need."""
    given = {o.keyword: o.val for o in connection.pgconn.info if o.val not in (None, o.compiled)}
    for keyword in without:
        given.pop(keyword, None)
    return "postgresql://?" + urlencode(given, quote_via=quote)


def client_command(connection: Connection, name: str) -> tuple[list[str | Path], dict[str, Any]]:
    """How to run psql or pg_dump on the same database: the command's start, and options for `subprocess`."""
    account = peer_account(connection.info.user) if connection.info.host.startswith("/") else None
    path = program(name, account)
    if connection.info.server_version // 10_000 > int(MAJOR_VERSION):  # pg_dump refuses a later server
        path = Path(shutil.which(name) or path)
    environment = {**os.environ, "PGPASSWORD": connection.info.password}  # kept out of the process list
    options: dict[str, Any] = {"env": environment}
    if account:
        options |= {"user": account.uid, "group": account.gid, "extra_groups": []}
        environment["HOME"] = str(SERVICE_HOME)
    return [path, "--dbname", _url_of(connection, b"password", b"application_name")], options


def _configure(connection: Connection) -> None:
    if connection.info.server_version < OLDEST_SERVER * 10_000:
        found = connection.info.parameter_status("server_version")
        raise FootfallError(f"the server is PostgreSQL {found}; Footfall needs {OLDEST_SERVER} or later")
    if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
        raise FootfallError(f"the database's encoding is {encoding}; make it with createdb --encoding=UTF8")
    connection.prepare_threshold = None  # a plan must see its dates to leave out partitions
    connection.execute(_SESSION)
    connection.commit()


def _first_line(error: Exception) -> str:
    return str(error).strip().split("\n")[0].removeprefix("connection failed: ")
