"""What differs between the encodings of one instruction on several targets."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from isa_db.results import Field, Role


class Placement(NamedTuple):
    """A field on one target, with the runs of a split field put together."""

    name: str
    #: (msb, lsb) of each run, highest first.
    runs: tuple[tuple[int, int], ...]
    value: int
    meaning: str

    @property
    def width(self) -> int:
        return sum(msb - lsb + 1 for msb, lsb in self.runs)

    @property
    def position(self) -> str:
        return ", ".join(bit_range(msb, lsb) for msb, lsb in self.runs)

    @property
    def number(self) -> str:
        return raw_value(self.value, self.width)


class Difference(NamedTuple):
    name: str
    #: The sub-field of a packed immediate that differs; empty for the field as a whole.
    part: str
    role: Role
    #: One for each encoding compared; None where it has no such field.
    placements: tuple[Placement | None, ...]
    #: Such as "13 → 12 bits".
    summary: str

    @property
    def names(self) -> list[str]:
        """What the whole field is called on any of the targets."""
        return [self.name] if self.part else list(dict.fromkeys(p.name for p in self.placements if p))


def bit_range(msb: int, lsb: int) -> str:
    return f"{msb}:{lsb}" if msb != lsb else str(lsb)


def raw_value(value: int, width: int) -> str:
    return f"0x{value:0{(width + 3) // 4}x}" if width > 3 else str(value)


def differences(encodings: Sequence[Sequence[Field]], *, alike_too: bool = False) -> list[Difference]:
    """The fields in use that are not alike in every encoding: the opcode first, then from the lowest bit up.

    With `alike_too`, the others stand among them, with no summary.
    """
    first_names = _first_names(encodings)
    runs: list[dict[str, list[Field]]] = [defaultdict(list) for _ in encodings]
    for by_name, fields in zip(runs, encodings, strict=True):
        for field in fields:
            by_name[first_names.get(field.name, field.name)].append(field)
    used = (field for fields in encodings for field in fields if field.role != "reserved")
    in_order = sorted(used, key=lambda field: (field.role != "opcode", field.lsb))
    found = []
    for name, role in {first_names.get(field.name, field.name): field.role for field in in_order}.items():
        placements = tuple(_placement(by_name[name]) for by_name in runs)
        if (differs := len(set(placements)) > 1) or alike_too:
            found.append(Difference(name, "", role, placements, _summary(placements, role) if differs else ""))
        parts = [[part for field in by_name[name] for part in field.parts] for by_name in runs]
        if all(parts):
            found += [inner._replace(name=name, part=inner.name) for inner in differences(parts, alike_too=alike_too)]
    return found


def _first_names(encodings: Sequence[Sequence[Field]]) -> dict[str, str]:
    """Maps a field's later name to its first: two names that never meet, and hold the same operand."""
    names = [{field.name for field in fields} for fields in encodings]
    holders: dict[tuple[Role, str], str] = {}
    renamed = {}
    for fields in encodings:
        for field in fields:
            if field.span and field.role != "modifier":
                first = holders.setdefault((field.role, field.meaning), field.name)
                if not any({first, field.name} <= together for together in names):
                    renamed[field.name] = first
    # Where several names claim one, there is no telling which is its successor.
    claims = Counter(renamed.values())
    return {later: first for later, first in renamed.items() if claims[first] == 1 and first not in renamed}


def _placement(runs: Sequence[Field]) -> Placement | None:
    if not runs:
        return None
    highest_first = sorted(runs, key=lambda run: -run.lsb)
    value = 0
    for run in highest_first:
        value = value << (run.msb - run.lsb + 1) | run.value
    return Placement(runs[0].name, tuple((run.msb, run.lsb) for run in highest_first), value, runs[0].meaning)


def _summary(placements: Sequence[Placement | None], role: Role) -> str:
    present = [placement for placement in placements if placement]
    where = f"{'bit' if present[0].width == 1 else 'bits'} {present[0].position}"
    changes = []
    if placements[0] is None:
        changes.append(f"new at {where}")
    elif None in placements:
        changes.append(f"gone from {where}")
    if len({p.name for p in present}) > 1:
        changes.append(f"renamed {_steps(p.name for p in present)}")
    resized = len({p.width for p in present}) > 1
    if resized:
        changes.append(f"{_steps(str(p.width) for p in present)} bits")
    # A field that only grows or shrinks at one end has not moved.
    if len({p.runs[-1][1] for p in present}) > 1 and len({p.runs[0][0] for p in present}) > 1:
        changes.append(f"moved {_steps(p.position for p in present)}")
    elif not resized and len({p.runs for p in present}) > 1:
        changes.append(f"split {_steps(p.position for p in present)}")
    reread = len({p.meaning for p in present}) > 1
    # -1 in a narrower field is another number, but that is the width's doing.
    if len({p.value for p in present}) > 1 and (reread or not resized):
        renumbered = f'"{present[0].meaning}" ' if present[0].meaning and not reread and role != "opcode" else ""
        changes.append(renumbered + _steps(p.number for p in present))
    if reread:
        changes.append(f"means {_steps(p.meaning or 'nothing' for p in present)}")
    return "; ".join(changes)


def _steps(values: Iterable[str]) -> str:
    return " → ".join(dict.fromkeys(values))
