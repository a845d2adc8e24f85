"""Descriptions, capabilities and the glossary."""

import functools

from isa_db.store.database import query


@functools.cache
def descriptions() -> dict[str, tuple[str, str]]:
    """The category and text, by mnemonic."""
    return {row[0]: row[1:] for row in query("SELECT mnemonic, category, text FROM description ORDER BY mnemonic")}


@functools.cache
def glossary(kind: str) -> dict[str, str]:
    return dict(query("SELECT name, text FROM term WHERE kind = ? ORDER BY rowid", kind))


def capabilities() -> list[tuple[str, str, str]]:
    """Each one's name, text and evidence."""
    return query("SELECT name, text, evidence FROM capability ORDER BY position")
