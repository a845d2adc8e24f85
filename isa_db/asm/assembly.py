"""Assembles a program for one target: reads its statements, lays its sections out, and fills in the fixups."""

import re
from collections.abc import Callable, Sequence
from itertools import islice
from operator import itemgetter, length_hint
from typing import NamedTuple

from isa_db.asm.declared import declared_wave
from isa_db.asm.emitter import Emitter
from isa_db.asm.fixups import SCRATCH_SYMBOLS
from isa_db.asm.instructions import Explain, InstructionJudge, Recall
from isa_db.asm.layout import SectionLayout
from isa_db.asm.reader import Reader
from isa_db.asm.reporter import Reporter
from isa_db.asm.sinks import PlainLine, Sink
from isa_db.asm.statements import Statement, split_line, without_block_comments
from isa_db.asm.symbols import BoundExpression, SymbolTable
from isa_db.budget import Budget
from isa_db.codec.assembler import assemble
from isa_db.codec.expressions import Expression
from isa_db.codec.refusal import Refusal
from isa_db.codec.settings import Settings
from isa_db.program.program import Program

#: Plain lines are passed on in runs of so many, while they are still in the processor's cache.
_LONGEST_RUN = 1024
#: Lines that need no parsing, each perhaps with a comment: nothing; an instruction without a label; dwords in hex.
_PLAIN = re.compile(
    r"""(?:(?P<instruction>[ \t]*+(?P<mnemonic>[A-Za-z]\w*+)(?![ \t]*+[:=]|[.$])[^#;/"']*+)
              | [ \t]*+\.long[ \t]++(?P<dwords>0x[\da-fA-F]{1,8}+(?:,[ \t]*+0x[\da-fA-F]{1,8}+)*+)[ \t]*+
              | [ \t]*+)(?:;|//|\Z)""",
    re.VERBOSE | re.ASCII,
).match


class AssemblyOptions(NamedTuple):
    explain: Explain
    recall: Recall
    #: For an object file: a name that is not defined is left to the linker.
    for_linker: bool = False
    #: Is told each number of characters that has been read.
    advance: Callable[[int], object] | None = None


class _Foresight(NamedTuple):
    """What only the later lines of a program tell. If a first guess at it was wrong, the program is read again."""

    #: The wave size that the kernel descriptors agree on, or else that of each kernel.
    waves: int | dict[str, int] | None
    #: The names that get a definition.
    names: set[str]


def assemble_program(text: str, settings: Settings, options: AssemblyOptions, sink: Sink, budget: Budget) -> Program:
    """A mistake is a diagnostic on its line. Raises OverBudget."""
    text = without_block_comments(text)
    assembly = Assembly(settings, options, sink, budget, _Foresight(declared_wave(text), set(SCRATCH_SYMBOLS)))
    assembly.read(Reader.of_program(text, options.advance))
    if foresight := assembly.better_foresight():
        assembly = Assembly(settings, options, sink, budget, foresight)
        assembly.read(Reader.of_program(text, None))
    return assembly.emit.finish(assembly.settings)


class Assembly:
    """One reading of a program. Directives' handlers act on it."""

    def __init__(self, settings: Settings, options: AssemblyOptions, sink: Sink, budget: Budget, foresight: _Foresight):
        self.options, self.budget = options, budget
        self.layout = SectionLayout()
        self.symbols = SymbolTable(settings.subtarget.constants, budget)
        self.reporter = Reporter()
        self.emit = Emitter(self.layout, self.symbols, self.reporter, sink, budget, options.for_linker)
        #: By kernel, the wave size in its descriptor.
        self.kernel_waves: dict[str, int] = {}
        #: The text that is being read.
        self.reader = Reader(())
        #: The further lines that the statement's handler has taken, for sinks that print them.
        self.block: Sequence[str] = ()
        #: By a statement's text, where its last expression starts, and its tree.
        self.trees: dict[str, tuple[int, Expression]] = {}
        self._asked, self._sink, self._foresight = settings, sink, foresight
        self._judge = InstructionJudge(self.symbols, settings, budget, options.explain, options.recall, foresight.names)
        self._subtarget = settings.subtarget
        self._plain_lines: dict[str, PlainLine] = {}
        self._statements: dict[str, Statement] = {}
        self._may_have_misread = False
        sink.start()
        if isinstance(foresight.waves, int):
            self._use_wave(foresight.waves)
        self.settings = self._judge.settings

    def read(self, reader: Reader) -> None:
        """Most lines are plain, and cost one look-up here. Only the others become statements."""
        self.reader = reader
        known, learn = self._plain_lines.get, self._plain_line
        while True:
            run, line, is_code = [], None, self.layout.section.is_code
            for text in islice(reader.remaining, _LONGEST_RUN):
                if not (is_code and (plain := known(text) or learn(text))):
                    line = text
                    break
                run.append(plain)
            if run:
                self._add_plain_lines(run)
            if line is not None:
                reader.line += 1
                self._add_statement(line)
            elif len(run) < _LONGEST_RUN:
                return

    def _plain_line(self, line: str) -> PlainLine | None:
        if line in self._statements or not (found := _PLAIN(line)):
            return None
        text, _, dwords = found.groups()
        if dwords:
            code = b"".join([int(dword, 16).to_bytes(4, "little") for dword in dwords.split(",")])
            plain = self._plain_lines[line] = code, self._sink.prepare_data(dwords)
            return plain
        if not text:
            plain = self._plain_lines[line] = b"", self._sink.prepare_data("")
            return plain
        if self.symbols.constants or self._judge.look_alikes:
            if not (substituted := self._judge.without_constants(text)):
                return None
            if substituted is not text:  # the symbols may change, so it is this text that is remembered
                text = line = substituted
                if line in self._plain_lines:
                    return self._plain_lines[line]
        if self.budget.was_searched(line):  # another target has refused it
            return None
        try:
            instruction = assemble(self._subtarget, text)
        except Refusal:
            return None
        if instruction.unresolved or instruction.warnings:
            self._judge.remember(text, instruction)
            return None
        code = instruction.code
        plain = self._plain_lines[line] = code, self._sink.prepare_instruction(instruction, code)
        return plain

    def _add_plain_lines(self, run: list[PlainLine]) -> None:
        self._sink.add_lines(run, self.layout.position, self.reader, self.reader.line + 1)
        self.reader.line += len(run)
        self.layout.emit(b"".join(map(itemgetter(0), run)))

    def _add_statement(self, line: str) -> None:
        statement = self._statements.get(line) or split_line(line)
        location = self.reporter.location = self.reader.location(self.reader.line, line)
        for name, span in statement.labels:
            with self.reporter.reporting(location):
                self._add_label(name, span)
        try:
            if statement.kind == "instruction":
                self.emit.instruction(self._judge.judge(statement.text))
            elif statement.kind != "empty":
                self._statements[line] = statement
                self._add_directive(statement)
        except Refusal as refusal:
            self._sink.add_refused(self.reporter.report("error", refusal, location), self.layout.position, location)

    def _add_label(self, name: str, span: tuple[int, int]) -> None:
        self.symbols.add_label(name, span, self.layout.position)
        self._note_definition(name)
        self._sink.add_label(name)
        if isinstance(waves := self._foresight.waves, dict) and name in waves:
            self._use_wave(waves[name])

    def assign(self, name: str, span: tuple[int, int], value: BoundExpression | int, once: bool = False) -> None:
        if name not in self.symbols.constants:
            self._note_definition(name)
        self.symbols.assign(name, span, value, once)

    def _note_definition(self, name: str) -> None:
        if self._judge.note_definition(name):
            self._may_have_misread = True

    def _use_wave(self, wave: int) -> None:
        waves = self._asked.subtarget.waves
        if self._asked.wave is None and wave in waves and wave != self._judge.settings.wave:
            self._judge.settings = self._asked._replace(wave=wave)
            self._subtarget = self._judge.settings.subtarget
            self._plain_lines.clear()
            if wave != waves[0]:
                self.reporter.note("setting-chosen", f"encoded with wave{wave}, as the kernel descriptor says")

    def _add_directive(self, statement: Statement) -> None:
        from isa_db.asm.directives import handle

        self.block = ()
        handle(self, statement)
        self._sink.add_directive(statement, self.block)

    def read_until(self, is_end: Callable[[str], object]) -> list[str] | None:
        """As `Reader.read_until`. A search that fails is charged, since the next line may start another."""
        if (lines := self.reader.read_until(is_end)) is None:
            self.budget.charge(length_hint(self.reader.remaining), "lines after a block that is not closed")
        return lines

    def better_foresight(self) -> _Foresight | None:
        """None if what was assumed has held."""
        sizes = set(self.kernel_waves.values())
        waves = sizes.pop() if len(sizes) == 1 else self.kernel_waves or self._foresight.waves
        is_open = self._asked.wave is None and len(self._asked.subtarget.waves) > 1
        is_wrong = is_open and waves != (self._foresight.waves or (waves and self._asked.subtarget.wave))
        if is_wrong or self._may_have_misread or any(map(self.symbols.is_known, self._judge.missed)):
            return _Foresight(waves, self._foresight.names | self.symbols.defined_names())
        return None
