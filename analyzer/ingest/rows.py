"""Records as rows of PostgreSQL's binary COPY format, sorted into months. Compiled."""

from binascii import unhexlify
from datetime import UTC, datetime
from typing import Final, final

from librt.strings import BytesWriter, write_i16_be, write_i32_be, write_i64_be
from librt.vecs import vec
from msgspec.structs import astuple
from mypy_extensions import i16, i32, i64

from analyzer.reports.periods import next_month
from collector.records.record import FORMAT_VERSION, Record, upgrade_format_1

HEADER: Final = b"PGCOPY\n\xff\r\n\0" + bytes(8)
TRAILER: Final = b"\xff\xff"
EPOCH: Final = datetime(2000, 1, 1, tzinfo=UTC)  # PostgreSQL's
_astuple: Final = astuple
_unhexlify: Final = unhexlify
_YEARS: Final = range(1970, 2200)
# Names are keys of indexes, whose entries hold 2,700 bytes in all. Real ones are far shorter.
MAX_NAME_BYTES: Final = 255
MAX_ITEM_BYTES: Final = 1000
_MAX_TEXT_BYTES: Final = 1 << 20

# The text fields, each with its limit. A statement reads past all columns before those that it needs.
_TEXTS: Final = {
    **dict.fromkeys(
        ["source", "kind", "action", "set", "platform", "origin", "basis", "method", "group"], MAX_NAME_BYTES
    ),
    **dict.fromkeys(["item", "doi", "database"], MAX_ITEM_BYTES),
    **dict.fromkeys(
        ["title_id", "issn", "isbn", "rule", "content_type", "fetch_dest", "step", "product"], MAX_NAME_BYTES
    ),
    **dict.fromkeys(["url", "query", "referrer", "referrer_query"], _MAX_TEXT_BYTES),
    **dict.fromkeys(
        ["robot_kind", "robot_name", "campaign", "campaign_source", "campaign_medium"], MAX_NAME_BYTES
    ),
    **dict.fromkeys(["referrer_engine", "country", "province", "city"], MAX_NAME_BYTES),
}
_RENAMED: Final = {"set": "template_set", "group": "group_name"}
_DOI: Final = list(_TEXTS).index("doi")
# In the order in which `_write` gives them, and a new partition stores them. It leaves no gaps between numbers.
COLUMNS: Final = [
    *("time", "id", "visitor", "url_hash", "cookie", "client", "imported"),
    *("bytes", "bytes_up", "duration_ms", "large_transfers"),
    *("file", "count", "host_id", "agent_id", "status", "page_turn", "robot"),
    *(_RENAMED.get(name, name) for name in _TEXTS),
]


class BadRecord(Exception):
    """It decoded, but cannot be stored."""


class NewerRecord(Exception):
    """Its format is a later one than ours."""


def microseconds(time: datetime) -> i64:
    since = time - EPOCH
    days: i64 = since.days
    seconds: i64 = since.seconds
    fraction: i64 = since.microseconds
    return (days * 86400 + seconds) * 1_000_000 + fraction


@final
class Dictionary:
    """Numbers the texts that many events share. `new_rows` are for its table."""

    def __init__(self, known: dict[tuple[str | None, ...], int]) -> None:
        self.new_rows: list[tuple[object, ...]] = []
        self._numbers = known
        self._last = max(known.values(), default=0)

    def number(self, texts: tuple[str | None, ...]) -> i32:
        number = self._numbers.get(texts)
        if number is None:
            stored = tuple(text and cut(text, MAX_NAME_BYTES) for text in texts)
            if stored not in self._numbers:
                self._last += 1
                self._numbers[stored] = self._last
                self.new_rows.append((self._last, *stored))
            number = self._numbers[stored]
        return i32(number)


@final
class RowEncoder:
    """Encodes one file. Rows gather in `months`, under the first instant of theirs, until they are taken."""

    def __init__(self, file: int, oldest: datetime | None, hosts: Dictionary, agents: Dictionary) -> None:
        self.months: dict[datetime, BytesWriter] = {}
        self.keys: list[str] = []  # fingerprints, as they first appear
        self.records = 0
        self.too_old = 0
        self.latest: i64 = -(1 << 62)
        self._file: i32 = file
        self._hosts, self._agents = hosts, agents
        self._oldest: i64 = -(1 << 62) if oldest is None else microseconds(oldest)
        self._key: str | None = None
        self._month_start: i64 = 0
        self._month_end: i64 = 0
        self._rows = BytesWriter()
        self._width = i16(len(COLUMNS))
        self._places = vec[i64]([Record.__struct_fields__.index(name) for name in _TEXTS])
        self._limits = vec[i64](list(_TEXTS.values()))

    def add(self, records: list[Record]) -> None:
        for record in records:
            if record.v == 1:
                upgrade_format_1(record)
            elif record.v != FORMAT_VERSION:
                raise NewerRecord(record.v) if record.v > FORMAT_VERSION else BadRecord("`v` is no version")
            if record.key != self._key:
                self._key = record.key
                if record.key not in self.keys:
                    self.keys.append(record.key)
            try:
                time: i64 = microseconds(record.time)
            except TypeError:
                raise BadRecord("`time` has no offset from UTC") from None
            if time > self.latest:
                self.latest = time
            if time < self._oldest:
                self.too_old += 1
            else:
                if not self._month_start <= time < self._month_end:
                    self._turn_to(record.time)
                self._write(record, time)
            self.records += 1

    def _write(self, record: Record, time: i64) -> None:
        rows = self._rows
        write_i16_be(rows, self._width)
        write_i32_be(rows, 8)
        write_i64_be(rows, time)
        _hash(rows, record.id, 16)
        _hash(rows, record.visitor, 8)
        _hash(rows, record.url_hash, 8)
        _hash(rows, record.cookie, 8)
        _hash(rows, record.client, 8)
        _amount(rows, record.imported)
        _amount(rows, record.bytes)
        _amount(rows, record.bytes_up)
        _amount(rows, record.duration_ms)
        _amount(rows, record.large_transfers)
        _integer(rows, self._file)
        count = record.count
        if not 0 <= count < 0x8000_0000:
            raise BadRecord("`count` is out of range")
        _integer(rows, i32(count))
        _integer(rows, self._hosts.number((record.host,)))
        device, browser = record.device, record.browser
        if device is None and browser is None:
            write_i32_be(rows, -1)
        else:
            _integer(rows, self._agents.number((device, browser)))
        status = record.status
        if status is None:
            write_i32_be(rows, -1)
        elif 0 <= status <= 9999:
            write_i32_be(rows, 2)
            write_i16_be(rows, i16(status))
        else:
            raise BadRecord("`status` is out of range")
        _flag(rows, record.page_turn)
        _flag(rows, record.robot)
        values: tuple[str | None, ...] = _astuple(record)  # one call costs less than an attribute each
        places, limits = self._places, self._limits
        for column in range(i64(len(places))):
            text = values[places[column]]
            if column == _DOI and text is not None and text == record.item:
                text = None  # item_doi() gives it back
            _text(rows, text, limits[column])

    def _turn_to(self, time: datetime) -> None:
        if time.year not in _YEARS:
            raise BadRecord(f"`time` is in the year {time.year}")
        time = time.astimezone(UTC)
        start = datetime(time.year, time.month, 1, tzinfo=UTC)
        self._month_start = microseconds(start)
        self._month_end = microseconds(next_month(start))
        if start not in self.months:
            self.months[start] = BytesWriter()
        self._rows = self.months[start]


def _integer(rows: BytesWriter, value: i32) -> None:
    write_i32_be(rows, 4)
    write_i32_be(rows, value)


def _flag(rows: BytesWriter, value: bool) -> None:
    write_i32_be(rows, 1)
    rows.append(1 if value else 0)


def _hash(rows: BytesWriter, digits: str | None, size: i32) -> None:
    if digits is None:
        write_i32_be(rows, -1)
        return
    try:
        raw = _unhexlify(digits)
    except ValueError:
        raw = b""
    if len(raw) != size:
        raise BadRecord(f"a hash is not {size * 2} hexadecimal digits")
    write_i32_be(rows, size)
    rows.write(raw)


def _text(rows: BytesWriter, text: str | None, limit: i64) -> None:
    if text is None:
        write_i32_be(rows, -1)
        return
    raw = text.encode()
    if len(raw) > limit:
        raw = cut(text, limit).encode()
    write_i32_be(rows, i32(len(raw)))
    rows.write(raw)


def cut(text: str, limit_bytes: int) -> str:
    """Text past its limit is cut, so that one odd URL does not cost its whole file."""
    return text.encode()[:limit_bytes].decode("utf-8", "ignore")


def _amount(rows: BytesWriter, amount: int | None) -> None:
    """An amount that no transfer reaches is a server's false claim, and is stored as unknown."""
    if amount is None or not 0 <= amount < 0x1000_0000_0000_0000:
        write_i32_be(rows, -1)
    else:
        write_i32_be(rows, 8)
        write_i64_be(rows, amount)
