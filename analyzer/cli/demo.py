"""`analyzer demo`."""

from typing import Annotated

import typer


def demo(
    db: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="An empty database for the demo. Default: an embedded one of its own."
        ),
    ] = None,
) -> None:
    """Run the whole job on generated traffic, in a state folder of its own."""
    from analyzer.demo.tour import run_demo

    run_demo(db)
