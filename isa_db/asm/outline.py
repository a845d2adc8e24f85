"""What must be known of a program before its lines are read one by one. Holds for every target."""

from typing import NamedTuple

from isa_db.text import blanked, lazy_pattern, plain

#: Directives that open a block of another language, with the directive that closes each.
BLOCKS = {
    ".amdhsa_kernel": ".end_amdhsa_kernel",
    ".amd_kernel_code_t": ".end_amd_kernel_code_t",
    ".amdgpu_metadata": ".end_amdgpu_metadata",
    ".amdgpu_pal_metadata": ".end_amdgpu_pal_metadata",
    ".amd_amdgpu_hsa_metadata": ".end_amd_amdgpu_hsa_metadata",
}

#: Strings and line comments are matched so as to pass over them.
_COMMENT = lazy_pattern(r'"(?:[^"\\\n]++|\\.)*+"?|(?:;|//|^[ \t]*+#).*+|(?P<block>/\*[\s\S]*?\*/)')
_BLOCK_EDGE = lazy_pattern(rf"^[ \t]*+({'|'.join([*BLOCKS, *BLOCKS.values()])})\b[ \t]*+([^\s;/]*+).*+")
_TARGET = lazy_pattern(r'^[ \t]*+\.amdgcn_target[ \t]++"([^"\n]*+)"')
#: The newer triple, which Triton writes, has a version in its first word: amdgpu9.42-amd-amdhsa-unknown-gfx942.
_VERSIONED_ARCHITECTURE = lazy_pattern(r"^amdgpu[\w.]*+(?=-)")
_WAVE = lazy_pattern(r"^[ \t]*+(?:\.amdhsa_wavefront_size32[ \t]++([01])|wavefront_size[ \t]*+=[ \t]*+([56]))\b")
_WAVES = {"0": 64, "1": 32, "5": 32, "6": 64}


class Outline(NamedTuple):
    #: Without block comments and the insides of blocks. Everything else keeps its line and column.
    text: str
    #: By the line that opens it, each block as it was written. One that is never closed is not among them.
    blocks: dict[int, str]
    #: By kernel, the wave size in its descriptor.
    waves: dict[str, int]


def declared_target(text: str) -> str | None:
    """The target ID in the first `.amdgcn_target`."""
    if ".amdgcn_target" not in text and ".AMDGCN_TARGET" not in text:
        return None
    found = _TARGET().search(_without_block_comments(plain(text)))
    return _VERSIONED_ARCHITECTURE().sub("amdgcn", found[1]) if found else None


def _without_block_comments(text: str) -> str:
    """One that is never closed stays, as a mistake on its own line."""
    if "*/" not in text:
        return text
    end = text.rindex("*/") + 2
    return _COMMENT().sub(lambda found: blanked(found) if found["block"] else found[0], text[:end]) + text[end:]


def read_outline(text: str) -> Outline:
    text = _without_block_comments(text)
    if ".end_amd" not in text and ".END_AMD" not in text:
        return Outline(text, {}, {})
    pieces, blocks, waves = [], {}, {}
    position, number, opening = 0, 1, None
    for edge in _BLOCK_EDGE().finditer(text):
        if edge[1].lower() in BLOCKS:
            opening = edge
        elif opening and BLOCKS[opening[1].lower()] == edge[1].lower():
            number += text.count("\n", position, opening.start())
            block = blocks[number] = text[opening.start() : edge.end()]
            if wave := _WAVE().search(block):
                waves[opening[2].strip('"')] = _WAVES[wave[1] or wave[2]]
            pieces += [text[position : opening.end()], "\n" * block.count("\n")]
            position, number, opening = edge.end(), number + block.count("\n"), None
    return Outline("".join(pieces) + text[position:], blocks, waves)
