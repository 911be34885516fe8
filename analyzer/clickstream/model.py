"""The star as the cube sees it: facts, their measures, and the dimensions that their keys lead to."""

from collections.abc import Mapping
from dataclasses import dataclass

from analyzer.reports.table import Kind


@dataclass(frozen=True)
class Dimension:
    key: str  # the fact's column, or one of COMPUTED_KEYS
    table: str  # has the key, a small whole number, as `id`
    value: str  # SQL over the table
    order: str = ""  # SQL, where the values have an order of their own
    finer: str = ""  # the dimension that a drill-down goes on to


@dataclass(frozen=True)
class Measure:
    kind: Kind
    total: str  # SQL over the sums of the fact's parts
    default: bool = True


@dataclass(frozen=True)
class Fact:
    table: str
    keys: frozenset[str]
    parts: Mapping[str, str]  # SQL over one of its rows, to be added up
    measures: Mapping[str, Measure]

    @property
    def dimensions(self) -> list[str]:
        return [name for name, dimension in DIMENSIONS.items() if dimension.key in self.keys]


_DATES = "(SELECT day - date '1969-12-01' AS id, * FROM dates)"
_TIMES = "(SELECT minute AS id, * FROM times_of_day)"
_STEPS = (
    "(SELECT letter::integer AS id, name, position FROM steps UNION ALL SELECT no_step()::integer, '', 99)"
)

DIMENSIONS = {
    "year": Dimension("day", _DATES, "year", "year", "quarter"),
    "quarter": Dimension("day", _DATES, "quarter", "quarter", "month"),
    "month": Dimension("day", _DATES, "month", "month", "day"),
    "week": Dimension("day", _DATES, "to_char(week, 'YYYY-MM-DD')", "week", "day"),
    "day": Dimension("day", _DATES, "to_char(day, 'YYYY-MM-DD')", "day", "hour"),
    "season": Dimension("day", _DATES, "season", "strpos('spring summer autumn winter', season)", "month"),
    "weekday": Dimension("day", _DATES, "weekday", "extract(isodow FROM day)", "hour"),
    "working_day": Dimension(
        "day", _DATES, "CASE WHEN working_day THEN 'yes' ELSE 'no' END", finer="weekday"
    ),
    "part_of_day": Dimension("minute", _TIMES, "part", "hour / 6", "hour"),
    "hour": Dimension("minute", _TIMES, "hour::text", "hour"),
    "site": Dimension("site_id", "sites", "name", finer="channel"),
    "channel": Dimension("channel_id", "channels", "channel", finer="referrer"),
    "referrer": Dimension("channel_id", "channels", "referrer"),
    "campaign": Dimension("promotion_id", "promotions", "campaign", finer="source"),
    "source": Dimension("promotion_id", "promotions", "source", finer="medium"),
    "medium": Dimension("promotion_id", "promotions", "medium"),
    "country": Dimension("geography_id", "geographies", "country", finer="province"),
    "province": Dimension("geography_id", "geographies", "province", finer="city"),
    "city": Dimension("geography_id", "geographies", "city"),
    "group": Dimension("label_id", "(SELECT DISTINCT label_id AS id, label FROM profile_labels)", "label"),
    "device": Dimension("profile_id", "profiles", "device", finer="browser"),
    "browser": Dimension("profile_id", "profiles", "browser"),
    "first_seen": Dimension("first_day", _DATES, "month", "month"),
    "section": Dimension("page_id", "pages", "section", finer="page"),
    "parent": Dimension("page_id", "pages", "parent", finer="page"),
    "page": Dimension("page_id", "pages", "path", finer="next_page"),
    "next_page": Dimension("next_page_id", "pages", "path"),
    "step": Dimension("step", _STEPS, "name", "position", "page"),
    "entry_section": Dimension("entry_page_id", "pages", "section", finer="entry_page"),
    "entry_page": Dimension("entry_page_id", "pages", "path"),
    "exit_section": Dimension("exit_page_id", "pages", "section", finer="exit_page"),
    "exit_page": Dimension("exit_page_id", "pages", "path"),
    "category": Dimension("product_id", "products", "category", finer="product"),
    "product": Dimension("product_id", "products", "code"),
    "currency": Dimension("currency_id", "currencies", "code"),
    "product_name": Dimension("product_id", "products", "name"),
}
COMPUTED_KEYS = {
    "day": "day - date '1969-12-01'",
    "step": "step::integer",
    "first_day": "coalesce((first_seen AT TIME ZONE (SELECT local_zone()))::date - date '1969-12-01', 0)",
    "product_id": "coalesce(product_id, 0)",
    "next_page_id": "coalesce(next_page_id, 0)",
    "label_id": "coalesce(label_id, 0)",
}
OPTIONAL_KEYS = frozenset({"first_day", "product_id", "next_page_id", "label_id"})  # 0 stands for none
# These tell what somebody looked at, or what led them there, so they do not go with a group.
_CONTENT_KEYS = ("page_id", "next_page_id", "entry_page_id", "exit_page_id", "product_id", "promotion_id")
CONTENT_DIMENSIONS = ("referrer", *(name for name, its in DIMENSIONS.items() if its.key in _CONTENT_KEYS))


def _count(part: str) -> Measure:
    return Measure("count", f"coalesce(sum({part}), 0)::bigint")


def _ratio(kind: Kind, part: str, whole: str, default: bool = False) -> Measure:
    return Measure(kind, f"sum({part}) / nullif(sum({whole}), 0)::float", default)


_ARRIVAL = frozenset({"day", "site_id", "channel_id", "promotion_id"})
_VISIT = _ARRIVAL | {"minute", "geography_id", "profile_id", "label_id", "first_day"}
_SESSIONS = {
    **{part: _count(part) for part in ("sessions", "page_views", "bounces", "conversions")},
    "bounce_rate": _ratio("share", "bounces", "sessions"),
    "conversion_rate": _ratio("share", "conversions", "sessions"),
    "pages_per_session": _ratio("number", "page_views", "sessions"),
    "seconds_per_session": _ratio("number", "seconds", "sessions"),
}
_SALES = {"orders": _count("orders"), "revenue": Measure("money", "coalesce(sum(revenue), 0)")}
_DISTINCT_VISITORS = {"visitors": Measure("count", "count(DISTINCT visitor)", default=False)}

FACTS = {
    "sessions": Fact(
        "sessions",
        _VISIT | {"entry_page_id", "exit_page_id"},
        {
            "sessions": "1",
            "page_views": "page_views",
            "bounces": "bounce::integer",
            "conversions": "converted::integer",
            "seconds": "seconds",
        },
        _SESSIONS | _DISTINCT_VISITORS,
    ),
    "page_views": Fact(
        "page_views",
        _VISIT | {"page_id", "next_page_id", "product_id", "step"},
        {
            "page_views": "views",
            "entries": "is_entry::integer",
            "exits": "(next_page_id IS NULL AND session_id IS NOT NULL AND views > 0)::integer",
            "timed": "(seconds IS NOT NULL)::integer",
            "seconds": "seconds",
        },
        {
            "page_views": _count("page_views"),
            "entries": Measure("count", _count("entries").total, default=False),
            "exits": Measure("count", _count("exits").total, default=False),
            "seconds_on_page": _ratio("number", "seconds", "timed"),
            **_DISTINCT_VISITORS,
        },
    ),
    "daily": Fact(
        "daily_facts",
        _ARRIVAL | {"currency_id"},
        {p: p for p in ("sessions", "page_views", "bounces", "conversions", "seconds", "orders", "revenue")},
        _SESSIONS | _SALES,
    ),
    "orders": Fact(
        "(SELECT *, '' AS group_name FROM order_lines)",
        _ARRIVAL | {"product_id", "currency_id"},
        {"lines": "1", "units": "quantity", "revenue": "amount"},
        {"order_lines": _count("lines"), "units": _count("units"), "revenue": _SALES["revenue"]},
    ),
}
