"""Splits long machine code into instructions, and disassembles each distinct one once."""

import struct
from collections.abc import Callable
from operator import length_hint
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from isa_db.codec.disassembler import LONGEST, Unreadable, disassemble
from isa_db.codec.instruction import Instruction
from isa_db.codec.subtarget import Subtarget

T = TypeVar("T")

_FIRST_DWORD = 0xFFFFFFFF
#: In place of a dword, after the last.
_END = -1

#: By dword: the index of the instruction that it ends, or the trie for the dwords that may follow it.
_Trie = dict[int, Any]


class Split(NamedTuple):
    #: Each instruction's offset in bytes, and its index in the splitter's `distinct`.
    starts: NDArray[np.int64]
    indices: NDArray[np.int64]


class Splitter(Generic[T]):
    """Remembers instructions from one call to the next, so `distinct` grows."""

    def __init__(self, subtarget: Subtarget, convert: Callable[[Instruction | Unreadable, bytes], T]) -> None:
        """`convert` is given each distinct instruction and its bytes, and returns what is worth keeping of it."""
        self.distinct: list[T] = []
        self._convert = convert
        self._sizes = bytearray()
        self._subtarget = subtarget
        self._known: _Trie = {}
        # A format that is told by its third dword starts with what is also a whole instruction.
        self._ambiguous_starts = [
            (layout.select_mask & _FIRST_DWORD, value & _FIRST_DWORD)
            for layout in subtarget.layouts
            if layout.select_mask.bit_length() > 64
            for value in layout.select_values
        ]

    def split(self, code: bytes | memoryview) -> Split:
        code = bytes(code)
        dwords = np.frombuffer(code, "<u4", len(code) // 4).tolist()
        found: list[int] = []
        rest, known, tail = iter(dwords), self._known, code[4 * len(dwords) :]
        for dword in rest:
            if type(entry := known.get(dword)) is not int:
                trie, taken = known, 1
                while type(entry) is dict:
                    trie, taken = entry, taken + 1
                    entry = trie.get(dword := next(rest, _END))
                if entry is None:
                    start = len(dwords) - length_hint(rest) - taken + (dword == _END)
                    if len(code) - 4 * start < LONGEST:  # it may be cut off, and then must not be remembered
                        tail = code[4 * start :]
                        break
                    entry = self._add(code[4 * start : 4 * start + LONGEST])
                    for _ in range(self._sizes[entry] // 4 - taken):
                        trie, dword = trie.setdefault(dword, {}), next(rest)
                    trie[dword] = entry
                    if self._ambiguous_starts and self._is_ambiguous(dwords[start]):
                        del known[dwords[start]]
            found.append(entry)
        while tail:
            found.append(self._add(tail))
            tail = tail[self._sizes[-1] :]
        indices = np.frombuffer(struct.pack(f"{len(found)}q", *found), np.int64)  # twice as quick as np.array
        sizes = np.frombuffer(self._sizes, np.uint8)[indices].astype(np.int64)
        return Split(np.cumsum(sizes) - sizes, indices)

    def _add(self, code: bytes) -> int:
        """Disassembles the instruction at the start of `code`. Returns its index."""
        instruction = disassemble(self._subtarget, code)
        self.distinct.append(self._convert(instruction, code[: instruction.size]))
        self._sizes.append(instruction.size)
        return len(self._sizes) - 1

    def _is_ambiguous(self, first_dword: int) -> bool:
        return any(first_dword & mask == value for mask, value in self._ambiguous_starts)
