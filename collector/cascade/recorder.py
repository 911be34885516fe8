"""Where a hit loses everything that names a person, and becomes a record."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Final, cast, final

from collector.cascade.agents import describe_agent
from collector.cascade.hit import Hit
from collector.cascade.key import KeyedHash, fingerprint
from collector.cascade.ranges import RangeMap, packed_address, parse_range
from collector.config import Config
from collector.record import FORMAT_VERSION, Action, Basis, Record, Source
from collector.template.hosts import plain_host
from collector.template.library import Template
from collector.template.rules import Match
from collector.template.urls import split_url

EPOCH: Final = datetime(1970, 1, 1, tzinfo=UTC)


def cookie_value(cookies: bytes, name: bytes) -> bytes:
    for pair in cookies.split(b";"):
        found, _, value = pair.strip().partition(b"=")
        if found == name:
            return value
    return b""


@final
class Recorder:
    def __init__(
        self, config: Config, key: bytes, source: Source, origin: str, sink: Callable[[Record], None]
    ) -> None:
        self._source: Source = source
        self._origin = origin or None
        self._sink = sink
        self._fingerprint = fingerprint(key)
        self._identities = KeyedHash(key, b"identity", 16)
        self._visitors = KeyedHash(key, b"visitor", 8)
        self._urls = KeyedHash(key, b"url", 8)
        entries = [(parse_range(text), name) for name, ranges in config.groups.items() for text in ranges]
        self._groups = RangeMap([(first, last, name) for (first, last), name in entries])

    def record(self, template: Template, host: str, hit: Hit, match: Match | None) -> None:
        """With no match, the record is of an encrypted visit."""
        address = packed_address(hit.client.decode("latin-1"))
        cookie: str | None = None
        if hit.cookies and template.head.cookie:
            value = cookie_value(hit.cookies, template.head.cookie.encode())
            cookie = self._visitors.hex(b"cookie " + template.id.encode() + b" " + value) if value else None
        basis: Basis
        if hit.login:
            login = hit.login.decode("utf-8", "surrogateescape").casefold().encode("utf-8", "surrogateescape")
            basis, visitor = "login", self._visitors.hex(b"login " + login)
        elif cookie:
            basis, visitor = "cookie", cookie
        else:
            who = (address or hit.client) + b" " + (hit.agent or b"")
            basis, visitor = "address", self._visitors.hex(b"address " + who)
        record = Record(
            FORMAT_VERSION,
            self._identities.hex(hit.identity),
            self._fingerprint,
            EPOCH + timedelta(0, 0, int(hit.time_us)),
            self._source,
            visitor,
            basis,
            template.set,
            template.id,
            host,
            "visit" if match is None else cast(Action, match.rule.action),
            self._origin,
        )
        record.cookie = cookie
        record.group = hit.group or (self._groups.get(address) if address else None)
        if hit.agent is not None:
            record.robot, record.device, record.browser = describe_agent(hit.agent)
        if hit.size >= 0:
            record.bytes = hit.size
        if hit.size_up >= 0:
            record.bytes_up = hit.size_up
        if hit.duration_ms >= 0:
            record.duration_ms = hit.duration_ms
        if match is not None:
            self._add_request(record, hit, match)
        self._sink(record)

    def _add_request(self, record: Record, hit: Hit, match: Match) -> None:
        record.method = hit.method or None
        record.status = hit.status or None
        record.content_type = hit.content_type or None
        record.url = match.stored_url()
        record.url_hash = self._urls.hex(record.host.encode() + match.stable_url())
        record.rule = match.rule.id
        record.item = match.item
        record.doi = match.doi
        record.title_id = match.title_id
        record.issn = match.issn
        record.isbn = match.isbn
        record.query = match.query or (match.decoded(hit.form_value) or None if hit.form_value else None)
        record.page_turn = match.page_turn
        if hit.referrer:
            record.referrer = plain_host(split_url(hit.referrer)[0]) or None
