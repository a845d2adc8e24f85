"""The places where tools write a target or a wave size: headers, flags, file names and `s_version`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from isa_db.results import RequestError
from isa_db.targets import processors, resolve
from isa_db.text import BLOCK_COMMENT

#: A log that names more is about a whole build, and says nothing of one line.
_MOST_TARGETS = 4
#: Headers and closing messages are looked for this far from each end.
_END_LENGTH = 1 << 16

_NAME = r"(gfx\d{1,2}(?:-\d)?-generic|gfx\d{2,3}[0-9a-f])(?![0-9a-z])"
#: These are searched for in lower case. Each has the name in its one group.
_FAILED_BUILD = (rf"when compiling for {_NAME}",)
_PROCESSORS = (
    rf"amdgcn-\w++-\w++-\w*+-{_NAME}",
    r"-(?:mcpu|march|offload-arch|amdgpu-target)=([a-z]\w++(?:-(?:\d-)?generic)?)",
    rf'(?:ef_amdgpu_mach_amdgcn_|flags: ++0x[0-9a-f]++, |"target-cpu"=")(?:{_NAME})',
    rf"{_NAME}[^\s/]{{0,200}}:[ \t]++file format ",
    rf"(?m)^[ \t]*+{_NAME}(?::[a-z]++[+-])*+(?:, [^\n]{{1,2000}})?:$",  # gfxlens's own headings
    r"(?m)^[ \t]*+\.gpu[ \t]++(\w++)",  # CLRX
    r"\.hsa_code_object_isa[ \t]++(\d++, *+\d, *+\d)\b",
    r"_isa(\d{3,4}|90a)_",  # Tensile's kernel names
)
_FAMILIES = (r"\basic\( *+(\w++) *+\)", r"uc_version_(gfx1\d)\b")
_WAVES = (
    r"uc_version_w(32|64)_bit",
    r"\bwave_size\( *+(32|64) *+\)",
    r"(?:\+|-m)wavefrontsize(32|64)\b",
    r"(?m)^[ \t]*+gfx[\w:+-]++, wave(32|64)\b",
)
#: The assembler reads these itself, for each kernel.
_DESCRIPTOR_WAVES = (r"\.wavefront_size: ++(32|64)\b", r"\.amdhsa_wavefront_size32[ \t]++([01])\b")
_WAVE_SIZES = {"32": 32, "64": 64, "1": 32, "0": 64}
_KEYWORDS = ("gfx", "mcpu=", "arch=", "asic(", "wave", "uc_version", ".gpu", "_isa")
_COMMENT = re.compile(rf"(?m)(?:;|//|^[ \t]*+#).*+|{BLOCK_COMMENT}")


class TargetClue(NamedTuple):
    #: As the input has it.
    quote: str
    #: The processors named; for a family, the one that stands for it.
    named: tuple[str, ...]
    #: Every processor of the family. Empty if processors were named.
    family: tuple[str, ...] = ()


class WaveClue(NamedTuple):
    quote: str
    wave: int


class Clues(NamedTuple):
    target: TargetClue | None = None
    wave: WaveClue | None = None


NO_CLUES = Clues()


def find_clues(text: str, in_comments: bool = True, in_descriptors: bool = True) -> Clues:
    """Clues that disagree with each other count as none."""
    if len(text) > 2 * _END_LENGTH:
        text = text[:_END_LENGTH].rpartition("\n")[0] + "\n" + text[-_END_LENGTH:].partition("\n")[2]
    if not any(map(text.lower().__contains__, _KEYWORDS)):
        return NO_CLUES
    text = (text if in_comments else _COMMENT.sub("", text)).encode("ascii", "replace").decode()
    waves = {_WAVE_SIZES[it]: quote for it, quote in _found(_WAVES + _DESCRIPTOR_WAVES * in_descriptors, text)}
    wave = next((WaveClue(quote, size) for size, quote in waves.items() if len(waves) == 1), None)
    return Clues(_processor_clue(text) or _family_clue(text), wave)


def _found(patterns: tuple[str, ...], text: str) -> Iterator[tuple[str, str]]:
    """Each match's group in lower case, and the match as it was written."""
    lowered = text.lower()
    for pattern in patterns:
        for match in re.finditer(pattern, lowered):
            yield match[1], text[match.start() : match.end()].strip().replace("\t", " ")[:60]


def _resolved(patterns: tuple[str, ...], text: str) -> dict[str, str]:
    """For each processor that is named, the first words to name it."""
    named: dict[str, str] = {}
    quotes = dict(reversed(list(_found(patterns, text))))
    for name in list(reversed(quotes))[: 4 * _MOST_TARGETS]:
        try:
            named.setdefault(resolve(re.sub(r", *", "", name).replace("_", ".")).processor, quotes[name])
        except RequestError:  # the host's processor, as in -march=native
            continue
    return named


def _processor_clue(text: str) -> TargetClue | None:
    named = _resolved(_FAILED_BUILD, text) or _resolved(_PROCESSORS, text)
    if not 0 < len(named) <= _MOST_TARGETS:
        return None
    return TargetClue("`, `".join(named.values()), tuple(sorted(named, key=_names().index)))


def _family_clue(text: str) -> TargetClue | None:
    named = _resolved(_FAMILIES, text)
    if len({_major_version(name) for name in named}) != 1:
        return None
    name, quote = next(iter(named.items()))
    return TargetClue(quote, (name,), tuple(it for it in _names() if _major_version(it) == _major_version(name)))


def _names() -> list[str]:
    return [processor.name for processor in processors()]


def _major_version(processor: str) -> str:
    """`gfx9` of gfx90a and of gfx9-4-generic."""
    return processor.partition("-")[0] if "-" in processor else processor[:-2]
