"""Says when the same input would read otherwise: under another wave size or true16 setting, or byte order."""

import functools
from itertools import compress

from isa_db.codec.disassembler import Decoded, disassemble
from isa_db.codec.forms import Form
from isa_db.codec.memo import Memo
from isa_db.codec.settings import Settings
from isa_db.codec.subtarget import Subtarget
from isa_db.inputs.pastes import Paste
from isa_db.program.round_trip import check_round_trip, dwords
from isa_db.results import Diagnostic, Fix, Instruction, Reading, Severity

#: A fix repeats the whole input, once for each target. Longer input is told of `format` instead.
LONGEST_FIX = 4096


def other_settings(settings: Settings, instructions: list[Instruction], forms: list[Form]) -> list[Diagnostic]:
    """At most one note for each setting left open. `forms` has each instruction's form."""
    ours, notes = settings.subtarget, []
    for words, subtarget in settings.alternatives():
        changes_wave = subtarget.wave != ours.wave
        if changes_wave and subtarget.true16 != ours.true16:
            continue
        for instruction in compress(instructions, map(_may_differ(settings.subtarget, subtarget).__getitem__, forms)):
            found = disassemble(subtarget, instruction.code)
            if not isinstance(found, Decoded) or found.text != instruction.text:
                used = f"wave{ours.wave}" if changes_wave else f"true16 {'on' if ours.true16 else 'off'}"
                reads = found.text if isinstance(found, Decoded) else "no instruction"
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


def other_order(paste: Paste, subtarget: Subtarget, reading: Reading) -> list[Diagnostic]:
    """Offers each other byte order in which all decodes: flawlessly or, if `reading` has errors, with fewer faults."""
    offers = []
    for code in (paste.other_order, paste.as_qwords):
        if not code or code == paste.code or not (outcome := _how_it_decodes(code, subtarget, reading)):
            continue
        if code is paste.as_qwords:
            theirs, remedy = "64-bit numbers", "write 0x before each"
        elif paste.byte_order == "little-endian":
            theirs, remedy = "bytes in memory order", "set format to bytes"
        else:
            theirs, remedy = "little-endian numbers", "set format to dwords"
        message = f"in the other byte order, as {theirs}, the input decodes {outcome}"
        severity: Severity = "warning" if reading.undecoded else "note"
        offers.append(Diagnostic(severity, "other-byte-order", message, f"To read it so, {remedy}."))
        if len(code) <= LONGEST_FIX and not paste.breaks:
            offers[-1].fixes.append(Fix(dwords(code), False, "reverses the bytes of each group"))
    return offers


def _how_it_decodes(code: bytes, subtarget: Subtarget, ours: Reading) -> str:
    """How well, and to what. Empty if it is not worth offering."""
    flawed = ours.undecoded + ours.doubtful
    offset, doubtful, first, view = 0, 0, "", memoryview(code)
    mismatched: dict[int, bool] = {}
    while offset < len(code):
        found = disassemble(subtarget, view[offset:])
        if not isinstance(found, Decoded):
            return ""
        if found.word not in mismatched:
            mismatched[found.word] = bool(found.word and check_round_trip(subtarget, found))
        doubtful += found.size * mismatched[found.word]
        if doubtful and (doubtful >= flawed or not ours.undecoded):
            return ""
        first = first or found.text + (", and so on" if found.size < len(code) else "")
        offset += found.size
    return f"{'with fewer faults' if doubtful else 'cleanly' if flawed else 'cleanly too'}: {first}"
