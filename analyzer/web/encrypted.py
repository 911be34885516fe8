"""The page on encrypted volume."""

from typing import Any

from flask import Blueprint, request
from werkzeug import Response

from analyzer.web.answers import Answer
from analyzer.web.charts import trend, trend_period
from analyzer.web.view import View

encrypted = Blueprint("encrypted", __name__)

_SOURCES = {"wire": "Mirror port", "log": "Proxy tunnels"}
_MEGABYTE = 10**6


@encrypted.get("/platforms/encrypted")
def page() -> Response:
    """One kind of source at a time, or a day that only a log covers would pass for one with no volume."""
    view = View("platforms")
    present = {feed.source for feed in view.loaded.coverage.of_platform().feeds}
    sources = {source: label for source, label in _SOURCES.items() if source in present}
    source = request.args.get("source") or next(iter(sources), "wire")
    return view.render(
        "encrypted.html",
        sources=sources,
        source=source,
        totals=(totals := view.ask("usage", source=source)),
        before=view.compare(totals),
        periods=view.ask("usage", source=source, by=trend_period(view)),
        platforms=view.ask("platforms", source=source, with_clients=True),
        fit=view.ask("compare", volume=1, **{"from": None, "to": None}),
        megabytes=_megabytes,
    )


def _megabytes(view: View, periods: Answer) -> dict[str, Any]:
    drawing = trend(view, periods, {"encrypted_bytes": "Megabytes"})
    for line in drawing["series"]:
        line["values"] = [value and round(value / _MEGABYTE, 2) for value in line["values"]]
    return drawing | {"y_title": f"MB per {trend_period(view)}"}
