"""All that is known about one instruction."""

import functools
from collections import defaultdict
from dataclasses import dataclass
from itertools import starmap
from typing import Any

from isa_db.explain import intrinsics
from isa_db.explain.catalogue.differences_of_meaning import DifferenceOfMeaning, differences_of_meaning
from isa_db.explain.catalogue.encodings import EncodingReference, encodings
from isa_db.explain.catalogue.index import (
    LONGEST_NAME,
    IndexEntry,
    OpcodeRow,
    UnknownName,
    aliases,
    entry_of,
    family_of,
    names_with,
)
from isa_db.explain.catalogue.target_sets import (
    generation_mask,
    generation_of,
    generations,
    names_in,
    title_of,
    usual_target,
)
from isa_db.explain.relations import Relative, misleading_spelling, relatives
from isa_db.store.queries.catalogue import descriptions, glossary
from isa_db.store.queries.instructions import shapes_of
from isa_db.store.queries.operations import operation_variants
from isa_db.store.queries.usage import usage_notes
from isa_db.store.shapes import read_shape
from isa_db.targets import resolve


@dataclass(frozen=True, slots=True)
class Opcode:
    format: str
    #: "X" or "Y" for a half of a dual instruction.
    half: str
    opcode: int


@dataclass(frozen=True, slots=True)
class OtherInstruction:
    """Another name of the operation, or another instruction that does its work."""

    name: str
    #: "earlier" or "later" name; "spelling" that the assembler also takes; "same" or "near" result.
    kind: str
    note: str
    processors: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Presence:
    """Processors of one generation that agree about the instruction."""

    generation: str
    #: Their architectures.
    title: str
    processors: tuple[str, ...]
    #: Empty if they lack it.
    opcodes: tuple[Opcode, ...]
    #: For an atomic: "with or without a returned value", "only with ..." or "only without ...".
    returns: str
    #: "wave32" or "wave64" if it exists with that size alone.
    needs: str
    #: Where it is lacking, what these processors have in its place.
    instead: tuple[OtherInstruction, ...]


@dataclass(frozen=True, slots=True)
class ValueTable:
    """What the values of a mask or a selector mean. Model-written."""

    title: str
    rows: dict[str, str]


@dataclass(frozen=True, slots=True)
class Usage:
    """How an instruction is written on one processor, and what it touches."""

    #: Such as "v_add_f32 vdst, src0, src1".
    syntax: tuple[str, ...]
    #: Each operand's meaning; model-written.
    operands: dict[str, str]
    #: The registers that no operand names.
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    #: The wait counters that may count it.
    counters: tuple[str, ...]
    #: The lines of its address formula; model-written.
    address: tuple[str, ...]
    tables: tuple[ValueTable, ...]


@dataclass(frozen=True, slots=True)
class InstructionReference:
    name: str
    category: str
    description: str
    description_source: str
    processors: tuple[str, ...]
    formats: tuple[str, ...]
    availability: tuple[Presence, ...]
    #: The processor that `encodings` is about. They are empty if it lacks the instruction.
    target: str
    encodings: tuple[EncodingReference, ...]
    #: On `target` or, if that lacks it, on a processor that has it.
    usage: Usage
    others: tuple[OtherInstruction, ...]
    #: The same operation on other types, or in another kind of memory.
    family: tuple[str, ...]
    #: The intrinsics, builtins and retired intrinsics that become it.
    intrinsics: tuple[str, ...]
    #: Between the processors that have it, under this name or another.
    meanings: tuple[DifferenceOfMeaning, ...]


def find_mnemonic(name: str) -> str | None:
    """The instruction that a name means, whatever its letter case, suffix or spelling."""
    plain = name.strip().lower()
    for candidate in (plain, intrinsics.base_mnemonic(plain[:LONGEST_NAME])):
        if candidate in descriptions():
            return candidate
        if candidate in aliases():
            return next(iter(aliases()[candidate]))
    return None


def mnemonic_of(name: str) -> str:
    """As `find_mnemonic`, but raises UnknownName."""
    if mnemonic := find_mnemonic(name):
        return mnemonic
    from isa_db.explain.catalogue.searching import search

    raise UnknownName("instruction", name, [hit.name for hit in search(name[:LONGEST_NAME], limit=6).instructions])


def instruction(name: str, target: str | None = None) -> InstructionReference:
    """`target` is any name of a processor; left out, a common one that has the instruction is chosen."""
    entry = entry_of(mnemonic_of(name))
    having = names_in(entry.targets)
    usual = usual_target(having) or having[0]
    return _instruction(entry.name, resolve(target).processor if target else usual, usual)


@functools.lru_cache(maxsize=64)
def _instruction(name: str, shown: str, usual: str) -> InstructionReference:
    entry = entry_of(name)
    having, encoded = names_in(entry.targets), encodings(entry, shown)
    related = relatives(entry.name)
    return InstructionReference(
        name=entry.name,
        category=entry.category,
        description=entry.description,
        description_source="model-written",
        processors=having,
        formats=entry.formats,
        availability=_availability(entry, related),
        target=shown,
        encodings=encoded,
        usage=_usage(name, shown, encoded) if encoded else _instruction(name, usual, usual).usage,
        others=_others(entry, related),
        family=_family(entry.name),
        intrinsics=tuple(intrinsics.becoming(entry.name)),
        meanings=differences_of_meaning([(entry.name, _mnemonics(entry, related))]),
    )


def _usage(name: str, target: str, encoded: tuple[EncodingReference, ...]) -> Usage:
    notes, variants = usage_notes(name, target), operation_variants(name, generation_of(target))
    plain = variants[frozenset()]
    lacking = glossary("modifier").keys() - {it.name for encoding in encoded for it in encoding.modifiers}
    tables = [texts for (kind, subject), texts in notes.items() if kind == "table" and subject not in lacking]
    lines = (f"{name} {it.synopsis}".strip() for encoding in encoded for it in encoding.examples)
    return Usage(
        syntax=tuple(dict.fromkeys(lines)),
        operands={
            it.name: it.meaning for each in sorted(encoded, key=lambda it: -len(it.operands)) for it in each.operands
        },
        reads=tuple(it for it in plain.reads if it != "mode"),
        writes=plain.writes,
        counters=tuple(
            {counter: None for it in variants.values() for counter in it.counters if "gds" not in it.switches}
        ),
        address=tuple(notes.get(("address", ""), ())),
        tables=tuple(ValueTable(title, dict(row.split(": ", 1) for row in rows)) for title, *rows in tables),
    )


def _mnemonics(entry: IndexEntry, related: list[Relative]) -> dict[str, str]:
    """Its name on each processor."""
    names = dict.fromkeys(names_in(entry.targets), entry.name)
    for relative in (it for it in related if it.kind in ("earlier", "later")):
        names = dict.fromkeys(names_in(targets_of(relative)), relative.mnemonic) | names
    return names


def targets_of(relative: Relative) -> int:
    """Where the relative exists with this meaning."""
    meant = sum(map(generation_mask, relative.generations or generations()))
    return entry_of(relative.mnemonic).targets & meant


def _other(relative: Relative) -> OtherInstruction:
    note = relative.note
    if relative.own_generations:
        note = f"For what this name means on {', '.join(relative.own_generations)}. {note}".strip()
    return OtherInstruction(relative.mnemonic, relative.kind, note, names_in(targets_of(relative)))


def _others(entry: IndexEntry, related: list[Relative]) -> tuple[OtherInstruction, ...]:
    others = list(map(_other, related))
    for name, meanings in aliases().items():
        if entry.name in meanings and all(name != relative.mnemonic for relative in related):
            others.append(
                OtherInstruction(
                    name, "spelling", misleading_spelling(name, entry.name), names_in(meanings[entry.name])
                )
            )
    return tuple(others)


def _availability(entry: IndexEntry, related: list[Relative]) -> tuple[Presence, ...]:
    found = []
    others = [(targets_of(relative), _other(relative)) for relative in related]
    others += [
        (mask, OtherInstruction(name, "spelling", misleading_spelling(entry.name, name), names_in(mask)))
        for name, mask in aliases().get(entry.name, {}).items()
    ]
    for generation in generations():
        rows, members = [row for row in entry.rows if row.generation == generation], generation_mask(generation)
        near = [(mask, other) for mask, other in others if mask & members & ~entry.targets]
        found += _presences(generation, rows, near, entry.targets) if rows or near else _absent(generation)
    return tuple(found)


@functools.cache
def _absent(generation: str) -> list[Presence]:
    return _presences(generation, [], [], 0)


def _presences(
    generation: str, rows: list[OpcodeRow], others: list[tuple[int, OtherInstruction]], having: int
) -> list[Presence]:
    groups = [generation_mask(generation)]
    for mask in {row.targets for row in rows} | {mask & ~having for mask, _ in others}:
        groups = [part for group in groups for part in (group & mask, group & ~mask) if part]
    merged: dict[tuple[Any, ...], int] = defaultdict(int)
    for group in sorted(groups, key=lambda group: group & -group):
        own = [row for row in rows if row.targets & group]
        opcodes = tuple({(row.format, row.half, row.opcode): None for row in own})
        instead = () if own else _best([other for mask, other in others if mask & group])
        merged[opcodes, _returns(own), _needs(own), instead] |= group
    return [
        Presence(generation, title_of(mask), names_in(mask), tuple(starmap(Opcode, opcodes)), *facts)
        for (opcodes, *facts), mask in merged.items()
    ]


def _best(others: list[OtherInstruction]) -> tuple[OtherInstruction, ...]:
    """Its other names if there are any, and else its replacements."""
    for kinds in (("earlier", "later"), ("spelling",), ("same", "near")):
        if chosen := {other.name: other for other in others if other.kind in kinds}:
            return tuple(chosen.values())
    return ()


def _needs(rows: list[OpcodeRow]) -> str:
    sizes = {row.modes.replace("true16", "").strip() for row in rows}
    return sizes.pop() if len(sizes) == 1 else ""


def _returns(rows: list[OpcodeRow]) -> str:
    # LDS atomics have separate mnemonics for the two cases.
    if not rows or "_atomic_" not in rows[0].mnemonic or rows[0].format == "DS":
        return ""
    ways = {way for row in rows for way in _ways_to_return(row.signature)}
    return (
        f"{'with or without' if len(ways) == 2 else 'only with' if True in ways else 'only without'} a returned value"
    )


@functools.cache
def _ways_to_return(signature: int) -> set[bool]:
    """The old value comes back in a VDST operand or, when a cache bit asks for it, in the data registers."""
    ways = set()
    for shape in map(read_shape, shapes_of(signature)):
        slots = {operand.name for operand in shape.operands}
        switch = next((it for it in shape.modifiers if it.name.partition(".")[0] in ("glc", "sc0", "th")), None)
        if not switch or not slots & {"VDATA", "SDATA"}:
            ways.add("VDST" in slots)
        else:
            ways |= {True} if "required" in switch.options or switch.name == "th.returning" else {True, False}
    return ways


def _family(mnemonic: str) -> tuple[str, ...]:
    """Those of its own unit first, and then those on its own type."""
    unit, last, family = mnemonic.partition("_")[0], mnemonic.rpartition("_")[2], family_of(mnemonic)
    others = (other for other in _families(family.partition("_")[0])[family] if other != mnemonic)
    return tuple(sorted(others, key=lambda other: (not other.startswith(f"{unit}_"), not other.endswith(last))))


@functools.cache
def _families(word: str) -> dict[str, list[str]]:
    """Of the mnemonics that have the word. Working out every family would slow a single look-up down."""
    found = defaultdict(list)
    for name in names_with(word):
        found[family_of(name)].append(name)
    return found
