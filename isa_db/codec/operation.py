"""Binds an operation to a form, which gives an instruction's operands and the registers that it reads and writes."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping
from operator import or_
from typing import TYPE_CHECKING, NamedTuple

from isa_db.codec.cache import LARGE_ENTRY, Memo
from isa_db.codec.forms import Form
from isa_db.codec.operand_values import OperandValue, deciding_bits, operand_values
from isa_db.codec.operands.base import Element, Operand
from isa_db.codec.register_sets import MODE, RegisterSet, named_set, names_of
from isa_db.results import Role
from isa_db.store.bits import find_bits
from isa_db.store.operations import OperandDefinition, Operation, match_operands, split_dual
from isa_db.store.queries.operations import operation_variants, switch_bits
from isa_db.store.shapes import Item

if TYPE_CHECKING:
    from isa_db.codec.subtarget import Subtarget


class Effects(NamedTuple):
    """The registers that an instruction touches, implicit ones included."""

    reads: RegisterSet
    writes: RegisterSet
    #: Those of `writes` that may keep some of their old value, besides what EXEC keeps.
    partial: RegisterSet


#: An operand's values, after the three sets of their effects.
_Accesses = tuple[RegisterSet, RegisterSet, RegisterSet, list[OperandValue]]
#: An operand with its definition, and the definitions that single entries of an address list have.
_Defined = tuple[Operand, OperandDefinition, tuple[OperandDefinition, ...]]


class BoundOperation:
    """A form's operation, or both of a dual form's, under one setting of the switches."""

    def __init__(self, form: Form, operations: list[Operation]) -> None:
        subtarget = self._subtarget = form.subtarget
        self.operations = operations
        #: In the order of the text. In a dual instruction their names end in x and y.
        self.definitions: dict[Operand, OperandDefinition] = {}
        self._defined: list[_Defined] = []
        reads = [name for operation in operations for name in operation.reads]
        operands = (operand for operand in form.syntax.operands if operand.kind != "second")
        halves = split_dual([Item(it.name, it.kind, it.options) for it in form.syntax.operands])
        for operation, items, suffix in zip(operations, halves, "xy" if form.partner else [""], strict=True):
            matched = match_operands(operation, items)
            absent = tuple(definition for definition in operation.operands if definition not in matched)
            reads += ["vcc" for it in absent if it.type == "mask"]  # v_dual_cndmask_b32 in VOPD
            for definition, operand in zip(matched, operands, strict=False):
                self.definitions[operand] = definition._replace(name=definition.name + suffix)
                entries = tuple(it for it in absent if it.name[:-1] == definition.name)
                self._defined.append((operand, self.definitions[operand], entries))
        self.implicit_reads = _union(named_set(subtarget, name) for name in reads)
        self.implicit_writes = _union(named_set(subtarget, name) for it in operations for name in it.writes)

    @functools.cached_property
    def roles(self) -> dict[Element, Role]:
        return {operand: _role(operand, definition) for operand, definition in self.definitions.items()}

    @functools.cached_property
    def _memos(self) -> list[tuple[int, Memo[int, _Accesses]]]:
        return [self._subtarget.cache.memo(_shared_accesses, LARGE_ENTRY)[defined] for defined in self._defined]

    @functools.cached_property
    def _implicit_names(self) -> tuple[list[str], list[str]]:
        # Nearly all float arithmetic reads MODE, which would only be noise in a list for people.
        return names_of(self._subtarget, self.implicit_reads & ~MODE), names_of(self._subtarget, self.implicit_writes)

    def _accesses_in(self, word: int, echoes: Mapping[Element, str]) -> list[_Accesses]:
        if echoes:
            return [_accesses(defined, word, echoes.get(defined[0], "")) for defined in self._defined]
        return [memo[word & mask] for mask, memo in self._memos]

    def operands(self, word: int, echoes: Mapping[Element, str]) -> list[OperandValue]:
        return [value for *_, values in self._accesses_in(word, echoes) for value in values]

    def effects(self, word: int, echoes: Mapping[Element, str]) -> Effects:
        reads, writes, partial = self.implicit_reads, self.implicit_writes, 0
        for read, written, kept, _ in self._accesses_in(word, echoes):
            reads |= read
            writes |= written
            partial |= kept
        return Effects(reads, writes, partial)

    def names_read(self, operands: list[OperandValue]) -> list[str]:
        """With any VGPR into which the operation merges a half, since the result holds the other half."""
        merged = [it.name for it in self.definitions.values() if it.half]
        named = [it.register_name for it in operands if it.registers and (it.access != "write" or it.name in merged)]
        return list(dict.fromkeys(named + self._implicit_names[0]))

    def names_written(self, operands: list[OperandValue]) -> list[str]:
        named = [it.register_name for it in operands if it.registers and it.access != "read"]
        return list(dict.fromkeys(named + self._implicit_names[1]))


def operation_of(form: Form, word: int) -> BoundOperation:
    switches, bound = form.subtarget.cache.memo(_variants, LARGE_ENTRY)[form]
    return bound[word & switches]


def switch_masks(form: Form) -> dict[str, int]:
    """The bits of each switch that changes the form's operation."""
    names = {name for on in operation_variants(form.mnemonic, form.subtarget.generation) for name in on}
    return {name: bits.mask for name in sorted(names) if (bits := find_bits(switch_bits()[name], form.layout.named))}


def _variants(subtarget: Subtarget, form: Form) -> tuple[int, Memo[int, BoundOperation]]:
    """The bits of the switches that matter to a form, and its operation by those bits."""
    variants = [operation_variants(name, subtarget.generation) for name in (form.mnemonic, form.partner) if name]
    masks = switch_masks(form)

    def bind(word: int) -> BoundOperation:
        on = frozenset(name for name, mask in masks.items() if word & mask)
        return BoundOperation(form, [operations[on] for operations in variants])

    return _union(masks.values()), Memo(subtarget.cache, bind, 3 * LARGE_ENTRY)


def _shared_accesses(subtarget: Subtarget, defined: _Defined) -> tuple[int, Memo[int, _Accesses]]:
    """Forms that have an operand and its definition in common share what is known of its values."""
    return deciding_bits(*defined[:2]), Memo(subtarget.cache, functools.partial(_accesses, defined), LARGE_ENTRY)


def _accesses(defined: _Defined, word: int, echo: str = "") -> _Accesses:
    operand, definition, entries = defined
    values = operand_values(operand, definition, word, echo)
    for entry in entries:
        values = [it._replace(access=entry.access, type=entry.type) if it.name == entry.name else it for it in values]
    return (
        _union(it.registers for it in values if it.access != "write"),
        _union(it.registers for it in values if it.access != "read"),
        _union(it.registers for it in values if it.partial),
        values,
    )


def _role(operand: Operand, definition: OperandDefinition) -> Role:
    """A slot's own role is only what it usually holds: stores keep their data where loads keep their result."""
    if operand.role not in ("source", "destination"):
        return operand.role
    if operand.name == "VDST" and definition.type == "address":
        return "address"
    return "source" if definition.access == "read" else "destination"


def _union(sets: Iterable[int]) -> int:
    return functools.reduce(or_, sets, 0)
