"""The table of all directives. A new one is a function that takes a Directive, and a row here or in its module."""

from typing import TYPE_CHECKING

from isa_db.asm.directives.base import Directive, Handler, handlers
from isa_db.asm.directives.conditionals import CONDITIONAL_DIRECTIVES
from isa_db.asm.directives.control import CONTROL_DIRECTIVES, call
from isa_db.asm.directives.data import DATA_DIRECTIVES
from isa_db.asm.directives.declarations import SYMBOL_DIRECTIVES, assignment
from isa_db.asm.directives.kernel_headers import kernel_header
from isa_db.asm.directives.kernels import kernel_descriptor
from isa_db.asm.directives.notes import NOTE_DIRECTIVES
from isa_db.asm.directives.switching import SECTION_DIRECTIVES
from isa_db.asm.statements import Statement
from isa_db.text import lazy_pattern

if TYPE_CHECKING:
    from isa_db.asm.assembly import Assembly

#: A symbol, but no section or temporary label.
_NAMED = lazy_pattern(r"[a-z_$][\w.$]*+")


def _ignore(directive: Directive) -> None:
    pass


def _unknown(directive: Directive) -> None:
    name = directive.name
    if name.startswith(".cfi_"):
        return _debug_information(directive)
    if name.startswith("#"):
        help = "Paste what the preprocessor makes of the file (clang -E)."
        raise directive.refusal("unsupported-directive", f"the C preprocessor is not run: {name}", help)
    if name.startswith((".amdhsa_", ".end_amd")):
        raise directive.refusal("unknown-directive", f"{name} is outside the block that it belongs to")
    help = "Write .short for 16 bits or .long for 32." if name in (".word", ".dword", ".half") else ""
    raise directive.refusal("unknown-directive", f"unknown directive {name}", help)


def _symbol_version(directive: Directive) -> None:
    if directive.assembly.options.for_linker:
        raise directive.refusal("unsupported-directive", "versions of symbols are not written to an object file")


def _debug_information(directive: Directive) -> None:
    if directive.assembly.options.for_linker:
        directive.assembly.reporter.note("section-left-out", "debug information is left out of the object file")
        if directive.name in (".long", ".quad") and _NAMED().match(directive.rest):
            directive.expression()  # so that the symbol is listed, as by llvm-mc, even if nothing else names it
    elif directive.name in DATA_DIRECTIVES:
        directive.assembly.reporter.note("section-left-out", "debug information is not read")


DIRECTIVES: dict[str, Handler] = {
    **DATA_DIRECTIVES,
    **SECTION_DIRECTIVES,
    **SYMBOL_DIRECTIVES,
    **NOTE_DIRECTIVES,
    ".amdhsa_kernel": kernel_descriptor,
    ".amd_kernel_code_t": kernel_header,
    ".loc": _debug_information,
    **handlers("file line loc_label addrsig addrsig_sym no_dead_strip cg_profile", _ignore),
    ".symver": _symbol_version,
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
    elif statement.name in DATA_DIRECTIVES and assembly.layout.section.is_debug_information:
        _debug_information(directive)
    else:
        DIRECTIVES.get(statement.name, _unknown)(directive)
    return True


def call_macro(assembly: "Assembly", statement: Statement) -> None:
    call(assembly.expander.macros[statement.name], Directive(assembly, statement, assembly.reporter.location))
