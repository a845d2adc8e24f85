"""Where a line, a mnemonic or a modifier works. Processors that cannot differ are asked once."""

import functools

from isa_db.codec.assembler import depends_on_setting, is_modifier, retry_with_settings
from isa_db.codec.equivalence import equivalence_classes, with_equivalents
from isa_db.codec.forms import Form
from isa_db.codec.instruction import Instruction
from isa_db.codec.operands.modifiers import ZeroOnly
from isa_db.codec.refusal import Refusal
from isa_db.codec.settings import Settings
from isa_db.codec.subtarget import load_subtarget, split_suffix
from isa_db.explain.causes.equivalents import first_equivalents, remembered_answer
from isa_db.explain.causes.parsed_line import Symbols, parse_line
from isa_db.store.queries.instructions import aliased, aliased_by_target, targets_with
from isa_db.store.queries.operand_names import register_names
from isa_db.targets import ranges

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
def _candidates(name: str, keywords: frozenset[str]) -> list[list[str]]:
    """The representatives on which one form of the instruction has all these modifiers, grouped where they agree."""
    groups: dict[str, list[str]] = {}
    for target in holders(name.partition("::")[0]):
        if not keywords or any(keywords <= form.syntax.by_keyword.keys() for form in _forms(target, name)):
            groups.setdefault(first_equivalents(name)[target], []).append(target)
    return list(groups.values())


def _forms(target: str, name: str) -> list[Form]:
    """True16 only adds forms."""
    return load_subtarget(target, None, True).named[name]


@functools.lru_cache(maxsize=1024)
def working(line: str, symbols: Symbols, wave: int | None, true16: bool | None) -> dict[str, str]:
    """Ranges of the processors that take the line: under "" as asked, otherwise by the setting that they need."""
    found: dict[str, list[str]] = {"": []}
    statement = parse_line(line, symbols)
    # A bare word may yet be an operand, such as a label; a keyword or a flag that no register shares cannot.
    keywords = frozenset(it.name for it in statement.modifiers if is_modifier(it) and it.name not in register_names())
    for first, *alike in _candidates(statement.name, keywords) if statement.operations else ():
        if (needed := _setting_needed(Settings(first, wave, true16), line, symbols)) is not None:
            found.setdefault(needed, []).extend((first, *alike))
    return {needed: ranges(with_equivalents(targets)) for needed, targets in found.items() if targets}


@functools.lru_cache(maxsize=1024)
def taking(line: str, symbols: Symbols) -> list[str]:
    """The processors that take the line under any setting."""
    groups = _candidates(parse_line(line, symbols).name, frozenset())
    found = (group for group in groups if assembled(Settings(group[0], None, None), line, symbols))
    return with_equivalents([target for group in found for target in group])


def assembled(settings: Settings, line: str, symbols: Symbols) -> Instruction | None:
    """With the default settings, or else with any that were left open."""
    result = remembered_answer(settings.subtarget, line, symbols)
    return retry_with_settings(result, settings, line, dict(symbols)) if isinstance(result, Refusal) else result


def _setting_needed(settings: Settings, line: str, symbols: Symbols) -> str | None:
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
    return with_equivalents(
        [
            target
            for target in holders(name.partition("::")[0])
            if any(has_bits_for(form, modifier) for form in _forms(target, name))
        ]
    )


@functools.lru_cache(maxsize=128)
def having_register(name: str) -> list[str]:
    """`name` is a bank, such as `a`, or a named register."""
    known = {target: load_subtarget(target, None, None).registers for target in equivalence_classes()}
    return with_equivalents(
        [target for target, registers in known.items() if name in (*registers.banks, *registers.named)]
    )
