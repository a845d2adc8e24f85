"""What the names in a piece of LLVM IR, HIP, CUDA or OpenCL come to on chosen targets. No compiler runs."""

from collections.abc import Sequence
from typing import NamedTuple

from isa_db.explain import intrinsics
from isa_db.explain.intrinsics import Availability, Intrinsic, base_mnemonic
from isa_db.explain.relations import misleading_spelling, relatives
from isa_db.inputs.languages import Language, Mention, MentionKind, language as language, mentions
from isa_db.store.queries.instructions import aliased, aliased_by_target, targets_with
from isa_db.targets import processors, resolve

_AMD_PREFIXES = ("llvm.amdgcn.", "__builtin_amdgcn_")


class NameInSource(NamedTuple):
    kind: MentionKind
    name: str
    lines: list[int]
    #: The catalogue's entry for an intrinsic or builtin, or the page's name for an instruction; None if there is none.
    intrinsic: Intrinsic | None
    mnemonic: str | None
    #: In the order asked; empty if the name is not known. An instruction may be there under an earlier or later name.
    targets: list[Availability]
    note: str = ""


class Survey(NamedTuple):
    language: Language
    findings: list[NameInSource]


def survey(text: str, targets: Sequence[str]) -> Survey | None:
    """None if the text is in none of these languages. Raises RequestError for an unknown target or too many names."""
    if not (found := language(text)):
        return None
    chosen = [resolve(target).processor for target in targets]
    named = mentions(text, found)
    return Survey(found, [(_call if it.kind in ("intrinsic", "builtin") else _instruction)(it, chosen) for it in named])


def _call(mention: Mention, targets: list[str]) -> NameInSource:
    intrinsic = intrinsics.find(mention.name)
    if intrinsic is None:
        note = "Not particular to AMD GPUs; `gfxlens compile` shows what it becomes."
        if mention.name.startswith(_AMD_PREFIXES):
            note = "No release of LLVM that was measured knows this name."
        return NameInSource(*mention, None, None, [], note)
    notes = []
    if intrinsic.kind == "retired":
        notes.append(intrinsics.retirement(intrinsic))
    if intrinsic.unprobed:
        notes.append(f"Not measured: {intrinsic.unprobed}.")
    elif not intrinsic.exact:
        notes.append(f"The overload .{intrinsic.overload} was not measured; these are the others.")
    answers = [intrinsics.availability(intrinsic, target) for target in targets]
    return NameInSource(*mention, intrinsic, None, answers, " ".join(notes))


def _spellings(mnemonic: str) -> dict[str, str]:
    """For each processor that takes this name, the name that it prints."""
    return aliased_by_target(mnemonic) | dict.fromkeys(targets_with(mnemonic), mnemonic)


def _instruction(mention: Mention, targets: list[str]) -> NameInSource:
    mnemonic = base_mnemonic(mention.name)
    spellings = _spellings(mnemonic)
    if not spellings:
        note = "A pattern, not one name." if "{{" in mnemonic else "No processor has an instruction of this name."
        return NameInSource(*mention, None, None, [], note)
    page = mnemonic if mnemonic in spellings.values() else next(iter(spellings.values()))
    generations = {processor.name: processor.generation for processor in processors()}
    for relative in relatives(page):
        if relative.kind in ("earlier", "later"):
            for target, name in _spellings(relative.mnemonic).items():
                if not relative.generations or generations[target] in relative.generations:
                    spellings.setdefault(target, name)
    on_targets = [
        Availability(target, "present", (spellings[target],)) if target in spellings else Availability(target, "absent")
        for target in targets
    ]
    printed = {name for answer in on_targets for name in answer.instructions} & set(aliased(mnemonic))
    note = " ".join(filter(None, (misleading_spelling(mnemonic, name) for name in sorted(printed))))
    return NameInSource(*mention, None, page, on_targets, note)
