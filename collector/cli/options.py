"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated

import typer

Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Where records go. Default: the spool in the home.")
]
Watch = Annotated[
    str | None,
    typer.Option(
        metavar="NAMES", help="Template sets and platform ids, such as library,travel. Default: library."
    ),
]
ConfigFile = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="The configuration file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON on standard output, for programs.")]
Jobs = Annotated[
    int | None, typer.Option(min=1, max=64, metavar="N", help="Processes. Default: up to 4, for large files.")
]
