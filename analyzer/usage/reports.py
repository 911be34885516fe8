"""The reports on the use of platforms."""

from analyzer.reports.definition import Report
from analyzer.reports.filters import Option
from analyzer.usage import databases, rankings, totals

_FILTERS = ("from", "to", "by", "platform", "group", "source")
_RANKED = (*_FILTERS, "top")
_PER_SOURCE = (Option("per_source", "Split the rows by source: wire, log or analytics.", "flag"),)
_OF_TOTALS = (
    *_PER_SOURCE,
    Option("no_clients", "Leave out the distinct clients, which take longest.", "flag"),
)
_PER_TITLE = (Option("titles", "A row for each journal or book, not for each item.", "flag"),)
_OF_TITLE = (Option("title", "Only this journal or book, by its ISSN, ISBN or title id."),)

REPORTS = [
    Report(
        "platforms",
        "Visits, searches, downloads and denials on each platform.",
        totals.platforms,
        _RANKED,
        _OF_TOTALS,
    ),
    Report(
        "databases",
        "Use of the databases within a platform, where its URLs name them.",
        databases.databases,
        _RANKED,
    ),
    Report("usage", "The same figures for all platforms together.", totals.usage, _FILTERS, _OF_TOTALS),
    Report(
        "groups",
        "Use by department or other group; small groups are folded.",
        totals.groups,
        _FILTERS,
        _OF_TOTALS,
    ),
    Report("hours", "Use by weekday and hour.", totals.hours, _FILTERS, _PER_SOURCE),
    Report(
        "titles", "The journals and books with the most requests.", rankings.titles, _RANKED, default_top=100
    ),
    Report(
        "items",
        "The articles and chapters with the most requests.",
        rankings.items,
        _RANKED,
        _OF_TITLE,
        default_top=100,
    ),
    Report(
        "denials",
        "What people asked for and were refused.",
        rankings.denials,
        _RANKED,
        _PER_TITLE,
        default_top=100,
    ),
]
