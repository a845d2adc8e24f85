"""The sink that prints a program as llvm-mc does. Directives are printed as they were written."""

from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter

from isa_db.asm.fixups import Fixup
from isa_db.asm.layout import Position
from isa_db.asm.reader import Reader
from isa_db.asm.sinks import PlainLine, Sink
from isa_db.asm.statements import Statement
from isa_db.codec.instruction import Instruction
from isa_db.results import Location

#: Comments are lined up after so many columns of an instruction.
_TEXT_WIDTH = 39


class TextSink(Sink):
    def __init__(self, show_encoding: bool, escape: Callable[[str], str] = str) -> None:
        """`escape` is applied to the text that is echoed from the program."""
        self._show_encoding, self._escape = show_encoding, escape

    def start(self) -> None:
        #: Held until the end, since the program may be read again.
        self._runs: list[list[bytes]] = []

    @property
    def output(self) -> Iterator[bytes]:
        """Lines that repeat are held once until they are joined here."""
        return map(b"".join, self._runs)

    def prepare_instruction(self, instruction: Instruction, code: bytes) -> bytes:
        if not self._show_encoding:
            return f"\t{instruction.text}\n".encode()
        encoding = code.hex(",").replace(",", ",0x")
        return f"\t{instruction.text.ljust(_TEXT_WIDTH)} ; encoding: [0x{encoding}]\n".encode()

    def prepare_data(self, written: str) -> bytes:
        return f"\t.long\t{written}\n".encode() if written else b""

    def add_lines(self, lines: list[PlainLine], position: Position, reader: Reader, first_line: int) -> None:
        self._runs.append(list(map(itemgetter(1), lines)))

    def _print(self, *lines: str) -> None:
        self._runs.append([f"{self._escape(line)}\n".encode() for line in lines])

    def add_label(self, name: str) -> None:
        self._print(f"{name}:")

    def add_directive(self, statement: Statement, block: Sequence[str]) -> None:
        rest = statement.text[statement.rest :].strip()
        if statement.kind == "assignment":
            self._print(f".set {statement.name}, {rest}")
        elif statement.name in (".set", ".equ", ".equiv"):
            self._print(f".set {rest}")
        elif statement.name != ".amdgcn_target" or "amdhsa" not in rest:  # that one heads the output
            self._print(f"\t{statement.name}\t{rest}".rstrip(), *block)

    def add_instruction(
        self, instruction: Instruction, fixups: Sequence[Fixup], at: Position, location: Location
    ) -> None:
        if not (fixups and self._show_encoding):
            return self._print(self.prepare_instruction(instruction, instruction.code).decode()[:-1])
        fixup, start = fixups[0], fixups[0].position.within - at.within
        kind = (
            "fixup_si_sopp_br"
            if fixup.kind == "branch"
            else f"FK_{'PCRel' if fixup.is_relative else 'Data'}_{fixup.size}"
        )
        shown = (
            "A" if start <= index < start + fixup.size else f"{byte:#04x}"
            for index, byte in enumerate(instruction.code)
        )
        self._print(
            f"\t{instruction.text.ljust(_TEXT_WIDTH)} ; encoding: [{','.join(shown)}]",
            f"{'':{_TEXT_WIDTH}} ;   fixup A - offset: {start}, value: {fixup.expression.text}, kind: {kind}",
        )
