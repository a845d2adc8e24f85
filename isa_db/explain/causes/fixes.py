"""Finds whole lines that assemble, by trying the edits that each kind of mistake suggests."""

import functools
import re
from collections.abc import Iterator
from itertools import islice

from isa_db.codec.instruction import Instruction
from isa_db.codec.refusal import Refusal
from isa_db.codec.settings import Settings
from isa_db.explain.causes.amd_spellings import spelling_edit
from isa_db.explain.causes.atomics import atomic_edits
from isa_db.explain.causes.case import Case, Edit
from isa_db.explain.causes.equivalents import remembered_answer
from isa_db.explain.causes.mnemonics import mnemonic_edits, related_edits
from isa_db.explain.causes.modifiers import modifier_edits
from isa_db.explain.causes.operand_edits import exchange_edits, export_edits, operand_edits
from isa_db.explain.causes.parsed_line import parse_line
from isa_db.explain.causes.support import assembled, is_complete
from isa_db.results import Fix

MAX_FIXES = 3
#: Edits in one fix, and lines assembled in one search.
_MAX_STEPS = 5
_MAX_TRIALS = 24

#: Ways of writing that other languages teach.
_HABITS = [
    (r"\b([vsa]|ttmp)\[(\d+) ?(?:-|\.\.|,) ?(\d+)\]", r"\1[\2:\3]", "A register range is written v[0:1]."),
    (r"\b([vsa])(\d+):\1?(\d+)\b", r"\1[\2:\3]", "A register range is written v[0:1]."),
    (r"\b([vsa]\[\d+:\d+)(?![\d\]])", r"\1]", "A register range ends with ]."),
    (r"\b([a-z]\w*) ?= ?(?=[-\w\[])", r"\1:", "A modifier's value follows a colon."),
    (r"\b(offset[01]?|dmask|row_\w+|bank_mask) (?=-?\d)", r"\1:", "A modifier's value follows a colon."),
    (r"\b(\w+cnt) ?[: ] ?(\d+)\b", r"\1(\2)", "A counter's value goes in parentheses."),
    (r"\b(\d+\.\d*)f\b", r"\1", "A float has no f after it."),
    (r"(?<=[ ,])[#$%](?=-?\w)", "", "Registers and numbers have no prefix."),
    (r"(?<=\)) *&& *(?=\w+cnt)", " & ", "Counters are joined by a space or one &."),
    (r"(?<!:)(?::|\|\||: :) ?(?=v_dual_)", ":: ", "The halves of a dual instruction are joined by ::."),
    (r", *,", ",", "One comma separates two operands."),
]
HABIT_RULES = tuple(rule for *_, rule in _HABITS)


@functools.lru_cache(maxsize=256)
def _habit_edits(line: str) -> list[Edit]:
    # The mnemonic is left alone.
    _, head, rest = re.split(r"^(\s*\S*)", line, maxsplit=1)
    respelt = ((re.sub(pattern, new, rest, flags=re.IGNORECASE), rule) for pattern, new, rule in _HABITS)
    return [Edit(head + text, False, rule) for text, rule in respelt if text != rest]


def _edits(case: Case) -> Iterator[Edit]:
    statement, code = case.statement, case.refusal.code
    if respelt := spelling_edit(statement.line):
        yield respelt  # alone, since other edits would take `glc:0` for `glc`
        return
    yield from _habit_edits(statement.line)
    if not statement.operations:
        return
    if code == "unknown-instruction":
        yield from mnemonic_edits(case)
        return
    operation = statement.operations[0]
    if operation.suffix and code not in ("missing-modifier", "missing-operand"):
        # The operands and modifiers say all that a suffix does.
        bare = statement.replaced(operation.name_span, operation.name)
        yield Edit(bare, True, chains=code == "variant-unavailable")
    if not (best := case.best):
        return
    yield from atomic_edits(case)
    yield from export_edits(case)
    yield from modifier_edits(case, best.form)
    if case.culprit not in statement.modifiers:
        yield from exchange_edits(case)
        yield from (edit._replace(chains=False) for edit in related_edits(case, operation) if edit.exact)
    yield from operand_edits(case, best)


class _FixSearch:
    def __init__(self, case: Case, wave: int | None) -> None:
        self._subtarget, self._symbols = case.subtarget, case.statement.symbols
        # A fix may keep the line's wave size, if the request left that open.
        self._settings = Settings(case.target, wave, case.subtarget.true16)
        self._line = case.statement.line
        self._tried = {self._line}

    def mended(self, line: str, refusal: Refusal, done: tuple[Edit, ...]) -> Iterator[tuple[Instruction, Fix]]:
        """For each edit, the first way in which it leads to a line that assembles."""
        for edit in _edits(Case(refusal, parse_line(line, self._symbols), self._subtarget)):
            if len(self._tried) > _MAX_TRIALS:
                return
            guessed = any(step.guesses and (not step.habit or step.habit != edit.habit) for step in done)
            if edit.line in self._tried or (edit.guesses and guessed) or edit.drops not in self._line:
                continue
            self._tried.add(edit.line)
            steps, result = (*done, edit), remembered_answer(self._subtarget, edit.line, self._symbols)
            if isinstance(result, Refusal) and result.code == "wave-size":
                result = assembled(self._settings, edit.line, self._symbols) or result
            if isinstance(result, Instruction):
                if is_complete(result) and not result.warnings:
                    note = " ".join(dict.fromkeys(step.note for step in steps if not step.exact))
                    yield result, Fix(edit.line, all(step.exact for step in steps), note)
            elif edit.chains and len(steps) < _MAX_STEPS:
                yield from islice(self.mended(edit.line, result, steps), 1)


def find_fixes(case: Case, wave: int | None) -> tuple[Fix, ...]:
    """Each assembles on the subtarget, to bytes of its own. One that is surely what was meant is given alone."""
    line = case.statement.line
    by_code: dict[bytes, Fix] = {}
    for result, fix in _FixSearch(case, wave).mended(line, case.refusal, ()):
        if fix.exact or fix.note in HABIT_RULES:
            return (fix,)
        by_code.setdefault(result.code, fix)
    return tuple(by_code.values())[:MAX_FIXES]
