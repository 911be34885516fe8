"""Keeps the reports from adding amounts of different currencies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from analyzer.clickstream.selection import Selection
from analyzer.database.connection import Connection
from analyzer.database.sql import Sql, compose, load_sql
from analyzer.reports.filters import Option
from analyzer.reports.table import Column
from collector.common.currencies import SHARED_SIGNS, currency_of

CURRENCY = Option("currency", "Only the orders in this currency, such as EUR.")


@dataclass(frozen=True)
class Revenue:
    # {in_currency} chooses the orders, {one_currency} says whether they may be added,
    # and {is_told} whether they tell what the report's rows are of.
    parts: dict[str, Sql]
    column: Column
    notes: list[str]


def choose_revenue(
    connection: Connection, selection: Selection, of: Literal["channel", "product"]
) -> Revenue:
    """For a report with the option CURRENCY. An order that names its channel would name its campaign too."""
    currencies = order_currencies(connection, selection)
    in_currency, notes = compose("true"), []
    if asked := currency_of(selection.filters.options["currency"] or ""):
        if asked not in currencies:
            notes.append(f"No order is in {asked[:20]}.")
        currencies = [asked]
        in_currency = compose("currency_id = (SELECT id FROM currencies WHERE code = {code})", code=asked)
    elif len(currencies) > 1:
        notes.append(mixed_currencies(currencies, "Choose one with --currency."))
    label = f"Revenue ({currencies[0][:20]})" if len(currencies) == 1 and currencies[0] else "Revenue"
    parts = {"in_currency": in_currency, "one_currency": compose("{one}", one=len(currencies) <= 1)}
    query = load_sql(__file__, "untold_orders")
    lines, untold = selection.rows(connection, query, parts={"in_currency": in_currency}, of=of)[0]
    parts["is_told"] = compose("{told}", told=not lines or untold < lines)
    if untold:
        notes.append(
            f"No order names its {of}, so sales by {of} are unknown."
            if untold == lines
            else f"{untold:,} of {lines:,} order lines name no {of}."
        )
    return Revenue(parts, Column("revenue", "money", label), notes)


def order_currencies(connection: Connection, selection: Selection) -> list[str]:
    query = """
        SELECT code FROM currencies
        WHERE (SELECT true FROM (SELECT *, '' AS group_name FROM order_lines) AS lines
            WHERE currency_id = currencies.id AND {where} LIMIT 1)
        ORDER BY code"""
    return [code for (code,) in selection.rows(connection, query)]


def mixed_currencies(currencies: Sequence[str], advice: str) -> str:
    listed = ", ".join(code or "one that is not named" for code in currencies)
    note = f"The orders are in several currencies ({listed}), which are never added together. {advice}"
    if {"", *SHARED_SIGNS} & set(currencies):
        note += " `analyzer orders currency CODE` names the currency of orders that were loaded without."
    return note
