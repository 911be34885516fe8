"""What today's templates and scrubbing make of a stored event.

The classifier says what a URL means. This module only settles what to do where the stored URL tells less than
the original did: there the stored answer stays.
"""

from functools import lru_cache
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import astuple, replace

from analyzer.ingest.rows import MAX_ITEM_BYTES, MAX_NAME_BYTES, cut
from collector.cascade.classify import PAGE_VIEW_EVENT, Classifier, Page, is_default_rule
from collector.cascade.watched import Watched
from collector.template import scrub
from collector.template.library import Library
from collector.template.patterns import literal_start
from collector.template.rules import Match, Rule
from collector.template.scrub import rescrub_referrer, rescrub_text, rescrub_url

IGNORED = "ignored"  # the action of an event that a fresh import would not keep; it counts nowhere
_CACHED_EVENTS = 100_000


class StoredRequest(NamedTuple):
    """What a rebuild only reads of an event."""

    host: str
    source: str
    method: str | None
    content_type: str | None


class StoredEvent(Struct, gc=False):
    """The columns that it may change."""

    template_set: str
    platform: str
    action: str
    kind: str
    rule: str | None
    item: str | None
    doi: str | None  # unless it is the item
    title_id: str | None
    issn: str | None
    isbn: str | None
    database: str | None
    query: str | None
    page_turn: bool
    step: str | None
    product: str | None
    url: str | None
    campaign: str | None
    campaign_source: str | None
    campaign_medium: str | None


class StoredReferrer(NamedTuple):
    """These may change too. They are cached apart, since a page comes far more often than it does from one referrer."""

    referrer: str | None
    referrer_query: str | None


CHANGING_COLUMNS = (*StoredEvent.__struct_fields__, *StoredReferrer._fields)
_EVENT_COLUMNS = len(StoredEvent.__struct_fields__)


class Reclassifier:
    def __init__(self, library: Library) -> None:
        self._classifier = Classifier(library)
        self._site = lru_cache(_CACHED_EVENTS)(self._classifier.hosts.within)
        self._event = lru_cache(_CACHED_EVENTS)(self._changed_event)
        self._referrer = lru_cache(_CACHED_EVENTS)(_changed_referrer)

    def changed(self, request: tuple[Any, ...], columns: tuple[Any, ...]) -> tuple[Any, ...] | None:
        """The new CHANGING_COLUMNS, unless they are the same."""
        old_event, old_referrer = columns[:_EVENT_COLUMNS], columns[_EVENT_COLUMNS:]
        event, referrer = self._event(request, old_event), self._referrer(*old_referrer)
        return (event or old_event) + (referrer or old_referrer) if event or referrer else None

    def _changed_event(
        self, request_columns: tuple[Any, ...], columns: tuple[Any, ...]
    ) -> tuple[Any, ...] | None:
        request, stored = StoredRequest(*request_columns), StoredEvent(*columns)
        event, public = stored, stored.product or stored.item
        is_own = stored.template_set == "site"
        site = self._site(stored.platform if is_own else "", request.host)
        if site is not None and site.own == is_own:
            if stored.action == "visit":
                event = replace(stored, template_set=site.set, platform=site.platform)
            elif stored.url:
                page = self._page(site, request, stored)
                if page.match is not None and not _knows_less(site, page.match.rule, stored):
                    event = _read_again(page, page.match, stored)
                    public = page.match.product or page.match.item or public
        event = _scrubbed(event, public or "")
        if event.doi and event.doi == event.item:
            event = replace(event, doi=None)
        return None if event == stored else astuple(event)

    def _page(self, site: Watched, request: StoredRequest, stored: StoredEvent) -> Page:
        target = (stored.url or "").encode()
        if request.source != "analytics":
            return self._classifier.page(site, request.method or "", target, request.content_type or "")
        event = stored.rule if stored.kind == "analytics_event" else None
        return self._classifier.analytics_page(
            site, target, event or PAGE_VIEW_EVENT, stored.query, stored.product
        )


def _knows_less(site: Watched, fitting: Rule, stored: StoredEvent) -> bool:
    """Whether the collector had a better rule than the one that fits now."""
    if stored.action == IGNORED or stored.kind == "analytics_event":
        return False
    if is_default_rule(fitting.id):  # the collector's template may not be on this machine
        return not is_default_rule(stored.rule)
    url = stored.url or ""
    if not _lost_text(url):
        return False
    # A mask may have spoiled the fit of an earlier rule. Ids cannot tell, as a new rule renumbers the others.
    return any(
        (rule.action, rule.step) == (stored.action, stored.step) != (fitting.action, fitting.step)
        and any(url.lower().startswith(literal_start(path.source).lower()) for path in rule.paths)
        for rule in site.rules.all[: site.rules.all.index(fitting)]
    )


def _read_again(page: Page, match: Match, stored: StoredEvent) -> StoredEvent:
    # Otherwise the URL keeps the parameters that this rule does not name, in case the rule is a mistake.
    if match.rule.has_secrets or (is_default_rule(stored.rule) and is_default_rule(match.rule.id)):
        stored = replace(stored, url=match.stored_url())
    if page.is_kept:
        return _with_fields_of(page, match, stored)
    # An Analytics event keeps its name, so that it comes back if the `ignore` rule goes.
    rule = stored.rule if stored.kind == "analytics_event" else page.rule
    return replace(stored, action=IGNORED, rule=rule, query=stored.query if match.rule.ignores else None)


def _lost_text(url: str) -> bool:
    return len(url) >= scrub.MAX_STORED_URL or scrub.has_mask(url)


def _with_fields_of(page: Page, match: Match, stored: StoredEvent) -> StoredEvent:
    is_cut = len(stored.url or "") >= scrub.MAX_STORED_URL

    def known(found: str | None, before: str | None, limit_bytes: int) -> str | None:
        if found and (is_cut or scrub.has_mask(found)):
            return before
        return found and cut(found, limit_bytes)

    query = page.query
    # The words may have come in a form, or have been masked or cut in the stored URL.
    if page.action == "search" and stored.query and (query is None or _lost_text(stored.url or "")):
        query = stored.query
    return replace(
        stored,
        template_set=page.site.set,
        platform=page.site.platform,
        action=page.action,
        kind=page.kind,
        rule=page.rule,
        item=known(page.item, stored.item, MAX_ITEM_BYTES),
        doi=known(page.doi, stored.doi, MAX_ITEM_BYTES),
        title_id=known(page.title_id, stored.title_id, MAX_NAME_BYTES),
        issn=page.issn,
        isbn=page.isbn,
        database=page.database,
        query=query,
        page_turn=page.page_turn,
        step=page.step,
        product=scrub.unless_masked(known(page.product or match.product, stored.product, MAX_NAME_BYTES)),
    )


def _scrubbed(event: StoredEvent, public: str) -> StoredEvent:
    is_own = event.template_set == "site"
    texts = (
        "item",
        "doi",
        "title_id",
        "product",
        "campaign",
        "campaign_source",
        "campaign_medium",
    )
    changes: dict[str, Any] = {name: rescrub_text(text) for name in texts if (text := getattr(event, name))}
    if event.url:
        changes["url"] = rescrub_url(event.url, is_own, public)
    if event.query:
        query = rescrub_text(event.query)
        changes["query"] = scrub.search_without_tokens(query) if is_own else query
    return replace(event, **changes)


def _changed_referrer(referrer: str | None, query: str | None) -> StoredReferrer | None:
    scrubbed = StoredReferrer(referrer and rescrub_referrer(referrer), query and rescrub_text(query))
    return None if scrubbed == (referrer, query) else scrubbed
