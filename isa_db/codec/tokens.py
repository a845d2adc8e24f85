"""Splits one statement into tokens."""

import re
from collections.abc import Mapping

from isa_db.codec.refusal import Refusal

MAX_DEPTH = 64

_TOKEN = re.compile(
    r"""(?:\s|/\*.*?\*/)*+(?:
        (?P<end>;|//|$)
      | (?P<float>0[xX][\da-fA-F]*+\.?[\da-fA-F]*+[pP][-+]?\d+
                 |(?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?(?!\w)|\d+[eE][-+]?\d+(?!\w))
      | (?P<number>\d\w*)
      | (?P<name>[A-Za-z_.$][\w.$]*)
      | (?P<string>"(?:[^"\\]++|\\.)*+")
      | (?P<character>'\\?[ -~]')
      | (?P<mark>::|<<|>>|<=|>=|==|!=|<>|&&|\|\||\S)
    )""",
    re.VERBOSE | re.ASCII,
)


def signed(value: int, width: int) -> int:
    half = 1 << width - 1
    return (value + half) % (2 * half) - half


class Tokens:
    """A cursor over a statement. `kind`, `text` and `start` describe the next token; `end` is where the last ended."""

    def __init__(
        self, line: str, symbols: Mapping[str, int | None], start: int = 0, in_directive: bool = False
    ) -> None:
        self.line = line
        #: The names that are symbols. None is for one that has no plain value, such as a label.
        self.symbols = symbols
        #: There, an expression may hold a float, a quoted name or any local label.
        self.in_directive = in_directive
        self.depth = 0
        self.seek(start)

    def seek(self, position: int) -> None:
        self.end = position
        found = _TOKEN.match(self.line, position)
        assert found and found.lastgroup  # the pattern's last choice takes any character
        self.kind: str = found.lastgroup
        self.start, self._stop = found.span(self.kind)
        self.text = "" if self.kind == "end" else found[self.kind]

    def take(self) -> str:
        text = self.text
        self.seek(self._stop)
        return text

    def peek(self) -> str:
        """The token after the next."""
        found = _TOKEN.match(self.line, self._stop)
        return found[found.lastindex or 0] if found else ""

    def skip(self, mark: str) -> bool:
        return self.text == mark and bool(self.take())

    def expect(self, mark: str) -> None:
        if not self.skip(mark):
            raise self.error(f"expected {mark}")

    def error(self, expectation: str) -> Refusal:
        found = f"not {self.text}" if self.text else "but the line ends"
        return Refusal("syntax", f"{expectation}, {found}", (self.start, self.start + len(self.text)))

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise Refusal("too-deep", f"the operand is nested more than {MAX_DEPTH} deep", (self.start, self._stop))

    def real(self) -> float:
        start, text = self.start, self.take().lower()
        try:
            return float.fromhex(text) if text.startswith("0x") else float(text)
        except (ValueError, OverflowError):
            raise Refusal("syntax", f"expected a floating-point number, not {text}", (start, self.end)) from None
