"""The table at the top of an answer for `all`: which GPUs take this, or which GPU it is for."""

from typing import NamedTuple

from app.exports import pasteable
from isa_db import Group
from isa_db.targets import ranges


class Standing(NamedTuple):
    group: Group
    #: The group's targets, in brief.
    names: str
    #: "good", "warning" or "error".
    tone: str
    verdict: str
    #: The first error, or warning about bytes; with none, the first instructions.
    detail: str


def standing(group: Group) -> Standing:
    result, reading = group.result, group.result.reading
    telling = "warning" if reading and reading.doubtful and not group.errors else "error"
    errors = (diagnostic.message for diagnostic in result.diagnostics if diagnostic.severity == telling)
    first = [i.text if reading else f"{i.format} {pasteable(i.code)}" for i in result.instructions[:2]]
    detail = next(errors, None) or "; ".join(first + ["…"] * (len(result.instructions) > 2))
    if reading:
        faults = [(reading.undecoded, "undecoded"), (reading.doubtful, "in doubt")]
        verdict = ", ".join(f"{count:,} bytes {what}" for count, what in faults if count) or "clean"
        tone = "error" if reading.undecoded else "warning" if reading.doubtful else "good"
    elif group.errors:
        verdict, tone = f"{group.errors:,} refused" if result.instructions else "refused", "error"
    else:
        verdict, tone = ("accepted, with a warning", "warning") if group.warnings else ("accepted", "good")
    return Standing(group, ranges(group.targets), tone, verdict, detail)
