"""Chooses the target and wave size from what the input itself shows, and says where the request contradicts it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING

from isa_db.asm.declared import declared_target
from isa_db.codec.disassembler import LONGEST, disassemble
from isa_db.codec.equivalence import equivalence_classes, representative, with_equivalents
from isa_db.codec.instruction import Instruction
from isa_db.codec.settings import Settings, settings_for
from isa_db.codec.subtarget import Subtarget, load_subtarget, split_suffix
from isa_db.inputs.clues import Clues, find_clues
from isa_db.inputs.source import Source
from isa_db.results import Diagnostic, RequestError, Severity
from isa_db.store.queries.targets import selection
from isa_db.targets import processors, ranges, resolve
from isa_db.text import plain

if TYPE_CHECKING:
    from isa_db.inputs.pastes.builder import Listed, Paste

#: The upper half of `s_version`, with which AMD's own compiler starts each shader from gfx10 on.
_S_VERSION = b"\x80\xb0"


#: The settings of each answer, with what it should say about them.
ChosenSettings = list[tuple[Settings, list[Diagnostic]]]


def choose_for_code(
    paste: Paste, targets: Sequence[str] | None, wave: int | None, true16: bool | None
) -> ChosenSettings:
    clues = paste.clues
    if paste.code[2:4] == _S_VERSION and len(paste.code) > 4:
        first = disassemble(load_subtarget(resolve("RDNA").processor, None, None), paste.code[:4])
        if isinstance(first, Instruction) and all(own := find_clues(first.text)):
            clues = Clues(clues.target or own.target, clues.wave or own.wave)
    return _Evidence(clues, paste.listing, "warning").choose(targets, wave, true16)


def choose_for_source(
    source: Source, text: str, targets: Sequence[str] | None, wave: int | None, true16: bool | None
) -> ChosenSettings:
    """`text` is what `source` was read from. A program's comments may speak of any target, and so do not count."""
    is_program = source.form == "assembly"
    clues = find_clues(source.text if is_program else plain(text), in_comments=not is_program, in_descriptors=False)
    if declared := declared_target(source.text):  # on which the assembler itself reports, also if it is unknown
        clues = clues._replace(target=None)
        with suppress(RequestError):
            targets = (resolve(declared).processor,) if targets is None else targets
    if targets is None and is_program and not clues.target:
        targets = selection("default")  # unlike a tool's output, typed assembly is for no GPU in particular
    return _Evidence(clues, (), "note").choose(targets, wave, true16)


def assumed_target() -> Diagnostic:
    message = "this target is only assumed: none was given, and the input does not show its own"
    return Diagnostic("note", "assumed-target", message, "Name a target, or try `all`.")


class _Agreement(IntEnum):
    """How closely a subtarget reads some bytes as the text beside them."""

    NONE = 0
    ALIAS = 1
    MNEMONIC = 2
    TEXT = 3


def _agreement(subtarget: Subtarget, listed: Listed) -> _Agreement:
    found = disassemble(subtarget, listed.code.ljust(LONGEST, b"\0"))  # umr lists one dword to a row
    if not isinstance(found, Instruction):
        return _Agreement.NONE
    name = split_suffix(listed.mnemonic)[0]
    if name != found.form.mnemonic:
        return _Agreement(any(form.mnemonic == found.form.mnemonic for form in subtarget.named[name]))
    same_operands = "".join(found.text.lower().split()[1:]) == "".join(listed.operands.split())
    return _Agreement.TEXT if same_operands else _Agreement.MNEMONIC


def _best_readers(subtargets: list[Subtarget], listing: Sequence[Listed], least: _Agreement) -> list[Subtarget]:
    """Each line rules out those that agree with it less than others do. One that fits none rules out none."""
    for level in range(_Agreement.ALIAS, least + 1):
        for listed in listing:
            if len(subtargets) > 1:
                subtargets = [it for it in subtargets if _agreement(it, listed) >= level] or subtargets
    return subtargets


def _best_known(candidates: Sequence[str]) -> str:
    """Of equally good processors, one that stands for its family."""
    first = next(it for it in processors() if it.name in candidates)
    usual = (resolve(first.generation).processor, first.name)
    return next(name for name in usual if name in candidates)


class _Evidence:
    """One input's clues and, if it is a listing, the text beside its bytes."""

    def __init__(self, clues: Clues, listing: Sequence[Listed], severity: Severity) -> None:
        self._target, self._wave = clues
        self._listing = listing
        #: Of a contradiction. Bytes read for another GPU are wrong, while assembly may be on its way to one.
        self._severity = severity

    def choose(self, targets: Sequence[str] | None, wave: int | None, true16: bool | None) -> ChosenSettings:
        if targets is None:
            names, note = self._own_targets()
            chosen = [(settings, [note]) for settings in settings_for(names, wave, true16)]
        elif not self._target and not self._listing:
            chosen = [(settings, []) for settings in settings_for(targets, wave, true16)]
        else:
            chosen = [(settings, self._objections(settings.target)) for settings in settings_for(targets, wave, true16)]
        if not self._wave and not self._listing:
            return chosen
        return [(self._with_modes(settings, notes), notes) for settings, notes in chosen]

    def _own_targets(self) -> tuple[tuple[str, ...], Diagnostic]:
        """The targets to use when none was given, and why."""
        clue, help = self._target, "Name a target to choose another."
        if clue and not clue.family:
            names, message = clue.named, f"the target is taken from `{clue.quote}` in the input"
        elif clue:
            fitting = [it for it in self._fitting if it in clue.family] or clue.family
            names = clue.named if clue.named[0] in fitting else (_best_known(fitting),)
            message = f"the input has `{clue.quote}`, which fits {ranges(fitting)}; using {names[0]}"
        elif self._fitting:
            names = tuple(it for it in selection("default") if it in self._fitting) or (_best_known(self._fitting),)
            message = f"the text beside the bytes fits {ranges(self._fitting)}; using {' and '.join(names)}"
        else:
            return selection("default"), assumed_target()
        return names, Diagnostic("note", "target-from-input", message, help)

    @cached_property
    def _fitting(self) -> list[str]:
        """The processors that read the listing most as its own text does. Empty if none reads any of it so."""
        if not self._listing:
            return []
        everyone = [load_subtarget(target, None, None) for target in equivalence_classes()]
        best = _best_readers(everyone, self._listing, _Agreement.MNEMONIC)
        if not any(_agreement(best[0], listed) for listed in self._listing):
            return []
        variants = [it for one in best for it in Settings(one.target, None, None).subtargets]
        return with_equivalents(list({it.target: 0 for it in _best_readers(variants, self._listing, _Agreement.TEXT)}))

    def _objections(self, target: str) -> list[Diagnostic]:
        clue, message = self._target, ""
        if clue and target not in clue.family and representative(target) not in map(representative, clue.named):
            message = f"the input has `{clue.quote}`, but this answer is for {target}"
        elif self._listing and (not clue or clue.family):
            ours = load_subtarget(representative(target), None, None)
            for listed in self._listing:
                if _agreement(ours, listed) or not self._fitting:
                    continue
                if _agreement(load_subtarget(self._fitting[0], None, None), listed):
                    message = f"the input has {listed.mnemonic} beside bytes that are not that instruction on {target}"
                    message += f"; its text fits {ranges(self._fitting)}"
                    break
        help = "Leave the target out to use the input's own."
        return [Diagnostic(self._severity, "other-target", message, help)] if message else []

    def _with_modes(self, settings: Settings, notes: list[Diagnostic]) -> Settings:
        """With the wave size and true16 setting that the input shows, where they were left open. Adds to `notes`."""
        if (clue := self._wave) and clue.wave in settings.subtarget.waves:
            if settings.wave is None:
                settings = settings._replace(wave=clue.wave)
                if len(settings.subtarget.waves) > 1:
                    message = f"using wave{clue.wave}, since the input has `{clue.quote}`"
                    notes.append(Diagnostic("note", "setting-chosen", message))
            elif settings.subtarget.wave != clue.wave:
                message = f"the input has `{clue.quote}`, but this answer is for wave{settings.wave}"
                notes.append(
                    Diagnostic(self._severity, "other-wave", message, "Leave the wave size out to use its own.")
                )
        default = settings.subtarget
        best = _best_readers(list(settings.subtargets), self._listing, _Agreement.TEXT)
        for mode in ("wave", "true16"):
            shown = {getattr(it, mode) for it in best}
            if len(shown) < len({getattr(it, mode) for it in settings.subtargets}):
                settings = settings._replace(**{mode: shown.pop()})
        if settings.subtarget is not default:
            message = f"using {settings.subtarget.changes_from(default)}, as the text beside the bytes does"
            notes.append(Diagnostic("note", "setting-chosen", message))
        return settings
