"""What a user agent says: robot or person, device class and browser."""

from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, Final

import re2

from collector.template.patterns import OPTIONS

# Browsers name those they imitate, so the order is from the most particular.
BROWSERS: Final = (
    (b"micromessenger", "WeChat"),
    (b"edg/", "Edge"),
    (b"edge/", "Edge"),
    (b"edga/", "Edge"),
    (b"edgios/", "Edge"),
    (b"opr/", "Opera"),
    (b"opera", "Opera"),
    (b"samsungbrowser", "Samsung Internet"),
    (b"whale/", "Whale"),
    (b"yabrowser", "Yandex"),
    (b"qqbrowser", "QQ Browser"),
    (b"ucbrowser", "UC Browser"),
    (b"firefox/", "Firefox"),
    (b"fxios/", "Firefox"),
    (b"chrome/", "Chrome"),
    (b"crios/", "Chrome"),
    (b"safari/", "Safari"),
    (b"trident/", "Internet Explorer"),
    (b"msie ", "Internet Explorer"),
)
DEVICES: Final = (
    (b"ipad", "tablet"),
    (b"tablet;", "tablet"),
    (b"mobi", "mobile"),
    (b"iphone", "mobile"),
    (b"android", "tablet"),
    (b"windows", "desktop"),
    (b"macintosh", "desktop"),
    (b"x11", "desktop"),
)


@cache
def _robots() -> Any:
    # The package's own functions mind letter case; COUNTER (7.8) says not to.
    lists = files("counter_robots") / "data"
    patterns = [
        line for name in ("robot.txt", "machine.txt") for line in (lists / name).read_bytes().splitlines()
    ]
    return re2.compile(b"|".join(b"(?:" + pattern + b")" for pattern in patterns if pattern), OPTIONS)


def _first(table: tuple[tuple[bytes, str], ...], agent: bytes) -> str:
    return next((name for token, name in table if token in agent), "other")


@lru_cache(maxsize=20_000)
def describe_agent(agent: bytes) -> tuple[bool, str, str]:
    """Whether it is a robot, its device class and its browser."""
    agent = agent.lower()
    return _robots().search(agent) is not None, _first(DEVICES, agent), _first(BROWSERS, agent)
