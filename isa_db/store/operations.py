"""An operation is what an instruction does, apart from its encodings. docs/spec-operations.md explains the words."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from isa_db.store.shapes import Item

Access = Literal["read", "write", "read-write"]
Flow = Literal[
    "next", "branch", "conditional-branch", "call", "indirect-jump", "conditional-indirect-jump", "return", "end",
    "trap",
]  # fmt: skip
Unit = Literal[
    "salu", "valu", "transcendental", "matrix", "smem", "vmem", "lds", "gds", "export", "message", "branch", "control"
]  # fmt: skip
Memory = Literal["buffer", "image", "flat", "global", "scratch", "tensor"]
Action = Literal["load", "store", "atomic", "sample", "bvh", "cache", "prefetch"]
Counter = Literal[
    "vmcnt", "vscnt", "lgkmcnt", "expcnt", "loadcnt", "storecnt", "samplecnt", "bvhcnt", "dscnt", "kmcnt", "asynccnt",
    "tensorcnt", "xcnt",
]  # fmt: skip
#: `vcc` and `exec` are as wide as the wave.
ImplicitRegister = Literal["vcc", "exec", "exec_lo", "exec_hi", "scc", "m0", "flat_scratch", "mode"]


class OperandDefinition(NamedTuple):
    name: str
    access: Access
    type: str
    #: The type's width; 0 if the form decides it.
    bits: int
    #: A write may leave some of the old value: a half, a byte, some lanes, or all of it on a condition.
    partial: bool
    #: The half of its VGPR that it always writes.
    half: Literal["low", "high"] | None
    #: M0 is added to the register's number.
    indexed: bool
    #: Some encodings lack it.
    optional: bool
    #: The slots that can hold it.
    slots: tuple[str, ...]
    meaning: str


class Operation(NamedTuple):
    """A mnemonic on one generation, with some switches on."""

    mnemonic: str
    #: The modifiers that change what it does, such as `gds`, or `returns` for an atomic.
    switches: frozenset[str]
    operands: tuple[OperandDefinition, ...]
    #: The registers that no operand names.
    reads: tuple[ImplicitRegister, ...]
    writes: tuple[ImplicitRegister, ...]
    flow: Flow
    unit: Unit
    memory: Memory | None
    action: Action | None
    #: The wait counters that count it until it is done.
    counters: tuple[Counter, ...]


def split_dual(items: Sequence[Item]) -> list[Sequence[Item]]:
    """A form's operands, for each of its one or two operations."""
    joint = next((at for at, item in enumerate(items) if item.kind == "second"), None)
    return [items] if joint is None else [items[:joint], items[joint + 1 :]]


def match_operands(operation: Operation, items: Sequence[Item]) -> list[OperandDefinition]:
    """The definition of each operand of a form. Raises ValueError if the two lists do not fit."""
    matched: list[OperandDefinition] = []
    slots = [item.kind if item.name == "-" else item.name for item in items]  # one without bits goes by its kind
    for definition in operation.operands:
        if len(matched) < len(slots) and slots[len(matched)] in definition.slots:
            matched.append(definition)
        elif not definition.optional:
            raise ValueError(f"{definition.name} is not among {' '.join(slots) or 'no operands'}")
    if len(matched) < len(slots):
        raise ValueError(f"no operand is in {slots[len(matched)]}")
    return matched
