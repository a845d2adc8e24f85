"""Says when a paste would decode better in another byte order."""

from isa_db.codec.disassembler import disassemble
from isa_db.codec.instruction import Instruction
from isa_db.codec.subtarget import Subtarget
from isa_db.inputs.pastes import Paste
from isa_db.program.round_trip import check_round_trip, dwords
from isa_db.results import Diagnostic, Fix, Reading, Severity

#: A fix repeats the whole input, once for each target. Longer input is told of `format` instead.
LONGEST_FIX = 4096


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
        if not isinstance(found, Instruction):
            return ""
        if found.word not in mismatched:
            mismatched[found.word] = bool(found.word and check_round_trip(subtarget, found))
        doubtful += found.size * mismatched[found.word]
        if doubtful and (doubtful >= flawed or not ours.undecoded):
            return ""
        first = first or found.text + (", and so on" if found.size < len(code) else "")
        offset += found.size
    return f"{'with fewer faults' if doubtful else 'cleanly' if flawed else 'cleanly too'}: {first}"
