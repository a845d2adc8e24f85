"""A form is one way to encode one instruction: a layout, an opcode, and operands bound to a target."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from isa_db.codec.cache import Memo
from isa_db.codec.operands import MODIFIER_KINDS, OPERAND_KINDS
from isa_db.codec.operands.base import Element, Modifier, Operand
from isa_db.codec.operands.immediates import Branch
from isa_db.codec.operands.values import RegisterOrConstant
from isa_db.codec.rules import RULES, Rule
from isa_db.store.layouts import Layout, LayoutField
from isa_db.store.queries.instructions import StoredForm, shapes_of
from isa_db.store.queries.layouts import layout_of
from isa_db.store.shapes import Item, read_shape

if TYPE_CHECKING:
    from isa_db.codec.subtarget import Subtarget

#: Stands for the mnemonic among the elements in `Form.printed_spans`.
MNEMONIC = Element.__new__(Element)
#: A mask, and by those bits the size in bytes that they ask for, or 0.
Sizer = tuple[int, Memo[int, int]]
#: The bytes that each takes in the cache, with what it works out on first use.
_FORM_BYTES, _SYNTAX_BYTES, _ELEMENT_BYTES = 1000, 2000, 3000
#: Most subtargets bind the same shapes.
_read_shape = functools.lru_cache(maxsize=512)(read_shape)


class Binder:
    """Binds shapes to one subtarget. Forms that have an operand in common share it, and what it has memoised."""

    def __init__(self, subtarget: Subtarget) -> None:
        self._subtarget = subtarget
        self._keep = subtarget.cache.keep
        self._forms: dict[int, list[Form]] = {}
        self._syntaxes: dict[tuple[str, str], Syntax] = {}
        self._operands: dict[tuple[str, str], Operand] = {}
        self._modifiers: dict[tuple[str, str], Modifier] = {}

    def forms(self, row: StoredForm) -> list[Form]:
        """One for each shape of the row's signature."""
        if known := self._forms.get(row.id):
            return known
        layout = layout_of(row.generation, row.format)
        forms = [Form(row, self.syntax(layout, shape)) for shape in shapes_of(row.signature)]
        return self._keep(self._forms, row.id, forms, _FORM_BYTES * len(forms))

    def syntax(self, layout: Layout, text: str) -> Syntax:
        if known := self._syntaxes.get(key := (layout.name, text)):
            return known
        shape = _read_shape(text)
        operands = [self._operand(layout, item) for item in shape.operands]
        order = list(layout.modifiers)
        items = sorted(shape.modifiers, key=lambda item: order.index(item.name))
        modifiers = [self._modifier(layout, item) for item in items]
        fills = sum(layout.named[name].put(value) for name, value in shape.fills.items())
        syntax = Syntax(self._subtarget, layout, text, operands, modifiers, fills)
        return self._keep(self._syntaxes, key, syntax, _SYNTAX_BYTES)

    def _modifier(self, layout: Layout, item: Item) -> Modifier:
        if known := self._modifiers.get(key := (layout.name, repr(item))):
            return known
        modifier = MODIFIER_KINDS[layout.modifiers[item.name].kind](self._subtarget, layout, item)
        return self._keep(self._modifiers, key, modifier, _ELEMENT_BYTES)

    def _operand(self, layout: Layout, item: Item) -> Operand:
        if known := self._operands.get(key := (layout.name, repr(item))):
            return known
        operand = OPERAND_KINDS.get(item.kind, RegisterOrConstant)(self._subtarget, layout, item)
        return self._keep(self._operands, key, operand, _ELEMENT_BYTES)


class Syntax:
    """A shape, bound: what many forms have in common."""

    def __init__(
        self,
        subtarget: Subtarget,
        layout: Layout,
        shape: str,
        operands: list[Operand],
        modifiers: list[Modifier],
        fills: int,
    ) -> None:
        self.subtarget = subtarget
        self.shape = shape
        self.layout = layout
        self.operands = operands
        self.modifiers = modifiers
        self.elements: list[Element] = [*operands, *modifiers]
        self.by_keyword = {keyword: modifier for modifier in modifiers for keyword in modifier.keywords}
        #: The operand lists that may be written: all of them, then without the optional ones.
        self.spellings = [operands]
        if any(operand.optional for operand in operands):
            self.spellings.append([operand for operand in operands if not operand.optional])
        self.owned = self.defaults = self.marker_mask = self.marker = self.modifier_mask = 0
        #: The layout's bits that more than one element can write.
        self.shared = 0
        for element in self.elements:
            self.shared |= self.owned & element.owned & (1 << 8 * layout.size) - 1
            self.owned |= element.owned
        for modifier in modifiers:
            self.defaults |= modifier.default
            self.marker_mask |= modifier.marker[0]
            self.marker |= modifier.marker[1]
            self.modifier_mask |= modifier.owned | modifier.depends
        self.fills = fills
        self._extending = [operand for operand in operands if operand.extends]
        #: The instruction's size is the largest `sizes[word & mask]`, or the layout's own.
        self.sizers = [(it.owned & (1 << 8 * layout.size) - 1, it.sizes) for it in self._extending]

    def tail(self, word: int) -> list[LayoutField]:
        """The fields after the layout's own: a literal or an address list."""
        return max((operand.tail(word) for operand in self._extending), key=lambda f: f[-1].msb if f else 0, default=[])

    def size(self, word: int) -> int:
        return max([self.layout.size, *(sizes[word & mask] for mask, sizes in self.sizers)])

    def show_modifiers(self, word: int) -> str:
        return "".join(f" {text}" for modifier in self.modifiers if (text := modifier.show(word)))

    @cached_property
    def separators(self) -> list[str]:
        """What stands before each operand."""
        after = [" ", *(operand.separator for operand in self.operands)]
        return [operand.prefix or separator for operand, separator in zip(self.operands, after, strict=False)]

    @cached_property
    def element_printers(self) -> list[tuple[Element, int, int, Memo[int, str]]]:
        """Each element, the length of the separator before it, and its printer's mask and texts."""
        pairs = zip(self.elements, self.separators + [" "] * len(self.modifiers), strict=True)
        return [(it, len(separator), it.owned | it.depends, it.printer(separator)) for it, separator in pairs]

    @cached_property
    def printers(self) -> list[tuple[int, Memo[int, str]]]:
        """The text after the mnemonic is `memo[word & mask]` of each, joined."""
        printers = [(mask, texts) for *_, mask, texts in self.element_printers[: len(self.operands)]]
        if self.modifiers:
            printers.append((self.modifier_mask, self.subtarget.cache.memo_for(self, Syntax.show_modifiers)))
        return printers


class Form:
    def __init__(self, row: StoredForm, syntax: Syntax) -> None:
        layout = self.layout = syntax.layout
        self.subtarget = syntax.subtarget
        self.mnemonic = row.mnemonic
        self.partner = row.partner
        self.syntax = syntax
        self.opcode = row.opcode
        self.name = row.mnemonic if "bare" in row.marks else row.mnemonic + layout.suffix
        #: Accepted by the assembler, but the same bits are printed in another way.
        self.spelling_only = "spelling" in row.marks
        self.tried_last = "last" in row.marks
        #: The bits that no operand or modifier writes, and what an assembler puts there.
        self.fixed_mask = (1 << 8 * layout.size) - 1 & ~syntax.owned
        selecting = layout.select_values[0] & ~layout.opcode.mask | layout.opcode.put(row.opcode)
        self.fixed = (selecting | syntax.fills) & self.fixed_mask
        self.branch = next((operand for operand in syntax.operands if isinstance(operand, Branch)), None)
        self._rule_names = row.rules

    @cached_property
    def rules(self) -> list[Rule]:
        pairs = (name.partition(":") for name in self._rule_names.split())
        return [RULES[name](self.syntax.operands, self.syntax.modifiers, option) for name, _, option in pairs]

    def text(self, word: int) -> str:
        return self.name + "".join([memo[word & mask] for mask, memo in self.syntax.printers])

    def printed_spans(self, word: int, echoes: Mapping[Element, str]) -> dict[Element | None, tuple[int, int]]:
        """Where `echoed` shows each element."""
        syntax, end = self.syntax, len(self.name)
        spans: dict[Element | None, tuple[int, int]] = {MNEMONIC: (0, end)}
        for element, gap, mask, texts in syntax.element_printers:
            if length := gap + len(echoes[element]) if echoes and element in echoes else len(texts[word & mask]):
                spans[element] = (end + gap, end + length)
                end += length
        return spans

    def echoed(self, word: int, echoes: Mapping[Element, str]) -> str:
        """The text, with `echoes` in place of what the bits would print."""
        separators = self.syntax.separators + [" "] * len(self.syntax.modifiers)
        shown = (echoes.get(element) or element.show(word) for element in self.syntax.elements)
        return self.name + "".join(gap + text for gap, text in zip(separators, shown, strict=True) if text)

    def synopsis(self) -> str:
        """The operands by name, such as `vdst, src0, vsrc1`."""
        names = [operand.label for operand in self.syntax.operands]
        return "".join(separator + name for separator, name in zip(self.syntax.separators, names, strict=True)).strip()
