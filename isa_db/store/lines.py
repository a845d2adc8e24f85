"""The line grammar that every spec file shares: words, quoted phrases and # comments."""

import difflib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

SPEC = Path(__file__).parents[1] / "spec"
_WORD = re.compile(r'"([^"]*)"|(#.*)|(\S+)')


class SpecError(Exception):
    """A mistake in the spec. The message starts with its file and line."""


@dataclass(frozen=True, slots=True)
class Line:
    path: Path
    number: int
    words: list[str]
    indented: bool

    def error(self, message: str) -> SpecError:
        return SpecError(f"{self.path}:{self.number}: {message}")

    def expect(self, word: str, known: Collection[str], what: str) -> str:
        """The word, if it is one of those known."""
        if word not in known:
            close = difflib.get_close_matches(word, known, 1)
            raise self.error(f"unknown {what}: {word}" + "".join(f" (is it {it}?)" for it in close))
        return word


def read_lines(path: Path) -> Iterator[Line]:
    """The lines of a spec file that hold something."""
    for number, text in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if words := [bare or quoted for quoted, comment, bare in _WORD.findall(text) if not comment]:
            yield Line(path, number, words, text[0].isspace())


def read_entries(path: Path) -> list[list[Line]]:
    """Each line at the margin, with the indented lines under it."""
    entries: list[list[Line]] = []
    for line in read_lines(path):
        if not (line.indented and entries):
            entries.append([])
        entries[-1].append(line)
    return entries
