"""`collector replay` and `collector inspect`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from collector.cli.options import AsJson, ConfigFile, Out, Watch
from collector.cli.running import tell
from collector.errors import FootfallError

if TYPE_CHECKING:
    from collector.wire.engine import Engine

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...", help="pcap or pcapng files, compressed or not; folders; - for standard input."
    ),
]


def _feed(files: list[Path], engine: "Engine") -> list[str]:
    """Returns what was wrong with the files. One bad file does not stop the others."""
    from collector.captures.files import read_capture
    from collector.cli.progress import ProgressBar

    faults = []
    with ProgressBar(files) as bar:
        for file in files:
            try:
                read_capture(file, engine, bar.show)
            except FootfallError as error:
                faults.append(str(error))
            bar.next_file()
    engine.finish()
    if unknown := engine.funnel().oddities.get("unknown_link_type"):
        faults.append(
            f"{unknown:,} packets have a link type that cannot be read; capture on Ethernet or on `any`"
        )
    return faults


def _fail_on(faults: list[str]) -> None:
    for fault in faults:
        tell(f"collector: {fault}")
    if faults:
        raise typer.Exit(1)


def replay(
    files: Files, out: Out = None, watch: Watch = None, config: ConfigFile = None, as_json: AsJson = False
) -> None:
    """Turn capture files into records, as the daemon would."""
    from collector.captures.files import in_order
    from collector.cascade.filters import Cascade
    from collector.cascade.key import load_key
    from collector.cascade.recorder import Recorder
    from collector.cli.summary import note_if_interpreted, print_summary
    from collector.config import load_config
    from collector.home import default_spool
    from collector.spool.writer import Spool
    from collector.wire.engine import Engine

    settings = load_config(config, watch)
    files = in_order(files)
    note_if_interpreted()
    with Spool(out or default_spool()) as spool:
        cascade = Cascade(settings, Recorder(settings, load_key(), "wire", settings.name, spool.write))
        engine = Engine(cascade)
        faults = _feed(files, engine)
    funnel = engine.funnel()
    if any(funnel.counts) or not faults:
        spool.write_health("replay", settings.name, funnel, cascade.tallies)
        loss = {"acknowledged_bytes": engine.acknowledged_bytes, "missed_bytes": engine.missed_bytes}
        print_summary(funnel, spool.records, spool.bytes, as_json, **loss)
        if engine.missed_bytes and not as_json:
            share = engine.missed_bytes / max(engine.acknowledged_bytes, engine.missed_bytes)
            tell(f"The capture lacks about {share:.2%} of the bytes that were acknowledged.")
    _fail_on(faults)


def inspect(files: Files, watch: Watch = None, config: ConfigFile = None) -> None:
    """Show every request and hello in a capture, and which stage would drop it. Stores nothing."""
    import msgspec

    from collector.captures.files import in_order
    from collector.cascade.filters import Cascade
    from collector.config import load_config
    from collector.wire.engine import Engine

    def show(sighting: dict[str, object]) -> None:
        sys.stdout.buffer.write(msgspec.json.encode(sighting) + b"\n")

    _fail_on(_feed(in_order(files), Engine(Cascade(load_config(config, watch), None), show)))
