"""What a program says of its own target, read without assembling it."""

from isa_db.asm.statements import without_block_comments
from isa_db.text import lazy_pattern, plain

_TARGET = lazy_pattern(r'^[ \t]*+\.amdgcn_target[ \t]++"([^"\n]*+)"')
#: The newer triple, which Triton writes, has a version in its first word: amdgpu9.42-amd-amdhsa-unknown-gfx942.
_VERSIONED_ARCHITECTURE = lazy_pattern(r"^amdgpu[\w.]*+(?=-)")
_WAVE32 = lazy_pattern(r"\.amdhsa_wavefront_size32[ \t]++([01])\b")


def declared_target(text: str) -> str | None:
    """The target ID in the first `.amdgcn_target`."""
    if ".amdgcn_target" not in text and ".AMDGCN_TARGET" not in text:
        return None
    found = _TARGET().search(without_block_comments(plain(text)))
    return _VERSIONED_ARCHITECTURE().sub("amdgcn", found[1]) if found else None


def declared_wave(text: str) -> int | None:
    """The wave size, if all the kernel descriptors that write it as a number agree."""
    flags = set(_WAVE32().findall(text)) if ".amdhsa_wavefront_size32" in text else ()
    return None if len(flags) != 1 else 32 if "1" in flags else 64
