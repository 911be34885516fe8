"""Cost per use in a period, by the rules of `report cost-per-use`."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from analyzer.database.connection import Connection
from analyzer.library.observed import watched
from analyzer.renewal.cost_per_use import REPORT, VENDOR_REMARK, cost_per_use
from analyzer.reports.fiscal_years import FiscalYears, last_day_of
from analyzer.summary.observed import Observed


class Cost(NamedTuple):
    yearly: Decimal
    of_days: Decimal | None  # None if it cannot be set against the use
    uses: int
    remark: str


Costs = dict[tuple[str, str], Cost]  # by platform and currency


def per_use(costs: Iterable[Cost | None]) -> Decimal | None:
    known = [cost for cost in costs if cost and cost.of_days is not None]
    uses = sum(cost.uses for cost in known)
    paid = sum((cost.of_days for cost in known if cost.of_days), Decimal(0))
    return round(paid / uses, 2) if uses else None


def read_costs(connection: Connection, *periods: Observed) -> list[Costs]:
    paid: dict[date, list[dict[str, Any]]] = {}
    for year in {year for seen in periods for year in _fiscal_years(seen)}:
        given = {"from": str(year), "to": str(year), "platform": periods[0].platform}
        paid[year] = cost_per_use(connection, REPORT.filters(given), with_vendors=False).records()
    return [_costs(seen, paid) for seen in periods]


def _fiscal_years(seen: Observed) -> list[date]:
    """A calendar year may lie in two."""
    return sorted(set(map(FiscalYears(seen.coverage.fiscal_year_start).holding, seen.period.days)))


def _costs(seen: Observed, paid: dict[date, list[dict[str, Any]]]) -> Costs:
    years = _fiscal_years(seen)
    by_year: dict[tuple[str, str], dict[date, dict[str, Any]]] = {}
    for year in years:
        for row in paid[year]:
            by_year.setdefault((row["platform"], row["currency"]), {})[year] = row
    costs = {}
    for (platform, currency), rows in by_year.items():
        latest = rows[max(rows)]
        own_remark = latest["remark"].partition(VENDOR_REMARK)[0].rstrip("; ")  # no vendor's figure is shown
        parts = [_of_days(seen, year, row) for year, row in rows.items()]
        uses = seen.platforms[platform]["unique_requests"] if platform in seen.platforms else 0
        if platform in seen.encrypted_only:
            cost, remark = None, "encrypted only: downloads unknown"
        elif len(rows) < len(years):
            cost, remark = None, "the cost of one of the two fiscal years is not loaded"
        elif None in parts:
            cost, remark = None, own_remark
        elif not seen.shows_reading(platform):
            cost, remark = None, "no records of these days"
        else:
            cost = sum(filter(None, parts), Decimal(0))
            remark = own_remark if uses else "no full text seen"
        costs[platform, currency] = Cost(latest["cost"], cost, uses, remark)
    return costs


def _of_days(seen: Observed, year: date, row: dict[str, Any]) -> Decimal | None:
    if row["cost_per_use"] is None and row["unique_requests"] != 0:
        return None
    first_day, last_day = max(year, seen.period.first_day), min(last_day_of(year), seen.period.last_day)
    hours = watched(seen.coverage, row["platform"], first_day, last_day).hours
    return Decimal(row["cost"]) * Decimal(hours) / (24 * ((last_day_of(year) - year).days + 1))
