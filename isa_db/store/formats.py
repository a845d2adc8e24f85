"""Reads spec/formats/*.txt into one layout for each format and generation, and checks them."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from isa_db.store.bits import Bits, find_bits
from isa_db.store.conditions import Conditions
from isa_db.store.glossary import declared
from isa_db.store.layouts import Layout, LayoutField, ModifierSlot, Slot
from isa_db.store.lines import Line, read_lines
from isa_db.store.shapes import options_of
from isa_db.store.vocabulary import COMPANIONS, FIELDS, NUMBER, ROLES, Option, check_options, modifier_options

_FIELD = re.compile(r"(\w+)\[(\d+)(?::(\d+))?\](?:=([01]+))?")
_SETTINGS = ("literal", "literal64", "opcode", "select", "decides", "dual", "operand", "modifier", "include")
_HEADING_OPTIONS = {
    **dict.fromkeys(("extends", "when", "needs"), Option(".+")),
    "suffix": Option("_e32|_e64|_sdwa|_dpp|_e64_dpp"),
}
_BITS = Option(FIELDS.values)
_SLOT_OPTIONS = {**dict.fromkeys(("bits", *COMPANIONS), _BITS), "scale": Option(r"\d+")}
_SELECTION = re.compile(rf"\w+=({NUMBER})(,({NUMBER}))*")
_DWORD = 0xFFFFFFFF


@dataclass
class Format:
    """A `format` or a `part`: its heading, and the lines under it."""

    heading: Line
    options: dict[str, str]
    layouts: list[tuple[Line, list[Line]]] = field(default_factory=list)
    settings: list[Line] = field(default_factory=list)
    #: Signatures and opcode rows that are written here rather than measured.
    instructions: list[Line] = field(default_factory=list)


class Formats:
    def __init__(self, spec: Path, conditions: Conditions) -> None:
        self._conditions = conditions
        self._modifier_names = declared(spec, "modifier")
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
            if keyword in ("layout", "include") and len(line.words) != 2:
                raise line.error(f"expected one word after `{keyword}`")
            if keyword in ("format", "part") and len(line.words) >= 3:
                if line.words[1] in self._blocks:
                    raise line.error(f"{line.words[1]} is already defined")
                block = self._blocks[line.words[1]] = Format(line, options_of(line.words[3:]))
                check_options(block.options, _HEADING_OPTIONS, f"a {keyword}", line)
                self._conditions.targets(block.options.get("needs", "all"), line)
            elif block is None:
                raise line.error('expected `format NAME "TITLE"` or `part NAME "TITLE"`')
            elif keyword == "layout":
                block.layouts.append((line, []))
            elif in_layout:
                block.layouts[-1][1].append(line)
            elif keyword in _SETTINGS:
                block.settings.append(line)
            elif block.heading.words[0] == "part":
                line.expect(keyword, _SETTINGS, "keyword")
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
        figures = [
            next((rows for head, rows in part.layouts if self._applies(head.words[1], generation, head)), [])
            for part in stack
        ]
        if not all(figures):
            return None
        fields, select_mask, select_value = _read_figures(figures)
        layout = Layout(name, block.heading.words[2], block.options.get("suffix", ""), fields)
        layout.select_mask, layout.select_values = select_mask, [select_value]
        layout.opcode = layout.named.get("OP", layout.opcode)
        for line in (line for part in stack for line in self._settings(part)):
            if self._applies(options_of(line.words).get("when", "all"), generation, line):
                self._apply(line, layout, generation)
        if len(stack) > 1:
            layout.literal = 0  # the added dword stands where the literal would
        if layout.literal:
            layout.slots["LITERAL"] = Slot("LITERAL", "immediate", Bits((_DWORD << 8 * layout.size,)), {}, 1)
        return layout

    def _apply(self, line: Line, layout: Layout, generation: str) -> None:
        fields = layout.named
        match [word for word in line.words if not word.startswith("when=")]:
            case [("literal" | "literal64") as width, condition, *marks] if marks in ([], ["on_request"]):
                if self._applies(condition, generation, line):
                    layout.literal = 32 if width == "literal" else 64
                    layout.literal_on_request = bool(marks)
            case ["opcode", expression]:
                layout.opcode = find_bits(expression, fields) or Bits(())
            case ["decides", *names]:
                layout.deciding = [fields[name].mask for name in names if name in fields]
            case ["dual", name]:
                layout.second_opcode_width = fields[line.expect(name, fields, "field")].width
            case ["select", choice] if _SELECTION.fullmatch(choice):
                name, _, values = choice.partition("=")
                selector = fields[line.expect(name, fields, "field")]
                chosen = [selector.put(int(value, 0)) for value in values.split(",")]
                layout.select_mask |= selector.mask
                layout.select_values = [old | new for old in layout.select_values for new in chosen]
            case ["operand", name, role, *words]:
                line.expect(role, ROLES, "role")
                check_options(options := options_of(words), _SLOT_OPTIONS, "a slot", line)
                scale = int(options.pop("scale", 1))
                if bits := find_bits(options.pop("bits", name), fields):
                    found = {key: find_bits(expression, fields) for key, expression in options.items()}
                    layout.slots[name] = Slot(name, role, bits, {key: it for key, it in found.items() if it}, scale)
            case ["modifier", name, kind, *words]:
                line.expect(name.partition(".")[0], self._modifier_names, "modifier (glossary.txt declares them)")
                options = options_of(words[1:])
                check_options(options, modifier_options(kind, line), name, line, whole=False)
                if bits := find_bits(words[0], fields) if words else Bits(()):
                    layout.modifiers[name] = ModifierSlot(name, kind, bits, options)
            case _:
                raise line.error(f"cannot read this `{line.words[0]}` line")

    def _check_names(self) -> None:
        """A field may be absent from some layouts, but a name that is in none is a slip."""
        widths: dict[str, int] = {}
        for name, bits in (pair for layout in self.layouts.values() for pair in layout.named.items()):
            widths[name] = max(bits.width, widths.get(name, 0))
        for line in (line for block in self._blocks.values() for line in block.settings):
            for piece in (piece for expression in _bits_in(line) for piece in re.split("[+|]", expression)):
                name, _, span = piece.partition(".")
                if name not in widths:
                    raise line.error(f"no layout has a field called {name}")
                if not re.fullmatch(r"(\d+(-\d+)?)?", span) or int(span.split("-")[-1] or 0) >= widths[name]:
                    raise line.error(f"{name} has no bit {span}")


def _bits_in(line: Line) -> list[str]:
    """The words of a setting that name fields."""
    match [word for word in line.words if not word.startswith("when=")]:
        case ["opcode" | "decides", *expressions]:
            return expressions
        case ["operand", name, _, *words]:
            return [value for key, value in ({"bits": name} | options_of(words)).items() if key != "scale"]
        case ["modifier", _, _, expression, *words]:
            return [expression, *(value for key, value in options_of(words).items() if key == "scope")]
    return []


def _read_figures(figures: list[list[Line]]) -> tuple[list[LayoutField], int, int]:
    """The fields of figures stacked one after another, and the mask and value of their `=BITS`.

    Each row must cover its dword exactly, highest bit first.
    """
    fields: list[LayoutField] = []
    mask = value = base = 0
    for rows in figures:
        for index, row in enumerate(rows):
            expected = 32 * index + 31
            for word in row.words:
                if not (found := _FIELD.fullmatch(word)):
                    raise row.error(f"expected NAME[MSB:LSB], not {word}")
                name, msb, lsb, pattern = found[1], int(found[2]), int(found[3] or found[2]), found[4]
                if msb != expected or lsb > msb:
                    raise row.error(f"{word} should start at bit {expected}: every bit is a field or reserved, once")
                fields.append(LayoutField(name, base + msb, base + lsb))
                if pattern:
                    if len(pattern) != msb - lsb + 1:
                        raise row.error(f"the value of {word} does not fill it")
                    mask |= fields[-1].mask
                    value |= int(pattern, 2) << base + lsb
                expected = lsb - 1
            if expected != 32 * index - 1:
                raise row.error(
                    f"the row ends at bit {expected + 1}, not {32 * index}: every bit is a field or reserved"
                )
        base += 32 * len(rows)
    return sorted(fields, key=lambda it: it.lsb), mask, value
