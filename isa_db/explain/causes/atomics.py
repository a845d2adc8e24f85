"""Atomics that return the old value: the destination and the modifier that asks for it go together."""

from collections.abc import Iterator
from typing import NamedTuple

from isa_db.codec.equivalence import with_equivalents
from isa_db.codec.forms import Form
from isa_db.codec.subtarget import Subtarget, load_subtarget
from isa_db.codec.syntax import Argument
from isa_db.explain.causes.case import Case, Edit, RefusalCause
from isa_db.explain.causes.modifiers import asks_for_old_value
from isa_db.explain.causes.operands import lacks_off, would_take
from isa_db.explain.causes.support import holders
from isa_db.targets import ranges

_FLAGS = {"th": "th:TH_ATOMIC_RETURN", "sc0": "sc0", "glc": "glc"}


class _Shapes(NamedTuple):
    """The numbers of operands with which the instruction does, and does not, return a value."""

    returning: set[int]
    plain: set[int]
    flag: str


def _shapes(subtarget: Subtarget, name: str) -> _Shapes:
    forms: list[Form] = subtarget.named[name]
    known = {entry.partition(".")[0] for form in forms for entry in form.layout.modifiers}
    keyword = next((keyword for keyword in _FLAGS if keyword in known), "glc")
    shapes = _Shapes(set(), set(), _FLAGS[keyword])
    for form in forms:
        modifier, counts = form.syntax.by_keyword.get(keyword), {len(it) for it in form.syntax.spellings}
        if modifier and modifier.options.get("returns") != "0":
            shapes.returning.update(counts)
        if not modifier or not modifier.required:
            shapes.plain.update(counts)
    return shapes


def _request(case: Case) -> Argument | None:
    return next(filter(asks_for_old_value, case.statement.modifiers), None)


def _mismatched(case: Case) -> _Shapes | None:
    """The instruction's shapes, if the line's destination and request fit none of them."""
    if "_atomic_" not in case.statement.name:
        return None
    shapes, count, request = _shapes(case.subtarget, case.statement.name), case.statement.arity, _request(case)
    if lacks_off(case):
        return None
    if not shapes.returning:
        wrong = bool(request) or (count == max(shapes.plain) + 1 and case.statement.name.startswith(("global", "flat")))
    elif request:
        wrong = shapes.flag.startswith(request.name) and count in shapes.plain - shapes.returning
        wrong = wrong and would_take(case.forms, case.statement.operands)
    else:
        wrong = count in shapes.returning - shapes.plain
    return shapes if wrong else None


def _lds_twin(case: Case) -> str | None:
    """An LDS atomic returns under another mnemonic: that one, if the operands fit it."""
    name, count = case.statement.name, case.statement.arity
    if not name.startswith("ds_") or any(len(it.operands) == count for it in case.attempts):
        return None
    twin = name.replace("_rtn", "") if "_rtn" in name else "_rtn_".join(name.rsplit("_", 1))
    return twin if would_take(case.subtarget.named[twin], case.statement.operands) else None


def _lds_cause(case: Case, twin: str) -> RefusalCause:
    if "_rtn" in twin:
        message = f"invalid operand for instruction: {case.statement.name} returns nothing, so it has no destination"
        return RefusalCause("atomic-return", message, [f"{twin} returns the old value."])
    message = f"too few operands for instruction: {case.statement.name} returns the old value, and needs a destination"
    return RefusalCause("atomic-return", message, [f"{twin} returns nothing."])


def atomic_cause(case: Case) -> RefusalCause | None:
    if twin := _lds_twin(case):
        return _lds_cause(case, twin)
    if not (shapes := _mismatched(case)):
        return None
    name, request = case.statement.name, _request(case)
    if not request and shapes.returning:
        reason = "with a destination it returns the old value" if shapes.plain else "it always returns the old value"
        help = ["If the old value is not needed, leave out the destination."] if shapes.plain else []
        return RefusalCause("atomic-return", f"instruction must use {shapes.flag}: {reason}", help)
    if request and shapes.returning:
        message = f"{request.text} makes {name} return the old value, so it needs a destination as its first operand"
        return RefusalCause("atomic-return", f"invalid operand for instruction: {message}")
    headline = f"instruction must not use {request.text}" if request else "invalid operand for instruction"
    message = f"{headline}: {name} cannot return the old value on {case.target}"
    able = [it for it in holders(name) if case.thorough and _shapes(load_subtarget(it, None, None), name).returning]
    return RefusalCause(
        "atomic-return", message, [f"It can return a value on {ranges(with_equivalents(able))}." if able else ""]
    )


def atomic_edits(case: Case) -> Iterator[Edit]:
    if twin := _lds_twin(case):
        note = f"{twin} {'returns' if '_rtn' in twin else 'does not return'} the old value."
        yield Edit(case.statement.replaced(case.statement.operations[0].name_span, twin), False, note, chains=False)
    if not (shapes := _mismatched(case)):
        return
    request, statement = _request(case), case.statement
    operation, lost = statement.operations[0], "The old value is not returned."
    operands = operation.operand_texts[0 if statement.arity in shapes.plain else 1 :]
    if not request and shapes.returning:
        asked = statement.rewritten(operation, modifiers=(*operation.modifier_texts, shapes.flag))
        yield Edit(asked, False, f"Adds {shapes.flag}, so the old value is returned.")
    if shapes.plain:
        kept = [it.text for it in operation.modifiers if it is not request]
        yield Edit(statement.rewritten(operation, None, operands, kept), False, lost, chains=False, guesses=True)
