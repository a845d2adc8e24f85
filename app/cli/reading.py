"""What a subcommand is given: files, standard input, or text in its arguments."""

import os
import re
import sys
from collections.abc import Sequence
from typing import NamedTuple

from isa_db.results import RequestError


class Given(NamedTuple):
    name: str
    #: None for a regular file, which may be too large to read.
    held: bytes | None = None

    def read(self, most: int = -1) -> bytes:
        if self.held is not None:
            return self.held if most < 0 else self.held[:most]
        with open(self.name, "rb") as file:
            return file.read(most)

    def text(self, advice: str = "save it as UTF-8") -> str:
        try:
            return self.read().decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise RequestError("not-utf-8", f"{self.name}: line {line} is not UTF-8 text; {advice}") from None


def file_named(name: str) -> Given:
    if name == "-":
        return Given("<stdin>", sys.stdin.buffer.read())
    return Given(name) if os.path.isfile(name) else Given(name, Given(name).read())  # a pipe is read once


def _names_file(word: str) -> bool:
    """So that a misspelt file name is not taken for a bad instruction."""
    return word == "-" or os.path.exists(word) or bool(re.fullmatch(r"[\w.~+-]*/[\w./+-]+|[\w+-]+\.[\w.]+", word))


def inputs(words: Sequence[str]) -> list[Given]:
    """Each argument with a space in it is a line. Arguments with none are the words of one line."""
    if not words or _names_file(words[0]):
        return [file_named(word) for word in words or ["-"]]
    separator = "\n" if any(len(word.split()) > 1 for word in words) else " "
    return [Given("<argument>", os.fsencode(separator.join(words)))]
