"""Processors that cannot differ, so that one of them can answer for all."""

import functools
import json
from collections.abc import Collection

from isa_db.store.database import query

#: Features that the spec's rows name and the codec never asks about. One that is not listed only costs time.
_ONLY_ADD_INSTRUCTIONS = {
    *("mad_mix", "fma_mix", "deep_learning", "dot_accumulate", "ray_tracing", "msaa_load", "salu_float"),
    *("xf32", "fp8", "cdna4", "dpp64"),
}


@functools.cache
def equivalence_classes() -> dict[str, list[str]]:
    """The first of each group of processors that the spec says the same things about, with the whole group."""
    groups: dict[object, list[str]] = {}
    for name, *traits in query(
        "SELECT name, generation, features, limits,"
        " (SELECT group_concat(id) FROM (SELECT id FROM target_set WHERE target = name ORDER BY id))"
        " FROM target ORDER BY position"
    ):
        groups.setdefault(tuple(traits), []).append(name)
    return {group[0]: group for group in groups.values()}


@functools.cache
def operand_rules(target: str) -> tuple[object, ...]:
    """All that decides how a target reads operands. Two with the same differ only in the instructions they have."""
    [(generation, features, limits, names)] = query(
        "SELECT generation, features, limits,"
        " (SELECT group_concat(id) FROM (SELECT id FROM target_set WHERE target = ?1"
        " AND id IN (SELECT targets FROM register UNION SELECT targets FROM symbol) ORDER BY id))"
        " FROM target WHERE name = ?1",
        target,
    )
    return generation, frozenset(json.loads(features)) - _ONLY_ADD_INSTRUCTIONS, limits, names


@functools.cache
def representative(target: str) -> str:
    return next(first for first, group in equivalence_classes().items() if target in group)


def with_equivalents(representatives: Collection[str]) -> list[str]:
    return [target for first in representatives for target in equivalence_classes()[first]]
