"""Assembles one statement, under whichever of the open settings it needs."""

from collections.abc import Mapping

from isa_db.budget import Budget
from isa_db.codec.assembler import assemble_with_settings, retry_with_settings
from isa_db.codec.instruction import Instruction
from isa_db.codec.refusal import Refusal
from isa_db.codec.settings import Settings
from isa_db.results import Diagnostic, Severity

Verdict = tuple[Instruction | None, list[Diagnostic]]


def attempt(line: str, settings: Settings, symbols: Mapping[str, int], budget: Budget) -> Verdict | Refusal:
    """Operands may be left unresolved. The diagnostics have columns in `line`, and no line number.

    A refusal is for `explain_refusal` to word: it may be that of another processor, which cannot differ.
    """
    if budget.was_searched(line) and (shared := _shared_refusal(line, settings, symbols)):
        return shared
    notes = []
    try:
        assembled = assemble_with_settings(settings, line, symbols)
    except Refusal as refusal:
        return refusal.detached()
    if (used := assembled.form.subtarget) is not settings.subtarget:
        note = Refusal("setting-chosen", f"encoded with {used.changes_from(settings.subtarget)}, as the line requires")
        notes.append(diagnostic_of("note", note, line))
    if assembled.warnings:
        notes += [diagnostic_of("warning", warning, line) for warning in assembled.warnings]
    return assembled, notes


def _shared_refusal(line: str, settings: Settings, symbols: Mapping[str, int]) -> Refusal | None:
    """Refusing costs far more than assembling, and a line that one target refused is likely refused by others."""
    from isa_db.explain.causes.equivalents import shared_answer

    used = tuple(symbols.items())
    if not isinstance(refusal := shared_answer(settings.subtarget, line, used), Refusal):
        return None
    return None if retry_with_settings(refusal, settings, line, symbols) else refusal


def diagnostic_of(severity: Severity, refusal: Refusal, text: str, line: int | None = None) -> Diagnostic:
    start, end = refusal.span or (len(text) - len(text.lstrip()), len(text.rstrip()))
    end = max(end, start + 1)
    return Diagnostic(severity, refusal.code, refusal.message, refusal.help, [], line, start + 1, end + 1)
