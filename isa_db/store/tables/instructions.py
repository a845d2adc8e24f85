"""Instructions by targets: layouts, signatures, forms and other spellings, and the names that operands use."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import JSON, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from isa_db.store.conditions import Conditions
from isa_db.store.formats import Formats, options_of
from isa_db.store.lines import read_lines
from isa_db.store.opcodes import read_rows
from isa_db.store.schema import Table


class TargetSet(Table):
    """Membership in a set of targets. Thousands of rows share a few dozen sets, named by their `targets` column."""

    __tablename__ = "target_set"

    target: Mapped[str] = mapped_column(ForeignKey("target.name"), primary_key=True)
    id: Mapped[int] = mapped_column(primary_key=True)


class Layout(Table):
    __tablename__ = "layout"

    generation: Mapped[str] = mapped_column(ForeignKey("generation.name"), primary_key=True)
    format: Mapped[str] = mapped_column(primary_key=True)
    definition: Mapped[dict[str, object]] = mapped_column(JSON)


class Signature(Table):
    __tablename__ = "signature"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    #: One shape a line.
    shapes: Mapped[str]


class Form(Table):
    """An instruction in one format, on the targets of one generation."""

    __tablename__ = "form"
    __table_args__ = (
        Index("form_by_name", "mnemonic", "generation"),
        Index("form_by_opcode", "generation", "format", "opcode"),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    #: Without a suffix such as _e32.
    mnemonic: Mapped[str]
    #: The second operation of a dual instruction, or "".
    partner: Mapped[str]
    format: Mapped[str]
    generation: Mapped[str] = mapped_column(ForeignKey("generation.name"))
    opcode: Mapped[int]
    signature: Mapped[int] = mapped_column(ForeignKey("signature.id"))
    targets: Mapped[int]
    #: Words among wave32, wave64 and true16: the settings that it needs.
    modes: Mapped[str]
    #: Words among bare (printed without a suffix), spelling (never printed) and last (tried after the others).
    marks: Mapped[str]
    rules: Mapped[str]


class Alias(Table):
    __tablename__ = "alias"

    name: Mapped[str] = mapped_column(primary_key=True)
    #: With _e64 if the alias stands for that encoding alone.
    mnemonic: Mapped[str] = mapped_column(primary_key=True)
    targets: Mapped[int] = mapped_column(primary_key=True)


class Register(Table):
    __tablename__ = "register"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    code: Mapped[int]
    width: Mapped[int]
    family: Mapped[str]
    targets: Mapped[int]
    #: The targets on which the code is printed by this name: a superset of `targets`.
    decoded: Mapped[int]


class Symbol(Table):
    __tablename__ = "symbol"

    id: Mapped[int] = mapped_column(primary_key=True)
    topic: Mapped[str] = mapped_column(index=True)
    name: Mapped[str]
    value: Mapped[int]
    targets: Mapped[int]


class _TargetSets(dict[frozenset[str], int]):
    def __missing__(self, targets: frozenset[str]) -> int:
        return self.setdefault(targets, len(self))


def rows(spec: Path) -> Iterator[Table]:
    conditions, sets = Conditions(spec), _TargetSets()
    formats = Formats(spec, conditions)
    for (name, generation), layout in formats.layouts.items():
        yield Layout(generation=generation, format=name, definition=layout.definition)
    yield from _instructions(spec, formats, conditions, sets)
    yield from _registers(spec, conditions, sets)
    yield from _symbols(spec, conditions, sets)
    yield from (TargetSet(target=target, id=number) for targets, number in sets.items() for target in sorted(targets))


def _instructions(spec: Path, formats: Formats, conditions: Conditions, sets: _TargetSets) -> Iterator[Table]:
    forms = read_rows(spec, formats, conditions)
    rules = []
    for line in read_lines(spec / "rules.txt"):
        if len(line.words) != 4:
            raise line.error("expected a rule, targets, formats and mnemonics")
        rule, condition, in_formats, mnemonics = line.words
        rules.append((rule, conditions.targets(condition, line), re.compile(in_formats), re.compile(mnemonics), line))
    unused = {line.number: line for *_, line in rules}

    @functools.cache
    def rules_for(format: str, name: str) -> list[tuple[str, frozenset[str]]]:
        found = [rule for rule in rules if rule[2].fullmatch(format) and rule[3].fullmatch(name)]
        for *_, line in found:
            unused.pop(line.number, None)
        return [rule[:2] for rule in found]

    signatures: dict[tuple[str, tuple[str, ...]], int] = {}
    for number, row in enumerate(forms):
        name = f"{row.mnemonic}::{row.partner}" if row.partner else row.mnemonic
        holding = {r.partition(":")[0]: r for r, targets in rules_for(row.format, name)[::-1] if row.targets <= targets}
        yield Form(
            id=number,
            mnemonic=row.mnemonic,
            partner=row.partner,
            format=row.format,
            generation=row.generation,
            opcode=row.opcode,
            signature=signatures.setdefault((row.signature, row.shapes), len(signatures)),
            targets=sets[row.targets],
            modes=" ".join(row.modes),
            marks=" ".join(mark for mark in ("bare", "spelling", "last") if mark in row.options),
            rules=" ".join(reversed(holding.values())),
        )
    for line in unused.values():
        raise line.error("the rule matches no instruction")
    yield from (Signature(id=n, name=name, shapes="\n".join(shapes)) for (name, shapes), n in signatures.items())
    known = {row.mnemonic for row in forms} | {row.partner for row in forms}
    for line in read_lines(spec / "aliases.txt"):
        if len(line.words) != 3 or line.words[1].removesuffix("_e64") not in known:
            raise line.error("expected an alias, a known mnemonic and targets")
        yield Alias(name=line.words[0], mnemonic=line.words[1], targets=sets[conditions.targets(line.words[2], line)])


def _registers(spec: Path, conditions: Conditions, sets: _TargetSets) -> Iterator[Register]:
    for line in read_lines(spec / "registers.txt"):
        match line.words:
            case [name, code, width, family, condition, *words] if code.isdecimal() and width.isdecimal():
                targets = conditions.targets(condition, line)
                decoded = targets | conditions.targets(options_of(words).get("decoded", condition), line)
                yield Register(
                    id=line.number,
                    name=name,
                    code=int(code),
                    width=int(width),
                    family=family,
                    targets=sets[targets],
                    decoded=sets[decoded],
                )
            case _:
                raise line.error("expected a name, code, width, group and targets")


def _symbols(spec: Path, conditions: Conditions, sets: _TargetSets) -> Iterator[Symbol]:
    topic, number = "", 0
    for line in read_lines(spec / "symbols.txt"):
        if line.words[0] == "table":
            topic = line.words[-1]
            continue
        targets = sets[conditions.targets(line.words[0], line)]
        for name, value in options_of(line.words[1:]).items():
            if not re.fullmatch(r"\d+|0x[0-9a-f]+", value):
                raise line.error(f"expected {name}=NUMBER")
            number += 1
            yield Symbol(id=number, topic=topic, name=name, value=int(value, 0), targets=targets)
