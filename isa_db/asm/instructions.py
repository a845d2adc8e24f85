"""Assembles the instructions of a program, with the symbols that they use."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from isa_db.asm.reporter import diagnostic_of
from isa_db.asm.substitution import Spelling, Substituter, looks_like_keyword, summed_register
from isa_db.asm.symbols import SymbolTable
from isa_db.budget import Budget
from isa_db.codec.assembler import assemble_with_settings
from isa_db.codec.expressions import Expression, Name
from isa_db.codec.instruction import Instruction
from isa_db.codec.matching import MAX_LINE
from isa_db.codec.numbers import LITERAL, LITERAL64
from isa_db.codec.operands.base import Element
from isa_db.codec.refusal import Refusal
from isa_db.codec.settings import Settings
from isa_db.codec.syntax import Kind
from isa_db.results import Diagnostic

#: Words a refused line: its cause, where it works, and its fixes. The columns count in that line.
Explain = Callable[[Refusal, str, Settings, Mapping[str, int], Budget], Diagnostic]
#: Gives a line's refusal if that is known from another target, which spares the costly attempt.
Recall = Callable[[str, Settings, Mapping[str, int], Budget], Refusal | None]

#: Every word that may be a symbol, and with them the numbers, since 1f is one.
_WORDS = re.compile(r"[\w.$]++", re.ASCII).findall
_LOCAL_LABEL = re.compile(r"\d{1,18}[bf]")
_MNEMONIC = re.compile(r"\s*+\w*+")
#: Up to a comma that is not in brackets.
_OPERANDS = re.compile(r"\s*+((?:[^,(\[]++|\[[^\]]*+\]|\((?:[^()]++|\([^()]*+\))*+\))*+)(?:,|\Z|.++)").findall


class Verdict(NamedTuple):
    """What an instruction's text gives, wherever it stands."""

    #: None if it is refused.
    instruction: Instruction | None
    #: With columns, but no line.
    diagnostics: Sequence[Diagnostic]
    #: The operands that wait for a label, each with its expression and the span of that.
    waiting: Sequence[tuple[Element, Expression, tuple[int, int]]] = ()


class InstructionJudge:
    def __init__(
        self,
        symbols: SymbolTable,
        settings: Settings,
        budget: Budget,
        explain: Explain,
        recall: Recall,
        later: set[str],
    ) -> None:
        """`later` has the names that are known to get a definition somewhere."""
        self.settings = settings
        self._symbols, self._budget, self._explain, self._recall, self._later = symbols, budget, explain, recall, later
        self._registers = settings.subtarget.registers
        self._substituter = Substituter(self._registers, symbols.functions)
        #: The symbols, such as M0, that the codec would take for something else.
        self.look_alikes = {name for name in later if looks_like_keyword(name, self._registers)}
        #: The names for want of which a line was refused.
        self.missed: set[str] = set()
        self._verdicts: dict[object, Verdict] = {}
        self._attempts: dict[tuple[str, int | None], Instruction | Refusal] = {}
        self._operand_words: dict[str, list[str]] = {}
        self._operands: dict[tuple[object, ...], str | None] = {}

    def note_definition(self, name: str) -> bool:
        """True for a new look-alike, which an earlier line may have been misread without."""
        is_new = name not in self.look_alikes and looks_like_keyword(name, self._registers)
        if is_new:
            self.look_alikes.add(name)
        return is_new

    def without_constants(self, text: str) -> str | None:
        """The short way, for a line whose symbols are all plain numbers. None if it takes `judge`."""
        constants, words = self._symbols.constants, _WORDS(text)
        if self.look_alikes and not self.look_alikes.intersection(words) <= constants.keys():
            return None
        if constants.keys().isdisjoint(words):
            return text
        if len(text) > MAX_LINE:
            return None
        mnemonic, *rest = text.split(None, 1)
        operands = [self._operand(operand) for operand in _OPERANDS(rest[0].rstrip())[:-1]] if rest else [None]
        return None if None in operands else f"{mnemonic} {', '.join(operands)}"  # type: ignore[arg-type]

    def _operand(self, text: str) -> str | None:
        """Programs repeat their operands far more than their lines."""
        constants = self._symbols.constants
        words = self._operand_words.get(text) or self._operand_words.setdefault(text, _WORDS(text))
        if (key := (text, *map(constants.get, words))) not in self._operands:
            self._operands[key] = summed_register(text, constants) or self._spelling(text)
        return self._operands[key]

    def _spelling(self, operand: str) -> str | None:
        try:
            text = next(self._substituter.spellings(operand, self._symbols.constants)).text
        except Refusal:
            return None
        return text.rstrip() if operand and ".L" not in text else None

    def remember(self, text: str, instruction: Instruction) -> None:
        """What the codec gave for a line without symbols, so that `judge` need not ask again."""
        self._attempts[text, self.settings.wave] = instruction

    @property
    def count(self) -> int:
        """Of the distinct lines that have been judged."""
        return len(self._verdicts)

    def judge(self, text: str) -> Verdict:
        used = {
            word: self._symbols.constant(word)
            for word in _WORDS(text[:MAX_LINE])[1:]
            if self._symbols.is_known(word) or word in self._later or _LOCAL_LABEL.fullmatch(word)
        }
        if (key := (text, self.settings.wave, *used.items())) not in self._verdicts:
            self._verdicts[key] = self._verdict(text, used)
        return self._verdicts[key]

    def _verdict(self, text: str, used: dict[str, int | None]) -> Verdict:
        if not used:
            outcome = self._attempt(text)
            if isinstance(outcome, Refusal) and not (outcome.code == "undefined-symbol" and "(" in text):
                return self._refused(text, used, outcome)
            if isinstance(outcome, Instruction) and not (outcome.unresolved and "(" in text):
                return self._accepted(text, outcome, Spelling(text))
        with suppress(Refusal):
            start = _MNEMONIC.match(text).end()  # type: ignore[union-attr]
            for spelling in self._substituter.spellings(text, used, start) if len(text) <= MAX_LINE else ():
                outcome = self._attempt(spelling.text)
                # A symbol that was left as a keyword must not come back as a label.
                if isinstance(outcome, Instruction) and all(it.text not in used for _, it in outcome.unresolved):
                    return self._accepted(text, outcome, spelling)
        return self._refused(text, used, None)

    def _attempt(self, text: str, constants: Mapping[str, int] | None = None) -> Instruction | Refusal:
        key = text, self.settings.wave
        if not constants and key in self._attempts:
            return self._attempts[key]
        try:
            outcome = self._recall(text, self.settings, constants or {}, self._budget) or assemble_with_settings(
                self.settings, text, constants
            )
        except Refusal as refusal:
            outcome = refusal.detached()
        # A refusal holds all its attempts, which is too much to keep for every bad line.
        if not constants and (isinstance(outcome, Instruction) or ".L" in text):
            self._attempts[key] = outcome
        return outcome

    def _accepted(self, text: str, instruction: Instruction, spelling: Spelling) -> Verdict:
        diagnostics, default = [], self.settings.subtarget
        if (subtarget := instruction.form.subtarget) is not default:
            note = Refusal("setting-chosen", f"encoded with {subtarget.changes_from(default)}, as the line requires")
            diagnostics.append(diagnostic_of("note", note, text))
        for warning in instruction.warnings:
            span = warning.span and spelling.original(warning.span)
            diagnostics.append(
                diagnostic_of("warning", Refusal(warning.code, str(warning), span, help=warning.help), text)
            )
        if not instruction.unresolved:
            return Verdict(instruction, diagnostics)
        waiting, written = [], {argument.core: argument for argument, _ in spelling.changes}
        instruction, echoes = instruction.placed(0, None), dict(instruction.echoes)
        for element, argument in instruction.unresolved:
            span = spelling.original(argument.core)
            argument, echoes[element] = written.get(span, argument), text[slice(*span)]
            if argument.modified or argument.forced:
                return Verdict(None, [diagnostic_of("error", _cannot_wait(text, span), text)])
            waiting.append(
                (element, argument.tree if argument.kind is Kind.UNRESOLVED else Name(argument.text, span), span)
            )
            # A value that is not known yet gets the widest literal that its operand can have.
            if (size := element.owned.bit_length() // 8) > instruction.size:
                instruction.word, instruction.size = instruction.word ^ element.bits.put(LITERAL ^ LITERAL64), size
        if len({text[slice(*span)] for *_, span in waiting}) > 1:
            message = "only one unique literal operand is allowed, and each of these expressions needs one"
            return Verdict(None, [diagnostic_of("error", Refusal("literal-count", message, waiting[1][2]), text)])
        instruction.echoes, instruction.text = echoes, instruction.form.echoed(instruction.word, echoes)
        return Verdict(instruction, diagnostics, waiting)

    def _refused(self, text: str, used: dict[str, int | None], refusal: Refusal | None) -> Verdict:
        constants = {name: value for name, value in used.items() if value is not None}
        outcome = refusal or self._attempt(text, constants)
        labels = used.keys() - constants.keys()
        if isinstance(outcome, Instruction):  # the codec took a label for a register
            found = next((it for it in re.finditer(r"[\w.$]++", text) if it[0] in used), None)
            return Verdict(
                None, [diagnostic_of("error", _cannot_wait(text, found.span() if found else (0, len(text))), text)]
            )
        if outcome.span and (names := set(_WORDS(text[slice(*outcome.span)]))):
            self.missed |= names - used.keys()
            if outcome.code in ("undefined-symbol", "operand-kind") and names & labels:
                return Verdict(None, [diagnostic_of("error", _cannot_wait(text, outcome.span), text)])
        errors = [self._explain(outcome, text, self.settings, constants, self._budget)]
        if outcome.code == "undefined-symbol" and (other := self._other_mistake(text, constants, outcome)):
            errors.insert(0, other)
        return Verdict(None, errors)

    def _other_mistake(self, text: str, constants: dict[str, int], refusal: Refusal) -> Diagnostic | None:
        """What is wrong with a line whatever its unknown symbols stand for, as when it is quoted from a program."""
        from isa_db.asm.guesses import mistake_despite_symbols

        if not self._budget.may_search(text):
            return None
        found = mistake_despite_symbols(text, refusal, constants, lambda it: self._attempt(text, constants | it))
        if not found:
            return None
        error = self._explain(found[0], text, self.settings, constants | found[1], self._budget)
        values = ", ".join(f"{name} = {value}" for name, value in found[1].items())
        error.help = f"{error.help} The line was judged with {values}.".lstrip()
        return error


def _cannot_wait(text: str, span: tuple[int, int]) -> Refusal:
    message = (
        f"invalid operand for instruction: {text[slice(*span)]} depends on a label or a later symbol, "
        "and only a branch or a plain literal can wait for one"
    )
    return Refusal("not-absolute", message, span)
