"""The top items of a range of days, exactly, without adding up millions of items used once.

This is Fagin's threshold algorithm. Each month's leaders are candidates. An item that is none has, in each
month, at most what the last of that month's leaders has; if the candidates fill the top with more than
those add up to, the answer stands. If not, more leaders are tried, and at last every item.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from analyzer.usage.tables import Scope, item_rows, months_of

if TYPE_CHECKING:
    from analyzer.database.connection import Connection

_DEPTHS = (3, 20)  # leaders a month, as multiples of the top that is asked for
_MAX_DEPTH = 20_000  # beyond this, looking candidates up is slower than reading everything


@dataclass(frozen=True)
class Ranking:
    metrics: tuple[str, ...]  # the first decides, and the second breaks ties
    floor: int  # item_months has an index of the rows whose first metric is above this

    @property
    def sums(self) -> str:
        return ", ".join(f"sum({name})::bigint AS {name}" for name in self.metrics)

    @property
    def condition(self) -> str:
        return f"{self.metrics[0]} > 0" if len(self.metrics) == 1 else "true"

    @property
    def having(self) -> str:
        return f"sum({self.metrics[:2][-1]}) > 0"

    @property
    def order(self) -> str:
        return ", ".join(f"{name} DESC" for name in self.metrics[:2])


class Item(NamedTuple):
    key: int
    platform: str
    name: str
    title: int | None
    sums: tuple[int, ...]


def top_items(connection: Connection, scope: Scope, ranking: Ranking, top: int | None) -> list[Item]:
    if top and scope.fits_item_months and not scope.title:
        for depth in (top * factor for factor in _DEPTHS if top * factor <= _MAX_DEPTH):
            leaders = _leaders(connection, scope, ranking, depth)
            candidates = {item for _, items in leaders for item in items}
            ceiling = sum(least if len(items) == depth else ranking.floor for least, items in leaders)
            found = _ranked(connection, item_rows(scope, only=sorted(candidates)), ranking, top)
            if not ceiling or (len(found) == top and found[-1].sums[0] > ceiling):
                return found
            if all(len(items) < depth for _, items in leaders):
                break
    return _ranked(connection, item_rows(scope), ranking, top)


def _leaders(
    connection: Connection, scope: Scope, ranking: Ranking, depth: int
) -> list[tuple[int, list[tuple[str, int]]]]:
    """For each month, its leaders, after what the last of them has."""
    metric = ranking.metrics[0]
    query = f"""SELECT least, platforms, keys
        FROM unnest({months_of(scope)}) AS month,
            LATERAL (SELECT min({metric}) AS least, array_agg(platform) AS platforms, array_agg(item_key) AS keys
                     FROM (SELECT * FROM item_months
                           WHERE period = month AND {metric} > {ranking.floor}
                               AND {Scope(platform=scope.platform).where()}
                           ORDER BY {metric} DESC LIMIT {depth}) AS leaders) AS of_month"""
    rows = connection.execute(query, binary=True)
    return [(least, list(zip(platforms or (), keys or (), strict=True))) for least, platforms, keys in rows]


def _ranked(connection: Connection, rows: str, ranking: Ranking, top: int | None) -> list[Item]:
    query = f"""SELECT item_key, min(platform) AS platform, min(item) AS item, max(title), {ranking.sums}
        FROM {rows} AS use WHERE {ranking.condition}
        GROUP BY item_key HAVING {ranking.having}
        ORDER BY {ranking.order}, platform, item, item_key LIMIT {top or "ALL"}"""
    found = connection.execute(query, binary=True)
    return [Item(key, platform, name, title, tuple(sums)) for key, platform, name, title, *sums in found]
