"""Directives that define a symbol, or say something of it to the linker."""

from functools import partial

from isa_db.asm.directives.base import Directive, Handler, handlers
from isa_db.asm.directives.data import origin
from isa_db.asm.directives.switching import section_named
from isa_db.asm.fixups import relocation_to
from isa_db.asm.layout import Position
from isa_db.asm.statements import NAME
from isa_db.asm.symbols import Address
from isa_db.codec.refusal import Refusal
from isa_db.program.sections import RELOCATION_TYPES
from isa_db.text import lazy_pattern

_ASSIGNED = lazy_pattern(rf'\s*+({NAME}|"[^"]++")\s*+,')
_TYPES = {
    **{name: name for name in ("function", "object", "notype", "tls_object", "gnu_indirect_function")},
    **{"STT_FUNC": "function", "STT_OBJECT": "object", "STT_NOTYPE": "notype", "STT_TLS": "tls_object"},
    **dict.fromkeys(("common", "STT_COMMON", "gnu_unique_object"), "object"),
}
_BFD_TYPES = {"BFD_RELOC_NONE": "R_AMDGPU_NONE", "BFD_RELOC_32": "R_AMDGPU_ABS32", "BFD_RELOC_64": "R_AMDGPU_ABS64"}
_MAX_SIZE = 1 << 40


def assignment(directive: Directive) -> None:
    """`name = value`, or `.set name, value`."""
    statement = directive.statement
    name, span, start = statement.name, statement.span, statement.rest
    if statement.kind == "directive":
        if not (found := _ASSIGNED().match(statement.text, start)):
            raise directive.refusal("syntax", f"expected a name, a comma and a value after {name}")
        name, span, start = found[1].strip('"'), found.span(1), found.end()
    if name == ".":
        directive.tokens.seek(start)
        origin(directive)
    else:
        directive.assembly.assign(name, span, directive.last_expression(start), once=statement.name == ".equiv")


def _attribute(attribute: str, value: str, directive: Directive) -> None:
    for name in [directive.symbol_name() for _ in directive.each()]:
        setattr(directive.assembly.symbols.declare(name), attribute, value)


def _extern(directive: Directive) -> None:
    for name in directive.rest.replace(",", " ").split():
        directive.assembly.symbols.declare(name)


def _type(directive: Directive) -> None:
    tokens, name = directive.tokens, directive.symbol_name()
    tokens.skip(",")
    if tokens.text in ("@", "%", "#"):
        tokens.take()
    if (word := tokens.text.strip('"')) not in _TYPES:
        raise tokens.error("expected a symbol type, such as @function or @object")
    symbol = directive.assembly.symbols.declare(name)
    symbol.type, symbol.binding = _TYPES[word], "unique" if word == "gnu_unique_object" else symbol.binding


def _kernel(directive: Directive) -> None:
    directive.assembly.symbols.declare(directive.symbol_name()).type = "kernel"
    for name in (".kernel.vgpr_count", ".kernel.sgpr_count", ".kernel.agpr_count"):
        if name in directive.assembly.predefined:
            directive.assembly.assign(name, directive.statement.span, 0)


def _size(directive: Directive) -> None:
    symbol = directive.assembly.symbols.declare(directive.symbol_name())
    directive.tokens.expect(",")
    size = directive.expression()
    directive.finish()

    def set_size() -> None:
        # A pasted part of a file may lack the labels. The size changes no byte, so only an object file needs it.
        if isinstance(size, int) or directive.assembly.options.for_linker or not symbols.why_unknown(size):
            symbol.size = directive.absolute(size, "size")

    symbols = directive.assembly.symbols
    directive.assembly.emit.after_layout(set_size)


def _common(directive: Directive) -> None:
    """`.comm name, size, log2 of alignment`. `.amdgpu_lds` gives the alignment itself, and `.lcomm` none."""
    assembly, start, name = directive.assembly, directive.tokens.start, directive.symbol_name()
    span, is_lds = (start, directive.tokens.end), directive.name == ".amdgpu_lds"
    directive.tokens.expect(",")
    size = directive.number("size", 0, _MAX_SIZE)
    given = directive.optional("alignment", *((1, 1 << 30) if is_lds else (0, 30)))
    alignment = given or 4 if is_lds else 1 << (given or 0)
    directive.finish()
    if alignment.bit_count() != 1:
        raise directive.refusal("value-range", f"alignment must be a power of 2, not {alignment}")
    if assembly.symbols.is_defined(name):
        raise Refusal("duplicate-symbol", f"symbol '{name}' is already defined", span)
    is_local = directive.name == ".lcomm" or name in assembly.symbols.made_local
    symbol = assembly.symbols.declare(name)
    symbol.type, symbol.size = "object", size
    if is_lds or not is_local:
        symbol.common = "lds" if is_lds else "memory", alignment
        symbol.binding = "global" if symbol.binding == "local" else symbol.binding
        return
    layout = assembly.layout
    outer = layout.current, layout.previous
    layout.switch(section_named(layout, ".bss"))
    layout.section.alignment = max(layout.section.alignment, alignment)
    assembly.emit.fill(lambda offset: (b"\0", -offset % alignment), layout.chunk.start is not None, is_padding=True)
    assembly.symbols.add_label(name, span, layout.position)
    assembly.emit.data(b"\0", size)
    layout.resume(*outer)


def _local(directive: Directive) -> None:
    for name in [directive.symbol_name() for _ in directive.each()]:
        directive.assembly.symbols.declare(name).binding = "local"
        directive.assembly.symbols.made_local.add(name)


def _relocation(directive: Directive) -> None:
    """`.reloc offset, type, target`."""
    assembly, tokens, place = directive.assembly, directive.tokens, directive.expression()
    tokens.expect(",")
    if (type := _BFD_TYPES.get(tokens.text, tokens.text)) not in RELOCATION_TYPES.values():
        raise tokens.error("expected the name of a relocation, such as R_AMDGPU_ABS32")
    tokens.take()
    target = directive.expression() if tokens.skip(",") else 0
    directive.finish()
    section = assembly.layout.section

    def add() -> None:
        where, what = (it if isinstance(it, int) else assembly.symbols.value(it) for it in (place, target))
        label = where.plus.value if isinstance(where, Address) and where.plus and not where.minus else None
        if not isinstance(where, int) and not isinstance(label, Position):
            raise directive.refusal("not-absolute", ".reloc offset is not relative to a section")
        if what is None or (isinstance(what, Address) and what.minus):
            raise directive.refusal("not-absolute", "expected relocatable expression: a label plus a number")
        offset = where if isinstance(where, int) else where.number + label.offset  # type: ignore[union-attr]
        address = Address(what, None) if isinstance(what, int) else what
        relocation = relocation_to(address, offset, type, assembly.emit.final_symbols, by_name=True)
        (label.chunk.section if isinstance(label, Position) else section).relocations.append(relocation)

    assembly.emit.after_layout(add)


SYMBOL_DIRECTIVES: dict[str, Handler] = {
    **handlers("set equ equiv", assignment),
    **handlers("globl global", partial(_attribute, "binding", "global")),
    ".weak": partial(_attribute, "binding", "weak"),
    ".local": _local,
    **{f".{name}": partial(_attribute, "visibility", name) for name in ("hidden", "protected", "internal")},
    ".extern": _extern,
    ".type": _type,
    ".amdgpu_hsa_kernel": _kernel,
    ".size": _size,
    ".reloc": _relocation,
    **handlers("comm common lcomm amdgpu_lds", _common),
}
