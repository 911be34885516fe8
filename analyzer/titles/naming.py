"""From what records give to named titles. The rules of naming are in the procedure name_titles()."""

from analyzer.database.connection import Connection
from analyzer.database.sql import Sql, compose, copy_rows, load_sql, run_script
from analyzer.titles.grammars import stem_of


def stem_dois(connection: Connection, dois: Sql) -> None:
    """In a transaction, fills the temporary table `stemmed` with a query's DOIs and the `doi_stem` of each."""
    query = compose("SELECT DISTINCT doi FROM ({dois}) AS given (doi) WHERE doi IS NOT NULL", dois=dois)
    found = connection.execute(query, binary=True).fetchall()
    run_script(connection, load_sql(__file__, "stem_tables"))
    parsed = ((doi, *(stem_of(doi) or (None, False))) for (doi,) in found)
    copy_rows(connection, "parsed", {"doi": "text", "stem": "text", "certain": "boolean"}, parsed)
    run_script(connection, load_sql(__file__, "stem_dois"))


def name_new_titles(connection: Connection) -> None:
    connection.execute("CALL name_titles()")


def name_all_titles(connection: Connection) -> None:
    """For the only writer to call when the holdings or the catalogue have changed."""
    connection.execute("DELETE FROM named_titles; DELETE FROM title_keys; DELETE FROM title_holdings")
    connection.execute("ANALYZE titles, named_titles")
    name_new_titles(connection)
    connection.execute("ANALYZE named_titles, title_keys, title_holdings")
