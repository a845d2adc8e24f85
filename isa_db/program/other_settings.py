"""Says when the same bytes would read otherwise under another wave size or true16 setting."""

import functools

from isa_db.codec.disassembler import disassemble
from isa_db.codec.forms import Form
from isa_db.codec.instruction import Instruction
from isa_db.codec.memo import Memo
from isa_db.codec.settings import Settings
from isa_db.codec.subtarget import Subtarget
from isa_db.program.fragments import Fragment
from isa_db.results import Diagnostic


def other_settings(settings: Settings, fragments: list[Fragment]) -> list[Diagnostic]:
    """At most one note for each setting left open."""
    ours, notes = settings.subtarget, []
    for words, subtarget in settings.alternatives():
        changes_wave = subtarget.wave != ours.wave
        if changes_wave and subtarget.true16 != ours.true16:
            continue
        may_differ = _may_differ(settings.subtarget, subtarget)
        for instruction in (it for it in fragments if type(it) is Instruction and may_differ[it.form]):
            found = disassemble(subtarget, instruction.code)
            if not isinstance(found, Instruction) or found.text != instruction.text:
                used = f"wave{ours.wave}" if changes_wave else f"true16 {'on' if ours.true16 else 'off'}"
                reads = found.text if isinstance(found, Instruction) else "no instruction"
                message = f"decoded with {used}; with {words} this is {reads}"
                help = f"The bytes do not say which; set {'wave' if changes_wave else 'true16'} to choose."
                help += " Only the first instruction that differs is named."
                notes.append(Diagnostic("note", "other-setting", message, help, offset=instruction.offset))
                break
    return notes


@functools.cache
def _may_differ(ours: Subtarget, theirs: Subtarget) -> Memo[Form, bool]:
    """Spares most instructions a second decoding."""

    def operands(subtarget: Subtarget, form: Form) -> list[list[tuple[int, str]]]:
        rivals = subtarget.numbered[form.layout.name, form.opcode]
        return [[(operand.owned, operand.expects()) for operand in rival.syntax.operands] for rival in rivals]

    return Memo(lambda form: operands(ours, form) != operands(theirs, form))
