"""A target's registers, between their names and operand codes. VGPRs count from 256 and AGPRs from 512."""

from typing import NamedTuple

from isa_db.codec.refusal import Refusal, Undecodable
from isa_db.codec.syntax import Argument, Kind
from isa_db.store.queries.operand_names import named_registers
from isa_db.store.queries.targets import traits

VGPR, AGPR = 256, 512
_TUPLE_SIZES = frozenset((*range(1, 13), 16, 32))


class Register(NamedTuple):
    code: int
    #: In dwords; 0 for one that fits any width, such as null.
    width: int
    #: "v", "a", or a group of registers.txt; numbered scalar registers are "plain".
    family: str
    half: str = ""


class Bank(NamedTuple):
    first_code: int
    size: int
    family: str


def tuple_name(bank: str, first: int, count: int) -> str:
    return f"{bank}{first}" if count == 1 else f"{bank}[{first}:{first + count - 1}]"


def scalar_alignment(count: int) -> int:
    return count if count <= 2 else 4


class Registers:
    def __init__(self, target: str) -> None:
        (_, features, limits), rows = traits(target), named_registers(target)
        self._target = target
        self._vgprs = limits["vgprs"]
        self.banks = {
            "s": Bank(0, limits["sgprs"], "plain"),
            "ttmp": Bank(limits["first_ttmp"], limits["ttmps"], "plain"),
            "v": Bank(VGPR, 256, "v"),
        }
        if "accumulators" in features:
            self.banks["a"] = Bank(AGPR, 256, "a")
        self.named = {name: Register(code, width, family) for name, code, width, family, here, _ in rows if here}
        #: The codes of the scalar sources that are not read over the constant bus.
        self.off_the_bus = {self.named[name].code for name in ("null", "lds_direct") if name in self.named}
        self._elsewhere = {row[0] for row in rows}
        self._names = {(code, width): name for name, code, width, _, _, printed in reversed(rows) if printed}

    def resolve(self, argument: Argument) -> Register | None:
        """The register that an argument names, or None if it is something else."""
        if argument.kind is Kind.REGISTER:
            return self._numbered(argument, argument.name, argument.value, argument.count)
        if argument.kind is Kind.LIST and argument.items:
            return self._joined(argument)
        if argument.kind is not Kind.NAME or argument.name not in self._elsewhere:
            return None
        if argument.name not in self.named:
            message = f"register not available on this GPU: {self._target} has no {argument.name}"
            raise Refusal("register-unavailable", message, argument.core)
        return self.named[argument.name]

    def _numbered(self, argument: Argument, name: str, first: int, count: int) -> Register:
        if (bank := self.banks.get(name)) is None:
            message = f"register not available on this GPU: {self._target} has no accumulator registers (AGPRs)"
            raise Refusal("register-unavailable", message, argument.core, replacements=[tuple_name("v", first, count)])
        if bank.family == "plain" and first % scalar_alignment(count):
            raise misaligned(argument, name, first, count, scalar_alignment(count))
        if count not in _TUPLE_SIZES:
            message = f"invalid register size: a tuple has 1 to 12, 16 or 32 registers, not {count}"
            raise Refusal("register-width", message, argument.core)
        if first >= bank.size or first + count > self._size_with_overrun(bank):
            message = f"register index is out of range: {self._target} has {name}0 to {name}{bank.size - 1}"
            raise Refusal("register-range", message, argument.core)
        if argument.half and name != "v":
            raise Refusal("register-half", f"only a VGPR has a .{argument.half} half", argument.core)
        return Register(bank.first_code + first, count, bank.family, argument.half)

    def _size_with_overrun(self, bank: Bank) -> int:
        """A field names one of 256 VGPRs, but a tuple can run on into the rest where there are more."""
        return self._vgprs if bank.family == "v" else bank.size

    def _joined(self, argument: Argument) -> Register | None:
        """[s0, s1] is s[0:1], and [vcc_lo, vcc_hi] is vcc."""
        head = argument.items[0]
        if (first := self.resolve(head)) is None:
            return None
        for index, item in enumerate(argument.items):
            register = self.resolve(item)
            if not register or register.width > 1 or register.code != first.code + index or item.modified:
                message = "registers in a list must be single and consecutive"
                raise Refusal("register-list", message, item.span)
        count = len(argument.items)
        if count == 1:
            return first
        if head.kind is Kind.REGISTER:
            return self._numbered(argument, head.name, head.value, count)
        if (first.code, count) not in self._names:
            raise Refusal("register-list", "these registers do not make one wider register", argument.span)
        return self.named[self._names[first.code, count]]

    def name(self, code: int, count: int) -> str:
        """A misaligned scalar tuple is named as the hardware reads it: without the low bits."""
        for name, bank in self.banks.items():
            first = code - bank.first_code
            if 0 <= first < bank.size:
                if bank.family == "plain":
                    first -= first % scalar_alignment(count)
                if first + count > self._size_with_overrun(bank):
                    raise Undecodable(f"{tuple_name(name, first, count)} runs past the last register")
                return tuple_name(name, first, count)
        if found := self._names.get((code, count)) or self._names.get((code, 0)):
            return found
        raise Undecodable(f"code {code:#x} names no {32 * count}-bit register on {self._target}")


def misaligned(argument: Argument, bank: str, first: int, count: int, step: int) -> Refusal:
    what = f"a tuple of {count} {'VGPRs' if bank == 'v' else 'AGPRs' if bank == 'a' else 'scalar registers'}"
    start = "an even register" if step == 2 else f"a multiple of {step}"
    below = first - first % step
    return Refusal(
        "register-alignment",
        f"invalid register alignment: {what if count > 1 else 'this operand'} must start on {start}",
        argument.core,
        replacements=[tuple_name(bank, below, count), tuple_name(bank, below + step, count)],
    )
