"""The reports of Google Analytics 4's Data API: totals, with no visitors."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, date, datetime, tzinfo
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec

from collector.cascade.classify import EVENT_STEPS, PAGE_VIEW_EVENT
from collector.cascade.privacy.geography import known
from collector.records.funnel import TEMPLATE
from collector.sources.analytics.recording import Recording, UnreadableRow, UnreadableTime, text_of

PAGE_DIMENSIONS = (
    "pageLocation",
    "fullPageUrl",
    "pagePathPlusQueryString",
    "pagePath",
    "unifiedPagePathScreen",
)
TIME_DIMENSIONS = {
    "dateHourMinute": "",
    "dateHour": "00",
    "date": "1200",
}  # noon is that day nearly everywhere
LUMPED = "(other)"  # all that is past the row limit of Analytics' own tables
MAX_COUNT = 0x7FFFFFFF


class UnusableReport(Exception):
    """The message says what it lacks."""


class ReportRow(NamedTuple):
    dimensions: dict[str, Any]
    metrics: dict[str, Any]
    zone: tzinfo


def is_document(start: bytes) -> bool:
    """Whether it is one JSON value: a report of the Data API, or an array of events."""
    opening = start.lstrip()[:1]
    is_report = b'"dimensionHeaders"' in start or b'"metricHeaders"' in start or b'"analyticsData#' in start
    return (opening in (b"{", b"[") and is_report) or (opening == b"[" and b'"event_name"' in start)


def reports_in(document: Any, day: date | None) -> list[dict[str, Any]]:
    """The reports of a response to runReport or batchRunReports, or of a list of them."""
    responses = document if isinstance(document, list) else [document]
    reports = [report for response in responses for report in response.get("reports", [response])]
    usable = False
    for report in reports:
        _zone(report)
        dimensions = {header["name"] for header in report.get("dimensionHeaders", [])}
        metrics = {header["name"] for header in report.get("metricHeaders", [])}
        if dimensions & {"searchTerm", *PAGE_DIMENSIONS}:
            usable = True
            by_event = dimensions & {"searchTerm", "eventName"}
            if "screenPageViews" not in metrics and not (by_event and "eventCount" in metrics):
                raise UnusableReport(
                    "the report needs the metric screenPageViews, or eventCount with searchTerm"
                )
            if day is None and not dimensions & TIME_DIMENSIONS.keys():
                raise UnusableReport(
                    "the report has no dates; add the dimension `date`, or give its day with --day"
                )
    if not usable:
        raise UnusableReport(
            "the report has no search term or page; add the dimension searchTerm or pagePath"
        )
    _check_whole(reports)
    return reports


def _check_whole(reports: list[dict[str, Any]]) -> None:
    """A response holds one page of a report. `rowCount` is the size of all its pages together."""
    present: Counter[tuple[bytes, int]] = Counter()
    for report in reports:
        columns = msgspec.json.encode([report.get("dimensionHeaders"), report.get("metricHeaders")])
        present[columns, int(report.get("rowCount", 0))] += len(report.get("rows", []))
    for (_, total), rows in present.items():
        if rows < total:
            raise UnusableReport(
                f"it holds {rows:,} of the report's {total:,} rows. Fetch it with a higher `limit`, "
                "or put the responses for all its pages into one JSON array"
            )


def rows_of(report: dict[str, Any]) -> Iterator[ReportRow]:
    zone = _zone(report)
    for row in report.get("rows", []):
        yield ReportRow(_cells(report, row, "dimension"), _cells(report, row, "metric"), zone)


def _cells(report: dict[str, Any], row: dict[str, Any], kind: str) -> dict[str, Any]:
    pairs = zip(report.get(f"{kind}Headers", []), row[f"{kind}Values"], strict=True)
    return {header["name"]: cell.get("value", "") for header, cell in pairs}


def read_total(recording: Recording, row: ReportRow, day: date | None) -> int:
    """The verdict on a row. `day` is that of a report with no dates."""
    values, amounts, zone = row
    if any(values.get(name) == LUMPED for name in ("searchTerm", *PAGE_DIMENSIONS, *TIME_DIMENSIONS)):
        raise UnreadableRow(
            f"Analytics lumped its use together as {LUMPED}; ask for fewer days or dimensions"
        )
    term = text_of(values.get("searchTerm"))
    page = next((values[name] for name in PAGE_DIMENSIONS if known(values.get(name))), None)
    name = values.get("eventName") or ("view_search_results" if term else PAGE_VIEW_EVENT)
    count = amounts.get("screenPageViews") if name == PAGE_VIEW_EVENT and "eventName" not in values else None
    count = count or next((amounts[metric] for metric in amounts if metric == "eventCount"), None)
    count = count or (amounts.get("screenPageViews") if term else None)
    if (
        not (term or page)
        or count is None
        or (name != PAGE_VIEW_EVENT and name not in EVENT_STEPS)
        or count == "0"
    ):
        return TEMPLATE
    if name == PAGE_VIEW_EVENT and "eventName" not in values and "screenPageViews" not in amounts:
        return TEMPLATE  # a count of every kind of event
    if not str(count).isdecimal() or len(str(count)) > 10 or int(count) > MAX_COUNT:
        raise UnreadableRow("its count is unreadable")
    stamps = [values[dimension] + rest for dimension, rest in TIME_DIMENSIONS.items() if dimension in values]
    try:
        moment = datetime.strptime(stamps[0] if stamps else f"{day:%Y%m%d}1200", "%Y%m%d%H%M")
    except ValueError:
        raise UnreadableTime from None
    hit = recording.new_hit(int(moment.replace(tzinfo=zone).timestamp()) * 1_000_000)
    # The count stays out, so that a report fetched again, with later totals, updates its rows.
    # The empty first part keeps the identities that version 0.1.0 gave.
    hit.identity = msgspec.json.encode(["", recording.site.decode(), hit.time_us, sorted(values.items())])
    hit.referrer = values.get("pageReferrer", "").encode()
    renamed = {
        "page_location": page,
        "search_term": term,
        "country": values.get("countryId") or values.get("country"),
    }
    for ours, theirs in (("campaign", "CampaignName"), ("source", "Source"), ("medium", "Medium")):
        value = values.get("session" + theirs) or ""
        renamed[ours] = None if value.startswith("(") else value
    return recording.record(name, hit, values | renamed, int(count))


def _zone(report: dict[str, Any]) -> tzinfo:
    name = report.get("metadata", {}).get("timeZone")
    try:
        return ZoneInfo(name) if name else UTC
    except (ZoneInfoNotFoundError, ValueError):
        raise UnusableReport(f'its time zone "{name}" is unknown') from None
