"""One interface's packet sockets, one for each worker. See packet(7).

The supervisor owns them, so they and their rings outlive a worker, and the flows stay where they were.
"""

import socket
import struct
from array import array
from collections import Counter
from typing import Final

from collector.common.errors import FootfallError
from collector.config import Capture
from collector.sources.live.bpf import REJECT_ALL
from collector.sources.live.fanout import fanout_program
from collector.sources.live.kernel_filter import Wanted, filter_program
from collector.sources.live.links import Link, read_link
from collector.sources.live.rings import BLOCK_BYTES
from collector.sources.live.stats import Key
from collector.wire.ip.numbers import LINK_ETHERNET, LINK_RAW

_ETH_P_ALL: Final = 3
_SO_ATTACH_FILTER: Final = 26
_SOL_PACKET: Final = 263
_PACKET_ADD_MEMBERSHIP: Final = 1
_PACKET_RX_RING: Final = 5
_PACKET_STATISTICS: Final = 6
_PACKET_VERSION: Final = 10
_PACKET_FANOUT: Final = 18
_PACKET_FANOUT_DATA: Final = 22
_PACKET_MR_PROMISC: Final = 1
_TPACKET_V3: Final = 2
_FANOUT_MODES: Final = {"connections": 0, "addresses": 6}  # PACKET_FANOUT_HASH and _CBPF
_FANOUT_UNIQUE_ID: Final = 0x2000
_FANOUT_DEFRAGMENT: Final = 0x8000
_FRAME_BYTES: Final = 2048  # version 3 has no frames, but the kernel checks that they add up
# Without a timeout a quiet link delivers nothing. With several, each ring may wait this long for another.
_BLOCK_TIMEOUT_MS: Final = 50
_MERGED_BLOCK_TIMEOUT_MS: Final = 8


def check_interfaces(names: list[str]) -> None:
    for name in names:
        if read_link(name) is None:
            known = ", ".join(found for _, found in socket.if_nameindex())
            raise FootfallError(f'there is no interface "{name}"; this machine has {known}')
    try:
        socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0).close()
    except PermissionError:
        raise FootfallError(
            f"no permission to capture on {', '.join(names)}: run it as root, "
            "or with CAP_NET_RAW as footfall-collector.service does"
        ) from None


class Tap:
    """Lives as long as its interface does."""

    def __init__(self, name: str, link: Link, settings: Capture) -> None:
        self.name = name
        self.link_type = LINK_ETHERNET if link.ethernet else LINK_RAW
        self.blocks = (settings.ring_megabytes << 20) // BLOCK_BYTES
        self.sockets: list[socket.socket] = []
        self._link = link
        self._open = False
        try:
            for _ in range(settings.workers):
                self._add_socket(_MERGED_BLOCK_TIMEOUT_MS if settings.interfaces[1:] else _BLOCK_TIMEOUT_MS)
            if settings.workers > 1:
                self._join_fanout(settings.fanout)
        except OSError:
            self.close()
            raise

    def _add_socket(self, timeout_ms: int) -> None:
        # With protocol 0 nothing arrives before the bind, so no other interface leaks in.
        source = socket.socket(
            socket.AF_PACKET, socket.SOCK_RAW if self._link.ethernet else socket.SOCK_DGRAM, 0
        )
        self.sockets.append(source)
        _attach(source, socket.SOL_SOCKET, _SO_ATTACH_FILTER, REJECT_ALL)
        source.setsockopt(_SOL_PACKET, _PACKET_VERSION, _TPACKET_V3)
        frames = self.blocks * BLOCK_BYTES // _FRAME_BYTES
        ring = struct.pack("7I", BLOCK_BYTES, self.blocks, _FRAME_BYTES, frames, timeout_ms, 0, 0)
        source.setsockopt(_SOL_PACKET, _PACKET_RX_RING, ring)
        source.bind((self.name, _ETH_P_ALL))
        promiscuous = struct.pack("iHH8s", self._link.index, _PACKET_MR_PROMISC, 0, b"")
        source.setsockopt(_SOL_PACKET, _PACKET_ADD_MEMBERSHIP, promiscuous)

    def _join_fanout(self, fanout: str) -> None:
        """Every interface's sockets join in the workers' order, so both ports of a tap choose alike."""
        first, *others = self.sockets
        mode = _FANOUT_MODES[fanout] | _FANOUT_DEFRAGMENT
        first.setsockopt(_SOL_PACKET, _PACKET_FANOUT, struct.pack("I", (mode | _FANOUT_UNIQUE_ID) << 16))
        group = first.getsockopt(_SOL_PACKET, _PACKET_FANOUT) & 0xFFFF
        for source in others:
            source.setsockopt(_SOL_PACKET, _PACKET_FANOUT, struct.pack("I", mode << 16 | group))
        if fanout == "addresses":
            _attach(first, _SOL_PACKET, _PACKET_FANOUT_DATA, fanout_program(self._link.ethernet))

    def admit(self, wanted: Wanted, cuts_tls: bool) -> None:
        """Sets the kernel filter. Nothing arrives before the first call."""
        program = filter_program(wanted, self._link.ethernet, self._link.loopback, cuts_tls)
        if not self._open:
            self._link = read_link(self.name) or self._link
            self._open = True
        for source in self.sockets:
            _attach(source, socket.SOL_SOCKET, _SO_ATTACH_FILTER, program)

    def shut(self) -> None:
        """Lets nothing more in. What is in the rings can still be read."""
        for source in self.sockets:
            _attach(source, socket.SOL_SOCKET, _SO_ATTACH_FILTER, REJECT_ALL)

    def is_on(self, link: Link | None) -> bool:
        """The kernel unbinds a socket whose interface goes, even if one with the same number comes back."""
        return link is not None and link.index == self._link.index and bool(self.sockets[0].getsockname()[0])

    def count(self, link: Link | None) -> Counter[Key]:
        """What happened since the last call."""
        counts: Counter[Key] = Counter()
        for source in self.sockets:
            # Reading resets them, and the first includes the second.
            passed, dropped, _ = struct.unpack("3I", source.getsockopt(_SOL_PACKET, _PACKET_STATISTICS, 12))
            counts["passed_packets"] += passed
            counts["kernel_drops"] += dropped
        if link is not None and self.is_on(link):
            counts["link_packets"] = max(0, link.packets - self._link.packets)
            counts["link_bytes"] = max(0, link.bytes - self._link.bytes)
            counts["interface_drops"] = max(0, link.missed - self._link.missed)
            self._link = link
        return counts

    def close(self) -> None:
        for source in self.sockets:
            source.close()


def _attach(source: socket.socket, level: int, option: int, program: bytes) -> None:
    instructions = array("Q", program)
    address, length = instructions.buffer_info()
    source.setsockopt(level, option, struct.pack("HP", length, address))
