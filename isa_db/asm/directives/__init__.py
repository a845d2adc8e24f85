"""The table of all directives. A new one is a function that takes a Directive, and a row here or in its module."""

from typing import TYPE_CHECKING

from isa_db.asm.directives.base import Directive, Handler, handlers
from isa_db.asm.directives.blocks import BLOCK_DIRECTIVES
from isa_db.asm.directives.data import DATA_DIRECTIVES
from isa_db.asm.directives.declarations import SYMBOL_DIRECTIVES, assignment
from isa_db.asm.directives.switching import SECTION_DIRECTIVES
from isa_db.asm.statements import Statement

if TYPE_CHECKING:
    from isa_db.asm.assembly import Assembly


def _ignore(directive: Directive) -> None:
    pass


def _unknown(directive: Directive) -> None:
    name = directive.name
    if name.startswith(".cfi_"):
        return
    if name.startswith("#"):
        help = "Paste what the preprocessor makes of the file (clang -E)."
        raise directive.refusal("unsupported-directive", f"the C preprocessor is not run: {name}", help)
    if name.startswith((".amdhsa_", ".end_amd")):
        raise directive.refusal("unknown-directive", f"{name} is outside the block that it belongs to")
    help = "Write .short for 16 bits or .long for 32." if name in (".word", ".dword", ".half") else ""
    raise directive.refusal("unknown-directive", f"unknown directive {name}", help)


def _unsupported(directive: Directive) -> None:
    raise directive.refusal("unsupported-directive", f"{directive.name} is not supported")


DIRECTIVES: dict[str, Handler] = {
    **DATA_DIRECTIVES,
    **SECTION_DIRECTIVES,
    **SYMBOL_DIRECTIVES,
    **BLOCK_DIRECTIVES,
    **handlers("file loc loc_label ident addrsig addrsig_sym no_dead_strip symver cg_profile", _ignore),
    **handlers("amdgcn_target amdhsa_code_object_version hsa_code_object_version hsa_code_object_isa", _ignore),
    **handlers("amd_amdgpu_isa amd_amdgpu_pal_metadata", _ignore),
    **handlers("macro endm rept irp irpc endr if ifdef ifndef else elseif endif include incbin", _unsupported),
}


def handle(assembly: "Assembly", statement: Statement) -> None:
    if statement.name in DATA_DIRECTIVES and assembly.layout.section.name.startswith(".debug"):
        assembly.reporter.note("section-left-out", "debug information is not read")
    else:
        handler = assignment if statement.kind == "assignment" else DIRECTIVES.get(statement.name, _unknown)
        handler(Directive(assembly, statement, assembly.reporter.location))
