"""Splits long machine code into instructions, and disassembles each distinct one once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isa_db.codec.disassembler import LONGEST, Decoded, Unreadable, disassemble
from isa_db.codec.machine import Machine


class Split(NamedTuple):
    #: Each instruction's offset in bytes, and its index in `distinct`.
    starts: NDArray[np.int64]
    which: NDArray[np.int64]
    distinct: list[Decoded | Unreadable]


class Splitter:
    """Remembers instructions from one piece of code to the next, so `distinct` grows and is shared by its splits."""

    def __init__(self, machine: Machine) -> None:
        self.distinct: list[Decoded | Unreadable] = []
        self._machine = machine
        self._dwords: list[int] = []
        #: By first dword: an index in `distinct`, or a dictionary of the same kind for the next dword.
        self._known: dict[int, Any] = {}
        # Where a long format starts with what is also a whole instruction, the dwords after it decide.
        self._prefixes = [
            (layout.select_mask % 2**32, value % 2**32)
            for layout in machine.layouts
            if layout.select_mask >> 64
            for value in layout.select_values
        ]

    def split(self, code: bytes | memoryview) -> Split:
        code = bytes(code)
        dwords = np.frombuffer(code, "<u4", len(code) // 4).tolist()
        which: list[int] = []
        look_up, append, at, safe_end = self._known.get, which.append, 0, len(dwords) - LONGEST // 4
        while at < safe_end:
            start, found = at, look_up(dwords[at])
            at += 1
            while type(found) is dict:
                found = found.get(dwords[at])
                at += 1
            if found is None:
                found = self._learn(code, dwords, start)
                at = start + self._dwords[found]
            append(found)
        while 4 * at < len(code):
            append(self._add(disassemble(self._machine, code[4 * at :])))
            at += self._dwords[-1]
        indices = np.array(which, np.int64)
        sizes = 4 * np.array(self._dwords, np.int64)[indices]
        return Split(np.cumsum(sizes) - sizes, indices, self.distinct)

    def _add(self, found: Decoded | Unreadable) -> int:
        self.distinct.append(found)
        self._dwords.append(found.size // 4)
        return len(self.distinct) - 1

    def _learn(self, code: bytes, dwords: list[int], at: int) -> int:
        index = self._add(disassemble(self._machine, code[4 * at : 4 * at + LONGEST]))
        if self._prefixes and any(dwords[at] & mask == value for mask, value in self._prefixes):
            return index
        level, last = self._known, at + self._dwords[index] - 1
        for dword in dwords[at:last]:
            level = level.setdefault(dword, {})
        level[dwords[last]] = index
        return index


def split_stream(machine: Machine, code: bytes | memoryview) -> Split:
    return Splitter(machine).split(code)
