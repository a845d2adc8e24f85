"""Shares the event loop among connections.

A turn of the loop serves every connection that is ready, so many small jobs at once would add up to a long wait for
all. Only a connection whose last job was quick is served at once. The others queue, and each queue runs one job a turn.
"""

import time
from collections.abc import Callable
from typing import TypeVar

import anyio

T = TypeVar("T")

#: Seconds. A line on a few targets takes a tenth of this.
QUICK_JOB = 0.002
#: Where the protocol puts a request's Connection, in the scope's `state`.
STATE_KEY = "connection"

#: Apart, so that a newcomer does not wait for those who are known to be slow.
_NEW_CONNECTIONS, _SLOW_CONNECTIONS = anyio.Lock(), anyio.Lock()


class Connection:
    def __init__(self) -> None:
        self._queue: anyio.Lock | None = _NEW_CONNECTIONS

    async def run(self, job: Callable[[], T]) -> T:
        if self._queue is None:
            return self._timed(job)
        async with self._queue:  # the next holder wakes in the next turn
            return self._timed(job)

    def _timed(self, job: Callable[[], T]) -> T:
        start = time.monotonic()
        try:
            return job()
        finally:
            self._queue = None if time.monotonic() - start < QUICK_JOB else _SLOW_CONNECTIONS
