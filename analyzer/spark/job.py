"""The Spark job: spool files in, terms and city matches out, by the analyzer's own functions."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from py4j.protocol import Py4JError
from pyspark import StorageLevel
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as sql

from analyzer.cities.storage import OpenCatalogue
from analyzer.cities.suggestions import Method
from analyzer.cities.visitors import Choice, Search, match_rows, match_visitors, monthly_choices
from analyzer.spark.own_sites import wishes_of_days
from analyzer.terms.extract import terms
from collector.common.errors import FootfallError
from collector.records.record import FORMAT_VERSION, RECORDS_SUFFIX

_RECORD = (
    "v int, id string, key string, time timestamp, visitor string, `set` string, action string, query string, "
    "status int, page_turn boolean, robot boolean, platform string, referrer_query string"
)
_FILES = {"pathGlobFilter": f"*{RECORDS_SUFFIX}", "recursiveFileLookup": "true"}
_WISH = "visitor string, seconds double, query string, site string"
_MATCH = "visitor string, rank int, city string, score double, features array<string>, passage string"
# As the view `wishes` in the database, for other people's sites.
_WORDS = "coalesce(CASE WHEN action = 'search' AND page_turn IS NOT TRUE THEN query END, referrer_query)"
_IS_WISH = "query IS NOT NULL AND visitor IS NOT NULL AND robot IS NOT TRUE AND coalesce(status, 200) < 400"
_SEARCH = ("visitor", "seconds", "query")


@contextmanager
def session(master: str | None, settings: dict[str, str]) -> Iterator[SparkSession]:
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        raise FootfallError("Spark needs Java 17 or later; on Debian: apt install openjdk-17-jre-headless")
    master = master or settings.get("spark.master", "local[*]")
    defaults = {
        "spark.master": master,
        "spark.app.name": "footfall",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": str(sys.stderr.isatty()).lower(),
        "spark.log.level": "OFF",  # failures come back as exceptions
        # Else a small job keeps 200 partitions from the cached searches on.
        "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true",
        "spark.sql.session.timeZone": "UTC",
    }
    if master.startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        defaults |= {"spark.driver.bindAddress": "127.0.0.1", "spark.driver.host": "127.0.0.1"}
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    try:
        spark = SparkSession.builder.config(map={**defaults, **settings}).getOrCreate()
        try:
            yield spark
        finally:
            with suppress(Exception):  # after an interrupt, the connection to Java is unusable
                spark.stop()
    except (PySparkException, Py4JError) as error:
        advice = " (--overwrite replaces it)" if "PATH_ALREADY_EXISTS" in str(error) else ""
        raise FootfallError(f"Spark failed: {_without_frames(str(error))}{advice}") from None


def _without_frames(message: str) -> str:
    """The first lines of a Java stack trace, and its last cause."""
    lines = [line.strip() for line in message.splitlines() if line.strip() and not line[0].isspace()]
    causes = [line for line in lines if line.startswith("Caused by")]
    return " ".join(dict.fromkeys([*lines[:2], *(causes or lines)[-1:]]))[:1500]


def _absolute(path: str) -> str:
    """Workers have their own working folders, so a bare path is made absolute."""
    return path if urlsplit(path).scheme else str(Path(path).absolute())


def read_wishes(
    spark: SparkSession,
    paths: Sequence[str],
    sets: list[str],
    accept_keys: bool,
    travel_sites: Sequence[str] = (),
    time_zone: str = "UTC",
) -> DataFrame:
    """One row for each search in these sets, however many files hold its record."""
    places = list(map(_absolute, paths))
    records = spark.read.options(**_FILES).json(places, _RECORD, mode="FAILFAST")
    if not records.inputFiles():
        raise FootfallError(f"there are no *{RECORDS_SUFFIX} files in {', '.join(paths)}")
    newer = sql.col("v") > FORMAT_VERSION
    is_own = sql.col("set") == "site"
    is_travel_site = is_own & sql.col("platform").isin(list(travel_sites))
    searches = (
        _latest(
            records.where(sql.when(is_travel_site, "travel").otherwise(sql.col("set")).isin(sets) | newer)
        )
        .withColumn("query", sql.expr(_WORDS))
        .where(sql.expr(_IS_WISH) | newer)
        .withColumn("seconds", sql.unix_micros("time") / 1e6)
        .select("v", "key", "set", "platform", *_SEARCH)
        .persist(StorageLevel.MEMORY_AND_DISK)
    )
    origins = searches.select("v", "key", "set", "platform").distinct().collect()
    if any(row.v > FORMAT_VERSION for row in origins):
        raise FootfallError("a newer Footfall wrote some of these records; upgrade this one")
    if len(keys := sorted({row.key for row in origins})) > 1 and not accept_keys:
        raise FootfallError(
            f"the records come from several keys ({', '.join(keys)}), so one person would be several visitors. "
            "Give every collector the same key file, or add --mixed-keys"
        )
    wishes = searches.where(~is_own).select(
        *_SEARCH, sql.regexp_replace("platform", "^www[.]", "").alias("site")
    )
    if own_sites := sorted({row.platform for row in origins if row.set == "site"}):
        wishes = wishes.union(_own_wishes(spark, places, own_sites, time_zone))
    return wishes


def _latest(records: DataFrame) -> DataFrame:
    """As in an ingest, a record that was made again (by mended templates, say) is taken from the latest file."""
    file = {"written": sql.col("_metadata.file_modification_time"), "file": sql.col("_metadata.file_name")}
    latest_first = Window.partitionBy("id").orderBy(sql.desc("written"), sql.desc("file"))
    return records.withColumns(file).withColumn("copy", sql.row_number().over(latest_first)).where("copy = 1")


def _own_wishes(spark: SparkSession, places: list[str], sites: list[str], time_zone: str) -> DataFrame:
    lines = spark.read.options(**_FILES).text(places).withColumn("record", sql.from_json("value", _RECORD))
    records = lines.select("value", "_metadata", "record.*")
    own = _latest(records.where((sql.col("set") == "site") & sql.col("platform").isin(sites)))
    day = sql.to_date(sql.from_utc_timestamp("time", time_zone))
    days = own.repartition(spark.sparkContext.defaultParallelism, "platform", day).select("key", "value")
    found = days.rdd.mapPartitions(lambda rows: wishes_of_days(rows, time_zone))
    return spark.createDataFrame(found, _WISH).persist(StorageLevel.MEMORY_AND_DISK)


def term_counts(wishes: DataFrame) -> DataFrame:
    """One row for each term: how many searches held it, and how many visitors made them."""

    def with_terms(searches: Iterable[Search]) -> Iterator[tuple[str, str]]:
        cached_terms = lru_cache(100_000)(terms)
        return ((term, visitor) for visitor, _, query in searches for term in cached_terms(query))

    pairs = wishes.select(*_SEARCH).rdd.mapPartitions(with_terms).toDF("term string, visitor string")
    return pairs.groupBy("term").agg(
        sql.count("*").alias("searches"), sql.count_distinct("visitor").alias("visitors")
    )


def _by_visitor(wishes: DataFrame) -> DataFrame:
    return wishes.repartition("visitor").sortWithinPartitions(*_SEARCH, "site")


def matches(wishes: DataFrame, opened: OpenCatalogue, method: Method, top: int) -> DataFrame:
    """The rows of `analyzer cities match`."""
    shared = wishes.sparkSession.sparkContext.broadcast(opened)

    def match(searches: Iterable[Search]) -> Iterator[tuple[Any, ...]]:
        rows = match_rows(match_visitors(shared.value.ranker(method), searches, top))
        for visitor, rank, city, score, features, passage in rows:
            yield visitor, rank, city, float(score), features, passage

    rows = _by_visitor(wishes).select(*_SEARCH).rdd.mapPartitions(match)
    return wishes.sparkSession.createDataFrame(rows, _MATCH, verifySchema=False)


def write_parquet(frames: Mapping[str, DataFrame], folder: str, overwrite: bool) -> None:
    for name, frame in frames.items():
        frame.write.parquet(f"{_absolute(folder).rstrip('/')}/{name}", "overwrite" if overwrite else "error")


def choices(wishes: DataFrame, opened: OpenCatalogue, time_zone: str) -> Iterator[Choice]:
    """What an ingest would store.

    They pass through the driver a partition at a time, since only it can reach the embedded database.
    """
    shared = wishes.sparkSession.sparkContext.broadcast(opened)
    local_time = sql.from_utc_timestamp(sql.timestamp_seconds("seconds"), time_zone)
    searches = _by_visitor(wishes).select(*_SEARCH, sql.date_format(local_time, "yyyy-MM"), "site")
    found = searches.rdd.mapPartitions(lambda rows: monthly_choices(shared.value.ranker(), rows))
    found.persist(
        StorageLevel.MEMORY_AND_DISK
    ).count()  # the iterator alone would run one partition at a time
    return (
        (int.from_bytes(bytes.fromhex(visitor), signed=True), sites, latest, cities)
        for visitor, sites, latest, cities in found.toLocalIterator()
    )
