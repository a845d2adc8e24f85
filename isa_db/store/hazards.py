"""A hazard is a sequence of instructions that the hardware gets wrong. docs/spec-hazards.md explains the words."""

import re
from typing import Literal, NamedTuple

#: What must be true of the producer and the consumer, beside a register in common.
Relation = Literal[
    "", "same-opcode", "other-opcode", "same-registers", "other-registers", "same-hardware-register", "both-registers"
]  # fmt: skip
#: Which of an instruction's registers are meant, if no operand is named.
Selector = Literal[
    "reads", "writes", "sources", "results", "masks", "kept", "updates", "accumulator", "factors", "clobbers"
]
#: `sgpr` is every scalar register that has no name here.
RegisterGroup = Literal["vgpr", "agpr", "sgpr", "vcc", "vcc_lo", "vcc_hi", "exec", "m0"]

#: A test of a field, such as `OP_SEL.3=1`, `id=2|4` or `SOFFSET=0-127`.
FIELD_TEST = re.compile(r"(?P<field>\w+(?:\.\d+(?:-\d+)?)?)=(?P<values>\d+(?:-\d+)?(?:\|\d+(?:-\d+)?)*)")


class Event(NamedTuple):
    """One instruction of a hazard's sequence, or one that breaks the sequence."""

    role: Literal["producer", "then", "consumer", "until"]
    #: All must hold.
    tests: tuple[str, ...]
    #: Selectors or operands' names, and the groups that they are cut down to. Empty if any register will do.
    selectors: tuple[str, ...]
    groups: tuple[str, ...]
    #: A register stands for its aligned pair.
    in_pairs: bool
    #: If not 0, the distance counts anew from this instruction, and is this.
    within: int


class Hazard(NamedTuple):
    """As it is on one processor."""

    title: str
    source: str
    #: In the order of the code. An `until` belongs to the event before it.
    events: tuple[Event, ...]
    #: What must stand between, by the producer's class ("" for any). Empty if no distance is enough.
    distances: dict[str, int]
    relation: Relation
    #: The class whose instructions make up the distance, and a name for them. Empty for wait states.
    counted: str
    counted_name: str
    #: The consumer's field that lowers the distance to its own value.
    lowered_by: str
    #: What to put before the consumer: once, or with `repeats_fix` once for each instruction that is missing.
    fix: tuple[str, ...]
    repeats_fix: bool
    #: The only wave size that has it, or 0.
    wave: int
    #: LLVM avoids it, but a manual or working code shows that there is no need.
    is_precaution: bool
