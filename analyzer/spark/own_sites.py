"""The wishes on one's own websites, where only a whole day's log tells a person's search from a script's.

That rule is the analyzer's SQL. So that it is written once, a Spark task loads its days into an embedded database
of its own, in a temporary folder, and reads the view `wishes`.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import zstandard

from analyzer.database.connection import embedded_url, open_connection
from analyzer.database.migrate import migrate
from analyzer.derive.runner import update_verdicts
from analyzer.ingest.files import find_files
from analyzer.ingest.load import load_files
from analyzer.settings import change_setting
from collector.common.errors import FootfallError
from collector.records.record import RECORDS_SUFFIX

_WISHES = "SELECT hex(visitor), date_part('epoch', time), query, site FROM wishes"


def wishes_of_days(records: Iterable[tuple[str, str]], time_zone: str) -> Iterator[tuple[Any, ...]]:
    """Takes the key and line of each record of some sites' local days. Gives visitor, seconds, query and site."""
    remaining = iter(records)
    if (first := next(remaining, None)) is None:
        return
    keys: set[str] = set()  # the job has refused any that matter
    with TemporaryDirectory(prefix="footfall-") as folder:
        spool = Path(folder, f"websites{RECORDS_SUFFIX}")
        with zstandard.open(spool, "wt", zstandard.ZstdCompressor(1), encoding="utf-8") as file:
            for key, line in chain([first], remaining):
                keys.add(key)
                file.write(f"{line}\n")
        with embedded_url(Path(folder, "postgres")) as url, open_connection(url) as connection:
            migrate(connection)
            change_setting(connection, "time_zone", time_zone)
            accept = "INSERT INTO accepted_keys (fingerprint) SELECT unnest(%s::text[])"
            connection.execute(accept, [list(keys)])
            for problem in load_files(connection, find_files([spool])).problems.values():
                raise FootfallError(f"a website's records cannot be read: {problem}")
            update_verdicts(connection)
            yield from connection.cursor().stream(_WISHES)
