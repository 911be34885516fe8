"""The tables in which events' hosts and agents are stored once, each under a number."""

from analyzer.database.connection import Connection
from analyzer.database.sql import compose, copy_rows, identifiers
from analyzer.ingest.rows import Dictionary

_COLUMNS = {"event_hosts": ("host",), "event_agents": ("device", "browser")}


def read_dictionaries(connection: Connection) -> tuple[Dictionary, Dictionary]:
    """The hosts and the agents. Only the writer may add to them."""
    hosts, agents = (
        Dictionary({tuple(row[1:]): row[0] for row in connection.execute(query, binary=True)})
        for query in (
            compose("SELECT id, {names} FROM {table}", names=identifiers(*names), table=identifiers(table))
            for table, names in _COLUMNS.items()
        )
    )
    return hosts, agents


def store_new_entries(connection: Connection, hosts: Dictionary, agents: Dictionary) -> None:
    for (table, names), dictionary in zip(_COLUMNS.items(), (hosts, agents), strict=True):
        copy_rows(connection, table, {"id": "int4", **dict.fromkeys(names, "text")}, dictionary.new_rows)
