"""The library's public functions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from isa_db.analysis.meaning import warn_of_differences
from isa_db.budget import Budget
from isa_db.codec.settings import Settings, settings_for
from isa_db.codec.subtarget import load_subtarget
from isa_db.explain.encoding import assemble_into, encode_source
from isa_db.inputs.evidence import ChosenSettings, assumed_target, choose_for_code, choose_for_source
from isa_db.inputs.source import plain_but_for_strings, read_source
from isa_db.program.program import Program, Result
from isa_db.results import ObjectFile, ProgramOptions, RequestError
from isa_db.store.queries.targets import generation_titles, selection

if TYPE_CHECKING:
    from isa_db.analysis.checks import CheckResult
    from isa_db.analysis.porting import PortingReport
    from isa_db.analysis.rewriting import PortedSource
    from isa_db.asm.target_id import TargetId
    from isa_db.inputs.objects import Selection
    from isa_db.program.functions import Function

DEFAULT_TARGETS = selection("default")
#: In characters. The lines of a longer text would only crowd each other out of the cache.
_LONGEST_EDITED = 1 << 20


def encode(
    source: str,
    targets: Sequence[str] | None = None,
    *,
    wave: int | None = None,
    true16: bool | None = None,
    budget: Budget | None = None,
    **options: Unpack[ProgramOptions],
) -> list[Result]:
    """Assembles `source` for each target. A mistake in it is a diagnostic; a bad request raises RequestError.

    With `targets` left out, they are those that the source names, or else DEFAULT_TARGETS.
    With `wave` or `true16` left out, each line takes the target's default, or else the setting that makes it valid.
    The `options` are `symbols`, `files` and `include_dirs`. Only the last lets a program open files.
    """
    budget = budget or Budget()
    read = _assembly(source, budget, options)
    results = list(map(Result, read.programs(read.choose(targets, wave, true16), budget)))
    warn_of_differences(results, source)
    return results


def assemble_object(
    source: str,
    target: str | TargetId | None = None,
    *,
    wave: int | None = None,
    true16: bool | None = None,
    code_object_version: int = 6,
    budget: Budget | None = None,
    advance: Callable[[int], object] | None = None,
    **options: Unpack[ProgramOptions],
) -> ObjectFile:
    """Assembles a whole program to a relocatable ELF file. The other parameters are those of `encode`.

    `target` is a GPU or a target ID, such as "gfx90a:xnack-", and is for amdhsa unless it has a triple. Left out, it
    is that of `.amdgcn_target`. `advance` is told each number of characters that has been read.
    """
    from isa_db.asm.declared import declared_target
    from isa_db.asm.object_file import write_object
    from isa_db.asm.sinks import Sink
    from isa_db.asm.target_id import TargetId

    if not (target := target or declared_target(source)):
        raise RequestError("bad-parameter", "name a target: the program has no .amdgcn_target")
    target_id = TargetId.parse(target) if isinstance(target, str) else target
    settings, *others = settings_for([target_id.processor], wave, true16)
    if others:
        raise RequestError("bad-parameter", "an object file is for one GPU")
    target_id = target_id._replace(triple=target_id.triple or "amdgcn-amd-amdhsa", processor=settings.target)
    text, budget = plain_but_for_strings(source), budget or Budget()
    program = assemble_into(
        Sink(), text, settings, budget, target_id=target_id, for_linker=True, advance=advance, **options
    )
    diagnostics = [it for it in program.diagnostics if (it.severity, it.code) != ("note", "unresolved")]
    is_refused = any(it.severity == "error" for it in diagnostics)
    return ObjectFile(None if is_refused else write_object(program, target_id, code_object_version), diagnostics)


def decode(
    data: bytes | bytearray | memoryview | str,
    targets: Sequence[str] | None = None,
    *,
    format: str = "auto",
    wave: int | None = None,
    true16: bool | None = None,
    budget: Budget | None = None,
) -> list[Result]:
    """Disassembles raw bytes, or a paste of hex in any known `format`, for each target.

    With `targets`, `wave` or `true16` left out, they are what the paste itself shows, or else the defaults.
    """
    read = _machine_code(data, format)
    return list(map(Result, read.programs(read.choose(targets, wave, true16), budget or Budget())))


def open_program(
    given: str | bytes | Function,
    target: str | None = None,
    *,
    format: str = "auto",
    wave: int | None = None,
    true16: bool | None = None,
    budget: Budget | None = None,
    **options: Unpack[ProgramOptions],
) -> Program:
    """Whatever a user gave, on one target: assembly, a paste of machine code, raw bytes or a code object's function.

    `format` is "auto", "assembly" or one that `decode` takes. With no target named or shown by the input, the program
    has the note `assumed-target`. Instructions that assembly writes as numbers are decoded.
    """
    if target:
        _one_target(target)
    budget = budget or Budget()
    read = _any_input(given, format, budget, options)
    (settings, notes), *others = read.choose([target] if target else None, wave, true16)
    return next(read.programs([(settings, [assumed_target()] if others else notes)], budget))


def open_programs(
    given: str | bytes | Function,
    targets: Sequence[str] | None = None,
    *,
    assumed: Sequence[str] = DEFAULT_TARGETS,
    format: str = "auto",
    wave: int | None = None,
    true16: bool | None = None,
    budget: Budget | None = None,
    **options: Unpack[ProgramOptions],
) -> list[Program]:
    """As `open_program`, for each target. With `targets` left out, the input shows its own, or else `assumed` serve."""
    budget = budget or Budget()
    read = _any_input(given, format, budget, options)
    chosen = read.choose(targets, wave, true16)
    if targets is None and len(chosen) > 1:  # the input leaves its target open
        chosen = chosen if tuple(assumed) == DEFAULT_TARGETS else read.choose(assumed, wave, true16)
        chosen = [(settings, [assumed_target()]) for settings, _ in chosen]
    programs = list(read.programs(chosen, budget))
    if len(programs) > 1 and not programs[0].reading:
        warn_of_differences(list(map(Result, programs)), programs[0].source)
    return programs


class _Input(NamedTuple):
    """What a user gave, read as far as it can be without a target."""

    #: From the targets, wave size and true16 setting that were asked for.
    choose: Callable[[Sequence[str] | None, int | None, bool | None], ChosenSettings]
    make_program: Callable[[Settings], Program]
    #: The work on each target.
    size: int
    unit: str

    def programs(self, chosen: ChosenSettings, budget: Budget) -> Iterator[Program]:
        budget.charge(self.size, self.unit, len(chosen))
        for settings, notes in budget.for_each(chosen):
            budget.check()
            program = self.make_program(settings)
            program.diagnostics[:0] = notes
            yield program


def _assembly(text: str, budget: Budget, options: ProgramOptions, is_edited: bool = False) -> _Input:
    source = read_source(text)
    make = partial(encode_source, source, paste=text, budget=budget, options=options, is_edited=is_edited)
    if source.form == "machine-ir":
        from isa_db.explain.ir_encoding import encode_machine_ir

        make = partial(encode_machine_ir, source, paste=text, budget=budget)
    return _Input(partial(choose_for_source, source, text), make, source.text.count("\n", 0, -1) + 1, "lines")


def _machine_code(data: bytes | bytearray | memoryview | str, format: str) -> _Input:
    from isa_db.explain.decoding import decode_paste, read_paste

    paste = read_paste(data, format)
    return _Input(partial(choose_for_code, paste), partial(decode_paste, paste), len(paste.code) // 4, "dwords")


def _function(function: Function) -> _Input:
    from isa_db.inputs.pastes import read_raw
    from isa_db.program.disassembly import disassemble_function

    raw = read_raw(bytes(function.code))

    def choose(targets: Sequence[str] | None, wave: int | None, true16: bool | None) -> ChosenSettings:
        chosen = choose_for_code(raw, targets, wave or function.wave, true16)
        return [(settings, raw.diagnostics + notes) for settings, notes in chosen]

    return _Input(choose, partial(disassemble_function, function), function.size // 4, "dwords")


def _any_input(given: str | bytes | Function, format: str, budget: Budget, options: ProgramOptions) -> _Input:
    """Its programs have instructions in place of the data that decodes."""
    from isa_db.inputs.pastes import is_machine_code
    from isa_db.program.data_words import with_data_decoded
    from isa_db.program.functions import Function

    if not isinstance(given, str):
        read = _function(given if isinstance(given, Function) else Function.of_bytes(given))
    elif is_machine_code(given, format):
        read = _machine_code(given, format)
    else:
        read = _assembly(given, budget, options, is_edited=len(given) <= _LONGEST_EDITED)
    return read._replace(make_program=lambda settings: with_data_decoded(read.make_program(settings)))


def check(
    given: str | bytes | Function | Iterable[Selection],
    targets: Sequence[str] | None = None,
    *,
    format: str = "auto",
    wave: int | None = None,
    true16: bool | None = None,
    live: bool = False,
    budget: Budget | None = None,
    **options: Unpack[ProgramOptions],
) -> list[CheckResult]:
    """Finds missing waits, hazards and undeclared registers, and gives the resources of each function.

    It takes what `open_program` takes; the bytes of a code object, a bundle or a library; or what
    `objects.choose_functions` has chosen. With `live`, each function has the registers live at each instruction.
    """
    from isa_db.analysis import checks
    from isa_db.inputs import objects
    from isa_db.inputs.files import file_text
    from isa_db.inputs.pastes import read_raw
    from isa_db.program.functions import Function

    budget = budget or Budget()
    if isinstance(given, bytearray | memoryview):
        given = bytes(given)
    if isinstance(given, bytes) and format == "auto" and objects.is_code_object(given):
        named = [it.target for it in settings_for(targets, None, None)] if targets else []
        given = objects.choose_functions(partial(objects.read_code_objects, given), named, [])
    if not isinstance(given, str | bytes | Function):
        return checks.check_code_objects(given, lambda name: _one_target(name, wave, true16), budget, live)
    if isinstance(given, bytes) and format == "auto":
        objects.refuse_other_file(given)
        if read_raw(given).diagnostics:  # plainly no machine code
            given = file_text(given)
    read = _any_input(given, format, budget, options)
    return [checks.check_program(it, budget, live) for it in read.programs(read.choose(targets, wave, true16), budget)]


def check_program(program: Program, *, live: bool = False, budget: Budget | None = None) -> CheckResult:
    """`check`, for a program that is already open."""
    from isa_db.analysis import checks

    return checks.check_program(program, budget or Budget(), live)


def _one_target(name: str, wave: int | None = None, true16: bool | None = None) -> Settings:
    settings, *others = settings_for([name], wave, true16)
    if others:
        raise RequestError("bad-parameter", f"name one target, not {name!r}")
    return settings


def port(
    program: Program,
    target: str,
    *,
    wave: int | None = None,
    name: str = "",
    all_fixes: bool = False,
    budget: Budget | None = None,
) -> PortingReport:
    """What becomes of each instruction of `program` on `target`. The report's `add` takes more of the same code.

    With `wave` left out, the code keeps its wave size where it can. `name` is given back with each place.
    `all_fixes` lifts the limit on the refusals that are searched for fixes.
    """
    from isa_db.analysis.porting import PortingReport
    from isa_db.explain.causes import explain_refusal

    source = program.settings
    if program.reading:  # bytes are read under one wave size, while each line of assembly may choose
        source = source._replace(wave=source.subtarget.wave)
    report = PortingReport(source, _one_target(target, wave), explain_refusal, all_fixes)
    report.add(program, name, budget)
    return report


def ported_source(
    program: Program,
    target: str | PortingReport,
    *,
    wave: int | None = None,
    label_prefix: str = ".Lport",
    **options: Unpack[ProgramOptions],
) -> PortedSource:
    """The program as assembly for `target`, with the exact fixes and the waits that it needs there.

    Each line that a person must still change has a comment that starts with `TODO(port)`. Branches by a number get
    labels, whose names start with `label_prefix`. A report with `all_fixes`, to which the program was the last to be
    added, may stand for the target and its wave size.
    """
    from isa_db.analysis import checks
    from isa_db.analysis.rewriting import rewrite
    from isa_db.program.data_words import with_data_decoded

    report = port(program, target, wave=wave, all_fixes=True) if isinstance(target, str) else target
    name = report.destination.target

    def checked(text: str) -> CheckResult:
        budget = Budget(searches=0)  # the report has the fixes for refused lines
        ported = open_program(text, name, format="assembly", wave=report.wave, budget=budget, **options)
        return checks.check_program(ported, budget, most=budget.work)

    return rewrite(with_data_decoded(program), report.outcomes, name, checked, label_prefix)


def export(target: str, *, wave: int | None = None, true16: bool | None = None) -> dict[str, Any]:
    """A target's formats, opcodes and operations, as data that is ready for JSON."""
    from isa_db.explain.instruction_set import instruction_set

    return instruction_set(_one_target(target, wave, true16).subtarget)


def mnemonics(target: str) -> list[tuple[str, str]]:
    """Each mnemonic of a target, with the names of its operands."""
    from isa_db.explain.completion import usual_synopsis

    [settings] = settings_for([target], None, None)
    forms = sorted(load_subtarget(settings.target, None, None).all_forms(), key=lambda it: it.mnemonic)
    return [(name, usual_synopsis(list(alike))) for name, alike in groupby(forms, lambda it: it.mnemonic)]


def check_database() -> None:
    """Raises if the database cannot be read."""
    generation_titles.__wrapped__()  # past its cache
