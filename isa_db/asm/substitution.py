"""Writes an instruction's operands without symbols: `v[base+1]` becomes `v5`, and a label a placeholder.

The codec then sees text that it has tables for, and need not know what a label is.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from typing import NamedTuple

from isa_db.codec.expressions import Functions, Name, evaluate
from isa_db.codec.registers import Registers, tuple_name
from isa_db.codec.syntax import Argument, Kind, parse_arguments
from isa_db.codec.tokens import Tokens
from isa_db.text import lazy_pattern

#: The codec takes a lone name for a branch's label, and an expression over one for a literal that is not known yet.
_LABEL, _UNKNOWN_LITERAL = ".L", "0+.L"
_NUMBERED_REGISTER = re.compile(r"(?:v|s|a|acc|ttmp)\d+(?:\.[lh])?")
#: In hwreg() and sendmsg() these are keywords, though a number may stand there too.
_KEYWORD_IN_CALL = re.compile(r"(?:HW_REG|MSG|GS_OP|SYSMSG_OP)_[A-Z\d_]+")
_MOST_SPELLINGS = 32
_TERM = r" *+(?:[A-Za-z_][\w.$]*+|0|[1-9]\d{0,8}) *+"
_SUM = rf"{_TERM}(?:\+{_TERM})*+"
_INDEXED_BY_SUMS = lazy_pattern(rf"(?-i:([vsa]))\[({_SUM})(?::({_SUM}))?\]")


class Spelling(NamedTuple):
    text: str
    #: Each argument that was replaced, and what now stands in its place, from left to right.
    changes: Sequence[tuple[Argument, str]] = ()

    def original(self, span: tuple[int, int]) -> tuple[int, int]:
        """Where a span of `text` was written."""
        start, end = span
        for argument, text in self.changes:
            first, last = argument.core
            growth = len(text) - (last - first)
            start = start - growth if start >= first + len(text) else min(start, first)
            end = end - growth if end >= first + len(text) else last if end > first else end
        return start, end


def looks_like_keyword(name: str, registers: Registers) -> bool:
    """Whether the codec, which ignores letter case, would take for a register or keyword what llvm-mc would not."""
    if (lower := name.lower()) != name and (lower in registers.named or _NUMBERED_REGISTER.fullmatch(lower)):
        return True
    return (upper := name.upper()) != name and bool(_KEYWORD_IN_CALL.fullmatch(upper))


def summed_register(text: str, constants: Mapping[str, int]) -> str | None:
    """`v[base+1]` and its like, which most operands of hand-written kernels are, without the cost of parsing them."""
    if not (found := _INDEXED_BY_SUMS().fullmatch(text)):
        return None
    try:
        first, last = (
            sum([int(term) if term.isdigit() else constants[term] for term in index.replace(" ", "").split("+")])
            for index in (found[2], found[3] or found[2])
        )
    except KeyError:
        return None
    return tuple_name(found[1], first, last - first + 1) if 0 <= first <= last < 2**32 else None


class Substituter:
    def __init__(self, registers: Registers, functions: Functions) -> None:
        self._registers, self._functions = registers, functions

    def spellings(self, text: str, symbols: Mapping[str, int | None], start: int = 0) -> Iterator[Spelling]:
        """Of the arguments from `start` on, the likeliest first. A symbol may share its name with a keyword, such as
        `off`, and only the instruction can tell which is meant. Raises Refusal if the text cannot be parsed."""
        choices = list(self._choices(parse_arguments(Tokens(text, symbols, start)), symbols, None))
        for chosen in islice(product(*(texts for _, texts in choices)), _MOST_SPELLINGS):
            changes = [(argument, new) for (argument, _), new in zip(choices, chosen, strict=True) if new]
            spelt = text
            for argument, new in reversed(changes):
                spelt = spelt[: argument.core[0]] + new + spelt[argument.core[1] :]
            yield Spelling(spelt, changes)

    def _choices(
        self, arguments: Sequence[Argument], symbols: Mapping[str, int | None], parent: Argument | None
    ) -> Iterator[tuple[Argument, list[str]]]:
        """The texts that may replace each argument. An empty one leaves it as it is."""
        for argument in arguments:
            if argument.kind is Kind.REGISTER and "[" in argument.text:
                half = f".{argument.half}" if argument.half else ""
                yield argument, [tuple_name(argument.name, argument.value, argument.count) + half]
            elif argument.kind in (Kind.INTEGER, Kind.UNRESOLVED):
                yield argument, self._texts(argument, symbols, parent)
            elif argument.items:
                yield from self._choices(argument.items, symbols, parent or argument)

    def _texts(self, argument: Argument, symbols: Mapping[str, int | None], parent: Argument | None) -> list[str]:
        written = argument.text[argument.core[0] - argument.span[0] :][: argument.core[1] - argument.core[0]]
        is_integer = argument.kind is Kind.INTEGER
        number = argument.value if is_integer else evaluate(argument.tree, symbols.get, self._functions)
        if number is None:
            texts = [_LABEL, _UNKNOWN_LITERAL] if isinstance(argument.tree, Name) else [_UNKNOWN_LITERAL]
        elif -16 <= number <= 64 and (number >= 0 or parent or not argument.core[0]):
            texts = [str(number)]
        else:  # without a comma before it, a minus sign would be read as a subtraction
            texts = [hex(number % 2**64)]
        if (name := written.removeprefix("-")) not in symbols or looks_like_keyword(name, self._registers):
            return texts
        if name in self._registers.named and (not parent or parent.kind is Kind.LIST):
            return [""]
        return ["", *texts] if parent and _KEYWORD_IN_CALL.fullmatch(name) else [*texts, ""]
