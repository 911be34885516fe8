"""Records with all that could mislead a card: holes, a young site, long lists, wide pivots and two currencies."""

from datetime import UTC, datetime, timedelta

from stdnum import issn

from analyzer.ingest.load import ingest
from analyzer.library.costs import load_costs
from analyzer.library.holdings import load_holdings
from tests.records import record, write_spool

BLOG, SHOP = "blog.example.com", "shop.example.com"
TITLES = 120
GROUPS = 22
PAGES = 40
PLACES = [("CN", "Beijing"), ("KR", "Seoul"), ("US", "Washington, DC"), ("US", "Washington"), (None, None)]


def at(month, day, hour=0):
    return datetime(2025 if month > 6 else 2026, month, day, hour, tzinfo=UTC)


def journal(number):
    return f"1000-{number:03}" + issn.calc_check_digit(f"1000{number:03}")


def library():
    """Two requests a day from 1 to 28 March, but for the 18th, when no log came. The lists are of the 2nd."""
    for day in {*range(1, 29)} - {18}:
        for hour in (0, 23):
            yield record(
                time=at(3, day, hour), platform="wiley", item=f"daily {day} {hour}", group="Group 00"
            )
    for number in range(TITLES):
        group = f"Group {number % GROUPS:02}" if number < 5 * GROUPS else f"Tiny {number}"
        title = {
            "platform": "springer",
            "issn": journal(number),
            "visitor": f"reader {number}",
            "group": group,
        }
        for copy in range(1 if number == 77 else 2):
            yield record(time=at(3, 2, 9), item=f"article {number}.{copy}", **title)
    yield record("visit", at(3, 4, 9), platform="arxiv", group="Group 00")
    yield record("search", at(3, 3, 9), query="soil", platform="wiley", group="Group 00")


def view(site, time, visitor, **fields):
    return record("page", time, visitor, platform=site, host=site, **{"url": "/", **fields})


def websites():
    """The blog runs from November. The shop opens on 30 December, and has four sessions a day."""
    for day in range(92):
        for hour in (0, 23):
            yield view(BLOG, at(11, 1, hour) + timedelta(day), f"fan {day // 30} {hour}")
    for number in range(33 * 4):
        country, province = PLACES[number % len(PLACES)]
        time = at(12, 30) + timedelta(hours=6 * number + 1)
        place = {"country": country, "province": province, "city": province and f"In {province}"}
        yield view(SHOP, time, f"buyer {number}", url=f"/page/{number % PAGES}", **place)


def fill(connection, folder):
    old = record(time=datetime(2025, 6, 30, 12, tzinfo=UTC), platform="jstor", source="wire")
    write_spool(folder, [old, *library(), *websites()])
    assert not ingest(connection, [folder]).problems
    titles = "".join(f"{'Revue d’été' if n == 5 else f'Journal {n}'}\t{journal(n)}\n" for n in range(TITLES))
    (folder / "package.txt").write_text("publication_title\tonline_identifier\n" + titles)
    load_holdings(connection, folder / "package.txt", "springer")
    (folder / "costs.csv").write_text(
        "platform,year,cost,currency\nSpringer,2025/26,3650000,JPY\nWiley,2025/26,9000,USD\n"
    )
    load_costs(connection, folder / "costs.csv")
