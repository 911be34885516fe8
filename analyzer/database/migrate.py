"""Brings the schema up to date: each file in migrations/ runs once, in the order of their names."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from psycopg import Connection, errors

from collector.common.errors import FootfallError
from collector.common.terminal import tell

_FOLDER = Path(__file__).with_name("migrations")
# A migration may mark derived tables stale, and no report may read them so. That layer is above this one.
_UPDATE_DERIVED = "analyzer.derive.runner:update_derived"


def migrate(connection: Connection[Any]) -> None:
    if _missing(connection):
        _apply_missing(connection)
    # This table lasts until the deriving is done, so the next command finishes an upgrade that was cut off.
    if _has_table(connection, "unfinished_upgrade"):
        resolve_name(_UPDATE_DERIVED)(connection)
        connection.execute("DROP TABLE IF EXISTS unfinished_upgrade")


def _has_table(connection: Connection[Any], name: str) -> bool:
    return bool(connection.execute("SELECT WHERE to_regclass(%s) IS NOT NULL", [name]).rowcount)


def _apply_missing(connection: Connection[Any]) -> None:
    if is_upgrade := bool(applied_migrations(connection)):
        tell("Upgrading the database. This happens once, and may take as long as a rebuild.")
    with connection.transaction():
        connection.execute("SELECT pg_advisory_xact_lock(hashtext('footfall migrations'))")
        connection.execute(
            "CREATE TABLE IF NOT EXISTS footfall_migrations "
            "(name text PRIMARY KEY, applied timestamptz NOT NULL DEFAULT now())"
        )
        for name in _missing(connection):
            try:
                connection.execute((_FOLDER / f"{name}.sql").read_bytes())
            except errors.DuplicateTable as error:
                raise FootfallError(f"{error}; give Footfall a database of its own") from None
            connection.execute("INSERT INTO footfall_migrations (name) VALUES (%s)", [name])
        if is_upgrade:
            connection.execute("CREATE TABLE IF NOT EXISTS unfinished_upgrade ()")


def applied_migrations(connection: Connection[Any]) -> set[str]:
    if not _has_table(connection, "footfall_migrations"):
        return set()
    return {name for (name,) in connection.execute("SELECT name FROM footfall_migrations")}


def known_migrations() -> set[str]:
    return {path.stem for path in _FOLDER.glob("*.sql")}


def _missing(connection: Connection[Any]) -> list[str]:
    known, applied = known_migrations(), applied_migrations(connection)
    if unknown := applied - known:
        raise FootfallError(
            f"a newer Footfall has used this database (it has the migration {max(unknown)}); upgrade this one"
        )
    return sorted(known - applied)
