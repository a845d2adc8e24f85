"""What the analyses need to know of an instruction. It is worked out once for each distinct one."""

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from operator import or_
from typing import Any

from isa_db.asm.statements import split_line
from isa_db.codec.assembler import assemble
from isa_db.codec.cache import LARGE_ENTRY
from isa_db.codec.disassembler import disassemble
from isa_db.codec.instruction import Instruction
from isa_db.codec.operand_values import OperandValue
from isa_db.codec.operation import operation_of
from isa_db.codec.refusal import Refusal
from isa_db.codec.register_sets import RegisterSet
from isa_db.codec.subtarget import Subtarget
from isa_db.program.annotations import added_to_vgprs, vgpr_high_bits
from isa_db.program.fragments import Data, Fragment, Invalid
from isa_db.store.operations import Flow, Operation

#: Stands for bytes that are no instruction, and for a refused line.
NO_OPERATION = Operation("", frozenset(), (), (), (), "next", "control", None, None, ())
FILLERS = ("s_nop", "s_code_end")


class Step:
    """An instruction apart from its place: many places share one, so `instruction.offset` and `.line` mean nothing."""

    __slots__ = (
        "_operands", "distance", "ends_block", "flow", "hazards", "high_bits", "instruction", "kills", "named",
        "operation", "reads", "uses", "waits", "writes",
    )  # fmt: skip

    def __init__(self, instruction: Instruction | None, high_bits: int = 0) -> None:
        #: None only in UNKNOWN.
        self.instruction = instruction
        #: What `s_set_vgpr_msb` has set where it stands. `operands` and the sets of registers allow for it.
        self.high_bits = high_bits
        #: For a branch, the bytes from its own start to its destination.
        self.distance: int | None = None
        #: Each of these analyses keeps here what it has worked out about the instruction.
        self.waits: Any = None
        self.hazards: Any = None
        self._operands: list[OperandValue] | None = None
        self.operation = NO_OPERATION
        self.reads = self.writes = partial = unnamed = 0
        if instruction:
            form, word = instruction.form, instruction.word
            bound = operation_of(form, word)
            self.operation = bound.operations[0]
            self.reads, self.writes, partial = bound.effects(word, instruction.echoes)
            if high_bits:
                operands = self.operands
                self.reads = bound.implicit_reads | _union(it for it in operands if it.access != "write")
                self.writes = bound.implicit_writes | _union(it for it in operands if it.access != "read")
                partial = _union(it for it in operands if it.partial)
            if "flat_scratch" in self.operation.reads:
                unnamed = bound.implicit_reads
            if form.branch:
                self.distance = instruction.size + form.branch.distance(word)
        self.flow: Flow = self.operation.flow
        #: The registers that it reads or writes, and those whose old value it wholly replaces.
        self.uses = self.reads | self.writes
        self.kills = self.writes & ~partial if partial else self.writes
        #: Those that a wave must be given for it. Zeros are padding, and few flat accesses depend on FLAT_SCRATCH.
        self.named = self.uses ^ unnamed if unnamed else self.uses if instruction and instruction.word else 0
        self.ends_block = self.flow not in ("next", "trap") or not instruction

    @classmethod
    def reading(cls, registers: RegisterSet) -> "Step":
        """Stands for code that is not shown, and that reads these registers."""
        step = cls(None)
        step.reads = step.uses = registers
        return step

    @property
    def operands(self) -> list[OperandValue]:
        if self._operands is None:
            self._operands = _real_operands(self.instruction, self.high_bits) if self.instruction else []
        return self._operands


def _real_operands(instruction: Instruction, high_bits: int) -> list[OperandValue]:
    if not high_bits:
        return instruction.operands
    added = iter(added_to_vgprs(instruction, high_bits))
    return [
        it._replace(registers=it.registers << next(added, 0)) if it.file == "vgpr" else it
        for it in instruction.operands
    ]


def _union(operands: Iterable[OperandValue]) -> RegisterSet:
    return reduce(or_, (it.registers for it in operands), 0)


#: Whatever did not assemble or decode. It may do anything, so no check looks across it.
UNKNOWN = Step(None)


def steps_of(fragments: Sequence[Fragment], subtarget: Subtarget) -> list[Step]:
    known = subtarget.cache.memo(_known_steps)[None]

    def look_up(it: Fragment) -> Step:
        # The text tells all, unless it names a label or a symbol, or is no instruction's.
        key = it.text if isinstance(it, Instruction) and not it.echoes else (it.text, it.code)
        return known.get(key) or subtarget.cache.keep(known, key, _step(it, subtarget), 2 * LARGE_ENTRY)

    return [known.get(it.text) or look_up(it) for it in fragments]


def with_real_vgprs(steps: list[Step]) -> list[Step]:
    """The same code, with the VGPRs past 255 that `s_set_vgpr_msb` makes it use."""
    variant = cache(lambda step, high_bits: Step(step.instruction, high_bits))
    settings = vgpr_high_bits(it.instruction for it in steps)
    return [variant(it, high_bits) if high_bits else it for it, high_bits in zip(steps, settings, strict=True)]


def is_padding(step: Step) -> bool:
    """Zeros pad code too, though they decode as an instruction with operands."""
    return not (step.instruction and step.instruction.word) or step.operation.mnemonic in FILLERS


def _known_steps(subtarget: Subtarget, _: None) -> dict[object, Step]:
    return {}


def _step(fragment: Fragment, subtarget: Subtarget) -> Step:
    if isinstance(fragment, Instruction):
        return Step(fragment)
    if isinstance(fragment, Invalid):
        return _branch_out(fragment, subtarget) if fragment.error.code == "undefined-symbol" else UNKNOWN
    padding = disassemble(subtarget, fragment.code) if isinstance(fragment, Data) and fragment.code else None
    return Step(padding) if isinstance(padding, Instruction) and padding.form.mnemonic in FILLERS else UNKNOWN


def _branch_out(refused: Invalid, subtarget: Subtarget) -> Step:
    """A snippet often branches to a label that was not copied with it. What follows can still be checked."""
    try:
        step = Step(assemble(subtarget, split_line(refused.text).text))
    except Refusal:
        return UNKNOWN
    is_branch, step.distance = step.distance is not None, None
    return step if is_branch else UNKNOWN
