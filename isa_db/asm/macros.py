"""Macros as text: their parameters, how a call's arguments are split, and how those are put into the body."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from isa_db.codec.refusal import Refusal

#: Gives the value of the expression at a column, and the column after it.
Evaluate = Callable[[int], tuple[int, int]]

_NAME = r"[A-Za-z_.$][\w.$]*+"
_PARAMETER = re.compile(rf"({_NAME})\s*+(?::\s*+(\w*+)\s*+)?(=\s*+)?", re.ASCII)
_KEYWORD = re.compile(rf"({_NAME})\s*+=(?!=)\s*+", re.ASCII)
_SEPARATOR = re.compile(r"\s*+,?\s*+")
#: Spaces end an argument, except beside an operator: `a + b` is one argument, and `a b` and `a % b` are not.
_TOKEN = re.compile(
    r"""(?P<space>\s*+)(?:(?P<operator>[=!<>]=|[-+~/*|^&!<>]|\.(?![\w.$]))
        | "(?P<string>(?:[^"\\]++|\\.)*+)" | '\\?.' | [\w.$]++ | . | \Z)""",
    re.VERBOSE | re.ASCII,
)
#: Arguments that commas alone divide, which is most.
_SIMPLE_ARGUMENTS = re.compile(r"[\w.$\[\]:+*-]++(?:,[ \t]*+[\w.$\[\]:+*-]++)*+", re.ASCII)
_ANGLE_STRING = re.compile(r"<((?:[^>!]++|!.)*+)>")
_REFERENCE = re.compile(r"\\(?:[@+]|\(\)|[\w.$]*+)", re.ASCII)
#: After `.altmacro`, a parameter needs no backslash, and an & after it is dropped.
_ALTERNATE_REFERENCE = re.compile(r"\\(?:[@+]|\(\))|\\?[\w.$]++&?", re.ASCII)


class Parameter(NamedTuple):
    name: str
    default: str = ""
    #: "req", "vararg" or "".
    qualifier: str = ""


class Macro:
    """Also the body of a `.rept`, `.irp` or `.irpc`, which is a macro that is called at once."""

    def __init__(self, name: str, parameters: Sequence[Parameter], lines: list[str], line: int, file: str | None):
        self.name, self.parameters, self.lines = name, parameters, lines
        #: Where its body starts.
        self.line, self.file = line, file
        #: What `\+` stands for: the number of its earlier expansions.
        self.count = 0
        #: By the text of a call, its arguments.
        self.known_calls: dict[str, list[str]] = {}
        self._templates: dict[bool, tuple[str, dict[int, int]]] = {}
        #: The last expansion, with what it was made from. Loops often ask for it again.
        self._last: tuple[object, int, list[str]] = None, 0, []
        self._names = *(it.name for it in parameters), "+", *(() if name in (".rept", ".rep") else "@")

    def expanded(
        self, arguments: Sequence[str], calls: int, is_alternate: bool, charge: Callable[[int], None]
    ) -> list[str]:
        """`calls` counts those of all macros so far. `charge` is told the number of characters before they are made."""
        if is_alternate not in self._templates:
            self._templates[is_alternate] = _template("\n".join(self.lines), self._names, is_alternate)
        template, uses = self._templates[is_alternate]
        values = *arguments, str(self.count), str(calls)
        self.count += 1
        last_source, size, lines = self._last
        if last_source == (source := (template, *map(values.__getitem__, uses))):
            charge(size)
            return lines
        charge(size := len(template) + sum([len(values[index]) * count for index, count in uses.items()]))
        lines = template.format(*values).split("\n") if self.lines else []
        self._last = source, size, lines
        return lines


def _template(body: str, names: tuple[str, ...], is_alternate: bool) -> tuple[str, dict[int, int]]:
    """For `str.format`, with how often each argument is used. `names` has the parameters, and then + and @."""
    indices, uses = {name: index for index, name in enumerate(names)}, dict[int, int]()

    def field(reference: re.Match[str]) -> str:
        if (index := indices.get(reference[0].lstrip("\\").rstrip("&"))) is None:
            return "" if reference[0] == "\\()" else reference[0]
        uses[index] = uses.get(index, 0) + 1
        return f"{{{index}}}"

    pattern = _ALTERNATE_REFERENCE if is_alternate and names[0] != "+" else _REFERENCE
    return pattern.sub(field, body.replace("{", "{{").replace("}", "}}")), uses


def read_parameters(text: str, position: int) -> list[Parameter]:
    """Those of a `.macro` line, which start at `position`."""
    parameters: dict[str, Parameter] = {}
    qualifier = ""
    while (position := _after_separator(text, position)) < len(text):
        if not (found := _PARAMETER.match(text, position)):
            raise Refusal("syntax", "expected the name of a parameter", (position, position + 1))
        if qualifier == "vararg":
            raise Refusal("syntax", "no parameter may follow one that is :vararg", found.span(1))
        name, qualifier = found[1], found[2] or ""
        if name in parameters:
            raise Refusal("syntax", f"the macro has two parameters named '{name}'", found.span(1))
        if found[2] not in (None, "req", "vararg"):
            raise Refusal("syntax", f"expected the qualifier req or vararg, not '{qualifier}'", found.span(2))
        default, position = _argument(text, found.end()) if found[3] else ("", found.end())
        parameters[name] = Parameter(name, default, qualifier)
    return list(parameters.values())


def read_list(text: str, position: int, evaluate: Evaluate | None) -> list[str]:
    """The values of `.irp`. Empty ones at the end do not count."""
    values = []
    while position < len(text):
        value, position = _value(text, position, evaluate)
        values.append(value)
        position = _after_separator(text, position)
    while values and not values[-1]:
        values.pop()
    return values


def read_arguments(macro: Macro, text: str, position: int, evaluate: Evaluate | None) -> list[str]:
    """One for each parameter, from the call's text after `position`. `evaluate` is given only after `.altmacro`."""
    parameters = macro.parameters
    position = len(text) - len(text[position:].lstrip())
    if _SIMPLE_ARGUMENTS.fullmatch(text, position):
        given = [argument.lstrip() for argument in text[position:].split(",")]
        if len(given) == len(parameters):
            return given
    has_rest = bool(parameters) and parameters[-1].qualifier == "vararg"
    values, count, has_keywords = dict[str, str](), 0, False
    while position < len(text) or (count == len(parameters) and text.endswith(",") and not has_rest):
        if count == len(parameters):
            message = f"too many positional arguments: {macro.name} takes {count}"
            help = "Spaces divide arguments as commas do, except beside an operator or in parentheses."
            raise Refusal("macro-arguments", message, (position, len(text)), help=help)
        name = parameters[count].name
        if keyword := _KEYWORD.match(text, position):
            name, position, has_keywords = keyword[1], keyword.end(), True
            if all(name != parameter.name for parameter in parameters):
                message = f"parameter named '{name}' does not exist for macro '{macro.name}'"
                raise Refusal("macro-arguments", message, keyword.span(1))
        elif has_keywords:
            raise Refusal("macro-arguments", "cannot mix positional and keyword arguments", (position, len(text)))
        if parameters[count].qualifier == "vararg" and not (evaluate and text[position : position + 1] in "%<"):
            value, position = text[position:], len(text)
        else:
            value, position = _value(text, position, evaluate)
        if value or text[position - 1] in '">':  # "" is given, though it is empty
            values[name] = value
        count, position = count + 1, _after_separator(text, position)
    for name, _, qualifier in parameters:
        if qualifier == "req" and name not in values:
            raise Refusal("macro-arguments", f"missing value for required parameter '{name}' in macro '{macro.name}'")
    return [values.get(name, default) for name, default, _ in parameters]


def _after_separator(text: str, position: int) -> int:
    return _SEPARATOR.match(text, position).end()  # type: ignore[union-attr]  # it may be empty


def _value(text: str, position: int, evaluate: Evaluate | None) -> tuple[str, int]:
    if evaluate and text.startswith("%", position):
        number, end = evaluate(position + 1)
        return str(number), end
    if evaluate and (found := _ANGLE_STRING.match(text, position)):
        return re.sub("!(.)", r"\1", found[1]), found.end()
    return _argument(text, position)


def _argument(text: str, start: int) -> tuple[str, int]:
    """Its text, without quotes and without the spaces beside operators; and where it ends."""
    pieces, depth, end, follows_operator = [], 0, start, False
    for token in _TOKEN.finditer(text, start):
        word = token[0][len(token["space"]) :]
        if not word or (
            not depth
            and (word == "," or (token["space"] and not (follows_operator or token["operator"] or word == "=")))
        ):
            break
        if word == "=" and (depth or not token["space"] or follows_operator):
            raise Refusal("macro-arguments", "unexpected = in a macro's argument", (token.end() - 1, token.end()))
        pieces += [token["space"] if depth else "", word if token["string"] is None else token["string"]]
        depth += (word == "(") - (word == ")" and depth > 0)
        end, follows_operator = token.end(), bool(token["operator"]) or word == "="
    if depth:
        raise Refusal("macro-arguments", "unbalanced parentheses in macro argument", (start, end))
    return "".join(pieces), end
