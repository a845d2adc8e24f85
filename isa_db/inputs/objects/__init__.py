"""Finds the AMDGPU code objects in a file: an ELF file, an offload bundle or binary, or a program with those."""

import mmap
import os
from collections.abc import Iterator

from isa_db.inputs.magic import BUNDLE_MAGIC, UNCOMPILED, is_code_object, no_gpu_code, refuse_other_file
from isa_db.inputs.objects import bundles, elf
from isa_db.inputs.objects.code_object import CodeObject, is_amdgpu
from isa_db.inputs.objects.selection import Selection, choose_functions, objects_for
from isa_db.program import elf_format
from isa_db.program.functions import Function
from isa_db.program.sections import Section

__all__ = [
    "CodeObject",
    "Function",
    "Section",
    "Selection",
    "choose_functions",
    "is_code_object",
    "objects_for",
    "open_code_objects",
    "read_code_objects",
    "refuse_other_file",
]

#: What all the compressed bundles of one input may unpack to: bytes that were sent to us, and a file of one's own.
MAX_UNPACKED = 512 << 20
MAX_UNPACKED_FILE = 64 << 30

_NOT_LINKED = "its device code is not linked yet (-fgpu-rdc or OpenMP); open the linked program"


def _embedded(host: elf.Elf) -> list[memoryview]:
    """The sections in which a HIP or OpenMP program keeps its device code."""
    if found := [it for it in host.headers if it.name.startswith((".hip_fatbin", ".llvm.offloading")) and it.size]:
        if sum(it.size for it in found) > len(host.data):
            raise elf.corrupt("its sections overlap")
        return [host.contents(it) for it in found]
    if any(it.name.startswith(BUNDLE_MAGIC.decode()) for it in host.headers):
        raise no_gpu_code(_NOT_LINKED)
    raise no_gpu_code(f"it is an ELF file for {host.machine} without a .hip_fatbin or .llvm.offloading section")


def read_code_objects(data: bytes | memoryview, max_unpacked: int = MAX_UNPACKED) -> Iterator[CodeObject]:
    """Each code object, in the order of the file; there is at least one. Raises RequestError for a bad file.

    Nothing is copied, and a compressed bundle stays in memory only while one of its code objects does.
    """
    view = memoryview(data)
    if not is_code_object(head := bytes(view[: len(BUNDLE_MAGIC)])):
        refuse_other_file(head)
        if head.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise no_gpu_code("it is text in UTF-16; save it as UTF-8")
        raise no_gpu_code("it is neither an ELF file nor a clang offload bundle or binary" if view else "it is empty")
    if is_amdgpu(view):
        yield CodeObject(view)
        return
    found, cause = False, "its bundles have no entry for an AMD GPU"
    host, reader = elf.Elf(view) if view[:4] == elf_format.MAGIC else None, bundles.BundleReader(max_unpacked)
    for name, contents in (entry for held in (_embedded(host) if host else [view]) for entry in reader.entries(held)):
        if is_amdgpu(contents):
            found = True
            yield CodeObject(contents, name)
        elif language := UNCOMPILED.get(bytes(contents[:4])):
            is_unlinked = host and host.is_relocatable
            cause = _NOT_LINKED if is_unlinked else f"its bundles hold {language}, which has yet to be compiled"
        elif contents and "-amdgcn-" in name:
            raise elf.corrupt(f"bundle entry {name[:80]!r} is not an AMDGPU ELF file")
    if not found:
        raise no_gpu_code(cause)


def open_code_objects(path: str | os.PathLike[str]) -> Iterator[CodeObject]:
    """`read_code_objects` of a regular file, which is mapped, not read. Raises OSError if it cannot be opened."""
    with open(path, "rb") as file:
        empty = os.fstat(file.fileno()).st_size == 0  # which cannot be mapped
        data = b"" if empty else memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    return read_code_objects(data, MAX_UNPACKED_FILE)
