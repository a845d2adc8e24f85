"""The strip of all processors: which of them take the input."""

from dataclasses import replace
from typing import NamedTuple

from app.explorer.answers import ask
from app.exports import pasteable
from app.permalinks import State
from isa_db import Budget
from isa_db.targets import processors

#: The strip costs one answer a processor, so it is offered only for input up to this many characters.
LONGEST_TEXT = 4000


class Acceptance(NamedTuple):
    processor: str
    accepted: bool
    detail: str


def verdicts(state: State, budget: Budget) -> dict[str, list[Acceptance]]:
    """By generation."""
    groups: dict[str, list[Acceptance]] = {}
    everyone = replace(state, targets=tuple(processor.name for processor in processors()), targets_open=False)
    for processor, program in zip(processors(), ask(everyone, budget), strict=True):
        errors = [diagnostic.message for diagnostic in program.diagnostics if diagnostic.severity == "error"]
        answers = [it.text if program.reading else pasteable(it.code) for it in program.fragments[:3]]
        verdict = Acceptance(processor.name, not errors, errors[0] if errors else "\n".join(answers))
        groups.setdefault(processor.generation, []).append(verdict)
    return groups
