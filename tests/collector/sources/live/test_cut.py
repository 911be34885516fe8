"""The kernel filter cuts ciphertext short, and the engine gives the same as for whole packets."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analyzer.demo.hellos import InitialSealer, client_hello, tls_record
from analyzer.demo.packets import CLIENT, SERVER, Route, quic_frames
from collector.cascade.filters import Cascade
from collector.config import Config
from collector.sources.live.kernel_filter import filter_program, wanted_by
from tests.collector.sources.live.frames import WRAPPINGS, ethernet, fragmented, ip, tcp
from tests.collector.sources.live.machine import execute
from tests.collector.wire.traffic import (
    ADDRESSES,
    HOST,
    START,
    Reading,
    chunked,
    conversation,
    request,
    response,
    server,
    split,
)

WANTED = wanted_by(Cascade(Config(), None))
PROGRAM = filter_program(WANTED, ethernet=True)
NOISE = Random(1).randbytes(60_000)
V6 = ("2001:db8::1", "2001:db8::2")
TLS = [
    tls_record(client_hello(HOST, NOISE[:32], 1216)),
    server(tls_record(NOISE[:90]) + tls_record(NOISE[:3000], 23)),
    tls_record(NOISE[:53], 23),
    tls_record(NOISE[:400], 23),
    *[server(tls_record(NOISE[:16384], 23) * 3)] * 5,
]
CHUNKED = "Transfer-Encoding: chunked\r\n"
# The second head is amid a segment that starts as ciphertext would.
PIPELINED = [request("/pdf/1") + request("/pdf/2"), server(response(body=NOISE[:2000]) + response(404))]


def outcome(frames, program=None):
    """All that the engine tells, and the share of the bytes that it was given."""
    reading, kept = Reading(), 0
    for number, frame in enumerate(frames):
        snap = min(execute(program, frame), len(frame)) if program else len(frame)
        reading.feed([(START + 1000 * number, frame)], snap=snap)
        kept += snap
    engine = reading.finish().engine
    return (
        reading.records,
        engine.funnel(),
        engine.acknowledged_bytes,
        engine.missed_bytes,
    ), kept / reading.bytes


def unchanged(frames, program=PROGRAM):
    (whole, _), (cut, share) = outcome(frames), outcome(frames, program)
    assert cut == whole
    return cut[0], share


def frames_of(*turns, size=1448, port=443, **options):
    return [segment.frame() for segment in split(conversation(*turns, port=port, **options), size)]


def quic(addresses=ADDRESSES):
    return list(quic_frames(Route(*addresses, 40000, 443), Random(1), HOST, 210_000))


def over_v6(frame):
    packet = frame[14 : 14 + int.from_bytes(frame[16:18])]
    return ethernet(ip(*V6[:: -1 if packet[12] == 198 else 1], packet[9], packet[20:]))


def with_options(frame):
    """Of IP and of TCP, as long as can be."""
    length = (int.from_bytes(frame[16:18]) + 80).to_bytes(2)
    header = (
        b"\x4f\0" + length + frame[18:34] + b"\1" * 40 + frame[34:46] + b"\xf0" + frame[47:54] + b"\1" * 40
    )
    return frame[:14] + header + frame[54:]


CHANGES = {
    "plain": lambda frame: frame,
    "two tags": lambda frame: ethernet(frame[14:], tags=[7, 8]),
    "v6": over_v6,
    "options": with_options,
}


@pytest.mark.parametrize("change", CHANGES)
def test_tls_is_cut_and_keeps_its_volume(change):
    (visit,), share = unchanged([*map(CHANGES[change], frames_of(*TLS))])
    assert (visit.bytes, visit.large_transfers) == (len(b"".join([TLS[1], *TLS[4:]])), 1)
    assert share < 0.15


@pytest.mark.parametrize("length", [slice(16, 18), slice(18, 20)], ids=["v4", "v6"])
def test_merged_segments_with_no_stated_length(length):
    frames = frames_of(*TLS, size=60_000)
    frames = frames if length.start == 16 else map(over_v6, frames)
    frames = [f[: length.start] + b"\0\0" + f[length.stop :] if len(f) > 9000 else f for f in frames]
    (visit,), share = unchanged(frames)
    assert (visit.bytes, share < 0.05) == (len(b"".join([TLS[1], *TLS[4:]])), True)


@pytest.mark.parametrize("addresses", [ADDRESSES, V6])
def test_quic_is_cut_and_a_copy_still_counts_once(addresses):
    frames = quic(addresses)
    (visit,), share = unchanged(frames)
    assert (visit.large_transfers, share < 0.15) == (1, True)
    tunnelled = [copy for frame in frames for copy in (frame, WRAPPINGS["erspan 2"](True, frame[14:]))]
    assert unchanged(tunnelled)[0][0].bytes == visit.bytes


def test_a_quic_retry_and_the_servers_handshake_stay_whole():
    route = Route(*ADDRESSES, 40000, 443)
    first = route.udp(CLIENT, InitialSealer(b"first id").seal(b"\1", b"first id"))
    retry = route.udp(SERVER, b"\xf0\0\0\0\1\0\x08retry id" + NOISE[:300])
    handshake = route.udp(SERVER, b"\xe0\0\0\0\1\0\0\x44\x00" + NOISE[:1024])
    assert [execute(PROGRAM, frame) >= len(frame) for frame in (first, retry, handshake)] == [True] * 3
    assert len(unchanged([first, retry, *quic()[:20], handshake])[0]) == 1


@pytest.mark.parametrize("wrapping", ["three tags", "mpls", "gre", "erspan 3", "vxlan"])
def test_tunnels_stay_whole(wrapping):
    frames = [WRAPPINGS[wrapping](True, frame[14:]) for frame in frames_of(*TLS[:4]) + quic()[:9]]
    records, share = unchanged(frames)
    assert (len(records), share) == (2, 1)


def test_fragments_stay_whole():
    frames = [part for label, frame in enumerate(frames_of(*TLS[:4])) for part in fragmented(frame, label)]
    assert unchanged(frames)[1] == 1


@pytest.mark.parametrize("ports", [(40000, 80), (40000, 8443), (40000, 8080), (443, 80)])
def test_plain_http_on_other_ports_stays_whole(ports):
    records, share = unchanged(frames_of(*PIPELINED, client_port=ports[0], port=ports[1]))
    assert ([record.status for record in records], share) == ([200, 404], 1)


def test_what_a_client_on_the_https_port_sends_stays_whole():
    assert len(unchanged(frames_of(*TLS[:4], client_port=443))[0]) == 1


@pytest.mark.parametrize("port", [3128, 443])
def test_a_tunnel_through_a_proxy(port):
    opening = [request(f"{HOST}:443", "CONNECT"), server(b"HTTP/1.1 200 Connection established\r\n\r\n")]
    (visit,), share = unchanged(frames_of(*opening, *TLS, port=port))
    assert (visit.large_transfers, share < 0.15) == (1, port == 443)


def test_plain_http_on_the_https_port_keeps_its_records_and_is_noticed():
    long_head = f"Set-Cookie: a={'b' * 3000}\r\n{CHUNKED}"
    turns = [request("/pdf/1"), response(body=NOISE[:5000]), request("/pdf/2")]
    turns += [
        response(206, chunked(*[NOISE[:2000]] * 3), headers=long_head),
        request("/pdf/3"),
        response(403),
    ]
    (whole, *_), _ = outcome(frames_of(*turns))
    (cut, funnel, *_), _ = outcome(frames_of(*turns), PROGRAM)
    assert ([record.status for record in cut], cut) == ([200, 206, 403], whole)
    assert funnel.anomalies["http_on_https_port"] == 3
    # The filter that is set from then on
    assert unchanged(frames_of(*PIPELINED), filter_program(WANTED, True, cuts_tls=False))[1] == 1


@pytest.mark.parametrize("turns", [[request(), response(400)], [request(host="other.test"), response()]])
def test_a_refusal_or_an_unwatched_host_does_not_end_the_cut(turns):
    assert outcome(frames_of(*turns))[0][1].anomalies == {}


@settings(max_examples=20)
@given(st.integers(0, 2**32), st.sampled_from([0, 3, 8]), st.sampled_from([0, 4, 400]))
def test_loss_copies_disorder_and_a_late_start_change_nothing(seed, start, reach):
    random = Random(seed)
    frames = frames_of(*TLS[:5])[start:] + quic()[start:30]
    places = [
        (number + random.random() * reach, frame)
        for number, frame in enumerate(frames)
        for _ in range(random.choice([0, *[1] * 8, 2]))
    ]
    unchanged([frame for _, frame in sorted(places)])


def test_no_length_of_packet_is_rejected_for_a_read_past_its_end():
    for size in range(120):
        frame = ethernet(with_options(ethernet(ip(*ADDRESSES, 6, tcp(443, 40000))))[14:], tags=[7, 8])
        assert execute(PROGRAM, frame + bytes(size)) >= len(frame)
