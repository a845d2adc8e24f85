"""What the analyses need to know of an instruction. It is worked out once for each distinct one."""

from typing import Any

from isa_db.codec.cache import LARGE_ENTRY
from isa_db.codec.disassembler import disassemble
from isa_db.codec.instruction import Instruction
from isa_db.codec.operation import operation_of
from isa_db.codec.subtarget import Subtarget
from isa_db.program.fragments import Data, Fragment
from isa_db.store.operations import Flow, Operation

#: Stands for bytes that are no instruction, and for a refused line.
NO_OPERATION = Operation("", frozenset(), (), (), (), "next", "control", None, None, ())
FILLERS = ("s_nop", "s_code_end")


class Step:
    """An instruction apart from its place: many places share one, so `instruction.offset` and `.line` mean nothing."""

    __slots__ = ("distance", "flow", "hazards", "instruction", "kills", "operation", "reads", "uses", "waits", "writes")

    def __init__(self, instruction: Instruction | None) -> None:
        #: None only in UNKNOWN.
        self.instruction = instruction
        #: For a branch, the bytes from its own start to its destination.
        self.distance: int | None = None
        #: Each of these analyses keeps here what it has worked out about the instruction.
        self.waits: Any = None
        self.hazards: Any = None
        self.operation = NO_OPERATION
        self.reads = self.writes = partial = 0
        if instruction:
            form, word = instruction.form, instruction.word
            bound = operation_of(form, word)
            self.operation = bound.operations[0]
            self.reads, self.writes, partial = bound.effects(word, instruction.echoes)
            if form.branch:
                self.distance = instruction.size + form.branch.distance(word)
        self.flow: Flow = self.operation.flow
        #: The registers that it reads or writes, and those whose old value it wholly replaces.
        self.uses = self.reads | self.writes
        self.kills = self.writes & ~partial if partial else self.writes


#: Whatever did not assemble or decode. It may do anything, so no check looks across it.
UNKNOWN = Step(None)


def steps_of(fragments: list[Fragment], subtarget: Subtarget) -> list[Step]:
    known, keep = subtarget.cache.memo(_known_steps)[None], subtarget.cache.keep
    steps = []
    for it in fragments:
        # The text tells apart what the bits do not: a mask's wave size, and the length of an image's address.
        if (step := known.get(key := (it.text, it.word) if type(it) is Instruction else it.code)) is None:
            step = keep(known, key, _step(it, subtarget), 2 * LARGE_ENTRY)
        steps.append(step)
    return steps


def _known_steps(subtarget: Subtarget, _: None) -> dict[object, Step]:
    return {}


def _step(fragment: Fragment, subtarget: Subtarget) -> Step:
    if isinstance(fragment, Instruction):
        return Step(fragment)
    padding = disassemble(subtarget, fragment.code) if isinstance(fragment, Data) and fragment.code else None
    return Step(padding) if isinstance(padding, Instruction) and padding.form.mnemonic in FILLERS else UNKNOWN
