"""`analyzer serve`."""

from pathlib import Path
from typing import Annotated

import typer

from analyzer.cli.database import Db


def serve(
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8600,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name that people open it by. Repeatable.")
    ] = None,
    password_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Ask for the password on this file's first line.")
    ] = None,
    trusted_proxy: Annotated[
        list[str] | None,
        typer.Option(metavar="ADDRESS", help="Answer only this proxy, which signs people in. Repeatable."),
    ] = None,
    user_header: Annotated[
        str, typer.Option(metavar="NAME", help="Where that proxy puts the user's name.")
    ] = "X-Forwarded-User",
    url_prefix: Annotated[
        str, typer.Option(metavar="PATH", help="The path under which a proxy serves it.")
    ] = "",
    time_limit: Annotated[
        int, typer.Option(min=1, max=3600, metavar="SECONDS", help="The longest that a query may run.")
    ] = 20,
    db: Db = None,
) -> None:
    """Serve the dashboard and the JSON API."""
    from analyzer.web.access import Access, read_password
    from analyzer.web.server import serve

    password = read_password(password_file) if password_file else None
    access = Access(host, allow_host or (), password, trusted_proxy or (), user_header)
    serve(db, access, port, url_prefix, time_limit)
