"""The plain values in an answer. They render as JSON, HTML and terminal text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Literal, NamedTuple, TypedDict

Severity = Literal["error", "warning", "note"]
Role = Literal["encoding", "opcode", "destination", "source", "address", "immediate", "modifier", "reserved"]


class Field(NamedTuple):
    """One run of bits. Bit 0 is the lowest bit of the first dword."""

    name: str
    msb: int
    lsb: int
    value: int
    meaning: str
    role: Role
    #: Where the instruction's `text` shows this field, as a slice; None if it does not.
    span: tuple[int, int] | None = None
    #: The sub-fields of a packed immediate, numbered like the field itself.
    parts: tuple["Field", ...] = ()
    #: True if the field is reserved or unused here, and its bits are not those that an assembler writes.
    stray: bool = False


class Location(NamedTuple):
    """A line as the assembler read it, and the way back to the user's own text."""

    line: int
    #: With a macro's arguments put in.
    text: str
    #: The included file that `line` counts in; None for the user's own text.
    file: str | None = None
    #: The macro, or the directive such as `.rept`, whose body holds the line.
    macro: str | None = None
    #: The line that called that macro or included that file.
    caller: "Location | None" = None

    def chain(self) -> list["Location"]:
        """This line and its callers. The last is in the user's own text."""
        return [self, *self.caller.chain()] if self.caller else [self]


@dataclass(frozen=True, slots=True)
class Fix:
    #: The whole corrected line.
    text: str
    #: True only if the meaning is kept.
    exact: bool
    #: What changes, when it is not exact.
    note: str = ""


class Expansion(NamedTuple):
    """Where a diagnostic arose, if that is in a macro or an included file. The columns and fixes are for that line."""

    location: Location
    column: int
    end_column: int
    fixes: list[Fix]


@dataclass(slots=True)
class Diagnostic:
    """About text it has `line` and the columns (from 1, `end_column` exclusive); about bytes, `offset` and `data`."""

    severity: Severity
    code: str
    message: str
    help: str = ""
    fixes: list[Fix] = field(default_factory=list)
    line: int | None = None
    column: int | None = None
    end_column: int | None = None
    offset: int | None = None
    #: The bytes concerned, and what is known of their format and fields.
    data: bytes | None = None
    format: str | None = None
    fields: list[Field] = field(default_factory=list)
    #: In a warning about an instruction's bytes, what an assembler writes instead. Only an error has `data`.
    canonical: bytes | None = None
    #: With this, `line` and the columns are those of the call in the user's own text, and `fixes` is empty.
    expansion: Expansion | None = None
    #: In a finding of `check`: its function, and the line or offset of the instruction that it must wait for.
    function: str | None = None
    cause_line: int | None = None
    cause_offset: int | None = None


@dataclass(slots=True)
class Reading:
    """How machine code was read, and how well."""

    #: A name that `format` takes.
    form: str
    #: "memory" if the digits stood in memory order, "little-endian" if each group was a number.
    byte_order: str
    #: In bytes: all the code, what no instruction holds, and the instructions that no assembler would write so.
    size: int
    undecoded: int = 0
    doubtful: int = 0
    #: The address that the paste gives for offset 0, and the offsets that it marks as a PC.
    base_address: int | None = None
    pcs: list[int] = field(default_factory=list)
    #: By offset: the paste's labels, and the address of each stretch that it gives without a gap (None if unknown).
    labels: dict[int, str] = field(default_factory=dict)
    addresses: dict[int, int | None] = field(default_factory=dict)

    @property
    def description(self) -> str:
        order = "bytes in memory order" if self.byte_order == "memory" else "each group a little-endian number"
        return f"read as {self.form}, with {order}"


class ProgramOptions(TypedDict, total=False):
    """What a program may use besides its own text."""

    #: Defined before its first line, as by --defsym.
    symbols: Mapping[str, int] | None
    #: For `.include` and `.incbin`: contents by name, and then directories to search. Without those, no file is opened.
    files: Mapping[str, str | bytes] | None
    include_dirs: Sequence[str | PathLike[str]] | None


class ObjectFile(NamedTuple):
    #: The ELF file. None if one of the diagnostics is an error.
    data: bytes | None
    diagnostics: list[Diagnostic]


class RequestError(ValueError):
    """The question cannot be asked at all: an unknown target, a mode that it lacks, input past a limit."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)  # what pickle calls the class with
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
