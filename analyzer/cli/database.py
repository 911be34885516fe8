"""The option of every command that uses the database. Hand it to `analyzer.database.connection.connect`."""

from typing import Annotated

import typer

Db = Annotated[
    str | None,
    typer.Option(
        "--db",
        envvar="FOOTFALL_DB",
        metavar="URL",
        help="A postgresql:// URL. Default: the embedded database.",
    ),
]
