"""Reads a statement into a mnemonic and arguments. Knows no target and no instruction."""

import re
from collections.abc import Mapping, Sequence
from enum import Enum, auto

from isa_db.codec.expressions import ARITIES, OPERATORS, Expression, evaluate, names_of, parse_expression, parse_primary
from isa_db.codec.refusal import Refusal
from isa_db.codec.tokens import Tokens

_REGISTER = re.compile(r"(v|s|a|acc|ttmp)(?:(\d{1,9})(?:\.([lh]))?)?")
#: The commonest operand: a whole argument that is a register or a tuple, in decimal.
_PLAIN_REGISTER = re.compile(r"([vsa])(?:(\d{1,4})|\[(0|[1-9]\d{0,3}):([1-9]\d{0,3})\])(?=,|\Z)", re.ASCII)
#: The next commonest: a whole argument that is a number too short to wrap around.
_PLAIN_NUMBER = re.compile(r"(?:0x[\da-f]{1,15}|[1-9]\d{0,17}|0)(?=,|\Z)", re.ASCII)
_WRAPPERS = frozenset(("sext", "neg", "abs", "lit", "lit64", "-", "|"))
_DIMENSION = re.compile(r"[123][dD]\w*")


class Kind(Enum):
    REGISTER = auto()  # v1, s[2:3]: `name` is the bank, `value` the first index
    INTEGER = auto()
    FLOAT = auto()  # `real`
    NAME = auto()  # vcc, glc, BYTE_1
    STRING = auto()
    CALL = auto()  # hwreg(1, 2): `name` and `items`
    LIST = auto()  # [1, 0]: `items`
    RECORD = auto()  # {id: 1}: keyed `items`
    KEYED = auto()  # offset:4: `name` and one item
    SECOND = auto()  # :: and the mnemonic after it
    UNRESOLVED = auto()  # an expression over unknown names, which are its `items`


class Argument:
    """An operand or modifier as written. `name` is in lower case."""

    value = 0
    real = 0.0
    count = 1
    #: "l", "h" or "".
    half = ""
    items: Sequence["Argument"] = ()
    neg = abs = sext = False
    #: "lit" or "lit64", if the number must be a literal.
    forced = ""
    #: Of an UNRESOLVED argument.
    tree: Expression = 0

    def __init__(self, kind: Kind, name: str = "") -> None:
        self.kind = kind
        self.name = name
        self.text = ""
        self.span = (0, 0)
        #: The span without `-`, `|` and the like.
        self.core = (0, 0)

    @property
    def modified(self) -> bool:
        return self.neg or self.abs or self.sext

    def at(self, tokens: Tokens, start: int) -> "Argument":
        self.span = start, tokens.end
        self.core = self.core if self.core[1] else self.span
        self.text = tokens.line[start : tokens.end]
        return self


def parse_statement(line: str, symbols: Mapping[str, int | None]) -> tuple[Argument, list[Argument]]:
    tokens = Tokens(line, symbols)
    if tokens.kind != "name":
        raise tokens.error("expected a mnemonic")
    start = tokens.start
    return Argument(Kind.NAME, tokens.take().lower()).at(tokens, start), parse_arguments(tokens)


def parse_arguments(tokens: Tokens) -> list[Argument]:
    """Commas are optional, as in llvm-mc."""
    arguments = []
    while tokens.kind != "end":
        start = tokens.start
        if tokens.skip("::"):
            if tokens.kind != "name":
                raise tokens.error("expected a mnemonic after ::")
            start = tokens.start
            arguments.append(Argument(Kind.SECOND, tokens.take().lower()).at(tokens, start))
            continue
        arguments.append(_argument(tokens))
        if arguments[-1].kind is Kind.CALL and tokens.text in ("&", "|") and tokens.peek()[:1].isalpha():
            tokens.take()  # vmcnt(0) & expcnt(0)
        else:
            tokens.skip(",")
    return arguments


def _opens(tokens: Tokens, *names: str) -> str:
    """Takes `name(` for one of the names, and says which."""
    if tokens.text.lower() not in names or tokens.peek() != "(":
        return ""
    name = tokens.take().lower()
    tokens.take()
    return name


def _is_symbol(name: str, tokens: Tokens) -> bool:
    """llvm-mc knows registers in lower case only, so V1 may be a symbol, and v1 may not."""
    return name in tokens.symbols and not ((register := _REGISTER.fullmatch(name)) and register[2])


def _argument(tokens: Tokens) -> Argument:
    start = tokens.start
    if (found := _PLAIN_REGISTER.match(tokens.line, start)) and (register := _plain_register(found)):
        tokens.seek(found.end())
        return register.at(tokens, start)
    if found := _PLAIN_NUMBER.match(tokens.line, start):
        tokens.seek(found.end())
        number = Argument(Kind.INTEGER)
        number.value = int(found[0], 0)
        return number.at(tokens, start)
    tokens.descend()
    argument = _wrapped(tokens) if tokens.text.lower() in _WRAPPERS else _core(tokens, in_bars=False)
    tokens.depth -= 1
    return argument.at(tokens, start)


def _plain_register(found: re.Match[str]) -> Argument | None:
    register = Argument(Kind.REGISTER, found[1])
    register.value = int(found[2] or found[3])
    register.count = int(found[4]) - register.value + 1 if found[4] else 1
    return register if register.count > 0 else None


def _wrapped(tokens: Tokens) -> Argument:
    """One that may stand in `-`, `|…|`, `neg()` and the like."""
    start, closers = tokens.start, []
    following = tokens.peek() if tokens.text == "-" else ""
    if following == "-":
        raise Refusal("syntax", "-- is ambiguous: write neg(-x)", (start, start + 1))
    # Before a number, - is its sign. Before anything else it is the negate modifier.
    neg = following in ("|", "[") or (following[:1].isalpha() and not _is_symbol(following, tokens))
    if neg := neg and following not in ARITIES:
        tokens.take()
    sext = not neg and bool(_opens(tokens, "sext"))
    if sext or (not neg and _opens(tokens, "neg")):
        neg = not sext
        closers.append(")")
    absolute = "" if sext else ")" if _opens(tokens, "abs") else "|" if tokens.skip("|") else ""
    closers += absolute
    if forced := _opens(tokens, "lit", "lit64"):
        closers.append(")")
    core_start = tokens.start
    argument = _core(tokens, in_bars=closers[-1:] == ["|"])
    argument.core = core_start, tokens.end
    for closer in reversed(closers):
        if closer == "|" and argument.kind is Kind.INTEGER and tokens.text in ("+", "-", "*", "/", "<<", ">>"):
            raise tokens.error("an expression between bars needs parentheses: expected |")
        tokens.expect(closer)
    if neg or closers:
        argument.neg, argument.abs, argument.sext, argument.forced = neg, bool(absolute), sext, forced
    if forced and argument.kind not in (Kind.INTEGER, Kind.FLOAT, Kind.UNRESOLVED):
        raise Refusal("syntax", f"{forced}() takes a number", argument.core)
    return argument


def _core(tokens: Tokens, in_bars: bool) -> Argument:
    if tokens.kind == "name" and (named := _named(tokens, in_bars)):
        return named
    if tokens.kind == "float" or (tokens.text == "-" and _float_follows(tokens)):
        argument = Argument(Kind.FLOAT)
        argument.real = -tokens.real() if tokens.skip("-") else tokens.real()
        return argument
    if tokens.kind == "string":
        return Argument(Kind.STRING, tokens.take()[1:-1])
    if tokens.skip("["):
        return _with_items(Argument(Kind.LIST), tokens, "]")
    if tokens.skip("{"):
        return _with_items(Argument(Kind.RECORD), tokens, "}")
    if _DIMENSION.fullmatch(tokens.text):
        return Argument(Kind.NAME, tokens.take().lower())
    tree = parse_primary(tokens) if in_bars else parse_expression(tokens)
    if (value := evaluate(tree, tokens.symbols.get)) is not None:
        argument = Argument(Kind.INTEGER)
        argument.value = value
        return argument
    argument = Argument(Kind.UNRESOLVED)
    unknown = [name for name in names_of(tree) if tokens.symbols.get(name.text) is None]
    argument.tree, argument.items = tree, [Argument(Kind.NAME, name.text.lower()) for name in unknown]
    for item, (name, span) in zip(argument.items, unknown, strict=True):
        item.text, item.span, item.core = name, span, span
    return argument


def _float_follows(tokens: Tokens) -> bool:
    return Tokens(tokens.line, tokens.symbols, tokens.start + 1).kind == "float"


def _named(tokens: Tokens, in_bars: bool) -> Argument | None:
    """Whatever starts with a name, unless that is an expression."""
    name, following = tokens.text.lower(), tokens.peek()
    is_symbol = _is_symbol(tokens.text, tokens)
    if (register := _REGISTER.fullmatch(name)) and (not is_symbol if register[2] else following == "["):
        tokens.take()
        argument = Argument(Kind.REGISTER, "a" if register[1] == "acc" else register[1])
        if register[2]:
            argument.value, argument.half = int(register[2]), register[3] or ""
        else:
            _read_range(argument, tokens)
        return argument
    if following == ":":
        tokens.take(), tokens.take()
        argument = Argument(Kind.KEYED, name)
        argument.items = [_argument(tokens)]
        return argument
    if following == "(" and tokens.text not in ARITIES:
        tokens.take(), tokens.take()
        return _with_items(Argument(Kind.CALL, name), tokens, ")")
    if following == "(" or is_symbol or (not in_bars and (following in OPERATORS or following == "@")):
        return None
    return Argument(Kind.NAME, tokens.take().lower())


def _index(tokens: Tokens) -> int:
    start, tree = tokens.start, parse_expression(tokens)
    if (value := evaluate(tree, tokens.symbols.get)) is None:
        unknown = (name for name in names_of(tree) if tokens.symbols.get(name.text) is None)
        name, span = next(unknown, ("this", (start, tokens.end)))
        raise Refusal("undefined-symbol", f"a register index needs a value, and {name} has none", span)
    return int(value)


def _read_range(register: Argument, tokens: Tokens) -> None:
    tokens.take()
    start = tokens.start
    first = last = _index(tokens)
    if tokens.skip(":"):
        last_start, last = tokens.start, _index(tokens)
        if not 0 <= last < 2**32:
            raise Refusal("register-range", f"invalid register index: {last}", (last_start, tokens.end))
    if not 0 <= first <= last:
        typed = tokens.line[start : tokens.end]
        message = f"invalid register range: {typed} must count up, from 0 or more"
        raise Refusal("register-range", message, (start, tokens.end))
    tokens.expect("]")
    register.value, register.count = first, last - first + 1
    if tokens.text.lower() in (".l", ".h") and register.count == 1:
        register.half = tokens.take()[1].lower()


def _with_items(argument: Argument, tokens: Tokens, closer: str) -> Argument:
    items: list[Argument] = []
    while not tokens.skip(closer):
        if items and not tokens.skip(","):
            raise tokens.error(f"expected a comma or {closer}")
        items.append(_argument(tokens))
    argument.items = items
    return argument
