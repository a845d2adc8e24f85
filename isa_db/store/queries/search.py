"""The full-text index. tables/search.py documents the columns."""

import functools
from collections.abc import Iterable
from typing import Literal, NamedTuple

from isa_db.store.database import query

Column = Literal["words", "keywords", "text"]


class Document(NamedTuple):
    kind: str
    name: str
    #: Bit N is the Nth processor of the spec.
    targets: int
    #: An instruction's, separated by spaces.
    formats: str


@functools.cache
def documents() -> list[Document]:
    """By their ids."""
    rows = query("SELECT kind, name, targets, formats FROM search_document ORDER BY id")
    return [Document(kind, name, int(targets, 16), formats) for kind, name, targets, formats in rows]


def text_and_path(id: int) -> tuple[str, str]:
    [(text, path)] = query("SELECT text, path FROM search_document WHERE id = ?", id)
    return text, path


def documents_with(phrases: Iterable[str], column: Column | None = None, *, as_prefix: bool = False) -> list[int]:
    """The ids of those that have any of the phrases, after stemming. A phrase has only letters, digits and spaces."""
    alternatives = " OR ".join(f'"{phrase}"' + "*" * as_prefix for phrase in phrases)
    sql = "SELECT rowid FROM search_index WHERE search_index MATCH ?"
    scope = f"{column}: " if column else ""
    return [id for (id,) in query(sql, f"{scope}({alternatives})")] if alternatives else []


@functools.cache
def search_rewrites() -> list[tuple[str, str]]:
    return query("SELECT pattern, replacement FROM search_rewrite ORDER BY position")


@functools.cache
def search_words(kind: str) -> frozenset[str]:
    return frozenset(word for (word,) in query("SELECT word FROM search_word WHERE kind = ?", kind))
