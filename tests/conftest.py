"""Fixtures for every test. Those of one subject live in that subject's conftest.py."""

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keeps every test out of the user's own state folder."""
    folder = tmp_path / "home"
    monkeypatch.setenv("FOOTFALL_HOME", str(folder))
    return folder
