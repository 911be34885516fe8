"""Stages 1 to 3 as a socket filter, so that most of what the engine would drop is never copied.

It rejects only what the engine is sure to drop. What takes more than a look at one IP header (tunnels,
fragments, extension headers) passes, and long lists are widened to a few ranges that cover them.

Of ciphertext the engine needs only the length, so such a packet is cut soon after its headers. The filter knows no
connection, and goes by the packet alone:
- QUIC with a short header, of which the engine reads enough to tell a copy. Long headers stay whole.
- TCP from the HTTPS port that does not start as text. What clients send stays whole, for hellos and record headers.
  A binary body of plain HTTP looks the same, and a head may follow it in one segment. So once the engine has seen
  plain HTTP on that port, the supervisor turns this cut off.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Final

from collector.cascade.filters import Cascade
from collector.common.ranges import V4_IN_V6, parse_range
from collector.sources.live import bpf
from collector.sources.live.bpf import A_BYTE, A_HALF, A_WORD, M_FROM_A, Assembler, Place
from collector.wire.flow_filter import FlowFilter
from collector.wire.ip import numbers
from collector.wire.packet import HTTPS_PORT, TCP, UDP
from collector.wire.quic.connection import FINGERPRINT_BYTES
from collector.wire.quic.packets import LONG_HEADER_BIT

# With these the program stays inside the 20 KB that older kernels allow a socket (net.core.optmem_max).
_MAX_ADDRESS_RANGES: Final = 8
_MAX_PORT_RANGES: Final = 16
_TAGS: Final = 2  # besides the one that the kernel takes off
_LAST_WORD: Final = 0xFFFFFFFF
_FIRST_V4: Final = int.from_bytes(V4_IN_V6, "big") << 32
KEPT_BYTES: Final = FINGERPRINT_BYTES  # of a payload; the start of an HTTP message shows within 26
# A shorter packet is not worth cutting. A longer one holds any headers that are read here, and KEPT_BYTES more.
_MIN_CUT_BYTES: Final = 200
_NOT_ASCII_BITS: Final = 0x80808080
_IP_AT, _TRANSPORT_AT, _PROTOCOL = range(3)  # scratch memory

_INNER_TYPES: Final = (
    *numbers.ETHER_VLANS,
    *numbers.ETHER_MPLS,
    *numbers.ETHER_SWITCH_TAGS,
    numbers.ETHER_PPPOE,
    numbers.ETHER_PPP,
    numbers.ETHER_BRIDGED,
    numbers.ETHER_ERSPAN_2,
    numbers.ETHER_ERSPAN_3,
)
_INNER_PROTOCOLS: Final = (
    *(numbers.IP_GRE, numbers.IP_IN_IP, numbers.IPV6_IN_IP, numbers.IP_MPLS),
    *(numbers.IP_FRAGMENT, numbers.IP_AUTHENTICATION, *numbers.IP_OPTION_HEADERS),
)
_TUNNEL_PORTS: Final = (
    *numbers.VXLAN_PORTS,
    numbers.GENEVE_PORT,
    numbers.GRE_PORT,
    numbers.MPLS_PORT,
    numbers.GTP_PORT,
    numbers.TZSP_PORT,
)


@dataclass(frozen=True)
class Wanted:
    """Each as the edges of its ranges. A packet needs an address in every list, and a port."""

    ports: list[int]
    v4_lists: list[list[int]]
    v6_lists: list[list[int]]  # of the first 32 bits


def wanted_by(cascade: Cascade) -> Wanted:
    lists = [
        [*map(parse_range, texts)] for texts in (cascade.config.servers, cascade.config.clients) if texts
    ]
    v4 = [[(first - _FIRST_V4, last - _FIRST_V4) for first, last in ranges] for ranges in lists]
    v6 = [[(first >> 96, last >> 96) for first, last in ranges] for ranges in lists]
    return Wanted(
        _edges([(port, port) for port in FlowFilter(cascade).ports], _MAX_PORT_RANGES),
        [_edges(ranges, _MAX_ADDRESS_RANGES) for ranges in v4],
        [_edges(ranges, _MAX_ADDRESS_RANGES) for ranges in v6],
    )


def _edges(ranges: Iterable[tuple[int, int]], most: int) -> list[int]:
    """Where the 32-bit part of these ranges begins and ends, with only the widest gaps left open."""
    inside = sorted((max(first, 0), last + 1) for first, last in ranges if last >= 0 and first <= _LAST_WORD)
    if not inside:
        return []
    gaps = []
    start, end = inside[0]
    for first, after in inside:
        if first > end:
            gaps.append((end, first))
        end = max(end, after)
    widest = sorted(gaps, key=lambda gap: gap[0] - gap[1])[: most - 1]
    return sorted(edge for gap in [(start, end), *widest] for edge in gap if edge <= _LAST_WORD)


def _cut_ciphertext(code: Assembler, ports: list[int], cuts_tls: bool) -> Place:
    """Returns the length to keep of a wanted packet, whose protocol and header's offset are in memory."""
    whole = code.do([(bpf.RETURN, _LAST_WORD)])
    cut = code.do([bpf.A_FROM_X, (bpf.ADD, KEPT_BYTES), bpf.RETURN_A])  # with X at the payload
    quic = code.branch(bpf.IF_ANY_BIT, LONG_HEADER_BIT, whole, cut)
    cases = {UDP: code.do([*bpf.skip(numbers.UDP_BYTES), (A_BYTE, 0)], quic)}
    if cuts_tls:
        tls = whole
        for offset in (4, 0):  # one segment of ciphertext in 256 passes for text
            tls = code.do([(A_WORD, offset)], code.branch(bpf.IF_ANY_BIT, _NOT_ASCII_BITS, cut, tls))
        header_bytes = [(A_BYTE, numbers.TCP_FLAGS_AT), (bpf.SHIFT_RIGHT, 4), (bpf.MULTIPLY, 4)]
        tls = code.do([*header_bytes, bpf.ADD_X, bpf.X_FROM_A], tls)
        # What goes to a watched port may be a client's, whichever port it comes from.
        to_client = code.do([(A_HALF, numbers.TARGET_PORT_AT)], code.within(ports, whole, tls))
        cases = {TCP: code.do([(A_HALF, 0)], code.switch({HTTPS_PORT: to_client}, whole))} | cases
    long = code.do([(bpf.X_FROM_M, _TRANSPORT_AT), (bpf.A_FROM_M, _PROTOCOL)], code.switch(cases, whole))
    return code.do([bpf.A_LENGTH], code.branch(bpf.IF_AT_LEAST, _MIN_CUT_BYTES, long, whole))


def filter_program(wanted: Wanted, ethernet: bool, loopback: bool = False, cuts_tls: bool = True) -> bytes:
    code = Assembler()
    passed = _cut_ciphertext(code, wanted.ports, cuts_tls)
    accept = code.do([(bpf.RETURN, _LAST_WORD)])
    reject = code.do([(bpf.RETURN, 0)])

    def either(load: int, offsets: tuple[int, int], edges: list[int], then: Place) -> Place:
        place = reject
        for offset in offsets:
            place = code.do([(load, offset)], code.within(edges, then, place))
        return place

    def transport(lists: list[list[int]], addresses: tuple[int, int], header: list[bpf.Step]) -> Place:
        """With the protocol in A, and X at the IP header."""
        place = passed
        for edges in lists:
            place = either(A_WORD, addresses, edges, place)
        place = code.do([(bpf.X_FROM_M, _IP_AT)], place)
        ports = either(A_HALF, (0, numbers.TARGET_PORT_AT), wanted.ports, place)
        to_ports = [
            (M_FROM_A, _PROTOCOL),
            bpf.A_FROM_X,
            (M_FROM_A, _IP_AT),
            *header,
            (M_FROM_A, _TRANSPORT_AT),
        ]
        udp = code.do(
            [*to_ports, (A_HALF, numbers.TARGET_PORT_AT)],
            code.switch(dict.fromkeys(_TUNNEL_PORTS, accept), ports),
        )
        cases = {TCP: code.do(to_ports, ports), UDP: udp}
        return code.switch(cases | dict.fromkeys(_INNER_PROTOCOLS, accept), reject)

    v6 = transport(
        wanted.v6_lists, (numbers.IPV6_SOURCE_AT, numbers.IPV6_TARGET_AT), bpf.skip(numbers.IPV6_BYTES)
    )
    v6 = code.do([(A_BYTE, numbers.IPV6_PROTOCOL_AT)], v6)
    past_v4 = bpf.skip_words(0, numbers.IPV4_WORDS_BITS)
    whole = transport(wanted.v4_lists, (numbers.IPV4_SOURCE_AT, numbers.IPV4_TARGET_AT), past_v4)
    whole = code.do([(A_BYTE, numbers.IPV4_PROTOCOL_AT)], whole)
    v4 = code.branch(bpf.IF_ANY_BIT, numbers.IPV4_FRAGMENT_BITS, accept, whole)
    v4 = code.do([(A_HALF, numbers.IPV4_FRAGMENT_AT)], v4)
    start = ip = code.do([(A_BYTE, 0), (bpf.SHIFT_RIGHT, 4)], code.switch({4: v4, 6: v6}, reject))
    if ethernet:
        other = code.switch(dict.fromkeys(_INNER_TYPES, accept), reject)
        start = other = code.branch(bpf.IF_AT_LEAST, numbers.MAX_ETHERNET_LENGTH + 1, other, accept)
        for tags in range(_TAGS, -1, -1):
            cases = dict.fromkeys((numbers.ETHER_IPV4, numbers.ETHER_IPV6), code.do(bpf.skip(2), ip))
            cases |= dict.fromkeys(numbers.ETHER_VLANS, start)
            type_at = numbers.ETHERNET_TYPE_AT + numbers.VLAN_BYTES * tags
            start = code.do([(bpf.X_CONSTANT, type_at), (A_HALF, 0)], code.switch(cases, other))
    if loopback:  # where every packet passes twice
        outgoing = code.switch({bpf.PACKET_OUTGOING: reject}, start)
        start = code.do([(bpf.A_ANCILLARY, bpf.ANCILLARY_PACKET_TYPE)], outgoing)
    clear = [(M_FROM_A, slot) for slot in (_IP_AT, _TRANSPORT_AT, _PROTOCOL)]  # for the kernel's checker
    return code.program(code.do([(bpf.X_CONSTANT, 0), bpf.A_FROM_X, *clear], start))
