"""Forms, their signatures, and the other spellings of mnemonics."""

import functools
import json
import sys
from collections.abc import Iterable
from typing import NamedTuple

from isa_db.store.database import query
from isa_db.store.queries.targets import ON_TARGET, traits


class StoredForm(NamedTuple):
    """An instruction in one format, on the targets of one generation."""

    id: int
    #: Without a suffix such as _e32.
    mnemonic: str
    #: The second operation of a dual instruction, or "".
    partner: str
    format: str
    generation: str
    opcode: int
    signature: int
    targets: int
    #: Words among wave32, wave64 and true16: the settings that it needs.
    modes: str
    #: Words among bare (printed without a suffix), spelling (never printed) and last (tried after the others).
    marks: str
    rules: str


def _forms(condition: str, *parameters: object) -> list[StoredForm]:
    sql = f"SELECT {', '.join(StoredForm._fields)} FROM form WHERE {condition} ORDER BY id"
    return list(map(StoredForm._make, query(sql, *parameters)))


def stored_forms(target: str | None = None, **columns: object) -> list[StoredForm]:
    """Those that have these values in their columns, on one target or on any."""
    equal = "".join([f"{name} = ? AND " for name in columns])
    if target is None:
        return _forms(f"{equal}TRUE", *columns.values())
    # The generation follows from the target, but the indexes start with it.
    return _forms(f"{equal}generation = ? AND targets {ON_TARGET}", *columns.values(), traits(target)[0], target)


def forms_with(mnemonic: str) -> list[StoredForm]:
    """On every target, as either operation of a dual instruction too."""
    column = "partner" if mnemonic.startswith("v_dual_") else "mnemonic"  # only `mnemonic` has an index
    return _forms(f"mnemonic = ?1 OR {column} = ?1", mnemonic)


@functools.cache
def shapes_of(signature: int) -> tuple[str, ...]:
    return tuple(text for (text,) in query("SELECT text FROM shape WHERE signature = ? ORDER BY id", signature))


@functools.cache
def opcodes_with_literal(generation: str, format: str) -> frozenset[int]:
    """The opcodes, such as v_madak_f32's, that always have a literal on whichever targets of a generation know them."""
    sql = """SELECT opcode FROM form JOIN shape USING (signature) JOIN operand ON operand.shape = shape.id
             WHERE generation = ? AND format = ? AND operand.kind = 'constant'"""
    return frozenset(opcode for (opcode,) in query(sql, generation, format))


@functools.cache
def mnemonic_names(target: str | None) -> frozenset[str]:
    """A target's own mnemonics, or with None every spelling on any target."""
    if target is None:
        rows = query("SELECT mnemonic FROM form UNION SELECT partner FROM form UNION SELECT name FROM alias")
    else:
        sql = f"""WITH own AS (SELECT mnemonic, partner FROM form WHERE generation = ? AND targets {ON_TARGET})
                  SELECT mnemonic FROM own UNION SELECT partner FROM own"""
        rows = query(sql, traits(target).generation, target)
    return frozenset(sys.intern(name) for (name,) in rows if name)  # each target would keep its own copy


def targets_with(mnemonic: str) -> list[str]:
    """The processors that have a mnemonic, as either operation of a dual instruction too, in the order of the spec."""
    column = "partner" if mnemonic.startswith("v_dual_") else "mnemonic"  # only `mnemonic` has an index
    sql = f"""SELECT DISTINCT name FROM target JOIN target_set ON target = name
              WHERE id IN (SELECT targets FROM form WHERE mnemonic = ?1 OR {column} = ?1) ORDER BY position"""
    return [name for (name,) in query(sql, mnemonic)]


def target_sets_of(names: Iterable[str]) -> dict[str, str]:
    """A text for each processor that has any of these mnemonics or aliases: equal where their rows are the same."""
    sql = """WITH names AS (SELECT value FROM json_each(?))
             SELECT target, group_concat(id) FROM (SELECT * FROM target_set WHERE id IN
                 (SELECT targets FROM form WHERE mnemonic IN names UNION SELECT targets FROM alias WHERE name IN names)
                 ORDER BY id) GROUP BY target"""
    return dict(query(sql, json.dumps(list(names))))


def aliased(name: str, target: str | None = None) -> list[str]:
    """The mnemonics for which `name` is another spelling, on one target or on any. They may end in _e64."""
    sql = f"SELECT DISTINCT mnemonic FROM alias WHERE name = ? AND (? IS NULL OR targets {ON_TARGET})"
    return [mnemonic for (mnemonic,) in query(sql, name, target, target)]


def aliased_by_target(name: str) -> dict[str, str]:
    """For each processor on which `name` is another spelling, the mnemonic that it stands for."""
    return dict(query("SELECT target, mnemonic FROM alias JOIN target_set ON id = targets WHERE name = ?", name))


def all_aliases() -> list[tuple[str, str, int]]:
    """Each other spelling, the mnemonic that it stands for, and the set of targets."""
    return query("SELECT name, mnemonic, targets FROM alias ORDER BY name, mnemonic")
