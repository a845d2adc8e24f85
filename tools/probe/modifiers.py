"""Measures which of its format's modifiers an example takes."""

import functools
import re

from isa_db.codec.registers import tuple_name
from isa_db.store.layouts import Layout, ModifierSlot
from tools import llvm
from tools.probe.examples import Statement, register_of
from tools.probe.operands import Subject
from tools.probe.oracle import Inquiry

# A text that only this modifier takes, and the value that it leaves in the field. Any other is NAME or NAME:1.
_SAMPLES = {
    "offset.signed": ("offset:-4", -4),
    "offset.swizzle": ("offset:swizzle(SWAP,1)", 0x41F),
    "index_key.4": ("index_key:3", 3),
    "omod": ("mul:2", 1),
    "dst_sel": ("dst_sel:BYTE_1", 1),
    "dst_unused": ("dst_unused:UNUSED_SEXT", 1),
    "src0_sel": ("src0_sel:BYTE_1", 1),
    "src1_sel": ("src1_sel:BYTE_1", 1),
    "scope": ("scope:SCOPE_SE", 1),
    "format": ("format:2", 2),
    "th.load": ("th:TH_LOAD_NT", 1),
    "th.store": ("th:TH_STORE_NT", 1),
    "th.either": ("th:TH_ATOMIC_NT_RETURN", 3),
    "th.atomic": ("th:TH_ATOMIC_NT", 2),
}


@functools.cache
def _keyword(text: str) -> str:
    keyword = re.split("[:.]", text)[0]
    return "dpp_ctrl" if re.match("quad_perm|row_(?!mask)", keyword) else "omod" if keyword == "mul" else keyword


@functools.cache
def _keywords(layout: Layout) -> list[str]:
    """In the order of each keyword's last variety."""
    return list(dict.fromkeys(map(_keyword, reversed(layout.modifiers))))[::-1]


def with_modifier(statement: Statement, layout: Layout, text: str) -> Statement:
    order = _keywords(layout)
    others = [modifier for modifier in statement.modifiers if _keyword(modifier) != _keyword(text)]
    return statement._replace(modifiers=tuple(sorted([*others, text], key=lambda m: order.index(_keyword(m)))))


def _making_room(statement: Statement, layout: Layout, name: str) -> Statement:
    """Changes the operands as a modifier requires."""
    if name in ("offen", "idxen", "addr64") and "off" in statement.operands:
        return statement.with_operand(statement.operands.index("off"), "v[0:1]" if name == "addr64" else "v0")
    if name == "tfe" and statement.operands and (data := register_of(statement.operands[0])) and data[0] == "v":
        return statement.with_operand(0, tuple_name("v", data[1], data[2] + 1))
    return statement


def measure_modifiers(subject: Subject) -> Inquiry[list[str]]:
    statement, layout = subject.example.statement, subject.layout
    needed = {_keyword(modifier) for modifier in statement.modifiers}
    sampled, lines = [], []
    for slot in layout.modifiers.values():
        text, value = _SAMPLES.get(slot.name, (_keyword(slot.name) + ":1" * (slot.kind not in ("flag", "ignored")), 1))
        value += int(slot.options.get("bias", "0"), 0)
        if slot.kind not in ("list", "shuffle", "lanes", "dimension") and slot.name != "lds.first":
            sampled.append((slot, value))
            text = "offset:0" if slot.kind == "dropped" else text
            lines.append(str(with_modifier(_making_room(statement, layout, slot.name), layout, text)))
    answers = yield lines
    taken: dict[str, str] = {}
    for (slot, value), answer in zip(sampled, answers, strict=True):
        word, keyword = subject.word_of(answer), _keyword(slot.name)
        fits = word is not None and word & slot.bits.mask == slot.bits.put(value)
        if fits and not subject.changed(answer) & ~slot.bits.mask:
            if slot.name == "th.either" and keyword not in needed and "VDST" in layout.slots:
                continue  # LLVM takes the returning hint without a destination, and the result then lands in v0
            returning = slot.name == "th.either" and keyword in needed
            required = slot.kind == "flag" and keyword in needed
            taken.setdefault(keyword, "+th.returning" if returning else f"+{slot.name}" + ":required" * required)
    if "dst_unused" in taken and "dst_sel" not in taken:
        taken["dst_sel"] = "+dst_sel:only_default"
    if layout.name == "SMEM" and "offset" in taken and "offset" not in needed:
        del taken["offset"]  # that is another shape
    elif layout.name == "SMEM" and "offset" in taken:
        [without] = yield [str(statement.without("offset"))]
        taken["offset"] += "" if "offset:" in getattr(without, "text", "") else ":required"
    for slot in layout.modifiers.values():
        if slot.kind == "list" and slot.name != "op_sel.late" and (found := (yield from _list(subject, slot))):
            late = layout.name == "VOP3" and subject.example.mnemonic.startswith("v_interp")
            taken[slot.name] = found.replace("op_sel", "op_sel.late") if late else found
        elif slot.kind == "shuffle":
            [answer] = yield [str(with_modifier(statement, layout, "row_shl:1"))]
            taken[slot.name] = "+dpp_ctrl" + ":wide" * (subject.word_of(answer) is None)
        elif slot.kind == "lanes":
            taken[slot.name] = "+dpp8"
        elif slot.kind == "dimension":
            taken[slot.name] = "+dim" + ":msaa" * ("MSAA" in str(statement))
    return [taken[keyword] for keyword in _keywords(layout) if keyword in taken]


def _list(subject: Subject, slot: ModifierSlot) -> Inquiry[str | None]:
    statement, layout = subject.example.statement, subject.layout
    [zero] = yield [str(with_modifier(statement, layout, f"{slot.name}:[0,0,0,0]"))]
    if (zero_word := subject.word_of(zero)) is None:
        return None
    lines = [with_modifier(statement, layout, f"{slot.name}:[{'0,' * index}1]") for index in range(4)]
    if slot.name == "op_sel":  # on a 16-bit half, op_sel follows the suffix
        lows = [(index, text) for index, text in enumerate(statement.operands) if text.endswith(".l")]
        highs = [statement.with_operand(index, text[:-1] + "h") for index, text in lows]
        lines += [*highs, *(high._replace(modifiers=line.modifiers) for high in highs for line in lines[:4])]
    entries: list[str] = []
    for answer in (yield [str(line) for line in lines]):
        word = subject.word_of(answer)
        printed = isinstance(answer, llvm.Encoded) and re.search(rf" {slot.name}:\[(.*?)\]", answer.text)
        if word is not None and printed:
            values = printed[1].split(",")
            entries += ["-"] * (len(values) - len(entries))
            if values.count("1") == 1 and word != zero_word and entries[values.index("1")] == "-":
                entries[values.index("1")] = _bit_names(layout, word ^ zero_word)
    ones = ",ones" * (zero_word != subject.example.word)
    return f"+{slot.name}:bits={'/'.join(entries) or '-'}{ones}"


def _bit_names(layout: Layout, mask: int) -> str:
    return "+".join(
        f"{field.name}.{bit - field.lsb}" if field.msb > field.lsb else field.name
        for field in layout.fields
        for bit in range(field.lsb, field.msb + 1)
        if mask >> bit & 1
    )
