"""Every instruction and opcode, read from the database once and shared by the catalogue's views."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from isa_db.explain.catalogue.target_sets import stored_masks
from isa_db.results import RequestError
from isa_db.store.queries.catalogue import descriptions
from isa_db.store.queries.instructions import all_aliases, all_forms
from isa_db.store.queries.layouts import format_suffixes, layout_of

LONGEST_NAME = 200
#: Results in a page of a search.
PAGE = 50
#: Encodings are listed in the order of their suffixes here.
_SUFFIXES = ("", "_e32", "_e64", "_sdwa", "_dpp", "_e64_dpp")


class UnknownName(RequestError):
    """Nothing has this name. `close` are names of the same kind that were perhaps meant."""

    def __init__(self, kind: str, name: str, close: Sequence[str] = ()) -> None:
        advice = f"; the closest are {', '.join(close)}" if close else ""
        super().__init__(f"unknown-{kind}", f"no {kind} is called {name[:LONGEST_NAME]!r}{advice}")
        self.kind = kind
        self.name = name[:LONGEST_NAME]
        self.close = close


class Row(NamedTuple):
    """An instruction in one format, on some targets of one generation."""

    mnemonic: str
    format: str
    #: "X" or "Y" for a half of a dual instruction, whose own opcode `opcode` then is. Otherwise "".
    half: str
    generation: str
    opcode: int
    targets: int
    #: The settings that it needs: words among wave32, wave64 and true16.
    modes: str
    signature: int
    #: For a half, an operation that can be the other half.
    partner: str


class Entry(NamedTuple):
    name: str
    category: str
    description: str
    targets: int
    formats: tuple[str, ...]
    rows: list[Row]


@functools.cache
def format_order() -> dict[str, int]:
    """The plain formats first, then their extensions."""
    ordered = sorted(format_suffixes().items(), key=lambda pair: (_SUFFIXES.index(pair[1]), pair[0]))
    return {name: position for position, (name, _) in enumerate(ordered)}


def _rows() -> Iterable[Row]:
    masks = stored_masks()
    halves: dict[tuple[str, ...], Row] = {}
    for _, mnemonic, partner, format, generation, opcode, signature, targets, modes, _, _ in all_forms():
        row = Row(mnemonic, format, "", generation, opcode, masks.get(targets, 0), modes, signature, partner)
        if not partner:
            yield row
            continue
        first, second = divmod(opcode, 1 << layout_of(generation, format).second_opcode_width)
        for name, other, half, own in ((mnemonic, partner, "X", first), (partner, mnemonic, "Y", second)):
            # A move makes the plainest partner.
            if (key := (name, format, generation, half)) not in halves or other == "v_dual_mov_b32":
                halves[key] = row._replace(mnemonic=name, half=half, opcode=own, partner=other)
    yield from halves.values()


@functools.cache
def entries() -> dict[str, Entry]:
    """By mnemonic, in alphabetical order."""
    described = descriptions()
    by_name: dict[str, list[Row]] = defaultdict(list)
    for row in _rows():
        by_name[row.mnemonic].append(row)
    found, order = {}, format_order()
    for name, rows in sorted(by_name.items()):
        rows.sort(key=lambda row: (order[row.format], row.half))
        targets = 0
        for row in rows:
            targets |= row.targets
        category, text = described.get(name, ("", ""))
        found[name] = Entry(name, category, text, targets, tuple(dict.fromkeys(row.format for row in rows)), rows)
    return found


@functools.cache
def rows_by_opcode() -> dict[str, dict[int, list[Row]]]:
    """By format, then by opcode."""
    found: dict[str, dict[int, list[Row]]] = {name: {} for name in format_order()}
    for entry in entries().values():
        for row in entry.rows:
            found[row.format].setdefault(row.opcode, []).append(row)
    return found


@functools.cache
def aliases() -> dict[str, dict[str, int]]:
    """For each other spelling that the assembler takes, the mnemonics that it stands for and on which targets."""
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for name, spelled, targets in all_aliases():
        if (mnemonic := spelled.removesuffix("_e64")) != name:
            found[name][mnemonic] = found[name].get(mnemonic, 0) | stored_masks().get(targets, 0)
    return dict(found)


def closest(typed: str, names: Iterable[str], most: int) -> list[str]:
    """The names within a few slips of the keyboard, the nearest first."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    slips = min(len(typed) // 4, 3)
    return [
        match[0] for match in process.extract(typed, list(names), scorer=OSA.distance, score_cutoff=slips, limit=most)
    ]
