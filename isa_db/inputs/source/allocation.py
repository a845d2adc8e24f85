"""Chooses registers for the placeholders of inline assembly, by trying them until the instructions assemble."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from isa_db.asm.statements import split_line
from isa_db.budget import Budget
from isa_db.codec.assembler import assemble
from isa_db.codec.matching import MAX_LINE
from isa_db.codec.refusal import Refusal
from isa_db.codec.registers import scalar_alignment, tuple_name
from isa_db.codec.subtarget import Subtarget
from isa_db.inputs.source import Placeholder, Source

#: Lines assembled in the search, for one source. After that, operands keep the choice that they have.
MAX_TRIALS = 20_000

_WIDTHS = (1, 2, 4, 3, 8, 16, 5, 6, 7, 9, 10, 11, 12, 32)
_BANK_SIZES = {"v": 128, "s": 96, "a": 256}
_BANKS = {"v": "v", "s": "s", "r": "sv", "a": "a", "VA": "va"}
#: Operands this close in order get different registers. No real statement has more.
_NEIGHBOURS = 32
#: An operand is tried on this many of the lines that use it.
_LINES_TRIED = 8
#: A line with more placeholders counts as several trials.
_USUAL_OPERANDS = 5
_ACCEPTED = 1 << 20


class _Assignment(NamedTuple):
    text: str
    bank: str = ""
    indices: range = range(0)


class Allocator:
    def __init__(self, source: Source, subtargets: Sequence[Subtarget], budget: Budget) -> None:
        """`subtargets` are the target under each setting that it may take, the default first."""
        self._subtargets = subtargets
        self._budget = budget
        self._lines = source.text.split("\n")
        self._on_line: dict[int, list[Placeholder]] = defaultdict(list)
        self._uses: dict[int, list[Placeholder]] = defaultdict(list)
        for placeholder in source.placeholders:
            self._on_line[placeholder.line].append(placeholder)
            self._uses[placeholder.operand].append(placeholder)
        constraints = " ".join({placeholder.constraint for placeholder in source.placeholders})
        named = re.findall(r"\b([vsa])(?:(\d{1,3})|\[(\d{1,3}):(\d{1,3})\])", f"{source.text} {constraints}".lower())
        self._named = {
            (bank, index)
            for bank, only, first, last in set(named)
            for index in range(int(only or first), int(only or last) + 1)
        }
        self._chosen: dict[int, _Assignment] = {}
        #: Which of its choices an operand has, if not the first.
        self._ranks: dict[int, int] = {}
        self._trials = 0

    def choose_operands(self) -> dict[int, str]:
        """The text for each operand."""
        for operand in self._uses:
            self._chosen[operand] = next(self._choices(operand))
        solved: dict[object, list[int]] = {}  # unrolled code repeats its statements
        for line, placeholders in self._on_line.items():
            operands = list(dict.fromkeys(placeholder.operand for placeholder in placeholders))
            shape = (self._lines[line - 1].strip(), *(placeholder.constraint for placeholder in placeholders))
            for operand, rank in zip(operands, solved.get(shape, ()), strict=False):
                if self._uses[operand][0].line == line:
                    self._ranks[operand] = rank
                    self._chosen[operand] = next(islice(self._choices(operand), rank, None), self._chosen[operand])
            while self._trials < MAX_TRIALS and self._progress(line) < _ACCEPTED:
                if not any(self._improve(operand, line) for operand in operands):
                    break
            solved[shape] = [self._ranks.get(operand, 0) for operand in operands]
        return {operand: choice.text for operand, choice in self._chosen.items()}

    def _improve(self, operand: int, line: int) -> bool:
        """Takes the first choice with which the assembler gets further in the line, and less far in no other."""
        lines = list(dict.fromkeys([line, *(use.line for use in self._uses[operand][:_LINES_TRIED])]))
        kept, before = self._chosen[operand], [self._progress(each) for each in lines]
        for rank, choice in enumerate(self._choices(operand)):
            self._chosen[operand] = choice
            if self._trials >= MAX_TRIALS:
                break
            others = zip(lines[1:], before[1:], strict=True)
            if self._progress(line) > before[0] and all(self._progress(other) >= was for other, was in others):
                self._ranks[operand] = rank
                return True
        self._chosen[operand] = kept
        return False

    def _progress(self, line: int) -> int:
        """How far the assembler gets, counted in the columns of the line as written."""
        written, placeholders = self._lines[line - 1], self._on_line[line]
        cost = 1 + len(placeholders) // _USUAL_OPERANDS
        self._trials += cost
        self._budget.charge(cost, "trials of registers for placeholders")
        if len(written) > MAX_LINE:
            return _ACCEPTED
        pieces, position = [], 0
        for placeholder in placeholders:
            pieces += [written[position : placeholder.column - 1], self._chosen[placeholder.operand].text]
            position = placeholder.end_column - 1
        statement = split_line("".join(pieces) + written[position:])
        if statement.kind != "instruction":
            return _ACCEPTED
        refusals = []
        for subtarget in self._subtargets:
            try:
                assemble(subtarget, statement.text)
                return _ACCEPTED
            except Refusal as refusal:
                refusals.append(refusal)
            # Another wave size is for a mask that the user wrote, not for one that is being chosen.
            start = refusals[0].span[0] if refusals[0].span else 0
            ends = list(accumulate(map(len, pieces)))
            if any(first <= start < end for first, end in zip(ends[::2], ends[1::2], strict=True)):
                break
        if any(refusal.breaks_rule for refusal in refusals):
            return _ACCEPTED - 1
        start = max(refusal.span[0] if refusal.span else 0 for refusal in refusals)
        passed = [placeholder for placeholder, end in zip(placeholders, ends[1::2], strict=True) if end <= start]
        return start - sum(len(self._chosen[it.operand].text) - len(it.text) for it in passed)

    def _choices(self, operand: int) -> Iterator[_Assignment]:
        """The likeliest first."""
        placeholder = self._uses[operand][0]
        constraint = placeholder.constraint
        if constraint.startswith("{"):
            yield _Assignment(constraint.strip("{}"))
            return
        banks = _BANKS.get(constraint) or "".join(_BANKS.get(letter, "") for letter in constraint)
        if constraint and not banks:
            number = re.fullmatch(r"(?:i\d+ )?(-?(?:0x[\da-f]+|\d+))[ul]*", placeholder.expression.lower())
            yield from map(_Assignment, [number[1]] if number else ["0", "1"])
            return
        nearby = (self._chosen.get(other) for other in range(operand - _NEIGHBOURS, operand + _NEIGHBOURS))
        own = self._chosen.get(operand)
        taken = self._named | {(it.bank, index) for it in nearby if it and it is not own for index in it.indices}
        for width in _WIDTHS:
            for bank in banks or "vsa":
                step = scalar_alignment(width) if bank == "s" else min(width, 2)
                runs = (range(first, first + width) for first in range(0, _BANK_SIZES[bank] - width + 1, step))
                free = next((run for run in runs if all((bank, index) not in taken for index in run)), range(width))
                yield _Assignment(tuple_name(bank, free[0], width), bank, free)
                if (bank, width) == ("v", 1):
                    yield _Assignment(f"v{free[0]}.l", bank, free)
        if not constraint:
            yield from map(_Assignment, ["0", "1"])
