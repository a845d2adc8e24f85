"""Operands that do not fit: too few or too many, of the wrong kind or width, or misspelt."""

import re
from collections.abc import Iterator

from isa_db.codec.equivalence import with_equivalents
from isa_db.codec.forms import Form
from isa_db.codec.matching import Attempt
from isa_db.codec.operands.base import Operand
from isa_db.codec.operands.values import RegisterOrConstant
from isa_db.codec.operation import operation_of
from isa_db.codec.refusal import Refusal, either
from isa_db.codec.register_sets import SCALAR_CODES
from isa_db.codec.syntax import Argument, Kind
from isa_db.explain.causes.case import Case, RefusalCause, sentence
from isa_db.explain.causes.modifiers import encoding_name
from isa_db.explain.causes.names import nearest
from isa_db.explain.causes.support import having_register, holders, taking
from isa_db.store.queries.operand_names import register_names
from isa_db.targets import ranges

_INVALID = "invalid operand for instruction"
_NO_SIGNS = "It has no bits for -x, |x| or sext(x): compute that with another instruction first."
_PACKED_SIGNS = "Its sources are negated by modifiers with one entry for each: neg_lo:[…] and neg_hi:[…]."
_PLAIN = ("", "_e32", "_e64")
MASKS = ("mask", "vcc")
_MASK_NAMES = ("vcc", "vcc_lo", "exec", "exec_lo", "null", "s", "ttmp")
#: Refusals of a register as such, which do not say what the operand would take.
_OF_THE_REGISTER = ("register-alignment", "register-range", "register-unavailable", "register-list", "undefined-symbol")
ADVICE = {
    "literal-unsupported": "Move any other value to a register first.",
    "offset-range": "Add the rest of the offset to the address first.",
    "dual-bank": "Use a register from another bank in one of the two operations.",
}


def operand_title(operand: Operand, operands: list[Operand]) -> str:
    """Such as `operand 2 (src0)`."""
    names = [it.kind for it in operands[: operands.index(operand)]]
    label = _mask_role(operand, operands) if operand.kind in MASKS else operand.name.lower()
    if "second" in names:
        return f"operand {len(names) - names.index('second')} of the second operation ({label})"
    return f"operand {len(names) + 1} ({label})"


def _mask_role(operand: Operand, operands: list[Operand]) -> str:
    masks = [it for it in operands if it.kind in MASKS]
    if operand is operands[0]:
        return "the result mask"
    if operand is operands[1]:
        return "the carry-out"
    return "the carry-in" if len(masks) > 1 else "the condition"


def _counts_operands(case: Case) -> bool:
    return not any(it.operands and it.operands[-1].greedy for it in case.attempts)


def operand_counts(case: Case) -> set[int]:
    """The numbers of operands that would do, leaving aside forms that need a modifier which the line lacks."""
    given = {it.name for it in case.statement.modifiers}
    meant = [
        attempt
        for attempt in case.attempts
        if not any(it.required and given.isdisjoint(it.keywords) for it in attempt.form.syntax.modifiers)
    ]
    return {len(it.operands) for it in (meant if next(gaps(case), None) else []) or case.attempts}


def gaps(case: Case) -> Iterator[tuple[Attempt, int]]:
    """Where a form with one more operand has a lane mask or `off`, and the line something else."""
    given = case.statement.operands
    if len(case.statement.operations) > 1 or not _counts_operands(case):
        return
    for attempt in case.attempts:
        if len(attempt.operands) == len(given) + 1:
            for index, operand in enumerate(attempt.operands):
                fillable = operand.kind in (*MASKS, "off") or "0" in operand.options.get("counts", "").split("/")
                others = zip(attempt.operands[:index] + attempt.operands[index + 1 :], given, strict=True)
                if fillable and all(_takes(it, argument) for it, argument in others):
                    yield attempt, index


def would_take(forms: list[Form], given: list[Argument]) -> bool:
    """Whether one of the forms takes each of these operands."""
    return any(len(it.syntax.operands) == len(given) and all(map(_takes, it.syntax.operands, given)) for it in forms)


def lacks_off(case: Case) -> bool:
    """Whether all would be well with an `off` that was left out."""
    return any(attempt.operands[index].kind == "off" for attempt, index in gaps(case))


def _takes(operand: Operand, argument: Argument) -> bool:
    try:
        operand.encode(argument, 0)
    except Refusal as refusal:
        return refusal.code == "wave-size" or bool(operand.depends and refusal.code == "register-width")
    return True


def _cut_short(case: Case, best: Attempt) -> Attempt | None:
    """A line that starts with an operand that may be left out was not written in the short spelling."""
    given, short = case.statement.operands, len(best.operands) < len(best.form.syntax.operands)
    if not short or len(given) != len(best.operands) or case.culprit not in given or case.refusal.breaks_rule:
        return None
    longer = (it for it in case.attempts if len(it.operands) > len(given))
    return next((it for it in longer if all(map(_takes, it.operands, given))), None)


def surplus_mask(case: Case) -> Argument | None:
    """A carry-out or result mask that the instruction has only on other targets, or under another name."""
    statement, given = case.statement, case.statement.operands
    vector = len(statement.operations) == 1 and statement.name.startswith("v_")
    for index, mask in enumerate(given[:2] if vector else ()):
        rest = given[:index] + given[index + 1 :]
        if len(rest) < 2 or mask.name not in _MASK_NAMES or not would_take(case.forms, rest):
            continue
        # An SGPR may as well be a source, with the last operand as the one too many.
        is_mask = mask.name != "s" or statement.name.startswith("v_cmpx")
        if is_mask or (case.thorough and taking(statement.line, statement.symbols)):
            return mask
    return None


def count_cause(case: Case, best: Attempt) -> RefusalCause | None:
    statement = case.statement
    counts = operand_counts(case)
    if whole := _cut_short(case, best):
        best, counts = whole, {len(whole.operands)}
    if not _counts_operands(case) or (statement.arity in counts and case.refusal.code != "missing-operand"):
        return None
    gap = next(gaps(case), None)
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
        mask = surplus_mask(case)
        help = [f"On this GPU it writes no lane mask such as {mask.text}."] if mask else []
        message = f"{_INVALID}: too many operands; {takes}, not {given}"
        return RefusalCause("surplus-operand", message, help, span=mask.span if mask else None)
    message = f"too few operands for instruction: {takes}, not {given}"
    if len(statement.operations) > 1:
        return RefusalCause("missing-operand", message)
    taken = map(_takes, attempt.operands, statement.operands)
    index = gap[1] if gap else next((at for at, fits in enumerate(taken) if not fits), given)
    absent, title = attempt.operands[index], operand_title(attempt.operands[index], attempt.operands)
    if gap:
        message += f"; {title} is missing"
    alike = (it for it in case.attempts if len(it.operands) == len(attempt.operands))
    twins = (it for it in alike if it.form.layout is attempt.form.layout)
    choices = dict.fromkeys([absent.expects(), *(it.operands[index].expects() for it in twins if absent.kind == "off")])
    # Where the operands stop short, what follows them stands in the missing one's place.
    span = statement.modifiers[0].span if statement.modifiers and index == given else None
    return RefusalCause("missing-operand", message, [sentence(f"{title} takes {', or '.join(choices)}")], span)


def operand_at(case: Case, attempt: Attempt) -> Operand | None:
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
    message, title = attempt.refusal.message, operand_title(operand, attempt.operands)
    subject = re.compile(rf"\b(?:{re.escape(operand.name)}|(?<!fit )this operand)\b")
    if subject.search(message):
        return subject.sub(title, message, count=1)
    headline, colon, detail = message.partition(": ")
    if headline == _INVALID:
        return f"{_INVALID}: at {title}, {detail}"
    # After the statement of a rule, a position would read as a limit on the rule.
    states_rule = attempt.refusal.breaks_rule and not headline.startswith("invalid ")
    return f"{headline} at {title}: {detail}" if colon and not states_rule else f"{message}, at {title}"


def read_only_cause(case: Case) -> RefusalCause | None:
    """A value such as scc or shared_base, where every form would write it. Only the first two operands are written."""
    named, attempts = case.subtarget.registers.named, case.attempts
    given = sorted((*case.statement.operands, *case.statement.modifiers), key=lambda it: it.span)
    for index, argument in enumerate(given[:2]):
        if argument.name in named and named[argument.name].code >= SCALAR_CODES:
            fitting = [it for it in attempts if len(it.operands) > index]
            fitting = [it for it in fitting if len(it.operands) == len(given)] or fitting
            if fitting and all(_is_written(it.form, it.operands[index]) for it in fitting):
                title = operand_title(fitting[0].operands[index], fitting[0].operands)
                message = f"{_INVALID}: {argument.text} is read-only, and {title} is written"
                help = sentence(f"{title} takes {fitting[0].operands[index].expects()}")
                return RefusalCause("register-class", message, [help], argument.span)
    return None


def _is_written(form: Form, operand: Operand) -> bool:
    definition = operation_of(form, form.fixed).definitions.get(operand)
    return definition is not None and definition.access != "read"


def operand_cause(case: Case, best: Attempt) -> RefusalCause | None:
    refusal, culprit = case.refusal, case.culprit
    if own := own_instruction(case):
        where = ranges(with_equivalents(holders(own)))
        return RefusalCause(refusal.code, refusal.message, [f"It has an instruction of its own, {own}, on {where}."])
    if not (operand := operand_at(case, best)) or not culprit:
        return None
    if refusal.code == "missing-operand":  # scc after a comma is the register, though the codec took it for a modifier
        refusal = operand.mismatch(culprit, "register-class")
        best = best._replace(refusal=refusal)
    message, help = _reworded(best, operand), [refusal.help, ADVICE.get(refusal.code, "")]
    if refusal.breaks_rule:
        return RefusalCause(refusal.code, message, help)
    expected, slot, is_written = operand.expects(), case.statement.slot_of(culprit), _is_written(best.form, operand)
    same_count = [it for it in case.attempts[1:] if len(it.operands) == len(best.operands)]
    # The short encoding may have a literal where the long one has none. That is no help to a line with DPP or SDWA.
    for attempt in same_count if best.form.layout.suffix in _PLAIN else ():
        roomier = attempt.operands[slot].expects() if attempt.operands[slot].extends and not operand.extends else ""
        if (
            roomier.startswith(expected.replace(" or an inline", ", an inline"))
            and operand_at(case, attempt) is attempt.operands[slot]
        ):
            message, expected = message.replace(expected, roomier), roomier
            break
    siblings = [it for it in same_count if it.form.layout is best.form.layout]
    alike = []
    for sibling in siblings:
        obstacle = case.statement.argument_at(sibling.refusal.span)
        if obstacle is culprit or not _takes(sibling.operands[slot], culprit):
            alike.append(sibling)
        elif obstacle:
            condition = f"without {obstacle.text}"
            if other := operand_at(case, sibling):
                needed = _reworded(sibling, other).removeprefix(f"{_INVALID}: ")
                condition = "if " + needed.replace(" takes ", " is ", 1)
            return RefusalCause(refusal.code, f"{message}; {culprit.text} is allowed there only {condition}", help)
    choices = list(dict.fromkeys([expected, *(it.operands[slot].expects() for it in alike)]))
    if len(choices) > 1 and not operand.depends and "half" not in operand.options:
        message = message.replace(f"takes {expected},", f"takes {', or '.join(choices)},")
    if refusal.code in _OF_THE_REGISTER:
        help.append(sentence(f"{operand_title(operand, best.operands)} takes {', or '.join(choices)}"))
    if refusal.code == "register-unavailable" and case.thorough and (having := having_register(culprit.name)):
        help.append(f"{'AGPRs exist' if culprit.name == 'a' else culprit.name + ' exists'} on {ranges(having)}.")
    if refusal.code == "source-modifier" and isinstance(operand, RegisterOrConstant) and not is_written:
        instead = _PACKED_SIGNS if "neg_lo" in best.form.syntax.by_keyword else _NO_SIGNS
        if culprit.kind in (Kind.INTEGER, Kind.FLOAT):
            instead = "Write the resulting number itself."
        help.append(f"It takes only {either([f'{it}()' for it in operand.signs])}." if operand.signs else instead)
    if refusal.code == "wave-size":
        help.append("A lane mask has a bit for each lane: one SGPR or vcc_lo in wave32, a pair or vcc in wave64.")
    if misspelt(case) and case.thorough and (close := nearest_registers(case)):
        message += f"; did you mean {either(close)}?"
    if is_written and (culprit.modified or culprit.kind in (Kind.INTEGER, Kind.FLOAT)):
        help.append("It is a destination, so it must be a plain register.")
    if len(best.operands) < len(best.form.syntax.operands):
        short = ", ".join(it.label for it in best.operands)
        help.append(f"These operands are read as {short}; in full they are {best.form.synopsis()}.")
    # Where the operand has bits for -x or |x|, only what stands inside them is the mistake.
    inside = refusal.code in _OF_THE_REGISTER or (isinstance(operand, RegisterOrConstant) and operand.signs)
    span = culprit.span if refusal.span == culprit.core and not inside else None
    return RefusalCause(refusal.code, message, [*help, _in_other_encoding(case, best, same_count, slot)], span)


def _in_other_encoding(case: Case, best: Attempt, same_count: list[Attempt], slot: int) -> str:
    """Says so if the operand would do in an encoding that something else in the line rules out."""
    culprit = case.culprit
    for form in case.forms:
        operands = form.syntax.operands
        other = encoding_name(form) != encoding_name(best.form) and form.layout.suffix in ("_e32", "_e64")
        if other and culprit and len(operands) == len(best.operands) and _accepts(operands[slot], culprit):
            allows = f"The {encoding_name(form)} encoding takes {culprit.text} there, but "
            if best.form.layout.suffix not in ("_e32", "_e64") or case.statement.operations[0].suffix:
                return f"{allows}this line uses the {encoding_name(best.form)} encoding."
            attempt = next((it for it in same_count if it.form is form), None)
            if attempt and (operand := operand_at(case, attempt)):
                return f"{allows}in it {_reworded(attempt, operand).removeprefix(f'{_INVALID}: ')}."
    return ""


def _accepts(operand: Operand, argument: Argument) -> bool:
    try:
        return not operand.encode(argument, 0).unresolved
    except Refusal:
        return False


def misspelt(case: Case) -> bool:
    """Whether the culprit is a bare word that names nothing."""
    word, code = case.culprit, case.refusal.code
    unknown = word and word.kind is Kind.NAME and word.name not in (*register_names(), "off")
    return word in case.statement.operands and (
        code == "undefined-symbol" or (code == "operand-kind" and bool(unknown))
    )


def own_instruction(case: Case) -> str | None:
    """A counter that s_waitcnt lacks may have an instruction to itself, as vscnt has."""
    call = case.culprit
    name = f"{case.statement.name}_{call.name}" if call and call.kind is Kind.CALL else ""
    return name if case.refusal.code == "unknown-name" and name and holders(name) else None


def nearest_registers(case: Case) -> list[str]:
    start, end = case.refusal.span or (0, 0)
    word = case.statement.line[start:end].lower()
    # The letters that pass for digits, and a register's number after another architecture's prefix.
    if found := re.fullmatch(r"([vsa])(?:gpr|_)?([\dol]{1,3})", word):
        return [found[1] + found[2].replace("o", "0").replace("l", "1")]
    return nearest(word, [*case.subtarget.registers.named, "off"])
