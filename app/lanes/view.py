"""Lane maps, byte selections and matrices, arranged for drawing. templates/lanes/ and the command line use these."""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from isa_db import ByteSelection, DataMovement, LaneMap, LaneSource, Matrix, MatrixCell, MatrixLayout, OperandBits

ROW = 16
_DWORD = 32
#: How many colours static/lanes.css has for registers.
_REGISTER_COLOURS = 8
_TITLES = {"index": "Sparse index", "scale_a": "Scales of A", "scale_b": "Scales of B"}


class LaneRow(NamedTuple):
    """Sixteen lanes, under the lanes that they read."""

    #: A whole row if they read from only one; else just the lanes that are read.
    sources: Sequence[int]
    read: list[int]
    lanes: list[tuple[int, LaneSource]]


def lane_rows(lane_map: LaneMap) -> Iterator[LaneRow]:
    for start in range(0, len(lane_map.lanes), ROW):
        lanes = list(enumerate(lane_map.lanes[start : start + ROW], start))
        read = sorted({source for _, source in lanes if isinstance(source, int)})
        rows = {it // ROW for it in read} or {start // ROW}
        yield LaneRow(range(min(rows) * ROW, (min(rows) + 1) * ROW) if len(rows) == 1 else read, read, lanes)


def lane_colour(lane: int) -> str:
    """A hue for each four lanes, and a shade for each of the four."""
    return f"h{lane // 4} s{lane % 4}"


class ByteBox(NamedTuple):
    """A byte of an operand. `selections` are the positions of those that read or write it."""

    label: str
    selections: list[int]


class ByteRow(NamedTuple):
    operand: str
    text: str
    #: The highest first.
    boxes: list[ByteBox]


def byte_rows(selections: Sequence[ByteSelection]) -> list[ByteRow]:
    """The sources, and then the result. Lane masks are not drawn."""
    read: dict[str, list[tuple[int, OperandBits]]] = {}
    for position, selection in enumerate(selections):
        for bits in (it for it in selection.sources if not it.text.endswith("[lane]")):
            read.setdefault(bits.operand, []).append((position, bits))
    written = [(position, it.result) for position, it in enumerate(selections) if it.result.width > 1]
    read.pop(selections[0].result.operand, None)
    return [_byte_row(uses) for uses in (*(read[name] for name in sorted(read)), written) if uses]


def _byte_row(uses: list[tuple[int, OperandBits]]) -> ByteRow:
    first = uses[0][1]
    size = _DWORD * (2 if ":" in first.text or any(it.msb >= _DWORD for _, it in uses) else 1)
    boxes = [
        ByteBox(f"{lsb + 7}:{lsb}", sorted({at for at, it in uses if it.lsb <= lsb + 7 and it.msb >= lsb}))
        for lsb in reversed(range(0, size, 8))
    ]
    return ByteRow(first.operand, first.text, boxes)


class Grid(NamedTuple):
    title: str
    matrix: Matrix
    #: C, where it lies as D does and so shares its picture.
    addend: Matrix | None = None

    @property
    def shape(self) -> str:
        layout = self.matrix.layout
        size = f"{layout.rows}x{layout.columns} {layout.type}"
        return f"{layout.blocks} blocks of {size}" if layout.blocks > 1 else size

    @property
    def registers(self) -> str:
        return " and ".join(dict.fromkeys(it.operand.register_name for it in (self.addend, self.matrix) if it))


def grids(movement: DataMovement) -> list[Grid]:
    matrices = movement.matrices
    found = {name: Grid(_TITLES.get(name, name), matrix) for name, matrix in matrices.items()}
    if "index" in matrices and "A" in matrices:
        found["A"] = Grid("A as stored", matrices["A"])
    if "C" in matrices and matrices["C"].layout.formula == matrices["D"].layout.formula:
        found["D"] = Grid("C and D", matrices["D"], found.pop("C").matrix)
    return list(found.values())


def blocks(layout: MatrixLayout) -> list[list[list[MatrixCell]]]:
    """The cells by block, row and column. Of an element's copies, the one in the lowest lane."""
    first = {cell[3:]: cell for cell in reversed(layout.cells)}
    return [
        [[first[block, row, column] for column in range(layout.columns)] for row in range(layout.rows)]
        for block in range(layout.blocks)
    ]


@functools.lru_cache(maxsize=64)
def table_rows(layout: MatrixLayout) -> list[str]:
    """The HTML of each block's rows. It holds only numbers, and a template would take ten times as long."""

    def cell(it: MatrixCell) -> str:
        colours = f"{lane_colour(it.lane)} r{it.register % _REGISTER_COLOURS}"
        return f'<td class="{colours}" data-r={it.register} data-b={it.bit}>{it.lane}'

    return [
        "".join(f"<tr><th scope=row>{number}{''.join(map(cell, row))}" for number, row in enumerate(block))
        for block in blocks(layout)
    ]
