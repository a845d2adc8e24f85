"""Operations and their operands."""

import functools

from isa_db.store.database import query
from isa_db.store.operations import OperandDefinition, Operation


@functools.cache
def operation_variants(mnemonic: str, generation: str) -> dict[frozenset[str], Operation]:
    """By the switches that are on, none first. Empty if the generation lacks the mnemonic."""
    sql = """SELECT switches, operands, reads, writes, flow, unit, memory, action, counters FROM operation
             WHERE mnemonic = ? AND generation = ? ORDER BY switches"""
    variants = {}
    for switches, operands, reads, writes, flow, unit, memory, action, counters in query(sql, mnemonic, generation):
        on, implicit = frozenset(switches.split()), (tuple(reads.split()), tuple(writes.split()))
        variants[on] = Operation(
            mnemonic, on, _operands(operands), *implicit, flow, unit, memory, action, tuple(counters.split())
        )
    return variants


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
