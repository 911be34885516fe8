"""`collector capture` on veth pairs between two namespaces."""

import json
import os
import signal
import socket
import subprocess
import time
from random import Random

import pytest

from analyzer.demo.packets import Route, tcp_frames, tls_turns
from benchmarks.testbed import wait_until
from tests.collector.sources.live.frames import (
    SERVER,
    WRAPPINGS,
    downloads,
    fragmented,
    item,
    write_capture,
)
from tests.sensor_logs import accounting
from tests.support import BIN, need, run, spooled


def fetched(folder):
    return sorted((record["item"], record.get("status")) for record in spooled(folder))


def expected(numbers):
    return [(item(number), 200) for number in numbers]


def test_every_packet_is_accounted_for(bed, capture, send, home):
    collector = capture()
    assert "promiscuity 1" in bed.mirror.run("ip", "-details", "link", "show", "span0")
    kept = downloads(range(200), WRAPPINGS["tag on one side"])
    send(kept + downloads(range(30), port=22) + downloads(range(200, 220), host="example.org"))
    summary = collector.stop()
    assert fetched(home / "spool") == expected(range(200))
    counts = [summary[name] for name in ("link_packets", "filtered_packets", "packets", "kernel_drops")]
    assert counts == [1500, 180, 1320, 0]
    assert summary["stages"][3]["bytes_out"] == sum(map(len, kept))


def test_ciphertext_takes_little_room_until_its_port_shows_plain_http(capture, send, home):
    collector = capture()
    turns = tls_turns(Random(1), "link.springer.com", 4_200_000)
    worker = collector.pids()[1]

    def send_to_stopped_worker(client, turns):
        os.kill(worker, signal.SIGSTOP)
        send(list(tcp_frames(Route(client, SERVER, 40000, 443), Random(1), turns)))
        os.kill(worker, signal.SIGCONT)

    send_to_stopped_worker("127.1.1.1", turns)
    send(downloads([1], port=443))
    collector.wait_for("plain HTTP on port 443")
    assert json.loads(run("collector", "status", "--json").stdout)[0]["counters"]["kernel_drops"] == 0
    send_to_stopped_worker("127.1.1.2", tls_turns(Random(2), "example.org", 4_200_000))
    assert collector.stop()["kernel_drops"] > 0
    visits = [record for record in spooled(home / "spool") if record["action"] == "visit"]
    assert sum(record["bytes"] for record in visits) == len(turns[1][1] + turns[3][1])


@pytest.mark.parametrize("fanout", ["addresses", "connections"])
def test_workers_get_whole_flows(capture, config, send, home, fanout):
    config(capture=f'ring_megabytes = 4\nfanout = "{fanout}"')
    collector = capture("--workers", 3)
    wrappings = list(WRAPPINGS.values())[: None if fanout == "addresses" else 2]
    frames = [frame for n in range(260) for frame in downloads([n], wrappings[n % len(wrappings)])]
    for label, frame in enumerate(downloads(range(260, 300), wrappings[-1])):
        frames += fragmented(frame, label) if label % 6 == 2 and frame[12:14] == b"\x08\0" else [frame]
    send(frames)
    collector.stop()
    assert fetched(home / "spool") == expected(range(300))
    assert len(list((home / "spool").glob("*.jsonl.zst"))) == 3


def test_the_two_ports_of_a_tap_are_merged(bed, capture, send, home, tmp_path):
    bed.connect("span1")
    collector = capture("--iface", "span1", "--workers", 2)
    frames = write_capture(tmp_path / "both.pcap", downloads(range(500)))
    sides = tmp_path / "sides"
    subprocess.run(["tcpprep", "--cidr=127.1.0.0/16", "-i", frames, "-o", sides], check=True)
    bed.send(frames, "--topspeed", "--intf2=span1", f"--cachefile={sides}")
    summary = collector.stop()
    assert fetched(home / "spool") == expected(range(500))
    assert (summary["packets"], summary["missed_bytes"], summary["oddities"]) == (3000, 0, {})
    assert (
        json.loads(bed.mirror.run("ip", "-j", "-s", "link", "show", "span1"))[0]["stats64"]["rx"]["packets"]
        == 1500
    )


def test_status_metrics_and_systemd_are_told(bed, capture, config, send, tmp_path):
    need("curl")
    assert "no collector is capturing" in run("collector", "status", expect=1).stderr
    config('name = "north"', 'ring_megabytes = 4\nmetrics_port = 9477\nmetrics_file = "footfall.prom"')
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(tmp_path / "notify"))
        manager.settimeout(20)
        collector = capture(env={"NOTIFY_SOCKET": str(tmp_path / "notify")})
        assert [manager.recv(99), manager.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
    send(downloads(range(10)) + [frame for step, frame in enumerate(downloads([10])) if step != 3])
    line = 'footfall_matched_requests_total{collector="north",platform="springer"} 10.0'
    wait_until(lambda: line in bed.mirror.run("curl", "--silent", "--noproxy", "*", "http://127.0.0.1:9477"))
    (status,) = json.loads(run("collector", "status", "--json").stdout)
    assert (status["records"], status["links_up"]) == (10, {"span0": True})
    assert "Dropped         0 packets by the kernel" in run("collector", "status").stdout
    assert collector.stop()["missed_bytes"] > 0
    assert line.replace("10.0", "11.0") in (tmp_path / "footfall.prom").read_text()


def test_what_a_user_can_mend_gets_one_clear_line(bed):
    need("setpriv")

    def fails(*words, before=()):
        command = bed.mirror.command(*before, BIN / "collector", "capture", *words)
        done = subprocess.run(command, capture_output=True, text=True, timeout=30)
        assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
        return done.stderr

    assert "name an interface" in fails()
    assert 'no interface "eth9"; this machine has lo, ' in fails("--iface", "eth9")
    assert "CAP_NET_RAW" in fails("--iface", "span0", before=("setpriv", "--bounding-set=-net_raw"))
    assert "cannot watch" in fails("--iface", "span0", "--watch", "libary")


def test_long_lists_load_and_reload_in_the_kernel(bed, capture, config, send, home, tmp_path):
    # The default before Linux 6.8, where a namespace has no such setting of its own.
    bed.mirror.run("sh", "-c", 'test ! -w "$0" || echo 20480 >"$0"', "/proc/sys/net/core/optmem_max")
    v4 = [f"127.{n % 250}.{n // 250}.1" for n in range(20_000)]
    (tmp_path / "ranges").write_text("\n".join(v4 + [f"{2 * n:x}::/16" for n in range(1, 999)]))
    config(f'server_files = ["ranges"]\nclient_files = ["ranges"]\nports = {list(range(9000, 9900, 2))}')
    collector = capture()
    collector.process.send_signal(signal.SIGHUP)
    collector.wait_for("Reloaded")
    send(downloads(range(3), port=9898))
    collector.stop()
    assert fetched(home / "spool") == expected([1])


def test_accounting_that_arrives_during_a_capture_gives_groups(capture, config, send, home, tmp_path):
    now = int(time.time())
    (folder := tmp_path / "radacct").mkdir()
    (folder / "detail-1").write_text(accounting("Start", now, "kim", "127.1.0.1"))
    (tmp_path / "staff.csv").write_text("login,group\nkim,Law\nlee,Art\n")
    config('roaming = ["radacct"]\nlogin_groups = "staff.csv"')
    collector = capture()
    (folder / "detail-2").write_text(accounting("Start", now, "lee", "127.1.0.2"))
    # Files are read newest first, so the word on this one shows that the other has been read.
    (older := tmp_path / "older").write_text(accounting("Start", now).replace("Timestamp", "Time"))
    os.utime(older, (now - 60, now - 60))
    older.rename(folder / "detail-0")
    wait_until(lambda: "no readable Timestamp" in collector.log())
    send(downloads([1, 2, 3]))
    collector.stop()
    groups = {record["item"]: record.get("group") for record in spooled(home / "spool")}
    assert groups == {item(1): "Law", item(2): "Art", item(3): None}
