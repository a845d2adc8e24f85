"""Labels and symbols, and the values of expressions over them.

A symbol may be assigned again, so an expression is bound to the definitions that hold where it stands. A name that has
none yet is bound to its next one.
"""

from collections.abc import Iterator
from typing import NamedTuple

from isa_db.asm.layout import Position
from isa_db.asm.predefined import Predefined
from isa_db.budget import Budget
from isa_db.codec.expressions import Expression, Functions, evaluate, names_of
from isa_db.codec.refusal import Refusal
from isa_db.codec.tokens import signed
from isa_db.program.sections import Symbol
from isa_db.results import Location


class BoundExpression(NamedTuple):
    tree: Expression
    #: For each name in the tree.
    definitions: dict[str, "Definition | int"]
    #: Where it is written.
    location: Location
    span: tuple[int, int]

    @property
    def text(self) -> str:
        return self.location.text[slice(*self.span)]


class Definition:
    """One value of one name. It is empty while the name has only been used."""

    __slots__ = ("alias_of", "name", "value")

    def __init__(self, name: str, value: Position | BoundExpression | int | None = None, alias_of: str = "") -> None:
        self.name = name
        self.value = value
        #: For a place that was assigned to the name: the label that it counts from.
        self.alias_of = alias_of


class Address:
    """A label plus a number, perhaps less another label: the most that a relocation can stand for."""

    __slots__ = ("minus", "number", "plus", "specifier")

    def __init__(self, number: int, plus: Definition | None, minus: Definition | None = None, specifier: str = ""):
        self.number, self.plus, self.minus = number, plus, minus
        #: Such as "rel32@lo".
        self.specifier = specifier

    def __add__(self, other: "Address | int") -> "Address | int | None":
        if isinstance(other, int):
            return Address(signed(self.number + other, 64), self.plus, self.minus, self.specifier)
        if self.specifier or other.specifier:
            return None
        number, plus, minus = self.number + other.number, [self.plus, other.plus], [other.minus, self.minus]
        for index, (added, taken) in enumerate(zip(plus, minus, strict=True)):
            if added and taken and (distance := _distance(added, taken)) is not None:
                number, plus[index], minus[index] = number + distance, None, None
        if all(plus) or all(minus):
            return None
        number = signed(number, 64)
        return Address(number, plus[0] or plus[1], minus[0] or minus[1]) if any(plus + minus) else number

    __radd__ = __add__

    def __neg__(self) -> "Address":
        return Address(-self.number, self.minus, self.plus, self.specifier)

    def __sub__(self, other: "Address | int") -> "Address | int | None":
        return self + -other

    def __rsub__(self, other: int) -> "Address | int | None":
        return -self + other


#: None is for an expression that is neither.
Value = Address | int | None


def _distance(label: Definition, other: Definition) -> int | None:
    if isinstance(label.value, Position) and isinstance(other.value, Position):
        return label.value.distance_from(other.value)
    return None


class SymbolTable:
    def __init__(self, predefined: Predefined, budget: Budget) -> None:
        #: The symbols that were assigned a plain number, as they stand at the line being read.
        self.constants: dict[str, int] = {}
        #: What directives such as .globl and .type say of names. Another file may define those.
        self.declared: dict[str, Symbol] = {}
        #: The names that `.local` lists. `.comm` gives those their room in this file.
        self.made_local: set[str] = set()
        self.numbered_labels: list[tuple[str, Position]] = []
        self.functions: Functions = predefined.functions
        self._predefined, self._budget = predefined, budget
        #: All other names. The local label `1:` is here as 1b, and the next one as 1f.
        self._definitions: dict[str, Definition] = {}
        self._final: set[str] = set()
        #: The values of assigned expressions, without and with those of labels.
        self._values: tuple[dict[Definition, Value], ...] = {}, {}
        self._cyclic: set[Definition] = set()

    def is_defined(self, name: str) -> bool:
        definition = self._definitions.get(name)
        return name in self.constants or name in self._predefined or bool(definition and definition.value is not None)

    def is_known(self, name: str) -> bool:
        return name in self.declared or name == "." or self.is_defined(name)

    def expression_of(self, name: str) -> BoundExpression | None:
        """What was assigned to it, unless that was a plain number."""
        value = self._definitions[name].value if name in self._definitions else None
        return value if isinstance(value, BoundExpression) else None

    def defined_names(self) -> set[str]:
        return {*self.constants, *self.declared, *filter(self.is_defined, self._definitions)}

    def declare(self, name: str) -> Symbol:
        return self.declared.get(name) or self.declared.setdefault(name, Symbol(name))

    def add_label(self, name: str, span: tuple[int, int], position: Position) -> None:
        if name.isdigit():
            self._definitions[f"{int(name)}b"] = self._define(f"{int(name)}f", position)
            self.numbered_labels.append((name, position))
        elif self.is_defined(name):
            raise _defined_twice(name, span)
        else:
            self._definitions[name] = self._define(name, position)
            self._final.add(name)

    def assign(self, name: str, span: tuple[int, int], value: BoundExpression | int, once: bool = False) -> None:
        if name in self._final or (once and self.is_defined(name)):
            raise _defined_twice(name, span)
        if once:
            self._final.add(name)
        if isinstance(value, int):
            self.constants[name] = value
            if name in self._definitions:
                self._define(name, value)
        else:
            self.constants.pop(name, None)
            self._definitions[name] = self._define(name, value)

    def _define(self, name: str, value: Position | BoundExpression | int) -> Definition:
        """Fills in the definition that earlier uses wait for, if there is one."""
        definition = self._definitions.pop(name, None)
        if not definition or definition.value is not None:
            return Definition(name, value)
        definition.value = value
        self.forget_values()
        return definition

    def forget_values(self) -> None:
        for values in self._values:
            values.clear()

    def bind(self, tree: Expression, location: Location, span: tuple[int, int], here: Position) -> BoundExpression:
        definitions = {name.text: self._look_up(name.text.partition("@")[0], here) for name in names_of(tree)}
        return BoundExpression(tree, definitions, location, span)

    def _look_up(self, name: str, here: Position) -> Definition | int:
        if name == ".":
            return Definition(name, here)
        if name[:1].isdigit():
            name = name.lstrip("0").rjust(2, "0")
            if name[-1] == "b":
                return self._definitions.get(name) or Definition(name)
        if name in self.constants:
            return self.constants[name]
        if name not in self._definitions and (number := self._predefined.value(name)) is not None:
            return number
        return self._definitions.get(name) or self._definitions.setdefault(name, Definition(name))

    def constant(self, name: str) -> int | None:
        """What an operand may take the name for. As in llvm-mc, a distance between labels is no plain number there."""
        if not (definition := self._definitions.get(name)):
            return self.constants[name] if name in self.constants else self._predefined.value(name)
        value = self._value_of(definition, False)
        return value if isinstance(value, int) else None

    def value(self, expression: BoundExpression) -> Value:
        """As far as the lines that have been read, and the layout so far, decide it."""
        return self._evaluate(expression, True)

    def _evaluate(self, expression: BoundExpression, with_labels: bool) -> Value:
        def value_of(name: str) -> Value:
            definition, specifier = expression.definitions[name], name.partition("@")[2]
            if isinstance(definition, int):
                return None if specifier else definition
            return Address(0, definition, None, specifier) if specifier else self._value_of(definition, with_labels)

        self._budget.charge(len(expression.definitions), "symbols in expressions")
        value: Value = evaluate(expression.tree, value_of, self.functions)
        return value

    def _value_of(self, definition: Definition, with_labels: bool) -> Value:
        if not isinstance(definition.value, BoundExpression):
            number = definition.value if isinstance(definition.value, int) else None
            return Address(0, definition) if number is None and with_labels else number
        values = self._values[with_labels]
        # Those that it uses go first, from a stack of our own: a chain of symbols may be of any length.
        stack, open = [] if definition in values else [definition], set()
        while stack:
            top = stack[-1]
            assert isinstance(top.value, BoundExpression)
            if top not in values:
                values[top] = None
                open.add(top)
                used = [it for it in _used_by(top.value) if isinstance(it.value, BoundExpression)]
                self._cyclic.update(open.intersection(used))
                stack += (it for it in used if it not in values)
            elif stack.pop() in open:
                open.remove(top)
                try:
                    values[top] = self._as_label(top, self._evaluate(top.value, with_labels))
                except Refusal:  # a division by zero, which the line that uses the symbol reports as no value
                    continue
        return values[definition]

    def _as_label(self, alias: Definition, value: Value) -> Value:
        """A symbol for a place is a label in its own right: its own binding decides whether it needs a relocation."""
        if not (isinstance(value, Address) and value.plus and not value.minus and not value.specifier):
            return value
        if not isinstance(place := value.plus.value, Position):
            return value
        name = alias.name if self._definitions.get(alias.name) is alias else "."  # unless it was assigned again
        return Address(0, Definition(name, place.plus(value.number), value.plus.alias_of or value.plus.name))

    def why_unknown(self, expression: BoundExpression) -> Refusal | None:
        """The first name that lacks a definition or depends on itself, in the expression or in those that it uses."""
        seen: set[Definition] = set()
        for name in names_of(expression.tree):
            waiting = [first := expression.definitions[name.text]]
            while waiting:
                if isinstance(it := waiting.pop(), int) or it in seen:
                    continue
                seen.add(it)
                self._budget.charge(1, "symbols in expressions")
                start = "" if it is first else f"{name.text} has no value: "
                if it in self._cyclic:
                    return Refusal("symbol-cycle", f"{start}{it.name} depends on itself", name.span)
                if it.value is None:
                    return Refusal("undefined-symbol", start + _undefined(it.name), name.span)
                waiting += _used_by(it.value) if isinstance(it.value, BoundExpression) else ()
        return None

    def finished_symbols(self) -> dict[str, Symbol]:
        """After the layout: all that are defined, declared or used, but none that stands for an undefined name."""
        symbols: dict[str, Symbol] = {}
        for name, definition in self._definitions.items():
            value = None if name[:1].isdigit() else self._value_of(definition, True)
            if isinstance(value, int):
                symbols.setdefault(name, self.declared.get(name) or Symbol(name)).value = value
            elif value and value.plus and not value.minus and isinstance(label := value.plus.value, Position):
                symbol = symbols[name] = self.declared.get(name) or Symbol(name)
                symbol.value, symbol.section = label.offset + value.number, label.chunk.section
                symbol.alias_of = value.plus.alias_of
            elif value and definition.value is None:
                symbols[name] = self.declared.get(name) or Symbol(name)
        for name, number in self.constants.items():
            symbols.setdefault(name, self.declared.get(name) or Symbol(name)).value = number
        others = (it for name, it in self.declared.items() if name not in self._definitions and it != Symbol(name))
        return symbols | {it.name: it for it in others}


def _used_by(expression: BoundExpression) -> Iterator[Definition]:
    return (it for it in expression.definitions.values() if not isinstance(it, int))


def _undefined(name: str) -> str:
    if name[:1].isdigit():
        return f"no label {name[:-1]}: comes {'after' if name[-1] == 'f' else 'before'} {name}"
    return f"{name} is not a register or a defined symbol"


def _defined_twice(name: str, span: tuple[int, int]) -> Refusal:
    return Refusal("duplicate-symbol", f"symbol '{name}' is already defined", span)
