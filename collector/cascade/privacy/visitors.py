"""Who a hit came from, as far as a record may say: a pseudonym, a group, a region and a kind of device."""

from pathlib import Path
from typing import Any, Final, final

from collector.cascade.agents import describe_agent
from collector.cascade.hit import Hit
from collector.cascade.privacy.geography import Location, Places, open_geography
from collector.cascade.privacy.key import KeyedHash
from collector.cascade.privacy.logins import (
    bare_login,
    is_session_id,
    local_spellings,
    plain_login,
    read_login_groups,
)
from collector.cascade.watched import Watched
from collector.common.cache import Cache
from collector.common.ranges import RangeMap, packed_address, parse_range
from collector.config import Config
from collector.records.record import Basis
from collector.template.scrub import Login

MAX_CACHED_VISITORS: Final = 5_000  # those who are browsing just now
EZPROXY_SESSION_CHARACTERS: Final = 15


@final
class Visitor:
    def __init__(self, pseudonym: str, basis: Basis, cookie: str | None) -> None:
        self.pseudonym = pseudonym
        self.basis: Basis = basis
        self.cookie = cookie
        self.login: Login | None = None  # only to take it out of the visitor's URLs
        self.group: str | None = None
        self.place: Location | None = None
        self.client: str | None = None  # see Record.client
        self.robot = False
        self.robot_kind: str | None = None
        self.robot_name: str | None = None
        self.device: str | None = None
        self.browser: str | None = None
        self.stated_group = ""  # the source's, from which `group` was worked out


def cookie_value(cookies: bytes, name: bytes) -> bytes:
    for pair in cookies.split(b";"):
        found, _, value = pair.strip().partition(b"=")
        if found == name:
            return value
    return b""


def _roaming(config: Config, is_live: bool, login_groups: dict[str, str]) -> Any:
    from collector.cascade.privacy.roaming.table import Roaming  # it needs sqlite3 and cryptography

    return Roaming(config, is_live, login_groups)


@final
class Visitors:
    def __init__(self, config: Config, key: bytes, is_live: bool = False) -> None:
        self._hash = KeyedHash(key, b"visitor", 8)
        entries = [(parse_range(text), name) for name, ranges in config.groups.items() for text in ranges]
        self._address_groups = RangeMap([(first, last, name) for (first, last), name in entries])
        self._login_groups = read_login_groups(Path(config.login_groups)) if config.login_groups else {}
        self._places: Places | None = open_geography(Path(config.geography)) if config.geography else None
        self._cache: Cache[Visitor] = Cache(MAX_CACHED_VISITORS)
        self.roaming: Any = _roaming(config, is_live, self._login_groups) if config.roaming else None

    def of(self, site: Watched, hit: Hit) -> Visitor:
        if self.roaming is not None and (seat := self.roaming.apply(hit, site.own)):
            seated = self._describe(site, hit, b"")
            seated.basis, seated.client = "session", self._hash.hex(b"seat " + seat)
            return seated
        cookie = hit.visitor_id or (
            cookie_value(hit.cookies, site.cookie) if hit.cookies and site.cookie else b""
        )
        if cookie:
            cookie = site.platform.encode() + b" " + cookie
        agent = hit.agent
        own_site = site.host_bytes if site.own else b""
        key = b"\n".join([hit.client, hit.login, cookie, own_site, b"\n" if agent is None else agent])
        visitor = self._cache.get(key)
        if visitor is None or visitor.stated_group != hit.group:
            visitor = self._cache.put(key, self._describe(site, hit, cookie))
        return visitor

    def by_login(self, login: str) -> str:
        """`login` is as `plain_login` spells it."""
        return self._hash.hex(b"login " + login.encode("utf-8", "surrogateescape"))

    def by_address(self, address: bytes, agent: bytes) -> str:
        return self._hash.hex(b"address " + address + b" " + agent)

    def _describe(self, site: Watched, hit: Hit, cookie: bytes) -> Visitor:
        address = packed_address(hit.client.decode("latin-1"))
        cookie_hash = self._hash.hex(b"cookie " + cookie) if cookie else None
        group = hit.group
        login, is_session = "", False
        if hit.login:
            login = plain_login(hit.login.decode("utf-8", "surrogateescape"))
            is_session = hit.is_session or (is_session_id(hit.login) and login not in self._login_groups)
        # A website's own logins may be random too, so there only EZproxy's length is taken for a session's.
        if login and not (is_session and site.own and len(login) == EZPROXY_SESSION_CHARACTERS):
            bare = bare_login(login)
            visitor = Visitor(self.by_login(login), "login", cookie_hash)
            visitor.login = Login(bare) if bare else None
            if is_session and not site.own:  # sessions are counted as people by their addresses
                visitor.basis = "session"
                visitor.client = self._hash.hex(b"session from " + (address or hit.client))
            if self._login_groups:
                if self.roaming is None or not self.roaming.realms.is_guest(login):
                    for spelling in local_spellings(login):
                        group = self._login_groups.get(spelling, group)
                group = self._login_groups.get(login, group)
        elif cookie_hash is not None:
            visitor = Visitor(cookie_hash, "cookie", cookie_hash)
        else:
            visitor = Visitor(self.by_address(address or hit.client, hit.agent or b""), "address", None)
        visitor.stated_group = hit.group
        visitor.group = group or (self._address_groups.get(address) if address else None)
        if address and self._places is not None:
            visitor.place = self._places(address)
        if hit.agent is not None:
            described = describe_agent(hit.agent, site.own)
            visitor.device, visitor.browser, visitor.robot, visitor.robot_kind, visitor.robot_name = described
        if site.own and site.cookie and hit.client:
            parts = [b"client", site.platform.encode(), address or hit.client, hit.agent or b""]
            visitor.client = self._hash.hex(b" ".join(parts))
        return visitor
