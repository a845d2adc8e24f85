"""Finds the first form that takes a statement's arguments, or the refusal that best says why none does."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

from isa_db.codec.forms import Form, Syntax
from isa_db.codec.instruction import Instruction
from isa_db.codec.operands.base import Element, Modifier, Operand, Patch
from isa_db.codec.operands.packed import Calls
from isa_db.codec.refusal import Refusal, either
from isa_db.codec.subtarget import Subtarget, flag_names, split_suffix
from isa_db.codec.syntax import Argument, Kind, parse_statement

MAX_LINE = 4096

#: An operand that is right for the other wave size or true16 setting is reported only if nothing else is wrong.
_OTHER_SETTING = ("wave-size", "register-half")


class Attempt(NamedTuple):
    """How one form came to refuse a statement."""

    form: Form
    operands: list[Operand]
    refusal: Refusal


class Rejection(Refusal):
    """The refusal that comes closest to the cause, with all the attempts for whoever wants to say more."""

    def __init__(self, best: Attempt, attempts: list[Attempt], mnemonic: Argument) -> None:
        vars(self).update(vars(best.refusal), span=best.refusal.span or mnemonic.span)
        self.best = best
        self.attempts = attempts


def depends_on_setting(refusal: Refusal) -> bool:
    """Whether the other wave size or true16 setting might take the statement."""
    if not isinstance(refusal, Rejection):
        return refusal.code in ("unknown-instruction", "variant-unavailable")
    varies = refusal.best.form.subtarget.varies_by_setting
    return any(it.refusal.code in _OTHER_SETTING or it.form.mnemonic in varies for it in refusal.attempts)


def match_statement(subtarget: Subtarget, line: str, symbols: Mapping[str, int] | None) -> Instruction:
    if len(line) > MAX_LINE:
        raise Refusal("too-long", f"a statement has at most {MAX_LINE} characters", (MAX_LINE, len(line)))
    constants = subtarget.constants
    if symbols or any(name in line for name in constants):
        mnemonic, arguments = parse_statement(line, {**constants, **(symbols or {})})
    else:
        mnemonic, arguments = _parse_without_symbols(line)
    attempts, last_resort = [], None
    for form in _candidates(subtarget, mnemonic, arguments):
        for operands in form.syntax.spellings:
            try:
                assembled = match(form, operands, arguments)
                if operands and isinstance(operands[-1], Calls):
                    operands[-1].check_separators(line, arguments)
                if not _folds(subtarget, form, operands, arguments) or not _prefers_sign_bits(subtarget, form):
                    return assembled
                last_resort = last_resort or assembled
            except Refusal as refusal:
                attempts.append(Attempt(form, operands, refusal.detached()))
    if last_resort and all(it.refusal.code != "source-modifier" for it in attempts):
        return last_resort
    best = max(attempts, key=lambda attempt: _closeness(attempt, arguments))
    # A value for a modifier that no form has is surely a mistake, whatever else may be; so is a half past v127.
    half_too_high = best.refusal.code == "register-range" and any(argument.half for argument in arguments)
    for argument in () if half_too_high else arguments:
        if argument.kind is Kind.KEYED and all(argument.name not in it.form.syntax.by_keyword for it in attempts):
            best = best._replace(refusal=_unexpected(best.form.syntax, argument))
            break
    raise Rejection(best, attempts, mnemonic)  # in a variable, it would make a cycle with this frame


def _folds(subtarget: Subtarget, form: Form, operands: list[Operand], arguments: list[Argument]) -> bool:
    """Whether neg() or abs() was folded into a constant. Refuses that unless an _e64 form has bits for them.

    They act on a float's sign bit, so elsewhere neg(2) would be 0x80000002.
    """
    folds = False
    for index, (operand, argument) in enumerate(zip(operands, arguments, strict=False)):
        if argument.modified and operand.extends and not getattr(operand, "signs", True):
            if not _has_sign_bits(subtarget, form, index):
                message = f"invalid operand for instruction: {operand.name} takes a plain constant, not {argument.text}"
                raise Refusal("source-modifier", message, argument.span)
            folds = True
    return folds


def _prefers_sign_bits(subtarget: Subtarget, form: Form) -> bool:
    """LLVM tries VOPD3 before folding where the first operation's first source can be negated."""
    return bool(form.partner) and _has_sign_bits(subtarget, form, 1)


def _has_sign_bits(subtarget: Subtarget, form: Form, index: int) -> bool:
    """At that operand, in an _e64 form of the same instruction."""
    alike = subtarget.named[f"{form.mnemonic}::{form.partner}" if form.partner else form.mnemonic]
    operands = (it for other in forms_with_suffix(alike, "_e64") for it in other.syntax.operands[index : index + 1])
    return any("neg" in it.options for it in operands)


@functools.lru_cache(maxsize=64)  # one line is put to many targets
def _parse_without_symbols(line: str) -> tuple[Argument, list[Argument]]:
    return parse_statement(line, {})


def _candidates(subtarget: Subtarget, mnemonic: Argument, arguments: list[Argument]) -> list[Form]:
    name, suffix = split_suffix(mnemonic.name)
    if second := next((argument for argument in arguments if argument.kind is Kind.SECOND), None):
        name += f"::{split_suffix(second.name)[0]}"
    if not (forms := subtarget.named[name]):
        raise Refusal("unknown-instruction", f"{subtarget.target} has no instruction {name}", mnemonic.span)
    if not (fitting := forms_with_suffix(forms, suffix)):
        known = either(list(dict.fromkeys(form.name for form in forms)))
        message = f"{suffix[1:]} variant of this instruction is not supported: {subtarget.target} has {known}"
        raise Refusal("variant-unavailable", message, mnemonic.span, replacements=[name])
    return fitting


def forms_with_suffix(forms: list[Form], suffix: str) -> list[Form]:
    """A format with no suffix of its own takes _e32."""
    return [form for form in forms if not suffix or suffix == (form.layout.suffix or "_e32")]


def is_modifier(argument: Argument) -> bool:
    return argument.kind is Kind.KEYED or (argument.kind is Kind.NAME and argument.name in flag_names())


def _closeness(attempt: Attempt, arguments: list[Argument]) -> tuple[int, ...]:
    """Ranks attempts: the one that the writer most likely meant, and that got furthest, explains the refusal."""
    form, operands, refusal = attempt
    modifiers = [argument.name for argument in arguments if is_modifier(argument)]
    unknown = sum(name not in form.syntax.by_keyword for name in modifiers)
    unasked = sum(m.required and not set(m.keywords) & set(modifiers) for m in form.syntax.modifiers)
    reached = refusal.span[0] if refusal.span else MAX_LINE
    missing = len(operands) - len(arguments) + len(modifiers)
    plain = form.layout.suffix in ("", "_e32", "_e64")
    return (
        missing == 0 and (plain or not unasked),
        -unknown,
        plain,
        refusal.breaks_rule,
        refusal.code in _OTHER_SETTING,
        MAX_LINE if refusal.breaks_rule else reached,
        -unasked,
        form.layout.suffix == "_e64" and not refusal.breaks_rule,
    )


def match(form: Form, operands: list[Operand], arguments: list[Argument]) -> Instruction:
    syntax = form.syntax
    given, rest = _divide(syntax, operands, arguments)
    # Modifiers go first because they decide some operands' widths, but an earlier mistake is the one to report.
    try:
        placed, late_refusal = encode_modifiers(syntax, rest), None
    except Refusal as refusal:
        placed, late_refusal = [], refusal.detached()
    word, setting_refusals = 0, []
    for *_, patch in placed:
        word |= patch.bits
    for index, (operand, argument) in enumerate(zip(operands, given, strict=False)):
        if late_refusal and operand.depends:
            continue
        try:
            patch = operand.encode(argument, word)
        except Refusal as refusal:
            if is_modifier(argument):
                raise _too_few(form, operands, index, argument.span) from None
            if refusal.code not in _OTHER_SETTING:
                raise
            setting_refusals.append(refusal.detached())
            continue
        word |= patch.bits
        placed.insert(index, (operand, argument, patch))
    if len(given) < len(operands):
        raise _too_few(form, operands, len(given), None)
    if late_refusal or setting_refusals:
        raise late_refusal or min(setting_refusals, key=lambda refusal: _OTHER_SETTING.index(refusal.code))
    return _finish(form, placed)


Placed = tuple[Element, Argument, Patch]


def _divide(
    syntax: Syntax, operands: list[Operand], arguments: list[Argument]
) -> tuple[list[Argument], list[Argument]]:
    """The arguments that are operands, and those that are modifiers."""
    if arguments and operands and operands[-1].greedy:
        together = Argument(Kind.LIST)
        together.items, together.span = arguments, (arguments[0].span[0], arguments[-1].span[1])
        return [together], []
    floating = []
    if keywords := [keyword for modifier in syntax.modifiers for keyword in modifier.floating]:
        start = end = len(operands) - 1
        while end < len(arguments) and arguments[end].name in keywords:
            end += 1
        floating, arguments = arguments[start:end], arguments[:start] + arguments[end:]
    return arguments[: len(operands)], floating + arguments[len(operands) :]


def _too_few(form: Form, operands: list[Operand], count: int, span: tuple[int, int] | None) -> Refusal:
    message = f"too few operands for instruction: {form.name} takes {form.synopsis()}"
    return Refusal("missing-operand", message, span, help=f"{operands[count].label} is {operands[count].expects()}.")


def encode_modifiers(syntax: Syntax, arguments: list[Argument]) -> list[Placed]:
    """Also checks that none repeats or is missing, and that they are in order."""
    chosen: list[tuple[Modifier, Argument]] = []
    for argument in arguments:
        if argument.kind is Kind.REGISTER and argument.text.lower() in syntax.by_keyword:  # a16
            argument, register = Argument(Kind.NAME, argument.text.lower()), argument
            argument.text, argument.span, argument.core = register.text, register.span, register.span
        named = argument.kind in (Kind.NAME, Kind.KEYED)
        if not (modifier := syntax.by_keyword.get(argument.name) if named else None):
            raise _unexpected(syntax, argument)
        for earlier, typed in chosen:
            if earlier is modifier and (
                typed.name == argument.name or modifier.name in (typed.name, argument.name) or not modifier.floating
            ):
                raise Refusal("duplicate-modifier", f"duplicate modifier: {typed.text} is already given", argument.span)
            interchangeable = "cache" in earlier.options and "cache" in modifier.options
            if syntax.modifiers.index(earlier) > syntax.modifiers.index(modifier) and not interchangeable:
                message = f"invalid operand for instruction: {argument.name} must come before {typed.name}"
                raise Refusal("modifier-order", message, argument.span)
        chosen.append((modifier, argument))
    word, placed = 0, list[Placed]()
    for modifier, argument in sorted(chosen, key=lambda pair: pair[0].depends):
        placed.append((modifier, argument, modifier.encode(argument, word)))
        word |= placed[-1][2].bits
    for modifier in syntax.modifiers:
        if modifier.required and all(modifier is not other for other, _ in chosen):
            raise Refusal("missing-modifier", f"with these operands the instruction must use {modifier.expects()}")
    return placed


def _unexpected(syntax: Syntax, argument: Argument) -> Refusal:
    takes = either([modifier.name for modifier in syntax.modifiers])
    if argument.kind in (Kind.NAME, Kind.KEYED) and (is_modifier(argument) or not _is_operand(syntax, argument)):
        message = (
            f"invalid operand for instruction: this {syntax.layout.name} instruction has no {argument.name} modifier"
        )
        help = f"Its modifiers are {takes}." if takes else "It takes no modifiers."
        return Refusal("modifier-unavailable", message, argument.span, help=help, replacements=[""])
    message = f"invalid operand for instruction: {argument.text} is one operand too many"
    return Refusal("surplus-operand", message, argument.span, replacements=[""])


def _is_operand(syntax: Syntax, name: Argument) -> bool:
    return name.name == "off" or any(name.name in element.subtarget.registers.named for element in syntax.elements)


def _finish(form: Form, placed: list[Placed]) -> Instruction:
    word = claimed = 0
    for element, argument, patch in placed:
        if clash := (word ^ patch.bits) & claimed & patch.claimed:
            other = next(typed for _, typed, theirs in placed if theirs.claimed & clash)
            if not _repeats_constant(form, argument, other):
                raise _conflict(form, element, argument, other, clash)
        word |= patch.bits
        claimed |= patch.claimed
    word |= form.fixed | form.syntax.defaults & ~claimed
    warnings = [patch.warning for *_, patch in placed if patch.warning]
    for rule in form.rules:
        if violation := rule.check(word):
            span = next((argument.span for element, argument, _ in placed if element is violation.culprit), None)
            refusal = Refusal(violation.code, violation.message, span, help=violation.help)
            refusal.breaks_rule = True
            if not violation.advisory:
                raise refusal
            warnings.append(refusal)
    echoes = {element: patch.echo for element, _, patch in placed if patch.echo}
    size = max(form.layout.size, claimed.bit_length() // 8)
    instruction = Instruction(form, word, size, form.echoed(word, echoes) if echoes else form.text(word))
    instruction.echoes, instruction.warnings = echoes, warnings
    instruction.unresolved = [(element, patch.unresolved) for element, _, patch in placed if patch.unresolved]
    return instruction


def _repeats_constant(form: Form, one: Argument, other: Argument) -> bool:
    """In `v_fmaak_f16 v0, -17, v1, -17` both use the literal, although only the constant keeps its sign there."""
    same = one.kind is other.kind is Kind.INTEGER and one.value == other.value and not (one.modified or other.modified)
    return same and any(it.options.get("type") == "f16" for it in form.syntax.operands if it.kind == "constant")


def _conflict(form: Form, element: Element, argument: Argument, other: Argument, bits: int) -> Refusal:
    if bits >> 8 * form.layout.size:
        message = f"only one unique literal operand is allowed: {other.text} and {argument.text} each need one"
        refusal = Refusal("literal-count", message, argument.span, help="Move one of them to a register first.")
    elif isinstance(element, Modifier):
        refusal = Refusal("modifier-conflict", f"{argument.text} conflicts with {other.text}", argument.span)
    else:
        message = f"invalid register class: {other.text} and {argument.text} must be both VGPRs or both AGPRs"
        refusal = Refusal("register-class", message, argument.span)
    refusal.breaks_rule = True
    return refusal
