"""Finds the AMDGPU code objects in a file: an ELF file, an offload bundle, or a host binary with .hip_fatbin."""

import mmap
import os
from collections.abc import Iterable, Iterator, Sequence

from isa_db.inputs.objects import bundles, elf
from isa_db.inputs.objects.code_object import CodeObject, Function, Section, is_amdgpu
from isa_db.results import RequestError
from isa_db.targets import resolve

__all__ = [
    "CodeObject",
    "Function",
    "Section",
    "is_code_object",
    "objects_for",
    "open_code_objects",
    "read_code_objects",
    "refuse_other_file",
]

#: What all the compressed bundles of one input may unpack to: bytes that were sent to us, and a file of one's own.
MAX_UNPACKED = 512 << 20
MAX_UNPACKED_FILE = 64 << 30

_UNCOMPILED = {b"BC\xc0\xde": "LLVM bitcode", b"\xde\xc0\x17\x0b": "LLVM bitcode", b"\x03\x02\x23\x07": "SPIR-V"}
_PACKED = {
    b"!<arch>\n": "a static library; take its members out with `ar x`",
    b"\x1f\x8b\x08": "compressed with gzip; unpack it first",
    b"\xfd7zXZ\0": "compressed with xz; unpack it first",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it first",
    b"PK\x03\x04": "a zip archive; unpack it first",
    **dict.fromkeys((b"MZ\x90\0", b"MZx\0"), "a Windows program or library, and only ELF ones are read"),
}
#: Files that are taken for ones with GPU code. Read as raw code, they would decode to nonsense.
_MISTAKEN = _PACKED | {magic: f"{language}, which has yet to be compiled" for magic, language in _UNCOMPILED.items()}


def is_code_object(head: bytes) -> bool:
    """Whether a file that starts with these bytes (24 are enough) is one for `read_code_objects`."""
    # "CCOB" could start a text, but not with a small binary version number after it.
    return head.startswith((elf.MAGIC, bundles.MAGIC)) or (head[:4] == bundles.COMPRESSED_MAGIC and head[5:6] < b"\t")


def _no_code(cause: str) -> RequestError:
    return RequestError("no-gpu-code", f"the file has no AMD GPU machine code: {cause}")


def refuse_other_file(head: bytes) -> None:
    """Raises RequestError if a file that starts with these bytes is of a known kind that is not read."""
    for magic, kind in _MISTAKEN.items():
        if head.startswith(magic):
            raise _no_code(f"it is {kind}")


def _fat_binary(data: memoryview) -> memoryview:
    host = elf.Elf(data)
    for section in host.sections:
        if section.name == ".hip_fatbin" and section.size:
            return host.contents(section)
    if any(section.name.startswith((".llvm.offloading", bundles.MAGIC.decode())) for section in host.sections):
        raise _no_code("its device code is not linked yet (-fgpu-rdc or OpenMP); open the linked program")
    raise _no_code(f"it is an ELF file for {host.machine} without a .hip_fatbin section")


def read_code_objects(data: bytes | memoryview, max_unpacked: int = MAX_UNPACKED) -> Iterator[CodeObject]:
    """Each code object, in the order of the file; there is at least one. Raises RequestError for a bad file.

    Nothing is copied, and a compressed bundle stays in memory only while one of its code objects does.
    """
    view = memoryview(data)
    if not is_code_object(head := bytes(view[: len(bundles.MAGIC)])):
        refuse_other_file(head)
        if head.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise _no_code("it is text in UTF-16; save it as UTF-8")
        raise _no_code("it is neither an ELF file nor a clang offload bundle" if view else "it is empty")
    if is_amdgpu(view):
        yield CodeObject(view)
        return
    found, cause = False, "its bundles have no entry for an AMD GPU"
    for name, contents in bundles.BundleReader(max_unpacked).entries(
        _fat_binary(view) if view[:4] == elf.MAGIC else view
    ):
        if is_amdgpu(contents):
            found = True
            yield CodeObject(contents, name)
        elif language := _UNCOMPILED.get(bytes(contents[:4])):
            cause = f"its bundles hold {language}, which has yet to be compiled"
        elif contents and "-amdgcn-" in name:
            raise elf.corrupt(f"bundle entry {name[:80]!r} is not an AMDGPU ELF file")
    if not found:
        raise _no_code(cause)


def open_code_objects(path: str | os.PathLike[str]) -> Iterator[CodeObject]:
    """`read_code_objects` of a regular file, which is mapped, not read. Raises OSError if it cannot be opened."""
    with open(path, "rb") as file:
        empty = os.fstat(file.fileno()).st_size == 0  # which cannot be mapped
        data = b"" if empty else memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    return read_code_objects(data, MAX_UNPACKED_FILE)


def objects_for(code_objects: Iterable[CodeObject], targets: Sequence[str]) -> Iterator[tuple[str, CodeObject]]:
    """Those for one of `targets`, or all if there are none, each with the name of its processor.

    One whose processor is not known is taken for the first target. Raises RequestError if none is left.
    """
    wanted = [resolve(target).processor for target in targets]
    found, present = False, set()
    for code_object in code_objects:
        if not (processor := code_object.processor or next(iter(wanted), None)):
            message = f"the file's processor number {code_object.machine:#x} is not known; name a target to read it as"
            raise RequestError("unknown-target", message)
        if not wanted or resolve(processor).processor in wanted:
            found = True
            yield processor, code_object
        present.add(processor)
    if not found:
        message = f"the file has no code for {', '.join(wanted)}, only for {', '.join(sorted(present))}"
        raise RequestError("no-gpu-code", message)
