"""The files that a program may read with `.include` and `.incbin`."""

import os
from collections.abc import Mapping, Sequence

from isa_db.codec.refusal import Refusal
from isa_db.results import RequestError

MAX_INCLUDED_SIZE = 64 << 20


class Includes:
    """Those that were given by name, and those in the directories. With no directory, no file is ever opened."""

    def __init__(self, given: Mapping[str, str | bytes] | None, directories: Sequence[str | os.PathLike[str]]) -> None:
        self._given = {os.path.normpath(name): contents for name, contents in (given or {}).items()}
        self._directories = [directories] if isinstance(directories, str) else directories

    def text(self, name: str) -> str:
        from isa_db.inputs.files import file_text
        from isa_db.inputs.source import plain_but_for_strings

        try:
            contents = self._contents(name)
            return plain_but_for_strings(contents if isinstance(contents, str) else file_text(contents))
        except RequestError as error:
            raise Refusal("include", f"'{name}' cannot be included: {error.message}") from None

    def data(self, name: str) -> bytes:
        contents = self._contents(name)
        return contents.encode(errors="replace") if isinstance(contents, str) else contents

    def _contents(self, name: str) -> str | bytes:
        if (key := os.path.normpath(name)) in self._given:
            return self._given[key]
        # Only a regular file: a device or a pipe might never end.
        if path := next(filter(os.path.isfile, (os.path.join(it, name) for it in self._directories)), None):
            try:
                with open(path, "rb") as file:
                    contents = file.read(MAX_INCLUDED_SIZE + 1)
            except OSError as error:
                raise Refusal("include", f"could not read '{name}': {error.strerror}") from None
            if len(contents) > MAX_INCLUDED_SIZE:
                raise Refusal("include", f"'{name}' is over the limit of {MAX_INCLUDED_SIZE >> 20} MiB")
            return contents
        help = "Name its directory with -I."
        if not self._directories:
            help = "No file is opened here. Paste its text in place of this line, or send it in the API's `files`."
        raise Refusal("include", f"could not find include file '{name}'", help=help)
