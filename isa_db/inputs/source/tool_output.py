"""Blanks what debuggers, disassemblers and compilers print around assembly."""

import re

from isa_db.inputs.boilerplate import HEADINGS
from isa_db.text import MNEMONIC, blanked, lazy_pattern

_RAW = r"(?:(?:[0-9a-f]{8}|[0-9a-f]{2})[ \t]++)*+"
_BEFORE_INSTRUCTION = [
    rf"(?:\S{{1,200}}\[)?0x[0-9a-f]++\]?(?:[ \t]*+<.{{0,4000}}?>)?:[ \t]*+{_RAW}",  # gdb and lldb
    # Short numbers are local labels, and longer ones addresses.
    rf"(?:\d[0-9a-f]{{3,15}}|\d[0-9]?[a-f][0-9a-f]?|[0-9a-f]{{1,16}}(?=:[ \t]++[0-9a-f]{{2}} )):[ \t]++{_RAW}",
    rf"(?:0x)?\d[0-9a-f]{{0,15}}[ \t]++{_RAW}(?={MNEMONIC}|\"|asm\b)",  # an address or an editor's line number
    rf"(?:[0-9a-f]{{8}}[ \t]++)++(?={MNEMONIC})",
    r"pgm\[[^\]\n]{0,80}\] = 0x[0-9a-f]{8}",
    rf"(?:\+[ \t]*+|`)(?={MNEMONIC})",  # one added line; Markdown's code span
]
_WHOLE_LINES = [*HEADINGS, r"\^ SE\d", r"Address, ?Opcode,"]
_LISTING_LINE = (
    rf"[ \t]*+(?:(?:{'|'.join(_WHOLE_LINES)}).*+|(?P<pc>=>|->|\*(?= ++pgm))?[ \t]*+(?:{'|'.join(_BEFORE_INSTRUCTION)})"
    r"(?=[ \t]*+(?:[^\s;]|;;))"
    rf"|(?P<arrow>=>|->)(?=[ \t]*+{MNEMONIC}))"
)
_LISTING = lazy_pattern(rf"^{_LISTING_LINE}")
#: Passes over instructions, directives and comments at little cost.
#: A block of metadata is taken whole, since its keys may look like addresses.
_UNUSUAL_LINE = lazy_pattern(
    r"\n[ \t]*+(?:\.amdgpu_(?:pal_)?metadata\b(?:(?!\.(?:end_)?amdgpu_)[\s\S])*+|(?![sv]_|[a-z]++_[a-z]|[.;\n])(?=.))"
)
_BRANCH_TARGET = lazy_pattern(r"(?<=[ \t])(?:# 0x[0-9a-f]++(?: <.*+)?|<[\w.$].{0,4000}>[ \t]*+)$|`[ \t]*+$")
_SYMBOLIZED = lazy_pattern(r"^[ \t]*+(?:[0-9a-f]{8,16} )?<(L\d++)>:")
_CSV_ROW = lazy_pattern(rf'^(0x[0-9a-f]++,)({MNEMONIC}),(?:"([^"\n]*+)"|([^",\n]*+)),.*+')

_MESSAGE = lazy_pattern(
    rf"[ \t]*+(?![#;]|//|/\*|(?:{MNEMONIC}|\.\w++)[ \t])(?P<place>(?:[^;/\n]|/(?!/)){{0,400}}?: )?"
    r"(?:fatal )?(?:error|warning|note|remark): "
    r"(?(place)|(?![ \t]*+(?:[a-z]++_|exp(?:ort)? |[.;/#]|$)))"  # `error:` may also be a label
)
_CHATTER = lazy_pattern(
    r"[ \t]*+(?:In file included from |\d++ (?:errors?|warnings?)(?: and \d++ errors?)? generated|g?make(?:\[\d++\])?: "
    r"|ninja: |FAILED: |failed to execute:|\|.*+$|[~^][~^ ]*+$)"
)
_GUTTER = lazy_pattern(r"[ \t]*+\d++ \|")
CARET = lazy_pattern(r"[ \t|]*+[~ ]*+\^")
_HIGH_LEVEL_FILE = lazy_pattern(r"\.(?:c|cc|cpp|cxx|cu|cuh|cl|hip|h|hh|hpp|ll|py)[:(]")


def _csv_instruction(row: re.Match[str]) -> str:
    operands = f"  {row[3]}" if row[3] is not None else f" {row[4]}"
    return " " * len(row[1]) + row[2] + operands


def without_listing(text: str) -> tuple[str, int | None] | None:
    """The text without addresses and headings, and the line marked as the PC. None if it has none of these."""
    pasted = text
    if ">:" in text:
        text = _SYMBOLIZED().sub(lambda label: f"{label[1]}:".rjust(len(label[0])), text)
    if ',"' in text:
        text = _CSV_ROW().sub(_csv_instruction, text)
    pieces, position, pc_line = [], 0, None
    for unusual in _UNUSUAL_LINE().finditer("\n" + text):
        if match := _LISTING().match(text, start := unusual.start()):
            pieces += [text[position:start], blanked(match)]
            position = match.end()
            if pc_line is None and (match["pc"] or match["arrow"]):
                pc_line = text.count("\n", 0, start) + 1
    if not pieces and text == pasted:
        return None
    text = "".join(pieces) + text[position:]
    has_targets = any(mark in text for mark in "#<`") and ".altmacro" not in text  # after that, <…> is an argument
    return _BRANCH_TARGET().sub(blanked, text) if has_targets else text, pc_line


def without_messages(text: str, lowered: str) -> str | None:
    """The source lines that a compiler's messages quote. None if the text has no such messages."""
    if not any(word in lowered for word in ("error: ", "warning: ", "note: ", "^")):
        return None
    if not any(_MESSAGE().match(line) or CARET().fullmatch(line.rstrip("~ ")) for line in text.split("\n")):
        return None
    # Clang quotes the asm statement and then the assembly made from it. The latter has the real registers.
    has_assembly = "<inline asm>" in lowered
    lines, quotes_statement = text.split("\n"), False
    for index, line in enumerate(lines):
        gutter, below = _GUTTER().match(line), "".join(lines[index + 1 : index + 2])
        if not gutter and (message := _MESSAGE().match(line)):
            quotes_statement = has_assembly and bool(_HIGH_LEVEL_FILE().search(message["place"] or ""))
            quotes_statement |= "while in macro instantiation" in line  # the call; its expansion is quoted too
            lines[index] = ""
        elif _CHATTER().match(line) or (quotes_statement and (gutter or CARET().match(below))):
            lines[index] = ""
        elif gutter:
            lines[index] = " " * gutter.end() + line[gutter.end() :]
    return "\n".join(lines)
