"""What a subcommand is given: files, standard input, or text in its arguments."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

import isa_db
from app.cli.terminal import write_lines
from isa_db import RequestError

if TYPE_CHECKING:
    from isa_db import FileKind
    from isa_db.inputs.objects import CodeObject


class Given(NamedTuple):
    name: str
    #: None for a regular file, which may be too large to read.
    held: bytes | None = None
    #: It is printable words from the command line, and so needs no look at what kind of file it is.
    is_typed: bool = False

    def read(self, most: int = -1) -> bytes:
        if self.held is not None:
            return self.held if most < 0 else self.held[:most]
        with open(self.name, "rb") as file:
            return file.read(most)

    def kind(self, format: str = "auto") -> "FileKind":
        """A `format` other than auto settles it."""
        if format != "auto":
            return "raw" if format == "raw" else "text"
        with self._naming_errors():
            return isa_db.file_kind(self.read(isa_db.HEAD_SIZE))

    def code_objects(self) -> Iterator["CodeObject"]:
        from isa_db.inputs.objects import open_code_objects, read_code_objects

        return open_code_objects(self.name) if self.held is None else read_code_objects(self.held)

    def text(self, advice: str = "") -> str:
        """`advice` is for one who gave machine code."""
        if self.is_typed:
            return os.fsdecode(self.read())
        with self._naming_errors():
            return isa_db.file_text(self.read(), advice)

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except RequestError as error:
            raise RequestError(error.code, f"{self.name}: {error.message}") from None


def file_named(name: str) -> Given:
    if name == "-":
        if sys.stdin is None:
            raise RequestError("missing-parameter", "standard input is closed; name a file")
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
    return [Given("<argument>", os.fsencode(separator.join(words)), all(map(str.isprintable, words)))]


def suggest_command(name: str, text: str, used: str) -> None:
    """After errors: says so if the text is what another command reads."""
    from isa_db.explain.high_level import language
    from isa_db.inputs.pastes import looks_like_code
    from isa_db.inputs.source import has_instructions

    if source := language(text):
        kind, command = str(source), "compile"
    elif looks_like_code(text):
        kind, command = "machine code", "decode"
    elif has_instructions(text):
        kind, command = "assembly", "encode"
    elif "\ufffd" in text:
        kind, command = "binary data", "decode --format raw"
    else:
        return
    if command != used:
        write_lines([f"{name}: note: this looks like {kind}, which `gfxlens {command}` reads"], sys.stderr)
