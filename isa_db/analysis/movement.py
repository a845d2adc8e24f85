"""How an instruction moves data between lanes and within registers, and where its matrices lie."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from isa_db.analysis.byte_selections import ByteSelection, selections_of
from isa_db.analysis.lanes import LaneMap, lane_maps
from isa_db.analysis.matrices import Matrix, matrices_of
from isa_db.codec.instruction import Instruction
from isa_db.codec.operand_values import OperandValue
from isa_db.codec.register_sets import named_set
from isa_db.program.program import Program
from isa_db.store.queries.matrices import MatrixName

_MOVES = ("s_mov_b32", "s_movk_i32", "v_mov_b32")
#: How many instructions before its use a selector's value is looked for.
_LOOK_BACK = 64


class DataMovement(NamedTuple):
    """Each part is empty where it does not apply."""

    #: A swap has two: that of its first operand, then that of its second.
    lane_maps: list[LaneMap]
    selections: list[ByteSelection]
    matrices: dict[MatrixName, Matrix]
    #: Why something is missing or uncertain, as sentences.
    notes: list[str]


def data_movement(instruction: Instruction, program: Program | None = None) -> DataMovement | None:
    """None if there is nothing to show. With its `program`, a selector may be known from a move before it."""
    values = {}
    if instruction.form.mnemonic.startswith("v_perm"):
        found = ((it.name, _value(it, instruction, program)) for it in instruction.operands[2:])
        values = {name: value for name, value in found if value is not None}
    maps, map_notes = lane_maps(instruction, values)
    selections, selection_notes = selections_of(instruction, values)
    matrices, matrix_notes = matrices_of(instruction)
    movement = DataMovement(maps, selections, matrices, map_notes + selection_notes + matrix_notes)
    return movement if any(movement) else None


def _value(operand: OperandValue, user: Instruction, program: Program | None) -> int | None:
    """The 32 bits of a constant, or of a register that was set to one."""
    if operand.value is not None:
        if isinstance(operand.value, float):
            return int.from_bytes(struct.pack("<f", operand.value), "little")
        return operand.value % 2**32
    if operand.text == "null":
        return 0
    # A vector move sets only the lanes that were active then.
    watched = operand.registers | (named_set(user.form.subtarget, "exec") if operand.file == "vgpr" else 0)
    for earlier in _earlier(user, program) if program else ():
        if earlier.effects.writes & watched:
            if earlier.form.mnemonic not in _MOVES or "SDWA" in earlier.format or earlier.is_relocated:
                return None
            written, moved = earlier.operands
            return _value(moved, earlier, None) if written.registers == operand.registers else None
    return None


def _earlier(instruction: Instruction, program: Program) -> Iterator[Instruction]:
    """The instructions that always run just before this one, latest first."""
    fragments = program.fragments
    index = program.at_offset(instruction.offset)
    if fragments[index] is not instruction:  # offsets start again in each section
        start = program.at_line(instruction.line or 0)
        index = next((at for at in range(start, len(fragments)) if fragments[at] is instruction), 0)
    for at in range(index, max(index - _LOOK_BACK, 0), -1):
        earlier, later = fragments[at - 1], fragments[at]
        if not isinstance(earlier, Instruction) or at in program.branch_destinations or later.offset in program.breaks:
            return
        if (earlier.section, earlier.offset + earlier.size) != (later.section, later.offset):
            return
        renumbers = earlier.form.mnemonic.startswith("s_set_") or any(it.indexed for it in earlier.operands)
        if renumbers or earlier.operation.flow not in ("next", "conditional-branch"):
            return
        yield earlier
