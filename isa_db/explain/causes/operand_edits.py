"""Edits that may mend a line's operands."""

import re
from collections.abc import Iterator

from isa_db.codec.matching import Attempt
from isa_db.codec.operands.packed import Packed
from isa_db.codec.operands.values import Sized
from isa_db.codec.syntax import Kind
from isa_db.explain.causes.case import Case, Edit
from isa_db.explain.causes.mnemonics import OUTPUT_MODIFIERS
from isa_db.explain.causes.names import nearest
from isa_db.explain.causes.operands import (
    MASKS,
    gaps,
    misspelt,
    nearest_registers,
    operand_at,
    operand_counts,
    operand_title,
    own_instruction,
    surplus_mask,
)
from isa_db.explain.causes.support import taking

#: Whoever makes one of these mistakes in one operand makes it in the others.
_HABITUAL = ("register-width", "register-alignment", "register-half", "register-class")
_MOVES_DATA = ("register-alignment", "register-unavailable", "register-class", "dual-destination")
_NO_OFFSET = {"0": "null", "null": "0"}
#: Operations on two sources that give the same result with the sources exchanged, under the same or a mirrored name.
_EXCHANGEABLE = re.compile(
    r"(v_(?:dual_|cmpx?_)?)(add|mul|min|max|and|or|xor|xnor|f?mac|subrev|sub|eq|ne|lg|neq|n?[lg][te])"
    r"((?:_nc|_co|_num)?_[biuf]\d\d(?:_[iu]24)?)"
)
_MIRRORED = {"sub": "subrev", "lt": "gt", "le": "ge", "nlt": "ngt", "nle": "nge"}
_MIRRORED |= {mirror: name for name, mirror in _MIRRORED.items()}


def operand_edits(case: Case, best: Attempt) -> Iterator[Edit]:
    statement, line = case.statement, case.statement.line
    operation = statement.operations[0]
    if statement.arity not in operand_counts(case) or case.refusal.code == "missing-operand":
        for attempt, index in gaps(case):
            operand, operands = attempt.operands[index], list(operation.operand_texts)
            vcc = "vcc_lo" if case.subtarget.wave == 32 else "vcc"
            operands.insert(index, vcc if operand.kind in MASKS else "off")
            overwritten = ", which overwrites it" if operand.kind in MASKS and index < 2 else ""
            note = f"Adds {operands[index]} as {operand_title(operand, attempt.operands)}{overwritten}."
            yield Edit(statement.rewritten(operation, operands=operands), False, note)
        if mask := surplus_mask(case):
            text = statement.rewritten(operation, operands=[it.text for it in operation.operands if it is not mask])
            if statement.name.startswith("v_cmpx") and mask.name.startswith("exec"):  # which it writes anyway
                yield Edit(text, True)
            else:
                note = f"Leaves out {mask.text}, which is then not written."
                yield Edit(text, False, note, chains=False, guesses=True)
            return  # leaving out the last operand would make a source of the mask
    if (zero := case.culprit) and zero.text in _NO_OFFSET and getattr(operand_at(case, best), "name", "") == "SOFFSET":
        yield Edit(statement.replaced(zero.span, _NO_OFFSET[zero.text]), True)
    if misspelt(case) and case.refusal.span:
        for name in nearest_registers(case):
            typed = line[slice(*case.refusal.span)]
            yield Edit(statement.replaced(case.refusal.span, name), False, f"Reads {typed} as {name}.")
    if (own := own_instruction(case)) and (call := case.culprit):
        if len(operation.operands) == 1:
            count = call.text.partition("(")[2].removesuffix(")")
            yield Edit(statement.rewritten(operation, own, ("null", count)), False, f"Waits on {call.name} with {own}.")
    elif case.refusal.code == "unknown-name" and (call := case.culprit) and call.span == case.refusal.span:
        counters = [name for it in best.operands if isinstance(it, Packed) for name in it.fields]
        close = nearest(call.name, counters) or [name for name in counters if len(call.name) > 1 and call.name in name]
        for name in close if call.kind is Kind.CALL else ():
            span = call.span[0], call.span[0] + len(call.name)
            yield Edit(statement.replaced(span, name), False, f"Reads {call.name} as {name}.", guesses=True)
    if case.refusal.code == "register-width" and (sized := operand_at(case, best)):
        # A buffer's address register is read only with offen or idxen.
        flags = [it.name for it in best.form.syntax.modifiers if it.owned & sized.depends and it.expects() == it.name]
        for flag in reversed(flags) if isinstance(sized, Sized) else ():
            if flag not in operation.modifier_texts:
                text = statement.rewritten(operation, modifiers=(*operation.modifier_texts, flag))
                yield Edit(text, False, f"Adds {flag}.", guesses=True)
    yield from _replacement_edits(case, best)


def _replacement_edits(case: Case, best: Attempt) -> Iterator[Edit]:
    """What the codec proposes in place of the text that it refused."""
    statement, line = case.statement, case.statement.line
    for attempt in case.attempts:
        refusal, culprit = attempt.refusal, statement.argument_at(attempt.refusal.span)
        fits = attempt is best or (attempt.form.layout is best.form.layout and len(attempt.operands) == statement.arity)
        if not fits or not refusal.span or not culprit:
            continue
        typed, habit = line[slice(*refusal.span)], refusal.code if refusal.code in _HABITUAL else ""
        replacements = refusal.replacements
        if refusal.code == "unknown-name" and taking(line, statement.symbols):
            # A name that another target knows is no slip, and one that merely looks like it means something else.
            replacements = nearest(typed, replacements)
        for text in replacements:
            if text and not _loses_data(refusal.code, typed, text):
                # Another register is a guess, on which no further guess should rest; a mask's width is not.
                moves = ", so the code around it must too" if refusal.code in _MOVES_DATA else ""
                note = f"Uses {text} in place of {typed}{moves}."
                changed = statement.replaced(refusal.span, text)
                if refusal.code == "register-alignment":  # the same registers stay the same
                    changed = re.sub(rf"\b{re.escape(typed)}(?!\w)", text, line)
                yield Edit(changed, False, note, guesses=refusal.code != "wave-size", habit=habit)
            elif not text and culprit in statement.operands and _has_spare_operand(case):
                without = statement.replaced(refusal.span, "")
                yield Edit(without, False, f"Leaves out {typed}.", chains=False, guesses=True)


def _has_spare_operand(case: Case) -> bool:
    """Not if as many are right for some form or target: with one fewer, the others would take on other roles."""
    statement = case.statement
    return statement.arity not in operand_counts(case) and not taking(statement.line, statement.symbols)


def _loses_data(code: str, typed: str, replacement: str) -> bool:
    """Whether the replacement leaves out a value that the line names: a high half, or a register of a list."""
    if code == "address-size" and typed.startswith("["):
        return _vgprs(typed) != _vgprs(replacement)
    return code == "export-pair" or (".h" in typed.lower() and ".h" not in replacement)


def _vgprs(text: str) -> list[int]:
    ranges = re.findall(r"v\[?(\d{1,4})(?::(\d{1,4}))?", text.lower())
    return [number for first, last in ranges for number in range(int(first), int(last or first) + 1)]


def export_edits(case: Case) -> Iterator[Edit]:
    """With compr, two registers of packed halves are written `a, a, b, b`; where compr is gone, `a, b, off, off`."""
    operation = case.statement.operations[0]
    if "compr" not in operation.modifier_texts or len(operation.operands) != 5:
        return
    sources, span = operation.operand_texts[1:], (operation.operands[1].span[0], operation.operands[4].span[1])
    if case.refusal.code == "export-pair" and sources[2:] == ("off", "off"):
        first, second = sources[:2]
        text = case.statement.replaced(span, f"{first}, {first}, {second}, {second}")
        yield Edit(text, False, f"Exports both 16-bit values of {first}, and then those of {second}.")
    elif (compr := case.culprit) and compr.name == "compr" and sources[::2] == sources[1::2]:
        text = case.statement.replaced(compr.span, "")
        text = f"{text[: span[0]]}{sources[0]}, {sources[2]}, off, off{text[span[1] :]}"
        yield Edit(text, False, "Names each packed register once; the export format must say that it is packed.")


def exchange_edits(case: Case) -> Iterator[Edit]:
    """The two sources exchanged: only the first can be scalar in the short encodings, and it moves VGPR banks."""
    for operation in reversed(case.statement.operations):
        found, operands = _EXCHANGEABLE.fullmatch(operation.name), operation.operand_texts
        if found and len(operands) >= 2 and all(it.name in OUTPUT_MODIFIERS for it in operation.modifiers):
            mnemonic = found[1] + _MIRRORED.get(found[2], found[2]) + found[3] + operation.suffix
            text = case.statement.rewritten(operation, mnemonic, (*operands[:-2], operands[-1], operands[-2]))
            yield Edit(text, True, chains=False)
