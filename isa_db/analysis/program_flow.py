"""Shares out a program's fragments among its functions, and makes their flow graphs."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from isa_db.analysis.flow import FlowGraph
from isa_db.analysis.steps import is_padding, steps_of
from isa_db.budget import Budget
from isa_db.codec.instruction import Instruction
from isa_db.codec.subtarget import Subtarget
from isa_db.program.fragments import Fragment
from isa_db.program.functions import Function
from isa_db.program.program import Program


@dataclass
class FunctionCode:
    """The fragments of one function, in the order of their offsets. Its graph is made when it is first asked for."""

    subtarget: Subtarget
    #: None for code that no symbol names.
    function: Function | None
    fragments: Sequence[Fragment]
    #: For each fragment, its index in the program and its offset.
    indices: Sequence[int]
    offsets: Sequence[int]
    breaks: Sequence[int]
    budget: Budget

    @cached_property
    def graph(self) -> FlowGraph:
        return self._graph_of(self.fragments, self.subtarget)

    def graph_with(self, code: Sequence[Sequence[Fragment]], subtarget: Subtarget) -> FlowGraph:
        """With other instructions, one or more in the place of each fragment. Branches keep their destinations."""
        joined = list(chain.from_iterable(code))
        if len(joined) == len(code):
            return self._graph_of(joined, subtarget)
        origins = [index for index, its in enumerate(code) for _ in its]
        repeated = replace(
            self,
            fragments=[self.fragments[it] for it in origins],
            indices=[self.indices[it] for it in origins],
            offsets=[self.offsets[it] for it in origins],
        )
        return repeated._graph_of(joined, subtarget)

    def _graph_of(self, code: Sequence[Fragment], subtarget: Subtarget) -> FlowGraph:
        steps = steps_of(code, subtarget)
        graph = FlowGraph(subtarget, self.function, steps, self.offsets, self._destination, self.breaks)
        graph.fragments, graph.fragment_indices, graph.budget = self.fragments, self.indices, self.budget
        return graph

    def _destination(self, index: int) -> int | None:
        return it.destination if isinstance(it := self.fragments[index], Instruction) else None


def code_by_function(program: Program, budget: Budget, breaks: Sequence[int] = ()) -> Iterator[FunctionCode]:
    """That of each function, and each stretch of code between them that is more than padding.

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
            own = fragments[start:end], indices[start:end], offsets[start:end]
            code = FunctionCode(settings.subtarget, function, *own, breaks or program.breaks, budget)
            if function or end - start == len(program.fragments) or not all(map(is_padding, code.graph.steps)):
                yield code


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
