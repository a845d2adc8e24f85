"""The library's public functions."""

from collections.abc import Sequence
from typing import Any

from isa_db.budget import Budget
from isa_db.codec.settings import settings_for
from isa_db.codec.subtarget import load_subtarget
from isa_db.program.program import Result
from isa_db.results import RequestError
from isa_db.store.queries.targets import generation_titles, selection
from isa_db.targets import resolve

DEFAULT_TARGETS = selection("default")


def encode(
    source: str,
    targets: Sequence[str] | None = None,
    *,
    wave: int | None = None,
    true16: bool | None = None,
    budget: Budget | None = None,
) -> list[Result]:
    """Assembles `source` for each target. A mistake in it is a diagnostic; a bad request raises RequestError.

    With `targets` left out, they are `default_targets(source)`.
    With `wave` or `true16` left out, each line takes the target's default, or else the setting that makes it valid.
    """
    from isa_db.analysis.meaning import warn_of_differences
    from isa_db.explain.encoding import encode_source
    from isa_db.inputs.source import read_source

    chosen = settings_for(default_targets(source) if targets is None else targets, wave, true16)
    pasted = read_source(source)
    budget = budget or Budget()
    budget.charge(pasted.text.count("\n"), "lines", len(chosen))
    results = [Result(encode_source(pasted, settings, source, budget)) for settings in chosen]
    warn_of_differences(results, source)
    return results


def default_targets(source: str) -> tuple[str, ...]:
    """The processor that the source's `.amdgcn_target` names, or else DEFAULT_TARGETS."""
    from isa_db.asm.outline import declared_target

    declared = declared_target(source)
    try:
        return (resolve(declared).processor,) if declared else DEFAULT_TARGETS
    except RequestError:  # a mistake in the program, which the answer reports
        return DEFAULT_TARGETS


def decode(
    data: bytes | bytearray | memoryview | str,
    targets: Sequence[str] = DEFAULT_TARGETS,
    *,
    format: str = "auto",
    wave: int | None = None,
    true16: bool | None = None,
    budget: Budget | None = None,
) -> list[Result]:
    """Disassembles raw bytes, or a paste of hex in any known `format`, for each target."""
    from isa_db.explain.decoding import decode_paste
    from isa_db.inputs.pastes import Paste, read_code

    chosen = settings_for(targets, wave, true16)
    paste = read_code(data, format) if isinstance(data, str) else Paste(bytes(data), "bytes", "memory")
    (budget or Budget()).charge(len(paste.code) // 4, "dwords", len(chosen))
    return [Result(decode_paste(paste, settings)) for settings in chosen]


def export(target: str, *, wave: int | None = None, true16: bool | None = None) -> dict[str, Any]:
    """A target's formats, opcodes and operations, as data that is ready for JSON."""
    from isa_db.explain.instruction_set import instruction_set

    settings, *others = settings_for([target], wave, true16)
    if others:
        raise RequestError("bad-parameter", f"an export describes one target, and {target} names several")
    return instruction_set(settings.subtarget)


def mnemonics(target: str) -> list[tuple[str, str]]:
    """Each mnemonic of a target, with the names of its operands."""
    [settings] = settings_for([target], None, None)
    synopses: dict[str, str] = {}
    for form in load_subtarget(settings.target, None, None).all_forms():
        synopses.setdefault(form.mnemonic, form.synopsis())
    return sorted(synopses.items())


def check_database() -> None:
    """Raises if the database cannot be read."""
    generation_titles()
