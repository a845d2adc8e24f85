"""Processors that cannot differ, and short ways to name many of them."""

import functools
import json
from collections.abc import Collection
from itertools import groupby

from isa_db.store.database import query

_SHORTEST_RANGE = 4
#: Features that the spec's rows name and the codec never asks about. One that is not listed only costs time.
_ONLY_ADD_INSTRUCTIONS = {
    *("mad_mix", "fma_mix", "deep_learning", "dot_accumulate", "ray_tracing", "msaa_load", "salu_float"),
    *("xf32", "fp8", "cdna4", "dpp64"),
}


@functools.cache
def kin() -> dict[str, list[str]]:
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
def outlook(target: str) -> tuple[object, ...]:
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
    return next(first for first, group in kin().items() if target in group)


def with_kin(representatives: Collection[str]) -> list[str]:
    return [target for first in representatives for target in kin()[first]]


def ranges(targets: Collection[str]) -> str:
    """Such as `gfx803, gfx900 to gfx950`. A generic target goes without saying, unless there is no other."""
    return _ranges(frozenset(targets))


@functools.lru_cache(maxsize=256)
def _ranges(targets: frozenset[str]) -> str:
    in_order = sorted((name for name in with_kin(kin()) if "generic" not in name), key=lambda it: int(it[3:], 16))
    runs = [list(run) for inside, run in groupby(in_order, targets.__contains__) if inside]
    texts = [f"{run[0]} to {run[-1]}" if len(run) >= _SHORTEST_RANGE else ", ".join(run) for run in runs]
    return ", ".join(texts or sorted(targets))
