"""The options of every command that prints rows. Hand both to `analyzer.reports.output.show`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Format = Annotated[
    Literal["table", "csv", "json", "xlsx"] | None,
    typer.Option("--format", case_sensitive=False, help="Default: as the --output file is named, or table."),
]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write here, not to standard output.")
]
