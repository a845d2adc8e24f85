"""Intrinsics and builtins."""

import functools
import json
from typing import Any, Literal, NamedTuple

from isa_db.store.database import query

Kind = Literal["intrinsic", "builtin", "retired"]


class StoredIntrinsic(NamedTuple):
    kind: Kind
    release: int
    #: Why it has no outcomes.
    unprobed: str | None
    #: What Clang turns a builtin into.
    ir: str | None
    #: An intrinsic's declaration, or a builtin's C prototype, with NAME in place of the name.
    signature: str | None
    #: Whether today's LLVM replaces a retired name by itself.
    rewritten: bool
    replacements: list[str]
    #: Rows of [overload, result, wave64, mnemonics, mask]; bit N of the mask is the release's Nth processor. They are
    #: only ever read together, and a table row for each would double the time of the build.
    outcomes: list[Any]


def intrinsic_kinds() -> list[tuple[str, Kind]]:
    """Every name, sorted, with its kind."""
    return query("SELECT name, kind FROM intrinsic ORDER BY name")


def stored_intrinsic(name: str) -> StoredIntrinsic:
    sql = f"SELECT {', '.join(StoredIntrinsic._fields)} FROM intrinsic WHERE name = ?"
    [(*facts, rewritten, uses, outcomes)] = query(sql, name)
    return StoredIntrinsic._make((*facts, bool(rewritten), json.loads(uses), json.loads(outcomes)))


def names_becoming(mnemonic: str) -> list[str]:
    rows = query("SELECT names FROM intrinsic_source WHERE mnemonic = ?", mnemonic)
    return json.loads(rows[0][0]) if rows else []


def builtins_by_ir(prefix: str) -> list[tuple[str, str]]:
    """The name and IR of each builtin whose IR starts with `prefix`."""
    return query("SELECT name, ir FROM intrinsic WHERE ir GLOB ? ORDER BY name", f"{prefix}*")


@functools.cache
def measured_processors() -> dict[int, list[str]]:
    """By the release of LLVM that knows them."""
    return {release: json.loads(names) for release, names in query("SELECT release, processors FROM intrinsic_release")}
