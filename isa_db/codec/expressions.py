"""Integer expressions as llvm-mc reads them, for operands and directives alike: their trees, parser and values."""

import operator
import struct
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from typing import Any, NamedTuple

from isa_db.codec.refusal import Refusal
from isa_db.codec.tokens import Tokens, signed
from isa_db.text import lazy_pattern


class Name(NamedTuple):
    #: A symbol, with any relocation specifier (sym@rel32@lo); a local label (1f); or `.`.
    text: str
    span: tuple[int, int]


class Binary(NamedTuple):
    """Operators that apply from left to right. A long sum is one node, so it costs no recursion."""

    first: "Expression"
    #: An operator, its right operand, and the span of the expression so far.
    steps: list[tuple[str, "Expression", tuple[int, int]]]


class FunctionCall(NamedTuple):
    #: A key of FUNCTIONS, which has the unary operators too.
    function: str
    operands: list["Expression"]


Expression = int | Name | Binary | FunctionCall
Functions = Mapping[str, Callable[..., int | None]]


def _divide(left: int, right: int) -> int:
    """Rounds towards zero."""
    return left // right if (left < 0) == (right < 0) else -(-left // right)


# GNU as precedence, unlike C's: the bitwise operators bind tighter than + and -. A true comparison is -1.
OPERATORS: dict[str, tuple[int, Callable[[Any, Any], Any]]] = {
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
_UNARY = {"-": operator.neg, "+": operator.pos, "~": operator.invert, "!": lambda a: int(not a)}
FUNCTIONS: Functions = {
    **_UNARY,  # type: ignore[dict-item]
    "max": lambda *values: max(values),
    "or": lambda *values: reduce(operator.or_, values),
    "alignto": lambda value, step: value + -value % step if step > 0 else None,
}
#: The functions that have a name, and how many arguments each takes; None for any number.
#: Those that FUNCTIONS lacks depend on the target, and the assembler supplies them.
ARITIES: dict[str, int | None] = {
    "max": None,
    "or": None,
    "alignto": 2,
    "totalnumvgprs": 2,
    "extrasgprs": 3,
    "occupancy": 7,
}

_INTEGER = lazy_pattern(r"(?:0x([\da-f]+)|0b([01]+)|(0[0-7]*)|([1-9]\d{0,30}))u?l?l?")
_LOCAL_LABEL = lazy_pattern(r"(?-i:\d{1,18}[bf])")
_ESCAPES = {r"\n": "\n", r"\t": "\t", r"\r": "\r", r"\b": "\b", r"\f": "\f"}


def parse_expression(tokens: Tokens, tightest: int = 1) -> Expression:
    start, first, steps = tokens.start, parse_primary(tokens), []
    while tokens.text in OPERATORS and (precedence := OPERATORS[tokens.text][0]) >= tightest:
        steps.append((tokens.take(), parse_expression(tokens, precedence + 1), (start, tokens.end)))
    return Binary(first, steps) if steps else first


def parse_primary(tokens: Tokens) -> Expression:
    """An operand of a binary operator."""
    start, kind, text = tokens.start, tokens.kind, tokens.text
    if kind == "number" and len(text) < 10 and text.isdigit() and (text == "0" or text[0] != "0"):  # the commonest
        return int(tokens.take())
    if kind == "number" and not ((tokens.in_directive or text in tokens.symbols) and _LOCAL_LABEL().fullmatch(text)):
        return _integer(tokens)
    if kind == "character":
        return ord(_ESCAPES.get(tokens.take()[1:-1], text[-2]))
    if kind == "float" and tokens.in_directive:  # stands for the bits of a double
        return int.from_bytes(struct.pack("<d", tokens.real()), "little")
    is_name = kind in ("name", "number") or (kind == "string" and tokens.in_directive)
    if is_name and not (text in ARITIES and tokens.peek() == "("):
        name = tokens.take().strip('"')
        while tokens.text == "@":
            name += tokens.take() + tokens.take()
        return Name(name, (start, tokens.end))
    tokens.descend()
    tree: Expression
    if is_name:
        tree = _call(tokens)
    elif text in ("(", "["):
        tokens.take()
        tree = parse_expression(tokens)
        tokens.expect(")" if text == "(" else "]")
    elif text in _UNARY:
        tree = FunctionCall(tokens.take(), [parse_primary(tokens)])
    else:
        raise tokens.error("expected an integer" if kind == "float" else "expected an operand")
    tokens.depth -= 1
    return tree


def _integer(tokens: Tokens) -> int:
    if not (found := _INTEGER().fullmatch(tokens.text)):
        raise tokens.error("expected a decimal, 0x hexadecimal, 0b binary or 0 octal number")
    assert found.lastindex
    value = int(found[found.lastindex], (16, 2, 8, 10)[found.lastindex - 1])
    if value >> 64:
        raise tokens.error("expected a number that fits in 64 bits")
    tokens.take()
    return signed(value, 64)


def _call(tokens: Tokens) -> FunctionCall:
    start, function = tokens.start, tokens.take()
    tokens.take()
    operands = [parse_expression(tokens)]
    while tokens.skip(","):
        operands.append(parse_expression(tokens))
    tokens.expect(")")
    if ARITIES[function] not in (None, len(operands)):
        message = f"{function}() takes {ARITIES[function]} arguments, not {len(operands)}"
        raise Refusal("syntax", message, (start, tokens.end))
    return FunctionCall(function, operands)


def names_of(tree: Expression) -> Iterator[Name]:
    if isinstance(tree, Name):
        yield tree
    elif not isinstance(tree, int):
        for operand in [tree.first, *(step[1] for step in tree.steps)] if isinstance(tree, Binary) else tree.operands:
            yield from names_of(operand)


def evaluate(tree: Expression, value_of: Callable[[str], Any], functions: Functions = FUNCTIONS) -> Any:
    """A signed 64-bit number, or None if a name has no value.

    `value_of` may also give an address: an object that takes + and -, and so may be the result too.
    """
    if type(tree) is Binary:
        left = evaluate(tree.first, value_of, functions)
        for mark, operand, span in tree.steps:
            right = operand if type(operand) is int else evaluate(operand, value_of, functions)
            if not (isinstance(left, int) and isinstance(right, int)):
                is_sum = mark in ("+", "-") and left is not None and right is not None
                left = OPERATORS[mark][1](left, right) if is_sum else None
            elif not right and mark in ("/", "%"):
                raise Refusal("syntax", "the expression divides by zero", span)
            elif not 0 <= right < 64 and mark in ("<<", ">>"):
                raise Refusal("syntax", f"a shift count is 0 to 63, not {right}", span)
            elif not -(2**63) <= (left := OPERATORS[mark][1](left, right)) < 2**63:
                left = signed(left, 64)
        return left
    if type(tree) is Name:
        return value_of(tree.text)
    if not isinstance(tree, FunctionCall):
        return tree
    values = [evaluate(operand, value_of, functions) for operand in tree.operands]
    if tree.function not in functions or not all(isinstance(value, int) for value in values):
        return values[0] if tree.function == "+" else None
    result = functions[tree.function](*values)
    return result and signed(result, 64)
