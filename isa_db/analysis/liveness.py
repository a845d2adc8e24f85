"""Which registers hold a value that may yet be read."""

from collections.abc import Iterator

from isa_db.analysis.flow import BasicBlock, FlowGraph
from isa_db.analysis.steps import Step
from isa_db.analysis.worklist import settle
from isa_db.codec.register_sets import RegisterSet, named_set

#: Every register, for code that is not known.
EVERYTHING: RegisterSet = -1
_INDEXING = ("v_movrel", "v_swaprel", "s_movrel", "s_set_gpr_idx_on")


def live_after(graph: FlowGraph, outside: RegisterSet = 0, steps: list[Step] | None = None) -> list[RegisterSet]:
    """For each instruction, the registers that are live once it has run.

    `outside` is what code that is not known may read. A write to a VGPR ends the life of its old value, though the
    lanes that EXEC leaves out keep theirs. `steps` stand in for the graph's own, to ask about other reads and writes.
    """
    steps, live = steps or graph.steps, [0] * len(graph.steps)
    for block, registers in zip(graph.blocks, _live_out(graph, outside, steps), strict=True):
        for index in range(block.end - 1, block.start - 1, -1):
            live[index], step = registers, steps[index]
            registers = (registers | step.kills) ^ step.kills | step.reads
    return live


def live_before(graph: FlowGraph) -> list[RegisterSet]:
    """The same as each instruction starts, with code that is not known reading nothing."""
    return [after & ~step.kills | step.reads for step, after in zip(graph.steps, live_after(graph), strict=True)]


def indexes_registers(graph: FlowGraph) -> int | None:
    """The first instruction that makes M0 choose a register, so that the sets here may be wrong. None if none does."""
    if not graph.named & named_set(graph.subtarget, "m0"):
        return None
    indexing = {it for it in graph.distinct_steps if it.operation.mnemonic.startswith(_INDEXING)}
    return next(index for index, it in enumerate(graph.steps) if it in indexing) if indexing else None


def _live_out(graph: FlowGraph, outside: RegisterSet, steps: list[Step]) -> list[RegisterSet]:
    exposed, kept = [], []
    for block in graph.blocks:
        reads = kills = 0
        for step in reversed(steps[block.start : block.end]):
            reads = (reads | step.kills) ^ step.kills | step.reads
            kills |= step.kills
        exposed.append(reads)
        kept.append(~kills)
    live_out = [outside if block.exit else 0 for block in graph.blocks]

    def run(block: BasicBlock) -> Iterator[BasicBlock]:
        live_in = live_out[block.number] & kept[block.number] | exposed[block.number]
        for before in block.predecessors:
            if (grown := live_out[before.number] | live_in) != live_out[before.number]:
                live_out[before.number] = grown
                yield before

    settle(graph, run, backwards=True)
    return live_out
