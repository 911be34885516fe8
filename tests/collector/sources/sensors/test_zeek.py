"""Zeek's logs through `collector import`."""

import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from collector.cascade.filters import Cascade
from collector.common.errors import FootfallError
from collector.config import Config
from collector.records.funnel import KEPT, UNREADABLE
from collector.sources.logs.sensors import SensorIntake
from collector.sources.sensors.connections import Connections
from collector.sources.sensors.recognise import sensor_log
from tests.sensor_logs import as_json, as_tsv, conn, entry, http, ssl
from tests.support import invoke, spooled

PDF = "/content/pdf/10.1007/a1.pdf"
LOGS = {
    "conn": [
        conn(1),
        conn(2, 9_000_000),
        conn(3, 70_000, proto="udp"),
        conn(4, 4000),
        conn(5, 0, resp_pkts=0),
        conn(6, port=22),
        conn(7, proto="icmp"),
        conn(8, 3000, resp_bytes=4_000_000_000),
    ],
    "ssl": [
        ssl(1),
        ssl(2, "private.example"),
        ssl(3, "www.nature.com", second=180.01, established=False, ssl_history="Cs"),
        ssl(4, established=False, last_alert="unknown_ca"),
        ssl(5, established=False, ssl_history="C"),
        ssl(8),
        ssl(9, "cloudflare-ech.com"),
    ],
    "quic": [entry(3, client_initial_dcid="95412c47", server_name="www.nature.com")],
    "http": [
        http(10, PDF, resp_mime_types=["application/pdf"], username="kim42", password="hunter2"),
        http(11, "/search?query=100% b\\xc3\\xb6den"),
        http(12, "/static/site.css", resp_mime_types=["text/plain"]),
        http(13, PDF, status_code=None, response_body_len=0),
    ],
    "dns": [entry(14, port=53, proto="udp", trans_id=1, query="www.jstor.org")],
}


def write(folder, logs, spelled=as_tsv):
    folder.mkdir(exist_ok=True)
    for log, entries in logs.items():
        text = spelled(log, entries).encode()
        (folder / f"{log}.12:00:00-13:00:00.log.gz").write_bytes(gzip.compress(text))
    return folder


def summary(*arguments):
    return json.loads(invoke("collector", "import", "--json", *arguments).stdout)


@pytest.mark.parametrize(("spelled", "jobs"), [(as_tsv, 1), (as_json, 1), (as_tsv, 2)])
def test_a_folder_of_rotated_logs(tmp_path, home, spelled, jobs):
    said = summary(write(tmp_path / "2026-03-02", LOGS, spelled), "--jobs", jobs)
    records = sorted(spooled(home / "spool"), key=lambda one: (one["time"][:16], one.get("kind", "hit")))
    visits = [(one["platform"], one.get("kind", "hit"), one.get("bytes")) for one in records[:10]]
    assert sorted(visits, key=str) == sorted(
        [
            *[("jstor", "hit", None)] * 3,
            *[("jstor", "continuation", size) for size in (500_000, None, 23_000)],
            *[("jstor", "handshake", size) for size in (None, 4000)],
            ("nature", "hit", None),
            ("nature", "continuation", 70_000),
        ],
        key=str,
    )
    assert not any("large_transfers" in one for one in records)
    requests = [
        (one["action"], one.get("query"), one.get("status"), one.get("bytes")) for one in records[10:]
    ]
    assert requests == [
        ("fulltext", None, 200, 900),
        ("search", "100% böden", 200, 900),
        ("fulltext", None, None, None),
    ]
    assert [stage["lines_in"] - stage["lines_out"] for stage in said["stages"]] == [1, 0, 1, 3, 1, 1]
    assert (said["lines"], said["unreadable"], said["kept"]) == (20, 0, 13)
    assert said["oddities"]["hello_name_hidden"] == 1


def test_a_sensor_s_logs_leave_no_address_and_no_other_host(tmp_path, home):
    summary(write(tmp_path / "logs", LOGS))
    stored = json.dumps(spooled(home / "spool")).encode()
    stored += b"".join(path.read_bytes() for path in (home / "spool").glob(".*"))
    assert b"www.jstor.org" in stored
    for secret in (b"10.1.0.", b"\xff\xff\x0a\x01\x00", b"private.example", b"kim42", b"hunter2", b"C1x"):
        assert secret not in stored


def test_an_ampersand_in_a_search_is_kept(tmp_path, home):
    searches = [http(1, "/search?query=R&D+policy&page=1"), http(2, "/search?query=salt & pepper&sort")]
    summary(write(tmp_path / "logs", {"http": searches}))
    assert sorted(one["query"] for one in spooled(home / "spool")) == ["R&D policy", "salt & pepper"]


def test_ranges_and_proxies_apply_as_on_the_wire(tmp_path, home):
    config = tmp_path / "collector.toml"
    config.write_text(
        'clients = ["10.1.0.0/29"]\nlogged_proxies = ["10.1.0.2"]\ntrusted_proxies = ["10.1.0.3"]\n'
        '[groups]\nLaw = ["10.7.0.0/16"]'
    )
    forwarded = http(3, PDF, proxied=["VIA -> 1.1 cache", "X-FORWARDED-FOR -> 10.8.0.1, 10.7.0.5"])
    tunnels = [
        http(n, "www.jstor.org:443", method="CONNECT", status_code=code) for n, code in ((4, 200), (5, 403))
    ]
    logs = {"ssl": [ssl(2), ssl(4, second=241), ssl(9)], "http": [forwarded, *tunnels]}
    assert summary(write(tmp_path / "logs", logs), "--config", config)["stages"][1]["lines_out"] == 4
    found = sorted((one["action"], one.get("group")) for one in spooled(home / "spool"))
    assert found == [("fulltext", "Law"), ("visit", None)]


def test_other_spellings_give_the_same_event(tmp_path, home):
    plain = ssl(1)
    spellings = [
        plain,
        plain | {"ts": "2026-03-02T12:01:00.250000Z", "_path": "ssl"},
        {name.replace(".", "_"): value for name, value in plain.items()} | {"ts": 1772452860250},
    ]
    for number, one in enumerate(spellings):
        summary(write(tmp_path / str(number), {"ssl": [one]}, as_json))
    records = spooled(home / "spool")
    assert [(one["id"], one["time"]) for one in records] == [
        (records[0]["id"], "2026-03-02T12:01:00.250000Z")
    ] * 3


def test_damaged_lines_and_other_logs_are_named(tmp_path):
    log = tmp_path / "ssl.log"
    log.write_text(
        as_tsv("ssl", [ssl(1), ssl(2) | {"ts": "noon"}, ssl(3, client="10.1")]) + "1772452800.1\tC4"
    )
    causes = {fault["cause"]: fault["lines"] for fault in summary(log)["files"][0]["unreadable"]}
    assert causes == {"its time is unreadable": [9], "its address is damaged": [10], "it is cut off": [11]}
    with pytest.raises(FootfallError, match="only ssl, quic, http and conn"):
        summary(write(tmp_path / "other", {"dns": LOGS["dns"]}))


@pytest.mark.parametrize("spelled", [as_tsv, as_json])
def test_any_damage_gives_a_verdict(spelled):
    cascade, readers = Cascade(Config(), None), []
    for log in ("ssl", "conn", "http"):
        lines = spelled(log, LOGS[log][:1]).encode().splitlines()
        readers.append((SensorIntake(cascade, sensor_log(lines), Connections(), None), lines[-1]))

    @settings(max_examples=150, derandomize=True, deadline=None)
    @given(st.sampled_from(readers), st.integers(0, 300), st.integers(0, 20), st.binary(max_size=3))
    def check(reader, at, length, noise):
        intake, line = reader
        line = line[:at] + noise + line[at + length :]
        assert UNREADABLE <= intake.line(line, "", 0, len(line), True) <= KEPT

    check()
