"""Mnemonics that a target lacks: renamed, replaced, misspelt, or in the wrong half of a dual instruction."""

import functools
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from isa_db.codec.equivalence import representative, with_equivalents
from isa_db.codec.refusal import Refusal, either
from isa_db.codec.subtarget import load_subtarget, split_suffix
from isa_db.explain.causes.case import Case, Edit, RefusalCause
from isa_db.explain.causes.equivalents import answer
from isa_db.explain.causes.names import nearest_mnemonics
from isa_db.explain.causes.parsed_line import WrittenOperation
from isa_db.explain.causes.support import holders, proper_names
from isa_db.explain.relations import Relative, relatives, rewrites
from isa_db.results import Fix
from isa_db.store.queries.instructions import stored_forms
from isa_db.targets import ranges

UNSUPPORTED = "instruction not supported on this GPU"
#: Modifiers that mean the same whatever the order of the sources.
OUTPUT_MODIFIERS = ("clamp", "mul", "div")
_DUAL = "v_dual_"
#: Each slot of a dual instruction, the other, and the column of a form that has its operation.
_SLOTS = (("first (X)", "second (Y)", "mnemonic"), ("second (Y)", "first (X)", "partner"))

_rewrites = functools.lru_cache(maxsize=256)(rewrites)


def _has(case: Case, mnemonic: str) -> bool:
    return representative(case.target) in holders(mnemonic)


def _owns(case: Case, mnemonic: str) -> bool:
    """As the name that the target prints, which is the one to suggest."""
    return representative(case.target) in holders(mnemonic, False)


def _lacking(case: Case) -> WrittenOperation | None:
    return next((it for it in case.statement.operations if not _has(case, it.name)), None)


def _plain_only(operation: WrittenOperation) -> str | None:
    plain = operation.name.replace(_DUAL, "v_")
    return plain if operation.name.startswith(_DUAL) and holders(plain) else None


def mnemonic_cause(case: Case, fixes: Sequence[Fix]) -> RefusalCause:
    operation = _lacking(case)
    if operation is None:
        return _unusable(case)
    offered = " ".join(fix.text for fix in fixes)
    if holders(operation.name):
        return _unavailable(case, operation, offered)
    message = f"invalid instruction: no GPU has {operation.name}"
    if plain := _plain_only(operation):
        return RefusalCause(
            "dual-pair", f"{message}; {plain} cannot be half of a dual instruction", span=operation.name_span
        )
    close = nearest_mnemonics(operation.name, representative(case.target)) if case.thorough else []
    close = [name for name in close if name in offered] or close[:3]
    if not close:
        is_hex = re.fullmatch(r"([0-9a-f]{2})+", operation.name)
        advice = "If this is machine code, decode it." if is_hex else "The instruction catalogue lists every name."
        return RefusalCause("unknown-instruction", message, [advice], operation.name_span)
    help = [] if _has(case, close[0]) else [f"{close[0]} exists on {ranges(with_equivalents(holders(close[0])))}."]
    return RefusalCause("unknown-instruction", f"{message}; did you mean {either(close)}?", help, operation.name_span)


def _unavailable(case: Case, operation: WrittenOperation, offered: str) -> RefusalCause:
    name, generation = operation.name, case.subtarget.generation
    here = [
        relative
        for proper in proper_names(name)
        for relative in [Relative(proper, "later", "", (), ()), *relatives(proper)]
        if _owns(case, relative.mnemonic) and generation in (relative.generations or (generation,))
    ]
    here = [relative for relative in here if relative.mnemonic in offered] or here
    message, help = f"{UNSUPPORTED}: {case.target} has no {name}", []
    if renamed := [relative for relative in here if relative.kind in ("earlier", "later")]:
        # Of a reused name's meanings, the operands point to one.
        meant = [relative for relative in renamed if relative.mnemonic in offered.split()[:1]] or renamed
        names = either(list(dict.fromkeys(relative.mnemonic for relative in meant)))
        message = f"{UNSUPPORTED}: {name} was renamed, and {case.target} calls it {names}"
        if renamed[0].kind == "earlier":
            message = f"{UNSUPPORTED}: {name} is a later name for what is called {names} on {case.target}"
        help = [renamed[0].note]
    elif here:
        closest = [relative for relative in here if relative.kind == here[0].kind][:4]
        names = either(list(dict.fromkeys(relative.mnemonic for relative in closest)))
        message += f"; {names} gives the same result" if here[0].kind == "same" else f"; the nearest is {names}"
        help = list(dict.fromkeys(relative.note for relative in closest))
    if not offered and case.thorough and (edit := next(related_edits(case, operation), None)):
        further = answer(case.subtarget, edit.line, case.statement.symbols)
        if isinstance(further, Refusal):
            help.append(f"Written so, the line has another problem ({further}).".replace(case.target, "this GPU"))
    help.append(f"{name} exists on {ranges(with_equivalents(holders(name)))}.")
    return RefusalCause("instruction-unavailable", message, help, operation.name_span)


def reused_name(case: Case, fixes: Sequence[Fix]) -> str:
    """A sentence for a line that has the operands of what its mnemonic meant on other generations."""
    name, fixed = case.statement.name, fixes[0].text.split()[0] if fixes and fixes[0].exact else ""
    others = [it.mnemonic for it in relatives(name) if it.own_generations] if case.best and fixed else []
    meant = split_suffix(fixed)[0]
    return f"The name was reused: with these operands it is called {meant} here." if meant in others else ""


def _unusable(case: Case) -> RefusalCause:
    """The target has every name in the line, but not like this."""
    operations, subtarget = case.statement.operations, case.subtarget
    if plain := next((it for it in operations if not it.name.startswith(_DUAL)), None):
        if len(operations) > 1:
            message = f"invalid instruction: only v_dual_ operations can be joined by ::, and {plain.name} is not one"
            return RefusalCause("dual-pair", message, span=plain.name_span)
    elif len(operations) != 2:
        message = f"invalid instruction: {operations[0].name} is half of a dual instruction, written as X :: Y"
        return RefusalCause(
            "dual-pair", message, ["Join it to exactly one more v_dual_ operation, or use the plain one."]
        )
    for wave in subtarget.waves:
        if load_subtarget(case.target, wave, subtarget.true16).named[case.statement.name]:
            message = f"instruction requires wavesize={wave}: {case.statement.name} exists only in wave{wave}"
            return RefusalCause("wave-size", message.replace("::", " :: "))
    if plain:
        return RefusalCause(
            "instruction-unavailable", f"{UNSUPPORTED}: {case.target} has {plain.name} only with true16 on"
        )
    for operation, other, (wrong, right, column) in zip(operations, reversed(operations), _SLOTS, strict=True):
        if not stored_forms(case.target, **{column: operation.name}):
            message = f"invalid VOPD instruction: {operation.name} fits only the {right} slot, not the {wrong}"
            swappable = stored_forms(case.target, **{column: other.name})
            help = "" if swappable else f"So does {other.name}: the two cannot be paired here."
            return RefusalCause("dual-slot", message, [help], operation.name_span)
    message = f"invalid VOPD instruction: no one encoding has both {operations[0].name} and {operations[1].name}"
    return RefusalCause("dual-pair", message, span=operations[1].name_span)


def mnemonic_edits(case: Case) -> Iterator[Edit]:
    statement, line = case.statement, case.statement.line
    if operation := _lacking(case):
        yield from related_edits(case, operation)
        if not holders(operation.name) and not _plain_only(operation):
            close = nearest_mnemonics(operation.name, representative(case.target))
            for name in close:
                text = statement.replaced(operation.name_span, name + operation.suffix)
                yield Edit(text, False, f"Reads {operation.name} as {name}.", chains=len(close) == 1, guesses=True)
    elif len(statement.operations) == 1:
        [only] = statement.operations
        if only.name.startswith(_DUAL):
            yield Edit(statement.replaced(only.name_span, only.name.replace(_DUAL, "v_")), True, chains=False)
    elif plain := next((it for it in statement.operations if not it.name.startswith(_DUAL)), None):
        dual = plain.name.replace("v_", _DUAL, 1)
        if _has(case, dual):
            yield Edit(statement.replaced(plain.name_span, dual), False, f"Reads {plain.name} as {dual}.")
    elif len(statement.operations) == 2:
        first, second = (line[it.name_span[0] : it.end] for it in statement.operations)
        whole = statement.operations[0].name_span[0], statement.operations[1].end
        yield Edit(statement.replaced(whole, f"{second} :: {first}"), True)


def related_edits(case: Case, operation: WrittenOperation) -> Iterator[Edit]:
    """The operation under the names that relations.txt gives."""
    operands, modifiers = operation.operand_texts, operation.modifier_texts
    positional = operation.name.startswith("v_") and any(it.name not in OUTPUT_MODIFIERS for it in operation.modifiers)
    for name in proper_names(operation.name):
        if name != operation.name and _owns(case, name):
            yield Edit(case.statement.replaced(operation.name_span, name + operation.suffix), True)
        for rewrite in _rewrites(name, operands, modifiers, case.subtarget.generation):
            reordered = rewrite.operands != operands and Counter(rewrite.operands) == Counter(operands)
            if _owns(case, rewrite.mnemonic) and not (rewrite.exact and reordered and positional):
                mnemonic = rewrite.mnemonic + operation.suffix
                text = case.statement.rewritten(operation, mnemonic, rewrite.operands, rewrite.modifiers)
                yield Edit(text, rewrite.exact, rewrite.note)
