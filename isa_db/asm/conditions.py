"""Which `.if`s are open, and the passing over of the lines that they leave out."""

from typing import Literal

from isa_db.asm.reader import Reader
from isa_db.results import Location
from isa_db.text import lazy_pattern

_CONDITIONAL = lazy_pattern(
    r"[ \t]*+\.(?:(?P<opens>if(?:n?def|notdef|n?b|n?c|eqs?|nes?|[gl][et])?)|(?P<closes>endif)|else(?:if)?)(?![\w.$])"
)


class Condition:
    __slots__ = ("has_else", "location", "state")

    def __init__(self, location: Location) -> None:
        self.location = location
        #: A branch is being read; none has been yet; or no further one may be.
        self.state: Literal["reading", "waiting", "done"] = "done"
        self.has_else = False


class Conditions:
    """As in llvm-mc, one may be opened in a macro or a file, and closed after it."""

    def __init__(self) -> None:
        self.open: list[Condition] = []
        #: Those that were opened within lines that are left out.
        self._left_out = 0

    def unwind(self, depth: int) -> None:
        del self.open[depth:]

    def skip(self, reader: Reader) -> str | None:
        """Passes over lines up to the next `.elseif`, `.else` or `.endif` that counts, and gives it uncounted."""
        match = _CONDITIONAL().match
        for line in reader.remaining:
            if found := match(line):
                if not (found["opens"] or self._left_out):
                    return line
                self._left_out += bool(found["opens"]) - bool(found["closes"])
            reader.line += 1
        return None
