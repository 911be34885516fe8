"""How closely the monthly volume of encrypted traffic follows the vendor's count of requests."""

from collections.abc import Sequence
from itertools import groupby
from statistics import StatisticsError, correlation, median

from analyzer.renewal.months import WELL_COVERED, Month
from analyzer.reports.table import Column, Row, Table, counts

LEAST_MONTHS = 6  # with fewer, unrelated series often correlate well
_MEASURES = ("large_transfers", "encrypted_bytes", "active_minutes", "visits")


def volume_table(months: Sequence[Month], by_month: bool) -> Table:
    pairs = [
        (month, figure.total)
        for month in months
        if (figure := month.figure("platform")) and month.watch.wire_share >= WELL_COVERED
    ]
    encrypted = {month.platform for month, _ in pairs if month.seen.visits}
    pairs = [pair for pair in pairs if pair[0].platform in encrypted]
    notes = [
        f"Only months count that the vendor has reported and a mirror covers for {WELL_COVERED:.0%} or more."
    ]
    sums = counts("vendor_requests", *_MEASURES)
    if by_month:
        series = [
            (f"{month.first_day:%Y-%m}", month.platform, total, *(_volume(month, name) for name in _MEASURES))
            for month, total in pairs
        ]
        return Table(
            [Column("period"), Column("platform"), *sums], sorted(series, key=lambda row: row[:2]), notes
        )
    rows = [_fit(platform, [*own]) for platform, own in groupby(pairs, lambda pair: pair[0].platform)]
    columns = [
        Column("platform"),
        Column("months", "count"),
        *sums,
        *(Column(f"{name}_correlation", "number") for name in _MEASURES),
        Column("requests_per_transfer", "number"),
        Column("typical_error", "share"),
    ]
    notes.append(
        f"A correlation needs {LEAST_MONTHS} months, and is 1 if the series rise and fall together. Terms and "
        "vacations move every series, so look at the typical error too: by how much large transfers, times the other "
        "months' requests per transfer, miss a month's requests. Volume is never a count of requests."
    )
    return Table(columns, rows, notes)


def _volume(month: Month, name: str) -> int | None:
    """None where its records are too old to tell."""
    return getattr(month.seen, name) if month.seen.visits else 0


def _fit(platform: str, pairs: Sequence[tuple[Month, int]]) -> Row:
    series = {
        name: [(volume, total) for month, total in pairs if (volume := _volume(month, name)) is not None]
        for name in _MEASURES
    }
    sums = [sum(v for v, _ in points) if len(points) == len(pairs) else None for points in series.values()]
    points = series["large_transfers"]
    transfers, requests = sum(volume for volume, _ in points), sum(total for _, total in points)
    errors = [
        abs(volume * (requests - total) / (transfers - volume) / total - 1)
        for volume, total in points
        if total and transfers > volume
    ]
    return (
        *(platform, len(pairs), sum(total for _, total in pairs), *sums),
        *map(_correlation, series.values()),
        round(requests / transfers, 2) if transfers else None,
        round(median(errors), 4) if len(errors) >= LEAST_MONTHS else None,
    )


def _correlation(points: Sequence[tuple[int, int]]) -> float | None:
    if len(points) < LEAST_MONTHS:
        return None
    try:
        return round(correlation([volume for volume, _ in points], [total for _, total in points]), 2)
    except StatisticsError:  # one series is flat
        return None
