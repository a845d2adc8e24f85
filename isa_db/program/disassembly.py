"""Disassembles machine code for one target. Each byte ends up in one instruction or in one error."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from isa_db.codec.disassembler import LONGEST, Unreadable, disassemble
from isa_db.codec.instruction import Instruction
from isa_db.codec.settings import Settings
from isa_db.program.annotations import may_set_vgpr_msb, show_real_vgprs, show_relocations
from isa_db.program.fast_decode import decode_run
from isa_db.program.fragments import Fragment, Invalid
from isa_db.program.functions import Function
from isa_db.program.other_settings import other_settings
from isa_db.program.program import Program
from isa_db.program.round_trip import Irregularity, check_round_trip, warnings
from isa_db.results import Diagnostic, Reading

#: In one result, this many errors are explained, and this many instructions get warnings.
MOST_EXPLAINED = 2000
#: And of the same instruction, such as padding, this many.
MOST_REPEATS = 8

TRUE16_NOTE = "decoded with true16 on, as the code requires"

T = TypeVar("T")


def disassemble_program(code: bytes, settings: Settings, reading: Reading, breaks: Sequence[int] = ()) -> Program:
    """Counts in `reading` what does not decode. No instruction spans one of `breaks`."""
    subtarget, shared = settings.subtarget, settings.shared_subtarget
    findings, offset = _Findings(settings, reading), 0
    fragments: list[Fragment] = []
    irregularities: dict[int, Irregularity | None] = {}
    for end in (*breaks, len(code)):
        while (offset := decode_run(shared, code, offset, end, fragments)) < end:
            ahead = code[offset : min(offset + LONGEST, end)]
            found = disassemble(subtarget, ahead)
            if isinstance(found, Unreadable):
                ahead = ahead[: found.size]
                findings.add_unreadable(found, ahead, offset, fragments)
                offset += len(ahead)
                continue
            found.offset = offset
            fragments.append(found)
            if found.word not in irregularities:
                irregularities[found.word] = check_round_trip(subtarget, found)
            if irregularity := irregularities[found.word]:
                findings.add_irregularity(irregularity, found)
            offset += found.size
    program = Program(settings, fragments, findings.finish() + other_settings(settings, fragments), reading, breaks)
    if may_set_vgpr_msb(code, shared):
        show_real_vgprs(program)
    return program


def decode_compiled(settings: Settings, decode: Callable[[Settings], tuple[T, int]]) -> tuple[T, bool]:
    """Decodes a compiler's code again with true16, if that was left open and more of the code decodes that way.

    `decode` gives its answer and how much did not decode. Returns the better answer, and whether it is the second.
    Compilers newer than LLVM 22 use true16 on gfx12, where `v_mov_b16` decodes under no other setting.
    """
    answer, undecoded = decode(settings)
    if undecoded and not settings.subtarget.true16 and any(it.true16 for it in settings.subtargets):
        second, still_undecoded = decode(settings._replace(true16=True))
        if still_undecoded < undecoded:
            return second, True
    return answer, False


def disassemble_compiled(code: bytes | memoryview, settings: Settings) -> Program:
    def disassembled(settings: Settings) -> tuple[Program, int]:
        reading = Reading("bytes", "memory", len(code))
        return disassemble_program(bytes(code), settings, reading), reading.undecoded

    program, needed_true16 = decode_compiled(settings, disassembled)
    chosen = [Diagnostic("note", "setting-chosen", TRUE16_NOTE)] if needed_true16 else []
    program.diagnostics[:0] = settings.opening_notes() + chosen
    return program


def disassemble_function(function: Function, settings: Settings) -> Program:
    """A program of its own, whose offsets count from the function's start."""
    function = function.alone()
    program = disassemble_compiled(function.code, settings)
    program.sections = [function.section]
    program.functions = list(function.members) if function.kind == "section" else [function]
    program.symbols = [it.symbol for it in program.functions]
    show_relocations(program, function.section.relocations)
    return program


class _Findings:
    """The errors and warnings about one target's bytes, counted in `reading` and kept to a useful number."""

    def __init__(self, settings: Settings, reading: Reading) -> None:
        self._settings = settings
        self._reading = reading
        self._diagnostics: list[Diagnostic] = []
        self._errors = self._warned = self._unwarned = 0
        self._repeats: dict[int, int] = {}
        #: The runs of unreadable bytes past the last explained error.
        self._runs: list[tuple[Invalid, bytearray]] = []

    def add_unreadable(self, found: Unreadable, code: bytes, offset: int, fragments: list[Fragment]) -> None:
        """`code` is what there is of its bytes. Errors past the last explained one are joined into runs."""
        from isa_db.program.unreadable import explain_unreadable

        self._reading.undecoded += len(code)
        self._errors += 1
        if self._errors <= MOST_EXPLAINED:
            self._diagnostics.append(explain_unreadable(found, code, offset, self._settings))
            fragments.append(Invalid(self._diagnostics[-1], offset))
        elif self._runs and fragments[-1] is self._runs[-1][0]:
            self._runs[-1][1].extend(code)
        else:
            message = f"no instruction; only the first {MOST_EXPLAINED:,} errors are explained"
            self._runs.append(
                (Invalid(Diagnostic("error", "undecoded", message, offset=offset), offset), bytearray(code))
            )
            fragments.append(self._runs[-1][0])

    def add_irregularity(self, irregularity: Irregularity, instruction: Instruction) -> None:
        instruction.canonical, instruction.strays = irregularity.canonical, irregularity.strays
        self._reading.doubtful += instruction.size if instruction.word else 0  # zeros pad code for any target
        if self._warned < MOST_EXPLAINED and (repeats := self._repeats.get(instruction.word, 0)) < MOST_REPEATS:
            self._warned += 1
            self._repeats[instruction.word] = repeats + 1
            self._diagnostics += warnings(irregularity, instruction, self._settings.subtarget)
        else:
            self._unwarned += 1

    def finish(self) -> list[Diagnostic]:
        for run, code in self._runs:
            run.error.data = bytes(code)
            self._diagnostics.append(run.error)
        if self._unwarned:
            message = f"warnings about {self._unwarned:,} more instructions are left out"
            help = "Their stray bits are still marked, and their canonical bytes given."
            self._diagnostics.append(Diagnostic("note", "more-warnings", message, help))
        return self._diagnostics
