"""Flow graphs straight from machine code, for whole libraries: no object is made for each instruction."""

from bisect import bisect_right

from isa_db.analysis.flow import FlowGraph
from isa_db.analysis.steps import UNKNOWN, Step
from isa_db.codec.disassembler import Unreadable
from isa_db.codec.instruction import Instruction
from isa_db.codec.settings import Settings
from isa_db.codec.subtarget import Subtarget
from isa_db.program.disassembly import decode_compiled
from isa_db.program.functions import Function
from isa_db.program.splitter import Splitter

#: Of distinct instructions, on all targets together. Each takes about 1,300 bytes.
_MOST_REMEMBERED = 250_000


def _step(found: Instruction | Unreadable, _code: bytes) -> Step:
    return Step(found) if isinstance(found, Instruction) else UNKNOWN


class GraphMaker:
    """Remembers instructions from one function to the next."""

    def __init__(self) -> None:
        self._splitters: dict[Subtarget, Splitter[Step]] = {}

    def graph(self, function: Function, settings: Settings) -> FlowGraph:
        if sum(len(it.distinct) for it in self._splitters.values()) > _MOST_REMEMBERED:
            self._splitters.clear()
        return decode_compiled(settings, lambda settings: self._graph(function, settings.subtarget))[0]

    def _graph(self, function: Function, subtarget: Subtarget) -> tuple[FlowGraph, int]:
        if subtarget not in self._splitters:
            self._splitters[subtarget] = Splitter(subtarget, _step)
        splitter = self._splitters[subtarget]
        (starts, indices), known = splitter.split(function.code), splitter.distinct
        steps, offsets = [known[index] for index in indices.tolist()], starts.tolist()
        unlinked = {bisect_right(offsets, it.offset) - 1 for it in function.relocations}

        def destination(index: int) -> int | None:
            distance = None if index in unlinked else steps[index].distance
            return None if distance is None else offsets[index] + distance

        graph = FlowGraph(subtarget, function, steps, offsets, destination)
        return graph, steps.count(UNKNOWN) if UNKNOWN in graph.distinct_steps else 0
