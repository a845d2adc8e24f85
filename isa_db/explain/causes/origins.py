"""A fix keeps a line's text as far as it can, which the GPU that the line was written for may read otherwise."""

import functools

from isa_db.analysis.meaning import (
    MeaningChange,
    OnTarget,
    changes_between,
    differing_from,
    may_differ,
    meaning_changes,
)
from isa_db.codec.matching import Rejection
from isa_db.codec.refusal import Refusal
from isa_db.codec.settings import Settings
from isa_db.explain.causes.equivalents import first_equivalents
from isa_db.explain.causes.parsed_line import UsedSymbols, parse_line
from isa_db.explain.causes.support import assembled, taking
from isa_db.results import Diagnostic, Fix
from isa_db.store.queries.targets import generation_titles, traits
from isa_db.targets import processors


def likely_origins(line: str, symbols: UsedSymbols, target: str) -> list[OnTarget]:
    """The line on the processors that take it, of the generation nearest to the target's."""
    takers = taking(line, symbols)
    firsts, distances = first_equivalents(parse_line(line, symbols).name), _distances(target)
    least = min(map(distances.__getitem__, takers), default=0)
    nearest = [it for it in takers if distances[it] == least and it != target]
    answers = {it: assembled(Settings(it, None, None), line, symbols) for it in {firsts[it] for it in nearest}}
    return [(it, found) for it in nearest if (found := answers[firsts[it]])]


@functools.cache
def _distances(target: str) -> dict[str, int]:
    """How many generations lie between it and each processor."""
    age = list(generation_titles()).index
    return {it.name: abs(age(traits(it.name).generation) - age(traits(target).generation)) for it in processors()}


def compare_with_origins(
    diagnostic: Diagnostic,
    refusal: Refusal,
    origins: list[OnTarget],
    target: str,
    settings: Settings,
    symbols: UsedSymbols,
) -> None:
    """Tells each fix what it changes. One after which the data would lie wrongly goes, and the help says why.

    `settings` are those of a processor that assembles the fixes as `target` does.
    """
    offered, diagnostic.fixes = diagnostic.fixes, []
    layouts: list[MeaningChange] = []
    for fix in offered:
        fixed = assembled(settings, fix.text, symbols)
        changes = _changes(origins, (target, fixed)) if fixed else []
        if moved := [it for it in changes if it.effect == "layout"]:
            layouts += moved
        else:
            note = " ".join([fix.note, *(_told(it, target) for it in changes)]).strip()
            diagnostic.fixes.append(Fix(fix.text, fix.exact and not changes, note))
    if not offered and isinstance(refusal, Rejection):
        names = {name: it.form.mnemonic for name, it in origins} | {target: refusal.best.form.mnemonic}
        layouts = [it for it in meaning_changes(names) if it.effect == "layout" and not it.condition]
    if layouts and target in layouts[0].behaviours:
        diagnostic.help = f"{_told(layouts[0], target)} {diagnostic.help}".strip()


def _told(change: MeaningChange, target: str) -> str:
    here = change.behaviours[target]
    contrast = change.contrast.replace(f"on {target}, {here}", f"here {here}")
    return f"The meaning of {change.subject} changes: {contrast}. {change.advice}"


def _changes(origins: list[OnTarget], fixed: OnTarget) -> list[MeaningChange]:
    """Origins that agree with the fix go unmentioned."""
    if not may_differ(fixed[1].form, fixed[0], [name for name, _ in origins]):
        return []
    differing = differing_from(fixed, origins)
    changes = changes_between([*differing, fixed]) if differing else []
    return [it for it in changes if not it.is_caveat and fixed[0] in it.behaviours]
