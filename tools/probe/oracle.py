"""Asks llvm-mc in large batches, and keeps its answers on disk so that a second run is quick."""

import pickle
from collections.abc import Generator, Iterable
from pathlib import Path
from typing import TypeVar

from tools import llvm
from tools.llvm import Mode

CACHE = Path(__file__).parents[2] / ".cache" / "probe"

Answer = llvm.Encoded | llvm.Rejected | None
Finding = TypeVar("Finding")
#: Yields lines, is sent LLVM's answers to them, and at last returns what it found.
Inquiry = Generator[list[str], list[Answer], Finding]


class Oracle:
    def __init__(self) -> None:
        self._answers: dict[Mode, dict[str, tuple[str, bytes] | tuple[int, str] | None]] = {}
        self._changed: set[Mode] = set()

    def ask(self, mode: Mode, lines: list[str]) -> list[Answer]:
        if mode not in self._answers:
            self._answers[mode] = pickle.loads(_path(mode).read_bytes()) if _path(mode).exists() else {}
        known = self._answers[mode]
        if new := [line for line in dict.fromkeys(lines) if line not in known]:
            for line, answer in zip(new, llvm.assemble(new, mode.target, mode.attrs), strict=True):
                known[line] = tuple(vars(answer).values()) if answer else None
            self._changed.add(mode)
        return [_revive(known[line]) for line in lines]

    def run(self, mode: Mode, inquiries: Iterable[Inquiry[Finding]]) -> list[Finding]:
        """Advances all the inquiries together, so that each round is one batch."""
        waiting: dict[int, tuple[Inquiry[Finding], list[Answer] | None]] = {
            index: (inquiry, None) for index, inquiry in enumerate(inquiries)
        }
        findings: dict[int, Finding] = {}
        while waiting:
            questions = {}
            for index, (inquiry, answers) in waiting.items():
                try:
                    questions[index] = next(inquiry) if answers is None else inquiry.send(answers)
                except StopIteration as end:
                    findings[index] = end.value
            replies = iter(self.ask(mode, [line for lines in questions.values() for line in lines]))
            waiting = {index: (waiting[index][0], [next(replies) for _ in lines]) for index, lines in questions.items()}
        return [findings[index] for index in sorted(findings)]

    def save(self) -> None:
        CACHE.mkdir(parents=True, exist_ok=True)
        for mode in self._changed:
            _path(mode).write_bytes(pickle.dumps(self._answers[mode]))


def _path(mode: Mode) -> Path:
    return CACHE / f"{mode.target}{mode.attrs}.pickle"


def _revive(stored: tuple[str, bytes] | tuple[int, str] | None) -> Answer:
    match stored:
        case (str(text), bytes(code)):
            return llvm.Encoded(text, code)
        case (int(column), str(message)):
            return llvm.Rejected(column, message)
    return None
