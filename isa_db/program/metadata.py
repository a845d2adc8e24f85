"""What the notes of a code object say about its functions, for the HSA runtime or for PAL, the graphics driver."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from isa_db.program.elf_format import METADATA_NOTE, NOTE_HEADER
from isa_db.program.sections import Section
from isa_db.results import RequestError

#: Unpacked, a note takes many times its size.
_MOST_METADATA = 16 << 20
#: Before version 3, PAL's metadata is registers. For each stage: the register and bit that turn wave32 on.
_VGT_SHADER_STAGES_EN, _SPI_PS_IN_CONTROL, _COMPUTE_DISPATCH_INITIATOR = 0xA2D5, 0xA1B6, 0x2E00
_WAVE32_BITS = {
    ".hs": (_VGT_SHADER_STAGES_EN, 21),
    ".gs": (_VGT_SHADER_STAGES_EN, 22),
    ".vs": (_VGT_SHADER_STAGES_EN, 23),
    ".ps": (_SPI_PS_IN_CONTROL, 15),
    ".cs": (_COMPUTE_DISPATCH_INITIATOR, 15),
}


class Metadata:
    """Read on first use. The code does not depend on it, so whatever has another shape than expected is passed over."""

    def __init__(self, sections: Sequence[Section]) -> None:
        self._sections = sections

    @cached_property
    def entries(self) -> dict[str, dict[str, Any]]:
        """By a function's name."""
        kernels = (it for note in self._notes for it in _maps(note.get("amdhsa.kernels")))
        entries = {str(it.get(".symbol")).removesuffix(".kd"): it for it in kernels}
        for pipeline in self._pipelines:
            entries |= {name: _map(entry) for name, entry in _map(pipeline.get(".shader_functions")).items()}
            entries |= {name: entry for _, name, entry in _shaders(pipeline)}
        return entries

    @cached_property
    def shader_waves(self) -> dict[str, int | None]:
        """The wave size of each of PAL's shaders, by its name."""
        waves: dict[str, int | None] = {}
        for pipeline in self._pipelines:
            for stage, name, entry in _shaders(pipeline):
                waves[name] = None
                if entry.get(".wavefront_size") in (32, 64):
                    waves[name] = int(entry[".wavefront_size"])
                elif stage in _WAVE32_BITS and (registers := _map(pipeline.get(".registers"))):
                    register, bit = _WAVE32_BITS[stage]
                    value = registers.get(register)
                    waves[name] = 32 if isinstance(value, int) and value >> bit & 1 else 64
        return waves

    @property
    def _pipelines(self) -> list[dict[Any, Any]]:
        return [it for note in self._notes for it in _maps(note.get("amdpal.pipelines"))]

    @cached_property
    def _notes(self) -> list[dict[Any, Any]]:
        import msgpack

        notes, room = [], _MOST_METADATA
        for contents in (it for section in self._sections if section.type == "note" for it in _contents(section)):
            if (room := room - len(contents)) < 0:
                raise RequestError("metadata-limit", f"the file has more than {_MOST_METADATA >> 20} MiB of metadata")
            try:
                notes.append(_map(msgpack.unpackb(contents, strict_map_key=False)))
            except (ValueError, TypeError):  # the second for a key that is a list or a map
                continue
        return notes


def _contents(section: Section) -> Iterator[memoryview]:
    """Of each note of metadata. A note's name and contents are each padded to four bytes."""
    notes, position = memoryview(section.code), 0
    while position + NOTE_HEADER.size <= len(notes):
        name_size, size, type = NOTE_HEADER.unpack_from(notes, position)
        name_start = position + NOTE_HEADER.size
        start = name_start + name_size + -name_size % 4
        if (bytes(notes[name_start : name_start + name_size]), type) == METADATA_NOTE:
            yield notes[start : start + size]
        position = start + size + -size % 4


def _shaders(pipeline: dict[Any, Any]) -> Iterator[tuple[str, str, dict[Any, Any]]]:
    """Each stage, such as ".ps", with the name of its function and its entry."""
    for stage, value in _map(pipeline.get(".hardware_stages")).items():
        entry = _map(value)
        name = entry.get(".entry_point_symbol") or entry.get(".entry_point") or f"_amdgpu_{str(stage)[1:]}_main"
        yield stage, str(name), entry


def _map(value: object) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def _maps(value: object) -> Iterator[dict[Any, Any]]:
    return map(_map, value if isinstance(value, list) else ())
