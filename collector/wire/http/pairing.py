"""Pairing the responses of one connection with its requests.

While nothing is lost, order decides. Around a gap the acknowledgement numbers do: a response acknowledges the
request that it answers, and a request acknowledges only responses to earlier ones. Numbers that never move, as
in generated captures, tell nothing, and then times stand in.
"""

from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from collector.records.funnel import KEPT
from collector.wire.flows import Flow
from collector.wire.http.events import MESSAGE_OVERHEAD, HttpListener, Request, Response
from collector.wire.http.head import REQUEST_TIMEOUT, SWITCHING_PROTOCOLS, Head
from collector.wire.packet import HTTPS_PORT, NO_SEQUENCE, SEQUENCE_MASK, ahead
from collector.wire.stats import SECOND, UNDECIDED, Stats
from collector.wire.tcp.reassembly import FAR, NEVER

MAX_WAITING: Final = 256  # messages of one kind; pipelining clients send a few dozen at most
ANSWER_TIMEOUT: Final = 300 * SECOND  # as long as browsers wait
DOUBT_TIMEOUT: Final = 5 * SECOND
UNKNOWN_SIDE: Final = -1
STATUS_LINE_BYTES: Final = 12  # both at least
REQUEST_LINE_BYTES: Final = 14
INTERIM_BYTES: Final = 32  # a shorter gap can have held only a 100 Continue
HTTP_ON_HTTPS_PORT: Final = "http_on_https_port"  # an anomaly, on which live capture acts
BAD_REQUEST: Final = 400  # what a TLS server says to plain HTTP


def _lacks(acknowledged: i64, place: i64) -> bool:
    """Whether a sender surely had not yet received the byte at that place."""
    return acknowledged != NO_SEQUENCE and -FAR < ahead(acknowledged, place) <= 0


def _has(acknowledged: i64, place: i64) -> bool:
    return acknowledged > 0 and 0 < ahead(acknowledged, place) < FAR


def _surely_before(response: Response, request: Request) -> bool:
    """Whether the client had the status line when it sent the request, and the server does not deny it."""
    return _has(request.acknowledged, response.place + STATUS_LINE_BYTES) and not _has(
        response.acknowledged, request.place
    )


def _is_far(acknowledged: i64, place: i64) -> bool:
    """Generators write 0 or 1 for no acknowledgement."""
    return acknowledged > 1 and not -FAR < ahead(acknowledged, place) < FAR


def _too_late(request: Request, response: Response) -> bool:
    """By their times. Equal ones leave it to order, unless a response is known to be lost."""
    return request.time > response.time or (request.time == response.time and not response.after_lost_head)


@final
@mypyc_attr(acyclic=True)
class Pairing:
    """What the two directions of a connection share."""

    def __init__(self, flow: Flow, listener: HttpListener, stats: Stats) -> None:
        # Every packet with data asks these two. The list of responses would be one more wait for memory.
        self.has_responses = False
        self.encrypted = False
        self._flow = flow
        self._listener = listener
        self._stats = stats
        self.client: i64 = UNKNOWN_SIDE
        self.client_position: i64 = 0  # how far its stream has been read
        self._server_acknowledges = False  # any of that stream; known only once a response has had to wait
        self.requests: list[Request] = []
        self.responses: list[Response] = []
        self.tunnel: Request | None = None
        self.upgraded = False

    def on_request_head(self, request: Request, head: Head, whole: bool) -> None:
        self._listener.on_request_head(request, head, self._flow, self.client, whole)

    def on_client_progress(self, position: i64, acknowledged: bool) -> None:
        """A waiting response may be paired once more of the client's stream is read, or acknowledged."""
        self.client_position = position
        self._server_acknowledges = acknowledged
        self.pair(False)

    def add_request(self, request: Request) -> None:
        if not request.lost:
            if request.is_connect:
                self.tunnel = request
            if request.site is not None or not self.holds_record():
                self._flow.verdict = request.verdict if request.site is None else UNDECIDED
        elif self.requests:
            request.acknowledged = self.requests[-1].acknowledged
        self.requests.append(request)
        self._stats.buffered_bytes += request.held
        if len(self.requests) > MAX_WAITING:
            self._unanswered()
        self.pair(False)

    def add_response(self, response: Response) -> None:
        response.early = not self.requests
        self.responses.append(response)
        self.has_responses = True
        self._stats.buffered_bytes += MESSAGE_OVERHEAD + len(response.content_type)
        self.pair(len(self.responses) > MAX_WAITING)
        if len(self.responses) > MAX_WAITING:
            self._unasked()

    def wants_details(self) -> bool:
        """Whether the next response may be one that somebody reads."""
        return len(self.requests) != 1 or len(self.responses) > 0 or self.requests[0].hit is not None

    def holds_record(self) -> bool:
        for request in self.requests:  # noqa: SIM110 - a generator would be an object
            if request.site is not None:
                return True
        return False

    def pair(self, now: bool) -> None:
        """`now` says to decide on what is known, as no more may come."""
        while self.requests and self.responses:
            request, response = self.requests[0], self.responses[0]
            # A server sends 408 unasked when it closes an idle connection (RFC 9110, 15.5.9).
            if (
                request.after_gap
                or response.after_gap
                or response.early
                or response.status == REQUEST_TIMEOUT
            ):
                lacks = _lacks(response.acknowledged, request.place)
                if (
                    _surely_before(response, request)
                    or (lacks and (self._server_acknowledges or response.status == REQUEST_TIMEOUT))
                    or self._is_from_earlier_connection(response, request)
                ):
                    self._unasked()
                    continue
                if lacks and not now:
                    return
            if response.after_gap:
                if self._is_body_of_lost_head(response):
                    self._unanswered()
                    self._unasked()
                    continue
                skipped = self._lost_responses(response, now)
                if skipped < 0:
                    return
                for _ in range(skipped):
                    self._unanswered()
                if not self.requests:
                    return
            if response.status == SWITCHING_PROTOCOLS:  # not sooner, as its request may come after it
                self.upgraded = True
            response.request = self.requests.pop(0)
            self._report(response.request, self._take_response())

    def _is_from_earlier_connection(self, response: Response, request: Request) -> bool:
        return (
            self._flow.first(self.client) != NO_SEQUENCE
            and _is_far(response.acknowledged, request.place)
            and _is_far(request.acknowledged, response.place)
        )

    def _is_body_of_lost_head(self, response: Response) -> bool:
        """Whether the one request that the server had was already answered in the gap."""
        request = self.requests[0]
        next_place = self.requests[1].place if len(self.requests) > 1 else self.client_position
        return (
            response.after_lost_head
            and not request.lost
            and request.acknowledged > 1
            and _lacks(request.acknowledged, response.place - INTERIM_BYTES)
            and _has(response.acknowledged, request.place)
            and _lacks(response.acknowledged, next_place)
        )

    def may_answer(self, index: i64, acknowledged: i64) -> bool:
        """Whether a segment with that number may hold the response to that waiting request."""
        return index < len(self.requests) and (
            acknowledged <= 1 or _has(acknowledged, self.requests[index].place)
        )

    def _lost_responses(self, response: Response, now: bool) -> i64:
        """How many waiting requests were answered in the gap before this response; -1 if it is too soon to say."""
        requests = self.requests
        if requests[0].acknowledged == response.place & SEQUENCE_MASK:
            return 0
        if self.client_position < NEVER and _has(
            response.acknowledged, self.client_position + REQUEST_LINE_BYTES
        ):
            # The server had a request that is still on its way to us, or lost. This may well be the answer to it.
            if not now:
                return -1
            if requests[-1].acknowledged > 1 and _lacks(requests[-1].acknowledged, response.place - 1):
                return len(requests)
        numbered = _has(response.acknowledged, requests[0].place)
        end: i64 = 1
        while end < len(requests) and not (
            _lacks(response.acknowledged, requests[end].place)
            or _has(requests[end].acknowledged, response.place)
            if numbered
            else _too_late(requests[end], response)
        ):
            end += 1
        # The last requests that it can answer were sent together, with the same bytes in hand.
        start = end - 1
        while start and requests[start - 1].acknowledged == requests[start].acknowledged:
            start -= 1
        if end - start == 1 or requests[start].acknowledged == response.place & SEQUENCE_MASK:
            return start
        # Of pipelined requests, the responses that did come belong to the last ones.
        came: i64 = 0
        for later in self.responses:
            if (came and later.after_gap) or (
                end < len(requests)
                and _has(later.acknowledged, requests[end].place)
                and not _has(requests[end].acknowledged, later.place)
            ):
                now = True
                break
            came += 1
        most = end - start - (1 if response.after_lost_head and not start else 0)
        return end - max(min(came, most), i64(1)) if now or came >= most else -1

    def _take_response(self) -> Response:
        response = self.responses.pop(0)
        self.has_responses = len(self.responses) > 0
        self._stats.buffered_bytes -= MESSAGE_OVERHEAD + len(response.content_type)
        return response

    def _report(self, request: Request, response: Response | None) -> None:
        self._stats.buffered_bytes -= request.held
        if request.lost:
            return
        if (
            request.site is not None
            and response is not None
            and self._flow.port(1 - self.client) == HTTPS_PORT
            and not request.is_connect
            and response.status != BAD_REQUEST
        ):
            self._stats.anomaly(HTTP_ON_HTTPS_PORT)
        verdict = self._listener.on_exchange(request, response)
        # With no response there are no packets of its own, so it takes none from a request that was kept.
        if not self.encrypted and (response is not None or self._flow.verdict != KEPT):
            self._flow.verdict = verdict

    def _unanswered(self) -> None:
        if not self.requests[0].lost:
            self._stats.anomaly("http_no_response")
        self._report(self.requests.pop(0), None)

    def _unasked(self) -> None:
        self._stats.anomaly("http_no_request")
        response = self._take_response()
        if self.responses and response.after_gap:
            self.responses[0].after_gap = True

    def tick(self) -> None:
        clock = self._stats.clock
        if self.responses:
            self.pair(clock - self.responses[0].seen_at > DOUBT_TIMEOUT)
        while self.requests and clock - self.requests[0].seen_at > ANSWER_TIMEOUT:
            self._unanswered()
        while self.responses and clock - self.responses[0].seen_at > ANSWER_TIMEOUT:
            self._unasked()

    def close(self) -> None:
        self.pair(True)
        while self.requests:
            self._unanswered()
        while self.responses:
            self._unasked()
