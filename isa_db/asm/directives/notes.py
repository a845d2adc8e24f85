"""Directives that tell a loader or a driver about the program: its target, its version, and the notes of metadata."""

import re
import struct
from itertools import chain, islice
from typing import TYPE_CHECKING

from isa_db.asm.declared import declared_target
from isa_db.asm.directives.base import Directive, Handler, handlers
from isa_db.asm.directives.blocks import MOST_MISTAKES, read_block, report, require_system
from isa_db.asm.directives.switching import section_named
from isa_db.asm.target_id import TargetId
from isa_db.codec.refusal import Refusal
from isa_db.program.elf_format import CODE_OBJECT_VERSIONS, ISA_NAME_NOTE, METADATA_NOTE, PAL_REGISTERS_NOTE, note_bytes

if TYPE_CHECKING:
    from isa_db.asm.assembly import Assembly
    from isa_db.asm.metadata_yaml import YamlNode

#: PAL's note comes after all others.
_LAST_SUBSECTION = 2**31
_DWORD = 0xFFFFFFFF


def _target(directive: Directive) -> None:
    """Unless a target ID was asked for, the program's own decides what descriptors reserve."""
    assembly, start, written = directive.assembly, directive.tokens.start, directive.quoted()
    declared = declared_target(directive.statement.text) or written
    if wanted := assembly.options.target_id:
        if declared != str(wanted):
            message = f"{directive.name}: the target id {written} does not match the specified target id {wanted}"
            raise Refusal("declared-target", message, (start, directive.tokens.end))
    elif (own := TargetId.parse(declared)).processor == assembly.settings.target:
        assembly.target_id = own


def _version(directive: Directive) -> None:
    require_system(directive, "amdhsa")
    start, version = directive.tokens.start, directive.number("code object version", 0, _DWORD)
    if directive.assembly.options.for_linker and version not in CODE_OBJECT_VERSIONS:
        message = f"code object version {version} cannot be written: expected 4, 5 or 6"
        raise Refusal("value-range", message, (start, directive.tokens.end))
    directive.assembly.code_object_version = version


def _version_2(directive: Directive) -> None:
    """Old programs can still be read for their code."""
    if directive.name == ".amd_amdgpu_hsa_metadata":
        read_block(directive)
    message = f"{directive.name} is for code object version 2, which LLVM no longer writes"
    if directive.assembly.options.for_linker:
        raise directive.refusal("unsupported-directive", message, "Use .amdhsa_kernel and .amdgpu_metadata.")
    directive.assembly.reporter.note("section-left-out", "the notes of code object version 2 are not checked")


def _add_note(assembly: "Assembly", note: bytes | None) -> None:
    """None keeps the place of PAL's note, which later lines may change."""
    layout, target_id = assembly.layout, assembly.target_id
    outer, section = (layout.current, layout.previous), section_named(layout, ".note")
    section.alignment = max(section.alignment, 4)
    if not target_id or target_id.system == "amdhsa":
        section.flags = section.flags or "a"
    if note is None:
        layout.switch(section, _LAST_SUBSECTION)
        layout.emit_tail(lambda _: assembly.pal_note or _registers_note(assembly.pal_registers), only_grows=False)
    else:
        layout.switch(section)
        layout.emit(note)
    layout.resume(*outer)


def _isa_name(directive: Directive) -> None:
    require_system(directive, "mesa3d", "amdpal", "unknown", "")
    _target(directive)
    _add_note(directive.assembly, note_bytes(ISA_NAME_NOTE, directive.rest.strip('"').encode(errors="replace")))


def _metadata(directive: Directive) -> None:
    from isa_db.asm.metadata_schema import hsa_mistakes
    from isa_db.asm.metadata_yaml import MetadataError, packed, read_yaml

    assembly, lines, is_pal = directive.assembly, read_block(directive), directive.name == ".amdgpu_pal_metadata"
    if not is_pal:
        require_system(directive, "amdhsa")
    try:
        root = read_yaml(lines, directive.location, assembly.budget)
        if is_pal:
            _number_registers(root)
        mistakes = [] if is_pal else list(islice(hsa_mistakes(root), MOST_MISTAKES))
    except MetadataError as error:
        mistakes = [error]
    for mistake in mistakes:
        report(directive, mistake.refusal, mistake.location, mistake.replaced)
    if mistakes:
        return
    note = note_bytes(METADATA_NOTE, packed(root))
    if not (is_pal and (assembly.pal_note or assembly.pal_registers)):
        _add_note(assembly, None if is_pal else note)
    if is_pal:
        assembly.pal_note = note


def _number_registers(root: "YamlNode") -> None:
    """The first pipeline always has registers. Their keys are numbers, which a name may follow: `0x2e12 (NAME)`."""
    from isa_db.asm.metadata_yaml import YamlNode, integer

    def entries(node: YamlNode, what: str) -> dict[object, YamlNode]:
        node.value = node.value or {}
        if not isinstance(node.value, dict):
            raise node.error("metadata-value", f"{what} must be a map")
        return node.value  # type: ignore[return-value]

    def empty() -> YamlNode:
        return YamlNode({}, root.location, root.span)

    pipelines = entries(root, "PAL's metadata").setdefault("amdpal.pipelines", empty())
    pipelines.value = pipelines.value or [empty()]
    if not isinstance(pipelines.value, list):
        raise pipelines.error("metadata-value", "amdpal.pipelines must be a list", "Start each item with a dash.")
    registers = entries(entries(pipelines.value[0], "a pipeline").setdefault(".registers", empty()), ".registers")
    for key in sorted(key for key in registers if isinstance(key, str)):
        entry = registers.pop(key)
        if (number := integer(re.split(r"\W", key, maxsplit=1)[0])) is None:
            message = f"unrecognized PAL metadata register key {key[:80]}"
            raise (entry.key or entry).error("metadata-key", message, "Start it with the register's number.")
        registers[number] = entry


def _pal_registers(directive: Directive) -> None:
    """PAL's older metadata: pairs of a register and bits to set in it."""
    require_system(directive, "amdpal")
    assembly = directive.assembly
    numbers = [directive.number("value", -(2**31), _DWORD) & _DWORD for _ in directive.each()]
    if len(numbers) % 2 or not numbers:
        raise directive.refusal("syntax", f"expected an even number of values in {directive.name}")
    if assembly.pal_note:
        raise directive.refusal("metadata-key", f"{directive.name} cannot add to an .amdgpu_pal_metadata block")
    if not assembly.pal_registers:
        _add_note(assembly, None)
    for register, bits in zip(numbers[::2], numbers[1::2], strict=True):
        assembly.pal_registers[register] = assembly.pal_registers.get(register, 0) | bits


def _registers_note(registers: dict[int, int]) -> bytes:
    return note_bytes(PAL_REGISTERS_NOTE, struct.pack(f"<{2 * len(registers)}I", *chain(*sorted(registers.items()))))


def _comment(directive: Directive) -> None:
    """`.ident` names the compiler, in a section of strings that starts with an empty one."""
    layout, text = directive.assembly.layout, directive.string()
    outer, section = (layout.current, layout.previous), section_named(layout, ".comment")
    section.flags, section.entry_size = "MS", 1
    layout.switch(section)
    layout.emit(b"\0" * (not layout.chunk.size) + text + b"\0")
    layout.resume(*outer)


NOTE_DIRECTIVES: dict[str, Handler] = {
    ".amdgcn_target": _target,
    ".amdhsa_code_object_version": _version,
    **handlers("hsa_code_object_version hsa_code_object_isa amd_amdgpu_hsa_metadata", _version_2),
    ".amd_amdgpu_isa": _isa_name,
    **handlers("amdgpu_metadata amdgpu_pal_metadata", _metadata),
    ".amd_amdgpu_pal_metadata": _pal_registers,
    ".ident": _comment,
}
