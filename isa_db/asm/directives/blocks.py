"""Kernel descriptors and metadata: blocks of lines in a language of their own."""

from isa_db.asm.directives.base import Directive, Handler, handlers
from isa_db.asm.statements import split_line
from isa_db.codec.refusal import Refusal
from isa_db.results import Location

_DESCRIPTOR_SIZES = {".amdhsa_kernel": 64, ".amd_kernel_code_t": 256}


def read_block(directive: Directive) -> list[Location]:
    """The lines between `.name` and `.end_name`."""
    assembly, end = directive.assembly, f".end_{directive.name[1:]}"
    lines = assembly.read_until(lambda line: line.lower().lstrip().startswith(end))
    if lines is None:
        raise directive.refusal("syntax", f"{directive.name} has no {end}")
    assembly.block = lines
    return [
        assembly.reader.location(number, text) for number, text in enumerate(lines[:-1], directive.location.line + 1)
    ]


def _descriptor(directive: Directive) -> None:
    assembly = directive.assembly
    for location in read_block(directive):
        if "wavefront_size" in location.text:
            with assembly.reporter.reporting(location):
                _note_wave(Directive(assembly, split_line(location.text), location), directive.rest.strip('"'))
    size = _DESCRIPTOR_SIZES[directive.name]
    assembly.layout.emit(bytes(size))
    if assembly.layout.section.is_code:
        message = f"the {size} bytes of this descriptor count in the offsets, but are not worked out"
        assembly.reporter.report("warning", Refusal("descriptor-left-out", message, directive.statement.span))


def _note_wave(field: Directive, kernel: str) -> None:
    if field.name == ".amdhsa_wavefront_size32":
        field.assembly.kernel_waves[kernel] = 32 if field.number("value", 0, 1) else 64
    elif field.name == "wavefront_size":
        field.assembly.kernel_waves[kernel] = 1 << field.number("value", 0, 6)


def _metadata(directive: Directive) -> None:
    read_block(directive)


BLOCK_DIRECTIVES: dict[str, Handler] = {
    **dict.fromkeys(_DESCRIPTOR_SIZES, _descriptor),
    **handlers("amdgpu_metadata amdgpu_pal_metadata amd_amdgpu_hsa_metadata", _metadata),
}
