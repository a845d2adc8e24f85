"""Decides where a request's work runs, so that no one waits for another's large job.

Nothing is predicted from the text. A job starts on the event loop with a small allowance, and the library charges it
as the work runs. One that overruns starts again in a job process with a larger allowance, and then with no allowance
but the limits.
"""

import time
import zlib
from collections.abc import Callable
from typing import NamedTuple, Protocol

from starlette.requests import Request
from starlette.responses import Response

from app.web.bodies import MOST_HELD, HeldResponse, Reply, Reservation, read_body
from app.web.pages import is_fragment, root_of
from app.web.pool import Pool
from app.web.scheduling import STATE_KEY, Connection
from app.web.status import StatusError
from isa_db import Budget, RequestError

__all__ = ["Allowance", "Job", "Overrun", "Reader", "Reply", "Visit", "respond", "response_of", "run_job"]

#: Lines or dwords, times targets. With fields, this many take about half of the time that LARGE gives.
MOST_WORK = 2_000_000
#: The work and the seconds after which a job moves on: from the event loop, and from MEDIUM or INTAKE.
INLINE_ALLOWANCE = 32, 0.025
MEDIUM_ALLOWANCE = 50_000, 8.0

#: The work between two charges grows with the input, so only a short request is read on the event loop, and only a
#: short input is tried there.
LONGEST_READ_INLINE, LONGEST_RUN_INLINE = 2048, 512
#: Reading a longer request may take seconds.
LONGEST_MEDIUM = 2 << 20
#: A shorter answer is sent in one piece, and so can have an ETag.
_LONGEST_WHOLE = 1 << 20
#: A longer answer comes back compressed. Taking one in holds up the event loop, and it is not counted until then.
_LONGEST_UNCOMPRESSED = 8 << 20

MEDIUM = Pool(processes=2, queue=128, seconds=15, memory=512 << 20)
#: Long requests are read here, so that one past a limit is refused without waiting for a large job.
INTAKE = Pool(processes=1, queue=15, seconds=15, memory=512 << 20)
LARGE = Pool(processes=1, queue=7, seconds=300, memory=2 << 30)
POOLS = (MEDIUM, INTAKE, LARGE)


class Visit(NamedTuple):
    """What a job needs to know of its request. Unlike the request, it can go to another process."""

    #: Below `root`, the prefix that the service is published under.
    path: str
    query: bytes = b""
    body: bytes = b""
    content_type: str = ""
    posted: bool = False
    #: htmx asks for a part of the page.
    fragment: bool = False
    root: str = ""

    @property
    def media_type(self) -> str:
        return self.content_type.partition(";")[0].strip().lower()


class Job(Protocol):
    @property
    def size(self) -> int:
        """The characters or bytes of its input, once unpacked."""

    def run(self, budget: Budget) -> Reply:
        """May be stopped by the budget, and then be read and run again elsewhere."""


Reader = Callable[[Visit], Job]


class Overrun(Exception):
    """The job is too much for where it runs. This is no RequestError, which a page would show as its answer."""


class Allowance(Budget):
    """A budget that stops the job long before the limits do."""

    __slots__ = ("_allowed", "_deadline")

    def __init__(self, allowance: tuple[int, float], limit: int) -> None:
        super().__init__(limit)
        self._allowed, seconds = allowance
        self._deadline = time.monotonic() + seconds

    def charge(self, amount: int, unit: str, targets: int = 1) -> None:
        super().charge(amount, unit, targets)
        if self.spent > self._allowed or time.monotonic() > self._deadline:
            raise Overrun

    def check(self) -> None:
        if time.monotonic() > self._deadline:
            raise Overrun


async def respond(request: Request, read: Reader, *, inline: bool = True) -> Response:
    """Answers with the job that `read` makes of the request. `read` must pickle.

    `inline` is for jobs that charge their budget for all their work. Others never run on the event loop.
    """
    return response_of(await run_job(request, read, inline=inline))


async def run_job(request: Request, read: Reader, *, inline: bool) -> Reply:
    """Its chunks are a list."""
    with Reservation() as reservation:
        visit = await _visit(request, reservation)
        size = len(visit.query) + len(visit.body)
        if inline and size <= LONGEST_READ_INLINE:
            connection = request.scope.get("state", {}).get(STATE_KEY) or Connection()  # other servers give none
            if reply := await connection.run(lambda: _run_inline(read(visit))):
                return reply
        try:
            pool = MEDIUM if size <= LONGEST_MEDIUM else INTAKE
            return await pool.run(request, _run_medium, read, visit, MOST_WORK)
        except (Overrun, TimeoutError, MemoryError):
            return await _in_large_pool(request, read, visit)


def response_of(reply: Reply) -> Response:
    if reply.compressed or sum(map(len, reply.chunks)) > _LONGEST_WHOLE:
        return HeldResponse(reply)
    return Response(b"".join(reply.chunks), reply.status, reply.headers, reply.media_type)


async def _visit(request: Request, reservation: Reservation) -> Visit:
    root, posted = root_of(request), request.method == "POST"
    body = await read_body(request, reservation) if posted else b""
    content_type = request.headers.get("content-type", "") if posted else ""
    path, query = request.scope["path"].removeprefix(root), request.scope["query_string"]
    return Visit(path, query, body, content_type, posted, is_fragment(request), root)


def _run_inline(job: Job) -> Reply | None:
    if job.size > LONGEST_RUN_INLINE:
        return None
    try:
        reply = job.run(Allowance(INLINE_ALLOWANCE, MOST_WORK))
    except Overrun:
        return None
    return reply if isinstance(reply.chunks, list) else reply._replace(chunks=list(reply.chunks))


def _run_medium(read: Reader, visit: Visit, limit: int) -> Reply:
    job, chunks = read(visit), []
    allowance = Allowance(MEDIUM_ALLOWANCE, limit)
    reply = job.run(allowance)
    for chunk in reply.chunks:  # writing an answer can take longer than working it out
        allowance.check()
        chunks.append(chunk)
    reply = reply._replace(chunks=chunks)
    return _compressed(reply) if sum(map(len, chunks)) > _LONGEST_UNCOMPRESSED else reply


def _run_large(read: Reader, visit: Visit, limit: int) -> Reply:
    return _compressed(read(visit).run(Budget(limit)))


def _compressed(reply: Reply) -> Reply:
    """Large answers come to hundreds of megabytes, but shrink twentyfold for the way back."""
    chunks, size = [], 0
    for chunk in reply.chunks:
        chunks.append(zlib.compress(chunk, 1))
        if (size := size + len(chunks[-1])) > MOST_HELD:  # the server would never have room for it
            message = f"the answer passes the limit of {MOST_HELD >> 20} MiB when compressed; send the input in parts"
            raise RequestError("too-much-work", message)
    return reply._replace(chunks=chunks, compressed=True)


async def _in_large_pool(request: Request, read: Reader, visit: Visit) -> Reply:
    try:
        return await LARGE.run(request, _run_large, read, visit, MOST_WORK)
    except TimeoutError:
        code, excess = "time-limit", f"took more than {LARGE.seconds} seconds"
    except MemoryError:
        code, excess = "memory-limit", f"needs more than {LARGE.memory >> 20:,} MiB of memory"
    raise StatusError(413, code, f"the job {excess}; send it in parts")
