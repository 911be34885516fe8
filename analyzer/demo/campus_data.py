"""What the demo's campus reads and searches for. Model-written: the journals, ISSNs and prices are invented."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Platform:
    """Its URLs take `{query}`, `{journal}` (a small number), `{code}` (letters), `{issn}` (without the hyphen) and
    `{article}`."""

    id: str
    host: str
    search: str
    pages: tuple[str, ...]  # that a person opens in turn, up to the PDF
    yearly_cost: int = 0
    encrypted_share: float = 0.5  # of visits on campus; the rest is plain HTTP, as behind a TLS terminator


PLATFORMS = {
    platform.id: platform
    for platform in (
        Platform(
            "sciencedirect",
            "www.sciencedirect.com",
            "/search?qs={query}",
            (
                "/science/article/abs/pii/S{issn}2600{article}",
                "/science/article/pii/S{issn}2600{article}/pdfft",
            ),
            9800,
        ),
        Platform(
            "springer",
            "link.springer.com",
            "/search?query={query}",
            (
                "/article/10.1007/s{journal}-026-0{article}-1",
                "/content/pdf/10.1007/s{journal}-026-0{article}-1.pdf",
            ),
            5200,
        ),
        Platform(
            "wiley",
            "onlinelibrary.wiley.com",
            "/action/doSearch?AllField={query}",
            ("/doi/abs/10.1002/{code}.{article}", "/doi/pdf/10.1002/{code}.{article}"),
            6100,
        ),
        Platform(
            "nature",
            "www.nature.com",
            "/search?q={query}",
            ("/articles/s{journal}-026-0{article}-x", "/articles/s{journal}-026-0{article}-x.pdf"),
            4400,
        ),
        Platform(
            "ieee",
            "ieeexplore.ieee.org",
            "/search/searchresult.jsp?queryText={query}",
            ("/abstract/document/1041{article}", "/stamp/stamp.jsp?arnumber=1041{article}"),
            3900,
        ),
        Platform(
            "jstor",
            "www.jstor.org",
            "/action/doBasicSearch?Query={query}",
            ("/stable/info/4187{article}", "/stable/pdf/4187{article}.pdf"),
            1500,
        ),
        Platform("pubmed", "pubmed.ncbi.nlm.nih.gov", "/?term={query}", ("/3841{article}/",)),
        Platform(
            "arxiv",
            "arxiv.org",
            "/search/?query={query}",
            ("/abs/2602.0{article}", "/pdf/2602.0{article}"),
            0,
            1.0,
        ),
        Platform(
            "cnki",
            "kns.cnki.net",
            "/kns/defaultresult/index?kw={query}",
            (
                "/kcms/detail/detail.aspx?filename=DEMO2026{article}",
                "/kns8/download?filename=DEMO2026{article}",
            ),
            1200,
            0.1,
        ),
    )
}


@dataclass(frozen=True)
class Faculty:
    name: str
    people: int
    platforms: tuple[str, ...]  # favourite first, as in the two lists below
    queries: tuple[str, ...]
    journals: tuple[str, ...]


FACULTIES = (
    Faculty(
        "Medicine",
        110,
        ("pubmed", "sciencedirect", "wiley", "nature", "springer"),
        (
            "gut microbiome",
            "sepsis biomarkers",
            '"long covid" AND fatigue',
            "antibiotic resistance",
            "CRISPR base editing",
            "sleep and memory",
            "statin side effects",
            "triage scores",
        ),
        (
            "Clinical Microbiome Reports",
            "Annals of Ward Medicine",
            "Sleep and Recovery",
            "Rural Surgery Letters",
        ),
    ),
    Faculty(
        "Engineering",
        90,
        ("ieee", "sciencedirect", "arxiv", "springer", "cnki"),
        (
            "solid state batteries",
            "graph neural networks",
            "perovskite solar cells",
            "bridge fatigue monitoring",
            "深度学习",
            "federated learning",
            "heat pumps",
            "배터리 재활용",
        ),
        ("Storage Materials Quarterly", "Bridges and Loads", "Learning Machines Review", "Valve Engineering"),
    ),
    Faculty(
        "Science",
        80,
        ("nature", "springer", "sciencedirect", "arxiv", "wiley"),
        (
            "soil carbon",
            "coral bleaching",
            "quantum error correction",
            "microplastics",
            "glacier retreat",
            "碳中和",
            "exoplanet atmospheres",
            "pollinator decline",
        ),
        ("Soil and Season", "Reef Processes", "Cold Regions Notes", "Lichen Studies"),
    ),
    Faculty(
        "Humanities",
        50,
        ("jstor", "cnki", "springer", "wiley"),
        (
            "silk road trade",
            "乡村振兴",
            "early printing",
            "oral history methods",
            "宋代 城市",
            "translation theory",
        ),
        ("Trade Routes in History", "The Printed Page", "Letters and Archives", "Coinage Review"),
    ),
)

TRAVEL_SEARCHES = (
    ("en.wikivoyage.org", "/w/index.php?search={query}"),
    ("www.lonelyplanet.com", "/search?q={query}"),
)
WISHES = (
    ("ancient town", "old town walks", "古镇", "travelling alone", "lakes"),
    ("quiet beaches", "seafood", "island snorkelling", "바다", "romantic sunset"),
    ("mountain hiking", "adventure", "Buddhist temples", "雪山", "nature"),
    ("art museums", "cafés and boutiques", "history", "street food", "shopping"),
    ("family holiday", "pandas", "zoo and aquarium", "science museum"),
)
OTHER_HOSTS = (
    "video.example",
    "mail.example",
    "news.example",
    "chat.example",
    "updates.example",
    "maps.example",
)
AGENTS = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Safari/605.1.15",
    "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0",
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Mobile Safari/537.36",
)
HOUR_WEIGHTS = (2, 1, 1, 0, 0, 1, 2, 4, 9, 14, 17, 16, 11, 13, 17, 17, 14, 10, 7, 8, 9, 8, 6, 3)
WEEKDAY_WEIGHTS = (1.0, 1.1, 1.05, 1.0, 0.8, 0.35, 0.45)
