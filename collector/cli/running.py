"""How both commands start and fail."""

import atexit
import gc
import os
import sys

import typer

from collector.errors import FootfallError


def new_app(summary: str) -> typer.Typer:
    # Plain help spares every start the import of rich.
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )


def printable(text: str) -> str:
    """Text from outside, with control characters spelled out so that it cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\n\u3000\xa0" else ascii(c)[1:-1] for c in text)


def tell(message: str) -> None:
    """Progress and summaries go to standard error; standard output is for results."""
    print(printable(message), file=sys.stderr)


def run(app: typer.Typer, name: str) -> None:
    gc.set_threshold(100_000)  # imports and records make many objects and few cycles
    atexit.register(gc.freeze)  # spares the exit its last collections
    try:
        app(prog_name=name)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # else the exit's flush fails too
        sys.exit(1)
    except FootfallError as error:
        tell(f"{name}: {error}")
        sys.exit(1)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        tell(f"{name}: {place}{error.strerror or error}")
        sys.exit(1)
