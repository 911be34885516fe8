import json

from tests.support import run


def test_the_demo_goes_from_packets_to_cities_in_a_folder_of_its_own(home, monkeypatch):
    monkeypatch.setenv("FOOTFALL_DB", "postgresql:///must_not_be_used?host=/nonexistent")
    done = run("analyzer", "demo")
    assert "generated" in done.stderr
    for expected in (
        "6 template",
        "sciencedirect",
        "gut microbiome",
        "bulk downloading",
        "first_choices",
        "titles singly",
        " serve",
    ):
        assert expected in done.stdout
    assert [path.name for path in home.iterdir()] == ["demo"]
    assert (home / "demo" / "renewal.xlsx").is_file()

    monkeypatch.delenv("FOOTFALL_DB")
    monkeypatch.setenv("FOOTFALL_HOME", str(home / "demo"))
    platforms = {
        row["platform"]: row
        for row in json.loads(run("analyzer", "report", "platforms", "--format", "json").stdout)
    }
    assert platforms["arxiv"]["visits"] > 0 == platforms["arxiv"]["requests"]
    assert platforms["wiley"]["unique_requests"] > 240
    assert platforms["arxiv"]["large_transfers"] > 0
    titles = json.loads(run("analyzer", "report", "titles", "--format", "json").stdout)
    assert all(row["issn"] for row in titles)
