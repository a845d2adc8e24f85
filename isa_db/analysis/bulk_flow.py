"""Flow graphs straight from machine code, for whole libraries: no object is made for each instruction."""

from bisect import bisect_right

from isa_db.analysis.flow import FlowGraph
from isa_db.analysis.steps import UNKNOWN, Step
from isa_db.codec.instruction import Instruction
from isa_db.codec.settings import Settings
from isa_db.codec.subtarget import Subtarget
from isa_db.program.disassembly import decode_compiled
from isa_db.program.functions import Function
from isa_db.program.splitter import Splitter

#: Of distinct instructions, on all targets together. Each takes about 1,300 bytes.
_MOST_REMEMBERED = 250_000


class GraphMaker:
    """Remembers instructions from one function to the next."""

    def __init__(self) -> None:
        self._known: dict[Subtarget, tuple[Splitter, list[Step]]] = {}

    def graph(self, function: Function, settings: Settings) -> FlowGraph:
        if sum(len(steps) for _, steps in self._known.values()) > _MOST_REMEMBERED:
            self._known.clear()
        return decode_compiled(settings, lambda settings: self._graph(function, settings.subtarget))[0]

    def _graph(self, function: Function, subtarget: Subtarget) -> tuple[FlowGraph, int]:
        if subtarget not in self._known:
            self._known[subtarget] = Splitter(subtarget), []
        splitter, known = self._known[subtarget]
        starts, indices, distinct = splitter.split(function.code)
        known += [Step(it) if isinstance(it, Instruction) else UNKNOWN for it in distinct[len(known) :]]
        steps, offsets = [known[index] for index in indices.tolist()], starts.tolist()
        unlinked = {bisect_right(offsets, it.offset) - 1 for it in function.relocations}

        def destination(index: int) -> int | None:
            distance = None if index in unlinked else steps[index].distance
            return None if distance is None else offsets[index] + distance

        graph = FlowGraph(subtarget, function, steps, offsets, destination)
        return graph, steps.count(UNKNOWN) if UNKNOWN in graph.distinct_steps else 0
