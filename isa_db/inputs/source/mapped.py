"""Assembly taken out of a paste, with the way back to the paste's own lines and columns."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from isa_db.results import Diagnostic


class Placeholder(NamedTuple):
    """A `%0`, `$0` or `%[name]`. Its position is in `Source.text`; columns count from 1."""

    text: str
    line: int
    column: int
    #: The same for placeholders that must get the same register. Distinct between asm statements.
    operand: int
    #: Without "=", "+" and "&": "v", "s", "a", "n", "{v[0:1]}" and so on. Empty if the paste has none.
    constraint: str = ""
    #: What the operand is bound to: "x", "16", or in LLVM IR "i64 %x".
    expression: str = ""

    @property
    def end_column(self) -> int:
        return self.column + len(self.text)


class AsmOperand(NamedTuple):
    #: As it was written, such as "=&v".
    constraint: str
    expression: str = ""
    name: str = ""
    #: The line and column in the paste at which its constraint starts.
    place: tuple[int, int] = (0, 0)


class AsmStatement(NamedTuple):
    #: In `Source.text`.
    lines: range
    #: Those that a placeholder names, by `Placeholder.operand`.
    operands: dict[int, AsmOperand]


class Anchor(NamedTuple):
    """From `column` on, a line of the assembly runs in step with the paste from the given place."""

    column: int
    paste_line: int
    paste_column: int


@dataclass(slots=True)
class Source:
    #: "assembly", "listing", "compiler-output", "inline-asm" or "machine-ir".
    form: str
    #: For the assembler. Lines end with LF alone; what is not assembly has become spaces.
    text: str
    #: About the paste, in its own lines and columns.
    diagnostics: list[Diagnostic] = field(default_factory=list)
    placeholders: list[Placeholder] = field(default_factory=list)
    #: The line of the paste that a debugger marked as the PC.
    pc_line: int | None = None
    #: For each line of `text` that may not stand where it stood in the paste. Empty for most pastes.
    anchors: dict[int, list[Anchor]] = field(default_factory=dict)
    statements: list[AsmStatement] = field(default_factory=list)

    def locate(self, line: int, column: int = 1) -> tuple[int, int]:
        """The line and column in the paste of a place in `text`."""
        if not (anchors := self.anchors.get(line)):
            return line, column
        anchor = anchors[max(bisect_right(anchors, column, key=lambda anchor: anchor.column) - 1, 0)]
        return anchor.paste_line, max(anchor.paste_column + column - anchor.column, 1)

    def filled(self, operands: Mapping[int, str]) -> "Source":
        """With `operands[placeholder.operand]` for every placeholder. `locate` still leads to the paste."""
        by_line = defaultdict(list)
        for placeholder in self.placeholders:
            by_line[placeholder.line].append(placeholder)
        lines, all_anchors = self.text.split("\n"), dict(self.anchors)
        for number, placeholders in by_line.items():
            old, pieces, position = lines[number - 1], [], 0
            ends, shifts = [0], [0]  # how far the text after each placeholder moves
            for placeholder in placeholders:
                chosen = operands[placeholder.operand]
                pieces += [old[position : placeholder.column - 1], chosen]
                position = placeholder.end_column - 1
                ends.append(placeholder.end_column)
                shifts.append(shifts[-1] + len(chosen) - len(placeholder.text))
            lines[number - 1] = "".join(pieces) + old[position:]
            columns = {1, *ends[1:], *(anchor.column for anchor in self.anchors.get(number, ()))}
            all_anchors[number] = [
                Anchor(column + shifts[bisect_right(ends, column) - 1], *self.locate(number, column))
                for column in sorted(columns)
            ]
        return replace(self, text="\n".join(lines), placeholders=[], anchors=all_anchors)
