"""A shape is one line of a signature: the operands, modifiers and fixed bits of one way to write an instruction."""

from collections.abc import Iterable
from typing import NamedTuple


class Item(NamedTuple):
    #: An operand's slot (`-` if it has no bits), or a modifier's name.
    name: str
    kind: str
    options: dict[str, str]


class Shape(NamedTuple):
    operands: list[Item]
    modifiers: list[Item]
    #: Field values that the instruction always has.
    fills: dict[str, int]


def read_shape(text: str) -> Shape:
    """Reads `SLOT:kind:option,key=value ... +modifier:option ... FIELD=0x7e`."""
    shape = Shape([], [], {})
    for word in text.split():
        if word.startswith("+"):
            name, _, options = word[1:].partition(":")
            shape.modifiers.append(Item(name, "", options_of(options.split(","))))
        elif ":" in word:
            name, kind, *rest = word.split(":", 2)
            shape.operands.append(Item(name, kind, options_of("".join(rest).split(","))))
        elif word != "none":
            name, _, value = word.partition("=")
            shape.fills[name] = int(value, 0)
    return shape


def options_of(words: Iterable[str]) -> dict[str, str]:
    return {key: value for key, _, value in (word.partition("=") for word in words if word)}
