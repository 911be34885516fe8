"""Reading one file of any kind into the cascade."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain

import msgspec

from collector.cascade.filters import Cascade
from collector.common.progress import ProgressBar
from collector.records.funnel import UNREADABLE
from collector.records.record import Record
from collector.sources.analytics.bigquery import is_event
from collector.sources.analytics.data_api import is_document
from collector.sources.inputs import Input
from collector.sources.logs.analytics import AnalyticsIntake
from collector.sources.logs.clock import Clock
from collector.sources.logs.fingerprint import Fingerprint, head_of
from collector.sources.logs.history import Entry
from collector.sources.logs.inputs import Damaged, chunks, opening, split_at
from collector.sources.logs.intake import Intake, Observer, RequestIntake
from collector.sources.logs.lines import BYTE_ORDER_MARK, LINES_SHOWN, Lines
from collector.sources.logs.options import Options
from collector.sources.logs.outcome import FileOutcome, Outcome
from collector.sources.logs.parser import MISFIT
from collector.sources.logs.recognise import (
    SENSORS,
    Unrecognised,
    format_name,
    parsers_for,
    sample_lines,
    show,
)
from collector.sources.sensors.connections import Connections
from collector.sources.sensors.recognise import OTHER_LOG, SensorLog, reading_order, sensor_log

# Identical lines have the same time, so they lie close together. This is some seconds of the busiest log.
_OVERLAP_BYTES = 1 << 20
MAX_DOCUMENT_BYTES = 256 << 20  # the Data API gives at most 250,000 rows at a time, a fifth of this


class LogReader:
    """Reads one of `shards` equal parts of every file."""

    def __init__(self, cascade: Cascade, options: Options, shard: int = 0, shards: int = 1) -> None:
        self.observer: Observer | None = None
        self.connections = Connections()
        self._cascade = cascade
        self._options = options
        self._shard = shard
        self._shards = shards
        self._clock = Clock(options.zone)

    def read(self, inputs: list[Input], bar: ProgressBar | None = None) -> Outcome:
        files = []
        for item in inputs:
            files.append(self.read_file(item, progress=bar.show if bar else None))
            if bar:
                bar.next_file()
        return Outcome(files, self._cascade.hosts.unnamed_proxy())

    def read_file(
        self,
        item: Input,
        resumes: Entry | None = None,
        content: Fingerprint | None = None,
        progress: Callable[[int], None] | None = None,
    ) -> FileOutcome:
        """`resumes` is the import whose lines to pass over. `content` is shown every byte."""
        cascade = self._cascade
        self._clock = Clock(self._options.zone)
        outcome = FileOutcome(item.name, item.named)
        pieces = chunks(item, progress)
        self._read_content(content.watch(pieces) if content else pieces, item, resumes, outcome)
        outcome.match_counts, outcome.hours_per_count = cascade.match_counts, cascade.hours_per_count
        cascade.match_counts, cascade.hours_per_count = {}, 1
        outcome.used_zone = self._clock.used_zone
        return outcome

    def _read_content(
        self, pieces: Iterator[bytes], item: Input, resumes: Entry | None, outcome: FileOutcome
    ) -> None:
        start, rest = opening(chunks(item) if resumes else pieces)
        outcome.head = head_of(start)
        sample = sample_lines(start)
        intake: Intake
        sensor_intake = None
        try:
            if start.startswith((b"\xff\xfe", b"\xfe\xff")):
                raise Unrecognised("it is UTF-16; save it as UTF-8")
            if sensor := _sensor_log(sample, self._options):
                if sensor.format == OTHER_LOG:
                    outcome.failure = "of Zeek's logs, only ssl, quic, http and conn are read"
                    outcome.is_other_file = True
                    return
                outcome.format, outcome.is_sensors = sensor.format, True
                from collector.sources.logs.sensors import SensorIntake  # it brings parts of the wire

                intake = sensor_intake = SensorIntake(self._cascade, sensor, self.connections, self.observer)
            elif self._may_be_analytics(start):
                intake = AnalyticsIntake(self._cascade, self._options.site)
                if is_document(unmarked := start.removeprefix(BYTE_ORDER_MARK)):
                    outcome.format = "ga4"
                    self._read_document(intake, _whole(unmarked, rest), outcome)
                    outcome.whole_lines = 0
                    return
                if self._options.log_format or any(map(is_event, sample)):
                    outcome.format = "ga4"
            if not outcome.format:
                intake = self._request_intake(sample, outcome)
            if resumes:
                known, rest = split_at(pieces, resumes.lines_end, _OVERLAP_BYTES)
                self._pass_over(intake, sample, known, resumes, outcome)
                start = b""
        except Damaged as error:
            outcome.failure = str(error)
            return
        except Unrecognised as error:
            outcome.failure, outcome.is_other_file = str(error), not item.named
            intake = _Refusal(self._cascade, "")
        self._read_lines(intake, chain([start], rest), outcome)
        if sensor_intake is not None:
            sensor_intake.finish()
            outcome.anomalies = sensor_intake.anomalies

    def _pass_over(
        self, intake: Intake, sample: list[bytes], known: bytes, resumes: Entry, outcome: FileOutcome
    ) -> None:
        """Reads the last known lines for nothing, so that a new line that is identical to one gets its number."""
        header = [line for line in sample if line.startswith(b"#")]
        lines = Lines(intake, self._shard, self._shards)
        with self._records_to(lambda _: None):
            lines.feed(b"\n".join([*header, resumes.fields_line.encode("latin-1"), known]))
        self._cascade.match_counts = {}
        intake.start_counting()
        outcome.known_lines, outcome.fields_line = resumes.lines, resumes.fields_line

    @contextmanager
    def _records_to(self, sink: Callable[[Record], None]) -> Iterator[None]:
        if recorder := self._cascade.recorder:
            usual, recorder.sink = recorder.sink, sink
        try:
            yield
        finally:
            if recorder:
                recorder.sink = usual

    def _last_line(self, lines: Lines, outcome: FileOutcome) -> None:
        """With no line end it may still be growing. It counts until a longer copy is imported."""
        records: list[Record] = []
        with self._records_to(records.append):
            lines.finish()
        outcome.open_ids = [record.id for record in records]
        if recorder := self._cascade.recorder:
            for record in records:
                recorder.sink(record)

    def _may_be_analytics(self, start: bytes) -> bool:
        if self._options.log_format:
            return format_name(self._options.log_format) == "ga4"
        return any(mark in start for mark in (b'"event_name"', b'Headers"', b'"analyticsData#'))

    def _request_intake(self, sample: list[bytes], outcome: FileOutcome) -> Intake:
        options = self._options
        lines = [line for line in sample if not line.startswith(b"#")]
        if not lines and not any(line.lower().startswith(b"#fields:") for line in sample):
            return _Refusal(self._cascade, "")  # an empty log has every format
        parsers = parsers_for(options.log_format, sample)
        outcome.format = parsers[0].name
        outcome.sample = show(lines[0]) if lines else ""
        intake = RequestIntake(self._cascade, options.site, parsers, self._clock)
        intake.observer = self.observer
        return intake

    def _read_lines(self, intake: Intake, pieces: Iterator[bytes], outcome: FileOutcome) -> None:
        lines = Lines(intake, self._shard, self._shards)
        lines.number = outcome.known_lines
        try:
            for piece in pieces:
                lines.feed(piece)
            outcome.whole_lines = lines.number
            self._last_line(lines, outcome)
        except Damaged as error:
            outcome.whole_lines = lines.number
            lines.finish(is_cut=True)
            outcome.failure = f"after line {lines.number:,}: {error}" if lines.number else str(error)
            outcome.is_other_file = False
        finally:
            intake.repeats.close()
        outcome.counts, outcome.sizes = list(lines.counts), list(lines.sizes)
        outcome.errors = lines.errors if outcome.format else {}
        outcome.blank, outcome.comments = lines.blank, lines.comments
        outcome.fields_line = lines.fields_line.decode("latin-1") or outcome.fields_line
        _add_counts(outcome, intake)

    def _read_document(self, intake: AnalyticsIntake, content: bytes, outcome: FileOutcome) -> None:
        try:
            document = msgspec.json.decode(content)
            if isinstance(document, list) and "event_name" in document[0]:
                self._read_lines(intake, (msgspec.json.encode(event) + b"\n" for event in document), outcome)
                return
            rows = intake.totals(document, self._options.day)
            for number, verdict in enumerate(rows if self._shard == 0 else (), 1):
                outcome.counts[verdict] += 1
                if verdict == UNREADABLE:
                    found = outcome.errors.setdefault(intake.error, [0])
                    found[0] += 1
                    found += [number] * (len(found) <= LINES_SHOWN)
        except Unrecognised as error:
            outcome.failure, outcome.is_other_file = str(error), not outcome.named
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            outcome.failure = f"it is no whole Analytics report: {error}"
        if outcome.readable:
            outcome.sizes = [len(content) * count // sum(outcome.counts) for count in outcome.counts]
        outcome.dimensions = sorted(intake.dimensions)
        _add_counts(outcome, intake)


def _sensor_log(sample: list[bytes], options: Options) -> SensorLog | None:
    if options.log_format and format_name(options.log_format) not in (*SENSORS, "json"):
        return None
    return sensor_log(sample)


def sensor_order(item: Input, options: Options) -> tuple[bool, int] | None:
    """Where a file belongs among sensors' logs, or None if it is surely none."""
    if item.size is None:
        return False, 0  # a pipe can be read only once
    sample = sample_lines(opening(chunks(item))[0])
    sensor = _sensor_log(sample, options)
    return reading_order(sensor, sample) if sensor else None


def _add_counts(outcome: FileOutcome, intake: Intake) -> None:
    activity = intake.activity
    outcome.hostless, outcome.host_assumed = (0, intake.hostless) if intake.site else (intake.hostless, 0)
    outcome.quarters = activity.quarters
    outcome.first_us, outcome.last_us = activity.first_us, activity.last_us


class _Refusal(Intake):
    """Counts the lines of a file whose format is unknown."""

    def line(self, data: bytes, text: str, start: int, end: int, is_whole: bool) -> int:
        return self.unreadable(MISFIT)


def _whole(start: bytes, rest: Iterator[bytes]) -> bytes:
    content = bytearray(start)
    for piece in rest:
        content += piece
        if len(content) > MAX_DOCUMENT_BYTES:
            raise Damaged(
                f"it is one JSON value of over {MAX_DOCUMENT_BYTES >> 20} MB; export it as JSON lines"
            )
    return bytes(content)
