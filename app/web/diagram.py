"""Lays fields out for the diagram templates: one row a dword, highest bit on the left."""

import functools
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from markupsafe import Markup, escape

from isa_db import Field

UNNAMED = "RESERVED"
# In pixels, as static/diagram.css sets them: a label's character, and a bit in the narrowest and in a roomy diagram.
_CHARACTER = 6.7
_NARROW_BIT = 10
_ROOMY_BIT = 19
#: Stands for an instruction's bytes in the buttons of a cell, which many instructions share. No escaped text has it.
_CODE = "<code/>"


class Cell(NamedTuple):
    """The stretch of a field that lies in one dword."""

    field: Field
    key: str
    msb: int
    lsb: int
    width: int
    #: Highest first.
    bits: str
    #: The labels to draw.
    name: str
    meaning: str
    #: Where a label can be written across: "always", "roomy" (in a wide diagram) or "never".
    name_fits: str
    meaning_fits: str
    #: The sub-fields, with reserved cells in the gaps between them.
    parts: tuple["Cell", ...]


class TextRun(NamedTuple):
    """A stretch of an instruction's text, and the fields that it shows."""

    text: str
    keys: str
    role: str


def field_key(field: Field) -> str:
    """What ties a field's drawings, operands and table rows together, on every target."""
    return f"{UNNAMED}-{field.lsb}" if field.name == UNNAMED else field.name


def rows(fields: Sequence[Field]) -> list[list[Cell]]:
    size = max((field.msb + 1 for field in fields), default=0)
    fields = [Field(*it[:6], None, *it[7:]) if it.span else it for it in fields]  # without a span, more cells are alike
    return [_cells(fields, min(low + 32, size) - 1, low) for low in range(0, size, 32)]


def _cells(fields: Sequence[Field], high: int, low: int) -> list[Cell]:
    cells = []
    for field in sorted(fields, key=lambda field: -field.lsb):
        msb, lsb = min(field.msb, high), max(field.lsb, low)
        if msb >= lsb:
            if msb < high:
                cells.append(_gap(high, msb + 1))
            cells.append(_cell(field, msb, lsb))
            high = lsb - 1
    return [*cells, _gap(high, low)] if high >= low else cells


def _gap(msb: int, lsb: int) -> Cell:
    return _cell(Field("", msb, lsb, 0, "", "reserved"), msb, lsb)._replace(bits="")


@functools.lru_cache(maxsize=2048)
def _cell(field: Field, msb: int, lsb: int) -> Cell:
    width = msb - lsb + 1
    bits = f"{field.value >> (lsb - field.lsb) & ((1 << width) - 1):0{width}b}"
    parts = tuple(_cells(field.parts, msb, lsb)) if field.parts else ()
    name, meaning = _labels(field, width)
    # A name stays on one line. A meaning may take up to five, if they are not absurdly short.
    meaning_fits = _fit(min(len(meaning), max(7, len(meaning) // 5)), width)
    return Cell(
        field, field_key(field), msb, lsb, width, bits, name, meaning, _fit(len(name), width), meaning_fits, parts
    )


def _labels(field: Field, width: int) -> tuple[str, str]:
    """Leaves out what would make a whole row taller only to repeat the hatching or the panel's heading."""
    name = field.name
    if name == UNNAMED:
        name = "reserved" if width > 5 else "·"
    if field.stray:
        return name, "stray"
    if field.role == "reserved":
        return name, field.meaning if width > 4 and field.name != UNNAMED else ""
    repeats_heading = field.role in ("opcode", "encoding") and width < 3 and len(field.meaning) > 7
    return name, "" if repeats_heading else field.meaning


def breakable(meaning: str) -> Markup:
    """Lets a mnemonic wrap at its underscores."""
    return Markup(str(escape(meaning)).replace("_", "_<wbr>"))


def _fit(characters: int, bits: int) -> str:
    needed = (characters * _CHARACTER + 3) / bits
    return "always" if needed <= _NARROW_BIT else "roomy" if needed <= _ROOMY_BIT else "never"


def bit_marks(bits: str, msb: int, flips: bool) -> Markup:
    """A cell's bits as HTML: plain digits, or buttons that flip them, which `flipping` completes.

    Written here because a template loop over every bit would take most of a page's time.
    """
    one = {"0": "", "1": ' class="one"'}
    if not flips:
        return Markup("".join([f"<i{one[bit]}>{bit}</i>" for bit in bits]))
    start = f'<button name="flip" value="{_CODE}:'
    numbered = zip(range(msb, -1, -1), bits, strict=False)
    buttons = [f'{start}{at}" aria-label="Flip bit {at}, now {bit}"{one[bit]}>{bit}</button>' for at, bit in numbered]
    return Markup("".join(buttons))


def flipping(html: Markup, code: bytes | None) -> Markup:
    """Tells a diagram's buttons which bytes they flip a bit of."""
    return Markup(str.replace(html, _CODE, code.hex())) if code else html


def pieces(text: str, fields: Sequence[Field]) -> list[TextRun]:
    """Cuts the text wherever a field's span starts or ends. Spans may nest, as those of NEG and SRC0 do in `-v1`."""
    spans = sorted(((field.span, field) for field in fields if field.span), key=lambda item: item[0][1] - item[0][0])
    cuts = sorted({0, len(text), *(edge for span, _ in spans for edge in span)})
    found = []
    for start, end in pairwise(cuts):
        shown = [field for span, field in spans if span[0] <= start and end <= span[1]]
        found.append(TextRun(text[start:end], " ".join(map(field_key, shown)), shown[0].role if shown else ""))
    return found
