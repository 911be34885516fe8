"""The counting rules, written for reading and not for speed."""

from collections import Counter
from datetime import timedelta
from zoneinfo import ZoneInfo


def outcome(record):
    if record.robot or record.set == "site" or record.method in ("HEAD", "OPTIONS"):
        return None
    if record.action == "visit":
        return "visit" if (record.status or 0) < 400 else None
    if record.status in (401, 403):
        return "denial"
    if record.status not in (200, 304, None) or record.action in ("browse", "page"):
        return None
    if record.action == "search":
        return None if record.page_turn else "search"
    if record.status is None:
        return "unknown"
    return "denial" if record.action == "denied" else "use"


def clicked_again(record, records):
    def target(r):
        return r.visitor, outcome(r), r.platform if r.action == "visit" else r.url_hash

    return outcome(record) != "search" and any(
        target(later) == target(record)
        and (later.time, later.id) > (record.time, record.id)
        and later.time - record.time <= timedelta(seconds=30)
        for later in records
    )


def count(records, zone):
    """Yields (record, local hour, metrics) for each record that counts."""
    kept = [r for r in records if outcome(r) and not clicked_again(r, records)]
    seen = set()

    def first(*key):
        return int(key not in seen and not seen.add(key))

    for record in sorted(kept, key=lambda r: (r.action != "fulltext", r.time, r.id)):
        hour = record.time.astimezone(ZoneInfo(zone)).replace(minute=0, second=0, microsecond=0, tzinfo=None)
        session = (record.visitor, hour, record.platform)
        metrics = Counter()
        match outcome(record):
            case "visit":
                metrics["visits"] = first(session, "visit")
            case "search":
                metrics["searches"] = 1
            case "denial":
                metrics["denials"] = 1
            case "unknown":
                metrics["unknown_status"] = 1
            case "use":
                book = record.isbn or (None if record.issn else record.title_id)
                for name in ("investigations", "requests")[: 1 + (record.action == "fulltext")]:
                    metrics[name] = 1
                    metrics[f"unique_{name}"] = first(session, name, record.item or record.url_hash)
                    metrics[f"unique_title_{name}"] = (book and first(session, name, "book", book)) or 0
        yield record, hour, +metrics
