"""The page that prints a month or a year on one sheet."""

from flask import Blueprint, request
from markupsafe import Markup
from werkzeug import Response

from analyzer.summary.periods import periods_between
from analyzer.summary.report import SummaryTable
from analyzer.summary.sheet import STYLE, render
from analyzer.web.period_view import PeriodView
from analyzer.web.state import state

summary = Blueprint("summary", __name__, static_folder=STYLE.parent, static_url_path="/summary/static")


@summary.get("/summary")
def page() -> Response:
    view = PeriodView()
    answer = view.ask("summary", period=request.args.get("period"))
    shown = answer.table.summary if isinstance(answer.table, SummaryTable) else None
    days, year_start = view.loaded.use, view.loaded.settings.fiscal_year_start
    periods = {period.name: period.label for period in (periods_between(*days, year_start) if days else ())}
    if shown:
        view.settled["period"] = shown.period.name
        answer.settle(period=shown.period.name)
        periods.setdefault(shown.period.name, shown.period.label)
    sheet = shown and Markup(render("sheet.html", shown, state().platform_name))
    return view.render("summary.html", answer=answer, sheet=sheet, periods=periods)
