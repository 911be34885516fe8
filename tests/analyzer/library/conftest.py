import pytest

from analyzer.library.holdings import load_holdings
from analyzer.reports.registry import find_report

KBART_HEADER = (
    "publication_title print_identifier online_identifier title_url title_id publisher_name access_type"
)


@pytest.fixture
def report(db):
    return lambda name, **given: find_report(name).run(db, given)


@pytest.fixture
def hold(db, tmp_path):
    """`hold(row, ...)` loads a KBART file whose rows are written with | for a tab."""

    def hold(*rows, name="Provider_Global_All_2026-01-31.txt", **options):
        path = tmp_path / name
        path.write_text("\n".join([KBART_HEADER.replace(" ", "|"), *rows]).replace("|", "\t"))
        return "\n".join(load_holdings(db, path, **options))

    return hold
