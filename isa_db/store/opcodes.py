"""Reads signatures and opcode rows (spec/opcodes/*.txt, and the few in spec/formats/) into forms, and checks them."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from isa_db.store.conditions import Conditions
from isa_db.store.formats import Formats, options_of
from isa_db.store.layouts import Layout
from isa_db.store.lines import Line, read_lines
from isa_db.store.shapes import read_shape

#: Words of `needs=` that name a setting of the target rather than a feature.
MODES = ("wave32", "wave64", "true16")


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
    for line in lines:
        if line.indented:
            shapes.append(" ".join(line.words))
        elif line.words[0] == "signature":
            shapes = signatures[line.words[1]] = []
        elif line.words[0] == "columns":
            columns = line.words[1:]
        elif len(line.words) < 2 + len(columns) or not signatures.get(line.words[1]):
            raise line.error(f"expected a mnemonic, a signature defined above, and {len(columns)} opcodes")
        else:
            mnemonic, signature, *cells = line.words
            options = options_of(cells[len(columns) :])
            needs = f"{options.get('needs', 'all')}&{formats.formats[format].options.get('needs', 'all')}".split("&")
            targets = conditions.targets("&".join(term for term in needs if term not in MODES) or "all", line)
            modes = tuple(term for term in needs if term in MODES)
            for generation, cell in zip(columns, cells, strict=False):
                if cell == "-":
                    continue
                if (format, generation) not in formats.layouts or not re.fullmatch("[0-9a-f]+", cell):
                    raise line.error(f"expected - or a hex opcode, on a generation that has {format}")
                having, shaped = targets & conditions.terms[generation], tuple(signatures[signature])
                yield Row(mnemonic, format, generation, int(cell, 16), signature, shaped, having, modes, options, line)


def _pairs(halves: list[Row], formats: Formats) -> Iterator[Row]:
    for first in (row for row in halves if row.options.get("half") != "Y"):
        shift = formats.layouts[first.format, first.generation].definition["second_opcode_width"]
        for second in halves:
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
    unknown = []
    for shape in map(read_shape, shapes):
        unknown += [item.name for item in shape.operands if item.name != "-" and item.name not in layout.slots]
        unknown += [item.name for item in shape.modifiers if item.name not in layout.modifiers]
        unknown += [name for name in shape.fills if name not in layout.named]
    return unknown
