"""Requests that go straight to the ASGI application, so that a trial can measure the server's own process."""

import asyncio
import io
from urllib.parse import unquote

from starlette.types import Message

from app.main import app
from tools.load.calls import Call

#: About what one read of a socket gives.
_PIECE = 256 << 10


async def status_of(call: Call, *, leaves: bool = False) -> int:
    """With `leaves`, the client goes away once it has sent its request."""
    body, statuses = io.BytesIO(call.body or b""), list[int]()
    is_sent = False

    async def receive() -> Message:
        nonlocal is_sent
        if is_sent and leaves:
            return {"type": "http.disconnect"}
        await (asyncio.Event().wait() if is_sent else asyncio.sleep(0.001 * bool(body.tell())))
        is_sent = len(piece := body.read(_PIECE)) < _PIECE
        return {"type": "http.request", "body": piece, "more_body": not is_sent}

    async def note(message: Message) -> None:
        if message["type"] == "http.response.start":
            statuses.append(message["status"])

    path, _, query = call.path.partition("?")
    headers = [(b"content-type", call.media_type.encode()), (b"accept-encoding", call.accepts.encode())]
    scope = {"type": "http", "path": unquote(path), "query_string": query.encode(), "headers": headers}
    await app(scope | {"method": "GET" if call.body is None else "POST"}, receive, note)
    return statuses[0]
