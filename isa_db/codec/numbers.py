"""The types of constant operands: how a typed number becomes an inline constant or a literal, and reads back."""

import functools
import math
import struct
from typing import NamedTuple

from isa_db.codec.refusal import Refusal
from isa_db.codec.syntax import Argument, Kind
from isa_db.codec.tokens import signed

LITERAL, LITERAL64 = 255, 254
INVERSE_TWO_PI = 248

_INTEGER_CODES = {value: 128 + value if value >= 0 else 192 - value for value in range(-16, 65)}
INLINE_INTEGERS = {code: value for value, code in _INTEGER_CODES.items()}


class FloatFormat(NamedTuple):
    title: str
    width: int
    #: struct's letter; bfloat16 has none, and is the high half of an f32.
    letter: str
    smallest_normal: float
    #: 1/(2*pi) as the hardware has it, which for bf16 and f64 is not the nearest value.
    inverse_two_pi: int

    def bits(self, value: float) -> int:
        """Rounds to nearest even. Raises OverflowError past the largest finite value."""
        if self.letter:
            return int.from_bytes(struct.pack("<" + self.letter, value), "little")
        fraction, exponent = math.frexp(value)
        return F32.bits(math.copysign(math.ldexp(round(fraction * 256), exponent - 8), value)) >> 16

    def value(self, bits: int) -> float:
        if not self.letter:
            return F32.value(bits << 16)
        return float(struct.unpack("<" + self.letter, bits.to_bytes(self.width // 8, "little"))[0])

    def holds(self, value: float) -> bool:
        """Rounding is allowed, but not overflow, nor rounding among the denormals."""
        try:
            rounded = self.value(self.bits(value))
        except OverflowError:
            return False
        return math.isfinite(rounded) and (rounded == value or abs(rounded) >= self.smallest_normal)


F16 = FloatFormat("a 16-bit float", 16, "e", 2.0**-14, 0x3118)
BF16 = FloatFormat("a bfloat16", 16, "", 2.0**-126, 0x3E22)
F32 = FloatFormat("a 32-bit float", 32, "f", 2.0**-126, 0x3E22F983)
F64 = FloatFormat("a 64-bit float", 64, "d", 0.0, 0x3FC45F306DC9C882)


class NumberType(NamedTuple):
    registers: int
    #: A typed integer must fit in this many bits, signed or unsigned.
    integer_width: int
    #: How many bits the value has when it is compared with the inline constants and stored.
    width: int
    #: What a typed float becomes, and the range that it must lie in.
    floats: FloatFormat
    float_range: FloatFormat
    #: Multiplies the inline floats' bits: 0x10001 repeats them in both halves.
    repeat: int = 1
    #: A 32-bit literal is the high half of the value.
    literal_is_high: bool = False
    #: The disassembler prints an inline float as the bits of an f16.
    floats_as_bits: bool = False


TYPES = {
    "b32": NumberType(1, 32, 32, F32, F32),
    "f32": NumberType(1, 32, 32, F32, F32),
    "i16": NumberType(1, 16, 32, F32, F16, floats_as_bits=True),
    "inline_f16": NumberType(1, 16, 32, F32, F16),  # its floats must be typed as floats
    "f16": NumberType(1, 16, 16, F16, F16),
    "bf16": NumberType(1, 16, 16, BF16, F16),
    "pk_f16": NumberType(1, 32, 32, F16, F16),
    "pk_bf16": NumberType(1, 32, 32, BF16, BF16),
    "both_f16": NumberType(1, 32, 32, F16, F16, repeat=0x10001),
    "i64": NumberType(2, 64, 64, F64, F64),
    "f64": NumberType(2, 64, 64, F64, F64, literal_is_high=True),
}


class Constants:
    """One type's constants on one target. `floats` are the target's inline floats, by their printed text."""

    def __init__(self, kind: NumberType, floats: tuple[tuple[str, int], ...]) -> None:
        self.kind = kind
        self.texts = {code: str(value) for code, value in INLINE_INTEGERS.items()} | {c: text for text, c in floats}
        if kind.width == 64 and INVERSE_TWO_PI in self.texts:
            self.texts[INVERSE_TWO_PI] = "0.15915494309189532"
        self.typed = dict(self.texts)
        if kind.floats_as_bits:
            self.texts |= {code: hex(F16.bits(float(text))) for text, code in floats}
        self._codes = {value % (1 << kind.width): code for value, code in _INTEGER_CODES.items()}
        for text, code in floats:
            bits = kind.floats.inverse_two_pi if code == INVERSE_TWO_PI else kind.floats.bits(float(text))
            self._codes[bits * kind.repeat] = code

    def inline_code(self, value: int) -> int | None:
        return self._codes.get(value)

    def value_of(self, argument: Argument) -> int:
        """The bits that a typed number stands for."""
        kind = self.kind
        if argument.kind is Kind.FLOAT:
            if not kind.float_range.holds(argument.real):
                raise _misfit(argument, f"is out of range for {kind.float_range.title}")
            if kind.floats is BF16 and argument.real == 0.15915494:
                return BF16.inverse_two_pi
            return kind.floats.bits(argument.real)
        if not fits(argument.value, kind.integer_width):
            low, high = -(1 << kind.integer_width - 1), (1 << kind.integer_width) - 1
            raise _misfit(argument, f"does not fit this {kind.integer_width}-bit operand ({low} to {high:#x})")
        value = argument.value % (1 << kind.width)
        # For a double, a 32-bit integer that is no inline constant spells the high half.
        if kind.literal_is_high and fits(argument.value, 32) and (argument.forced or value not in self._codes):
            return value if argument.forced == "lit64" else value % 2**32 << 32
        return value

    def with_sign_modifiers(self, value: int, argument: Argument) -> int:
        """Folds neg() and abs() into a constant, for a form that has no bits for them."""
        width = self.kind.floats.width  # in a packed operand, the sign is the low half's
        sign = 1 << (width if argument.kind is Kind.FLOAT else min(width, self.kind.integer_width)) - 1
        return (value & ~sign if argument.abs else value) ^ (sign if argument.neg else 0)


#: Thousands of operands share a few dozen of these, of 15 KB each.
shared_constants = functools.cache(Constants)


def fits(value: int, width: int) -> bool:
    return -(1 << width - 1) <= signed(value, 64) < 1 << width


def _misfit(argument: Argument, problem: str) -> Refusal:
    return Refusal("constant-range", f"invalid operand for instruction: {argument.text} {problem}", argument.core)
