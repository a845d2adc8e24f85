"""Which of the spec's classes an instruction is in, and which of its registers a hazard is about."""

import functools
from fnmatch import fnmatchcase

from isa_db.analysis.steps import Step
from isa_db.codec.instruction import Instruction
from isa_db.codec.operands.packed import Packed
from isa_db.codec.register_sets import SCALARS, VECTORS, RegisterSet, named_set, run
from isa_db.codec.registers import VGPR
from isa_db.codec.subtarget import Subtarget
from isa_db.store.bits import Bits, find_bits
from isa_db.store.hazards import FIELD_TEST, Event
from isa_db.store.queries.hazards import instruction_classes

#: What an event stands for if it names no registers.
ANY_REGISTER: RegisterSet = -1
_EVEN_SCALARS = SCALARS // 0b11
_WRITTEN = ("writes", "results", "kept", "updates", "clobbers", "vdst")


def register_groups(subtarget: Subtarget) -> dict[str, RegisterSet]:
    groups = {name: named_set(subtarget, name) for name in ("vcc_lo", "vcc_hi", "m0")}
    groups["vcc"] = groups["vcc_lo"] | groups["vcc_hi"]
    groups["exec"] = named_set(subtarget, "exec_lo") | named_set(subtarget, "exec_hi")
    groups["sgpr"] = SCALARS & ~(groups["vcc"] | groups["exec"] | groups["m0"])
    groups["vgpr"] = run(VGPR, subtarget.limits["vgprs"])
    groups["agpr"] = VECTORS & ~groups["vgpr"]
    return groups


def field_bits(instruction: Instruction, name: str) -> Bits | None:
    """A field of the layout, or a part of a packed immediate."""
    packed = (it.fields for it in instruction.form.syntax.operands if isinstance(it, Packed))
    return find_bits(name, instruction.form.layout.named | next(packed, {}))


class Classifier:
    """Answers the spec's tests for one instruction."""

    def __init__(self, step: Step, instruction: Instruction, groups: dict[str, RegisterSet]) -> None:
        self._step = step
        self._instruction = instruction
        self._groups = groups
        self._classes = instruction_classes(instruction.form.subtarget.target)
        self._answers: dict[str, bool] = {}
        #: The bits of the instruction that the answers so far rest on.
        self.deciding = 0

    def passes(self, tests: tuple[str, ...]) -> bool:
        return all(map(self.holds, tests))

    def holds(self, test: str) -> bool:
        if (answer := self._answers.get(test)) is None:
            answer = self._answers[test] = self._work_out(test)
        return answer

    def field(self, name: str) -> int | None:
        if not (bits := field_bits(self._instruction, name)):
            return None
        self.deciding |= bits.mask
        return bits.get(self._instruction.word)

    def _work_out(self, test: str) -> bool:
        if test.startswith("!"):
            return not self.holds(test[1:])
        if "," in test:
            return any(map(self.holds, test.split(",")))
        if test in self._classes:
            return any(map(self.passes, self._classes[test]))
        if "=" not in test:
            return fnmatchcase(self._instruction.form.mnemonic, test)
        if field := FIELD_TEST.fullmatch(test):
            return not _numbers(field["values"]).isdisjoint(self._values(field["field"]))
        key, _, values = test.partition("=")
        return any(self._has(key, value) for value in values.split("|"))

    def _values(self, name: str) -> range:
        if name == "bit":  # of a hardware register; `size` holds one less than the width
            lowest, more = self.field("offset") or 0, self.field("size") or 0
            return range(lowest, lowest + more + 1)
        if name == "bytes":
            self.deciding |= sum(mask for mask, _ in self._instruction.form.syntax.sizers)
        value = self._instruction.size if name == "bytes" else self.field(name)
        return range(0) if value is None else range(value, value + 1)

    def _has(self, key: str, value: str) -> bool:
        if key in ("reads", "writes"):
            return bool(getattr(self._step, key) & self._groups[value])
        if key == "format":
            return fnmatchcase(self._instruction.format, value)
        if key == "source":
            return value in self._instruction.text
        return bool(getattr(self._step.operation, key) == value)


@functools.cache
def _numbers(values: str) -> frozenset[int]:
    """Of `1|4-7`."""
    spans = (it.partition("-") for it in values.split("|"))
    return frozenset(n for first, _, last in spans for n in range(int(first), int(last or first) + 1))


def _in_pairs(registers: RegisterSet) -> RegisterSet:
    """Both of each aligned pair of scalar registers of which one is in the set."""
    evens = (registers | registers >> 1) & _EVEN_SCALARS
    return evens | evens << 1


class Selection:
    """The registers that an event of a hazard names."""

    def __init__(self, event: Event, groups: dict[str, RegisterSet]) -> None:
        self._selectors = event.selectors
        self._in_pairs = event.in_pairs
        self._vcc = groups["vcc"]
        self.scope = sum(groups.get(name) or 1 << int(name[1:]) for name in event.groups)
        #: False if any register will do.
        self.is_given = bool(event.selectors)
        self._among_reads = self.scope if any(it not in _WRITTEN for it in event.selectors) else 0
        self._among_writes = self.scope if any(it in _WRITTEN for it in event.selectors) else 0

    def at_most(self, reads: RegisterSet, writes: RegisterSet) -> RegisterSet:
        """All that it can find in an instruction that reads and writes no more than these."""
        return reads & self._among_reads | writes & self._among_writes if self.is_given else ANY_REGISTER

    def of(self, step: Step) -> RegisterSet:
        found = 0
        for selector in self._selectors:
            if selector == "writes":
                found |= step.writes
            elif selector == "updates":
                found |= step.writes & _in_pairs(step.reads)
            elif selector == "clobbers":
                found |= 0 if step.operation.unit == "matrix" else step.writes
            elif selector == "reads" or (selector == "factors" and step.operation.unit != "matrix"):
                found |= step.reads
            elif selector == "kept":
                found |= step.writes & ~step.kills
            elif step.uses & self.scope:
                found |= self._in_operands(selector, step)
        found &= self.scope
        if self._in_pairs:
            found = _in_pairs(found)
        return found if self.is_given else ANY_REGISTER

    def _in_operands(self, selector: str, step: Step) -> RegisterSet:
        found = step.reads & self._vcc if selector == "masks" and "vcc" in step.operation.reads else 0
        operands = step.operands
        # A sparse matrix instruction adds to its result, and has an index where others have matrix C.
        accumulator = "vdst" if operands and operands[0].access == "read-write" else "src2"
        for it in operands:
            if selector == "results":
                is_meant = it.access != "read"
            elif selector in ("sources", "masks"):
                is_meant = it.access != "write" and (it.type == "mask") == (selector == "masks")
            elif selector in ("accumulator", "factors"):
                is_meant = it.access != "write" and (it.name == accumulator) == (selector == "accumulator")
            else:
                is_meant = it.name == selector
            if is_meant:
                found |= it.registers
        return found
