"""Decodes a run of ordinary instructions: those whose text plainly assembles to the same bytes.

One look-up for each operand gives its text and what that text assembles to. Anything else ends the run, and is left to
the disassembler and `check_round_trip`.
"""

import functools

from isa_db.codec.disassembler import KEEP, LONGEST
from isa_db.codec.fast_encode import TALLY_BITS, RoundTrip, round_trips
from isa_db.codec.forms import Form, Sizer
from isa_db.codec.instruction import Instruction
from isa_db.codec.memo import Memo
from isa_db.codec.refusal import Undecodable
from isa_db.codec.rules import Rule
from isa_db.codec.subtarget import Subtarget
from isa_db.program.fragments import Fragment

_Candidate = tuple[int, int, int, list[Sizer], Form, list[RoundTrip], int, list[Rule]]


def decode_run(subtarget: Subtarget, code: bytes, offset: int, end: int, fragments: list[Fragment]) -> int:
    """Appends each instruction. Returns the offset at which the run ends."""
    candidates, key_masks, from_bytes = _candidates(subtarget), subtarget.key_masks, int.from_bytes
    try:
        while offset < end:
            word = from_bytes(code[offset : offset + LONGEST], "little")
            for candidate in candidates[word & key_masks[word >> 23 & 511]]:
                if word & candidate[0] == candidate[1]:
                    break
            else:
                break
            _, _, size, sizers, form, trips, spare_reads, rules = candidate
            for bits, sizes in sizers:
                if (longer := sizes[word & bits]) > size:
                    size = longer
            word &= KEEP[size]
            text, total = form.name, 0
            for bits, trip in trips:
                piece, share = trip[word & bits]
                text += piece
                total += share
            if total >> TALLY_BITS | form.fixed != word or total & 0xFF00E0 or offset + size > end:
                break
            if total & 0xF > spare_reads:
                rules = form.rules
            for rule in rules:
                if rule.check(word):
                    return offset
            fragments.append(Instruction(form, word, size, text, offset))
            offset += size
    except Undecodable:
        pass
    return offset


@functools.cache
def _candidates(subtarget: Subtarget) -> Memo[int, list[_Candidate]]:
    """The subtarget's `likeliest`, up to the first form that has no shortcut."""

    def with_trips(key: int) -> list[_Candidate]:
        found = []
        for form, mask, expected, size, sizers, _ in subtarget.likeliest[key]:
            if not (shortcut := round_trips(subtarget, form)):
                break
            found.append((mask, expected, size, sizers, form, *shortcut))
        return found

    return Memo(with_trips)
