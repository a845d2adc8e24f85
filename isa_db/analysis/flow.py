"""The control flow of a function: its basic blocks, and where they lead."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property, partial, reduce
from itertools import pairwise
from operator import or_
from pathlib import PurePath
from typing import Literal

from isa_db.analysis.steps import UNKNOWN, Step, is_padding, steps_of, with_real_vgprs
from isa_db.budget import Budget
from isa_db.codec.instruction import Instruction
from isa_db.codec.register_sets import RegisterSet
from isa_db.codec.subtarget import Subtarget
from isa_db.program.fragments import Data, Fragment
from isa_db.program.functions import Function
from isa_db.program.program import Program

#: How control passes to code that is not known: by a call, which comes back; by a jump to an address in a register or
#: outside the function; through what is no instruction; or by running past the last instruction.
Exit = Literal["call", "jump", "unknown", "open-end"]

_NO_CODE: list[Fragment] = [Data("", b"", 0)]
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
        is_unlinked: Callable[[int], bool],
        breaks: Sequence[int] = (),
    ) -> None:
        """`is_unlinked` tells a branch whose bits a linker has yet to fill in. `breaks` are as a Program's."""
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
        self._is_unlinked = is_unlinked
        self._breaks = breaks
        #: In the order of the code.
        self.blocks = self._make_blocks()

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

    def with_code(self, subtarget: Subtarget, code: Sequence[Sequence[Instruction]]) -> "FlowGraph":
        """The same function with other instructions, any number for each step; none leaves it UNKNOWN.

        Branches keep their destinations, and each instruction the fragment whose place it takes.
        """
        origins = [index for index, its in enumerate(code) for _ in range(len(its) or 1)]
        steps = steps_of([it for its in code for it in its or _NO_CODE], subtarget)
        for place, index in enumerate(origins):
            if steps[place].distance is not None:
                steps[place] = copy(steps[place])
                steps[place].distance = None if self._is_unlinked(index) else self.steps[index].distance
        graph = FlowGraph(
            subtarget, self.function, steps, [self.offsets[it] for it in origins], lambda _: False, self._breaks
        )
        graph.fragments, graph.budget = [self.fragments[it] for it in origins], self.budget
        graph.fragment_indices = [self.fragment_indices[it] for it in origins]
        return graph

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

    def _destination(self, index: int) -> int | None:
        """Of a branch. None if no instruction of this function starts there."""
        if (distance := self.steps[index].distance) is None or self._is_unlinked(index):
            return None
        offset = self.offsets[index] + distance
        found = bisect_left(self.offsets, offset)
        if found == len(self.offsets) or self.offsets[found] != offset:
            return None
        breaks = self._breaks
        is_cut_off = breaks and bisect_right(breaks, offset) != bisect_right(breaks, self.offsets[index])
        return None if is_cut_off else found

    def _make_blocks(self) -> list[BasicBlock]:
        steps = self.steps
        destinations = {index: self._destination(index) for index, it in enumerate(steps) if it.ends_block}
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


def flow_graphs(program: Program, breaks: Sequence[int] = ()) -> Iterator[FlowGraph]:
    """One for each function, and one for each stretch of code between them that is more than padding.

    No path crosses one of `breaks`, which are offsets.
    """
    functions: dict[str | None, list[Function]] = defaultdict(list)
    for it in program.functions:
        functions[None if it.section.name == ".text" or program.reading else it.section.name].append(it)
    for section, fragments, indices, offsets in _sections(program.fragments):
        for function, start, end in _function_ranges(functions[section], offsets):
            settings = program.settings
            if function and function.wave and not program.reading:
                settings = settings._replace(wave=function.wave)
            own = fragments[start:end]
            steps, is_unlinked = steps_of(own, settings.subtarget), partial(_is_unlinked, own)
            graph = FlowGraph(
                settings.subtarget, function, steps, offsets[start:end], is_unlinked, breaks or program.breaks
            )
            graph.fragments, graph.fragment_indices = own, indices[start:end]
            if function or not all(map(is_padding, steps)) or len(steps) == len(program.fragments):
                yield graph


def _sections(fragments: list[Fragment]) -> Iterator[tuple[str | None, list[Fragment], Sequence[int], list[int]]]:
    """Each section's fragments in the order of their offsets, with their indices and those offsets."""
    offsets = [it.offset for it in fragments]
    sections = {it.section for it in fragments}
    if len(sections) == 1 and offsets == sorted(offsets):
        yield sections.pop(), fragments, range(len(fragments)), offsets
        return
    by_section: dict[str | None, list[int]] = defaultdict(list)
    for index, it in enumerate(fragments):
        by_section[it.section].append(index)
    for section, indices in by_section.items():
        indices.sort(key=offsets.__getitem__)
        yield section, [fragments[it] for it in indices], indices, [offsets[it] for it in indices]


def _function_ranges(
    functions: Sequence[Function], offsets: Sequence[int]
) -> Iterator[tuple[Function | None, int, int]]:
    """Shares out `offsets`, by index. Of functions that overlap, the first has the code."""
    done = 0
    for function in sorted(functions, key=lambda it: it.offset):
        start, end = (bisect_left(offsets, function.offset + it, done) for it in (0, function.size))
        if start < end:
            if done < start:
                yield None, done, start
            yield function, start, end
            done = end
    if done < len(offsets):
        yield None, done, len(offsets)


def _is_unlinked(fragments: Sequence[Fragment], index: int) -> bool:
    it = fragments[index]
    return isinstance(it, Instruction) and bool(it.unresolved or it.is_relocated)
