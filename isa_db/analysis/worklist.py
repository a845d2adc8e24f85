"""Runs a data-flow analysis over the blocks of a function until nothing changes."""

from collections.abc import Callable, Iterable, Sequence
from heapq import heappop, heappush
from itertools import cycle
from operator import attrgetter

from isa_db.analysis.flow import BasicBlock, FlowGraph

#: Runs a block, and gives those to which that brings a new input.
Run = Callable[[BasicBlock], Iterable[BasicBlock]]

#: Merging what is known at a block's edges can be as much work as this many lines.
_VISIT_WORK = 40
#: Real code settles within the work of this many passes, with a short function counted as this many blocks.
_USUAL_PASSES, _FEWEST_BLOCKS = 3, 100


def settle(graph: FlowGraph, run: Run, blocks: Sequence[BasicBlock], backwards: bool = False) -> None:
    """Runs each of `blocks`, and again each that has a new input, in passes over the code.

    In the order of the code, a fact crosses one backward branch in each pass, and a chain of loops has thousands. So
    past the usual work, every other pass follows those branches, and the budget is charged.
    """
    in_order = blocks[::-1] if backwards else blocks
    lines = sum([it.end - it.start for it in blocks])
    usual = _USUAL_PASSES * (lines + _VISIT_WORK * max(len(blocks), _FEWEST_BLOCKS))
    worklist, waiting = _Pass(in_order), set(in_order)
    while waiting and usual > 0:
        graph.budget.check()
        usual -= worklist.run(run, waiting)
    if waiting:
        inputs = attrgetter("successors" if backwards else "predecessors")
        passes = cycle([_Pass(_inputs_first(in_order, inputs)), worklist])
        while waiting:
            graph.budget.charge(next(passes).run(run, waiting), "lines' worth of loops that are slow to settle")


class _Pass:
    def __init__(self, order: Sequence[BasicBlock]) -> None:
        self._order = order
        self._places = {block: place for place, block in enumerate(order)}

    def run(self, run: Run, waiting: set[BasicBlock]) -> int:
        """Leaves in `waiting` the blocks that get a new input after their turn. Returns the work done, in lines."""
        order, places, work = self._order, self._places, 0
        coming = sorted(map(places.__getitem__, waiting))
        while coming:
            waiting.remove(block := order[place := heappop(coming)])
            work += block.end - block.start + _VISIT_WORK
            for changed in run(block):
                if changed not in waiting:
                    waiting.add(changed)
                    if places[changed] > place:
                        heappush(coming, places[changed])
        return work


def _inputs_first(blocks: Sequence[BasicBlock], inputs: Callable[[BasicBlock], list[BasicBlock]]) -> list[BasicBlock]:
    """The post-order of a depth-first search against the flow: inner loops come before the heads that they lead to."""
    order, unseen = list[BasicBlock](), set(blocks)
    path, unsearched = list[BasicBlock](), [iter(blocks)]
    while unsearched:
        if block := next((it for it in unsearched[-1] if it in unseen), None):
            unseen.remove(block)
            path.append(block)
            unsearched.append(iter(inputs(block)))
        else:
            unsearched.pop()
            order += path[-1:]
            del path[-1:]
    return order
