"""Dictionaries that fill themselves, under one bound for the whole process."""

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

Key = TypeVar("Key")
Result = TypeVar("Result")

#: About 150 bytes each. Past this many entries in all, every memo starts again.
MAX_ENTRIES = 400_000


class Memo(dict[Key, Result]):
    """A hit costs one dictionary look-up, which is what the codec's speed rests on."""

    __slots__ = ("_compute",)
    _filled: ClassVar[list["Memo[Any, Any]"]] = []
    _entries = 0

    def __init__(self, compute: Callable[[Key], Result]) -> None:
        self._compute = compute

    def __missing__(self, key: Key) -> Result:
        result = self._compute(key)
        if Memo._entries >= MAX_ENTRIES:
            Memo.forget_all()
        if not self:
            Memo._filled.append(self)
        Memo._entries += 1
        self[key] = result
        return result

    @staticmethod
    def forget_all() -> None:
        filled, Memo._filled, Memo._entries = Memo._filled, [], 0
        for memo in filled:
            memo.clear()
