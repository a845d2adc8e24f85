"""Directives that choose the section."""

from functools import partial

from isa_db.asm.directives.base import Directive, Handler, handlers
from isa_db.asm.layout import SectionLayout
from isa_db.codec.refusal import Refusal, either
from isa_db.program.elf_format import SECTION_TYPES
from isa_db.program.sections import Section
from isa_db.text import lazy_pattern

#: The type and flags of a section with this name, or with a name that goes on after a dot.
_USUAL = {
    **dict.fromkeys((".text", ".init", ".fini"), ("progbits", "ax")),
    ".rodata": ("progbits", "a"),
    ".data": ("progbits", "aw"),
    ".bss": ("nobits", "aw"),
    ".tdata": ("progbits", "awT"),
    ".tbss": ("nobits", "awT"),
    ".note": ("note", ""),
    **{f".{name}_array": (f"{name}_array", "aw") for name in ("init", "fini", "preinit")},
}
_TYPES = ("progbits", "nobits", "note", "init_array", "fini_array", "preinit_array")
_FLAGS = "aewxoMSGTR"
#: The older way to write flags, which clang uses for AMDGPU: `#alloc, #write`.
_FLAG_WORDS = {"alloc": "a", "write": "w", "execinstr": "x", "exclude": "e", "tls": "T"}
_NAME = lazy_pattern(r'"([^"]++)"|([^\s,"]++)')
_MAX_SUBSECTION = 2**31 - 1


def section_named(layout: SectionLayout, name: str, group: str = "", unique: int = -1) -> Section:
    """A new one gets the type and flags that its name stands for."""
    if (name, group, unique) not in layout.sections:
        type, flags = (
            _USUAL.get("." + name[1:].partition(".")[0], ("progbits", "")) if name[0] == "." else ("progbits", "")
        )
        layout.sections[name, group, unique] = Section(name, type=type, flags=flags, group=group)
    return layout.sections[name, group, unique]


def _named(directive: Directive) -> None:
    """`.text`, and `.subsection`, which stays in the section."""
    layout = directive.assembly.layout
    subsection = directive.number("subsection", 0, _MAX_SUBSECTION) if directive.rest else 0
    directive.finish()
    layout.switch(
        layout.section if directive.name == ".subsection" else section_named(layout, directive.name), subsection
    )


def _flags(directive: Directive) -> str:
    tokens, start = directive.tokens, directive.tokens.start
    if tokens.text != "#":
        flags = directive.string().decode(errors="replace")
    else:
        flags = ""
        while tokens.skip("#"):
            flags += _FLAG_WORDS.get(tokens.take(), "#")
            if tokens.peek() == "#":
                tokens.expect(",")
    if not set(flags) <= set(_FLAGS):
        raise Refusal("syntax", f"unknown flag: a section's flags are among {_FLAGS}", (start, tokens.end))
    return flags


def _type(directive: Directive) -> str:
    """One that has no name stays a number, in decimal."""
    if directive.tokens.kind == "number":
        number = directive.number("section type", 0, 2**32 - 1)
        return next((name for name in _TYPES if SECTION_TYPES[name] == number), str(number))
    if directive.tokens.text.strip('"') not in _TYPES:
        raise directive.tokens.error(f"expected a section type: {either(_TYPES)}")
    return directive.tokens.take().strip('"')


def _section(push: bool, directive: Directive) -> None:
    """`.section name, "flags", @type, entry size, linked symbol, group, comdat, unique, number`."""
    tokens, layout = directive.tokens, directive.assembly.layout
    if not (found := _NAME().match(tokens.line, tokens.start)):
        raise directive.refusal("syntax", f"expected the name of a section after {directive.name}")
    tokens.seek(found.end())
    subsection = 0
    if push and tokens.text == "," and tokens.peek()[:1] not in '"#':
        subsection = directive.optional("subsection", 0, _MAX_SUBSECTION) or 0
    flags, type = _flags(directive) if tokens.skip(",") else "", ""
    if tokens.skip(","):
        tokens.skip("@") or tokens.skip("%")
        type = _type(directive)
    entry_size = directive.optional("entry size", 1, 2**32) if "M" in flags else 0
    linked_to = tokens.take().strip('"') if "o" in flags and tokens.skip(",") else ""
    group = directive.symbol_name() if "G" in flags and tokens.skip(",") else ""
    is_comdat = tokens.peek() == "comdat" and tokens.skip(",") and tokens.skip("comdat")
    has_number = tokens.peek() == "unique" and tokens.skip(",") and tokens.skip("unique")
    unique = directive.optional("unique number", 0, 2**32 - 2) if has_number else None
    directive.finish()
    count = len(layout.sections)
    section = section_named(layout, found[1] or found[2], group, -1 if unique is None else unique)
    if len(layout.sections) > count:
        section.type, section.flags = type or section.type, "".join(dict.fromkeys(section.flags + flags))
        section.entry_size, section.linked_to, section.is_comdat = entry_size or 0, linked_to, is_comdat
    elif not set(flags) <= set(section.flags):
        raise directive.refusal("syntax", f'changed section flags for {section.name}, which has "{section.flags}"')
    if push:
        layout.pushed.append((layout.current, layout.previous))
    layout.switch(section, subsection)


def _pop(directive: Directive) -> None:
    layout = directive.assembly.layout
    if not layout.pushed:
        raise directive.refusal("syntax", ".popsection without corresponding .pushsection")
    layout.resume(*layout.pushed.pop())


def _previous(directive: Directive) -> None:
    layout = directive.assembly.layout
    layout.resume(layout.previous, layout.current)


SECTION_DIRECTIVES: dict[str, Handler] = {
    **handlers("text data rodata bss tdata tbss subsection", _named),
    ".section": partial(_section, False),
    ".pushsection": partial(_section, True),
    ".popsection": _pop,
    ".previous": _previous,
}
