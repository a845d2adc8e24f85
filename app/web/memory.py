"""Keeps a long-running process's memory flat, and its garbage collector's pauses short.

The codec binds each form to each target on first use. All of them together are far more than a worker should hold.
"""

import gc
import inspect
import sys
import time
from collections.abc import Iterator

import anyio

from isa_db.codec.memo import Memo
from isa_db.codec.subtarget import Subtarget

#: What a process may add to its size at the start, in Python's small blocks of about 80 bytes.
MOST_BLOCKS = 1_900_000
_INTERVAL = 0.25
#: A request takes several turns of the event loop, and should not wait for a step at each.
_BETWEEN_STEPS = 0.01
_FREED_AT_ONCE = 32
_LEARNING = ("isa_db.codec", "isa_db.explain")


def _forget() -> Iterator[None]:
    """Empties every cache of the codec and of what is built on it. One that was spared would keep the rest alive.

    Freeing all that they held takes too long for one step, so the subtargets are held here and let go a few at a time.
    """
    held = list(Subtarget.alive)
    Memo.forget_all()
    yield
    Memo.forget_all()  # what jobs have added since
    for name, module in list(sys.modules.items()):
        for cache in list(vars(module).values()) if name.startswith(_LEARNING) else ():
            # One without parameters is a fixed table, such as the catalogue's index.
            if hasattr(cache, "cache_clear") and inspect.signature(cache).parameters:
                cache.cache_clear()
    while held:
        yield
        del held[-_FREED_AT_ONCE:]
    gc.unfreeze()
    gc.collect()


class Upkeep:
    def __init__(self) -> None:
        self._floor = sys.getallocatedblocks()
        self._due = 0.0

    def tidy_if_due(self) -> None:
        if time.monotonic() > self._due:
            self.tidy()
            self._due = time.monotonic() + _INTERVAL

    def tidy(self) -> None:
        """Call it between jobs."""
        for _ in self._steps():
            pass

    def _steps(self) -> Iterator[None]:
        gc.collect()
        if sys.getallocatedblocks() > self._floor + MOST_BLOCKS:
            yield from _forget()
            self._floor = sys.getallocatedblocks()
        gc.freeze()  # what has lasted is not scanned again, which would take a third of a second

    async def keep_tidy(self) -> None:
        while True:
            for _ in self._steps():
                await anyio.sleep(_BETWEEN_STEPS)
            await anyio.sleep(_INTERVAL)
