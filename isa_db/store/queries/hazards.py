"""The hazards of a processor. tables/hazards.py documents the columns."""

import functools
from collections import defaultdict

from isa_db.store.database import query
from isa_db.store.hazards import Event, Hazard

_IS_ON = "instr(' ' || processors || ' ', ' ' || ? || ' ')"


@functools.cache
def hazards_of(processor: str) -> list[Hazard]:
    events = defaultdict(list)
    sql = "SELECT hazard, role, tests, selectors, groups, in_pairs, within FROM hazard_event ORDER BY id"
    for hazard, role, tests, selectors, groups, in_pairs, within in query(sql):
        events[hazard].append(Event(role, _words(tests), _words(selectors), _words(groups), bool(in_pairs), within))
    columns = [name for name in Hazard._fields if name != "events"]
    sql = f"""SELECT hazard.id, {", ".join(columns)} FROM hazard JOIN hazard_distance ON hazard.id = hazard
              WHERE {_IS_ON} ORDER BY hazard.id"""
    hazards = []
    for number, *values in query(sql, processor):
        row = dict(zip(columns, values, strict=True))
        distances = (word.rpartition("=") for word in row["distances"].split())
        row |= {"distances": {name: int(n) for name, _, n in distances}, "fix": tuple(row["fix"].splitlines())}
        hazards.append(Hazard(events=tuple(events[number]), **row))
    return hazards


@functools.cache
def instruction_classes(processor: str) -> dict[str, list[tuple[str, ...]]]:
    """For each class, the lists of tests of which one must hold. A class that is empty there has none."""
    classes: dict[str, list[tuple[str, ...]]] = {}
    for name, tests, applies in query(f"SELECT name, tests, {_IS_ON} FROM instruction_class ORDER BY id", processor):
        classes.setdefault(name, []).extend([_words(tests)] if applies else [])
    return classes


@functools.cache
def unchecked_hazards_of(processor: str) -> list[str]:
    return [text for (text,) in query(f"SELECT text FROM unchecked_hazard WHERE {_IS_ON} ORDER BY id", processor)]


@functools.cache
def longest_nop(processor: str) -> int:
    """The most wait states that one s_nop gives. The hardware ignores the higher bits of its operand."""
    return int(query("SELECT wait_states FROM longest_nop WHERE processor = ?", processor)[0][0])


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())
