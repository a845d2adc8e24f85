"""Targets: their names, features, limits and operand codes."""

import fnmatch
import functools
import itertools
from dataclasses import dataclass

from isa_db.codec.numbers import INLINE_INTEGERS, LITERAL, LITERAL64
from isa_db.codec.subtarget import Subtarget, load_subtarget
from isa_db.explain.catalogue.format_pages import formats
from isa_db.explain.catalogue.index import LONGEST_NAME, entries
from isa_db.explain.catalogue.target_sets import bits, mask_of, union
from isa_db.store.queries.catalogue import capabilities, glossary
from isa_db.store.queries.layouts import layouts_of
from isa_db.store.queries.targets import other_names, traits
from isa_db.store.target_key import target_key
from isa_db.targets import names_within, processors, resolve

_CODES = 512
#: The tables of symbols.txt that a target's page lists, each with the instructions that use it.
_TOPICS = {
    "hwreg": ("Hardware registers", "s_getreg_b32"),
    "message": ("Messages", "s_sendmsg"),
    "instid": ("Dependencies of s_delay_alu", "s_delay_alu"),
    "export_target": ("Export targets", "exp export"),
    "interpolation_parameter": ("Interpolation parameters", "v_interp_mov_f32"),
    "unified_format": ("Buffer formats", "tbuffer_load_format_x"),
    "data_format": ("Buffer data formats", "tbuffer_load_format_x"),
    "number_format": ("Buffer number formats", "tbuffer_load_format_x"),
}


@dataclass(frozen=True, slots=True)
class TargetSummary:
    name: str
    generation: str
    title: str
    code_names: tuple[str, ...]
    products: tuple[str, ...]
    instruction_count: int


@dataclass(frozen=True, slots=True)
class TargetTrait:
    name: str
    #: Model-written.
    meaning: str
    #: None for a feature.
    value: int | None = None


@dataclass(frozen=True, slots=True)
class OperandCodes:
    """A run of the values of a source field."""

    first: int
    last: int
    #: Empty if they are reserved.
    names: str
    kind: str


@dataclass(frozen=True, slots=True)
class NamedValues:
    topic: str
    title: str
    values: dict[str, int]


@dataclass(frozen=True, slots=True)
class TargetReference:
    summary: TargetSummary
    #: Further names that select it, each with a remark or "".
    other_names: dict[str, str]
    #: The processors with the very same instructions.
    alike: tuple[str, ...]
    features: tuple[TargetTrait, ...]
    limits: tuple[TargetTrait, ...]
    formats: tuple[str, ...]
    operand_codes: tuple[OperandCodes, ...]
    symbols: tuple[NamedValues, ...]


@functools.cache
def target_list() -> dict[str, TargetSummary]:
    masks = [entry.targets for entry in entries().values()]
    return {
        it.name: TargetSummary(*it, instruction_count=sum([bool(mask & bit) for mask in masks]))
        for it, bit in zip(processors(), bits().values(), strict=True)
    }


def targets_matching(text: str) -> list[TargetSummary]:
    """Those that the text names, or else those with each of its words in one of their names."""
    words = text[:LONGEST_NAME].split()
    rest, named = names_within(words)
    names = {it.name: [it.name, it.generation, it.title] for it in target_list().values()}
    for it in other_names():
        names[it.target].append(it.name)
    keys = {name: " ".join(map(target_key, own)) for name, own in names.items()}
    found = [name for name, key in keys.items() if target_key("".join(words)) in key]
    found = found or (
        named if not rest else [name for name, key in keys.items() if all(target_key(it) in key for it in words)]
    )
    return [target_list()[name] for name in found or named]


def target(name: str) -> TargetReference:
    """`name` is any name of a processor. Raises RequestError."""
    return _target(resolve(name).processor)


@functools.cache
def _target(name: str) -> TargetReference:
    subtarget = load_subtarget(name, None, None)
    others = [it for it in other_names() if it.target == name and it.kind not in ("code", "product")]
    alike = sum(bits().values())
    for mask in {row.targets for entry in entries().values() for row in entry.rows}:
        alike &= mask if mask & bits()[name] else ~mask
    own = bits()[name]
    tables = (
        (topic, title, subtarget.table(topic).names)
        for topic, (title, users) in _TOPICS.items()
        if _having(users) & own
    )
    return TargetReference(
        summary=target_list()[name],
        other_names={it.name: it.remark or "" for it in others},
        alike=tuple(other for other, bit in bits().items() if alike & bit and other != name),
        features=tuple(
            TargetTrait(feature, text) for feature, text, evidence in capabilities() if _having(evidence) & own
        ),
        limits=tuple(
            TargetTrait(limit, glossary("limit").get(limit, ""), value)
            for limit, value in subtarget.limits.items()
            if limit != "address_list" or _having("image_load") & own
        ),
        formats=tuple(format.name for format in formats().values() if name in format.processors),
        operand_codes=_operand_codes(subtarget),
        symbols=tuple(
            NamedValues(topic, title, {names[value]: value for value in sorted(names)})
            for topic, title, names in tables
            if names
        ),
    )


@functools.cache
def _having(evidence: str) -> int:
    """The processors of which any word holds; capabilities.txt has examples."""
    mask = 0
    for word in evidence.split():
        format, _, glob = word.rpartition(":")
        mask |= mask_of(name for name in bits() if word[0] == "+" and word[1:] in traits(name).features)
        rows = (row for name in fnmatch.filter(entries(), glob) for row in entries()[name].rows)
        mask |= union(row.targets for row in rows if format in ("", row.format))
    return mask


def _code_names(subtarget: Subtarget) -> dict[int, tuple[str, str]]:
    """The name and kind of every code that means something."""
    found = {
        code: (str(value), "inline integer" if value >= 0 else "inline negative integer")
        for code, value in INLINE_INTEGERS.items()
    }
    found |= {code: (text, "inline float") for text, code in subtarget.table("float_constants").pairs}
    for name, kind in (("s", "scalar registers"), ("ttmp", "trap temporaries"), ("v", "vector registers")):
        bank = subtarget.registers.banks[name]
        found |= {bank.first_code + index: (f"{name}{index}", kind) for index in range(bank.size)}
    for name, register in subtarget.registers.named.items():
        # The name lds_direct outlives the operand.
        if register.width < 2 and ("lds_direct" in subtarget.features or not name.endswith("lds_direct")):
            found.setdefault(register.code, (name, "named register"))
    found[LITERAL] = ("literal", "the next dword is the value")
    for layout in layouts_of(subtarget.generation):
        if layout.literal == 64:
            found[LITERAL64] = ("64-bit literal", "the next two dwords are the value")
        if layout.name.startswith("VOP1_"):
            for value in layout.select_values:
                found[layout.named["SRC0"].get(value)] = (
                    layout.name.removeprefix("VOP1_"),
                    "the next dword holds src0",
                )
    return found


def _operand_codes(subtarget: Subtarget) -> tuple[OperandCodes, ...]:
    names = _code_names(subtarget)

    def run_of(code: int) -> tuple[str, str]:
        name, kind = names.get(code, ("", "reserved"))
        return kind, name if kind in ("named register", "inline float") or kind.startswith("the next") else ""

    runs = []
    for (kind, _), members in itertools.groupby(range(_CODES), run_of):
        codes = list(members)
        ends = dict.fromkeys(names[code][0] for code in (codes[0], codes[-1]) if code in names)
        runs.append(OperandCodes(codes[0], codes[-1], " to ".join(ends), kind))
    return tuple(runs)
