"""Text to bits.

Most statements are spelled as LLVM prints them, with ", " between the operands, and `fast_encode` has tables for those.
Anything out of the ordinary, and every refusal, goes to `matching`, which takes any statement.
"""

from collections.abc import Mapping
from contextlib import suppress
from operator import getitem

from isa_db.codec.cache import LARGE_ENTRY
from isa_db.codec.fast_encode import (
    COUNTER_BITS,
    COUNTERS,
    EXTRA_DWORD,
    EXTRA_DWORDS,
    REFUSED,
    RESPELLED,
    SCALAR_READS,
    SEVERAL_EXTENSIONS,
    UNUSUAL,
    fast_forms,
)
from isa_db.codec.instruction import Instruction
from isa_db.codec.matching import depends_on_setting, match_statement
from isa_db.codec.refusal import Refusal
from isa_db.codec.settings import Settings
from isa_db.codec.subtarget import Subtarget

#: The tables keep the texts that they are asked about, so longer lines stay out of them.
_LONGEST_FAST_LINE = 200


def assemble(subtarget: Subtarget, line: str, symbols: Mapping[str, int] | None = None) -> Instruction:
    """One statement, without a label. Raises Refusal, with spans that index `line`."""
    statement = line.strip()
    if symbols or len(statement) > _LONGEST_FAST_LINE:  # the tables would take a symbol M0 for the register
        return match_statement(subtarget, line, symbols)
    mnemonic, _, arguments = statement.partition(" ")
    operands, modifiers = arguments.split(", ") if arguments else [], ""
    if operands:
        operands[-1], _, modifiers = operands[-1].partition(" ")
    for fast in subtarget.cache.memo(fast_forms, LARGE_ENTRY)[mnemonic, len(operands)]:
        modifiers_term, operand_terms = fast.by_modifiers[modifiers]
        total = sum(map(getitem, operand_terms, operands), modifiers_term)
        counters = total & COUNTERS
        if REFUSED <= counters < UNUSUAL:
            continue
        if counters >= UNUSUAL or counters & SEVERAL_EXTENSIONS:
            break
        form = fast.form
        word = total >> COUNTER_BITS | form.fixed
        rules = form.rules if counters & SCALAR_READS > fast.safe_reads else fast.other_rules
        if rules and any(rule.check(word) for rule in rules):
            break
        size = form.layout.size + 4 * ((counters & EXTRA_DWORDS) // EXTRA_DWORD)
        text = f"{form.name} {arguments}" if arguments and counters < RESPELLED else form.text(word)
        return Instruction(form, word, size, text)
    return match_statement(subtarget, line, symbols)


def assemble_cached(subtarget: Subtarget, line: str) -> Instruction:
    """For a line that is likely to come again."""
    return subtarget.cache.memo(assemble, LARGE_ENTRY // 2)[line].placed(0, None)


def assemble_with_settings(settings: Settings, line: str, symbols: Mapping[str, int] | None = None) -> Instruction:
    """As `assemble`, with the default wave size and true16 setting or else with another that was left open.

    `form.subtarget` says which took the line. If none does, the default's refusal is raised.
    """
    try:
        return assemble(settings.subtarget, line, symbols)
    except Refusal as refusal:
        if instruction := retry_with_settings(refusal, settings, line, symbols):
            return instruction
        raise


def retry_with_settings(
    refusal: Refusal, settings: Settings, line: str, symbols: Mapping[str, int] | None = None
) -> Instruction | None:
    """The rest of `assemble_with_settings`, for a caller that already has the default's refusal."""
    for subtarget in settings.subtargets[1:] if depends_on_setting(refusal) else ():
        with suppress(Refusal):
            return assemble(subtarget, line, symbols)
    return None
