"""What a request asks for on one target, and the subtargets that may answer it."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from isa_db import targets
from isa_db.codec.equivalence import representative
from isa_db.codec.subtarget import Subtarget, load_subtarget
from isa_db.results import Diagnostic, RequestError

MAX_TARGETS = 200


class Settings(NamedTuple):
    target: str
    #: None leaves the choice open.
    wave: int | None
    true16: bool | None
    #: What the answer should say about the target: that it was named otherwise, or lacks the wave size.
    notes: tuple[tuple[str, str], ...] = ()

    @property
    def subtarget(self) -> Subtarget:
        return load_subtarget(self.target, self.wave, self.true16)

    @property
    def shared_subtarget(self) -> Subtarget:
        """That of the first processor that encodes alike, so that 53 need 23. Its messages name that processor."""
        return load_subtarget(representative(self.target), self.wave, self.true16)

    @property
    def subtargets(self) -> list[Subtarget]:
        """`subtarget`, and then the target under the other values of the settings that were left open."""
        return _subtargets(self.target, self.wave, self.true16)

    def opening_notes(self) -> list[Diagnostic]:
        return [Diagnostic("note", code, message) for code, message in self.notes] if self.notes else []


@functools.cache
def _subtargets(target: str, wave: int | None, true16: bool | None) -> list[Subtarget]:
    default = load_subtarget(target, wave, true16)
    waves = default.waves if wave is None else [default.wave]
    modes = [default.true16, not default.true16] if true16 is None else [default.true16]
    return list(dict.fromkeys(load_subtarget(target, size, mode) for size in waves for mode in modes))


def settings_for(names: Sequence[str], wave: int | None, true16: bool | None) -> list[Settings]:
    if wave not in (None, 32, 64):
        raise RequestError("bad-parameter", "wave is 32 or 64")
    names = [names] if isinstance(names, str) else names
    chosen = [settings for name in names[: MAX_TARGETS + 1] for settings in _named(name, wave, true16)]
    if not 0 < len(chosen) <= MAX_TARGETS:
        raise RequestError("bad-parameter", f"give 1 to {MAX_TARGETS} targets")
    return chosen


@functools.lru_cache(maxsize=1024)
def _named(name: str, wave: int | None, true16: bool | None) -> list[Settings]:
    if name.strip().lower() == "all":
        return [settings for processor in targets.processors() for settings in _named(processor.name, wave, true16)]
    target, note = targets.resolve(name)
    notes = [("target-name", note)] if note else []
    if wave and (used := load_subtarget(target, wave, true16).wave) != wave:
        notes.append(("wave-fixed", f"{target} has only wave{used}"))
    return [Settings(target, wave, true16, tuple(notes))]
