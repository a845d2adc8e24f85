"""Dumps in binary, octal, decimal or characters. Their digits pass for hex, so they must be known to be refused."""

from itertools import islice, pairwise

from isa_db.inputs.pastes.builder import Paste, PasteBuilder, extent
from isa_db.text import filled_lines, lazy_pattern

_SHAPES = lazy_pattern(
    # gdb, which writes 0x before hex numbers, or else pairs that spaces part
    r"[ \t]*+0x[0-9a-f]++(?: <.{0,400}?>)?:(?:\t(?:(?:[01]{8})++\b|-?[1-9]\d*+|0[0-7]{8,11}\b|0)){2,}+[ \t]*+$"
    # od and hexdump: a hex group never has three, five, six, ten or eleven digits
    r"|0\d{6}(?= )(?=.* -?(?:\d{3}|\d{5,6}|\d{10,11})(?!\S))(?: ++(?:-?\d++|\\?[!-~])(?!\S)){2,}+ *+$"
)
#: Bytes in binary look like dwords, but the address grows by one for each.
_BITS = lazy_pattern(r"[ \t]*+(?:0x)?([0-9a-f]{1,16}):((?:[ \t][01]{8}(?!\S))++)")
_LINES_LOOKED_AT = 4


def refusal(text: str) -> Paste | None:
    """A paste with no bytes and one error, if the text starts as such a dump."""
    lines = [(number, line[:1000]) for number, line in islice(filled_lines(text), _LINES_LOOKED_AT)]
    found = [(number, line) for number, line in lines if _SHAPES().match(line)]
    for (number, line), (_, following) in pairwise(lines):
        row, after = _BITS().match(line), _BITS().match(following)
        if row and after and int(after[1], 16) - int(row[1], 16) == len(row[2].split()):
            found.append((number, line))
    if not found:
        return None
    builder, (number, line) = PasteBuilder(), found[0]
    help = "Dump the bytes in hex: `xxd`, `hexdump -C`, `od -t x4`, or `x/xw` in gdb. If it is hex, set `format`."
    builder.report("error", "not-hex", "this dump is not in hex, so none of it is read", number, extent(line), help)
    return builder.finish("hex-dump", "little-endian")
