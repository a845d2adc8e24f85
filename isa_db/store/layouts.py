"""A format's layout on one generation: its fields, and the bits that each operand and modifier lives in."""

import json
from typing import Any, NamedTuple

from isa_db.store.bits import Bits


class LayoutField(NamedTuple):
    #: `_` for reserved bits.
    name: str
    msb: int
    lsb: int


class Slot(NamedTuple):
    """A place for an operand. Companions are further bits that belong to it, such as `neg` and `abs`."""

    name: str
    role: str
    bits: Bits
    companions: dict[str, Bits]
    #: The field holds the register number divided by this.
    scale: int


class ModifierSlot(NamedTuple):
    #: The keyword, and after a dot which variety of it.
    name: str
    kind: str
    bits: Bits
    options: dict[str, str]


class Layout:
    def __init__(self, definition: dict[str, Any]) -> None:
        self.definition = definition
        self.name: str = definition["name"]
        self.title: str = definition["title"]
        self.suffix: str = definition["suffix"]
        #: In bytes, without a literal or an address list.
        self.size: int = definition["size"]
        self.fields = [LayoutField(*field) for field in definition["fields"]]
        self.named = {field.name: Bits(((1 << field.msb - field.lsb + 1) - 1 << field.lsb,)) for field in self.fields}
        self.named.pop("_", None)
        #: An instruction is in this format if its bits under `select_mask` are among `select_values`.
        self.select_mask: int = definition["select_mask"]
        self.select_values: list[int] = definition["select_values"]
        self.opcode = Bits(definition["opcode"])
        #: Masks of the fields that tell apart the shapes of one opcode, the most telling first.
        self.deciding: list[int] = definition.get("deciding", [])
        #: The widest literal that can follow, in bits.
        self.literal: int = definition["literal"]
        #: A 64-bit literal is used only where lit() or lit64() asks for one.
        self.literal_on_request: bool = definition.get("literal_on_request", False)
        self.slots = {
            name: Slot(name, role, Bits(bits), {key: Bits(masks) for key, masks in companions.items()}, scale)
            for name, role, bits, companions, scale in definition["slots"]
        }
        if self.literal:
            self.slots["LITERAL"] = Slot("LITERAL", "immediate", Bits((0xFFFFFFFF << 8 * self.size,)), {}, 1)
        #: In the order in which they are written.
        self.modifiers = {
            name: ModifierSlot(name, kind, Bits(bits), options) for name, kind, bits, options in definition["modifiers"]
        }

    @classmethod
    def from_json(cls, text: str) -> "Layout":
        return cls(json.loads(text))

    def holds(self, word: int) -> bool:
        return word & self.select_mask in self.select_values
