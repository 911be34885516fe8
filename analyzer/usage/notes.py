"""The notes that several usage reports give."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from analyzer.usage.scope import Scope
from analyzer.usage.tables import loaded_days

if TYPE_CHECKING:
    from analyzer.database.connection import Connection


def encrypted_only(use: Mapping[str, int]) -> bool:
    seen = ("searches", "investigations", "denials", "unknown_status", "redirected")
    return use["visits"] > 0 and not any(use[name] for name in seen)


def usage_notes(connection: Connection, scope: Scope, found: bool, what: str = "use") -> list[str]:
    """What there is to say of the group, or else why nothing was found."""
    notes = list(scope.groups.notes) if scope.groups else []
    if found or notes:
        return notes
    if days := loaded_days(connection):
        return [f"No {what} fits these filters. The loaded days run from {days[0]} to {days[1]}."]
    return ["No use of any platform is loaded. Run `collector import` or `replay`, then `analyzer ingest`."]
