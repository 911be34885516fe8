import bz2
import json

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from analyzer.cities import answers, loading
from analyzer.cities.evaluation import evaluate, measures, read_cases
from analyzer.cities.guide import Guide
from analyzer.cities.pages import read_page
from analyzer.cities.readers import read_guides
from analyzer.cities.wikivoyage import prose
from collector.common.errors import FootfallError
from tests.support import run

GUIDES = [Guide("Sandby", "A beach."), Guide("青溪", features=["ancient town", "food"])]
LINES = '{"city": "Sandby", "text": "A beach."}\n{"city": "青溪", "features": ["ancient town", "food"]}\n'
DUMP = """<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/"><siteinfo/>
<page><title>Sandby/Harbour</title><ns>0</ns><revision><text>Boats.{{usabledistrict}}</text></revision></page>
<page><title>Sandby</title><ns>0</ns><revision><text>{{pagebanner|x.jpg}}
'''Sandby''' is on the [[North Coast|coast]].[[File:Pier.jpg|thumb|The pier]]&lt;!-- mend --&gt;
==See==
* {{see|name=Old Pier|lat=1.5|phone=123|content=Fine [http://pier.example views].}}
{{usablecity}}</text></revision></page>
<page><title>Sandbie</title><ns>0</ns><redirect title="Sandby"/><revision><text>#REDIRECT</text></revision></page>
<page><title>Packing</title><ns>0</ns><revision><text>Take less.{{outlinetopic}}</text></revision></page>
<page><title>Talk:Sandby</title><ns>1</ns><revision><text>Hello</text></revision></page>
</mediawiki>"""


def saved(folder, name, content):
    (path := folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", LINES),
        ("a.jsonl.zst", zstandard.compress(LINES.encode())),
        ("a.txt", "\ufeff\r\n" + LINES.replace("\n", "\r\n\r\n").replace('"city"', '"City"')),
        ("a.json", json.dumps([json.loads(line) for line in LINES.splitlines()], indent=2)),
        ("a.csv", 'city,text,features\nSandby,A beach.,\n青溪,,"ancient town, food"\n'),
        ("a.csv", "Our guides\n\nName;Description;Tags\nSandby;A beach.;\n青溪;;ancient town\n青溪;;food\n"),
    ],
)
def test_forms_of_one_catalogue(tmp_path, name, content):
    assert read_guides(saved(tmp_path, name, content)) == GUIDES


def test_an_empty_guide_is_left_out_and_named(tmp_path, capsys):
    assert read_guides(saved(tmp_path, "a.jsonl", LINES + '{"city": "Blank", "features": []}')) == GUIDES
    assert "line 3: Blank has neither" in capsys.readouterr().err


def test_a_folder_of_text_and_pages(tmp_path):
    saved(tmp_path, "Old_Wick.TXT", "Walls.")
    saved(tmp_path, "._Old_Wick.txt", b"\xff")
    saved(tmp_path, "photo.jpg", b"\xff")
    saved(
        tmp_path,
        "p1.html",
        "<title>x</title><h1>Guides</h1><nav>Menu</nav><p>Advert<main><h1>Sandby</h1>"
        "<script>1<2</script><p>Fish &amp;\n<b>chips</b>.<p>Sand.</main>",
    )
    saved(tmp_path, "p2.htm", "<title>Highfell – Guides</title><p>Peaks.")
    assert read_guides(tmp_path) == [
        Guide("Old Wick", "Walls."),
        Guide("Sandby", "Fish & chips.\nSand."),
        Guide("Highfell", "Peaks."),
    ]


def test_a_wikivoyage_dump(tmp_path):
    (guide,) = read_guides(saved(tmp_path, "dump.xml.bz2", bz2.compress(DUMP.encode())))
    assert (guide.city, " ".join(guide.text.split())) == (
        "Sandby",
        "Sandby is on the coast. Old Pier: Fine views. Boats.",
    )


def test_a_dump_says_where_its_cities_lie(tmp_path):
    region = """<page><title>North Coast</title>
    <revision><text>{{IsPartOf|Portugal}}{{outlineregion}}</text></revision></page>"""
    dump = DUMP.replace("{{usablecity}}", "{{isPartOf|North_Coast}}").replace("<siteinfo/>", region)
    assert read_guides(saved(tmp_path, "dump.xml", dump))[0].within == ["North Coast", "Portugal"]


def test_columns_say_where_cities_lie_and_keep_namesakes_apart(tmp_path):
    table = "Name,State,Country,Text\nAvon,Maine,USA,Lobster.\nAvon,Oregon,USA,Beer.\nOse,,Norway,Fjords.\nOse,,,Ice."
    assert read_guides(saved(tmp_path, "a.csv", table)) == [
        Guide("Avon (Maine)", "Lobster.", within=["Maine", "USA"]),
        Guide("Avon (Oregon)", "Beer.", within=["Oregon", "USA"]),
        Guide("Ose", "Fjords.\nIce.", within=["Norway"]),
    ]


def test_saved_wiki_pages_lose_their_furniture_and_districts_join_their_city(tmp_path):
    page = """<main><div class="ext-wpb-pagebanner noprint"><h1>{}</h1><div class="toc">See Do Eat</div></div>
    <span class="ext-geocrumbs-breadcrumbs"><a href="/e">Europe</a> &gt; <a href="/p">Portugal</a> &gt; Sandby</span>
    <figure><img src="a.jpg"><figcaption>The pier</figcaption></figure><div class="thumb tright">A gull</div>
    <h2>See<span class="mw-editsection">[<a href="/x">edit</a>]</span></h2><p>{}</main>"""
    saved(tmp_path, "1.html", page.format("Sandby/Harbour", "Boats."))
    saved(tmp_path, "2.html", page.format("Sandby", "A beach."))
    assert read_guides(tmp_path) == [
        Guide("Sandby", "See\nA beach.\nSee\nBoats.", within=["Portugal", "Europe"])
    ]


def test_markup_and_notices_in_a_text_are_not_prose():
    text = """For other places with the same name, see Sandby (disambiguation).
{{pagebanner|Sandby banner.jpg}}[[File:Pier.jpg|thumb|The [[pier]] at dusk]]
Understand[edit]
![Gulls](gulls.png)A beach.
This city travel guide to Sandby is a usable article. An adventurous person could use this article."""
    assert Guide("Sandby", text).prose() == "Understand\nA beach."


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", LINES + '{"city": "X", "text"}', "line 3 is not JSON"),
        ("a.jsonl", LINES + '\n{"town": "X"}', 'line 4: there is no "city"'),
        ("a.jsonl", '{"city": "X", "features": [1]}', '"features" must be a list of texts'),
        ("a.jsonl", '{"city": "X", "text": " "}', "X has neither text nor features"),
        ("a.jsonl", "[" * 100_000, "nested too deeply"),
        ("a.jsonl", LINES.encode("gbk"), "line 2 is not UTF-8"),
        ("a.jsonl", "[]", "holds no guides"),
        ("a.jsonl.zst", zstandard.compress(LINES.encode())[:-9], "damaged or cut off"),
        ("a.jsonl.zst", "no zstd at all", "line 1 is not JSON"),
        ("a.csv", "city,mayor\nX,Y", '"text" or "features"'),
        ("a.xml", DUMP[:300], "the XML is damaged"),
        ("a.xml", "<rss/>", "no MediaWiki dump"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files_are_named_with_the_place_and_cause(tmp_path, name, content, message):
    with pytest.raises(FootfallError, match=f"{name}: .*{message}"):
        read_guides(saved(tmp_path, name, content))


@settings(max_examples=80)
@given(st.lists(st.sampled_from([*"<>&#;[]{}|=!-/ a\n", "<main>", "<h1>", "<a href", "{{see", "<![", "&#x"])))
def test_any_markup_gives_text(pieces):
    assert "<main>" not in read_page("".join(pieces)).text
    assert len(prose("".join(pieces))) <= 2 * len("".join(pieces))


def test_loading_replaces_the_catalogue_unless_the_file_is_bad(db, db_url, tmp_path):
    assert "Loaded 2 cities" in run("analyzer", "cities", "load", saved(tmp_path, "a.jsonl", LINES)).stderr
    run("analyzer", "cities", "load", saved(tmp_path, "b.jsonl", LINES[:-9]), expect=1)
    table = answers.search(db, "sea")
    assert ([row[1] for row in table.rows], table.notes) == (["Sandby"], ["Understood as: sea."])


def test_measures():
    assert measures(["a", "b", "c"], {"b", "c"}) == pytest.approx((0, 1, 0.5, (0.63093 + 0.5) / 1.63093))
    assert measures([], {"a"}) == (0, 0, 0, 0)


def test_evaluation_against_known_choices(db, tmp_path):
    loading.load(db, [Guide("Sandby, North", "A beach."), GUIDES[1]])
    known = 'query,chosen\nseaside,"sandby, north"\n美食,"青溪, Atlantis"\nxyzzy,青溪\n'
    cases = read_cases(saved(tmp_path, "known.csv", known))
    table = evaluate(db, cases, "ranked", each=False)
    assert table.rows == [pytest.approx((3, 2, 2 / 3, 2 / 3, 0.5, (1 + 1 / 1.63093) / 3))]
    assert "Atlantis" in table.notes[0]
    assert evaluate(db, cases, "paper", each=False).rows == [(3, 0, 0, 0, 0, 0)]
