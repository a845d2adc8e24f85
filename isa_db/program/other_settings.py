"""Says when the same bytes would read otherwise under another wave size or true16 setting."""

from collections.abc import Iterable

from isa_db.codec.disassembler import disassemble
from isa_db.codec.instruction import Instruction
from isa_db.codec.settings import Settings
from isa_db.codec.subtarget import Subtarget
from isa_db.program.fragments import Fragment
from isa_db.results import Diagnostic


def other_settings(settings: Settings, fragments: list[Fragment]) -> list[Diagnostic]:
    """At most one note for each setting left open."""
    ours, *others = settings.subtargets
    forms = {it.form for it in fragments if type(it) is Instruction} if others else set()
    notes, may_differ = [], ours.cache.memo(_may_differ)
    for other in (it for it in others if it.wave == ours.wave or it.true16 == ours.true16):
        if suspects := {form for form in forms if may_differ[other, form.layout.name, form.opcode]}:
            notes += _first_difference(
                (it for it in fragments if type(it) is Instruction and it.form in suspects), ours, other
            )
    return notes


def _first_difference(instructions: Iterable[Instruction], ours: Subtarget, other: Subtarget) -> list[Diagnostic]:
    for instruction in instructions:
        found = disassemble(other, instruction.code)
        reads = found.text if isinstance(found, Instruction) else "no instruction"
        if reads != instruction.text:
            message = f"decoded with {ours.changes_from(other)}; with {other.changes_from(ours)} this is {reads}"
            help = f"The bytes do not say which; set {'true16' if other.wave == ours.wave else 'wave'} to choose."
            help += " Only the first instruction that differs is named."
            return [Diagnostic("note", "other-setting", message, help, offset=instruction.offset)]
    return []


def _may_differ(ours: Subtarget, key: tuple[Subtarget, str, int]) -> bool:
    """By another subtarget, a format and an opcode. It spares most instructions a second decoding."""
    theirs, format, opcode = key

    def operands(subtarget: Subtarget) -> list[list[tuple[int, str]]]:
        forms = subtarget.numbered[format, opcode]
        return [[(operand.owned, operand.expects()) for operand in form.syntax.operands] for form in forms]

    return operands(ours) != operands(theirs)
