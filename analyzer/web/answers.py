"""A report's answer as a card needs it: its rows, its caveats, and how much of its days is covered."""

import re
from collections.abc import Mapping
from typing import Any

from flask import url_for

# Python 3.11's own holds one lock for all instances, so every page would wait for any other's slowest answer.
from werkzeug.utils import cached_property

from analyzer.reports.coverage.feeds import Coverage
from analyzer.reports.coverage.notes import hole_sentences, missing_share
from analyzer.reports.definition import Report
from analyzer.reports.filters import Filters
from analyzer.reports.table import Column, Table
from analyzer.web.listing import Arrangement
from analyzer.web.loaded import Days, Subject
from analyzer.web.state import Edition
from collector.common.errors import FootfallError

NARROWING = ("platform", "site", "group")
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z`-])")
_CODE = re.compile("`[^`]*`")
_FLAG = re.compile(r"(?<![\w-])--[a-z]")


class Answer:
    """A report on its way. Reading it waits; a failure spoils only its own card."""

    def __init__(
        self,
        edition: Edition,
        report: Report,
        asked: Mapping[str, str],
        arrangement: Arrangement | None = None,
        with_clients: bool = True,
    ) -> None:
        """`asked` may have filters that the report does not take. `arrangement` is the URL's."""
        self.report = report
        self.ignored = [name for name in NARROWING if name in asked and name not in report.takes]
        unused = {*self.ignored, *({"from", "to"} - {*report.takes})}
        self.given = {name: value for name, value in asked.items() if name not in unused}
        flags = [option.name for option in report.options if option.kind == "flag" and option.name in asked]
        self.key = "-".join([report.name, *flags])  # names its card in a URL
        self.opened = arrangement if arrangement and arrangement.key == self.key else None
        if self.opened and self._top:
            self.given["top"] = str(self.opened.rows_needed)
        self._asked = asked
        self._loaded = edition.loaded
        is_spared = not with_clients and any(option.name == "no_clients" for option in report.options)
        self._coming = edition.start(report, self.given | ({"no_clients": "1"} if is_spared else {}))

    @property
    def error(self) -> FootfallError | None:
        error = self._coming.exception()
        return error if isinstance(error, FootfallError) else None

    @cached_property
    def table(self) -> Table:
        return Table([], []) if self.error else self._coming.result()

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        return self.table.records()

    @property
    def is_cut(self) -> bool:
        """Whether the report may have more rows than it was asked for."""
        return 0 < self._top <= len(self.table.rows)

    @property
    def _top(self) -> int:
        return int(self.given.get("top") or self.report.default_top or 0)

    @property
    def notes(self) -> list[str]:
        """Less the sentences about the command line's options."""
        return list(filter(None, map(_without_options, self.table.notes)))

    def columns(self, *names: str) -> list[Column]:
        known = {column.name: column for column in self.table.columns}
        return [known[name] for name in names or known]

    @cached_property
    def filters(self) -> Filters:
        common = {name: value for name, value in self.given.items() if name in self.report.takes}
        return self.report.filters(common, self._loaded.settings.fiscal_year_start)

    @cached_property
    def coverage(self) -> Coverage:
        """Of the feeds on which it rests."""
        return self.report.narrowed(self._loaded.coverage, self.filters)

    @cached_property
    def holes(self) -> list[str]:
        """Sentences on the time in its days that is not covered."""
        if self.error or not (self.report.notes_holes and "from" in self.report.takes):
            return []
        return hole_sentences(self.coverage, self.filters.first_day, self.filters.last_day)

    @property
    def missing(self) -> float:
        """The share of its days that `holes` tells of."""
        return missing_share(self.coverage, self.filters.first_day, self.filters.last_day)

    @property
    def loaded_days(self) -> Days | None:
        """The days that have records of its kind."""
        return self._loaded.days_of(_subject(self.report), self.given.get("site"))

    @property
    def why_empty(self) -> list[str]:
        """The report's own word, unless that is to load what is loaded."""
        if not self.loaded_days:
            return self.notes
        notes = [note for note in self.notes if "`collector import" not in note and "or `import`" not in note]
        return [note.partition(" The loaded days")[0] for note in notes]

    def settle(self, **values: str) -> None:
        """What the report chose by default, so that a download names it and stays the same."""
        self._asked = {**self._asked, **values}

    def download(self, format: str) -> str:
        """All the rows of the card, searched and sorted as they are, with its filters and caveats."""
        values: dict[str, Any] = {**self._asked, "top": None}
        if self.opened:
            values |= {"q": self.opened.search or None, "sort": self.opened.sort or None}
        return url_for("api.card_download", name=self.report.name, format=format, **values)


def _without_options(note: str) -> str:
    return " ".join(part for part in _SENTENCE_END.split(note) if not _FLAG.search(_CODE.sub("", part)))


def _subject(report: Report) -> Subject:
    if any(option.name == "led_nowhere" for option in report.options):
        return "searches"
    if ("site" in report.takes) == ("platform" in report.takes):
        return "anything"
    return "websites" if "site" in report.takes else "platforms"
