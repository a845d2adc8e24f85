"""Where the same text, or a renamed instruction, does different things on different targets.

Most such facts are rows of spec/meanings.txt. Numbers that pack sub-fields are compared through the codec's tables,
and matrices through their layouts.
"""

import functools
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from isa_db.analysis.matrix_names import is_matrix_product, product_kind
from isa_db.codec.assembler import assemble
from isa_db.codec.forms import Form
from isa_db.codec.instruction import Instruction
from isa_db.codec.operands.base import Element
from isa_db.codec.operands.buffers import BufferFormat
from isa_db.codec.operands.packed import Packed
from isa_db.codec.operands.shuffles import BoundControl, Swizzle
from isa_db.codec.refusal import Refusal
from isa_db.codec.subtarget import Subtarget, load_subtarget
from isa_db.program.program import Result
from isa_db.results import Diagnostic
from isa_db.store.bits import Bits
from isa_db.store.queries.meanings import TEST, Aspect, Topic, behaviours_of
from isa_db.targets import ranges
from isa_db.text import plain

#: An instruction and the processor that it is for. Its form may be that of an equivalent processor.
OnTarget = tuple[str, Instruction]

_NUMBERS = (Packed, Swizzle, BufferFormat)


class MeaningChange(NamedTuple):
    #: A mnemonic, or the operand whose meaning changes.
    subject: str
    #: By processor, a clause that says what it does there.
    behaviours: dict[str, str]
    advice: str
    effect: Aspect
    #: Which uses of the instruction it is about, such as "in wave64"; empty for all.
    condition: str = ""
    #: It depends on what the code does not show, such as a descriptor. It warns of nothing, and stops no port.
    is_caveat: bool = False
    #: Where the facts were read.
    source: str = ""

    @property
    def contrast(self) -> str:
        """Such as "on gfx900, it clears …; on gfx1030, it keeps …"."""
        targets = targets_by_behaviour(self.behaviours.items())
        return "; ".join(f"on {ranges(where)}, {behaviour}" for behaviour, where in targets.items())

    @property
    def message(self) -> str:
        return f"{self.subject} means different things on these targets: {self.contrast}"


def targets_by_behaviour(behaviours: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    targets: dict[str, list[str]] = {}
    for target, behaviour in behaviours:
        targets.setdefault(behaviour, []).append(target)
    return targets


def meaning_changes(mnemonics: dict[str, str]) -> list[MeaningChange]:
    """All that can differ, whatever the operands. `mnemonics` gives each processor's own name for one instruction."""
    names = {target: name for target, name in mnemonics.items() if is_matrix_product(name)}
    forms = [
        (target, form) for target, name in names.items() for form in load_subtarget(target, None, None).named[name][:1]
    ]
    layouts = _layout_changes([(target, form, form.syntax.defaults) for target, form in forms])
    return layouts + [change for _, change in _stated_changes(tuple(mnemonics.items()))]


def changes_between(sides: Sequence[OnTarget]) -> list[MeaningChange]:
    """What differs between these instructions, which were made from the same text or are a line and its fix."""
    instructions = [instruction for _, instruction in sides]
    found: list[MeaningChange] = []
    if any(_sensitivity_of(it.form).in_operands for it in instructions):
        if number := _number_change(sides):
            return [number]
        found += (change for change in _operand_changes(sides) if len(set(change.behaviours.values())) > 1)
        found += _layout_changes([(target, it.form, it.word) for target, it in sides])
    for names in ([(on, it.form.mnemonic) for on, it in sides], [(on, it.form.partner) for on, it in sides]):
        if all(name for _, name in names):
            found += [change for topic, change in _stated_changes(tuple(names)) if _applies(topic, instructions)]
    return found


def differing_from(side: OnTarget, others: Iterable[OnTarget]) -> list[OnTarget]:
    """Those that surely do something else. Of processors that share an instruction and its behaviour, one is asked."""
    differs: dict[object, bool] = {}
    found = []
    for other in others:
        target, instruction = other
        key = id(instruction), *[where.get(target) for where in _sensitivity_of(instruction.form).topics]
        if key not in differs:
            differs[key] = any(not it.is_caveat for it in changes_between([other, side]))
        if differs[key]:
            found.append(other)
    return found


def may_differ(form: Form, target: str, others: Collection[str]) -> bool:
    """False if `changes_between` finds nothing for this form on these targets, whatever its operands."""
    in_operands, topics = _sensitivity_of(form)
    # Where the spec is silent about this name on another target, the instruction may have another name there.
    for where in topics:
        if target in where and set(map(where.get, others)) - {where[target]}:
            return True
    return in_operands


class _Sensitivity(NamedTuple):
    """How a form's meaning can depend on the target."""

    #: In what its operands' bits mean, which the spec's rows do not state.
    in_operands: bool
    #: For each topic of the spec, what it does on each processor.
    topics: list[dict[str, str]]


def _sensitivity_of(form: Form) -> _Sensitivity:
    return form.subtarget.cache.memo(_sensitivity)[form]


def _sensitivity(_: Subtarget, form: Form) -> _Sensitivity:
    return _Sensitivity(
        form.layout.name == "SMRD"
        or bool(_element(form, (*_NUMBERS, BoundControl)))
        or is_matrix_product(form.mnemonic),
        [*behaviours_of(form.mnemonic).values(), *behaviours_of(form.partner).values()],
    )


def warn_of_differences(results: Sequence[Result], source: str) -> None:
    """Adds a warning to each result that has a line which means something else in another."""
    targets = {result.target for result in results}
    if len(targets) < 2:
        return
    suspects: set[int | None] = set()
    for result in results:
        differs: dict[Form, bool] = {}
        for it in result.instructions:
            if type(it) is Instruction:
                if it.form not in differs:
                    differs[it.form] = may_differ(it.form, result.target, targets)
                if differs[it.form]:
                    suspects.add(it.line)
    if not suspects:
        return
    lines = plain(source).split("\n")
    warnings: dict[object, list[tuple[MeaningChange, str]]] = {}
    for number, paired in _paired(results, suspects):
        sides = [(result.target, instruction) for result, instruction in paired]
        if (key := tuple((target, it.word) for target, it in sides)) not in warnings:
            warnings[key] = [(it, it.message) for it in changes_between(sides) if not it.is_caveat]
        for change, message in warnings[key]:
            text = lines[number - 1].rstrip() if number <= len(lines) else ""
            columns = (len(text) - len(text.lstrip()) + 1, len(text) + 1) if text else (None, None)
            for result, _ in paired:
                if result.target in change.behaviours:
                    warning = Diagnostic("warning", "meaning-differs", message, change.advice, [], number, *columns)
                    result.diagnostics.append(warning)
    for result in results if any(warnings.values()) else ():
        result.diagnostics.sort(key=lambda diagnostic: diagnostic.line or 0)


def _paired(
    results: Sequence[Result], lines: set[int | None]
) -> Iterator[tuple[int, list[tuple[Result, Instruction]]]]:
    """The instructions of one line are paired by their order, among the targets that took equally many."""
    paired: dict[tuple[int, int, int], list[tuple[Result, Instruction]]] = {}
    for result in results:
        wanted = (it for it in result.instructions if it.line in lines and isinstance(it, Instruction))
        for line, group in groupby(wanted, lambda it: it.line):
            for nth, instruction in enumerate(together := list(group)):
                paired.setdefault((line or 0, len(together), nth), []).append((result, instruction))
    return ((line, found) for (line, *_), found in paired.items() if len(found) > 1)


@functools.lru_cache(maxsize=1024)
def _stated_changes(mnemonics: tuple[tuple[str, str], ...]) -> list[tuple[Topic, MeaningChange]]:
    found: dict[Topic, dict[str, str]] = {}
    for target, mnemonic in mnemonics:
        for topic, behaviours in behaviours_of(mnemonic).items():
            if target in behaviours:
                found.setdefault(topic, {})[target] = behaviours[target]
    subject = mnemonics[0][1]
    return [
        (it, MeaningChange(subject, behaviours, it.advice, it.effect, it.condition, bool(it.is_caveat), it.source))
        for it, behaviours in found.items()
        if len(set(behaviours.values())) > 1
    ]


def _layout_changes(sides: Sequence[tuple[str, Form, int]]) -> list[MeaningChange]:
    if not any(is_matrix_product(form.mnemonic) for _, form, _ in sides):
        return []
    from isa_db.analysis.layout_changes import ADVICE, layout_behaviours
    from isa_db.analysis.matrices import layouts_of_form

    layouts = {target: found for target, form, word in sides if (found := layouts_of_form(form, word))}
    # A product of another family or shape is offered as a different instruction, with a note of its own.
    if len(layouts) < 2 or len({product_kind(form.mnemonic) for _, form, _ in sides}) > 1:
        return []
    if not (behaviours := layout_behaviours(layouts)):
        return []
    source = "the manuals' matrix layouts, from which the pictures are drawn too"
    return [MeaningChange(sides[0][1].mnemonic, behaviours, ADVICE, "layout", source=source)]


def _applies(topic: Topic, instructions: list[Instruction]) -> bool:
    """A test holds if it does for any of the instructions, since targets may print one line differently."""
    return all(any(map(test, instructions)) != negated for negated, test in _tests(topic.tests))


@functools.cache
def _tests(text: str) -> list[tuple[bool, Callable[[Instruction], object]]]:
    parsed = filter(None, map(TEST.fullmatch, text.splitlines()))
    return [(bool(test["negated"]), functools.partial(_passes, test)) for test in parsed]


def _passes(test: re.Match[str], instruction: Instruction) -> object:
    form = instruction.form
    if test["regex"]:
        return re.search(test["regex"], instruction.text)
    if test["wave"]:
        return form.subtarget.wave == int(test["wave"])
    if test["field"]:
        return form.layout.named[test["field"]].get(instruction.word) & int(test["mask"], 0) == int(test["value"], 0)
    masks, number = form.subtarget.table("hwreg_fields").values, form.layout.named["SIMM16"].get(instruction.word)
    lowest, more = (Bits.of_mask(masks[name]).get(number) for name in ("offset", "size"))
    return lowest <= int(test["highest"]) and lowest + more >= int(test["lowest"])


def _element(form: Form, kinds: tuple[type[Element], ...]) -> Element | None:
    return next((element for element in form.syntax.elements if isinstance(element, kinds)), None)


def _operand_changes(sides: Sequence[OnTarget]) -> Iterator[MeaningChange]:
    if any("bound_ctrl" in it.text for _, it in sides):
        behaviours = {
            target: "a source lane that is out of range reads as 0"
            if it.word & control.owned
            else "a lane whose source is out of range is not written"
            for target, it in sides
            if (control := _element(it.form, (BoundControl,)))
        }
        advice = "Write bound_ctrl:1 to read 0 everywhere, or leave it out."
        yield MeaningChange("bound_ctrl:0", behaviours, advice, "result")
    if any(it.format == "SMRD" for _, it in sides):
        behaviours = {target: f"it is {_offset_bytes(it)} bytes" for target, it in sides}
        advice = "Constant offsets of scalar loads count dwords on gfx6 and gfx7, and bytes from gfx8 on."
        yield MeaningChange("the offset", behaviours, advice, "address")


def _offset_bytes(instruction: Instruction) -> int:
    """0 for an offset in a register, which counts bytes everywhere."""
    constant = next((operand for operand in instruction.form.syntax.operands if operand.kind == "int"), None)
    return constant.bits.get(instruction.word) * (4 if instruction.format == "SMRD" else 1) if constant else 0


def _number_change(sides: Sequence[OnTarget]) -> MeaningChange | None:
    """Names mean the same wherever they are accepted, so only equal bits, as from a plain number, can differ."""
    packed = [(element, it) for _, it in sides if (element := _element(it.form, _NUMBERS))]
    values = {element.bits.get(it.word) for element, it in packed}
    if len(packed) < len(sides) or len(values) > 1:
        return None
    parts = [element.parts(it.word) for element, it in packed]
    # Counters at their largest wait for nothing, however wide they are.
    effects = {frozenset((part.name, part.meaning) for part in own if part.meaning != "no wait") for own in parts}
    if len(effects) == 1 and all(parts):
        return None
    readings = [_reading(element, it.word) for element, it in packed]
    spellings = {it.form.text(it.word) for (_, it), reading in zip(packed, readings, strict=True) if _is_named(reading)}
    if len(set(readings)) == 1 or any(_gives_each_its_bytes(text, sides) for text in spellings):
        return None
    behaviours = {target: f"it is {reading}" for (target, _), reading in zip(sides, readings, strict=True)}
    advice = "Write it with names, and each target gets its own bits."
    return MeaningChange(hex(values.pop()), behaviours, advice, "result")


def _reading(element: Element, word: int) -> str:
    parts = element.parts(word)
    if parts and all(part.meaning == "no wait" for part in parts):
        return "no wait at all"
    meaning = element.meaning(word)
    return "an unnamed value" if not meaning or meaning.isdecimal() else meaning


def _is_named(text: str) -> bool:
    """Unlike hwreg(20) or 0xff, which assemble to the same bits anywhere."""
    return any(letter.isupper() for letter in text)


def _gives_each_its_bytes(text: str, sides: Sequence[OnTarget]) -> bool:
    """If one target's names do, the others' are only other names."""
    try:
        return all(assemble(it.form.subtarget, text).word == it.word for _, it in sides)
    except Refusal:
        return False
