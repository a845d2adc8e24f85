"""Modifiers that an instruction does not take: renamed, misspelt, of another encoding or of another target."""

import functools
import re
from collections.abc import Iterator, Sequence

from isa_db.codec.forms import Form
from isa_db.codec.operands.base import Modifier
from isa_db.codec.operands.shuffles import Lanes, Shuffle
from isa_db.codec.refusal import either
from isa_db.codec.subtarget import split_suffix
from isa_db.codec.syntax import Argument
from isa_db.explain.causes.case import Case, Edit, RefusalCause
from isa_db.explain.causes.names import dpp_controls, modifier_names, modifiers_of, nearest
from isa_db.explain.causes.support import has_bits_for, holders, taking_modifier
from isa_db.explain.relations import Rewrite, modifier_rewrites
from isa_db.targets import ranges

_INVALID = "invalid operand for instruction"
_ENCODINGS = {
    "_e32": "32-bit (_e32)",
    "_e64": "64-bit (_e64)",
    "_sdwa": "SDWA",
    "_dpp": "DPP",
    "_e64_dpp": "64-bit DPP",
}
#: For modifiers that decide which data is used: what goes with them, and what to do without.
_LOSSES = [
    (re.compile(pattern), loss, advice)
    for pattern, loss, advice in (
        (r"(inst_)?offset[01]?", "the address changes", "Add the offset to the address first."),
        (
            r"wave_\w+|row_bcast",
            "each lane reads its own value",
            "Where DPP stays within a row of 16 lanes, v_permlanex16_b32 or ds_bpermute_b32 can cross rows.",
        ),
        (r"quad_perm|dpp8|row_(?!mask)\w+", "each lane reads its own value", ""),
        (r"(dst|src[01]|op|byte)_sel|op_sel_hi|high", "another part of the register is used", ""),
        (r"clamp|mul|div|neg|neg_lo|neg_hi|blgp|cbsz|abid", "the result changes", ""),
        (r"fi", "inactive lanes are not read", ""),
        (r"gds", "it works on LDS, which each workgroup has to itself", ""),
        (r"addr64|scale_offset", "the address changes", ""),
        (r"r128", "the descriptor is read as 256 bits", ""),
        (r"tfe|lwe", "no status is returned", ""),
    )
]
#: Without one of these the registers hold something else, or the data goes elsewhere: leaving it out is no fix.
_INDISPENSABLE = ("compr", "lds", "d16", "a16")

_modifier_rewrites = functools.lru_cache(maxsize=256)(modifier_rewrites)


def encoding_name(form: Form) -> str:
    return "DPP8" if "DPP8" in form.layout.name else _ENCODINGS.get(form.layout.suffix, form.layout.name)


def _written(modifier: Modifier) -> Sequence[str]:
    """What a user types for it."""
    return modifier.keywords[:1] if modifier.keywords[0] == modifier.name else modifier.keywords


def _taken(forms: Sequence[Form]) -> list[str]:
    words = ((form, word) for form in forms for it in form.syntax.modifiers for word in _written(it))
    return list(dict.fromkeys(word for form, word in words if has_bits_for(form, word)))


def _loss(word: str) -> tuple[str, str]:
    return next(((loss, advice) for pattern, loss, advice in _LOSSES if pattern.fullmatch(word)), ("", ""))


def _respellings(case: Case, culprit: Argument) -> Iterator[Rewrite]:
    """Those that do away with the culprit, and bring in only what the instruction takes here."""
    operation, taken = case.statement.operations[-1], _taken(case.forms)
    for rewrite in _modifier_rewrites(operation.name, operation.operand_texts, operation.modifier_texts):
        added = [text.partition(":")[0] for text in rewrite.modifiers if text not in operation.modifier_texts]
        if culprit.text not in rewrite.modifiers and all(name in taken for name in added):
            yield rewrite


def _word(culprit: Argument) -> str:
    return culprit.text.partition(":")[0].strip().lower()


def asks_for_old_value(modifier: Argument) -> bool:
    """On an atomic."""
    return modifier.name in ("glc", "sc0") or "_return" in modifier.text.lower()


def _listing(case: Case, closest: Form) -> str:
    """The modifiers of the encoding that the line's other modifiers point to."""
    words = {_word(it) for it in case.statement.modifiers}
    controls = dpp_controls() if words & {*dpp_controls(), "dpp8"} else frozenset()
    form = max(
        [closest, *case.forms],
        key=lambda it: (len(words & it.syntax.by_keyword.keys()), not controls.isdisjoint(it.syntax.by_keyword)),
    )
    # The forms of one encoding may differ in their operands, and so in their modifiers.
    own = _taken([form]) or _taken([it for it in case.forms if encoding_name(it) == encoding_name(form)])
    if own:
        return f"{form.name} can have {either(own)}."
    others = either(list(dict.fromkeys(encoding_name(it) for it in case.forms if _taken([it]))))
    return (
        f"{form.mnemonic} has modifiers only in the {others} encoding." if others else f"{form.name} has no modifiers."
    )


def unavailable_cause(case: Case, form: Form, culprit: Argument) -> RefusalCause:
    word, name, listing = _word(culprit), case.statement.name.replace("::", " :: "), _listing(case, form)
    if word not in modifier_names():
        if holders(split_suffix(word)[0]):
            return RefusalCause(
                "syntax", f"{_INVALID}: {word} starts another instruction, which needs a line of its own"
            )
        close = nearest(word, _taken(case.forms)) if case.thorough else []
        guess = f"; did you mean {either(close)}?" if close else ""
        return RefusalCause("unknown-modifier", f"{_INVALID}: no instruction has a modifier {word}{guess}", [listing])
    if taking := [it for it in case.forms if has_bits_for(it, word)]:
        return _other_form(case, form, word, taking)
    elsewhere = taking_modifier(case.statement.name, word) if case.thorough else []
    help = [f"{name} takes {word} on {ranges(elsewhere)}." if elsewhere else "", listing]
    help.append(_loss(word)[1] if elsewhere else "")
    given = case.statement.operations[-1].modifier_texts
    respelt = [(" ".join(t for t in it.modifiers if t not in given), it) for it in _respellings(case, culprit)]
    if word not in modifiers_of(case.subtarget.target) and (elsewhere or respelt or not case.thorough):
        message = f"failed parsing operand: {word} modifier is not supported on this GPU ({case.target})"
    else:
        where = f"on {case.target}" if elsewhere or not case.thorough else "on any GPU"
        message = f"{_INVALID}: {name} has no {word} modifier {where}"
    if respelt:
        exact = respelt[0][1].exact
        names = either(list(dict.fromkeys(text for text, it in respelt if it.exact == exact)))
        message += f"; it was renamed, and here it is called {names}" if exact else f"; the nearest here is {names}"
        help.insert(0, respelt[0][1].note)
    return RefusalCause("modifier-unavailable", message, help)


def _other_form(case: Case, form: Form, word: str, taking: list[Form]) -> RefusalCause:
    """The instruction has the modifier here, but not together with the rest of the line."""
    others = [_word(it) for it in case.statement.modifiers if _word(it) in form.syntax.by_keyword]
    encodings = either(list(dict.fromkeys(map(encoding_name, taking))))
    suffix = case.statement.operations[0].suffix
    if suffix and all(it.layout.suffix != suffix for it in taking):
        message = f"{word} needs the {encodings} encoding, and the suffix {suffix} asks for another"
    elif rivals := [other for other in others if not any(other in it.syntax.by_keyword for it in taking)]:
        message = f"{word} cannot be used together with {either(rivals)}"
        if encoding_name(form) not in encodings:
            message += f": it needs the {encodings} encoding, not {encoding_name(form)}"
        return RefusalCause("modifier-conflict", f"{_INVALID}: {message}")
    elif all(len(operands) != case.statement.arity for it in taking for operands in it.syntax.spellings):
        few = case.statement.arity < len(taking[0].syntax.operands)
        takes = f"with {word}, {taking[0].name} takes {taking[0].synopsis()}"
        if few:
            return RefusalCause("missing-operand", f"too few operands for instruction: {takes}")
        return RefusalCause("surplus-operand", f"{_INVALID}: too many operands; {takes}")
    else:
        needed = [m.expects() for m in taking[0].syntax.modifiers if m.required and word not in m.keywords]
        message = f"{word} goes only with {taking[0].name} {taking[0].synopsis()}"
        message += f", and with {' and '.join(needed)}" if needed else ""
    return RefusalCause("modifier-unavailable", f"{_INVALID}: {message}")


def missing_cause(case: Case, form: Form) -> RefusalCause | None:
    given = {_word(it) for it in case.statement.modifiers}
    absent = next((it for it in form.syntax.modifiers if it.required and given.isdisjoint(it.keywords)), None)
    if absent is None:
        return None
    if isinstance(absent, Shuffle | Lanes):
        message = "the DPP encoding needs a control that says which lanes to read"
    elif absent.expects() != absent.name:
        message = f"{form.name} needs {absent.name}"
    else:
        return None
    return RefusalCause("missing-modifier", f"missing modifier: {message}", [f"Add {absent.expects()}."])


def duplicate_cause(case: Case, form: Form, culprit: Argument) -> RefusalCause | None:
    """Two keywords for one field, such as two DPP controls."""
    field = form.syntax.by_keyword.get(_word(culprit))
    first = next((it for it in case.statement.modifiers if form.syntax.by_keyword.get(_word(it)) is field), culprit)
    if not field or _word(first) == _word(culprit):
        return None
    return RefusalCause("duplicate-modifier", f"duplicate modifier: {first.text} and {culprit.text} set the same field")


def value_cause(as_refused: RefusalCause, culprit: Argument) -> RefusalCause:
    """Makes sure that the message says which modifier it is about, and what was typed."""
    message, word = as_refused.message, _word(culprit)
    typed = culprit.text.partition(":")[2].strip()
    if as_refused.code in ("value-range", "modifier-value") and ": expected" in message and ", not " not in message:
        message += f", not {typed}" if typed else ""
    return as_refused._replace(message=message if word in message else f"{message}, in {word}")


def order_cause(case: Case, form: Form) -> RefusalCause:
    order = [it.name for it in _in_order(case, form)]
    return RefusalCause(case.refusal.code, case.refusal.message, [f"The order is {', '.join(order)}."])


def _in_order(case: Case, form: Form) -> list[Argument]:
    places = {keyword: place for place, it in enumerate(form.syntax.modifiers) for keyword in it.keywords}
    return sorted(case.statement.operations[-1].modifiers, key=lambda it: places.get(_word(it), len(places)))


def modifier_edits(case: Case, form: Form) -> Iterator[Edit]:
    statement, culprit, code = case.statement, case.culprit, case.refusal.code
    operation = statement.operations[-1]
    if code == "modifier-order":
        yield Edit(statement.rewritten(operation, modifiers=[it.text for it in _in_order(case, form)]), True)
    elif code == "missing-modifier":
        for flag in (it.name for it in form.syntax.modifiers if it.required and it.expects() == it.name):
            yield Edit(
                statement.rewritten(operation, modifiers=(*operation.modifier_texts, flag)), False, f"Adds {flag}."
            )
        # An image's address has a size that fits only some dimensions, and the search keeps those.
        dim = form.syntax.by_keyword.get("dim")
        for choice in re.findall(r"dim:\w+", dim.expects()) if dim and dim.required else ():
            given = [*operation.modifier_texts]
            given.insert(sum(it.name == "dmask" for it in operation.modifiers), choice)
            yield Edit(statement.rewritten(operation, modifiers=given), False, f"Adds {choice}.", chains=False)
    if culprit is None or culprit not in operation.modifiers:
        return
    word = _word(culprit)
    returns = "_atomic_" in statement.name and asks_for_old_value(culprit)
    loss = "the old value is not returned" if returns else _loss(word)[0]
    if not (returns or taking_modifier(statement.name, word) or loss in {_loss(it)[0] for it in _taken(case.forms)}):
        loss = ""  # it means nothing on this instruction, on any target
    note = f"Leaves out {culprit.text}" + (f", so {loss}." if loss and code != "duplicate-modifier" else ".")
    without = Edit(statement.replaced(culprit.span, ""), False, note, guesses=True, drops=culprit.text)
    if code == "duplicate-modifier" and culprit.span == case.refusal.span:
        yield Edit(without.line, True) if operation.modifier_texts.count(culprit.text) > 1 else without
    elif code == "modifier-conflict":
        yield without
    elif code in ("modifier-unavailable", "surplus-operand"):
        for rewrite in _respellings(case, culprit):
            yield Edit(statement.rewritten(operation, modifiers=rewrite.modifiers), rewrite.exact, rewrite.note)
        for name in nearest(word, _taken(case.forms)) if word not in modifier_names() else ():
            span = culprit.span[0], culprit.span[0] + len(word)
            yield Edit(statement.replaced(span, name), False, f"Reads {word} as {name}.")
        if word not in _INDISPENSABLE or not taking_modifier(statement.name, word):
            yield without
