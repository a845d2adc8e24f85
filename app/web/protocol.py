"""uvicorn's fast HTTP protocol, with what it lacks.

It would wait for ever for a request's head of any length, queue any number of pipelined requests, keep an answer for
ever for a client that does not read, and lose the body of a request that offers an upgrade. This subclass relies on
uvicorn's internals, so pyproject.toml bounds its version.
"""

import asyncio
from functools import partial
from http import HTTPStatus
from typing import Any, ClassVar

import httptools
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.flow_control import FlowControl
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from app.web.errors import error_json
from app.web.scheduling import STATE_KEY, Connection

#: The parser's own.
LONGEST_URL = (64 << 10) - 1
#: The part before the query. Unescaping a long one, or looking for it among the static files, takes up to 100 ms.
LONGEST_PATH = 1024
#: Checked after each read from the socket, so a head that ends within that read may be longer.
LONGEST_HEAD = 128 << 10
#: Trailers count too. A short header takes twenty times its length in memory.
MOST_HEADERS = 500
#: Seconds from a connection's start, or its last answer, in which the next head must arrive whole.
SLOWEST_HEAD = 60
#: Seconds that a client may leave its answer unread, and the bytes that all such clients may leave.
LONGEST_STALL = 30
MOST_UNREAD = 64 << 20
#: The requests that may wait behind another on one connection, and the bytes that may come while they do. It closes
#: after those, which tells the client to send the rest again (RFC 9112, 9.3.2).
MOST_PIPELINED, _LONGEST_PIPELINE = 32, 64 << 10
#: Pieces of a body in one read, past which the next read waits for a turn of the loop.
_MANY_PIECES = 1000


class _PastLimit(Exception):
    """Stops the parser."""


async def _when_client_reads(flow: FlowControl, app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """An answer that was made before the last one is read would be held outside every limit."""
    if flow.write_paused:
        await flow.drain()
    await app(scope, receive, send)


class BoundedProtocol(HttpToolsProtocol):
    url = b""
    #: The request that is being answered, while `cycle` is a later one in the pipeline.
    _running: RequestResponseCycle | None = None
    _pipelined_bytes = 0
    #: All that still comes is thrown away.
    _is_full = False
    #: Bytes since the end of the last head or piece of body. Trailers count too.
    _pending = 0
    #: The connections whose clients are not reading, the oldest first, each with the timer that will drop it.
    _stalled: ClassVar[dict[asyncio.Transport, asyncio.TimerHandle]] = {}

    def __init__(self, *arguments: Any, **options: Any) -> None:
        # A read may hold 40,000 chunks of one byte, so the parser collects them without a call into Python for each.
        self._pieces: list[bytes] = []
        self.on_body = self._pieces.append  # type: ignore[method-assign, assignment]
        super().__init__(*arguments, **options)

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.app = partial(_when_client_reads, self.flow, self.app)
        self.app_state = {**self.app_state, STATE_KEY: Connection()}  # which uvicorn copies into each request's scope
        self._idle_since = self.loop.time()
        self._idle_timer = self.loop.call_later(SLOWEST_HEAD, self._drop_if_idle)

    def _drop_if_idle(self) -> None:
        """uvicorn's own timer starts only after an answer, and any byte that arrives stops it."""
        if self.cycle and not self.cycle.response_complete:
            self._idle_since = self.loop.time()
        if (left := self._idle_since + SLOWEST_HEAD - self.loop.time()) > 0:
            self._idle_timer = self.loop.call_later(left, self._drop_if_idle)
        else:
            self.transport.abort()

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._pipelined_bytes = self._pipelined_bytes + len(data) if self.pipeline else 0
        if self._pipelined_bytes > _LONGEST_PIPELINE:
            self._end_pipeline()
        if not self._is_full:
            self._parse(data)
        if self.pipeline or self._is_full:
            self.flow.resume_reading()  # only a read shows that the client has left

    def _end_pipeline(self) -> None:
        """The connection closes after the last request that has arrived whole."""
        if self.cycle.more_body and self._running:
            self.pipeline.popleft()
            self.cycle = self.pipeline[0][0] if self.pipeline else self._running
        self._is_full, self.cycle.keep_alive = True, False

    def _parse(self, data: bytes) -> None:
        self._pending += len(data)
        while data:
            try:
                self.parser.feed_data(data)
                self._pass_body_on()
                break
            except httptools.HttpParserError:
                return None if self._is_full else self.send_400_response("invalid")
            except httptools.HttpParserUpgrade as offer:
                if self.parser.get_method() == b"CONNECT":
                    return self.send_400_response("invalid")
                # The parser stops after the head of a request that offers HTTP/2, as curl's and Java's do.
                data = self._head_without_upgrade() + data[offer.args[0] :]
                self.parser = httptools.HttpRequestParser(self)
        if self._pending > LONGEST_HEAD and not self.transport.is_closing():
            self.send_400_response("")

    def _head_without_upgrade(self) -> bytes:
        line = b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, self.parser.get_http_version().encode())
        return b"\r\n".join([line, *(b"%s: %s" % it for it in self.headers if it[0] != b"upgrade"), b"", b""])

    def on_message_begin(self) -> None:
        if len(self.pipeline) >= MOST_PIPELINED:
            self._end_pipeline()
            raise _PastLimit
        super().on_message_begin()

    def on_header(self, name: bytes, value: bytes) -> None:
        super().on_header(name, value)
        if len(self.headers) > MOST_HEADERS:
            raise _PastLimit

    def on_headers_complete(self) -> None:
        if self._path_is_too_long():
            raise _PastLimit
        self._pending = 0
        if not self.pipeline:
            self._running = self.cycle
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def _path_is_too_long(self) -> bool:
        return len(self.url) > LONGEST_PATH and b"?" not in self.url[: LONGEST_PATH + 1]

    def on_message_complete(self) -> None:
        self._pass_body_on()
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def _pass_body_on(self) -> None:
        if not self._pieces:
            return
        self._pending = 0
        super().on_body(b"".join(self._pieces))
        if (self.cycle.response_complete or len(self._pieces) > _MANY_PIECES) and not self.flow.read_paused:
            # uvicorn pauses by the bytes that it keeps, so the loop would parse megabytes of these in one turn.
            self.flow.pause_reading()
            self.loop.call_soon(self.flow.resume_reading)
        self._pieces.clear()

    def on_response_complete(self) -> None:
        self._running = self.pipeline[-1][0] if self.pipeline else None
        self._idle_since = self.loop.time()
        super().on_response_complete()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._stalled[self.transport] = self.loop.call_later(LONGEST_STALL, self.transport.abort)
        unread = 0
        for transport in reversed(list(self._stalled)):
            unread += transport.get_write_buffer_size()
            if unread > MOST_UNREAD:
                transport.abort()

    def resume_writing(self) -> None:
        super().resume_writing()
        self._end_stall()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._running:  # uvicorn tells only the last request
            self._running.disconnected = True
            self._running.message_event.set()
        super().connection_lost(exc)
        self.pipeline.clear()
        self._idle_timer.cancel()
        self._end_stall()

    def _end_stall(self) -> None:
        if timer := self._stalled.pop(self.transport, None):
            timer.cancel()

    def send_400_response(self, msg: str) -> None:
        if len(self.url) > LONGEST_URL:
            self._refuse(414, "url-too-long", "the URL is longer than the limit of 64 KiB; send the input by POST")
        elif self._path_is_too_long():
            self._refuse(414, "url-too-long", f"the URL's path is longer than the limit of {LONGEST_PATH:,} bytes")
        elif len(self.headers or ()) > MOST_HEADERS:
            self._refuse(431, "headers-too-large", f"there are more headers than the limit of {MOST_HEADERS}")
        elif msg:
            self._refuse(400, "bad-request", "the request is not valid HTTP; a URL's spaces and non-ASCII need escapes")
        else:
            self._refuse(431, "headers-too-large", f"the headers are larger than the limit of {LONGEST_HEAD >> 10} KiB")

    def _refuse(self, status: int, code: str, message: str) -> None:
        body = error_json(code, message)
        head = (
            f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\ncontent-type: application/json\r\n"
            f"content-length: {len(body)}\r\naccess-control-allow-origin: *\r\nconnection: close\r\n\r\n"
        )
        self.transport.write(head.encode() + body)
        self.transport.close()
