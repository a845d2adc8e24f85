"""What the page shows for LLVM IR, HIP, CUDA or OpenCL: the names in it, and what each is on the targets."""

from dataclasses import dataclass
from typing import NamedTuple

from app.explorer.answers import asks_all
from app.permalinks import State
from isa_db.explain.high_level import NameInSource, survey
from isa_db.explain.intrinsics import Availability
from isa_db.targets import processors, ranges


class SourceName(NamedTuple):
    finding: NameInSource
    #: The path of its page, or "" if it has none.
    path: str
    #: One for each target; under `all`, one for each distinct answer, with the targets in brief.
    answers: list[Availability]

    @property
    def elsewhere(self) -> list[str]:
        """What an intrinsic becomes on other processors, if it is no instruction on any of the targets."""
        intrinsic = self.finding.intrinsic
        if not intrinsic or any(answer.instructions for answer in self.answers):
            return []
        return list(dict.fromkeys(name for form in intrinsic.forms for name in form.instructions))


@dataclass(slots=True)
class SourceView:
    state: State
    language: str
    entries: list[SourceName]

    @property
    def title(self) -> str:
        subject = self.entries[0].finding.name[:100] if self.entries else self.language
        return f"{subject} on {', '.join(self.state.targets)}"

    @property
    def description(self) -> str:
        return f"{self.language}: {', '.join(entry.finding.name for entry in self.entries[:20]) or 'no names'}"[:300]


def build_source_view(state: State) -> SourceView | None:
    """None for any other input. Raises RequestError for an unknown target, or too many names."""
    everything = asks_all(state)
    targets = [processor.name for processor in processors()] if everything else state.targets
    if state.format != "auto" or not state.text or not (found := survey(state.text, targets)):
        return None
    entries = [SourceName(it, _path(it), _merged(it.targets) if everything else it.targets) for it in found.findings]
    return SourceView(state, found.language, entries)


def _path(finding: NameInSource) -> str:
    if finding.intrinsic:
        return f"/intrinsics/{finding.name}"
    return f"/instructions/{finding.mnemonic}" if finding.mnemonic else ""


def _merged(answers: list[Availability]) -> list[Availability]:
    alike: dict[Availability, list[str]] = {}
    for answer in answers:
        alike.setdefault(answer._replace(target=""), []).append(answer.target)
    return [answer._replace(target=ranges(targets)) for answer, targets in alike.items()]
