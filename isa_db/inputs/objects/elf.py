"""An ELF file in memory, with every offset checked before it is used.

pyelftools parses the headers. Its section objects are not used: they copy their contents, and trust their sizes.
"""

import io
import struct
from functools import cached_property
from typing import Any, NamedTuple

from isa_db.program import elf_format
from isa_db.program.elf_format import ABSOLUTE_INDEX, EXTENDED_INDEX, FIRST_SPECIAL_INDEX, SECTION_FLAGS, SYMBOL
from isa_db.program.sections import RELOCATION_TYPES, Relocation, Section, Symbol
from isa_db.results import RequestError

MAX_SECTIONS = 100_000
_HEADER_SIZE = 64
_EXECUTABLE_SEGMENT = 0x1
_SECTION_TYPES = {"SHT_NOTE": "note", "SHT_NOBITS": "nobits"}
_SYMBOL_TYPES = {number: name for name, number in elf_format.SYMBOL_TYPES.items()}
_BINDINGS: dict[int, Any] = {number: name for name, number in elf_format.BINDINGS.items()}
# Symbols and these are unpacked directly: a library holds hundreds of thousands.
_RELOCATIONS = {"SHT_REL": struct.Struct("<QII"), "SHT_RELA": elf_format.RELOCATION}


def corrupt(cause: str) -> RequestError:
    return RequestError("corrupt-file", f"the file is corrupt: {cause}")


def part(data: memoryview, offset: int, size: int, what: str) -> memoryview:
    if size and offset + size > len(data):
        raise RequestError(
            "truncated-file",
            f"the file is truncated or corrupt: {what} ends at byte {offset + size:,}, but there are {len(data):,}",
        )
    return data[offset : offset + size]


class SectionHeader(NamedTuple):
    name: str
    type: str
    address: int
    offset: int
    size: int
    link: int
    info: int
    flags: str


class _Names:
    """A string table. Names may share their ends, but not so much that reading them all takes quadratic time."""

    def __init__(self, table: memoryview) -> None:
        self._table = bytes(table)
        self._allowance = 16 * len(table) + (1 << 22)

    def at(self, offset: int) -> str:
        end = self._table.find(b"\0", offset)
        self._allowance -= end - offset
        if (end < 0 and self._table) or self._allowance < 0:
            raise corrupt("a name runs past the end of its string table" if end < 0 else "its names overlap")
        return self._table[offset:end].decode(errors="replace")


class Elf:
    def __init__(self, data: memoryview) -> None:
        from elftools.common.exceptions import ELFError
        from elftools.elf.elffile import ELFFile

        self.data = data
        try:
            self._file = ELFFile(io.BytesIO(part(data, 0, _HEADER_SIZE, "the ELF header")))
        except ELFError as error:
            raise corrupt(f"its ELF header is not valid ({error})") from error
        self.is_relocatable: bool = self._file["e_type"] == "ET_REL"
        self.machine: str = self._file.get_machine_arch()

    def _table(self, entry: Any, offset: int, count: int, entry_size: int, what: str) -> list[Any]:
        if count and entry_size != entry.sizeof():
            raise corrupt(f"{what} has entries of {entry_size} bytes, not {entry.sizeof()}")
        table = part(self.data, offset, count * entry_size, what)
        if count > MAX_SECTIONS:
            raise RequestError("section-limit", f"the file has {count:,} sections; the limit is {MAX_SECTIONS:,}")
        stream = io.BytesIO(table)
        return [entry.parse_stream(stream) for _ in range(count)]

    @cached_property
    def headers(self) -> list[SectionHeader]:
        file = self._file
        if not file["e_shoff"]:
            return []

        def first(count: int) -> list[Any]:
            return self._table(file.structs.Elf_Shdr, file["e_shoff"], count, file["e_shentsize"], "the section table")

        # Numbers too large for the ELF header are kept in the first section's.
        found = first(file["e_shnum"] or first(1)[0].sh_size)
        names_index = found[0].sh_link if found and file["e_shstrndx"] == EXTENDED_INDEX else file["e_shstrndx"]
        if names_index >= len(found):
            raise corrupt("the section that holds the sections' names does not exist")
        table = found[names_index]
        names = _Names(part(self.data, table.sh_offset, table.sh_size if names_index else 0, "the table of names"))
        return [
            SectionHeader(
                names.at(header.sh_name),
                str(header.sh_type),
                header.sh_addr,
                header.sh_offset,
                0 if header.sh_type == "SHT_NOBITS" else header.sh_size,
                header.sh_link,
                header.sh_info,
                "".join(letter for letter in "awx" if header.sh_flags & SECTION_FLAGS[letter]),
            )
            for header in found
        ]

    def _executable_segments(self) -> list[SectionHeader]:
        """For a file that has been stripped of its section table."""
        file = self._file
        found = self._table(
            file.structs.Elf_Phdr, file["e_phoff"], file["e_phnum"], file["e_phentsize"], "the segment table"
        )
        return [
            SectionHeader(f"PT_LOAD#{index}", "PT_LOAD", header.p_vaddr, header.p_offset, header.p_filesz, 0, 0, "ax")
            for index, header in enumerate(found)
            if header.p_type == "PT_LOAD" and header.p_flags & _EXECUTABLE_SEGMENT
        ]

    def contents(self, section: SectionHeader) -> memoryview:
        return part(self.data, section.offset, section.size, f"section {section.name[:40]!r}")

    def _first(self, *types: str) -> SectionHeader | None:
        return next((section for type in types for section in self.headers if section.type == type), None)

    @cached_property
    def sections(self) -> list[Section]:
        """One for each header."""
        sections = [
            Section(it.name, self.contents(it), it.size, it.address, _SECTION_TYPES.get(it.type, "progbits"), it.flags)
            for it in self.headers or self._executable_segments()
        ]
        if sum(section.size for section in sections) > len(self.data):
            raise corrupt("its sections overlap")
        return sections

    @cached_property
    def symbols(self) -> list[Symbol]:
        """One for each entry of the table. The file must be 64-bit and little-endian."""
        table = self._first("SHT_SYMTAB", "SHT_DYNSYM")
        if table is None:
            return []
        if table.size % SYMBOL.size or table.link >= len(self.headers):
            raise corrupt("its symbol table has an impossible size or no names")
        names, symbols = _Names(self.contents(self.headers[table.link])), []
        extension = self._first("SHT_SYMTAB_SHNDX")
        for number, (name, info, _, index, value, size) in enumerate(SYMBOL.iter_unpack(self.contents(table))):
            type, binding = _SYMBOL_TYPES.get(info & 0xF, "other"), _BINDINGS.get(info >> 4, "global")
            symbols.append(symbol := Symbol(names.at(name), None, None, size, type, binding))
            if index == EXTENDED_INDEX and extension:
                index = int.from_bytes(part(self.contents(extension), 4 * number, 4, "a section index"), "little")
                self._place(symbol, index, value)
            elif index == ABSOLUTE_INDEX:
                symbol.value = value
            elif 0 < index < FIRST_SPECIAL_INDEX:
                self._place(symbol, index, value)
        return symbols

    def _place(self, symbol: Symbol, index: int, value: int) -> None:
        if index >= len(self.sections):
            raise corrupt(f"a symbol lies in section {index}, which does not exist")
        symbol.section = section = self.sections[index]
        symbol.value = value if self.is_relocatable else value - section.address
        is_used = symbol.type != "notype" or symbol.binding != "local"
        if section.is_code and section.size and is_used and not 0 <= symbol.value <= section.size - symbol.size:
            raise corrupt(f"symbol {symbol.name[:80]!r} lies outside its section")

    def attach_relocations(self) -> None:
        """Gives each executable section its own, in the order of their offsets. A linked file has none left there."""
        for table in self.headers if self.is_relocatable else ():
            entry = _RELOCATIONS.get(table.type)
            if entry and table.info < len(self.sections) and (section := self.sections[table.info]).is_code:
                if table.size % entry.size:
                    raise corrupt("a table of relocations has an impossible size")
                found = (self._relocation(section, *it) for it in entry.iter_unpack(self.contents(table)) if it[1])
                section.relocations = sorted(found, key=lambda it: it.offset)

    def _relocation(
        self, section: Section, offset: int, type: int, index: int, addend: int | None = None
    ) -> Relocation:
        if index >= len(self.symbols) or offset >= section.size:
            raise corrupt("a relocation names a symbol or a place that does not exist")
        name, symbol = RELOCATION_TYPES.get(type, f"R_AMDGPU_{type}"), self.symbols[index]
        if addend is None:  # it stands in the bits that are to be filled in, except in a branch
            bits = b"" if name == "R_AMDGPU_REL16" else section.code[offset : offset + 4]
            addend = int.from_bytes(bits, "little", signed=True)
        return Relocation(
            offset, name, symbol.section if symbol.type == "section" else symbol if index else None, addend
        )
