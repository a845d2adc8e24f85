"""The strip of all processors: which of them take the input."""

from dataclasses import replace
from typing import NamedTuple

from app.explorer.answers import ask
from app.exports import pasteable
from app.permalinks import State
from isa_db import Budget
from isa_db.inputs.pastes import is_machine_code
from isa_db.targets import processors

#: The strip costs one answer a processor, so it is offered only for input up to this many characters.
LONGEST_TEXT = 4000


class Acceptance(NamedTuple):
    processor: str
    accepted: bool
    detail: str


def verdicts(state: State, budget: Budget) -> dict[str, list[Acceptance]]:
    """By architecture."""
    decoding = is_machine_code(state.text, state.format)
    groups: dict[str, list[Acceptance]] = {}
    everyone = replace(state, targets=tuple(processor.name for processor in processors()))
    for processor, result in zip(processors(), ask(everyone, decoding, budget), strict=True):
        errors = [diagnostic.message for diagnostic in result.diagnostics if diagnostic.severity == "error"]
        answers = [i.text if decoding else pasteable(i.code) for i in result.instructions[:3]]
        verdict = Acceptance(processor.name, not errors, errors[0] if errors else "\n".join(answers))
        groups.setdefault(processor.title, []).append(verdict)
    return groups
