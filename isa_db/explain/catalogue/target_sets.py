"""Sets of processors as integers: bit N is the Nth processor of the spec."""

import functools
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from isa_db.store.queries.targets import generation_titles, selection, target_sets, traits
from isa_db.targets import processors


@dataclass(frozen=True, slots=True)
class GenerationSummary:
    name: str
    title: str
    processors: tuple[str, ...]


@functools.cache
def generations() -> dict[str, GenerationSummary]:
    """Oldest first."""
    return {
        name: GenerationSummary(name, title, tuple(it.name for it in processors() if it.generation == name))
        for name, title in generation_titles().items()
    }


def generation_of(processor: str) -> str:
    return traits(processor).generation


@functools.cache
def bits() -> dict[str, int]:
    return {processor.name: 1 << position for position, processor in enumerate(processors())}


def usual_target(among: Collection[str]) -> str | None:
    """The one to show when the reader names none."""
    return next((name for name in selection("catalogue") if name in among), None)


def union(masks: Iterable[int]) -> int:
    return functools.reduce(int.__or__, masks, 0)


def mask_of(names: Iterable[str]) -> int:
    return union(map(bits().__getitem__, names))


@functools.cache
def generation_mask(generation: str) -> int:
    return mask_of(generations()[generation].processors)


@functools.cache
def stored_masks() -> dict[int, int]:
    """By the ids of the target_set table."""
    return {number: mask_of(names) for number, names in target_sets().items()}


@functools.lru_cache(maxsize=1024)
def names_in(mask: int) -> tuple[str, ...]:
    return tuple(name for name, bit in bits().items() if mask & bit)


@functools.lru_cache(maxsize=512)
def title_of(mask: int) -> str:
    """The architecture of some processors of one generation: their own if they share it, and else the generation's."""
    members = [it for it in processors() if bits()[it.name] & mask]
    titles = {it.title for it in members}
    return titles.pop() if len(titles) == 1 else generations()[members[0].generation].title
