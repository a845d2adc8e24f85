"""What each instruction does to the wait counters. spec/waits.txt has the facts."""

import functools
from fnmatch import fnmatchcase
from typing import NamedTuple

from isa_db.analysis.flow import FlowGraph
from isa_db.analysis.steps import Step
from isa_db.codec.instruction import Instruction
from isa_db.codec.operands.packed import Packed
from isa_db.codec.register_sets import MODE, VECTORS, RegisterSet, named_set
from isa_db.store.operations import Operation
from isa_db.store.queries.waits import Holds, Tests, wait_rules

#: A set of registers in three planes of this many bits: whole registers, then low halves, then high halves of VGPRs.
PLANE = 1536
_PLANES = {None: 0, "low": PLANE, "high": 2 * PLANE}
_WHOLE = (1 << PLANE) - 1


class Counting(NamedTuple):
    """What `Step.waits` holds; False stands for an instruction that does nothing here. Queues go by their numbers."""

    #: Before it issues, it waits until at most this many instructions are left in each of these queues.
    waits: tuple[tuple[int, int], ...]
    #: The queues that it joins, with the registers that it owns there. In others of the same order, it owns none.
    joins: tuple[tuple[int, RegisterSet], ...]
    #: The registers that it owns, without their halves told apart.
    owns: RegisterSet
    kind: "Kind"


class Kind(NamedTuple):
    """The same for an operation, whatever its operands."""

    #: The field that has the count for each counter, and the queues that it waits to be empty.
    fields: dict[str, str]
    drains: tuple[int, ...]
    #: The queues that it belongs to, and the others that finish in order with them.
    queues: tuple[int, ...]
    ordered_with: tuple[int, ...]
    #: The queues whose registers it may write without a wait.
    overwrites: tuple[int, ...]


class Counters:
    """One processor's counters and queues."""

    def __init__(self, target: str) -> None:
        self.rules = wait_rules(target)
        self.queues = self.rules.queues
        #: For each queue, its counter.
        self.counter_of = [self.rules.counters[it.counter] for it in self.queues]
        self._kinds: dict[object, Kind | None] = {}

    def prepare(self, graph: FlowGraph) -> None:
        """Fills in `waits` of each step."""
        kinds = self._kinds
        for step in graph.distinct_steps:
            if step.waits is None:
                operation = step.operation
                target = step.operands[0].text if operation.unit == "export" else ""
                if (key := (operation.mnemonic, operation.switches, target)) not in kinds:
                    kinds[key] = self._kind(operation, target)
                step.waits = self._counting(step, kind) if (kind := kinds[key]) else False

    def waits_of(self, counts: dict[str, int]) -> tuple[tuple[int, int], ...]:
        """What a wait for these counts means for each queue. Of one without an order, only 0 tells anything."""
        return tuple(
            (number, counts[name])
            for number, queue in enumerate(self.queues)
            for name in (queue.counter, queue.also)
            if name in counts and (queue.order or not counts[name])
        )

    def instructions_for(self, counts: dict[str, int]) -> tuple[str, ...]:
        """The fewest that wait for these counts."""
        operands: dict[str, list[str]] = {}
        for name, counter in self.rules.counters.items():
            if name in counts:
                mnemonic, _, operand = counter.wait.format(counts[name]).partition(" ")
                operands.setdefault(mnemonic, []).append(operand)
        return tuple(" ".join([mnemonic, *its]) for mnemonic, its in operands.items())

    def _kind(self, operation: Operation, target: str) -> Kind | None:
        attributes = {**operation._asdict(), "target": target}

        def passes(tests: Tests) -> bool:
            values = (its if isinstance(its := attributes[name], tuple) else [its or ""] for name in tests)
            return all(
                any(fnmatchcase(it, glob) for it in its) for its, glob in zip(values, tests.values(), strict=True)
            )

        numbered = dict(enumerate(self.queues))
        firsts = {it.counter: number for number, it in reversed(numbered.items()) if passes(it.tests)}
        queues = tuple(firsts[name] for name in operation.counters if name in firsts)
        orders = {numbered[number].order for number in queues} - {None}
        ordered_with = tuple(number for number, it in numbered.items() if it.order in orders and number not in queues)
        # The two parts of a flat access keep no order with each other.
        is_split = sum(numbered[number].holds == "results" for number in queues) > 1
        overwrites = [number for number in queues if numbered[number].holds == "results" and not is_split]
        overwrites += [number for number in queues + ordered_with if numbered[number].holds != "results"]
        fields = {name: it for tests, its in self.rules.waits if passes(tests) for name, it in its.items()}
        drained = {name for tests, names in self.rules.drains if passes(tests) for name in names}
        drains = tuple(number for number, it in numbered.items() if drained & {it.name, "*"})
        if not (fields or drains or queues):
            return None
        return Kind(fields, drains, queues, ordered_with, tuple(it for it in overwrites if numbered[it].overwrites))

    def _counting(self, step: Step, kind: Kind) -> Counting:
        assert step.instruction
        waits = tuple((number, 0) for number in kind.drains)
        if kind.fields:
            waits += self.waits_of(self._counts(step.instruction, kind))
        joins, owns = [(number, 0) for number in kind.ordered_with], 0
        for number in kind.queues:
            registers = _owned(step, self.queues[number].holds)
            joins.append((number, registers))
            owns |= registers
        return Counting(waits, tuple(joins), without_halves(owns), kind)

    def _counts(self, instruction: Instruction, kind: Kind) -> dict[str, int]:
        """A count at its largest waits for nothing, and is left out."""
        last = instruction.form.syntax.operands[-1]
        fields = {**instruction.form.layout.named, **(last.fields if isinstance(last, Packed) else {})}
        largest = {name: self.rules.counters[name].largest for name in kind.fields}
        counts = {name: fields[field].get(instruction.word) & largest[name] for name, field in kind.fields.items()}
        return {name: count for name, count in counts.items() if count < largest[name]}


counters_of = functools.cache(Counters)


def _owned(step: Step, holds: Holds) -> RegisterSet:
    assert step.instruction
    subtarget = step.instruction.form.subtarget
    if holds == "results":
        if step.writes != step.kills and "true16" in subtarget.features:
            return sum(it.registers << _PLANES[it.half] for it in step.operands if it.access != "read")
        return step.writes
    if holds == "data":
        return sum(it.registers for it in step.operands if it.name == "vdata")
    if holds == "sources":
        return step.reads & (VECTORS | named_set(subtarget, "exec"))
    return step.reads & ~MODE


def without_halves(registers: RegisterSet) -> RegisterSet:
    """Each register of which any part is in the set."""
    return (registers | registers >> PLANE | registers >> 2 * PLANE) & _WHOLE if registers > _WHOLE else registers


def with_halves(step: Step, registers: RegisterSet) -> RegisterSet:
    """All that the step's use of these registers overlaps: each whole, and both its halves or the one that it names."""
    low = high = 0 if step.instruction else registers
    for it in step.operands:
        low |= it.registers if it.half != "high" else 0
        high |= it.registers if it.half != "low" else 0
    return registers | (registers & low) << PLANE | (registers & high) << 2 * PLANE
