"""One AMDGPU ELF file: its processor, executable sections and functions."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from isa_db.inputs.objects.elf import Elf, corrupt, part
from isa_db.program.elf_format import MAGIC
from isa_db.program.functions import Function, find_functions, shared_wave
from isa_db.program.sections import Section, Symbol
from isa_db.results import RequestError
from isa_db.store.queries.targets import elf_machines

_EM_AMDGPU = (224).to_bytes(2, "little")
#: In the ELF header: the class and the byte order, and the low byte of e_flags.
_LAYOUT, _MACHINE = slice(4, 6), 48
_LITTLE_ENDIAN_32, _LITTLE_ENDIAN_64 = b"\x01\x01", b"\x02\x01"


def is_amdgpu(data: memoryview) -> bool:
    return data[:4] == MAGIC and data[18:20] == _EM_AMDGPU


class CodeObject:
    """Holds no copy of the file. Sections and symbols are read on first use, which may raise RequestError."""

    def __init__(self, data: memoryview, bundle_entry: str | None = None) -> None:
        self.data = data
        #: Its name in an offload bundle or binary, such as "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+".
        self.bundle_entry = bundle_entry
        if data[_LAYOUT] == _LITTLE_ENDIAN_32:
            message = "the file is for an R600 GPU (TeraScale, before GCN), whose instructions are not supported"
            raise RequestError("unsupported-file", message)
        #: EF_AMDGPU_MACH.
        self.machine = part(data, 0, 64, "the ELF header")[_MACHINE]
        if data[_LAYOUT] != _LITTLE_ENDIAN_64:
            raise corrupt("an AMDGCN code object is a 64-bit little-endian ELF file, and this one is not")
        #: None if the file names none, or one newer than this release.
        self.processor: str | None = elf_machines().get(self.machine)

    @cached_property
    def _elf(self) -> Elf:
        return Elf(self.data)

    @property
    def sections(self) -> list[Section]:
        """The executable sections that are not empty."""
        return [section for section in self._elf.sections if section.is_code and section.size]

    @property
    def symbols(self) -> list[Symbol]:
        return self._elf.symbols

    @cached_property
    def functions(self) -> list[Function]:
        """Kernels and other functions, in the order of the file. Empty if the file has no symbols."""
        self._elf.attach_relocations()
        return find_functions(self._elf.sections, self.symbols)

    @property
    def kernels(self) -> list[Function]:
        return [function for function in self.functions if function.is_kernel]

    @property
    def wave(self) -> int | None:
        """The wave size of its kernels; None if it has none, or has both sizes."""
        return shared_wave(self.functions)

    def all_code(self) -> Iterator[Function]:
        """The executable sections, cut where the wave size changes, and without kernels' headers and other data."""
        members: dict[Section, list[Function]] = defaultdict(list)
        data: dict[Section | None, list[tuple[int, int]]] = defaultdict(list)
        for function in self.functions:
            members[function.section].append(function)
        for symbol in self.symbols:
            if symbol.type == "object" and symbol.size:
                data[symbol.section].append((symbol.value or 0, (symbol.value or 0) + symbol.size))
        for function in self.kernels:
            if function.header_size:
                data[function.section].append((function.offset - function.header_size, function.offset))
        for section in self.sections:
            yield from _parts(section, sorted(members[section], key=lambda it: it.offset), data[section])


def _parts(section: Section, functions: list[Function], gaps: list[tuple[int, int]]) -> Iterator[Function]:
    """`gaps` are the starts and ends of what is to be left out."""
    cuts = [(it.offset, it.offset) for before, it in pairwise(functions) if it.wave != before.wave]
    start, waiting, wave = 0, functions[::-1], functions[0].wave if functions else None
    for end, next_start in sorted([*gaps, *cuts, (section.size, section.size)]):
        if start < end:
            members = []
            while waiting and waiting[-1].offset < end:
                if (function := waiting.pop()).offset >= start:
                    members.append(function)
            wave = members[0].wave if members else wave
            yield Function(section.name, section, start, end - start, "section", wave, members=members)
        start = max(start, next_start)
