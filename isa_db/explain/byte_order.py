"""Says when a paste would decode clearly better in another byte order.

That some bytes decode shows little: any dword whose top bit is 0 is in the VOP2 format, and most of its opcodes exist.
So readings are weighed by the bits that had to be just so for their formats: one for VOP2, and nine for SOPP.
"""

from collections.abc import Iterator

from isa_db.codec.disassembler import Unreadable, disassemble
from isa_db.codec.equivalence import equivalence_classes
from isa_db.codec.instruction import Instruction
from isa_db.codec.subtarget import Subtarget, load_subtarget
from isa_db.inputs.pastes import Paste
from isa_db.program.round_trip import check_round_trip
from isa_db.program.rows import dwords
from isa_db.results import Diagnostic, Fix, Reading, Severity

#: A fix repeats the whole input, once for each target. Longer input is told of `format` instead.
LONGEST_FIX = 4096
#: The instructions that are weighed, from the start.
_WEIGHED_BYTES = 1024
#: The bits by which the other order must lead a reading with errors, and one without.
_LEAD_OVER_FAULTY, _LEAD_OVER_SOUND = 4, 8


def other_order(paste: Paste, subtarget: Subtarget, reading: Reading) -> list[Diagnostic]:
    """Offers each other byte order in which the code decodes, and is far likelier to be code."""
    offers = []
    lead = _LEAD_OVER_FAULTY if reading.undecoded else _LEAD_OVER_SOUND
    for code in (paste.other_order, paste.as_qwords):
        if not code or code == paste.code or not (theirs := _sound_instructions(code, subtarget)):
            continue
        weight = sum(map(_weight, theirs))
        if weight < sum(map(_weight, _first_instructions(paste.code, subtarget))) + lead:
            continue
        if any(weight < it + _LEAD_OVER_SOUND for it in _weights_elsewhere(paste.code)):
            continue  # the likelier cause is the wrong target
        if code is paste.as_qwords:
            order, remedy = "64-bit numbers", "write 0x before each"
        elif paste.byte_order == "little-endian":
            order, remedy = "bytes in memory order", "set format to bytes"
        else:
            order, remedy = "little-endian numbers", "set format to dwords"
        first = theirs[0].text + (", and so on" if len(theirs) > 1 else "")
        message = f"in the other byte order, as {order}, the input looks more like code: {first}"
        severity: Severity = "warning" if reading.undecoded else "note"
        offers.append(Diagnostic(severity, "other-byte-order", message, f"To read it so, {remedy}."))
        if len(code) <= LONGEST_FIX and not paste.breaks:
            offers[-1].fixes.append(Fix(dwords(code), False, "reverses the bytes of each group"))
    return offers


def _first_instructions(code: bytes, subtarget: Subtarget) -> Iterator[Instruction | Unreadable]:
    offset, view = 0, memoryview(code)
    while offset < min(len(code), _WEIGHED_BYTES):
        yield (found := disassemble(subtarget, view[offset:]))
        offset += found.size


def _sound_instructions(code: bytes, subtarget: Subtarget) -> list[Instruction]:
    """Empty unless all decode, and most are as an assembler writes them."""
    found = []
    for instruction in _first_instructions(code, subtarget):
        if isinstance(instruction, Unreadable):
            return []
        found.append(instruction)
    flawed = sum(1 for it in found if it.word and check_round_trip(subtarget, it))  # zeros pad code
    return found if 2 * flawed < len(found) else []


def _weight(found: Instruction | Unreadable) -> int:
    """An instruction that is cut off or unknown still shows its format."""
    layout = found.layout if isinstance(found, Unreadable) else found.form.layout
    return layout.select_mask.bit_count() - (len(layout.select_values) - 1).bit_length() if layout else 0


def _weights_elsewhere(code: bytes) -> Iterator[int]:
    """On each GPU for which it is sound code."""
    for target in equivalence_classes():
        if instructions := _sound_instructions(code, load_subtarget(target, None, None)):
            yield sum(map(_weight, instructions))
