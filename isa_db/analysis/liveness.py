"""Which registers hold a value that may yet be read."""

from operator import attrgetter

from isa_db.analysis.flow import BasicBlock, FlowGraph
from isa_db.analysis.steps import Step
from isa_db.analysis.worklist import settle
from isa_db.codec.register_sets import RegisterSet, named_set

#: Every register, for code that is not known.
EVERYTHING: RegisterSet = -1
_INDEXING = ("v_movrel", "v_swaprel", "s_movrel", "s_set_gpr_idx_on")


class Liveness:
    """Works out no more than it is asked for: what is live in a block depends only on the blocks that it leads to.

    A write to a VGPR ends the life of its old value, though the lanes that EXEC leaves out keep theirs.
    """

    def __init__(self, graph: FlowGraph, outside: RegisterSet = 0, steps: list[Step] | None = None) -> None:
        """`outside` is what code that is not known may read.

        `steps` stand in for the graph's own, to ask about other reads and writes.
        """
        self._graph, self._outside, self._steps = graph, outside, steps or graph.steps
        self._live_in: dict[BasicBlock, RegisterSet] = {}
        self._after: dict[int, RegisterSet] = {}

    def after(self, index: int) -> RegisterSet:
        """The registers that are live once an instruction has run."""
        if index not in self._after:
            self._solve_from(block := self._graph.block_of(index))
            live = self._live_out(block)
            for at in range(block.end - 1, block.start - 1, -1):
                self._after[at], step = live, self._steps[at]
                live = (live | step.kills) ^ step.kills | step.reads
        return self._after[index]

    def before(self, index: int) -> RegisterSet:
        return self.after(index) & ~self._steps[index].kills | self._steps[index].reads

    def _live_out(self, block: BasicBlock) -> RegisterSet:
        live = self._outside if block.exit else 0
        for successor in block.successors:
            live |= self._live_in[successor]
        return live

    def _solve_from(self, first: BasicBlock) -> None:
        live_in, found = self._live_in, [first]
        # By block: what it reads before replacing it, and what it does not replace.
        effects: dict[BasicBlock, tuple[RegisterSet, RegisterSet]] = {}
        for block in found:
            if block not in live_in:
                reads = kills = live_in[block] = 0
                for step in reversed(self._steps[block.start : block.end]):
                    reads = (reads | step.kills) ^ step.kills | step.reads
                    kills |= step.kills
                effects[block] = reads, ~kills
                found += block.successors

        def run(block: BasicBlock) -> list[BasicBlock]:
            exposed, kept = effects[block]
            if (live := self._live_out(block) & kept | exposed) == live_in[block]:
                return []
            live_in[block] = live
            return [it for it in block.predecessors if it in effects]

        if effects:
            settle(self._graph, run, sorted(effects, key=attrgetter("start")), backwards=True)


def indexes_registers(graph: FlowGraph) -> int | None:
    """The first instruction that makes M0 choose a register, so that the sets here may be wrong. None if none does."""
    if not graph.named & named_set(graph.subtarget, "m0"):
        return None
    indexing = {it for it in graph.distinct_steps if it.operation.mnemonic.startswith(_INDEXING)}
    return next(index for index, it in enumerate(graph.steps) if it in indexing) if indexing else None
