"""SP3 is AMD's own assembler, in whose syntax RGA and the drivers print shaders. Its programs are not read."""

from isa_db.results import Diagnostic
from isa_db.text import blanked, lazy_pattern

_SHADER = lazy_pattern(r"^[ \t]*+(?:shader[ \t]++\w++[ \t]*+(?:$|//)|asic\()")
#: The frame of a shader, and settings such as `type(CS)` and `sgpr_count(14)`.
_SETTING = r"(?:asic|type|\w+_(?:count|size|mode|en))\([\w ,]*+\)[ \t]*+"
_FRAME = lazy_pattern(rf"^[ \t]*+(?:shader[ \t]++\w++|end|(?:{_SETTING})++)[ \t]*+(?=$|//)")
#: What RGA reports after a shader, such as `NumVgprs = 4;`.
_STATISTIC = lazy_pattern(r"^[ \t]*+[\w:\[\].]++[ \t]*+=.*+")
_DECLARATION = lazy_pattern(r"^[ \t]*+(var(?=[ \t]++\w++[ \t]*+(?:[=\[]|$|//))|function(?=[ \t]++\w++[ \t]*+\())")
_CONTROL = lazy_pattern(r"^[ \t]*+(if|for|while)\b(?![ \t]*+[=:]).*+$")
_END = lazy_pattern(r"^[ \t]*+end[ \t]*+(?:$|//)")


def _may_have_macros(lowered: str) -> bool:
    """They may be named as SP3's keywords are."""
    return ".macro" in lowered or ".include" in lowered


def refusal(text: str, lowered: str) -> Diagnostic | None:
    """One error, at the first use of SP3's programming language. Every line after it would be another."""
    may_end = lowered.count("end") > lowered.count("_end") + lowered.count("_send")  # as in s_endpgm and s_sendmsg
    if not (may_end or "var" in lowered or "function " in lowered) or _may_have_macros(lowered):
        return None
    uses = [_DECLARATION().search(text), _END().search(text) and _CONTROL().search(text)]
    if not (first := min(filter(None, uses), key=lambda use: use.start(), default=None)):
        return None
    message = f"`{first[1]}` belongs to the programming language of SP3, AMD's own assembler, which is not read"
    help = "Paste the machine code or the disassembly that SP3 makes of it, or use .set, .macro, .if and .rept."
    line, column = text.count("\n", 0, first.start()) + 1, first.start(1) - first.start() + 1
    return Diagnostic(
        "error", "sp3-program", message, help, line=line, column=column, end_column=column + len(first[1])
    )


def without_frame(text: str, lowered: str) -> str | None:
    """Without `shader`, its settings and `end`. None if the text is no such shader."""
    if not ("shader" in lowered or "asic(" in lowered or "end" in lowered[-20:]) or _may_have_macros(lowered):
        return None
    end = _END().search(text)
    if not end and not _SHADER().search(text):
        return None
    after = end.end() if end else len(text)
    return _FRAME().sub(blanked, text[:after] + _STATISTIC().sub(blanked, text[after:]))
