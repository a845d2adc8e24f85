"""Where matrix instructions keep each element (matrices.txt)."""

import ast
import fnmatch
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from sqlalchemy.orm import Mapped, mapped_column

from isa_db.store.lines import Line, read_entries
from isa_db.store.opcodes import read_forms
from isa_db.store.queries.matrices import COORDINATES, FIELDS, SHAPE, MatrixName
from isa_db.store.schema import Table

#: Formulas are run as Python, so they are held to arithmetic.
_ARITHMETIC = (
    ast.Expression, ast.Name, ast.Constant, ast.BinOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Tuple, ast.Subscript,
    ast.Call, ast.operator, ast.boolop, ast.cmpop, ast.Load,
)  # fmt: skip


class MatrixRule(Table, name="matrix_rule"):
    """The layout of one matrix of some instructions. Of the rules that fit, the lowest `id` holds."""

    id: Mapped[int] = mapped_column(primary_key=True)
    matrix: Mapped[str]
    #: A GLOB pattern.
    mnemonics: Mapped[str]
    #: Separated by spaces.
    processors: Mapped[str]
    #: In Python, one to a line.
    assignments: Mapped[str]
    note: Mapped[str]


def rows(spec: Path) -> Iterator[MatrixRule]:
    conditions, _, forms = read_forms(spec)
    mnemonics = {row.mnemonic for row in forms}
    formulas: dict[str, list[Line]] = {}
    for head, *body in read_entries(spec / "matrices.txt"):
        lines = [line for it in body for line in _included(it, formulas)]
        match head.words:
            case ["formula", name] if name not in formulas:
                formulas[name] = lines
            case ["rule", matrices, where, *globs] if globs:
                processors = " ".join(sorted(conditions.targets(where, head)))
                columns = {"processors": processors, "assignments": _assignments(head, lines)}
                columns["note"] = " ".join(word for it in lines if it.words[0] == "note" for word in it.words[1:])
                for glob in globs:
                    if not fnmatch.filter(mnemonics, glob):
                        raise head.error(f"{glob} matches no instruction")
                    for name in matrices.split(","):
                        matrix = head.expect(name, get_args(MatrixName), "matrix")
                        yield MatrixRule(matrix=matrix, mnemonics=glob, **columns)
            case _:
                raise head.error("expected `formula` and a new name, or `rule MATRICES TARGETS GLOB...`")


def _included(line: Line, formulas: dict[str, list[Line]]) -> list[Line]:
    if line.words[0] != "include":
        return [line]
    return formulas[line.expect(" ".join(line.words[1:]), formulas, "formula")]


def _assignments(head: Line, lines: list[Line]) -> str:
    known, assignments = {*COORDINATES, *SHAPE, *FIELDS, "min", "max"}, []
    for line in (it for it in lines if it.words[0] != "note"):
        name, _, expression = " ".join(line.words).replace("/", "//").partition(" = ")
        try:
            nodes = list(ast.walk(ast.parse(expression, mode="eval")))
        except SyntaxError:
            nodes = []
        if not (name.isidentifier() and nodes and all(isinstance(node, _ARITHMETIC) for node in nodes)):
            raise line.error("expected `NAME = EXPRESSION` in integer arithmetic, `include` or `note`")
        for node in nodes:
            if isinstance(node, ast.Name):
                line.expect(node.id, known, "variable")
        known.add(name)
        assignments.append(f"{name} = {expression}")
    if not known >= {"lane", "bit"}:
        raise head.error("a rule must set `lane` and `bit`")
    return "\n".join(assignments)
