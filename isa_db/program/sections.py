"""A program's sections, symbols and relocations, as an ELF file holds them."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple


@dataclass(slots=True, eq=False)
class Section:
    name: str
    #: Empty in a "nobits" section, which has only a size.
    code: bytes | memoryview = field(default=b"", repr=False)
    size: int = 0
    #: Where a linked file puts it.
    address: int = 0
    #: As `.section` spells them: "progbits", "nobits" or "note"; and a letter for each flag, such as "ax".
    type: str = "progbits"
    flags: str = ""
    alignment: int = 1
    #: What the flags M, G and o take: the size of an entry, the name of a group, and the name of a symbol.
    entry_size: int = 0
    group: str = ""
    is_comdat: bool = False
    linked_to: str = ""
    relocations: list["Relocation"] = field(default_factory=list, repr=False)

    @property
    def is_code(self) -> bool:
        return "x" in self.flags


@dataclass(slots=True)
class Symbol:
    name: str
    #: An offset in its section, or a plain number. None if another file must define it.
    value: int | None = None
    section: Section | None = None
    size: int = 0
    #: As `.type` spells it: "notype", "function", "object" and so on; or "kernel" in a code object of version 2.
    type: str = "notype"
    binding: Literal["local", "global", "weak", "unique"] = "local"
    visibility: Literal["default", "internal", "hidden", "protected"] = "default"
    #: For memory that the linker sets aside (`.comm`, `.amdgpu_lds`): which kind, and its alignment.
    common: tuple[Literal["memory", "lds"], int] | None = None


class Relocation(NamedTuple):
    """Bits that a linker fills in."""

    #: Of the bits, in their section.
    offset: int
    #: Such as "R_AMDGPU_REL32_LO".
    type: str
    #: A section stands for its start. With None, the addend is the whole value.
    target: Symbol | Section | None
    addend: int = 0
