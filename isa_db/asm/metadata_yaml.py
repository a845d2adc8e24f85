"""Reads the YAML of a metadata block as LLVM does, and packs it as MessagePack.

libyaml parses it. The tree is built here from its events, as LLVM gives scalars other types than YAML's own rules do.
"""

import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgpack
import yaml

from isa_db.budget import Budget
from isa_db.codec.refusal import Refusal
from isa_db.results import Location

MAX_NESTING = 32
#: A key or a value takes as long as so many plain instructions.
_NODE_COST = 10
#: Those whose indentation is tried on a line that is not valid.
_LINES_ABOVE = 8

Scalar = int | float | bool | str | None

#: The assembler's own comments end a line here too.
_BEFORE_COMMENT = re.compile(r"""(?:[^;/"']++|"(?:[^"\\]++|\\.)*+"?|(?<![^\s\[{,])'[^']*+'|'|/(?!/))*+""")
#: YAML forbids tabs there. LLVM counts each as one space.
_INDENT = re.compile(r"[ \t-]*+")
_INTEGER = re.compile(r"(-?)(?:0[xX]([\da-fA-F]++)|0[bB]([01]++)|0o?([0-7]++)|(0|[1-9]\d{0,19}))", re.ASCII)
_RADIXES = {2: 16, 3: 2, 4: 8, 5: 10}
#: What C's strtod takes.
_FLOAT = re.compile(
    r"\s*+[-+]?(?:(?P<hex>0x(?:[\da-f]++\.?[\da-f]*+|\.[\da-f]++)(?:p[-+]?\d++)?)"
    r"|(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|inf|infinity|nan)",
    re.IGNORECASE | re.ASCII,
)
_BOOLEANS = {"true": True, "false": False}
_TAGGED_BOOLEANS = _BOOLEANS | {"y": True, "yes": True, "on": True, "n": False, "no": False, "off": False}
_LEAST_FLOAT32, _MOST_FLOAT32 = struct.unpack(">2f", bytes.fromhex("00800000 7f7fffff"))
_HELP = "Entries of one map or list start in the same column, and a string with any of :{}[],#% needs quotes."


class MetadataError(Exception):
    def __init__(self, refusal: Refusal, location: Location, replaced: tuple[int, int] | None = None) -> None:
        """`replaced` is the part of the line that the replacements are for, if that is not the refusal's span."""
        self.refusal, self.location, self.replaced = refusal, location, replaced


@dataclass(slots=True)
class YamlNode:
    value: "Scalar | list[YamlNode] | dict[Scalar, YamlNode]"
    #: Where it starts. The span is that of a scalar's first line, or of a collection's first character.
    location: Location
    span: tuple[int, int]
    #: Its key, if it is an entry of a map.
    key: "YamlNode | None" = None

    @property
    def text(self) -> str:
        return self.location.text[slice(*self.span)]

    def error(self, code: str, message: str, help: str = "", replacements: Sequence[str] = ()) -> MetadataError:
        return MetadataError(Refusal(code, message, self.span, help=help, replacements=replacements), self.location)


def integer(text: str) -> int | None:
    if not (found := _INTEGER.fullmatch(text)):
        return None
    assert found.lastindex
    number = int(found[1] + found[found.lastindex], _RADIXES[found.lastindex])
    return number if -(2**63) <= number < 2**64 else None


def _float(text: str) -> float | None:
    if not (found := _FLOAT.fullmatch(text)):
        return None if text else 0.0
    with suppress(OverflowError):
        return float.fromhex(text) if found["hex"] else float(text)
    return float("-inf" if text.lstrip().startswith("-") else "inf")


def untagged(text: str) -> Scalar:
    """Quotes make no difference: "12" is a number, and only the tag !str keeps it a string."""
    for read in (integer, _BOOLEANS.get, _float):
        if (value := read(text)) is not None:
            return value
    return text


def read_yaml(lines: Sequence[Location], whole: Location, budget: Budget) -> YamlNode:
    """The first document. `whole` stands for the block. Raises MetadataError."""
    texts = [_yaml_line(line.text) for line in lines]
    places = lines or [whole]
    try:
        events = yaml.parse("\n".join(texts), yaml.CBaseLoader)
        for event in events:
            if isinstance(event, yaml.NodeEvent):
                return _TreeBuilder(events, places, budget).document(event)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, texts, places, budget) from None
    except (yaml.YAMLError, UnicodeError):
        message = "invalid YAML: it holds a character that cannot be printed"
        odd = next((line for line in lines if not line.text.expandtabs().isprintable()), whole)
        raise MetadataError(Refusal("metadata-syntax", message), odd) from None
    return YamlNode({}, whole, (0, len(whole.text)))


def _syntax_error(
    error: yaml.MarkedYAMLError, texts: list[str], places: Sequence[Location], budget: Budget
) -> MetadataError:
    """A mistake often shows only on a later line, so it is put on the line where a repair makes the YAML valid."""
    message = f"invalid YAML: {' '.join(filter(None, (error.problem, error.context)))}"
    found, opened = error.problem_mark, error.context_mark
    assert found
    for number in dict.fromkeys([found.line, *([opened.line] if opened else []), found.line - 1]):
        for line in _repairs(texts, number) if 0 <= number < len(texts) else ():
            if _is_yaml("\n".join([*texts[:number], line, *texts[number + 1 :]]), budget):
                old = texts[number].rstrip()
                span = len(old) - len(old.lstrip()), len(old)
                refusal = Refusal("metadata-syntax", message, span, help=_HELP, replacements=[line])
                return MetadataError(refusal, places[number], replaced=(0, len(old)))
    mark = opened if opened and found.line >= len(texts) else found
    return _node(None, mark, mark, places).error("metadata-syntax", message, _HELP)


def _repairs(texts: list[str], number: int) -> Iterator[str]:
    """The line with one usual slip undone: a missing space, bracket or quote, or a wrong indentation."""
    line = texts[number].rstrip()
    yield re.sub(r":(?=\S)", ": ", line)
    yield from (line + closing for closing in "]}'\"")
    above = (_INDENT.match(it)[0] for it in reversed(texts[max(number - _LINES_ABOVE, 0) : number]))  # type: ignore[index]
    for indent in dict.fromkeys(it.find("-") if line.lstrip().startswith("-") else len(it) for it in above):
        yield " " * indent + line.lstrip()


def _is_yaml(text: str, budget: Budget) -> bool:
    depth = 0
    with suppress(yaml.YAMLError):
        for event in yaml.parse(text, yaml.CBaseLoader):
            budget.charge(1, "steps in descriptors and metadata")
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_NESTING or isinstance(event, yaml.DocumentEndEvent):
                return depth == 0
    return False


def _yaml_line(line: str) -> str:
    if ";" in line or "//" in line:
        line = _BEFORE_COMMENT.match(line)[0]  # type: ignore[index]  # it may be empty
    return _INDENT.sub(lambda found: found[0].replace("\t", " "), line, 1) if "\t" in line else line


def _node(value: Any, start: Any, end: Any, places: Sequence[Location]) -> YamlNode:
    location = places[min(start.line, len(places) - 1)]
    last = end.column if end.line == start.line else len(location.text)
    return YamlNode(value, location, (start.column, max(last, start.column + 1)))


class _TreeBuilder:
    def __init__(self, events: Iterator[Any], places: Sequence[Location], budget: Budget) -> None:
        self._events, self._places, self._budget = events, places, budget

    def document(self, first: Any) -> YamlNode:
        root = self._build(first, 0)
        next(self._events)  # the document's end, or a mistake
        return root

    def _build(self, event: Any, depth: int) -> YamlNode:
        self._budget.charge(_NODE_COST, "steps in descriptors and metadata")
        node = _node(None, event.start_mark, event.end_mark, self._places)
        if isinstance(event, yaml.ScalarEvent):
            node.value = _scalar(event, node)
        elif isinstance(event, yaml.AliasEvent):
            raise node.error("metadata-syntax", "LLVM's YAML has no aliases", "Write the value out.")
        elif depth == MAX_NESTING:
            raise node.error("too-deep", f"the metadata is nested more than {MAX_NESTING} deep")
        elif isinstance(event, yaml.SequenceStartEvent):
            node.value = list(self._items(depth + 1))
        else:
            node.value = self._entries(depth + 1)
        return node

    def _items(self, depth: int) -> Iterator[YamlNode]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield self._build(event, depth)

    def _entries(self, depth: int) -> dict[Scalar, YamlNode]:
        entries: dict[Scalar, YamlNode] = {}
        for key in (items := self._items(depth)):
            if isinstance(key.value, list | dict):
                raise key.error("metadata-syntax", "expected a key: a word or a number", _HELP)
            if key.value in entries:
                raise _duplicated(key)
            entries[key.value] = value = next(items)
            value.key = key
        return entries


def _duplicated(key: YamlNode) -> MetadataError:
    message, help = f"duplicated key {key.text[:80]}", "Remove one, or start a new item of the list with a dash."
    line = key.location.text
    is_alone = not line[: key.span[0]].strip() and line.count(":") == 1
    refusal = Refusal("metadata-key", message, key.span, help=help, replacements=[""] * is_alone)
    return MetadataError(refusal, key.location, replaced=(0, len(line)))


def _scalar(event: Any, node: YamlNode) -> Scalar | list[YamlNode]:
    text: str = event.value
    value: Scalar
    match event.tag:
        case None | "tag:yaml.org,2002:str":
            return untagged(text) if text or event.style else []
        case "!nil":
            return None
        case "!int":
            value = integer(text)
        case "!float":
            value = _float(text)
        case "!bool":
            value = _TAGGED_BOOLEANS.get(text.lower())
        case _:
            return text
    if value is None:
        raise node.error("metadata-value", f"{text[:40]!r} is no {event.tag}", replacements=[text])
    return value


def _key_order(key: Scalar) -> tuple[int, Any]:
    return (int, type(None), bool, float, str).index(type(key)), key.encode() if isinstance(key, str) else key


def packed(root: YamlNode) -> bytes:
    """As LLVM writes it: keys are sorted, and a float has 32 bits if it is within their range."""
    packer, narrow, parts = msgpack.Packer(), msgpack.Packer(use_single_float=True), []

    def add(value: Scalar | list[YamlNode] | dict[Scalar, YamlNode]) -> None:
        if isinstance(value, dict):
            parts.append(packer.pack_map_header(len(value)))
            for key in sorted(value, key=_key_order):
                add(key)
                add(value[key].value)
        elif isinstance(value, list):
            parts.append(packer.pack_array_header(len(value)))
            for item in value:
                add(item.value)
        else:
            is_narrow = isinstance(value, float) and _LEAST_FLOAT32 <= abs(value) <= _MOST_FLOAT32
            parts.append((narrow if is_narrow else packer).pack(value))

    add(root.value)
    return b"".join(parts)
