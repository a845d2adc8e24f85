"""Labels and symbols, and the values of expressions over them."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import NamedTuple

from isa_db.asm.statements import NAME
from isa_db.codec.refusal import Refusal
from isa_db.codec.tokens import Tokens
from isa_db.text import lazy_pattern

#: Of symbols that are defined in terms of later ones.
MAX_CHAIN = 100

_NAME = lazy_pattern(rf"(?<![\w.$@']){NAME}")
_LOCAL = lazy_pattern(r"(?<![\w.$])\d{1,18}[bf](?![\w.$])")
#: An expression is worked out twice, the second time with each section moved by a multiple of this.
#: A number stays as it is, and an address moves with its section.
_MOVE = 0x1_2345_6789_ABCD


class Value(NamedTuple):
    number: int
    #: For an address, the section that it counts from, numbered from 1.
    section: int = 0


class Place(NamedTuple):
    """Where a statement stands."""

    line: int
    section: int
    offset: int


class Expression(NamedTuple):
    text: str
    start: int
    end: int
    place: Place


@dataclass(slots=True)
class _Definition:
    #: A line's labels come before its statement, and its assignment after.
    order: float
    value: Value | Expression | None


def names_in(text: str) -> set[str]:
    return set(_NAME().findall(text))


def without_local_references(text: str) -> tuple[str, dict[str, str]]:
    """`1f` and `1b` are no names to the codec, so each gets one of its own length. Also gives the way back."""
    names = {local: "$" + _standing_for(local) for local in _LOCAL().findall(text)}
    return _LOCAL().sub(lambda local: names[local[0]], text), {name: local for local, name in names.items()}


def _standing_for(local: str) -> str:
    """Its digits as letters: small ones for a reference backwards, and capitals for one forwards."""
    letters = local[:-1].translate(str.maketrans("0123456789", "abcdefghij"))
    return letters.upper() if local[-1] in "fF" else letters


class Symbols:
    def __init__(self, predefined: dict[str, int]) -> None:
        #: The symbols that are plain numbers at the line being read.
        self.constants: dict[str, int] = {}
        #: The names that directives such as .globl declare, and that another file may define.
        self.declared: set[str] = set()
        self._predefined = predefined
        self._labels: set[str] = set()
        self._definitions: dict[str, list[_Definition]] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._definitions

    def used_by(self, text: str) -> dict[str, int]:
        constants = self.constants
        return {name: constants[name] for name in _NAME().findall(text) if name in constants} if constants else {}

    def add_label(self, name: str, span: tuple[int, int], place: Place) -> None:
        if name.isdigit():
            name = str(int(name))
        elif name in self:
            raise _defined_twice(name, span)
        self._labels.add(name)
        self._definitions.setdefault(name, []).append(_Definition(place.line, Value(place.offset, place.section)))

    def assign(self, name: str, span: tuple[int, int], expression: Expression, once: bool = False) -> None:
        if name in self._labels or (once and name in self):
            raise _defined_twice(name, span)
        tokens = Tokens(without_local_references(expression.text)[0], self.constants, expression.start)
        number = tokens.expression()
        if tokens.kind != "end":
            raise tokens.error("expected the end of the line")
        if number is None:
            self.constants.pop(name, None)
        else:
            self.constants[name] = number
        definition = _Definition(expression.place.line + 0.5, expression if number is None else Value(number))
        self._definitions.setdefault(name, []).append(definition)

    def evaluate(self, expression: Expression, depth: int = 0) -> Value | None:
        """None if only a linker can tell. Raises Refusal for a name that is not defined, or not yet."""
        try:  # on its own, since its line may be a long list
            return self._evaluate(expression.text[expression.start : expression.end], expression.place, depth)
        except Refusal as refusal:
            if refusal.span:
                refusal.span = expression.start + refusal.span[0], expression.start + refusal.span[1]
            raise

    def _evaluate(self, written: str, place: Place, depth: int) -> Value | None:
        text, locals_ = without_local_references(written)
        probe = Tokens(text, {}, 0)
        probe.expression()
        values = {name: self._look_up(locals_.get(name, name), span, place, depth) for name, span in probe.unknown}
        known = {name: value for name, value in values.items() if value}
        # Cubes, so that the distance between two sections is not mistaken for the move of a third.
        number, moved = (
            Tokens(text, {name: it.number + move * it.section**3 for name, it in known.items()}, 0).expression()
            for move in (0, _MOVE)
        )
        if number is None or moved is None:
            return None
        sections = (0, *(value.section for value in known.values()))
        return next((Value(number, section) for section in sections if moved - number == _MOVE * section**3), None)

    def _look_up(self, name: str, span: tuple[int, int], place: Place, depth: int) -> Value | None:
        if name == ".":
            return Value(place.offset, place.section)
        if "@" in name:
            return None
        if not (definition := self._definition(name, place.line)):
            if name in self._predefined:
                return Value(self._predefined[name])
            if name in self.declared:
                return None
            message = f"{name} is not a register or a defined symbol"
            if name[0].isdigit():
                message = f"no label {name[:-1]}: comes {'after' if name[-1] in 'fF' else 'before'} {name}"
            raise Refusal("undefined-symbol", message, span)
        if isinstance(definition.value, Expression):
            if depth == MAX_CHAIN:
                raise Refusal("symbol-cycle", f"it depends on itself, or on a chain of over {MAX_CHAIN} symbols")
            try:
                definition.value = self.evaluate(definition.value, depth + 1)
            except Refusal as cause:
                raise cause if depth else Refusal(cause.code, f"{name} has no value: {cause}", span) from None
        return definition.value

    def _definition(self, name: str, line: float) -> _Definition | None:
        """The last before the line, or else the first after it."""
        is_local = name[0].isdigit()
        definitions = self._definitions.get(str(int(name[:-1])) if is_local else name, [])
        index = bisect_right(definitions, line, key=lambda definition: definition.order)
        before, after = definitions[max(index - 1, 0) : index], definitions[index : index + 1]
        return next(iter((after if name[-1] in "fF" else before) if is_local else before + after), None)


def _defined_twice(name: str, span: tuple[int, int]) -> Refusal:
    return Refusal("duplicate-symbol", f"symbol '{name}' is already defined", span)
