"""Formats, as each generation lays them out."""

import functools
import json
from collections import defaultdict
from typing import Any

from isa_db.store.bits import Bits, shared_bits
from isa_db.store.database import query
from isa_db.store.layouts import Layout, LayoutField, ModifierSlot, Slot

_OF_LAYOUT = "WHERE generation = ? AND format = ?"


class _StoredLayout(Layout):
    """Reads its slots when they are first needed: a decoder looks at every layout, but uses few."""

    key: tuple[str, str]

    def _rows(self) -> list[tuple[Any, ...]]:
        return query(f"SELECT name, role, scale, kind, options FROM slot {_OF_LAYOUT} ORDER BY position", *self.key)

    @functools.cached_property
    def _masks(self) -> dict[str, dict[str, list[int]]]:
        """By slot and purpose."""
        masks: dict[str, dict[str, list[int]]] = defaultdict(dict)
        sql = f"SELECT slot, purpose, msb, lsb FROM slot_bits {_OF_LAYOUT} ORDER BY slot, position"
        for slot, purpose, msb, lsb in query(sql, *self.key):
            masks[slot].setdefault(purpose, []).append((2 << msb) - (1 << lsb))
        return masks

    @functools.cached_property
    def slots(self) -> dict[str, Slot]:
        slots = {}
        for name, role, scale, kind, _ in self._rows():
            if not kind:
                bits = {purpose: shared_bits(*masks) for purpose, masks in self._masks[name].items()}
                slots[name] = Slot(name, role, bits.pop("value"), bits, scale)
        return slots

    @functools.cached_property
    def modifiers(self) -> dict[str, ModifierSlot]:
        return {
            name: ModifierSlot(
                name, kind, shared_bits(*self._masks[name].get("value", ())), json.loads(options or "{}")
            )
            for name, _, _, kind, options in self._rows()
            if kind
        }


@functools.cache
def layout_of(generation: str, format: str) -> Layout:
    key = generation, format
    sql = f"SELECT title, suffix, literal, literal_on_request, second_opcode_width, masks FROM layout {_OF_LAYOUT}"
    [(title, suffix, literal, on_request, second_opcode_width, masks)] = query(sql, *key)
    fields = query(f"SELECT name, msb, lsb FROM field {_OF_LAYOUT} ORDER BY lsb", *key)
    layout = _StoredLayout(format, title, suffix, list(map(LayoutField._make, fields)))
    layout.key = key
    layout.select_mask, layout.select_values, opcode, layout.deciding = json.loads(masks)
    layout.opcode, layout.second_opcode_width = Bits(opcode), second_opcode_width
    layout.literal, layout.literal_on_request = literal, bool(on_request)
    return layout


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


def modifier_formats() -> list[tuple[str, str]]:
    """Each modifier's name with each format that has it."""
    return query("SELECT DISTINCT name, format FROM slot WHERE role = 'modifier' ORDER BY format")
