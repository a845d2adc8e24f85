"""An ELF file in memory, with every offset checked before it is used.

pyelftools parses the headers. Its section objects are not used: they copy their contents, and trust their sizes.
"""

import io
import struct
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from isa_db.results import RequestError

MAGIC = b"\x7fELF"
MAX_SECTIONS = 100_000
_HEADER_SIZE = 64
_EXECUTABLE_SECTION, _EXECUTABLE_SEGMENT, _EXTENDED_INDEX = 0x4, 0x1, 0xFFFF
_SYMBOL = struct.Struct("<IBxHQQ")  # unpacked directly: a library holds hundreds of thousands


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
    executable: bool


class Symbol(NamedTuple):
    name: str
    type: int
    is_local: bool
    section_index: int
    value: int
    size: int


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
    def sections(self) -> list[SectionHeader]:
        file = self._file
        if not file["e_shoff"]:
            return []

        def headers(count: int) -> list[Any]:
            return self._table(file.structs.Elf_Shdr, file["e_shoff"], count, file["e_shentsize"], "the section table")

        # Numbers too large for the ELF header are kept in the first section's.
        found = headers(file["e_shnum"] or headers(1)[0].sh_size)
        names_index = found[0].sh_link if found and file["e_shstrndx"] == _EXTENDED_INDEX else file["e_shstrndx"]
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
                bool(header.sh_flags & _EXECUTABLE_SECTION),
            )
            for header in found
        ]

    def executable_segments(self) -> list[SectionHeader]:
        """For a file that has been stripped of its section table."""
        file = self._file
        found = self._table(
            file.structs.Elf_Phdr, file["e_phoff"], file["e_phnum"], file["e_phentsize"], "the segment table"
        )
        return [
            SectionHeader(f"PT_LOAD#{index}", "PT_LOAD", header.p_vaddr, header.p_offset, header.p_filesz, 0, True)
            for index, header in enumerate(found)
            if header.p_type == "PT_LOAD" and header.p_flags & _EXECUTABLE_SEGMENT
        ]

    def contents(self, section: SectionHeader) -> memoryview:
        return part(self.data, section.offset, section.size, f"section {section.name[:40]!r}")

    def _first(self, *types: str) -> SectionHeader | None:
        return next((section for type in types for section in self.sections if section.type == type), None)

    def symbols(self) -> Iterator[Symbol]:
        """Those defined in a section. The file must be 64-bit and little-endian."""
        table = self._first("SHT_SYMTAB", "SHT_DYNSYM")
        if table is None:
            return
        if table.size % _SYMBOL.size or table.link >= len(self.sections):
            raise corrupt("its symbol table has an impossible size or no names")
        names = _Names(self.contents(self.sections[table.link]))
        extension = self._first("SHT_SYMTAB_SHNDX")
        for number, (name, info, index, value, size) in enumerate(_SYMBOL.iter_unpack(self.contents(table))):
            if index == _EXTENDED_INDEX and extension:
                index = int.from_bytes(part(self.contents(extension), 4 * number, 4, "a section index"), "little")
            elif index >= 0xFF00:  # absolute, common and the like
                continue
            if index >= len(self.sections):
                raise corrupt(f"a symbol lies in section {index}, which does not exist")
            if index:
                yield Symbol(names.at(name), info & 0xF, info >> 4 == 0, index, value, size)
