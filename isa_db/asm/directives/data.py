"""Directives that put bytes in a section: numbers, strings, fills and alignment."""

import binascii
import math
import struct
from collections.abc import Callable
from functools import partial

from isa_db.asm.directives.base import Directive, Handler, handlers, in_range
from isa_db.asm.fixups import NOP, number_bytes
from isa_db.asm.layout import Position
from isa_db.asm.symbols import Address, BoundExpression
from isa_db.codec.refusal import Refusal

MAX_ALIGNMENT = 1 << 16
_MAX_COUNT = 1 << 40


def _filler(directive: Directive, size: int) -> bytes | None:
    number = directive.optional("fill value", -(1 << 8 * size - 1), (1 << 8 * size) - 1)
    return None if number is None else number_bytes(number, size, None)


def _integers(size: int, directive: Directive) -> None:
    values: list[BoundExpression | bytes] = []
    for _ in directive.each():
        start, value = directive.tokens.start, directive.expression(size * len(values))
        values.append(number_bytes(value, size, (start, directive.tokens.end)) if isinstance(value, int) else value)
    for item in values:
        if isinstance(item, bytes):
            directive.assembly.emit.data(item)
        else:
            directive.assembly.emit.value(item, size, f"{directive.name} {item.text}")


def _float(layout: str, directive: Directive) -> bytes:
    tokens = directive.tokens
    start, sign = tokens.start, -1.0 if tokens.text in ("-", "+") and tokens.take() == "-" else 1.0
    real = math.copysign(tokens.real(), sign)
    try:
        code = struct.pack(layout, real)
    except OverflowError:
        raise Refusal("value-range", "the number is too large for a 32-bit float", (start, tokens.end)) from None
    # LLVM's NaN has every bit of the fraction set.
    return b"\xff" * (len(code) - 1) + code[-1:] if math.isnan(real) else code


def _string(is_terminated: bool, directive: Directive) -> bytes:
    code = directive.string()
    while not is_terminated and directive.tokens.kind == "string":
        code += directive.string()
    return code + b"\0" * is_terminated


def _octa(directive: Directive) -> bytes:
    tokens = directive.tokens
    try:
        code = int(tokens.text, 8 if tokens.text[:1] == "0" and tokens.text.isdigit() else 0).to_bytes(16, "little")
    except (ValueError, OverflowError):
        raise tokens.error("expected a number that fits in 128 bits") from None
    tokens.take()
    return code


def _base64(directive: Directive) -> bytes:
    start, text = directive.tokens.start, directive.quoted()
    try:
        return binascii.a2b_base64(text, strict_mode=True)
    except ValueError:
        raise Refusal("syntax", "failed to base64 decode string data", (start, directive.tokens.end)) from None


def _include_binary(directive: Directive) -> None:
    """`.incbin "file", bytes to skip, bytes to take`."""
    name, skip = directive.file_name(), directive.optional("number of bytes to skip", 0, _MAX_COUNT) or 0
    count = directive.optional("number of bytes", 0, _MAX_COUNT)
    directive.finish()
    code = directive.assembly.options.files.data(name)
    directive.assembly.budget.charge(len(code) // 64, "blocks of an included file")
    directive.assembly.emit.data(code[skip:][:count])


def _list_of(read: Callable[[Directive], bytes], directive: Directive) -> None:
    for code in [read(directive) for _ in directive.each()]:
        directive.assembly.emit.data(code)


def _leb128(is_signed: bool, directive: Directive) -> None:
    def emit(value: BoundExpression | int) -> None:
        length = 1  # never shrinks, so that the layout settles

        def encoded(_: int) -> tuple[bytes, int]:
            nonlocal length
            number = directive.absolute(value, "value")
            number = number if is_signed else number % 2**64
            length = max(length, -(-((~number if number < 0 else number).bit_length() + is_signed) // 7))
            return bytes(number >> 7 * index & 0x7F | 0x80 * (index < length - 1) for index in range(length)), 1

        directive.assembly.emit.fill(encoded, _is_known(directive, value), only_grows=True)

    for value in [directive.expression() for _ in directive.each()]:
        emit(value)


def _is_known(directive: Directive, value: BoundExpression | int) -> bool:
    return isinstance(value, int) or isinstance(directive.assembly.symbols.value(value), int)


def _fill(has_size: bool, directive: Directive) -> None:
    """`.fill count, size, value`, or `.space count, value`. The value of a wide item has only 32 bits."""
    start, count, end = directive.tokens.start, directive.expression(), directive.tokens.end
    size = directive.optional("size", 0, 8) if has_size else 1
    size = 1 if size is None else size
    pattern = (_filler(directive, min(size or 4, 4)) or b"").ljust(size, b"\0")[:size]
    directive.finish()

    def fill(_: int) -> tuple[bytes, int]:
        return pattern, in_range(directive.absolute(count, "count"), "count", 0, _MAX_COUNT, (start, end))

    directive.assembly.emit.fill(fill, _is_known(directive, count))


def origin(directive: Directive) -> None:
    start, target, end = directive.tokens.start, directive.expression(), directive.tokens.end
    pattern, assembly = _filler(directive, 1) or b"\0", directive.assembly
    directive.finish()
    section = assembly.layout.section

    def fill(offset: int) -> tuple[bytes, int]:
        value = target if isinstance(target, int) else assembly.symbols.value(target)
        label = value.plus.value if isinstance(value, Address) and value.plus and not value.minus else None
        if isinstance(value, Address) and isinstance(label, Position) and label.chunk.section is section:
            number = (label.chunk.start or 0) + label.within + value.number
        else:
            number = directive.absolute(target, "offset")
        return pattern, in_range(number, "offset", offset, _MAX_COUNT, (start, end)) - offset

    assembly.emit.fill(fill, assembly.layout.chunk.start is not None and _is_known(directive, target))


def _align(is_power: bool, size: int, directive: Directive) -> None:
    start = directive.tokens.start
    if is_power:
        boundary = 1 << directive.number("alignment", 0, MAX_ALIGNMENT.bit_length() - 1)
    else:
        boundary = directive.number("alignment", 0, MAX_ALIGNMENT) or 1
    span = start, directive.tokens.end
    if boundary.bit_count() != 1:
        raise Refusal("value-range", f"alignment must be a power of 2, not {boundary}", span)
    filler, most = _filler(directive, size), directive.optional("largest padding", 1, _MAX_COUNT)
    directive.finish()
    layout = directive.assembly.layout
    section = layout.section
    section.alignment = max(section.alignment, boundary)

    def fill(offset: int) -> tuple[bytes, int]:
        gap = -offset % boundary
        if gap > (most or gap):
            return b"", 0
        if filler is None and section.is_code:
            return bytes(gap % len(NOP)) + NOP * (gap // len(NOP)), 1
        if gap % size:
            raise Refusal("value-range", f"{gap} bytes of padding cannot be made of {size}-byte values", span)
        return filler or bytes(size), gap // size

    directive.assembly.emit.fill(fill, layout.chunk.start is not None, is_padding=True)


DATA_DIRECTIVES: dict[str, Handler] = {
    **handlers("byte dc.b", partial(_integers, 1)),
    **handlers("short 2byte value hword dc dc.w", partial(_integers, 2)),
    **handlers("long int 4byte dc.l", partial(_integers, 4)),
    **handlers("quad 8byte dc.a", partial(_integers, 8)),
    **handlers("float single dc.s", partial(_list_of, partial(_float, "<f"))),
    **handlers("double dc.d", partial(_list_of, partial(_float, "<d"))),
    ".ascii": partial(_list_of, partial(_string, False)),
    **handlers("asciz string", partial(_list_of, partial(_string, True))),
    ".octa": partial(_list_of, _octa),
    ".base64": partial(_list_of, _base64),
    ".incbin": _include_binary,
    ".uleb128": partial(_leb128, False),
    ".sleb128": partial(_leb128, True),
    **handlers("zero space skip", partial(_fill, False)),
    ".fill": partial(_fill, True),
    ".org": origin,
    ".align": partial(_align, False, 1),
    **{
        stem + suffix: partial(_align, stem == ".p2align", size)
        for stem in (".p2align", ".balign")
        for suffix, size in (("", 1), ("w", 2), ("l", 4))
    },
}
