"""A program's kernels and other functions, found from its sections and symbols."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from isa_db.program.metadata import Metadata
from isa_db.program.sections import Relocation, Section, Symbol

#: The kernel descriptor that a symbol NAME.kd marks, and its bit ENABLE_WAVEFRONT_SIZE32.
_DESCRIPTOR_SIZE, _WAVE32_BIT = 64, 458
#: Mesa and code object version 2 put a header, amd_kernel_code_t, before a kernel's code.
_HEADER_SIZE = 256
_HEADER_CODE_OFFSET, _HEADER_LOG2_WAVE = slice(16, 24), slice(103, 104)


@dataclass(slots=True, eq=False)
class Function:
    """A kernel, another function, or, with the kind "section", a part of a section that may hold many."""

    #: As in the symbol table: mangled, and not checked for control characters.
    name: str
    section: Section = field(repr=False)
    #: Of its first instruction, in its section.
    offset: int
    size: int
    kind: Literal["kernel", "function", "section"] = "function"
    #: A kernel's own. Any other function has that of the kernels, if they agree.
    wave: int | None = None
    #: A kernel's 64-byte descriptor or 256-byte header. A PAL shader has neither.
    descriptor: bytes = field(default=b"", repr=False)
    #: How far before its first instruction its header starts.
    header_size: int = 0
    #: The functions in a part of a section.
    members: Sequence["Function"] = field(default=(), repr=False)
    file_metadata: Metadata | None = field(default=None, repr=False)

    @classmethod
    def of_bytes(
        cls,
        code: bytes | memoryview,
        name: str = "",
        address: int = 0,
        relocations: Sequence[Relocation] = (),
        descriptor: bytes = b"",
        metadata: Mapping[str, Any] | None = None,
    ) -> "Function":
        """With a descriptor, it is a kernel."""
        section = Section(".text", code, len(code), address, flags="ax", relocations=list(relocations))
        function = cls(name, section, 0, len(code), "kernel" if descriptor else "function", descriptor=descriptor)
        if metadata:
            function.file_metadata = Metadata([])
            function.file_metadata.entries = {name: dict(metadata)}
        return function

    @property
    def is_kernel(self) -> bool:
        return self.kind == "kernel"

    @property
    def address(self) -> int:
        return self.section.address + self.offset

    @property
    def code(self) -> memoryview:
        return memoryview(self.section.code)[self.offset : self.offset + self.size]

    @property
    def metadata(self) -> Mapping[str, Any]:
        """Its entry in the file's notes, with keys such as ".vgpr_count". Empty if it has none."""
        return self.file_metadata.entries.get(self.name, {}) if self.file_metadata else {}

    @property
    def symbol(self) -> Symbol:
        return Symbol(self.name, self.offset, self.section, self.size, "function")

    @property
    def labels(self) -> dict[int, str]:
        """The names of its members, by their offsets from its start."""
        return dict(sorted({it.offset - self.offset: it.name for it in reversed(self.members)}.items()))

    @property
    def relocations(self) -> list[Relocation]:
        """With offsets from its start."""
        found = self.section.relocations
        first, last = (bisect_left(found, self.offset + at, key=lambda it: it.offset) for at in (0, self.size))
        return [it._replace(offset=it.offset - self.offset) for it in found[first:last]]

    def alone(self) -> "Function":
        """A copy in a section that holds nothing else, so that offsets count from its start."""
        section = replace(
            self.section, code=self.code, size=self.size, address=self.address, relocations=self.relocations
        )
        members = [replace(it, section=section, offset=it.offset - self.offset) for it in self.members]
        return replace(self, section=section, offset=0, members=members)


def find_functions(sections: Sequence[Section], symbols: Sequence[Symbol]) -> list[Function]:
    """In the order of the file. Hand-written code often gives no type or size, so a global label counts too."""
    descriptors = {it.name.removesuffix(".kd"): it for it in symbols if it.name.endswith(".kd") and it.section}
    entries: dict[Section | None, list[Symbol]] = defaultdict(list)
    for it in symbols:
        is_entry = it.type == "notype" and (it.binding != "local" or it.name in descriptors)
        if is_entry or it.type in ("function", "kernel"):
            entries[it.section].append(it)
    metadata, functions = Metadata(sections), []
    for section in (it for it in sections if it.is_code and it.size):
        starts = [*sorted(it.value or 0 for it in entries[section]), section.size]
        for symbol in sorted(entries[section], key=lambda it: (it.value, it.name)):
            start = symbol.value or 0
            size = symbol.size or starts[bisect_right(starts, start, hi=len(starts) - 1)] - start
            functions.append(function := Function(symbol.name, section, start, size, file_metadata=metadata))
            if symbol.type == "kernel":
                _take_header(function)
            elif descriptor := descriptors.get(symbol.name):
                _take_descriptor(function, descriptor)
            elif not descriptors and symbol.name in metadata.shader_waves:
                function.kind, function.wave = "kernel", metadata.shader_waves[symbol.name]
    wave = shared_wave(functions)
    return [it if it.is_kernel else replace(it, wave=wave) for it in functions]


def shared_wave(functions: Sequence[Function]) -> int | None:
    waves = {it.wave for it in functions if it.is_kernel}
    return waves.pop() if len(waves) == 1 else None


def _take_descriptor(kernel: Function, symbol: Symbol) -> None:
    assert symbol.section
    kernel.kind, kernel.descriptor = "kernel", bytes(memoryview(symbol.section.code)[symbol.value :][:_DESCRIPTOR_SIZE])
    if len(kernel.descriptor) == _DESCRIPTOR_SIZE:
        kernel.wave = 32 if int.from_bytes(kernel.descriptor, "little") >> _WAVE32_BIT & 1 else 64


def _take_header(kernel: Function) -> None:
    kernel.kind = "kernel"
    if kernel.size >= _HEADER_SIZE:
        kernel.descriptor = header = bytes(kernel.code[:_HEADER_SIZE])
        kernel.wave = 32 if header[_HEADER_LOG2_WAVE] == b"\x05" else 64
        kernel.header_size = min(max(int.from_bytes(header[_HEADER_CODE_OFFSET], "little"), _HEADER_SIZE), kernel.size)
        kernel.offset += kernel.header_size
        kernel.size -= kernel.header_size
