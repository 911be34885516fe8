"""Stages 4 to 6, which every source passes through."""

from pathlib import Path
from typing import Final, final

from mypy_extensions import i64

from collector.cascade.funnel import CONTENT_TYPE, KEPT, TEMPLATE
from collector.cascade.hit import Hit
from collector.cascade.recorder import Recorder
from collector.config import Config
from collector.template.assets import is_dropped_asset
from collector.template.hosts import plain_host
from collector.template.library import Library, Template
from collector.template.rules import Rules

# Traffic chooses the keys of this cache, so it is emptied when full. A campus sees fewer hosts in an hour.
MAX_CACHED_HOSTS: Final = 100_000
MAX_AUTHORITY_BYTES: Final = 262  # the longest name, a trailing dot and a port


@final
class Watched:
    """A host that passed stage 4."""

    def __init__(self, host: str, template: Template) -> None:
        self.host = host
        self.template = template
        self.rules: Rules = template.rules
        self.kept_assets: list[str] = list(template.head.keep)


@final
class Cascade:
    """Built anew when the configuration or the templates change."""

    def __init__(self, config: Config, recorder: Recorder | None) -> None:
        """With no recorder it only gives verdicts."""
        self.config = config
        self.library = Library([Path(folder) for folder in config.templates])
        self.watched_ids = self.library.watched([*config.watch, "site"])
        self.recorder = recorder
        self._hosts: dict[bytes, Watched | None] = {}
        # [matched, unmatched] requests at stage 6, by hour and platform. See collector.health.
        self.tallies: dict[tuple[int, str], list[int]] = {}

    def watched(self, authority: bytes) -> Watched | None:
        """Stage 4, on a Host header or a server name."""
        if authority in self._hosts:
            return self._hosts[authority]
        if len(authority) > MAX_AUTHORITY_BYTES:
            return None
        host = plain_host(authority)
        template = self.library.for_host(host)
        found = Watched(host, template) if template is not None and template.id in self.watched_ids else None
        if len(self._hosts) >= MAX_CACHED_HOSTS:
            self._hosts.clear()
        self._hosts[authority] = found
        return found

    def request(self, site: Watched, hit: Hit) -> i64:
        """Stages 5 and 6. Records what is kept, and returns the verdict."""
        if is_dropped_asset(hit.target, hit.content_type, site.kept_assets):
            return CONTENT_TYPE
        match = site.rules.match(hit.method, site.host, hit.target, hit.content_type)
        tally = self.tallies.setdefault((int(hit.time_us // 3_600_000_000), site.template.id), [0, 0])
        tally[1 if match is None else 0] += 1
        if match is None:
            return TEMPLATE
        if self.recorder is not None:
            self.recorder.record(site.template, site.host, hit, match)
        return KEPT

    def visit(self, site: Watched, hit: Hit) -> None:
        """An encrypted connection has nothing for stages 5 and 6 to judge."""
        if self.recorder is not None:
            self.recorder.record(site.template, site.host, hit, None)
