"""What a directive's handler is given: a cursor over the arguments, and the assembly to act on."""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from isa_db.asm.expander import PARSING_COST
from isa_db.asm.statements import Statement
from isa_db.asm.symbols import BoundExpression
from isa_db.codec.expressions import Expression, evaluate, parse_expression
from isa_db.codec.refusal import Refusal
from isa_db.codec.tokens import Tokens
from isa_db.results import Location

if TYPE_CHECKING:
    from isa_db.asm.assembly import Assembly

_ESCAPES = {b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t", b'"': b'"', b"\\": b"\\"}


class Directive:
    """A handler refuses its line by raising Refusal, before it has emitted anything."""

    def __init__(self, assembly: "Assembly", statement: Statement, location: Location) -> None:
        self.assembly, self.statement, self.location = assembly, statement, location
        self.name = statement.name
        self._tokens: Tokens | None = None

    @property
    def tokens(self) -> Tokens:
        if not self._tokens:
            self.assembly.charge_expansion(len(self.rest) * PARSING_COST)
            self._tokens = Tokens(self.statement.text, {}, self.statement.rest, in_directive=True)
        return self._tokens

    @property
    def rest(self) -> str:
        """The arguments as they are written."""
        return self.statement.text[self.statement.rest :].strip()

    def refusal(self, code: str, message: str, help: str = "") -> Refusal:
        return Refusal(code, message, self.statement.span, help=help)

    def each(self) -> Iterator[None]:
        """Stops once at each item of a list that runs to the end of the line."""
        if self.tokens.kind != "end":
            yield
            while self.tokens.skip(","):
                yield
        self.finish()

    def finish(self) -> None:
        if self.tokens.kind != "end":
            raise self.tokens.error("expected the end of the line")

    def has_more(self) -> bool:
        """Takes a comma. False if the argument after it is left out."""
        return self.tokens.skip(",") and self.tokens.text not in (",", "")

    def symbol_name(self) -> str:
        if self.tokens.kind not in ("name", "string"):
            raise self.tokens.error("expected a name")
        return self.tokens.take().strip('"')

    def expression(self, ahead: int = 0) -> BoundExpression | int:
        """`.` is so many bytes `ahead` of the present position."""
        start, tree = self.tokens.start, parse_expression(self.tokens)
        return self._bound(tree, (start, self.tokens.end), ahead)

    def last_expression(self, start: int) -> BoundExpression | int:
        """One that runs from `start` to the end of the line. Macros repeat such lines, so its tree is kept."""
        text, trees = self.statement.text, self.assembly.trees
        if not (parsed := trees.get(text)):
            if (tokens := self.tokens).end != start:
                tokens.seek(start)
            parsed = tokens.start, parse_expression(tokens)
            self.finish()
            trees[text] = parsed
        return self._bound(parsed[1], (parsed[0], len(text)), 0)

    def _bound(self, tree: Expression, span: tuple[int, int], ahead: int) -> BoundExpression | int:
        symbols = self.assembly.symbols
        number: int | None = evaluate(tree, symbols.constants.get, symbols.functions)
        if number is not None:
            return number
        return symbols.bind(tree, self.location, span, self.assembly.layout.position.plus(ahead))

    def absolute(self, expression: BoundExpression | int, what: str) -> int:
        """Its value, which must be known by now."""
        if isinstance(expression, int):
            return expression
        if isinstance(value := self.assembly.symbols.value(expression), int):
            return value
        if refusal := self.assembly.symbols.why_unknown(expression):
            refusal.help = f"The {what} can only use what is defined above it, or with --defsym or `symbols`."
            raise refusal
        raise Refusal("not-absolute", f"expected absolute expression: the {what} is not a number", expression.span)

    def number(self, what: str, low: int, high: int) -> int:
        start, number = self.tokens.start, self.absolute(self.expression(), what)
        return in_range(number, what, low, high, (start, self.tokens.end))

    def optional(self, what: str, low: int, high: int) -> int | None:
        return self.number(what, low, high) if self.has_more() else None

    def quoted(self) -> str:
        """A string as it is written between its quotes."""
        if self.tokens.kind != "string":
            raise self.tokens.error("expected a string in double quotes")
        return self.tokens.take()[1:-1]

    def file_name(self) -> str:
        return self.string().decode(errors="replace")

    def string(self) -> bytes:
        start, text = self.tokens.start, self.quoted()
        if lost := text.find("\ufffd") + 1:  # it stands for a byte of the file that was not UTF-8
            message = "a character here was saved in another encoding than UTF-8"
            help = "Save the file as UTF-8, or write the byte as an escape such as \\xe9."
            raise Refusal("not-utf-8", message, (start + lost, start + lost + 1), help=help)

        def unescaped(escape: re.Match[bytes]) -> bytes:
            if escape[1]:
                return bytes([int(escape[1][-2:], 16)])
            if escape[2] and int(escape[2], 8) < 256:
                return bytes([int(escape[2], 8)])
            if escape[3] not in _ESCAPES:
                message = f"invalid escape sequence {escape[0].decode(errors='replace')}"
                raise Refusal("syntax", message, (start, self.tokens.end))
            return _ESCAPES[escape[3]]

        return re.sub(rb"\\(?:[xX]([\da-fA-F]+)|([0-7]{1,3})|(.))", unescaped, text.encode(errors="replace"))


Handler = Callable[[Directive], None]


def in_range(number: int, what: str, low: int, high: int, span: tuple[int, int]) -> int:
    if not low <= number <= high:
        raise Refusal("value-range", f"invalid {what}: expected {low:,} to {high:,}, not {number:,}", span)
    return number


def handlers(names: str, handler: Handler) -> dict[str, Handler]:
    """Rows for a table of directives, from names without their dots."""
    return {f".{name}": handler for name in names.split()}
