import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote

import pytest

from analyzer.derive.runner import mark_everything_stale, update_derived
from analyzer.ingest.prune import plan_pruning, prune
from analyzer.library.titles import load_titles, look_up_titles
from analyzer.titles.crossref import Crossref
from collector.common.errors import FootfallError
from tests.records import record

SOIL, WATER, AIR = "Soil,0317-8471,2049-3630", "Water,0378-5955,", "Air,1050-124X,"


def read(doi, platform="wiley", **fields):
    return record(platform=platform, **{"item": doi, "doi": doi, **fields})


@pytest.fixture
def learn(db, tmp_path):
    def learn(*rows):
        (path := tmp_path / "articles.csv").write_text(
            "\n".join(["DOI,Journal,Print ISSN,Online ISSN", *rows])
        )
        return "\n".join(load_titles(db, [path]))

    return learn


@pytest.fixture
def named(report):
    return lambda **given: {row["doi"]: row["title"] for row in report("items", top="0", **given).records()}


def test_stems_name_later_articles_and_a_shared_one_names_none(db, load, learn, named, report):
    expected = {
        "10.1002/soil.9": "Soil",
        "10.1080/03178471.2026.9": "Soil",
        "10.1080/1050124x.2026.9": "1050-124X",
        "10.1002/both.1": "Soil",
        "10.1002/both.9": None,
        "10.1002/new.9": "new",
        "10.5555/wtr.v9": "Water",
        "10.5555/once.9": None,
        "10.1145/1": "Water",
        "10.1145/9": None,
        "10.1002/9780306406157.ch9": "9780306406157",
    }
    load([read(doi) for doi in expected])
    learn(f"10.1002/soil.1,{SOIL}", f"10.1002/both.1,{SOIL}")
    assert named()["10.1002/both.9"] == "Soil"
    said = learn(
        *(
            f"{doi},{WATER}"
            for doi in ("10.1002/both.2", "10.5555/wtr.v1", "10.5555/wtr.v2", "10.5555/once.1", "10.1145/1")
        ),
        "NA,,,",
    )
    assert "ISBN: 1." in said and "name none: 1." in said
    assert named() == named(source="log") == expected
    titles = report("titles").records()
    assert [(row["title"], row["requests"]) for row in titles[:2]] == [("Soil", 3), ("Water", 2)]
    assert len(report("items", title="20493630").rows) == 3
    mark_everything_stale(db)
    update_derived(db)
    assert (named(), report("titles").records()) == (expected, titles)


def test_a_denial_that_gives_only_the_doi_is_its_journals(load, report):
    doi = "10.1007/s00412-024-00817-3"
    load([read(doi, "springer", action="denied")])
    assert [(row["title"], row["denials"]) for row in report("titles").records()] == [("412", 1)]
    load([read(doi, "springer", title_id="412", visitor="bob")])
    assert [(row["title"], row["requests"], row["denials"]) for row in report("titles").records()] == [
        ("412", 1, 1)
    ]


def test_pruned_months_gain_their_titles(db, load, learn, report):
    load(
        [
            read("10.1145/1", time="2020-01-05"),
            read(
                "10.1038/s41999-020-1-x", "nature", item="s41999-020-1-x", title_id="41999", time="2020-01-05"
            ),
            record(platform="nature", title_id="41999", time="2020-01-05"),
        ]
    )
    prune(db, plan_pruning(db, "2020-03"))
    learn(f"10.1145/1,{WATER}", f"10.1038/s41999-019-7-x,{SOIL}")
    found = [(row["title"], row["issn"], row["requests"]) for row in report("titles").records()]
    assert found == [("Soil", "0317-8471", 2), ("Water", "0378-5955", 1)]
    assert "10.1038/s41999-020-1-x" in [row["doi"] for row in report("items").records()]


def test_a_title_is_found_by_any_spelling_of_any_of_its_identifiers(load, learn, report):
    load([read("10.1002/soil.9"), read("10.1002/0306406152.ch1")])
    learn(f"10.1002/soil.1,{SOIL}")

    def dois(title):
        return [row["doi"] for row in report("items", title=title).records()]

    assert dois("20493630") == dois("0317-8471") == ["10.1002/soil.9"]
    assert dois("0-306-40615-2") == dois("9780306406157") == ["10.1002/0306406152.ch1"]
    assert dois("0378-5955") == []


class StandIn(BaseHTTPRequestHandler):
    """Answers with each of `server.failures`, and then from `server.works`."""

    def do_GET(self):
        self.server.seen.append((self.path, dict(self.headers)))
        doi = unquote(self.path.partition("?")[0].removeprefix("/works/"))
        work = self.server.works.get(doi)
        status, headers = self.server.failures.pop(0) if self.server.failures else (200 if work else 404, {})
        self.send_response(status)
        for name, value in {"x-rate-limit-limit": "1", "x-rate-limit-interval": "50s", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(
            json.dumps({"message": {"DOI": doi, **work}}).encode() if work else b"Resource not found."
        )

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.seen, server.failures, server.waits, server.works = [], [], [], {}
        server.client = Crossref(
            f"http://127.0.0.1:{server.server_port}", "me@example.org", server.waits.append
        )
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_lookup_asks_for_the_most_used_and_keeps_the_answers(db, load, named, server):
    soil = [f"10.1002/soil.{n}" for n in range(6)]
    papers = ["10.1145/1.2", "10.1145/1.3"]
    load(
        [read(doi) for doi in (*soil, *papers, "10.5555/1?a#b")] + [read(papers[1], visitor="bob", time=7200)]
    )
    server.works = {key: {"container-title": ["Soil"], "ISSN": ["0317-8471"]} for key in soil}
    server.works |= {key: {"container-title": ["Proceedings"], "ISBN": ["9780306406157"]} for key in papers}
    server.failures = [(429, {"Retry-After": "120"})]
    assert "There are more" in look_up_titles(db, server.client, 4)[1]
    look_up_titles(db, server.client, 100)
    assert "Asked about 0 DOIs" in look_up_titles(db, server.client, 100)[0]

    asked = [soil[0], *soil[:3], papers[1], papers[0], "10.5555/1?a#b"]
    assert [unquote(path) for path, _ in server.seen] == [
        f"/works/{doi}?mailto=me@example.org" for doi in asked
    ]
    assert set(server.seen[0][1]) == {"Host", "User-Agent", "Accept", "Accept-Encoding", "Connection"}
    assert server.waits[0] == 0 and server.waits[1] > 100 and all(wait > 20 for wait in server.waits[2:])
    assert named() == dict.fromkeys(soil, "Soil") | dict.fromkeys(papers, "Proceedings") | {asked[-1]: None}
    books = (
        "SELECT sum(requests), sum(unique_title_requests) FROM title_usage_by_month WHERE data_type = 'Book'"
    )
    assert db.execute(books).fetchall() == [(3, 2)]


def test_lookup_stops_when_refused_and_loses_no_answer(db, load, named, server):
    load([read("10.1145/1"), read("10.1145/2")])
    server.works = {"10.1145/1": {"container-title": ["Soil"], "ISSN": ["0317-8471"]}}
    for failures, message in [
        ([(200, {}), (403, {})], "status 403. Answers kept: 1"),
        ([(503, {})] * 5, "status 503"),
        ([(429, {"Retry-After": "86400"})], "status 429"),
        ([(200, {})], "not Crossref's JSON"),
    ]:
        server.failures = failures
        with pytest.raises(FootfallError, match=message):
            look_up_titles(db, server.client, 100)
        assert not failures
    assert named() == {"10.1145/1": "Soil", "10.1145/2": None}
    server.failures = [(301, {"Location": "/works/10.1145%2F1"})]
    assert server.client.publication("10.1145/alias").name == "Soil"
