"""The porting report: what becomes of each instruction of a program when it is assembled for another target."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from isa_db.analysis.checks import MOST_FINDINGS, diagnostics_for, unchecked
from isa_db.analysis.findings import Finding
from isa_db.analysis.flow import FlowGraph
from isa_db.analysis.hazards import find_hazards
from isa_db.analysis.inline_asm import InlineAssembly
from isa_db.analysis.program_flow import FunctionCode, code_by_function
from isa_db.analysis.steps import steps_of
from isa_db.analysis.unread_results import UnreadResults
from isa_db.analysis.verdicts import Judge, Occurrence, PortedInstruction, PortVerdict, RefusalExplainer
from isa_db.analysis.waits import find_missing_waits, waits_for_stores
from isa_db.budget import Budget
from isa_db.codec.settings import Settings
from isa_db.program.data_words import with_data_decoded
from isa_db.program.fragments import Data, Fragment
from isa_db.program.program import Program
from isa_db.results import Diagnostic
from isa_db.store.queries.waits import wait_rules

VERDICTS: tuple[PortVerdict, ...] = ("refused", "changed", "unread", "different", "same")

#: Of one distinct instruction. The rest are only counted.
MOST_PLACES = 20

#: A precaution gives only a note, which is no part of the report.
_CHECKS: tuple[Callable[[FlowGraph], Iterator[Finding]], ...] = (
    partial(find_missing_waits, outputs={}),
    partial(find_hazards, with_precautions=False),
)
#: Stands where it is not known what the other target runs. No check looks across it.
_NO_CODE = (Data("", b"", 0),)

_TITLES = {
    "format": "Another format or size",
    "opcode": "Another opcode",
    "fields": "The same opcode, with other fields or operand codes",
    "branch-distance": "The code between a branch and its destination changes size",
    "branch-fault": "A branch has the one distance that the target gets wrong",
    "wave-size": "A lane mask has the width of the other wave size",
    "instruction-unavailable": "The target has no instruction of this name",
    "variant-unavailable": "The target lacks this encoding of the instruction",
    "literal-unsupported": "This encoding takes no literal there",
    "meaning-differs": "The same text has another meaning",
    "store-not-awaited": "A wait for a store does not wait for it there",
    "written-as-data": "An instruction that is written as a number needs another number",
    "not-an-instruction": "Data among the code, which could not be checked",
}


class VerdictGroup(NamedTuple):
    verdict: PortVerdict
    cause: str
    #: The commonest first.
    instructions: list[PortedInstruction]

    @property
    def title(self) -> str:
        return _TITLES.get(self.cause) or self.cause.replace("-", " ").capitalize()

    @property
    def total(self) -> int:
        return sum(it.count for it in self.instructions)

    def by_mnemonic(self) -> list[tuple[int, list[PortedInstruction]]]:
        """How often each mnemonic occurs, and its instructions; the commonest first."""
        alike: dict[str, list[PortedInstruction]] = {}
        for instruction in self.instructions:
            alike.setdefault(instruction.mnemonic, []).append(instruction)
        return sorted(((sum(it.count for it in found), found) for found in alike.values()), key=lambda it: -it[0])


class PortingReport:
    """Add programs that were made under the `source` settings. Each distinct instruction is assembled once."""

    scope = (
        "This report checks encodings, known differences of meaning, waits for registers and hazards. Waits that order "
        "memory, the kernel descriptor, the registers that a kernel starts with, and offsets added to the PC may need "
        "changes that it does not see."
    )
    #: What follows a count, in the order in which the counts are shown.
    verdict_words: tuple[tuple[PortVerdict, str], ...] = (
        ("same", "encode the same"),
        ("different", "encode differently"),
        ("refused", "do not encode"),
        ("changed", "change their meaning"),
        ("unread", "are not valid as they are"),
    )

    def __init__(self, source: Settings, destination: Settings, explain: RefusalExplainer, all_fixes: bool) -> None:
        self.source = source
        # Code keeps its wave size where it can: under the other, every lane mask would be refused.
        waves = source.subtarget.waves
        self.destination = destination._replace(wave=destination.wave or (source.wave if len(waves) > 1 else waves[0]))
        self._judge = Judge(source, self.destination, explain, all_fixes)
        self._harmless = self._more_findings = 0
        #: The missing waits and hazards that the code has on the other target and not on its own, placed in the source.
        self.findings: list[Diagnostic] = []
        #: For each fragment of the program that was added last, what becomes of it. None for padding.
        self.outcomes: list[PortedInstruction | None] = []

    def add(self, program: Program, function: str = "", budget: Budget | None = None) -> None:
        program, budget = with_data_decoded(program), budget or Budget()
        verdict = self._judge.verdict
        self.outcomes = [verdict(fragment, program, budget) for fragment in program.fragments]
        inline = InlineAssembly.of(program, budget)
        for code in code_by_function(program, budget, inline.breaks if inline else ()):
            self._check(code, program, inline, function)
            self._drop_harmless_changes(code)
            self._mark_waits_for_stores(code)
        self._move_branches(program)
        self._count(program, function)

    def _check(self, code: FunctionCode, program: Program, inline: InlineAssembly | None, function: str) -> None:
        """Each check runs on the source only if it finds something on the other target."""
        outcomes = self.outcomes
        replacements = [
            it.replacement or _NO_CODE if (it := outcomes[position]) else _padding(program.fragments[position], code)
            for position in code.indices
        ]
        ported = code.graph_with(replacements, self.destination._replace(wave=self.wave).subtarget)
        new: list[Finding] = []
        for check in _CHECKS:
            if found := list(check(ported)):
                known = {code.indices[it.at] for it in check(code.graph)}
                new += (it for it in found if ported.fragment_indices[it.at] not in known)
        room = MOST_FINDINGS - len(self.findings)
        self._more_findings += len(new[room:])
        for diagnostic in diagnostics_for(sorted(new[:room], key=lambda it: it.at), ported, program, inline):
            diagnostic.function = function or diagnostic.function
            self.findings.append(diagnostic)

    def _drop_harmless_changes(self, code: FunctionCode) -> None:
        outcomes, unread = self.outcomes, None
        for index, position in enumerate(code.indices):
            if (it := outcomes[position]) and it.if_harmless:
                (aspects, plain), unread = it.if_harmless, unread or UnreadResults(code.graph)
                if all(unread.is_harmless(index, aspect, it.replacement[0]) for aspect in aspects):
                    outcomes[position] = self._judge.harmless(plain)
                    self._harmless += 1

    def _mark_waits_for_stores(self, code: FunctionCode) -> None:
        """Where stores move from vmcnt to a counter of their own, the same s_waitcnt lets them run on."""
        stores = wait_rules(self.destination.target).counters.get("vscnt")
        if not stores or "vscnt" in wait_rules(self.source.target).counters:
            return
        for position in (code.indices[index] for index in waits_for_stores(code.graph)):
            if (it := self.outcomes[position]) and it.replacement and it.cause != "meaning-differs":
                self.outcomes[position] = self._judge.store_not_awaited(it, stores.wait.format(0))

    def _move_branches(self, program: Program) -> None:
        fragments, outcomes = program.fragments, self.outcomes
        # A refused instruction is taken to keep its size.
        shifts = [0, *accumulate([len(it.ported) - len(it.code) if it and it.ported else 0 for it in outcomes])]
        for position, destination in program.branches.items():
            if (branch := outcomes[position]) and branch.ported and destination is not None:
                distance = fragments[destination].offset - fragments[position].offset - len(branch.code)
                shift = shifts[destination] - shifts[position + 1]
                operands = (it.form.branch for it in branch.replacement)
                if shift or any(it and it.is_faulty(distance // 4) for it in operands):
                    outcomes[position] = self._judge.moved_branch(fragments[position], branch, (distance + shift) // 4)

    def _count(self, program: Program, function: str) -> None:
        for position, it in enumerate(self.outcomes):
            if it:
                it.count += 1
                if it.cause and it.count <= MOST_PLACES:
                    fragment = program.fragments[position]
                    it.places.append(Occurrence(function, position, fragment.offset, fragment.line))
        for error in program.diagnostics_by_fragment.get(None, []):
            if error.severity == "error":
                it = self._judge.unread(error)
                it.count += 1
                if it.count <= MOST_PLACES:
                    it.places.append(Occurrence(function, 0, error.offset or 0, error.line))

    @property
    def source_wave(self) -> int:
        return self._judge.source_wave

    @property
    def counts(self) -> dict[PortVerdict, int]:
        counts = dict.fromkeys(VERDICTS, 0)
        for it in self._judge.verdicts.values():
            counts[it.verdict] += it.count
        return counts

    @property
    def ports(self) -> bool:
        failures = (it for it in self._judge.verdicts.values() if it.count and it.verdict not in ("same", "different"))
        return not (self.findings or any(failures))

    @property
    def groups(self) -> list[VerdictGroup]:
        """All but what encodes the same; the gravest first, then the commonest."""
        grouped: dict[tuple[PortVerdict, str], list[PortedInstruction]] = {}
        for it in sorted(
            (it for it in self._judge.verdicts.values() if it.count and it.cause), key=lambda it: -it.count
        ):
            grouped.setdefault((it.verdict, it.cause), []).append(it)
        groups = [VerdictGroup(*key, instructions) for key, instructions in grouped.items()]
        return sorted(groups, key=lambda group: (VERDICTS.index(group.verdict), -group.total))

    @property
    def wave(self) -> int:
        """The wave size that was checked on the other target."""
        subtarget = self.destination.subtarget
        return self.source_wave if not self.destination.wave and self.source_wave in subtarget.waves else subtarget.wave

    @property
    def notes(self) -> list[str]:
        target, waves = self.destination.target, self.destination.subtarget.waves
        notes = [message for code, message in self.destination.notes if code == "target-name"]
        if self.wave != self.source_wave:
            reason = "was asked for as" if len(waves) > 1 else "has only"
            notes.append(
                f"The code is wave{self.source_wave}, and {target} {reason} wave{self.wave}. Lane masks (vcc, exec and "
                f"compare results) go from {self.source_wave} to {self.wave} bits. Vector instructions that name one "
                f"are refused, but most scalar instructions on masks still encode, and must be changed from "
                f"_b{self.source_wave} to _b{self.wave} too."
            )
        elif self.wave != waves[0]:
            notes.append(
                f"The code is wave{self.wave}, and was checked as such. {target} defaults to wave{waves[0]}: build "
                f"with -mwavefrontsize{self.wave}, or change the width of every lane mask."
            )
        notes += (f"Not checked: {contrast}." for contrast in self._judge.caveats)
        if left_out := unchecked(self.destination.subtarget):
            notes.append(f"Not checked on {target}: {'; '.join(left_out)}.")
        if self._harmless:
            notes.append(f"In {self._harmless:,} places, only a high half or a mask that is never read would differ.")
        if self._more_findings:
            notes.append(f"{self._more_findings:,} more missing waits and hazards are left out.")
        if self._judge.padding:
            notes.append(f"Directives give {self._judge.padding:,} bytes of padding, which are not counted.")
        return notes


def _padding(padding: Fragment, code: FunctionCode) -> Sequence[Fragment]:
    """It stays as it is."""
    [step] = steps_of([padding], code.subtarget)
    return [step.instruction] if step.instruction else _NO_CODE
