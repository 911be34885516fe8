"""Each kind of secret, through the whole cascade, and the things that only look like one."""

import base64
import json
import random
import string
import uuid
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from collector.template import scrub
from tests.collector.cascade.conftest import record_of  # noqa: F401

# ruff: noqa: F811
SPRINGER = "link.springer.com"
DOI = "10.1007/s00412-024-00817-3"


@pytest.mark.parametrize(
    "target",
    [
        "/forum/list.php?s=9be2c41d07aa58f3e6b1904cd27f3a85&f=2",
        "/?s=7d1e0b94a2c3",
        "/?k=Hq83LmZt0Wc5RyB2",
        "/?q=3f2b8c1e-5a47-4d90-b6e3-0c9d8e7f6a51",
        "/?s=48201937465019283746501",
        "/newsletter/unsubscribe.php?k=ab12",
        "/newsletter/opt-out?k=ab12",
        "/?k=Ab3%2FdE9fGh%2BI2jKlM%2F4nOpw%3D%3D",
        "/?q=user/reset/7/1772445600/abc",
        "/?q=en%2Fuser%2Freset%2F7%2F1772445600%2Fabc%2Flogin",
    ],
)
def test_a_secret_is_no_site_search(record_of, target):
    record = record_of(target)
    assert (record["action"], record["url"], record.get("query")) == ("page", target.partition("?")[0], None)


def test_a_secret_beside_a_search_goes(record_of):
    token = "9be2c41d07aa58f3e6b1904cd27f3a85"
    record = record_of(f"/?s={token}&keyword=green+tea+{token}&start={token}")
    assert (record["query"], record["url"]) == (
        "green tea [token]",
        "/?keyword=green%20tea%20[token]&start=[token]",
    )
    assert "query" not in record_of(f"/search?q={token}", "shop.example.com")


@pytest.mark.parametrize(
    "words",
    """9780306406157 978-0-306-40615-7 080442957X 9912345678901234567 BRCA1 ENSMUSG00000017167 CYP2C19*17
    NM_000059.4:c.68_69delAG HLA-DRB1*15:01:01:01 BRCA1/BRCA2/TP53/CDKN2A hsa-miR-146a-5p rs1801133 SARS-CoV-2-B.1.1.529
    ATGGCGTACGTTAGCCGATAGCTAGGCTAACGTTAGCATCGATCGGA pneumonoultramicroscopicsilicovolcanoconiosis
    Rindfleischetikettierungsüberwachungsaufgabenübertragungsgesetz C21H30Cl2N4O2S3 LiNi0.8Co0.1Mn0.1O2
    BSYNRYMUTXBXSQ-UHFFFAOYSA-N 10.1039/c9ta01234a 10.1371/journal.pone.0123456 iphone15promax256gb
    XMLHttpRequestEventTarget verification/validation 2,3,7,8-tetrachlorodibenzo-p-dioxin 图书馆电子资源使用统计分析
    Li7La3Zr2O12 Bi2Sr2CaCu2O8 TraesCS1A02G000100 H3K27me3H3K4me3
    CD4CD25FoxP3 CD4CD25CD127 CD44highCD24low p38MAPK-NFkB-IL6 iPhone15ProMax256GB GalaxyS24Ultra512GB
    Fe3O4@SiO2 PR6019.O9U4.1922 arXiv:2410.01598v2 password""".split(),  # noqa: SIM905
)
def test_a_real_search_survives(record_of, words):
    assert record_of(f"/?s={quote(words, '')}")["query"] == words


def test_a_page_named_by_a_model_keeps_its_path(record_of):
    assert record_of("/phones/iPhone15ProMax256GB")["url"] == "/phones/iPhone15ProMax256GB"


@pytest.mark.parametrize("target", ["/?q=node/12", "/index.php?q=user%2Flogin", "/?q=taxonomy/term/7/feed"])
def test_drupals_page_parameter_is_no_search(record_of, target):
    assert record_of(target)["action"] == "page"
    assert record_of(target.replace("q=", "s="))["action"] == "search"


def test_random_tokens_are_no_searches():
    chance = random.Random(2)
    tokens = []
    for _ in range(300):
        tokens += [chance.randbytes(16).hex(), str(uuid.UUID(bytes=chance.randbytes(16)))]
        tokens += [base64.urlsafe_b64encode(chance.randbytes(32)).decode()]
        tokens += [base64.b64encode(chance.randbytes(32)).decode()]
        tokens += ["".join(chance.choices(string.ascii_lowercase + string.digits, k=26))]
        tokens += ["".join(chance.choices(string.ascii_letters + string.digits, k=20))]
        tokens += ["".join(chance.choices(string.ascii_uppercase + string.digits, k=32))]
    missed = [token for token in tokens if scrub.search_without_tokens(token)]
    assert len(missed) <= len(tokens) // 200, missed


@pytest.mark.parametrize(
    ("login", "target", "stored"),
    [
        ("kim42", "/users/KIM42/loans", "/users/[login]/loans"),
        ("kim42", "/files/kim42thesis.pdf", "/files/[login]thesis.pdf"),
        ("20261234567", "/grades/20261234567.pdf", "/grades/[login].pdf"),
        ("CAMPUS\\a.kim", "/~a%2Ekim/", "/~[login]/"),
        ("a.kim@example.edu", "/?q=loans%20a.kim", "/?q=loans%20[login]"),
        ("0012345", "/s/12345/012345/123456", "/s/[login]/[login]/123456"),
        ("José", "/u/JOS%C3%89", "/u/[login]"),
        ("王芳", "/?q=王芳", "/?q=[login]"),
        ("li", "/u/li/lists/li-bai", "/u/[login]/lists/li-bai"),
        ("anna", "/annals/hannah", "/annals/hannah"),
        ("q", "/?q=tea", "/?q=tea"),
    ],
)
def test_a_login_is_masked_in_its_owner_s_urls(record_of, login, target, stored):
    record = record_of(target, login=login.encode(), referrer=b"https://own.example" + target.encode())
    assert (record["url"], record["referrer"]) == (stored, "own.example" + stored.partition("?")[0])
    assert ("[login]" in record.get("query", "")) == ("[login]" in stored.partition("?")[2])


def test_a_login_is_masked_in_every_field(record_of):
    own = record_of(
        "/product/kim42?utm_campaign=for-kim42&utm_source=kim42",
        "shop.example.com",
        login=b"kim42",
        referrer=b"https://www.bing.com/search?q=kim42+loans",
    )
    search = record_of(
        "/search?query=kim42", SPRINGER, login=b"kim42", referrer=b"https://kim42.example.edu/"
    )
    assert "kim42" not in json.dumps([own, search]) and "product" not in own
    assert (own["referrer_query"], search["query"]) == ("[login] loans", "[login]")


@pytest.mark.parametrize("login", [b"article", b"1007", b"00817"])
def test_a_login_never_changes_what_was_read(record_of, login):
    record = record_of(f"/article/{DOI}", SPRINGER, login=login)
    assert (record["action"], record["item"], record["doi"]) == ("fulltext", DOI, DOI)


ADDRESSES = """zoë.müller@example.edu kim@bücher.example d'arcy.o’neil@example.edu kim+news@mail.example.edu
    王芳@例子.中国 kim@xn--bcher-kva.xn--p1ai kim＠example.edu""".split()  # noqa: SIM905
SPELLINGS = [
    lambda text: quote(text, ""),
    lambda text: quote(text, "").replace(".", "%2e"),
    lambda text: quote(quote(text, "").replace(".", "%2E"), ""),
    lambda text: "".join(f"%{byte:02X}" for byte in text.encode()),
]


@pytest.mark.parametrize("address", ADDRESSES)
def test_an_email_address_is_masked_in_any_spelling(record_of, address):
    for spell in SPELLINGS:
        record = record_of(f"/search?query=ask%20{spell(address)}%20now", SPRINGER)
        assert (record["url"], record["query"]) == ("/search?query=ask%20[email]%20now", "ask [email] now")
    assert record_of(f"/people/{address}/x")["url"] == "/people/[email]/x"


@pytest.mark.parametrize(
    "end",
    """&token=S3CRET ;session_id=S3CRET %3Fticket%3DS3CRET %253Fticket%253DS3CRET &amp;token=S3/CRET
    ,token=S3CRET /ticket=S3CRET %20session_id%3DS3CRET
    %26SAMLResponse%3dS3CRET &lang=en&anything=S3CRET ;jsessionid=S3CRET %23access_token%3DS3CRET""".split(),  # noqa: SIM905
)
def test_a_parameter_is_no_part_of_a_doi(record_of, end):
    record = record_of(f"/article/{DOI}{end}", SPRINGER)
    assert (record["url"], record["item"]) == (f"/article/{DOI}", DOI)
    assert record["url_hash"] == record_of(f"/article/{DOI}", SPRINGER)["url_hash"]


def test_an_email_address_with_a_quoted_name_is_masked(record_of):
    record = record_of("/?q=%22kim+lee%22%40example.edu")
    assert (record["url"], record["query"]) == ("/?q=[email]", "[email]")


def test_a_doi_keeps_its_own_punctuation(record_of):
    doi = "10.1002/(sici)1097-4571(199806)49:8<693::aid-asi4>3.0.co;2-0"
    assert record_of(f"/article/{quote(doi)}", SPRINGER)["item"] == doi


@pytest.mark.parametrize(
    ("target", "stored"),
    [
        ("/?q=salt;session=S3CRET&page=2", "/?q=salt&page=2"),
        ("/?q=salt%26csrf_token%3DS3CRET", "/?q=salt"),
        ("/?q=salt?PHPSESSID=S3CRET", "/?q=salt"),
        ("/news&auth=S3CRET", "/news"),
        ("/news%3Fpassword%3DS3CRET", "/news"),
        ("/?q=E%3Dmc2;+F%3Dma", "/?q=E%3Dmc2;+F%3Dma"),
    ],
)
def test_a_secret_joined_to_a_path_or_value_goes(record_of, target, stored):
    record = record_of(target)
    assert record["url"] == stored and "S3CRET" not in json.dumps(record)


@pytest.mark.parametrize("host", ["own.example", SPRINGER])
@pytest.mark.parametrize(
    "referrer",
    [
        b"file:///C:/Users/kim/Desktop/links.html",
        b"FILE://kims-laptop/home/kim/a.html",
        b"file:/home/kim/a.html",
        b"C:\\Users\\kim\\a.html",
        b"moz-extension://3f2b8c1e-5a47-4d90-b6e3-0c9d8e7f6a51/popup.html",
        b"content://media/external/kim",
    ],
)
def test_a_referrer_on_the_visitor_s_own_machine_goes(record_of, host, referrer):
    assert "referrer" not in record_of(f"/article/{DOI}", host, referrer=referrer)


@pytest.mark.parametrize("machine", [b"kims-laptop.local", b"KIMS-PC:8888", b"kims-mac.lan"])
def test_a_referring_machine_s_name_is_masked(record_of, machine):
    assert record_of("/a", referrer=b"http://%b/notes" % machine)["referrer"] == scrub.ADDRESS_MASK


def test_other_referrers_stay(record_of):
    referrers = [
        b"android-app://com.google.android.gm/",
        b"www.example.org/a",
        b"/news",
        b"HTTP://Example.org",
    ]
    stored = [record_of(referrer=referrer)["referrer"] for referrer in referrers]
    assert stored == ["com.google.android.gm", "www.example.org", "own.example/news", "example.org"]


PIECES = "/ ? & ; = %3D %40 @ . + ' %20 é a q token reset 10.1234/ example.org 9be2c41d07aa58f3".split()  # noqa: SIM905


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_scrubbing_again_changes_nothing(text):
    once = scrub.rescrub_url("/" + text, True)
    assert scrub.rescrub_url(once, True) == once
