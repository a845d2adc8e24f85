"""A subtarget's hazards, cut into stages, and the part that each instruction plays in them.

A stage is the stretch between two instructions of a hazard's sequence. Most hazards have one, from the producer to
the consumer. Sets of stages are integers, so that the search can pass over most instructions with two ANDs.

Nearly every VALU instruction is some hazard's producer, and few have a consumer near. The look-ahead tells which: one
integer, carried backwards through the code, with a run of bits for each stage and group of registers. A consumer sets
the top bit of its run, and each instruction shifts it down by one. Only a plain count of wait states can be foreseen
in this way. The first stage of any other hazard has one bit, which is always set.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from isa_db.analysis.hazards.classes import ANY_REGISTER, Classifier, Selection, register_groups
from isa_db.analysis.steps import Step
from isa_db.codec.cache import LARGE_ENTRY
from isa_db.codec.forms import Form
from isa_db.codec.instruction import Instruction
from isa_db.codec.operation import switch_masks
from isa_db.codec.register_sets import VECTORS, RegisterSet, run
from isa_db.codec.subtarget import Subtarget
from isa_db.store.hazards import Event, Hazard
from isa_db.store.queries.hazards import hazards_of, longest_nop

#: Wait states and each class that a distance counts have a counter of this many bits, side by side in one integer.
COUNTER_BITS = 40
COUNTER_MASK = (1 << COUNTER_BITS) - 1


@dataclass(slots=True, eq=False)
class Stage:
    hazard: Hazard
    #: Stands for it in a set.
    bit: int
    #: The lowest bit of its counter. Where no distance is enough, that counter never moves.
    counter: int
    #: The instruction that opens it, the one that it waits for, and those that end it.
    opening: Event
    opened_on: Selection
    closing: Event
    closed_on: Selection
    endings: list[tuple[Event, Selection]]
    #: None if it waits for the consumer.
    following: Stage | None = None
    #: Its runs of bits in the look-ahead: for some registers, the lowest bit. All have the length `longest`;
    #: if that is 0, it has the one bit that is always set.
    runs: list[tuple[RegisterSet, int]] = field(default_factory=list)
    longest: int = 0

    def count(self, counters: int) -> int:
        return counters >> self.counter & COUNTER_MASK

    def top_bits(self, registers: RegisterSet, count: int) -> int:
        """Of its runs for any of these registers."""
        lowest = (bit for group, bit in self.runs if group & registers)
        return sum(run(bit + self.longest - count, count) if self.longest else 1 << bit for bit in lowest)


@dataclass(slots=True, eq=False)
class Part:
    """What an instruction is to the stages, apart from its registers' numbers. Many instructions share one."""

    #: What it adds to the counters.
    counts: int = 1
    #: The stages that it opens as a producer, each with its distance and its bits of `too_near`, and their set.
    opens: list[tuple[Stage, int, int]] = field(default_factory=list)
    opened: int = 0
    #: The set of the stages that wait for it.
    closed: int = 0
    #: The stages that it ends, each with the registers that it ends it for.
    ends: list[tuple[Stage, Selection]] = field(default_factory=list)
    #: The set of those that it closes or ends.
    touched: int = 0
    #: In the look-ahead: the bits that it sets as a consumer, and those that are too near it as a producer.
    announces: int = 0
    too_near: int = 0


class Stages:
    def __init__(self, subtarget: Subtarget) -> None:
        self._subtarget = subtarget
        self._groups = register_groups(subtarget)
        hazards = [it for it in hazards_of(subtarget.target) if it.wave in (0, subtarget.wave)]
        self._counted = list(dict.fromkeys(["", *(it.counted for it in hazards)]))
        self.all: list[Stage] = []
        #: For each hazard, its first stage and the set of all.
        self.chains = [self._add(hazard) for hazard in hazards]
        self.by_bit = {stage.bit: stage for stage in self.all}
        #: The bits of the look-ahead that a shift can fill.
        self.shifting = self._bits_used = 0
        for stage in self.all:
            self._add_runs(stage)
        #: For each form, the bits that have been seen to decide its part.
        self._deciding: dict[Form, int] = {}
        self._parts: dict[object, Part] = {}

    def _add(self, hazard: Hazard) -> tuple[Stage, int]:
        counter = COUNTER_BITS * (self._counted.index(hazard.counted) if hazard.distances else len(self._counted))
        first, *others = [(event, Selection(event, self._groups)) for event in hazard.events]
        chain, endings = 0, []
        for second in others:
            if second[0].role == "until":
                endings.append(second)
                continue
            stage = Stage(hazard, 1 << len(self.all), counter, *first, *second, endings)
            if chain:
                self.all[-1].following = stage
            self.all.append(stage)
            chain, first, endings = chain | stage.bit, second, []
        return self.all[-chain.bit_count()], chain

    def _add_runs(self, stage: Stage) -> None:
        groups = [ANY_REGISTER]
        if stage.hazard.distances and not stage.hazard.counted:
            stage.longest = max(stage.hazard.distances.values())
            if stage.closed_on.is_given and stage.opened_on.is_given:
                named = [self._groups[name] for name in ("sgpr", "vcc", "exec", "m0")]
                groups = [it for it in (*named, VECTORS) if it & stage.closed_on.scope]
        for registers in groups:
            stage.runs.append((registers, self._bits_used))
            self.shifting |= run(self._bits_used, max(stage.longest - 1, 0))
            self._bits_used += stage.longest or 1

    def assign_parts(self, steps: Iterable[Step]) -> set[Part]:
        """Sets `step.hazards` where it is not set. Returns the parts that the steps have."""
        numbered = self._groups["sgpr"]
        named = self._groups["vcc"] | self._groups["exec"] | self._groups["m0"]
        deciding, known, parts = self._deciding, self._parts, set()
        for step in steps:
            if (part := step.hazards) is None:
                if (instruction := step.instruction) is None:
                    step.hazards = Part()
                    continue
                form, reads, writes, text = instruction.form, step.reads, step.writes, instruction.text
                # All that a test can ask beside the bits. Only the text tells a special source from a plain one.
                facts = (
                    reads & named,
                    writes & named,
                    not reads & numbered,
                    not writes & numbered,
                    "src_" in text and text,
                )
                bits = deciding.get(form, 0)
                part = known.get((form, bits, instruction.word & bits, facts)) or self._keep(step, instruction, facts)
                step.hazards = part
            parts.add(part)
        return parts

    def _keep(self, step: Step, instruction: Instruction, facts: object) -> Part:
        classifier, form, keep = (
            Classifier(step, instruction, self._groups),
            instruction.form,
            self._subtarget.cache.keep,
        )
        part = self._part(step, instruction, classifier)
        bits = self._deciding.get(form, 0) | classifier.deciding | sum(switch_masks(form).values())
        keep(self._deciding, form, bits, 0)
        return keep(self._parts, (form, bits, instruction.word & bits, facts), part, 2 * LARGE_ENTRY)

    def _part(self, step: Step, instruction: Instruction, classifier: Classifier) -> Part:
        numbered = self._groups["sgpr"]
        reads, writes = (it | VECTORS | (numbered if it & numbered else 0) for it in (step.reads, step.writes))

        def at_most(event: Event, selection: Selection) -> RegisterSet:
            registers = selection.at_most(reads, writes)
            return registers if registers and classifier.passes(event.tests) else 0

        part = Part()
        if instruction.form.mnemonic == "s_nop":
            part.counts += (classifier.field("SIMM16") or 0) % longest_nop(self._subtarget.target)
        for number, counted in enumerate(self._counted[1:], 1):
            part.counts += classifier.holds(counted) << COUNTER_BITS * number
        for stage in self.all:
            if stage.opening.role == "producer" and (registers := at_most(stage.opening, stage.opened_on)):
                distances = (stage.hazard.distances or {"": 1}).items()
                if distance := next((n for name, n in distances if not name or classifier.holds(name)), 0):
                    too_near = stage.top_bits(registers, distance)
                    part.opens.append((stage, distance, too_near))
                    part.opened |= stage.bit
                    part.too_near |= too_near
            if registers := at_most(stage.closing, stage.closed_on):
                part.closed |= stage.bit
                part.announces |= stage.top_bits(registers, 1)
            for event, selection in stage.endings:
                if at_most(event, selection):
                    part.ends.append((stage, selection))
        part.touched = part.closed | sum({stage.bit for stage, _ in part.ends})
        return part


def stages_of(subtarget: Subtarget) -> Stages:
    return subtarget.cache.memo(_stages, 100 * LARGE_ENTRY)[None]


def _stages(subtarget: Subtarget, _: None) -> Stages:
    return Stages(subtarget)
