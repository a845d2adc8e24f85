"""Decodes a run of ordinary instructions: those whose text plainly assembles to the same bytes.

One look-up for each operand gives its text, and the counters of the term that this text encodes to (see
`codec.fast_encode`). If each text encodes to the bits that it came from, the instruction is ordinary. Any other ends
the run, and is left to the general disassembler and `check_round_trip`.
"""

from dataclasses import dataclass
from functools import reduce
from operator import or_

from isa_db.codec.cache import LARGE_ENTRY, SMALL_ENTRY, Memo
from isa_db.codec.disassembler import LONGEST, OWN_BITS, PREFIX, PREFIX_SHIFT, Candidate, candidates, key_masks
from isa_db.codec.fast_encode import (
    COUNTER_BITS,
    COUNTERS,
    REFUSED,
    SCALAR_READS,
    SEVERAL_EXTENSIONS,
    UNUSUAL,
    FastForm,
    fast_forms,
    modifier_terms,
    operand_terms,
)
from isa_db.codec.forms import Form, Sizer, Syntax
from isa_db.codec.instruction import Instruction
from isa_db.codec.operands.base import Operand
from isa_db.codec.refusal import Undecodable
from isa_db.codec.rules import Violation
from isa_db.codec.subtarget import Subtarget
from isa_db.program.fragments import Fragment

#: The counters that make a sum unfit: REFUSED and all above it, and a second literal.
_UNFIT = COUNTERS & -REFUSED | SEVERAL_EXTENSIONS

#: By an operand's or the modifiers' bits: their text with the separator before it, and the counters of that text.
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
    by_key, masks = subtarget.cache.memo(_checked_candidates), key_masks(subtarget.generation)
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
                part, counters = readings[word & mask]
                text += part
                total += counters
            if total & _UNFIT or offset + size > end:
                return offset
            for rule in form.rules if total & SCALAR_READS > fast.safe_reads else fast.other_rules:
                if rule.check(word):
                    return offset
            fragments.append(Instruction(form, word, size, text, offset))
            offset += size
    except Undecodable:
        pass
    return offset


def sole_violation(form: Form, word: int) -> Violation | None:
    """The rule that an instruction breaks, if it is ordinary but for that, and its text can be no other form."""
    memo = form.subtarget.cache.memo
    if [it.form for it in memo(fast_forms, LARGE_ENTRY)[form.name, len(form.syntax.operands)]] != [form]:
        return None
    if sum(readings[word & mask][1] for mask, readings in memo(_parts, 2 * LARGE_ENTRY)[form.syntax]) & _UNFIT:
        return None
    return next((found for rule in form.rules if (found := rule.check(word)) and not found.advisory), None)


def _checked_candidates(subtarget: Subtarget, key: int) -> list[_CheckedCandidate]:
    return subtarget.cache.memo(_checked, LARGE_ENTRY)[candidates(subtarget, key)]


def _checked(subtarget: Subtarget, found: tuple[Candidate, ...]) -> list[_CheckedCandidate]:
    """The disassembler's candidates, up to the first whose text the assembler may not read back in the fast way."""
    checked = []
    for it in found:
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
        return text, _counters(modifier_terms(syntax, 0)[text.lstrip()][0], word & owned)

    owned = reduce(or_, (modifier.owned for modifier in syntax.modifiers), 0)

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
        # A literal that another operand asks for is not this one's to write.
        size = (operand.extends and operand.sizes[word & in_layout]) or operand.layout.size
        own = word & operand.owned & OWN_BITS[size]
        return separator + text, _counters(operand_terms(operand, shared, word)[text], own)

    in_layout = operand.owned & OWN_BITS[operand.layout.size]
    return Memo(subtarget.cache, read, 2 * SMALL_ENTRY)


def _counters(term: int, bits: int) -> int:
    """Of a text that was printed for `bits`."""
    return term & COUNTERS if term >> COUNTER_BITS == bits else UNUSUAL
