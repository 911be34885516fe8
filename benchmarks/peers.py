"""How the other tools are run, so that each does its own best at our job."""

import json
from collections import Counter
from pathlib import Path

# JSON is YAML too. Suricata logs requests and hellos, detects nothing, and stops reading what is encrypted.
SURICATA_SETTINGS = {
    "vars": {"address-groups": {"HOME_NET": "any", "EXTERNAL_NET": "any"}},
    "logging": {"default-log-level": "error", "outputs": [{"console": {"enabled": True}}]},
    "stats": {"enabled": False},
    "unix-command": {"enabled": False},
    "flow": {"memcap": "256mb"},
    "stream": {
        "memcap": "512mb",
        "midstream": True,
        "async-oneside": True,
        "checksum-validation": False,
        "reassembly": {"depth": 0, "memcap": "1gb"},
    },
    "app-layer": {
        "protocols": {
            "http": {"enabled": True},
            "quic": {"enabled": True},
            "tls": {
                "enabled": True,
                "encryption-handling": "bypass",
                "ja3-fingerprints": False,
                "ja4-fingerprints": False,
            },
        }
    },
    "outputs": [
        {
            "eve-log": {
                "enabled": True,
                "filetype": "regular",
                "filename": "eve.json",
                "types": [{"http": {"extended": True}}, {"tls": {"extended": True}}, "quic"],
            }
        }
    ],
}


def suricata(folder: Path, **more_settings: object) -> list[object]:
    """The command, less its input. Its log goes to the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "eve.json").unlink(missing_ok=True)
    settings = folder / "suricata.yaml"
    settings.write_text("%YAML 1.1\n---\n" + json.dumps(SURICATA_SETTINGS | more_settings, indent=1))
    return ["suricata", "-c", settings, "-l", folder, "-k", "none", "--disable-detection"]


def suricata_events(folder: Path) -> Counter[str]:
    with (folder / "eve.json").open() as log:
        return Counter(json.loads(line)["event_type"] for line in log)


DPKT_READER = """
import sys, dpkt
requests = 0
for _, frame in dpkt.pcap.Reader(open(sys.argv[1], "rb")):
    segment = dpkt.ethernet.Ethernet(frame).data.data
    if isinstance(segment, dpkt.tcp.TCP) and segment.dport == 80 and segment.data.startswith(b"GET "):
        requests += bool(dpkt.http.Request(segment.data).headers["host"])
print(requests)
"""
SCAPY_READER = """
import sys
from scapy.layers.http import HTTPRequest
from scapy.layers import inet6, l2
from scapy.utils import PcapReader
print(sum(HTTPRequest in packet for packet in PcapReader(sys.argv[1])))
"""
