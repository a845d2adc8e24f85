"""Descriptions, the search index and the glossary."""

import functools

from isa_db.store.database import query


@functools.cache
def descriptions() -> dict[str, tuple[str, str]]:
    """The category and text, by mnemonic."""
    return {row[0]: row[1:] for row in query("SELECT mnemonic, category, text FROM description")}


@functools.cache
def glossary(kind: str) -> dict[str, str]:
    return dict(query("SELECT name, text FROM term WHERE kind = ?", kind))


def capabilities() -> list[tuple[str, str, str]]:
    """Each one's name, text and evidence."""
    return query("SELECT name, text, evidence FROM capability ORDER BY position")


def mnemonics_with_stem(stem: str) -> list[str]:
    """What is no word itself finds the words that it begins, so that there are answers while it is being typed."""
    rows = query("SELECT mnemonics FROM search_word WHERE stem = ?", stem)
    rows = rows or query("SELECT mnemonics FROM search_word WHERE stem BETWEEN ? AND ?", stem, f"{stem}~")
    return " ".join(names for (names,) in rows).split()


@functools.cache
def indexed_stems() -> list[str]:
    """The commonest first."""
    return [stem for (stem,) in query("SELECT stem FROM search_word ORDER BY length(mnemonics) DESC")]
