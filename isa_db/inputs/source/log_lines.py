"""Tells the assembly in a log, a debugger's session or a driver's dump from the other lines there."""

from collections.abc import Iterator

from isa_db.inputs.boilerplate import ELLIPSIS, HEADINGS
from isa_db.inputs.logs import passed_over
from isa_db.inputs.source.tool_output import CARET
from isa_db.results import Diagnostic
from isa_db.text import MNEMONIC, lazy_pattern

#: Only a debugger, a driver or a build prints one of these, so that other strange lines near it are its own too.
_TOOL_LINE = lazy_pattern(
    r"\n[ \t]*+(?![sv]_|[.;])(?:(?:=>[ \t]*+)?0x[0-9a-f]{4,16}(?: <.*>)?:\s|\((?:roc)?gdb\)|Dump of assembler|Thread \d"
    r"|\S++:[ \t]++file format |(?:\w++ ){1,5}Shader\b.{0,40}:$|(?:\w++ ){0,3}disas(?:m|sembly):$"
    r"|\*{3} |g?make(?:\[\d++\])?: |ninja: |FAILED: |```)"
)
_ELLIPSIS = lazy_pattern(rf"^{ELLIPSIS}")
_REGISTER = r"(?:[vsa](?:\d++\b|\[)|ttmp|vcc|exec|m0\b)"
_LABEL = r"(?:[\w.$]++:[ \t]*+)"
_STATEMENTS = [
    rf"{MNEMONIC}(?:$|[ \t;/]++(?![:=])|,\S)",
    r"\.[a-z_]\w*+(?:$|\s)",
    rf"[a-z_]\w*+[ \t]++[-|]?{_REGISTER}(?!:\s)",  # a mnemonic that is misspelt
    rf"(?!{_REGISTER})[\w.$]++[ \t]*+=[ \t]*+[\w(~-]++(?:[ \t]*+[-+*/<>&|()]++[ \t]*+\w*+)*+[ \t]*+(?:$|;|//)",
    r";|//|/\*|\*/|#(?!\d)",
]
#: Perhaps behind an address, bytes or a line number, which are taken off later.
_ASSEMBLY = lazy_pattern(
    rf"[ \t]*+(?:{_LABEL}?(?:{'|'.join(_STATEMENTS)})|(?!disasm:){_LABEL}$|{'|'.join(HEADINGS)}"
    rf"|(?:=>|->)?[ \t]*+(?:\S++\[)?0x[0-9a-f]++\]?(?:[ \t]*+<.*>)?:[ \t]++(?:(?:[0-9a-f]{{2}})++[ \t]++)*+[a-z]++_"
    rf"|(?:=>|->|[`*+]|[0-9a-fx]++:?|pgm\[.*?\] =|[ \t,])*+{MNEMONIC}\b(?![ \t]*+[:=.(])|(?:[0-9a-f]++ )?<L\d++>:)"
)
_SOURCE_CODE = lazy_pattern(r".*[(){};=]")
_FENCE = lazy_pattern(r"[ \t]*+```")
_BLOCK_START = lazy_pattern(r"\.(?:macro|rept?|irpc?|amd\w+_metadata|amd_kernel_code_t)$")
_BLOCK_END = lazy_pattern(r"\.(?:endm|endmacro|endr|end_amd(?!hsa)\w+)$")
_FIRST_WORDS = lazy_pattern(rf"[ \t]*+{_LABEL}?([a-z_.$][\w.$]*+)(?:$|[\s;=]++([\w.$]*+))")


def without_log_lines(text: str, pasted: str, is_log: bool) -> tuple[str, list[Diagnostic]]:
    """`pasted` is the text before messages were taken out. Of a program that no log holds, every line stays."""
    is_program = any(directive in text for directive in (".macro", ".include", ".end_amd"))
    if is_program and not is_log:
        return text, []
    tool = _TOOL_LINE().search("\n" + text)
    if not (is_log or tool or (("..." in text or "snip" in text) and _ELLIPSIS().search(text))):
        return text, []
    lines, below = text.split("\n"), [*pasted.split("\n")[1:], ""]
    passed, in_fence, kept = [], False, set(_program_lines(lines) if is_program else ())
    is_fenced = not is_log and all(found[0].endswith("`") for found in _TOOL_LINE().finditer("\n" + text))
    for index, line in enumerate(lines):
        in_fence ^= bool(_FENCE().match(line))
        if not line.strip() or index in kept or _ASSEMBLY().match(line[:1000]):
            continue
        is_quoted = CARET().match(below[index]) and not _SOURCE_CODE().match(line)
        if _ELLIPSIS().match(line) or not (is_quoted or (is_fenced and (in_fence or not tool))):
            passed.append((index + 1, line))
            lines[index] = ""
    return "\n".join(lines), passed_over(passed)


def _program_lines(lines: list[str]) -> Iterator[int]:
    """The indices of those that may be a program's in any shape: the bodies of blocks, and calls of macros."""
    macros, depth, has_includes = set(), 0, False
    for index, line in enumerate(lines):
        word, name = found.groups() if (found := _FIRST_WORDS().match(line)) else ("", "")
        if depth or word in macros or "_" in word or "." in word or (word and has_includes):
            yield index
        depth = max(depth + bool(_BLOCK_START().match(word)) - bool(_BLOCK_END().match(word)), 0)
        has_includes |= word == ".include"
        if word == ".macro":
            macros.add(name)
