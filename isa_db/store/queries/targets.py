"""Generations, processors, the names that people use for them, and the sets of processors that other rows refer to."""

import functools
import json
from typing import NamedTuple

from isa_db.store.database import query

#: SQL for "this set holds the target that is the next parameter".
ON_TARGET = "IN (SELECT id FROM target_set WHERE target = ?)"


class Traits(NamedTuple):
    generation: str
    features: frozenset[str]
    limits: dict[str, int]


class OtherName(NamedTuple):
    name: str
    #: code, product, family, same or nearest; see names.txt.
    kind: str
    target: str
    #: What the name really stands for; only the kinds `same` and `nearest` have it.
    remark: str | None


@functools.cache
def generation_titles() -> dict[str, str]:
    """Oldest first."""
    return dict(query("SELECT name, title FROM generation ORDER BY position"))


@functools.cache
def titled_targets() -> list[tuple[str, str, str]]:
    """Each processor's name, generation and title, in the order of the spec."""
    return query("SELECT name, generation, title FROM target JOIN target_title ON target = name ORDER BY position")


def other_names() -> list[OtherName]:
    return list(map(OtherName._make, query("SELECT name, kind, target, remark FROM target_name ORDER BY position")))


@functools.cache
def traits(target: str) -> Traits:
    [(generation, features, limits)] = query("SELECT generation, features, limits FROM target WHERE name = ?", target)
    return Traits(generation, frozenset(json.loads(features)), json.loads(limits))


@functools.cache
def elf_machines() -> dict[int, str]:
    """The processor, which may be a retired one, that each value of EF_AMDGPU_MACH stands for."""
    return dict(query("SELECT number, processor FROM elf_machine"))


@functools.cache
def extensions() -> frozenset[str]:
    """The features that only decide which instructions exist."""
    return frozenset(name for (name,) in query("SELECT feature FROM extension"))


@functools.cache
def selection(purpose: str) -> tuple[str, ...]:
    """The processors that targets.txt lists for a purpose, the preferred first."""
    return tuple(name for (name,) in query("SELECT target FROM selection WHERE purpose = ? ORDER BY position", purpose))


@functools.cache
def target_sets() -> dict[int, list[str]]:
    """The processors of each set that has any, by the number in a row's `targets`."""
    rows = query("SELECT id, group_concat(target) FROM target_set GROUP BY id")
    return {number: names.split(",") for number, names in rows}


def indistinguishable_targets() -> list[list[str]]:
    """Groups of processors that the spec says the same things about, in the order of the spec."""
    groups: dict[object, list[str]] = {}
    for name, *facts in query(
        "SELECT name, generation, features, limits,"
        " (SELECT group_concat(id) FROM (SELECT id FROM target_set WHERE target = name ORDER BY id))"
        " FROM target ORDER BY position"
    ):
        groups.setdefault(tuple(facts), []).append(name)
    return list(groups.values())
