"""The vendor's count of the use that a year's cost paid for."""

from collections.abc import Sequence
from typing import NamedTuple

from analyzer.database.connection import Connection
from analyzer.renewal.matching import Keys
from analyzer.renewal.months import UNIQUE, open_use, read_figures, read_months
from analyzer.renewal.titles import NO_USE, Title, joined_titles
from analyzer.usage.scope import Scope


class VendorUse(NamedTuple):
    months: int
    unique_requests: int  # less open access, where the vendor shows it
    limits: str = ""  # what it is limited to, if that is not all that was paid for


def of_platforms(connection: Connection, scope: Scope) -> dict[str, VendorUse]:
    uses: dict[str, VendorUse] = {}
    for (platform, _), figures in sorted(read_figures(connection, scope, [UNIQUE]).items()):
        if figure := figures.get(("platform", UNIQUE)):
            months, count, limits = uses.get(platform, (0, 0, ""))
            count += figure.total - (open_use(figures, "platform", UNIQUE) or 0)
            uses[platform] = VendorUse(months + 1, count, figure.limits if figure.data_types else limits)
    return uses


def of_titles(
    connection: Connection, scope: Scope, paid: Sequence[tuple[str | None, Sequence[str]]]
) -> dict[int, VendorUse]:
    """`paid` has each title's platform, and its ISSNs or ISBNs. The answer is by place in it."""
    platforms = sorted({platform for platform, _ in paid if platform})
    months = read_months(connection, scope, [UNIQUE], platforms)
    if not (parts := [(month, 0) for month in months if month.has_titles]):
        return {}
    listed = [
        Title(
            Keys(platform, [k for k in keys if len(k) == 9], [k for k in keys if len(k) == 13]),
            None,
            lines=[place],
        )
        for place, (platform, keys) in enumerate(paid)
        if platform
    ]
    reported: dict[tuple[str, str], int] = {}
    uses: dict[int, VendorUse] = {}
    held = {month.platform for month, _ in parts}  # holdings lend a title its other ISSN
    for title in joined_titles(connection, scope, [], parts, listed, [UNIQUE], held=held):
        if not title.lines:
            continue
        if (kind := (title.platform, title.kind)) not in reported:
            reported[kind] = sum(
                m.platform == title.platform and m.reports(UNIQUE, title.kind) for m in months
            )
        if title.is_findable and reported[kind]:
            use = title.vendor.get(0, NO_USE)
            uses |= dict.fromkeys(
                title.lines, VendorUse(reported[kind], use.unique_requests - use.unique_open)
            )
    return uses
