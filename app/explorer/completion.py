"""Completion of mnemonics."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import isa_db
from isa_db.targets import resolve

MOST_SUGGESTIONS = 10


@dataclass(frozen=True)
class Suggestion:
    mnemonic: str
    operands: str
    #: The targets asked about that have it, if some do not.
    only: list[str]


@functools.lru_cache(maxsize=16)
def _synopses(processor: str) -> dict[str, str]:
    return dict(isa_db.mnemonics(processor))


def suggestions(typed: str, targets: Sequence[str]) -> list[Suggestion]:
    """Mnemonics that start with what was typed, then those that hold it; the shorter first."""
    typed = typed.lower()
    known = {name: _synopses(name) for name in (resolve(target).processor for target in targets)}
    matching = {mnemonic for synopses in known.values() for mnemonic in synopses if typed in mnemonic}
    found = []
    for mnemonic in sorted(matching, key=lambda name: (not name.startswith(typed), len(name), name))[:MOST_SUGGESTIONS]:
        having = [name for name, synopses in known.items() if mnemonic in synopses]
        only = having if len(having) < len(known) else []
        found.append(Suggestion(mnemonic=mnemonic, operands=known[having[0]][mnemonic], only=only))
    return found
