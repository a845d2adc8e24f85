"""A worker's memory over many distinct requests, on every target. They go straight to the ASGI application."""

import asyncio
import gc
import os
import time
from collections import Counter
from collections.abc import Iterator
from urllib.parse import unquote

from starlette.types import Message

from app.main import app, site
from tools.load.calls import Call
from tools.load.traffic import Traffic
from tools.servers import megabytes

_LIMIT, _STEPS = 300, 10
_LONGEST_PAUSE_MS = 150


class _Pauses:
    """The processor time of the garbage collector's runs, in milliseconds."""

    def __init__(self) -> None:
        self.longest = self._started = 0.0

    def __call__(self, phase: str, _: object) -> None:
        if phase == "start":
            self._started = time.process_time()
        else:
            self.longest = max(self.longest, 1000 * (time.process_time() - self._started))


async def _get(call: Call, statuses: Counter[int]) -> None:
    messages: asyncio.Queue[Message] = asyncio.Queue()
    messages.put_nowait({"type": "http.request"})

    async def note(message: Message) -> None:
        if message["type"] == "http.response.start":
            statuses[message["status"]] += 1

    path, _, query = call.path.partition("?")
    scope = {"type": "http", "method": "GET", "path": unquote(path), "query_string": query.encode(), "headers": []}
    await app(scope, messages.get, note)


def run(requests: int = 1_000_000) -> Iterator[tuple[str, bool]]:
    traffic, statuses, sizes = Traffic(), Counter[int](), []

    pauses, longest = _Pauses(), []

    async def send_all() -> None:  # in one task, since the job processes end with the task that started them
        async with site.router.lifespan_context(site):
            gc.callbacks.append(pauses)
            for _ in range(_STEPS):
                for _ in range(requests // _STEPS):
                    [make] = traffic.random.choices([traffic.common, traffic.single, traffic.page], [989, 10, 1])
                    await _get(make(), statuses)
                sizes.append(megabytes(os.getpid(), "VmHWM"))
                longest.append(pauses.longest)

    yield "| Requests | Peak resident MB so far | Longest collection so far, ms |\n|--:|--:|--:|", True
    asyncio.run(send_all())
    for step, (size, pause) in enumerate(zip(sizes, longest, strict=True), 1):
        yield (
            f"| {requests // _STEPS * step:,} | {size:.0f} | {pause:.0f} |",
            size < _LIMIT and pause < _LONGEST_PAUSE_MS,
        )
    growth = sizes[-1] / sizes[_STEPS // 2 - 1] - 1
    yield f"\nThe second half added {growth:.0%}. Statuses: {dict(statuses)}", growth < 0.05 and max(statuses) < 500
