"""Operations and their operands."""

import functools
from typing import Any

from isa_db.store.database import query
from isa_db.store.operations import OperandDefinition, Operation


@functools.cache
def operation_variants(mnemonic: str, generation: str) -> dict[frozenset[str], Operation]:
    """By the switches that are on, none first. Empty if the generation lacks the mnemonic."""
    sql = """SELECT switches, operands, reads, writes, flow, unit, memory, action, counters FROM operation
             WHERE mnemonic = ? AND generation = ? ORDER BY switches"""
    variants = {}
    for switches, operands, reads, writes, flow, unit, memory, action, counters in query(sql, mnemonic, generation):
        on = _switches(switches)
        variants[on] = Operation(
            mnemonic, on, _operands(operands), *_effects(reads, writes, flow, unit, memory, action, counters)
        )
    return variants


# Thousands of operations are kept, so they share what is equal.
@functools.cache
def _switches(names: str) -> frozenset[str]:
    return frozenset(names.split())


@functools.cache
def _effects(
    reads: str, writes: str, flow: str, unit: str, memory: str | None, action: str | None, counters: str
) -> tuple[Any, ...]:
    return tuple(reads.split()), tuple(writes.split()), flow, unit, memory, action, tuple(counters.split())


@functools.cache
def _operands(number: int) -> tuple[OperandDefinition, ...]:
    sql = """SELECT name, access, type, bits, partial, half, "indexed", optional, slots, meaning
             FROM operation_operand WHERE list = ? ORDER BY position"""
    return tuple(
        OperandDefinition(
            name, access, kind, bits, bool(partial), half, bool(indexed), bool(optional), tuple(slots.split()), meaning
        )
        for name, access, kind, bits, partial, half, indexed, optional, slots, meaning in query(sql, number)
    )


@functools.cache
def switch_bits() -> dict[str, str]:
    """The fields of each switch, as store/bits.py reads them."""
    return dict(query("SELECT name, bits FROM switch"))
