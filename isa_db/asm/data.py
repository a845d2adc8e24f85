"""Directives that put bytes in a section: numbers, strings, fills and alignment."""

import math
import re
import struct
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from isa_db.asm.symbols import Expression, Place, Symbols, without_local_references
from isa_db.codec.refusal import Refusal
from isa_db.codec.tokens import Tokens
from isa_db.text import lazy_pattern

MAX_ALIGNMENT = 1 << 16

#: `s_nop 0` on every generation. Code is aligned with it.
_NOP = (0xBF800000).to_bytes(4, "little")
_STRING = lazy_pattern(r'"((?:[^"\\]++|\\.)*+)"')
_ESCAPES = {b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t", b'"': b'"', b"\\": b"\\"}


class Run(NamedTuple):
    pattern: bytes
    repeats: int = 1
    #: For a number that depends on labels, what it is. Its bytes are 0 until they are known.
    pending: Expression | None = None


class Arguments:
    """A cursor over a directive's arguments."""

    def __init__(self, text: str, start: int, place: Place, symbols: Symbols, in_code: bool) -> None:
        self._text = text
        self.place = place
        self._symbols = symbols
        self.in_code = in_code
        self.tokens = Tokens(without_local_references(text)[0], symbols.constants, start)

    def each(self) -> Iterator[None]:
        """Stops once at each item of a list."""
        if self.tokens.kind != "end":
            yield
            while self.tokens.skip(","):
                yield

    def finish(self) -> None:
        if self.tokens.kind != "end":
            raise self.tokens.error("expected the end of the line")

    def expression(self) -> tuple[int | None, Expression]:
        start, number = self.tokens.start, self.tokens.expression()
        return number, Expression(self._text, start, self.tokens.end, self.place)

    def number(self, what: str, low: int, high: int, own_section: bool = False) -> int:
        """One that decides a size, and so must be known here."""
        number, expression = self.expression()
        span = expression.start, expression.end
        if number is None:
            try:
                value = self._symbols.evaluate(expression)
            except Refusal as refusal:
                refusal.help = f"The {what} can only use symbols and labels that are defined above it."
                raise
            if not value or value.section not in (0, own_section and self.place.section):
                raise Refusal("not-absolute", f"expected absolute expression: the {what} is an address", span)
            number = value.number
        if not low <= number <= high:
            raise Refusal("value-range", f"invalid {what}: expected {low:,} to {high:,}, not {number:,}", span)
        return number

    def optional(self, what: str, low: int, high: int) -> int | None:
        return self.number(what, low, high) if self.tokens.skip(",") and self.tokens.text not in (",", "") else None

    def filler(self, size: int) -> bytes | None:
        number = self.optional("fill value", -(1 << 8 * size - 1), (1 << 8 * size) - 1)
        return None if number is None else number_bytes(number, size, None)

    def string(self) -> bytes:
        if not (found := _STRING().match(self._text, self.tokens.start)):
            raise self.tokens.error("expected a string in double quotes")
        self.tokens.seek(found.end())

        def unescaped(escape: re.Match[bytes]) -> bytes:
            if escape[1]:
                return bytes([int(escape[1][-2:], 16)])
            if escape[2] and int(escape[2], 8) < 256:
                return bytes([int(escape[2], 8)])
            if escape[3] not in _ESCAPES:
                raise Refusal("syntax", f"invalid escape sequence {escape[0].decode(errors='replace')}", found.span())
            return _ESCAPES[escape[3]]

        return re.sub(rb"\\(?:[xX]([\da-fA-F]+)|([0-7]{1,3})|(.))", unescaped, found[1].encode(errors="replace"))


def number_bytes(number: int, size: int, span: tuple[int, int] | None) -> bytes:
    if not -(1 << 8 * size - 1) <= number < 1 << 8 * size:
        raise Refusal("value-range", f"out of range literal value: {number} does not fit {8 * size} bits", span)
    return (number % (1 << 8 * size)).to_bytes(size, "little")


def _integers(size: int, arguments: Arguments) -> Iterator[Run]:
    for _ in arguments.each():
        number, expression = arguments.expression()
        pattern = number_bytes(number or 0, size, (expression.start, expression.end))
        yield Run(pattern, 1, expression if number is None else None)


def _floats(layout: str, arguments: Arguments) -> Iterator[Run]:
    tokens = arguments.tokens
    for _ in arguments.each():
        sign = -1.0 if tokens.text in ("-", "+") and tokens.take() == "-" else 1.0
        try:
            real = float.fromhex(tokens.text) if tokens.text.lower().startswith("0x") else float(tokens.text)
            yield Run(struct.pack(layout, math.copysign(real, sign)))
        except (ValueError, OverflowError):
            raise tokens.error(f"expected a {8 * struct.calcsize(layout)}-bit floating-point number") from None
        tokens.take()


def _strings(ending: bytes, arguments: Arguments) -> Iterator[Run]:
    for _ in arguments.each():
        yield Run(arguments.string() + ending)


def _leb128(signed: bool, arguments: Arguments) -> Iterator[Run]:
    for _ in arguments.each():
        number = arguments.number("value", -(2**63), 2**63)
        number = number if signed else number % 2**64
        width = (~number if number < 0 else number).bit_length() + signed
        shifts = range(0, max(width, 1), 7)
        yield Run(bytes(number >> shift & 0x7F | 0x80 * (shift != shifts[-1]) for shift in shifts))


def _space(arguments: Arguments) -> Iterator[Run]:
    count = arguments.number("size", 0, 2**40)
    yield Run(arguments.filler(1) or b"\0", count)


def _fill(arguments: Arguments) -> Iterator[Run]:
    count, size = arguments.number("repeat count", 0, 2**40), arguments.optional("size", 1, 8) or 1
    yield Run((arguments.filler(min(size, 4)) or b"").ljust(size, b"\0"), count)


def _origin(arguments: Arguments) -> Iterator[Run]:
    offset = arguments.place.offset
    count = arguments.number("offset", offset, 2**40, own_section=True) - offset
    yield Run(arguments.filler(1) or b"\0", count)


def _align(is_power: bool, size: int, arguments: Arguments) -> Iterator[Run]:
    start = arguments.tokens.start
    if is_power:
        boundary = 1 << arguments.number("alignment", 0, MAX_ALIGNMENT.bit_length() - 1)
    else:
        boundary = arguments.number("alignment", 0, MAX_ALIGNMENT) or 1
    span = start, arguments.tokens.end
    if boundary.bit_count() != 1:
        raise Refusal("value-range", f"alignment must be a power of 2, not {boundary}", span)
    filler, most = arguments.filler(size), arguments.optional("largest padding", 1, 2**40)
    gap = -arguments.place.offset % boundary
    if gap > (most or gap):
        return
    if gap % size:
        raise Refusal("value-range", f"{gap} bytes of padding cannot be made of {size}-byte values", span)
    if filler is None and arguments.in_code:
        yield from (Run(b"\0", gap % 4), Run(_NOP, gap // 4))
    else:
        yield Run(filler or bytes(size), gap // size)


_INTEGERS = {1: ".byte", 2: ".short .2byte .value .hword", 4: ".long .int .4byte", 8: ".quad .8byte"}
DATA_DIRECTIVES: dict[str, Callable[[Arguments], Iterator[Run]]] = {
    **{name: partial(_integers, size) for size, names in _INTEGERS.items() for name in names.split()},
    **dict.fromkeys((".float", ".single"), partial(_floats, "<f")),
    ".double": partial(_floats, "<d"),
    ".ascii": partial(_strings, b""),
    **dict.fromkeys((".asciz", ".string"), partial(_strings, b"\0")),
    ".uleb128": partial(_leb128, False),
    ".sleb128": partial(_leb128, True),
    **dict.fromkeys((".zero", ".space", ".skip"), _space),
    ".fill": _fill,
    ".org": _origin,
    ".align": partial(_align, False, 1),
    **{
        stem + suffix: partial(_align, stem == ".p2align", size)
        for stem in (".p2align", ".balign")
        for suffix, size in (("", 1), ("w", 2), ("l", 4))
    },
}
