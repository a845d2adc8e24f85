"""Reads and checks spec/operations/. docs/spec-operations.md describes the grammar."""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, get_args

from isa_db.store import operations
from isa_db.store.conditions import Conditions
from isa_db.store.lines import Line
from isa_db.store.operations import OperandDefinition, Operation
from isa_db.store.patterns import Choice, FamilyMember, Vocabularies, files_in

_PATTERN = re.compile(r"(?:\{[^}]*\})*\w(?:\w|\{[^}]*\})*")
_FACT = re.compile(r"(?P<text>[^@?]+)(?:@(?P<targets>[^?]+))?(?:\?(?P<off>!?)(?P<switch>\w+))?")
_TYPE = r"(?P<type>(?P<element>\w+?)(?:x(?P<count>\d+|N))?)"
_OPERAND = re.compile(rf"(?P<optional>\[)?(?P<name>\w+):(?P<access>\w+):{_TYPE}(?(optional)\])")

#: The access, whether it is partial, and the half.
_ACCESSES: dict[str, tuple[Any, bool, Any]] = {
    "r": ("read", False, None),
    "w": ("write", False, None),
    "rw": ("read-write", False, None),
    "wpart": ("write", True, None),
    "wlo": ("write", True, "low"),
    "whi": ("write", True, "high"),
}
_VALUES = {
    "reads": get_args(operations.ImplicitRegister),
    "writes": get_args(operations.ImplicitRegister),
    "flow": get_args(operations.Flow),
    "unit": get_args(operations.Unit),
    "memory": get_args(operations.Memory),
    "action": get_args(operations.Action),
    "counts": get_args(operations.Counter),
    "narrow": ("keeps",),
}


class _Fact(NamedTuple):
    """An operand, or the values of a key, with the conditions under which it holds."""

    key: str
    value: Any
    generations: frozenset[str]
    switch: str | None
    if_on: bool


class OperationSpec:
    """The operations of `mnemonics`. Patterns may spell other names too."""

    def __init__(self, spec: Path, conditions: Conditions, mnemonics: set[str]) -> None:
        #: The bits of each switch, as formats write them.
        self.switches: dict[str, str] = {}
        self._conditions, self._mnemonics = conditions, mnemonics
        self._slots: dict[str, tuple[str, ...]] = {}
        self._types: dict[str, int] = {}
        self._entries: dict[str, FamilyMember] = {}
        self._meaning_lines: list[tuple[list[str], Vocabularies, Line]] = []
        #: By mnemonic and operand.
        self._meanings: dict[tuple[str, str], str] = {}
        self._parsed: dict[str, _Fact] = {}
        self._facts = functools.cache(self._read_facts)
        for path, vocabularies in files_in(spec / "operations"):
            self._read(path, vocabularies)
        for entry in self._meaning_lines:
            self._read_meanings(*entry)

    def line_of(self, mnemonic: str) -> Line | None:
        return self._entries[mnemonic].line if mnemonic in self._entries else None

    def variants(self, mnemonic: str, generation: str, switches: set[str]) -> Iterator[Operation]:
        """An operation for each setting of those `switches` that matter to the mnemonic."""
        facts = [fact for fact in self._facts(mnemonic) if generation in fact.generations]
        used = sorted(switches & {fact.switch for fact in facts})
        for count in range(len(used) + 1):
            for on in map(frozenset, itertools.combinations(used, count)):
                holding = [fact for fact in facts if not fact.switch or (fact.switch in on) == fact.if_on]
                yield self._operation(mnemonic, on, holding)

    def _read(self, path: Path, vocabularies: Vocabularies) -> None:
        defaults: list[str] = []
        for line in vocabularies.read(path):
            match line.words:
                case ["operand", name, *slots] if slots:
                    self._slots[name] = tuple(slots)
                case ["type", bits, *names] if bits.isdecimal():
                    self._types |= dict.fromkeys(names, int(bits))
                case ["switch", name, bits]:
                    self.switches[name] = bits
                case ["default", *words]:
                    defaults = words
                case ["meaning", *words]:
                    self._meaning_lines.append((words, vocabularies, line))
                case words:
                    patterns = list(itertools.takewhile(_PATTERN.fullmatch, words))
                    template = " ".join(defaults + words[len(patterns) :])
                    for name, choice in self._spelled(patterns, vocabularies, line):
                        if other := self.line_of(name):
                            raise line.error(f"{name} already has an operation, at {other.path.name}:{other.number}")
                        self._entries[name] = FamilyMember(template, choice, vocabularies, line)

    def _read_meanings(self, words: list[str], vocabularies: Vocabularies, line: Line) -> None:
        """A sentence is for those of the instructions that have the operand, which some must."""
        mnemonics = vocabularies.select([it for it in words if not vocabularies.is_text(it)], self._entries, line)
        for text in filter(vocabularies.is_text, words):
            names, _, sentence = vocabularies.fill(text, {}, line).partition(": ")
            for name in names.split(","):
                if not any(name in self._operand_names(mnemonic) for mnemonic in mnemonics):
                    raise line.error(f'expected "OPERAND: SENTENCE", but none of these instructions has {name}')
                self._meanings |= {(mnemonic, name): sentence for mnemonic in mnemonics}

    def _operand_names(self, mnemonic: str) -> list[str]:
        return [fact.value.name for fact in self._facts(mnemonic) if fact.key == "operand"]

    def _spelled(self, patterns: list[str], vocabularies: Vocabularies, line: Line) -> Iterator[tuple[str, Choice]]:
        if not patterns:
            raise line.error("expected a pattern of mnemonics")
        for pattern in patterns:
            if not (found := [it for it in vocabularies.expand(pattern, line) if it[0] in self._mnemonics]):
                raise line.error(f"{pattern} matches no instruction")
            yield from found

    def _read_facts(self, mnemonic: str) -> list[_Fact]:
        entry = self._entries[mnemonic]
        words = entry.text().split()
        self._parsed |= {word: self._read_fact(word, entry.line) for word in words if word not in self._parsed}
        facts = [self._parsed[word] for word in words]
        names = {fact.value.name for fact in facts if fact.key == "operand"}
        if unknown := {name for fact in facts if fact.key == "indexed" for name in fact.value} - names:
            raise entry.line.error(f"{mnemonic} has no operand {min(unknown)}")
        return facts

    def _read_fact(self, word: str, line: Line) -> _Fact:
        if not (parts := _FACT.fullmatch(word)):
            raise line.error(f"expected FACT, FACT@GENERATIONS or FACT?SWITCH, not {word}")
        switch = parts["switch"] and line.expect(parts["switch"], self.switches, "switch")
        targets = self._conditions.targets(parts["targets"] or "all", line)
        generations = frozenset(self._conditions.generation_of[target] for target in targets)
        if any(not self._conditions.terms[generation] <= targets for generation in generations):
            raise line.error(f"{parts['targets']} is only a part of a generation")
        condition = generations, switch, not parts["off"]
        if operand := _OPERAND.fullmatch(parts["text"]):
            return _Fact("operand", self._read_operand(operand, line), *condition)
        key, _, text = parts["text"].partition("=")
        known = _VALUES.get(line.expect(key, [*_VALUES, "indexed"], "key"), self._slots)
        return _Fact(key, [line.expect(value, known, f"value of {key}") for value in text.split(",")], *condition)

    def _read_operand(self, parts: re.Match[str], line: Line) -> OperandDefinition:
        name, kind, element, count = parts.group("name", "type", "element", "count")
        slots = self._slots[line.expect(name, self._slots, "operand")]
        access, partial, half = _ACCESSES[line.expect(parts["access"], _ACCESSES, "access")]
        bits = self._types[line.expect(element, self._types, "type")] * (0 if count == "N" else int(count or 1))
        return OperandDefinition(name, access, kind, bits, partial, half, False, bool(parts["optional"]), slots, "")

    def _operation(self, mnemonic: str, switches: frozenset[str], facts: list[_Fact]) -> Operation:
        """A later operand replaces an earlier one of its name, and the last unit, flow, memory and action win."""
        operands: dict[str, OperandDefinition] = {}
        said: dict[str, list[Any]] = defaultdict(list)
        for fact in facts:
            if fact.key == "operand":
                operands[fact.value.name] = fact.value
            else:
                said[fact.key] += fact.value
        if not said["unit"]:
            raise self._entries[mnemonic].line.error(f"{mnemonic} has no unit")
        if said["narrow"] and "vdst" in operands and 0 < operands["vdst"].bits < 32:
            operands["vdst"] = operands["vdst"]._replace(partial=True)
        for name in operands.keys() & said["indexed"]:
            operands[name] = operands[name]._replace(indexed=True)
        for name in operands:
            operands[name] = operands[name]._replace(meaning=self._meanings.get((mnemonic, name), ""))
        return Operation(
            mnemonic,
            switches,
            tuple(operands.values()),
            reads=tuple(name for name in _VALUES["reads"] if name in said["reads"]),
            writes=tuple(name for name in _VALUES["writes"] if name in said["writes"]),
            flow=said["flow"][-1] if said["flow"] else "next",
            unit=said["unit"][-1],
            memory=said["memory"][-1] if said["memory"] else None,
            action=said["action"][-1] if said["action"] else None,
            counters=tuple(name for name in _VALUES["counts"] if name in said["counts"]),
        )
