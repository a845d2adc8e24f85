"""A subtarget's hazards, cut into stages, and the part that each instruction plays in them.

A stage is the stretch between two instructions of a hazard's sequence. Most hazards have one, from the producer to
the consumer. Sets of stages are integers, so that the search can pass over most instructions with two ANDs.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from isa_db.analysis.hazards.classes import Classifier, Selection, register_groups
from isa_db.analysis.steps import Step
from isa_db.codec.cache import LARGE_ENTRY
from isa_db.codec.forms import Form
from isa_db.codec.instruction import Instruction
from isa_db.codec.operation import switch_masks
from isa_db.codec.register_sets import VECTORS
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


@dataclass(slots=True, eq=False)
class Part:
    """What an instruction is to the stages, apart from its registers' numbers. Many instructions share one."""

    #: What it adds to the counters.
    counts: int = 1
    #: The stages that it opens as a producer, each with its distance, and their set.
    opens: list[tuple[Stage, int]] = field(default_factory=list)
    opened: int = 0
    #: The stages that wait for it, and their set.
    closes: list[Stage] = field(default_factory=list)
    closed: int = 0
    #: The stages that it ends, each with the registers that it ends it for.
    ends: list[tuple[Stage, Selection]] = field(default_factory=list)
    #: The set of those that it closes or ends.
    touched: int = 0


class Stages:
    def __init__(self, subtarget: Subtarget) -> None:
        self._subtarget = subtarget
        self._groups = register_groups(subtarget)
        hazards = [it for it in hazards_of(subtarget.target) if it.wave in (0, subtarget.wave)]
        self._counted = list(dict.fromkeys(["", *(it.counted for it in hazards)]))
        self.all: list[Stage] = []
        #: For each hazard, the set of its stages.
        self.chains = [self._add(hazard) for hazard in hazards]
        #: For each form, the bits that have been seen to decide its part.
        self._deciding: dict[Form, int] = {}
        self._parts: dict[object, Part] = {}

    def _add(self, hazard: Hazard) -> int:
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
        return chain

    def assign_parts(self, steps: Iterable[Step]) -> set[Part]:
        """Sets `step.hazards` where it is not set. Returns the parts that the steps have."""
        numbered = self._groups["sgpr"]
        named = self._groups["vcc"] | self._groups["exec"] | self._groups["m0"]
        deciding, known, parts = self._deciding, self._parts, set()
        for step in steps:
            if (part := step.hazards) is None:
                if (instruction := step.instruction) is None:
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

        def matches(event: Event, selection: Selection) -> bool:
            return selection.may_find(reads, writes) and classifier.passes(event.tests)

        part = Part()
        if instruction.form.mnemonic == "s_nop":
            part.counts += (classifier.field("SIMM16") or 0) % longest_nop(self._subtarget.target)
        for number, counted in enumerate(self._counted[1:], 1):
            part.counts += classifier.holds(counted) << COUNTER_BITS * number
        for stage in self.all:
            if stage.opening.role == "producer" and matches(stage.opening, stage.opened_on):
                distances = (stage.hazard.distances or {"": 1}).items()
                if distance := next((n for name, n in distances if not name or classifier.holds(name)), 0):
                    part.opens.append((stage, distance))
                    part.opened |= stage.bit
            if matches(stage.closing, stage.closed_on):
                part.closes.append(stage)
                part.closed |= stage.bit
            part.ends += [(stage, selection) for event, selection in stage.endings if matches(event, selection)]
        part.touched = part.closed | sum({stage.bit for stage, _ in part.ends})
        return part


def stages_of(subtarget: Subtarget) -> Stages:
    return subtarget.cache.memo(_stages, 100 * LARGE_ENTRY)[None]


def _stages(subtarget: Subtarget, _: None) -> Stages:
    return Stages(subtarget)
