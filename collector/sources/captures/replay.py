"""A replay: capture files through the engine and into the spool, on several processors if they are large."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from collector.cascade.filters import Cascade
from collector.cascade.match_counts import MatchCounts, merged_match_counts
from collector.cascade.privacy.key import load_key
from collector.cascade.recorder import Recorder
from collector.common.progress import ProgressBar
from collector.config import Config
from collector.records.funnel import Funnel
from collector.records.health import run_health
from collector.records.spool.writer import Spool
from collector.sources.captures.files import is_plain_capture, read_captures
from collector.sources.shards import read_shards, shard_count
from collector.wire.engine import Engine

BYTES_PER_SHARD = 128 << 20  # less is read before another process has started


@dataclass
class Replay:
    errors: list[str]
    funnel: Funnel
    acknowledged_bytes: int
    missed_bytes: int
    hellos: int
    hidden_hellos: int
    match_counts: MatchCounts
    hours_per_count: int
    records: int
    spool_bytes: int

    def add(self, shard: "Replay") -> None:
        # All meet the same damage, but one alone may fail to read, or find that the file has grown.
        self.errors += [error for error in shard.errors if error not in self.errors]
        ours, theirs = self.funnel, shard.funnel
        ours.counts = [sum(pair) for pair in zip(ours.counts, theirs.counts, strict=True)]
        ours.sizes = [sum(pair) for pair in zip(ours.sizes, theirs.sizes, strict=True)]
        ours.anomalies = dict(Counter(ours.anomalies) + Counter(theirs.anomalies))
        self.acknowledged_bytes += shard.acknowledged_bytes
        self.missed_bytes += shard.missed_bytes
        self.hellos += shard.hellos
        self.hidden_hellos += shard.hidden_hellos
        hours = max(self.hours_per_count, shard.hours_per_count)
        self.match_counts, self.hours_per_count = merged_match_counts(
            self.match_counts, shard.match_counts, hours
        )
        self.records += shard.records
        self.spool_bytes += shard.spool_bytes


def feed(files: list[Path], engine: Engine, shown: bool = True) -> list[str]:
    """Returns what was wrong with the files. One bad file does not stop the others."""
    with ProgressBar(files) as bar:
        errors = read_captures(files, engine, bar.show if shown else None)
    engine.finish()
    if unknown := engine.funnel().anomalies.get("unknown_link_type"):
        errors.append(
            f"{unknown:,} packets have a link type that cannot be read; capture on Ethernet or on `any`"
        )
    return errors


def replay(files: list[Path], config: Config, folder: Path, jobs: int | None) -> Replay:
    spool = Spool(folder)
    cascade = Cascade(config, Recorder(config, load_key(), "wire", config.name, spool.write))
    shards = 1  # a pipe can be read only once, and each process would decompress everything
    if all(map(is_plain_capture, files)):
        shards = shard_count(jobs, sum(file.stat().st_size for file in files) // BYTES_PER_SHARD)

    def read_shard(shard: int) -> Replay:
        engine = Engine(cascade, None, shard, shards)
        with spool:
            errors = feed(files, engine, shown=shard == 0)
        return Replay(
            errors,
            engine.funnel(),
            engine.acknowledged_bytes,
            engine.missed_bytes,
            engine.hellos,
            engine.hidden_hellos,
            cascade.match_counts,
            cascade.hours_per_count,
            spool.records,
            spool.bytes,
        )

    whole, *others = read_shards(read_shard, shards)
    for other in others:
        whole.add(other)
    if any(whole.funnel.counts):
        health = run_health(
            "replay", config.name, whole.funnel, whole.match_counts, whole.records, whole.spool_bytes
        )
        spool.write_health([health])
    return whole
