"""A statement taken apart without regard to any form, and put together again with changes."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from isa_db.codec.refusal import Refusal
from isa_db.codec.subtarget import split_suffix
from isa_db.codec.syntax import Argument, Kind, parse_statement
from isa_db.explain.causes.names import modifier_names
from isa_db.store.queries.operand_names import register_names

Span = tuple[int, int]
#: The symbols that a line uses, in a shape that caches can hold.
UsedSymbols = tuple[tuple[str, int], ...]


class WrittenOperation(NamedTuple):
    """A mnemonic and its arguments. A dual instruction has two."""

    #: In lower case, and without the suffix.
    name: str
    suffix: str
    name_span: Span
    operands: list[Argument]
    modifiers: list[Argument]

    @property
    def end(self) -> int:
        return max([self.name_span[1], *(argument.span[1] for argument in (*self.operands, *self.modifiers))])

    @property
    def operand_texts(self) -> tuple[str, ...]:
        return tuple(argument.text for argument in self.operands)

    @property
    def modifier_texts(self) -> tuple[str, ...]:
        return tuple(argument.text for argument in self.modifiers)


class ParsedLine(NamedTuple):
    line: str
    symbols: UsedSymbols
    #: Empty if the line cannot be parsed.
    operations: list[WrittenOperation]

    @property
    def name(self) -> str:
        """As `Subtarget.named` wants it."""
        return "::".join(operation.name for operation in self.operations[:2])

    @property
    def operands(self) -> list[Argument]:
        return [argument for operation in self.operations for argument in operation.operands]

    @property
    def modifiers(self) -> list[Argument]:
        return [argument for operation in self.operations for argument in operation.modifiers]

    @property
    def arity(self) -> int:
        """How many operands a form must have for it. The `::` and second mnemonic are one."""
        return len(self.operands) + len(self.operations) - 1

    def argument_at(self, span: Span | None) -> Argument | None:
        arguments = (*self.operands, *self.modifiers)
        return next((it for it in arguments if span and it.span[0] <= span[0] < it.span[1]), None)

    def slot_of(self, operand: Argument) -> int:
        """Its index among a form's operands."""
        return self.operands.index(operand) + (operand not in self.operations[0].operands)

    def replaced(self, span: Span, text: str) -> str:
        """Replacing with nothing takes the separator away too."""
        before = self.line[: span[0]]
        return (before if text else before.rstrip(", \t")) + text + self.line[span[1] :]

    def rewritten(
        self,
        operation: WrittenOperation,
        mnemonic: str | None = None,
        operands: Sequence[str] | None = None,
        modifiers: Sequence[str] | None = None,
    ) -> str:
        """The line with parts of one operation changed. The operands keep their punctuation if they can."""
        start, after_name = operation.name_span
        operands = operation.operand_texts if operands is None else tuple(operands)
        modifiers = operation.modifier_texts if modifiers is None else modifiers
        last = operation.operands[-1].span[1] if operation.operands else after_name
        if operands == operation.operand_texts and all(it.span[0] >= last for it in operation.modifiers):
            listed = self.line[after_name:last]
        else:
            listed = " " + ", ".join(operands) if operands else ""
        text = (mnemonic or self.line[start:after_name]) + listed + "".join(f" {it}" for it in modifiers)
        return self.line[:start] + text + self.line[operation.end :]


@functools.lru_cache(maxsize=256)
def parse_line(line: str, symbols: UsedSymbols) -> ParsedLine:
    try:
        mnemonic, arguments = parse_statement(line, dict(symbols))
    except Refusal:
        return ParsedLine(line, symbols, [])
    operations: list[WrittenOperation] = []
    for argument in (mnemonic, *arguments):
        if argument is mnemonic or argument.kind is Kind.SECOND:
            operations.append(WrittenOperation(*split_suffix(argument.name), argument.span, [], []))
        elif _is_modifier(argument, line, operations[-1]):
            operations[-1].modifiers.append(argument)
        else:
            operations[-1].operands.append(argument)
    return ParsedLine(line, symbols, operations)


def _is_modifier(argument: Argument, line: str, so_far: WrittenOperation) -> bool:
    """Some words are both, such as scc and a16, and a misspelt one is neither: there the comma decides."""
    word = argument.text.lower()
    if argument.kind is Kind.KEYED:
        return True
    is_register = argument.kind is Kind.REGISTER or word in register_names() or word == "off"
    if word in modifier_names() and not is_register:
        return True
    unlisted = bool(so_far.operands) and not line[: argument.span[0]].rstrip().endswith(",")
    return unlisted and (word in modifier_names() or (argument.kind is Kind.NAME and not is_register))
