"""Writes a ported program as assembly: with the exact fixes, the waits that it needs, and marks on the rest."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from isa_db.analysis.checks import CheckResult
from isa_db.analysis.verdicts import PortedInstruction
from isa_db.asm.statements import split_line
from isa_db.codec.instruction import Instruction
from isa_db.program.fragments import Data, Fragment
from isa_db.program.program import Program
from isa_db.results import RequestError

#: Starts the comment on each line that a person must still change.
MARK = "; TODO(port):"
#: One fix can bring another to light, and a line takes one at a time.
_MOST_ROUNDS = 12
_TARGET_ID = re.compile(r"(amdgcn-\w+-\w+-\w*-)gfx[\w:+-]+")
_DESCRIPTOR = re.compile(r"\s*\.(?:amdhsa_kernel|amd_kernel_code_t)\b")
_NUMBERED_BRANCH = re.compile(r"(?<=[ ,])(?:-?\d+|0x[\da-f]+)$", re.IGNORECASE)
_INDENT = " " * 4


class PortedSource(NamedTuple):
    text: str
    #: How many lines have the mark.
    marked: int


def rewrite(
    program: Program,
    outcomes: Sequence[PortedInstruction | None],
    target: str,
    check: Callable[[str], CheckResult],
    label_prefix: str = ".Lport",
) -> PortedSource:
    """`outcomes` has the verdict on each fragment. `check` assembles and checks text for the other target."""
    rewriter = _Rewriter(program, outcomes, label_prefix)
    # Each line of the result, with what is left to do there.
    lines = rewriter.listing() if _is_listing(program) else rewriter.edited_source(target)
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        result = check("\n".join(text for text, _ in lines))
        fixes = {it.line: it.fixes[0].text for it in reversed(result.findings) if it.fixes and it.fixes[0].exact}
        if not (fixes and rounds_left):
            break
        lines = [
            (part, todo if not more else "")
            for number, (text, todo) in enumerate(lines, 1)
            for more, part in _counting_down(fixes.get(number, text).split("\n"))
        ]
    left = [it for it in result.diagnostics if it.severity == "error"] + result.findings
    todos = {it.line: it.message for it in reversed(left)}
    lines = [(text, todo or todos.get(number, "")) for number, (text, todo) in enumerate(lines, 1)]
    text = "\n".join(f"{text}  {MARK} {' '.join(todo.split())}" if todo else text for text, todo in lines)
    return PortedSource(text.rstrip("\n") + "\n", sum(bool(todo) for _, todo in lines))


def _counting_down(parts: list[str]) -> list[tuple[int, str]]:
    """Each with the number that follow it."""
    return [(len(parts) - number, part) for number, part in enumerate(parts, 1)]


def _is_listing(program: Program) -> bool:
    """Whether the input is anything but assembly that an assembler takes as it stands."""
    if any(it.code == "placeholders" or "inline assembly" in it.message for it in program.diagnostics):
        raise RequestError("bad-parameter", "inline assembly cannot be written out: the compiler chooses its registers")
    return bool(program.reading) or any(it.code == "input-form" for it in program.diagnostics)


class _Rewriter:
    def __init__(self, program: Program, outcomes: Sequence[PortedInstruction | None], label_prefix: str) -> None:
        self._program = program
        self._outcomes = outcomes
        self._label_prefix = label_prefix

    def listing(self) -> list[tuple[str, str]]:
        """A line for each fragment."""
        destinations = set(self._program.branches.values())
        lines = []
        for index in range(len(self._program.fragments)):
            lines += [(f"{self._label(index)}:", "")] * (index in destinations)
            statements, todo = self._ported(index, with_label=True)
            lines += [(_INDENT + it, "" if more else todo) for more, it in _counting_down(statements)]
        return lines

    def edited_source(self, target: str) -> list[tuple[str, str]]:
        """The user's own lines, changed only where they must be."""
        program, by_line = self._program, defaultdict(list)
        for index, fragment in enumerate(program.fragments):
            by_line[fragment.line].append(index)
        editable = {index for line, its in by_line.items() if self._is_editable(its) for index in its}
        # A distance that is written as a number would not follow the code that is put in.
        numbered = {
            index: to
            for index, to in program.branches.items()
            if index in editable and to in editable and _NUMBERED_BRANCH.search(program.fragments[index].text)
        }
        destinations, lines = set(numbered.values()), []
        for number, line in enumerate(program.lines, 1):
            indices, statements, todo = by_line.get(number, []), [], ""
            for index in indices:
                ported, left = self._ported(index, index in numbered)
                is_stuck = index not in editable and ported != [self._written(index)]
                statements += [f"{self._label(index)}:"] * (index in destinations) + ported
                todo = todo or left or (f"write {'; '.join(ported)} for {self._written(index)}" if is_stuck else "")
            if not indices:
                todo = "the descriptor is as it was: check its fields, and the first registers" * bool(
                    _DESCRIPTOR.match(line)
                )
                line = _TARGET_ID.sub(rf"\g<1>{target}", line)
            elif indices[0] in editable and statements != [self._written(index) for index in indices]:
                line = _with_statements(line, statements)
            lines += [(it, "" if more else todo) for more, it in _counting_down(line.split("\n"))]
        return lines

    def _label(self, index: int) -> str:
        return f"{self._label_prefix}_{index}"

    def _written(self, index: int) -> str:
        fragment, outcome = self._program.fragments[index], self._outcomes[index]
        return _as_data(fragment) if _is_number(fragment, self._program) else outcome.text if outcome else fragment.text

    def _is_editable(self, indices: list[int]) -> bool:
        """Whether a line holds these fragments and nothing else."""
        fragments = [self._program.fragments[index] for index in indices]
        if any(it.location for it in fragments):
            return False
        statement = split_line(self._program.statement_of(fragments[0]))
        if statement.name == ".long":
            return sum(it.size for it in fragments) == 4 * (statement.text.count(",") + 1)
        return statement.kind == "instruction" and len(fragments) == 1

    def _ported(self, index: int, with_label: bool) -> tuple[list[str], str]:
        """The statements that take a fragment's place, and what is left to do."""
        fragment, outcome, todo = self._program.fragments[index], self._outcomes[index], ""
        statements = [self._written(index)]
        if outcome and outcome.verdict not in ("same", "different"):
            if exact := next((it for it in outcome.fixes if it.exact), None):
                statements = [it.strip() for it in exact.text.split("\n")]
            else:
                todo = outcome.message + "".join(
                    f"; try {' / '.join(it.text.splitlines())}" for it in outcome.fixes[:1]
                )
        if not isinstance(fragment, Instruction):
            return statements, todo
        if with_label and (destination := self._program.branches.get(index)) is not None:
            branch = fragment.text if statements[-1].startswith(".") else statements[-1]
            statements[-1] = f"{branch.rsplit(None, 1)[0]} {self._label(destination)}"
        elif fragment.form.branch and not fragment.unresolved and _NUMBERED_BRANCH.search(fragment.text):
            todo = todo or "check this distance, or use a label"
        if fragment.is_relocated:
            todo = todo or f"a linker filled this in: {fragment.annotated}".replace(";", ",")
        elif self._program.reading and fragment.operation.mnemonic.startswith(("s_getpc", "s_get_pc")):
            todo = todo or "check the offset that is added to this address"
        return statements, todo


def _is_number(fragment: Fragment, program: Program) -> bool:
    if isinstance(fragment, Instruction):
        return fragment.from_data and not program.reading
    return isinstance(fragment, Data) or not fragment.text


def _as_data(fragment: Fragment) -> str:
    if fragment.size % 4:
        return ".byte " + ", ".join(f"{it:#04x}" for it in fragment.code)
    return ".long " + ", ".join(f"0x{fragment.code[at : at + 4][::-1].hex()}" for at in range(0, fragment.size, 4))


def _with_statements(line: str, statements: list[str]) -> str:
    """Keeps the line's labels, indent and comment."""
    old = split_line(line).text.rstrip()
    start = len(old) - len(old.lstrip())
    return line[:start] + ("\n" + re.sub(r"\S", " ", line[:start])).join(statements) + line[len(old) :]
