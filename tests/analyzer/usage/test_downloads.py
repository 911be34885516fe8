"""One click on a PDF is one request of the right publisher, from a proxy's log to the report."""

import json
from datetime import datetime, timedelta

import pytest

from tests.support import run, spooled

START = datetime(2026, 3, 31, 23, 50)
TOKEN = "k4Tq8Zr2Lm7Xw9Vbk4Tq8Zr2Lm7Xw9Vb"
PII = "S2049363024001175"
VIEWER_AND_FILE = {
    "wiley": "onlinelibrary.wiley.com /doi/epdf/10.1002/jsr.117 /doi/pdfdirect/10.1002/JSR.117?hmac=41d9",
    "sage-journals": "journals.sagepub.com /doi/reader/10.1177/9781234567897.n4 /doi/pdf/10.1177/9781234567897.n4",
    "ieee": "ieeexplore.ieee.org /stamp/stamp.jsp?tp=&arnumber=841877 /ielx7/62/84/00841877.pdf?tp=",
    "sciencedirect": f"www.sciencedirect.com /science/article/pii/{PII}/pdfft /27/1-s2.0-{PII}/main.pdf",
    "cochrane": "www.cochranelibrary.com /cdsr/doi/10.1002/hrq.43/epdf/full /cdsr/doi/10.1002/hrq.43/pdf/CDSR/a.pdf",
    "brill": "brill.com /view/journals/jsr/4/2/article-p1.xml?tab_body=pdf "
    "/downloadpdf/journals/jsr/4/2/article-p1.pdf",
    "jstor": "www.jstor.org /stable/pdf/41877203.pdf /stable/pdf/41877203.pdf?acceptTC=true",
    "dbpia": "www.dbpia.co.kr /pdf/pdfView.do?nodeId=NODE4187 /api/pdf/detail/NODE4187",
    "optica": f"opg.optica.org /ol/viewmedia.cfm?uri=ol-49-8-21 /DirectPDFAccess/{TOKEN}_84/ol-49-8-21.pdf",
}
OUP = "academic.oup.com/jsr/article-pdf/41/2/117/99120044/jsr117.pdf"
JAMA = "jamanetwork.com/journals/jama/articlepdf/5521873/joi2417.pdf"


@pytest.fixture
def load_log(db_url, tmp_path, monkeypatch):
    """Imports and ingests (second, login, status, URL) lines, and returns the records."""
    monkeypatch.setenv("FOOTFALL_HOME", str(tmp_path))

    def load_log(lines):
        log = tmp_path / f"{len(list(tmp_path.iterdir()))}.log"
        log.write_text(
            "".join(
                f"192.0.2.7 - {login} [{START + timedelta(seconds=second):%d/%b/%Y:%H:%M:%S} +0000] "
                f'"GET https://{url} HTTP/1.1" {status} 9000\n'
                for second, login, status, url in lines
            )
        )
        run("collector", "import", log, "--out", tmp_path / "out")
        run("analyzer", "ingest", tmp_path / "out")
        return spooled(tmp_path / "out")

    return load_log


def requests():
    rows = json.loads(run("analyzer", "report", "platforms", "--format", "json").stdout)
    return {row["platform"]: (row["requests"], row["unique_requests"]) for row in rows if row["requests"]}


def assert_requests(expected):
    assert requests() == expected
    run("analyzer", "rebuild")
    assert requests() == expected


def shared(file):
    return f"watermark.silverchair.com/{file}.pdf?token={TOKEN}"


def test_a_viewer_and_its_file_are_one_request_and_the_html_is_another(load_log):
    lines = [
        (0, "ann", 200, "www.cochranelibrary.com/cdsr/doi/10.1002/hrq.43/full"),
        (0, "ann", 200, "brill.com/view/journals/jsr/4/2/article-p1.xml"),
        (5, "ann", 200, "www.jstor.org/stable/pdf/41877204.pdf"),
    ]
    for urls in VIEWER_AND_FILE.values():
        host, viewer, file = urls.split()
        lines += [(3, "ann", 200, host + viewer), (4, "ann", 200, host + file)]
    assert len(load_log(lines)) == len(lines)
    assert_requests(
        dict.fromkeys(VIEWER_AND_FILE, (1, 1)) | {"cochrane": (2, 1), "brill": (2, 1), "jstor": (2, 2)}
    )


def test_a_signed_download_counts_and_its_token_is_not_stored(load_log):
    urls = [
        f"www.minervamedica.it/en/getpdf/{TOKEN}%253D/R12Y2024N04A0117.pdf",
        f"books.scholarsportal.info/api/pdf/full/{TOKEN}%2F{TOKEN}/0",
        f"www.statista.com/download/{TOKEN}=",
        f"www.statista.com/download/{TOKEN}Zr=",
        f"firstsearch.oclc.org/WebZ/FSPage?pagename=record:sessionid={TOKEN}:entitypagenum=3:0",
    ]
    records = load_log([(0, "ann", 200, url) for url in urls])
    assert len(records) == len(urls) and TOKEN[:8] not in json.dumps(records)
    assert_requests({"minerva-medica": (1, 1), "scholars-portal-books": (1, 1), "statista": (2, 2)})


def test_a_shared_host_s_download_goes_to_the_publisher_that_redirected_to_it(load_log):
    load_log(
        [
            # The HTML, then two PDFs at once, one of them clicked twice.
            (0, "ann", 200, "academic.oup.com/jsr/article/41/2/117/5521873"),
            (5, "ann", 302, OUP),
            (6, "ann", 302, JAMA),
            (6, "ann", 200, shared("jsr117")),
            (6, "ann", 200, shared("joi2417")),
            (7, "ann", 206, shared("joi2417")),
            (9, "ann", 302, JAMA),
            (9, "ann", 200, shared("joi2417")),
            # A publisher's own name on the download host.
            (20, "ann", 302, "pubs.aip.org/aip/jsr/article-pdf/41/2/117/99120044/117_1.pdf"),
            (21, "ann", 200, "aip.silverchair-cdn.com/aip/content_public/journal/jsr/41/2/1/117_1.pdf"),
            (22, "cem", 200, "aip.silverchair-cdn.com/aip/content_public/journal/jsr/41/2/1/117_1.pdf"),
            # Refused, and sent to the abstract.
            (5, "bob", 302, OUP),
            (6, "bob", 200, "academic.oup.com/jsr/article-abstract/41/2/117/5521873?redirectedFrom=PDF"),
            # No redirect of this reader's, and one too long ago.
            (8, "cem", 200, shared("jsr117")),
            (900, "bob", 200, shared("jsr117")),
        ]
    )
    assert_requests({"oxford-academic": (2, 1), "jama": (1, 1), "aip": (2, 2), "silverchair": (2, 2)})


def test_a_redirect_that_is_loaded_later_claims_a_download_of_the_next_month(load_log):
    load_log([(601, "ann", 200, shared("jsr117"))])
    assert requests() == {"silverchair": (1, 1)}
    load_log([(599, "ann", 302, OUP)])
    assert requests() == {"oxford-academic": (1, 1)}
