"""A listing's whole state, to and from a URL's query or a form.

People store these links, so every later release must read them: add parameters, and never change one.
"""

import functools
import re
from dataclasses import dataclass
from typing import Unpack
from urllib.parse import urlencode

from app import parameters, permalinks
from isa_db import Budget, Function, Program, ProgramOptions, Relocation, RequestError, Symbol, open_program

#: What the input may unpack to. A link is bounded by its length as well.
LARGEST_INPUT = 32 << 20
#: Longer symbol names are cut, so that they leave room in a link.
LONGEST_NAME = 1000
#: Its offset, type, addend and symbol. A zero byte, which no symbol holds, stands between two.
_RELOCATION = re.compile(r"([0-9]{1,10}) (\w{1,40}) (-?[0-9]{1,20}) ([^\0]*)")


@dataclass(frozen=True)
class Subject:
    """What is listed: a paste, raw machine code, or one function of a file."""

    given: str | bytes | Function = ""
    name: str = ""

    @property
    def contents(self) -> str | bytes:
        return bytes(self.given.code) if isinstance(self.given, Function) else self.given

    @functools.cached_property
    def pairs(self) -> parameters.Pairs:
        contents = self.contents
        pairs = [
            ("z", permalinks.pack(contents.encode()))
            if isinstance(contents, str)
            else ("code", permalinks.pack(contents))
        ]
        if self.name:
            pairs.append(("name", self.name[:LONGEST_NAME]))
        if isinstance(self.given, Function):
            pairs.append(("address", f"{self.given.address:x}"))
            if relocations := self.given.relocations:
                pairs.append(("relocations", permalinks.pack("\0".join(map(_written, relocations)).encode())))
        return pairs


@dataclass(frozen=True, slots=True)
class ListingState:
    subject: Subject
    #: Empty leaves the choice to the program, or else to the default.
    target: str = ""
    wave: int | None = None
    true16: bool | None = None
    format: str = "auto"
    #: The selected row: by its number from 1, or else by line or by offset.
    row: int | None = None
    line: int | None = None
    offset: int | None = None
    #: The porting report's other target and its wave size.
    to: str = ""
    to_wave: int | None = None

    def open(self, budget: Budget | None = None, **options: Unpack[ProgramOptions]) -> Program:
        given, target = self.subject.given, self.target or None
        return open_program(
            given, target, format=self.format, wave=self.wave, true16=self.true16, budget=budget, **options
        )

    def pairs(self) -> parameters.Pairs:
        options = {
            "target": self.target,
            "wave": self.wave,
            "true16": None if self.true16 is None else str(self.true16).lower(),
            "format": None if self.format == "auto" else self.format,
            "row": self.row,
            "line": self.line,
            "offset": self.offset,
            "to": self.to,
            "to-wave": self.to_wave,
        }
        return [
            *self.subject.pairs,
            *((name, str(value)) for name, value in options.items() if value not in (None, "")),
        ]

    def query(self) -> str | None:
        """What follows the "?" of the permalink; None if the input is too long for a link."""
        if len(self.subject.pairs[0][1]) > permalinks.LONGEST_QUERY:
            return None
        # The input alone decides, so that a listing does not lose its link when another row is selected.
        return urlencode(self.pairs()) if len(urlencode(self.subject.pairs)) <= permalinks.LONGEST_QUERY else None


def read_state(pairs: parameters.Pairs) -> ListingState:
    """Takes the explorer's links too. Unknown parameters are ignored, since mail and chat programs add their own."""
    given = dict(pairs)
    shared = permalinks.read_state([(name, value) for name, value in pairs if name not in ("q", "z")])
    name, address = given.get("name", "")[:LONGEST_NAME], _address(given.get("address", ""))
    subject: str | bytes | Function
    if "code" in given:
        subject = permalinks.unpack(given["code"], LARGEST_INPUT)
        if address is not None:
            subject = Function.of_bytes(
                subject, name, address, _relocations(given.get("relocations", ""), len(subject))
            )
    else:
        text = permalinks.unpack_text(given["z"], LARGEST_INPUT) if "z" in given else given.get("q", "")
        subject = permalinks.as_typed(text)
    return ListingState(
        Subject(subject, name),
        target=next((value.strip() for name, value in pairs if name == "target"), ""),
        wave=shared.wave,
        true16=shared.true16,
        format=shared.format,
        row=parameters.whole_number("row", given.get("row", "")),
        line=shared.line,
        offset=shared.offset,
        to=given.get("to", "").strip(),
        to_wave=parameters.wave(given.get("to-wave", "")),
    )


def _written(it: Relocation) -> str:
    return f"{it.offset} {it.type} {it.addend} {it.target.name[:LONGEST_NAME] if it.target else ''}"


def _relocations(packed: str, most: int) -> list[Relocation]:
    found = []
    for written in permalinks.unpack_text(packed, LARGEST_INPUT).split("\0", most) if packed else ():
        if not (parts := _RELOCATION.fullmatch(written)):
            raise RequestError("damaged-link", "the link's relocations are damaged")
        found.append(Relocation(int(parts[1]), parts[2], Symbol(parts[4]) if parts[4] else None, int(parts[3])))
    return sorted(found, key=lambda it: it.offset)


def _address(text: str) -> int | None:
    if len(text) > 17 or text.strip("0123456789abcdef"):
        raise parameters.bad_value("address", text, "a hex number")
    return int(text, 16) if text else None
