"""Instructions by targets: signatures, forms and other spellings, and the names that operands use."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from isa_db.store.conditions import Conditions
from isa_db.store.lines import read_lines
from isa_db.store.opcodes import read_forms
from isa_db.store.queries.instructions import StoredForm
from isa_db.store.rules import rules_of
from isa_db.store.schema import Table
from isa_db.store.shapes import options_of, read_shape
from isa_db.store.vocabulary import NUMBER, SCALAR_FAMILIES, SYMBOL_TABLES, Option, check_options


class TargetSet(Table, name="target_set"):
    """Membership in a set of targets. Thousands of rows share a few dozen sets, named by their `targets` column."""

    target: Mapped[str] = mapped_column(ForeignKey("target.name"), primary_key=True)
    id: Mapped[int] = mapped_column(primary_key=True)


class Signature(Table, name="signature"):
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]


class ShapeRow(Table, name="shape"):
    """One way to write the instructions that have a signature."""

    id: Mapped[int] = mapped_column(primary_key=True)
    signature: Mapped[int] = mapped_column(ForeignKey("signature.id"), index=True)
    #: Its line of the spec, which the codec binds in one step. To search, use `operand` and `modifier`.
    text: Mapped[str]


class _OfShape(Table):
    __abstract__ = True
    __table_args__ = ({"sqlite_with_rowid": False},)

    shape: Mapped[int] = mapped_column(ForeignKey("shape.id"), primary_key=True, sort_order=-2)
    position: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)
    #: A `slot` of the form's layout, or `-` for an operand that has no bits.
    slot: Mapped[str]
    #: An `id` of option_set.
    options: Mapped[int]


class OperandRow(_OfShape, name="operand"):
    kind: Mapped[str]


class ModifierRow(_OfShape, name="modifier"):
    pass


class OptionSet(Table, name="option_set"):
    """Membership in a set of options, such as `inline` and `literal`, which many operands or modifiers have."""

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]


class FormRow(Table, name="form", record=StoredForm):
    __table_args__ = (
        Index("form_by_name", "mnemonic", "generation"),
        Index("form_by_opcode", "generation", "format", "opcode"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    generation: Mapped[str] = mapped_column(ForeignKey("generation.name"))
    signature: Mapped[int] = mapped_column(ForeignKey("signature.id"))


class Alias(Table, name="alias"):
    name: Mapped[str] = mapped_column(primary_key=True)
    #: With _e64 if the alias stands for that encoding alone.
    mnemonic: Mapped[str] = mapped_column(primary_key=True)
    targets: Mapped[int] = mapped_column(primary_key=True)


class RegisterRow(Table, name="register"):
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    code: Mapped[int]
    width: Mapped[int]
    family: Mapped[str]
    targets: Mapped[int]
    #: The targets on which the code is printed by this name: a superset of `targets`.
    decoded: Mapped[int]


class SymbolRow(Table, name="symbol"):
    id: Mapped[int] = mapped_column(primary_key=True)
    topic: Mapped[str] = mapped_column(index=True)
    name: Mapped[str]
    value: Mapped[int]
    targets: Mapped[int]


#: The tables of symbols.txt that say more about the names of another.
_ABOUT_OTHER_NAMES = ("coordinates", "derivatives", "streams", "wide_shuffle")
_Key = TypeVar("_Key")


class _Numbering(dict[_Key, int]):
    """Gives each new key the next number."""

    def __missing__(self, key: _Key) -> int:
        return self.setdefault(key, len(self))


_TargetSets = _Numbering[frozenset[str]]


def rows(spec: Path) -> Iterator[Table]:
    conditions, sets = Conditions(spec), _TargetSets()
    yield from _registers(spec, conditions, sets)
    yield from _symbols(spec, conditions, sets)
    yield from _instructions(spec, conditions, sets)
    yield from (TargetSet(target=target, id=number) for targets, number in sets.items() for target in sorted(targets))


def _instructions(spec: Path, conditions: Conditions, sets: _TargetSets) -> Iterator[Table]:
    *_, forms = read_forms(spec)
    signatures = _Numbering[tuple[str, tuple[str, ...]]]()
    for number, (row, rules) in enumerate(zip(forms, rules_of(forms, spec, conditions), strict=True)):
        signature, targets = signatures[row.signature, row.shapes], sets[row.targets]
        marks = " ".join(mark for mark in ("bare", "spelling", "last") if mark in row.options)
        identity = number, row.mnemonic, row.partner, row.format, row.generation, row.opcode
        yield FormRow(StoredForm(*identity, signature, targets, " ".join(row.modes), marks, " ".join(rules)))
    yield from _signatures(signatures)
    known = {row.mnemonic for row in forms} | {row.partner for row in forms}
    for line in read_lines(spec / "aliases.txt"):
        if len(line.words) != 3 or line.words[1].removesuffix("_e64") not in known:
            raise line.error("expected an alias, a known mnemonic and targets")
        yield Alias(name=line.words[0], mnemonic=line.words[1], targets=sets[conditions.targets(line.words[2], line)])


def _signatures(signatures: dict[tuple[str, tuple[str, ...]], int]) -> Iterator[Table]:
    yield from (Signature(id=number, name=name) for (name, _), number in signatures.items())
    shapes = [(signature, text) for (_, texts), signature in signatures.items() for text in texts]
    sets = _Numbering[tuple[tuple[str, str], ...]]()
    for shape, (signature, text) in enumerate(shapes):
        yield ShapeRow(id=shape, signature=signature, text=text)
        operands, modifiers, _ = read_shape(text)
        for position, (slot, kind, options) in enumerate(operands):
            yield OperandRow(shape=shape, position=position, slot=slot, kind=kind, options=sets[*options.items()])
        for position, (slot, _, options) in enumerate(modifiers):
            yield ModifierRow(shape=shape, position=position, slot=slot, options=sets[*options.items()])
    yield from (OptionSet(id=id, name=name, value=value) for options, id in sets.items() for name, value in options)


def _registers(spec: Path, conditions: Conditions, sets: _TargetSets) -> Iterator[RegisterRow]:
    for line in read_lines(spec / "registers.txt"):
        match line.words:
            case [name, code, width, family, condition, *words] if code.isdecimal() and width.isdecimal():
                line.expect(family, (*SCALAR_FAMILIES, "lds"), "group of registers")
                check_options(options_of(words), {"decoded": Option(".+")}, "a register", line)
                having = conditions.targets(condition, line)
                printing = having | conditions.targets(options_of(words).get("decoded", condition), line)
                where = {"targets": sets[having], "decoded": sets[printing]}
                yield RegisterRow(name=name, code=int(code), width=int(width), family=family, **where)
            case _:
                raise line.error("expected a name, code, width, group and targets")


def _symbols(spec: Path, conditions: Conditions, sets: _TargetSets) -> Iterator[SymbolRow]:
    topic, names = "", set[str]()
    for line in read_lines(spec / "symbols.txt"):
        if line.words[0] == "table":
            messages = [name for name in names if name.startswith("MSG_")]
            topic = line.expect(line.words[-1], (*SYMBOL_TABLES, *messages), "table (store/vocabulary.py lists them)")
            continue
        targets = sets[conditions.targets(line.words[0], line)]
        for name, value in options_of(line.words[1:]).items():
            if not re.fullmatch(NUMBER, value):
                raise line.error(f"expected {name}=NUMBER")
            if topic in _ABOUT_OTHER_NAMES:
                line.expect(name, names, "name")
            names.add(name.partition(":")[0])
            yield SymbolRow(topic=topic, name=name, value=int(value, 0), targets=targets)
