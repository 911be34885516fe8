"""The commands that look after the database."""

from typing import Annotated

import typer

from analyzer.cli.database import Db
from analyzer.cli.output import Format, Output


def settings(
    name: Annotated[str | None, typer.Argument(help="The setting to change.")] = None,
    value: Annotated[str | None, typer.Argument(help="Its new value.")] = None,
    db: Db = None,
    format: Format = None,
    output: Output = None,
) -> None:
    """Show the institution's settings, or change one.

    They are time_zone (such as Asia/Shanghai), fiscal_year_start (a month), institution_name and
    institution_id (such as ROR:05x2bcf33).
    """
    from dataclasses import asdict

    from analyzer.database.connection import connect
    from analyzer.reports.output import show
    from analyzer.reports.table import Column, Table
    from analyzer.settings import change_setting, read_settings

    if name is not None and value is None:
        raise typer.BadParameter("give a name and a value, as in: analyzer settings time_zone Asia/Shanghai")
    with connect(db) as connection:
        if name is not None and value is not None:
            change_setting(connection, name, value)
        rows = [(key, str(setting)) for key, setting in asdict(read_settings(connection)).items()]
    show(Table([Column("setting"), Column("value")], rows), format, output)
