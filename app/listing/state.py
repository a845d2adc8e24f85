"""A listing's whole state, to and from a URL's query or a form.

People store these links, so every later release must read them: add parameters, and never change one.
"""

import functools
from dataclasses import dataclass
from urllib.parse import urlencode

from app import parameters, permalinks

#: What the input may unpack to. A link is bounded by its length as well.
LARGEST_INPUT = 32 << 20
#: Longer symbol names are cut, so that they leave room in a link.
LONGEST_NAME = 1000


@dataclass(frozen=True)
class Subject:
    """What is listed: a paste, or the bytes of one function of a file."""

    given: str | bytes = ""
    name: str = ""
    address: int | None = None

    @functools.cached_property
    def pairs(self) -> parameters.Pairs:
        if isinstance(self.given, str):
            pairs = [("z", permalinks.pack(self.given.encode()))]
        else:
            pairs = [("code", permalinks.pack(self.given))]
        if self.name:
            pairs.append(("name", self.name[:LONGEST_NAME]))
        if self.address is not None:
            pairs.append(("address", f"{self.address:x}"))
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
    subject: str | bytes
    if "code" in given:
        subject = permalinks.unpack(given["code"], LARGEST_INPUT)
    else:
        text = permalinks.unpack_text(given["z"], LARGEST_INPUT) if "z" in given else given.get("q", "")
        subject = permalinks.as_typed(text)
    return ListingState(
        Subject(subject, given.get("name", "")[:LONGEST_NAME], _address(given.get("address", ""))),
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


def _address(text: str) -> int | None:
    if len(text) > 17 or text.strip("0123456789abcdef"):
        raise parameters.bad_value("address", text, "a hex number")
    return int(text, 16) if text else None
