"""Bits to text: finds the form of the instruction at the start of some bytes."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

from isa_db.codec.cache import LARGE_ENTRY, Memo
from isa_db.codec.forms import Form, Sizer
from isa_db.codec.instruction import Instruction
from isa_db.codec.numbers import LITERAL, LITERAL64
from isa_db.codec.operands.base import NO_BITS
from isa_db.codec.refusal import Undecodable
from isa_db.codec.subtarget import Subtarget
from isa_db.store.layouts import Layout
from isa_db.store.queries.instructions import opcodes_with_literal
from isa_db.store.queries.layouts import layouts_of

#: No instruction has more bytes.
LONGEST = 20
#: By size, the mask of an instruction's own bits.
OWN_BITS = [(1 << 8 * size) - 1 for size in range(LONGEST + 1)]
#: The top nine bits of the first dword, which narrow the format down to a few.
PREFIX_SHIFT = 23
PREFIX = 0x1FF << PREFIX_SHIFT


class Unreadable(NamedTuple):
    """What is known of bytes that are no whole instruction. `size` may be more than there was."""

    code: str
    cause: str
    size: int
    layout: Layout | None = None
    form: Form | None = None


@dataclass(slots=True, eq=False)
class Candidate:
    """A form that bytes with a certain key may be. They are, with no stray bit, if `word & mask == expected`."""

    form: Form
    mask: int
    expected: int
    #: The size as far as the key decides it, and those of the form's sizers that need more bits than the key has.
    size: int
    sizers: list[Sizer]
    printers: list[tuple[int, Memo[int, str]]]


def disassemble(subtarget: Subtarget, code: bytes | memoryview) -> Instruction | Unreadable:
    """The instruction at the start of `code`."""
    word, available = int.from_bytes(code[:LONGEST], "little"), len(code)
    key = word & key_masks(subtarget.generation)[(word & PREFIX) >> PREFIX_SHIFT]
    for candidate in subtarget.cache.memo(candidates)[key]:
        if word & candidate.mask != candidate.expected:
            continue
        size = candidate.size
        for mask, sizes in candidate.sizers:
            if (longer := sizes[word & mask]) > size:
                size = longer
        if size > available:
            break
        own, text = word & OWN_BITS[size], candidate.form.name
        try:
            for mask, texts in candidate.printers:
                text += texts[own & mask]
        except Undecodable:
            break
        return Instruction(candidate.form, own, size, text)
    return _search(subtarget, word, available)


@functools.cache
def key_masks(generation: str) -> list[int]:
    """For each value of the prefix, all the bits that can decide the format and opcode. Those bits are the key."""
    masks = [PREFIX] * ((PREFIX >> PREFIX_SHIFT) + 1)
    for layout in layouts_of(generation):
        # A format fixes the first bits of the prefix, so its prefixes are one range.
        lowest = layout.select_values[0] & PREFIX
        highest = lowest | PREFIX & ~layout.select_mask
        for prefix in range(lowest >> PREFIX_SHIFT, (highest >> PREFIX_SHIFT) + 1):
            masks[prefix] |= layout.select_mask | layout.opcode.mask
    return masks


def candidates(subtarget: Subtarget, key: int) -> tuple[Candidate, ...]:
    """The forms with the key's opcode, in the first format that fits the key and has any."""
    by_format = (subtarget.numbered[it.name, it.opcode.get(key)] for it in subtarget.layouts if it.holds(key))
    beyond_key = ~key_masks(subtarget.generation)[(key & PREFIX) >> PREFIX_SHIFT]
    found = []
    for form in next(filter(None, by_format), []):
        size = max([form.layout.size, *(it[key & mask] for mask, it in form.syntax.sizers if not mask & beyond_key)])
        found.append(subtarget.cache.memo(_candidate, LARGE_ENTRY)[form, size, beyond_key])
    return tuple(found)


def _candidate(_: Subtarget, key: tuple[Form, int, int]) -> Candidate:
    """Hundreds of keys may share it, as they differ only in a source's register."""
    form, size, beyond_key = key
    syntax = form.syntax
    undecided = [(mask, sizes) for mask, sizes in syntax.sizers if mask & beyond_key]
    mask, expected = form.fixed_mask | syntax.marker_mask, form.fixed | syntax.marker
    return Candidate(form, mask, expected, size, undecided, syntax.printers)


def _search(subtarget: Subtarget, word: int, available: int) -> Instruction | Unreadable:
    """Bits that a form does not use may hold anything; the form with the fewest such strays wins."""
    if available < 4:
        return Unreadable("truncated", "an instruction has at least 4 bytes", 4)
    failure, unknown = None, None
    for layout in subtarget.cache.memo(_layouts_by_prefix, LARGE_ENTRY)[word & PREFIX]:
        if not layout.holds(word):
            continue
        forms = subtarget.numbered[layout.name, layout.opcode.get(word)]
        if not forms and (not unknown or (unknown.select_mask == layout.select_mask and layout.name < unknown.name)):
            unknown = layout
        for form in sorted(forms, key=lambda form: _strays(form, word)):
            size = form.syntax.size(word)
            if size > available:
                return Unreadable("truncated", f"this {form.name} has {size} bytes", size, layout, form)
            own = word & OWN_BITS[size]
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


def _layouts_by_prefix(subtarget: Subtarget, prefix: int) -> list[Layout]:
    return [it for it in subtarget.layouts if prefix & it.select_mask in (value & PREFIX for value in it.select_values)]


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
