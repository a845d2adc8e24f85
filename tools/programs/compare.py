"""Compares what `encode` and `mc` make of a program with llvm-mc's object file."""

import io
import subprocess
from collections.abc import Mapping
from typing import Any

from elftools.elf.elffile import ELFFile

import isa_db

_SECTIONS = (".text", ".rodata", ".data")
_RELOCATION_TYPES = {
    number: f"R_AMDGPU_{name}"
    for number, name in enumerate(
        "NONE ABS32_LO ABS32_HI ABS64 REL32 REL64 ABS32 GOTPCREL GOTPCREL32_LO GOTPCREL32_HI REL32_LO REL32_HI - "  # noqa: SIM905
        "RELATIVE64 REL16".split()
    )
}

#: By section: its bytes, and the offset, type, target and addend of each relocation.
Contents = Mapping[str, tuple[bytes, list[tuple[int, str, str, int]]]]


def llvm_contents(source: str, target: str, *flags: str) -> Contents | str:
    """Or else llvm-mc's errors."""
    command = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={target}", "-filetype=obj", "-o", "-", *flags]
    run = subprocess.run(command, input=source.encode(), capture_output=True, timeout=20)
    if run.returncode:
        return run.stderr.decode(errors="replace")
    elf: Any = ELFFile(io.BytesIO(run.stdout))
    contents = {}

    def target_name(index: int) -> str:
        symbol = elf.get_section_by_name(".symtab").get_symbol(index)
        return str(
            elf.get_section(symbol["st_shndx"]).name if symbol["st_info"]["type"] == "STT_SECTION" else symbol.name
        )

    for name in _SECTIONS:
        if (section := elf.get_section_by_name(name)) and section.data():
            table = elf.get_section_by_name(f".rela{name}")
            rows = table.iter_relocations() if table else ()
            relocations = [
                (it["r_offset"], _RELOCATION_TYPES[it["r_info_type"]], target_name(it["r_info_sym"]), it["r_addend"])
                for it in rows
            ]
            contents[name] = section.data(), sorted(relocations)
    return contents


def our_contents(program: isa_db.Program) -> Contents:
    return {
        section.name: (
            bytes(section.code),
            sorted((it.offset, it.type, it.target.name if it.target else "", it.addend) for it in section.relocations),
        )
        for section in program.sections
        if section.name in _SECTIONS and section.size
    }


def difference(source: str, target: str, expected: Contents) -> str | None:
    """The first way in which gfxlens differs on a program that llvm-mc accepts."""
    [result] = isa_db.encode(source, [target])
    if errors := [it for it in result.diagnostics if it.severity == "error"]:
        return f"encode refuses line {errors[0].line}: {errors[0].message}"
    if (ours := our_contents(result.program)) != expected:
        return f"encode differs in {[name for name in _SECTIONS if ours.get(name) != expected.get(name)]}"
    listed = sorted((it for it in result.instructions if not it.section), key=lambda it: it.offset)
    if b"".join(it.code for it in listed) != expected[".text"][0]:
        return "encode's instructions do not add up to .text"
    sink, subtarget = isa_db.TextSink(show_encoding=True), result.program.settings.subtarget
    settings = isa_db.Settings(target, subtarget.wave, subtarget.true16)
    if our_contents(isa_db.assemble_into(sink, source, settings, isa_db.Budget())) != expected:
        return "mc lays it out differently"
    if llvm_contents(b"".join(sink.output).decode(), target) != expected:
        return "llvm-mc makes another object of mc's text"
    return None
