"""`analyzer ingest`."""

from pathlib import Path
from typing import Annotated

import typer

from analyzer.cli.database import Db


def ingest(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Spool files or folders. Default: the spool in the home."),
    ] = None,
    db: Db = None,
) -> None:
    """Load spool files, and bring every derived table up to date."""
    from analyzer.database.connection import connect
    from analyzer.ingest import load
    from collector.cli.running import tell
    from collector.home import default_spool

    with connect(db) as connection:
        summary = load.ingest(connection, paths or [default_spool()])
    for problem in summary.problems.values():
        tell(problem)
    tell(str(summary))
    raise typer.Exit(1 if summary.problems else 0)
