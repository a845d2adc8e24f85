"""The first bytes by which files are known. They stand apart from the readers, which text has no need to import."""

from isa_db.program import elf_format
from isa_db.results import RequestError

#: Clang's offload bundles, plain and compressed, and LLVM's offload binaries.
BUNDLE_MAGIC, COMPRESSED_MAGIC, BINARY_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB", b"\x10\xff\x10\xad"
UNCOMPILED = {b"BC\xc0\xde": "LLVM bitcode", b"\xde\xc0\x17\x0b": "LLVM bitcode", b"\x03\x02\x23\x07": "SPIR-V"}
_PACKED = {
    b"!<arch>\n": "a static library; take its members out with `ar x`",
    b"\x1f\x8b\x08": "compressed with gzip; unpack it first",
    b"\xfd7zXZ\0": "compressed with xz; unpack it first",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it first",
    b"PK\x03\x04": "a zip archive; unpack it first",
    **dict.fromkeys((b"MZ\x90\0", b"MZx\0"), "a Windows program or library, and only ELF ones are read"),
}
#: Files that are taken for ones with GPU code. Read as raw code, they would decode to nonsense.
_MISTAKEN = _PACKED | {magic: f"{language}, which has yet to be compiled" for magic, language in UNCOMPILED.items()}


def is_code_object(head: bytes) -> bool:
    """Whether a file that starts with these bytes (24 are enough) is one for `read_code_objects`."""
    # "CCOB" could start a text, but not with a small binary version number after it.
    return head.startswith((elf_format.MAGIC, BUNDLE_MAGIC, BINARY_MAGIC)) or (
        head[:4] == COMPRESSED_MAGIC and head[5:6] < b"\t"
    )


def no_gpu_code(cause: str) -> RequestError:
    return RequestError("no-gpu-code", f"the file has no AMD GPU machine code: {cause}")


def refuse_other_file(head: bytes) -> None:
    """Raises RequestError if a file that starts with these bytes is of a known kind that is not read."""
    for magic, kind in _MISTAKEN.items():
        if head.startswith(magic):
            raise no_gpu_code(f"it is {kind}")
