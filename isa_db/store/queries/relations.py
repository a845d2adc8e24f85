"""Renames and replacements of mnemonics and modifiers."""

from typing import Literal, NamedTuple

from isa_db.store.database import query

RelationKind = Literal["earlier", "later", "same", "near"]


class StoredRelation(NamedTuple):
    """`mnemonic` with `operands` and `modifiers` corresponds to `other` with its own."""

    #: What `other` is to `mnemonic`: an "earlier" or "later" name, or a "same" or "near" replacement.
    kind: RelationKind
    note: str
    mnemonic: str
    #: Where the name has this meaning, separated by spaces; empty if it has had no other.
    generations: str
    operands: str
    modifiers: str
    other: str
    other_generations: str
    other_operands: str
    other_modifiers: str


def _relations(condition: str, *parameters: object) -> list[StoredRelation]:
    sql = f"SELECT {', '.join(StoredRelation._fields)} FROM relation WHERE {condition} ORDER BY position"
    return list(map(StoredRelation._make, query(sql, *parameters)))


def relations_of(mnemonic: str) -> list[StoredRelation]:
    return _relations("mnemonic = ?", mnemonic)


def all_renames() -> list[StoredRelation]:
    return _relations("kind IN ('earlier', 'later')")


def modifier_relations(mnemonic: str) -> list[tuple[str, str, bool, str]]:
    """Modifiers, their other spelling, whether that is exact, and a note; exact ones first."""
    sql = """SELECT modifiers, other_modifiers, exact, note FROM modifier_relation
             WHERE ? GLOB mnemonics ORDER BY exact DESC, position"""
    return query(sql, mnemonic)
