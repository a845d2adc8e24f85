"""The control flow of a function: its basic blocks, and where they lead."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import pairwise
from operator import or_
from pathlib import PurePath
from typing import Literal

from isa_db.analysis.steps import UNKNOWN, Step, with_real_vgprs
from isa_db.budget import Budget
from isa_db.codec.register_sets import RegisterSet
from isa_db.codec.subtarget import Subtarget
from isa_db.program.fragments import Fragment
from isa_db.program.functions import Function

#: How control passes to code that is not known: by a call, which comes back; by a jump to an address in a register or
#: outside the function; through what is no instruction; or by running past the last instruction.
Exit = Literal["call", "jump", "unknown", "open-end"]

_FALLS_THROUGH = frozenset(("next", "conditional-branch", "conditional-indirect-jump", "call", "trap"))


@dataclass(slots=True, eq=False)
class BasicBlock:
    #: Its place in `FlowGraph.blocks`.
    number: int
    #: Its instructions are `steps[start:end]`.
    start: int
    end: int
    successors: list["BasicBlock"] = field(default_factory=list, repr=False)
    predecessors: list["BasicBlock"] = field(default_factory=list, repr=False)
    #: Set if its last instruction may lead to code that is not known.
    exit: Exit | None = None


class FlowGraph:
    """One function. An instruction is named by its index in `steps`.

    A call and an UNKNOWN step each end their block, and have the next one as a successor. A block without predecessors
    is entered from elsewhere, if at all, and is judged like the start of a snippet.
    """

    def __init__(
        self,
        subtarget: Subtarget,
        function: Function | None,
        steps: list[Step],
        offsets: Sequence[int],
        destination: Callable[[int], int | None],
        breaks: Sequence[int] = (),
    ) -> None:
        """`destination` gives the offset that a branch leads to, if it is known. `breaks` are as a Program's."""
        self.subtarget = subtarget
        #: None for code that no symbol names, such as a snippet.
        self.function = function
        self.steps = with_real_vgprs(steps) if subtarget.named["s_set_vgpr_msb"] else steps
        self.offsets = offsets
        #: If it was made from a Program: for each step, the fragment, and its index there.
        self.fragments: Sequence[Fragment] = ()
        self.fragment_indices: Sequence[int] = ()
        #: Whoever runs analyses for a request puts its own here.
        self.budget = Budget()
        self._breaks = breaks
        #: In the order of the code.
        self.blocks = self._make_blocks(destination)

    @property
    def name(self) -> str:
        return self.function.name if self.function else ""

    @cached_property
    def distinct_steps(self) -> set[Step]:
        return set(self.steps)

    @cached_property
    def named(self) -> RegisterSet:
        """All the registers that it needs."""
        return reduce(or_, [it.named for it in self.distinct_steps], 0)

    def block_of(self, index: int) -> BasicBlock:
        return self.blocks[bisect_right(self.blocks, index, key=lambda it: it.start) - 1]

    def line(self, index: int) -> int | None:
        return self.fragments[index].line if self.fragments else None

    def text(self, index: int) -> str:
        instruction = self.fragments[index] if self.fragments else self.steps[index].instruction
        return instruction.text if instruction else ""

    def describe(self, index: int) -> str:
        """For a message, as in "global_load_dword at line 3"."""
        place = f"line {line}" if (line := self.line(index)) else f"offset {self.offsets[index]:#x}"
        if self.fragments and (inner := self.fragments[index].location):
            place = f"line {inner.line}" + f" of {PurePath(inner.file or '').name}" * bool(inner.file)
        return f"{self.text(index).partition(' ')[0] or 'the code'} at {place}"

    def _reached(self, index: int, offset: int | None) -> int | None:
        """The instruction at the offset that a branch leads to. None if none of this function starts there."""
        if offset is None:
            return None
        found = bisect_left(self.offsets, offset)
        if found == len(self.offsets) or self.offsets[found] != offset:
            return None
        breaks = self._breaks
        is_cut_off = breaks and bisect_right(breaks, offset) != bisect_right(breaks, self.offsets[index])
        return None if is_cut_off else found

    def _make_blocks(self, offset_reached: Callable[[int], int | None]) -> list[BasicBlock]:
        steps = self.steps
        destinations = {
            index: None if it.distance is None else self._reached(index, offset_reached(index))
            for index, it in enumerate(steps)
            if it.ends_block
        }
        cuts = {bisect_left(self.offsets, offset) for offset in self._breaks} | {len(steps)}
        starts = {0, *cuts, *(index + 1 for index in destinations), *filter(None, destinations.values())}
        blocks = [BasicBlock(number, *bounds) for number, bounds in enumerate(pairwise(sorted(starts)))]
        at = {block.start: block for block in blocks}
        for block in blocks:
            last, destination = steps[block.end - 1], destinations.get(block.end - 1)
            if last.flow in _FALLS_THROUGH:
                if block.end in cuts:
                    block.exit = "open-end"
                else:
                    block.successors.append(at[block.end])
            if last is UNKNOWN:
                block.exit = "unknown"
            elif last.flow == "call":
                block.exit = "call"
            elif destination is not None:
                if at[destination] not in block.successors:
                    block.successors.append(at[destination])
            elif last.ends_block and last.flow != "end":
                block.exit = "jump"
            for successor in block.successors:
                successor.predecessors.append(block)
        return blocks
