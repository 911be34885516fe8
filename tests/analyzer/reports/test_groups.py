"""Nobody can be singled out by their group: the rule, and then every report against it."""

import random
from datetime import date

import pytest

from analyzer.clickstream.cube import cube
from analyzer.database.connection import connect
from analyzer.ingest.load import ingest
from analyzer.ingest.prune import plan_pruning, prune
from analyzer.reports.filters import Filters
from analyzer.reports.groups import Members, labels_of
from analyzer.reports.registry import find_report, report_names
from analyzer.web.public_reports import public_reports
from collector.common.errors import FootfallError
from tests.records import hashed, record, write_spool

SITE = {"set": "site", "platform": "shop.example", "host": "shop.example"}
VIEWS = ("group_usage_by_month", "daily_totals")


def packed(people):
    return b"".join(bytes.fromhex(hashed(person)) for person in people)


def labels(**groups):
    return labels_of(Members(date(2025, 3, 1), name.strip("_"), packed(who)) for name, who in groups.items())


def test_other_takes_in_the_next_smallest_group_until_it_has_five():
    assert labels(law="abcdef", art="ghijk", solo="z") == {"law": "law", "art": "other", "solo": "other"}
    assert labels(law="abcde", x="fgh", y="ij") == {"law": "law", "x": "other", "y": "other"}
    assert labels(law="abcde", art="fghij") == {"law": "law", "art": "art"}


def test_somebody_in_two_small_groups_is_one_of_the_five():
    assert set(labels(law="abcde", x="fgh", y="hi").values()) == {"other"}


def test_those_in_no_group_are_a_group_like_any_other():
    assert labels(law="abcde", _="z") == {"law": "other", "": "other"}
    assert labels(law="abcde", _="vwxyz") == {"law": "law", "": "(none)"}
    assert labels(_="z") == {"": "(none)"}


def test_five_sessions_are_not_five_people(db, load):
    def sessions(group, days_and_addresses):
        return [
            record(
                time=day * 86400, visitor=f"{group}{n}", basis="session", client=hashed(address), group=group
            )
            for n, (day, address) in enumerate(days_and_addresses)
        ]

    load(
        sessions("One desk", [(0, "desk")] * 6)
        + sessions("One phone", [(day, f"phone{day}") for day in range(6)])
        + sessions("Art", [(1, f"art{n}") for n in range(5)])
        + sessions("Law", [(2, f"law{n}") for n in range(7)])
    )
    assert ask(db, "groups", "group requests") == [("other", 17), ("Law", 7)]


def test_sessions_and_readers_do_not_make_up_the_five(db, load):
    law = [record(visitor=f"law{n}", group="Law", item="read", status=200 if n else 403) for n in range(6)]
    for n in range(6):
        for subject, address, day in [("desk", "one", 0), ("phone", f"a{n}", n), ("class", f"b{n}", 0)]:
            session = {
                "time": day * 86400,
                "visitor": f"{subject}{n}",
                "basis": "session",
                "client": hashed(address),
            }
            law += [
                record(item=subject, group="Law", **session),
                record("search", query=subject, group="Law", **session),
            ]
    load(law)
    assert ask(db, "items", "item", group="Law") == [("class",), ("read",)]
    assert ask(db, "searches", "query", group="Law") == [("class",)]
    assert ask(db, "denials", "item", group="Law") == []


def test_visitors_to_the_website_do_not_hide_a_group_s_only_reader(db, load):
    load([*(record("page", visitor=f"v{n}", group="Law", **SITE) for n in range(5)), record(group="Law")])
    assert ask(db, "groups", "group") == [("other",)]
    assert ask(db, "traffic", "visitors", group="Law") == [(5,)]


def doings(person, group, day, subject):
    """One of everything, at times that depend on the day alone."""

    def did(action, minute, **fields):
        return record(action, f"{day}T10:{minute:02}", person, group=group, **fields)

    return [
        did("search", 0, query=f"{subject} query"),
        did("fulltext", 1, item=f"{subject}-item", issn="1234-5679"),
        did("fulltext", 3, item=f"{subject}-refused", status=403),
        did("page", 5, url=f"/{subject}/a", campaign=subject, referrer=f"{subject}.example", **SITE),
        did("page", 6, url=f"/{subject}/b", step="product", product=f"{subject}-product", **SITE),
        did("search", 7, url="/find", query=f"{subject} site", **SITE),
    ]


def campus(lone="solo", friend="art0", secret="dementia", law_secret="bankruptcy"):
    """In March, Law has 7 people, Art 5 and Sanskrit 1. In April, Law has 2, Art 5 and Physics 6."""
    groups = {lone: "Sanskrit", friend: "Art"}
    people = [(f"law{n}", "Law", f"2025-03-{3 + n:02}") for n in range(7)]
    people += [(f"art{n}", groups.get(f"art{n}", "Art"), "2025-03-12") for n in range(5)]
    people += [(f"law{n}", "Law", "2025-04-02") for n in range(2)]
    people += [(f"art{n}", "Art", "2025-04-03") for n in range(1, 6)]
    people += [(f"phys{n}", "Physics", "2025-04-04") for n in range(6)]
    records = [r for person, group, day in people for r in doings(person, group, day, "common")]
    for day in (
        "2025-03-20",
        "2025-03-21",
        "2025-03-22",
        "2025-03-23",
        "2025-03-24",
    ):  # five times, one person
        records += doings("solo", groups["solo"], day, secret) + doings("law3", "Law", day, law_secret)
    return records


@pytest.fixture(scope="module")
def worlds(new_database, tmp_path_factory):
    """In the second, the lone reader has changed groups with somebody in Art, and secrets with somebody in Law."""
    with new_database() as one, new_database() as other, connect(one) as first, connect(other) as second:
        for db, records in ((first, campus()), (second, campus("art0", "solo", "bankruptcy", "dementia"))):
            assert not ingest(db, [write_spool(tmp_path_factory.mktemp("spool"), records)]).problems
        yield first, second


def ask(db, name, columns, **given):
    found = find_report(name).run(db, given).records()
    return [tuple(row[column] for column in columns.split()) for row in found]


def random_filters(report, chance):
    choices = {
        "from": ["2025-03-20", "2025-03-22", "2025-03", "2025-04"],
        "to": ["2025-03-22", "2025-03", "2025-04-03"],
        "platform": ["journals"],
        "site": ["shop.example"],
        "top": ["1", "0"],
        "title": ["1234-5679"],
        "under": ["/dementia"],
        "page": ["/dementia/a"],
        "depth": ["1"],
        "campaign": ["dementia"],
        "channel": ["referral"],
    }
    if report.name == "cube":
        choices |= {
            "by": ["group", "page", "group,day", "group,entry_page", "campaign", "group,referrer"],
            "where": ["group=other", "page=/dementia/a"],
        }
    given = {"group": chance.choice(["other", "other", "Law", "Art", "Sanskrit", "(none)"])}
    for option in report.parameters:
        values = choices.get(option.name) or option.choices or (["1"] if option.kind == "flag" else [])
        if values and chance.random() < 0.3:
            given[option.name] = chance.choice(values)
    return given if "group" in report.takes else {name: given[name] for name in given.keys() - {"group"}}


def answer(db, report, given):
    try:
        table = report.run(db, given)
    except FootfallError as error:
        return [], [str(error)]
    return sorted(map(str, table.rows)), table.notes


def test_no_report_tells_the_two_worlds_apart_so_no_subtraction_can(worlds):
    chance = random.Random(15)
    reports = {name: find_report(name) for name in report_names()} | {"cube": public_reports()["cube"]}
    answered = set()
    for name, report in reports.items():
        if report.private or name == "alerts":  # these show pseudonyms, and no group
            continue
        asked = [random_filters(report, chance)]
        if "group" in report.takes:
            asked += [
                {"group": "other"},
                {"group": "Law"},
                *(random_filters(report, chance) for _ in range(6)),
            ]
        for given in asked:
            rows, notes = answer(worlds[0], report, given)
            assert (rows, notes) == answer(worlds[1], report, given), (name, given)
            assert "Sanskrit" not in str(rows)
            if "group" in given:
                assert "dementia" not in str(rows) and "bankruptcy" not in str(rows), (name, given)
            answered.update([name] if rows else [])
    assert answered >= {"usage", "groups", "items", "denials", "searches", "terms", "pages", "paths", "cube"}
    for view in (
        "SELECT * FROM group_usage_by_month",
        "SELECT day, group_name, sum(sessions), sum(page_views) FROM daily_totals GROUP BY 1, 2",
    ):
        first, second = (sorted(db.execute(view).fetchall()) for db in worlds)
        assert first == second and first, view


def test_no_documented_view_names_a_folded_group(worlds):
    for view in (*VIEWS, "visitor_details", "visitor_searches"):
        names = {name for (name,) in worlds[0].execute(f"SELECT group_name FROM {view}")}
        assert names == {"Law", "Physics", "other"}, view


def test_the_total_less_the_named_groups_is_other(worlds):
    for name, column in [("usage", "requests"), ("traffic", "page_views")]:
        total, law, physics, other = (
            sum(count or 0 for (count,) in ask(worlds[0], name, column, group=group))
            for group in (None, "Law", "Physics", "other")
        )
        each = 1 if name == "usage" else 3
        assert (total - law - physics, other) == (17 * each, 17 * each)


def test_no_range_of_days_changes_which_groups_are_named(worlds):
    one_day = {"from": "2025-03-03", "to": "2025-03-03"}
    assert ask(worlds[0], "groups", "group requests", **one_day) == [("Law", 1)]
    by_month = [
        ("2025-03", "Law", 12),
        ("2025-03", "other", 10),
        ("2025-04", "other", 7),
        ("2025-04", "Physics", 6),
    ]
    assert ask(worlds[0], "groups", "period group requests", by="month") == by_month
    table = cube(worlds[0], None, ["month", "group"], {}, Filters(), ["sessions"], subtotals=False)
    assert table.rows == by_month
    assert "Law is not named in 2025-04" in find_report("usage").run(worlds[0], {"group": "law"}).notes[0]


@pytest.mark.parametrize(
    ("name", "column", "listed", "unlisted"),
    [
        ("items", "item", ["common-item"], 5),
        ("denials", "item", ["common-refused"], 5),
        ("searches", "query", ["common query", "common site"], 10),
        ("terms", "term", ["common", "query", "site"], 10),
        ("pages", "page", ["/common/a", "/common/b", "/find"], 10),
        ("paths", "page", ["/common/a", "/common/b"], 10),
        ("products", "product", ["common-product"], 5),
        ("campaigns", "campaign", ["common"], 5),
    ],
)
def test_what_five_share_is_listed_and_the_rest_is_one_total(worlds, name, column, listed, unlisted):
    table = find_report(name).run(worlds[0], {"group": "Law", "to": "2025-03"})
    assert sorted(row[column] for row in table.records()) == listed
    assert any(note.endswith(f"not listed: {unlisted}.") for note in table.notes)


def test_a_lone_readers_campaign_and_referrer_do_not_show_under_a_group(worlds):
    law = {"group": "Law", "to": "2025-03"}
    assert ask(worlds[0], "channels", "referrer", referrers="1", **law) == [("common.example",)]
    assert ask(worlds[0], "funnel", "campaign", split="campaign", steps="product", **law) == [("common",)]
    assert ask(worlds[0], "funnel", "sessions", campaign="bankruptcy", steps="product", **law) == []
    assert ask(worlds[0], "funnel", "sessions", campaign="bankruptcy", steps="product") == [(5,)]


def test_the_cube_refuses_pages_under_a_group(worlds):
    with pytest.raises(FootfallError, match="does not go with a group"):
        cube(worlds[0], None, ["group"], {"page": ["/dementia/a"]}, Filters())


def test_no_visitor_is_listed_under_a_group(worlds):
    with pytest.raises(FootfallError, match="--group does not go with"):
        ask(worlds[0], "terms", "visitor", group="other", per_visitor="1")


def test_pruned_months_keep_their_labels_and_nothing_of_a_person(db, load):
    load(campus())
    before = [ask(db, "groups", "group requests"), ask(db, "traffic", "page_views", group="other")]
    prune(db, plan_pruning(db, "2025-05"))
    assert [ask(db, "groups", "group requests"), ask(db, "traffic", "page_views", group="other")] == before
    for table in ("item_blocks", "search_columns", "view_columns"):
        assert db.execute(f"SELECT count(people), count(*) > 0 FROM {table}").fetchone() == (0, True)
    assert db.execute("SELECT count(*) FROM group_members").fetchone() == (0,)
    assert ask(db, "items", "item", group="Law") == ask(db, "searches", "query", group="Law") == []


def test_a_title_is_listed_under_a_group_only_if_five_share_it(db, load):
    def read(who, when, title, **more):
        return record(
            time=when, visitor=f"u{who}", group="Law", item=f"{title}{who}{when}", title_id=title, **more
        )

    months = ("2026-03-02", "2026-04-02")
    load(
        [record("search", month, f"u{n}", group="Law", query="a") for n in range(6) for month in months]
        + [read(n, months[n % 2], "shared") for n in range(5)]
        + [read(0, hour * 3600, "private") for hour in range(9)]
        + [read(5, 0, "shared", status=403)]
    )
    table = find_report("titles").run(db, {"group": "Law", "top": "1"})
    assert [(row["title"], row["requests"]) for row in table.records()] == [("shared", 5)]
    assert any("not listed: 9." in note for note in table.notes)
    assert not find_report("denials").run(db, {"group": "Law", "titles": "true"}).rows
    private, unknown = (
        find_report("items").run(db, {"group": "Law", "title": name}) for name in ("private", "x")
    )
    assert (private.rows, private.notes) == (unknown.rows, unknown.notes)
