"""What an asm statement promises the compiler in its constraints, set against what its instructions do."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import NamedTuple

from isa_db.analysis.flow import FlowGraph
from isa_db.analysis.liveness import Liveness
from isa_db.asm.statements import split_line, without_block_comments
from isa_db.budget import Budget
from isa_db.codec.register_sets import SCALARS, RegisterSet
from isa_db.inputs.source import Source, read_source
from isa_db.inputs.source.allocation import Allocator
from isa_db.inputs.source.mapped import AsmOperand
from isa_db.program.program import Program
from isa_db.results import Diagnostic, Fix


class _Operand(NamedTuple):
    declared: AsmOperand
    placeholder: str
    registers: RegisterSet


class InlineAssembly:
    """Ties the fragments of a program to the asm statements that it was read from."""

    def __init__(self, program: Program, source: Source, budget: Budget) -> None:
        self._program = program
        #: For each fragment that is a statement's instruction: its line of `source`, and its columns in the paste.
        self._lines: dict[int, int] = {}
        self.columns: dict[int, tuple[int, int]] = {}
        self._locate(source)
        chosen = Allocator(source, program.settings.subtargets, budget).choose_operands()
        names = {it.operand: it.text for it in source.placeholders}
        located = sorted(self._lines, key=self._lines.__getitem__)
        #: Each statement's fragments and operands.
        self._statements: list[tuple[range, list[_Operand]]] = []
        for lines, operands in source.statements:
            first, end = (bisect_left(located, it, key=self._lines.__getitem__) for it in (lines.start, lines.stop))
            if first < end:
                fragments = range(located[first], located[end - 1] + 1)
                found = (it for index in fragments for it in getattr(program.fragments[index], "operands", ()))
                registers = {it.register_name.partition(".")[0]: it.registers for it in found}
                own = [
                    _Operand(it, names[number], registers.get(chosen[number].partition(".")[0], 0))
                    for number, it in operands.items()
                ]
                self._statements.append((fragments, own))

    @classmethod
    def of(cls, program: Program, budget: Budget) -> "InlineAssembly | None":
        if program.reading or not any(it.code == "input-form" for it in program.diagnostics):
            return None
        return cls(program, source, budget) if (source := read_source(program.source)).form == "inline-asm" else None

    def _locate(self, source: Source) -> None:
        """Many instructions may share a line of the paste, and a fragment knows only that line."""
        written, made = defaultdict(list), defaultdict(list)
        for number, line in enumerate(without_block_comments(source.text).split("\n"), 1):
            if (statement := split_line(line)).kind == "instruction":
                text = statement.text.rstrip()
                start, last = (
                    source.locate(number, len(text) - len(text.lstrip()) + 1),
                    source.locate(number, len(text)),
                )
                written[source.locate(number)[0]].append((number, start, last))
        for index, fragment in enumerate(self._program.fragments):
            if not (fragment.location or fragment.format == "DATA" or getattr(fragment, "from_data", False)):
                made[fragment.line].append(index)
        for pasted, its in written.items():
            if len(its) == len(made[pasted]):
                for index, (number, start, last) in zip(made[pasted], its, strict=True):
                    self._lines[index] = number
                    if start[0] == last[0] == pasted:
                        self.columns[index] = start[1], last[1] + 1

    @property
    def breaks(self) -> list[int]:
        """The offsets at which the compiler may put code of its own, and choose other registers."""
        fragments = self._program.fragments
        ends = {fragments[its[-1]].offset + fragments[its[-1]].size for its, _ in self._statements}
        return sorted(ends | {fragments[its[0]].offset for its, _ in self._statements})

    def _statements_in(self, graph: FlowGraph) -> Iterator[tuple[range, list[_Operand]]]:
        """With indices in the graph."""
        indices = {fragment: index for index, fragment in enumerate(graph.fragment_indices)}
        for fragments, operands in self._statements:
            if fragments[0] in indices and fragments[-1] in indices:
                yield range(indices[fragments[0]], indices[fragments[-1]] + 1), operands

    def outputs(self, graph: FlowGraph) -> dict[int, RegisterSet]:
        """The registers that each statement hands to the compiler, by its last instruction."""
        return {
            steps[-1]: reduce(or_, (it.registers for it in operands if it.declared.constraint[:1] in ("=", "+")), 0)
            for steps, operands in self._statements_in(graph)
        }

    def find_early_clobbers(self, graph: FlowGraph) -> Iterator[Diagnostic]:
        """Without `&`, the compiler may give an output the register of any input of the same class."""
        live = Liveness(graph)
        for steps, operands in self._statements_in(graph):
            inputs = [it for it in operands if it.declared.constraint[:1].isalpha()]
            for output in operands:
                if output.declared.constraint[:1] == "=" and not {"&", "{"} & set(output.declared.constraint):
                    rivals = [it for it in inputs if _may_share(it, output)]
                    writes = (index for index in steps if graph.steps[index].writes & output.registers)
                    clashes = ((index, it) for index in writes for it in rivals if live.after(index) & it.registers)
                    if clash := next(clashes, None):
                        yield self._early_clobber(graph, steps, output, *clash)

    def _early_clobber(self, graph: FlowGraph, steps: range, output: _Operand, at: int, read: _Operand) -> Diagnostic:
        order = [*range(at + 1, steps.stop), *range(steps.start, at + 1)]  # a loop may lead back
        reader = next(index for index in order if graph.steps[index].reads & read.registers)
        constraint, (line, column) = output.declared.constraint, output.declared.place
        message = f"{graph.describe(at)} writes {output.placeholder} before {graph.describe(reader)} reads"
        message += f' {read.placeholder}, and "{constraint}" lets the two share a register'
        help = f'Mark the output as written early: "=&{constraint[1:]}".'
        text = self._program.lines[line - 1]
        fixes = [Fix(f"{text[:column]}&{text[column:]}", True)] if text[column - 1 : column] == "=" else []
        return Diagnostic("warning", "early-clobber", message, help, fixes, line, column, column + len(constraint))


def _may_share(one: _Operand, other: _Operand) -> bool:
    """Judged by their letters, and for one such as `r` by the file of the registers that were chosen."""
    letters, others = (set(it.declared.constraint.lower()) & set("vsa") for it in (one, other))
    return (
        bool(letters & others)
        if letters and others
        else bool(one.registers & SCALARS) == bool(other.registers & SCALARS)
    )
