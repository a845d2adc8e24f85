"""Splits one statement into tokens, and reads integer expressions from them as llvm-mc does."""

import operator
import re
from collections.abc import Callable, Mapping
from functools import reduce

from isa_db.codec.refusal import Refusal

MAX_DEPTH = 64

_TOKEN = re.compile(
    r"""(?:\s|/\*.*?\*/)*+(?:
        (?P<end>;|//|$)
      | (?P<float>0[xX][\da-fA-F]*\.?[\da-fA-F]*[pP][-+]?\d+
                 |(?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?(?!\w)|\d+[eE][-+]?\d+(?!\w))
      | (?P<number>\d\w*)
      | (?P<name>[A-Za-z_.$][\w.$]*)
      | (?P<string>"[^"]*")
      | (?P<character>'\\?[ -~]')
      | (?P<mark>::|<<|>>|<=|>=|==|!=|<>|&&|\|\||\S)
    )""",
    re.VERBOSE | re.ASCII,
)
_ESCAPES = {r"\n": "\n", r"\t": "\t", r"\r": "\r", r"\b": "\b", r"\f": "\f"}
_INTEGER = re.compile(r"(?:0x([\da-f]+)|0b([01]+)|(0[0-7]*)|([1-9]\d{0,30}))u?l?l?")


def _divide(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


# GNU as precedence, unlike C's: the bitwise operators bind tighter than + and -. A true comparison is -1.
_BINARY: dict[str, tuple[int, Callable[[int, int], int]]] = {
    "||": (1, lambda a, b: int(bool(a or b))),
    "&&": (2, lambda a, b: int(bool(a and b))),
    "==": (3, lambda a, b: -(a == b)),
    "!=": (3, lambda a, b: -(a != b)),
    "<>": (3, lambda a, b: -(a != b)),
    "<": (3, lambda a, b: -(a < b)),
    "<=": (3, lambda a, b: -(a <= b)),
    ">": (3, lambda a, b: -(a > b)),
    ">=": (3, lambda a, b: -(a >= b)),
    "+": (4, operator.add),
    "-": (4, operator.sub),
    "|": (5, operator.or_),
    "!": (5, lambda a, b: a | ~b),
    "^": (5, operator.xor),
    "&": (5, operator.and_),
    "*": (6, operator.mul),
    "/": (6, _divide),
    "%": (6, lambda a, b: a - b * _divide(a, b)),
    "<<": (6, operator.lshift),
    ">>": (6, lambda a, b: a % 2**64 >> b),
}
_UNARY: dict[str, Callable[[int], int]] = {
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
    "!": lambda a: int(not a),
}
FUNCTIONS: dict[str, Callable[[int, int], int]] = {"max": max, "or": operator.or_}


def signed(value: int, width: int) -> int:
    half = 1 << width - 1
    return (value + half) % (2 * half) - half


class Tokens:
    """A cursor over a statement. `kind`, `text` and `start` describe the next token; `end` is where the last ended."""

    def __init__(self, line: str, symbols: Mapping[str, int], start: int = 0) -> None:
        self.line = line
        self.symbols = symbols
        #: The names that expressions have used and `symbols` lacks, with their spans.
        self.unknown: list[tuple[str, tuple[int, int]]] = []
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

    def operator_follows(self) -> bool:
        return self.peek() in _BINARY or self.peek() == "@"

    def expression(self, tightest: int = 1) -> int | None:
        """The value as a signed 64-bit number, or None if it uses an unknown name."""
        start, left = self.start, self.primary()
        while self.text in _BINARY and _BINARY[self.text][0] >= tightest:
            mark = self.take()
            precedence, apply = _BINARY[mark]
            right = self.expression(precedence + 1)
            if left is None or right is None:
                left = None
            elif mark in ("/", "%") and not right:
                raise Refusal("syntax", "the expression divides by zero", (start, self.end))
            elif mark in ("<<", ">>") and not 0 <= right < 64:
                raise Refusal("syntax", f"a shift count is 0 to 63, not {right}", (start, self.end))
            else:
                left = signed(apply(left, right), 64)
        return left

    def primary(self) -> int | None:
        self.descend()
        value: int | None
        if self.kind == "number":
            value = self._integer()
        elif self.kind == "character":
            quoted = self.take()
            value = ord(_ESCAPES.get(quoted[1:-1], quoted[-2]))
        elif self.text in FUNCTIONS and self.peek() == "(":
            value = self._function()
        elif self.kind == "name":
            value = self._symbol()
        elif self.skip("("):
            value = self.expression()
            self.expect(")")
        elif self.text in _UNARY:
            apply, value = _UNARY[self.take()], self.primary()
            value = None if value is None else signed(apply(value), 64)
        else:
            raise self.error("expected an integer" if self.kind == "float" else "expected an operand")
        self.depth -= 1
        return value

    def _integer(self) -> int:
        if not (found := _INTEGER.fullmatch(self.text.lower())):
            raise self.error("expected a decimal, 0x hexadecimal, 0b binary or 0 octal number")
        assert found.lastindex
        value = int(found[found.lastindex], (16, 2, 8, 10)[found.lastindex - 1])
        if value >> 64:
            raise self.error("expected a number that fits in 64 bits")
        self.take()
        return signed(value, 64)

    def _function(self) -> int | None:
        apply = FUNCTIONS[self.take()]
        self.take()
        values = [self.expression()]
        while self.skip(","):
            values.append(self.expression())
        self.expect(")")
        known = [value for value in values if value is not None]
        return reduce(apply, known) if len(known) == len(values) else None

    def _symbol(self) -> int | None:
        start, name = self.start, self.take()
        while self.skip("@"):  # a relocation, such as sym@rel32@lo
            name += "@" + self.take()
        if (value := self.symbols.get(name)) is None:
            self.unknown.append((name, (start, self.end)))
        return value
