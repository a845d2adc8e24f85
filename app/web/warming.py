"""Work that each server does once, and that is too long both for the event loop and for the start."""

import asyncio
import sys
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor

from starlette.types import ASGIApp, Receive, Scope, Send

#: Seconds. The event loop gives up the interpreter's lock for each database row and socket call, and would then wait
#: the usual 5 ms for the warm-up to hand it back.
_SWITCH_INTERVAL = 0.0001


class WarmUp:
    """Does the work in a thread. Meanwhile requests wait, so as not to do it themselves, but for the `exempt` paths."""

    def __init__(self, app: ASGIApp, exempt: Collection[str]) -> None:
        self.app = app
        self.exempt = exempt
        self._pending: Future[None] | None = None

    def start(self, work: Callable[[], None]) -> None:
        thread = ThreadPoolExecutor(1)
        self._pending = thread.submit(_in_short_turns, work)
        thread.shutdown(wait=False)

    async def finish(self) -> None:
        if self._pending:
            await asyncio.shield(asyncio.wrap_future(self._pending))
            self._pending = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_early = self._pending and scope["type"] == "http"
        if is_early and scope["path"].removeprefix(scope.get("root_path", "")) not in self.exempt:
            await self.finish()
        await self.app(scope, receive, send)


def _in_short_turns(work: Callable[[], None]) -> None:
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_INTERVAL)
    try:
        work()
    finally:
        sys.setswitchinterval(usual)
