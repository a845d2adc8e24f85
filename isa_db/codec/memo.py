"""Dictionaries that fill themselves, under one bound for the whole process."""

import weakref
from collections.abc import Callable
from typing import Any, TypeVar, cast

Key = TypeVar("Key")
Result = TypeVar("Result")
Owner = TypeVar("Owner")

#: About 200 bytes each. Past this many entries in all, every memo starts again.
MAX_ENTRIES = 400_000

_filled: list[dict[Any, Any]] = []
_entries = 0


class Memo(dict[Key, Result]):
    """A hit costs one dictionary look-up, which is what the codec's speed rests on."""

    __slots__ = ("_compute",)

    def __init__(self, compute: Callable[[Key], Result]) -> None:
        self._compute = compute

    def __missing__(self, key: Key) -> Result:
        global _entries  # not a class attribute, since writing one empties the interpreter's caches for the class
        result = self._compute(key)
        if _entries >= MAX_ENTRIES:
            self.forget_all()
        if not self:
            _filled.append(self)
        _entries += 1
        self[key] = result
        return result

    @staticmethod
    def forget_all() -> None:
        global _entries
        _entries = 0
        while _filled:
            _filled.pop().clear()


def own_memo(owner: Owner, compute: Callable[[Owner, Key], Result]) -> Memo[Key, Result]:
    """For `owner` to keep. It makes no cycle, so the owner is freed without a pause for the garbage collector."""
    reference = weakref.ref(owner)
    return Memo(lambda key: compute(cast(Owner, reference()), key))
