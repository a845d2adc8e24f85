"""Many targets' answers at a glance: equal ones grouped, and the cleanest first."""

from collections.abc import Sequence
from typing import NamedTuple

from isa_db.program.program import Result


class Group(NamedTuple):
    """Targets with the same answer."""

    targets: list[str]
    #: The first target's.
    result: Result
    #: From 1. Groups that do equally well share a rank.
    rank: int
    errors: int
    warnings: int


def grouped(results: Sequence[Result]) -> list[Group]:
    """Assembly ranks by errors. Machine code ranks by undecoded bytes, then by bytes that no assembler would write."""
    alike: dict[object, list[Result]] = {}
    for result in results:
        alike.setdefault(_likeness(result), []).append(result)
    ordered = sorted(alike.values(), key=lambda members: (_faults(members[0]), -len(members)))
    faults = [_faults(members[0]) for members in ordered]
    groups = []
    for members, own in zip(ordered, faults, strict=True):
        first, targets = members[0], list(dict.fromkeys(member.target for member in members))
        groups.append(Group(targets, first, faults.index(own) + 1, _count(first, "error"), _count(first, "warning")))
    return groups


def _count(result: Result, severity: str) -> int:
    return sum(diagnostic.severity == severity for diagnostic in result.diagnostics)


def _faults(result: Result) -> tuple[int, ...]:
    return (result.reading.undecoded, result.reading.doubtful) if result.reading else (_count(result, "error"),)


def _likeness(result: Result) -> object:
    """Equal for answers that differ only in the target that their messages name, or in notes about no line."""
    return (
        tuple([(i.offset, i.text, i.code, i.format) for i in result.instructions]),
        tuple(
            (d.code, d.line, d.column, d.offset, d.message.replace(result.target, ""), tuple(d.fixes))
            for d in result.diagnostics
            if d.severity != "note" or d.line
        ),
    )
