"""What may be kept of a referrer: its host, and on one's own website that site's path or an engine's query."""

from typing import Final, final

from collector.cascade.watched import Hosts, Watched
from collector.common.cache import Cache
from collector.common.ranges import packed_address
from collector.template import scrub, urls
from collector.template.library import Library

MAX_CACHED_REFERRERS: Final = 25_000
LOCAL_DOMAINS: Final = (".local", ".lan", ".localdomain", ".home", ".home.arpa")


@final
class Referrer:
    def __init__(self, site: Watched | None, text: str) -> None:
        self.site = site  # the website for which it was worked out
        self.text: str | None = text or None
        self.engine: str | None = None
        self.query: str | None = None


@final
class Referrers:
    def __init__(self, hosts: Hosts, library: Library) -> None:
        self._hosts = hosts
        self._library = library
        self._cache: Cache[Referrer] = Cache(MAX_CACHED_REFERRERS)

    def describe(self, site: Watched, url: bytes) -> Referrer | None:
        if not url or not scrub.is_web_url(url):
            return None
        owner = site if site.own else None
        key = url if site.own else urls.authority_of(url)
        referrer = self._cache.get(key)
        if referrer is None or referrer.site is not owner:
            referrer = self._to_own_site(site, url) if site.own else Referrer(None, self._host(key))
            self._cache.put(key, referrer)
        return referrer

    def _host(self, authority: bytes) -> str:
        host = self._hosts.name(authority)
        # It may be the visitor's own machine.
        is_local = host.endswith(LOCAL_DOMAINS) or (host != "" and "." not in host)
        return scrub.ADDRESS_MASK if is_local or packed_address(host) else host

    def _to_own_site(self, site: Watched, url: bytes) -> Referrer:
        authority, target = urls.split_url(url)
        source = self._hosts.watched(authority) if authority else site
        if source is not None and source.own and source.platform == site.platform:
            page = source.rules.first_fit("", source.host, target, "") if source.rules.has_secrets else None
            path = scrub.split_target(target)[0] if page is None else page.path
            return Referrer(site, source.host + scrub.storable(scrub.mask_path_tokens(path)))
        host = self._host(authority)
        referrer = Referrer(site, host)
        engine = self._library.for_host(host)
        if engine is not None and engine.set == "search":
            referrer.engine = engine.id
            match = engine.rules.match("", host, target, "") if target != b"/" else None
            referrer.query = None if match is None else match.query
        return referrer
