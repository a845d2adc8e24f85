"""The porting report: what becomes of each instruction of a listing when it is assembled for another target."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Literal, NamedTuple

from isa_db.analysis.meaning import changes_between
from isa_db.asm.statements import split_line
from isa_db.codec.assembler import assemble_with_settings
from isa_db.codec.disassembler import disassemble
from isa_db.codec.instruction import Instruction
from isa_db.codec.refusal import Refusal
from isa_db.codec.settings import Settings
from isa_db.explain.causes import explain_refusal
from isa_db.program.fragments import Data, Fragment, Invalid
from isa_db.program.program import Program
from isa_db.results import Diagnostic, Fix

#: "changed" encodes, but with another meaning. "unread" is what the source target itself does not take.
Verdict = Literal["refused", "changed", "unread", "different", "same"]
VERDICTS: tuple[Verdict, ...] = ("refused", "changed", "unread", "different", "same")
#: What follows a count, in the order in which the counts are shown.
VERDICT_WORDS: dict[Verdict, str] = {
    "same": "encode the same",
    "different": "encode differently",
    "refused": "do not encode",
    "changed": "change their meaning",
    "unread": "are not valid as they are",
}

SCOPE = (
    "This report checks encodings, not timing or hazards. Wait states, wait counts, the kernel descriptor, the "
    "registers that a kernel starts with, and offsets added to the PC may need changes that it does not see."
)
#: Of one distinct instruction. The rest are only counted.
MOST_PLACES = 20
#: The search for one refusal's fixes costs as much as assembling a hundred lines.
MOST_EXPLAINED = 1000

_TITLES = {
    "format": "Another format or size",
    "opcode": "Another opcode",
    "fields": "The same opcode, with other fields or operand codes",
    "branch-distance": "The code between a branch and its destination changes size",
    "wave-size": "A lane mask has the width of the other wave size",
    "instruction-unavailable": "The target has no instruction of this name",
    "variant-unavailable": "The target lacks this encoding of the instruction",
    "literal-unsupported": "This encoding takes no literal there",
    "meaning-differs": "The same text has another meaning",
}


class Place(NamedTuple):
    function: str
    #: In the listing's rows.
    position: int
    offset: int
    line: int | None


@dataclass(slots=True)
class Finding:
    """One distinct instruction, and what becomes of it."""

    verdict: Verdict
    #: A diagnostic's code, or for a "different" one the kind of change.
    cause: str
    text: str
    code: bytes
    #: On the other target.
    ported: bytes = b""
    message: str = ""
    help: str = ""
    fixes: list[Fix] = field(default_factory=list)
    count: int = 0
    places: list[Place] = field(default_factory=list)

    @property
    def mnemonic(self) -> str:
        return next(iter(self.text.lower().split()), "")


_DATA = Finding("same", "", "", b"")


class Group(NamedTuple):
    verdict: Verdict
    cause: str
    #: The commonest first.
    findings: list[Finding]

    @property
    def title(self) -> str:
        return _TITLES.get(self.cause) or self.cause.replace("-", " ").capitalize()

    @property
    def total(self) -> int:
        return sum(finding.count for finding in self.findings)

    def by_mnemonic(self) -> list[tuple[int, list[Finding]]]:
        """How often each mnemonic occurs, and its findings; the commonest first."""
        alike: dict[str, list[Finding]] = {}
        for finding in self.findings:
            alike.setdefault(finding.mnemonic, []).append(finding)
        return sorted(((sum(it.count for it in found), found) for found in alike.values()), key=lambda it: -it[0])


class Report:
    """Add listings that were made under the `source` settings. Each distinct instruction is assembled once."""

    def __init__(self, source: Settings, destination: Settings) -> None:
        self.source = source
        # Code keeps its wave size where it can: under the other, every lane mask would be refused.
        waves = source.subtarget.waves
        kept = source.wave if len(waves) > 1 else waves[0]
        self.destination = destination._replace(wave=destination.wave or kept)
        #: Where the wave size was left open, a line that needs the other one shows which the code is for.
        self.source_wave = source.subtarget.wave
        self._findings: dict[tuple[str, bytes, int | None], Finding] = {}
        #: By mnemonic and the codec's code for a refusal, the cause that its first explanation found.
        self._causes: dict[tuple[str, str], str] = {}
        self._explained = 0
        self._data_size = 0

    def add(self, program: Program, function: str = "") -> None:
        rows = program.fragments
        findings = [self._finding(row, program) for row in rows]
        # A refused instruction is taken to keep its size.
        growths = (len(it.ported or it.code) - len(it.code) for it in findings)
        shifts = list(accumulate(growths, initial=0))
        for position, (row, finding) in enumerate(zip(rows, findings, strict=True)):
            if isinstance(row, Data):
                self._data_size += len(row.code)
                continue
            destination = program.branches.get(position) if finding.ported else None
            if destination is not None and (moved := shifts[destination] - shifts[position + 1]):
                finding = self._moved_branch(row, finding, rows[destination].offset - row.offset - row.size + moved)
            self._count(finding, Place(function, position, row.offset, row.line))
        for note in program.diagnostics_by_fragment.get(None, []):
            if note.severity == "error":
                unread = self._findings.setdefault((note.message, b"", None), _refusal("unread", "", b"", note))
                self._count(unread, Place(function, 0, note.offset or 0, note.line))

    @property
    def counts(self) -> dict[Verdict, int]:
        counts: Counter[Verdict] = Counter()
        for finding in self._findings.values():
            counts[finding.verdict] += finding.count
        return {verdict: counts[verdict] for verdict in VERDICTS}

    @property
    def ports(self) -> bool:
        return not any(it.count and it.verdict not in ("same", "different") for it in self._findings.values())

    @property
    def groups(self) -> list[Group]:
        """All but what encodes the same; the gravest first, then the commonest."""
        grouped: dict[tuple[Verdict, str], list[Finding]] = {}
        for finding in sorted(self._findings.values(), key=lambda it: -it.count):
            if finding.count and finding.cause:
                grouped.setdefault((finding.verdict, finding.cause), []).append(finding)
        groups = [Group(*key, findings) for key, findings in grouped.items()]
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
        if self._data_size:
            notes.append(
                f"Directives give {self._data_size:,} bytes of data or padding, which are not counted. "
                "An instruction written as a number must be ported by hand."
            )
        return notes

    def _count(self, finding: Finding, place: Place) -> None:
        finding.count += 1
        if len(finding.places) < MOST_PLACES:
            finding.places.append(place)

    def _finding(self, row: Fragment, program: Program) -> Finding:
        if isinstance(row, Data):
            return _DATA
        written = split_line(program.lines[row.line - 1]).text.strip() if row.line else ""
        key = written, row.code, None
        if key not in self._findings:
            self._findings[key] = self._judge(row, written)
        return self._findings[key]

    def _judge(self, row: Instruction | Invalid, written: str) -> Finding:
        if isinstance(row, Invalid):
            return _refusal("unread", written, row.code, row.error)
        for text in self._spellings(row, written):
            if not isinstance(found := _assemble(self.source, text), Refusal):
                subtarget, original = found.form.subtarget, found
                if original.unresolved and original.code != row.code:  # it names what only its program knows
                    continue
                if subtarget.wave != self.source.subtarget.wave:
                    self.source_wave = subtarget.wave
                return self._port(text, row.code, original)
        # The bytes break a rule that only the assembler enforces, which the other target may or may not have.
        return self._port(row.text, row.code, None)

    def _spellings(self, row: Instruction, written: str) -> Iterator[str]:
        """The line as written leaves the choice of encoding open, and is what a fix should replace."""
        if written:
            yield written
        yield row.text
        yield row.form.text(row.word)

    def _port(self, text: str, code: bytes, original: Instruction | None) -> Finding:
        found = _assemble(self.destination, text)
        if isinstance(found, Refusal):
            return self._refused(text, code, found)
        ported = found
        for it in (
            changes_between([(self.source.target, original), (self.destination.target, ported)]) if original else ()
        ):
            if not it.is_caveat:
                return Finding("changed", "meaning-differs", text, code, ported.code, it.message, it.advice)
        # Stray bits are no difference between the targets.
        if ported.code == code or (original and ported.code == original.code):
            return Finding("same", "", text, code, code)
        forms = (disassemble(subtarget, code).form for subtarget in self.source.subtargets)
        before, after = original.form if original else next(filter(None, forms)), ported.form
        if (before.layout.name, len(code)) != (after.layout.name, ported.size):
            cause = "format"
            message = f"{before.layout.name} of {len(code)} bytes becomes {after.layout.name} of {ported.size} bytes"
        elif before.opcode != after.opcode:
            cause, message = "opcode", f"{after.layout.name} opcode {before.opcode:#x} becomes {after.opcode:#x}"
        else:
            cause, message = "fields", f"{after.layout.name} opcode {after.opcode:#x} stays, and other bits change"
        if before.mnemonic != after.mnemonic:
            message += f"; {self.destination.target} calls it {after.mnemonic}"
        return Finding("different", cause, text, code, ported.code, message)

    def _refused(self, text: str, code: bytes, refusal: Refusal) -> Finding:
        kind = text.split()[0], refusal.code
        if kind in self._causes and self._explained >= MOST_EXPLAINED:
            help = f"Past {MOST_EXPLAINED:,} distinct refusals, fixes are searched for the first of each kind only."
            return Finding("refused", self._causes[kind], text, code, message=refusal.message, help=help)
        self._explained += 1
        error = explain_refusal(refusal, text, self.destination)
        self._causes.setdefault(kind, error.code)
        return _refusal("refused", text, code, error)

    def _moved_branch(self, row: Fragment, finding: Finding, distance: int) -> Finding:
        key = finding.text, row.code, distance
        if key not in self._findings:
            dwords = distance // 4
            # The distance is a branch's last operand.
            found = _assemble(self.destination, f"{finding.text.rsplit(None, 1)[0]} {dwords}")
            if not isinstance(found, Refusal) and -0x8000 <= dwords < 0x8000:
                message = f"the distance becomes {dwords} dwords; a label keeps it right"
                moved = Finding("different", "branch-distance", finding.text, row.code, found.code, message)
            else:
                message = f"the distance becomes {dwords} dwords, and a branch reaches -32768 to 32767"
                moved = replace(finding, verdict="refused", cause="branch-distance", ported=b"", message=message)
                moved.count, moved.places, moved.help = 0, [], "Jump through a register pair, with s_setpc_b64."
            self._findings[key] = moved
        return self._findings[key]


def _refusal(verdict: Verdict, text: str, code: bytes, error: Diagnostic) -> Finding:
    return Finding(verdict, error.code, text, code, b"", error.message, error.help, error.fixes)


def _assemble(settings: Settings, text: str) -> Instruction | Refusal:
    try:
        return assemble_with_settings(settings, text)
    except Refusal as refusal:
        return refusal.detached()
