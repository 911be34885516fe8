"""Moves counted use to the titles that its DOIs now lead to. It needs no events, so pruned months gain too."""

from datetime import date

from analyzer.database.connection import Connection
from analyzer.database.sql import compose, load_sql, run_script
from analyzer.titles.catalogue import grammars_changed, learn
from analyzer.titles.naming import name_all_titles, stem_dois
from analyzer.usage.months import PARTS, changing_titles, complete_group_titles
from analyzer.usage.scope import Scope
from analyzer.usage.tables import used_months


def retitle(connection: Connection) -> None:
    """For the only writer to call, in a transaction, when the articles or the grammars have changed."""
    new_grammars = grammars_changed(connection)
    learn(connection)
    months = used_months(connection, Scope())
    for month in months:
        _retitle_month(connection, month, new_grammars)
    if months:
        complete_group_titles(connection)
        name_all_titles(connection)


def _retitle_month(connection: Connection, month: date, new_grammars: bool) -> None:
    parameters = {"month": month, "new_grammars": new_grammars}
    run_script(connection, compose(load_sql(__file__, "unsettled_dois"), **PARTS), parameters)
    stem_dois(connection, compose("SELECT doi FROM unsettled"))
    with changing_titles(connection, month):
        run_script(connection, compose(load_sql(__file__, "move_titles"), **PARTS))
