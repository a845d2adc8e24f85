"""Tells where a difference of meaning is confined to bits that nothing reads."""

from functools import cached_property, reduce
from operator import or_

from isa_db.analysis.flow import FlowGraph
from isa_db.analysis.liveness import EVERYTHING, Liveness, indexes_registers
from isa_db.analysis.steps import Step
from isa_db.codec.instruction import Instruction
from isa_db.codec.register_sets import SCALARS, VECTORS, named_set
from isa_db.store.queries.meanings import Aspect

#: The aspects that can be harmless.
CONFINED: frozenset[Aspect] = frozenset(("high-half", "other-half", "lane-mask"))

_HALF_TYPES = ("b16", "i16", "u16", "f16", "bf16")
#: Text with one of these may take a 16-bit operand from the high half.
_SELECTORS = ("op_sel", "sdwa", ".h", "_hi", "high", "_mix")


class UnreadResults:
    """Errs towards "read": code that is not known, such as what follows a snippet, may read anything."""

    def __init__(self, graph: FlowGraph) -> None:
        self._graph = graph
        self._exec = named_set(graph.subtarget, "exec_lo") | named_set(graph.subtarget, "exec_hi")
        self._can_tell = indexes_registers(graph) is None
        self._live = Liveness(graph, EVERYTHING)

    def is_harmless(self, index: int, aspect: Aspect, ported: Instruction) -> bool:
        step = self._graph.steps[index]
        if not self._can_tell or aspect not in CONFINED:
            return False
        if aspect == "lane-mask":
            masks = (step.writes | ported.effects.writes) & SCALARS & ~self._exec
            return not masks & self._live.after(index)
        writes_low_half = not any(word in ported.text for word in _SELECTORS)
        return writes_low_half and not step.writes & VECTORS & self._live_high_halves.after(index)

    @cached_property
    def _live_high_halves(self) -> Liveness:
        """A write leaves the lanes that EXEC masks off, so what is live when EXEC changes is taken as read there."""
        graph = self._graph
        of_halves = {it: _on_high_halves(it) for it in graph.distinct_steps}
        steps = [of_halves[it] for it in graph.steps]
        active = Liveness(graph, EVERYTHING, steps)
        changes = [index for index, it in enumerate(graph.steps) if it.writes & self._exec]
        unmasked = [Step.reading(0)] * len(steps)
        for index in changes:
            unmasked[index] = Step.reading(active.after(index))
        inactive = Liveness(graph, 0, unmasked)
        steps = steps.copy()
        for index in changes:
            steps[index] = Step.reading(steps[index].reads | active.after(index) | inactive.after(index))
        return Liveness(graph, EVERYTHING, steps) if changes else active


def _on_high_halves(step: Step) -> Step:
    """What it reads and replaces of the VGPRs' high halves, on any target."""
    if not (step.instruction and step.uses & VECTORS):
        return Step.reading(0)
    operands = step.operands
    if not any(word in step.instruction.text for word in _SELECTORS):
        operands = [it for it in operands if it.type not in _HALF_TYPES]
    found = Step.reading(reduce(or_, (it.registers for it in operands if it.access != "write"), 0))
    whole = (it.registers for it in operands if it.access != "read" and it.type not in _HALF_TYPES)
    found.kills = step.kills & reduce(or_, whole, 0)
    return found
