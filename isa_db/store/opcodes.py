"""Reads signatures and opcode rows (spec/opcodes/*.txt, and the few in spec/formats/) into forms, and checks them."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from isa_db.store import vocabulary
from isa_db.store.conditions import Conditions
from isa_db.store.formats import Formats
from isa_db.store.layouts import Layout
from isa_db.store.lines import Line, read_lines
from isa_db.store.shapes import options_of, read_shape
from isa_db.store.vocabulary import COMPANION_FOR, FIELDS, NUMBER, Option, check_options, flags, modifier_options

#: Words of `needs=` that name a setting of the target rather than a feature.
MODES = ("wave32", "wave64", "true16")
_ROW_OPTIONS = {**flags("bare", "spelling", "last"), "needs": Option(".+"), "half": Option("X|Y")}


class Row(NamedTuple):
    """One instruction in one format on one generation."""

    mnemonic: str
    format: str
    generation: str
    opcode: int
    signature: str
    shapes: tuple[str, ...]
    targets: frozenset[str]
    modes: tuple[str, ...]
    options: dict[str, str]
    line: Line
    #: The second operation of a dual instruction.
    partner: str = ""


@functools.lru_cache(maxsize=1)
def read_forms(spec: Path) -> tuple[Conditions, Formats, list[Row]]:
    """Several topics need these, and they are the slowest part of a build, so they are read once."""
    conditions = Conditions(spec)
    formats = Formats(spec, conditions)
    return conditions, formats, read_rows(spec, formats, conditions)


def read_rows(spec: Path, formats: Formats, conditions: Conditions) -> list[Row]:
    for path in (spec / "opcodes").glob("*.txt"):
        if path.stem not in formats.formats:
            raise next(read_lines(path)).error(f"no format is called {path.stem}")
    rows: list[Row] = []
    for name, block in formats.formats.items():
        measured = spec / "opcodes" / f"{name}.txt"
        found = list(rows_in(block.instructions, name, formats, conditions))
        found += rows_in(read_lines(measured) if measured.exists() else [], name, formats, conditions)
        rows += _pairs(found, formats) if any("@" in row.shapes[0] for row in found) else found
    _check(rows, formats)
    return rows


def rows_in(lines: Iterable[Line], format: str, formats: Formats, conditions: Conditions) -> Iterator[Row]:
    signatures: dict[str, list[str]] = {}
    shapes: list[str] = []
    columns: list[str] = []
    layouts = {generation: layout for (name, generation), layout in formats.layouts.items() if name == format}
    checked: set[str] = set()
    for line in lines:
        if line.indented:
            for word in set(line.words) - checked:
                _check_word(word.replace("@", "X"), list(layouts.values()), line)
            checked.update(line.words)
            shapes.append(" ".join(line.words))
        elif line.words[0] == "signature":
            if len(line.words) != 2 or line.words[1] in signatures:
                raise line.error("expected `signature NAME`, with a name of its own")
            shapes = signatures[line.words[1]] = []
        elif line.words[0] == "columns":
            columns = [line.expect(word, layouts, f"generation with {format}") for word in line.words[1:]]
        elif not columns or len(line.words) < 2 + len(columns) or not signatures.get(line.words[1]):
            raise line.error(
                f"expected a keyword, or a mnemonic, a signature defined above, and {len(columns)} opcodes"
            )
        else:
            mnemonic, signature, *cells = line.words
            check_options(options := options_of(cells[len(columns) :]), _ROW_OPTIONS, "a row", line)
            needs = f"{options.get('needs', 'all')}&{formats.formats[format].options.get('needs', 'all')}".split("&")
            targets = conditions.targets("&".join(term for term in needs if term not in MODES) or "all", line)
            modes = tuple(term for term in needs if term in MODES)
            for generation, cell in zip(columns, cells, strict=False):
                if cell == "-":
                    continue
                if not re.fullmatch("[0-9a-f]+", cell):
                    raise line.error(f"expected - or a hex opcode, not {cell}")
                having, shaped = targets & conditions.terms[generation], tuple(signatures[signature])
                yield Row(mnemonic, format, generation, int(cell, 16), signature, shaped, having, modes, options, line)


def _check_word(word: str, layouts: list[Layout], line: Line) -> None:
    """Checks a word of a shape against all the layouts of its format. `_check` then looks at those that rows use."""
    if not re.fullmatch(rf"none|\+.+|.+:.+|\w+=({NUMBER})", word):
        raise line.error(f"expected SLOT:KIND, +MODIFIER or FIELD=NUMBER, not {word}")
    shape = read_shape(word)
    fields = {name for layout in layouts for name in layout.named}
    uses = []
    for item in shape.operands:
        line.expect(item.name, {"-"}.union(*(layout.slots for layout in layouts)), "slot")
        uses.append((item.name, item.options, vocabulary.operand_options(item.kind, line)))
    for item in shape.modifiers:
        line.expect(item.name, {name for layout in layouts for name in layout.modifiers}, "modifier")
        slots = [layout.modifiers[item.name] for layout in layouts if item.name in layout.modifiers]
        uses += [(item.name, slot.options | item.options, modifier_options(slot.kind, line)) for slot in slots]
    named = list(shape.fills)
    for name, given, known in uses:
        check_options(given, known, name, line)
        named += [it for key in given if known[key] is FIELDS for it in re.findall(r"[A-Z]\w*", given[key])]
    for name in named:
        line.expect(name, fields, "field")


def _pairs(operations: list[Row], formats: Formats) -> Iterator[Row]:
    for first in (row for row in operations if row.options.get("half") != "Y"):
        shift = formats.layouts[first.format, first.generation].second_opcode_width
        for second in operations:
            if second.generation == first.generation and second.options.get("half") != "X":
                joint = f"-:second:name={second.mnemonic}"
                shape = f"{first.shapes[0].replace('@', 'X')} {joint} {second.shapes[0].replace('@', 'Y')}"
                yield first._replace(
                    opcode=first.opcode << shift | second.opcode,
                    signature=f"{first.signature}::{second.signature}",
                    shapes=(shape,),
                    options={"bare": ""} | first.options,
                    partner=second.mnemonic,
                )


def _check(rows: list[Row], formats: Formats) -> None:
    unknown_names = functools.cache(_unknown_names)
    claimed: dict[tuple[object, ...], list[Row]] = defaultdict(list)
    for row in rows:
        layout = formats.layouts[row.format, row.generation]
        if row.opcode > layout.opcode.largest:
            raise row.line.error(f"opcode {row.opcode:#x} does not fit {row.format} on {row.generation}")
        if unknown := unknown_names(row.shapes, layout):
            raise row.line.error(f"{row.format} has no {unknown[0]} on {row.generation}")
        if "spelling" in row.options:
            continue
        rivals = claimed[row.generation, layout.select_mask, layout.select_values[0], layout.opcode.mask, row.opcode]
        for rival in rivals:
            exclusive = {"wave32", "wave64"} <= {*rival.modes, *row.modes}
            if rival.mnemonic != row.mnemonic and rival.targets & row.targets and not exclusive:
                raise row.line.error(f"{row.mnemonic} has the bits of {rival.mnemonic}; mark one as a `spelling`")
        rivals.append(row)


def _unknown_names(shapes: tuple[str, ...], layout: Layout) -> list[str]:
    """What the shapes name and the layout lacks."""
    unknown = []
    for shape in map(read_shape, shapes):
        unknown += [item.name for item in shape.operands if item.name != "-" and item.name not in layout.slots]
        unknown += [item.name for item in shape.modifiers if item.name not in layout.modifiers]
        for name, value in shape.fills.items():
            if name not in layout.named or value > layout.named[name].largest:
                unknown.append(f"{name} that can hold {value:#x}")
        for item in (item for item in shape.operands if item.name in layout.slots):
            needed = [COMPANION_FOR[option] for option in item.options if option in COMPANION_FOR]
            unknown += [f"{it} bit for {item.name}" for it in needed if it not in layout.slots[item.name].companions]
    return unknown
