"""What a listing in plain text is made from, and how it shows an instruction. `bulk_listing` adds NumPy to this."""

from array import array
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from isa_db.codec.settings import Settings

if TYPE_CHECKING:
    from isa_db.program.sections import Relocation


class Excerpt(NamedTuple):
    """Code to be listed, such as a section or a function. Its heading is written as it is given."""

    settings: Settings
    code: memoryview
    address: int = 0
    #: Names by offset. An instruction starts at each.
    labels: Mapping[int, str] = {}
    heading: str = ""
    relocations: Sequence["Relocation"] = ()


def listing_row(code: bytes, text: str) -> str:
    """What follows the address."""
    return f"  {(code.hex(' ') if len(code) % 4 else dwords(code)).ljust(26)}  {text}"


def dwords(code: bytes) -> str:
    """Whole dwords, each with its highest digit first."""
    numbers = array("I", code)
    numbers.byteswap()
    return numbers.tobytes().hex(" ", 4)
