import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analyzer.terms.extract import terms
from analyzer.terms.korean import without_particle
from analyzer.terms.normalise import fold, normalise
from analyzer.terms.segment import words


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("  Machine\tLEARNING ", "machine learning"),
        ("ＤＮＡ\u3000ｒｅｐａｉｒ", "dna repair"),
        ("École Straße", "école strasse"),
        ("圖書館", "图书馆"),
        ("東京の図書館", "東京の図書館"),
        ("“dark\u200b mat\xadter”", '"dark matter"'),
        ("a\x00b\x1b", "a b"),
        ("100% 🎉", "100% 🎉"),
    ],
)
def test_normalise(typed, expected):
    assert normalise(typed) == expected


def test_folding_keeps_the_script():
    assert fold("圖書館 ＡＩ") == "圖書館 ai"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("The history of the Internet", ["history", "internet"]),
        ("cats AND dogs OR cats", ["cats", "dogs"]),
        ('TI=("Deep Learning" AND radar) AND PY=(2019-2021)', ["deep learning", "radar"]),
        ('"war and peace" tolstoy', ["war and peace", "tolstoy"]),
        ('"never closed quote', ["never", "closed", "quote"]),
        ('asthma[MeSH Terms] AND "air pollution"[tiab]', ["asthma", "air pollution"]),
        ("TITLE-ABS-KEY(soil W/3 carbon*) AND PUBYEAR > 2015", ["soil", "carbon"]),
        ('("Document Title":lidar)', ["lidar"]),
        ("soil [email]", ["soil"]),
        ("jaguar -car site:example.org filetype:pdf intitle:habitat", ["jaguar", "habitat"]),
        ("Hamlet: a study", ["hamlet", "study"]),
        ("C++ and C# for COVID-19", ["c++", "c#", "covid-19"]),
        ("Alzheimer’s logo.png o'neil", ["alzheimer", "logo.png", "o'neil"]),
        ("doi:10.1234/ab.c-1", ["10.1234/ab.c-1"]),
        ("雲南的古鎮旅遊", ["云南", "古镇", "旅游"]),
        ("SU='深度学习' AND 基于GIS的研究", ["深度学习", "gis", "研究"]),
        ("《红楼梦》研究", ["红楼梦", "研究"]),
        ("제주도에서 바다를 보는 호텔", ["제주도", "바다", "보는", "호텔"]),
        ("AI의 역사에 대한 연구", ["ai", "역사", "연구"]),
        ("東京の観光スポット", ["東京", "観光", "スポット"]),
        ("история и культура", ["история", "культура"]),
        ("हिन्दी साहित्य", ["हिन्दी", "साहित्य"]),
        ('"" ?? the', []),
    ],
)
def test_terms(query, expected):
    assert terms(query) == expected


@pytest.mark.parametrize(
    ("word", "noun"),
    [("바다가", "바다"), ("도서관은", "도서관"), ("서울로", "서울"), ("부산으로", "부산"), ("산과", "산")]
    + [(noun, noun) for noun in ["전문가", "고양이", "민주주의", "하와이", "한옥마을", "휴가", "고속도로"]],
)
def test_korean_particles(word, noun):
    assert without_particle(word) == noun


def test_prose_keeps_repeats_and_has_no_operators():
    assert words('Beaches -sandy "white beaches"') == ["beaches", "sandy", "white", "beaches"]


@given(st.text() | st.text("aT I=\"'()[]-:海邊的바다가のス《》", max_size=30))
def test_any_text_gives_distinct_terms(text):
    found = terms(text)
    assert len(set(found)) == len(found)
    assert all(term and term == term.strip() and "\x00" not in term for term in found)


def test_latin_text_loads_no_chinese_library():
    script = (
        "import sys; from analyzer.terms.extract import terms; terms('café in Wien');"
        "assert not {'rjieba', 'opencc'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
