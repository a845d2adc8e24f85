"""Warns where text that several targets accept means different things on them."""

import functools
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from isa_db.codec.assembler import assemble
from isa_db.codec.disassembler import disassemble
from isa_db.codec.equivalence import representative
from isa_db.codec.instruction import Instruction
from isa_db.codec.operands.base import Element
from isa_db.codec.operands.buffers import BufferFormat
from isa_db.codec.operands.packed import Packed
from isa_db.codec.operands.shuffles import BoundControl, Swizzle
from isa_db.codec.refusal import Refusal
from isa_db.codec.subtarget import Subtarget, load_subtarget, split_suffix
from isa_db.explain.relations import newest_name, reused_names
from isa_db.program.fragments import Fragment
from isa_db.program.program import Result
from isa_db.results import Diagnostic
from isa_db.targets import ranges
from isa_db.text import plain

#: Where a number can stand for sub-fields, or an offset's unit differs. Other formats are passed over unread.
_NUMERIC_FORMATS = ("SOPP", "SOPK", "MTBUF", "SMRD")
_NUMERIC_TEXTS = ("s_sendmsg_rtn", "ds_swizzle", "tbuffer")


class _Encoding(NamedTuple):
    target: str
    text: str
    code: bytes

    @property
    def subtarget(self) -> Subtarget:
        return load_subtarget(self.target, None, None)


class _Difference(NamedTuple):
    subject: str
    #: One for each encoding.
    readings: list[str]
    help: str


def warn_of_differences(results: Sequence[Result], source: str = "") -> None:
    """Adds a warning to each result that has such a line. With `source`, the warnings have columns."""
    if len({representative(result.target) for result in results}) < 2:
        return
    suspects = {it.line for result in results for it in result.instructions if may_differ(it.text, it.format)}
    # The instructions of one line are paired by their order, among the targets that took equally many.
    by_line: dict[tuple[int, int, int], list[tuple[Result, Fragment]]] = {}
    for result in results if suspects else ():
        for line, group in groupby((it for it in result.instructions if it.line in suspects), lambda it: it.line):
            for nth, instruction in enumerate(together := list(group)):
                by_line.setdefault((line or 0, len(together), nth), []).append((result, instruction))
    lines, warned = plain(source).split("\n") if by_line else [], {}
    for (number, *_), found in by_line.items():
        if warning := _warning(tuple(_Encoding(result.target, it.text, it.code) for result, it in found)):
            text = lines[number - 1].rstrip() if number <= len(lines) else ""
            columns = (len(text) - len(text.lstrip()) + 1, len(text) + 1) if text else (None, None)
            for result, _ in found:
                result.diagnostics.append(Diagnostic("warning", "meaning-differs", *warning, [], number, *columns))
                warned[id(result)] = result
    for result in warned.values():
        result.diagnostics.sort(key=lambda diagnostic: diagnostic.line or 0)


def changed_meaning(before: tuple[str, Instruction], after: tuple[str, Instruction]) -> str:
    """Sentences on an operand that kept its text in a move from one target to another, but not its meaning."""
    for difference in _of_operands([_Encoding(target, it.text, it.code) for target, it in (before, after)]):
        there, here = difference.readings
        if there != here:
            return (
                f"The meaning of {difference.subject} changes: on {before[0]} {there}; here {here}. {difference.help}"
            )
    return ""


def may_differ(text: str, format: str) -> bool:
    return format in _NUMERIC_FORMATS or text.startswith(_suspect_starts()) or "bound_ctrl" in text


@functools.cache
def _suspect_starts() -> tuple[str, ...]:
    return (*_NUMERIC_TEXTS, *reused_names())


@functools.lru_cache(maxsize=4096)
def _warning(encodings: tuple[_Encoding, ...]) -> tuple[str, str] | None:
    """The message and the help."""
    distinct = list(dict.fromkeys(it._replace(target=representative(it.target)) for it in encodings))
    for difference in _differences(distinct) if len(distinct) > 1 else ():
        if len(set(difference.readings)) > 1:
            reading_of = {it.target: reading for it, reading in zip(distinct, difference.readings, strict=True)}
            targets: dict[str, list[str]] = {}
            for encoding in encodings:
                targets.setdefault(reading_of[representative(encoding.target)], []).append(encoding.target)
            told = "; ".join(f"on {ranges(where)}, {reading}" for reading, where in targets.items())
            return f"{difference.subject} means different things on these targets: {told}", difference.help
    return None


def _differences(encodings: list[_Encoding]) -> Iterator[_Difference]:
    names = [split_suffix(it.text.partition(" ")[0])[0] for it in encodings]
    if reused := next((name for name in names if name in reused_names()), None):
        newest = [newest_name(name, it.subtarget.generation) for name, it in zip(names, encodings, strict=True)]
        readings = [f"it is what later GPUs call {name}" for name in newest]
        yield _Difference(
            reused, readings, "The name was given to another instruction. Compare the two in the catalogue."
        )
    yield from _of_operands(encodings)


def _of_operands(encodings: list[_Encoding]) -> Iterator[_Difference]:
    decoded = [found for it in encodings if isinstance(found := disassemble(it.subtarget, it.code), Instruction)]
    if len(decoded) < len(encodings):
        return
    if all(packed := [_element(it, (Packed, Swizzle, BufferFormat)) for it in decoded]):
        yield from _number(
            encodings, [(element, it.word) for element, it in zip(packed, decoded, strict=True) if element]
        )
    if all(controls := [_element(it, (BoundControl,)) for it in decoded]):
        readings = [
            "a source lane that is out of range reads as 0"
            if control and it.word & control.owned
            else "a lane whose source is out of range is not written"
            for control, it in zip(controls, decoded, strict=True)
        ]
        yield _Difference("bound_ctrl:0", readings, "Write bound_ctrl:1 to read 0 everywhere, or leave it out.")
    if any(it.form.layout.name == "SMRD" for it in decoded):
        help = "Constant offsets of scalar loads count dwords on gfx6 and gfx7, and bytes from gfx8 on."
        yield _Difference("the offset", [f"it is {_offset_bytes(it)} bytes" for it in decoded], help)


def _element(decoded: Instruction, kinds: tuple[type[Element], ...]) -> Element | None:
    return next((element for element in decoded.form.syntax.elements if isinstance(element, kinds)), None)


def _offset_bytes(decoded: Instruction) -> int:
    """0 for an offset in a register, which counts bytes everywhere."""
    syntax = decoded.form.syntax
    constant = next((operand for operand in syntax.operands if operand.kind == "int"), None)
    return constant.bits.get(decoded.word) * (4 if syntax.layout.name == "SMRD" else 1) if constant else 0


def _number(encodings: list[_Encoding], packed: list[tuple[Element, int]]) -> Iterator[_Difference]:
    """Names mean the same wherever they are accepted, so only equal bits, as from a plain number, can differ."""
    values = {element.bits.get(word) for element, word in packed}
    shown = [element.meaning(word) for element, word in packed]
    # Counters at their largest wait for nothing, however wide they are.
    effects = {frozenset((p.name, p.meaning) for p in it.parts(word) if p.meaning != "no wait") for it, word in packed}
    if len(values) > 1 or (len(effects) == 1 and all(element.parts(word) for element, word in packed)):
        return
    if not any(_is_named(text) and _means_the_same(it, encodings) for it, text in zip(encodings, shown, strict=True)):
        readings = [f"it is {_reading(element, word)}" for element, word in packed]
        yield _Difference(hex(values.pop()), readings, "Write it with names, and each target gets its own bits.")


def _reading(element: Element, word: int) -> str:
    parts = element.parts(word)
    if parts and all(part.meaning == "no wait" for part in parts):
        return "no wait at all"
    meaning = element.meaning(word)
    return "an unnamed value" if not meaning or meaning.isdecimal() else meaning


def _is_named(text: str) -> bool:
    """Unlike hwreg(20) or 0xff, which assemble to the same bits anywhere."""
    return any(letter.isupper() for letter in text)


def _means_the_same(spelling: _Encoding, encodings: list[_Encoding]) -> bool:
    """Whether one target's names give every target its own bytes: then they are only other names."""
    try:
        return all(assemble(it.subtarget, spelling.text).code == it.code for it in encodings)
    except Refusal:
        return False
