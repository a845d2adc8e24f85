"""Encodes an ordinary instruction as a sum of look-ups.

The general matcher is asked once what each operand's text encodes to. Its answer is kept as a *term*: one integer with
the operand's bits on top, and six counters of four bits below them. Operands' bits do not overlap, so adding the terms
gives the instruction's bits and totals each counter in one step.
"""

import functools
from dataclasses import dataclass

from isa_db.codec.cache import LARGE_ENTRY, Memo
from isa_db.codec.forms import Form, Syntax
from isa_db.codec.matching import encode_modifiers, forms_with_suffix, is_modifier
from isa_db.codec.operands.base import Operand, Patch
from isa_db.codec.refusal import Refusal, Undecodable
from isa_db.codec.rules import ConstantBus, Rule
from isa_db.codec.subtarget import Subtarget, split_suffix
from isa_db.codec.syntax import Argument, parse_arguments
from isa_db.codec.tokens import Tokens

# What one operand adds to each counter. The gravest are highest, so `counters >= REFUSED` asks for that or worse.
#: It reads over the constant bus.
SCALAR_READ = 1 << 0
#: It adds a literal or an address list.
EXTENSION = 1 << 4
#: For each dword of that.
EXTRA_DWORD = 1 << 8
#: It is printed otherwise than it was typed.
RESPELLED = 1 << 12
#: This form does not take it.
REFUSED = 1 << 16
#: Only the general matcher can tell: it has a label, a warning, or bits that another operand writes too.
UNUSUAL = 1 << 20

COUNTER_BITS = 24
COUNTERS = (1 << COUNTER_BITS) - 1
_FULL_COUNTER = 0xF
SCALAR_READS = _FULL_COUNTER * SCALAR_READ
EXTRA_DWORDS = _FULL_COUNTER * EXTRA_DWORD
#: The bits of that counter that are set from a count of two. Two literals share a dword, so their sum is wrong.
SEVERAL_EXTENSIONS = (_FULL_COUNTER - 1) * EXTENSION

#: One operand's terms, by its text.
Terms = Memo[str, int]


@dataclass(slots=True)
class FastForm:
    """One way to write a form."""

    form: Form
    #: By the text of the modifiers: their term, and each operand's terms, which can depend on them.
    by_modifiers: Memo[str, tuple[int, list[Terms]]]
    #: This many scalar reads cannot overload the constant bus.
    safe_reads: int
    #: The form's rules without that of the constant bus.
    other_rules: list[Rule]


def fast_forms(subtarget: Subtarget, key: tuple[str, int]) -> list[FastForm]:
    """The forms for a mnemonic and a number of operands, in the assembler's order. Empty if any is irregular."""
    mnemonic, operand_count = key
    if not mnemonic.isidentifier():  # `named` would take "a::" for a
        return []
    name, suffix = split_suffix(mnemonic.lower())
    forms = forms_with_suffix(subtarget.named[name], suffix)
    if not all(_is_regular(form.syntax) for form in forms):
        return []
    return [
        _fast_form(form, spelling)
        for form in forms
        for spelling, operands in enumerate(form.syntax.spellings)
        if len(operands) == operand_count
    ]


def _is_regular(syntax: Syntax) -> bool:
    """Whether commas alone divide its operands, and no operand depends on another."""
    of_modifiers = sum(modifier.owned for modifier in syntax.modifiers)
    return not any(it.greedy or it.separator != ", " or it.depends & ~of_modifiers for it in syntax.operands)


def _fast_form(form: Form, spelling: int) -> FastForm:
    limits = [rule.limit - len(rule.implied) for rule in form.rules if isinstance(rule, ConstantBus)]
    other_rules = [rule for rule in form.rules if not isinstance(rule, ConstantBus)]
    return FastForm(form, modifier_terms(form.syntax, spelling), min(limits, default=_FULL_COUNTER), other_rules)


def modifier_terms(syntax: Syntax, spelling: int) -> Memo[str, tuple[int, list[Terms]]]:
    """`spelling` is an index in `syntax.spellings`."""
    return syntax.subtarget.cache.memo(_new_modifier_terms, LARGE_ENTRY)[syntax, spelling]


def _new_modifier_terms(subtarget: Subtarget, key: tuple[Syntax, int]) -> Memo[str, tuple[int, list[Terms]]]:
    return Memo(subtarget.cache, functools.partial(_modifiers_term, *key), LARGE_ENTRY // 2)


def _modifiers_term(syntax: Syntax, spelling: int, text: str) -> tuple[int, list[Terms]]:
    try:
        arguments = whole_arguments(text)
    except Refusal:
        return UNUSUAL, []
    try:
        patches = [patch for *_, patch in encode_modifiers(syntax, arguments)]
    except Refusal:
        # Without its comma, an operand can pass for a modifier.
        return REFUSED if all(map(is_modifier, arguments)) else UNUSUAL, []
    if any(_is_unusual(patch, syntax.shared) for patch in patches):
        return UNUSUAL, []
    word = claimed = 0
    for patch in patches:
        word, claimed = word | patch.bits, claimed | patch.claimed
    word |= syntax.defaults & ~claimed
    respelled = spelling > 0 or syntax.show_modifiers(word).lstrip() != text
    operands = [operand_terms(it, syntax.shared, word) for it in syntax.spellings[spelling]]
    return word << COUNTER_BITS | RESPELLED * respelled, operands


def operand_terms(operand: Operand, shared: int, word: int) -> Terms:
    """`shared` is its syntax's, and `word` has the modifiers' bits. Forms that agree on both use the same terms."""
    key = operand, shared & operand.owned, word & operand.depends
    return operand.subtarget.cache.memo(_new_operand_terms, LARGE_ENTRY)[key]


def _new_operand_terms(subtarget: Subtarget, key: tuple[Operand, int, int]) -> Terms:
    return Memo(subtarget.cache, functools.partial(_operand_term, *key))


def _operand_term(operand: Operand, shared: int, modifier_bits: int, text: str) -> int:
    try:
        [argument] = whole_arguments(text)
    except (Refusal, ValueError):
        return UNUSUAL
    try:
        patch = operand.encode(argument, modifier_bits)
        word = patch.bits | modifier_bits
        counters = RESPELLED * (operand.show(word) != text) + SCALAR_READ * bool(operand.scalar_read(word))
    except Refusal:
        return REFUSED
    except Undecodable:
        return UNUSUAL
    if (extra_dwords := patch.claimed.bit_length() // 32 - operand.layout.size // 4) > 0:
        counters += EXTENSION + EXTRA_DWORD * extra_dwords
    return UNUSUAL if _is_unusual(patch, shared) else patch.bits << COUNTER_BITS | counters


def _is_unusual(patch: Patch, shared: int) -> bool:
    return bool(patch.echo or patch.warning or patch.unresolved or patch.bits & shared)


@functools.lru_cache(maxsize=4096)  # many operands, on many targets, are asked about one text
def whole_arguments(text: str) -> list[Argument]:
    """Raises Refusal unless the text is whole arguments and nothing else, so that it means the same in any line."""
    arguments = parse_arguments(Tokens(text, {}))
    if text and (not arguments or arguments[0].span[0] or arguments[-1].span[1] != len(text)):
        raise Refusal("syntax", "not whole arguments")
    return arguments
