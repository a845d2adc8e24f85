"""Assembles a program for one target: reads its statements, lays its sections out, and fills in the fixups."""

import functools
import importlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, islice, takewhile
from operator import itemgetter, length_hint
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple, Protocol

from isa_db.asm import expander
from isa_db.asm.conditions import Conditions
from isa_db.asm.declared import declared_wave
from isa_db.asm.emitter import Emitter
from isa_db.asm.fixups import SCRATCH_SYMBOLS
from isa_db.asm.instructions import Explain, InstructionJudge, Recall
from isa_db.asm.layout import SectionLayout
from isa_db.asm.predefined import COUNTS, Predefined
from isa_db.asm.reader import Reader
from isa_db.asm.reporter import Reporter
from isa_db.asm.sinks import PlainLine, Sink
from isa_db.asm.statements import Statement, as_macro_call, split_line, without_block_comments
from isa_db.asm.symbols import BoundExpression, SymbolTable
from isa_db.asm.target_id import TargetId
from isa_db.budget import Budget
from isa_db.codec.assembler import assemble, assemble_cached
from isa_db.codec.expressions import Expression
from isa_db.codec.instruction import Instruction
from isa_db.codec.refusal import Refusal
from isa_db.codec.settings import Settings
from isa_db.codec.subtarget import Subtarget
from isa_db.program.program import Program
from isa_db.results import Location

if TYPE_CHECKING:
    from isa_db.asm.macros import Macro
    from isa_db.program.kernel_descriptor import DeclaredRegisters

#: Plain lines are passed on in runs of so many, while they are still in the processor's cache.
_LONGEST_RUN = 1024
#: Lines that need no parsing, each perhaps with a comment: nothing; an instruction without a label; dwords in hex.
_PLAIN = re.compile(
    r"""(?:(?P<instruction>[ \t]*+(?P<mnemonic>[A-Za-z]\w*+)(?![ \t]*+[:=]|[.$])[^#;/"']*+)
              | [ \t]*+\.long[ \t]++(?P<dwords>0x[\da-fA-F]{1,8}+(?:,[ \t]*+0x[\da-fA-F]{1,8}+)*+)[ \t]*+
              | [ \t]*+)(?:;|//|\Z)""",
    re.VERBOSE | re.ASCII,
).match


class Files(Protocol):
    """What `.include` and `.incbin` read. Both raise Refusal."""

    def text(self, name: str) -> str: ...

    def data(self, name: str) -> bytes: ...


class AssemblyOptions(NamedTuple):
    explain: Explain
    recall: Recall
    files: Files
    #: Defined before the first line, as by --defsym.
    symbols: Mapping[str, int]
    #: If it is given, `.amdgcn_target` must agree, and only its system's symbols are predefined.
    target_id: TargetId | None = None
    #: For an object file: a name that is not defined is left to the linker.
    for_linker: bool = False
    #: Is told each number of characters that has been read.
    advance: Callable[[int], object] | None = None
    #: The text is likely to come again with few changes, as from an editor, so its plain lines are cached.
    is_edited: bool = False


class _Foresight(NamedTuple):
    """What only the later lines of a program tell. If a first guess at it was wrong, the program is read again."""

    #: The wave size that the kernel descriptors agree on, or else that of each kernel.
    waves: int | dict[str, int] | None
    #: The names that get a definition.
    names: set[str]


def assemble_program(text: str, settings: Settings, options: AssemblyOptions, sink: Sink, budget: Budget) -> Program:
    """A mistake is a diagnostic on its line. Raises OverBudget."""
    text = without_block_comments(text)
    wave = None if settings.wave else declared_wave(text)
    assembly = Assembly(settings, options, sink, budget, _Foresight(wave, set(SCRATCH_SYMBOLS)))
    assembly.read_program(Reader.of_program(text, options.advance))
    if foresight := assembly.better_foresight():
        assembly = Assembly(settings, options, sink, budget, foresight)
        assembly.read_program(Reader.of_program(text, None))
    program = assembly.emit.finish(assembly.settings)
    program.declared_registers, program.code_object_version = assembly.declared_registers, assembly.code_object_version
    return program


def _dword(digits: str) -> bytes:
    return int(digits, 16).to_bytes(4, "little")


class _PlainLines(dict[str, PlainLine]):
    """The plain lines so far. A run of them is looked up without a loop in Python, which would add a tenth."""

    def __init__(self, learn: Callable[[str], PlainLine | None]) -> None:
        self._learn = learn
        self._other: str | None = None

    def __missing__(self, line: str) -> PlainLine | None:
        if (plain := self._learn(line)) is None:
            self._other = line
        return plain

    def take_run(self, lines: Iterator[str]) -> tuple[list[PlainLine], str | None]:
        """Those that come next, and the other line that ends them, if one does."""
        self._other = None
        return list(takewhile(bool, map(self.__getitem__, islice(lines, _LONGEST_RUN)))), self._other


@functools.cache
def _directives() -> ModuleType:
    """Many programs have none, and so are spared the import."""
    return importlib.import_module("isa_db.asm.directives")


class Assembly:
    """One reading of a program. Directives' handlers act on it."""

    def __init__(self, settings: Settings, options: AssemblyOptions, sink: Sink, budget: Budget, foresight: _Foresight):
        self.options, self.budget = options, budget
        self.layout = SectionLayout()
        self.predefined = Predefined(
            settings.subtarget, options.target_id.system == "amdhsa" if options.target_id else None
        )
        self.symbols = SymbolTable(self.predefined, budget)
        self.reporter = Reporter()
        self.emit = Emitter(self.layout, self.symbols, self.reporter, sink, budget, options.for_linker)
        self.conditions = Conditions()
        self.expander = expander.Expander(self._read, self.conditions, self.reporter, budget)
        #: By kernel, the wave size in its descriptor.
        self.kernel_waves: dict[str, int] = {}
        #: By kernel, the registers that its descriptor asks for. Filled after the layout.
        self.declared_registers: dict[str, DeclaredRegisters] = {}
        #: The one that was asked for, or else the program's own.
        self.target_id = options.target_id
        self.code_object_version: int | None = None
        #: PAL's metadata, in its newer and its older form.
        self.pal_note, self.pal_registers = b"", dict[int, int]()
        #: The text that is being read.
        self.reader = Reader(())
        #: The further lines that the statement's handler has taken, for sinks that print them.
        self.block: Sequence[str] = ()
        #: By a statement's text, where its last expression starts, and its tree.
        self.trees: dict[str, tuple[int, Expression]] = {}
        self._asked, self._sink, self._foresight = settings, sink, foresight
        self._judge = InstructionJudge(self.symbols, settings, budget, options.explain, options.recall, foresight.names)
        self._subtarget = settings.subtarget
        self._assemble: Callable[[Subtarget, str], Instruction] = assemble_cached if options.is_edited else assemble
        self._plain_lines = _PlainLines(self._plain_line)
        #: The lines so far that are directives or calls of macros, each with its call if it is one.
        self._statements: dict[str, tuple[Statement, Statement | None]] = {}
        self._may_have_misread = False
        #: Another target has refused lines of the program. Those are not tried here, as that is costly.
        self._may_be_refused = budget.has_searched
        sink.start()
        if isinstance(foresight.waves, int):
            self._use_wave(foresight.waves)
        self.settings = self._judge.settings

    def read_program(self, reader: Reader) -> None:
        for name, value in self.options.symbols.items():
            self.assign(name, (0, 0), value)
        try:
            self._read(reader)
        except expander.EndOfProgram:
            return
        for condition in self.conditions.open:
            self.reporter.report(
                "error", Refusal("syntax", "unmatched .ifs or .elses: no .endif follows"), condition.location
            )

    def _read(self, reader: Reader) -> None:
        """Most lines are plain, and cost one look-up here. Only the others become statements."""
        conditions, statements = self.conditions.open, self._statements
        run: list[PlainLine]
        while True:
            self.reader, run = reader, []
            if conditions and conditions[-1].state != "reading":
                line = self.conditions.skip(reader)
            elif (line := next(reader.remaining, None)) is None:
                return
            elif line not in statements and self.layout.section.is_code:
                run, line = self._plain_lines.take_run(chain((line,), reader.remaining))
            if run:
                self._add_plain_lines(run)
            if line is not None:
                reader.line += 1
                self._add_statement(line)
            elif len(run) < _LONGEST_RUN:
                return

    def _plain_line(self, line: str) -> PlainLine | None:
        if not (found := _PLAIN(line)):
            return None
        text, mnemonic, dwords = found.groups()
        if mnemonic in self.expander.macros:
            return None
        if dwords:
            code = b"".join(map(_dword, dwords.split(","))) if "," in dwords else _dword(dwords)
            plain = self._plain_lines[line] = code, self._sink.prepare_data(dwords)
            return plain
        if not text:
            plain = self._plain_lines[line] = b"", self._sink.prepare_data("")
            return plain
        if self.symbols.constants or self._judge.look_alikes:
            self.charge_expansion(len(text))
            if not (substituted := self._judge.without_constants(text)):
                return None
            if substituted is not text:  # the symbols may change, so it is this text that is remembered
                text = line = substituted
                if line in self._plain_lines:
                    return self._plain_lines[line]
        if self.reader.is_charged:
            self.charge_expansion(expander.NEW_INSTRUCTION_COST)
        if self._may_be_refused and self.budget.was_searched(line):
            return None
        try:
            instruction = self._assemble(self._subtarget, text)
        except Refusal:
            return None
        if instruction.unresolved or instruction.warnings:
            self._judge.remember(text, instruction)
            return None
        code = instruction.code
        self.predefined.uncounted.append(instruction.text)
        plain = self._plain_lines[line] = code, self._sink.prepare_instruction(instruction, code)
        return plain

    def _add_plain_lines(self, run: list[PlainLine]) -> None:
        self._sink.add_lines(run, self.layout.position, self.reader, self.reader.line + 1)
        self.reader.line += len(run)
        self.layout.emit(code := b"".join(map(itemgetter(0), run)))
        self.charge_expansion(len(code) // 4 * expander.DWORD_COST)

    def charge_expansion(self, cost: int) -> None:
        """For work on the present line, if that is expanded text."""
        if self.reader.is_charged:
            self.expander.charge(cost)

    def _add_statement(self, line: str) -> None:
        statement, call = self._statements.get(line) or self._statement(line)
        reader = self.reader
        location = self.reporter.location = Location(reader.line, line, reader.file, reader.macro, reader.caller)
        for name, span in statement.labels:
            with self.reporter.reporting(location):
                self._add_label(name, span)
        if reader.is_charged:
            self.expander.charge(expander.STATEMENT_COST + len(statement.text.lstrip()) // 4)
        try:
            if call:
                _directives().call_macro(self, call)
            elif statement.kind == "instruction":
                self._add_instruction(statement.text)
            elif statement.kind != "empty":
                self.block = ()
                if _directives().handle(self, statement):
                    self._sink.add_directive(statement, self.block)
        except Refusal as refusal:
            self._sink.add_refused(self.reporter.report("error", refusal, location), self.layout.position, location)

    def _statement(self, line: str) -> tuple[Statement, Statement | None]:
        statement = split_line(line)
        call = as_macro_call(statement, self.expander.macros) if self.expander.macros else None
        if call or statement.kind in ("directive", "assignment"):
            self._statements[line] = statement, call
        return statement, call

    def _add_label(self, name: str, span: tuple[int, int]) -> None:
        self.symbols.add_label(name, span, self.layout.position)
        self._note_definition(name)
        self._sink.add_label(name)
        if isinstance(waves := self._foresight.waves, dict) and name in waves:
            self._use_wave(waves[name])

    def assign(self, name: str, span: tuple[int, int], value: BoundExpression | int, once: bool = False) -> None:
        if name in COUNTS and name in self.predefined:
            if not isinstance(value, int) and not isinstance(value := self.symbols.value(value), int):  # type: ignore[assignment]
                raise Refusal("not-absolute", f"{name} must be an absolute expression", span)
            self.predefined.set_count(name, value)
            self._plain_lines.clear()  # a line that is known would not be counted again
            return
        if name not in self.symbols.constants:
            self._note_definition(name)
        self.symbols.assign(name, span, value, once)

    def _note_definition(self, name: str) -> None:
        if self._judge.note_definition(name) and self.reader.line:
            self._may_have_misread = True

    def _use_wave(self, wave: int) -> None:
        waves = self._asked.subtarget.waves
        if self._asked.wave is None and wave in waves and wave != self._judge.settings.wave:
            self._judge.settings = self._asked._replace(wave=wave)
            self._subtarget = self._judge.settings.subtarget
            self._plain_lines.clear()
            if wave != waves[0]:
                self.reporter.note("setting-chosen", f"encoded with wave{wave}, as the kernel descriptor says")

    def _add_instruction(self, text: str) -> None:
        judged, verdict = self._judge.count, self._judge.judge(text)
        if self._judge.count > judged:
            self.charge_expansion(expander.UNUSUAL_INSTRUCTION_COST + len(text) * expander.PARSING_COST)
        if verdict.instruction:
            self.predefined.uncounted.append(verdict.instruction.text)
        self.emit.instruction(verdict)

    def define_macro(self, macro: "Macro") -> None:
        self.expander.macros[macro.name] = macro
        self._plain_lines.clear()  # it may hide an instruction
        self._statements.clear()  # or a directive

    def purge_macro(self, name: str) -> bool:
        self._statements.clear()
        return self.expander.macros.pop(name, None) is not None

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
