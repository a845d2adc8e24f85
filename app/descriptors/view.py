"""What the descriptor page shows, and what its buttons do."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from app.descriptors.query import DescriptorQuery
from app.parameters import bad_value
from isa_db import DescriptorResult, Difference, Field, differences, words_text
from isa_db.targets import ranges, resolve

#: With more targets than this, those with the same answer share a panel.
_MOST_SEPARATE_PANELS = 4
ACTIONS = ("flip", "fix", "remove", "add")

#: A label and what it opens.
EXAMPLES = [
    ("A raw buffer", DescriptorQuery("buffer", "0x1000 0x7f00 0x400 0x00020000", ("gfx942", "gfx1030"))),
    ("Word 3 with the wrong bounds check", DescriptorQuery("buffer", "0x11027000", ("gfx1030",), "3")),
    (
        "A buffer from its fields",
        DescriptorQuery("buffer", "", ("gfx1100", "gfx1200"), "3", "FORMAT=32_FLOAT OOB_SELECT=RAW"),
    ),
    ("compute_pgm_rsrc1", DescriptorQuery("kernel", "0x00af0081", ("gfx942", "gfx1100"), "compute_pgm_rsrc1")),
    ("MODE in a dump", DescriptorQuery("mode", "0x3f0", ("gfx1100", "gfx1200"))),
]


class DescriptorPanel(NamedTuple):
    #: One target, or several with the same answer.
    label: str
    result: DescriptorResult


class ComparedField(NamedTuple):
    name: str
    role: str
    #: The named part of the descriptor that holds it.
    word: str
    #: Its runs in each panel.
    runs: list[list[Field]]
    #: Each description, with the panels that have it if not all do.
    descriptions: list[tuple[str, str]]
    #: The same for the named values: a number, a name and a meaning each.
    named_values: list[tuple[list[tuple[int, str, str]], str]]


class DescriptorView(NamedTuple):
    panels: list[DescriptorPanel]
    #: The panels that have fields.
    compared: list[DescriptorPanel]
    differences: list[Difference]
    rows: list[ComparedField]


def build(results: Sequence[DescriptorResult]) -> DescriptorView:
    panels = panels_of(results)
    compared = [it for it in panels if it.result.fields]
    names = {field.name: field.role for it in compared for field in it.result.fields if field.role != "reserved"}
    order = {field.name: field.lsb for it in reversed(compared) for field in reversed(it.result.fields)}
    rows = [_row(name, names[name], compared) for name in sorted(names, key=order.__getitem__)]
    return DescriptorView(panels, compared, differences([it.result.fields for it in compared]), rows)


def panels_of(results: Sequence[DescriptorResult]) -> list[DescriptorPanel]:
    if len(results) <= _MOST_SEPARATE_PANELS:
        return [DescriptorPanel(it.target, it) for it in results]
    groups: dict[object, list[DescriptorResult]] = {}
    for it in results:
        key = tuple(it.fields), *(d.message for d in it.diagnostics), *(d.meaning for d in it.definitions.values())
        groups.setdefault(key, []).append(it)
    return [DescriptorPanel(ranges([it.target for it in group]), group[0]) for group in groups.values()]


def _row(name: str, role: str, panels: Sequence[DescriptorPanel]) -> ComparedField:
    meanings: dict[str, list[str]] = {}
    tables: dict[tuple[tuple[int, str, str], ...], list[str]] = {}
    for label, result in panels:
        if field := result.definitions.get(name):
            meanings.setdefault(field.meaning, []).append(label)
            if field.values:
                step = (lambda bit: 1 << bit) if field.notation == "flags" else int
                tables.setdefault(tuple((step(n), *field.values[n]) for n in sorted(field.values)), []).append(label)
    return ComparedField(
        name,
        role,
        next(result.definitions[name].word.name for _, result in panels if name in result.definitions),
        [[it for it in reversed(result.fields) if it.name == name] for _, result in panels],
        [(text, ", ".join(labels) * (len(meanings) > 1)) for text, labels in meanings.items()],
        [(list(table), ", ".join(labels) * (len(tables) > 1)) for table, labels in tables.items()],
    )


def act(query: DescriptorQuery, form: Mapping[str, str]) -> DescriptorQuery:
    """The query after a button of the form. A name that is left in the box for targets stops no other button."""
    if "remove" in form:
        return query._replace(targets=tuple(it for it in query.targets if it != form["remove"]))
    if "flip" in form or "fix" in form:
        data = _flipped(form["flip"]) if "flip" in form else form["fix"].partition(":")[2]
        # A label in the old text may have said which word it is.
        word = query.word or str(DescriptorQuery(query.kind, query.data).answer()[0].word or "")
        return query._replace(data=data, word=word, assignments="")
    if name := form.get("add", "").strip():
        target = "all" if name.lower() == "all" else resolve(name).processor
        return query._replace(targets=(target,) if target == "all" else tuple(dict.fromkeys((*query.targets, target))))
    return query


def _flipped(value: str) -> str:
    digits, _, bit = value.partition(":")
    try:
        code = bytearray.fromhex(digits)
        byte, place = divmod(int(bit), 8)
        code[byte] ^= 1 << place
    except (ValueError, IndexError):
        raise bad_value("flip", value, "HEX:BIT") from None
    return words_text(bytes(code))
