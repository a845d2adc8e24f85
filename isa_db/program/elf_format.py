"""The numbers of the ELF format that both its reader and its writer need, by the names that assembly gives them."""

import struct

MAGIC = b"\x7fELF"
SECTION_TYPES = {
    **{"progbits": 1, "symtab": 2, "strtab": 3, "rela": 4, "note": 7, "nobits": 8},
    **{"init_array": 14, "fini_array": 15, "preinit_array": 16, "group": 17},
}
SECTION_FLAGS = {
    **{"a": 0x2, "w": 0x1, "x": 0x4, "M": 0x10, "S": 0x20, "I": 0x40, "o": 0x80},
    **{"G": 0x200, "T": 0x400, "R": 0x200000, "e": 0x80000000},
}
SYMBOL_TYPES = {"notype": 0, "object": 1, "function": 2, "section": 3, "tls_object": 6, "kernel": 10}
BINDINGS = {"local": 0, "global": 1, "weak": 2, "unique": 10}
#: Section indices from the first on have special meanings. The last says that the index is kept elsewhere.
FIRST_SPECIAL_INDEX, ABSOLUTE_INDEX, EXTENDED_INDEX = 0xFF00, 0xFFF1, 0xFFFF
#: A name's offset, the binding and type, the visibility, a section's index, the value and the size.
SYMBOL = struct.Struct("<IBBHQQ")
#: An offset, the type, a symbol's index and the addend.
RELOCATION = struct.Struct("<QIIq")

#: For each version of the HSA code object that can be written, the ABI version in its header.
CODE_OBJECT_VERSIONS = {4: 2, 5: 3, 6: 4}

#: The sizes of the owner's name and of the contents, and the type.
NOTE_HEADER = struct.Struct("<III")
#: Each kind of note has an owner and a type.
METADATA_NOTE, ISA_NAME_NOTE, PAL_REGISTERS_NOTE = (b"AMDGPU\0", 32), (b"AMD\0", 11), (b"AMD\0", 12)


def note_bytes(kind: tuple[bytes, int], contents: bytes) -> bytes:
    """The name and the contents are each padded to four bytes."""
    owner, type = kind
    padded = (it + bytes(-len(it) % 4) for it in (owner, contents))
    return NOTE_HEADER.pack(len(owner), len(contents), type) + b"".join(padded)
