"""The collector's commands. Each imports its libraries only when it runs, to keep the start quick."""

from collector.cli import templates
from collector.cli.running import new_app, run

app = new_app("Turn mirrored traffic and logs into pseudonymous behaviour records.")
app.command()(templates.classify)
app.add_typer(templates.app, name="templates")


def main() -> None:
    run(app, "collector")
