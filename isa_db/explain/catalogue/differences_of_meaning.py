"""Where an instruction does different things on different processors."""

from collections.abc import Iterable
from dataclasses import dataclass

from isa_db.analysis.meaning import meaning_changes, targets_by_behaviour


@dataclass(frozen=True, slots=True)
class DifferenceOfMeaning:
    #: Each clause, such as "it writes no carry", with the processors that it is true of. Model-written.
    behaviours: dict[str, tuple[str, ...]]
    #: Which uses of the instruction it is about, such as "in wave64"; empty for all.
    condition: str
    advice: str
    #: It depends on what the code does not show, such as a descriptor.
    is_caveat: bool
    instructions: tuple[str, ...]


def differences_of_meaning(instructions: Iterable[tuple[str, dict[str, str]]]) -> tuple[DifferenceOfMeaning, ...]:
    """Takes each instruction's name, and its mnemonic on each processor. Those that differ alike are grouped."""
    groups: dict[tuple[tuple[tuple[str, str], ...], str, str, bool], list[str]] = {}
    for name, mnemonics in instructions:
        for it in meaning_changes(mnemonics):
            groups.setdefault((tuple(it.behaviours.items()), it.condition, it.advice, it.is_caveat), []).append(name)
    found = []
    for (by_processor, condition, advice, is_caveat), names in groups.items():
        behaviours = {text: tuple(own) for text, own in targets_by_behaviour(by_processor).items()}
        found.append(DifferenceOfMeaning(behaviours, condition, advice, is_caveat, tuple(names)))
    return tuple(sorted(found, key=lambda it: it.is_caveat))
