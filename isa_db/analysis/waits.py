"""Finds the uses of a register that a load, a store or an export still owns.

For each queue, the state is a tuple of register sets: entry N is owned by an instruction with at least N later ones
in the same order. A wait for N frees entry N and those after it. Where paths join, entries of the same N are merged.
"""

from collections import deque
from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import chain, zip_longest
from operator import or_
from typing import NamedTuple

from isa_db.analysis.counters import PLANE, counters_of, with_halves, without_halves
from isa_db.analysis.findings import Finding
from isa_db.analysis.flow import BasicBlock, FlowGraph
from isa_db.analysis.steps import Step
from isa_db.analysis.worklist import settle
from isa_db.codec.register_sets import RegisterSet, names_of

_State = dict[int, tuple[RegisterSet, ...]]

#: The searches for what each finding must wait for may, in all, pass this many times over the function.
_MOST_SEARCHES, _SHORTEST_COUNTED = 20, 5000
#: Looking at this many predecessors of a block counts as one instruction of those searches.
_USUAL_JOIN = 4


class _Conflict(NamedTuple):
    queue: int
    registers: RegisterSet
    #: The largest count of the queue's counter that is safe.
    safe_count: int


def find_missing_waits(graph: FlowGraph, outputs: Mapping[int, RegisterSet]) -> Iterator[Finding]:
    """Each finding supposes that those before it have been mended.

    `outputs` has the registers that an asm statement hands to the compiler, by its last instruction.
    """
    analysis = _WaitAnalysis(graph, outputs)
    settle(graph, analysis.run, graph.blocks)
    search = _Search(graph)
    return (_finding(graph, index, conflicts, search) for index, conflicts in sorted(analysis.conflicts.items()))


def waited_for(graph: FlowGraph, index: int) -> list[int] | None:
    """The earlier instructions that, on some path, this is the first to wait for. None if it is no wait."""
    counters_of(graph.subtarget.target).prepare(graph)
    search, counting = _Search(graph), graph.steps[index].waits
    if not (counting and (counting.kind.fields or (counting.waits and not counting.joins))):
        return None
    return sorted({found for queue, count in counting.waits for found, _ in search.pending(index, False, queue, count)})


def waits_for_stores(graph: FlowGraph) -> list[int]:
    """The waits on vmcnt that are there for a store: they stand before a barrier, or wait for no result at all."""
    counters, steps = counters_of(graph.subtarget.target), graph.steps
    counters.prepare(graph)
    search, stores, found = _Search(graph), set(filter(_is_store, graph.distinct_steps)), list[int]()
    following = ""  # the next mnemonic but s_waitcnt
    for index in reversed(range(len(steps)) if stores else ()):
        step = steps[index]
        waits = [it for it in step.waits.waits if counters.queues[it[0]].counter == "vmcnt"] if step.waits else ()
        is_for_store = False
        for pending in (steps[at] for queue, count in waits for at, _ in search.pending(index, False, queue, count)):
            if pending.writes and following != "s_barrier":
                break
            is_for_store |= pending in stores
        else:
            found += [index] * is_for_store
        following = following if step.operation.mnemonic == "s_waitcnt" else step.operation.mnemonic
    return found[::-1]


def _is_store(step: Step) -> bool:
    return step.operation.action in ("store", "atomic") and not step.writes


class _WaitAnalysis:
    def __init__(self, graph: FlowGraph, outputs: Mapping[int, RegisterSet]) -> None:
        self._graph = graph
        self._outputs = outputs
        self._counters = counters_of(graph.subtarget.target)
        self._counters.prepare(graph)
        self._entering: list[_State] = [{}] * len(graph.blocks)
        #: By instruction and queue. ~N stands for the place after instruction N.
        self.conflicts: dict[int, dict[int, _Conflict]] = {}

    def run(self, block: BasicBlock) -> Iterator[BasicBlock]:
        """Gives the successors to which it brings something new."""
        if state := self._run_block(block, dict(self._entering[block.number])):
            for successor in block.successors:
                known = self._entering[successor.number]
                if (merged := _merged(known, state) if known else state) != known:
                    self._entering[successor.number] = merged
                    yield successor

    def _run_block(self, block: BasicBlock, state: _State) -> _State:
        steps, owned = self._graph.steps, _all_owned(state) if state else 0
        for index in range(block.start, block.end):
            step = steps[index]
            if (counting := step.waits) and counting.waits and state and _wait(state, counting.waits):
                owned = _all_owned(state)
            if owned and step.uses & owned and self._check(index, step, state):
                owned = _all_owned(state)
            if counting and counting.joins:
                owned |= counting.owns
                for queue, registers in counting.joins:
                    if queue in state:
                        state[queue] = self._joined(queue, registers, state[queue])
                    elif registers:
                        state[queue] = (registers,)
        if block.exit == "open-end" and (leaving := self._outputs.get(block.end - 1)):
            self._check(~(block.end - 1), Step.reading(leaving), state)
        # By the calling convention, a function waits for everything when it starts and before it returns.
        return {} if block.exit in ("call", "unknown") else state

    def _joined(self, queue: int, registers: RegisterSet, owned: tuple[RegisterSet, ...]) -> tuple[RegisterSet, ...]:
        if not self._counters.queues[queue].order:
            return (owned[0] | registers,)
        counter = self._counters.counter_of[queue]
        if len(owned) < counter.largest:
            return (registers, *owned)
        oldest = () if counter.stalls else (reduce(or_, owned[counter.largest - 1 :]),)
        return (registers, *owned[: counter.largest - 1], *oldest)

    def _check(self, index: int, step: Step, state: _State) -> bool:
        """Records what the step comes too early for, and goes on as if it had waited. True if that frees anything."""
        counts: dict[str, int] = {}
        for number, owned in state.items():
            queue = self._counters.queues[number]
            is_in_order = step.waits and number in step.waits.kind.overwrites
            used = step.writes if queue.holds != "results" else step.reads if is_in_order else step.uses
            if (held := reduce(or_, owned)) >> PLANE:
                used = with_halves(step, used)
            if not used & held:
                continue
            age = next(age for age, registers in enumerate(owned) if registers & used)
            count = min(age, self._counters.counter_of[number].largest - 1)
            counts[queue.counter] = min(count, counts.get(queue.counter, count))
            if queue.holds == "results" or not is_in_order:  # else the hardware does the waiting
                conflicts = self.conflicts.setdefault(index, {})
                if number not in conflicts or count < conflicts[number].safe_count:
                    conflicts[number] = _Conflict(number, owned[age] & used, count)
        return bool(counts) and _wait(state, self._counters.waits_of(counts))


def _wait(state: _State, waits: tuple[tuple[int, int], ...]) -> bool:
    """True if it frees anything."""
    frees = False
    for queue, count in waits:
        if queue in state and len(state[queue]) > count:
            frees = True
            if any(left := state[queue][:count]):
                state[queue] = left
            else:
                del state[queue]
    return frees


def _all_owned(state: _State) -> RegisterSet:
    return without_halves(reduce(or_, chain(*state.values()), 0))


def _merged(one: _State, other: _State) -> _State:
    """A register stays only in its first entry, which asks for the strongest wait. So a loop settles at once."""
    merged = one | other
    for queue, owned in one.items():
        if merged[queue] != owned:
            entries, seen = [], 0
            for first, second in zip_longest(owned, other[queue], fillvalue=0):
                entries.append((first | second | seen) ^ seen)
                seen |= first | second
            while entries and not entries[-1]:
                entries.pop()
            merged[queue] = tuple(entries)
    return merged


class _Search:
    """Looks back along every path for the instructions that may still be in a queue."""

    def __init__(self, graph: FlowGraph) -> None:
        self._graph = graph
        self._counters = counters_of(graph.subtarget.target)
        self._allowance = _MOST_SEARCHES * max(len(graph.steps), _SHORTEST_COUNTED)

    def pending(self, at: int, is_after: bool, queue: int, skipped: int = 0) -> Iterator[tuple[int, RegisterSet]]:
        """Each with the registers that it owns, the nearest first, without the `skipped` newest on each path."""
        steps, counter = self._graph.steps, self._counters.counter_of[queue]
        is_ordered = bool(self._counters.queues[queue].order)
        # `room` is how many more can be pending, by the waits that have been passed; None is any number.
        room: int | None = counter.largest if counter.stalls and is_ordered else None
        paths = deque([(self._graph.block_of(at), at + is_after, skipped, room)])
        seen = set()
        while paths and self._allowance > 0:
            block, end, skipped, room = paths.popleft()
            for index in range(end - 1, block.start - 1, -1):
                self._allowance -= 1
                if not (counting := steps[index].waits):
                    continue
                for registers in (registers for number, registers in counting.joins if number == queue):
                    if not skipped and queue in counting.kind.queues:
                        yield index, registers
                    skipped, room = max(skipped - 1, 0), room and room - 1
                for count in (count for number, count in counting.waits if number == queue):
                    room = count if room is None else min(room, count)
                if room is not None and room <= skipped:
                    break
            else:
                self._allowance -= len(block.predecessors) // _USUAL_JOIN
                for before in block.predecessors:
                    if before.exit not in ("call", "unknown") and (key := (before, skipped, room)) not in seen:
                        seen.add(key)
                        paths.append((before, before.end, skipped, room))


def _finding(graph: FlowGraph, index: int, conflicts: dict[int, _Conflict], search: _Search) -> Finding:
    counters, counts = counters_of(graph.subtarget.target), dict[str, int]()
    for it in conflicts.values():
        name = counters.queues[it.queue].counter
        counts[name] = min(it.safe_count, counts.get(name, it.safe_count))
    conflict = min(conflicts.values(), key=lambda it: (counters.queues[it.queue].holds != "results", it.safe_count))
    index, is_after = max(index, ~index), index < 0
    pending = search.pending(index, is_after, conflict.queue)
    found = ((at, owned & conflict.registers) for at, owned in pending if owned & conflict.registers)
    cause, registers = next(found, (None, conflict.registers))
    registers, is_result = without_halves(registers), counters.queues[conflict.queue].holds == "results"
    names = ", ".join(names_of(graph.subtarget, registers))
    owner = "an earlier access" if cause is None else graph.describe(cause)
    if is_after:
        message = f"the asm statement ends before {owner} is known to have written its output"
        advice = "The compiler does not look inside, and may use or copy the output at once."
    else:
        does = "reads" if is_result and graph.steps[index].reads & registers else "overwrites"
        message, advice = (
            f"this {does} {names} while {owner} may still be {'writing' if is_result else 'reading'} it",
            "",
        )
    waits = counters.instructions_for(counts)
    helps = dict.fromkeys(counters.queues[number].help for number in conflicts)
    help = " ".join(filter(None, [advice, *helps, f"The weakest wait that is enough is {', then '.join(waits)}."]))
    return Finding("missing-wait", index, message, cause, waits, help, is_after=is_after)
