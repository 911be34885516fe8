"""Finding the messages in one direction of a connection: HTTP/1.x heads (RFC 9112, 6) and a TLS hello.

Content tells which direction is the client's; ports and handshakes can mislead. Each byte is scanned a bounded
number of times, however the sender splits it.
"""

from typing import Final, final

from librt.strings import BytesWriter
from mypy_extensions import i64, mypyc_attr

from collector.template.urls import hex_digit
from collector.wire.dialogue import UNKNOWN_SIDE, Dialogue
from collector.wire.forms import MAX_FORM_BYTES, form_field
from collector.wire.http_head import (
    BAD_LENGTH,
    INCOMPLETE,
    NOT_HTTP,
    Head,
    could_start_request,
    could_start_response,
)
from collector.wire.messages import Request, Response
from collector.wire.octets import CR, LF, could_be, line_end
from collector.wire.packet import NO_SEQUENCE
from collector.wire.stream import NEVER, NOWHERE, Stream
from collector.wire.tls import MAX_HELLO_BYTES, could_start_hello, handshake_of, server_name

MAX_HEAD_BYTES: Final = 128 << 10  # servers refuse at 8 to 64 KB
MAX_CHUNK_BYTES: Final = 1 << 40
PLAUSIBLE_START: Final = 32  # after this many bytes, only a line's end can change what a head looks like

# What the byte at `position` is
MESSAGE: Final = 0  # the first of a message
HEAD: Final = 1  # one more of a head that came in pieces
HELLO: Final = 2
FORM: Final = 3  # part of a body that is being kept for one field
CHUNK_SIZE: Final = 4
CHUNK_EXTENSION: Final = 5
TRAILERS: Final = 6
BODY_IN_DOUBT: Final = 7  # a body, unless the response's request, not seen yet, was a HEAD
LOST: Final = 8  # unknown: look for the next message
OPAQUE: Final = 9  # nothing more to read, ever


def could_start_message(data: bytes, at: i64, end: i64) -> bool:
    return (
        could_start_hello(data, at, end)
        or could_start_request(data, at, end)
        or could_start_response(data, at, end)
    )


@final
@mypyc_attr(acyclic=True)
class Framer(Stream):
    def __init__(self, dialogue: Dialogue, side: i64) -> None:
        super().__init__(dialogue.outlet.tally)
        self._dialogue = dialogue
        self._side = side
        self._state: i64 = MESSAGE
        self._buffer: BytesWriter | None = None
        self._line_length: i64 = 0  # of the unfinished line, less carriage returns
        self._first_line_read = False
        self._after_gap = False
        self._head_lost = False
        self._message_place: i64 = 0  # these three are of the message's first byte
        self._message_time: i64 = 0
        self._message_acknowledged: i64 = NO_SEQUENCE
        self._chunked = False
        self._remaining: i64 = 0  # of the body or chunk
        self._chunk_digits: i64 = 0
        self._form_request: Request | None = None
        self._doubted: Response | None = None

    def consume(self, data: bytes, at: i64, end: i64) -> None:
        state = self._state
        if state == MESSAGE:
            self._start_message(data, at, end)
        elif state == LOST:
            self._search(data, at, end)
        elif state == HEAD:
            self._continue_head(data, at, end)
        elif state == HELLO:
            self._continue_hello(data, at, end)
        elif state == CHUNK_SIZE:
            self._chunk_size(data, at, end)
        elif state == CHUNK_EXTENSION:
            stop = line_end(data, at, end)
            self.position += min(stop + 1, end) - at
            if stop < end:
                self._start_chunk()
        elif state == TRAILERS:
            stop = self._blank_line_end(data, at, end)
            self.position += (end if stop < 0 else stop) - at
            if stop >= 0:
                self._end_body()
        elif state == FORM:
            self._continue_form(data, at, end)
        elif state == BODY_IN_DOUBT:
            self._settle_doubt(could_start_response(data, at, end))
        else:
            self.position = NEVER

    def gap(self) -> None:
        state = self._state
        if self.paused:  # the request never came, and what follows looks like the next response
            self.paused = False
            self._state = MESSAGE
            return
        if state == MESSAGE and self.position != NOWHERE:
            self._head_lost = True
            if self._dialogue.client == self._side or (
                self._dialogue.client == UNKNOWN_SIDE and self._dialogue.responses
            ):
                self._mark_lost_request()
        elif state == BODY_IN_DOUBT:
            place = self.position
            self._settle_doubt(False)
            if self.position == place:
                self.gap()
            return
        self.cut_short()
        if self._state != OPAQUE:
            self._lose_track()

    def _mark_lost_request(self) -> None:
        request = Request(self.position, NO_SEQUENCE, self.tally.clock)
        request.lost = True
        self._dialogue.add_request(request)

    def cut_short(self) -> None:
        """Makes what it can of a message whose rest will not come."""
        if self._state == HEAD:
            text = self._take_buffer()
            head = self._dialogue.outlet.head
            head.read(text, 0, len(text))
            if head.has_first_line:
                self.tally.odd("http_head_cut")
                self._message(head, False)
            else:
                self._head_lost = True
        elif self._state == HELLO:
            self._take_buffer()
            self.tally.odd("hello_cut")
        elif self._form_request is not None:
            self._take_buffer()  # half a form could give half a search
            self._end_body()

    def _lose_track(self) -> None:
        self._state = LOST
        self._after_gap = True

    def _search(self, data: bytes, at: i64, end: i64) -> None:
        dialogue = self._dialogue
        found: i64 = -1
        if dialogue.upgraded or (dialogue.encrypted and not dialogue.requests):
            self._state = OPAQUE
            return
        if could_start_message(data, at, end):
            found = at
        elif dialogue.client == self._side:  # a pipelined request follows a blank line
            found = data.find(b"\r\n\r\n", at, end - 1)
            found = found + 4 if found >= 0 else -1
            if found >= 0 and not could_start_request(data, found, end):
                self.position += found - at
                return
        elif len(dialogue.requests) > 1:
            found = data.find(b"HTTP/1.", at, end)
        if found < 0:
            self.position += end - at
        else:
            self.position += found - at
            self._state = MESSAGE

    def _start_message(self, data: bytes, at: i64, end: i64) -> None:
        if data[at] == CR or data[at] == LF:  # RFC 9112, 2.2
            self.position += 1
            return
        if self._dialogue.upgraded:
            self._state = OPAQUE
            return
        self._message_place = self.position
        self._message_time = self.segment_time
        self._message_acknowledged = self.segment_acknowledged
        if could_start_hello(data, at, end):
            self._state = HELLO
            return
        head = self._dialogue.outlet.head
        stop = head.read(data, at, end)
        if stop == INCOMPLETE:
            self._state = HEAD
            self._line_length = 0
            self._first_line_read = False
        elif stop == NOT_HTTP:
            self._not_http(data, at, end)
            self.position += 1
        else:
            self.position += stop - at
            self._message(head, True)

    def _not_http(self, data: bytes, at: i64, end: i64) -> None:
        if end - at >= 14 and could_be(data, at, end, b"PRI * HTTP/2.0"):
            self.tally.odd("http2_cleartext")
            self._dialogue.upgraded = True
        elif (
            self._dialogue.client != UNKNOWN_SIDE
            and self._dialogue.tunnel is None
            and not self._dialogue.encrypted
            and not self._after_gap
        ):
            self.tally.odd("http_malformed")
        self._lose_track()

    def _keep(self, data: bytes, at: i64, end: i64) -> BytesWriter:
        buffer = self._buffer
        if buffer is None:
            buffer = self._buffer = BytesWriter()
        buffer.write(data[at:end])
        self.tally.buffered_bytes += end - at
        self.position += end - at
        return buffer

    def _take_buffer(self) -> bytes:
        text = b"" if self._buffer is None else self._buffer.getvalue()
        self._buffer = None
        self.tally.buffered_bytes -= len(text)
        return text

    def _blank_line_end(self, data: bytes, at: i64, end: i64) -> i64:
        while at < end:
            stop = line_end(data, at, end)
            if stop > at + 1 or (stop > at and data[at] != CR):
                self._line_length += stop - at
            if stop == end:
                break
            if self._line_length == 0:
                return stop + 1
            self._line_length = 0
            at = stop + 1
        return -1

    def _continue_head(self, data: bytes, at: i64, end: i64) -> None:
        stop = self._blank_line_end(data, at, end)
        size_before = self.position - self._message_place
        buffer = self._keep(data, at, end if stop < 0 else stop)
        head = self._dialogue.outlet.head
        if stop >= 0 or (
            not self._first_line_read and (size_before < PLAUSIBLE_START or line_end(data, at, end) < end)
        ):
            text = buffer.getvalue()
            outcome = head.read(text, 0, len(text))
            self._first_line_read = head.has_first_line
            if outcome >= 0:
                self._take_buffer()
                self._message(head, True)
                return
            if outcome == NOT_HTTP or stop >= 0:
                self._take_buffer()
                self._not_http(text, 0, len(text))
                # This segment may start the message that the earlier bytes only looked like.
                self.position = self._message_place + max(size_before, i64(1))
                return
        if len(buffer) > MAX_HEAD_BYTES:
            self.tally.odd("http_head_too_long")
            self.gap()

    def _continue_hello(self, data: bytes, at: i64, end: i64) -> None:
        records = self._keep(data, at, end).getvalue()
        plausible = could_start_hello(records, 0, len(records))
        name = server_name(handshake_of(records)) if plausible else None
        if name is not None:
            self._take_buffer()
            self._state = OPAQUE
            dialogue = self._dialogue
            if not dialogue.encrypted:
                dialogue.encrypted = True
                dialogue.client = self._side
                dialogue.visit = dialogue.outlet.hello(
                    "tls",
                    name,
                    dialogue.flow,
                    self._side,
                    self._message_place,
                    self._message_time,
                    b"",
                    dialogue.tunnel,
                )
        elif not plausible:
            self._take_buffer()
            self._lose_track()
        elif len(records) > MAX_HELLO_BYTES:
            self.gap()

    def _message(self, head: Head, whole: bool) -> None:
        dialogue = self._dialogue
        client = 1 - self._side if head.status else self._side
        if dialogue.client == UNKNOWN_SIDE:
            dialogue.client = client
        self._chunked = head.chunked
        self._remaining = head.length
        if dialogue.client != client:
            self.tally.odd("http_malformed")
            self._lose_track()
        elif head.status:
            self._response(head, whole)
        else:
            self._request(head, whole)

    def _request(self, head: Head, whole: bool) -> None:
        dialogue = self._dialogue
        request = Request(self._message_place, self._message_acknowledged, self.tally.clock)
        request.after_gap = self._after_gap
        self._after_gap = False
        request.is_head = head.method_is(b"HEAD ")
        request.is_connect = head.method_is(b"CONNECT ")
        dialogue.outlet.admit(request, dialogue.flow, self._side, self._message_time, whole)
        if whole and request.form_field and (head.chunked or 0 < head.length <= MAX_FORM_BYTES):
            self._form_request = request
        else:
            dialogue.client_position = self.position + max(head.length, i64(0))
            dialogue.add_request(request)
        if whole and (head.chunked or head.length > 0 or head.length == BAD_LENGTH):
            self._start_body()
        else:
            self._state = MESSAGE

    def _response(self, head: Head, whole: bool) -> None:
        dialogue = self._dialogue
        status = head.status
        self._state = MESSAGE
        if status < 200 and status != 101:
            return
        response = Response(self._message_place, self._message_acknowledged, self.tally.clock, status)
        response.after_gap = self._after_gap
        response.after_lost_head = self._head_lost
        self._after_gap = self._head_lost = False
        if dialogue.wants_details():
            response.content_type = head.value(head.content_type)
            response.length = -1 if head.chunked else max(head.length, i64(-1))
        dialogue.add_response(response)
        if status == 101:
            dialogue.upgraded = True
        elif whole and status != 204 and status != 304 and (head.chunked or head.length != 0):
            self._doubted = response
            self._state = BODY_IN_DOUBT
            if response.request is not None:
                self._settle_doubt(False)

    def _settle_doubt(self, response_follows: bool) -> None:
        response = self._doubted
        assert response is not None
        request = response.request
        known = request is not None and not request.lost
        if request is not None and (request.is_head or (request.is_connect and response.status < 300)):
            self._state = MESSAGE
        elif known or not response_follows:
            self._start_body()
        elif request is None:
            self.paused = True
        else:
            self._state = MESSAGE

    def resume(self) -> None:
        """Goes on if the request that it paused for has come."""
        if self._doubted is not None and self._doubted.request is not None:
            self.paused = False
            self.drain()

    def _start_body(self) -> None:
        if self._chunked:
            self._await_chunk()
        elif self._remaining == BAD_LENGTH:
            self.tally.odd("http_malformed")
            self._lose_track()
        elif self._remaining < 0:
            self._state = OPAQUE  # it ends with the connection
        else:
            self._pass_content()

    def _pass_content(self) -> None:
        if self._form_request is not None and self._remaining:
            self._state = FORM
            return
        self.position += self._remaining
        if self._chunked:
            self._await_chunk()
        else:
            self._end_body()

    def _continue_form(self, data: bytes, at: i64, end: i64) -> None:
        end = min(end, at + self._remaining)
        self._remaining -= end - at
        if len(self._keep(data, at, end)) > MAX_FORM_BYTES:
            self._take_buffer()
            self._release_form()
        self._pass_content()

    def _await_chunk(self) -> None:
        self._state = CHUNK_SIZE
        self._remaining = self._chunk_digits = 0

    def _chunk_size(self, data: bytes, at: i64, end: i64) -> None:
        while at < end:
            byte: i64 = data[at]
            digit = hex_digit(byte)
            if digit >= 0 and self._remaining < MAX_CHUNK_BYTES:
                self._remaining = self._remaining * 16 + digit
                self._chunk_digits += 1
            elif self._chunk_digits and (byte <= 32 or byte == 59):  # a line's end, blanks or a semicolon
                self._state = CHUNK_EXTENSION
                return
            elif byte != CR and byte != LF:  # those end the chunk before
                self.tally.odd("http_malformed")
                self.gap()
                return
            at += 1
            self.position += 1

    def _start_chunk(self) -> None:
        if self._remaining:
            self._pass_content()
        else:
            self._state = TRAILERS
            self._line_length = 0

    def _end_body(self) -> None:
        self._state = MESSAGE
        self._release_form()

    def _release_form(self) -> None:
        request = self._form_request
        if request is not None and request.hit is not None:
            self._form_request = None
            request.hit.form_value = form_field(self._take_buffer(), request.form_field)
            self._dialogue.client_position = self.position
            self._dialogue.add_request(request)
