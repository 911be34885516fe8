"""Lines of text, split by a layout. Only the places of the fields are noted; no object is made until asked for."""

import re
from typing import Final, final

from mypy_extensions import i64

from collector.common.characters import BACKSLASH, COMMA, DIGIT_0, DIGIT_9, HYPHEN, QUOTE, SPACE
from collector.sources.logs import fields
from collector.sources.logs.clock import UNREADABLE_TIME, Clock, least_width
from collector.sources.logs.layouts import UNIVERSAL, Layout, Piece
from collector.sources.logs.parser import CUT_OFF, MISFIT, SOUND, Parser
from collector.template.urls import unescape

# Apache and nginx write these. "\t" and "\n" stay, because EZproxy writes the login AD\tom as it is.
BACKSLASHED: Final = re.compile(rb'\\(?:x([0-9A-Fa-f]{2})|u00([0-7][0-9A-Fa-f])|(["\\]))')
NUMBERS: Final = (fields.STATUS, fields.SIZE, fields.DURATION_MS)
WITH_SPACES: Final = (
    fields.REQUEST,
    fields.AGENT,
    fields.COOKIES,
    fields.GROUPS,
    fields.FORWARDED,
    fields.TIME,
    fields.LOGIN,
)
# EZproxy writes nothing for these where it has no value, so a line may end before them.
OPTIONAL: Final = (
    fields.IGNORED,
    fields.GROUPS,
    fields.LOGIN,
    fields.SESSION,
    fields.COOKIES,
    fields.ONE_COOKIE,
    fields.FORWARDED,
)
MOST_SPACES_IN_PATH: Final = 30
LONGEST_TUNNEL_MS: Final = 30 * 86_400_000


def _unbackslashed(found: re.Match[bytes]) -> bytes:
    return found[3] or bytes.fromhex((found[1] or found[2]).decode())


@final
class Step:
    """One field of the layout, and where it stands in the present line."""

    def __init__(self, piece: Piece, following: Piece | None, padded: bool) -> None:
        self.after: bytes = piece.after.encode()
        # As numbers too, which compiled code tests without a call.
        self.after_size: i64 = len(self.after)
        self.stop_byte: i64 = self.after[0] if self.after else 0
        self.stop: str = self.after[:1].decode("latin-1")
        self.quoted = self.stop == '"'
        self.may_be_missing = piece.field in OPTIONAL and not piece.after.strip()
        self.is_list: bool = piece.field in (fields.CLIENT, fields.FORWARDED)
        self.is_header: bool = piece.field not in (fields.REQUEST, fields.TARGET, fields.REFERRER)
        self.decoded: bool = piece.decoded
        self.dash_for_no_query: bool = piece.dash_for_no_query
        self.is_number: bool = piece.field in NUMBERS
        self.takes_spaces: bool = piece.field in WITH_SPACES or piece.decoded
        self.blank_after: bool = not piece.after.strip()
        self.is_last = following is None
        self.before_number = following is not None and following.field in NUMBERS and not padded
        self.least_width: i64 = least_width(piece.detail) if piece.field == fields.TIME else 0
        self.inner_stops: i64 = 2 if piece.field == fields.REQUEST and piece.after == " " else 0
        self.detail: bytes = piece.detail.encode()
        self.start: i64 = 0
        self.end: i64 = 0


class LayoutParser(Parser):
    def __init__(self, name: str, layout: Layout) -> None:
        super().__init__(name)
        pieces = layout.pieces
        self.padded: bool = layout.dialect == "squid"  # any field may be widened with spaces, on either side
        self.steps = [
            Step(piece, pieces[at + 1] if at + 1 < len(pieces) else None, self.padded)
            for at, piece in enumerate(pieces)
        ]
        self.by_field: list[Step | None] = [None] * fields.FIELD_COUNT
        for at in sorted(range(len(pieces)), key=lambda at: (pieces[at].rank, at), reverse=True):
            self.by_field[pieces[at].field] = self.steps[at]
        self.knows_agent = self.by_field[fields.AGENT] is not None
        self.data = b""
        self._cookies = [
            self.steps[at] for at, piece in enumerate(pieces) if piece.field == fields.ONE_COOKIE
        ]
        times = [at for at, piece in enumerate(pieces) if piece.field == fields.TIME]
        self._times = [self.steps[at] for at in times]
        self._pattern = b" ".join([step.detail for step in self._times])
        self._zone = b"Z" if pieces[times[0]].rank == UNIVERSAL and b"%z" not in self._pattern else b""
        self._pattern += b"%z" if self._zone else b""
        self._last_time = b""
        self._last_time_us: i64 = -1

    def raw(self, step: Step | None) -> bytes:
        if (
            step is None
            or step.start == step.end
            or (step.end - step.start == 1 and self.data[step.start] == HYPHEN)
        ):
            return b""
        return self.data[step.start : step.end]

    def time_us(self, clock: Clock) -> i64:
        if len(self._times) == 1 and not self._zone:
            text = self.raw(self._times[0])
        else:
            text = b" ".join([self.raw(step) for step in self._times]) + self._zone
        if text != self._last_time:
            self._last_time = text
            self._last_time_us = clock.microseconds(self._pattern, text)
        return self._last_time_us

    def cookies(self) -> bytes:
        cookies = self.field(fields.COOKIES)
        for step in self._cookies:
            cookies += b";" + step.detail + b"=" + self.raw(step)
        return cookies


@final
class TextParser(LayoutParser):
    """The formats of Apache, EZproxy, nginx and Squid: each field ends where the text after it begins."""

    def __init__(self, name: str, layout: Layout) -> None:
        super().__init__(name, layout)
        self._before: bytes = layout.before.encode()
        self._open_ended: bool = layout.open_ended
        self._dated_at_end: bool = layout.dated_at_end
        self._spaced_path = any(step.decoded and step.stop == " " for step in self.steps)
        self._last_needed = self.steps[0]
        for step in self.steps:
            if not step.may_be_missing:
                self._last_needed = step

    def split(self, data: bytes, text: str, start: i64, end: i64) -> str:
        self.data = data
        error = self._split(data, text, start, end, 0)
        if self._spaced_path:
            # Only the fields after a path tell how many of the spaces are its own.
            for spaces in range(i64(1), MOST_SPACES_IN_PATH):
                if not error and self._fits_after_path(text):
                    return SOUND
                error = self._split(data, text, start, end, spaces)
            return MISFIT
        return error

    def _split(self, data: bytes, text: str, start: i64, end: i64, spaces_in_path: i64) -> str:
        if not _stands_at(data, start, end, self._before):
            return MISFIT
        at = start + len(self._before)
        may_end = False
        for step in self.steps:
            while self.padded and at < end and data[at] == SPACE:
                at += 1
            step.start = at
            may_end = may_end or step is self._last_needed
            if step.is_number:
                at = _number_end(data, at, end)
                if at == step.start:
                    return CUT_OFF if at == end else MISFIT
            elif step.after_size:
                skipped = spaces_in_path if step.decoded else step.inner_stops
                at = _field_end(step, data, text, at + step.least_width, end, skipped)
                if at < 0 and may_end and step.blank_after:
                    at = end
                elif at < 0 and may_end and _ends_with(data, end, step.after.rstrip()):
                    step.end, at = max(step.start, end - len(step.after.rstrip())), end
                    continue
                elif at < 0:
                    return CUT_OFF if step.is_last or step.quoted else MISFIT
            else:
                space: i64 = -1 if step.takes_spaces else text.find(" ", at, end)
                at = end if space < 0 else space
            step.end = at
            while self.padded and step.is_number and step.stop != " " and at < end and data[at] == SPACE:
                at += 1
            if at == end and may_end and step.blank_after:
                continue
            if step.is_number and not _is_followed(step, data, at, end):
                return CUT_OFF if at == end else MISFIT
            at += step.after_size
        if at < end and not (self._open_ended and data[at] <= SPACE):
            return MISFIT
        # A login may hold spaces, so it would swallow the fields of a longer format.
        login = self.by_field[fields.LOGIN]
        if login is not None and login.end - login.start > 2 and _stands_at(data, login.start, end, b"- "):
            return MISFIT
        return SOUND

    def _fits_after_path(self, text: str) -> bool:
        """Whether the status has its three digits, and no field has a space that it could not have."""
        status = self.by_field[fields.STATUS]
        if status is not None and status.end - status.start != 3:
            return False
        for step in self.steps:
            if not step.takes_spaces and not step.quoted and text.find(" ", step.start, step.end) >= 0:
                return False
        return True

    def time_us(self, clock: Clock) -> i64:
        time_us = super().time_us(clock)
        # A tunnel may stay open for hours, and the visit began when it opened.
        if self._dated_at_end and time_us != UNREADABLE_TIME and self.field(fields.METHOD) == b"CONNECT":
            lasted_ms = self.number(fields.DURATION_MS)
            if 0 < lasted_ms <= LONGEST_TUNNEL_MS:
                return time_us - lasted_ms * 1000
        return time_us

    def field(self, field: i64) -> bytes:
        step = self.by_field[field]
        value = self.raw(step)
        if step is not None and len(value):
            if self.padded:
                value = value.rstrip()
                if value == b"-":
                    return b""
                if field == fields.LOGIN or field == fields.AGENT:
                    value = unescape(value)
            if BACKSLASH in value:
                value = BACKSLASHED.sub(_unbackslashed, value)
            if step.dash_for_no_query and b"?" not in value:
                value = value.removesuffix(b"-")
        return value


def _stands_at(data: bytes, at: i64, end: i64, wanted: bytes) -> bool:
    size: i64 = len(wanted)
    if at + size > end:
        return False
    index: i64 = 0
    while index < size and data[at + index] == wanted[index]:
        index += 1
    return index == size


def _is_followed(step: Step, data: bytes, at: i64, end: i64) -> bool:
    """Whether the text that follows the field in the layout stands there. Most often that is one byte."""
    if step.after_size == 1:
        return at < end and i64(data[at]) == step.stop_byte
    return _stands_at(data, at, end, step.after)


def _ends_with(data: bytes, end: i64, wanted: bytes) -> bool:
    return end >= len(wanted) and _stands_at(data, end - len(wanted), end, wanted)


def _starts_number(data: bytes, at: i64, end: i64) -> bool:
    return at < end and (DIGIT_0 <= data[at] <= DIGIT_9 or data[at] == HYPHEN)


def _number_end(data: bytes, at: i64, end: i64) -> i64:
    if at < end and data[at] == HYPHEN:
        at += 1
    while at < end and DIGIT_0 <= data[at] <= DIGIT_9:
        at += 1
    return at


def _field_end(step: Step, data: bytes, text: str, at: i64, end: i64, to_skip: i64) -> i64:
    """-1 if it has none. EZproxy does not escape a quote in a URL, so what follows the field must fit too."""
    while at < end:
        if i64(data[at]) != step.stop_byte:
            at = text.find(step.stop, at, end)
            if at < 0:
                break
        following = at + step.after_size
        if to_skip:
            to_skip -= 1
        elif (
            _is_followed(step, data, at, end)
            and not (step.quoted and _is_escaped(data, step.start, at))
            and not (step.before_number and not _starts_number(data, following, end))
            and not (step.is_last and following < end and data[following] > SPACE)
            and not (step.is_list and step.stop_byte == SPACE and data[at - 1] == COMMA)
        ):
            return at
        elif (
            step.quoted and step.is_header and _stands_at(data, at, end, b'" ') and data[at - 1] != BACKSLASH
        ):
            break  # the field has ended, and what follows is not this format's
        at += 1
    return -1


def _is_escaped(data: bytes, start: i64, at: i64) -> bool:
    first = at
    while first > start and data[first - 1] == BACKSLASH:
        first -= 1
    return (at - first) & 1 == 1


@final
class W3cParser(LayoutParser):
    """The W3C extended format: tabs or spaces part the values, and any may stand in quotes."""

    def __init__(self, layout: Layout) -> None:
        super().__init__("w3c", layout)
        self._is_cloudfront: bool = layout.dialect == "cloudfront"

    def split(self, data: bytes, text: str, start: i64, end: i64) -> str:
        self.data = data
        separator = "\t" if text.find("\t", start, end) >= 0 else " "
        at = start
        for step in self.steps:
            while at < end and data[at] == SPACE:
                at += 1
            if at >= end:
                return CUT_OFF
            close: i64 = text.find('"' + separator, at + 1, end) if data[at] == QUOTE else -1
            if close < 0 and data[at] == QUOTE and data[end - 1] == QUOTE and end - 1 > at:
                close = end - 1
            if close >= 0:
                step.start, step.end = at + 1, close
                at = close + 2
            else:
                close = text.find(separator, at, end)
                step.start, step.end = at, end if close < 0 else close
                at = step.end + 1
        return SOUND if at >= end else MISFIT

    def field(self, field: i64) -> bytes:
        value = self.raw(self.by_field[field])
        if not value:
            return value
        if self._is_cloudfront and 37 in value:  # it escapes what the client had escaped already
            value = value.replace(b"%25", b"%")
            return unescape(value) if field == fields.AGENT or field == fields.COOKIES else value
        if field == fields.AGENT and SPACE not in value:  # IIS writes a space as a plus
            return value.replace(b"+", b" ")
        return value.replace(b";+", b"; ") if field == fields.COOKIES else value
