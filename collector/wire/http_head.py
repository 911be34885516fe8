"""Reading an HTTP/1.x head where it lies (RFC 9112). Only places are noted; a value is copied when asked for."""

from typing import Final, final

from mypy_extensions import i64

from collector.wire.octets import CR, LF, SPACE, could_be, line_end, starts_folded

INCOMPLETE: Final = -1
NOT_HTTP: Final = -2
ABSENT: Final = -1
UNKNOWN_LENGTH: Final = -1
BAD_LENGTH: Final = -2
MAX_METHOD_BYTES: Final = 24
MAX_LENGTH_DIGITS: Final = 15
# Where the framing is lost, these start a request whatever follows. Others need a path after them.
COMMON_METHODS: Final = [
    b"GET ",
    b"POST ",
    b"HEAD ",
    b"PUT ",
    b"CONNECT ",
    b"OPTIONS ",
    b"DELETE ",
    b"PATCH ",
    b"PROPFIND ",
]


def could_start_response(data: bytes, at: i64, end: i64) -> bool:
    return could_be(data, at, end, b"HTTP/1.")


def could_start_request(data: bytes, at: i64, end: i64) -> bool:
    if 67 <= data[at] <= 80:  # C to P
        for method in COMMON_METHODS:
            if could_be(data, at, end, method):
                return True
    start = at
    while at < end and at - start < MAX_METHOD_BYTES and (65 <= data[at] <= 90 or i64(data[at]) in (45, 95)):
        at += 1
    return at - start >= 3 and at + 2 <= end and could_be(data, at, end, b" /")


def _number(data: bytes, at: i64, end: i64) -> i64:
    value: i64 = 0
    start = at
    while at < end and 48 <= data[at] <= 57 and at - start < MAX_LENGTH_DIGITS:
        value = value * 10 + i64(data[at]) - 48
        at += 1
    return value if at > start and (at == end or data[at] < 48) else i64(BAD_LENGTH)


def _past_blanks(data: bytes, at: i64, end: i64) -> i64:
    while at < end and (data[at] == SPACE or data[at] == 9):
        at += 1
    return at


@final
class Head:
    """One object reads every head in turn."""

    def __init__(self) -> None:
        self.data = b""
        self.start: i64 = 0
        self.end: i64 = 0
        self.has_first_line = False
        self.status: i64 = 0  # 0 for a request
        self.method_end: i64 = 0
        self.target_end: i64 = 0
        self.length: i64 = UNKNOWN_LENGTH
        self.chunked = False
        self.host: i64 = ABSENT  # each of these is where the header's value starts
        self.content_type: i64 = ABSENT
        self.agent: i64 = ABSENT
        self.cookies: i64 = ABSENT
        self.referrer: i64 = ABSENT
        self.forwarded_for: list[i64] | None = None

    def read(self, data: bytes, start: i64, end: i64) -> i64:
        """The index past the head, NOT_HTTP, or INCOMPLETE with its whole lines read."""
        self.data = data
        self.start = start
        self.end = end
        self.has_first_line = self.chunked = False
        self.length = UNKNOWN_LENGTH
        self.host = self.content_type = self.agent = self.cookies = self.referrer = ABSENT
        self.forwarded_for = None
        stop = line_end(data, start, end)
        if not self._first_line(data, start, stop, stop < end):
            return NOT_HTTP
        self.has_first_line = stop < end
        while stop + 1 < end:
            at = stop + 1
            first: i64 = data[at]
            if first == LF:
                return at + 1
            if first == CR and at + 1 < end and data[at + 1] == LF:
                return at + 2
            stop = line_end(data, at, end)
            if stop < end:
                self._header(first | 32, data, at, stop)
        return INCOMPLETE

    def _first_line(self, data: bytes, start: i64, stop: i64, whole: bool) -> bool:
        if could_start_response(data, start, stop):
            if not whole:
                return True
            at = _past_blanks(data, start + 8, stop)
            self.status = _number(data, at, min(at + 3, stop))
            return 100 <= self.status <= 999
        self.status = 0
        at = start
        while at < stop and (97 <= data[at] | 32 <= 122 or data[at] == 45 or data[at] == 95):
            at += 1
        if at == start or at - start > MAX_METHOD_BYTES or (at < stop and data[at] != SPACE):
            return False
        if not whole:
            return True
        while stop > at and data[stop - 1] <= SPACE:
            stop -= 1
        self.method_end = at
        self.target_end = stop - 9
        return self.target_end > at + 1 and could_be(data, self.target_end, stop, b" HTTP/1.")

    def _header(self, letter: i64, data: bytes, at: i64, stop: i64) -> None:
        if letter == 99:  # c
            if starts_folded(data, at, stop, b"content-length:"):
                self.length = _number(data, _past_blanks(data, at + 15, stop), stop)
            elif starts_folded(data, at, stop, b"content-type:"):
                self.content_type = at + 13
            elif starts_folded(data, at, stop, b"cookie:"):
                self.cookies = at + 7
        elif letter == 104:  # h
            if self.host == ABSENT and starts_folded(data, at, stop, b"host:"):
                self.host = at + 5
        elif letter == 117:  # u
            if starts_folded(data, at, stop, b"user-agent:"):
                self.agent = at + 11
        elif letter == 114:  # r
            if starts_folded(data, at, stop, b"referer:"):
                self.referrer = at + 8
        elif letter == 116:  # t
            if starts_folded(data, at, stop, b"transfer-encoding:"):
                self.chunked = self.value(at + 18).lower().endswith(b"chunked")
        elif letter == 120 and starts_folded(data, at, stop, b"x-forwarded-for:"):
            if self.forwarded_for is None:
                self.forwarded_for = []
            self.forwarded_for.append(at + 16)

    def value(self, at: i64) -> bytes:
        if at == ABSENT:
            return b""
        data = self.data
        stop = line_end(data, at, self.end)
        at = _past_blanks(data, at, stop)
        if at + 1 >= stop and (at == stop or data[at] == CR):
            folded = _past_blanks(data, stop + 1, self.end)  # onto the next line (RFC 9112, 5.2)
            if folded > stop + 1 and line_end(data, folded, self.end) < self.end:
                at, stop = folded, line_end(data, folded, self.end)
        while stop > at and data[stop - 1] <= SPACE:
            stop -= 1
        return data[at:stop]

    def method_is(self, method_and_space: bytes) -> bool:
        return could_be(self.data, self.start, self.end, method_and_space)

    def method(self) -> str:
        return self.data[self.start : self.method_end].decode("ascii")

    def has_plain_target(self) -> bool:
        return self.data[self.method_end + 1] == 47  # a slash

    def target(self) -> bytes:
        return self.data[_past_blanks(self.data, self.method_end, self.target_end) : self.target_end]
