"""Says when the same bytes would read otherwise under another wave size or true16 setting."""

from collections.abc import Iterable

from isa_db.codec.disassembler import disassemble
from isa_db.codec.forms import Form
from isa_db.codec.instruction import Instruction
from isa_db.codec.settings import Settings
from isa_db.codec.subtarget import Subtarget
from isa_db.program.fragments import Fragment
from isa_db.results import Diagnostic


def other_settings(settings: Settings, fragments: list[Fragment]) -> list[Diagnostic]:
    """At most one note for each setting left open."""
    if len(subtargets := settings.subtargets) == 1:
        return []
    suspects: dict[int, set[Form]] = {}
    for form in {it.form for it in fragments if type(it) is Instruction}:
        for index in form.subtarget.cache.memo(_may_differ)[form, settings.wave, settings.true16]:
            suspects.setdefault(index, set()).add(form)
    notes = []
    for index in sorted(suspects):
        instructions = (it for it in fragments if type(it) is Instruction and it.form in suspects[index])
        notes += _first_difference(instructions, subtargets[0], subtargets[index])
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


def _may_differ(ours: Subtarget, key: tuple[Form, int | None, bool | None]) -> list[int]:
    """The indices in `Settings.subtargets` where one changed setting gives the form's opcode other operands."""
    form, wave, true16 = key

    def operands(subtarget: Subtarget) -> list[list[tuple[int, str]]]:
        alike = subtarget.numbered[form.layout.name, form.opcode]
        return [[(operand.owned, operand.expects()) for operand in it.syntax.operands] for it in alike]

    return [
        index
        for index, other in enumerate(Settings(ours.target, wave, true16).subtargets)
        if (other.wave == ours.wave) != (other.true16 == ours.true16) and operands(other) != operands(ours)
    ]
