"""The collector's one configuration file. See docs/configuration.md."""

from pathlib import Path

import msgspec

from collector.cascade.ranges import parse_range
from collector.errors import FootfallError
from collector.template.library import read_text
from collector.template.schema import Table, parse


class Config(Table):
    name: str = ""  # this collector's name in records and health figures
    watch: list[str] = msgspec.field(default_factory=lambda: ["library"])
    templates: list[str] = []  # folders, besides the one in the home
    ports: list[int] = []  # besides the usual ones
    servers: list[str] = []  # address ranges; with none, all pass
    clients: list[str] = []
    trusted_proxies: list[str] = []  # their X-Forwarded-For names the client
    logged_proxies: list[str] = []  # their logs are imported, so their traffic is dropped
    groups: dict[str, list[str]] = {}


def load_config(file: Path | None, watch: str | None = None) -> Config:
    """The file's settings, or the defaults, with the --watch option laid over them."""
    config = parse(read_text(file), Config, str(file)) if file else Config()
    if file:
        config.templates = [str(file.parent / folder) for folder in config.templates]
    if watch is not None:
        config.watch = watch.lower().replace(",", " ").split()
    lists = {key: getattr(config, key) for key in ("servers", "clients", "trusted_proxies", "logged_proxies")}
    for key, ranges in (lists | {f"groups.{name}": ranges for name, ranges in config.groups.items()}).items():
        for text in ranges:
            try:
                parse_range(text)
            except ValueError as error:
                raise FootfallError(f"{file}: {key}: {error}") from None
    return config
