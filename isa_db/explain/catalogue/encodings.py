"""How one target encodes an instruction: each format's operands, modifiers and examples."""

import itertools
from dataclasses import dataclass

from isa_db.analysis.differences import bit_range
from isa_db.codec.fields import describe
from isa_db.codec.forms import Form, Syntax
from isa_db.codec.operands.base import Element, Operand
from isa_db.codec.operands.images import ImageAddress
from isa_db.codec.operands.shuffles import Swizzle
from isa_db.codec.operands.values import RegisterOrConstant
from isa_db.codec.operation import operation_of
from isa_db.codec.refusal import either
from isa_db.codec.rules import RULES, ConstantBus, Rule
from isa_db.codec.subtarget import Subtarget, load_subtarget
from isa_db.explain.catalogue.example_lines import example
from isa_db.explain.catalogue.index import IndexEntry, OpcodeRow
from isa_db.explain.catalogue.target_sets import bits
from isa_db.results import Field
from isa_db.store.bits import Bits
from isa_db.store.queries.catalogue import glossary
from isa_db.store.queries.instructions import shapes_of

_RULE_NAMES = {kind: name for name, kind in RULES.items()}
_SOURCE_MODIFIERS = {"neg": "-x", "abs": "|x|", "sext": "sext(x)"}
#: The kinds of operand whose names a target's page lists, and under which topic.
_PLACES_BYTES = 3000
_TOPICS = {"hwreg": "hwreg", "message": "message", "delay": "instid"}

#: A setting, a way to write the instruction under it, and the role of each of its operands.
_Spelling = tuple[str, Syntax, tuple[tuple[Element, str], ...]]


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
    #: What a modifier does; model-written.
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


def encodings(entry: IndexEntry, target: str) -> tuple[EncodingReference, ...]:
    rows = [row for row in entry.rows if row.targets & bits()[target]]
    groups = itertools.groupby(rows, lambda row: (row.format, row.half, row.opcode))
    return tuple(_encoding(list(group), target) for _, group in groups)


def places(
    entry: IndexEntry, subtarget: Subtarget
) -> dict[str, tuple[tuple[ElementReference, ...], tuple[ElementReference, ...]]]:
    """By format, the operands and the modifiers. It makes no examples, so it is quick."""
    found: dict[tuple[str, str], list[_Spelling]] = {}
    for row in entry.rows:
        if row.targets & bits()[subtarget.target] and row.half != "Y":
            found.setdefault((row.format, row.half), []).extend(
                _spelling("", form) for form in forms_of(subtarget, row)
            )
    return {format: _places(tuple(syntaxes), half) for (format, half), syntaxes in found.items() if syntaxes}


def _encoding(rows: list[OpcodeRow], target: str) -> EncodingReference:
    usual = load_subtarget(target, None, None)
    has_true16 = any("true16" in row.modes for row in rows)
    variants = []
    for row in rows:
        wave = next((size for size in usual.waves[1:] if f"wave{size}" in row.modes), None)
        on = "true16" in row.modes
        variants.append((row, wave, on if has_true16 and on != usual.true16 else None))
    variants.sort(key=lambda variant: variant[1:] != (None, None))
    syntaxes, examples, fields = list[_Spelling](), list[ExampleLine](), list[Field]()
    restrictions: dict[str, None] = {}
    for row, wave, true16 in variants:
        subtarget = load_subtarget(target, wave, true16)
        setting = f"wave{wave}" if wave else "" if true16 is None else f"true16 {'on' if true16 else 'off'}"
        for form in forms_of(subtarget, row):
            syntaxes.append(_spelling(setting, form))
            restrictions |= dict.fromkeys(filter(None, map(_restriction, form.rules)))
            if made := example(subtarget, form):
                examples.append(ExampleLine(made.text, made.code.hex(), wave, true16, setting, form.synopsis()))
                fields = fields or describe(form, made.word, made.size)
    row, layout = rows[0], syntaxes[0][1].layout
    operands, modifiers = _places(tuple(syntaxes), row.half)
    return EncodingReference(
        format=row.format,
        title=layout.title,
        half=row.half,
        opcode=row.opcode,
        size=layout.size,
        operands=operands,
        modifiers=modifiers,
        restrictions=tuple(restrictions),
        examples=tuple(examples),
        fields=tuple(fields),
    )


def _restriction(rule: Rule) -> str:
    limit = 0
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


def _spelling(setting: str, form: Form) -> _Spelling:
    return setting, form.syntax, tuple(operation_of(form, form.fixed).roles.items())


def _places(
    syntaxes: tuple[_Spelling, ...], half: str
) -> tuple[tuple[ElementReference, ...], tuple[ElementReference, ...]]:
    """The operands and the modifiers of all the shapes of an encoding, each of which comes with its setting."""
    return syntaxes[0][1].subtarget.cache.memo(_find_places, _PLACES_BYTES)[syntaxes, half]


def _find_places(
    _: Subtarget, key: tuple[tuple[_Spelling, ...], str]
) -> tuple[tuple[ElementReference, ...], tuple[ElementReference, ...]]:
    syntaxes, half = key
    operands: dict[tuple[str, bool], list[tuple[str, Element]]] = {}
    modifiers: dict[str, list[tuple[str, Element]]] = {}
    roles = {operand: role for *_, pairs in syntaxes for operand, role in pairs}
    for setting, syntax, _roles in sorted(syntaxes, key=lambda pair: -len(pair[1].operands)):
        own = syntax.operands
        if half:
            joint = [operand.kind for operand in own].index("second")
            own = own[:joint] if half == "X" else own[joint + 1 :]
        for operand in own:
            name = operand.label if operand.name == "-" else operand.name.lower()
            operands.setdefault((name, "read" in operand.options), []).append((setting, operand))
        for modifier in syntax.modifiers:
            modifiers.setdefault(modifier.name, []).append((setting, modifier))
    return (
        tuple(_place(name, alike, roles[alike[0][1]]) for (name, _), alike in operands.items()),
        tuple(_place(name, alike, "modifier") for name, alike in modifiers.items()),
    )


def _place(name: str, alike: list[tuple[str, Element]], role: str) -> ElementReference:
    first = alike[0][1]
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
        meaning = glossary("modifier").get("swizzle" if isinstance(first, Swizzle) else name, "")
    takes: dict[str, str] = {}
    for setting, element in alike:
        phrase = element.expects() + " (VGPRs up to v127)" * ("low" in element.options or _is_narrow_half(element))
        takes.setdefault(phrase, f"with {setting}, {phrase}" if setting else phrase)
    wrappers = [text for option, text in _SOURCE_MODIFIERS.items() if option in first.options]
    return ElementReference(name, role, fields, _runs(mask), tuple(takes.values()), tuple(wrappers), meaning, topic)


def _is_narrow_half(element: Element) -> bool:
    """In the short encodings, the register number's top bit chooses the half."""
    if not isinstance(element, Operand) or "half" not in element.options:
        return False
    return bool(element.slot.companions["high"].mask & element.bits.mask)


def _runs(mask: int) -> str:
    runs = reversed(Bits.of_mask(mask).masks)
    return ", ".join(bit_range(run.bit_length() - 1, (run & -run).bit_length() - 1) for run in runs)
