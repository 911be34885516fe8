"""Reads hits from the events, and adds the sites, pages and products that they name to the dimensions."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, groupby
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from psycopg.rows import class_row
from psycopg.types.json import Json

from analyzer.clickstream.sessions import NO_GROUP, NO_PRODUCT, NO_STEP, Hits, Ids
from analyzer.database.connection import Connection
from analyzer.database.packed import unpacked
from analyzer.database.sql import Sql, compose, load_sql, scalar
from analyzer.derive.spans import Span, during

_PATH_SEPARATOR = "?"  # as in the SQL
_OUTER_EVENTS = """(SELECT found.* FROM outer_views,
    LATERAL (SELECT * FROM events WHERE time = outer_views.time AND id = event_id LIMIT 1) AS found)"""


class Alike(NamedTuple):
    """A row of hits.sql."""

    platform: str
    host: str
    step: str | None
    views: int
    is_total: bool
    logged_in: bool
    login_group: str | None
    from_within: bool
    hits: int
    times: bytes
    ids: bytes
    visitors: bytes
    browsers: bytes
    paths: str
    products: list[str | None]


def hits_within(connection: Connection, spans: list[Span]) -> list[Alike]:
    return _read(connection, compose("events"), during(spans), Span(spans[0].start, spans[-1].end))


def outer_hits(connection: Connection) -> list[Alike]:
    """Those of the table `outer_views`."""
    period = Span(*connection.execute("SELECT min(time), max(time) FROM outer_views").fetchall()[0])
    return _read(connection, compose(_OUTER_EVENTS), compose("true"), period) if period.start else []


def _read(connection: Connection, events: Sql, within: Sql, period: Span) -> list[Alike]:
    query = compose(load_sql(__file__, "hits"), events=events, within=within)
    cursor = connection.cursor(binary=True, row_factory=class_row(Alike))
    return cursor.execute(query, {"first": period.start, "last": period.end}).fetchall()


def numbered(connection: Connection, found: Iterable[Alike], groups: Sequence[str]) -> Hits:
    """`groups` are the logins' groups, sorted."""
    rows = sorted(found, key=attrgetter("platform"))
    counts = [row.hits for row in rows]
    positions = dict(connection.execute("SELECT name, position FROM steps").fetchall())
    places = {group: place for place, group in enumerate(groups)}
    sites = [_site_ids(connection, site, list(own)) for site, own in groupby(rows, attrgetter("platform"))]
    site_id, page_id, product_id = map(np.concatenate, zip(*sites, strict=True))

    def repeated(values: Iterable[object], kind: type[Any]) -> NDArray[Any]:
        return np.repeat(np.fromiter(values, kind), counts)

    return Hits(
        time=unpacked(b"".join(row.times for row in rows), 8),
        id=np.frombuffer(b"".join(row.ids for row in rows), "S16"),
        browser=unpacked(b"".join(row.browsers for row in rows), 8),
        visitor=unpacked(b"".join(row.visitors for row in rows), 8),
        site_id=site_id,
        page_id=page_id,
        product_id=product_id,
        views=repeated((row.views for row in rows), np.int32),
        step=repeated((positions.get(row.step, NO_STEP) for row in rows), np.uint8),
        login_group=repeated((places.get(row.login_group or "", NO_GROUP) for row in rows), np.int32),
        is_total=repeated((row.is_total for row in rows), bool),
        logged_in=repeated((row.logged_in for row in rows), bool),
        from_within=repeated((row.from_within for row in rows), bool),
    )


def _site_ids(connection: Connection, site: str, rows: list[Alike]) -> tuple[Ids, Ids, Ids]:
    """The site, page and product of each hit."""
    connection.execute(
        load_sql(__file__, "add_hosts"), {"site": site, "hosts": sorted({row.host for row in rows})}
    )
    site_id = scalar(connection, "SELECT id FROM sites WHERE name = %s", [site])
    paths = _PATH_SEPARATOR.join(row.paths for row in rows).split(_PATH_SEPARATOR)
    codes = list(chain.from_iterable(row.products for row in rows))
    return (
        np.full(len(paths), site_id, np.int32),
        _looked_up(paths, _page_ids(connection, site_id, set(paths))),
        _looked_up(codes, _product_ids(connection, site_id, set(codes))),
    )


def _looked_up(names: Sequence[Any], ids: Mapping[Any, int]) -> Ids:
    return np.fromiter(map(ids.__getitem__, names), np.int32, len(names))


def _page_ids(connection: Connection, site_id: int, paths: Collection[str]) -> dict[str, int]:
    """New pages go in with those above them."""

    def run(script: str, chosen: list[str]) -> Any:
        parameters = {"site_id": site_id, "paths": _PATH_SEPARATOR.join(chosen)}
        return connection.execute(load_sql(__file__, script), parameters, binary=True).fetchone()

    ordered = sorted(paths)  # as the index is
    known, their_ids = run("known_pages", ordered)
    ids = dict(zip(known.split(_PATH_SEPARATOR), unpacked(their_ids).tolist(), strict=True)) if known else {}
    if new := [path for path in ordered if path not in ids]:
        their_ids, parents = run("add_pages", new)
        ids.update(zip(new, unpacked(their_ids).tolist(), strict=True))
        if above := [parent for parent in parents if parent and parent not in ids]:
            _page_ids(connection, site_id, above)
    return ids


def _product_ids(connection: Connection, site_id: int, codes: set[str | None]) -> dict[str | None, int]:
    parameters = {"site_id": site_id, "codes": Json(list(codes - {None}))}  # quicker than an array
    found = connection.execute(load_sql(__file__, "product_ids"), parameters, binary=True)
    return {None: NO_PRODUCT, **dict(found.fetchall())}
