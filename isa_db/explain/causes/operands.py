"""Operands that do not fit: too few or too many, of the wrong kind or width, or misspelt."""

import re
from collections.abc import Iterator

from isa_db.codec.assembler import Attempt
from isa_db.codec.forms import Form
from isa_db.codec.operands.base import Operand
from isa_db.codec.operands.packed import Packed
from isa_db.codec.operands.values import Sized, Value
from isa_db.codec.refusal import Refusal, either
from isa_db.codec.syntax import Argument, Kind
from isa_db.explain.causes.case import Case, Cause, Edit, sentence
from isa_db.explain.causes.mnemonics import OUTPUT_MODIFIERS
from isa_db.explain.causes.modifiers import encoding_name
from isa_db.explain.causes.names import nearest
from isa_db.explain.causes.reach import having_register
from isa_db.explain.kin import ranges

_INVALID = "invalid operand for instruction"
_NO_SIGNS = "It has no bits for -x, |x| or sext(x): compute that with another instruction first."
_MASKS = ("mask", "vcc")
#: Refusals of a register as such, which do not say what the operand would take.
_OF_THE_REGISTER = ("register-alignment", "register-range", "register-unavailable", "register-list", "undefined-symbol")
ADVICE = {
    "literal-unsupported": "Move any other value to a register first.",
    "offset-range": "Add the rest of the offset to the address first.",
    "dual-bank": "Use a register from another bank in one of the two operations.",
}
#: Operations on two sources that give the same result with the sources exchanged, under the same or a mirrored name.
_EXCHANGEABLE = re.compile(
    r"(v_(?:dual_|cmpx?_)?)(add|mul|min|max|and|or|xor|xnor|f?mac|subrev|sub|eq|ne|lg|neq|n?[lg][te])"
    r"((?:_nc|_co|_num)?_[biuf]\d\d(?:_[iu]24)?)"
)
_MIRRORED = {"sub": "subrev", "lt": "gt", "le": "ge", "nlt": "ngt", "nle": "nge"}
_MIRRORED |= {mirror: name for name, mirror in _MIRRORED.items()}


def _title(operand: Operand, operands: list[Operand]) -> str:
    """Such as `operand 2 (src0)`."""
    names = [it.kind for it in operands[: operands.index(operand)]]
    label = _mask_role(operand, operands) if operand.kind in _MASKS else operand.name.lower()
    if "second" in names:
        return f"operand {len(names) - names.index('second')} of the second operation ({label})"
    return f"operand {len(names) + 1} ({label})"


def _mask_role(operand: Operand, operands: list[Operand]) -> str:
    masks = [it for it in operands if it.kind in _MASKS]
    if operand is operands[0]:
        return "the result mask"
    if operand is operands[1]:
        return "the carry-out"
    return "the carry-in" if len(masks) > 1 else "the condition"


def _counts_operands(case: Case) -> bool:
    return not any(it.operands and it.operands[-1].greedy for it in case.attempts)


def _counts(case: Case) -> set[int]:
    """The numbers of operands that would do, leaving aside forms that need a modifier which the line lacks."""
    given = {it.name for it in case.statement.modifiers}
    meant = [
        attempt
        for attempt in case.attempts
        if not any(it.required and given.isdisjoint(it.keywords) for it in attempt.form.syntax.modifiers)
    ]
    return {len(it.operands) for it in (meant if next(_gaps(case), None) else []) or case.attempts}


def _gaps(case: Case) -> Iterator[tuple[Attempt, int]]:
    """Where a form with one more operand has a lane mask or `off`, and the line something else."""
    given = case.statement.operands
    if len(case.statement.operations) > 1 or not _counts_operands(case):
        return
    for attempt in case.attempts:
        if len(attempt.operands) == len(given) + 1:
            for index, operand in enumerate(attempt.operands):
                fillable = operand.kind in (*_MASKS, "off") or "0" in operand.options.get("counts", "").split("/")
                others = zip(attempt.operands[:index] + attempt.operands[index + 1 :], given, strict=True)
                if fillable and all(_takes(it, argument) for it, argument in others):
                    yield attempt, index


def would_fit(case: Case, forms: list[Form]) -> bool:
    """Whether one of the forms takes each of the line's operands."""
    given = case.statement.operands
    return any(len(it.syntax.operands) == len(given) and all(map(_takes, it.syntax.operands, given)) for it in forms)


def lacks_off(case: Case) -> bool:
    """Whether all would be well with an `off` that was left out."""
    return any(attempt.operands[index].kind == "off" for attempt, index in _gaps(case))


def _takes(operand: Operand, argument: Argument) -> bool:
    try:
        operand.encode(argument, 0)
    except Refusal as refusal:
        return refusal.code == "wave-size" or bool(operand.depends and refusal.code == "register-width")
    return True


def _cut_short(case: Case, best: Attempt) -> Attempt | None:
    """A line that starts with an operand that may be left out was not written in the short spelling."""
    whole = next((it for it in case.attempts if it.form is best.form and len(it.operands) > len(best.operands)), None)
    given = case.statement.operands
    fits = whole and len(given) == len(best.operands) and all(map(_takes, whole.operands, given))
    return whole if fits and case.culprit in given and not case.refusal.breaks_rule else None


def count_cause(case: Case, best: Attempt) -> Cause | None:
    statement = case.statement
    counts = _counts(case)
    if whole := _cut_short(case, best):
        best, counts = whole, {len(whole.operands)}
    if not _counts_operands(case) or (statement.arity in counts and case.refusal.code != "missing-operand"):
        return None
    gap = next(_gaps(case), None)
    attempt = gap[0] if gap else min(case.attempts, key=lambda it: abs(len(it.operands) - statement.arity))
    if (whole or statement.arity in counts) and not gap:
        attempt = best
    wanted, given = len(attempt.operands) - len(statement.operations) + 1, len(statement.operands)
    if wanted == given:
        return None
    signature = attempt.form.synopsis() if attempt.operands is attempt.form.syntax.operands else None
    signature = signature or ", ".join(operand.label for operand in attempt.operands)
    name = " :: ".join(operation.name + operation.suffix for operation in statement.operations)
    takes = f"{name} takes " + (f"{wanted} ({signature})" if wanted else "none")
    if given > wanted:
        return Cause("surplus-operand", f"{_INVALID}: too many operands; {takes}, not {given}")
    message = f"too few operands for instruction: {takes}, not {given}"
    index = (
        gap[1]
        if gap
        else next(
            (
                n
                for n, (it, typed) in enumerate(zip(attempt.operands, statement.operands, strict=False))
                if not _takes(it, typed)
            ),
            given,
        )
    )
    if len(statement.operations) > 1:
        return Cause("missing-operand", message)
    absent, title = attempt.operands[index], _title(attempt.operands[index], attempt.operands)
    if gap:
        message += f"; {title} is missing"
    # Where the operands stop short, what follows them stands in the missing one's place.
    span = statement.modifiers[0].span if statement.modifiers and index == given else None
    return Cause("missing-operand", message, [sentence(f"{title} takes {absent.expects()}")], span)


def _operand_at(case: Case, attempt: Attempt) -> Operand | None:
    """The operand that refused in this attempt."""
    statement = case.statement
    if not _counts_operands(case):
        return None
    culprit = statement.argument_at(attempt.refusal.span)
    if culprit is None or culprit not in statement.operands:
        return None
    return next(iter(attempt.operands[statement.slot_of(culprit) :]), None)


def _reworded(attempt: Attempt, operand: Operand) -> str:
    """The codec's message, with the operand named by its position."""
    message, title = attempt.refusal.message, _title(operand, attempt.operands)
    subject = re.compile(rf"\b(?:{re.escape(operand.name)}|(?<!fit )this operand)\b")
    if subject.search(message):
        return subject.sub(title, message, count=1)
    headline, colon, detail = message.partition(": ")
    if headline == _INVALID:
        return f"{_INVALID}: at {title}, {detail}"
    return f"{headline} at {title}: {detail}" if colon else f"{message}, at {title}"


def operand_cause(case: Case, best: Attempt) -> Cause | None:
    refusal, culprit = case.refusal, case.culprit
    if not (operand := _operand_at(case, best)) or not culprit:
        return None
    message, help = _reworded(best, operand), [refusal.help, ADVICE.get(refusal.code, "")]
    if refusal.breaks_rule:
        return Cause(refusal.code, message, help)
    expected, slot = operand.expects(), case.statement.slot_of(culprit)
    peers = [it for it in case.attempts[1:] if len(it.operands) == len(best.operands)]
    siblings = [it for it in peers if it.form.layout is best.form.layout]
    alike = []
    for sibling in siblings:
        obstacle = case.statement.argument_at(sibling.refusal.span)
        if obstacle is culprit or not _takes(sibling.operands[slot], culprit):
            alike.append(sibling)
        elif obstacle:
            condition = f"without {obstacle.text}"
            if other := _operand_at(case, sibling):
                condition = "if " + _reworded(sibling, other).removeprefix(f"{_INVALID}: ").replace(
                    " takes ", " is ", 1
                )
            return Cause(refusal.code, f"{message}; {culprit.text} is allowed there only {condition}", help)
    choices = list(dict.fromkeys([expected, *(it.operands[slot].expects() for it in alike)]))
    if len(choices) > 1 and not operand.depends and "half" not in operand.options:
        message = message.replace(f"takes {expected},", f"takes {', or '.join(choices)},")
    if refusal.code in _OF_THE_REGISTER:
        help.append(sentence(f"{_title(operand, best.operands)} takes {', or '.join(choices)}"))
    if refusal.code == "register-unavailable" and case.thorough and (having := having_register(culprit.name)):
        help.append(f"{'AGPRs exist' if culprit.name == 'a' else culprit.name + ' exists'} on {ranges(having)}.")
    if refusal.code == "source-modifier" and isinstance(operand, Value) and "DST" not in operand.name:
        help.append(f"It takes only {either([f'{it}()' for it in operand.signs])}." if operand.signs else _NO_SIGNS)
    if refusal.code == "wave-size":
        help.append("A lane mask has a bit for each lane: one SGPR or vcc_lo in wave32, a pair or vcc in wave64.")
    if refusal.code == "undefined-symbol" and case.thorough and (close := _nearest_registers(case, operand)):
        message += f"; did you mean {either(close)}?"
    if "DST" in operand.name and (culprit.modified or culprit.kind in (Kind.INTEGER, Kind.FLOAT)):
        help.append("It is a destination, so it must be a plain register.")
    if len(best.operands) < len(best.form.syntax.operands):
        short = ", ".join(it.label for it in best.operands)
        help.append(f"These operands are read as {short}; in full they are {best.form.synopsis()}.")
    span = culprit.span if refusal.span == culprit.core and refusal.code not in _OF_THE_REGISTER else None
    return Cause(refusal.code, message, [*help, _in_other_encoding(case, best, peers, slot)], span)


def _in_other_encoding(case: Case, best: Attempt, peers: list[Attempt], slot: int) -> str:
    """Says so if the operand would do in an encoding that something else in the line rules out."""
    culprit = case.culprit
    for form in case.forms:
        operands = form.syntax.operands
        other = encoding_name(form) != encoding_name(best.form) and form.layout.suffix in ("_e32", "_e64")
        if other and culprit and len(operands) == len(best.operands) and _accepts(operands[slot], culprit):
            allows = f"The {encoding_name(form)} encoding takes {culprit.text} there, but "
            if best.form.layout.suffix not in ("_e32", "_e64") or case.statement.operations[0].suffix:
                return f"{allows}this line uses the {encoding_name(best.form)} encoding."
            attempt = next((it for it in peers if it.form is form), None)
            if attempt and (operand := _operand_at(case, attempt)):
                return f"{allows}in it {_reworded(attempt, operand).removeprefix(f'{_INVALID}: ')}."
    return ""


def _accepts(operand: Operand, argument: Argument) -> bool:
    try:
        return not operand.encode(argument, 0).unresolved
    except Refusal:
        return False


def _nearest_registers(case: Case, operand: Operand) -> list[str]:
    start, end = case.refusal.span or (0, 0)
    word = case.statement.line[start:end].lower()
    # The letters that pass for digits, and a register's number after another architecture's prefix.
    if found := re.fullmatch(r"([vsa])(?:gpr|_)?([\dol]{1,3})", word):
        return [found[1] + found[2].replace("o", "0").replace("l", "1")]
    return nearest(word, [*case.machine.profile.registers.named, "off"])


def operand_edits(case: Case, best: Attempt) -> Iterator[Edit]:
    statement, line = case.statement, case.statement.line
    operation = statement.operations[0]
    if statement.arity not in _counts(case) or case.refusal.code == "missing-operand":
        for attempt, index in _gaps(case):
            operand, operands = attempt.operands[index], list(operation.operand_texts)
            vcc = "vcc_lo" if case.machine.profile.wave == 32 else "vcc"
            operands.insert(index, vcc if operand.kind in _MASKS else "off")
            note = f"Adds {operands[index]} as {_title(operand, attempt.operands)}."
            yield Edit(statement.rewritten(operation, operands=operands), False, note)
    if case.refusal.code == "undefined-symbol" and case.refusal.span and (wanted := _operand_at(case, best)):
        for name in _nearest_registers(case, wanted):
            typed = line[slice(*case.refusal.span)]
            yield Edit(statement.replaced(case.refusal.span, name), False, f"Reads {typed} as {name}.")
    if case.refusal.code == "unknown-name" and (call := case.culprit) and call.span == case.refusal.span:
        counters = [name for it in best.operands if isinstance(it, Packed) for name in it.fields]
        for name in nearest(call.name, counters) if call.kind is Kind.CALL else ():
            span = call.span[0], call.span[0] + len(call.name)
            yield Edit(statement.replaced(span, name), False, f"Reads {call.name} as {name}.", guesses=True)
    if case.refusal.code == "register-width" and (sized := _operand_at(case, best)):
        # A buffer's address register is read only with offen or idxen.
        flags = [it.name for it in best.form.syntax.modifiers if it.owned & sized.depends and it.expects() == it.name]
        for flag in reversed(flags) if isinstance(sized, Sized) else ():
            if flag not in operation.modifier_texts:
                text = statement.rewritten(operation, modifiers=(*operation.modifier_texts, flag))
                yield Edit(text, False, f"Adds {flag}.", guesses=True)
    for attempt in case.attempts:
        refusal, culprit = attempt.refusal, statement.argument_at(attempt.refusal.span)
        fits = attempt is best or (attempt.form.layout is best.form.layout and len(attempt.operands) == statement.arity)
        if not fits or not refusal.span or not culprit:
            continue
        for text in refusal.replacements:
            typed = line[slice(*refusal.span)]
            if text:
                # Another register is a guess, on which no further guess should rest; a mask's width is not.
                note = f"Uses {text} in place of {typed}."
                yield Edit(statement.replaced(refusal.span, text), False, note, guesses=refusal.code != "wave-size")
            elif culprit in statement.operands:
                yield Edit(
                    statement.replaced(refusal.span, ""), False, f"Leaves out {typed}.", chains=False, guesses=True
                )


def exchange_edits(case: Case) -> Iterator[Edit]:
    """The two sources exchanged: only the first can be scalar in the short encodings, and it moves VGPR banks."""
    for operation in reversed(case.statement.operations):
        found, operands = _EXCHANGEABLE.fullmatch(operation.name), operation.operand_texts
        if found and len(operands) >= 2 and all(it.name in OUTPUT_MODIFIERS for it in operation.modifiers):
            mnemonic = found[1] + _MIRRORED.get(found[2], found[2]) + found[3] + operation.suffix
            text = case.statement.rewritten(operation, mnemonic, (*operands[:-2], operands[-1], operands[-2]))
            yield Edit(text, True, chains=False)
