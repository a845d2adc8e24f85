"""The general kinds of modifier: flags, numbers, names and lists of bits."""

from isa_db.codec.operands.base import Modifier, Patch, at_most, integer_in, symbol_in, undefined
from isa_db.codec.refusal import Refusal, Undecodable, bits_wide, either
from isa_db.codec.syntax import Argument, Kind
from isa_db.codec.tokens import signed


class Flag(Modifier):
    """`glc` sets its bit, and `noglc` says that it is clear."""

    def prepare(self) -> None:
        self.keywords = (self.name,) if self.required else (self.name, f"no{self.name}")
        if self.required:
            self.marker = (self.owned, self.owned)

    def encode(self, argument: Argument, word: int) -> Patch:
        if argument.kind is not Kind.NAME or argument.modified:
            raise Refusal("modifier-value", f"{self.name} takes no value", argument.span, replacements=[self.name])
        return self.patch(argument.name == self.name)

    def show(self, word: int) -> str:
        return self.name if word & self.owned else ""

    def meaning(self, word: int) -> str:
        return self.show(word) or "off"

    def expects(self) -> str:
        return self.name


class Number(Modifier):
    """Options: `signed`, `max`, `default`, `bias` (the field's value for 0), and for printing `always`, `hex` and
    `small` (decimal up to 10)."""

    def prepare(self) -> None:
        self._signed = "signed" in self.options
        self._bias = int(self.options.get("bias", "0"), 0)
        self._usual = int(self.options.get("default", 0))
        self.low = -(1 << self.bits.width - 1) if self._signed else 0
        self.high = int(self.options.get("max", self.bits.largest >> self._signed))
        self.default = self.bits.put(self._usual + self._bias)
        if self.name == "offset" and "SADDR" in self.layout.named:
            self.keywords = ("offset", "inst_offset")

    def encode(self, argument: Argument, word: int) -> Patch:
        given = self.given(argument)
        if given.kind in (Kind.NAME, Kind.UNRESOLVED):
            raise undefined(given)
        if given.kind is not Kind.INTEGER or given.modified or not self.low <= given.value <= self.high:
            offset = self.name.startswith("offset")
            sign = f"{'signed' if self._signed else 'unsigned'} {'offset' if offset else self.name}"
            message = f"expected {bits_wide(self.high.bit_length() + self._signed)} {sign}"
            message += f": {given.text} is outside {self.low} to {self.high}"
            raise Refusal("offset-range" if offset else "value-range", message, argument.span)
        return self.patch(given.value + self._bias)

    def value(self, word: int) -> int:
        value = self.bits.get(word) - self._bias
        return signed(value, self.bits.width) if self._signed else value

    def meaning(self, word: int) -> str:
        value = self.value(word)
        return hex(value) if "hex" in self.options or ("small" in self.options and value > 10) else str(value)

    def show(self, word: int) -> str:
        shown = "always" in self.options or self.value(word) != self._usual
        return f"{self.name}:{self.meaning(word)}" if shown else ""

    def expects(self) -> str:
        return f"{self.name}:{self.low} to {self.name}:{self.high}"


class ZeroOnly(Modifier):
    """A number that other generations have bits for. Here it can only be 0."""

    def encode(self, argument: Argument, word: int) -> Patch:
        given = self.given(argument)
        if given.kind is not Kind.INTEGER or given.value:
            raise self.no_field(argument)
        return Patch(0, 0)

    def no_field(self, argument: Argument) -> Refusal:
        message = f"{self.name} modifier is not supported on this GPU: {self.layout.name} has no field for it"
        return Refusal("modifier-unavailable", message, argument.span, replacements=[""])

    def show(self, word: int) -> str:
        return ""

    def expects(self) -> str:
        return f"{self.name}:0"


class Ignored(ZeroOnly):
    """A flag that LLVM takes and then drops, since the format has no bit for it. It is refused."""

    def encode(self, argument: Argument, word: int) -> Patch:
        raise self.no_field(argument)

    def expects(self) -> str:
        return f"no {self.name}, which has no bit here"


class Choice(Modifier):
    """A name from `table` or, without `names_only`, its number. Also `default`, `only_default` and `always`."""

    def prepare(self) -> None:
        self.table = self.subtarget.table(self.options["table"])
        self.default = self.bits.put(int(self.options.get("default", 0)))

    def encode(self, argument: Argument, word: int) -> Patch:
        given = self.given(argument)
        if given.kind is Kind.INTEGER and "names_only" not in self.options:
            return self.patch(integer_in(given, 0, max(self.table.names), self.name))
        patch = self.patch(symbol_in(given, self.table, f"{self.name} value"))
        if "only_default" in self.options and patch.bits != self.default:
            message = f"invalid operand for instruction: this instruction takes only {self.show(self.default)}"
            raise Refusal("modifier-value", message, argument.span, replacements=[self.show(self.default)])
        return patch

    def meaning(self, word: int) -> str:
        if (value := self.bits.get(word)) not in self.table.names:
            raise Undecodable(f"{value} is no value of {self.name}")
        return self.table.names[value]

    def show(self, word: int) -> str:
        shown = "always" in self.options or word & self.owned != self.default
        return f"{self.name}:{self.meaning(word)}" if shown else ""

    def expects(self) -> str:
        return either([f"{self.name}:{name}" for name in self.table.printed])


class BitList(Modifier):
    """op_sel:[0,1,0]. `bits` places each entry, with - for one that must be 0. With `ones` they default to 1."""

    def prepare(self) -> None:
        self._entries = [self.field(expression).mask for expression in self.options["bits"].split("/")]
        self.owned = sum(set(self._entries))
        self.default = self.owned if "ones" in self.options else 0

    def encode(self, argument: Argument, word: int) -> Patch:
        given = self.given(argument)
        if given.kind is not Kind.LIST:
            raise self.mismatch(argument)
        if not given.items:
            message = f"invalid {self.name} value: expected {self.expects()}"
            raise Refusal("modifier-value", message, (given.core[1] - 1, given.core[1]))
        at_most(4, given.items, f"on any instruction, {self.name}")
        bits = 0
        for index, (item, mask) in enumerate(zip(given.items, [*self._entries, 0, 0, 0], strict=False)):
            if integer_in(item, 0, 1, f"{self.name} value"):
                if not mask:
                    message = f"invalid {self.name} operand: entry {index + 1} has no bit in this instruction"
                    raise Refusal("modifier-value", message, argument.span, help=f"It takes {self.expects()}.")
                bits |= mask
        return Patch(bits, self.owned)

    def meaning(self, word: int) -> str:
        return f"{self.name}:[{','.join('1' if word & mask else '0' for mask in self._entries)}]"

    def show(self, word: int) -> str:
        return self.meaning(word) if "always" in self.options or word & self.owned != self.default else ""

    def expects(self) -> str:
        return f"{self.name}:[{','.join('0|1' if mask else '0' for mask in self._entries)}]"


class OutputScale(Modifier):
    _TEXTS = ("", "mul:2", "mul:4", "div:2")

    def prepare(self) -> None:
        self.keywords = ("mul", "div")

    def encode(self, argument: Argument, word: int) -> Patch:
        given = self.given(argument)
        text = "" if given.value == 1 else f"{argument.name}:{given.value}"
        if given.kind is not Kind.INTEGER or given.modified or text not in self._TEXTS:
            raise self.mismatch(argument)
        return self.patch(self._TEXTS.index(text))

    def show(self, word: int) -> str:
        return self._TEXTS[self.bits.get(word)]

    def meaning(self, word: int) -> str:
        return self.show(word) or "none"

    def expects(self) -> str:
        return either(self._TEXTS[1:])
