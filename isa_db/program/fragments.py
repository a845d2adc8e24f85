"""What a program is made of: instructions, data, and what is neither. All three have the same public attributes."""

from dataclasses import dataclass
from typing import ClassVar

from isa_db.codec.instruction import Instruction
from isa_db.results import Diagnostic, Field, Location


@dataclass(slots=True)
class Data:
    """Bytes that a directive gave."""

    text: str
    code: bytes
    offset: int
    line: int | None = None
    section: str | None = None
    location: Location | None = None

    format: ClassVar[str] = "DATA"
    canonical: ClassVar[None] = None
    annotated: ClassVar[None] = None

    @property
    def size(self) -> int:
        return len(self.code)

    @property
    def fields(self) -> list[Field]:
        value = int.from_bytes(self.code, "little")
        return [Field("DATA", 8 * self.size - 1, 0, value, str(value), "immediate")]


@dataclass(slots=True)
class Invalid:
    """Bytes that do not decode, which have no text; or a refused statement, which has no bytes."""

    error: Diagnostic
    offset: int
    text: str = ""
    line: int | None = None
    section: str | None = None
    location: Location | None = None

    canonical: ClassVar[None] = None
    annotated: ClassVar[None] = None

    @property
    def code(self) -> bytes:
        return self.error.data or b""

    @property
    def size(self) -> int:
        return len(self.code)

    @property
    def format(self) -> str:
        return self.error.format or ""

    @property
    def fields(self) -> list[Field]:
        return self.error.fields


Fragment = Instruction | Data | Invalid
