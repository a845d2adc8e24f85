"""Other names and replacements of an instruction or modifier, across all generations.

Mnemonics are in lower case and without an encoding suffix. Nothing here knows what a target accepts: a rewrite is a
candidate, to be assembled before it is offered.
"""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

from isa_db.store.queries.instructions import targets_with
from isa_db.store.queries.relations import RelationKind, all_renames, modifier_relations, relations_of

_VARIABLE = re.compile(r"\$(\w+)")
_BY_HAND = "?"


class Relative(NamedTuple):
    mnemonic: str
    #: An "earlier" or "later" name of the same operation, or another instruction with the "same" or a "near" result.
    kind: RelationKind
    #: What differs. Empty for a rename that keeps its operands.
    note: str
    #: For a name that was reused, the generations on which it has this meaning; otherwise empty.
    generations: tuple[str, ...]
    #: The same, for the name that was asked about.
    own_generations: tuple[str, ...]


class Rewrite(NamedTuple):
    mnemonic: str
    operands: tuple[str, ...]
    modifiers: tuple[str, ...]
    #: True only if the meaning is kept.
    exact: bool
    note: str


@functools.lru_cache(maxsize=1024)
def relatives(mnemonic: str) -> list[Relative]:
    """Renames first, then replacements. For a fix use `rewrites`: a relative may take its operands in another order."""
    found: dict[tuple[object, ...], Relative] = {}
    for it in relations_of(mnemonic):
        theirs, ours = tuple(it.other_generations.split()), tuple(it.generations.split())
        found.setdefault((it.other, theirs, ours), Relative(it.other, it.kind, it.note, theirs, ours))
    return list(found.values())


def misleading_spelling(name: str, mnemonic: str) -> str:
    """A warning if `name`, which some assemblers take for `mnemonic`, is elsewhere another instruction; else ""."""
    is_rename = any(it.mnemonic == mnemonic and it.kind in ("earlier", "later") for it in relatives(name))
    if is_rename or not targets_with(name):
        return ""
    return f"Where {name} is an instruction of its own, it is not the same operation as {mnemonic}."


def renames(generation: str, other_generation: str) -> list[tuple[str, str]]:
    """Each pair of names that mean the same, the first on `generation` and the second on `other_generation`.

    The caller keeps the pairs whose names its two targets have.
    """
    return [
        (it.mnemonic, it.other)
        for it in all_renames()
        if _holds(it.generations, generation) and _holds(it.other_generations, other_generation)
    ]


@functools.cache
def reused_names() -> frozenset[str]:
    """The mnemonics that stand for different instructions on different generations."""
    return frozenset(it.mnemonic for it in all_renames() if it.kind == "later" and it.generations)


def newest_name(mnemonic: str, generation: str) -> str:
    """The latest name of the instruction that `generation` calls `mnemonic`."""
    later = [
        it for it in relatives(mnemonic) if it.kind == "later" and generation in (it.own_generations or (generation,))
    ]
    return later[-1].mnemonic if later else mnemonic


def rewrites(mnemonic: str, operands: Sequence[str], modifiers: Sequence[str], generation: str) -> list[Rewrite]:
    """The instruction under each related mnemonic that may serve on `generation`, exact ones first."""
    found: dict[tuple[object, ...], Rewrite] = {}
    for it in sorted(relations_of(mnemonic), key=lambda it: it.kind == "near"):
        reshaped = _reshaped(operands, it.operands, it.other_operands)
        swapped = _swapped(modifiers, it.modifiers, it.other_modifiers)
        if _holds(it.other_generations, generation) and reshaped is not None and swapped is not None:
            rewrite = Rewrite(it.other, reshaped, swapped, it.kind != "near", it.note)
            found.setdefault((it.other, reshaped, swapped), rewrite)
    return list(found.values())


def modifier_rewrites(mnemonic: str, operands: Sequence[str], modifiers: Sequence[str]) -> list[Rewrite]:
    """The instruction with one modifier, or one set of them, respelt as another generation does; exact ones first.

    A line with several foreign modifiers takes several steps.
    """
    return [
        Rewrite(mnemonic, tuple(operands), swapped, bool(exact), note)
        for needed, added, exact, note in modifier_relations(mnemonic)
        if (swapped := _swapped(modifiers, needed, added)) is not None
    ]


def _holds(generations: str, generation: str) -> bool:
    return not generations or generation in generations.split()


def _reshaped(operands: Sequence[str], shape: str, other_shape: str) -> tuple[str, ...] | None:
    """The operands in the other shape; None if they do not fit their own, or the other needs more than they give."""
    if _BY_HAND in (shape, other_shape):
        return None
    parts = shape.split(",") if shape else []
    values: dict[str, str] = {}
    leading: Sequence[str] | None = None
    if parts[:1] == ["..."]:
        parts = parts[1:]
        split = max(len(operands) - len(parts), 0)
        leading, operands = operands[:split], operands[split:]
    if len(parts) != len(operands) or not all(_bind(p, o, values) for p, o in zip(parts, operands, strict=True)):
        return None
    result: list[str] = []
    for part in other_shape.split(",") if other_shape else []:
        if part != "..." and values.keys() >= set(_VARIABLE.findall(part)):
            result.append(_VARIABLE.sub(lambda variable: values[variable[1]], part))
        elif part == "..." and leading is not None:
            result += leading
        else:
            return None
    return tuple(result)


def _bind(part: str, operand: str, values: dict[str, str]) -> bool:
    """Whether an operand fits one part of a shape. Records the variable, which must agree with its earlier uses."""
    before, *variable = _VARIABLE.split(part)
    if not variable:
        return _plain(operand) == _plain(part)
    name, after = variable
    inside = r"([^()]+)" if after else "(.+)"
    found = re.fullmatch(re.escape(before) + inside + re.escape(after), operand.strip(), re.IGNORECASE)
    return found is not None and _plain(values.setdefault(name, found[1])) == _plain(found[1])


def _swapped(modifiers: Sequence[str], needed: str, added: str) -> tuple[str, ...] | None:
    """The modifiers with those `needed` replaced by those `added`; None if one that is needed is not there."""
    kept, value = list(modifiers), ""
    place = len(kept)
    for wanted in map(_plain, needed.split()):
        takes_value = wanted.endswith(":")
        found = [
            i for i, m in enumerate(kept) if (_plain(m).startswith(wanted) if takes_value else _plain(m) == wanted)
        ]
        if not found:
            return None
        place, removed = min(place, found[0]), kept.pop(found[0])
        if takes_value:
            value = removed.partition(":")[2].strip()
    kept[place:place] = [modifier + value for modifier in added.split()]
    return tuple(kept)


def _plain(text: str) -> str:
    return "".join(text.lower().split())
