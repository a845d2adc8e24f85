"""Machine code as an assembler's data directives: .long, .byte and the like."""

from isa_db.inputs.pastes.builder import Paste, PasteBuilder, extent, hex_bytes, swapped
from isa_db.inputs.pastes.wrappers import unwrapped
from isa_db.text import CLOSING_COMMENT, filled_lines, lazy_pattern

_DIRECTIVE_SIZES = {
    **dict.fromkeys(["byte"], 1),
    **dict.fromkeys(["short", "hword", "2byte"], 2),
    **dict.fromkeys(["long", "int", "4byte", "word", "inst"], 4),
    **dict.fromkeys(["quad", "8byte"], 8),
}
_DIRECTIVE = lazy_pattern(rf"[ \t]*+(?:[\w.$]++:[ \t]*+)?\.({'|'.join(_DIRECTIVE_SIZES)})[ \t]++")
_FILL = lazy_pattern(r"[ \t]*+\.fill[ \t]++(\d{1,20}|0x[0-9a-f]{1,16}), *+([124]), *+(\w++)[ \t]*+(?:$|;|//)")
_INERT_DIRECTIVE = lazy_pattern(r"[ \t]*+\.(?:text|globl|global|type|size|amdgcn_target)\b")
_TRAILING_COMMENT = lazy_pattern(rf";|//|#|{CLOSING_COMMENT}")
_INTEGER = lazy_pattern(r"-?(?:0x[0-9a-f]{1,16}|0b[01]{1,64}|(?P<octal>0[0-7]{1,22})|0|[1-9]\d{0,19})")
_FULL_WIDTH = {size: lazy_pattern(rf"(?: *+0x[0-9a-f]{{{2 * size}}}\b)*+ *+") for size in (1, 2, 4, 8)}
_WORD = lazy_pattern(r"[^ ]++")


def is_directive(line: str) -> bool:
    return _DIRECTIVE().match(line) is not None


def _integer_bytes(word: str, size: int) -> bytes | None:
    if not (integer := _INTEGER().fullmatch(word)):
        return None
    try:
        value = int(word, 8 if integer["octal"] else 0)
        return value.to_bytes(size, "little", signed=value < 0)
    except OverflowError:
        return None


def directive_bytes(line: str) -> bytes | None:
    """The bytes of `.long 1, 2` and the like; None for any other line, and for operands that are not plain numbers."""
    if not (directive := _DIRECTIVE().match(line)):
        return None
    size = _DIRECTIVE_SIZES[directive[1].lower()]
    operands = _TRAILING_COMMENT().split(line[directive.end() :], maxsplit=1)[0].replace(",", " ").replace("\t", " ")
    if _FULL_WIDTH[size]().fullmatch(operands):
        return swapped(hex_bytes(operands), size) if size > 1 else hex_bytes(operands)
    data = bytearray()
    for word in _WORD().finditer(operands):
        if (item := _integer_bytes(word[0], size)) is None:
            return None
        data += item
    return bytes(data)


def read(text: str) -> Paste:
    builder = PasteBuilder()
    only_bytes = True
    for number, line in filled_lines(text):
        if (data := directive_bytes(line)) is not None:
            builder.add(data)
            builder.keep_text(line, data)
            only_bytes = only_bytes and ".byte" in line.lower()
        elif (fill := _FILL().match(line)) and (item := _integer_bytes(fill[3], int(fill[2]))):
            builder.repeat(item, int(fill[1], 16 if "x" in fill[1].lower() else 10), number)
        elif is_directive(line):
            builder.refuse("expected plain numbers that fit this directive", number, extent(line))
        elif unwrapped(line)[0].strip() and not _INERT_DIRECTIVE().match(line):
            builder.refuse("expected a data directive such as .long or .byte", number, extent(line))
    return builder.finish("directives", "memory" if only_bytes else "little-endian")
