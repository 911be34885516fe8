"""Finding the messages in one direction of a connection: HTTP/1.x heads (RFC 9112, 6), or the start of TLS.

Content tells which direction is the client's; ports and handshakes can mislead. Each byte is scanned a bounded
number of times, however the sender splits it.
"""

from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from collector.wire.http.bodies import BODY_IN_DOUBT, HEAD, LOST, MESSAGE, OPAQUE, TLS, BodyParser
from collector.wire.http.events import Request, Response
from collector.wire.http.forms import MAX_FORM_BYTES
from collector.wire.http.head import (
    BAD_LENGTH,
    INCOMPLETE,
    NO_CONTENT,
    NOT_HTTP,
    NOT_MODIFIED,
    SWITCHING_PROTOCOLS,
    Head,
    could_start_request,
    could_start_response,
)
from collector.wire.http.pairing import UNKNOWN_SIDE, Pairing
from collector.wire.octets import CR, LF, be16, could_be, line_end
from collector.wire.packet import NO_SEQUENCE
from collector.wire.stats import Stats
from collector.wire.tcp.reassembly import NEVER, NOWHERE
from collector.wire.tls.client import ClientParser
from collector.wire.tls.hello import Hello, could_start_hello

MAX_HEAD_BYTES: Final = 128 << 10  # servers refuse at 8 to 64 KB
PROXY_2_SIGNATURE: Final = b"\0\r\nQUIT\n"  # after two blank lines
PROXY_2_HEADER_BYTES: Final = 12  # from that signature on; the last two give the length of the rest
HTTP2_PREFACE: Final = b"PRI * HTTP/2.0"
PLAUSIBLE_START: Final = 32  # after this many bytes, only a line's end can change what a head looks like


def could_start_message(data: bytes, at: i64, end: i64) -> bool:
    return (
        could_start_hello(data, at, end)
        or could_start_request(data, at, end)
        or could_start_response(data, at, end)
    )


@final
@mypyc_attr(acyclic=True)
class MessageParser(BodyParser):
    def __init__(self, pairing: Pairing, stats: Stats, head: Head, side: i64) -> None:
        """`head` is scratch space, which all parsers use in turn."""
        super().__init__(pairing, stats)
        self._head = head
        self._side = side
        self._first_line_read = False
        self._head_lost = False
        self._message_place: i64 = 0  # these three are of the message's first byte
        self._message_time: i64 = 0
        self._message_acknowledged: i64 = NO_SEQUENCE
        self._tls: ClientParser | None = None
        self._hello: Hello | None = None
        self._doubted: Response | None = None

    def consume(self, data: bytes, at: i64, end: i64) -> None:
        state = self._state
        if state == MESSAGE:
            self._start_message(data, at, end)
        elif state == LOST:
            self._search(data, at, end)
        elif state == HEAD:
            self._continue_head(data, at, end)
        elif state == TLS and self._tls is not None:
            self.position += self._tls.read(data, at, end)
            self._follow_tls(self._tls)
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
            if self._pairing.client == self._side or (
                self._pairing.client == UNKNOWN_SIDE and self._pairing.responses
            ):
                self._mark_lost_request()
        elif state == BODY_IN_DOUBT:
            place = self.position
            self._settle_doubt(False)
            if self.position == place:
                self.gap()
            return
        self._cut_short()
        if self._state != OPAQUE:
            self._lose_track()

    def reads_whole_segments(self) -> bool:
        """Outside plain HTTP, a message is looked for only where a segment starts."""
        pairing = self._pairing
        return self._state != LOST or not (pairing.client == UNKNOWN_SIDE or pairing.encrypted)

    def _mark_lost_request(self) -> None:
        request = Request(self.position, NO_SEQUENCE, self._message_time, self.stats.clock)
        request.lost = True
        self._pairing.add_request(request)

    def close(self) -> None:
        if self.paused:
            self.resume()
        self.flush()
        # A TLS client whose every byte was read has lost nothing. One more may be an unseen FIN.
        if self._tls is None or self._tls.name is None or self.origin + self.size() > self.position + 1:
            self._cut_short()

    def take_hello(self) -> Hello | None:
        """The hello that this direction has sent, once."""
        hello, self._hello = self._hello, None
        return hello

    def sent_encrypted_request(self) -> bool:
        return self._tls is not None and self._tls.sent_request

    def may_be_encrypted_request(self, size: i64) -> bool:
        return self._tls is not None and self._tls.may_be_request(size)

    def _cut_short(self) -> None:
        """Makes what it can of a message whose rest will not come."""
        if self._state == HEAD:
            text = self._take_buffer()
            head = self._head
            head.read(text, 0, len(text))
            if head.has_first_line:
                self.stats.anomaly("http_head_cut")
                self._message(head, False)
            else:
                self._head_lost = True
        elif self._state == TLS and self._tls is not None:
            self._tls.cut_short()
            self._follow_tls(self._tls)
        elif self._form_request is not None:
            self._take_buffer()  # half a form could give half a search
            self._end_body()

    def _search(self, data: bytes, at: i64, end: i64) -> None:
        pairing = self._pairing
        found: i64 = -1
        if pairing.upgraded or (pairing.encrypted and not pairing.requests):
            self._state = OPAQUE
            return
        if could_start_message(data, at, end) or (
            self.position == self.origin and (data[at] == CR or could_be(data, at, end, b"PROXY "))
        ):
            found = at
        elif pairing.client == self._side:  # a pipelined request follows a blank line
            found = data.find(b"\r\n\r\n", at, end - 1)
            found = found + 4 if found >= 0 else -1
            if found >= 0 and not could_start_request(data, found, end):
                self.position += found - at
                return
        elif pairing.may_answer(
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
            self._state = TLS  # also after an upgrade (RFC 2817)
            self._tls = ClientParser(self.stats)
            return
        if self._pairing.upgraded:
            self._state = OPAQUE
            return
        head = self._head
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
        if self._pairing.client != UNKNOWN_SIDE or end - at < PROXY_2_HEADER_BYTES:
            return 0
        if could_be(data, at, end, b"PROXY "):
            return line_end(data, at, end) - at
        if could_be(data, at, end, PROXY_2_SIGNATURE):
            return PROXY_2_HEADER_BYTES + be16(data, at + PROXY_2_HEADER_BYTES - 2)
        return 0

    def _not_http(self, data: bytes, at: i64, end: i64) -> None:
        if end - at >= len(HTTP2_PREFACE) and could_be(data, at, end, HTTP2_PREFACE):
            self.stats.anomaly("http2_cleartext")
            self._pairing.upgraded = True
        elif (
            self._pairing.client != UNKNOWN_SIDE
            and self._pairing.tunnel is None
            and not self._pairing.encrypted
            and not self._after_gap
        ):
            self.stats.anomaly("http_malformed")
        self._lose_track()

    def _continue_head(self, data: bytes, at: i64, end: i64) -> None:
        stop = self._blank_line_end(data, at, end)
        size_before = self.position - self._message_place
        buffer = self._keep(data, at, end if stop < 0 else stop)
        head = self._head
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
            self.stats.anomaly("http_head_too_long")
            self.gap()

    def _follow_tls(self, tls: ClientParser) -> None:
        pairing, name = self._pairing, tls.name
        if tls.failed:
            self._lose_track()
        elif name is not None:
            if not pairing.encrypted:
                pairing.encrypted = True
                pairing.client = self._side
                self._hello = Hello("tls", name, self._side, self._message_place, self._message_time, b"")
            if tls.sent_request or pairing.client != self._side:
                self._state = OPAQUE

    def _message(self, head: Head, whole: bool) -> None:
        pairing = self._pairing
        client = 1 - self._side if head.status else self._side
        if pairing.client == UNKNOWN_SIDE:
            pairing.client = client
        self._chunked = head.chunked
        self._remaining = head.length
        if pairing.client != client:
            self.stats.anomaly("http_malformed")
            self._lose_track()
        elif head.status:
            self._response(head, whole)
        else:
            self._request(head, whole)

    def _request(self, head: Head, whole: bool) -> None:
        pairing = self._pairing
        request = Request(
            self._message_place, self._message_acknowledged, self._message_time, self.stats.clock
        )
        request.after_gap = self._after_gap
        self._after_gap = False
        request.is_head = head.method_is(b"HEAD ")
        request.is_connect = head.method_is(b"CONNECT ")
        pairing.on_request_head(request, head, whole)
        if whole and request.form_field and (head.chunked or 0 < head.length <= MAX_FORM_BYTES):
            self._form_request = request
        else:
            pairing.client_position = self.position + max(head.length, i64(0))
            pairing.add_request(request)
        if whole and (head.chunked or head.length > 0 or head.length == BAD_LENGTH):
            self._start_body()
        else:
            self._state = MESSAGE

    def _response(self, head: Head, whole: bool) -> None:
        pairing = self._pairing
        status = head.status
        self._state = MESSAGE
        if status < 200 and status != SWITCHING_PROTOCOLS:
            return
        response = Response(
            self._message_place, self._message_acknowledged, self._message_time, self.stats.clock, status
        )
        response.after_gap = self._after_gap
        response.after_lost_head = self._head_lost
        self._after_gap = self._head_lost = False
        if response.after_gap or pairing.wants_details():
            response.content_type = head.value(head.content_type)
            response.length = -1 if head.chunked else max(head.length, i64(-1))
        pairing.add_response(response)
        if status == SWITCHING_PROTOCOLS:
            self._state = OPAQUE
        elif whole and status != NO_CONTENT and status != NOT_MODIFIED and (head.chunked or head.length != 0):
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
