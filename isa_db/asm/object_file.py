"""Writes an assembled program as a relocatable ELF file."""

import struct
from dataclasses import replace

from isa_db.asm.target_id import TargetId
from isa_db.program import elf_format as elf
from isa_db.program.program import Program
from isa_db.program.sections import RELOCATION_TYPES, Relocation, Section, Symbol
from isa_db.results import RequestError
from isa_db.store.queries.targets import elf_machines

_FILE_HEADER = struct.Struct("<4s5B7xHHIQQQI6H")
_SECTION_HEADER = struct.Struct("<IIQQQQIIQQ")
_CLASS_64, _LITTLE_ENDIAN, _ELF_VERSION, _RELOCATABLE, _EM_AMDGPU = 2, 1, 1, 1, 224
_OS_ABIS = {"amdhsa": 64, "amdpal": 65, "mesa3d": 66}
#: Where the header's flags tell of each setting: in two bits for amdhsa, and in one bit for other systems.
_SETTING_SHIFTS = {"xnack": (8, 8), "sramecc": (10, 9)}
_SETTING_CODES = {None: 1, False: 2, True: 3}
#: From code object version 6, the flags hold a generic target's version. All are at their first.
_GENERIC_VERSION = 1 << 24
_VISIBILITIES = ("default", "internal", "hidden", "protected")
_SYMBOL_TYPES = elf.SYMBOL_TYPES | {"gnu_indirect_function": 10}
_COMMON_INDICES = {"lds": 0xFF00, "memory": 0xFFF2}
_COMDAT = 1
_RELOCATION_NUMBERS = {name: number for number, name in RELOCATION_TYPES.items()}
#: The tables of symbols and of names come first, so that their indices are known from the start.
_NAMES_INDEX, _SYMBOLS_INDEX = 1, 2
#: Nothing reads a section from the file in place, so a wider alignment would only add padding.
_WIDEST_FILE_ALIGNMENT = 256


def write_object(program: Program, target_id: TargetId, version: int) -> bytes:
    """The program must have been assembled `for_linker`, without an error. Its own code object version comes first."""
    if (version := program.code_object_version or version) not in elf.CODE_OBJECT_VERSIONS:
        raise RequestError("bad-parameter", f"the code object version is 4, 5 or 6, not {version}")
    return _Writer(program).file(target_id, version)


def _header_flags(target_id: TargetId, version: int) -> int:
    flags = next(number for number, name in elf_machines().items() if name == target_id.processor)
    is_hsa = target_id.system == "amdhsa"
    for name, (hsa_shift, other_shift) in _SETTING_SHIFTS.items():
        if target_id.supports(name):
            setting = getattr(target_id, name)
            flags |= _SETTING_CODES[setting] << hsa_shift if is_hsa else (setting is not False) << other_shift
    return flags | _GENERIC_VERSION * (is_hsa and version >= 6 and "generic" in target_id.processor)


class _Writer:
    def __init__(self, program: Program) -> None:
        self._names = bytearray(1)
        self._name_offsets = {"": 0}
        #: What follows the file's header.
        self._body = bytearray()
        sections = [it for it in program.sections if not it.is_debug_information]
        #: A group's section must come before its members.
        self._groups = {it.group: Section(".group", type="group", alignment=4, entry_size=4) for it in sections}
        self._groups.pop("", None)
        self._tables = {it: _table_for(it) for it in sections if it.relocations}
        self._sections = [
            Section(".strtab", type="strtab"),
            Section(".symtab", type="symtab", alignment=8, entry_size=elf.SYMBOL.size),
            *self._groups.values(),
            *sections,
            *self._tables.values(),
        ]
        if len(self._sections) >= elf.FIRST_SPECIAL_INDEX - 1:
            raise RequestError("section-limit", f"an object file holds up to {elf.FIRST_SPECIAL_INDEX - 2:,} sections")
        self._indices: dict[Section | None, int] = {it: index for index, it in enumerate(self._sections, 1)}
        self._section_named = {it.name: it for it in reversed(sections)}
        self._symbols = self._listed_symbols(program)
        #: By a symbol's name, or by the section that it stands for.
        self._symbol_indices = {key: index for index, key in enumerate(self._symbols, 1)}
        #: For a section that has them, its header's `link` and `info`.
        self._links: dict[Section, tuple[int, int]] = {}
        self._fill_symbols()
        self._fill_relocations()
        self._fill_groups(sections)

    def _listed_symbols(self, program: Program) -> dict[str | Section, Symbol]:
        """The local ones first, as ELF demands."""
        targets = [self._target(it) for section in self._tables for it in section.relocations]
        used = {it.name for it in targets if isinstance(it, Symbol)}
        symbols: dict[str | Section, Symbol] = {
            it: Symbol("", 0, it, type="section") for it in targets if isinstance(it, Section)
        }
        by_name = {it.name: it for it in program.symbols if it.value is not None or it.name not in self._section_named}
        for symbol in by_name.values():
            if symbol.name in used or symbol.name in self._groups or not symbol.is_temporary:
                symbols[symbol.name] = _completed(symbol, by_name.get(symbol.alias_of))
        for name, group in self._groups.items():
            if name not in symbols or (symbols[name].value is None and name not in used):
                symbols[name] = Symbol(name, 0, group)
        kept = (it for it in symbols.items() if not it[1].section or it[1].section in self._indices)
        return dict(sorted(kept, key=lambda it: it[1].binding != "local"))

    def _target(self, relocation: Relocation) -> Symbol | Section | None:
        """A section's name stands for its start, unless a symbol has that name."""
        target = relocation.target
        return (
            self._section_named.get(target.name, target)
            if isinstance(target, Symbol) and target.value is None
            else target
        )

    def _name(self, name: str) -> int:
        if name not in self._name_offsets:
            self._name_offsets[name] = len(self._names)
            self._names += name.encode(errors="replace") + b"\0"
        return self._name_offsets[name]

    def _fill_symbols(self) -> None:
        table = self._sections[_SYMBOLS_INDEX - 1]
        table.code = bytes(elf.SYMBOL.size) + b"".join(map(self._symbol, self._symbols.values()))
        self._links[table] = _NAMES_INDEX, 1 + sum(it.binding == "local" for it in self._symbols.values())

    def _symbol(self, symbol: Symbol) -> bytes:
        if symbol.common:
            index, value = _COMMON_INDICES[symbol.common[0]], symbol.common[1]
        else:
            index = self._indices.get(symbol.section, 0 if symbol.value is None else elf.ABSOLUTE_INDEX)
            value = symbol.value or 0
        is_thread_local = symbol.section and "T" in symbol.section.flags and symbol.type != "section"
        info = elf.BINDINGS[symbol.binding] << 4 | _SYMBOL_TYPES["tls_object" if is_thread_local else symbol.type]
        visibility = _VISIBILITIES.index(symbol.visibility)
        return elf.SYMBOL.pack(self._name(symbol.name), info, visibility, index, value % 2**64, symbol.size % 2**64)

    def _fill_relocations(self) -> None:
        for section, table in self._tables.items():
            table.code = b"".join(map(self._relocation, section.relocations))
            self._links[table] = _SYMBOLS_INDEX, self._indices[section]

    def _relocation(self, relocation: Relocation) -> bytes:
        (offset, type, _, addend), target = relocation, self._target(relocation)
        key = target.name if isinstance(target, Symbol) else target
        if key and key not in self._symbol_indices:
            raise RequestError("section-left-out", f"{relocation.expression} lies in debug information, left out here")
        index = self._symbol_indices[key] if key else 0
        return elf.RELOCATION.pack(offset % 2**64, _RELOCATION_NUMBERS[type], index, (addend + 2**63) % 2**64 - 2**63)

    def _fill_groups(self, sections: list[Section]) -> None:
        words: dict[str, list[int]] = {}
        for section in sections:
            if section.group:
                members = (self._indices[it] for it in (section, self._tables.get(section)) if it)
                words.setdefault(section.group, [_COMDAT * section.is_comdat]).extend(members)
            if linked := self._symbols.get(section.linked_to):
                self._links[section] = self._indices.get(linked.section, 0), 0
        for name, group in self._groups.items():
            group.code = struct.pack(f"<{len(words[name])}I", *words[name])
            self._links[group] = _SYMBOLS_INDEX, self._symbol_indices[name]

    def _append(self, contents: bytes | memoryview, alignment: int) -> int:
        """Gives its offset in the file."""
        self._body += bytes(-(_FILE_HEADER.size + len(self._body)) % min(alignment, _WIDEST_FILE_ALIGNMENT))
        self._body += contents
        return _FILE_HEADER.size + len(self._body) - len(contents)

    def _section_header(self, section: Section) -> bytes:
        """Also puts its contents in the file."""
        return _SECTION_HEADER.pack(
            self._name(section.name),
            elf.SECTION_TYPES.get(section.type) or int(section.type),
            sum(elf.SECTION_FLAGS[letter] for letter in section.flags),
            0,
            self._append(section.code, section.alignment),
            section.size or len(section.code),
            *self._links.get(section, (0, 0)),
            section.alignment,
            section.entry_size,
        )

    def file(self, target_id: TargetId, version: int) -> bytes:
        for section in self._sections:
            self._name(section.name)
        self._sections[_NAMES_INDEX - 1].code = bytes(self._names)
        table = self._append(bytes(_SECTION_HEADER.size) + b"".join(map(self._section_header, self._sections)), 8)
        abi_version = elf.CODE_OBJECT_VERSIONS[version] if target_id.system == "amdhsa" else 0
        header = _FILE_HEADER.pack(
            *(elf.MAGIC, _CLASS_64, _LITTLE_ENDIAN, _ELF_VERSION, _OS_ABIS.get(target_id.system, 0), abi_version),
            *(_RELOCATABLE, _EM_AMDGPU, _ELF_VERSION, 0, 0, table, _header_flags(target_id, version)),
            *(_FILE_HEADER.size, 0, 0, _SECTION_HEADER.size, len(self._sections) + 1, _NAMES_INDEX),
        )
        return header + self._body


def _completed(symbol: Symbol, original: Symbol | None) -> Symbol:
    """With what goes without saying: an alias is like its original, and a name that is never defined is global."""
    if original:
        is_own_type = symbol.type not in ("notype", "object") or original.type == "notype"
        return replace(symbol, size=symbol.size or original.size, type=symbol.type if is_own_type else original.type)
    is_undefined = symbol.value is None and not symbol.common
    return replace(symbol, binding="global") if is_undefined and symbol.binding == "local" else symbol


def _table_for(section: Section) -> Section:
    flags = "IG" if section.group else "I"
    return Section(f".rela{section.name}", type="rela", flags=flags, alignment=8, entry_size=elf.RELOCATION.size)
