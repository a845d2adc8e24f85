"""Operands that are a plain number or a fixed word."""

import re

from isa_db.codec.operands.base import Operand, Patch, symbol_in
from isa_db.codec.refusal import Refusal, Undecodable, bits_wide
from isa_db.codec.syntax import Argument, Kind
from isa_db.codec.tokens import signed
from isa_db.store.bits import Bits
from isa_db.store.layouts import LayoutField

#: In dwords. With the feature `branch_offset_bug`, a branch over just so many goes wrong.
FAULTY_JUMP = 0x3F


class Integer(Operand):
    """Options: `signed`; `wraps`, for either sign; `width`, if narrower than the field; `hex` or `decimal` printing.

    Without the last two, values up to 64 are printed in decimal. An `optional,quiet` one is not printed when 0.
    """

    def prepare(self) -> None:
        width = int(self.options.get("width", self.bits.width))
        self.bits = Bits.of_mask(self.bits.put((1 << width) - 1))
        self.owned = self.bits.mask
        self.extends = self.name == "LITERAL"
        self.low = -(1 << width - 1) if "signed" in self.options or "wraps" in self.options else 0
        self.high = self.bits.largest >> ("signed" in self.options)

    def encode(self, argument: Argument, word: int) -> Patch:
        if argument.kind is not Kind.INTEGER or argument.modified:
            raise self.mismatch(argument)
        if not self.low <= argument.value <= self.high:
            code = "offset-range" if "OFFSET" in self.name or self.extends else "value-range"
            message = f"expected {self.expects()}, not {argument.text}"
            raise Refusal(code, message, argument.span)
        return self.patch(argument.value)

    def tail(self, word: int) -> list[LayoutField]:
        return [LayoutField("LITERAL", 8 * self.layout.size + 31, 8 * self.layout.size)] if self.extends else []

    def show(self, word: int) -> str:
        value = self.bits.get(word)
        if "signed" in self.options:
            value = signed(value, self.bits.width)
        if "quiet" in self.options and not value:
            return ""
        return str(value) if "decimal" in self.options or ("hex" not in self.options and value <= 64) else hex(value)

    def meaning(self, word: int) -> str:
        return self.show(word) or "0"

    def expects(self) -> str:
        sign = "signed " if "signed" in self.options else "" if self.low else "unsigned "
        noun = "offset" if "OFFSET" in self.name or self.extends else "integer"
        return f"{bits_wide(self.bits.width)} {sign}{noun} ({self.low} to {self.high})"


class Branch(Integer):
    """Dwords from the next instruction, or a label."""

    def prepare(self) -> None:
        self.options = {"wraps": "", "decimal": ""}
        super().prepare()

    def encode(self, argument: Argument, word: int) -> Patch:
        label = argument.kind is Kind.NAME and argument.name not in self.subtarget.registers.named
        if label and argument.name != "off" and not argument.modified:
            return Patch(0, self.owned, argument.text, unresolved=argument)
        patch = super().encode(argument, word)
        if self.is_faulty(argument.value):
            message = f"{self.subtarget.target} gets a jump of exactly {FAULTY_JUMP} dwords wrong"
            help = "Branch to a label: the assembler then adds an s_nop, which makes the jump longer."
            return patch._replace(warning=Refusal("branch-fault", message, argument.span, help=help))
        return patch._replace(echo=str(argument.value)) if argument.value < 0 else patch

    def is_faulty(self, dwords: int) -> bool:
        return dwords == FAULTY_JUMP and self.layout.name == "SOPP" and "branch_offset_bug" in self.subtarget.features

    def distance(self, word: int) -> int:
        """In bytes, from the end of the instruction."""
        return 4 * signed(self.bits.get(word), self.bits.width)

    def meaning(self, word: int) -> str:
        return f"{self.distance(word):+} bytes from the next instruction"

    def expects(self) -> str:
        return f"a label or a 16-bit jump offset in dwords ({self.low} to {self.high})"


class Named(Operand):
    """A name from `table`."""

    def prepare(self) -> None:
        self._table = self.subtarget.table(self.options["table"])
        if "no_comma" in self.options:
            self.separator = " "

    def encode(self, argument: Argument, word: int) -> Patch:
        return self.patch(symbol_in(argument, self._table, self.expects()[2:].strip()))

    def show(self, word: int) -> str:
        if (value := self.bits.get(word)) not in self._table.names:
            raise Undecodable(f"{value} is not {self.expects()} on {self.subtarget.target}")
        return self._table.names[value]

    def expects(self) -> str:
        return "an " + self.options["table"].replace("_", " ")


class Attribute(Operand):
    """attr3.y: six bits of attribute, then two of channel."""

    def encode(self, argument: Argument, word: int) -> Patch:
        found = re.fullmatch(r"attr(\d{1,3})\.([xyzw])", argument.name)
        if argument.kind is not Kind.NAME or argument.modified or not found or int(found[1]) > 32:
            raise self.mismatch(argument)
        return self.patch(int(found[1]) + 64 * "xyzw".index(found[2]))

    def show(self, word: int) -> str:
        channel, number = divmod(self.bits.get(word), 64)
        return f"attr{number}.{'xyzw'[channel]}"

    def expects(self) -> str:
        return "an attribute and channel, attr0.x to attr32.w"


class Off(Operand):
    """The word `off` in place of a register. `value` is what its field then holds."""

    def prepare(self) -> None:
        self.owned = 0  # the value is among the form's fixed bits

    def encode(self, argument: Argument, word: int) -> Patch:
        if argument.kind is not Kind.NAME or argument.name != "off" or argument.modified:
            raise self.mismatch(argument)
        return Patch(0, 0)

    def show(self, word: int) -> str:
        return "off"

    def expects(self) -> str:
        return "off"


class Second(Operand):
    """The `::` of a dual instruction, and the second mnemonic."""

    prefix = separator = " "

    def encode(self, argument: Argument, word: int) -> Patch:
        if argument.kind is not Kind.SECOND:
            message = f"invalid operand for instruction: the first operation ends before {argument.text}"
            raise Refusal("surplus-operand", message, argument.span)
        return Patch(0, 0)

    def show(self, word: int) -> str:
        return f":: {self.options['name']}"

    def expects(self) -> str:
        return ":: and a second operation"
