"""What `lanes` adds to an instruction's JSON."""

import functools
from typing import Any

import orjson

from isa_db import ByteSelection, Data, Instruction, MatrixLayout, OperandBits, Program, data_movement


def movement_entries(instruction: Instruction | Data, program: Program) -> dict[str, Any]:
    if not isinstance(instruction, Instruction) or not (movement := data_movement(instruction, program)):
        return {}
    layouts = {name: it.layout for name, it in movement.matrices.items()}
    entries = {
        **dict(zip(("lanes", "swapped_lanes"), (it.lanes for it in movement.lane_maps), strict=False)),
        "selections": [_selection(it) for it in movement.selections],
        "matrices": {name: _cells(it) for name, it in layouts.items()},
        "matrix_formulas": {name: {"element": it.element, **it.formula} for name, it in layouts.items()},
        "lane_notes": movement.notes,
    }
    return {name: value for name, value in entries.items() if value}


@functools.lru_cache(maxsize=64)
def _cells(layout: MatrixLayout) -> orjson.Fragment:
    return orjson.Fragment(orjson.dumps(layout.cells, default=tuple))


def _selection(selection: ByteSelection) -> dict[str, Any]:
    entry = {"result": _bits(selection.result), "sources": [_bits(it) for it in selection.sources]}
    return entry | {"fill": selection.fill} if selection.fill else entry


def _bits(bits: OperandBits) -> dict[str, Any]:
    entry = {"operand": bits.operand, "msb": bits.msb, "lsb": bits.lsb}
    return entry | {"sign_extended": True} if bits.sign_extended else entry
