"""Bodies of requests and answers, within limits on each and on all that the server holds at once."""

import io
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import ClassVar, NamedTuple, Self

import anyio
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from app.web.status import StatusError, unavailable

LARGEST_BODY = 32 << 20
#: Seconds in which a whole body must arrive, so that slow senders cannot keep the room from others.
SLOWEST_BODY = 120
#: Of bodies that are arriving, waiting or being worked on, and of answers that their clients have yet to read.
MOST_HELD = 192 << 20
#: One up to this size is taken regardless, so that large jobs never shut small ones out.
_SMALL = 64 << 10
#: An answer is handed to the connection in slices of this size, each once the client has taken the last.
_SLICE = 256 << 10


class Reply(NamedTuple):
    """Unlike a response, it can come from another process."""

    chunks: Iterable[bytes]
    media_type: str
    status: int = 200
    headers: Mapping[str, str] | None = None
    #: Each chunk by itself, with zlib.
    compressed: bool = False


class Reservation:
    """Counts bytes against MOST_HELD until its `with` block ends."""

    held: ClassVar[int] = 0

    def __init__(self) -> None:
        self._size = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        Reservation.held -= self._size

    def add(self, size: int) -> None:
        if self._size + size > _SMALL and Reservation.held + size > MOST_HELD:
            raise unavailable("busy", "the server holds too many large requests and answers; try again shortly")
        self._size += size
        Reservation.held += size


async def read_body(request: Request, reservation: Reservation) -> bytes:
    """Starlette's own limit would answer in plain text, not in our error shape."""
    message = f"the request body is larger than the limit of {LARGEST_BODY >> 20} MiB"
    if float(request.headers.get("content-length", 0)) > LARGEST_BODY:  # int() refuses thousands of leading zeros
        raise StatusError(413, "body-too-large", message)
    if request.headers.get("content-encoding", "identity") != "identity":
        raise StatusError(415, "unsupported-media-type", "send the body uncompressed, with no Content-Encoding")
    body = io.BytesIO()  # which, unlike a bytearray, gives its bytes without a copy
    with anyio.move_on_after(SLOWEST_BODY):
        async for chunk in request.stream():
            body.write(chunk)
            if body.tell() > LARGEST_BODY:
                raise StatusError(413, "body-too-large", message)
            reservation.add(len(chunk))
        return body.getvalue()
    raise StatusError(408, "body-too-slow", f"the request body did not arrive within {SLOWEST_BODY} seconds")


async def until_client_leaves(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def _cancel_when_left(receive: Receive, scope: anyio.CancelScope) -> None:
    await until_client_leaves(receive)
    scope.cancel()


class HeldResponse(Response):
    """A long answer, which counts against MOST_HELD until its client has read it, or has left."""

    def __init__(self, reply: Reply) -> None:
        self._chunks, self._compressed = list(reply.chunks), reply.compressed
        self.status_code, self.media_type, self.background = reply.status, reply.media_type, None
        self.init_headers(reply.headers)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with Reservation() as reservation:
            reservation.add(sum(map(len, self._chunks)))
            await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(_cancel_when_left, receive, tasks.cancel_scope)
                for piece in self._slices():
                    await send({"type": "http.response.body", "body": piece, "more_body": True})
                    await anyio.sleep(0)  # lets other requests run
                await send({"type": "http.response.body"})
                tasks.cancel_scope.cancel()

    def _slices(self) -> Iterator[bytes]:
        for chunk in self._chunks:
            if self._compressed:
                inflater = zlib.decompressobj()
                while piece := inflater.decompress(chunk, _SLICE):
                    chunk = inflater.unconsumed_tail
                    yield piece
            else:
                yield from (chunk[start : start + _SLICE] for start in range(0, len(chunk), _SLICE))
