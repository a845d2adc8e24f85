"""What becomes of one instruction when it is assembled for another target."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from isa_db.analysis.meaning import OnTarget, changes_between, may_differ
from isa_db.analysis.unread_results import CONFINED
from isa_db.asm.statements import split_line
from isa_db.budget import Budget
from isa_db.codec.assembler import assemble_cached, retry_with_settings
from isa_db.codec.instruction import Instruction
from isa_db.codec.operands.packed import Packed
from isa_db.codec.refusal import Refusal
from isa_db.codec.settings import Settings
from isa_db.codec.subtarget import split_suffix
from isa_db.program.data_words import is_padding
from isa_db.program.fragments import Data, Fragment, Invalid
from isa_db.program.program import Program
from isa_db.results import Diagnostic, Fix
from isa_db.store.queries.meanings import Aspect

#: "changed" encodes, but with another meaning. "unread" is what the source target itself does not take.
PortVerdict = Literal["refused", "changed", "unread", "different", "same"]

#: The search for one refusal's fixes costs as much as assembling a hundred lines.
MOST_EXPLAINED = 1000
#: In dwords, each way: a branch holds a signed 16-bit distance.
_LONGEST_BRANCH = 1 << 15

_CALL = re.compile(r"\w\s*\(")


class RefusalExplainer(Protocol):
    """Gives the cause and fixes of a refused line. `origin` is what the line is on the source target."""

    def __call__(self, refusal: Refusal, line: str, settings: Settings, *, origin: OnTarget) -> Diagnostic: ...


class Occurrence(NamedTuple):
    function: str
    #: In the program's fragments.
    position: int
    offset: int
    line: int | None


@dataclass(slots=True, eq=False)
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
    #: The first few. One that encodes the same has none.
    places: list[Occurrence] = field(default_factory=list)
    #: What the other target runs in its place: itself or its exact fix. Empty if that is not known.
    replacement: Sequence[Instruction] = field(default=(), repr=False)
    #: If its meaning changes only in ways that may do no harm: those aspects, and the verdict where they do none.
    if_harmless: "tuple[set[Aspect], PortedInstruction] | None" = field(default=None, repr=False)

    @property
    def mnemonic(self) -> str:
        return next(iter(self.text.lower().split()), "")


class Judge:
    """Assembles each distinct instruction once. All its places share the verdict."""

    def __init__(self, source: Settings, destination: Settings, explain: RefusalExplainer, all_fixes: bool) -> None:
        """With `all_fixes`, the search for fixes does not stop at MOST_EXPLAINED."""
        self._source, self._destination, self._explain, self._all_fixes = source, destination, explain, all_fixes
        #: Each that has been given, by what it rests on.
        self.verdicts: dict[object, PortedInstruction] = {}
        #: Where the wave size was left open, a line that needs the other one shows which the code is for.
        self.source_wave = self._default_wave = source.subtarget.wave
        #: The differences that depend on what the code does not show.
        self.caveats: dict[str, None] = {}
        #: In bytes.
        self.padding = 0
        #: By mnemonic and the codec's code for a refusal, the cause that its first explanation found.
        self._causes: dict[tuple[str, str], str] = {}
        self._explained = 0
        self._written: dict[object, str] = {}

    def verdict(self, fragment: Fragment, program: Program, budget: Budget) -> PortedInstruction | None:
        """None for padding."""
        if isinstance(fragment, Instruction):
            text = self._text(fragment, program.statement_of(fragment)) if fragment.line else fragment.text
            key = text, fragment.word, fragment.from_data
            return self.verdicts.get(key) or self.verdicts.setdefault(key, self._judge(fragment, text, budget))
        if isinstance(fragment, Data) and is_padding(fragment, program):
            self.padding += fragment.size
            return None
        text = split_line(fragment.text).text.strip()
        if isinstance(fragment, Invalid):
            unread = _failure("unread", text, fragment.code, fragment.error)
        else:
            unread = _no_instruction(text, fragment.code, self._source.target)
        return self.verdicts.setdefault((text, fragment.code), unread)

    def _text(self, instruction: Instruction, line: str) -> str:
        key = line, instruction.text, instruction.word
        return self._written.get(key) or self._written.setdefault(key, _as_written(instruction, line))

    def _judge(self, original: Instruction, text: str, budget: Budget) -> PortedInstruction:
        if original.form.subtarget.wave != self._default_wave:
            self.source_wave = original.form.subtarget.wave
        ported = _assemble(self._destination, text)
        if (isinstance(ported, Refusal) or ported.unresolved) and _needs_its_program(original, text, self._source):
            text = original.text if original.unresolved else original.form.text(original.word)
            ported = _assemble(self._destination, text)
        if isinstance(ported, Refusal):
            budget.check()
            return self._refused(original, text, ported)
        code, source, target = original.code, self._source.target, self._destination.target
        # Stray bits are no difference between the targets.
        if ported.code in (code, original.canonical):
            plain = PortedInstruction("same", "", text, code, code)
        else:
            plain = _different(original, text, ported, *_change_of_encoding(original, ported, target))
        plain.replacement = (ported,)
        if not may_differ(original.form, source, (target,)):
            return plain
        changes = changes_between([(source, original), (target, ported)])
        self.caveats.update((it.contrast, None) for it in changes if it.is_caveat)
        if not (certain := [it for it in changes if not it.is_caveat]):
            return plain
        message, help = ". ".join(it.message for it in certain), " ".join(it.advice for it in certain)
        changed = PortedInstruction("changed", "meaning-differs", text, code, ported.code, message, help)
        changed.replacement, aspects = (ported,), {it.effect for it in certain}
        changed.if_harmless = (aspects, plain) if aspects <= CONFINED else None
        return changed

    def _refused(self, original: Instruction, text: str, refusal: Refusal) -> PortedInstruction:
        kind = text.split()[0], refusal.code
        if kind in self._causes and self._explained >= MOST_EXPLAINED and not self._all_fixes:
            help = f"Past {MOST_EXPLAINED:,} distinct refusals, fixes are searched for the first of each kind only."
            return PortedInstruction("refused", self._causes[kind], text, original.code, b"", refusal.message, help)
        self._explained += 1
        error = self._explain(refusal, text, self._destination, origin=(self._source.target, original))
        self._causes.setdefault(kind, error.code)
        refused = _failure("refused", text, original.code, error)
        fixed = [
            _assemble(self._destination, line) for it in error.fixes[:1] if it.exact for line in it.text.split("\n")
        ]
        refused.replacement = [it for it in fixed if isinstance(it, Instruction)]
        return refused

    def moved_branch(self, original: Fragment, branch: PortedInstruction, dwords: int) -> PortedInstruction:
        assert isinstance(original, Instruction)
        has_label = original.form.branch in original.echoes and not original.text.split()[-1].startswith("-")
        if (key := (branch.text, branch.code, original.from_data, has_label, dwords)) not in self.verdicts:
            # The distance is a branch's last operand.
            ported = _assemble(self._destination, f"{branch.text.rsplit(None, 1)[0]} {dwords}")
            message = f"the distance becomes {dwords} dwords"
            if isinstance(ported, Instruction) and ported.warnings:
                fault = ported.warnings[0]
                verdict: PortVerdict = "different" if has_label else "changed"
                help = "The assembler adds an s_nop after it." if has_label else fault.help
                self.verdicts[key] = PortedInstruction(
                    verdict, fault.code, branch.text, branch.code, ported.code, fault.message, help
                )
            elif isinstance(ported, Instruction) and -_LONGEST_BRANCH <= dwords < _LONGEST_BRANCH:
                message += "; a label keeps it right"
                moved = self.verdicts[key] = _different(original, branch.text, ported, "branch-distance", message)
                if original.line and not has_label and not original.from_data:  # an assembler leaves the old number
                    moved.verdict, moved.fixes = "changed", [Fix(ported.text, True)]
            else:
                message += f", and a branch holds {-_LONGEST_BRANCH} to {_LONGEST_BRANCH - 1}"
                help = "Jump through a register pair, with s_setpc_b64."
                self.verdicts[key] = PortedInstruction(
                    "refused", "branch-distance", branch.text, branch.code, b"", message, help
                )
        return self.verdicts[key]

    def unread(self, error: Diagnostic) -> PortedInstruction:
        """For an error at a line that gave no fragment."""
        return self.verdicts.setdefault(error.message, _failure("unread", "", b"", error))

    def harmless(self, plain: PortedInstruction) -> PortedInstruction:
        """`plain` is from a verdict's `if_harmless`."""
        return self.verdicts.setdefault(plain, plain)

    def store_not_awaited(self, wait: PortedInstruction, wait_for_stores: str) -> PortedInstruction:
        message = f"this waits for a store, and on {self._destination.target} vmcnt does not count stores"
        marked = PortedInstruction("changed", "store-not-awaited", wait.text, wait.code, wait.ported, message)
        marked.fixes = [Fix(f"{wait.fixes[0].text if wait.fixes else wait.text}\n{wait_for_stores}", True)]
        return self.verdicts.setdefault((marked.cause, wait), marked)


def _as_written(instruction: Instruction, line: str) -> str:
    """The line as written leaves the choice of encoding open, and is what a fix should replace.

    It serves only if it names this instruction, as a macro or a directive does not.
    """
    written = split_line(line).text.strip()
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
    """Most lines come again, in another build of the same code or after a keystroke."""
    try:
        return assemble_cached(settings.subtarget, text)
    except Refusal as refusal:
        return retry_with_settings(refusal, settings, text) or refusal.detached()
