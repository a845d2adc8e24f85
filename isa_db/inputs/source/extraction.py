"""Takes the assembly out of what a tool, a log or another language has put around it."""

from isa_db.inputs.logs import without_log
from isa_db.inputs.source import inline, log_lines, sp3, tool_output
from isa_db.inputs.source.machine_ir import is_machine_ir
from isa_db.inputs.source.mapped import Source
from isa_db.inputs.source.placeholders import find_bare
from isa_db.results import Diagnostic

_END_LENGTH = 1 << 15


def _extract(pasted: str) -> Source:
    bare, notes, is_log = without_log(pasted)
    lowered, pc_line = bare.lower(), None
    if is_machine_ir(bare):
        return Source("machine-ir", bare, notes)
    quoted = tool_output.without_messages(bare, lowered)
    text = bare if quoted is None else quoted
    has_statements = inline.is_present(text, lowered)
    if not has_statements:
        if quoted is None and (refusal := sp3.refusal(text, lowered)):
            return Source("listing", "\n" * text.count("\n"), [refusal])
        shader = sp3.without_frame(text, lowered)
        text, passed = log_lines.without_log_lines(shader or text, bare, is_log or bool(quoted))
        notes += passed
    if listing := tool_output.without_listing(text):
        text, pc_line = listing
    if has_statements or inline.is_present(text, lowered):
        source = inline.read(text)
    else:
        form = "assembly" if text == pasted else "listing" if quoted is None else "compiler-output"
        source = Source(form, text, placeholders=find_bare(text), pc_line=pc_line)
    source.diagnostics[:0] = notes
    return source


def _has_plain_ends(text: str) -> bool:
    """Spares a long program the search. Anything odd in its middle stays, and so is reported by the assembler."""
    head = text[:_END_LENGTH]
    ends = _extract((head.rpartition("\n")[0] or head) + "\n" + text[-_END_LENGTH:].partition("\n")[2])
    return ends.form == "assembly" and not ends.placeholders


def extracted(text: str) -> Source:
    if len(text) > inline.MAX_LENGTH and _has_plain_ends(text):
        return Source("assembly", text)
    source = _extract(text)
    is_empty = source.form != "assembly" and not source.text.strip()
    if is_empty and all(it.severity == "note" for it in source.diagnostics):
        message = "this is a tool's output or source code, but it quotes no assembly"
        source.diagnostics.append(Diagnostic("error", "no-assembly", message, line=1, column=1, end_column=2))
    return source
