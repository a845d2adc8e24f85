"""Reviews one decoded instruction: would an assembler take its text, and write the same bytes?"""

from typing import NamedTuple

from isa_db.codec.assembler import assemble
from isa_db.codec.disassembler import disassemble
from isa_db.codec.fast_encode import whole_arguments
from isa_db.codec.field_labels import code_meaning
from isa_db.codec.forms import Form
from isa_db.codec.instruction import Instruction
from isa_db.codec.refusal import Refusal
from isa_db.codec.subtarget import Subtarget
from isa_db.program.fast_decode import sole_violation
from isa_db.program.rows import dwords
from isa_db.results import Diagnostic, Field


class Irregularity(NamedTuple):
    """Why no assembler would write these bytes."""

    #: The bits that differ from the canonical ones, and do not show in the text.
    strays: int
    #: What an assembler writes; None if it writes nothing, and no bit is stray.
    canonical: bytes | None
    #: Why the text would be refused.
    refusal: Refusal | None = None
    #: If the canonical bytes differ in more than stray bits, what they are.
    other_encoding: str = ""


def check_round_trip(subtarget: Subtarget, decoded: Instruction) -> Irregularity | None:
    """None if the text assembles to the same bytes."""
    form, word, size, text = decoded.form, decoded.word, decoded.size, decoded.text
    strays = (word ^ form.fixed) & form.fixed_mask
    if not strays and (broken := sole_violation(form, word)):  # spares the assembler's costly search for the cause
        return Irregularity(0, None, Refusal(broken.code, broken.message, help=broken.help))
    try:
        again = assemble(subtarget, text)
    except Refusal as refusal:
        strays |= _operand_strays(form, word)
        # A bare copy, since a rejection holds every attempt and its stack.
        cause = Refusal(refusal.code, refusal.message, help=refusal.help)
        return Irregularity(strays, (word ^ strays).to_bytes(size, "little") if strays else None, cause)
    if (again.word, again.size) == (word, size):
        return None
    reread = disassemble(subtarget, again.code)
    if isinstance(reread, Instruction) and reread.text != text:
        return Irregularity(strays, again.code, other_encoding=f"bytes that read as {reread.text}")
    if (again.form.layout, again.form.opcode, again.size) != (form.layout, form.opcode, size):
        return Irregularity(strays, again.code, other_encoding=f"{again.size} bytes of {again.form.layout.name}")
    return Irregularity(again.word ^ word, again.code)


def _operand_strays(form: Form, word: int) -> int:
    """Where the whole text is refused, each operand still shows which of its bits its text loses."""
    strays = 0
    for operand in form.syntax.operands:
        try:
            arguments = whole_arguments(operand.show(word))
            if len(arguments) == 1 and not operand.greedy:
                patch = operand.encode(arguments[0], word)
                if operand.tail(patch.bits) == operand.tail(word):  # otherwise it is another encoding, of another size
                    strays |= (patch.bits ^ word) & patch.claimed
        except Refusal:
            continue
    return strays


def warnings(irregularity: Irregularity, instruction: Instruction, subtarget: Subtarget) -> list[Diagnostic]:
    """They carry no `data`: the instruction accounts for its bytes."""
    found, code, offset = [], instruction.code, instruction.offset
    if irregularity.canonical:
        beside = f"the bytes are {dwords(code)}, and the canonical ones {dwords(irregularity.canonical)}"
        if irregularity.other_encoding:
            name = "non-canonical"
            message = f"an assembler encodes this text as {irregularity.other_encoding}: {beside}"
            help = "Assembling the text does not give these bytes back."
        else:
            name = "stray-bits"
            message = f"stray bits in {_stray_fields(instruction.fields, irregularity.canonical, subtarget)}: {beside}"
            help = "The text does not show these bits, so assembling it does not give them back."
        found.append(Diagnostic("warning", name, message, help, offset=offset, canonical=irregularity.canonical))
    if irregularity.refusal:
        message = f"an assembler refuses this instruction: {irregularity.refusal.message}"
        help = irregularity.refusal.help if any(code) else "Zeros are usually padding or data, and never run."
        found.append(Diagnostic("warning", "refused-text", message, help, offset=offset))
    return found


def _stray_fields(fields: list[Field], canonical: bytes, subtarget: Subtarget) -> str:
    word, phrases = int.from_bytes(canonical, "little"), []
    for field in (field for field in fields if field.stray):
        width, place, held = field.msb - field.lsb + 1, field.name, f"{field.value:#x}"
        if field.name == "RESERVED":
            place = f"reserved bit {field.lsb}" if width == 1 else f"reserved bits {field.msb}:{field.lsb}"
        elif field.meaning in ("unused", "off"):
            place = f"the unused {field.name}"
            if width == 9 and "SRC" in field.name and (operand := code_meaning(subtarget, field.value)):
                held += f" or {operand}"
        elif field.role in ("source", "destination", "address"):
            place = f"{field.name}, read as {field.meaning}"
        phrases.append(f"{place} ({held}, where an assembler writes {word >> field.lsb & (1 << width) - 1:#x})")
    return "; ".join(phrases)
