"""The glossary: modifiers, DPP controls, registers and counters."""

import functools
from dataclasses import dataclass

from isa_db.explain.catalogue.format_pages import formats
from isa_db.store.glossary import TOPICS
from isa_db.store.queries.catalogue import glossary
from isa_db.store.queries.layouts import modifier_formats


@dataclass(frozen=True, slots=True)
class GlossaryTerm:
    name: str
    #: Model-written. An instruction's own page may say more, or otherwise.
    text: str
    #: Those that have bits for a modifier.
    formats: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class GlossarySection:
    kind: str
    title: str
    terms: tuple[GlossaryTerm, ...]


@functools.cache
def glossary_sections() -> tuple[GlossarySection, ...]:
    holders = [(name.partition(".")[0], format) for name, format in modifier_formats() if format in formats()]

    def term(kind: str, name: str, text: str) -> GlossaryTerm:
        return GlossaryTerm(name, text, tuple({it: None for own, it in holders if (kind, name) == ("modifier", own)}))

    return tuple(
        GlossarySection(kind, title, tuple(term(kind, *entry) for entry in glossary(kind).items()))
        for kind, title in TOPICS.items()
    )
