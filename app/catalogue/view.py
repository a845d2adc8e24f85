"""Small pieces of the reference pages, which their templates know as `text`. Those that repeat are cached."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import replace
from urllib.parse import urlencode

import orjson
from markupsafe import Markup, escape

from app.exports import pasteable
from app.permalinks import State, link_query
from isa_db import DEFAULT_TARGETS, Field
from isa_db.explain.catalogue import KINDS, PAGE, ExampleLine, Opcode, Presence, categories, formats, generations
from isa_db.explain.intrinsics import base_mnemonic
from isa_db.targets import processors, ranges

__all__ = ["DEFAULT_TARGETS", "PAGE", "base_mnemonic", "generations", "ranges"]

RELATIONS = {
    "earlier": "earlier name",
    "later": "later name",
    "spelling": "also accepted",
    "same": "same result",
    "near": "close result",
}
TOPICS = {"source": "source modifier", "control": "DPP control", "counter": "wait counter", "target": "GPU"}
#: What leads to the instruction that a processor has in place of one that it lacks.
INSTEAD = {
    "earlier": "named",
    "later": "named",
    "spelling": "accepted as a spelling of",
    "same": "absent; the same result from",
    "near": "absent; a close result from",
}


def as_json(found: object) -> bytes:
    def field_as_json(field: Field) -> dict[str, object]:
        return {name: getattr(field, name) for name in ("name", "msb", "lsb", "value", "meaning", "role")}

    return orjson.dumps(found, default=field_as_json)


def opcode(number: int) -> str:
    return f"{number:#04x}"


def by_opcode(opcodes: Iterable[Opcode]) -> list[tuple[int, str]]:
    """Each number with its formats. An extension follows its base in short: "VOP2, SDWA, DPP16"."""
    groups: dict[tuple[int, str], list[str]] = {}
    for it in opcodes:
        base, _, extension = it.format.partition("_")
        names = groups.setdefault((it.opcode, base), [])
        names.append(f"{it.format} {it.half}" if it.half else extension if names else it.format)
    return [(number, ", ".join(names)) for (number, _), names in groups.items()]


def compact(availability: Iterable[Presence]) -> list[Presence]:
    """Neighbours that lack an instruction in the same way become one."""
    merged: list[Presence] = []
    for it in availability:
        names = [other.name for other in it.instead]
        if merged and not (it.opcodes or merged[-1].opcodes) and names == [other.name for other in merged[-1].instead]:
            last = merged.pop()
            it = replace(it, title=last.title, processors=last.processors + it.processors)
        merged.append(it)
    return merged


@functools.lru_cache(maxsize=256)
def instruction_links(root: str, target: str, names: tuple[str, ...]) -> Markup:
    """List items. A comparison has thousands, which a template's loop would make ten times as slowly."""
    start = f'<li><a href="{escape(root)}/instructions/'
    return Markup("".join([f'{start}{name}?target={target}">{name}</a></li>' for name in names]))


def example_query(example: ExampleLine, target: str) -> str | None:
    return link_query(State(example.text, (target,), example.wave, example.true16))


def dwords(code: str) -> str:
    """Hex bytes as the dwords that listings show."""
    return pasteable(bytes.fromhex(code))


def query(**given: object) -> str:
    return urlencode({name: value for name, value in given.items() if value})


def _marks(having: tuple[str, ...]) -> Iterable[Markup]:
    for generation in generations().values():
        own = [name for name in generation.processors if name in having]
        if len(own) == len(generation.processors):
            yield Markup('<i title="all of {}">●</i>').format(generation.name)
        else:
            yield Markup('<i title="{}">◐</i>').format(", ".join(own)) if own else Markup('<i class="no">·</i>')


@functools.lru_cache(maxsize=1024)
def presence(having: tuple[str, ...]) -> Markup:
    """A mark for each generation: whether all, some or none of its processors are among these."""
    label = ranges(having) or "no processor"
    return Markup('<span class="presence" role="img" aria-label="{}">{}</span>').format(
        label, Markup().join(_marks(having))
    )


@functools.lru_cache(maxsize=256)
def _options(choices: Callable[[], Iterable[str]], chosen: str) -> Markup:
    return Markup().join(Markup("<option{}>{}</option>").format(" selected" * (it == chosen), it) for it in choices())


format_options = functools.partial(_options, formats)
category_options = functools.partial(_options, categories)
kind_options = functools.partial(_options, lambda: KINDS)


@functools.lru_cache(maxsize=128)
def processor_options(chosen: str) -> Markup:
    option = Markup('<option value="{0}"{1}>{0} · {2}</option>')
    return Markup().join(option.format(it.name, " selected" * (it.name == chosen), it.title) for it in processors())


@functools.cache
def gpu_names() -> Markup:
    """The options of a datalist: every processor, code name and product."""
    option = Markup('<option value="{}">{}</option>')
    own = (option.format(it.name, it.title) for it in processors())
    others = (option.format(name, it.name) for it in processors() for name in (*it.code_names, *it.products))
    return Markup().join((*own, *others))
