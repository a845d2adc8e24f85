"""Says when the same bytes would read otherwise under another wave size or true16 setting."""

from isa_db.codec.disassembler import disassemble
from isa_db.codec.instruction import Instruction
from isa_db.codec.settings import Settings
from isa_db.codec.subtarget import Subtarget
from isa_db.program.fragments import Fragment
from isa_db.results import Diagnostic


def other_settings(settings: Settings, fragments: list[Fragment]) -> list[Diagnostic]:
    """At most one note for each setting left open."""
    if len(settings.subtargets) == 1:
        return []
    ours, notes = settings.subtarget, []
    instructions = [it for it in fragments if type(it) is Instruction]
    forms = {it.form for it in instructions}
    for subtarget in settings.subtargets[1:]:
        changes_wave = subtarget.wave != ours.wave
        if changes_wave and subtarget.true16 != ours.true16:
            continue
        may_differ = ours.cache.memo(_may_differ)
        differing = {form for form in forms if may_differ[subtarget, form.layout.name, form.opcode]}
        for instruction in (it for it in instructions if it.form in differing) if differing else ():
            found = disassemble(subtarget, instruction.code)
            if not isinstance(found, Instruction) or found.text != instruction.text:
                reads = found.text if isinstance(found, Instruction) else "no instruction"
                used, other = ours.changes_from(subtarget), subtarget.changes_from(ours)
                message = f"decoded with {used}; with {other} this is {reads}"
                help = f"The bytes do not say which; set {'wave' if changes_wave else 'true16'} to choose."
                help += " Only the first instruction that differs is named."
                notes.append(Diagnostic("note", "other-setting", message, help, offset=instruction.offset))
                break
    return notes


def _may_differ(ours: Subtarget, key: tuple[Subtarget, str, int]) -> bool:
    """By another subtarget, a format and an opcode. It spares most instructions a second decoding."""
    theirs, format, opcode = key

    def operands(subtarget: Subtarget) -> list[list[tuple[int, str]]]:
        forms = subtarget.numbered[format, opcode]
        return [[(operand.owned, operand.expects()) for operand in form.syntax.operands] for form in forms]

    return operands(ours) != operands(theirs)
