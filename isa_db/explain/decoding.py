"""Disassembles a paste for one target. Each byte ends up in one instruction or in one error."""

from isa_db.codec.disassembler import LONGEST, Decoded, Unreadable, disassemble
from isa_db.codec.forms import Form
from isa_db.codec.instruction import describer, stray_describer
from isa_db.codec.settings import Settings
from isa_db.explain.other_readings import other_order, other_settings
from isa_db.inputs.pastes import Paste
from isa_db.program.fast_decode import decode_run
from isa_db.program.round_trip import Mismatch, check_round_trip, warnings
from isa_db.results import Diagnostic, Instruction, Reading, Result

#: In one result, this many errors are explained, and this many instructions get warnings.
MOST_EXPLAINED = 2000
#: And of the same instruction, such as padding, this many.
MOST_REPEATS = 8

_ORDERS = {"memory": "bytes in memory order", "little-endian": "each group a little-endian number"}


def decode_paste(paste: Paste, settings: Settings) -> Result:
    subtarget, shared, code = settings.subtarget, settings.shared_subtarget, paste.code
    reading = Reading(paste.form, paste.byte_order, len(code), base_address=paste.base_address, pcs=paste.pcs)
    findings, offset = _Findings(settings, reading), 0
    instructions: list[Instruction] = []
    forms: list[Form] = []
    mismatches: dict[int, Mismatch | None] = {}
    for end in (*paste.breaks, len(code)):
        while (offset := decode_run(shared, code, offset, end, instructions, forms)) < end:
            ahead = code[offset : offset + LONGEST if offset + LONGEST < end else end]
            found = disassemble(subtarget, ahead)
            if isinstance(found, Unreadable):
                offset += findings.add_unreadable(found, ahead, offset)
                continue
            form, word, size, text = found
            if word not in mismatches:
                mismatches[word] = check_round_trip(subtarget, found)
            forms.append(form)
            instructions.append(Instruction(text, ahead[:size], form.layout.name, offset, None, describer(form)))
            if mismatch := mismatches[word]:
                instructions[-1]._describe = stray_describer(form, mismatch.strays)
                findings.add_mismatch(mismatch, found, instructions[-1])
            offset += size
    diagnostics = [*settings.opening_notes(), *_form_note(reading), *paste.diagnostics]
    diagnostics += findings.finish() + other_order(paste, subtarget, reading)
    diagnostics += other_settings(settings, instructions, forms)
    for pc in paste.pcs:
        diagnostics.append(Diagnostic("note", "pc", "the paste marks the PC here", offset=pc))
    return Result(settings.target, instructions, diagnostics, reading)


def how_read(reading: Reading) -> str:
    return f"read as {reading.form}, with {_ORDERS[reading.byte_order]}"


def _form_note(reading: Reading) -> list[Diagnostic]:
    """Plain bytes and dwords need none."""
    return [] if reading.form in ("bytes", "dwords") else [Diagnostic("note", "input-form", how_read(reading))]


class _Findings:
    """The errors and warnings about one target's bytes, counted in `reading` and kept to a useful number."""

    def __init__(self, settings: Settings, reading: Reading) -> None:
        self._settings = settings
        self._reading = reading
        self._diagnostics: list[Diagnostic] = []
        self._errors = self._warned = self._unwarned = 0
        self._repeats: dict[int, int] = {}
        #: The runs of unreadable bytes past the last explained error, by offset.
        self._runs: list[tuple[int, bytearray]] = []

    def add_unreadable(self, found: Unreadable, code: bytes, offset: int) -> int:
        """`code` starts with the bytes in question. Returns how many they are."""
        from isa_db.program.unreadable import explain_unreadable

        code = code[: found.size]
        self._reading.undecoded += len(code)
        self._errors += 1
        if self._errors <= MOST_EXPLAINED:
            self._diagnostics.append(explain_unreadable(found, code, offset, self._settings))
        elif self._runs and self._runs[-1][0] + len(self._runs[-1][1]) == offset:
            self._runs[-1][1].extend(code)
        else:
            self._runs.append((offset, bytearray(code)))
        return len(code)

    def add_mismatch(self, mismatch: Mismatch, decoded: Decoded, instruction: Instruction) -> None:
        instruction.canonical = mismatch.canonical
        self._reading.doubtful += decoded.size if decoded.word else 0  # zeros pad code for any target
        if self._warned < MOST_EXPLAINED and (repeats := self._repeats.get(decoded.word, 0)) < MOST_REPEATS:
            self._warned += 1
            self._repeats[decoded.word] = repeats + 1
            self._diagnostics += warnings(mismatch, instruction, self._settings.subtarget)
        else:
            self._unwarned += 1

    def finish(self) -> list[Diagnostic]:
        if not self._runs and not self._unwarned:
            return self._diagnostics
        message = f"no instruction; only the first {MOST_EXPLAINED:,} errors are explained"
        runs = [Diagnostic("error", "undecoded", message, offset=at, data=bytes(run)) for at, run in self._runs]
        if not self._unwarned:
            return self._diagnostics + runs
        message = f"warnings about {self._unwarned:,} more instructions are left out"
        help = "Their stray bits are still marked, and their canonical bytes given."
        return [*self._diagnostics, *runs, Diagnostic("note", "more-warnings", message, help)]
