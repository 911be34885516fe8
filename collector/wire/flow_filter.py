"""Stages 2 and 3: addresses and ports. Stage 1 is the decoder's TCP, and UDP that can be QUIC."""

from typing import Final, final

from mypy_extensions import i64

from collector.cascade.filters import Cascade
from collector.common.ranges import range_set
from collector.records.funnel import IP, KEPT, PORT
from collector.wire.flows import Flow

# The web's own; Squid, other forward proxies and application servers; EZproxy's login port.
USUAL_PORTS: Final = (80, 443, 3128, 8000, 8080, 8118, 8443, 8888, 2048)


@final
class FlowFilter:
    def __init__(self, cascade: Cascade) -> None:
        config = cascade.config
        templates = [cascade.library.templates[template_id] for template_id in cascade.watched_ids]
        self.ports = frozenset([*USUAL_PORTS, *config.ports, *(p for t in templates for p in t.head.ports)])
        self.servers = range_set(config.servers)
        self.clients = range_set(config.clients)
        self.logged_proxies = range_set(config.logged_proxies)
        self.trusted_proxies = range_set(config.trusted_proxies)
        self.any_address = self.servers.empty and self.clients.empty and self.logged_proxies.empty
        # A bit for each port, so that the table stays in the processor's cache.
        self._port_bits = sum(1 << port for port in self.ports).to_bytes(65536 // 8, "little")

    def has_port(self, port: i64) -> bool:
        return i64(self._port_bits[port >> 3]) >> (port & 7) & 1 != 0

    def is_logged_proxy(self, flow: Flow) -> bool:
        proxies = self.logged_proxies
        return not proxies.empty and bool(proxies.get(flow.address(0)) or proxies.get(flow.address(1)))

    def address_verdict(self, client: bytes, server: bytes) -> i64:
        if not self.any_address and (
            not (self.clients.empty or self.clients.get(client))
            or not (self.servers.empty or self.servers.get(server))
            or self.logged_proxies.get(client)
            or self.logged_proxies.get(server)
        ):
            return IP
        return KEPT

    def verdict(self, flow: Flow, client: i64) -> i64:
        """With that side as the client."""
        if (
            not self.any_address
            and self.address_verdict(flow.address(client), flow.address(1 - client)) == IP
        ):
            return IP
        return KEPT if self.has_port(flow.port(1 - client)) else PORT

    def early_verdict(self, flow: Flow) -> i64:
        """Before the payload has shown which side is the client. A side on a watched port may be the server."""
        serves_0, serves_1 = self.has_port(flow.port(0)), self.has_port(flow.port(1))
        if serves_0 != serves_1:
            return self.verdict(flow, 1 if serves_0 else 0)
        return max(self.verdict(flow, 0), self.verdict(flow, 1))
