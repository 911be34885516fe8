"""Passing the lines of a network sensor's log through all six stages.

Each line gives at most one record, so the ledger treats these logs as it does any other. A connection's name
gives the visit, and its totals give a continuation with the bytes.
"""

from collections import Counter
from zlib import crc32

from collector.cascade.filters import Cascade
from collector.cascade.hit import Hit
from collector.cascade.watched import Watched
from collector.common.ranges import address_text, packed_address, true_client
from collector.records.funnel import HOST, KEPT, PORT, PROTOCOL, TEMPLATE
from collector.sources.logs.intake import (
    IN_FUTURE,
    MAX_CONTENT_TYPE_CHARACTERS,
    PROXY_LOGIN_NEEDED,
    Intake,
    Observer,
)
from collector.sources.logs.parser import BAD_CLIENT, BAD_TIME, CUT_OFF, LONGEST_METHOD, MISFIT
from collector.sources.sensors.connections import Connections, Named
from collector.sources.sensors.events import Event, Exchange, Name, Totals, UnreadableLine
from collector.sources.sensors.recognise import TOTALS_ONLY, SensorLog
from collector.template.urls import split_url
from collector.wire.flow_filter import FlowFilter
from collector.wire.tls.hello import COVER_NAMES
from collector.wire.volume import MAX_HANDSHAKE_BYTES

_LONGEST_MS = 0x7FFFFFFF
# What a TLS client sends if it asks for nothing: with a classic hello, and with a post-quantum key share.
_BARE_CLIENT_BYTES = (range(1, 701), range(1700, 2301))
# QUIC pads each datagram that has an Initial packet to 1,200 bytes (RFC 9000, 14.1), and a handshake has up to four.
_BARE_QUIC_CLIENT_BYTES = (range(1200, 6001),)
_BARE_SERVER_BYTES = range(1, 8001)


class SensorIntake(Intake):
    def __init__(
        self, cascade: Cascade, log: SensorLog, connections: Connections, observer: Observer | None
    ) -> None:
        super().__init__(cascade, "")
        self.anomalies: Counter[str] = Counter()
        self._dialect = log.dialect
        self._totals_only = log.format == TOTALS_ONLY
        self._connections = connections
        self._observer = observer
        self._filter = FlowFilter(cascade)
        self._totals_span: tuple[int, int] | None = None

    def start_counting(self) -> None:
        super().start_counting()
        self.anomalies.clear()
        self._totals_span = None

    def finish(self) -> None:
        self._connections.save(self._totals_span)

    def shard_key(self, data: bytes, start: int, end: int) -> int:
        return crc32(self._dialect.connection(data[start:end]))

    def directive(self, line: bytes) -> None:
        self._dialect.directive(line)

    def line(self, data: bytes, text: str, start: int, end: int, is_whole: bool) -> int:
        try:
            event = self._dialect.event(data[start:end])
        except UnreadableLine as error:
            return self.unreadable(str(error))
        except (ValueError, RecursionError):
            return self.unreadable(MISFIT if is_whole else CUT_OFF)
        if event is None:
            return PROTOCOL
        if not 0 <= event.time_us <= self.latest_us:
            return self.unreadable(IN_FUTURE if event.time_us > 0 else BAD_TIME)
        client, server = packed_address(event.client), packed_address(event.server)
        if client is None or server is None:
            return self.unreadable(BAD_CLIENT)
        # Totals do not show that names were logged. A conn log's times only date it in the ledger.
        if self._totals_only or not isinstance(event, Totals):
            self.activity.add(event.time_us)
        if (verdict := self._filter.address_verdict(client, server)) != KEPT:
            return verdict
        if not self._filter.has_port(event.server_port):
            return PORT
        if isinstance(event, Totals):
            return self._totals(event, client, server)
        if isinstance(event, Exchange):
            return self._exchange(event, client, server)
        assert isinstance(event, Name)
        if event.host in COVER_NAMES or not event.host:
            self.anomalies["hello_name_hidden" if event.host else "hello_without_name"] += 1
        site = self._watched(event.host, b"", "")
        return HOST if site is None else self._visit(site, event, client, server, event.failed)

    def _watched(self, host: bytes, target: bytes, content_type: str) -> Watched | None:
        site = self.cascade.watched(host)
        if site is None and host and self._observer is not None:
            self._observer.unknown_host(host, target, content_type)
        return site

    def _visit(self, site: Watched, event: Event, client: bytes, server: bytes, failed: bool) -> int:
        """One connection may be named by a CONNECT, by repeated hellos, and in both quic.log and ssl.log."""
        known = self._connections.get(event.connection)
        if known is None:
            named = Named(site.host_bytes, event.time_us, failed, self._connections.imported)
            self._connections.put(event.connection, named)
        elif known.time_us != event.time_us:
            self.anomalies["connection_named_again"] += 1
            return TEMPLATE
        hit = _new_hit(event, client, server, b"name")
        hit.visit_kind = "handshake" if failed else "hit"
        self.cascade.visit(site, hit)
        return KEPT

    def _totals(self, event: Totals, client: bytes, server: bytes) -> int:
        first, last = self._totals_span or (event.time_us, event.time_us)
        self._totals_span = (min(first, event.time_us), max(last, event.time_us))
        named = self._connections.get(event.connection)
        site = named and self.cascade.watched(named.host)
        if not named or not site:
            return HOST
        size = (event.bytes_up or 0) + (event.bytes_down or 0)
        if size < (named.bytes or 0):  # an interim figure, as in conn_long.log
            return TEMPLATE
        self._connections.put(event.connection, named._replace(bytes=size))
        hit = _new_hit(event, client, server, b"totals")
        hit.visit_kind = "continuation"
        if named.failed:  # a sensor that lost a packet of the handshake says so too
            hit.visit_kind = "hit" if (event.bytes_down or 0) > MAX_HANDSHAKE_BYTES else "handshake"
        elif _is_unused(event):
            hit.visit_kind = "handshake"
        if hit.visit_kind == "handshake":  # by this time the analyzer finds the name's record
            hit.time_us = named.time_us
        hit.size = -1 if event.bytes_down is None else event.bytes_down
        hit.size_up = -1 if event.bytes_up is None else event.bytes_up
        hit.duration_ms = -1 if event.duration_ms is None else min(event.duration_ms, _LONGEST_MS)
        self.cascade.visit(site, hit)
        return KEPT

    def _exchange(self, event: Exchange, client: bytes, server: bytes) -> int:
        host, target, method = event.host, event.target, event.method
        if not (method.isascii() and method.isalpha() and len(method) <= LONGEST_METHOD):
            method = ""
        if method == "CONNECT":
            host, target = target, b""
        elif not target.startswith(b"/") and b"://" in target:
            host, target = split_url(target)  # it overrides Host (RFC 9112, 3.2.2)
        content_type = event.content_type.partition(";")[0].strip().lower()
        if len(content_type) > MAX_CONTENT_TYPE_CHARACTERS or not content_type.isprintable():
            content_type = ""
        site = self._watched(host, target, content_type)
        if site is None:
            return HOST
        # The proxy's own refusals never reached the site.
        if event.status == PROXY_LOGIN_NEEDED or (method == "CONNECT" and event.status >= 400):
            return TEMPLATE
        if method == "CONNECT":
            return self._visit(site, event, client, server, False)
        hit = _new_hit(event, client, server, b"%d" % event.number)
        hit.client = true_client(client, event.forwarded_for, self._filter.trusted_proxies)
        hit.method, hit.target, hit.content_type = method, target, content_type
        hit.agent, hit.referrer = event.agent, event.referrer
        if 200 <= event.status <= 999 or event.status == 101:
            hit.status = event.status
            hit.size = -1 if event.size is None else event.size
        verdict = self.cascade.request(site, hit)
        if self._observer is not None and (
            verdict == TEMPLATE or ((site.own or site.is_stanza) and verdict == KEPT)
        ):
            self._observer.unmatched(site, hit)
        return verdict


def _is_unused(totals: Totals) -> bool:
    """Whether each side sent as much as a handshake takes, and no more."""
    bare = _BARE_CLIENT_BYTES if totals.is_tcp else _BARE_QUIC_CLIENT_BYTES
    return (totals.bytes_down or 0) in _BARE_SERVER_BYTES and any(
        (totals.bytes_up or 0) in sizes for sizes in bare
    )


def _new_hit(event: Event, client: bytes, server: bytes, part: bytes) -> Hit:
    """The sensor's id is no part of the identity: it gives a capture new ones each time that it reads it."""
    hit = Hit()
    hit.time_us = event.time_us
    hit.client = address_text(client).encode()
    hit.identity = b"%s%s %d %d %d %s" % (
        client,
        server,
        event.client_port,
        event.server_port,
        event.time_us,
        part,
    )
    return hit
