"""Why text cannot be assembled, or bits cannot be read."""

from collections.abc import Sequence
from typing import Self


class Refusal(Exception):
    """Raised for an error; the same data also carries a warning.

    `span` is a slice of the line. `replacements` are other texts for that span that may work.
    """

    #: The operands all fit, but not together.
    breaks_rule = False

    def __init__(
        self,
        code: str,
        message: str,
        span: tuple[int, int] | None = None,
        *,
        help: str = "",
        replacements: Sequence[str] = (),
    ) -> None:
        self.code = code
        self.message = message
        self.span = span
        self.help = help
        self.replacements = replacements

    def __str__(self) -> str:
        return self.message

    def detached(self) -> Self:
        """For keeping: its stack would hold it in a cycle, with every form that the frames name."""
        self.__traceback__ = self.__context__ = None
        return self


class Undecodable(Exception):
    """A field holds a value that means nothing there. The message says which."""


def bits_wide(width: int) -> str:
    """`a 12-bit`, `an 8-bit`."""
    return f"{'an' if width in (8, 11, 18) else 'a'} {width}-bit"


def either(choices: Sequence[str]) -> str:
    """`a`, `a or b`, `a, b or c`."""
    return " or ".join(filter(None, (", ".join(choices[:-1]), *choices[-1:])))
