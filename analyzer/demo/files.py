"""What the demo's generators write alike."""

import csv
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path


def log_time(at: datetime) -> str:
    return (
        f"{at:%d/%b/%Y:%H:%M:%S %z}"  # Python keeps the C locale's month names unless a program sets another
    )


def write_csv(path: Path, header: list[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
