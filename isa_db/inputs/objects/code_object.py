"""One AMDGPU ELF file: its processor, executable sections and functions."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property

from isa_db.inputs.objects.elf import MAGIC, Elf, Symbol, corrupt, part
from isa_db.store.queries.targets import elf_machines

_EM_AMDGPU = (224).to_bytes(2, "little")
_NO_TYPE, _FUNCTION, _VERSION_2_KERNEL = 0, 2, 10


@dataclass(frozen=True, slots=True)
class Section:
    name: str
    address: int
    code: memoryview = field(repr=False)


@dataclass(frozen=True, slots=True)
class Function:
    #: As in the symbol table: mangled, and not checked for control characters.
    name: str
    address: int
    code: memoryview = field(repr=False)
    section: Section
    is_kernel: bool
    #: From its kernel descriptor, or else from those of the other kernels if they agree.
    wave: int | None

    @property
    def size(self) -> int:
        return len(self.code)


def is_amdgpu(data: memoryview) -> bool:
    return data[:4] == MAGIC and data[18:20] == _EM_AMDGPU


def _number(data: memoryview, offset: int, size: int, what: str) -> int:
    return int.from_bytes(part(data, offset, size, what), "little")


class CodeObject:
    """Holds no copy of the file. Sections and symbols are read on first use, which may raise RequestError."""

    def __init__(self, data: memoryview, bundle_entry: str | None = None) -> None:
        self.data = data
        #: Its name in an offload bundle, such as "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+".
        self.bundle_entry = bundle_entry
        #: EF_AMDGPU_MACH, the low byte of e_flags.
        self.machine = part(data, 0, 64, "the ELF header")[48]
        if bytes(data[4:6]) != b"\x02\x01":
            raise corrupt("an AMDGCN code object is a 64-bit little-endian ELF file, and this one is not")
        #: None if the file names none, or one newer than this release.
        self.processor: str | None = elf_machines().get(self.machine)

    @cached_property
    def _elf(self) -> Elf:
        return Elf(self.data)

    @cached_property
    def _sections_by_index(self) -> dict[int, Section]:
        headers = self._elf.sections or self._elf.executable_segments()
        sections = {
            index: Section(header.name, header.address, self._elf.contents(header))
            for index, header in enumerate(headers)
            if header.executable and header.size
        }
        if sum(len(section.code) for section in sections.values()) > len(self.data):
            raise corrupt("its executable sections overlap")
        return sections

    @property
    def sections(self) -> list[Section]:
        """The executable sections that are not empty."""
        return list(self._sections_by_index.values())

    @property
    def wave(self) -> int | None:
        """The wave size of its kernels; None if it has none, or has both sizes."""
        waves = {function.wave for function in self.functions if function.is_kernel}
        return waves.pop() if len(waves) == 1 else None

    def _offset(self, symbol: Symbol) -> int:
        """Where in its section the symbol lies."""
        section = self._elf.sections[symbol.section_index]
        offset = symbol.value if self._elf.is_relocatable else symbol.value - section.address
        if not 0 <= offset <= offset + symbol.size <= section.size:
            raise corrupt(f"symbol {symbol.name[:80]!r} lies outside its section")
        return offset

    def _described_wave(self, descriptor: Symbol) -> int:
        contents = self._elf.contents(self._elf.sections[descriptor.section_index])
        properties = _number(contents, self._offset(descriptor) + 56, 2, "a kernel descriptor")
        return 32 if properties >> 10 & 1 else 64  # ENABLE_WAVEFRONT_SIZE32

    def _function(self, symbol: Symbol, starts: list[int], descriptor: Symbol | None) -> Function:
        section = self._sections_by_index[symbol.section_index]
        start = self._offset(symbol)
        end = start + symbol.size
        if not symbol.size:  # hand-written code often leaves it out
            following = bisect_right(starts, start)
            end = starts[following] if following < len(starts) else len(section.code)
        wave = self._described_wave(descriptor) if descriptor else None
        if symbol.type == _VERSION_2_KERNEL:  # code object version 2 puts its descriptor before the code
            header = part(section.code, start, 256, "a kernel descriptor")
            wave = 32 if header[103] == 5 else 64
            start = min(end, start + int.from_bytes(header[16:24], "little"))
        return Function(symbol.name, section.address + start, section.code[start:end], section, wave is not None, wave)

    @cached_property
    def functions(self) -> list[Function]:
        """Kernels and other functions, in the order of the file. Empty if the file has no symbols."""
        symbols = list(self._elf.symbols())
        descriptors = {symbol.name.removesuffix(".kd"): symbol for symbol in symbols if symbol.name.endswith(".kd")}
        entries = [
            symbol
            for symbol in symbols
            if symbol.section_index in self._sections_by_index
            and (
                symbol.type in (_FUNCTION, _VERSION_2_KERNEL)
                or (symbol.type == _NO_TYPE and (not symbol.is_local or symbol.name in descriptors))
            )
        ]
        entries.sort(key=lambda symbol: (symbol.section_index, symbol.value, symbol.name))
        starts = defaultdict(list)
        for symbol in entries:
            starts[symbol.section_index].append(self._offset(symbol))
        found = [self._function(entry, starts[entry.section_index], descriptors.get(entry.name)) for entry in entries]
        waves = {function.wave for function in found if function.is_kernel}
        shared = waves.pop() if len(waves) == 1 else None
        return [function if function.is_kernel else replace(function, wave=shared) for function in found]

    @property
    def kernels(self) -> list[Function]:
        return [function for function in self.functions if function.is_kernel]
