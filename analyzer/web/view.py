"""One page view: the filters in its URL, and the answers of the reports that it asks for."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from functools import cache
from typing import Any
from urllib.parse import urlencode

from flask import Response, g, make_response, render_template, request, url_for
from werkzeug.utils import cached_property  # as in answers.py

from analyzer.reports.coverage.feeds import Feed
from analyzer.reports.filters import COMMON
from analyzer.reports.fiscal_years import FiscalYears, last_day_of, year_label
from analyzer.reports.periods import months_later
from analyzer.web import listing
from analyzer.web.answers import NARROWING, Answer
from analyzer.web.comparison import Comparison, compare
from analyzer.web.labels import label_of
from analyzer.web.listing import Arrangement, Listing, Record
from analyzer.web.loaded import Days, Subject
from analyzer.web.public_reports import public_reports
from analyzer.web.state import state
from analyzer.web.tabs import TABS, Tab
from collector.common.errors import FootfallError

TOP = 10  # rows on a card until it is opened
_DEFAULT_DAYS = 30
_SHOWN_WHOLE_DAYS = 62  # a database that holds no more than this opens on all of it


class View:
    KEPT = ("from", "to", *NARROWING)  # these follow the reader from page to page

    def __init__(self, subject: Subject = "anything") -> None:
        """The presets, and the dates that the page opens on, follow the records of `subject`."""
        self._edition = state().edition()
        self._answers: list[Answer] = []
        self._path = cache(url_for)  # a page has many links to few places
        self.loaded = self._edition.loaded
        self.kept = {name: value for name in self.KEPT if (value := request.args.get(name, "").strip())}
        self.platform, self.site, self.group = (self.kept.get(name) for name in NARROWING)
        self.loaded_days = self.loaded.days_of(subject, self.site) or self.loaded.days
        self.arrangement = Arrangement.of(request.args)
        self.problem = ""  # with the dates; it stands in place of the cards
        self.first_day, self.last_day = self._days()
        self.days = (self.last_day - self.first_day).days + 1
        self.dates = _dates(Days(self.first_day, self.last_day))

    def _days(self) -> Days:
        asked_first, asked_last = self._day("from"), self._day("to")
        if asked_first and asked_last and asked_first > asked_last:
            self.problem = "From is after To. Change one of them, or choose a range above."
            return Days(asked_first, asked_last)
        first, last = self.loaded_days or (self.loaded.today, self.loaded.today)
        if not asked_last and (last - first).days >= _SHOWN_WHOLE_DAYS:
            first = last - timedelta(_DEFAULT_DAYS - 1)
        last = asked_last or max(last, asked_first or last)
        return Days(asked_first or min(first, last), last)

    def _day(self, name: str) -> date | None:
        if name not in self.kept:
            return None
        try:
            day: date = COMMON[name].parse(self.kept[name], self.loaded.settings.fiscal_year_start)
        except FootfallError as error:
            self.problem = str(error).removeprefix("--") + "."
            del self.kept[name]
            return None
        return day

    def ask(self, name: str, **options: object) -> Answer:
        """Starts a report with the page's filters. An option that is None takes a filter away.

        Distinct clients take longest to count, so only a card that shows them asks `with_clients`.
        """
        answer = self._start(name, options, self.arrangement)
        self._answers.append(answer)
        return answer

    def _start(
        self, name: str, options: Mapping[str, object], arrangement: Arrangement | None = None
    ) -> Answer:
        asked = {**self.kept, **self.dates, **options}
        with_clients = bool(asked.pop("with_clients", False))
        given = {key: str(value) for key, value in asked.items() if value not in (None, "")}
        return Answer(self._edition, public_reports()[name], given, arrangement, with_clients)

    def compare(self, totals: Answer) -> Comparison:
        """With the same report over as many days just before."""
        if self.problem:
            return Comparison("")
        days = Days(self.first_day, self.last_day)
        return compare(
            totals.coverage, days, lambda other: self._start(totals.report.name, totals.given | _dates(other))
        )

    def render(self, template: str, **values: Any) -> Response:
        g.view = self  # for the macros
        return make_response(
            render_template(template, view=self, top=TOP, **values), 400 if self.problem else 200
        )

    def listing(
        self, answer: Answer, rows: Sequence[Record] | None = None, shown: int | None = None, key: str = ""
    ) -> Listing:
        """Of the answer's rows, or of `rows` made from them. A second list of one answer needs a `key`."""
        rows = answer.rows if rows is None else rows
        return listing.listing(key or answer.key, rows, shown or TOP, answer.is_cut, self.arrangement)

    @cached_property
    def holes(self) -> list[str]:
        """What is missing from the page's days. A card with other days tells of its own."""
        answers = [answer for answer in self._answers if self.dates.items() <= answer.given.items()]
        return list(dict.fromkeys(sentence for answer in answers for sentence in answer.holes))

    def own_holes(self, answer: Answer) -> list[str]:
        return [sentence for sentence in answer.holes if sentence not in self.holes]

    @property
    def whole_fiscal_years(self) -> dict[str, str]:
        """Those that the range touches, up to the latest records."""
        years = FiscalYears(self.loaded.settings.fiscal_year_start)
        latest = max(self.last_day, self.loaded_days.last if self.loaded_days else self.last_day)
        return _dates(
            Days(years.holding(self.first_day), min(last_day_of(years.holding(self.last_day)), latest))
        )

    @property
    def stopped_feeds(self) -> list[Feed]:
        """Those with a gap that is still going on, whatever the dates."""
        return [feed for feed in self.loaded.coverage.feeds if feed.overdue and feed.gaps]

    @property
    def open_end(self) -> dict[str, str]:
        """For alerts and outages: a range that reaches the latest records goes on to today."""
        reaches = self.loaded_days and self.last_day >= self.loaded_days.last
        return {"to": str(max(self.last_day, self.loaded.today))} if reaches and self.stopped_feeds else {}

    @property
    def covered(self) -> Days:
        """The range, less what lies before the first record, or after the last unless a feed is awaited."""
        first, last = self.loaded_days or (self.first_day, self.last_day)
        last = max(last, self.loaded.today) if self.stopped_feeds else last
        return Days(max(first, self.first_day), min(last, self.last_day))

    @property
    def tabs(self) -> list[tuple[Tab, bool]]:
        """Each with whether it is the current one, which shows even if it has nothing."""
        current = (request.script_root + request.path).removeprefix(url_for("pages.overview")).split("/")[0]
        marked = [(tab, url_for(tab.endpoint).rpartition("/")[2] == current) for tab in TABS]
        return [(tab, is_current) for tab, is_current in marked if is_current or tab.is_shown(self.loaded)]

    @cached_property
    def choices(self) -> dict[str, Any]:
        """All that the URL says, with the dates that are shown."""
        return {**request.args.to_dict(flat=False), **(self.dates if self.loaded_days else {})}

    def url(self, to: str = "", /, **changes: Any) -> str:
        """Another page with the same filters, or this page with all its choices."""
        endpoint = str(request.endpoint) if not to else to if "." in to else f"pages.{to}"
        asked = self.kept if to else {**self.choices, "page": None}
        values: dict[str, Any] = {key: value for key, value in {**asked, **changes}.items() if value}
        return self._path(endpoint) + ("?" + urlencode(values, doseq=True) if values else "")

    def list_url(self, key: str, opened: bool = True, **changes: Any) -> str:
        """This page with one list opened or closed."""
        others = {} if opened and key == self.arrangement.key else dict.fromkeys(listing.PARAMETERS)
        return self.url(**{**others, "list": key if opened else None, **changes}) + f"#{key}"

    def menu(self, name: str, values: Sequence[str]) -> list[tuple[str, str]]:
        """Values and labels for a filter's menu. The URL's own value is always among them."""
        choices = {*values, self.kept.get(name, "")} - {""}
        return sorted(
            ((value, label_of(name, value)) for value in choices), key=lambda pair: pair[1].casefold()
        )

    @property
    def presets(self) -> dict[str, dict[str, str]]:
        """Ranges that end on the last day with records, which for imported logs is not today."""
        if not self.loaded_days:
            return {}
        first, last = self.loaded_days
        starts = {
            "7 days": last - timedelta(6),
            "30 days": last - timedelta(29),
            "12 months": months_later(last, -11),
        }
        ranges = {label: Days(start, last) for label, start in starts.items() if start > first}
        ranges |= self._fiscal_years(first, last) | {"All dates": Days(first, last)}
        return {label: _dates(days) for label, days in ranges.items()}

    def _fiscal_years(self, first: date, last: date) -> dict[str, Days]:
        """The latest two with records. Their names stay true when the logs are old."""
        years = FiscalYears(self.loaded.settings.fiscal_year_start)
        latest = years.holding(last)
        eve = latest - timedelta(1)
        spans = [Days(latest, last), *([Days(years.holding(eve), eve)] if eve >= first else [])]
        return {f"FY {year_label(days.first)}": days for days in spans}


def _dates(days: Days) -> dict[str, str]:
    return {"from": str(days.first), "to": str(days.last)}
