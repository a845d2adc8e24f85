"""Where a program reads and writes one register."""

import re

from isa_db.analysis.steps import steps_of
from isa_db.codec.register_sets import RegisterSet, named_set, run
from isa_db.codec.subtarget import Subtarget
from isa_db.program.program import Program

_NUMBERED = re.compile(r"([a-z]+)\[?([0-9]{1,3})(?::([0-9]{1,3}))?\]?(?:\.[lh])?")


def register_uses(program: Program, name: str) -> tuple[list[int], list[int]]:
    """The fragments that read any part of a register or tuple such as `v[2:3]`, and those that write any."""
    subtarget = program.settings.subtarget
    if not (registers := _named(subtarget, name.lower())):
        return [], []
    steps = steps_of(program.fragments, subtarget)
    known = [(index, step) for index, step in enumerate(steps) if step.instruction and step.uses & registers]
    return [at for at, it in known if it.reads & registers], [at for at, it in known if it.writes & registers]


def _named(subtarget: Subtarget, name: str) -> RegisterSet:
    """Empty for a name that is no register of the subtarget."""
    if name in ("scc", "mode") or name in subtarget.registers.named:
        return named_set(subtarget, name)
    if not (parts := _NUMBERED.fullmatch(name)) or not (bank := subtarget.registers.banks.get(parts[1])):
        return 0
    first, last = int(parts[2]), int(parts[3] or parts[2])
    return run(bank.first_code + first, last - first + 1) if first <= last < bank.size else 0
