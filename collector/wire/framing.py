"""Finding the messages in one direction of a connection: HTTP/1.x heads (RFC 9112, 6) and a TLS hello.

Content tells which direction is the client's; ports and handshakes can mislead. Each byte is scanned a bounded
number of times, however the sender splits it.
"""

from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from collector.wire.bodies import BODY_IN_DOUBT, HEAD, HELLO, LOST, MESSAGE, OPAQUE, BodyReader
from collector.wire.dialogue import UNKNOWN_SIDE, Dialogue
from collector.wire.forms import MAX_FORM_BYTES
from collector.wire.http_head import (
    BAD_LENGTH,
    INCOMPLETE,
    NOT_HTTP,
    Head,
    could_start_request,
    could_start_response,
)
from collector.wire.messages import Request, Response
from collector.wire.octets import CR, LF, be16, could_be, line_end
from collector.wire.packet import NO_SEQUENCE
from collector.wire.stream import NEVER, NOWHERE
from collector.wire.tls import MAX_HELLO_BYTES, could_start_hello, handshake_of, server_name

MAX_HEAD_BYTES: Final = 128 << 10  # servers refuse at 8 to 64 KB
PROXY_2_SIGNATURE: Final = b"\0\r\nQUIT\n"  # after two blank lines
# Each try reads all of a hello, so one that is long and in many pieces is tried only at every so many.
USUAL_HELLO_BYTES: Final = 4 << 10
EAGER_PIECES: Final = 32
PLAUSIBLE_START: Final = 32  # after this many bytes, only a line's end can change what a head looks like


def could_start_message(data: bytes, at: i64, end: i64) -> bool:
    return (
        could_start_hello(data, at, end)
        or could_start_request(data, at, end)
        or could_start_response(data, at, end)
    )


@final
@mypyc_attr(acyclic=True)
class Framer(BodyReader):
    def __init__(self, dialogue: Dialogue, side: i64) -> None:
        super().__init__(dialogue)
        self._side = side
        self._first_line_read = False
        self._head_lost = False
        self._message_place: i64 = 0  # these three are of the message's first byte
        self._message_time: i64 = 0
        self._message_acknowledged: i64 = NO_SEQUENCE
        self._hello_pieces: i64 = 0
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
        elif state == BODY_IN_DOUBT:
            self._settle_doubt(could_start_response(data, at, end))
        elif state == OPAQUE:
            self.position = NEVER
        else:
            self._continue_body(data, at, end)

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
        request = Request(self.position, NO_SEQUENCE, self._message_time, self.tally.clock)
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
            records = self._take_buffer()
            if records:
                self._try_hello(records)
            if self._state == HELLO:
                self.tally.odd("hello_cut")
        elif self._form_request is not None:
            self._take_buffer()  # half a form could give half a search
            self._end_body()

    def _search(self, data: bytes, at: i64, end: i64) -> None:
        dialogue = self._dialogue
        found: i64 = -1
        if dialogue.upgraded or (dialogue.encrypted and not dialogue.requests):
            self._state = OPAQUE
            return
        if could_start_message(data, at, end) or (
            self.position == self.origin and (data[at] == CR or could_be(data, at, end, b"PROXY "))
        ):
            found = at
        elif dialogue.client == self._side:  # a pipelined request follows a blank line
            found = data.find(b"\r\n\r\n", at, end - 1)
            found = found + 4 if found >= 0 else -1
            if found >= 0 and not could_start_request(data, found, end):
                self.position += found - at
                return
        elif dialogue.may_answer(
            1 if self._head_lost or self._doubted is None else 0, self.segment_acknowledged
        ):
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
        self._message_place = self.position
        self._message_time = self.segment_time
        self._message_acknowledged = self.segment_acknowledged
        if could_start_hello(data, at, end):
            self._state = HELLO  # also after an upgrade (RFC 2817)
            self._hello_pieces = 0
            return
        if self._dialogue.upgraded:
            self._state = OPAQUE
            return
        head = self._dialogue.outlet.head
        stop = head.read(data, at, end)
        if stop == INCOMPLETE:
            self._state = HEAD
            self._line_length = 0
            self._first_line_read = False
        elif stop == NOT_HTTP:
            prefix = self._proxy_header_bytes(data, at, end)
            if prefix:
                self.position += prefix
                return
            # Within one line the search is resumed only once, or a line could be scanned for each of its bytes.
            self.position += max(line_end(data, at, end) - at, i64(1)) if self._after_gap else i64(1)
            self._not_http(data, at, end)
        else:
            self.position += stop - at
            self._message(head, True)

    def _proxy_header_bytes(self, data: bytes, at: i64, end: i64) -> i64:
        """Of the PROXY protocol's header, which a load balancer sends whole before the client's bytes."""
        if self._dialogue.client != UNKNOWN_SIDE or end - at < 12:
            return 0
        if could_be(data, at, end, b"PROXY "):
            return line_end(data, at, end) - at
        return 12 + be16(data, at + 10) if could_be(data, at, end, PROXY_2_SIGNATURE) else i64(0)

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
        buffer = self._keep(data, at, end)
        self._hello_pieces += 1
        if (
            len(buffer) <= USUAL_HELLO_BYTES
            or self._hello_pieces < EAGER_PIECES
            or self._hello_pieces % EAGER_PIECES == 0
        ):
            self._try_hello(buffer.getvalue())
        if self._state == HELLO and len(buffer) > MAX_HELLO_BYTES:
            self.gap()

    def _try_hello(self, records: bytes) -> None:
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
        request = Request(
            self._message_place, self._message_acknowledged, self._message_time, self.tally.clock
        )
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
        response = Response(
            self._message_place, self._message_acknowledged, self._message_time, self.tally.clock, status
        )
        response.after_gap = self._after_gap
        response.after_lost_head = self._head_lost
        self._after_gap = self._head_lost = False
        if response.after_gap or dialogue.wants_details():
            response.content_type = head.value(head.content_type)
            response.length = -1 if head.chunked else max(head.length, i64(-1))
        dialogue.add_response(response)
        if status == 101:
            self._state = OPAQUE
        elif whole and status != 204 and status != 304 and (head.chunked or head.length != 0):
            self._doubted = response
            self._state = BODY_IN_DOUBT
            if response.request is not None and not response.request.lost:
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
