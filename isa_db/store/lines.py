"""The line grammar that every spec file shares: words, quoted phrases and # comments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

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


def read_lines(path: Path) -> Iterator[Line]:
    """The lines of a spec file that hold something."""
    for number, text in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if words := [bare or quoted for quoted, comment, bare in _WORD.findall(text) if not comment]:
            yield Line(path, number, words, text[0].isspace())
