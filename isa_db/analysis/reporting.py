"""Turns a finding into a diagnostic, with its fix made in the user's own line."""

import re
from collections.abc import Mapping

from isa_db.analysis.findings import Finding
from isa_db.analysis.flow import FlowGraph
from isa_db.asm.statements import split_line, without_block_comments
from isa_db.codec.instruction import Instruction
from isa_db.program.program import Program
from isa_db.results import Diagnostic, Expansion, Fix
from isa_db.text import MNEMONIC

_MOVES_BRANCHES = "A branch that spans it by a number, not by a label, must be changed to match."
_INSTRUCTION = re.compile(MNEMONIC, re.IGNORECASE)


def about_code(finding: Finding, graph: FlowGraph) -> Diagnostic:
    """For machine code, which has only offsets."""
    fixes = []
    if finding.insert:
        has_branches = len(graph.blocks) > 1
        text = "\n".join([*finding.insert, graph.text(finding.at)])
        fixes = [Fix(text, not has_branches, _MOVES_BRANCHES * has_branches)]
    diagnostic = Diagnostic(finding.severity, finding.code, finding.message, finding.help, fixes)
    diagnostic.offset, diagnostic.function = graph.offsets[finding.at], graph.name or None
    diagnostic.cause_offset = None if finding.cause is None else graph.offsets[finding.cause]
    return diagnostic


def has_numbered_branches(graph: FlowGraph) -> bool:
    """Whether assembly has a branch whose distance would not follow an instruction that is put in."""
    branches = (block.end - 1 for block in graph.blocks if graph.steps[block.end - 1].distance is not None)
    return any(graph.text(it).rpartition(" ")[2].lstrip("-").isdecimal() for it in branches)


def about_source(
    finding: Finding, graph: FlowGraph, program: Program, in_string: Mapping[int, tuple[int, int]] | None, exact: bool
) -> Diagnostic:
    """`in_string` is given for inline assembly, and has the columns of its instructions by fragment."""
    fragment = graph.fragments[finding.at]
    line = program.lines[(fragment.line or 1) - 1]
    start, end = _columns(line)
    diagnostic = Diagnostic(
        finding.severity, finding.code, finding.message, finding.help, [], fragment.line, start, end
    )
    diagnostic.function = graph.name or None
    diagnostic.cause_line = None if finding.cause is None else graph.line(finding.cause)
    if in_string is not None and (columns := in_string.get(graph.fragment_indices[finding.at])):
        diagnostic.column, diagnostic.end_column = start, end = columns
        separator = "\\0A" if "\\0A" in line or re.search(r'\basm(?: \w+)* "', line) else "\\n"
    else:
        if fragment.location:
            line = fragment.location.text
            start, end = _columns(line)
            diagnostic.expansion = Expansion(fragment.location, start, end, [])
        if in_string is not None or (isinstance(fragment, Instruction) and fragment.from_data and "," in line):
            return diagnostic  # the place within the line is not known
        separator = "\n" + re.sub(r"\S", " ", line[: start - 1])
    if finding.insert:
        added = separator.join(finding.insert)
        place, added = (end - 1, separator + added) if finding.is_after else (start - 1, added + separator)
        fixes = diagnostic.expansion.fixes if diagnostic.expansion else diagnostic.fixes
        fixes.append(Fix(line[:place] + added + line[place:], exact, "" if exact else _MOVES_BRANCHES))
    return diagnostic


def _columns(line: str) -> tuple[int, int]:
    """Of the statement: after any label, or a listing's address and bytes, and before any comment."""
    opening = "/*" * ("*/" in line.partition("/*")[0])  # of a comment that began on an earlier line
    text = split_line(without_block_comments(opening + line)[len(opening) :]).text.rstrip() or line
    start = len(text) - len(text.lstrip())
    if not text[start : start + 1].isalpha() and (instruction := _INSTRUCTION.search(text)):
        start = instruction.start()
    return start + 1, len(text) + 1
