"""Bits to text: finds the form of the instruction at the start of some bytes."""

from typing import NamedTuple

from isa_db.codec.forms import Form
from isa_db.codec.instruction import Instruction
from isa_db.codec.numbers import LITERAL, LITERAL64
from isa_db.codec.operands.base import NO_BITS
from isa_db.codec.refusal import Undecodable
from isa_db.codec.subtarget import Subtarget
from isa_db.store.layouts import Layout
from isa_db.store.queries.instructions import opcodes_with_literal

#: No instruction has more bytes.
LONGEST = 20
#: By size, the mask of an instruction's own bits.
KEEP = [(1 << 8 * size) - 1 for size in range(LONGEST + 1)]


class Unreadable(NamedTuple):
    """What is known of bytes that are no whole instruction. `size` may be more than there was."""

    code: str
    cause: str
    size: int
    layout: Layout | None = None
    form: Form | None = None


def disassemble(subtarget: Subtarget, code: bytes | memoryview) -> Instruction | Unreadable:
    """The instruction at the start of `code`."""
    word, available = int.from_bytes(code[:LONGEST], "little"), len(code)
    for form, mask, expected, size, sizers, printers in subtarget.likeliest[
        word & subtarget.key_masks[word >> 23 & 511]
    ]:
        if word & mask == expected:
            for bits, sizes in sizers:
                if (longer := sizes[word & bits]) > size:
                    size = longer
            if size > available:
                break
            own, text = word & KEEP[size], form.name
            try:
                for bits, texts in printers:
                    text += texts[own & bits]
            except Undecodable:
                break
            return Instruction(form, own, size, text)
    return _search(subtarget, word, available)


def _search(subtarget: Subtarget, word: int, available: int) -> Instruction | Unreadable:
    """Bits that a form does not use may hold anything; the form with the fewest such strays wins."""
    if available < 4:
        return Unreadable("truncated", "an instruction has at least 4 bytes", 4)
    failure, unknown = None, None
    for layout in subtarget.layouts:
        if not layout.holds(word):
            continue
        forms = subtarget.numbered[layout.name, layout.opcode.get(word)]
        if not forms and (not unknown or (unknown.select_mask == layout.select_mask and layout.name < unknown.name)):
            unknown = layout
        for form in sorted(forms, key=lambda form: _strays(form, word)):
            size = form.syntax.size(word)
            if size > available:
                return Unreadable("truncated", f"this {form.name} has {size} bytes", size, layout, form)
            own = word & (1 << 8 * size) - 1
            try:
                if own & form.syntax.marker_mask != form.syntax.marker:
                    needed = next(modifier for modifier in form.syntax.modifiers if modifier.marker[0])
                    raise Undecodable(f"{form.name} has no encoding with this value of {needed.name}")
                return Instruction(form, own, size, form.text(own))
            except Undecodable as problem:
                size = _claimed_size(subtarget, layout, form, word)
                failure = failure or Unreadable("invalid-field", str(problem), size, layout, form)
    if unknown and (not failure or unknown.size > failure.size):
        cause = f"{subtarget.target} has no {unknown.name} opcode {unknown.opcode.get(word):#x}"
        return Unreadable("unknown-opcode", cause, _claimed_size(subtarget, unknown, None, word), unknown)
    return failure or Unreadable("unknown-encoding", f"no format of {subtarget.target} starts with these bits", 4)


def _strays(form: Form, word: int) -> tuple[int, ...]:
    marked = word & form.syntax.marker_mask == form.syntax.marker
    strays = word & form.fixed_mask ^ form.fixed
    return not marked, *(bool(strays & mask) for mask in form.layout.deciding), strays.bit_count()


def _claimed_size(subtarget: Subtarget, layout: Layout, form: Form | None, word: int) -> int:
    """The size of something unreadable. A literal or an address list that it asks for is not a new instruction."""
    size = form.syntax.size(word) if form else layout.size + 4 * layout.named.get("NSA", NO_BITS).get(word)
    if not layout.literal:
        return size
    for bits in (it.bits for it in (form.syntax.operands if form else layout.slots.values()) if it.role == "source"):
        # Eight bits hold an operand code in the scalar formats, and a VGPR in the others.
        if bits.width == 9 or (bits.width == 8 and layout.name.startswith("S")):
            long = bits.get(word) == LITERAL64 and layout.literal == 64
            size = max(size, layout.size + (8 if long else 4 * (bits.get(word) == LITERAL)))
    if not form and layout.opcode.get(word) in opcodes_with_literal(subtarget.generation, layout.name):
        size = max(size, layout.size + 4)
    return size
