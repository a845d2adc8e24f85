"""Lane maps, byte selections and matrix layouts as text."""

from collections.abc import Iterator

from app.cli.drawing import table
from app.lanes import view
from isa_db import DataMovement, Instruction, LaneMap, Program, data_movement

_MARKS = {"zero": "Z", "kept": "-"}


def movement_lines(instruction: Instruction, program: Program, with_grids: bool) -> Iterator[str]:
    if movement := data_movement(instruction, program):
        yield from (f"    {line}".rstrip() for line in _lines(movement, with_grids))


def _lines(movement: DataMovement, with_grids: bool) -> Iterator[str]:
    for lane_map in movement.lane_maps:
        yield from _lane_lines(lane_map)
    yield from table([(str(it.result), "<-", it.origin) for it in reversed(movement.selections)])
    for grid in view.grids(movement):
        yield from grid_lines(grid, with_grids)
    yield from movement.notes


def _lane_lines(lane_map: LaneMap) -> Iterator[str]:
    legend = "; Z reads zero" * ("zero" in lane_map.lanes) + "; - is not written" * ("kept" in lane_map.lanes)
    yield f"The lane of {lane_map.source} that each lane of {lane_map.destination} reads{legend}:"
    for row in view.lane_rows(lane_map):
        first = row.lanes[0][0]
        sources = "".join(f"{_MARKS.get(str(it), it):>{3 if lane % 4 else 5}}" for lane, it in row.lanes)
        yield f"  {first:2}-{first + view.ROW - 1:<2}{sources}"


def grid_lines(grid: view.Grid, with_cells: bool = True) -> Iterator[str]:
    layout = grid.matrix.layout
    copies = f", in copies 0 to {layout.copies - 1}" * (layout.copies > 1)
    yield f"{grid.title}: {grid.shape} in {grid.registers}{copies}"
    yield f"  {layout.element}: " + "; ".join(f"{name} = {it}" for name, it in layout.formula.items())
    for number, block in enumerate(view.blocks(layout) if with_cells else ()):
        yield f"  {f'block {number}, ' * (layout.blocks > 1)}as lane:register.bit"
        heading = ["\\".join(layout.axes), *map(str, range(layout.columns))]
        rows = [[str(row[0].row), *(f"{it.lane}:{it.register}.{it.bit}" for it in row)] for row in block]
        yield from (f"  {line}" for line in table([heading, *rows]))
