"""Constraints that span operands, by the names that spec/rules.txt uses. They read bits, so they hold for bytes too."""

from typing import NamedTuple

from isa_db.codec.numbers import LITERAL
from isa_db.codec.operands.base import Element, Modifier, Operand
from isa_db.codec.operands.values import RegisterOrConstant
from isa_db.codec.registers import VGPR


class Violation(NamedTuple):
    code: str
    message: str
    culprit: Element | None
    help: str = ""
    #: LLVM does not check this, and its output must assemble, so it is only a warning.
    advisory: bool = False


class Rule:
    """`option` is what follows the colon in the rule's name."""

    def __init__(self, operands: list[Operand], modifiers: list[Modifier], option: str) -> None:
        self.operands = operands
        self.values = {operand.name: operand for operand in operands if isinstance(operand, RegisterOrConstant)}
        self.modifiers = {modifier.name: modifier for modifier in modifiers}
        self.option = option

    def check(self, word: int) -> Violation | None:
        raise NotImplementedError


class ConstantBus(Rule):
    """Each distinct scalar register, and a literal, is one read. The option is a register that is read without
    being named, `one` if only one read is allowed on any target, or `m0_free` if m0 as SRC1 does not count."""

    def __init__(self, operands: list[Operand], modifiers: list[Modifier], option: str) -> None:
        super().__init__(operands, modifiers, option)
        self.readers = [operand for operand in operands if operand.role != "destination"]
        self.implied: dict[tuple[int, int], str] = {}
        self.limit, self._free = 2, None
        if operands:
            subtarget = operands[0].subtarget
            self.limit = 1 if option == "one" else subtarget.limits["constant_bus"]
            if register := subtarget.registers.named.get(option.removesuffix("_free")):
                if option.endswith("_free"):
                    self._free = "SRC1", register[:2]
                else:
                    self.implied[register[:2]] = option

    def check(self, word: int) -> Violation | None:
        reads, culprit = dict(self.implied), None
        for operand in self.readers:
            if (read := operand.scalar_read(word)) and read not in reads and (operand.name, read) != self._free:
                reads[read] = f"the literal {operand.meaning(word)}" if read[0] == LITERAL else operand.meaning(word)
                culprit = operand if operand.name != "-" else culprit
        if len(reads) <= self.limit:
            return None
        allowed = "one scalar value" if self.limit == 1 else f"{self.limit} scalar values"
        return Violation(
            "constant-bus",
            f"invalid operand (violates constant bus restrictions): the instruction can read {allowed} over the "
            f"constant bus, and this reads {len(reads)} ({', '.join(reads.values())})",
            culprit,
            "Each distinct SGPR and a literal count, implied ones too; inline constants do not. Move one to a VGPR.",
        )


def _registers(operand: RegisterOrConstant, word: int) -> range:
    code = operand.code(word)
    return range(code, code + operand.count(word)) if code >= VGPR else range(0)


def _overlap(first: range, second: range) -> bool:
    return max(first.start, second.start) < min(first.stop, second.stop)


class WholeAccumulator(Rule):
    """With the option `?`, it only warns."""

    def check(self, word: int) -> Violation | None:
        result, addend = (_registers(self.values[name], word) for name in ("VDST", "SRC2"))
        if len(result) > 4 and result != addend and _overlap(result, addend):
            message = "source 2 operand must not partially overlap with dst: use the same registers, or separate ones"
            return Violation("register-overlap", message, self.values["SRC2"], advisory="?" in self.option)
        return None


class DualBanks(Rule):
    """The two operations read each source position in the same cycle, so from different VGPR banks.

    The option lists the operations (X, Y) whose destination is also their third source, with `m` for two moves and
    `?` to only warn.
    """

    def _sources(self, half: str, word: int) -> list[RegisterOrConstant | None]:
        names = (f"SRC{half}0", f"VSRC{half}1", f"VSRC{half}2")
        first, second, third = (self.values.get(name) for name in names)
        order = [operand.name for operand in self.operands]
        if second and order[order.index(second.name) - 1] == "LITERAL":
            second, third = None, second
        if half in self.option:
            third = self.values[f"VDST{half}"]
        return [first, second, third]

    def check(self, word: int) -> Violation | None:
        results = [_registers(self.values[f"VDST{half}"], word) for half in "XY"]
        if _overlap(*results):
            message = "dst registers must be distinct"
            return Violation("dual-destination", message, self.values["VDSTY"])
        layout, features = self.operands[0].layout, self.operands[0].subtarget.features
        pairs = zip(self._sources("X", word), self._sources("Y", word), strict=True)
        for position, (first, second) in enumerate(pairs):
            if not first or not second or (position == 0 and "m" in self.option):
                continue
            ours, theirs = _registers(first, word), _registers(second, word)
            if "shared_dual_source" in features and ours == theirs:
                continue
            banks = 2 if position == 2 and "VSRCX2" not in layout.named else 4
            if {code % banks for code in ours} & {code % banks for code in theirs}:
                return Violation(
                    "dual-bank",
                    f"src{position} operands must use different VGPR banks: {first.meaning(word)} and "
                    f"{second.meaning(word)} share one (the register number modulo {banks})",
                    second,
                    advisory="?" in self.option,
                )
        return None


class VectorSecondSource(Rule):
    """With DPP, only some targets take anything but a VGPR as the second source."""

    def check(self, word: int) -> Violation | None:
        source = self.values.get("SRC1")
        if source and source.code(word) < VGPR and "scalar_dpp_src1" not in source.subtarget.features:
            message = f"invalid operand for instruction: with DPP, SRC1 must be a VGPR on {source.subtarget.target}"
            return Violation("register-class", message, source)
        return None


class ChannelMask(Rule):
    """The option lists the values that dmask may have."""

    def check(self, word: int) -> Violation | None:
        dmask, allowed = self.modifiers["dmask"], [int(value) for value in self.option.split("/")]
        if dmask.bits.get(word) in allowed:
            return None
        return Violation("image-dmask", f"invalid dmask: this instruction takes {', '.join(map(hex, allowed))}", dmask)


class Excludes(Rule):
    """The option names a modifier, then those that cannot go with it."""

    def check(self, word: int) -> Violation | None:
        first, *others = (self.modifiers.get(name) for name in self.option.split("/"))
        for other in others if first and word & first.owned else ():
            if first and other and word & other.owned:
                return Violation("modifier-conflict", f"{first.name} and {other.name} cannot be used together", first)
        return None


class PackedScalar(Rule):
    """A scalar register gives a packed 32-bit operation only its low dword, so both halves must select that."""

    def check(self, word: int) -> Violation | None:
        for index in range(3):
            source = self.values.get(f"SRC{index}")
            if source and (read := source.scalar_read(word)) and read[0] != LITERAL:
                for name, bit in (
                    ("op_sel", f"OP_SEL.{index}"),
                    ("op_sel_hi", ("OP_SEL_HI.0", "OP_SEL_HI.1", "OP_SEL_HI2")[index]),
                ):
                    if word & source.field(bit).mask:
                        message = (
                            f"invalid op_sel operand: {source.name} is scalar, so entry {index + 1} of {name} must be 0"
                        )
                        temporary = source.meaning(word).startswith("ttmp")
                        return Violation("modifier-value", message, self.modifiers[name], advisory=temporary)
        return None


RULES: dict[str, type[Rule]] = {
    "channel_mask": ChannelMask,
    "constant_bus": ConstantBus,
    "dual_banks": DualBanks,
    "excludes": Excludes,
    "packed_scalar": PackedScalar,
    "vector_src1": VectorSecondSource,
    "whole_accumulator": WholeAccumulator,
}
