"""A program's sections, symbols and relocations, as an ELF file holds them."""

import json
import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

#: Each type of relocation: its number in an ELF file, and what follows a symbol in assembly to ask for it.
_RELOCATIONS = {
    "R_AMDGPU_NONE": (0, ""),
    "R_AMDGPU_ABS32_LO": (1, "@abs32@lo"),
    "R_AMDGPU_ABS32_HI": (2, "@abs32@hi"),
    "R_AMDGPU_ABS64": (3, "@abs64"),
    "R_AMDGPU_REL32": (4, ""),
    "R_AMDGPU_REL64": (5, "@rel64"),
    "R_AMDGPU_ABS32": (6, ""),
    "R_AMDGPU_GOTPCREL": (7, "@gotpcrel"),
    "R_AMDGPU_GOTPCREL32_LO": (8, "@gotpcrel32@lo"),
    "R_AMDGPU_GOTPCREL32_HI": (9, "@gotpcrel32@hi"),
    "R_AMDGPU_REL32_LO": (10, "@rel32@lo"),
    "R_AMDGPU_REL32_HI": (11, "@rel32@hi"),
    "R_AMDGPU_RELATIVE64": (13, ""),
    "R_AMDGPU_REL16": (14, ""),
}
RELOCATION_TYPES = {number: type for type, (number, _) in _RELOCATIONS.items()}
SPECIFIERS = {type: specifier for type, (_, specifier) in _RELOCATIONS.items() if specifier}
#: Longer names are cut where they are shown, since many relocations may share one.
_LONGEST_SHOWN = 1000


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
    #: In the order of their offsets.
    relocations: list["Relocation"] = field(default_factory=list, repr=False)

    @property
    def is_code(self) -> bool:
        return "x" in self.flags

    @property
    def is_debug_information(self) -> bool:
        return self.name.startswith(".debug")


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
    #: The label that it was assigned, if it is not a label itself.
    alias_of: str = ""

    @property
    def is_temporary(self) -> bool:
        """A label such as .LBB0_1 or 1, which an object file leaves out."""
        return self.name.startswith(".L") or self.name.isdigit()


class Relocation(NamedTuple):
    """Bits that a linker fills in."""

    #: Of the bits, in their section.
    offset: int
    #: Such as "R_AMDGPU_REL32_LO".
    type: str
    #: A section stands for its start. With None, the addend is the whole value.
    target: Symbol | Section | None
    addend: int = 0

    @property
    def expression(self) -> str:
        """As an operand is written, such as `table@rel32@lo+4`."""
        if self.target is None:
            return str(self.addend)
        name = self.target.name[:_LONGEST_SHOWN]
        name = name if re.fullmatch(r"[\w.$]+", name, re.ASCII) else json.dumps(name)  # in quotes, and printable
        return name + SPECIFIERS.get(self.type, "") + (f"{self.addend:+}" if self.addend else "")
