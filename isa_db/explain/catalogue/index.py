"""Each instruction's opcodes and targets, read from the database once and shared by the catalogue's views."""

import functools
import itertools
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from isa_db.explain.catalogue.target_sets import stored_masks, union
from isa_db.results import RequestError
from isa_db.store.queries.catalogue import descriptions
from isa_db.store.queries.instructions import StoredForm, all_aliases, forms_with, stored_forms
from isa_db.store.queries.layouts import format_suffixes, layout_of

LONGEST_NAME = 200
#: Results in a page of a search.
PAGE = 50
#: Encodings are listed in the order of their suffixes here.
_SUFFIXES = ("", "_e32", "_e64", "_sdwa", "_dpp", "_e64_dpp")
_TYPE = re.compile(r"_(?:(?:[biuf]|bf|fp|iu)\d+|x2|dword(?:x\d+)?|[us]?(?:byte|short)|\d+x\d+x\w+)(?=_|$)")

#: Gives the same names on every call, and so can be a cache's key.
Names = Callable[[], Iterable[str]]


class UnknownName(RequestError):
    """Nothing has this name. `close` are names of the same kind that were perhaps meant."""

    def __init__(self, kind: str, name: str, close: Sequence[str] = ()) -> None:
        advice = f"; the closest are {', '.join(close)}" if close else ""
        super().__init__(f"unknown-{kind}", f"no {kind} is called {name[:LONGEST_NAME]!r}{advice}")
        self.kind = kind
        self.name = name[:LONGEST_NAME]
        self.close = close


class OpcodeRow(NamedTuple):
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


class IndexEntry(NamedTuple):
    name: str
    category: str
    description: str
    targets: int
    formats: tuple[str, ...]
    rows: list[OpcodeRow]


@functools.cache
def format_order() -> dict[str, int]:
    """The plain formats first, then their extensions."""
    ordered = sorted(format_suffixes().items(), key=lambda pair: (_SUFFIXES.index(pair[1]), pair[0]))
    return {name: position for position, (name, _) in enumerate(ordered)}


def _indexed(forms: Iterable[StoredForm]) -> dict[str, IndexEntry]:
    rows: dict[object, OpcodeRow] = {}
    masks, order = stored_masks(), format_order()
    for number, mnemonic, partner, format, generation, opcode, signature, targets, modes, _, _ in forms:
        # SQLite makes a new string for each row, and these rows are kept.
        mnemonic, format, generation, modes = map(sys.intern, (mnemonic, format, generation, modes))
        row = OpcodeRow(mnemonic, format, "", generation, opcode, masks.get(targets, 0), modes, signature, partner)
        if not partner:
            rows[number] = row
            continue
        first, second = divmod(opcode, 1 << layout_of(generation, format).second_opcode_width)
        for name, other, half, own in ((mnemonic, partner, "X", first), (partner, mnemonic, "Y", second)):
            # A move makes the plainest partner.
            if (key := (name, format, generation, half)) not in rows or other == "v_dual_mov_b32":
                rows[key] = row._replace(mnemonic=name, half=half, opcode=own, partner=other)
    found = {}
    ordered = sorted(rows.values(), key=lambda row: (row.mnemonic, order[row.format], row.half))
    for name, group in itertools.groupby(ordered, lambda row: row.mnemonic):
        own_rows = list(group)
        formats = tuple(dict.fromkeys(row.format for row in own_rows))
        found[name] = IndexEntry(name, *descriptions()[name], union(row.targets for row in own_rows), formats, own_rows)
    return found


@functools.cache
def entries() -> dict[str, IndexEntry]:
    """By mnemonic, in alphabetical order."""
    return _indexed(stored_forms())


@functools.cache
def entry_of(mnemonic: str) -> IndexEntry:
    """One of `entries`, without reading the others. The mnemonic must be among `descriptions`."""
    return _indexed(forms_with(mnemonic))[mnemonic]


@functools.cache
def rows_by_opcode(format: str) -> dict[int, list[OpcodeRow]]:
    found: dict[int, list[OpcodeRow]] = {}
    for entry in _indexed(stored_forms(format=format)).values():
        for row in entry.rows:
            found.setdefault(row.opcode, []).append(row)
    return found


@functools.cache
def aliases() -> dict[str, dict[str, int]]:
    """For each other spelling that the assembler takes, the mnemonics that it stands for and on which targets."""
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for name, spelled, targets in all_aliases():
        if (mnemonic := spelled.removesuffix("_e64")) != name:
            found[name][mnemonic] = found[name].get(mnemonic, 0) | stored_masks().get(targets, 0)
    return dict(found)


def names_with(part: str, names: Names = descriptions) -> Iterator[str]:
    """The mnemonics, or other names, that have this in them. One text is searched far faster than each name."""
    text, end = _as_lines(names), 0
    while 0 <= (at := text.find(part, end)) < len(text):
        end = text.index("\n", at) + 1
        yield text[text.rfind("\n", 0, at) + 1 : end - 1]


@functools.cache
def _as_lines(names: Names) -> str:
    return "".join(f"{name}\n" for name in names())


@functools.cache
def family_of(mnemonic: str) -> str:
    """The name without its unit and its types: "add" for v_add_f32."""
    return _TYPE.sub("", mnemonic).partition("_")[2] or mnemonic


def closest(typed: str, names: Names, most: int) -> list[str]:
    """The names within a few slips of the keyboard, the nearest first."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    slips = min(len(typed) // 4, 3)
    candidates = _of_length(names, len(typed) - slips, len(typed) + slips)
    return [it[0] for it in process.extract(typed, candidates, scorer=OSA.distance, score_cutoff=slips, limit=most)]


@functools.lru_cache(maxsize=128)
def _of_length(names: Names, shortest: int, longest: int) -> list[str]:
    return [name for name in names() if shortest <= len(name) <= longest]
