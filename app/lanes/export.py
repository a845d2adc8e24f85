"""One matrix as a CSV or SVG file."""

from dataclasses import dataclass
from typing import Literal, get_args

from app.lanes import view
from isa_db import Instruction, Matrix, MatrixCell, MatrixName, RequestError, Result, data_movement

Colouring = Literal["lane", "register"]


@dataclass(slots=True)
class MatrixFile:
    target: str
    instruction: Instruction
    matrix: Matrix

    @property
    def stem(self) -> str:
        return f"{self.instruction.form.mnemonic}-{self.target}-{self.matrix.layout.name}"

    def csv(self) -> str:
        return "".join(",".join(map(str, row)) + "\n" for row in (MatrixCell._fields, *self.matrix.layout.cells))

    def svg(self, colouring: Colouring) -> str:
        from app.web.templating import render

        return render("lanes/matrix.svg", "", file=self, grid=view.Grid("", self.matrix), colouring=colouring)


def matrix_file(results: list[Result], name: str) -> MatrixFile:
    """The named matrix of the one instruction in `results`."""
    if errors := [it for result in results for it in result.diagnostics if it.severity == "error"]:
        raise RequestError("nothing-to-draw", errors[0].message)
    found = [it for result in results for it in result.instructions]
    if len(found) != 1 or not isinstance(instruction := found[0], Instruction):
        raise RequestError("bad-parameter", "give one instruction and one target")
    if name not in get_args(MatrixName):
        raise RequestError("bad-parameter", f"the matrix must be one of {', '.join(get_args(MatrixName))}")
    movement = data_movement(instruction)
    for matrix in movement.matrices.values() if movement else ():
        if matrix.layout.name == name:
            return MatrixFile(results[0].target, instruction, matrix)
    notes = "".join(f". {it.removesuffix('.')}" for it in movement.notes) if movement else ""
    raise RequestError("nothing-to-draw", f"{instruction.form.mnemonic} has no matrix {name} in registers{notes}")
