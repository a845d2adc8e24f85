"""Finds one line of assembly for each shape of each instruction, by disassembling every opcode."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from isa_db.codec.registers import tuple_name
from isa_db.codec.subtarget import split_suffix
from isa_db.store.layouts import Layout
from isa_db.store.queries.layouts import layouts_of
from tools import llvm
from tools.llvm import Mode
from tools.probe.oracle import Answer, Inquiry

REGISTER = re.compile(r"([vsa])(?:(\d+)(\.[lh])?|\[(\d+):(\d+)\])")

# The formats whose rows are written by hand, and those that share their bits with a format that is tried.
_NOT_DISASSEMBLED = re.compile(r"EXP|TENSOR|VOPD.*|VOP3PX2.*|VOP3B.*|VOP3P_MFMA")
# The values to try in each field; any other is 0. LLVM decodes nothing if a field that it ignores is not as it expects.
_TRIALS = {
    "SRC0": (256, 0, 128),
    "SRC1": (256, 0),
    "SRC2": (256, 0),
    "SSRC0": (0, 128),
    "DST_SEL": (6, 0),
    "SRC0_SEL": (6, 0),
    "SRC1_SEL": (6, 0),
    "DPP_CTRL": (0x151, 0),
    "OP_SEL_HI": (3, 0),
    "OP_SEL_HI2": (1, 0),
    "GDS": (0, 1),
    "LDS": (0, 1),
    "GLC": (0, 1),
    "SC0": (0, 1),
    "TH": (0, 1),
    "SVE": (0, 1),
    "IMM": (1, 0),
    "SOE": (0, 1),
    "SADDR": (0, 0x7F, 0x7D, 0x7C),
    "DMASK": (1, 3),
    "DIM": (0, 6),
    "FORMAT": (1, 0),
}
_TRIALS_BY_FORMAT: dict[str, dict[str, tuple[int, ...]]] = {
    "SMEM": {"SOFFSET": (0x7D, 0x7C, 0), "OFFSET": (0, 4), "IOFFSET": (0, 4)},
    "VOP3": {"VDST": (0, 0x7E)},
    "VOP3P": {"CLAMP": (0, 1)},
}


class Statement(NamedTuple):
    mnemonic: str
    operands: tuple[str, ...]
    modifiers: tuple[str, ...]

    def __str__(self) -> str:
        return " ".join(filter(None, (self.mnemonic, ", ".join(self.operands), *self.modifiers)))

    def with_operand(self, index: int, text: str) -> "Statement":
        return self._replace(operands=(*self.operands[:index], text, *self.operands[index + 1 :]))

    def without(self, *keywords: str) -> "Statement":
        return self._replace(modifiers=tuple(m for m in self.modifiers if m.partition(":")[0] not in keywords))


class Example(NamedTuple):
    mode: Mode
    statement: Statement
    code: bytes
    #: The mnemonic as LLVM prints it, which may lack the statement's suffix.
    printed: str

    @property
    def word(self) -> int:
        return int.from_bytes(self.code, "little")

    @property
    def mnemonic(self) -> str:
        return split_suffix(self.statement.mnemonic)[0]


@functools.lru_cache(maxsize=1 << 16)
def split(text: str) -> Statement:
    """Takes apart a line as LLVM prints it."""
    mnemonic, _, rest = text.partition(" ")
    if re.match(r"(vm|exp|lgkm)cnt|depctr_", rest):
        return Statement(mnemonic, ("0",), ())
    words = [word.rstrip(",") for word in re.findall(r"(?:\[.*?\]|\(.*?\)|\S)+", rest)]
    is_modifier = re.compile(r"\w+:.*|gds|lds|glc|sc0|clamp|high|matrix_._reuse|unorm|tfe|row_.*mirror").fullmatch
    return Statement(mnemonic, *(tuple(w for w in words if bool(is_modifier(w)) == kind) for kind in (False, True)))


@functools.cache
def register_of(text: str) -> tuple[str, int, int, str] | None:
    """The bank, first index, count and half."""
    if not (found := REGISTER.fullmatch(text)):
        return None
    first = int(found[2] or found[4])
    return found[1], first, int(found[5] or first) - first + 1, found[3] or ""


def spread(statement: Statement) -> Statement:
    """Gives each operand registers of its own, so that no rule about overlap stands in the way."""
    for index, text in enumerate(statement.operands):
        if register := register_of(text):
            bank, _, count, half = register
            statement = statement.with_operand(
                index, tuple_name(bank, 16 * index * (1 if bank == "s" else 2), count) + half
            )
    return statement


def pattern_of(statement: Statement) -> tuple[object, ...]:
    """Equal for lines that have the same shape."""

    def kind(text: str) -> object:
        register = register_of(text)
        return ("s" if register[0] == "s" else "v", *register[2:]) if register else text if text == "off" else "other"

    marks = [m.partition(":")[0] for m in statement.modifiers if re.match("lds|offset:|dpp8", m)]
    return statement.mnemonic, *map(kind, statement.operands), *marks


def classify(generation: str, word: int, mnemonic: str) -> list[Layout]:
    """The layouts that could hold an instruction, the likeliest first."""
    matrix = bool(re.match("v_s?mfma(?!_ld)", mnemonic))
    holding = [layout for layout in layouts_of(generation) if layout.holds(word) and "X2" not in layout.name]
    holding = [layout for layout in holding if ("MFMA" in layout.name) == matrix] or holding
    alike = [layout for layout in holding if layout.select_mask == holding[0].select_mask]
    return sorted(alike, key=lambda layout: "VOP3B" in layout.name)


def has_several_shapes(layout: Layout) -> bool:
    return bool(re.search("^SM|FLAT|GLOBAL|SCRATCH|BUF", layout.name))


def disassembled(mode: Mode, generation: str, formats: str = ".*") -> Iterator[list[Statement]]:
    """For each shape that the disassembler prints, the lines that may show it, the best first."""
    for layout in layouts_of(generation):
        if _NOT_DISASSEMBLED.fullmatch(layout.name) or not re.fullmatch(formats, layout.name):
            continue
        trials = {
            layout.named[name]: values
            for name, values in (_TRIALS | _TRIALS_BY_FORMAT.get(layout.name.partition("_")[0], {})).items()
            if name in layout.named and not layout.named[name].mask & layout.select_mask
        }
        fillings = [
            layout.select_values[0] | sum(bits.put(value) for bits, value in zip(trials, values, strict=True))
            for values in itertools.product(*trials.values())
        ]
        words = [layout.opcode.put(op) | filling for op in range(layout.opcode.largest + 1) for filling in fillings]
        texts = llvm.disassemble([word.to_bytes(24, "little") for word in words], mode.target, mode.attrs)
        shapes: dict[object, dict[Statement, None]] = {}
        for word, decoded in zip(words, texts, strict=True):
            if not decoded or len(decoded.code) < layout.size or re.search(r"/\*|;|::| (null|m0|exec_)", decoded.text):
                continue
            statement = spread(split(decoded.text))
            if layout in classify(generation, word, statement.mnemonic) or layout.name == "VOP3P":
                key = pattern_of(statement) if has_several_shapes(layout) else statement.mnemonic
                # A few instructions are printed with no suffix in either encoding, and a few refuse their suffix.
                forced = statement._replace(mnemonic=split_suffix(statement.mnemonic)[0] + layout.suffix)
                shapes.setdefault(key, {}).update(dict.fromkeys([forced] * (layout.name == "VOP3") + [statement]))
        yield from map(list, shapes.values())


def borrowed(examples: Iterable[Statement]) -> Iterator[list[Statement]]:
    """Other targets' lines, for a target that LLVM cannot disassemble."""
    for statement in dict.fromkeys(examples):
        name, suffix = split_suffix(statement.mnemonic)
        for other in ("_e32", "_e64") if name.startswith("v_") and suffix in ("", "_e32", "_e64") else ("",):
            explicit = tuple("s[8:9]" if text == "vcc" and other == "_e64" else text for text in statement.operands)
            yield [statement._replace(mnemonic=name + other, operands=explicit)] if other else [statement]
        if name.startswith("v_cmp"):  # the signalling compares of gfx6 and gfx7
            yield [statement._replace(mnemonic=re.sub("^v_cmp", "v_cmps", statement.mnemonic))]
        if re.match("s_(buffer_)?load", name) and statement.operands[-1].startswith("0x"):
            yield [statement.with_operand(2, "0x12345")]


def settle(mode: Mode, lines: list[Statement]) -> Inquiry[Example | None]:
    """The first of the lines that assembles, without the modifiers that it can do without."""
    for line in lines[:24]:
        [answer] = yield [str(line)]
        if not isinstance(answer, llvm.Encoded):
            continue
        printed = split(answer.text).mnemonic
        if split_suffix(printed)[0] != split_suffix(line.mnemonic)[0]:
            return None  # an alias
        if len(split(answer.text).operands) > len(line.operands):
            continue  # a spelling that leaves vcc out
        for modifier in line.modifiers:
            if not re.match("offset:|dmask|lds", modifier):
                shorter = line.without(modifier.partition(":")[0])
                [again] = yield [str(shorter)]
                if isinstance(again, llvm.Encoded) and same_operands(again, answer):
                    line, answer = shorter, again
        return Example(mode, line, answer.code, printed)
    return None


def same_operands(first: Answer, second: llvm.Encoded) -> bool:
    if not isinstance(first, llvm.Encoded) or len(first.code) != len(second.code):
        return False
    return split(first.text)[:2] == split(second.text)[:2]
