"""Lines that tools print around machine code and that hold none of it."""

from isa_db.text import PROMPT, lazy_pattern

_SHAPES = [
    PROMPT,
    r"(?://|;|#(?![0-9a-f]{8}\b))",
    r"/\*(?:(?!\*/).)*+\*/[ \t]*+$",
    r"(?![0-9a-f]++:)[\w.$@]++:[ \t]*+(?:(?:;|//).*+)?$",  # a label
    r"(?:[0-9a-f]++ )?<.+>:[ \t]*+$",  # objdump's symbols
    r"[0-9a-f]{16} [\w.$]++:[ \t]*+$",
    r"[0-9a-f]++: ++R_AMDGPU_",
    r"[^\t\n]{1,300}:[ \t]++file format \S++",
    r"(?:Disassembly|Contents|Hex dump) of section ",
    r"(?:File: \S|Format: elf|Arch: amdgcn|AddressSize: \d|LoadName: )",  # llvm-readobj
    r"NOTE: This section has relocations",
    r"(?:Dump of assembler code|End of assembler dump|Address range 0x)",
    r"(?:Offset(?:\(h\))?[ \t]++(?:Bytes|00 01 02)|-++(?:[ \t]++-++)*+[ \t]*+$)",  # hex editors' rulers
]
#: Matches at the start of such a line.
BOILERPLATE = rf"[ \t]*+(?:{'|'.join(_SHAPES)})"
_BOILERPLATE = lazy_pattern(BOILERPLATE)


def is_boilerplate(line: str) -> bool:
    return _BOILERPLATE().match(line) is not None
