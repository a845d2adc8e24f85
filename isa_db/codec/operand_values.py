"""What an operand's bits stand for: registers, or a number."""

import re
from typing import Literal, NamedTuple

from isa_db.codec.numbers import INLINE_INTEGERS
from isa_db.codec.operands.base import Operand
from isa_db.codec.operands.exports import ExportSource
from isa_db.codec.operands.images import ImageAddress
from isa_db.codec.operands.immediates import Off
from isa_db.codec.operands.packed import HardwareRegister
from isa_db.codec.operands.values import ImpliedVcc, RegisterOrConstant
from isa_db.codec.register_sets import MODE, RegisterFile, RegisterSet, locate
from isa_db.codec.registers import VGPR
from isa_db.codec.tokens import signed
from isa_db.store.bits import Bits
from isa_db.store.operations import Access, OperandDefinition

_HW_REG_MODE = 1
#: The fields that can make a write to VDST partial.
_KEEPING_FIELDS = ("DST_SEL", "DST_UNUSED", "ROW_MASK", "BANK_MASK", "BOUND_CTRL")


class OperandValue(NamedTuple):
    name: str
    #: With any sign modifiers, as the instruction's text has it.
    text: str
    access: Access
    type: str
    #: For registers. In the file "special", `first` is the operand code.
    file: RegisterFile | None = None
    first: int | None = None
    count: int | None = None  # type: ignore[assignment]  # hides tuple.count
    #: For an inline constant, its number; for a literal or any other immediate, its bits.
    value: int | float | None = None
    #: Set if it is only that half of a VGPR.
    half: Literal["low", "high"] | None = None
    #: A write may leave some of the old value.
    partial: bool = False
    #: M0 is added to the register's number.
    indexed: bool = False
    #: What it reads or writes, as a set and by name.
    registers: RegisterSet = 0
    register_name: str = ""


def deciding_bits(operand: Operand, definition: OperandDefinition) -> int:
    """The bits of an instruction that `operand_values` looks at."""
    keeping = sum(operand.field(name).mask for name in _KEEPING_FIELDS) if definition.name == "vdst" else 0
    return operand.owned | operand.depends | keeping


def operand_values(operand: Operand, definition: OperandDefinition, word: int, echo: str = "") -> list[OperandValue]:
    """One value, or one for each entry of an address list. `echo` is the operand as it was typed, if that differs."""
    text = echo or operand.show(word) or operand.meaning(word)
    partial = definition.access != "read" and (definition.partial or _keeps_part(operand, definition, word))
    name, access, type, indexed = definition.name, definition.access, definition.type, definition.indexed
    if not (ranges := _ranges(operand, word, echo)):
        plain = OperandValue(name, text, access, type, value=_number(operand, definition, word), indexed=indexed)
        if isinstance(operand, HardwareRegister) and operand.fields["id"].get(word) == _HW_REG_MODE:
            plain = plain._replace(registers=MODE, register_name="mode", partial=partial)
        return [plain]
    half, values = definition.half, []
    if text.rstrip("|)").endswith((".l", ".h")):
        half, partial = "high" if ".h" in text else "low", definition.access != "read"
    for number, (code, count) in enumerate(ranges):
        spelled = operand.subtarget.registers.name(code, count)
        file, first, registers = locate(operand.subtarget, code, count)
        register_name = spelled + "+m0" * indexed
        value = OperandValue(
            name, text, access, type, file, first, count, None, half, partial, indexed, registers, register_name
        )
        values.append(value._replace(name=f"{name}{number}", text=spelled) if len(ranges) > 1 else value)
    return values


def _ranges(operand: Operand, word: int, echo: str) -> list[tuple[int, int]]:
    """The operand code and the length of each run of registers that it names."""
    if isinstance(operand, ImageAddress):
        # Up to gfx9 only the text says how long the address is.
        if "counts" in operand.options and (typed := re.fullmatch(r"v\[(\d+):(\d+)\]", echo)):
            return [(operand.code(word), int(typed[2]) - int(typed[1]) + 1)]
        return operand.ranges(word)
    if isinstance(operand, RegisterOrConstant):
        code, count = operand.code(word), operand.count(word)
        return [(code, count)] if count and code not in operand.constants.texts and not operand.tail(word) else []
    if isinstance(operand, ImpliedVcc):
        return [(operand.subtarget.registers.named["vcc"].code, operand.subtarget.wave // 32)]
    if isinstance(operand, ExportSource) and (index := operand.index(word)) is not None:
        return [(VGPR + index, 1)]
    return []


def _number(operand: Operand, definition: OperandDefinition, word: int) -> int | float | None:
    """None for `off`."""
    if isinstance(operand, Off | ExportSource) or (isinstance(operand, RegisterOrConstant) and not operand.count(word)):
        return None
    if not isinstance(operand, RegisterOrConstant):
        is_signed = "signed" in operand.options or definition.type in ("i16", "label")
        return signed(operand.bits.get(word), operand.bits.width) if is_signed else operand.bits.get(word)
    if tail := operand.tail(word):
        return Bits(((2 << tail[0].msb) - (1 << tail[0].lsb),)).get(word)
    code = operand.code(word)
    return INLINE_INTEGERS[code] if code in INLINE_INTEGERS else float(operand.constants.typed[code])


def _keeps_part(operand: Operand, definition: OperandDefinition, word: int) -> bool:
    """Whether the encoding makes a write partial, whatever the operation."""
    if definition.indexed:
        return True  # the register that is named need not be the one that is written
    if definition.name != "vdst":
        return False
    select, unused, rows, banks, bound_control = map(operand.field, _KEEPING_FIELDS)
    if select.mask:
        selected = operand.subtarget.table("sdwa_select").names.get(select.get(word))
        rest = operand.subtarget.table("sdwa_unused").names.get(unused.get(word))
        return selected != "DWORD" and rest == "UNUSED_PRESERVE"
    # DPP16 skips the lanes that its masks leave out and, without bound_ctrl, those whose source lane is missing.
    return any(word & bits.mask != bits.mask for bits in (rows, banks, bound_control))
