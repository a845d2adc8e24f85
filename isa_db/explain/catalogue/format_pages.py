"""Formats: the layout on each generation, and the map of opcodes."""

import functools
import itertools
from dataclasses import dataclass, replace
from typing import cast

from isa_db.analysis.differences import differences
from isa_db.explain.catalogue.index import UnknownName, closest, format_order, rows_by_opcode
from isa_db.explain.catalogue.target_sets import bits, generation_of, generations, names_in, union, usual_target
from isa_db.results import Field, Role
from isa_db.store.layouts import Layout
from isa_db.store.queries.catalogue import glossary
from isa_db.store.queries.layouts import layout_of, layouts_of
from isa_db.targets import resolve

#: What AMD's manuals call some formats.
_OTHER_NAMES = {"VOP3A": "VOP3", "VOP3SD": "VOP3B", "VEXPORT": "EXP", "VDS": "DS", "VDSDIR": "LDSDIR"}


@dataclass(frozen=True, slots=True)
class FormatSummary:
    name: str
    title: str
    #: In bytes, without a literal or an address list.
    sizes: tuple[int, ...]
    generations: tuple[str, ...]
    processors: tuple[str, ...]
    instruction_count: int


@dataclass(frozen=True, slots=True)
class FieldChange:
    field: str
    #: Such as "13 → 12 bits".
    summary: str


@dataclass(frozen=True, slots=True)
class LayoutFigure:
    """A layout, and the consecutive generations that share it."""

    generations: tuple[str, ...]
    #: The meaning of a field that selects the format is its value, in binary.
    fields: tuple[Field, ...]
    #: The generation whose layout, of the earlier ones, is the closest; "" for the first figure.
    base: str
    changes: tuple[FieldChange, ...]


@dataclass(frozen=True, slots=True)
class OpcodeRun:
    """One opcode, or a run of values that are none."""

    first: int
    last: int
    #: Empty for a hole, and for another format's prefix.
    mnemonics: tuple[str, ...]
    #: The format that these values belong to, if it is another: it shares the opcodes, or its prefix lies among them.
    format: str


@dataclass(frozen=True, slots=True)
class OpcodeMap:
    field: str
    size: int
    used: int
    slots: tuple[OpcodeRun, ...]


@dataclass(frozen=True, slots=True)
class FormatReference:
    summary: FormatSummary
    figures: tuple[LayoutFigure, ...]
    #: The processor that `maps` is about. They are empty if it lacks the format.
    target: str
    #: One, or for dual instructions one for each half.
    maps: tuple[OpcodeMap, ...]
    #: The formats that it took the place of.
    predecessors: tuple[str, ...]
    #: The formats that took its place, each with its first layout, as changed from this format's last.
    successors: dict[str, LayoutFigure]


def find_format(name: str) -> str | None:
    plain = name.strip().upper()
    return plain if plain in format_order() else _OTHER_NAMES.get(plain)


@functools.cache
def formats() -> dict[str, FormatSummary]:
    """In alphabetical order."""
    found = {}
    for name in sorted(format_order()):
        rows = [row for rows in rows_by_opcode(name).values() for row in rows]
        having = tuple(generation for generation in generations() if any(row.generation == generation for row in rows))
        layouts = [layout_of(generation, name) for generation in having]
        sizes = tuple(sorted({layout.size for layout in layouts}))
        if rows:
            count = len({row.mnemonic for row in rows})
            found[name] = FormatSummary(
                name, layouts[0].title, sizes, having, names_in(union(row.targets for row in rows)), count
            )
    return found


@functools.cache
def opcode_space(format: str) -> tuple[str, ...]:
    """The format, then those that only the opcode tells from it, as VOP3B is told from VOP3."""

    def selector(layout: Layout) -> tuple[object, ...]:
        return layout.select_mask, layout.select_values, layout.opcode.mask

    sharing = {format: None}
    for generation in generations():
        layouts = {layout.name: selector(layout) for layout in layouts_of(generation)}
        sharing |= {name: None for name, own in layouts.items() if own == layouts.get(format)}
    return tuple(sharing)


def successors(format: str) -> list[str]:
    return glossary("successor").get(format, "").split()


def lineage(format: str) -> list[str]:
    """The formats that it took the place of, itself, and those that took its place."""
    return [*(it for it in glossary("successor") if format in successors(it)), format, *successors(format)]


def format_named(name: str, target: str | None = None) -> FormatReference:
    """Without `target`, the map is that of a usual processor, or else of the latest one, with the format."""
    if (format := find_format(name)) not in formats():
        typed = name[:40].strip().upper()
        close = closest(typed, formats, 4) or [other for other in formats() if typed[:3] in other][:6]
        raise UnknownName("format", name, close)
    summary = formats()[format]
    real = [processor for processor in summary.processors if "generic" not in processor]
    shown = resolve(target).processor if target else usual_target(real) or real[-1]
    maps = _maps(format, shown) if shown in summary.processors else ()
    figures, before = _figures(format), lineage(format)[: lineage(format).index(format)]
    onward = {}
    for successor in successors(format):
        first = _figures(successor)[0]
        changes = layout_changes(figures[-1].fields, first.fields)
        onward[successor] = replace(first, base=f"{format} on {figures[-1].generations[-1]}", changes=changes)
    return FormatReference(summary, figures, shown, maps, tuple(before), onward)


@functools.cache
def layout_fields(generation: str, format: str) -> tuple[Field, ...]:
    layout = layout_of(generation, format)
    return tuple(_field(layout, *field) for field in layout.fields)


def _field(layout: Layout, name: str, msb: int, lsb: int) -> Field:
    if not (own := layout.named.get(name)):
        return Field("RESERVED", msb, lsb, 0, "", "reserved")
    if own.mask & layout.opcode.mask:
        return Field(name, msb, lsb, 0, "", "opcode")
    if own.mask & layout.select_mask:
        patterns = dict.fromkeys(f"{own.get(value):0{own.width}b}" for value in layout.select_values)
        return Field(name, msb, lsb, 0, " or ".join(patterns), "encoding")
    roles = (slot.role for slot in layout.slots.values() if slot.bits.mask & own.mask)
    return Field(name, msb, lsb, 0, "", cast(Role, next(roles, "immediate" if "OFFSET" in name else "modifier")))


def layout_changes(before: tuple[Field, ...], after: tuple[Field, ...]) -> tuple[FieldChange, ...]:
    return tuple(FieldChange(it.name, it.summary.replace("means ", "")) for it in differences([before, after]))


@functools.cache
def _figures(format: str) -> tuple[LayoutFigure, ...]:
    figures: list[LayoutFigure] = []
    for fields, sharing in itertools.groupby(formats()[format].generations, lambda it: layout_fields(it, format)):
        # The generations are a tree: gfx10 comes after cdna3 here, but descends from gfx9.
        earlier = [(it.generations[-1], layout_changes(it.fields, fields)) for it in reversed(figures)]
        base, changes = min(earlier, key=lambda pair: len(pair[1]), default=("", ()))
        figures.append(LayoutFigure(tuple(sharing), fields, base, changes))
    return tuple(figures)


@functools.lru_cache(maxsize=32)
def _maps(format: str, target: str) -> tuple[OpcodeMap, ...]:
    layout = layout_of(generation_of(target), format)
    if second := layout.second_opcode_width:
        return _map(format, target, "X", layout.opcode.width - second), _map(format, target, "Y", second)
    return (_map(format, target, "", layout.opcode.width),)


def _map(format: str, target: str, half: str, width: int) -> OpcodeMap:
    used: dict[int, OpcodeRun] = {}
    for name in opcode_space(format):
        for opcode, rows in rows_by_opcode(name).items():
            if names := {row.mnemonic: None for row in rows if row.targets & bits()[target] and row.half == half}:
                used.setdefault(opcode, OpcodeRun(opcode, opcode, tuple(names), "" if name == format else name))
    slots = list(used.values())
    free = (opcode for opcode in range(1 << width) if opcode not in used)
    prefixes = {} if half else _prefixes(format, target)
    # Consecutive opcodes have a constant distance from their places in the list.
    for (_, owner), run in itertools.groupby(enumerate(free), lambda it: (it[1] - it[0], prefixes.get(it[1], ""))):
        opcodes = [opcode for _, opcode in run]
        slots.append(OpcodeRun(opcodes[0], opcodes[-1], (), owner))
    return OpcodeMap(f"OP{half}", 1 << width, len(used), tuple(sorted(slots, key=lambda slot: slot.first)))


def _prefixes(format: str, target: str) -> dict[int, str]:
    """The values of the opcode field that make a word another format's, as 0x7f does in SOP2."""
    layout, found = layout_of(generation_of(target), format), dict[int, str]()
    known = layout.select_mask | layout.opcode.mask
    others = [
        it for it in layouts_of(generation_of(target)) if it.select_mask & layout.opcode.mask and it.name != format
    ]
    # The format that these bits alone select comes first, and then the one that they select most narrowly.
    others.sort(key=lambda it: (bool(it.select_mask & ~known), -(it.select_mask & known).bit_count(), it.name))
    for other in (it for it in others if it.name in formats() and target in formats()[it.name].processors):
        for opcode in range(1 << layout.opcode.width):
            word = layout.select_values[0] | layout.opcode.put(opcode)
            if any(not (word ^ value) & other.select_mask & known for value in other.select_values):
                found.setdefault(opcode, other.name)
    return found
