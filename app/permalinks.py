"""The explorer's whole state, to and from a URL's query.

People store these links, so every later release must read them: add parameters, and never change one.
"""

import base64
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Unpack
from urllib.parse import urlencode

import orjson

import isa_db
from app import parameters
from app.exports import pasteable
from isa_db import (
    DEFAULT_TARGETS,
    Budget,
    Data,
    Fragment,
    Function,
    Instruction,
    Program,
    ProgramOptions,
    Relocation,
    RequestError,
    Settings,
    Symbol,
)

#: Proxies commonly refuse a request line or a header past 8 KB. A longer input stands after the link's "#".
LONGEST_QUERY = 7500
#: Firefox refuses a URL past 1 MiB.
LONGEST_LINK = 1_040_000
LONGEST_READABLE_QUERY = 1000
#: What a link or a form may unpack to.
LARGEST_INPUT = 32 << 20
#: Longer symbol names are cut, so that they leave room in a link.
LONGEST_NAME = 1000
#: In all, since a page repeats them many times. No URL holds more.
_LONGEST_TARGETS = 64 << 10
#: Its offset, type, addend and symbol. A zero byte, which no symbol holds, stands between two.
_RELOCATION = re.compile(r"([0-9]{1,10}) (\w{1,40}) (-?[0-9]{1,20}) ([^\0]*)")
#: A kernel's descriptor, or the header that older code has in its place, in hex.
_DESCRIPTOR = re.compile(r"(?:[0-9a-f]{128}|[0-9a-f]{512})?")
#: What occupancy depends on.
_LINKED_METADATA = (".vgpr_count", ".sgpr_count", ".max_flat_workgroup_size", ".reqd_workgroup_size")


@dataclass(frozen=True, slots=True)
class State:
    #: Text of any kind, raw machine code, or one function of a file.
    given: str | bytes | Function = ""
    targets: tuple[str, ...] = DEFAULT_TARGETS
    wave: int | None = None
    true16: bool | None = None
    #: "auto", "assembly", or a format that isa_db.decode takes.
    format: str = "auto"
    #: The selected instruction: by line in assembly, by offset in machine code, or by its number from 1.
    line: int | None = None
    offset: int | None = None
    row: int | None = None
    #: Nobody chose the targets, so a text that shows its own takes their place.
    targets_open: bool = False
    #: Of the function or the file.
    name: str = ""
    #: The porting report's other target and its wave size.
    to: str = ""
    to_wave: int | None = None

    @property
    def text(self) -> str:
        return self.given if isinstance(self.given, str) else ""

    @property
    def size(self) -> int:
        return (self.given.size if isinstance(self.given, Function) else len(self.given)) + len(self.name)

    def open(self, budget: Budget | None = None, **options: Unpack[ProgramOptions]) -> Program:
        """On the first target alone."""
        target = None if self.targets_open and self.targets == DEFAULT_TARGETS else self.targets[0]
        return isa_db.open_program(
            self.given, target, format=self.format, wave=self.wave, true16=self.true16, budget=budget, **options
        )


def read_state(pairs: parameters.Pairs) -> State:
    """Unknown parameters are ignored, since mail and chat programs add their own."""
    found = dict(pairs)
    if sum(len(value) for name, value in pairs if name in ("target", "to")) > _LONGEST_TARGETS:
        raise RequestError("bad-parameter", f"the targets' names have more than {_LONGEST_TARGETS:,} characters")
    named = ",".join(value for name, value in pairs if name == "target").split(",")
    targets = dict.fromkeys(filter(None, map(str.strip, named)))
    name, address = found.get("name", "")[:LONGEST_NAME], found.get("address", "")
    if len(address) > 17 or address.strip("0123456789abcdef"):
        raise parameters.bad_value("address", address, "a hex number")
    given: str | bytes | Function = as_typed(unpack_text(found["z"]) if "z" in found else found.get("q", ""))
    wave = parameters.wave(found.get("wave", ""))
    if "code" in found and given:  # typed over a function, whose name and wave size go with it
        name, wave = "", None
    elif "code" in found:
        given = _function(unpack(found["code"]), name, int(address, 16), found) if address else unpack(found["code"])
    line, offset, row = (parameters.whole_number(it, found.get(it, "")) for it in ("line", "offset", "row"))
    true16 = parameters.switch("true16", found.get("true16", ""))
    format = found.get("format", "")[:LONGEST_NAME] or "auto"
    is_open = not targets or "targets-open" in found
    to, to_wave = found.get("to", "").strip(), parameters.wave(found.get("to-wave", ""))
    return State(
        given, tuple(targets) or DEFAULT_TARGETS, wave, true16, format, line, offset, row, is_open, name, to, to_wave
    )


def _function(code: bytes, name: str, address: int, found: dict[str, str]) -> Function:
    relocations = []
    packed = found.get("relocations", "")
    # No two are alike, so each takes more than a character of the link. A short link must not stand for a long list.
    for written in unpack_text(packed).split("\0", min(len(code), 2 * len(packed))) if packed else ():
        if not (parts := _RELOCATION.fullmatch(written)):
            raise _damaged()
        relocations.append(Relocation(int(parts[1]), parts[2], Symbol(parts[4]) if parts[4] else None, int(parts[3])))
    try:
        metadata = orjson.loads(found.get("metadata", "{}"))
    except orjson.JSONDecodeError:
        raise _damaged() from None
    if not _DESCRIPTOR.fullmatch(descriptor := found.get("descriptor", "")) or not isinstance(metadata, dict):
        raise _damaged()
    relocations.sort(key=lambda it: it.offset)
    return Function.of_bytes(code, name, address, relocations, bytes.fromhex(descriptor), metadata)


def as_typed(text: str) -> str:
    """With the line ends that a text box has."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def input_pairs(state: State) -> parameters.Pairs:
    """The parameters that hold the input, which may be long."""
    given = state.given
    if isinstance(given, str):
        return [("z", pack(given.encode()))]
    if isinstance(given, bytes):
        return [("code", pack(given))]
    relocations = "\0".join(
        f"{it.offset} {it.type} {it.addend} {it.target.name[:LONGEST_NAME] if it.target else ''}"
        for it in given.relocations
    )
    metadata = {key: value for key in _LINKED_METADATA if _is_numbers(value := given.metadata.get(key))}
    optional = {
        "relocations": relocations and pack(relocations.encode()),
        "descriptor": _DESCRIPTOR.fullmatch(given.descriptor.hex()) and given.descriptor.hex(),
        "metadata": metadata and orjson.dumps(metadata).decode(),
    }
    return [
        ("code", pack(given.code)),
        ("address", f"{given.address:x}"),
        *((name, value) for name, value in optional.items() if value),
    ]


def _is_numbers(value: object) -> bool:
    return type(value) is int or (type(value) is list and len(value) <= 3 and all(type(it) is int for it in value))


def option_pairs(state: State) -> parameters.Pairs:
    """All the others. The targets are always written, so that a link outlives a change of the defaults."""
    options = {
        "targets-open": 1 if state.targets_open else None,
        "wave": state.wave,
        "true16": None if state.true16 is None else str(state.true16).lower(),
        "format": None if state.format == "auto" else state.format,
        "name": state.name[:LONGEST_NAME],
        "to": state.to,
        "to-wave": state.to_wave,
        "line": state.line,
        "offset": state.offset,
        "row": state.row,
    }
    targets = [("target", target) for target in state.targets]
    return targets + [(name, str(value)) for name, value in options.items() if value not in (None, "")]


def state_query(state: State) -> str:
    """The whole state, however long."""
    return urlencode(input_pairs(state) + option_pairs(state))


def link_query(state: State) -> str | None:
    """What follows the "?" of a permalink that a server can read by itself; None if the input is too long for that."""
    link = permalink(state)
    return link if link and "#" not in link else None


def permalink(state: State) -> str | None:
    """What follows the "?" of the state's link; None if the input is too long for any. static/links.js has its twin."""
    options = urlencode(option_pairs(state), safe=",:")
    if isinstance(state.given, str) and len(state.given) <= LONGEST_READABLE_QUERY:
        query = f"{urlencode([('q', state.given)], safe=',:')}&{options}"
        if len(query) <= LONGEST_READABLE_QUERY:
            return query
    given = urlencode(input_pairs(state))
    if (length := len(given) + 1 + len(options)) <= LONGEST_QUERY:
        return f"{given}&{options}"
    return f"{options}#{given}" if length <= LONGEST_LINK else None


def fragment_query(fragment: Fragment, settings: Settings, targets: tuple[str, ...], texts: Sequence[str] = ()) -> str:
    """A link to one fragment of a program: as the first of `texts` that gives its bytes alone, or else as the bytes.

    Printed text may leave bits out, and a line may depend on labels and symbols that are defined elsewhere.
    """
    state = State("", targets, settings.wave, settings.true16)
    for text in (text[:LONGEST_READABLE_QUERY] for text in texts if text):
        if not fragment.size or bytes_of(text, settings) == fragment.code:
            format = "assembly" if isinstance(fragment, Data) else "auto"  # `.long` alone is read as machine code
            return link_query(replace(state, given=text, format=format)) or ""
    if isinstance(fragment, Instruction):  # bytes do not say under which setting a line was accepted
        used, default = fragment.form.subtarget, settings.subtarget
        state = replace(state, wave=used.wave) if used.wave != default.wave else state
        state = replace(state, true16=used.true16) if used.true16 != default.true16 else state
    return link_query(replace(state, given=pasteable(fragment.code))) or ""


def bytes_of(text: str, settings: Settings) -> bytes:
    """Of one line by itself. Empty for a line that asks for more work than an instruction does."""
    try:
        [result] = isa_db.encode(
            text, [settings.target], wave=settings.wave, true16=settings.true16, budget=Budget(work=4, searches=0)
        )
    except RequestError:
        return b""
    return b"".join(it.code for it in result.instructions)


def pack(data: bytes | memoryview) -> str:
    return base64.urlsafe_b64encode(zlib.compress(data)).decode().rstrip("=")


def unpack(packed: str) -> bytes:
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(base64.urlsafe_b64decode(packed + "=="), LARGEST_INPUT + 1)
    except (ValueError, zlib.error):
        raise _damaged() from None
    if len(data) > LARGEST_INPUT:
        raise RequestError("link-too-large", f"the link unpacks to more than {LARGEST_INPUT >> 20} MiB")
    if not inflater.eof:
        raise _damaged()
    return data


def unpack_text(packed: str) -> str:
    try:
        return unpack(packed).decode()
    except UnicodeDecodeError:
        raise _damaged() from None


def _damaged() -> RequestError:
    return RequestError("damaged-link", "the link is cut short or damaged: check that all of it was copied")
