"""Formats, as each generation lays them out."""

import functools
import json
from collections import defaultdict

from isa_db.store.bits import Bits
from isa_db.store.database import query
from isa_db.store.layouts import Layout, LayoutField, ModifierSlot, Slot

_OF_LAYOUT = "WHERE generation = ? AND format = ?"


@functools.cache
def layout_of(generation: str, format: str) -> Layout:
    key = generation, format
    sql = f"SELECT title, suffix, literal, literal_on_request, second_opcode_width, masks FROM layout {_OF_LAYOUT}"
    [(title, suffix, literal, on_request, second_opcode_width, masks)] = query(sql, *key)
    fields = query(f"SELECT name, msb, lsb FROM field {_OF_LAYOUT} ORDER BY lsb", *key)
    layout = Layout(format, title, suffix, list(map(LayoutField._make, fields)))
    layout.select_mask, layout.select_values, opcode, layout.deciding = json.loads(masks)
    layout.opcode, layout.second_opcode_width = Bits(opcode), second_opcode_width
    layout.literal, layout.literal_on_request = literal, bool(on_request)
    _add_slots(layout, key)
    return layout


def _add_slots(layout: Layout, key: tuple[str, str]) -> None:
    masks: dict[str, dict[str, list[int]]] = defaultdict(dict)
    for slot, purpose, msb, lsb in query(
        f"SELECT slot, purpose, msb, lsb FROM slot_bits {_OF_LAYOUT} ORDER BY slot, position", *key
    ):
        masks[slot].setdefault(purpose, []).append((2 << msb) - (1 << lsb))
    for name, role, scale, kind, options in query(
        f"SELECT name, role, scale, kind, options FROM slot {_OF_LAYOUT} ORDER BY position", *key
    ):
        bits = Bits(masks[name].pop("value", ()))
        if kind:
            layout.modifiers[name] = ModifierSlot(name, kind, bits, json.loads(options) if options else {})
        else:
            layout.slots[name] = Slot(name, role, bits, {key: Bits(runs) for key, runs in masks[name].items()}, scale)


@functools.cache
def layouts_of(generation: str) -> list[Layout]:
    """The most specific first, since the ENCODING of one format can begin with another's."""
    names = query("SELECT format FROM layout WHERE generation = ? ORDER BY format", generation)
    return sorted((layout_of(generation, name) for (name,) in names), key=lambda it: -it.select_mask.bit_count())


def format_suffixes() -> dict[str, str]:
    return dict(query("SELECT DISTINCT format, suffix FROM layout"))


@functools.cache
def modifier_kinds() -> list[tuple[str, str]]:
    """The name and kind of every modifier of any layout."""
    return query("SELECT DISTINCT name, kind FROM slot WHERE role = 'modifier'")
