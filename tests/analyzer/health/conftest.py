import itertools

import msgspec
import pytest
import zstandard

from analyzer.ingest.load import ingest
from analyzer.reports.registry import find_report


@pytest.fixture
def report(db):
    return lambda name, **given: find_report(name).run(db, given).records()


@pytest.fixture
def load_health(db, tmp_path):
    numbers = itertools.count()

    def load(lines):
        file = tmp_path / f"{next(numbers)}.health.zst"
        file.write_bytes(zstandard.compress(msgspec.json.Encoder().encode_lines(lines)))
        return ingest(db, [file])

    return load
