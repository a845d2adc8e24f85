"""Decodes a run of ordinary instructions: those whose text plainly assembles to the same bytes.

One look-up for each operand gives its text, and the term that this text encodes to (see `codec.fast_encode`). If the
terms add up to the bytes, the instruction is ordinary. Any other ends the run, and is left to the general disassembler
and `check_round_trip`.
"""

from dataclasses import dataclass

from isa_db.codec.cache import LARGE_ENTRY, SMALL_ENTRY, Memo
from isa_db.codec.disassembler import LONGEST, OWN_BITS, PREFIX, PREFIX_SHIFT, candidates, key_masks
from isa_db.codec.fast_encode import (
    COUNTER_BITS,
    COUNTERS,
    REFUSED,
    SCALAR_READS,
    SEVERAL_EXTENSIONS,
    FastForm,
    fast_forms,
    modifier_terms,
    operand_terms,
)
from isa_db.codec.forms import Form, Sizer, Syntax
from isa_db.codec.instruction import Instruction
from isa_db.codec.operands.base import Operand
from isa_db.codec.refusal import Undecodable
from isa_db.codec.subtarget import Subtarget
from isa_db.program.fragments import Fragment

#: The counters that make a sum unfit: REFUSED and all above it, and a second literal.
_UNFIT = COUNTERS & -REFUSED | SEVERAL_EXTENSIONS

#: By an operand's or the modifiers' bits: their text with the separator before it, and the term of that text.
_Readings = Memo[int, tuple[str, int]]


@dataclass(slots=True)
class _CheckedCandidate:
    """A `Candidate` of the disassembler, with what the assembler would do with its text."""

    mask: int
    expected: int
    size: int
    sizers: list[Sizer]
    #: For each part of the text after the mnemonic, the mask of its bits and its readings.
    parts: list[tuple[int, _Readings]]
    fast: FastForm


def decode_run(subtarget: Subtarget, code: bytes, offset: int, end: int, fragments: list[Fragment]) -> int:
    """Appends each instruction. Returns the offset at which the run ends."""
    by_key, masks = subtarget.cache.memo(_checked_candidates, LARGE_ENTRY), key_masks(subtarget.generation)
    from_bytes = int.from_bytes
    try:
        while offset < end:
            word = from_bytes(code[offset : offset + LONGEST], "little")
            for candidate in by_key[word & masks[(word & PREFIX) >> PREFIX_SHIFT]]:
                if word & candidate.mask == candidate.expected:
                    break
            else:
                return offset
            size, fast = candidate.size, candidate.fast
            for mask, sizes in candidate.sizers:
                if (longer := sizes[word & mask]) > size:
                    size = longer
            word &= OWN_BITS[size]
            form = fast.form
            text, total = form.name, 0
            for mask, readings in candidate.parts:
                part, term = readings[word & mask]
                text += part
                total += term
            if total >> COUNTER_BITS | form.fixed != word or total & _UNFIT or offset + size > end:
                return offset
            for rule in form.rules if total & SCALAR_READS > fast.safe_reads else fast.other_rules:
                if rule.check(word):
                    return offset
            fragments.append(Instruction(form, word, size, text, offset))
            offset += size
    except Undecodable:
        pass
    return offset


def _checked_candidates(subtarget: Subtarget, key: int) -> list[_CheckedCandidate]:
    """The disassembler's candidates, up to the first whose text the assembler may not read back in the fast way."""
    checked = []
    for it in subtarget.cache.memo(candidates, LARGE_ENTRY)[key]:
        if not (fast := _fast_form(subtarget, it.form)):
            break
        parts = subtarget.cache.memo(_parts, 2 * LARGE_ENTRY)[it.form.syntax]
        checked.append(_CheckedCandidate(it.mask, it.expected, it.size, it.sizers, parts, fast))
    return checked


def _fast_form(subtarget: Subtarget, form: Form) -> FastForm | None:
    """None if it has none, or if the assembler first tries an encoding of another format or size."""
    for fast in subtarget.cache.memo(fast_forms, LARGE_ENTRY)[form.name, len(form.syntax.operands)]:
        tried = fast.form
        if tried.layout is not form.layout or len(tried.syntax.sizers) != len(form.syntax.sizers):
            break
        if (tried.opcode, tried.syntax.shape) == (form.opcode, form.syntax.shape):
            return fast
    return None


def _parts(subtarget: Subtarget, syntax: Syntax) -> list[tuple[int, _Readings]]:
    def read_modifiers(word: int) -> tuple[str, int]:
        text = syntax.show_modifiers(word)
        return text, modifier_terms(syntax, 0)[text.lstrip()][0]

    of_operands = subtarget.cache.memo(_operand_readings, LARGE_ENTRY)
    parts = [
        (operand.owned | operand.depends, of_operands[operand, separator, syntax.shared & operand.owned])
        for operand, separator in zip(syntax.operands, syntax.separators, strict=True)
    ]
    if syntax.modifiers:
        parts.append((syntax.modifier_mask, Memo(subtarget.cache, read_modifiers, 2 * SMALL_ENTRY)))
    return parts


def _operand_readings(subtarget: Subtarget, key: tuple[Operand, str, int]) -> _Readings:
    operand, separator, shared = key

    def read(word: int) -> tuple[str, int]:
        text = operand.show(word)
        return separator + text, operand_terms(operand, shared, word)[text]

    return Memo(subtarget.cache, read, 2 * SMALL_ENTRY)
