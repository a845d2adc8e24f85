"""Assembles a source for one target."""

from isa_db.codec.assembler import Assembled, assemble
from isa_db.codec.operands.base import undefined
from isa_db.codec.refusal import Refusal
from isa_db.explain.instructions import describer
from isa_db.explain.settings import Settings
from isa_db.inputs.source import Source
from isa_db.results import Diagnostic, Instruction, Result, Severity


def encode_source(source: Source, settings: Settings) -> Result:
    result = Result(settings.target, [], [*settings.opening_notes(), *source.diagnostics])
    offset = 0
    for number, line in enumerate(source.text.split("\n"), 1):
        if not line.strip() or line.lstrip().startswith((";", "//", "#")):
            continue
        assembled, diagnostics = encode_statement(line, settings)
        for diagnostic in diagnostics:
            diagnostic.end_column = source.locate(number, diagnostic.end_column or 1)[1]
            diagnostic.line, diagnostic.column = source.locate(number, diagnostic.column or 1)
        result.diagnostics += diagnostics
        if assembled:
            form, at = assembled.form, source.locate(number)[0]
            result.instructions.append(
                Instruction(assembled.text, assembled.code, form.layout.name, offset, at, describer(form))
            )
            offset += assembled.size
    return result


def encode_statement(line: str, settings: Settings) -> tuple[Assembled | None, list[Diagnostic]]:
    """The diagnostics have columns in `line`, and no line number."""
    notes = []
    try:
        assembled = assemble(settings.machine, line)
    except Refusal as refusal:
        for setting, machine in settings.alternatives():
            try:
                assembled = assemble(machine, line)
            except Refusal:
                continue
            notes.append(
                _diagnostic("note", Refusal("setting-chosen", f"encoded with {setting}, as the line requires"), line)
            )
            break
        else:
            from isa_db.explain.causes import explain_refusal

            return None, [explain_refusal(refusal, line, settings)]
    for _, argument in assembled.unresolved:
        return None, [_diagnostic("error", undefined((argument.items or [argument])[0]), line)]
    return assembled, notes + [_diagnostic("warning", warning, line) for warning in assembled.warnings]


def _diagnostic(severity: Severity, refusal: Refusal, line: str) -> Diagnostic:
    start, end = refusal.span or (len(line) - len(line.lstrip()), len(line.rstrip()))
    return Diagnostic(severity, refusal.code, refusal.message, refusal.help, column=start + 1, end_column=end + 1)
