"""A format's layout on one generation: its fields, and the bits that each operand and modifier lives in."""

from functools import cached_property
from typing import NamedTuple

from isa_db.store.bits import Bits, shared_bits


class LayoutField(NamedTuple):
    #: `_` for reserved bits.
    name: str
    msb: int
    lsb: int

    @property
    def mask(self) -> int:
        return (2 << self.msb) - (1 << self.lsb)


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
    """Whoever makes one, from the spec or from the database, goes on to fill in what the fields do not decide."""

    def __init__(self, name: str, title: str, suffix: str, fields: list[LayoutField]) -> None:
        self.name = name
        self.title = title
        self.suffix = suffix
        #: The lowest first.
        self.fields = fields
        #: In bytes, without a literal or an address list.
        self.size = (fields[-1].msb + 1) // 8
        self.named = {field.name: shared_bits(field.mask) for field in fields if field.name != "_"}
        #: An instruction is in this format if its bits under `select_mask` are among `select_values`.
        self.select_mask = 0
        self.select_values = [0]
        self.opcode = Bits(())
        #: In a dual format, how many of the opcode's low bits are the second operation's.
        self.second_opcode_width = 0
        #: Masks of the fields that tell apart the shapes of one opcode, the most telling first.
        self.deciding: list[int] = []
        #: The widest literal that can follow, in bits.
        self.literal = 0
        #: A 64-bit literal is used only where lit() or lit64() asks for one.
        self.literal_on_request = False

    @cached_property
    def slots(self) -> dict[str, Slot]:
        return {}

    @cached_property
    def modifiers(self) -> dict[str, ModifierSlot]:
        """In the order in which they are written."""
        return {}

    def holds(self, word: int) -> bool:
        return word & self.select_mask in self.select_values
