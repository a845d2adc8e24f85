"""Text to bits.

`matching` takes any statement. Most are spelled as LLVM prints them, with ", " between the operands, and for those
each operand's text is looked up among what `matching`'s own steps made of that text before. Anything that is out of
the ordinary, and every refusal, goes the long way.
"""

import functools
from collections.abc import Mapping
from operator import getitem

from isa_db.codec.forms import Form, Syntax
from isa_db.codec.machine import Machine, split_suffix
from isa_db.codec.matching import (
    MAX_LINE,
    Assembled,
    Attempt,
    Rejection,
    depends_on_setting,
    encode_modifiers,
    forms_with_suffix,
    is_modifier,
    match_statement,
)
from isa_db.codec.memo import Memo
from isa_db.codec.operands.base import Operand, Piece
from isa_db.codec.refusal import Refusal, Undecodable
from isa_db.codec.rules import ConstantBus, Rule
from isa_db.codec.syntax import Argument, parse_arguments
from isa_db.codec.tokens import Tokens

__all__ = [
    "MAX_LINE",
    "Assembled",
    "Attempt",
    "Rejection",
    "assemble",
    "depends_on_setting",
    "is_modifier",
    "is_plainly_canonical",
]

# A share is an operand's bits, shifted up over a tally of four-bit counters, so that one sum gives both.
_SCALAR, _EXTENDS, _DWORD, _RESPELLED, _REFUSED, _UNUSUAL = (1 << 4 * counter for counter in range(6))
_TALLY_BITS = 24
_LONGEST_KEPT = 160

Shares = Memo[str, int]


def assemble(machine: Machine, line: str, symbols: Mapping[str, int] | None = None) -> Assembled:
    """One statement, without a label. Raises Refusal, with spans that index `line`."""
    name, _, rest = line.strip().partition(" ")
    if len(rest) < _LONGEST_KEPT > len(name):
        texts, modifiers = rest.split(", ") if rest else [], ""
        if texts:
            texts[-1], _, modifiers = texts[-1].partition(" ")
        for form, by_modifiers, spare_reads, rules in _shortcuts[machine, name, len(texts)]:
            total, shares = by_modifiers[modifiers]
            total = sum(map(getitem, shares, texts), total)
            tally = total & 0xFFFFFF
            if tally >= _REFUSED:
                if tally >= _UNUSUAL:
                    break
                continue
            word = total >> _TALLY_BITS | form.fixed
            if tally & 0xE0:  # two literals, which must be equal
                break
            if tally & 0xF > spare_reads:
                rules = form.rules
            if rules and any(rule.check(word) for rule in rules):
                break
            text = f"{form.name} {rest}" if rest and tally < _RESPELLED else form.text(word)
            return tuple.__new__(Assembled, (form, word, form.layout.size + (tally >> 6 & 0x3C), text, (), ()))
    return match_statement(machine, line, symbols)


def is_plainly_canonical(machine: Machine, form: Form, word: int) -> bool:
    """True only if the instruction's text assembles to these bits. False says nothing: assemble the text to know."""
    if not (check := _canonical_checks[machine, form]):
        return False
    mask, by_modifiers, spare_reads, rules = check
    total, operands = by_modifiers[word & mask]
    for mask, shares in operands:
        total += shares[word & mask]
    if total >> _TALLY_BITS | form.fixed != word or total & 0xFF00E0:
        return False
    for rule in form.rules if total & 0xF > spare_reads else rules:  # noqa: SIM110
        if rule.check(word):
            return False
    return True


def _arguments(text: str) -> list[Argument]:
    """Raises Refusal unless the text is whole arguments and nothing else, so that it means the same in any line."""
    arguments = parse_arguments(Tokens(text, {}))
    if text and (not arguments or arguments[0].span[0] or arguments[-1].span[1] != len(text)):
        raise Refusal("syntax", "not whole arguments")
    return arguments


def _is_unusual(piece: Piece, shared: int) -> bool:
    return bool(piece.echo or piece.warning or piece.unresolved or piece.bits & shared)


def _operand_share(operand: Operand, shared: int, context: int, text: str) -> int:
    try:
        [argument] = _arguments(text)
    except (Refusal, ValueError):
        return _UNUSUAL
    try:
        piece = operand.encode(argument, context)
        word = piece.bits | context
        tally = _RESPELLED * (operand.show(word) != text) + _SCALAR * bool(operand.scalar_read(word))
    except Refusal:
        return _REFUSED
    except Undecodable:
        return _UNUSUAL
    if dwords := max(0, piece.claimed.bit_length() // 32 - operand.layout.size // 4):
        tally += _EXTENDS + _DWORD * dwords
    return _UNUSUAL if _is_unusual(piece, shared) else piece.bits << _TALLY_BITS | tally


@functools.cache
def _shares(operand: Operand, shared: int, context: int) -> Shares:
    return Memo(functools.partial(_operand_share, operand, shared, context))


def _modifier_share(syntax: Syntax, spelling: int, text: str) -> tuple[int, list[Shares]]:
    """The modifiers' share, and the shares of the operands that go with these modifiers."""
    try:
        arguments = _arguments(text)
    except Refusal:
        return _UNUSUAL, []
    try:
        pieces = [piece for *_, piece in encode_modifiers(syntax, arguments)]
    except Refusal:
        # Without its comma, an operand can pass for a modifier.
        return _REFUSED if all(map(is_modifier, arguments)) else _UNUSUAL, []
    word = claimed = 0
    for piece in pieces:
        word, claimed = word | piece.bits, claimed | piece.claimed
    word |= syntax.defaults & ~claimed
    if any(_is_unusual(piece, syntax.shared) for piece in pieces):
        return _UNUSUAL, []
    shares = [_shares(it, syntax.shared & it.owned, word & it.depends) for it in syntax.spellings[spelling]]
    return word << _TALLY_BITS | _RESPELLED * bool(spelling or syntax.show_modifiers(word)[1:] != text), shares


@functools.cache
def _by_modifiers(syntax: Syntax, spelling: int) -> Memo[str, tuple[int, list[Shares]]]:
    return Memo(functools.partial(_modifier_share, syntax, spelling))


Shortcut = tuple[Form, Memo[str, tuple[int, list[Shares]]], int, list[Rule]]


def _find_shortcuts(key: tuple[Machine, str, int]) -> list[Shortcut]:
    """The forms that a mnemonic may be with so many operands, or none if one of them has an irregular syntax."""
    machine, mnemonic, count = key
    name, suffix = split_suffix(mnemonic.lower())
    shortcuts = []
    for form in forms_with_suffix(machine.named[name], suffix):
        syntax = form.syntax
        written = sum(modifier.owned for modifier in syntax.modifiers)
        if any(it.greedy or it.separator != ", " or it.depends & ~written for it in syntax.operands):
            return []
        spare = min(
            (rule.limit - len(rule.implied) for rule in form.rules if isinstance(rule, ConstantBus)), default=15
        )
        others = [rule for rule in form.rules if not isinstance(rule, ConstantBus)]
        for spelling, operands in enumerate(syntax.spellings):
            if len(operands) == count:
                shortcuts.append((form, _by_modifiers(syntax, spelling), spare, others))
    return shortcuts


_shortcuts = Memo(_find_shortcuts)

_SharesByBits = tuple[int, list[tuple[int, Memo[int, int]]]]


@functools.cache
def _operand_by_bits(operand: Operand, shared: int, context: int) -> Memo[int, int]:
    shares = _shares(operand, shared, context)
    return Memo(lambda word: shares[operand.printer(" ")[word][1:]])


@functools.cache
def _modifiers_by_bits(syntax: Syntax) -> Memo[int, _SharesByBits]:
    def shares_for(word: int) -> _SharesByBits:
        total, shares = _by_modifiers(syntax, 0)[syntax.show_modifiers(word)[1:]]
        return total, [
            (it.owned | it.depends, _operand_by_bits(it, syntax.shared & it.owned, word & it.depends))
            for it in syntax.operands[: len(shares)]
        ]

    return Memo(shares_for)


def _find_check(key: tuple[Machine, Form]) -> tuple[int, Memo[int, _SharesByBits], int, list[Rule]] | None:
    """The form's shortcut, keyed by bits. None if its text might be taken for another encoding."""
    machine, form = key
    for rival, _, spare_reads, rules in _shortcuts[machine, form.name, len(form.syntax.operands)]:
        if rival is form:
            return form.syntax.modifier_mask, _modifiers_by_bits(form.syntax), spare_reads, rules
        if rival.layout is not form.layout or len(rival.syntax.sizers) != len(form.syntax.sizers):
            break
    return None


_canonical_checks = Memo(_find_check)
