"""16-bit immediates that pack named sub-fields: wait counters, hardware registers, messages and the like."""

from isa_db.codec.operands.base import NameTable, Operand, Part, Patch, at_most, integer_in, symbol_in
from isa_db.codec.refusal import Refusal, either
from isa_db.codec.syntax import Argument, Kind
from isa_db.codec.tokens import Tokens
from isa_db.store.bits import Bits


class Packed(Operand):
    """Written symbolically or as a plain number. The sub-fields are in the symbol table `topic`."""

    topic: str
    #: The lowest plain number that it takes.
    lowest = 0

    def prepare(self) -> None:
        pairs = self.subtarget.table(self.topic).pairs
        self.fields = {name: Bits.of_mask(self.bits.put(mask)) for name, mask in pairs}
        self.known = sum(bits.mask for bits in self.fields.values())

    def encode(self, argument: Argument, word: int) -> Patch:
        if self.greedy and argument.items[0].kind is not Kind.CALL:
            argument, *surplus = argument.items
            if surplus:
                raise self.mismatch(surplus[0], "surplus-operand")
        if argument.kind is Kind.INTEGER:
            return self.patch(integer_in(argument, self.lowest, self.bits.largest, "immediate"))
        if argument.modified or (self.greedy and argument.kind is not Kind.LIST) or argument.kind is Kind.UNRESOLVED:
            raise self.mismatch(argument)
        return Patch(self.pack(argument), self.owned)

    def pack(self, argument: Argument) -> int:
        """The bits of its symbolic spelling, for the kinds that have one."""
        raise self.mismatch(argument)

    def call_items(self, argument: Argument, name: str, counts: tuple[int, ...]) -> list[Argument]:
        if argument.kind is Kind.CALL and argument.name == name:
            at_most(max(counts), argument.items, f"{name}()", "operand-kind")
        if argument.kind is not Kind.CALL or argument.name != name or len(argument.items) not in counts:
            raise self.mismatch(argument)
        return list(argument.items)

    def part_meaning(self, name: str, word: int) -> str:
        return str(self.fields[name].get(word))

    def parts(self, word: int) -> list[Part]:
        return [Part(name, bits, self.part_meaning(name, word)) for name, bits in self.fields.items()]


class Calls(Packed):
    """A run of name(value), in any order."""

    greedy = True
    lowest = -0x8000
    may_repeat = True
    #: What may stand between two calls, and whether a comma may follow the last.
    separators: tuple[str, ...] = (",", "&", "")
    may_end_in_comma = False

    def check_separators(self, line: str, arguments: list[Argument]) -> None:
        """The parser takes any separator after any call, and LLVM does not."""
        for call in (it for it in arguments if it.kind is Kind.CALL):
            end = call.span[1]
            following = Tokens(line[end:], {})
            separator = following.text if following.text in (",", "&", "|") else ""
            span = end + following.start, end + following.start + 1
            if call is not arguments[-1] and separator not in self.separators:
                allowed = either([f"'{it}'" if it else "a space" for it in self.separators])
                raise Refusal("syntax", f"expected {allowed} after {call.text}", span)
            if call is arguments[-1] and separator and not self.may_end_in_comma:
                raise Refusal("syntax", "expected a counter name after the comma: remove it, or add a counter", span)

    def pack(self, argument: Argument) -> int:
        word, seen = self.unset(), set()
        for call in argument.items:
            if call.kind is not Kind.CALL or len(call.items) != 1 or call.modified:
                raise self.mismatch(call)
            name = call.name.removesuffix("_sat")
            if name not in self.fields:
                message = f"invalid counter name {call.name}: {self.subtarget.target} has {either(list(self.fields))}"
                raise Refusal("unknown-name", message, call.span)
            bits = self.fields[name]
            value = bits.put(self.value(name, call))
            if name in seen and (not self.may_repeat or value != word & bits.mask):
                raise Refusal("duplicate-modifier", f"duplicate counter name: {name} is given twice", call.span)
            word = word & ~bits.mask | value
            seen.add(name)
        return word

    def unset(self) -> int:
        return self.known

    def value(self, name: str, call: Argument) -> int:
        given, largest = call.items[0], self.fields[name].largest
        if call.name != name and given.kind is Kind.INTEGER and not 0 <= given.value <= largest:
            return largest
        return integer_in(given, 0, largest, name)

    def expects(self) -> str:
        return either([*(f"{name}(N)" for name in self.fields), "a 16-bit number"])


class WaitCounters(Calls):
    """A counter that is left out is at its largest value, which waits for nothing."""

    topic = "waitcnt_fields"

    def show(self, word: int) -> str:
        waiting = {name: bits for name, bits in self.fields.items() if ~word & bits.mask}
        return " ".join(f"{name}({bits.get(word)})" for name, bits in (waiting or self.fields).items())

    def part_meaning(self, name: str, word: int) -> str:
        return f"≤ {self.fields[name].get(word)}" if ~word & self.fields[name].mask else "no wait"


class DependencyCounters(WaitCounters):
    topic = "depctr_fields"
    may_repeat = False

    def value(self, name: str, call: Argument) -> int:
        try:
            return super().value(name, call)
        except Refusal as refusal:
            refusal.span, refusal.replacements = call.span, ()
            raise

    def show(self, word: int) -> str:
        return hex(self.bits.get(word)) if word & self.owned & ~self.known else super().show(word)


class CounterPair(Packed):
    """s_wait_loadcnt_dscnt and its like: two counters, which LLVM writes only as one number."""

    topic = "counter_pair_fields"
    lowest = -0x8000

    def part_meaning(self, name: str, word: int) -> str:
        return f"≤ {self.fields[name].get(word)}" if ~word & self.fields[name].mask else "no wait"

    def show(self, word: int) -> str:
        return hex(self.bits.get(word))

    def expects(self) -> str:
        return "a 16-bit number: dscnt, and the other counter times 256"


class Delay(Calls):
    topic = "delay_fields"
    separators = ("|",)
    may_end_in_comma = True

    def unset(self) -> int:
        return 0

    def _names(self, name: str) -> NameTable:
        return self.subtarget.table(name.rstrip("01"))

    def value(self, name: str, call: Argument) -> int:
        return symbol_in(call.items[0], self._names(name), name)

    def part_meaning(self, name: str, word: int) -> str:
        return self._names(name).names.get(self.fields[name].get(word), f"/* invalid {name.rstrip('01')} value */")

    def show(self, word: int) -> str:
        given = [name for name, bits in self.fields.items() if word & bits.mask]
        return " | ".join(f"{name}({self.part_meaning(name, word)})" for name in given) or "0"

    def expects(self) -> str:
        return "instid0(NAME) | instskip(NAME) | instid1(NAME), or a 16-bit number"


class HardwareRegister(Packed):
    """hwreg(register), hwreg(register, first bit, bit count), or {id: N, offset: N, size: N}."""

    topic = "hwreg_fields"

    def pack(self, argument: Argument) -> int:
        if argument.kind is Kind.RECORD:
            given = {item.name: item.items[0] for item in argument.items if item.kind is Kind.KEYED}
            if len(given) < len(argument.items) or not given.keys() <= self.fields.keys():
                raise self.mismatch(argument)
        else:
            given = dict(zip(self.fields, self.call_items(argument, "hwreg", (1, 3)), strict=False))
        if "id" not in given:
            number = 0
        elif given["id"].kind is Kind.NAME:
            what = f"hardware register for {self.subtarget.target}"
            number = symbol_in(given["id"], self.subtarget.table("hwreg"), what)
        else:
            number = integer_in(given["id"], 0, self.fields["id"].largest, "hardware register")
        offset = integer_in(given["offset"], 0, 31, "bit offset") if "offset" in given else 0
        size = integer_in(given["size"], 1, 32, "bit count") if "size" in given else 32
        return self.fields["id"].put(number) | self.fields["offset"].put(offset) | self.fields["size"].put(size - 1)

    def part_meaning(self, name: str, word: int) -> str:
        value = self.fields[name].get(word)
        if name == "id":
            return self.subtarget.table("hwreg").names.get(value, str(value))
        return str(value + (name == "size"))

    def show(self, word: int) -> str:
        values = [self.part_meaning(name, word) for name in self.fields]
        return f"hwreg({values[0] if values[1:] == ['0', '32'] else ', '.join(values)})"

    def expects(self) -> str:
        return "hwreg(REGISTER), hwreg(REGISTER, OFFSET, SIZE) or a 16-bit number"


class Message(Packed):
    """sendmsg(message, operation, stream). A message given by name must have just the parts that it uses."""

    topic = "message_fields"

    def pack(self, argument: Argument) -> int:
        message, *rest = self.call_items(argument, "sendmsg", (1, 2, 3))
        messages, strict = self.subtarget.table("message"), message.kind is Kind.NAME
        if strict:
            values = [symbol_in(message, messages, f"message for {self.subtarget.target}")]
        else:
            values = [integer_in(message, 0, self.fields["message"].largest, "message id")]
        name = messages.names.get(values[0], "")
        operations = self.subtarget.table(name)
        if strict and bool(rest) != bool(operations.pairs):
            problem = "takes no operation" if rest else f"needs an operation: {either(operations.printed)}"
            raise Refusal("message-operation", f"{name} {problem}", (rest or [message])[0].span)
        for item, part in zip(rest, ("operation", "stream"), strict=False):
            if part == "operation" and item.kind is Kind.NAME and operations.pairs:
                values.append(symbol_in(item, operations, f"operation for {name}"))
            else:
                values.append(integer_in(item, 0, self.fields[part].largest if part in self.fields else 0, part))
        if strict and rest and values[1] not in operations.names:
            raise Refusal("message-operation", f"{name} takes {either(operations.printed)}", rest[0].span)
        if strict and len(rest) == 2 and not self._has_streams(operations.names[values[1]]):
            raise Refusal("message-operation", f"{operations.names[values[1]]} takes no stream", rest[1].span)
        return sum(bits.put(value) for bits, value in zip(self.fields.values(), values, strict=False))

    def _has_streams(self, operation: str) -> bool:
        return operation.lower() in self.subtarget.table("streams").values

    def _values(self, word: int) -> list[int]:
        return [*(bits.get(word) for bits in self.fields.values()), 0, 0][:3]

    def _names(self, word: int) -> list[str]:
        """The symbolic parts, or none if they do not make a known message."""
        message, operation, stream = self._values(word)
        name = self.subtarget.table("message").names.get(message, "")
        operations = self.subtarget.table(name).names
        if not operations:
            return [name] if name and not operation and not stream else []
        if operation in operations and self._has_streams(operations[operation]):
            return [name, operations[operation], str(stream)]
        return [name, operations[operation]] if operation in operations and not stream else []

    def part_meaning(self, name: str, word: int) -> str:
        return dict(zip(self.fields, self._names(word), strict=False)).get(name) or super().part_meaning(name, word)

    def show(self, word: int) -> str:
        if not (names := self._names(word)) and word & self.owned & ~self.known:
            return str(self.bits.get(word))
        return f"sendmsg({', '.join(names or map(str, self._values(word)))})"

    def expects(self) -> str:
        return "sendmsg(MESSAGE, OPERATION, STREAM) or a 16-bit number"


class IndexMode(Packed):
    """gpr_idx(SRC0,DST): which operands are indexed by m0."""

    topic = "index_mode_fields"

    def encode(self, argument: Argument, word: int) -> Patch:
        if argument.kind is Kind.INTEGER:
            return self.patch(integer_in(argument, 0, self.bits.get(self.known), "index mode"))
        return super().encode(argument, word)

    def pack(self, argument: Argument) -> int:
        value = 0
        for item in self.call_items(argument, "gpr_idx", (0, 1, 2, 3, 4)):
            mode = symbol_in(item, self.subtarget.table(self.topic), "index mode")
            if value & mode:
                raise Refusal("duplicate-modifier", f"{item.text} is given twice", item.span)
            value |= mode
        return self.bits.put(value)

    def show(self, word: int) -> str:
        if word & self.owned & ~self.known:
            return hex(self.bits.get(word))
        return f"gpr_idx({','.join(name for name, bits in self.fields.items() if word & bits.mask)})"

    def expects(self) -> str:
        return f"gpr_idx() around any of {either(list(self.fields))}, or a 4-bit number"


class Version(Packed):
    """s_version. Its names are predefined symbols, so what is typed is always a number."""

    topic = "version_fields"
    lowest = -0x8000

    def show(self, word: int) -> str:
        number = self.bits.get(word & ~self.known)
        if number > 0xFF:
            return hex(self.bits.get(word))
        text = self.subtarget.table("version").names.get(number, str(number))
        for name in (name for name, bits in self.fields.items() if word & bits.mask):
            text = f"({text})|{name}" if "|" in text else f"{text}|{name}"
        return text

    def expects(self) -> str:
        return "a 16-bit number, such as UC_VERSION_GFX11|UC_VERSION_W32_BIT"
