"""A program on one target, as the assembler, the disassembler or a code object gives it."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from isa_db.codec.instruction import Instruction
from isa_db.codec.settings import Settings
from isa_db.program.fragments import Data, Fragment, Invalid
from isa_db.results import Diagnostic, Reading

if TYPE_CHECKING:
    from isa_db.program.functions import Function
    from isa_db.program.kernel_descriptor import DeclaredRegisters
    from isa_db.program.sections import Section, Symbol
from isa_db.text import plain


@dataclass
class Program:
    """A fragment is named by its index in `fragments`. The look-ups are made on first use, so ask once it is whole."""

    #: The target, with the wave size and true16 setting that were asked for or that the program turned out to need.
    settings: Settings
    #: In the order of the source, or else of the bytes.
    fragments: list[Fragment] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    #: How machine code was read. None for assembly.
    reading: Reading | None = None
    #: Rising offsets at which bytes are missing from a paste. No instruction or branch spans one.
    breaks: Sequence[int] = ()
    #: The text that `line` counts in.
    source: str = ""
    #: Each with its bytes and relocations. A paste and a lone instruction have none.
    sections: Sequence[Section] = field(default=(), compare=False)
    #: Labels too, in the order of their definitions.
    symbols: Sequence[Symbol] = field(default=(), compare=False)
    #: By kernel, as its directives gave them: a descriptor's bytes have them only rounded up.
    declared_registers: Mapping[str, DeclaredRegisters] = field(default_factory=dict, compare=False)
    #: In assembly, what .amdhsa_code_object_version says.
    code_object_version: int | None = field(default=None, compare=False)

    @cached_property
    def functions(self) -> list[Function]:
        """Kernels and other functions, each with its place, descriptor and metadata."""
        from isa_db.program.functions import find_functions

        return find_functions(self.sections, self.symbols)

    @property
    def has_assumed_target(self) -> bool:
        return any(it.code == "assumed-target" for it in self.diagnostics)

    @cached_property
    def pcs(self) -> list[int]:
        """The fragments at which a paste marks the program counter."""
        if self.reading:
            return [self.at_offset(offset) for offset in self.reading.pcs if offset < self.reading.size]
        return [self.at_line(it.line) for it in self.diagnostics if it.code == "pc" and it.line and self.fragments]

    @cached_property
    def lines(self) -> list[str]:
        return plain(self.source).split("\n")

    def statement_of(self, fragment: Fragment) -> str:
        """The line of assembly that gave it, which may be a macro's or an included file's."""
        return fragment.location.text if fragment.location else self.lines[(fragment.line or 0) - 1]

    def at_offset(self, offset: int) -> int:
        """The fragment that holds this byte, or the nearest."""
        return max(bisect_right(self.fragments, offset, key=lambda it: it.offset) - 1, 0)

    def at_line(self, line: int) -> int:
        """This line's first fragment, or the nearest after it."""
        return max(min(bisect_left(self.fragments, line, key=lambda it: it.line or 0), len(self.fragments) - 1), 0)

    def fragment_of(self, diagnostic: Diagnostic) -> int | None:
        """None if it is about the whole input, or about a line that gave nothing."""
        if not self.fragments:
            return None
        if self.reading:
            index = self.at_offset(diagnostic.offset or 0)
            return index if self.fragments[index].offset == diagnostic.offset else None
        index = self.at_line(diagnostic.line or 0)
        if diagnostic.expansion:  # one call gives many fragments
            return self._expanded.get((diagnostic.line, diagnostic.expansion.location[:3]))
        return index if self.fragments[index].line == diagnostic.line else None

    @cached_property
    def _expanded(self) -> dict[object, int]:
        located = reversed([(index, it.line, it.location) for index, it in enumerate(self.fragments)])
        return {(line, location[:3]): index for index, line, location in located if location}

    @cached_property
    def diagnostics_by_fragment(self) -> dict[int | None, list[Diagnostic]]:
        """As `fragment_of` sorts them."""
        found: dict[int | None, list[Diagnostic]] = {}
        for diagnostic in self.diagnostics:
            found.setdefault(self.fragment_of(diagnostic), []).append(diagnostic)
        return found

    @cached_property
    def branches(self) -> dict[int, int | None]:
        """For each branch whose destination is known, the fragment that starts there; None if none does."""
        places = {
            index: (it.section, destination)
            for index, it in enumerate(self.fragments)
            if type(it) is Instruction
            and it.form.branch
            and (destination := it.destination) is not None
            and bisect_right(self.breaks, it.offset) == bisect_right(self.breaks, destination)
        }
        offsets = {offset for _, offset in places.values()}
        starts = {
            (it.section, it.offset): at for at, it in enumerate(self.fragments) if it.offset in offsets and it.size
        }
        return {index: starts.get(place) for index, place in places.items()}

    @cached_property
    def branch_destinations(self) -> set[int | None]:
        return set(self.branches.values())


class Result:
    """One target's answer: a view of its program, without the fragments that are only an error."""

    __slots__ = ("diagnostics", "instructions", "program", "reading", "target")

    def __init__(self, program: Program) -> None:
        self.program = program
        self.target = program.settings.target
        self.instructions: list[Instruction | Data] = [it for it in program.fragments if not isinstance(it, Invalid)]
        self.diagnostics = program.diagnostics
        #: Only when decoding.
        self.reading = program.reading

    @classmethod
    def without_code(cls, target: str, diagnostics: list[Diagnostic]) -> Result:
        return cls(Program(Settings(target, None, None), [], diagnostics))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.program == other.program

    def __repr__(self) -> str:
        return f"Result(target={self.target!r}, instructions={self.instructions}, diagnostics={self.diagnostics})"
