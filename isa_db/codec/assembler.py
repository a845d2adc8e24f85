"""Text to bits.

`matching` takes any statement. Most are spelled as LLVM prints them, with ", " between the operands, and for those
each operand's text is looked up among what `matching`'s own steps made of that text before. Anything that is out of
the ordinary, and every refusal, goes the long way.
"""

from collections.abc import Mapping
from operator import getitem

from isa_db.codec.fast_encode import REFUSED, RESPELLED, TALLY_BITS, UNUSUAL, shortcuts_for
from isa_db.codec.instruction import Instruction
from isa_db.codec.matching import (
    MAX_LINE,
    Attempt,
    Rejection,
    depends_on_setting,
    is_modifier,
    match_statement,
)
from isa_db.codec.subtarget import Subtarget

__all__ = ["MAX_LINE", "Attempt", "Rejection", "assemble", "depends_on_setting", "is_modifier"]

_LONGEST_KEPT = 160


def assemble(subtarget: Subtarget, line: str, symbols: Mapping[str, int] | None = None) -> Instruction:
    """One statement, without a label. Raises Refusal, with spans that index `line`."""
    name, _, rest = line.strip().partition(" ")
    if len(rest) < _LONGEST_KEPT > len(name):
        texts, modifiers = rest.split(", ") if rest else [], ""
        if texts:
            texts[-1], _, modifiers = texts[-1].partition(" ")
        for form, by_modifiers, spare_reads, rules in shortcuts_for[subtarget, name, len(texts)]:
            total, shares = by_modifiers[modifiers]
            total = sum(map(getitem, shares, texts), total)
            tally = total & 0xFFFFFF
            if tally >= REFUSED:
                if tally >= UNUSUAL:
                    break
                continue
            word = total >> TALLY_BITS | form.fixed
            if tally & 0xE0:  # two literals, which must be equal
                break
            if tally & 0xF > spare_reads:
                rules = form.rules
            if rules and any(rule.check(word) for rule in rules):
                break
            text = f"{form.name} {rest}" if rest and tally < RESPELLED else form.text(word)
            return Instruction(form, word, form.layout.size + (tally >> 6 & 0x3C), text)
    return match_statement(subtarget, line, symbols)
