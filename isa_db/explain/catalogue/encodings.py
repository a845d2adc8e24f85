"""How one target encodes an instruction: each format's operands, modifiers and examples."""

import functools
import itertools
from dataclasses import dataclass, replace
from typing import NamedTuple

from isa_db.analysis.differences import bit_range
from isa_db.codec.fields import describe
from isa_db.codec.forms import Form, Syntax
from isa_db.codec.operands.base import Element, Operand
from isa_db.codec.operands.images import ImageAddress
from isa_db.codec.operands.values import RegisterOrConstant
from isa_db.codec.operation import operation_of
from isa_db.codec.refusal import either
from isa_db.codec.rules import RULES, ConstantBus, Rule, VectorSecondSource
from isa_db.codec.subtarget import Subtarget, load_subtarget
from isa_db.explain.catalogue.example_lines import example
from isa_db.explain.catalogue.index import IndexEntry, OpcodeRow
from isa_db.explain.catalogue.target_sets import bits
from isa_db.results import Field
from isa_db.store.bits import Bits
from isa_db.store.queries.catalogue import glossary
from isa_db.store.queries.instructions import shapes_of
from isa_db.store.queries.operations import operation_variants
from isa_db.store.queries.usage import usage_notes

_RULE_NAMES = {kind: name for name, kind in RULES.items()}
_SOURCE_MODIFIERS = {"neg": "-x", "abs": "|x|", "sext": "sext(x)"}
#: The kinds of operand whose names a target's page lists, and under which topic.
_TOPICS = {"hwreg": "hwreg", "message": "message", "delay": "instid"}
_ELEMENTS_BYTES = 3000


class _Spelling(NamedTuple):
    """One shape of an encoding. Many instructions share one, and so share the work of describing it."""

    #: Such as "wave64"; "" for the target's default.
    setting: str
    syntax: Syntax
    #: The name and role of each operand of the instruction, or of its half of a dual one.
    operands: tuple[tuple[Operand, str, str], ...]
    #: A rule leaves only VGPRs for src1.
    needs_vector_src1: bool


@dataclass(frozen=True, slots=True)
class ExampleLine:
    text: str
    #: Hex, in memory order.
    bytes: str
    #: The settings to assemble it with; None for the target's default.
    wave: int | None
    true16: bool | None
    #: The same in words, such as "wave64".
    setting: str
    #: The operands by name, such as "vdst, src0, vsrc1".
    synopsis: str


@dataclass(frozen=True, slots=True)
class ElementReference:
    """An operand or a modifier."""

    name: str
    role: str
    #: The fields that hold it; none if it is implied.
    fields: tuple[str, ...]
    bits: str
    #: The legal values: a phrase for each way to write it.
    takes: tuple[str, ...]
    #: The source modifiers that it has bits for, such as "|x|".
    wrappers: tuple[str, ...]
    #: Model-written.
    meaning: str = ""
    #: The table of the target's page that lists its names.
    topic: str = ""


@dataclass(frozen=True, slots=True)
class EncodingReference:
    format: str
    title: str
    #: "X" or "Y" for a half of a dual instruction.
    half: str
    opcode: int
    #: In bytes, without a literal or an address list.
    size: int
    operands: tuple[ElementReference, ...]
    modifiers: tuple[ElementReference, ...]
    #: What must hold between the operands; model-written.
    restrictions: tuple[str, ...]
    examples: tuple[ExampleLine, ...]
    #: Of the first example.
    fields: tuple[Field, ...]


Elements = tuple[tuple[ElementReference, ...], tuple[ElementReference, ...]]


def encodings(entry: IndexEntry, target: str) -> tuple[EncodingReference, ...]:
    rows = [row for row in entry.rows if row.targets & bits()[target]]
    groups = itertools.groupby(rows, lambda row: (row.format, row.half, row.opcode))
    return tuple(_encoding(list(group), target) for _, group in groups)


def elements_by_format(entry: IndexEntry, subtarget: Subtarget) -> dict[str, Elements]:
    """The operands and the modifiers, without their meanings. It makes no examples, so it is quick."""
    found: dict[str, list[_Spelling]] = {}
    for row in entry.rows:
        if row.targets & bits()[subtarget.target] and row.half != "Y":
            found.setdefault(row.format, []).extend(_spelling("", it, row.half) for it in forms_of(subtarget, row))
    return {format: _elements(tuple(spellings)) for format, spellings in found.items() if spellings}


def _encoding(rows: list[OpcodeRow], target: str) -> EncodingReference:
    usual = load_subtarget(target, None, None)
    has_true16 = any("true16" in row.modes for row in rows)
    variants = []
    for row in rows:
        wave = next((size for size in usual.waves[1:] if f"wave{size}" in row.modes), None)
        on = "true16" in row.modes
        variants.append((row, wave, on if has_true16 and on != usual.true16 else None))
    variants.sort(key=lambda variant: variant[1:] != (None, None))
    spellings, examples, fields = list[_Spelling](), list[ExampleLine](), list[Field]()
    restrictions: dict[str, None] = {}
    for row, wave, true16 in variants:
        subtarget = load_subtarget(target, wave, true16)
        setting = f"wave{wave}" if wave else "" if true16 is None else f"true16 {'on' if true16 else 'off'}"
        for form in forms_of(subtarget, row):
            spellings.append(_spelling(setting, form, row.half))
            restrictions |= dict.fromkeys(filter(None, map(_restriction, form.rules)))
            if made := example(subtarget, form):
                separators = dict(zip(form.syntax.operands, form.syntax.separators, strict=True))
                synopsis = "".join(separators[it] + name for it, name, _ in spellings[-1].operands).lstrip(", ")
                examples.append(ExampleLine(made.text, made.code.hex(), wave, true16, setting, synopsis))
                fields = fields or describe(form, made.word, made.size)
    row, layout = rows[0], spellings[0].syntax.layout
    operands, modifiers = _elements(tuple(spellings))
    defined = {
        it.name: it for each in operation_variants(row.mnemonic, row.generation).values() for it in each.operands
    }
    notes = usage_notes(row.mnemonic, target)
    return EncodingReference(
        format=row.format,
        title=layout.title,
        half=row.half,
        opcode=row.opcode,
        size=layout.size,
        operands=tuple(_with_meaning(it, defined[it.name].meaning) for it in operands),
        modifiers=tuple(_with_meaning(it, notes.get(("modifier", it.name), [it.meaning])[0]) for it in modifiers),
        restrictions=tuple(restrictions),
        examples=tuple(examples),
        fields=tuple(fields),
    )


@functools.lru_cache(maxsize=1024)
def _with_meaning(element: ElementReference, meaning: str) -> ElementReference:
    return replace(element, meaning=meaning)


def _restriction(rule: Rule) -> str:
    limit = 0
    if isinstance(rule, VectorSecondSource):
        return ""  # where it holds, it shows in what src1 takes
    if isinstance(rule, ConstantBus):
        scalars = sum(
            not isinstance(it, RegisterOrConstant) or "s" in it.options for it in rule.readers if it.kind != "second"
        )
        if scalars + len(rule.implied) <= (limit := rule.limit):
            return ""  # no choice of operands can break it
    text = glossary("rule").get(_RULE_NAMES[type(rule)], "")
    return text.format(option=either(rule.option.split("/")), limit=limit)


def forms_of(subtarget: Subtarget, row: OpcodeRow) -> list[Form]:
    pair = (row.partner, row.mnemonic) if row.half == "Y" else (row.mnemonic, row.partner)
    named = subtarget.named["::".join(filter(None, pair))]
    own = [form for form in named if (form.mnemonic, form.partner) == pair and form.layout.name == row.format]
    if not row.half:
        own = [form for form in own if form.opcode == row.opcode]
    # Under true16 the forms with whole registers follow those with halves.
    own = own[: len(shapes_of(row.signature))]
    return sorted(own, key=lambda form: sum(modifier.required for modifier in form.syntax.modifiers))  # plainest first


def _spelling(setting: str, form: Form, half: str) -> _Spelling:
    operation = operation_of(form, form.fixed)
    operands = tuple(
        (operand, it.name.removesuffix(half.lower()), operation.roles[operand])
        for operand, it in operation.definitions.items()
        if it.name.endswith(half.lower())
    )
    has_rule = any(isinstance(rule, VectorSecondSource) for rule in form.rules)
    return _Spelling(setting, form.syntax, operands, has_rule and "scalar_dpp_src1" not in form.subtarget.features)


def _elements(spellings: tuple[_Spelling, ...]) -> Elements:
    """The operands and the modifiers of all the shapes of an encoding."""
    return spellings[0].syntax.subtarget.cache.memo(_find_elements, _ELEMENTS_BYTES)[spellings]


def _find_elements(_: Subtarget, spellings: tuple[_Spelling, ...]) -> Elements:
    operands: dict[tuple[str, str], list[tuple[_Spelling, Element]]] = {}
    modifiers: dict[tuple[str, str], list[tuple[_Spelling, Element]]] = {}
    roles: dict[str, str] = {}
    for spelling in sorted(spellings, key=lambda it: -len(it.operands)):
        for operand, name, role in spelling.operands:
            operands.setdefault((name, roles.setdefault(name, role)), []).append((spelling, operand))
        for modifier in spelling.syntax.modifiers:
            modifiers.setdefault((modifier.name, "modifier"), []).append((spelling, modifier))
    return tuple(_element(*it) for it in operands.items()), tuple(_element(*it) for it in modifiers.items())


def _element(key: tuple[str, str], alike: list[tuple[_Spelling, Element]]) -> ElementReference:
    (name, role), first = key, alike[0][1]
    mask = first.bits.mask or first.owned
    if isinstance(first, ImageAddress):
        mask = first.owned & (1 << 8 * first.layout.size) - 1
    fields = tuple(field for field, place in first.layout.named.items() if place.mask & mask)
    if mask >> 8 * first.layout.size:
        fields = ("LITERAL",)
    meaning = topic = ""
    if isinstance(first, Operand):
        topic = _TOPICS.get(first.kind) or first.options.get("table", "")
    else:
        meaning = glossary("modifier").get(name, "")
    takes: dict[str, str] = {}
    for spelling, element in alike:
        phrase = _takes(element, spelling)
        takes.setdefault(phrase, f"with {spelling.setting}, {phrase}" if spelling.setting else phrase)
    wrappers = [text for option, text in _SOURCE_MODIFIERS.items() if option in first.options]
    return ElementReference(name, role, fields, _runs(mask), tuple(takes.values()), tuple(wrappers), meaning, topic)


def _takes(element: Element, spelling: _Spelling) -> str:
    phrase = element.expects()
    if spelling.needs_vector_src1 and element.name == "SRC1":
        phrase = "".join(phrase.partition("VGPR")[:2])
    return phrase + " (VGPRs up to v127)" * ("low" in element.options or _is_narrow_half(element))


def _is_narrow_half(element: Element) -> bool:
    """In the short encodings, the register number's top bit chooses the half."""
    if not isinstance(element, Operand) or "half" not in element.options:
        return False
    return bool(element.slot.companions["high"].mask & element.bits.mask)


def _runs(mask: int) -> str:
    runs = reversed(Bits.of_mask(mask).masks)
    return ", ".join(bit_range(run.bit_length() - 1, (run & -run).bit_length() - 1) for run in runs)
