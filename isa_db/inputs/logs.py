"""Takes off what a log puts around assembly or machine code. Every character that stays keeps its line and column."""

import os
import re
from itertools import islice
from typing import NamedTuple

from isa_db.inputs.diffs import without_diff
from isa_db.inputs.own_output import without_repeated_answers
from isa_db.results import Diagnostic
from isa_db.text import MNEMONIC, blanked, filled_lines, lazy_pattern

#: A log shows itself within this many characters of its start or end.
_END_LENGTH = 1 << 15

_TIME = r"\d\d:\d\d:\d\d(?:[.,]\d++)?+"
#: No line of assembly or of a dump starts with one of these.
_PREFIXES = [
    r"(?:[\w.+-]{2,100}+)?>(?= |$)|\d{1,3}>",  # Nix; MSBuild
    rf"(?:\d{{4}}-\d\d-\d\d[t ])?{_TIME}(?:z|[+-]\d\d:?\d\d)?(?=[ :]|$)(?!:\w):?",
    rf"[a-z]{{3}} [ \d]\d {_TIME} \S++ \S+:",  # syslog
    r"(?:#\d++ )?(?:\d++:)?\d++\.\d{1,3}(?= |$)",  # Docker
    r"\[ *+\d[\d ,]*+[.:/%-][^\]\n]{0,60}\]:?(?= |$)",  # a time, or a build's progress
    r"""\[(?=[\w ]*?[g-wyz])[a-z_ ][^\]\n"'(,]{0,80}\]:?(?=[ \[]|$)""",  # a tag
    r"\([\w .-]{1,60}pid=\d++[^)\n]{0,60}\)",  # Ray and vLLM
    r"[a-z][\w.-]*?[-_]\d++ ++\|",  # Docker Compose
    r"(?-i:E {3}|(?:DEBUG|INFO) \S+\.py:\d++:|(?:DEBUG|INFO|WARNING|ERROR):[\w.]++:)",  # pytest, Mock, Python's logging
    r"cargo:warning=|\u2502",
    # grep
    r"[\w./-]+\.(?:s|asm|isa|amdgcn|dis|log|txt)(?::\d++:(?!\d| (?:fatal )?error| warning| note)|-\d++-|-(?=\s))",
]
_AFTER_PREFIX = r"(?-i:(?:- )?(?:DEBUG|INFO|WARN|WARNING|ERROR)\b(?::| -)?)|amdgpu(?: [\d:.a-f]{12})?:|kernel:"
_PREFIX = lazy_pattern(
    rf"\n[ \t]*+(?![sv]_\w++\s)(?:{'|'.join(_PREFIXES)})(?: *+(?:{'|'.join(_PREFIXES)}|{_AFTER_PREFIX}))*+"
)
_ANY_PREFIX = lazy_pattern(
    rf"""(?!.*(?:{MNEMONIC}|[;"=]|//|pgm\[))[ \t]*+(?![#.]).*[g-wyz]\S*"""
    r"(?:[:>|\]](?<![\s\[]\d\])|(?= (?:0x)?[0-9a-f]++$))"
)
#: What shows that the rest of a line is a tool's own: an instruction, a compiler's message or a row of a dump.
_AFTER_ANY_PREFIX = lazy_pattern(rf"[ \t]++(?:{MNEMONIC}|\S++ error: |(?:0x)?[0-9a-f]{{4,16}}: ++(?:0x)?[0-9a-f]{{2}})")

#: Mesa prints a shader in these languages before its machine code. Some of ACO's lines are like assembly.
_COMPILER_IR = lazy_pattern(
    r"^[ \t]*+(?:shader: MESA_SHADER_|ACO shader stage|After (?:instruction selection|RA|lowering|spilling)\b"
    r"|(?:Representation: )?(?:NIR|ACO IR|LLVM IR)\b|; ModuleID = )"
)
_DISASSEMBLY = lazy_pattern(
    rf"^[ \t]*+(?:(?:\w++ ){{0,3}}disas(?:m|sembly):|Representation: Assembly|{MNEMONIC}[^;\n]*+; [0-9a-f]{{8}}\b)"
)


class LogContents(NamedTuple):
    text: str
    notes: list[Diagnostic]
    #: Whether it came from a log, so that other lines of the log may stand in it.
    is_log: bool


def without_log(text: str) -> LogContents:
    """Without prefixes, a diff's marks, Mesa's intermediate code, and what gfxlens itself prints around its rows."""
    bare = _without_prefixes(text)
    changed, notes = without_diff(bare)
    code, left_out = without_repeated_answers(_without_compiler_ir(changed))
    return LogContents(code, notes + left_out, bare != text or code != changed)


def _without_prefixes(text: str) -> str:
    text = "\n" + text
    if _PREFIX().search(text, 0, _END_LENGTH) or _PREFIX().search(text, max(len(text) - _END_LENGTH, _END_LENGTH)):
        text = _PREFIX().sub(blanked, text)
    return _without_shared_prefix(text[1:])


def _without_shared_prefix(text: str) -> str:
    """Any words, such as `remote:`, that stand before every line of a tool's output."""
    lines = [line[:200] for _, line in islice(filled_lines(text), 40)]
    shared = os.path.commonprefix(lines)  # noqa: RUF071 (these are no paths)
    if len(lines) < 2 or not (prefix := _ANY_PREFIX().match(shared)):
        return text
    if not any(_AFTER_ANY_PREFIX().match(line, prefix.end()) for line in lines):
        return text
    return re.sub(f"(?m)^{re.escape(prefix[0])}", blanked, text)


def _without_compiler_ir(text: str) -> str:
    if not any(word in text for word in ("MESA_", "ACO", "NIR", "After ", "LLVM IR")):
        return text
    pieces, position = [], 0
    while (start := _COMPILER_IR().search(text, position)) and (end := _DISASSEMBLY().search(text, start.end())):
        pieces += [text[position : start.start()], "\n" * text.count("\n", start.start(), end.start())]
        position = end.start()
    return "".join([*pieces, text[position:]])


def passed_over(lines: list[tuple[int, str]]) -> list[Diagnostic]:
    """One note for all the lines, each with its number, that were taken for a log's own."""
    if not lines:
        return []
    number, line = lines[0]
    others = f"and {len(lines) - 1:,} more are" if len(lines) > 1 else "is"
    message = f"this line {others} taken for a tool's own words, and passed over"
    start = len(line) - len(line.lstrip())
    return [Diagnostic("note", "log-lines", message, line=number, column=start + 1, end_column=len(line) + 1)]
