"""Where a line, a mnemonic or a modifier works. Processors that cannot differ are asked once."""

import functools

from isa_db.codec.assembler import retry_with_settings
from isa_db.codec.equivalence import equivalence_classes, with_equivalents
from isa_db.codec.forms import Form
from isa_db.codec.instruction import Instruction
from isa_db.codec.matching import depends_on_setting
from isa_db.codec.operands.modifiers import ZeroOnly
from isa_db.codec.refusal import Refusal
from isa_db.codec.settings import Settings
from isa_db.codec.subtarget import load_subtarget, split_suffix
from isa_db.explain.causes.equivalents import first_equivalents, remembered_answer
from isa_db.explain.causes.parsed_line import UsedSymbols, parse_line
from isa_db.store.queries.instructions import aliased, aliased_by_target, targets_with

SETTING_CODES = ("wave-size", "register-half")


def is_complete(result: Instruction | Refusal) -> bool:
    """Assembled, and waiting for nothing but a branch's label."""
    return isinstance(result, Instruction) and all(
        getattr(element, "kind", "") == "branch" for element, _ in result.unresolved
    )


@functools.lru_cache(maxsize=1024)
def holders(mnemonic: str, or_spelling: bool = True) -> list[str]:
    """The representatives that have a mnemonic, in either half of a dual instruction too."""
    having = {*targets_with(mnemonic), *(aliased_by_target(mnemonic) if or_spelling else ())}
    return [target for target in equivalence_classes() if target in having]


@functools.lru_cache(maxsize=256)
def proper_names(mnemonic: str) -> list[str]:
    """The mnemonic, or what it stands for if it is only ever another spelling."""
    meant = [] if holders(mnemonic, False) else aliased(mnemonic)
    return [split_suffix(name)[0] for name in meant] or [mnemonic]


@functools.lru_cache(maxsize=1024)
def working(line: str, symbols: UsedSymbols, wave: int | None, true16: bool | None) -> dict[str, list[str]]:
    """The processors that take the line: under "" as asked, otherwise by the setting that they need."""
    found: dict[str, list[str]] = {"": []}
    name = parse_line(line, symbols).name
    firsts = first_equivalents(name)
    needs = functools.cache(lambda first: _setting_needed(Settings(first, wave, true16), line, symbols))
    for target in holders(name.partition("::")[0]) if name else ():
        if (needed := needs(firsts[target])) is not None:
            found.setdefault(needed, []).append(target)
    return {needed: with_equivalents(targets) for needed, targets in found.items() if targets}


def taking(line: str, symbols: UsedSymbols) -> list[str]:
    """The processors that take the line under any setting."""
    return working(line, symbols, None, None).get("", [])


def assembled(settings: Settings, line: str, symbols: UsedSymbols) -> Instruction | None:
    """With the default settings, or else with any that were left open."""
    result = remembered_answer(settings.subtarget, line, symbols)
    return retry_with_settings(result, settings, line, dict(symbols)) if isinstance(result, Refusal) else result


def _setting_needed(settings: Settings, line: str, symbols: UsedSymbols) -> str | None:
    if instruction := assembled(settings, line, symbols):
        return "" if is_complete(instruction) else None
    asked, unset = settings.subtarget, Settings(settings.target, None, None)
    refusal = remembered_answer(asked, line, symbols)
    if settings.subtargets == unset.subtargets or (isinstance(refusal, Refusal) and not depends_on_setting(refusal)):
        return None
    if not (instruction := assembled(unset, line, symbols)) or not is_complete(instruction):
        return None
    used = instruction.form.subtarget
    if settings.wave and used.wave != asked.wave:
        return f"wave{used.wave}"
    return f"true16 {'on' if used.true16 else 'off'}"


def has_bits_for(form: Form, keyword: str) -> bool:
    return keyword in form.syntax.by_keyword and not isinstance(form.syntax.by_keyword[keyword], ZeroOnly)


@functools.lru_cache(maxsize=1024)
def taking_modifier(name: str, modifier: str) -> list[str]:
    """The processors on which some form of the instruction `name` has the modifier."""
    # True16 only adds forms.
    forms = {it: load_subtarget(it, None, True).named[name] for it in holders(name.partition("::")[0])}
    return with_equivalents([it for it in forms if any(has_bits_for(form, modifier) for form in forms[it])])


@functools.lru_cache(maxsize=128)
def having_register(name: str) -> list[str]:
    """`name` is a bank, such as `a`, or a named register."""
    known = {target: load_subtarget(target, None, None).registers for target in equivalence_classes()}
    return with_equivalents(
        [target for target, registers in known.items() if name in (*registers.banks, *registers.named)]
    )
