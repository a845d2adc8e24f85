"""Renames and replacements of mnemonics and modifiers (relations.txt), stored once for each direction."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, cast

from sqlalchemy.orm import Mapped, mapped_column

from isa_db.store.conditions import Conditions
from isa_db.store.lines import Line
from isa_db.store.patterns import Vocabularies
from isa_db.store.queries.relations import RelationKind, StoredRelation
from isa_db.store.schema import Table

_SIDE = re.compile(r"(\w+)(?:@(\w+)(?:-(\w+))?)?(?:\((.*)\))?((?:\+[^+]+)*)")
_REORDERED = "The operands come in another order."


class Relation(Table, name="relation", record=StoredRelation):
    position: Mapped[int] = mapped_column(primary_key=True)
    mnemonic: Mapped[str] = mapped_column(index=True)


class ModifierRelation(Table, name="modifier_relation"):
    position: Mapped[int] = mapped_column(primary_key=True)
    #: A GLOB pattern for the mnemonics that the row applies to.
    mnemonics: Mapped[str]
    modifiers: Mapped[str]
    other_modifiers: Mapped[str]
    exact: Mapped[bool]
    note: Mapped[str]


class _Side(NamedTuple):
    mnemonic: str
    generations: str
    operands: str
    modifiers: str


class _Group(NamedTuple):
    kind: str
    sides: list[_Side]
    note: str


def rows(spec: Path) -> Iterator[Relation | ModifierRelation]:
    generations, vocabularies = Conditions(spec).generations, Vocabularies()
    groups: list[_Group] = []
    for line in vocabularies.read(spec / "relations.txt"):
        match line.words:
            case ["rename", first, *others] if others:
                groups += _groups("rename", first, others, "", vocabularies, generations, line)
            case ["same" | "near" as kind, first, *others, note] if others:
                groups += _groups(kind, first, others, note, vocabularies, generations, line)
            case ["modifier", "exact" | "near" as exactness, globs, *spellings, note] if len(spellings) > 1:
                facts = {"exact": exactness == "exact", "note": note}
                for glob in vocabularies.fill(globs, {}, line).split("|"):
                    for ours, theirs in itertools.permutations((it.replace("+", " ") for it in spellings), 2):
                        yield ModifierRelation(mnemonics=glob, modifiers=ours, other_modifiers=theirs, **facts)
            case _:
                raise line.error('expected `rename SIDE SIDE...`, `same|near SIDE SIDE... "NOTE"` or `modifier ...`')
    for (side, other), (relation, note) in _pairs(groups).items():
        yield Relation(StoredRelation(cast(RelationKind, relation), note, *side, *other))


def _groups(
    kind: str, first: str, others: list[str], note: str, vocabularies: Vocabularies, generations: list[str], line: Line
) -> Iterator[_Group]:
    pattern = re.split(r"[@(+]", first)[0]
    for name, choice in vocabularies.expand(pattern, line):
        texts = [name + first.removeprefix(pattern), *others]
        sides = [_side(vocabularies.fill(text, choice, line), generations, line) for text in texts]
        sentence = vocabularies.fill(note, choice, line)
        if sentence and " " not in sentence:
            raise line.error(f"expected a note at the end, not {sentence}")
        yield _Group(kind, sides, sentence)


def _side(text: str, generations: list[str], line: Line) -> _Side:
    if not (parts := _SIDE.fullmatch(text)):
        raise line.error(f"{text} is not NAME[@GENERATIONS][(OPERANDS)][+MODIFIER...]")
    mnemonic, oldest, newest, operands, modifiers = parts.groups()
    if not {oldest, newest} <= {None, *generations}:
        raise line.error(f"{text} names an unknown generation")
    span = generations[generations.index(oldest) : generations.index(newest or oldest) + 1] if oldest else []
    if oldest and not span:
        raise line.error(f"{text} names its generations in the wrong order")
    return _Side(mnemonic, " ".join(span), "..." if operands is None else operands, " ".join(modifiers.split("+")[1:]))


def _pairs(groups: list[_Group]) -> dict[tuple[_Side, _Side], tuple[str, str]]:
    """Every ordered pair of related sides. A replacement also holds between the other names of its two sides."""
    pairs: dict[tuple[_Side, _Side], tuple[str, str]] = {}
    synonyms: dict[str, list[_Side]] = defaultdict(list)
    for group in (group for group in groups if group.kind == "rename"):
        for (age, side), (other_age, other) in itertools.permutations(enumerate(group.sides), 2):
            reordered = side.operands != other.operands
            pairs[side, other] = ("later" if other_age > age else "earlier", _REORDERED if reordered else "")
            if not reordered:
                synonyms[side.mnemonic].append(other)

    def spellings(side: _Side) -> list[_Side]:
        # A side that is tied to generations keeps its name: its other names belong to other generations.
        others = [] if side.generations else synonyms[side.mnemonic]
        return [side, *(side._replace(mnemonic=other.mnemonic, generations=other.generations) for other in others)]

    for group in (group for group in groups if group.kind != "rename"):
        for ours, theirs in itertools.permutations(group.sides, 2):
            for side, other in itertools.product(spellings(ours), spellings(theirs)):
                pairs.setdefault((side, other), (group.kind, group.note))
    return pairs
