"""One target's whole instruction set as plain data, for emulators and translators. docs/export.md describes it."""

from typing import Any

from isa_db.codec.forms import Form
from isa_db.codec.numbers import INLINE_INTEGERS
from isa_db.codec.operands.base import Operand
from isa_db.codec.operands.images import ImageAddress, ImageData
from isa_db.codec.operands.values import RegisterOrConstant, Sized
from isa_db.codec.operation import operation_of, switch_masks
from isa_db.codec.registers import VGPR
from isa_db.codec.subtarget import Subtarget
from isa_db.store.bits import Bits
from isa_db.store.layouts import Layout
from isa_db.store.operations import Operation
from isa_db.store.queries.operations import operation_variants

#: Goes up when a key is dropped or changes its meaning.
VERSION = 1

Json = dict[str, Any]


def instruction_set(subtarget: Subtarget) -> Json:
    forms = _decoded_forms(subtarget)
    mnemonics = sorted({name for form in forms for name in (form.mnemonic, form.partner) if name})
    layouts = {form.layout.name: form.layout for form in forms}
    places = {operand: _place(operand) for operand in {it for form in forms for it in form.syntax.operands}}
    growth = {operand: _growth(operand) for operand in places if operand.extends}
    return {
        "version": VERSION,
        "target": subtarget.target,
        "generation": subtarget.generation,
        "wave": subtarget.wave,
        "true16": subtarget.true16,
        "codes": _codes(subtarget),
        "formats": {name: _format(layout) for name, layout in sorted(layouts.items())},
        "opcodes": [_opcode(form, places, growth) for form in forms],
        "operations": {
            name: list(map(_operation, operation_variants(name, subtarget.generation).values())) for name in mnemonics
        },
    }


def _decoded_forms(subtarget: Subtarget) -> list[Form]:
    """In the order in which to try them: the most specific format first, and a form that always has a literal first."""
    distinct: dict[object, Form] = {}
    for form in subtarget.all_forms():  # a form for true16 comes before the one that it replaces
        if not form.spelling_only:
            slots = tuple((operand.name, operand.kind == "off") for operand in form.syntax.operands)
            distinct.setdefault((form.layout.name, form.fixed, form.syntax.marker, slots), form)
    return sorted(
        distinct.values(),
        key=lambda it: (-it.layout.select_mask.bit_count(), it.layout.name, it.opcode, -it.syntax.size(0)),
    )


def _runs(bits: Bits) -> list[list[int]]:
    return [[mask.bit_length() - 1, (mask & -mask).bit_length() - 1] for mask in bits.masks]


def _codes(subtarget: Subtarget) -> Json:
    registers = subtarget.registers
    constants = INLINE_INTEGERS | {code: float(text) for text, code in subtarget.table("float_constants").pairs}
    return {
        "files": {name: {"code": bank.first_code, "count": bank.size} for name, bank in registers.banks.items()},
        "registers": {name: {"code": it.code, "count": it.width} for name, it in registers.named.items()},
        "constants": [{"code": code, "value": value} for code, value in sorted(constants.items())],
    }


def _format(layout: Layout) -> Json:
    fields = [field._asdict() for field in layout.fields if field.name != "_"]
    return {"title": layout.title, "size": layout.size, "opcode": _runs(layout.opcode), "fields": fields}


def _opcode(form: Form, places: dict[Operand, Json], growth: dict[Operand, list[Json]]) -> Json:
    layout, syntax = form.layout, form.syntax
    matches = {value & ~layout.opcode.mask | layout.opcode.put(form.opcode) for value in layout.select_values}
    operands: list[list[Json]] = [[]]
    definitions = operation_of(form, 0).definitions
    for operand in syntax.operands:
        if operand.kind == "second":
            operands.append([])
        else:
            name = definitions[operand].name
            operands[-1].append({"name": name[:-1] if form.partner else name} | places[operand])
    return {
        "mnemonic": form.mnemonic,
        "printed": form.name,
        "format": layout.name,
        "opcode": form.opcode,
        "mask": hex(layout.select_mask | layout.opcode.mask),
        "matches": [hex(value) for value in sorted(matches)],
        "fixed_mask": hex(form.fixed_mask | syntax.marker_mask),
        "fixed": hex(form.fixed | syntax.marker),
        "size": syntax.size(0),
        "longer": [rule for operand in syntax.operands for rule in growth.get(operand, ())],
        "operands": operands[0],
        "modifiers": {modifier.name: _runs(modifier.bits) for modifier in syntax.modifiers},
        "switches": {name: hex(mask) for name, mask in switch_masks(form).items()},
    } | ({"partner": form.partner, "partner_operands": operands[1]} if form.partner else {})


def _place(operand: Operand) -> Json:
    """Where an operand is in the bits, and what they can stand for."""
    if not isinstance(operand, RegisterOrConstant):
        return {"kind": operand.kind, "bits": _runs(operand.bits)}
    bits = operand.bits
    # A slot has the companions of every operand that it can hold.
    used = {"scalar", "not_vcc", "opposite", "more", *operand.signs}
    used |= {"high"} if "half" in operand.options else set()
    used |= {"acc"} if {"v", "a"} <= operand.families else set()
    takes = {"s" if family not in ("v", "a", "lds") else family for family in operand.families}
    takes |= {"inline"} if operand.takes_inline else set()
    takes |= {"literal"} if operand.extends and "literal" in operand.options else set()
    return {
        "kind": "code",
        "bits": _runs(bits),
        "scale": operand.slot.scale,
        "base": operand.code(bits.put(VGPR)) - VGPR if bits.largest >= VGPR else operand.code(0) // VGPR * VGPR,
        "count": None if isinstance(operand, Sized | ImageData | ImageAddress) else operand.width,
        "takes": sorted(takes),
        "companions": {name: _runs(it) for name, it in operand.slot.companions.items() if name in used},
    }


def _growth(operand: Operand) -> list[Json]:
    """The values of a field that put a literal or an address list after the instruction."""
    if operand.tail(0):
        return []  # it is always there, and so is in the size
    field = operand.field("NSA") if isinstance(operand, ImageAddress) else operand.bits
    words = map(field.put, range(field.largest + 1))
    return [{"mask": hex(field.mask), "match": hex(it), "size": operand.sizes[it]} for it in words if operand.tail(it)]


def _operation(operation: Operation) -> Json:
    shown = ("name", "access", "type", "partial", "half", "indexed")
    return {
        "switches": sorted(operation.switches),
        "operands": [{key: getattr(operand, key) for key in shown} for operand in operation.operands],
        "reads": list(operation.reads),
        "writes": list(operation.writes),
        "flow": operation.flow,
        "unit": operation.unit,
        "memory": operation.memory,
        "action": operation.action,
        "counters": list(operation.counters),
    }
