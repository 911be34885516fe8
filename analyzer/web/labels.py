"""Values as a page names them."""

from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from analyzer.cities.paper import GLOSSES
from analyzer.reports.table import Column
from analyzer.web.state import state
from collector.cascade.privacy.geography import country_name

LABELLED = ("platform", "country")  # the columns that `label_of` renames
_LONGEST_CELL = 160


def label_of(column: str, value: Any) -> Any:
    """A platform or a country by its name, and anything else as it is."""
    if value and column == "platform":
        return state().platform_name(value)
    if value and column == "country":
        return country_name(value)
    return value


def cell(column: Column, row: Mapping[str, Any]) -> str:
    """Money has its currency beside it, since a phone may not show another column."""
    text = column.shown(label_of(column.name, row[column.name]))
    if text and column.kind == "money" and row.get("currency"):
        return Markup("{} <small>{}</small>").format(text, row["currency"])
    return text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"


def portion(share: float) -> str:
    """Some is never rounded to none, nor most to all."""
    return "under 1%" if share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def glossed(feature: str) -> str:
    return f"{feature} ({GLOSSES[feature]})" if feature in GLOSSES else feature
