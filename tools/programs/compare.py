"""Compares what gfxlens makes of a program with llvm-mc's object file."""

import io
import subprocess
from collections.abc import Iterator
from typing import Any

from elftools.elf.elffile import ELFFile

import isa_db

#: What a linker and a loader see of an object file, whatever the order of its sections and symbols. Each key is a
#: part: "header", "symbol NAME", "section NAME", "bytes NAME" or "relocations NAME".
Contents = dict[str, Any]

_TABLES = ("SHT_NULL", "SHT_STRTAB", "SHT_SYMTAB", "SHT_RELA", "SHT_GROUP")
#: gfxlens does not write these.
_LEFT_OUT = (".debug", ".eh_frame", ".llvm_addrsig", ".llvm.call-graph-profile")


def llvm_object(source: str, target: str, *flags: str, system: str = "amdhsa") -> bytes | str:
    """Or else llvm-mc's errors."""
    command = ["llvm-mc-22", f"-triple=amdgcn-amd-{system}", f"-mcpu={target}", "-filetype=obj", "-o", "-", *flags]
    run = subprocess.run(command, input=source.encode(), capture_output=True, timeout=20)
    return run.stderr.decode(errors="replace") if run.returncode else run.stdout


def llvm_contents(source: str, target: str, *flags: str, system: str = "amdhsa") -> Contents | str:
    data = llvm_object(source, target, *flags, system=system)
    return data if isinstance(data, str) else contents(data)


def contents(data: bytes) -> Contents:
    """Read with pyelftools, which shares no code with the writer."""
    return dict(_parts(ELFFile(io.BytesIO(data))))


def _parts(elf: Any) -> Iterator[tuple[str, Any]]:
    yield "header", (elf["e_ident"]["EI_OSABI"], elf["e_ident"]["EI_ABIVERSION"], elf["e_type"], elf["e_flags"])
    sections = list(elf.iter_sections())
    symbols = [it for table in sections if table["sh_type"] == "SHT_SYMTAB" for it in table.iter_symbols()]
    names = {index: it.name for index, it in enumerate(sections)}
    for group in (it for it in sections if it["sh_type"] == "SHT_GROUP"):
        is_comdat, *members = memoryview(group.data()).cast("I")
        names |= {it: f"{names[it]} in {'comdat ' * is_comdat}{symbols[group['sh_info']].name}" for it in members}
    targets = [it.name or names.get(it["st_shndx"], "") for it in symbols]
    for index, it in enumerate(sections):
        if it["sh_type"] == "SHT_RELA" and not names[it["sh_info"]].startswith(_LEFT_OUT):
            rows = it.iter_relocations()
            found = ((row["r_offset"], row["r_info_type"], targets[row["r_info_sym"]], row["r_addend"]) for row in rows)
            yield f"relocations {names[it['sh_info']]}", sorted(found)
        elif it["sh_type"] not in _TABLES and not it.name.startswith(_LEFT_OUT):
            columns = ("sh_type", "sh_flags", "sh_size", "sh_addralign", "sh_entsize")
            yield f"section {names[index]}", (*(it[column] for column in columns), names[it["sh_link"]])
            yield f"bytes {names[index]}", it.data()
    for it in symbols:
        kind, place = it["st_info"], names.get(it["st_shndx"], it["st_shndx"])
        # Local numbers are the assembler's own business: llvm-mc lists its predefined ones too.
        is_seen = kind["bind"] != "STB_LOCAL" or not (place == "SHN_ABS" or it.name.startswith(".L"))
        if it.name and is_seen and kind["type"] != "STT_SECTION" and not str(place).startswith(_LEFT_OUT):
            facts = kind["bind"], kind["type"], it["st_other"]["visibility"], place, it["st_value"], it["st_size"]
            yield f"symbol {it.name}", facts


def differing_parts(ours: Contents, expected: Contents) -> list[str]:
    return [part for part in ours | expected if ours.get(part) != expected.get(part)]


def difference(source: str, target: str, expected: Contents) -> str | None:
    """The first way in which gfxlens differs on a program that llvm-mc accepts."""
    subtarget = isa_db.Settings(target, None, None).subtarget
    data, diagnostics = isa_db.assemble_object(source, target, wave=subtarget.wave, true16=subtarget.true16)
    if not data:
        return next(f"mc refuses line {it.line}: {it.message}" for it in diagnostics if it.severity == "error")
    if parts := differing_parts(contents(data), expected):
        return f"the object differs in {parts}"
    [result] = isa_db.encode(source, [target], wave=subtarget.wave)
    if errors := [it for it in result.diagnostics if it.severity == "error"]:
        return f"encode refuses line {errors[0].line}: {errors[0].message}"
    for section in (it for it in result.program.sections if it.name in (".text", ".rodata", ".data")):
        if not section.group and section.code != expected[f"bytes {section.name}"]:
            return f"encode differs in {section.name}"
    listed = sorted((it for it in result.instructions if not it.section), key=lambda it: it.offset)
    if b"".join(it.code for it in listed) != expected["bytes .text"]:
        return "encode's instructions do not add up to .text"
    sink = isa_db.TextSink(show_encoding=True)
    isa_db.assemble_into(sink, source, isa_db.Settings(target, subtarget.wave, subtarget.true16), isa_db.Budget())
    if llvm_contents(b"".join(sink.output).decode(), target) != expected:
        return "llvm-mc makes another object of mc's text"
    return None
