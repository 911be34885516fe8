"""Stages 4 to 6: whether a request may be stored, and what it means.

The wire, logs, Analytics, `collector classify` and `analyzer rebuild` all ask here, so they cannot disagree.
A `Page` depends only on the URL, the method and the content type, never on who asked.
"""

import re
from typing import Final, final

from collector.cascade.watched import Hosts, Watched
from collector.common.cache import Cache
from collector.config import Config
from collector.records.record import Kind
from collector.template import scrub, urls
from collector.template.assets import is_dropped_asset
from collector.template.library import Library, Template
from collector.template.rules import READING_METHODS, Match, Rule, Rules
from collector.template.schema import Head, RuleSpec

MAX_CACHED_PAGES: Final = 25_000  # a website's popular pages; with their referrers, about 30 MB
SEARCH_PARAMS: Final = ("q", "query", "s", "search", "keyword", "k", "wd")
# Without clean URLs, Drupal names each page in `q`.
DRUPAL_PAGE: Final = re.compile(
    rb"/(?:\w+/)?(?:index\.php)?\?q=(?:node|user|admin|taxonomy|comment|content|blog|forum|search)(?:/|%2[Ff])"
)
DEFAULT_FAMILY: Final = "site"  # its rules, and the three of DefaultRules, hold on every website of one's own
PLAIN_PAGE_RULE: Final = "site/page"
# Advertising networks add these to paid clicks only.
CLICK_IDS: Final = (b"gclid", b"gbraid", b"wbraid", b"dclid", b"msclkid", b"yclid", b"ttclid", b"bd_vid")
PAGE_VIEW_EVENT: Final = "page_view"
# Google Analytics' recommended events, and the funnel step of each.
EVENT_STEPS: Final = {
    "view_search_results": "search",
    "search": "search",
    "sign_up": "register",
    "login": "login",
    "view_item_list": "category",
    "view_item": "product",
    "add_to_wishlist": "favourite",
    "add_to_cart": "cart",
    "view_cart": "cart",
    "begin_checkout": "cart",
    "purchase": "payment",
}


@final
class Page:
    """What a request means, in the record's terms. With no match no rule fits; one that fits may say to ignore it."""

    def __init__(self, site: Watched, method: str, content_type: str, match: Match | None) -> None:
        self.site = site
        self.method = method
        self.content_type = content_type
        self.match = match
        self.is_kept: bool = match is not None and not match.rule.ignores
        self.url = ""  # fit to store
        self.url_hash = ""  # the recorder fills it in
        self.kind: Kind = "hit" if match is None else match.rule.kind
        self.action: str = "" if match is None else match.rule.action
        self.rule: str = "" if match is None else match.rule.id
        self.item: str | None = None if match is None else match.item
        self.doi: str | None = None if match is None else match.doi
        self.title_id: str | None = None if match is None else match.title_id
        self.issn: str | None = None if match is None else match.issn
        self.isbn: str | None = None if match is None else match.isbn
        self.database: str | None = None if match is None else match.database
        self.query: str | None = None if match is None else match.query
        self.page_turn: bool = match is not None and match.page_turn
        self.step: str | None = None  # this and all below: one's own website only
        self.product: str | None = None
        self.campaign: str | None = None
        self.campaign_source: str | None = None
        self.campaign_medium: str | None = None


def is_default_rule(rule_id: str | None) -> bool:
    return rule_id is not None and rule_id.startswith(DEFAULT_FAMILY + "/")


@final
class DefaultRules:
    """For the pages of one's own website that no rule of its template fits."""

    def __init__(self, head: Head, library: Library) -> None:
        background = list(library.families[DEFAULT_FAMILY].rules_for(head, DEFAULT_FAMILY + "/"))
        self._by_path = Rules([rule for rule in background if not rule.params])
        self._by_params = Rules([rule for rule in background if rule.params])
        self._telling_params = frozenset(rule.params[0][0] for rule in self._by_params.all)
        paging = {"page": 1, "paged": 1, "start": 0, "offset": 0}
        search = RuleSpec("search", [], search=list(SEARCH_PARAMS), paging=paging, step="search")
        self.search = Rule(search, "site/search", head)
        self.page = Rule(RuleSpec("page", []), PLAIN_PAGE_RULE, head)
        self.home = Rule(RuleSpec("page", [], step="home"), "site/home", head)

    def match(self, target: bytes, may_be_background: bool) -> Match:
        path, query_string = scrub.split_target(target)
        params = urls.parse_params(query_string)
        if may_be_background:
            background = self._by_path.first_fit("", "", target, "")
            # These rules fit any path, so they are tried only where one of their parameters is present.
            if background is None and params and not self._telling_params.isdisjoint(params):
                background = self._by_params.first_fit("", "", target, "")
            if background is not None:
                return background
        names = [name for name in self.search.search if name in params] if params else []
        if names and not scrub.takes_secrets(path) and DRUPAL_PAGE.match(target) is None:
            # Sites also use these names for session ids and keys.
            for name in names:
                if scrub.mask_value_tokens(params[name]) == scrub.TOKEN_MASK:
                    del params[name]
            found = Match(self.search, path, query_string, params, {})
            if found.query:
                return found
        return Match(self.home if path == b"/" else self.page, path, query_string, params, {})


@final
class Classifier:
    def __init__(
        self,
        library: Library,
        config: Config | None = None,
        watched_ids: set[str] | None = None,
        all_own: bool = False,
    ) -> None:
        """With no ids, every template is watched. `all_own` is for a source of nothing but one's own websites."""
        watched = set(library.templates) if watched_ids is None else watched_ids
        self.hosts = Hosts(config or Config(), library, watched, all_own)  # stage 4
        self._library = library
        self._pages: Cache[Page] = Cache(MAX_CACHED_PAGES)
        self._default_rules: dict[str, DefaultRules] = {}

    def drops(self, site: Watched, target: bytes, content_type: str) -> bool:
        """Stage 5. An unknown content type is ""."""
        return is_dropped_asset(target, content_type, site.kept_assets)

    def page(self, site: Watched, method: str, target: bytes, content_type: str) -> Page:
        """Stage 6. An unknown method is "". The answer may be shared, so do not change it."""
        if not site.own:  # a publisher's URLs seldom come twice, and a cache of them costs more than it saves
            return self._read(site, method, target, content_type, None)
        page = self._pages.get(target)
        if (
            page is None
            or page.site is not site
            or page.method != method
            or page.content_type != content_type
        ):
            page = self._pages.put(target, self._read(site, method, target, content_type, None))
        return page

    def analytics_page(
        self, site: Watched, target: bytes, event: str, term: str | None, product: str | None
    ) -> Page:
        """Stage 6 for an Analytics event, which only a page can send. It may name a search term or a product.

        Analytics sends `page_view` for every page and further events beside it. So only `page_view` is a view,
        and only a search event is a search.
        """
        page = self._read(site, "", target, "", None, from_tag=True)
        if not page.is_kept:
            return page
        if event != PAGE_VIEW_EVENT:
            page.kind, page.rule, page.step = "analytics_event", event, EVENT_STEPS.get(event)
            page.product = product or page.product
        if EVENT_STEPS.get(event) == "search":
            page.action, page.query = "search", scrub.search_without_tokens(term) or page.query
            # Analytics, too, takes ?s=<session id> for a search.
            if term and (page.query is None or _is_key(page, target)):
                page.is_kept, page.query = False, None
        elif event != PAGE_VIEW_EVENT or page.action == "search":
            page.action, page.query, page.page_turn = "page", None, False
        return page

    def explain(
        self, url: bytes, method: str = "", content_type: str = "", trace: list[str] | None = None
    ) -> tuple[Template | None, Match | None]:
        """All three stages for a whole URL. There is a match only if it would be recorded; `trace` is told why not."""
        authority, target = urls.split_url(url)
        site = self.hosts.watched(authority)
        if site is None:
            return None, None
        if self.drops(site, target, content_type):
            if trace is not None:
                trace.append(
                    "it is an image, script, style or font, and the template's `keep` does not ask for it"
                )
            return site.template, None
        page = self._read(site, method, target, content_type, trace)
        return site.template, page.match if page.is_kept else None

    def _read(
        self,
        site: Watched,
        method: str,
        target: bytes,
        content_type: str,
        trace: list[str] | None,
        from_tag: bool = False,
    ) -> Page:
        """`from_tag` says that a page's tag reported it, so that it is no background request."""
        match = site.rules.first_fit(method, site.host, target, content_type, trace)
        if site.own and method in READING_METHODS:
            return _own_page(site, method, content_type, match or self._default_match(site, target, from_tag))
        page = Page(site, method, content_type, match)
        if match is not None and page.is_kept:
            if site.is_stanza:  # no rule says where this site's secrets stand
                match.path = scrub.mask_path_tokens(match.path, match.doi or "")
            page.url = match.stored_url()
        return page

    def _default_match(self, site: Watched, target: bytes, from_tag: bool) -> Match:
        if site.template.id not in self._default_rules:
            self._default_rules[site.template.id] = DefaultRules(site.template.head, self._library)
        return self._default_rules[site.template.id].match(target, not from_tag)


def _own_page(site: Watched, method: str, content_type: str, match: Match) -> Page:
    public = match.product or match.item or ""
    match.path = scrub.mask_path_tokens(match.path, public)
    match.query = scrub.search_without_tokens(match.query)
    page = Page(site, method, content_type, match)
    page.step, page.product = match.rule.step, scrub.unless_masked(match.product)
    if match.params:
        page.campaign = match.param(b"utm_campaign")
        page.campaign_source = match.param(b"utm_source")
        page.campaign_medium = match.param(b"utm_medium")
        if page.campaign_medium is None and any(name in match.params for name in CLICK_IDS):
            page.campaign_medium = "cpc"
        for name in match.rule.named:
            if name in match.params:
                match.params[name] = scrub.mask_value_tokens(match.params[name], public)
    page.url = match.stored_url()
    return page


def _is_key(page: Page, target: bytes) -> bool:
    """Whether the "search" of a page with no search rule is the key of a page such as /unsubscribe."""
    return (
        page.match is not None
        and is_default_rule(page.match.rule.id)
        and scrub.takes_secrets(urls.split_target(target)[0])
    )
