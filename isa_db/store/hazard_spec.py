"""Reads and checks spec/hazards/. A slip there would silently drop a finding, so every word must be a known one."""

import fnmatch
import re
from pathlib import Path
from typing import cast, get_args

from isa_db.store.hazards import FIELD_TEST, Event, Hazard, RegisterGroup, Relation, Selector
from isa_db.store.lines import Line, read_entries, read_lines
from isa_db.store.opcodes import read_forms
from isa_db.store.operations import Action, Flow, Memory, Unit
from isa_db.store.shapes import options_of

Processors = frozenset[str]

_OPERANDS = ("vdst", "vdata", "src0", "src1", "src2")
#: Tables of symbols.txt that name the parts of a packed immediate.
_PACKED_TABLES = ("waitcnt_fields", "depctr_fields", "hwreg_fields")
_SEQUENCE = re.compile(r"producer (until )*(then (until )*)*consumer")


class HazardSpec:
    def __init__(self, spec: Path) -> None:
        self._conditions, formats, forms = read_forms(spec)
        layouts = formats.layouts.values()
        self._mnemonics = {row.mnemonic for row in forms}
        self._fields = {name for layout in layouts for name in layout.named} | _packed_fields(spec) | {"bytes", "bit"}
        self._values: dict[str, tuple[str, ...]] = {
            "unit": get_args(Unit),
            "memory": get_args(Memory),
            "action": get_args(Action),
            "flow": get_args(Flow),
            "format": tuple({layout.name for layout in layouts}),
            "reads": tuple(it for it in get_args(RegisterGroup) if it not in ("vgpr", "agpr")),
            "source": tuple(it.words[0] for it in read_lines(spec / "registers.txt") if it.words[0].startswith("src_")),
        }
        self._values["writes"] = self._values["reads"]
        self.classes: list[tuple[str, Processors, list[str]]] = []
        self.hazards: list[tuple[Hazard, list[tuple[Processors, list[str]]]]] = []
        self.unchecked: list[tuple[Processors, str]] = []
        self.longest_nops: list[tuple[Processors, int]] = []
        for path in sorted((spec / "hazards").glob("*.txt"), key=lambda it: (it.name != "classes.txt", it.name)):
            self._read(path)

    def _read(self, path: Path) -> None:
        for head, *lines in read_entries(path):
            match head.words:
                case ["class", name, *tests] if re.fullmatch(r"[a-z\d-]+", name) and tests and not lines:
                    where = tests.pop(0)[1:] if tests[0].startswith("@") else "all"
                    self._check_tests(tests, head, but=name)
                    self.classes.append((name, self._conditions.targets(where, head), tests))
                case ["unchecked", where, text] if not lines:
                    self.unchecked.append((self._conditions.targets(where, head), text))
                case ["longest-nop", where, count] if count.isdigit() and not lines:
                    self.longest_nops.append((self._conditions.targets(where, head), int(count)))
                case ["hazard" | "precaution", title]:
                    self._read_hazard(title, head, lines)
                case _:
                    raise head.error('expected `class NAME TEST...`, `hazard "TITLE"` or `unchecked TARGETS "TEXT"`')

    def _read_hazard(self, title: str, head: Line, lines: list[Line]) -> None:
        hazard = Hazard(title, "", (), {}, "", "", "", "", (), False, 0, head.words[0] == "precaution")
        places: list[tuple[Processors, list[str]]] = []
        for line in lines:
            match line.words:
                case ["producer" | "then" | "consumer" | "until", _, *_]:
                    hazard = hazard._replace(events=(*hazard.events, self._event(line)))
                case ["on", where, *distances]:
                    processors = self._conditions.targets(where, line)
                    if twice := processors.intersection(it for earlier, _ in places for it in earlier):
                        raise line.error(f"{min(twice)} is on an earlier line")
                    self._check_distances(distances, line)
                    places.append((processors, distances))
                case ["when", "wave32" | "wave64" as wave]:
                    hazard = hazard._replace(wave=int(wave.removeprefix("wave")))
                case ["when", relation]:
                    relation = line.expect(relation, get_args(Relation), "relation")
                    hazard = hazard._replace(relation=cast(Relation, relation))
                case ["counting", counted, name]:
                    hazard = hazard._replace(counted=line.expect(counted, self._names(), "class"), counted_name=name)
                case ["lowered-by", *fields] if fields:
                    known = (line.expect(it, self._fields, "field") for it in fields)
                    hazard = hazard._replace(lowered_by="|".join(known))
                case ["fix" | "pad" as kind, *fix] if fix:
                    for text in fix:
                        line.expect(text.partition(" ")[0], self._mnemonics, "instruction")
                    hazard = hazard._replace(fix=tuple(fix), repeats_fix=kind == "pad")
                case ["source", text]:
                    hazard = hazard._replace(source=text)
                case _:
                    raise line.error(f"a hazard has no such line: {' '.join(line.words)}")
        if not _SEQUENCE.fullmatch(" ".join(it.role for it in hazard.events)):
            raise head.error("a hazard needs a `producer`, any `then` and `until` lines, and a `consumer`, in order")
        if not hazard.source or not places:
            raise head.error("a hazard needs its `source`, and an `on` line")
        if not hazard.fix and (hazard.counted or not all(distances for _, distances in places)):
            raise head.error("a hazard that wait states do not end needs a `fix` or `pad` line")
        self.hazards.append((hazard, places))

    def _event(self, line: Line) -> Event:
        event = Event(line.words[0], (), (), (), False, 0)  # type: ignore[arg-type]
        for word in line.words[1:]:
            if word == "in-pairs":
                event = event._replace(in_pairs=True)
            elif event.role == "then" and (within := re.fullmatch(r"within=([1-9]\d*)", word)):
                event = event._replace(within=int(within[1]))
            elif ":" in word and not event.selectors:
                selectors, groups = (tuple(it.split("+")) for it in word.split(":", 1))
                for it in selectors:
                    line.expect(it, get_args(Selector) + _OPERANDS, "selector or operand")
                for it in groups:
                    line.expect(it if not re.fullmatch(r"s\d+", it) else "sgpr", get_args(RegisterGroup), "register")
                event = event._replace(selectors=selectors, groups=groups)
            else:
                event = event._replace(tests=(*event.tests, word))
        self._check_tests(list(event.tests), line)
        return event

    def _names(self) -> set[str]:
        return {name for name, _, _ in self.classes}

    def _check_distances(self, distances: list[str], line: Line) -> None:
        for word in distances:
            if not (found := re.fullmatch(r"(?:(.+)=)?[1-9]\d*", word)):
                raise line.error(f"{word} is not a distance")
            if found[1]:
                line.expect(found[1], self._names(), "class")

    def _check_tests(self, tests: list[str], line: Line, but: str = "") -> None:
        for test in (it for word in tests for it in word.removeprefix("!").split(",")):
            key, equals, values = test.partition("=")
            if key in self._values and equals:
                for value in values.split("|"):
                    if not fnmatch.filter(self._values[key], value):
                        line.expect(value, self._values[key], key)
            elif field := FIELD_TEST.fullmatch(test):
                line.expect(field["field"].partition(".")[0], self._fields, "field")
            elif "_" not in test:
                line.expect(test, self._names() - {but}, "class")
            elif not fnmatch.filter(self._mnemonics, test):
                raise line.error(f"{test} matches no instruction")


def _packed_fields(spec: Path) -> set[str]:
    tables = (lines for head, *lines in read_entries(spec / "symbols.txt") if head.words[1] in _PACKED_TABLES)
    return {name for lines in tables for line in lines for name in options_of(line.words[1:])}
