"""Splits long machine code into instructions, and disassembles each distinct one once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isa_db.codec.disassembler import LONGEST, Unreadable, disassemble
from isa_db.codec.instruction import Instruction
from isa_db.codec.subtarget import Subtarget


class Split(NamedTuple):
    #: Each instruction's offset in bytes, and its index in `distinct`.
    starts: NDArray[np.int64]
    which: NDArray[np.int64]
    distinct: list[Instruction | Unreadable]


class Splitter:
    """Remembers instructions from one piece of code to the next, so `distinct` grows and is shared by its splits."""

    def __init__(self, subtarget: Subtarget) -> None:
        self.distinct: list[Instruction | Unreadable] = []
        self._subtarget = subtarget
        self._dwords = bytearray()
        #: By first dword: an index in `distinct`, or a dictionary of the same kind for the next dword.
        self._known: dict[int, Any] = {}
        # Where a long format starts with what is also a whole instruction, the dwords after it decide.
        self._prefixes = [
            (layout.select_mask % 2**32, value % 2**32)
            for layout in subtarget.layouts
            if layout.select_mask >> 64
            for value in layout.select_values
        ]

    def split(self, code: bytes | memoryview) -> Split:
        code = bytes(code)
        dwords = np.frombuffer(code, "<u4", len(code) // 4).tolist()
        which: list[int] = []
        known, distinct, lengths, subtarget = self._known, self.distinct, self._dwords, self._subtarget
        at, safe_end = 0, len(dwords) - LONGEST // 4
        while at < safe_end:
            start, level = at, known
            while type(found := level.get(dwords[at])) is dict:
                level = found
                at += 1
            if found is None:
                instruction, found = disassemble(subtarget, code[4 * start : 4 * start + LONGEST]), len(distinct)
                distinct.append(instruction)
                lengths.append(instruction.size >> 2)
                last = start + lengths[found] - 1
                if not self._prefixes or not self._may_be_longer(dwords[start]):
                    while at < last:
                        level = level.setdefault(dwords[at], {})
                        at += 1
                    level[dwords[at]] = found
                at = last
            which.append(found)
            at += 1
        while 4 * at < len(code):
            which.append(len(distinct))
            distinct.append(disassemble(subtarget, code[4 * at :]))
            lengths.append(distinct[-1].size >> 2)
            at += lengths[-1]
        indices = np.array(which, np.int64)
        sizes = 4 * np.frombuffer(lengths, np.uint8)[indices].astype(np.int64)
        return Split(np.cumsum(sizes) - sizes, indices, self.distinct)

    def _may_be_longer(self, first_dword: int) -> bool:
        return any(first_dword & mask == value for mask, value in self._prefixes)


def split_stream(subtarget: Subtarget, code: bytes | memoryview) -> Split:
    return Splitter(subtarget).split(code)
