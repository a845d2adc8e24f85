"""Puts instructions and data into the sections, and at the end fills in what had to wait for the layout."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace

from isa_db.asm.fixups import Fixup, branch_padding, resolve
from isa_db.asm.instructions import Verdict
from isa_db.asm.layout import Position, SectionLayout
from isa_db.asm.reporter import Reporter
from isa_db.asm.sinks import Sink
from isa_db.asm.symbols import BoundExpression, SymbolTable
from isa_db.budget import Budget
from isa_db.codec.assembler import assemble
from isa_db.codec.instruction import Instruction
from isa_db.codec.operands.immediates import FAULTY_JUMP
from isa_db.codec.refusal import Refusal
from isa_db.codec.settings import Settings
from isa_db.program.program import Program
from isa_db.program.sections import Section, Symbol
from isa_db.results import Location

#: Bytes that the fills of one program may add to its code.
MAX_DATA = 4 << 20


class Emitter:
    def __init__(
        self,
        layout: SectionLayout,
        symbols: SymbolTable,
        reporter: Reporter,
        sink: Sink,
        budget: Budget,
        for_linker: bool,
    ) -> None:
        self._layout, self._symbols, self._reporter, self._sink = layout, symbols, reporter, sink
        self._budget, self._for_linker = budget, for_linker
        self._fixups: list[Fixup] = []
        self._after_layout: list[tuple[Callable[[], None], Location]] = []
        #: Where each refused instruction would have stood.
        self._gaps: list[Position] = []
        self._data_size = 0
        #: The Program's, by name. Filled after the layout.
        self.final_symbols: dict[str, Symbol] = {}

    def instruction(self, verdict: Verdict) -> None:
        location, position = self._reporter.location, self._layout.position
        instruction, diagnostics, waiting = verdict
        reported = [self._reporter.add(replace(it), location) for it in diagnostics]
        if not instruction:
            self._gaps.append(position)
            return self._sink.add_refused(reported[0], position, location)
        fixups, layout = [], instruction.form.layout
        for element, tree, span in waiting[:1]:  # any others are the same literal
            expression = self._symbols.bind(tree, location, span, position)
            if element is instruction.form.branch:
                fixups.append(Fixup(position, 2, "branch", expression))
            else:
                fixups.append(Fixup(position.plus(layout.size), instruction.size - layout.size, "literal", expression))
        self._fixups += fixups
        self._sink.add_instruction(instruction, fixups, position, location)
        self._layout.emit(instruction.code)
        if fixups and (branch := instruction.form.branch) and branch.is_faulty(FAULTY_JUMP):
            self._pad_branch(fixups[0], assemble(instruction.form.subtarget, "s_nop 0"))

    def _pad_branch(self, fixup: Fixup, nop: Instruction) -> None:
        start, location = self._layout.position, self._reporter.location
        self._layout.emit_tail(branch_padding(fixup, self._symbols), only_grows=True)
        self._sink.add_padding(nop, start, location)

        def tell() -> None:
            if start.chunk.tail_code:
                why = "is not known, and may be" if fixup.relocation else "would be"
                message = f"an s_nop follows this branch: its jump {why} 63 dwords, which this GPU gets wrong"
                self._reporter.report("note", Refusal("branch-padded", message, fixup.expression.span), location)

        self.after_layout(tell)

    def data(self, pattern: bytes, count: int = 1, is_padding: bool = False) -> None:
        start, size = self._layout.position, len(pattern) * count
        if size and not is_padding:
            self._note_if_unlisted()
        if self._layout.section.type == "nobits":
            if any(pattern):
                raise Refusal("value-range", f"{self._layout.section.name} has no contents, so it can only take zeros")
            self._layout.chunk.size += size
            return
        self._charge_data(self._layout.section, size)
        self._layout.emit(pattern * count)
        if self._layout.section.is_code:
            self._sink.add_data(start, self._layout.position, self._reporter.location)

    def value(self, expression: BoundExpression, size: int, text: str = "") -> None:
        """A number that depends on labels. `text` is what a listing shows for it."""
        start = self._layout.position
        self._fixups.append(fixup := Fixup(start, size, "data", expression))
        self._layout.emit(bytes(size))
        self._note_if_unlisted()
        if self._layout.section.is_code:
            self._sink.add_data(start, self._layout.position, self._reporter.location, fixup, text)

    def fill(
        self,
        fill: Callable[[int], tuple[bytes, int]],
        is_known: bool,
        is_padding: bool = False,
        only_grows: bool = False,
    ) -> None:
        """`fill` gives a pattern and a count for an offset. Unless they are known by now, the layout will ask it."""
        start, location = self._layout.position, self._reporter.location
        if is_known:
            return self.data(*fill((start.chunk.start or 0) + start.within), is_padding)
        refusal: Refusal | None = None
        charged = 0

        def tail(offset: int) -> bytes:
            nonlocal refusal, charged
            try:
                refusal, (pattern, count) = None, fill(offset)
                if (growth := len(pattern) * count - charged) > 0:
                    self._charge_data(start.chunk.section, growth)
                    charged += growth
            except Refusal as cause:
                refusal, pattern, count = cause, b"", 0
            return pattern * count

        def report_last() -> None:
            if refusal:
                raise refusal

        self._layout.emit_tail(tail, only_grows)
        self.after_layout(report_last)
        if start.chunk.section.is_code:
            self._sink.add_data(start, self._layout.position, location)

    def _note_if_unlisted(self) -> None:
        if not ((section := self._layout.section).is_code or self._for_linker):
            self._reporter.note("section-left-out", f"the data in {section.name} is not listed, as it is not code")

    def _charge_data(self, section: Section, size: int) -> None:
        if section.is_code:
            if self._data_size + size > MAX_DATA:
                message = (
                    f"directives may add {MAX_DATA >> 20} MiB to a program's code, and this one adds {size:,} bytes"
                )
                raise Refusal("data-limit", message)
            self._data_size += size
        self._budget.charge_repeated(size // 4, "dwords of data")

    def after_layout(self, action: Callable[[], None]) -> None:
        """For work that needs the final values of symbols. A Refusal from it is an error at the present line."""
        self._after_layout.append((action, self._reporter.location))

    def finish(self, settings: Settings) -> Program:
        if not self._layout.lay_out(self._symbols.forget_values, self._budget):
            message = "the sizes of the fills never settle, since they depend on themselves"
            self._reporter.report("error", Refusal("not-absolute", message), self._after_layout[-1][1])
        symbols = self.final_symbols = self._symbols.finished_symbols()
        gaps = sorted((id(it.chunk.section), it.offset) for it in self._gaps)
        for fixup in self._fixups:
            self._resolve(fixup, symbols, gaps)
        for action, location in self._after_layout:
            with self._reporter.reporting(location):
                action()
        for section in (sections := self._layout.fill_sections()):
            section.relocations.sort(key=lambda it: it.offset)
        numbered = [Symbol(name, at.offset, at.chunk.section) for name, at in self._symbols.numbered_labels]
        return Program(
            settings,
            self._sink.fragments(),
            self._reporter.diagnostics(),
            sections=sections,
            symbols=[*symbols.values(), *numbered],
        )

    def _resolve(self, fixup: Fixup, symbols: dict[str, Symbol], gaps: list[tuple[int, int]]) -> None:
        section, (_, _, location, span) = fixup.position.chunk.section, fixup.expression
        try:
            resolve(fixup, self._symbols, symbols, allow_undefined=self._for_linker or not section.is_code)
        except Refusal as refusal:
            fixup.error = self._reporter.report("error", refusal, location)
            return
        if relocation := fixup.relocation:
            target = relocation.target
            if self._for_linker and isinstance(target, Symbol) and target.is_temporary and target.value is None:
                message = f"{target.name} is not defined, and no other file can define a name that starts with .L"
                self._reporter.report("error", Refusal("undefined-symbol", message, span), location)
            section.relocations.append(relocation)
            if not relocation.target:
                message = f"{fixup.expression.text} is not a number yet, so it is taken for an address and left at 0"
                help = (
                    "llvm-mc does the same. Define it above this line; a difference of labels may stand here as it is."
                )
                self._reporter.report("warning", Refusal("unresolved", message, span, help=help), location)
            elif section.is_code:
                message = f"{fixup.expression.text} is unresolved: a linker fills in its bits"
                self._reporter.report("note", Refusal("unresolved", message, span), location)
        elif gaps and (distance := fixup.distance(self._symbols.value(fixup.expression), self._symbols)) is not None:
            low, high = sorted((fixup.position.offset, fixup.position.offset + distance))
            if bisect_left(gaps, (id(section), low)) != bisect_left(gaps, (id(section), high + 1)):
                message = "a refused line lies on the way to this label, and the distance does not count it"
                self._reporter.report("warning", Refusal("distance-uncertain", message, span), location)
