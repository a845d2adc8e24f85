"""Formats, as each generation lays them out."""

import functools

from isa_db.store.database import query
from isa_db.store.layouts import Layout


@functools.cache
def layout_of(generation: str, format: str) -> Layout:
    [(definition,)] = query("SELECT definition FROM layout WHERE generation = ? AND format = ?", generation, format)
    return Layout.from_json(definition)


@functools.cache
def layouts_of(generation: str) -> list[Layout]:
    """The most specific first, since the ENCODING of one format can begin with another's."""
    names = query("SELECT format FROM layout WHERE generation = ? ORDER BY format", generation)
    return sorted((layout_of(generation, name) for (name,) in names), key=lambda it: -it.select_mask.bit_count())


def format_suffixes() -> dict[str, str]:
    return dict(query("SELECT DISTINCT format, json_extract(definition, '$.suffix') FROM layout"))


@functools.cache
def modifier_kinds() -> list[tuple[str, str]]:
    """The name and kind of every modifier of any layout."""
    return query(
        "SELECT DISTINCT json_extract(value, '$[0]'), json_extract(value, '$[1]')"
        " FROM layout, json_each(definition, '$.modifiers')"
    )
