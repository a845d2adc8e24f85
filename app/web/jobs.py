"""Runs small jobs on the event loop and the rest in other processes, so that no one waits for another's large job.

A thread would not do: the codec is Python, and would hold the interpreter's lock against the event loop.
"""

import re
import sys
import zlib
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol, TypeVar

import anyio
import anyio.lowlevel
import anyio.to_process
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse

from app.web.bodies import read_body
from app.web.pages import is_fragment, root_of
from app.web.status import StatusError
from isa_db import Budget, RequestError
from isa_db.inputs.pastes import looks_like_code, read_code
from isa_db.inputs.source import plain
from isa_db.targets import processors

#: Weights are about lines times targets. Explaining a refusal on a cold target takes a few milliseconds.
HEAVIEST_INLINE = 8
HEAVIEST_MEDIUM = 5000
#: Even reading a longer request is left to another process.
LONGEST_READ_INLINE = 64 << 10
TIME_LIMIT = 300
#: Lines or dwords, times targets. With fields, this many take about half of TIME_LIMIT.
MOST_WORK = 2_000_000
#: Of one job process. A job at MOST_WORK needs about a third of it.
MEMORY_LIMIT = 2 << 30
#: Reading a longer paste may take over a second, so its size is first judged from its start.
_LONGEST_COUNTED, _SAMPLE = 4 << 20, 32 << 10

# A few characters of these can stand for many instructions. A count that is plainly small is captured.
_EXPANDS = re.compile(
    r"""\.(?:p2align[wl]?[ \t]++(\d)|(?:fill|zero|space|skip|org|nops|rept?|ds(?:\.\w)?|dcb(?:\.\w)?|b?align[wl]?)
           [ \t]++(\d{1,3}))(?=[ \t]*+(?:[,;\r\n]|//|\Z))
      | \.(?:fill|zero|space|skip|org|nops|rept?|irpc?|ds|dcb|p2align|b?align)
      | repeat(?:ed|s)\s++(?:(\d{1,3})\b|\d)
      | ^[^\w\n*.…]*+(?:(?<!/)\*(?!/)|\.\.\.|…)[^\w\n]*+$""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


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


class Reply(NamedTuple):
    chunks: Iterable[bytes]
    media_type: str
    status: int = 200
    headers: Mapping[str, str] | None = None


class Job(Protocol):
    def weight(self) -> int: ...

    def run(self, budget: Budget) -> Reply: ...


T = TypeVar("T")


class Lane:
    """Processes for jobs of one size, and a bounded queue for them."""

    def __init__(self, processes: int, queue: int) -> None:
        self._slots = anyio.CapacityLimiter(processes)
        self._room = processes + queue

    async def run(self, request: Request, function: Callable[..., T], *arguments: object) -> T:
        """`function`, its arguments and its result must pickle."""
        if self._room == 0:
            raise StatusError(503, "busy", "too many large jobs are running; try again shortly", {"Retry-After": "5"})
        self._room -= 1
        try:
            async with self._slots:
                if await request.is_disconnected():  # as when someone has typed on
                    raise ClientDisconnect
                with anyio.move_on_after(TIME_LIMIT):
                    # The slots are the limit; anyio's own, one process a core, would let one lane block the other.
                    own_process = anyio.CapacityLimiter(1)
                    return await anyio.to_process.run_sync(
                        _within_memory,
                        MEMORY_LIMIT,
                        function,
                        *arguments,
                        cancellable=True,
                        limiter=own_process,
                    )
            raise StatusError(413, "time-limit", f"the job took more than {TIME_LIMIT} seconds; send it in parts")
        except MemoryError:
            message = f"the job needs more than {MEMORY_LIMIT >> 20:,} MiB of memory; send it in parts"
            raise StatusError(413, "memory-limit", message) from None
        except anyio.BrokenWorkerProcess:  # as when the system runs out of memory first
            raise StatusError(
                503, "job-ended", "the job's process was ended; try again", {"Retry-After": "5"}
            ) from None
        finally:
            self._room += 1


def _within_memory(memory: int, function: Callable[..., T], *arguments: object) -> T:
    """Runs in a job process, which serves nothing else, so the limit is set for all of it."""
    if sys.platform == "linux":
        import resource

        _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (memory if ceiling < 0 else min(memory, ceiling), ceiling))
    return function(*arguments)


MEDIUM = Lane(processes=2, queue=128)
#: Long requests are read here, so that one past a limit is refused without waiting for a large job.
INTAKE = Lane(processes=1, queue=15)
LARGE = Lane(processes=1, queue=7)


def weigh(given: str | bytes, targets: Sequence[str]) -> int:
    """Bytes are machine code; text is assembly or a paste. Raises RequestError for what is plainly too much."""
    count = sum(len(processors()) if target.strip().lower() == "all" else 1 for target in targets)
    if isinstance(given, bytes):
        size, unit, weight = len(given) // 4, "dwords", len(given) // 8 - 1
    else:
        size, unit = given.count("\n"), "lines"
        weight = max(size + 1, (len(given) - 128) // 32)  # one line may hold any amount of hex
        if weight <= HEAVIEST_MEDIUM and (expansion := _expansion(given)):
            weight = max(weight + expansion, HEAVIEST_INLINE + 1)
        if len(given) > _LONGEST_COUNTED and (dwords := _dwords_from_sample(given)) > size:
            size, unit = dwords, "or more dwords"
    if size * count > MOST_WORK:
        message = f"{size:,} {unit} on {count} targets is more than the limit of {MOST_WORK:,} in all"
        raise RequestError("too-much-work", message)
    return max(weight, 1) * count


def _dwords_from_sample(text: str) -> int:
    """A tenth too few, if the paste goes on as it starts."""
    sample = text[:_SAMPLE]
    if _expansion(sample) or not looks_like_code(sample):
        return 0
    return int(0.9 * len(read_code(sample).code) / 4 * len(text) / _SAMPLE)


def _expansion(text: str) -> int:
    """About how many instructions the directives and repeat marks add. One of unknown size makes a job large."""
    total = 0
    for power, count, repeats in _EXPANDS.findall(plain(text)):
        total += 1 + (1 << int(power) >> 2 if power else int(count or repeats or HEAVIEST_MEDIUM))
    return total


async def respond(request: Request, read: Callable[[Visit], Job], *, unpacks: bool = False) -> Response:
    """Answers with the job that `read` makes of the request. `read` must pickle.

    With `unpacks`, reading even a short request may be much work.
    """
    visit = await _visit(request)
    size = len(visit.query) + len(visit.body)
    if size > LONGEST_READ_INLINE:
        lane = INTAKE
    elif unpacks and size:
        lane = MEDIUM
    else:
        job = read(visit)
        weight = job.weight()
        if weight <= HEAVIEST_INLINE:
            return _whole(job.run(Budget(MOST_WORK)))
        lane = MEDIUM if weight <= HEAVIEST_MEDIUM else LARGE
    if lane is not LARGE and (reply := await lane.run(request, _run_unless_large, read, visit)):
        return _whole(reply)
    reply = await LARGE.run(request, _run_packed, read, visit)
    return StreamingResponse(_unpacked(reply.chunks), reply.status, reply.headers, reply.media_type)


async def _visit(request: Request) -> Visit:
    root, posted = root_of(request), request.method == "POST"
    body, content_type = (await read_body(request), request.headers.get("content-type", "")) if posted else (b"", "")
    path, query = request.scope["path"].removeprefix(root), request.scope["query_string"]
    return Visit(path, query, body, content_type, posted, is_fragment(request), root)


def _whole(reply: Reply) -> Response:
    return Response(b"".join(reply.chunks), reply.status, reply.headers, reply.media_type)


def _run_unless_large(read: Callable[[Visit], Job], visit: Visit) -> Reply | None:
    job = read(visit)
    if job.weight() > HEAVIEST_MEDIUM:
        return None
    reply = job.run(Budget(MOST_WORK))
    return reply._replace(chunks=list(reply.chunks))


def _run_packed(read: Callable[[Visit], Job], visit: Visit) -> Reply:
    """Large answers come to hundreds of megabytes, but shrink twentyfold for the way back."""
    reply = read(visit).run(Budget(MOST_WORK))
    return reply._replace(chunks=[zlib.compress(chunk, 1) for chunk in reply.chunks])


async def _unpacked(chunks: Iterable[bytes]) -> AsyncIterator[bytes]:
    for chunk in chunks:
        yield zlib.decompress(chunk)
        await anyio.lowlevel.checkpoint()
