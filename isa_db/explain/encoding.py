"""Assembles a paste for one target, and reports in the paste's own lines and columns."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from isa_db import targets
from isa_db.asm.declared import declared_target
from isa_db.asm.statements import NAME, ONLY_INSTRUCTION, split_line, without_block_comments
from isa_db.budget import Budget
from isa_db.codec.assembler import assemble, retry_with_settings
from isa_db.codec.instruction import Instruction
from isa_db.codec.matching import depends_on_setting
from isa_db.codec.refusal import Refusal
from isa_db.codec.settings import Settings
from isa_db.codec.subtarget import Subtarget
from isa_db.codec.tokens import signed
from isa_db.inputs.source import Source
from isa_db.program.fragments import Fragment, Invalid
from isa_db.program.program import Program
from isa_db.results import Diagnostic, Fix, ProgramOptions, RequestError
from isa_db.text import plain

if TYPE_CHECKING:
    from isa_db.asm.sinks import Sink
    from isa_db.asm.target_id import TargetId

_FORMS = {
    "listing": "read as a listing: addresses, raw bytes and headings are left out",
    "compiler-output": "read as a compiler's output: only the assembly that it quotes is used",
    "inline-asm": "read as inline assembly: only the strings of the asm statements are used",
}
_MOST_CHOICES_TOLD = 24
#: The symbols that a program has without defining them are in capitals or start with a dot. `1f` is a local label.
_LIKE_PREDEFINED = r"[A-Z]_|(?<![\w.$])(?:\.|\d++[bf]\b)"


def encode_source(
    source: Source, settings: Settings, paste: str, budget: Budget, options: ProgramOptions, is_edited: bool = False
) -> Program:
    """`source` was read from `paste`. `is_edited` is as in AssemblyOptions."""
    if options and (unknown := options.keys() - ProgramOptions.__annotations__.keys()):
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    lone = None if options.get("symbols") else _lone_line(source, settings, budget)
    if isinstance(lone, Instruction):
        return Program(settings, [lone], settings.opening_notes(), source=paste)
    notes = [*settings.opening_notes(), *_target_note(source, settings.target)]
    if source.form in _FORMS:
        notes.append(Diagnostic("note", "input-form", _FORMS[source.form]))
    if source.placeholders:
        source, note = _with_operands(source, settings, budget)
        notes.append(note)
    if lone:
        program = Program(settings, [lone], [lone.error])
    else:
        from isa_db.asm.sinks import FragmentSink

        program = assemble_into(FragmentSink(), source.text, settings, budget, is_edited=is_edited, **options)
    if any(diagnostic.fixes for diagnostic in program.diagnostics):
        lines, pasted = without_block_comments(source.text).split("\n"), plain(paste).split("\n")
        for diagnostic in program.diagnostics:
            number = diagnostic.line or 0
            is_in_block = diagnostic.code.startswith(("descriptor-", "metadata-"))
            spliced = (_spliced(it, lines[number - 1], number, source, pasted, is_in_block) for it in diagnostic.fixes)
            diagnostic.fixes = [fix for fix in spliced if fix]
    if source.anchors:
        _relocate(program.fragments, program.diagnostics, source)
    if source.pc_line:
        notes.append(Diagnostic("note", "pc", "the paste marks the PC here", line=source.pc_line))
    program.diagnostics, program.source = [*notes, *source.diagnostics, *program.diagnostics], paste
    return program


def assemble_into(
    sink: "Sink",
    text: str,
    settings: Settings,
    budget: Budget,
    *,
    target_id: "TargetId | None" = None,
    for_linker: bool = False,
    advance: Callable[[int], object] | None = None,
    is_edited: bool = False,
    **options: Unpack[ProgramOptions],
) -> Program:
    """Assembles plain assembly, with causes and fixes for the lines that are refused."""
    from isa_db.asm.assembly import AssemblyOptions, assemble_program
    from isa_db.inputs.source.includes import Includes

    files, symbols = Includes(options.get("files"), options.get("include_dirs") or ()), _checked(options.get("symbols"))
    chosen = AssemblyOptions(_explain, _recall, files, symbols, target_id, for_linker, advance, is_edited)
    return assemble_program(text, settings, chosen, sink, budget)


def _checked(symbols: Mapping[str, int] | None) -> dict[str, int]:
    for name, value in (symbols or {}).items():
        if not re.fullmatch(NAME, name, re.IGNORECASE | re.ASCII) or name == ".":
            raise RequestError("bad-parameter", f"{name[:40]!r} is not the name of a symbol")
        if not isinstance(value, int) or not -(2**63) <= value < 2**64:
            raise RequestError("bad-parameter", f"the value of {name[:40]} must be an integer of 64 bits")
    return {name: signed(value, 64) for name, value in (symbols or {}).items()}


def _explain(refusal: Refusal, line: str, settings: Settings, symbols: Mapping[str, int], budget: Budget) -> Diagnostic:
    from isa_db.explain.causes import explain_refusal

    return explain_refusal(refusal, line, settings, symbols, budget)


def _recall(line: str, settings: Settings, symbols: Mapping[str, int], budget: Budget) -> Refusal | None:
    """Refusing costs far more than assembling, and a line that one target refused is likely refused by others."""
    if budget.was_searched(line) and isinstance(refusal := _shared_answer(line, settings.subtarget, symbols), Refusal):
        return None if _is_taken_otherwise(refusal, line, settings, symbols, budget) else refusal
    return None


def _lone_line(source: Source, settings: Settings, budget: Budget) -> Instruction | Invalid | None:
    """The commonest input needs no layout: one line that is right as it stands, or wrong without any symbol's doing."""
    line = source.text.rstrip("\n")
    if source.form != "assembly" or source.placeholders or not ONLY_INSTRUCTION.match(line):
        return None
    if budget.was_searched(line):
        found = _shared_answer(line, settings.subtarget, {})
    else:
        try:
            found = assemble(settings.shared_subtarget, line)
        except Refusal as refusal:
            found = refusal.detached()
    if isinstance(found, Instruction):
        return None if found.unresolved or found.warnings else found.placed(0, 1)
    if found.code in ("undefined-symbol", "too-long", "too-deep") or re.search(_LIKE_PREDEFINED, line):
        return None
    if _is_taken_otherwise(found, line, settings, {}, budget) or not budget.may_search(line):
        return None
    error = _explain(found, line, settings, {}, budget)
    error.line = 1
    return Invalid(error, 0, line.strip(), 1)


def _is_taken_otherwise(
    refusal: Refusal, line: str, settings: Settings, symbols: Mapping[str, int], budget: Budget
) -> bool:
    """Under a wave size or true16 setting that was left open."""
    if not budget.was_searched(line):
        return bool(retry_with_settings(refusal, settings, line, symbols))
    others = settings.subtargets[1:]
    return (
        bool(others)
        and depends_on_setting(refusal)
        and any(isinstance(_shared_answer(line, it, symbols), Instruction) for it in others)
    )


def _shared_answer(line: str, subtarget: Subtarget, symbols: Mapping[str, int]) -> Instruction | Refusal:
    """Once a refusal has been explained, most targets' answers are known."""
    from isa_db.explain.causes.equivalents import shared_answer

    return shared_answer(subtarget, line, tuple(symbols.items()))


def _target_note(source: Source, target: str) -> list[Diagnostic]:
    if (declared := declared_target(source.text)) is None:
        return []
    try:
        processor = targets.resolve(declared).processor
    except RequestError as error:
        return [Diagnostic("warning", "declared-target", f".amdgcn_target names an {error.message}")]
    message = f".amdgcn_target names {processor}, but this answer is for {target}"
    return [] if processor == target else [Diagnostic("note", "declared-target", message)]


def _with_operands(source: Source, settings: Settings, budget: Budget) -> tuple[Source, Diagnostic]:
    from isa_db.inputs.source.allocation import Allocator

    chosen = Allocator(source, settings.subtargets, budget).choose_operands()
    names = {placeholder.operand: placeholder.text for placeholder in source.placeholders}
    told = [f"{name} is {chosen[operand]}" for operand, name in names.items()]
    if len(told) > _MOST_CHOICES_TOLD:
        told[_MOST_CHOICES_TOLD:] = [f"and {len(told) - _MOST_CHOICES_TOLD} more"]
    message = f"operands were chosen for the placeholders: {', '.join(told)}"
    help = "A compiler may choose other registers of the same class and width."
    return source.filled(chosen), Diagnostic("note", "placeholders", message, help)


def _spliced(fix: Fix, line: str, number: int, source: Source, pasted: list[str], is_in_block: bool) -> Fix | None:
    """Makes the fix's edit in the user's own line. None if it reaches over several of them."""
    if is_in_block:  # a line of a descriptor or of YAML is no statement, and its fix is of all of it
        statement, indent, old, new = line, 0, line, fix.text
    else:
        statement = split_line(line).text
        indent, old, new = len(statement) - len(statement.lstrip()), statement.strip(), fix.text.strip()
    same_start = _shared_length(old, new)
    same_end = _shared_length(old[same_start:][::-1], new[same_start:][::-1])
    edits = [(same_start, same_end), (0, 0)]  # the whole statement, if the edit touches a placeholder
    for kept_start, kept_end in edits:
        start, end = indent + kept_start, indent + len(old) - kept_end
        (first_line, first), (last_line, last) = source.locate(number, start + 1), source.locate(number, end + 1)
        whole = pasted[first_line - 1]
        if first_line == last_line and (
            whole[first - 1 : last - 1] == statement[start:end] or not kept_start + kept_end
        ):
            return replace(fix, text=whole[: first - 1] + new[kept_start : len(new) - kept_end] + whole[last - 1 :])
    return None


def _shared_length(one: str, other: str) -> int:
    shortest = min(len(one), len(other))
    return next((index for index in range(shortest) if one[index] != other[index]), shortest)


def _relocate(fragments: list[Fragment], diagnostics: list[Diagnostic], source: Source) -> None:
    for fragment in fragments:
        fragment.line = source.locate(fragment.line or 1)[0]
    for diagnostic in diagnostics:
        if diagnostic.line:
            last_line, end = source.locate(diagnostic.line, diagnostic.end_column or 1)
            diagnostic.line, diagnostic.column = source.locate(diagnostic.line, diagnostic.column or 1)
            diagnostic.end_column = max(end if last_line == diagnostic.line else 0, diagnostic.column + 1)
