"""Searches that ask about a number: an opcode ("MIMG 0xe6"), a field's value ("dpp_ctrl 322") or machine code."""

import itertools
import re
from collections.abc import Iterator, Sequence

from isa_db.codec.disassembler import disassemble
from isa_db.codec.instruction import Instruction
from isa_db.codec.subtarget import load_subtarget
from isa_db.explain.catalogue.encodings import forms_of
from isa_db.explain.catalogue.example_lines import example
from isa_db.explain.catalogue.format_pages import find_format, lineage, opcode_space
from isa_db.explain.catalogue.index import format_order, rows_by_opcode
from isa_db.explain.catalogue.target_sets import bits, generation_of
from isa_db.store.queries.layouts import layouts_of
from isa_db.store.queries.search import search_words

_NUMBER = re.compile(
    r"(?P<decimal>\d{1,6})|0x(?P<hex>[0-9a-f]{1,8})|(?P<bare>[0-9a-f]{1,4})h?|0b(?P<binary>[01]{1,16})"
)
_LARGEST_BARE = 0x3FF
_DWORDS = re.compile(r"(?:(?:0x)?[0-9a-f]{8}\b\s*)+")
#: Zeros stand in for the dwords that were left out; no instruction is longer.
_LONGEST_INSTRUCTION = 20
#: To read a field's value: how many layouts, how many instructions of each to look at, and how many of those to try.
_LAYOUTS, _SAMPLES, _TRIES = 3, 16, 3


def _value(number: re.Match[str]) -> int:
    return int(number[number.lastgroup or 0], {"decimal": 10, "binary": 2}.get(number.lastgroup or "", 16))


def _split(text: str) -> tuple[list[str], list[re.Match[str]]]:
    """The words that count, and the numbers."""
    words = [word for word in re.findall(r"\w+", text) if word not in search_words("ignore")]
    numbers = [number for number in map(_NUMBER.fullmatch, words) if number]
    # Without a digit, "add" is a word; so is "f32", which no opcode reaches.
    numbers = [it for it in numbers if not it["bare"] or _value(it) <= _LARGEST_BARE]
    return [word for word in words if all(word != number[0] for number in numbers)], numbers


def opcode_asked(text: str, format: str) -> tuple[str, int] | None:
    """The format, or "" for any, and the opcode. Other words may stand beside them if it is plainly an opcode."""
    words, numbers = _split(text)
    named = [name for name in map(find_format, words) if name]
    if len(numbers) != 1 or len(set(named)) > 1:
        return None
    is_plain = bool(re.search(r"\bop(?:code)?\b", text) or (numbers[0]["hex"] and named))
    format = named[0] if named else format
    if not is_plain and (len(words) > len(named) or not (format or numbers[0]["hex"] or numbers[0]["binary"])):
        return None  # "64" alone is a width, and "global load 64" three words
    return format, _value(numbers[0])


def at_opcode(format: str, opcode: int, mask: int) -> dict[str, tuple[str, int]]:
    """Each instruction with that opcode, the reason to show, and the targets on which it has it."""
    found: dict[str, tuple[str, int]] = {}
    related = [name for it in dict.fromkeys([format, *lineage(format)]) for name in opcode_space(it)] if format else []
    for name in related or format_order():
        for row in rows_by_opcode(name).get(opcode, ()):
            if row.targets & mask:
                reason, targets = found.get(row.mnemonic, (f"{name} opcode {opcode:#x} ({opcode})", 0))
                found[row.mnemonic] = reason, targets | row.targets
    return found


def decoded(text: str, targets: Sequence[str]) -> dict[str, str]:
    """If the text is dwords in hex, the instruction that they begin on each target, with the reason to show."""
    if not _DWORDS.fullmatch(text):
        return {}
    code = b"".join(int(word, 16).to_bytes(4, "little") for word in text.split())
    found: dict[str, list[str]] = {}
    for target in targets:
        read = disassemble(load_subtarget(target, None, None), code.ljust(_LONGEST_INSTRUCTION, b"\0"))
        if isinstance(read, Instruction):
            found.setdefault(read.form.mnemonic, []).append(target)
    return {name: f"this machine code on {', '.join(where)}" for name, where in found.items()}


def field_meanings(text: str, field: str, targets: Sequence[str]) -> tuple[int, dict[str, list[str]]] | None:
    """The number that `text` gives, and the targets for each thing that it means in the field."""
    numbers = _split(text)[1]
    if len(numbers) != 1:
        return None
    meanings: dict[str, list[str]] = {}
    for target in targets:
        meanings.setdefault(next(_readings(target, field, _value(numbers[0])), ""), []).append(target)
    return _value(numbers[0]), meanings


def _readings(target: str, field: str, value: int) -> Iterator[str]:
    """Puts the value into examples, and lets the disassembler say what it is."""
    subtarget = load_subtarget(target, None, None)
    layouts = [it for it in layouts_of(generation_of(target)) if field in it.named and value <= it.named[field].largest]
    for layout in sorted(layouts, key=lambda it: format_order()[it.name])[:_LAYOUTS]:
        place = layout.named[field]
        rows = [row for rows in rows_by_opcode(layout.name).values() for row in rows if row.targets & bits()[target]]
        forms = (form for row in rows[:: len(rows) // _SAMPLES + 1] for form in forms_of(subtarget, row))
        using = (form for form in forms if any(it.owned & place.mask for it in form.syntax.elements))
        for form in itertools.islice(using, _TRIES):
            if made := example(subtarget, form):
                word = made.word & ~place.mask | place.put(value)
                read = disassemble(subtarget, word.to_bytes(made.size + 8, "little"))
                if isinstance(read, Instruction) and read.format == layout.name:
                    yield from (it.meaning for it in read.fields if it.name == field and it.meaning and not it.stray)
