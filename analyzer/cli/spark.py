"""`analyzer spark`: city matching for spools too large for one machine."""

from collections.abc import Sequence
from importlib.util import find_spec

import click

from analyzer.cities.derive import replace_matches
from analyzer.cities.matching import cities_each, parse_sets
from analyzer.cities.storage import whole_catalogue
from analyzer.cities.suggestions import Method
from analyzer.cli.cities import method_option, sets_option
from analyzer.cli.options import db_option, spool_paths
from analyzer.database.connection import connect
from analyzer.database.sql import scalar, sole_writer
from collector.common.errors import FootfallError
from collector.common.terminal import tell


@click.command()
@click.argument(
    "paths",
    nargs=-1,
    help="Spool files or folders: local, hdfs:// or s3a://. Default: the spool in the home.",
)
@click.option(
    "--out",
    metavar="DIR",
    help="Write Parquet to DIR/matches and DIR/terms. Without it, the database's matches are replaced.",
)
@click.option("--overwrite", is_flag=True, help="Replace an earlier run's Parquet.")
@click.option("--master", metavar="URL", help="Such as spark://host:7077. Default: local[*].")
@click.option("--conf", multiple=True, metavar="NAME=VALUE", help="A Spark setting. Repeat it for more.")
@method_option
@click.option(
    "--top",
    type=click.IntRange(min=0),
    metavar="N",
    help="At most this many cities each, as in `cities match`.",
)
@sets_option
@click.option("--mixed-keys", is_flag=True, help="Accept records that were made with several keys.")
@db_option
def spark(
    paths: Sequence[str],
    out: str | None,
    overwrite: bool,
    master: str | None,
    conf: Sequence[str],
    method: Method,
    top: int | None,
    sets: str,
    mixed_keys: bool,
    db: str | None,
) -> None:
    if find_spec("pyspark") is None:
        raise FootfallError('Spark is not installed. In the project\'s folder: pip install ".[spark]"')
    from analyzer.spark import job  # pyspark is optional

    chosen_sets = parse_sets(sets)
    if not out and (method != "ranked" or top is not None):
        raise FootfallError(
            "--method and --top need --out: the database keeps each visitor's three best cities"
        )
    if wrong := [setting for setting in conf if "=" not in setting]:
        raise FootfallError(f"--conf takes NAME=VALUE, not {wrong[0][:60]!r}")
    settings = {name: value for name, _, value in (setting.partition("=") for setting in conf)}

    with connect(db) as connection:
        opened = whole_catalogue(connection)
        travel_sites = scalar(connection, "SELECT travel_sites()")
        time_zone = scalar(connection, "SELECT local_zone()")
    with job.session(master, settings) as session:
        wishes = job.read_wishes(
            session,
            list(paths) or list(map(str, spool_paths([]))),
            chosen_sets,
            mixed_keys,
            travel_sites,
            time_zone,
        )
        if not (searches := wishes.count()):
            raise FootfallError(
                f"the files hold no searches in the sets {', '.join(chosen_sets)}. "
                "Travel searches are collected only with `--watch library,travel`"
            )
        if out:
            matches = job.matches(
                wishes, opened, method, cities_each(method, top, len(opened.catalogue.names))
            )
            job.write_parquet({"matches": matches, "terms": job.term_counts(wishes)}, out, overwrite)
            outcome = f"Wrote matches/ and terms/ in {out}."
        else:
            found = job.choices(wishes, opened, time_zone)
            with connect(db) as connection, sole_writer(connection):
                replace_matches(connection, found)
                visitors = scalar(connection, "SELECT count(DISTINCT visitor) FROM city_matches")
            outcome = f"Matched {visitors:,} visitors; `analyzer report cities` shows the totals."
    for note in [*opened.notes, f"Read {searches:,} searches. {outcome}"]:
        tell(note)
