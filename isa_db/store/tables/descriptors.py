"""Structures of bit fields that are not instructions, such as the kernel descriptor (descriptors/*.txt)."""

import re
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import JSON, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from isa_db.store.conditions import Conditions
from isa_db.store.lines import Line, read_lines
from isa_db.store.schema import Table

_BITS = re.compile(r"(\d+)(?::(\d+))?")
_OPTIONS = ("directive", "default", "values", "sgprs", "block")
#: A number, its name, its meaning, and the processors on which it has them.
_Values = list[tuple[int, str, str, frozenset[str]]]


class DescriptorRow(Table):
    __tablename__ = "descriptor"

    kind: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[int]
    #: In bytes.
    size: Mapped[int]
    title: Mapped[str]


class DescriptorFieldRow(Table):
    """A field, on the processors that agree about it."""

    __tablename__ = "descriptor_field"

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


def rows(spec: Path) -> Iterator[Table]:
    reader = _Reader(Conditions(spec))
    for path in sorted((spec / "descriptors").glob("*.txt")):
        for line in read_lines(path):
            yield from reader.read(line)


class _Reader:
    def __init__(self, conditions: Conditions) -> None:
        self._conditions = conditions
        self._tables: dict[str, _Values] = {}
        self._table: _Values | None = None
        self._descriptors: list[DescriptorRow] = []
        self._word = ("", 0, 0)
        #: Of the present descriptor: each field's meaning, and each processor's names and bits that are taken.
        self._meanings: dict[str, str] = {}
        self._taken: dict[str, set[str | int]] = {}

    def read(self, line: Line) -> Iterator[Table]:
        match line.words:
            case ["values", name] if name not in self._tables:
                self._table = self._tables[name] = []
            case [number, name, *rest] if line.indented and self._table is not None:
                meaning, options = _text_and_options(rest, ("when",), line)
                targets = self._conditions.targets(options.get("when", "all"), line)
                self._table.append((_number(number, line), name, meaning, targets))
            case ["descriptor", kind, size, title] if all(kind != it.kind for it in self._descriptors):
                row = DescriptorRow(kind=kind, position=len(self._descriptors), size=_number(size, line), title=title)
                self._descriptors.append(row)
                self._word, self._meanings, self._taken = (kind, 0, row.size), {}, {}
                yield row
            case ["word", name, offset, size] if self._descriptors:
                self._word = (name, _number(offset, line), _number(size, line))
            case ["field", name, bits, condition, *rest] if self._descriptors:
                yield from self._field(name, self._runs(bits, line), condition, rest, line)
            case _:
                raise line.error("expected a new `values` or `descriptor`, or a value, `word` or `field` of one")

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
            )


def _text_and_options(words: list[str], known: tuple[str, ...], line: Line) -> tuple[str, dict[str, str]]:
    text = words.pop(0) if words and not re.fullmatch(r"\w+=\S+", words[0]) else ""
    pairs = (word.partition("=") for word in words)
    return text, {line.expect(name, known, "option"): value for name, _, value in pairs}


def _number(word: str, line: Line) -> int:
    try:
        return int(word, 0)
    except ValueError:
        raise line.error(f"expected a number, not {word}") from None
