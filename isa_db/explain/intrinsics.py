"""Which instructions an intrinsic or builtin becomes, and on which processors."""

import functools
import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from isa_db.store.queries.intrinsics import (
    Kind,
    builtins_by_ir,
    intrinsic_kinds,
    measured_processors,
    names_becoming,
    stored_intrinsic,
)

Status = Literal["present", "with return", "without return", "no instruction", "absent", "not measured"]

_LONGEST_NAME = 300
# One part of an overload suffix. Before opaque pointers, `p1` was followed by the type pointed to.
_TYPE = re.compile(r"(p\d+)\w*|((?:v\d+)?(?:i|b?f|p)\d+|sl_\w+)")


@dataclass(frozen=True, slots=True)
class Lowering:
    """What one way of calling it becomes."""

    #: The suffix, without its leading dot; "" if the name takes none.
    overload: str
    #: For an atomic, whether the caller takes the old value: "used" (returning) or "unused". Otherwise "".
    result: str
    #: True if it was measured with 64 lanes, where it needs them, and not with the processor's default.
    wave64: bool
    #: Without _e32 or _e64, in order of first use. Empty if it costs nothing but moves.
    instructions: tuple[str, ...]
    processors: tuple[str, ...]


class Intrinsic(NamedTuple):
    #: In full, without an overload suffix.
    name: str
    kind: Kind
    #: The suffix that was asked for, or "".
    overload: str
    #: False if that suffix was not measured, so that `forms` holds the other overloads.
    exact: bool
    forms: tuple[Lowering, ...]
    #: The release of LLVM that was measured: for a retired name, the last that is known to have it.
    release: int
    #: Why it has no forms.
    unprobed: str | None
    #: What Clang turns a builtin into: an intrinsic, or an operation such as "atomicrmw fadd".
    ir: str | None
    #: What to write for a retired name, and whether today's LLVM does so by itself as it reads old IR.
    replacements: tuple[str, ...]
    rewritten: bool
    #: An intrinsic's declaration in LLVM IR, or a builtin's C prototype; "" for a retired name.
    signature: str


class Availability(NamedTuple):
    target: str
    status: Status
    #: What the name is on this target.
    instructions: tuple[str, ...] = ()
    #: The replacement that answered, where the last LLVM with a retired name does not know the processor.
    via: str | None = None


def base_mnemonic(instruction: str) -> str:
    """The name of the instruction's page."""
    return re.sub(r"(?:_e32|_e64|_dpp|_sdwa)+$", "", instruction)


@functools.cache
def names() -> dict[str, Kind]:
    """Every name, sorted."""
    return dict(_names().values())


def find(name: str) -> Intrinsic | None:
    """Takes a name with or without its `@` and overload suffix, in any letter case."""
    if len(name) > _LONGEST_NAME:
        return None
    base = name.strip().removeprefix("@").lower()
    types: list[str] = []
    while base not in _names():
        base, _, last = base.rpartition(".")
        if not (part := _TYPE.fullmatch(last)):
            return None
        types.insert(0, part[1] or part[2])
    whole = _load(_names()[base][0])
    if not types:
        return whole
    if whole.kind != "retired" and whole.forms and not whole.forms[0].overload:
        return None  # LLVM does not know a name with a suffix that it does not take
    chosen = [form for form in whole.forms if form.overload.split(".") == types]
    chosen = chosen or [form for form in whole.forms if _agree(form.overload.split("."), types)]
    return whole._replace(overload=".".join(types), exact=bool(chosen), forms=tuple(chosen) or whole.forms)


def availability(intrinsic: Intrinsic, target: str) -> Availability:
    """`target` is a processor's own name."""
    if target not in measured_processors()[intrinsic.release]:
        for name in intrinsic.replacements:
            if replacement := find(f"{name}.{intrinsic.overload}") or find(name):
                return availability(replacement, target)._replace(via=replacement.name)
        return Availability(target, "not measured")
    if intrinsic.unprobed:
        return Availability(target, "not measured")
    forms = [form for form in intrinsic.forms if target in form.processors]
    results = {form.result for form in forms if form.instructions}
    if not results:
        return Availability(target, "no instruction" if forms else "absent")
    status: Status = "with return" if "used" in results else "without return" if "unused" in results else "present"
    return Availability(target, status, tuple(dict.fromkeys(each for form in forms for each in form.instructions)))


def becoming(mnemonic: str) -> list[str]:
    """The intrinsics, then builtins, then retired names that become this instruction on some processor."""
    return names_becoming(base_mnemonic(mnemonic.lower()))


def builtins_of(intrinsic: Intrinsic) -> list[str]:
    """The builtins that Clang turns into this intrinsic."""
    return [name for name, ir in builtins_by_ir(intrinsic.name) if (found := find(ir)) and found.name == intrinsic.name]


def retirement(intrinsic: Intrinsic) -> str:
    """A sentence that says what to write in place of a retired name."""
    today = f"LLVM {max(measured_processors())}"
    effect = "rewrites it in IR that it reads" if intrinsic.rewritten else "compiles it to a call of a missing function"
    return f"{intrinsic.name} is retired, and {today} {effect}: use {' or '.join(intrinsic.replacements)}."


def _agree(measured: list[str], asked: list[str]) -> bool:
    """Whether two suffixes name one overload. Releases differ in the types that they repeat, append or leave out."""
    ours, theirs = list(dict.fromkeys(measured)), list(dict.fromkeys(asked))
    shared = min(len(ours), len(theirs))
    return ours[:shared] == theirs[:shared] or (shared == 1 and ours[-1] == theirs[-1] and ours[-1][0] == "p")


@functools.cache
def _names() -> dict[str, tuple[str, Kind]]:
    return {name.lower(): (name, kind) for name, kind in intrinsic_kinds()}


@functools.lru_cache(maxsize=1024)
def _processors(release: int, mask: int) -> tuple[str, ...]:
    return tuple(name for bit, name in enumerate(measured_processors()[release]) if mask >> bit & 1)


@functools.lru_cache(maxsize=512)
def _load(name: str) -> Intrinsic:
    kind, release, unprobed, ir, signature, rewritten, replacements, outcomes = stored_intrinsic(name)
    forms = tuple(
        Lowering(overload, result, wave64, tuple(instructions), _processors(release, mask))
        for overload, result, wave64, instructions, mask in outcomes
    )
    declared = (signature or "").replace("NAME", name)
    return Intrinsic(name, kind, "", True, forms, release, unprobed, ir, tuple(replacements), rewritten, declared)
