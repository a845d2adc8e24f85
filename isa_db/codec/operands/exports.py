"""The sources of an export."""

from isa_db.codec.operands.base import NO_BITS, Operand, Patch
from isa_db.codec.refusal import Refusal
from isa_db.codec.registers import VGPR
from isa_db.codec.syntax import Argument, Kind


class ExportSource(Operand):
    """A VGPR and its enable bit, or `off`. With `compr` two halves share a VGPR, which is written twice."""

    def prepare(self) -> None:
        companions = self.slot.companions
        self._enable, self._packed = companions["enable"], companions["packed"]
        self._packed_enable = companions.get("packed_enable", NO_BITS)
        self._compressed = self.field("COMPR").mask
        self.owned |= self._enable.mask
        self.depends = self._compressed | self._packed.mask | self._enable.mask

    def encode(self, argument: Argument, word: int) -> Patch:
        if argument.kind is Kind.NAME and argument.name == "off" and not argument.modified:
            return Patch(0, 0)
        register = self.subtarget.registers.resolve(argument)
        if not register or register[1:] != (1, "v", "") or argument.modified:
            raise self.mismatch(argument)
        index = register.code - VGPR
        if not word & self._compressed:
            return Patch(self.bits.put(index) | self._enable.mask, 0)
        if self._packed_enable.mask:
            return Patch(self._packed.put(index) | self._packed_enable.mask, 0)
        if argument.text.lower() != (first := self.show(word)):
            message = f"with compr, each pair of sources is one register: expected {first} again"
            raise Refusal("export-pair", message, argument.span, replacements=[first])
        return Patch(0, 0)

    def index(self, word: int) -> int | None:
        """The VGPR's number; None for `off`."""
        bits = self._packed if word & self._compressed else self.bits
        return bits.get(word) if word & self._enable.mask else None

    def show(self, word: int) -> str:
        return "off" if (index := self.index(word)) is None else f"v{index}"

    def expects(self) -> str:
        return "one 32-bit VGPR or off"
