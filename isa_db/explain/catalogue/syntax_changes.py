"""How the operands and modifiers of the instructions that two targets share differ between them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from isa_db.codec.subtarget import load_subtarget
from isa_db.explain.catalogue.encodings import ElementReference, elements_by_format
from isa_db.explain.catalogue.index import entries


@dataclass(frozen=True, slots=True)
class SyntaxChange:
    """One change, with every instruction that has it."""

    #: "operand" or "modifier".
    kind: str
    names: tuple[str, ...]
    #: What it takes; "" where the target lacks it.
    before: str
    after: str
    #: The formats and instructions, by their names on the second target.
    formats: tuple[str, ...]
    instructions: tuple[str, ...]


def syntax_changes(before: str, after: str, pairs: Iterable[tuple[str, str]]) -> tuple[SyntaxChange, ...]:
    """`pairs` are each instruction's names on the two processors. The commonest change comes first."""
    found: dict[tuple[str, ...], list[tuple[str, str, str]]] = defaultdict(list)
    # Under the same settings where both have them, since a default is no difference between the processors.
    waves = [load_subtarget(target, None, None).waves for target in (before, after)]
    wave = next((size for size in waves[0] if size in waves[1]), None)
    first, second = (load_subtarget(target, wave, True) for target in (before, after))
    for old_name, new_name in pairs:
        old, new = elements_by_format(entries()[old_name], first), elements_by_format(entries()[new_name], second)
        formats = [(name, name) for name in new if name in old]
        if len(old) == len(new) == 1:  # perhaps a format's successor, as VGLOBAL is to GLOBAL
            formats = list(zip(old, new, strict=True))
        for old_format, new_format in formats:
            for kind, olds, news in zip(("operand", "modifier"), old[old_format], new[new_format], strict=True):
                for name, was, now in _differing(olds, news, by_position=kind == "operand"):
                    alone = name if kind == "modifier" or not (was and now) else ""
                    found[kind, alone, was, now].append((name, new_format, new_name))
    changes = []
    for (kind, _, was, now), cases in found.items():
        names, in_formats, instructions = (tuple(sorted(set(column))) for column in zip(*cases, strict=True))
        changes.append(SyntaxChange(kind, names, was, now, in_formats, instructions))
    return tuple(sorted(changes, key=lambda it: (it.kind, -len(it.instructions))))


def _differing(
    old: tuple[ElementReference, ...], new: tuple[ElementReference, ...], by_position: bool
) -> Iterator[tuple[str, str, str]]:
    """An operand that keeps its position is the same under any name."""
    was, now = ({it.name: _takes(it) for it in side} for side in (old, new))
    if by_position and len(was) == len(now) and was.keys() != now.keys():
        was = dict(zip(now, was.values(), strict=True))
    for name in was | now:
        if was.get(name) != now.get(name):
            yield name, was.get(name, ""), now.get(name, "")


def _takes(place: ElementReference) -> str:
    return "; ".join(sorted(place.takes)) + (f" (also as {', '.join(place.wrappers)})" if place.wrappers else "")
