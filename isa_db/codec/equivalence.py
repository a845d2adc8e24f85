"""Processors that cannot differ, so that one of them can answer for all."""

import functools
from collections.abc import Collection

from isa_db.store.queries.operand_names import operand_name_sets
from isa_db.store.queries.targets import extensions, indistinguishable_targets, traits


@functools.cache
def equivalence_classes() -> dict[str, list[str]]:
    """The first of each group of processors that the spec says the same things about, with the whole group."""
    return {group[0]: group for group in indistinguishable_targets()}


@functools.cache
def operand_rules(target: str) -> tuple[object, ...]:
    """All that decides how a target reads operands. Two with the same differ only in the instructions they have."""
    generation, features, limits = traits(target)
    return generation, features - extensions(), tuple(limits.items()), operand_name_sets(target)


@functools.cache
def representative(target: str) -> str:
    return next(first for first, group in equivalence_classes().items() if target in group)


def with_equivalents(representatives: Collection[str]) -> list[str]:
    return [target for first in representatives for target in equivalence_classes()[first]]
