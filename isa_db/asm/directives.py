"""Sections, and the directives that give no bytes."""

from dataclasses import dataclass

from isa_db.asm.statements import Statement
from isa_db.codec.refusal import Refusal
from isa_db.text import lazy_pattern


def _names(words: str) -> frozenset[str]:
    return frozenset(f".{word}" for word in words.split())


#: The names that these list may be defined in another file.
DECLARING = _names("globl global extern weak hidden protected internal local comm lcomm amdgpu_lds")
SWITCHING = _names("text data rodata bss section pushsection popsection previous")
#: The bytes that these blocks stand for. They describe a kernel, and are not worked out.
DESCRIPTOR_SIZES = {".amdhsa_kernel": 64, ".amd_kernel_code_t": 256}

_WITHOUT_EFFECT = _names(
    "type size file loc loc_label ident addrsig addrsig_sym no_dead_strip symver cg_profile amdgcn_target"
    " amdhsa_code_object_version hsa_code_object_version hsa_code_object_isa amdgpu_hsa_kernel amd_amdgpu_isa"
    " amd_amdgpu_pal_metadata"
)
_MACROS = _names("macro endm endmacro exitm purgem altmacro noaltmacro rept rep irp irpc endr")
_CONDITIONALS = _names(
    "if ifdef ifndef ifnotdef ifb ifnb ifc ifnc ifeq ifne ifeqs ifnes ifge ifgt ifle iflt else elseif endif"
)
_SECTION = lazy_pattern(r'[ \t]*+("[^"]++"|[^\s,"]++)(?:[ \t]*+,[ \t]*+("[^"]*+"|#.*+))?')


@dataclass(slots=True)
class Section:
    name: str
    #: From 1.
    number: int
    is_code: bool
    size: int = 0


class Sections:
    def __init__(self) -> None:
        self.current = self._previous = Section(".text", 1, True)
        self._named = {".text": self.current}
        self._pushed: list[tuple[Section, Section]] = []

    def switch(self, statement: Statement) -> None:
        name, flags = statement.name, ""
        if name == ".previous":
            self.current, self._previous = self._previous, self.current
            return
        if name == ".popsection":
            if not self._pushed:
                raise Refusal("syntax", ".popsection without corresponding .pushsection", statement.span)
            self.current, self._previous = self._pushed.pop()
            return
        if name.endswith("section"):
            if not (found := _SECTION().match(statement.text, statement.rest)):
                raise Refusal("syntax", f"expected the name of a section after {name}", statement.span)
            if name == ".pushsection":
                self._pushed.append((self.current, self._previous))
            name, flags = found[1].strip('"'), found[2] or ""
        elif statement.text[statement.rest :].strip() not in ("", "0"):
            raise Refusal("unsupported-directive", f"subsections of {name} are not supported", statement.span)
        section = Section(name, len(self._named) + 1, "x" in flags or f"{name}.".startswith(".text."))
        self._previous, self.current = self.current, self._named.setdefault(name, section)


def check_harmless(statement: Statement) -> None:
    """Raises Refusal for a directive that is unknown, or that would change what the other lines mean."""
    name = statement.name
    if name in _WITHOUT_EFFECT or name.startswith(".cfi_"):
        return
    expand = "Expand it with llvm-mc, and paste what that prints. The lines that it governs are read as they stand."
    if name in _MACROS:
        raise Refusal("unsupported-directive", f"macros are not supported: {name}", statement.span, help=expand)
    if name in _CONDITIONALS:
        raise Refusal("unsupported-directive", f"conditionals are not supported: {name}", statement.span, help=expand)
    if name in (".include", ".incbin"):
        raise Refusal("unsupported-directive", f"other files are not read: {name}", statement.span)
    if name.startswith("#"):
        help = "Paste what the preprocessor makes of the file (clang -E)."
        raise Refusal("unsupported-directive", f"the C preprocessor is not run: {name}", statement.span, help=help)
    if name.startswith((".amdhsa_", ".end_amd")):
        raise Refusal("unknown-directive", f"{name} is outside the block that it belongs to", statement.span)
    help = "Write .short for 16 bits or .long for 32." if name in (".word", ".dword", ".half") else ""
    raise Refusal("unknown-directive", f"unknown directive {name}", statement.span, help=help)
