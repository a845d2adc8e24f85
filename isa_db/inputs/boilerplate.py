"""Lines that tools print around machine code or assembly, and that hold none of it."""

from isa_db.text import CLOSING_COMMENT, PROMPT, lazy_pattern

#: Those that the assembler would not take for a comment or a label.
HEADINGS = [
    PROMPT,
    r"[0-9a-f]{8,16} (?:<.{1,4000}>|[\w.$]++):[ \t]*+$",  # objdump's symbols
    r"[0-9a-f]++: ++R_AMDGPU_",
    r"[^\t\n;]{1,300}:[ \t]++file format \S++",
    r"(?:Disassembly|Contents|Hex dump) of section ",
    r"(?:Dump of assembler code|End of assembler dump|Address range 0x)",
    r"gfx\w++(?: to |[:,-]).*:$",  # gfxlens's own headings
    r"\[(?:Switching to|New|Thread|Inferior|Detaching|AMDGPU Wave) |0x[0-9a-f]++ in \S",  # gdb's messages
    r"--Type <RET>|Quit$|(?:0x[0-9a-f]++(?: <.*>)?:\s++)?Cannot access memory",
    # A debugger's registers
    r"(?:[vs]\d++|exec|vcc|pc|m0|ttmp\d++|status|mode|scc|trapsts)(?: {2,}+(?:0x|\{)|: (?:0x)?[0-9a-f]{8})",
]
_SHAPES = [
    *HEADINGS,
    r"(?://|;|#(?![0-9a-f]{8}\b))",
    CLOSING_COMMENT,
    r"(?![0-9a-f]++:)[\w.$@]++:[ \t]*+(?:(?:;|//).*+)?$",  # a label
    r"(?:[0-9a-f]++ )?<.+>:[ \t]*+$",
    r"(?:File: \S|Format: elf|Arch: amdgcn|AddressSize: \d|LoadName: )",  # llvm-readobj
    r"\d++\t[ \t]*+(?!(?:[0-9a-f]{2})++\b|0x|[a-z]++_\w++ [vs]).*[;{})]$",  # and its lines of source code
    r"NOTE: This section has relocations",
    r"(?:Offset(?:\(h\))?[ \t]++(?:Bytes|00 01 02)|-++(?:[ \t]++-++)*+[ \t]*+$)",  # hex editors' rulers
]
#: Matches at the start of such a line.
BOILERPLATE = rf"[ \t]*+(?:{'|'.join(_SHAPES)})"
_BOILERPLATE = lazy_pattern(BOILERPLATE)
#: A line that stands for lines left out.
ELLIPSIS = (
    r"[ \t]*+[\[(<]? ?(?:(?:\.{3} ?)?\d++ (?:more )?lines\b[a-z .]*+|\.{3,}+|(?:\. ){2}\.|snip(?:ped)?)"
    r" ?[\])>]?,?[ \t]*+$"
)
_ELLIPSIS = lazy_pattern(ELLIPSIS)


def is_boilerplate(line: str) -> bool:
    return _BOILERPLATE().match(line) is not None


def is_ellipsis(line: str) -> bool:
    return _ELLIPSIS().match(line) is not None
