"""What encoding and decoding return. These values render as JSON, HTML and terminal text."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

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


@dataclass(slots=True)
class Instruction:
    text: str
    code: bytes
    format: str
    #: Bytes from the start of the input (decoding) or of the output (encoding).
    offset: int
    #: Counts from 1; None when decoding.
    line: int | None
    _describe: Callable[[bytes], list[Field]] = field(repr=False, compare=False)

    @property
    def fields(self) -> list[Field]:
        """Every bit once, lowest first. Worked out on each use."""
        return self._describe(self.code)


@dataclass(frozen=True, slots=True)
class Fix:
    #: The whole corrected line.
    text: str
    #: True only if the meaning is kept.
    exact: bool
    #: What changes, when it is not exact.
    note: str = ""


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


@dataclass(slots=True)
class Result:
    """One target's answer."""

    target: str
    instructions: list[Instruction] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)


class RequestError(ValueError):
    """The question cannot be asked at all: an unknown target, a mode that it lacks, input past a limit."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
