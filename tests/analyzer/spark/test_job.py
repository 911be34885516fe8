import os
import random
from collections import Counter
from importlib import import_module

import pytest
from msgspec.structs import replace

from analyzer.cities import loading, matching
from analyzer.cities.derive import replace_matches
from analyzer.cities.storage import shipped_guides, whole_catalogue
from analyzer.ingest.load import ingest
from analyzer.reports.filters import Filters
from analyzer.settings import change_setting
from analyzer.terms.extract import terms
from collector.common.errors import FootfallError
from tests.records import record, write_spool
from tests.support import need, run

# In CI a missing pyspark is an error, where a user only skips these tests.
job = (import_module if os.environ.get("CI") else pytest.importorskip)("analyzer.spark.job")
QUERIES = [
    "beach food",
    "古镇 美食",
    "바다여행",
    "art history sea food",
    '"hot springs" -snow',
    "xyzzy",
    "Kyoto",
    "beach, not in China",
]


@pytest.fixture(scope="module")
def spark():
    need("java")
    small = {"spark.sql.shuffle.partitions": "2", "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1"}
    with job.session("local[1]", small) as session:
        yield session


def test_spark_finds_what_the_analyzer_does(spark, db, tmp_path):
    chance = random.Random(3)
    wishes = [
        record(
            "search",
            chance.uniform(0, 9e6),
            chance.randint(1, 60),
            query=chance.choice(QUERIES),
            set="travel",
            platform=chance.choice(["guides", "hotels"]),
        )
        for _ in range(200)
    ]
    own = {"set": "site", "platform": "trips.example", "host": "trips.example"}
    own_search = own | {"rule": "site/search", "step": "search", "url": "/lookup"}
    starts = [hours * 3600 for hours in (12, 13, 15)]
    others = [
        record("search", query="mountain uplift"),
        record("search", query="zoo", set="travel", robot=True),
        record("search", query="zoo", set="travel", page_turn=True),
        record("search", query="zoo", set="travel", status=503),
        record("search", query="zoo", set="travel", visitor=None),
        record("visit", set="travel"),
        record("search", 0, "own", query="beach", set="site", platform="trips.example"),
        record("page", 0, "led", referrer_query="skiing", set="site", platform="trips.example"),
        record("search", 0, "shop", query="beach", set="site", platform="shop.example"),
        record("search", 0, "own", query="zoo", fetch_dest="empty", **own_search),
        # Asked for with the page, three times on one day in Seoul but not in UTC.
        *(record("page", start, start, url="/a", rule="site/page", **own) for start in starts),
        *(
            record("search", start + 1, start, query="zoo", referrer="trips.example/a", **own_search)
            for start in starts
        ),
    ]
    spool = tmp_path / "spool"
    first = write_spool(spool, [replace(wishes[-1], query="misread"), *wishes[:150]])
    os.utime(first, (1e9, 1e9))
    write_spool(spool / "second", wishes[100:] + others)
    (spool / "unfinished.part").write_text("no record")
    loading.load(db, shipped_guides()[:70])
    change_setting(db, "travel_sites", "trips.example")
    change_setting(db, "time_zone", "Asia/Seoul")
    assert not ingest(db, [spool]).problems

    found = job.read_wishes(spark, [str(spool)], ["travel"], False, ["trips.example"], "Asia/Seoul")
    catalogue = whole_catalogue(db)
    frames = {"matches": job.matches(found, catalogue, "ranked", 3), "terms": job.term_counts(found)}
    job.write_parquet(frames, str(tmp_path / "out"), overwrite=False)

    with matching.visitor_matches(db, "ranked", None, ["travel"], Filters()) as (rows, _):
        expected = sorted((*row[:4], list(row[4]), row[5]) for row in rows)
    assert len(expected) > 100
    assert sorted(map(tuple, spark.read.parquet(str(tmp_path / "out/matches")).collect())) == expected
    counted = {row.term: row.searches for row in spark.read.parquet(str(tmp_path / "out/terms")).collect()}
    assert counted == Counter(["beach", "skiing", *(term for wish in wishes for term in terms(wish.query))])

    def tables():
        return [sorted(db.execute(f"SELECT * FROM {name}")) for name in ("city_matches", "city_demand")]

    ingested = tables()
    db.execute("TRUNCATE city_matches, city_demand")
    replace_matches(db, job.choices(found, catalogue, "Asia/Seoul"))
    assert tables() == ingested


def test_records_of_two_keys_are_refused(spark, tmp_path):
    write_spool(tmp_path, [record("search", query="sea", set="travel", key=key * 8) for key in "ab"])
    with pytest.raises(FootfallError, match="several keys"):
        job.read_wishes(spark, [str(tmp_path)], ["travel"], accept_keys=False)


def test_the_database_takes_only_the_usual_matches():
    assert "need --out" in run("analyzer", "spark", "--method", "paper", expect=1).stderr
