"""A worker's memory over many distinct requests, on every target. They go straight to the ASGI application."""

import asyncio
import gc
import os
import time
from collections import Counter
from collections.abc import Iterator

from app.main import site
from tools.load.in_process import status_of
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


def run(requests: int = 1_000_000) -> Iterator[tuple[str, bool]]:
    traffic, statuses, sizes = Traffic(), Counter[int](), []

    pauses, longest = _Pauses(), []

    async def send_all() -> None:  # in one task, since the job processes end with the task that started them
        async with site.router.lifespan_context(site):
            gc.callbacks.append(pauses)
            for _ in range(_STEPS):
                for _ in range(requests // _STEPS):
                    [make] = traffic.random.choices([traffic.common, traffic.single, traffic.page], [989, 10, 1])
                    statuses[await status_of(make())] += 1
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
