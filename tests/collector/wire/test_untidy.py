"""Captures from taps that are seconds apart, and from generators that do not keep TCP's books."""

from dataclasses import replace

import pytest

from analyzer.demo.packets import CLIENT, SERVER
from tests.collector.wire.test_http import BOTH, FIRST, MISSING, ONE, TWO
from tests.collector.wire.traffic import (
    HOST,
    SECOND,
    START,
    conversation,
    read,
    request,
    response,
    split,
    without,
)

TALK = conversation(ONE, FIRST, TWO, MISSING)
UNKEPT = {
    "no flag": lambda s: replace(s, flags=""),
    "zero": lambda s: replace(s, ack=0),
    "one": lambda s: replace(s, ack=1),
    "the first number": lambda s: replace(s, ack=1001 if s.side == SERVER else 5001),
}


def unkept(talk, habit, handshake):
    opening = [replace(s, ack=UNKEPT[habit](s).ack) for s in talk[:handshake]]
    return opening + [UNKEPT[habit](s) for s in talk if s.payload]


def by_time(segments):
    return sorted(segments, key=lambda segment: segment.time)


@pytest.mark.parametrize("step", [0, 1000, 3 * SECOND, 20 * SECOND])
@pytest.mark.parametrize("handshake", [0, 3])
@pytest.mark.parametrize("habit", UNKEPT)
def test_acknowledgements_that_never_move_leave_it_to_order(habit, handshake, step):
    talk = unkept(
        conversation(ONE, FIRST, TWO, MISSING, request("/pdf/3"), numbers=(1000, 5000)), habit, handshake
    )
    timed = [replace(segment, time=START + number * step) for number, segment in enumerate(talk)]
    assert read(timed).answers == [*BOTH, ("/pdf/3", None)]


@pytest.mark.parametrize("habit", UNKEPT)
def test_a_lost_response_with_acknowledgements_that_never_move(habit):
    talk = unkept(conversation(ONE, FIRST, TWO, MISSING, numbers=(1000, 5000)), habit, 3)
    assert read(without(talk, FIRST)).answers == [("/pdf/1", None), BOTH[1]]


@pytest.mark.parametrize("handshake", [0, 3])
@pytest.mark.parametrize("side", [CLIENT, SERVER])
def test_one_direction_seconds_behind(side, handshake):
    late = [replace(s, time=s.time + 12 * SECOND * (s.side == side)) for s in TALK[handshake:]]
    assert read(by_time(late)).answers == BOTH


def test_one_direction_seconds_behind_and_a_request_lost():
    late = [replace(s, time=s.time + 12 * SECOND * (s.side == SERVER)) for s in without(TALK, ONE)]
    assert read(by_time(late)).answers == BOTH[1:]


def test_a_second_tap_whose_clock_is_ahead():
    assert read(TALK + [replace(s, time=s.time + 2 * SECOND) for s in TALK]).answers == BOTH


def test_a_burst_from_a_tap_whose_clock_is_behind_ends_no_connection():
    burst = split(conversation(request(host="other.test"), client_port=5000, start=START - 3600 * SECOND), 1)
    assert read(TALK[:4] + burst + TALK[4:]).answers == BOTH


def test_a_late_response_is_not_given_to_the_next_connection_on_its_ports():
    old = conversation(ONE, FIRST, close=False)
    new = conversation(TWO, numbers=(2**31, 7), close=False)
    assert read([*old[:4], new[0], *new[2:], old[4]]).answers == [("/pdf/1", None), ("/pdf/2", None)]


def test_ports_used_again_with_slightly_lower_numbers_and_no_handshake():
    old = conversation(ONE, FIRST, numbers=(50_000, 90_000))
    assert read(old + conversation(TWO, MISSING, numbers=(1000, 2000))[3:]).answers == BOTH


def test_a_long_download_that_the_mirror_left_out():
    size = 100_000_000
    talk = conversation(ONE, response(body=b"", length=size), TWO, MISSING, close=False)
    talk[5:] = [replace(talk[5], ack=talk[5].ack + size), replace(talk[6], seq=talk[6].seq + size)]
    assert read(talk).answers == BOTH


def test_an_unusual_method_with_no_handshake():
    talk = conversation(request(method="VERSION-CONTROL"), FIRST)[3:]
    assert [(row["method"], row["status"]) for row in read(talk, inspecting=True).sightings] == [
        ("VERSION-CONTROL", 200)
    ]


@pytest.mark.parametrize("handshake", [0, 3])
@pytest.mark.parametrize(
    "prefix", [b"PROXY TCP4 10.0.0.1 10.0.0.2 5000 80\r\n", b"\r\n\r\n\0\r\nQUIT\n\x21\x11\0\x0c" + bytes(12)]
)
def test_a_load_balancers_prefix(prefix, handshake):
    assert read(conversation(prefix + ONE, FIRST)[handshake:]).answers == BOTH[:1]


def test_a_syn_that_was_given_no_number_of_its_own():
    assert read([replace(s, seq=s.seq + ("S" in s.flags)) for s in TALK]).answers == BOTH


@pytest.mark.parametrize("host", [HOST, "other.test"])
@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (1, 2, 0), (0, 0, 1, 1, 2)])
def test_a_request_in_the_syn(order, host):
    syn, answer, _, sent, answered = conversation(request(host=host), FIRST, close=False)
    talk = [replace(syn, payload=sent.payload), replace(answer, ack=answered.ack), answered]
    assert [row["status"] for row in read([talk[at] for at in order], inspecting=True).sightings] == [200]


@pytest.mark.parametrize("handshake", [0, 3])
def test_a_keep_alive_probe_and_a_reset_carry_no_data(handshake):
    probes = [replace(s, seq=s.seq - 1, payload=b"\0") for s in TALK[3:7]]
    talk = [segment for pair in zip(probes, TALK[3:7], strict=True) for segment in pair]
    reset = replace(TALK[7], flags="R", payload=request("/pdf/3"))
    assert read([*TALK[:handshake], *talk, reset]).answers == BOTH
