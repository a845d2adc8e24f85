"""Reads spec/formats/*.txt into one layout for each format and generation, and checks them."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from isa_db.store.bits import Bits, find_bits
from isa_db.store.conditions import Conditions
from isa_db.store.layouts import Layout
from isa_db.store.lines import Line, read_lines

_FIELD = re.compile(r"(\w+)\[(\d+)(?::(\d+))?\](?:=([01]+))?")
_ROLES = ("destination", "source", "address", "immediate")
_SETTINGS = ("literal", "literal64", "opcode", "select", "decides", "dual", "operand", "modifier")


@dataclass
class Format:
    """A `format` or a `part`: its heading, and the lines under it."""

    heading: Line
    options: dict[str, str]
    layouts: list[tuple[Line, list[Line]]] = field(default_factory=list)
    settings: list[Line] = field(default_factory=list)
    #: Signatures and opcode rows that are written here rather than measured.
    instructions: list[Line] = field(default_factory=list)


def options_of(words: list[str]) -> dict[str, str]:
    return {key: value for key, _, value in (word.partition("=") for word in words)}


class Formats:
    def __init__(self, spec: Path, conditions: Conditions) -> None:
        self._conditions = conditions
        self._blocks: dict[str, Format] = {}
        for path in sorted((spec / "formats").glob("*.txt")):
            self._read(path)
        self.formats = {name: block for name, block in self._blocks.items() if block.heading.words[0] == "format"}
        self.layouts = {
            (name, generation): layout
            for name in self.formats
            for generation in conditions.generations
            if (layout := self._layout(name, generation))
        }
        self._check_names()

    def _read(self, path: Path) -> None:
        block, in_layout = None, False
        for line in read_lines(path):
            keyword = line.words[0]
            in_layout = keyword == "layout" or (in_layout and line.indented)
            if keyword in ("format", "part") and len(line.words) >= 3:
                block = self._blocks[line.words[1]] = Format(line, options_of(line.words[3:]))
            elif block is None:
                raise line.error('expected `format NAME "TITLE"` or `part NAME "TITLE"`')
            elif keyword == "layout":
                block.layouts.append((line, []))
            elif in_layout:
                block.layouts[-1][1].append(line)
            elif keyword in (*_SETTINGS, "include"):
                block.settings.append(line)
            else:
                block.instructions.append(line)

    def _block(self, name: str, line: Line) -> Format:
        if name not in self._blocks:
            raise line.error(f"no format or part is called {name}")
        return self._blocks[name]

    def _stack(self, name: str) -> list[Format]:
        """The blocks whose dwords make up a format, in order."""
        block = self.formats[name]
        parts = block.options.get("extends")
        return [self._block(part, block.heading) for part in parts.split("+")] if parts else [block]

    def _settings(self, block: Format) -> list[Line]:
        return [
            setting
            for line in block.settings
            for setting in (self._settings(self._block(line.words[1], line)) if line.words[0] == "include" else [line])
        ]

    def _applies(self, condition: str, generation: str, line: Line) -> bool:
        return self._conditions.terms[generation] <= self._conditions.targets(condition, line)

    def _layout(self, name: str, generation: str) -> Layout | None:
        block, stack = self.formats[name], self._stack(name)
        if not self._applies(block.options.get("when", "all"), generation, block.heading):
            return None
        layout: dict[str, Any] = {"name": name, "title": block.heading.words[2], "size": 0, "fields": []}
        layout |= {"suffix": block.options.get("suffix", ""), "select_mask": 0, "select_values": [0], "literal": 0}
        for part in stack:
            figures = [rows for head, rows in part.layouts if self._applies(head.words[1], generation, head)]
            if not figures:
                return None
            _add_fields(layout, figures[0])
        settings = [line for part in stack for line in self._settings(part)]
        self._add_settings(layout, settings, generation)
        if len(stack) > 1:
            layout["literal"] = 0  # the added dword stands where the literal would
        return Layout(layout)

    def _add_settings(self, layout: dict[str, Any], settings: list[Line], generation: str) -> None:
        fields = {name: Bits(((2 << msb) - (1 << lsb),)) for name, msb, lsb in layout["fields"] if name != "_"}
        opcode, slots, modifiers = find_bits("OP", fields), dict[str, list[object]](), list[list[object]]()
        for line in settings:
            if not self._applies(options_of(line.words).get("when", "all"), generation, line):
                continue
            match [word for word in line.words if not word.startswith("when=")]:
                case [("literal" | "literal64") as width, condition, *marks] if marks in ([], ["on_request"]):
                    if self._applies(condition, generation, line):
                        layout["literal"] = 32 if width == "literal" else 64
                        layout["literal_on_request"] = bool(marks)
                case ["opcode", expression]:
                    opcode = find_bits(expression, fields)
                case ["decides", *names]:
                    layout["deciding"] = [fields[name].mask for name in names if name in fields]
                case ["dual", expression] if expression in fields:
                    layout["second_opcode_width"] = fields[expression].width
                case ["select", choice] if (selector := fields.get(choice.partition("=")[0])) is not None:
                    values = [selector.put(int(value, 0)) for value in choice.partition("=")[2].split(",")]
                    layout["select_mask"] |= selector.mask
                    layout["select_values"] = [old | new for old in layout["select_values"] for new in values]
                case ["operand", name, role, *words] if role in _ROLES:
                    options = options_of(words)
                    scale = int(options.pop("scale", 1))
                    if bits := find_bits(options.pop("bits", name), fields):
                        found = {key: find_bits(expression, fields) for key, expression in options.items()}
                        companions = {key: value.masks for key, value in found.items() if value}
                        slots[name] = [name, role, bits.masks, companions, scale]
                case ["modifier", name, kind]:
                    modifiers.append([name, kind, (), {}])
                case ["modifier", name, kind, expression, *words]:
                    if bits := find_bits(expression, fields):
                        modifiers.append([name, kind, bits.masks, options_of(words)])
                case _:
                    raise line.error(f"cannot read this `{line.words[0]}` line")
        layout |= {"opcode": opcode.masks if opcode else (), "slots": list(slots.values()), "modifiers": modifiers}

    def _check_names(self) -> None:
        """A field may be absent from some layouts, but a name that is in none is a slip."""
        known = {name for layout in self.layouts.values() for name in layout.named}
        for line in (line for block in self._blocks.values() for line in block.settings):
            if line.words[0] in ("operand", "modifier", "opcode", "decides"):
                named = line.words[1:] if "bits=" not in "".join(line.words) else line.words[2:]
                if unknown := set(re.findall(r"\b[A-Z][A-Z0-9_]*", " ".join(named))) - known:
                    raise line.error(f"no layout has a field called {min(unknown)}")


def _add_fields(layout: dict[str, Any], rows: list[Line]) -> None:
    """Appends a figure's dwords. Each row must cover its dword exactly, highest bit first."""
    base = 8 * layout["size"]
    for index, row in enumerate(rows):
        expected = 32 * index + 31
        for word in row.words:
            if not (found := _FIELD.fullmatch(word)):
                raise row.error(f"expected NAME[MSB:LSB], not {word}")
            name, msb, lsb, pattern = found[1], int(found[2]), int(found[3] or found[2]), found[4]
            if msb != expected or lsb > msb:
                raise row.error(f"{word} should start at bit {expected}: every bit is a field or reserved, once")
            if pattern:
                if len(pattern) != msb - lsb + 1:
                    raise row.error(f"the value of {word} does not fill it")
                layout["select_mask"] |= (1 << len(pattern)) - 1 << base + lsb
                layout["select_values"][0] |= int(pattern, 2) << base + lsb
            layout["fields"].append([name, base + msb, base + lsb])
            expected = lsb - 1
        if expected != 32 * index - 1:
            raise row.error(f"the row ends at bit {expected + 1}, not {32 * index}: every bit is a field or reserved")
        layout["size"] += 4
    layout["fields"].sort(key=lambda entry: entry[2])
