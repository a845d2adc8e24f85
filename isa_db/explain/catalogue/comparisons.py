"""What changes from one target to another."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, replace

from isa_db.explain.catalogue.differences_of_meaning import DifferenceOfMeaning, differences_of_meaning
from isa_db.explain.catalogue.format_pages import FieldChange, layout_changes, layout_fields, lineage
from isa_db.explain.catalogue.index import LONGEST_NAME, entries
from isa_db.explain.catalogue.instructions import Opcode, targets_of
from isa_db.explain.catalogue.syntax_changes import SyntaxChange, syntax_changes
from isa_db.explain.catalogue.target_pages import TargetReference, TargetSummary, target
from isa_db.explain.catalogue.target_sets import bits, generation_of
from isa_db.explain.relations import relatives, renames
from isa_db.results import Field
from isa_db.store.queries.catalogue import descriptions
from isa_db.targets import resolve


@dataclass(frozen=True, slots=True)
class OneSided:
    """An instruction that only one of the two has."""

    name: str
    category: str
    #: What the other has that gives the same or a close result.
    instead: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Renamed:
    before: str
    after: str
    #: What else to know, such as that the operands change places.
    note: str


@dataclass(frozen=True, slots=True)
class Renumbered:
    """An instruction, by its name on the second target, whose opcode or format is another there."""

    name: str
    before: tuple[Opcode, ...]
    after: tuple[Opcode, ...]


@dataclass(frozen=True, slots=True)
class ChangedLayout:
    #: On the second target.
    format: str
    #: On the first: the same, or one that it succeeds or precedes.
    format_before: str
    before: tuple[Field, ...]
    after: tuple[Field, ...]
    changes: tuple[FieldChange, ...]


@dataclass(frozen=True, slots=True)
class ChangedTrait:
    """A feature, limit or operand code. A side is "" where the target lacks it."""

    name: str
    before: str
    after: str


@dataclass(frozen=True, slots=True)
class Comparison:
    before: TargetSummary
    after: TargetSummary
    added: tuple[OneSided, ...]
    removed: tuple[OneSided, ...]
    renamed: tuple[Renamed, ...]
    renumbered: tuple[Renumbered, ...]
    formats_added: tuple[str, ...]
    formats_removed: tuple[str, ...]
    layouts: tuple[ChangedLayout, ...]
    traits: tuple[ChangedTrait, ...]
    syntax: tuple[SyntaxChange, ...]
    meanings: tuple[DifferenceOfMeaning, ...]


def compare(before: str, after: str) -> Comparison:
    """Takes any names of two processors. Raises RequestError."""
    return _compare(resolve(before).processor, resolve(after).processor)


@functools.lru_cache(maxsize=16)
def _compare(before: str, after: str) -> Comparison:
    old, new = _opcodes(before), _opcodes(after)
    renamed = _renamed(before, after, set(old), set(new))
    # A name that is reused for another operation is not the instruction that it was.
    kept = (old.keys() - {pair.before for pair in renamed}) & (new.keys() - {pair.after for pair in renamed})
    pairs = sorted(
        [(name, name) for name in kept] + [(pair.before, pair.after) for pair in renamed], key=lambda it: it[1]
    )
    first, second = target(before), target(after)
    return Comparison(
        before=first.summary,
        after=second.summary,
        added=_one_sided(new.keys() - {name for _, name in pairs}, before),
        removed=_one_sided(old.keys() - {name for name, _ in pairs}, after),
        renamed=renamed,
        renumbered=tuple(found for a, b in pairs if (found := _renumbered(b, old[a], new[b]))),
        formats_added=tuple(name for name in second.formats if name not in first.formats),
        formats_removed=tuple(name for name in first.formats if name not in second.formats),
        layouts=_layouts(first, second),
        traits=_traits(first, second),
        syntax=syntax_changes(before, after, pairs),
        meanings=differences_of_meaning((b, {before: a, after: b}) for a, b in pairs),
    )


def narrowed(whole: Comparison, text: str) -> Comparison:
    """Only what has every word of `text` in its names, or in an instruction's category."""
    words = text[:LONGEST_NAME].lower().split()

    def wanted(*names: str) -> bool:
        categories = (descriptions()[name][0] for name in names if name in descriptions())
        searched = " ".join((*names, *categories)).lower()
        return all(word in searched for word in words)

    def among(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(filter(wanted, names))

    syntax = []
    for change in whole.syntax:
        kept = tuple(it for it in change.instructions if wanted(it, *change.names, *entries()[it].formats))
        formats = tuple(it for it in change.formats if any(it in entries()[name].formats for name in kept))
        syntax.append(replace(change, instructions=kept, formats=formats))
    meanings = (replace(it, instructions=among(it.instructions)) for it in whole.meanings)
    return replace(
        whole,
        added=tuple(it for it in whole.added if wanted(it.name)),
        removed=tuple(it for it in whole.removed if wanted(it.name)),
        renamed=tuple(it for it in whole.renamed if wanted(it.before, it.after)),
        renumbered=tuple(it for it in whole.renumbered if wanted(it.name)),
        formats_added=among(whole.formats_added),
        formats_removed=among(whole.formats_removed),
        layouts=tuple(
            it for it in whole.layouts if wanted(it.format, it.format_before, *(c.field for c in it.changes))
        ),
        traits=tuple(it for it in whole.traits if wanted(it.name)),
        syntax=tuple(it for it in syntax if it.instructions),
        meanings=tuple(it for it in meanings if it.instructions),
    )


def _opcodes(processor: str) -> dict[str, set[tuple[str, str, int]]]:
    bit = bits()[processor]
    return {
        entry.name: {(row.format, row.half, row.opcode) for row in entry.rows if row.targets & bit}
        for entry in entries().values()
        if entry.targets & bit
    }


def _renamed(before: str, after: str, old: set[str], new: set[str]) -> tuple[Renamed, ...]:
    pairs = {(a, b) for a, b in renames(generation_of(before), generation_of(after)) if a in old and b in new}
    # Where both names live side by side with one meaning, nothing was renamed.
    for generation, names, side in ((generation_of(before), old, 1), (generation_of(after), new, 0)):
        pairs -= {pair for pair in renames(generation, generation) if pair[side] in names}
    return tuple(Renamed(a, b, _rename_note(a, b)) for a, b in sorted(pairs))


def _rename_note(name: str, other: str) -> str:
    return next(it.note for it in relatives(name) if it.mnemonic == other and it.kind in ("earlier", "later"))


def _one_sided(names: set[str], other: str) -> tuple[OneSided, ...]:
    def instead(name: str) -> tuple[str, ...]:
        return tuple({it.mnemonic: None for it in relatives(name) if targets_of(it) & bits()[other]})

    return tuple(OneSided(name, entries()[name].category, instead(name)) for name in sorted(names))


def _renumbered(name: str, old: set[tuple[str, str, int]], new: set[tuple[str, str, int]]) -> Renumbered | None:
    """An extension such as VOP2_SDWA has the opcode of its base format, so it is left out; and to gain or to lose an
    encoding is no renumbering."""
    old, new = ({it for it in side if "_DPP" not in it[0] and "_SDWA" not in it[0]} for side in (old, new))
    if old <= new or new <= old:
        return None
    return Renumbered(name, *(tuple(Opcode(*it) for it in sorted(side)) for side in (old - new, new - old)))


def _layouts(first: TargetReference, second: TargetReference) -> tuple[ChangedLayout, ...]:
    found = []
    for old in first.formats:
        for new in [old] if old in second.formats else [it for it in lineage(old) if it in second.formats]:
            before, after = layout_fields(first.summary.generation, old), layout_fields(second.summary.generation, new)
            if changes := layout_changes(before, after):
                found.append(ChangedLayout(new, old, before, after, changes))
    return tuple(found)


def _traits(first: TargetReference, second: TargetReference) -> tuple[ChangedTrait, ...]:
    def traits(side: TargetReference) -> dict[str, str]:
        return (
            {limit.meaning or limit.name: str(limit.value) for limit in side.limits}
            | {f"Operand code of {it.names}": str(it.first) for it in side.operand_codes if it.kind == "named register"}
            | {feature.meaning.rstrip(".") or feature.name: "yes" for feature in side.features}
        )

    old, new = traits(first), traits(second)
    return tuple(ChangedTrait(it, old.get(it, ""), new.get(it, "")) for it in old | new if old.get(it) != new.get(it))
