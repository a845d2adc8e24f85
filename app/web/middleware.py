"""Plain ASGI middleware: it runs on every request, so it builds no header objects."""

import asyncio
import hashlib
import re
from collections.abc import Awaitable, Callable, Mapping

from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.web import errors
from app.web.status import StatusError, unavailable

Endpoint = Callable[[Request], Awaitable[Response]]

_EVERY_ANSWER = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-cache")]
_API = [
    *_EVERY_ANSWER,
    (b"content-security-policy", b"default-src 'none'; frame-ancestors 'none'"),
    (b"access-control-allow-origin", b"*"),
    (b"access-control-expose-headers", b"ETag, Retry-After"),
]
_PAGE = [
    *_EVERY_ANSWER,
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        b"form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (b"referrer-policy", b"no-referrer"),  # a page's URL holds the user's code
]
#: gzip among the codings, with no weight or one above 0.
_ACCEPTS_GZIP = re.compile(rb"(?:^|,)\s*gzip\s*(?:$|,|;\s*[qQ]=(?:1|0\.0*[1-9]))")
_PREFLIGHT = {
    "access-control-allow-origin": "*",
    "access-control-allow-methods": "GET, HEAD, POST",
    "access-control-allow-headers": "*",
    "access-control-max-age": "86400",
}


def _header(headers: list[tuple[bytes, bytes]], name: bytes) -> bytes:
    for key, value in headers:
        if key == name:
            return value
    return b""


class Policy:
    """Adds the security and CORS headers, and an ETag that answers a repeated GET with 304."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        if scope["method"] == "OPTIONS" and _header(scope["headers"], b"access-control-request-method"):
            return await Response(status_code=204, headers=_PREFLIGHT)(scope, receive, send)
        held: Message | None = None

        async def send_with_headers(message: Message) -> None:
            nonlocal held
            if message["type"] == "http.response.start":
                headers = message["headers"]
                is_api = _header(headers, b"content-type") == b"application/json"
                message["headers"] = [*headers, *(_API if is_api else _PAGE)]
                if message["status"] == 200 and scope["method"] in ("GET", "HEAD") and not _header(headers, b"etag"):
                    held = message
                    return
            elif held:
                start, held = held, None
                if not message.get("more_body") and _tag(start, message["body"], scope):
                    message = {"type": "http.response.body"}
                await send(start)
            await send(message)

        await self.app(scope, receive, send_with_headers)


def _tag(start: Message, body: bytes, scope: Scope) -> bool:
    """Gives the response an ETag. If the client has that one, makes it a 304 and returns True."""
    tag = b'"%s"' % hashlib.sha256(body).hexdigest()[:24].encode()
    start["headers"].append((b"etag", b"W/" + tag))  # weak, because the body may yet be compressed
    if tag not in _header(scope["headers"], b"if-none-match"):
        return False
    start["status"] = 304
    start["headers"] = [header for header in start["headers"] if header[0] != b"content-length"]
    return True


class LateErrors:
    """Answers what goes wrong after an endpoint has returned, or what the server's shutdown cuts short."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = scope["type"] != "http"

        def send_and_note(message: Message) -> Awaitable[None]:
            nonlocal started
            started = True
            return send(message)

        try:
            return await self.app(scope, receive, send_and_note)
        except asyncio.CancelledError:
            error = unavailable("shutting-down", "the server is shutting down; try again")
        except StatusError as refusal:
            error = refusal
        if not started:
            response = await errors.handle(Request(scope, receive), error)
            await response(scope, receive, send)


class Compression:
    """Starlette's gzip, entered only for clients that accept it. Any cache may reuse an uncompressed answer."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.compressing = GZipMiddleware(app, minimum_size=1400, compresslevel=2)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        accepted = scope["type"] == "http" and _ACCEPTS_GZIP.search(_header(scope["headers"], b"accept-encoding"))
        await (self.compressing if accepted else self.app)(scope, receive, send)


class DirectRoutes:
    """Calls the busiest endpoints directly. FastAPI's routing and injection would add about a third to their time."""

    def __init__(self, app: ASGIApp, endpoints: Mapping[str, Endpoint]) -> None:
        self.app = app
        self.endpoints = endpoints

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_get = scope.get("method") == "GET"
        endpoint = self.endpoints.get(scope["path"].removeprefix(scope.get("root_path", ""))) if is_get else None
        if endpoint is None:
            return await self.app(scope, receive, send)
        request = Request(scope, receive)
        try:
            response = await endpoint(request)
        except Exception as error:
            response = await errors.handle(request, error)
            await response(scope, receive, send)
            if not isinstance(error, errors.EXPECTED):
                raise  # for the server's log
        else:
            await response(scope, receive, send)
