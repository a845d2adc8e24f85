"""Splits long machine code into instructions, and disassembles each distinct one once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isa_db.codec.disassembler import LONGEST, Unreadable, disassemble
from isa_db.codec.instruction import Instruction
from isa_db.codec.subtarget import Subtarget

_FIRST_DWORD = 0xFFFFFFFF

#: By dword: the index of the instruction that it ends, or the trie for the dwords that may follow it.
_Trie = dict[int, Any]


class Split(NamedTuple):
    #: Each instruction's offset in bytes, and its index in `distinct`.
    starts: NDArray[np.int64]
    indices: NDArray[np.int64]
    distinct: list[Instruction | Unreadable]


class Splitter:
    """Remembers instructions from one call to the next, so `distinct` grows and is shared by its splits."""

    def __init__(self, subtarget: Subtarget) -> None:
        self.distinct: list[Instruction | Unreadable] = []
        #: The bytes of each of them.
        self.codes: list[bytes] = []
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
        trie = known = self._known
        start = 0
        for end, dword in enumerate(dwords, 1):
            if (entry := trie.get(dword)) is None:
                if len(code) - 4 * start < LONGEST:  # it may be cut off, and then must not be remembered
                    break
                entry = self._add(code[4 * start : 4 * start + LONGEST])
                for later in reversed(dwords[end : start + self._sizes[entry] // 4]):
                    entry = {later: entry}
                if not self._ambiguous_starts or not self._is_ambiguous(dwords[start]):
                    trie[dword] = entry
            if type(entry) is int:
                found.append(entry)
                trie, start = known, end
            else:
                trie = entry
        rest = code[4 * start :]
        while rest:
            found.append(self._add(rest))
            rest = rest[self._sizes[-1] :]
        indices = np.array(found, np.int64)
        sizes = np.frombuffer(self._sizes, np.uint8)[indices].astype(np.int64)
        return Split(np.cumsum(sizes) - sizes, indices, self.distinct)

    def _add(self, code: bytes) -> Any:
        """Disassembles the instruction at the start of `code`. Returns its index."""
        instruction = disassemble(self._subtarget, code)
        self.distinct.append(instruction)
        self.codes.append(code[: instruction.size])
        self._sizes.append(instruction.size)
        return len(self.distinct) - 1

    def _is_ambiguous(self, first_dword: int) -> bool:
        return any(first_dword & mask == value for mask, value in self._ambiguous_starts)
