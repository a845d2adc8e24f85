"""A worker's memory over many distinct requests, on every target. They go straight to the ASGI application."""

import asyncio
import os
from collections import Counter
from collections.abc import Iterator
from urllib.parse import unquote

from starlette.types import Message

from app.main import app
from tools.load.calls import Call
from tools.load.traffic import Traffic
from tools.servers import megabytes

_LIMIT, _STEPS = 300, 10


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

    async def step() -> None:
        for _ in range(requests // _STEPS):
            [make] = traffic.random.choices([traffic.common, traffic.single, traffic.page], [989, 10, 1])
            await _get(make(), statuses)

    yield "| Requests | Peak resident MB so far |\n|--:|--:|", True
    with asyncio.Runner() as runner:
        for _ in range(_STEPS):
            runner.run(step())
            sizes.append(megabytes(os.getpid(), "VmHWM"))
            yield f"| {statuses.total():,} | {sizes[-1]:.0f} |", sizes[-1] < _LIMIT
    growth = sizes[-1] / sizes[_STEPS // 2 - 1] - 1
    yield f"\nThe second half added {growth:.0%}. Statuses: {dict(statuses)}", growth < 0.05 and max(statuses) < 500
