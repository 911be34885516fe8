"""Zeek's ssl, quic, http and conn logs, as TSV or JSON. A log is told by its fields, whatever the file's name."""

import re
from collections.abc import Collection
from typing import Annotated
from urllib.parse import quote_from_bytes

import msgspec

from collector.sources.sensors.events import Count, Event, Exchange, Name, Port, Totals, time_us, unescaped

LOGS = ("ssl", "quic", "http", "conn")
_UID = re.compile(rb'"uid"\s*:\s*"([^"]*)')
_FORWARDED_FOR = "X-FORWARDED-FOR -> "
# In ssl_history: the server's certificate, end of hello, and change of cipher. QUIC shows none of them,
# and Zeek, which sees only its hellos, never calls it established.
_SERVER_WENT_ON = frozenset("xni")
_URL_PUNCTUATION = "/?:@!$&'()*+,;=[]"
# No parameter starts so: "salt & pepper", "R&D", "AT&T".
_TYPED_AMPERSAND = re.compile(r"&(?=\+|%20|[A-Z]{1,2}(?:[+&]|%20|$))")
_ENDS = {name: f"id.{name}" for name in ("orig_h", "orig_p", "resp_h", "resp_p")}


class Line(msgspec.Struct, gc=False, rename=_ENDS | {"path": "_path"}):
    """The fields that are used, of all four logs."""

    ts: float | str
    uid: str
    orig_h: str
    orig_p: Port
    resp_h: str
    resp_p: Port
    path: str | None = None  # where several logs share a file
    server_name: str | None = None
    established: bool | None = None
    last_alert: str | None = None
    ssl_history: str | None = None  # since Zeek 4.1
    cipher: str | None = None  # the server's choice
    client_initial_dcid: str | None = None
    trans_depth: Count | None = None
    method: str = ""
    host: str | None = None
    uri: str | None = None
    referrer: str = ""
    user_agent: str | None = None
    status_code: Count = 0
    response_body_len: Count | None = None
    proxied: list[str] = []
    resp_mime_types: list[str] = []
    call_id: str | None = None  # sip.log has it, and many of http.log's fields
    conn_state: str | None = None
    proto: str = "tcp"
    duration: Annotated[float, msgspec.Meta(ge=0, le=1e9)] | None = None
    orig_bytes: Count | None = None
    resp_bytes: Count | None = None
    missed_bytes: Count = 0
    resp_pkts: Count | None = None
    orig_ip_bytes: Count | None = None
    resp_ip_bytes: Count | None = None


_FIELDS = {field.encode_name for field in msgspec.structs.fields(Line)}
_decode = msgspec.json.Decoder(Line).decode


def log_with(fields: Collection[str]) -> str:
    """Which of the four logs has these fields, or ""."""
    if "conn_state" in fields:
        return "conn"
    if "client_initial_dcid" in fields:
        return "quic"
    if "server_name" in fields or "established" in fields:
        return "ssl"
    is_http = "uri" in fields or "tags" in fields
    return "http" if is_http and "trans_depth" in fields and "call_id" not in fields else ""


def _event(line: Line) -> Event | None:
    if line.path is not None and line.path not in LOGS:
        return None
    start = (time_us(line.ts), line.uid, line.orig_h, line.orig_p, line.resp_h, line.resp_p)
    if line.conn_state is not None:
        if line.proto not in ("tcp", "udp"):
            return None
        down = _size(line.resp_bytes, line.resp_ip_bytes, line.missed_bytes) if line.resp_pkts != 0 else None
        up = _size(line.orig_bytes, line.orig_ip_bytes, line.missed_bytes)
        duration = None if line.duration is None else round(line.duration * 1000)
        return Totals(*start, up, down, duration, line.proto == "tcp")
    if line.server_name is not None or line.established is not None or line.client_initial_dcid is not None:
        went_on = line.cipher if line.ssl_history is None else _SERVER_WENT_ON.intersection(line.ssl_history)
        was_answered = bool(line.last_alert or went_on)
        return Name(*start, unescaped(line.server_name or ""), line.established is False and was_answered)
    if line.trans_depth is None or line.uri is None or line.call_id is not None:
        return None
    # Zeek tells the type from the content, and calls styles and many scripts plain text.
    content_type = next((name for name in line.resp_mime_types if name != "text/plain"), "")
    forwarded = [
        text.removeprefix(_FORWARDED_FOR) for text in line.proxied if text.startswith(_FORWARDED_FOR)
    ]
    return Exchange(
        *start,
        line.trans_depth,
        unescaped(line.host or ""),
        line.method,
        _escaped_again(line.uri),
        unescaped(line.user_agent or ""),
        unescaped(line.referrer),
        unescaped(",".join(forwarded)),
        line.status_code,
        content_type,
        line.response_body_len,
    )


def _size(by_sequence: int | None, seen: int | None, missed: int) -> int | None:
    """Zeek takes TCP's sizes from sequence numbers, which a stray packet can put gigabytes off."""
    return by_sequence if by_sequence is None or seen is None else min(by_sequence, seen + missed)


class ZeekJson:
    def event(self, line: bytes) -> Event | None:
        try:
            return _event(_decode(line))
        except msgspec.ValidationError:
            entry = msgspec.json.decode(line, type=dict)
        # With Log::default_scope_sep = "_", as for Elasticsearch.
        entry = {key.replace("id_", "id.", 1) if key[3:] in _ENDS else key: entry[key] for key in entry}
        if entry.get("_path", LOGS[0]) not in LOGS or ("ts" in entry and not log_with(entry)):
            return None
        return _event(msgspec.convert({key: entry[key] for key in entry if entry[key] is not None}, Line))

    def connection(self, line: bytes) -> bytes:
        found = _UID.search(line)
        return found[1] if found else b""

    def directive(self, line: bytes) -> None:
        pass


class ZeekTsv:
    """Joined files have a header each, so any directive may come again."""

    def __init__(self) -> None:
        self.path = ""
        self.fields: list[str] = []
        self._separator = "\t"
        self._marks = {"#set_separator": ",", "#empty_field": "(empty)", "#unset_field": "-"}
        self._used: list[tuple[str, int]] = []
        self._uid = 0

    def directive(self, line: bytes) -> None:
        text = line.decode("utf-8", "replace")
        name, *values = text.split(self._separator)
        if text.startswith("#separator "):
            self._separator = unescaped(text.partition(" ")[2]).decode("latin-1") or "\t"
        elif name in self._marks and values:
            self._marks[name] = values[0]
        elif name == "#path" and values:
            self.path = values[0]
        elif name == "#fields":
            self.fields = [
                value.replace("id_", "id.", 1) if value[3:] in _ENDS else value for value in values
            ]
            used = [(field, at) for at, field in enumerate(self.fields) if field in _FIELDS]
            self._used = used if log_with(self.fields) else []
            self._uid = dict(used).get("uid", 0)

    def event(self, line: bytes) -> Event | None:
        cells = line.decode("utf-8", "backslashreplace").split(self._separator)
        if len(cells) != len(self.fields):
            raise ValueError
        if not self._used:
            return None
        absent = (self._marks["#unset_field"], self._marks["#empty_field"])
        entry: dict[str, object] = {field: cells[at] for field, at in self._used if cells[at] not in absent}
        if "established" in entry:
            entry["established"] = entry["established"] == "T"
        for field in ("proxied", "resp_mime_types"):
            if field in entry:
                entry[field] = str(entry[field]).split(self._marks["#set_separator"])
        return _event(msgspec.convert(entry, Line, strict=False))

    def connection(self, line: bytes) -> bytes:
        cells = line.split(self._separator.encode(), self._uid + 1)
        return cells[self._uid] if len(cells) > self._uid else b""


def _escaped_again(uri: str) -> bytes:
    """Zeek has undone the %-escapes."""
    path, mark, query = quote_from_bytes(unescaped(uri), _URL_PUNCTUATION).partition("?")
    return (path + mark + _TYPED_AMPERSAND.sub("%26", query)).encode()
