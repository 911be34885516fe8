"""The Flask application: guards, error pages, and the helpers that templates use."""

import re
from datetime import date

from flask import Flask, Response, g, make_response, render_template, request
from jinja2 import StrictUndefined
from markupsafe import Markup, escape
from werkzeug.exceptions import HTTPException

from analyzer.database.errors import DatabaseUnavailable
from analyzer.usage.notes import encrypted_only
from analyzer.web import charts
from analyzer.web.access import Access
from analyzer.web.api import api, json_response
from analyzer.web.comparison import headlines
from analyzer.web.encrypted import encrypted
from analyzer.web.labels import cell, glossed, label_of, portion
from analyzer.web.pages import pages
from analyzer.web.public_reports import public_reports
from analyzer.web.queries import QueryPool, TookTooLong
from analyzer.web.renewal import renewal
from analyzer.web.shop import shop
from analyzer.web.sources import sources
from analyzer.web.state import State
from analyzer.web.summary import summary
from collector.common.errors import FootfallError

# Were a stranger's text ever to get past the escaping, the browser would still run and fetch none of it.
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def create_app(queries: QueryPool, access: Access) -> Flask:
    app = Flask(__name__)
    app.extensions["footfall"] = shared = State(queries)
    public_reports()  # imports them now, not in the first request
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(prose=_prose, day=_day, portion=portion, platform_name=shared.platform_name)
    app.jinja_env.globals.update(
        charts=charts,
        cell=cell,
        current_view=lambda: g.view,
        headlines=headlines,
        label_of=label_of,
        glossed=glossed,
    )
    app.jinja_env.tests.update(encrypted_only=encrypted_only)
    app.before_request(lambda: access.check(request))
    app.after_request(_with_headers)
    app.register_error_handler(FootfallError, _refusal)
    app.register_error_handler(HTTPException, _http_error)
    for blueprint in (pages, encrypted, renewal, summary, shop, sources, api):
        app.register_blueprint(blueprint)
    return app


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers["Cache-Control"] = "private, no-cache"
    return response


def _refusal(error: FootfallError) -> Response:
    if isinstance(error, DatabaseUnavailable | TookTooLong):
        return _problem(503, "No answer just now", str(error))
    return _problem(400, "That cannot be answered", str(error))


def _http_error(error: HTTPException) -> Response:
    response = _problem(error.code or 500, error.name, error.description or "")
    response.headers.extend(header for header in error.get_headers() if header[0] != "Content-Type")
    return response


def _problem(status: int, title: str, message: str) -> Response:
    if request.path.startswith("/api/"):
        return json_response({"error": message}, status)
    return make_response(render_template("problem.html", title=title, message=message), status)


def _prose(text: object) -> Markup:
    """A note or an error as a sentence, with what it has in backticks set as code."""
    sentence = str(text)[:1].upper() + str(text)[1:]
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(sentence))))


def _day(day: date) -> str:
    return f"{day.day} {day:%b %Y}"
