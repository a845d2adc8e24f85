"""The table of all directives. A new one is a function that takes a Directive, and a row here or in its module."""

from typing import TYPE_CHECKING

from isa_db.asm.declared import declared_target
from isa_db.asm.directives.base import Directive, Handler, handlers
from isa_db.asm.directives.blocks import BLOCK_DIRECTIVES
from isa_db.asm.directives.conditionals import CONDITIONAL_DIRECTIVES
from isa_db.asm.directives.control import CONTROL_DIRECTIVES, call
from isa_db.asm.directives.data import DATA_DIRECTIVES
from isa_db.asm.directives.declarations import SYMBOL_DIRECTIVES, assignment
from isa_db.asm.directives.switching import SECTION_DIRECTIVES
from isa_db.asm.statements import Statement
from isa_db.codec.refusal import Refusal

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


def _check_target(directive: Directive) -> None:
    if wanted := directive.assembly.options.target_id:
        start, written = directive.tokens.start, directive.quoted()
        if declared_target(directive.statement.text) != str(wanted):
            message = f".amdgcn_target directive's target id {written} does not match the specified target id {wanted}"
            raise Refusal("declared-target", message, (start, directive.tokens.end))


DIRECTIVES: dict[str, Handler] = {
    **DATA_DIRECTIVES,
    **SECTION_DIRECTIVES,
    **SYMBOL_DIRECTIVES,
    **BLOCK_DIRECTIVES,
    ".amdgcn_target": _check_target,
    **handlers("file line loc loc_label ident addrsig addrsig_sym no_dead_strip symver cg_profile", _ignore),
    **handlers("amdhsa_code_object_version hsa_code_object_version hsa_code_object_isa", _ignore),
    **handlers("amd_amdgpu_isa amd_amdgpu_pal_metadata", _ignore),
}
#: These only steer the reading, so no sink hears of them.
_STEERING = CONDITIONAL_DIRECTIVES | CONTROL_DIRECTIVES


def handle(assembly: "Assembly", statement: Statement) -> bool:
    """True if the directive is part of the program that comes out."""
    directive = Directive(assembly, statement, assembly.reporter.location)
    if statement.kind == "assignment":
        assignment(directive)
    elif statement.name in _STEERING:
        _STEERING[statement.name](directive)
        return False
    elif statement.name in DATA_DIRECTIVES and assembly.layout.section.name.startswith(".debug"):
        assembly.reporter.note("section-left-out", "debug information is not read")
    else:
        DIRECTIVES.get(statement.name, _unknown)(directive)
    return True


def call_macro(assembly: "Assembly", statement: Statement) -> None:
    call(assembly.expander.macros[statement.name], Directive(assembly, statement, assembly.reporter.location))
