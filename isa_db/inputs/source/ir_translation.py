"""Writes an ALU instruction of Machine IR as assembly for one target.

Machine IR lists every field as an operand, in a fixed order: the value that DPP keeps, each source after the bits of
its modifiers, then clamp and the like, and last the controls of DPP or SDWA. The target's form says how many there are.
"""

import math
import re
import struct
from collections.abc import Iterator
from contextlib import suppress

from isa_db.codec.equivalence import equivalence_classes
from isa_db.codec.forms import Form
from isa_db.codec.refusal import Undecodable
from isa_db.codec.subtarget import Subtarget, load_subtarget
from isa_db.inputs.source.machine_ir import MachineInstruction

#: The bits of a source's modifiers. In packed math the first two negate the low and the high half.
_NEG, _ABS, _OP_SEL, _OP_SEL_HI, _SEXT = 1, 2, 4, 8, 16
_LARGEST_INLINE = 64
#: Modifiers that follow the sources as operands of their own, in their order.
_AFTER_SOURCES = ("clamp", "omod", "byte_sel", "bitop3", "cbsz", "abid", "blgp")
_CONTROLS = {
    "dpp": ("dpp_ctrl", "row_mask", "bank_mask", "bound_ctrl"),
    "sdwa": ("dst_sel", "dst_unused", "src0_sel", "src1_sel"),
}
#: LLVM keeps one name for all generations. Each pattern leads to a target's own, the first that it has.
_NAMES = [
    (r"^v_(add|sub|subrev)_co_u32", (r"\g<0>", r"v_\1_i32", r"v_\1_u32")),
    (r"^v_(add|sub)[cb](rev)?_u32", (r"\g<0>", r"v_\1\2_co_ci_u32")),
    (r"^v_(addc|subb|subbrev)_u32", (r"v_\1_co_u32",)),
    (r"^v_(add|sub|subrev)_([iu]\d\d)", (r"\g<0>", r"v_\1_nc_\2")),
]
#: Their last source is the result itself, which assembly does not repeat.
_ACCUMULATES = re.compile(r"v_(?:pk_)?f?mac_|v_dot\dc_")


def _names(instruction: MachineInstruction) -> list[str]:
    """The likeliest first. The opcode of a memory instruction ends with its way of addressing."""
    name, words = instruction.name, instruction.name.split("_")
    renamed = [re.sub(pattern, it, name) for pattern, others in _NAMES if re.match(pattern, name) for it in others]
    is_memory = words[0] not in ("v", "si") and (words[0] != "s" or "load" in name or "store" in name)
    return renamed or ["_".join(words[:end]) for end in range(len(words), 0 if is_memory else len(words) - 1, -1)]


def _subtargets(own: Subtarget) -> Iterator[Subtarget]:
    """What the target lacks is written as another has it, for the assembler to refuse with the cause."""
    yield own
    yield from (load_subtarget(target, None, None) for target in equivalence_classes())


def find_form(instruction: MachineInstruction, own: Subtarget) -> tuple[str, Form] | None:
    """The mnemonic to write, and a form of it. None for what only the compiler knows."""
    suffix = "".join(f"_{word}" for word in instruction.variant if word in ("e32", "e64", "dpp", "sdwa"))
    for subtarget in _subtargets(own):
        for name in _names(instruction):
            if form := next((it for it in subtarget.named[name] if not suffix or it.layout.suffix == suffix), None):
                return name + suffix * (len(subtarget.named[name]) > 1), form
    return None


def _shown(form: Form, name: str, value: int) -> str:
    """A modifier's text. Raises Undecodable if no GPU gives the value a meaning."""
    value = 1 if value == -1 and name in ("bound_ctrl", "clamp") else value  # older releases print true so
    for subtarget in _subtargets(form.subtarget):
        for other in [form] if subtarget is form.subtarget else subtarget.named["v_mov_b32"]:
            for modifier in other.syntax.modifiers:
                if modifier.name == name and 0 <= value < 1 << modifier.bits.width:
                    with suppress(Undecodable):
                        return modifier.show(modifier.bits.put(value))
    raise Undecodable(f"{value} is no value of {name}")


def _split_sources(
    operands: list[str | int], count: int, name: str
) -> tuple[list[tuple[int, str | int]], list[str | int]]:
    """Each source with the bits of its modifiers, and what follows them."""
    # Only the sources that can be floats have modifiers in these two.
    modified = 2 if name.startswith("v_cndmask") else 1 if "_class_" in name and len(operands) == 3 else count
    marks = operands[: 2 * modified : 2]
    is_plain_with_clamp = count == 1 and len(operands) == 3 and isinstance(operands[1], int)
    if len(operands) < count + modified or is_plain_with_clamp or not all(isinstance(it, int) for it in marks):
        modified, marks = 0, []
    sources = [*operands[1 : 2 * modified : 2], *operands[2 * modified : modified + count]]
    return list(zip([*map(int, marks), *[0] * count], sources, strict=False)), operands[modified + count :]


def _operand_text(operand: str | int, mnemonic: str) -> str:
    """Machine IR has a double as all its 64 bits, where assembly would take them for a literal."""
    if isinstance(operand, str) or abs(operand) <= _LARGEST_INLINE:
        return str(operand)
    if "_f64" in mnemonic and abs(operand) >> 32 and not operand % (1 << 32):
        [double] = struct.unpack("<d", struct.pack("<Q", operand % (1 << 64)))
        return repr(double) if math.isfinite(double) else hex(operand % (1 << 64) >> 32)
    return hex(operand)


def _source_text(bits: int, source: str | int, form: Form) -> str:
    text = _operand_text(source, form.mnemonic)
    if any(modifier.name == "neg_lo" for modifier in form.syntax.modifiers):
        return text
    # Older releases have one bit for sext and neg.
    if bits & _SEXT or (bits & _NEG and form.layout.suffix == "_sdwa" and "_f" not in form.mnemonic[-4:]):
        return f"sext({text})"
    text = f"|{text}|" if bits & _ABS else text
    return text if not bits & _NEG else f"neg({text})" if text[0] in "-0123456789" else f"-{text}"


def _lists(marks: list[int], form: Form) -> dict[str, str]:
    """The modifiers that have a bit for each source."""
    names, lists = {modifier.name for modifier in form.syntax.modifiers}, {}
    bits = {"op_sel": _OP_SEL, "op_sel_hi": _OP_SEL_HI, "neg_lo": _NEG, "neg_hi": _ABS}
    for name in names & bits.keys():
        values = [bool(mark & bits[name]) for mark in marks]
        if "op_sel_hi" not in names:
            values.append(bool(marks[0] & _OP_SEL_HI))  # the result's half
        if any(values) or name == "op_sel_hi":
            lists[name] = f"{name}:[{','.join(str(int(value)) for value in values)}]"
    return lists


def translate(instruction: MachineInstruction, mnemonic: str, form: Form, wave: int | None) -> str | None:
    """None unless it is an ALU instruction whose every operand is understood. Raises Undecodable for a bad field."""
    results = [it for it in instruction.results if it is not None]
    operands = [it for it in instruction.operands if it is not None]
    is_whole = len(results) + len(operands) == len(instruction.results) + len(instruction.operands)
    if not is_whole or not form.layout.name.startswith(("VOP", "SOP")) or form.layout.name.startswith("VOPD"):
        return None
    modifiers = [modifier.name for modifier in form.syntax.modifiers]
    controls = [name for word in instruction.variant for name in _CONTROLS.get(word, ()) if name in modifiers]
    if len(operands) < len(controls):
        return None
    values = dict(zip(controls, operands[len(operands) - len(controls) :], strict=True))
    operands = operands[: len(operands) - len(controls)]
    if (
        "dpp" in instruction.variant
        and results
        and not mnemonic.startswith("v_cmp")
        and not _ACCUMULATES.match(mnemonic)
    ):
        operands = operands[1:]  # what the lanes that are not written keep
    last: list[str] = []
    if form.layout.name.startswith(("VOP2", "VOPC")):  # these encodings have no room for a lane mask, and use VCC
        masks = [it for it in (*instruction.implicit_results, *instruction.implicit_operands) if it and "vcc" in it]
        mask = ["vcc_lo" if wave == 32 else masks[0]] if masks else []
        results += mask * any(it in masks for it in instruction.implicit_results)
        last = mask * any(it in masks for it in instruction.implicit_operands)
    count = len(form.syntax.operands) - len(results) - len(last)
    if form.layout.name.startswith("SOP"):
        return _scalar_text(mnemonic, results, operands, count)
    accumulates = bool(_ACCUMULATES.match(mnemonic))
    if accumulates and "dpp" in instruction.variant and "e64" not in instruction.variant:
        operands, accumulates = operands[:-1], False
    sources, rest = _split_sources(operands, count + accumulates, mnemonic)
    numbers = [it for it in rest if isinstance(it, int)]
    names = [name for name in _AFTER_SOURCES if name in modifiers]
    if len(sources) < count or (any(numbers[len(names) :]) and "op_sel_hi" not in modifiers):
        return None
    values |= {name: value for name, value in zip(names, numbers, strict=False) if value}
    texts = {name: _shown(form, name, value) for name, value in values.items() if isinstance(value, int)}
    uses_halves = any(str(it).endswith((".l", ".h")) for it in (*results, *operands))
    texts |= {} if uses_halves or not count else _lists([bits for bits, _ in sources[:count]], form)
    listed = ", ".join([*results, *(_source_text(bits, source, form) for bits, source in sources[:count]), *last])
    return " ".join(filter(None, [mnemonic, listed, *(texts.get(name, "").strip() for name in modifiers)]))


def _scalar_text(mnemonic: str, results: list[str], operands: list[str | int], count: int) -> str:
    if len(operands) > count and results and results[0] in operands:
        operands.remove(results[0])  # the result is read too, as by s_addk_i32
    if mnemonic.startswith("s_setreg"):
        operands.reverse()
    listed = [*results, *(_operand_text(it, mnemonic) for it in operands)]
    return f"{mnemonic} {', '.join(listed)}".strip()
