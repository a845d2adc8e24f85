"""What every kind of operand and modifier has in common."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple, cast

from isa_db.codec.cache import Memo
from isa_db.codec.refusal import Refusal, either
from isa_db.codec.syntax import Argument, Kind
from isa_db.results import Role
from isa_db.store.bits import Bits, find_bits
from isa_db.store.layouts import Layout, LayoutField, Slot
from isa_db.store.shapes import Item

if TYPE_CHECKING:
    from isa_db.codec.subtarget import Subtarget

NO_BITS = Bits(())


class Patch(NamedTuple):
    """The bits that one argument sets in an instruction."""

    bits: int
    #: The bits that it decides, zeros too. Two patches that disagree on a bit cannot go together.
    claimed: int
    #: What to print, where the bits alone would lose something that was typed.
    echo: str | None = None
    warning: Refusal | None = None
    #: A label or relocation that the bits wait for.
    unresolved: Argument | None = None


class Part(NamedTuple):
    """A sub-field of a packed value."""

    name: str
    bits: Bits
    meaning: str


class NameTable:
    """A table of symbols.txt. Look-up by name ignores letter case."""

    def __init__(self, pairs: list[tuple[str, int]]) -> None:
        self.pairs = pairs
        self.values = {name.lower(): value for name, value in pairs}
        self.names = {value: name for name, value in reversed(pairs)}

    @property
    def printed(self) -> list[str]:
        return [self.names[value] for value in sorted(self.names)]


class Element:
    """An operand or a modifier, bound to a layout and a target."""

    role: Role = "modifier"
    #: The bits of its value, and with them all other bits that it writes.
    bits = NO_BITS
    owned = 0
    #: Other elements' bits that it reads.
    depends = 0

    def __init__(self, subtarget: Subtarget, layout: Layout, name: str, options: dict[str, str]) -> None:
        self.subtarget = subtarget
        self.layout = layout
        self.name = name
        self.options = options
        self._printers: dict[str, Memo[int, str]] = {}

    def prepare(self) -> None:
        """Works out whatever this kind needs from its options."""

    def encode(self, argument: Argument, word: int) -> Patch:
        """`word` has the modifiers and the earlier operands, of which only `depends` may be read."""
        raise NotImplementedError

    def show(self, word: int) -> str:
        """The text, or "" for none. Raises Undecodable."""
        raise NotImplementedError

    def expects(self) -> str:
        """What may be written here, as a phrase."""
        raise NotImplementedError

    def meaning(self, word: int) -> str:
        """What the diagram says under the bits."""
        return self.show(word)

    def parts(self, word: int) -> list[Part]:
        return []

    def printer(self, separator: str) -> Memo[int, str]:
        """Its text with the separator before it, by `word & (owned | depends)`."""
        if separator not in self._printers:
            self._printers[separator] = self.subtarget.cache.memo_for(
                self, lambda it, word: (text := it.show(word)) and separator + text
            )
        return self._printers[separator]

    def patch(self, value: int) -> Patch:
        return Patch(self.bits.put(value), self.bits.mask)

    def field(self, expression: str) -> Bits:
        """Bits of the layout by name; none if it lacks them."""
        return find_bits(expression, self.layout.named) or NO_BITS


class Operand(Element):
    #: What stands between this operand and the next, and (if not None) what stands before it instead.
    separator = ", "
    prefix: str | None = None
    #: Takes all the remaining arguments, as the items of one list.
    greedy = False
    #: Can add dwords to the instruction.
    extends = False

    def __init__(self, subtarget: Subtarget, layout: Layout, item: Item) -> None:
        super().__init__(subtarget, layout, item.name, item.options)
        self.kind = item.kind
        self.slot = layout.slots.get(item.name) or Slot(item.name, "source", NO_BITS, {}, 1)
        self.role = cast(Role, self.slot.role)
        self.bits = self.slot.bits
        self.owned = self.bits.mask
        self.optional = "optional" in item.options
        self.prepare()

    @property
    def label(self) -> str:
        """A short name for a synopsis."""
        return self.show(0) if self.name == "-" else "off" if self.kind == "off" else self.name.lower()

    def tail(self, word: int) -> list[LayoutField]:
        """The fields that it adds after the layout's own, in whole dwords. Reads only the layout's own bits."""
        return []

    @cached_property
    def sizes(self) -> Memo[int, int]:
        """The instruction's size in bytes as far as this operand decides it, or 0, by its own bits."""
        return self.subtarget.cache.memo_for(self, Operand._size)

    def _size(self, word: int) -> int:
        return max((field.msb + 1 for field in self.tail(word)), default=0) // 8

    def scalar_read(self, word: int) -> tuple[int, int] | None:
        """The operand code and width of what it reads over the constant bus."""
        return None

    def mismatch(self, argument: Argument, code: str = "operand-kind", replacements: Sequence[str] = ()) -> Refusal:
        if argument.kind is Kind.UNRESOLVED:
            return undefined(argument)
        subject = "this operand" if self.name == "-" else self.name
        message = f"invalid operand for instruction: {subject} takes {self.expects()}, not {argument.text}"
        return Refusal(code, message, argument.core, replacements=replacements)


class Modifier(Element):
    #: Its bits when it is left out.
    default = 0
    #: Those of its keywords that may also stand before the last operand.
    floating: Sequence[str] = ()

    def __init__(self, subtarget: Subtarget, layout: Layout, item: Item) -> None:
        slot = layout.modifiers[item.name]
        super().__init__(subtarget, layout, item.name.partition(".")[0], slot.options | item.options)
        self.bits = slot.bits
        self.owned = self.bits.mask
        self.keywords: Sequence[str] = (self.name,)
        self.required = "required" in self.options
        #: The bits, and their values, that tell its form from others with the same opcode.
        self.marker = (0, 0)
        self.prepare()

    def given(self, argument: Argument) -> Argument:
        """The value after the colon."""
        if argument.kind is not Kind.KEYED or argument.modified:
            raise self.mismatch(argument)
        return argument.items[0]

    def mismatch(self, argument: Argument, replacements: Sequence[str] = ()) -> Refusal:
        message = f"invalid {argument.name} value: expected {self.expects()}"
        return Refusal("modifier-value", message, argument.span, replacements=replacements)


def undefined(argument: Argument) -> Refusal:
    """For a name, or an expression over names."""
    name = argument.items[0].text if argument.items else argument.text
    if argument.modified and not argument.items:
        name = name[argument.core[0] - argument.span[0] :][: len(argument.name)]
    return Refusal("undefined-symbol", f"{name} is not a register or a defined symbol", argument.core)


def integer_in(argument: Argument, low: int, high: int, what: str) -> int:
    if argument.kind is Kind.UNRESOLVED:
        raise undefined(argument)
    if argument.kind is not Kind.INTEGER or argument.modified or not low <= argument.value <= high:
        span = str(low) if low == high else f"an integer from {low} to {high}"
        raise Refusal("value-range", f"invalid {what}: expected {span}, not {argument.text}", argument.span)
    return argument.value


def value_in(modifier: Argument, low: int, high: int) -> int:
    """The integer after a modifier's colon. A refusal marks the whole modifier."""
    try:
        return integer_in(modifier.items[0], low, high, f"{modifier.name} value")
    except Refusal as refusal:
        refusal.span = modifier.span
        raise


def at_most(limit: int, items: Sequence[Argument], what: str, code: str = "modifier-value") -> None:
    """A refusal marks what must go: the surplus items, from the comma before them."""
    if len(items) > limit:
        message = f"too many values: {what} takes at most {limit}, not {len(items)}"
        raise Refusal(code, message, (items[limit - 1].span[1], items[-1].span[1]))


def symbol_in(argument: Argument, table: NameTable, what: str) -> int:
    if argument.kind is Kind.NAME and not argument.modified and argument.name in table.values:
        return table.values[argument.name]
    import difflib

    close = difflib.get_close_matches(argument.text.upper(), [name.upper() for name, _ in table.pairs], 2)
    spelled = [name for name, _ in table.pairs if name.upper() in close]
    known = table.printed if len(table.names) * 2 >= len(table.pairs) else [name for name, _ in table.pairs]
    runs = [list(run) for _, run in groupby(known, lambda name: name.rstrip("0123456789"))]
    known = [name for run in runs for name in (run if len(run) < 4 else [f"{run[0]} to {run[-1]}"])]
    names = known if len(known) <= 12 else [*(spelled or known[:4]), "another of its names"]
    message = f"invalid {what}: expected {either(names)}, not {argument.text}"
    raise Refusal("unknown-name", message, argument.span, replacements=spelled)
