"""What a subtarget has worked out. The caches of all subtargets together stay under one bound.

Forms and operands are bound on first use, and each remembers what it has printed or encoded. Past the bound, the cache
that began to fill first is emptied. Nothing in a cache is in a reference cycle, so that frees its memory at once.
"""

from __future__ import annotations

import functools
import weakref
from collections import deque
from collections.abc import Callable
from sys import getsizeof
from typing import TYPE_CHECKING, Any, TypeVar, cast

if TYPE_CHECKING:
    from isa_db.codec.subtarget import Subtarget

Key = TypeVar("Key")
Entry = TypeVar("Entry")
Owner = TypeVar("Owner")

#: For the whole process. More would lengthen the garbage collector's pauses, by about 1.5 ms for each megabyte.
MAX_BYTES = 64 << 20
#: What an entry counts as, beside its key: a text or a number, with its place in a dictionary.
SMALL_ENTRY = 120
#: A few small objects, such as an empty memo with its function.
LARGE_ENTRY = 600
_RECENT_CALLS = 4

#: The caches that hold anything, oldest first, and their size in all.
_in_use: deque[Cache] = deque()
_total_bytes = 0


class Cache:
    def __init__(self, subtarget: Subtarget) -> None:
        self._subtarget = subtarget
        self._memos: dict[object, Memo[Any, Any]] = {}
        self._recent: dict[object, Callable[..., Any]] = {}
        self._filled: list[dict[Any, Any]] = []
        self._bytes = 0

    def memo(self, function: Callable[[Subtarget, Key], Entry], entry_bytes: int = SMALL_ENTRY) -> Memo[Key, Entry]:
        """The answers of a module's `function` for this subtarget, by its second argument."""
        try:
            return self._memos[function]
        except KeyError:
            return self._memos.setdefault(
                function, Memo(self, functools.partial(function, self._subtarget), entry_bytes)
            )

    def memo_for(self, owner: Owner, function: Callable[[Owner, Key], Entry]) -> Memo[Key, Entry]:
        """A new memo for `owner` to keep. It refers to its owner weakly, so that they make no cycle."""
        reference = weakref.ref(owner)
        return Memo(self, lambda key: function(cast(Owner, reference()), key))

    def recent(self, function: Callable[..., Entry]) -> Callable[..., Entry]:
        """`function` for this subtarget, remembering its last few answers only: for those that may be of any size."""
        if function not in self._recent:
            self._recent[function] = functools.lru_cache(_RECENT_CALLS)(functools.partial(function, self._subtarget))
        return self._recent[function]

    def keep(self, table: dict[Key, Entry], key: Key, entry: Entry, entry_bytes: int) -> Entry:
        """Adds an entry to a dictionary, which is emptied when this cache is."""
        global _total_bytes
        while _total_bytes > MAX_BYTES and _in_use:
            _total_bytes -= _in_use.popleft()._empty()
        if not self._bytes:
            _in_use.append(self)
        if not table:
            self._filled.append(table)
        table[key] = entry
        entry_bytes += getsizeof(key)
        self._bytes += entry_bytes
        _total_bytes += entry_bytes
        return entry

    def _empty(self) -> int:
        """Returns the bytes that it had."""
        filled, freed = self._filled, self._bytes
        self._filled, self._bytes, self._recent = [], 0, {}
        for table in filled:
            table.clear()
        return freed


class Memo(dict[Key, Entry]):
    """A dictionary that fills itself. A hit costs one look-up, which is what the codec's speed rests on."""

    __slots__ = ("_cache", "_compute", "_entry_bytes")

    def __init__(self, cache: Cache, compute: Callable[[Key], Entry], entry_bytes: int = SMALL_ENTRY) -> None:
        self._cache = cache
        self._compute = compute
        self._entry_bytes = entry_bytes

    def __missing__(self, key: Key) -> Entry:
        return self._cache.keep(self, key, self._compute(key), self._entry_bytes)
