"""The texts that the assembler reads, line by line: the program itself, included files and expansions."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from isa_db.results import Location

#: Characters that are split into lines at a time, so that a long program is not held twice, and they fit a cache.
_BATCH = 1 << 16


class Reader:
    """A place in one text. Whoever takes lines from `remaining` adds their number to `line`."""

    __slots__ = ("_first_line", "_lines", "caller", "file", "is_charged", "line", "macro", "remaining")

    def __init__(
        self,
        lines: Sequence[str],
        first_line: int = 1,
        file: str | None = None,
        macro: str | None = None,
        caller: Location | None = None,
        is_charged: bool = False,
    ) -> None:
        self._lines, self._first_line = lines, first_line
        self.file, self.macro, self.caller = file, macro, caller
        #: Its text may be read any number of times, so the budget is charged for what each line takes.
        self.is_charged = is_charged
        self.remaining = iter(lines)
        #: The number of the last line that was read.
        self.line = first_line - 1

    @classmethod
    def of_program(cls, text: str, advance: Callable[[int], object] | None) -> "Reader":
        """`advance` is told each number of characters that has been read."""

        def batches() -> Iterator[list[str]]:
            start = 0
            while start < len(text):
                end = text.find("\n", start + _BATCH) % (len(text) + 1)
                yield text[start:end].split("\n")
                if advance:
                    advance(end + 1 - start)
                start = end + 1

        reader = cls(())
        reader.remaining = chain.from_iterable(batches())
        return reader

    def location(self, line: int, text: str | None = None) -> Location:
        """The program's own lines are not kept, so for those `text` must be given."""
        text = self._lines[line - self._first_line] if text is None else text
        return Location(line, text, self.file, self.macro, self.caller)

    def read_until(self, is_end: Callable[[str], object]) -> list[str] | None:
        """Takes the lines up to and with the one that ends a block. If none does, it takes nothing."""
        lines = []
        for line in self.remaining:
            lines.append(line)
            if is_end(line):
                self.line += len(lines)
                return lines
        self.remaining = iter(lines)
        return None
