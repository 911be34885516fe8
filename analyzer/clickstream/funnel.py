"""The report on how far sessions got."""

from analyzer.clickstream.channels import CHANNELS, channel_called
from analyzer.clickstream.selection import TAKES, select
from analyzer.database.connection import Connection
from analyzer.database.sql import compose, identifiers, load_sql
from analyzer.reports.definition import Report
from analyzer.reports.filters import Filters, Option
from analyzer.reports.groups import sharing_rule
from analyzer.reports.table import Column, Row, Table
from collector.common.errors import FootfallError

_TRAITS = ("channel", "campaign", "device")
_COLUMNS = [
    Column("step"),
    Column("sessions", "count"),
    Column("share", "share", "Share of the first step"),
    Column("dropped", "count", "Lost since the step before"),
    Column("drop_off", "share", "Drop-off"),
]


def funnel(connection: Connection, filters: Filters) -> Table:
    steps = _steps(connection, filters.options["steps"])
    traits = {name: filters.options[name] for name in _TRAITS}
    if traits["channel"]:
        traits["channel"] = channel_called(traits["channel"])
        if not traits["channel"]:
            raise FootfallError(f"--channel must be one of {', '.join(CHANNELS)}")
    traits["campaign"] = traits["campaign"] and traits["campaign"].lower()
    split = filters.options["split"]
    selection = select(connection, filters)
    by_campaign = bool(traits["campaign"]) or split == "campaign"
    parts = {
        "split": identifiers(split) if split else compose("''::text"),
        "is_listed": selection.is_listed("promotion", ["campaign"]) if by_campaign else compose("true"),
    }
    query = load_sql(__file__, "funnel")
    rows: list[Row] = []
    for value, reached in selection.rows(
        connection, query, "session_day", parts=parts, steps=steps, **traits
    ):
        label = [value or ("(none)" if split == "campaign" else "unknown")] if split else []
        rows += [
            (*label, step, now, now / reached[0], before - now, (before - now) / before if before else None)
            for step, before, now in zip(steps, [reached[0], *reached], reached, strict=False)
        ]
    notes = [sharing_rule("a campaign")] if by_campaign and selection.group else []
    if split or any(traits.values()):
        query = "SELECT max(session_day) FROM daily_journeys WHERE {where} AND channel IS NULL"
        if last := selection.rows(connection, query, "session_day")[0][0]:
            notes.append(
                f"Sessions up to {last} were summed without channel, campaign and device, and are left out."
            )
    such = "such " if any(traits.values()) else ""
    empty = " ".join(
        [f"No {such}session took the step {steps[0]}. A site's template names its steps.", *notes]
    )
    return selection.table([*map(Column, [split] if split else []), *_COLUMNS], rows, *notes, empty=empty)


def _steps(connection: Connection, typed: str) -> list[str]:
    known = [name for (name,) in connection.execute("SELECT name FROM steps ORDER BY position")]
    steps = typed.lower().replace("favorite", "favourite").replace(",", " ").split()
    if not steps or len(set(steps)) < len(steps) or not set(steps) <= set(known):
        raise FootfallError(f"--steps must list some of {', '.join(known)}, each once, in the order wanted")
    return steps


REPORTS = [
    Report(
        "funnel",
        "How many sessions took each step in turn, and how many were lost on the way.",
        funnel,
        TAKES,
        (
            Option("steps", "The steps in order, with commas.", default="product,cart,payment"),
            Option("channel", "Only the sessions of this channel."),
            Option("campaign", "Only the sessions with this utm_campaign."),
            Option(
                "device",
                "Only the sessions on this kind of device.",
                choices=("desktop", "mobile", "tablet", "other"),
            ),
            Option("split", "A funnel for each channel, campaign or device.", choices=_TRAITS),
        ),
    ),
]
