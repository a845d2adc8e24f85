"""Runs small jobs on the event loop and the rest in other processes, so that no one waits for another's large job.

A thread would not do: the codec is Python, and would hold the interpreter's lock against the event loop.
"""

import re
import zlib
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol, TypeVar

import anyio
import anyio.lowlevel
import anyio.to_process
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse

from app.web.refusal import Refusal
from isa_db.results import RequestError
from isa_db.targets import processors

#: Weights are about lines times targets.
HEAVIEST_INLINE = 64
HEAVIEST_MEDIUM = 5000
#: Even reading a longer request is left to another process.
LONGEST_READ_INLINE = 64 << 10
TIME_LIMIT = 300
# A few characters of these can stand for many instructions: fill directives, ACO's repeats, hexdump's `*`.
_EXPANDS = re.compile(r"\.(?:fill|zero|space|skip|org|nops|d[cs]b?\b|\w*align)|repeated|^\W*\*", re.I | re.M)


class Reply(NamedTuple):
    chunks: Iterable[bytes]
    media_type: str
    status: int = 200
    headers: Mapping[str, str] | None = None


class Job(Protocol):
    def weight(self) -> int: ...

    def run(self) -> Reply: ...


T = TypeVar("T")


class Lane:
    """Processes for jobs of one size, and a bounded queue for them."""

    def __init__(self, processes: int, queue: int) -> None:
        self._slots = anyio.CapacityLimiter(processes)
        self._room = processes + queue

    async def run(self, request: Request, function: Callable[..., T], *arguments: object) -> T:
        """`function`, its arguments and its result must pickle."""
        if self._room == 0:
            raise Refusal(503, "busy", "too many large jobs are running; try again shortly", {"Retry-After": "5"})
        self._room -= 1
        try:
            async with self._slots:
                if await request.is_disconnected():  # as when someone has typed on
                    raise ClientDisconnect
                with anyio.move_on_after(TIME_LIMIT):
                    # The slots are the limit; anyio's own, one process a core, would let one lane block the other.
                    own_process = anyio.CapacityLimiter(1)
                    return await anyio.to_process.run_sync(function, *arguments, cancellable=True, limiter=own_process)
            raise Refusal(413, "time-limit", f"the job took more than {TIME_LIMIT} seconds; send it in parts")
        finally:
            self._room += 1


MEDIUM = Lane(processes=2, queue=128)
LARGE = Lane(processes=1, queue=7)


def weigh(given: str | bytes, targets: Sequence[str]) -> int:
    """Bytes are machine code; text is assembly or a paste."""
    if isinstance(given, bytes):
        lines = len(given) // 16 + 1
    else:
        lines = max(given.count("\n"), len(given) // 128) + 1
        if lines <= HEAVIEST_MEDIUM and _EXPANDS.search(given):
            lines = max(lines, HEAVIEST_INLINE + 1)
    return lines * sum(len(processors()) if target.strip().lower() == "all" else 1 for target in targets)


async def respond(request: Request, read: Callable[[], Job], size: int) -> Response:
    """Answers with the job that `read` makes of `size` bytes of request. `read` must pickle."""
    lane = LARGE
    if size <= LONGEST_READ_INLINE:
        job = read()
        weight = job.weight()
        if weight <= HEAVIEST_INLINE:
            reply = job.run()
            return Response(b"".join(reply.chunks), reply.status, reply.headers, reply.media_type)
        if weight <= HEAVIEST_MEDIUM:
            lane = MEDIUM
    outcome = await lane.run(request, _run_packed, read)
    if not isinstance(outcome, Reply):
        raise RequestError(*outcome)
    if lane is MEDIUM:
        body = b"".join([chunk async for chunk in _unpacked(outcome.chunks)])
        return Response(body, outcome.status, outcome.headers, outcome.media_type)
    return StreamingResponse(_unpacked(outcome.chunks), outcome.status, outcome.headers, outcome.media_type)


def _run_packed(read: Callable[[], Job]) -> Reply | tuple[str, str]:
    """Runs in a job process. Answers reach hundreds of megabytes, but shrink twentyfold for the way back."""
    try:
        reply = read().run()
        return reply._replace(chunks=[zlib.compress(chunk, 1) for chunk in reply.chunks])
    except RequestError as error:  # it does not unpickle
        return error.code, error.message


async def _unpacked(chunks: Iterable[bytes]) -> AsyncIterator[bytes]:
    for chunk in chunks:
        yield zlib.decompress(chunk)
        await anyio.lowlevel.checkpoint()
