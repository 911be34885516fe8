"""The reports on what was looked at: pages, the paths between them, and products."""

from typing import Any
from urllib.parse import quote, urlsplit

import numpy as np

from analyzer.clickstream.columns import (
    are_shared_moves,
    shared_pages,
    shared_products,
    tally_moves,
    tally_pages,
    tally_products,
)
from analyzer.clickstream.revenue import CURRENCY, choose_revenue
from analyzer.clickstream.selection import NO_PAGE_VIEWS, TAKES, readable_path, select
from analyzer.database.connection import Connection
from analyzer.database.packed import sql_array, top_k
from analyzer.database.sql import compose, identifiers, load_sql
from analyzer.reports.definition import Report
from analyzer.reports.filters import Filters, Option
from analyzer.reports.groups import unlisted_note
from analyzer.reports.table import Column, Table, counts

_BRANCH = "'/' || array_to_string((string_to_array(path, '/'))[2 : %(depth)s::integer + 1], '/')"


def pages(connection: Connection, filters: Filters) -> Table:
    selection = select(connection, filters)
    tally = vars(tally_pages(connection, selection))
    depth, order, under = (filters.options[name] for name in ("depth", "sort", "under"))
    ids = np.flatnonzero(tally["views"])
    if selection.group:  # before --under, or the total would tell of one page
        ids = shared_pages(connection, selection)
        unlisted = int(tally["views"].sum() - tally["views"][ids].sum())
        selection.notes.extend(unlisted_note(unlisted, "page views", "a page"))
    if under:
        ids = ids[np.isin(ids, _page_ids(connection, under, below=True))]
    if depth is None:
        ids = ids[top_k(tally[order][ids], filters.top)]
    parts = {"page": compose("path" if depth is None else _BRANCH), "order": identifiers(order)}
    arrays = {name: sql_array(figures[ids]) for name, figures in tally.items()}
    query = load_sql(__file__, "pages")
    found = selection.rows(connection, query, parts=parts, ids=sql_array(ids), depth=depth, **arrays)
    rows = [(site, readable_path(path), *figures) for site, path, *figures in found]
    columns = [
        Column("site"),
        Column("page"),
        *counts("page_views", "entries", "exits"),
        Column("exit_rate", "share"),
        Column("bounce_rate", "share"),
        Column("seconds_on_page", "number"),
    ]
    return selection.table(
        columns, rows, empty=f"No page under {under[:80]} was viewed." if under else NO_PAGE_VIEWS
    )


def _page_ids(connection: Connection, typed: str, below: bool = False) -> list[int]:
    """A path or a URL, with or without its last slash and its percent signs."""
    path = urlsplit(typed).path if typed.startswith(("http://", "https://")) and "[" not in typed else typed
    path = f"/{path.split('?')[0].strip('/')}".rstrip("/")
    paths = [path, quote(path, safe="/%:@!$&'()*+,;=")]
    query = """
        SELECT DISTINCT id FROM pages, unnest(%s::text[]) AS wanted
        WHERE path IN (wanted, wanted || '/') OR %s AND path > wanted || '/' AND path < wanted || '0'"""
    return [page for (page,) in connection.execute(query, [paths, below]).fetchall()]


def paths(connection: Connection, filters: Filters) -> Table:
    selection = select(connection, filters)
    page = filters.options["page"]
    wanted = _page_ids(connection, page) if page else None
    origins, targets, moves = tally_moves(connection, selection, None if selection.group else wanted)
    listed = moves
    if selection.group:  # before --page, or the total would tell of one page
        listed = moves * are_shared_moves(connection, selection, origins, targets)
        selection.notes.extend(unlisted_note(int(moves.sum() - listed.sum()), "moves", "a move"))
        listed = listed if wanted is None else listed * np.isin(origins, wanted)
    best = top_k(listed, filters.top)
    shares = moves[best] / np.bincount(origins, moves)[origins[best]]
    query = load_sql(__file__, "paths")
    arrays = {"origins": origins[best], "targets": targets[best], "moves": moves[best], "shares": shares}
    texts: dict[str, Any] = {name: sql_array(array) for name, array in arrays.items()}
    found = selection.rows(connection, query, **texts)
    rows = [
        (site, readable_path(origin), readable_path(target), *rest) for site, origin, target, *rest in found
    ]
    columns = [
        *map(Column, ("site", "page", "next_page")),
        Column("moves", "count"),
        Column("share", "share", "Share of moves from the page"),
    ]
    return selection.table(
        columns, rows, empty=f"No session went on from {page[:80] if page else 'its first page'}."
    )


def products(connection: Connection, filters: Filters) -> Table:
    selection = select(connection, filters)
    tally = tally_products(connection, selection)
    if selection.group:
        shared = np.isin(tally["ids"], shared_products(connection, selection))
        selection.notes.extend(unlisted_note(int(tally["views"][~shared].sum()), "views", "a product"))
        tally = {name: array[shared] for name, array in tally.items()}
    arrays = {name: sql_array(array) for name, array in tally.items()}
    if filters.options["categories"]:
        columns, names, keys = ["category"], ["category"], ["category"]
    else:
        columns, names, keys = ["product", "name", "category"], ["code", "name", "category"], ["code", "id"]
    revenue = choose_revenue(connection, selection, "product")
    parts = {"names": identifiers(*names), "keys": identifiers(*keys), **revenue.parts}
    rows = selection.rows(
        connection, load_sql(__file__, "products"), parts=parts, all=not selection.group, **arrays
    )
    figures = [*counts("views", "favourites", "carts", "orders", "units"), revenue.column]
    empty = (
        "No product was viewed or sold. A site's template finds them, and `analyzer orders load` adds sales."
    )
    return selection.table([*map(Column, columns), *figures], rows, *revenue.notes, empty=empty)


REPORTS = [
    Report(
        "pages",
        "The pages most viewed, with their entries, exits and time on page.",
        pages,
        (*TAKES, "top"),
        (
            Option("sort", "What to rank by.", default="views", choices=("views", "entries", "exits")),
            Option("under", "Only this path and the pages below it."),
            Option("depth", "Add each page to its ancestor this many levels below the home page.", "count"),
        ),
        default_top=100,
    ),
    Report(
        "paths",
        "The commonest moves from one page to the next.",
        paths,
        (*TAKES, "top"),
        (Option("page", "Only the moves from the page with this path."),),
        default_top=100,
    ),
    Report(
        "products",
        "Views, favourites, carts and sales of each product.",
        products,
        (*TAKES, "top"),
        (Option("categories", "A row for each category.", "flag"), CURRENCY),
        default_top=100,
    ),
]
