"""What a subcommand is given: files, standard input, or text in its arguments."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from app.cli.terminal import write_lines
from isa_db.results import RequestError

if TYPE_CHECKING:
    from isa_db.inputs.objects import CodeObject

_BINARY = re.compile(rb"[\0-\x08\x0e-\x19\x1c-\x1f]")


class Given(NamedTuple):
    name: str
    #: None for a regular file, which may be too large to read.
    held: bytes | None = None

    def read(self, most: int = -1) -> bytes:
        if self.held is not None:
            return self.held if most < 0 else self.held[:most]
        with open(self.name, "rb") as file:
            return file.read(most)

    def looks_raw(self) -> bool:
        """Text in UTF-16 is full of zeros too, and must not be read as code. Nor must an archive, which raises."""
        from isa_db.inputs.objects import refuse_other_file

        head = self.read(4096)
        refuse_other_file(head)
        return bool(_BINARY.search(head)) and not head.startswith((b"\xff\xfe", b"\xfe\xff"))

    def code_objects(self) -> Iterator["CodeObject"]:
        from isa_db.inputs.objects import open_code_objects, read_code_objects

        return open_code_objects(self.name) if self.held is None else read_code_objects(self.held)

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


def suggest_command(name: str, text: str, used: str) -> None:
    """After errors: says so if the text is what another command reads."""
    from isa_db.inputs.high_level import language
    from isa_db.inputs.pastes import looks_like_code
    from isa_db.text import MNEMONIC

    if source := language(text):
        kind, command = str(source), "compile"
    elif looks_like_code(text):
        kind, command = "machine code", "decode"
    elif re.search(rf"\b{MNEMONIC}", text[: 1 << 16], re.IGNORECASE):
        kind, command = "assembly", "encode"
    else:
        return
    if command != used:
        write_lines([f"{name}: note: this looks like {kind}, which `gfxlens {command}` reads"], sys.stderr)
