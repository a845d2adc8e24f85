"""Where the assembler's statements go. The bytes, symbols and relocations are the Program's, whatever the sink."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from isa_db.asm.fixups import Fixup
from isa_db.asm.layout import Position
from isa_db.asm.reader import Reader
from isa_db.asm.statements import Statement
from isa_db.codec.instruction import Instruction
from isa_db.program.fragments import Data, Fragment, Invalid
from isa_db.results import Diagnostic, Location

#: A line that gives the same wherever it stands: its bytes, and what the sink has made of it.
PlainLine = tuple[bytes, Any]


class Sink:
    """This one keeps nothing, which is enough for an object file."""

    def start(self) -> None:
        """Called again if the program must be read again. All that came before is then void."""

    def prepare_instruction(self, instruction: Instruction, code: bytes) -> Any:
        """Called once for each distinct plain line, whose instruction it may keep. `add_lines` gets the result."""

    def prepare_data(self, written: str) -> Any:
        """The same for a plain line of dwords; or for one without a statement, which is empty here."""

    def add_lines(self, lines: list[PlainLine], position: Position, reader: Reader, first_line: int) -> None:
        """Plain lines that follow each other."""

    def add_label(self, name: str) -> None: ...

    def add_directive(self, statement: Statement, block: Sequence[str]) -> None:
        """After its handler has accepted it. `block` has the lines that belong to it."""

    def add_instruction(
        self, instruction: Instruction, fixups: Sequence[Fixup], at: Position, location: Location
    ) -> None: ...

    def add_data(
        self, start: Position, end: Position, location: Location, fixup: Fixup | None = None, text: str = ""
    ) -> None:
        """Bytes in a section of code that a directive has given."""

    def add_padding(self, nop: Instruction, at: Position, location: Location) -> None:
        """After a branch. It is there only if the layout gives the chunk a tail."""

    def add_refused(self, error: Diagnostic, at: Position, location: Location) -> None: ...

    def fragments(self) -> list[Fragment]:
        """After the layout."""
        return []


class FragmentSink(Sink):
    """Gives the Program its fragments. They are made at the end, when their offsets and bits are final."""

    def start(self) -> None:
        self._makers: list[Callable[[list[Fragment]], object]] = []

    def prepare_instruction(self, instruction: Instruction, code: bytes) -> Instruction:
        return instruction

    def add_lines(self, lines: list[PlainLine], position: Position, reader: Reader, first_line: int) -> None:
        self._makers.append(partial(_make_lines, lines, position, reader, first_line))

    def add_instruction(
        self, instruction: Instruction, fixups: Sequence[Fixup], at: Position, location: Location
    ) -> None:
        def make(fragments: list[Fragment]) -> None:
            if error := next((fixup.error for fixup in fixups if fixup.error), None):
                return fragments.append(_invalid(error, at, location))
            placed = _placed(instruction, at, location)
            if fixups:
                placed.word = int.from_bytes(_code(at, at.plus(placed.size)), "little")
                placed.unresolved = placed.unresolved if fixups[0].relocation else ()
            fragments.append(placed)

        self._makers.append(make)

    def add_data(
        self, start: Position, end: Position, location: Location, fixup: Fixup | None = None, text: str = ""
    ) -> None:
        def make(fragments: list[Fragment]) -> None:
            code, place = _code(start, end), _place(start, location)
            if not fixup:
                fragments += _dwords(code, start.offset, *place)
            else:
                fragments.append(
                    _invalid(fixup.error, start, location) if fixup.error else Data(text, code, start.offset, *place)
                )

        self._makers.append(make)

    def add_padding(self, nop: Instruction, at: Position, location: Location) -> None:
        def make(fragments: list[Fragment]) -> None:
            if at.chunk.tail_code:
                fragments.append(_placed(nop, at, location))

        self._makers.append(make)

    def add_refused(self, error: Diagnostic, at: Position, location: Location) -> None:
        self._makers.append(lambda fragments: fragments.append(_invalid(error, at, location)))

    def fragments(self) -> list[Fragment]:
        fragments: list[Fragment] = []
        for make in self._makers:
            make(fragments)
        return fragments


def _make_lines(
    lines: list[PlainLine], position: Position, reader: Reader, first_line: int, fragments: list[Fragment]
) -> None:
    offset, section = position.offset, _section_name(position)
    caller, location = reader.caller and reader.caller.chain()[-1].line, None
    for line, (code, it) in enumerate(lines, first_line):
        if caller and code:
            line, location = caller, reader.location(line)
        if it:
            if it.line is None:  # its first use needs no copy
                it.offset, it.line, it.section = offset, line, section
            else:
                it = it.placed(offset, line, section)
            if location:
                it.location = location
            fragments.append(it)
        elif code:
            fragments += _dwords(code, offset, line, section, location)
        offset += len(code)


def _place(at: Position, location: Location) -> tuple[int, str | None, Location | None]:
    """A fragment's `line`, `section` and `location`."""
    return location.chain()[-1].line, _section_name(at), location if location.caller else None


def _placed(instruction: Instruction, at: Position, location: Location) -> Instruction:
    line, section, inner = _place(at, location)
    placed = instruction.placed(at.offset, line, section)
    placed.location = inner
    return placed


def _section_name(position: Position) -> str | None:
    name = position.chunk.section.name
    return None if name == ".text" else name


def _code(start: Position, end: Position) -> bytes:
    return bytes(start.chunk.section.code[start.offset : end.offset])


def _invalid(error: Diagnostic, at: Position, location: Location) -> Invalid:
    return Invalid(error, at.offset, location.text.strip(), *_place(at, location))


def _dwords(code: bytes, offset: int, line: int, section: str | None, location: Location | None) -> Iterator[Data]:
    for start in range(0, len(code), 4):
        dword = code[start : start + 4]
        text = f".long 0x{dword[::-1].hex()}" if len(dword) == 4 else ".byte " + ", ".join(f"{it:#04x}" for it in dword)
        yield Data(text, dword, offset + start, line, section, location)
