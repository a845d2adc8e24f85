"""The porting report: what becomes of each instruction of a program when it is assembled for another target."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Literal, NamedTuple, Protocol

from isa_db.analysis.checks import MOST_FINDINGS, diagnostics_for, find_all, unchecked
from isa_db.analysis.flow import FlowGraph, flow_graphs
from isa_db.analysis.inline_asm import InlineAssembly
from isa_db.analysis.meaning import OnTarget, changes_between, may_differ
from isa_db.analysis.unread_results import CONFINED, UnreadResults
from isa_db.analysis.waits import waits_for_stores
from isa_db.asm.statements import split_line
from isa_db.budget import Budget
from isa_db.codec.assembler import assemble_with_settings
from isa_db.codec.instruction import Instruction
from isa_db.codec.operands.packed import Packed
from isa_db.codec.refusal import Refusal
from isa_db.codec.settings import Settings
from isa_db.codec.subtarget import split_suffix
from isa_db.program.data_words import is_padding, with_data_decoded
from isa_db.program.fragments import Data, Fragment, Invalid
from isa_db.program.program import Program
from isa_db.results import Diagnostic, Fix
from isa_db.store.queries.meanings import Aspect
from isa_db.store.queries.waits import wait_rules

#: "changed" encodes, but with another meaning. "unread" is what the source target itself does not take.
PortVerdict = Literal["refused", "changed", "unread", "different", "same"]
VERDICTS: tuple[PortVerdict, ...] = ("refused", "changed", "unread", "different", "same")

#: Of one distinct instruction. The rest are only counted.
MOST_PLACES = 20
#: The search for one refusal's fixes costs as much as assembling a hundred lines.
MOST_EXPLAINED = 1000
#: In dwords, each way: a branch holds a signed 16-bit distance.
_LONGEST_BRANCH = 1 << 15

_CALL = re.compile(r"\w\s*\(")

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


class RefusalExplainer(Protocol):
    """Gives the cause and fixes of a refused line. `origin` is what the line is on the source target."""

    def __call__(self, refusal: Refusal, line: str, settings: Settings, *, origin: OnTarget) -> Diagnostic: ...


class Occurrence(NamedTuple):
    function: str
    #: In the program's fragments.
    position: int
    offset: int
    line: int | None


@dataclass(slots=True)
class PortedInstruction:
    """One distinct instruction, and what becomes of it."""

    verdict: PortVerdict
    #: A diagnostic's code, or the kind of change.
    cause: str
    text: str
    code: bytes
    #: On the other target.
    ported: bytes = b""
    message: str = ""
    help: str = ""
    fixes: list[Fix] = field(default_factory=list)
    count: int = 0
    places: list[Occurrence] = field(default_factory=list)
    #: What the other target runs in its place: itself or its exact fix. Empty if that is not known.
    replacement: Sequence[Instruction] = field(default=(), repr=False)
    #: If its meaning changes only in ways that may do no harm: those aspects, and the verdict where they do none.
    if_harmless: "tuple[set[Aspect], PortedInstruction] | None" = field(default=None, repr=False)

    @property
    def mnemonic(self) -> str:
        return next(iter(self.text.lower().split()), "")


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

    def __init__(self, source: Settings, destination: Settings, explain: RefusalExplainer) -> None:
        self.source = source
        # Code keeps its wave size where it can: under the other, every lane mask would be refused.
        waves = source.subtarget.waves
        self.destination = destination._replace(wave=destination.wave or (source.wave if len(waves) > 1 else waves[0]))
        #: Where the wave size was left open, a line that needs the other one shows which the code is for.
        self.source_wave = source.subtarget.wave
        self._explain = explain
        self._judged: dict[object, PortedInstruction] = {}
        #: By mnemonic and the codec's code for a refusal, the cause that its first explanation found.
        self._causes: dict[tuple[str, str], str] = {}
        self._caveats: dict[str, None] = {}
        self._explained = self._padding = self._harmless = self._more_findings = 0
        #: The missing waits and hazards that the code has on the other target and not on its own, placed in the source.
        self.findings: list[Diagnostic] = []
        #: For each fragment of the program that was added last, what becomes of it. None for padding.
        self.outcomes: list[PortedInstruction | None] = []

    def add(self, program: Program, function: str = "", budget: Budget | None = None) -> None:
        program, budget = with_data_decoded(program), budget or Budget()
        fragments = program.fragments
        judged = self.outcomes = [self._judgement(fragment, program) for fragment in fragments]
        for graph in flow_graphs(program, inline.breaks if (inline := InlineAssembly.of(program, budget)) else ()):
            graph.budget = budget
            self._check(graph, program, inline, function)
            self._drop_harmless_changes(graph)
            self._mark_waits_for_stores(graph)
        # A refused instruction is taken to keep its size.
        shifts = list(accumulate((len(it.ported or it.code) - len(it.code) if it else 0 for it in judged), initial=0))
        for position, destination in program.branches.items():
            if (branch := judged[position]) and branch.ported and destination is not None:
                distance = fragments[destination].offset - fragments[position].offset - len(branch.code)
                shift = shifts[destination] - shifts[position + 1]
                operands = (it.form.branch for it in branch.replacement)
                if shift or any(it and it.is_faulty(distance // 4) for it in operands):
                    judged[position] = self._moved_branch(fragments[position], branch, (distance + shift) // 4)
        for position, (fragment, it) in enumerate(zip(fragments, judged, strict=True)):
            if it:
                it.count += 1
                if it.count <= MOST_PLACES:
                    it.places.append(Occurrence(function, position, fragment.offset, fragment.line))
        for error in program.diagnostics_by_fragment.get(None, []):
            if error.severity == "error":
                unread = self._judged.setdefault(error.message, _failure("unread", "", b"", error))
                unread.count += 1
                unread.places += [Occurrence(function, 0, error.offset or 0, error.line)][
                    : MOST_PLACES - len(unread.places)
                ]

    def _check(self, graph: FlowGraph, program: Program, inline: InlineAssembly | None, function: str) -> None:
        outcomes = (self.outcomes[index] for index in graph.fragment_indices)
        code = [
            it.replacement if it else [step.instruction] if step.instruction else ()  # padding stays as it is
            for it, step in zip(outcomes, graph.steps, strict=True)
        ]
        ported = graph.with_code(self.destination._replace(wave=self.wave).subtarget, code)
        if not (found := [it for it in find_all(ported) if it.severity != "note"]):
            return
        known = {(it.code, graph.fragment_indices[it.at]) for it in find_all(graph) if it.severity != "note"}
        new = [it for it in found if (it.code, ported.fragment_indices[it.at]) not in known]
        room = MOST_FINDINGS - len(self.findings)
        self._more_findings += len(new[room:])
        for diagnostic in diagnostics_for(sorted(new[:room], key=lambda it: it.at), ported, program, inline):
            diagnostic.function = function or diagnostic.function
            self.findings.append(diagnostic)

    def _drop_harmless_changes(self, graph: FlowGraph) -> None:
        unread = UnreadResults(graph)
        for index, position in enumerate(graph.fragment_indices):
            if (it := self.outcomes[position]) and it.if_harmless:
                aspects, plain = it.if_harmless
                if all(unread.is_harmless(index, aspect, it.replacement[0]) for aspect in aspects):
                    self.outcomes[position] = self._judged.setdefault(id(plain), plain)
                    self._harmless += 1

    def _mark_waits_for_stores(self, graph: FlowGraph) -> None:
        """Where stores move from vmcnt to a counter of their own, the same s_waitcnt lets them run on."""
        target = self.destination.target
        if (
            not (stores := wait_rules(target).counters.get("vscnt"))
            or "vscnt" in wait_rules(self.source.target).counters
        ):
            return
        message = f"this waits for a store, and on {target} vmcnt does not count stores"
        for position in (graph.fragment_indices[index] for index in waits_for_stores(graph)):
            if (it := self.outcomes[position]) and it.replacement and it.cause != "meaning-differs":
                fix = Fix(f"{it.fixes[0].text if it.fixes else it.text}\n{stores.wait.format(0)}", True)
                marked = PortedInstruction("changed", "store-not-awaited", it.text, it.code, it.ported, message)
                marked.fixes = [fix]
                self.outcomes[position] = self._judged.setdefault((marked.cause, id(it)), marked)

    @property
    def counts(self) -> dict[PortVerdict, int]:
        counts: Counter[PortVerdict] = Counter()
        for it in self._judged.values():
            counts[it.verdict] += it.count
        return {verdict: counts[verdict] for verdict in VERDICTS}

    @property
    def ports(self) -> bool:
        failures = (it for it in self._judged.values() if it.count and it.verdict not in ("same", "different"))
        return not (self.findings or any(failures))

    @property
    def groups(self) -> list[VerdictGroup]:
        """All but what encodes the same; the gravest first, then the commonest."""
        grouped: dict[tuple[PortVerdict, str], list[PortedInstruction]] = {}
        for it in sorted(self._judged.values(), key=lambda it: -it.count):
            if it.count and it.cause:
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
        notes += (f"Not checked: {contrast}." for contrast in self._caveats)
        if left_out := unchecked(self.destination.subtarget):
            notes.append(f"Not checked on {target}: {'; '.join(left_out)}.")
        if self._harmless:
            notes.append(f"In {self._harmless:,} places, only a high half or a mask that is never read would differ.")
        if self._more_findings:
            notes.append(f"{self._more_findings:,} more missing waits and hazards are left out.")
        if self._padding:
            notes.append(f"Directives give {self._padding:,} bytes of padding, which are not counted.")
        return notes

    def _judgement(self, fragment: Fragment, program: Program) -> PortedInstruction | None:
        """None for padding."""
        key: object
        if isinstance(fragment, Instruction):
            written = _as_written(fragment, program) if fragment.line else fragment.text
            key = written, fragment.word, fragment.from_data
            return self._judged.get(key) or self._judged.setdefault(key, self._judge(fragment, written))
        if isinstance(fragment, Data) and is_padding(fragment, program):
            self._padding += fragment.size
            return None
        text = split_line(fragment.text).text.strip()
        if isinstance(fragment, Invalid):
            unread = _failure("unread", text, fragment.code, fragment.error)
        else:
            unread = _no_instruction(text, fragment.code, self.source.target)
        return self._judged.setdefault((text, fragment.code), unread)

    def _judge(self, original: Instruction, text: str) -> PortedInstruction:
        if original.form.subtarget.wave != self.source.subtarget.wave:
            self.source_wave = original.form.subtarget.wave
        ported = _assemble(self.destination, text)
        if (isinstance(ported, Refusal) or ported.unresolved) and _needs_its_program(original, text, self.source):
            text = original.text if original.unresolved else original.form.text(original.word)
            ported = _assemble(self.destination, text)
        if isinstance(ported, Refusal):
            return self._refused(original, text, ported)
        code, source, target = original.code, self.source.target, self.destination.target
        # Stray bits are no difference between the targets.
        if ported.code in (code, original.canonical):
            plain = PortedInstruction("same", "", text, code, code)
        else:
            plain = _different(original, text, ported, *_change_of_encoding(original, ported, target))
        plain.replacement = [ported]
        if not may_differ(original.form, source, (target,)):
            return plain
        changes = changes_between([(source, original), (target, ported)])
        self._caveats.update((it.contrast, None) for it in changes if it.is_caveat)
        if not (certain := [it for it in changes if not it.is_caveat]):
            return plain
        message, help = ". ".join(it.message for it in certain), " ".join(it.advice for it in certain)
        changed = PortedInstruction("changed", "meaning-differs", text, code, ported.code, message, help)
        changed.replacement, aspects = [ported], {it.effect for it in certain}
        changed.if_harmless = (aspects, plain) if aspects <= CONFINED else None
        return changed

    def _refused(self, original: Instruction, text: str, refusal: Refusal) -> PortedInstruction:
        kind = text.split()[0], refusal.code
        if kind in self._causes and self._explained >= MOST_EXPLAINED:
            help = f"Past {MOST_EXPLAINED:,} distinct refusals, fixes are searched for the first of each kind only."
            return PortedInstruction("refused", self._causes[kind], text, original.code, b"", refusal.message, help)
        self._explained += 1
        error = self._explain(refusal, text, self.destination, origin=(self.source.target, original))
        self._causes.setdefault(kind, error.code)
        refused = _failure("refused", text, original.code, error)
        fixed = [
            _assemble(self.destination, line) for it in error.fixes[:1] if it.exact for line in it.text.split("\n")
        ]
        refused.replacement = [it for it in fixed if isinstance(it, Instruction)]
        return refused

    def _moved_branch(self, original: Fragment, branch: PortedInstruction, dwords: int) -> PortedInstruction:
        assert isinstance(original, Instruction)
        has_label = original.form.branch in original.echoes and not original.text.split()[-1].startswith("-")
        if (key := (branch.text, branch.code, original.from_data, has_label, dwords)) not in self._judged:
            # The distance is a branch's last operand.
            ported = _assemble(self.destination, f"{branch.text.rsplit(None, 1)[0]} {dwords}")
            message = f"the distance becomes {dwords} dwords"
            if isinstance(ported, Instruction) and ported.warnings:
                fault = ported.warnings[0]
                verdict: PortVerdict = "different" if has_label else "changed"
                help = "The assembler adds an s_nop after it." if has_label else fault.help
                self._judged[key] = PortedInstruction(
                    verdict, fault.code, branch.text, branch.code, ported.code, fault.message, help
                )
            elif isinstance(ported, Instruction) and -_LONGEST_BRANCH <= dwords < _LONGEST_BRANCH:
                message += "; a label keeps it right"
                moved = self._judged[key] = _different(original, branch.text, ported, "branch-distance", message)
                if original.line and not has_label and not original.from_data:  # an assembler leaves the old number
                    moved.verdict, moved.fixes = "changed", [Fix(ported.text, True)]
            else:
                message += f", and a branch holds {-_LONGEST_BRANCH} to {_LONGEST_BRANCH - 1}"
                help = "Jump through a register pair, with s_setpc_b64."
                self._judged[key] = PortedInstruction(
                    "refused", "branch-distance", branch.text, branch.code, b"", message, help
                )
        return self._judged[key]


def _as_written(instruction: Instruction, program: Program) -> str:
    """The line as written leaves the choice of encoding open, and is what a fix should replace.

    It serves only if it names this instruction, as a macro or a directive does not.
    """
    written = split_line(program.statement_of(instruction)).text.strip()
    name, form = split_suffix(next(iter(written.lower().split()), ""))[0], instruction.form
    is_named = name == form.mnemonic or any(it.mnemonic == form.mnemonic for it in form.subtarget.named[name])
    packed = next((it for it in form.syntax.operands if isinstance(it, Packed)), None)
    if packed and (operands := re.search(rf'{form.mnemonic}\s([^"\\]*)', written)) and not _CALL.search(operands[1]):
        # A symbol or a quoted string gave a plain number. Its names would get the other target's bits, and it will not.
        number = packed.bits.get(instruction.word)
        return form.echoed(instruction.word, {packed: hex(number) if number > 9 else str(number)})
    return written if is_named else instruction.text


def _needs_its_program(original: Instruction, text: str, settings: Settings) -> bool:
    """Whether the text gives the instruction only with the program's symbols and labels."""
    if text == original.text and not original.echoes:
        return False
    alone = _assemble(settings, text)
    return isinstance(alone, Refusal) or alone.word != original.word


def _change_of_encoding(original: Instruction, ported: Instruction, target: str) -> tuple[str, str]:
    """Its kind, and a message."""
    before, after = original.form, ported.form
    if (original.format, original.size) != (ported.format, ported.size):
        cause = "format"
        message = f"{original.format} of {original.size} bytes becomes {ported.format} of {ported.size} bytes"
    elif before.opcode != after.opcode:
        cause, message = "opcode", f"{ported.format} opcode {before.opcode:#x} becomes {after.opcode:#x}"
    else:
        cause, message = "fields", f"{ported.format} opcode {after.opcode:#x} stays, and other bits change"
    return cause, message + (f"; {target} calls it {after.mnemonic}" if before.mnemonic != after.mnemonic else "")


def _different(original: Instruction, text: str, ported: Instruction, cause: str, message: str) -> PortedInstruction:
    """An assembler would give text its new bytes, but leaves numbers as they are."""
    if not original.from_data:
        return PortedInstruction("different", cause, text, original.code, ported.code, message)
    help, fixes = "Write it as an instruction, and each target gets its own bits.", [Fix(ported.text, True)]
    return PortedInstruction("changed", "written-as-data", text, original.code, ported.code, message, help, fixes)


def _no_instruction(text: str, code: bytes, target: str) -> PortedInstruction:
    help = "If it is only ever read as data, it needs no change."
    message = f"this data is no instruction of {target}"
    return PortedInstruction("unread", "not-an-instruction", text, code, b"", message, help)


def _failure(verdict: PortVerdict, text: str, code: bytes, error: Diagnostic) -> PortedInstruction:
    return PortedInstruction(verdict, error.code, text, code, b"", error.message, error.help, error.fixes)


def _assemble(settings: Settings, text: str) -> Instruction | Refusal:
    try:
        return assemble_with_settings(settings, text)
    except Refusal as refusal:
        return refusal.detached()
