"""The fields of a hardware register that s_getreg or s_setreg touches."""

import re
from typing import NamedTuple

from isa_db.analysis.differences import bit_range
from isa_db.codec.instruction import Instruction
from isa_db.codec.subtarget import load_subtarget
from isa_db.explain.descriptors.window import value_words
from isa_db.store.queries.descriptors import descriptor_kinds, descriptor_layout

_PREFIXES = re.compile(r"(?:hw_reg_)?(?:sq_)?(?:wave_)?")


class RegisterAccess(NamedTuple):
    #: The register, as `descriptor` takes it.
    kind: str
    writes: bool
    #: Such as "FP_ROUND[1:0]", or with a constant "FP_DENORM = KEEP". Empty if no source describes those bits.
    fields: list[str]
    #: The constant that is written, in its place in the register.
    value: int | None

    def __str__(self) -> str:
        fields = ", ".join(self.fields) or "bits that no source describes"
        return f"{'Writes' if self.writes else 'Reads'} {self.kind.upper()}: {fields}."


def register_kind(name: str) -> str:
    """`mode` for MODE, HW_REG_WAVE_MODE or SQ_WAVE_MODE."""
    return _PREFIXES.sub("", name.lower(), count=1)


def register_access(instruction: object, target: str) -> RegisterAccess | None:
    """None for any other instruction or fragment, and for a register that has no layout on the processor `target`."""
    if not isinstance(instruction, Instruction) or not instruction.form.mnemonic.startswith(("s_getreg", "s_setreg")):
        return None
    if instruction.unresolved:
        return None
    fields = instruction.fields
    parts = {part.name.lower(): part.value for field in fields for part in field.parts}
    kind = register_kind(load_subtarget(target, None, None).table("hwreg").names.get(parts["id"], ""))
    if kind not in descriptor_kinds() or not (layout := descriptor_layout(kind, target)).fields:
        return None
    mask = (2 << parts["size"]) - 1 << parts["offset"] & 0xFFFFFFFF
    value = fields[-1].value << parts["offset"] & mask if "imm32" in instruction.form.mnemonic else None
    touched = []
    for name, field in layout.fields.items():
        if not (held := field.bits.get(mask)):
            continue
        lowest = (held & -held).bit_length() - 1
        is_whole = held == field.bits.largest
        text = name if is_whole else f"{name}[{bit_range(held.bit_length() - 1, lowest)}]"
        if value is not None:
            written = field.bits.get(value)
            text += f" = {value_words(field, written) if is_whole else written >> lowest}"
        touched.append(text)
    return RegisterAccess(kind, instruction.form.mnemonic.startswith("s_setreg"), touched, value)
