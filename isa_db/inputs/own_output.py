"""What `gfxlens decode` and `gfxlens encode` print, pasted back: rows under each target, diagrams and diagnostics."""

from dataclasses import dataclass, field

from isa_db.results import Diagnostic
from isa_db.text import lazy_pattern

_ROW = lazy_pattern(r"(?-i:^( *+)[0-9a-f]{8}:  ((?=[0-9a-f ]{28})[0-9a-f]++(?: [0-9a-f]++)*+)  ++(?:[a-z.]|; error: ))")
_HEADING = lazy_pattern(r"[ \t]*+(gfx[\w-]++(?: to gfx\w++)?)(?:[,:].*)?:$")
_OTHER_LINE = lazy_pattern(r"What differs|section \S+:$|\S.*?: (?:error|warning|note): |https?://")


@dataclass(slots=True)
class _TargetRows:
    """One target's lines, by index."""

    heading: int
    target: str
    lines: list[int] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    errors: int = 0


def without_repeated_answers(text: str) -> tuple[str, list[Diagnostic]]:
    """Only the rows of the target with the fewest errors, and the headings of those that did as well with its bytes."""
    if ":  " not in text or not (first := _ROW().search(text, 0, 1 << 16)):
        return text, []
    lines, answers = text.split("\n"), [_TargetRows(0, "")]
    for index, line in enumerate(lines):
        if row := _ROW().match(line):
            answers[-1].code.append(row[2])
            answers[-1].errors += "; error: " in line
        elif (heading := _HEADING().match(line)) and heading[1] != answers[-1].target:
            answers.append(_TargetRows(index, heading[1]))
            continue
        elif line.startswith(first[1] + "  ") or _OTHER_LINE().match(line.lstrip()):
            lines[index] = ""
        answers[-1].lines.append(index)
    answers, notes = [answer for answer in answers if answer.code], list[Diagnostic]()
    best = min(answers, key=lambda answer: answer.errors)
    for answer in answers:
        if answer is best:
            continue
        same_bytes = " ".join(answer.code) == " ".join(best.code)
        if not same_bytes:
            message = f"only the rows under {best.target or 'no heading'} are read, and not these other bytes"
            notes.append(Diagnostic("note", "not-code", message, line=answer.heading + 1, column=1, end_column=2))
        keeps_heading = same_bytes and answer.errors == best.errors and " to " not in best.target
        for index in answer.lines + [answer.heading] * (not keeps_heading):
            lines[index] = ""
    return "\n".join(lines), notes
