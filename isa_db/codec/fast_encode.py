"""What each operand's text adds to an instruction, remembered, so that a usual instruction is a sum of look-ups.

A share is an operand's bits, shifted up over a tally of four-bit counters, so that one sum gives both.
"""

import functools

from isa_db.codec.forms import Form, Syntax
from isa_db.codec.matching import encode_modifiers, forms_with_suffix, is_modifier
from isa_db.codec.memo import Memo
from isa_db.codec.operands.base import Operand, Piece
from isa_db.codec.refusal import Refusal, Undecodable
from isa_db.codec.rules import ConstantBus, Rule
from isa_db.codec.subtarget import Subtarget, split_suffix
from isa_db.codec.syntax import Argument, parse_arguments
from isa_db.codec.tokens import Tokens

_SCALAR, _EXTENDS, _DWORD, RESPELLED, REFUSED, UNUSUAL = (1 << 4 * counter for counter in range(6))
TALLY_BITS = 24

Shares = Memo[str, int]


@functools.lru_cache(maxsize=4096)  # many operands, on many targets, are asked about one text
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
        return UNUSUAL
    try:
        piece = operand.encode(argument, context)
        word = piece.bits | context
        tally = RESPELLED * (operand.show(word) != text) + _SCALAR * bool(operand.scalar_read(word))
    except Refusal:
        return REFUSED
    except Undecodable:
        return UNUSUAL
    if dwords := max(0, piece.claimed.bit_length() // 32 - operand.layout.size // 4):
        tally += _EXTENDS + _DWORD * dwords
    return UNUSUAL if _is_unusual(piece, shared) else piece.bits << TALLY_BITS | tally


@functools.cache
def _shares(operand: Operand, shared: int, context: int) -> Shares:
    return Memo(functools.partial(_operand_share, operand, shared, context))


def _modifier_share(syntax: Syntax, spelling: int, text: str) -> tuple[int, list[Shares]]:
    """The modifiers' share, and the shares of the operands that go with these modifiers."""
    try:
        arguments = _arguments(text)
    except Refusal:
        return UNUSUAL, []
    try:
        pieces = [piece for *_, piece in encode_modifiers(syntax, arguments)]
    except Refusal:
        # Without its comma, an operand can pass for a modifier.
        return REFUSED if all(map(is_modifier, arguments)) else UNUSUAL, []
    word = claimed = 0
    for piece in pieces:
        word, claimed = word | piece.bits, claimed | piece.claimed
    word |= syntax.defaults & ~claimed
    if any(_is_unusual(piece, syntax.shared) for piece in pieces):
        return UNUSUAL, []
    shares = [_shares(it, syntax.shared & it.owned, word & it.depends) for it in syntax.spellings[spelling]]
    return word << TALLY_BITS | RESPELLED * bool(spelling or syntax.show_modifiers(word)[1:] != text), shares


@functools.cache
def _by_modifiers(syntax: Syntax, spelling: int) -> Memo[str, tuple[int, list[Shares]]]:
    return Memo(functools.partial(_modifier_share, syntax, spelling))


Shortcut = tuple[Form, Memo[str, tuple[int, list[Shares]]], int, list[Rule]]


def _find_shortcuts(key: tuple[Subtarget, str, int]) -> list[Shortcut]:
    """The forms that a mnemonic may be with so many operands, or none if one of them has an irregular syntax."""
    subtarget, mnemonic, count = key
    if not mnemonic.isidentifier():  # `named` would take "a::" for a
        return []
    name, suffix = split_suffix(mnemonic.lower())
    shortcuts = []
    for form in forms_with_suffix(subtarget.named[name], suffix):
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


#: By subtarget, mnemonic and number of operands.
shortcuts_for = Memo(_find_shortcuts)

#: A mask, and by those bits a piece of an instruction's text with the share that it assembles to.
RoundTrip = tuple[int, Memo[int, tuple[str, int]]]


@functools.cache
def _operand_trip(operand: Operand, separator: str, shared: int) -> RoundTrip:
    def there_and_back(word: int) -> tuple[str, int]:
        text = operand.show(word)
        return separator + text, _shares(operand, shared, word & operand.depends)[text]

    return operand.owned | operand.depends, Memo(there_and_back)


@functools.cache
def _modifiers_trip(syntax: Syntax) -> RoundTrip:
    def there_and_back(word: int) -> tuple[str, int]:
        text = syntax.show_modifiers(word)
        return text, _by_modifiers(syntax, 0)[text[1:]][0]

    return syntax.modifier_mask, Memo(there_and_back)


@functools.cache
def round_trips(subtarget: Subtarget, form: Form) -> tuple[list[RoundTrip], int, list[Rule]] | None:
    """The form's shortcut, keyed by bits. None if it has none, or its text might be taken for another encoding."""
    syntax = form.syntax
    for rival, _, spare_reads, rules in shortcuts_for[subtarget, form.name, len(syntax.operands)]:
        if rival is form:
            pairs = zip(syntax.operands, syntax.separators, strict=True)
            trips = [_operand_trip(it, separator, syntax.shared & it.owned) for it, separator in pairs]
            return trips + [_modifiers_trip(syntax)] * bool(syntax.modifiers), spare_reads, rules
        if rival.layout is not form.layout or len(rival.syntax.sizers) != len(syntax.sizers):
            break
    return None
