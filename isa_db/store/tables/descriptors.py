"""Structures of bit fields that are not instructions, such as the kernel descriptor (descriptors/*.txt)."""

import re
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import JSON, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from isa_db.store.conditions import Conditions
from isa_db.store.lines import Line, read_lines
from isa_db.store.queries.descriptors import DescriptorRule
from isa_db.store.schema import Table
from isa_db.store.shapes import options_of

_BITS = re.compile(r"(\d+)(?::(\d+))?")
_OPTIONS = ("directive", "default", "values", "sgprs", "block", "as")
_NOTATIONS = ("", "number", "count", "address", "address256", "fixed", "signed_fixed", "flags", "float_modes")
_TEST = re.compile(r"([\w|]+)(\?=|!=|=|<|>)(\w+)")
#: A number, its name, its meaning, and the processors on which it has them.
_Values = list[tuple[int, str, str, frozenset[str]]]


class DescriptorRow(Table, name="descriptor"):
    kind: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[int]
    #: In bytes.
    size: Mapped[int]
    title: Mapped[str]
    #: The dword that one given alone is taken for.
    alone: Mapped[int]
    #: The kinds that take its place on later processors.
    later: Mapped[list[str]] = mapped_column(JSON)
    #: The processors on which bits in no field are undescribed rather than reserved, separated by spaces.
    partial: Mapped[str]


class DescriptorFieldRow(Table, name="descriptor_field"):
    """A field, on the processors that agree about it."""

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str] = mapped_column(ForeignKey("descriptor.kind"))
    #: Separated by spaces. Not a target set: these must not tell processors apart for the codec.
    processors: Mapped[str]
    name: Mapped[str]
    #: The name, offset and size in bytes of the word that it is in.
    word: Mapped[tuple[str, int, int]] = mapped_column(JSON)
    #: The highest and lowest bit of each run, counted from the descriptor's start; the value's low bits first.
    runs: Mapped[list[tuple[int, int]]] = mapped_column(JSON)
    meaning: Mapped[str]
    #: Each named value's number, name and meaning.
    named_values: Mapped[list[tuple[int, str, str]]] = mapped_column(JSON)
    directive: Mapped[str]
    default_value: Mapped[int]
    #: The user SGPRs that each unit of its value takes.
    sgprs: Mapped[int]
    #: If it counts registers in blocks, less one: the size of a block in wave64. Otherwise 0.
    block: Mapped[int]
    #: How its value is put into words, if not by its name or as a plain number.
    notation: Mapped[str]


class DescriptorRuleRow(Table, name="descriptor_rule", record=DescriptorRule):
    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str] = mapped_column(ForeignKey("descriptor.kind"))
    processors: Mapped[str]
    #: A field's name or a bit's number, a comparison, and a number or another field's name.
    tests: Mapped[list[tuple[str, str, int | str]]] = mapped_column(JSON)


def rows(spec: Path) -> Iterator[Table]:
    reader = _Reader(spec)
    for path in sorted((spec / "descriptors").glob("*.txt")):
        for line in read_lines(path):
            yield from reader.read(line)


class _Reader:
    def __init__(self, spec: Path) -> None:
        self._spec, self._conditions = spec, Conditions(spec)
        self._tables: dict[str, _Values] = {}
        self._table: _Values | None = None
        self._descriptors: list[DescriptorRow] = []
        self._word = ("", 0, 0)
        #: Of the present descriptor: each field's meaning, and each processor's names and bits that are taken.
        self._meanings: dict[str, str] = {}
        self._taken: dict[str, set[str | int]] = {}
        self._taken_in: dict[str, dict[str, set[str | int]]] = {}
        #: A rule's first line, until the line with its texts has come.
        self._rule: Line | None = None

    def read(self, line: Line) -> Iterator[Table]:
        match line.words:
            case [message, help] if self._rule and line.indented:
                yield from self._rules(self._rule, message, help)
                self._rule = None
            case _ if self._rule:
                raise line.error("expected the message and the help of the rule above")
            case ["rule", _, "error" | "warning" | "note", _, _, _, *_]:
                self._rule = line
            case ["values", name, *rest] if name not in self._tables:
                _, options = _text_and_options(rest, ("symbols", "prefix"), line)
                self._table = self._tables[name] = self._symbols(options, line) if options else []
            case [condition, first, *names] if line.indented and self._table is not None and not condition[0].isdigit():
                targets = self._conditions.targets(condition, line)
                self._table += [(number, name, "", targets) for number, name in enumerate(names, _number(first, line))]
            case [number, name, *rest] if line.indented and self._table is not None:
                meaning, options = _text_and_options(rest, ("when",), line)
                targets = self._conditions.targets(options.get("when", "all"), line)
                self._table.append((_number(number, line), name, meaning, targets))
            case ["descriptor", kind, size, *rest] if kind not in self._taken_in:
                yield self._descriptor(kind, _number(size, line), rest, line)
            case ["word", name, offset, size] if self._descriptors:
                self._word = (name, _number(offset, line), _number(size, line))
            case ["field", name, bits, condition, *rest] if self._descriptors:
                yield from self._field(name, self._runs(bits, line), condition, rest, line)
            case _:
                raise line.error("expected a `rule`, a new `values` or `descriptor`, or a value, `word` or `field`")

    def _symbols(self, options: dict[str, str], line: Line) -> _Values:
        """A table of symbols.txt, without the names that stand for no value."""
        found, topic = [], ""
        for row in read_lines(self._spec / "symbols.txt"):
            if row.words[0] == "table":
                topic = row.words[1]
            elif topic == options.get("symbols"):
                targets = self._conditions.targets(row.words[0], row)
                for name, _, number in (word.partition("=") for word in row.words[1:] if "RESERVED" not in word):
                    found.append((_number(number, row), name.removeprefix(options.get("prefix", "")), "", targets))
        if not found:
            raise line.error("symbols= must name a table of symbols.txt")
        return found

    def _descriptor(self, kind: str, size: int, rest: list[str], line: Line) -> DescriptorRow:
        title, options = _text_and_options(rest, ("alone", "later", "partial"), line)
        row = DescriptorRow(
            kind=kind,
            position=len(self._descriptors),
            size=size,
            title=title,
            alone=_number(options.get("alone", "0"), line),
            later=options["later"].split(",") if "later" in options else [],
            partial=" ".join(sorted(self._conditions.targets(options.get("partial", "!all"), line))),
        )
        self._descriptors.append(row)
        self._word, self._meanings, self._taken = (kind, 0, size), {}, self._taken_in.setdefault(kind, {})
        return row

    def _rules(self, line: Line, message: str, help: str) -> Iterator[DescriptorRuleRow]:
        _, kind, severity, code, condition, *words = line.words
        fix = _number(words.pop().removeprefix("fix="), line) if words[-1].startswith("fix=") else None
        targets = sorted(self._conditions.targets(condition, line))
        taken = self._taken_in[line.expect(kind, self._taken_in, "descriptor")]
        tests = []
        for word in words:
            if not (test := _TEST.fullmatch(word)):
                raise line.error(f"expected a test such as TYPE!=0, not {word}")
            for name in (*test[1].split("|"), test[3]):
                if not name.isdigit() and not all(name in taken.get(target, ()) for target in targets):
                    raise line.error(f"not all of {condition} have a field {name}")
            tests.append((test[1], test[2], int(test[3]) if test[3].isdigit() else test[3]))
        for name in tests[0][0].split("|"):
            yield DescriptorRuleRow(
                kind=kind,
                processors=" ".join(targets),
                tests=[(name, *tests[0][1:]), *tests[1:]],
                severity=severity,
                code=code,
                message=message,
                help=help,
                fix=fix,
            )

    def _runs(self, bits: str, line: Line) -> list[tuple[int, int]]:
        runs, start = [], 8 * self._word[1]
        for run in bits.split("+") if bits != "-" else ():
            if not (ends := _BITS.fullmatch(run)):
                raise line.error(f"expected bits such as 7, 11:4 or 3:0+31, not {bits}")
            runs.append((start + int(ends[1]), start + int(ends[2] or ends[1])))
        if not all(low <= high < 8 * self._descriptors[-1].size for high, low in runs):
            raise line.error(f"{bits} is the wrong way round, or outside the descriptor")
        return runs

    def _field(
        self, name: str, runs: list[tuple[int, int]], condition: str, rest: list[str], line: Line
    ) -> Iterator[DescriptorFieldRow]:
        meaning, options = _text_and_options(rest, _OPTIONS, line)
        meaning = self._meanings[name] = meaning or self._meanings.get(name, "")
        if not meaning:
            raise line.error(f"{name} needs a meaning")
        table = self._tables[line.expect(options["values"], self._tables, "values")] if "values" in options else []
        default = _number(options.get("default", "0"), line)
        bits = {bit for high, low in runs for bit in range(low, high + 1)}
        by_values: dict[tuple[tuple[int, str, str], ...], list[str]] = {}
        for target in sorted(self._conditions.targets(condition, line)):
            taken = self._taken.setdefault(target, set())
            if name in taken or not taken.isdisjoint(bits):
                raise line.error(f"on {target}, another field has the name or a bit of {name}")
            taken.update(bits, [name])
            by_values.setdefault(tuple(it[:3] for it in table if target in it[3]), []).append(target)
        for values, processors in by_values.items():
            if bits and max([default, *(it[0] for it in values)]) >> len(bits):
                raise line.error(f"the default or a named value does not fit in {name}")
            yield DescriptorFieldRow(
                kind=self._descriptors[-1].kind,
                processors=" ".join(processors),
                name=name,
                word=self._word,
                runs=runs,
                meaning=meaning,
                named_values=values,
                directive=options.get("directive", ""),
                default_value=default,
                sgprs=_number(options.get("sgprs", "0"), line),
                block=_number(options.get("block", "0"), line),
                notation=line.expect(options.get("as", ""), _NOTATIONS, "notation"),
            )


def _text_and_options(words: list[str], known: tuple[str, ...], line: Line) -> tuple[str, dict[str, str]]:
    text = words.pop(0) if words and not re.fullmatch(r"\w+=\S+", words[0]) else ""
    return text, {line.expect(name, known, "option"): value for name, value in options_of(words).items()}


def _number(word: str, line: Line) -> int:
    try:
        return int(word, 0)
    except ValueError:
        raise line.error(f"expected a number, not {word}") from None
