"""Host names: one spelling, and wildcards that stop at label boundaries."""

import re
from typing import Final, TypeVar

from collector.common.errors import FootfallError
from collector.template.urls import authority_of

T = TypeVar("T")
MAX_HOST_LENGTH: Final = 253  # RFC 1035, 2.3.4
HOST: Final = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*|\[[0-9a-f:.]+\]")


def plain_host(authority: bytes) -> str:
    """Lower case, with no port or trailing dot; "" for what is no host name."""
    host = authority.decode("latin-1").strip().lower()
    if not host.endswith("]") and ":" in host:
        host = host[: host.rfind(":")]
    host = host.removesuffix(".")
    return host if len(host) <= MAX_HOST_LENGTH and HOST.fullmatch(host) else ""


def typed_host(text: str, place: str) -> str:
    """A host, or a wildcard, as a user types or pastes it: a whole URL will do."""
    wildcard = "*." if text.strip().startswith("*.") else ""
    try:
        host = plain_host(authority_of(text.strip().removeprefix("*.").encode()).decode().encode("idna"))
    except UnicodeError:
        host = ""
    if not host:
        raise FootfallError(f'{place}: "{text}" is no host name; write it as www.example.edu')
    return wildcard + host


def typed_proxy_host(text: str, place: str) -> str:
    return typed_host(text.strip().lstrip("*."), place)


def most_specific(claims: dict[str, T], host: str) -> T | None:
    """`*.example.org` claims example.org and all below it; a longer claim wins."""
    found = claims.get(host)
    while found is None and host and claims:
        found = claims.get("*." + host)
        dot = host.find(".")
        host = host[dot + 1 :] if dot >= 0 else ""
    return found
