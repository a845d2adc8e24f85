"""A fix keeps a line's text as far as it can, which the GPU that the line was written for may read otherwise."""

from collections.abc import Sequence

from isa_db.analysis.meaning import MeaningChange, OnTarget, changes_between
from isa_db.codec.settings import Settings
from isa_db.explain.causes.equivalents import first_equivalents
from isa_db.explain.causes.parsed_line import Symbols, parse_line
from isa_db.explain.causes.support import assembled, is_complete, taking
from isa_db.results import Fix
from isa_db.targets import processors


def likely_origins(line: str, symbols: Symbols, target: str) -> list[OnTarget]:
    """The line on the processors that take it, of the generation nearest to the target's."""
    generation_of = {it.name: it.generation for it in processors()}
    age = {generation: number for number, generation in enumerate(dict.fromkeys(generation_of.values()))}
    distance = {it: abs(age[generation_of[it]] - age[generation_of[target]]) for it in taking(line, symbols)}
    firsts, least = first_equivalents(parse_line(line, symbols).name), min(distance.values(), default=0)
    nearest = (it for it in distance if distance[it] == least and it != target)
    answers = ((it, assembled(Settings(firsts[it], None, None), line, symbols)) for it in nearest)
    return [(it, found) for it, found in answers if found and is_complete(found)]


def judged_fixes(
    fixes: Sequence[Fix], origins: list[OnTarget], target: str, settings: Settings, symbols: Symbols
) -> tuple[list[Fix], list[str]]:
    """The fixes, told what they change; and sentences on those that are left out, since the data would lie wrongly.

    `settings` are those of a processor that assembles the fixes as `target` does.
    """
    kept, left_out = [], []
    for fix in fixes:
        fixed = assembled(settings, fix.text, symbols)
        changes = _changes(origins, (target, fixed)) if fixed else []
        told = [_told(it, target) for it in changes]
        if any(it.effect == "layout" for it in changes):
            left_out += told
        else:
            kept.append(Fix(fix.text, False, " ".join([fix.note, *told]).strip()) if told else fix)
    return kept, list(dict.fromkeys(left_out))


def _told(change: MeaningChange, target: str) -> str:
    here = change.behaviours[target]
    contrast = change.contrast.replace(f"on {target}, {here}", f"here {here}")
    return f"The meaning of {change.subject} changes: {contrast}. {change.advice}"


def _changes(origins: list[OnTarget], fixed: OnTarget) -> list[MeaningChange]:
    """Origins that agree with the fix go unmentioned."""
    differing = [it for it in origins if _certain(changes_between([it, fixed]))]
    changes = _certain(changes_between([*differing, fixed])) if differing else []
    return [it for it in changes if fixed[0] in it.behaviours]


def _certain(changes: list[MeaningChange]) -> list[MeaningChange]:
    return [it for it in changes if not it.is_caveat]
