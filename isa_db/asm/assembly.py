"""Lays a program out for one target, line by line. No size depends on a later line, so one pass is enough."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

from isa_db.asm import directives
from isa_db.asm.attempts import Verdict, attempt, diagnostic_of
from isa_db.asm.outline import BLOCKS, Outline
from isa_db.asm.statements import ASSIGNING, NAME, Statement, defined_names, split_line
from isa_db.asm.symbols import Expression, Place, Symbols, names_in, without_local_references
from isa_db.budget import Budget
from isa_db.codec.instruction import Instruction
from isa_db.codec.operands.base import Element
from isa_db.codec.refusal import Refusal
from isa_db.codec.settings import Settings
from isa_db.program.fragments import Data, Fragment
from isa_db.results import Diagnostic, Severity

#: Bytes that the directives of one program may add to its code.
MAX_DATA = 4 << 20


class Step(NamedTuple):
    """What became of one line."""

    statement: Statement
    accepted: bool
    assembled: Instruction | None = None
    #: The line will give the same again, wherever it stands, and has nothing to report.
    is_plain: bool = False


class _Fixup(NamedTuple):
    fragment: Instruction | Data
    element: Element | None
    expression: Expression


class Assembly:
    """Add the lines, then call `finish`."""

    def __init__(self, outline: Outline, settings: Settings, budget: Budget) -> None:
        self.fragments: list[Fragment] = []
        self.diagnostics: list[Diagnostic] = []
        self.settings = self._asked = settings
        self._outline = outline
        self._budget = budget
        self._data_size = 0
        self._sections = directives.Sections()
        self._symbols = Symbols(settings.subtarget.constants)
        self._fixups: list[_Fixup] = []
        self._verdicts: dict[object, Verdict] = {}
        #: By section, the offsets at which a refused line would have stood.
        self._gaps: dict[int, list[int]] = defaultdict(list)
        self._told: set[object] = set()
        if len(waves := set(outline.waves.values())) == 1:
            self._use_wave(waves.pop())

    def add_lines(self, lines: Iterable[str]) -> None:
        by_wave: dict[int | None, dict[str, Instruction]] = defaultdict(dict)
        known, append = by_wave[self.settings.wave], self.fragments.append
        section, label = self._sections.current, None
        for number, line in enumerate(lines, 1):
            if seen := known.get(line):
                append(Instruction(seen.form, seen.word, seen.size, seen.text, section.size, number, label))
                section.size += seen.size
            elif line and (step := self.add_line(number, line)).is_plain and step.assembled:
                known[line] = step.assembled
            else:
                known, section, label = by_wave[self.settings.wave], self._sections.current, self._section_label()

    def add_line(self, number: int, line: str) -> Step:
        statement, section = split_line(line), self._sections.current
        place = Place(number, section.number, section.size)
        for name, span in statement.labels:
            try:
                self._symbols.add_label(name, span, place)
            except Refusal as refusal:
                self._report("error", refusal, line, number)
            if name in self._outline.waves:
                self._use_wave(self._outline.waves[name])
        try:
            if statement.kind == "instruction":
                return self._instruction(statement, place)
            if statement.kind == "assignment":
                self._assign(statement, statement.name, statement.span, statement.rest, place)
            elif statement.kind == "directive":
                self._directive(statement, place)
        except Refusal as refusal:
            self._report("error", refusal, statement.text, number)
            return Step(statement, False)
        return Step(statement, True)

    def _report(self, severity: Severity, refusal: Refusal, text: str, line: int) -> None:
        self.diagnostics.append(diagnostic_of(severity, refusal, text, line))

    def _note_once(self, code: str, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self.diagnostics.append(Diagnostic("note", code, message))

    def _use_wave(self, wave: int) -> None:
        waves = self._asked.subtarget.waves
        if self._asked.wave is None and wave in waves:
            self.settings = self._asked._replace(wave=wave)
            if wave != waves[0]:
                self._note_once("setting-chosen", f"encoded with wave{wave}, as the kernel descriptor says")

    def _section_label(self) -> str | None:
        name = self._sections.current.name
        return None if name == ".text" else name

    def _emit_data(self, line: int, text: str, code: bytes) -> Data:
        section = self._sections.current
        self.fragments.append(data := Data(text, code, section.size, line, self._section_label()))
        section.size += len(code)
        return data

    def _instruction(self, statement: Statement, place: Place) -> Step:
        text, symbols = statement.text, self._symbols.used_by(statement.text)
        key = (text, self.settings.wave, *symbols.items())
        assembled, diagnostics = self._verdicts.get(key) or self._judge(text, symbols)
        is_plain = not (diagnostics or symbols or statement.labels or (assembled and assembled.unresolved))
        if not is_plain:
            self._verdicts[key] = assembled, diagnostics
            self.diagnostics += [replace(diagnostic, line=place.line) for diagnostic in diagnostics]
        if not assembled:
            self._gaps[place.section].append(place.offset)
            return Step(statement, False)
        if assembled.unresolved:
            from isa_db.asm.fixups import with_room

            assembled = with_room(assembled)
        self.fragments.append(placed := assembled.placed(place.offset, place.line, self._section_label()))
        self._sections.current.size += placed.size
        for element, argument in assembled.unresolved:
            self._fixups.append(_Fixup(placed, element, Expression(text, *argument.core, place)))
        return Step(statement, True, assembled, is_plain)

    def _judge(self, text: str, symbols: dict[str, int]) -> Verdict:
        verdict = attempt(text, self.settings, symbols, self._budget)
        if not isinstance(verdict, Refusal):
            return verdict
        if (start := text.find("/*")) >= 0:
            raise Refusal("syntax", "unterminated comment: no */ follows", (start, start + 2))
        renamed, locals_ = without_local_references(text)
        if (
            locals_
            and not isinstance(again := attempt(renamed, self.settings, symbols, self._budget), Refusal)
            and again[0]
        ):
            restore = partial(re.sub, r"(?<![\w.$])\$\w+", lambda name: locals_.get(name[0], name[0]))
            return _respelt(again[0], restore), again[1]
        if verdict.code in ("undefined-symbol", "operand-kind") and verdict.span:
            start, end = verdict.span
            names = names_in(text[start:end]) - symbols.keys()
            if names and all(name in self._defined_names or name in self._symbols.declared for name in names):
                return self._awaiting(text, start, end, symbols)
        return None, [self._explain(verdict, text, symbols)]

    @cached_property
    def _defined_names(self) -> set[str]:
        return {".", *defined_names(self._outline.text)}

    def _awaiting(self, text: str, start: int, end: int, symbols: dict[str, int]) -> Verdict:
        """The codec takes a lone name for a misspelt register, but lets an expression wait in a literal."""
        name = text[start:end]
        verdict = attempt(f"{text[:start]}({name}){text[end:]}", self.settings, symbols, self._budget)
        if not isinstance(verdict, Refusal) and (assembled := verdict[0]) and assembled.unresolved:
            waiting = [(element, copy(argument)) for element, argument in assembled.unresolved]  # parses are shared
            for _, argument in waiting:
                argument.core = start, end
            assembled = _respelt(assembled, lambda echo: echo.replace(f"({name})", name))
            assembled.unresolved = waiting
            return assembled, verdict[1]
        message = (
            f"invalid operand for instruction: {name} depends on a label or a later symbol, "
            "and only a branch or a literal can wait for one"
        )
        return None, [diagnostic_of("error", Refusal("not-absolute", message, (start, end)), text)]

    def _explain(self, refusal: Refusal, text: str, symbols: dict[str, int]) -> Diagnostic:
        from isa_db.explain.causes import explain_refusal

        return explain_refusal(refusal, text, self.settings, symbols, self._budget)

    def _assign(self, statement: Statement, name: str, span: tuple[int, int], start: int, place: Place) -> None:
        if name == ".":
            self._data(statement._replace(name=".org", rest=start), place)
        else:
            expression = Expression(statement.text, start, len(statement.text), place)
            self._symbols.assign(name, span, expression, once=statement.name == ".equiv")

    def _directive(self, statement: Statement, place: Place) -> None:
        from isa_db.asm.data import DATA_DIRECTIVES

        name, text = statement.name, statement.text
        if name in DATA_DIRECTIVES:
            self._data(statement, place)
        elif name in ASSIGNING:
            if not (found := re.compile(rf'\s*({NAME}|"[^"]+")\s*,', re.IGNORECASE).match(text, statement.rest)):
                raise Refusal("syntax", f"expected a name, a comma and a value after {name}", statement.span)
            self._assign(statement, found[1].strip('"'), found.span(1), found.end(), place)
        elif name in directives.SWITCHING:
            self._sections.switch(statement)
        elif name in directives.DECLARING:
            self._symbols.declared.update(text[statement.rest :].replace(",", " ").split())
        elif name not in BLOCKS:
            directives.check_harmless(statement)
        elif place.line not in self._outline.blocks:
            raise Refusal("syntax", f"{name} has no {BLOCKS[name]}", statement.span)
        elif size := directives.DESCRIPTOR_SIZES.get(name):
            self._sections.current.size += size
            if self._sections.current.is_code:
                message = f"the {size} bytes of this descriptor count in the offsets, but are not worked out"
                self._report("warning", Refusal("descriptor-left-out", message, statement.span), text, place.line)

    def _data(self, statement: Statement, place: Place) -> None:
        from isa_db.asm.data import DATA_DIRECTIVES, Arguments

        section = self._sections.current
        if section.name.startswith(".debug"):
            self._note_once("section-left-out", "debug information is not read")
            return
        arguments = Arguments(statement.text, statement.rest, place, self._symbols, section.is_code)
        runs = list(DATA_DIRECTIVES[statement.name](arguments))
        arguments.finish()
        size = sum(len(run.pattern) * run.repeats for run in runs)
        if not section.is_code:
            section.size += size
            if size and "align" not in statement.name:
                self._note_once("section-left-out", f"the data in {section.name} is not listed, as it is not code")
            return
        self._count_data(size)
        for pattern, repeats, pending in runs:
            if pending:
                here = place._replace(offset=section.size)
                text = f"{statement.name} {pending.text[pending.start : pending.end]}"
                data = self._emit_data(place.line, text, pattern)
                self._fixups.append(_Fixup(data, None, pending._replace(place=here)))
                continue
            code = pattern * repeats
            for start in range(0, len(code), 4):
                self._emit_data(place.line, _data_text(code[start : start + 4]), code[start : start + 4])

    def _count_data(self, size: int) -> None:
        if self._data_size + size > MAX_DATA:
            message = f"directives may add {MAX_DATA >> 20} MiB to a program's code, and this one adds {size:,} bytes"
            raise Refusal("data-limit", message)
        self._data_size += size
        self._budget.charge(size // 4, "dwords of data")

    def finish(self) -> None:
        """Resolves the labels, and puts the diagnostics in order."""
        refused = {id(fixup.fragment) for fixup in self._fixups if not self._resolve(fixup)}
        if refused:
            self.fragments = [it for it in self.fragments if id(it) not in refused]
        self.diagnostics.sort(key=lambda diagnostic: diagnostic.line or 0)

    def _resolve(self, fixup: _Fixup) -> bool:
        from isa_db.asm.fixups import patched

        fragment, element, expression = fixup
        text, start, end, place = expression
        try:
            value = self._symbols.evaluate(expression)
            code = patched(fragment.code, element, value, expression)
        except Refusal as refusal:
            self._report("error", refusal, text, place.line)
            return False
        if code is None or value is None:
            message = f"{text[start:end]} is unresolved: its bits are 0 until a linker fills them in"
            self._report("note", Refusal("unresolved", message, (start, end)), text, place.line)
            return True
        if isinstance(fragment, Data):
            fragment.code = code
        else:
            fragment.word, fragment.unresolved = int.from_bytes(code, "little"), ()
        gaps, (low, high) = self._gaps[place.section], sorted((place.offset, value.number))
        if value.section and bisect_left(gaps, low) != bisect_left(gaps, high + 1):
            message = "a refused line lies on the way to this label, and the distance does not count it"
            self._report("warning", Refusal("distance-uncertain", message, (start, end)), text, place.line)
        return True


def _respelt(instruction: Instruction, change: Callable[[str], str]) -> Instruction:
    respelt = instruction.placed(0, None)
    respelt.echoes = {element: change(echo) for element, echo in instruction.echoes.items()}
    respelt.text = respelt.form.echoed(respelt.word, respelt.echoes)
    return respelt


def _data_text(code: bytes) -> str:
    return f".long 0x{code[::-1].hex()}" if len(code) == 4 else ".byte " + ", ".join(f"{byte:#04x}" for byte in code)
