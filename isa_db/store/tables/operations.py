"""Operations by mnemonic and generation, checked against the operands of every form."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from isa_db.store.bits import find_bits
from isa_db.store.opcodes import Row, read_forms
from isa_db.store.operation_spec import OperationSpec
from isa_db.store.operations import OperandDefinition, Operation, match_operands, split_dual
from isa_db.store.schema import Table
from isa_db.store.shapes import Item, read_shape

#: A form, and those of its operands that belong to one operation.
_Use = tuple[Row, Sequence[Item]]


class OperationRow(Table, name="operation", record=Operation):
    mnemonic: Mapped[str] = mapped_column(primary_key=True)
    generation: Mapped[str] = mapped_column(ForeignKey("generation.name"), primary_key=True)
    switches: Mapped[str] = mapped_column(primary_key=True)
    #: A `list` of operation_operand, which many operations share.
    operands: Mapped[int]


class OperationOperand(Table, name="operation_operand", record=OperandDefinition):
    list: Mapped[int] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)


class Switch(Table, name="switch"):
    name: Mapped[str] = mapped_column(primary_key=True)
    #: Fields of a layout, as store/bits.py reads them.
    bits: Mapped[str]


def rows(spec: Path) -> Iterator[Table]:
    conditions, formats, forms = read_forms(spec)
    operations = OperationSpec(spec, conditions, {name for row in forms for name in (row.mnemonic, row.partner)})
    yield from (Switch(name=name, bits=bits) for name, bits in operations.switches.items())
    switches = {
        key: {name for name, bits in operations.switches.items() if find_bits(bits, layout.named)}
        for key, layout in formats.layouts.items()
    }
    lists: dict[tuple[OperandDefinition, ...], int] = {}
    for (mnemonic, generation), uses in _by_operation(forms).items():
        if not operations.line_of(mnemonic):
            raise uses[0][0].line.error(f"{mnemonic} has no operation: add it to spec/operations/")
        available = {name for row, _ in uses for name in switches[row.format, generation]}
        for operation in operations.variants(mnemonic, generation, available):
            _check(operation, uses, operations)
            operands = lists.setdefault(operation.operands, len(lists))
            yield OperationRow(operation, generation=generation, operands=operands)
    for definitions, number in lists.items():
        yield from (OperationOperand(it, list=number, position=position) for position, it in enumerate(definitions))


def _by_operation(forms: list[Row]) -> dict[tuple[str, str], list[_Use]]:
    """For each mnemonic and generation, its forms with their operands."""
    operands_of = functools.cache(lambda shape: split_dual(read_shape(shape).operands))
    uses = defaultdict(list)
    for row in forms:
        for shape in row.shapes:
            for mnemonic, items in zip((row.mnemonic, row.partner), operands_of(shape), strict=False):
                uses[mnemonic, row.generation].append((row, items))
    return uses


def _check(operation: Operation, uses: list[_Use], operations: OperationSpec) -> None:
    for row, items in uses:
        try:
            for item, definition in zip(items, match_operands(operation, items), strict=True):
                if definition.access != "read" and "literal" in item.options:
                    raise ValueError(f"{definition.name} is written, but can be a literal")
        except ValueError as problem:
            line = operations.line_of(operation.mnemonic) or row.line
            raise line.error(f"{operation.mnemonic} does not fit {row.format} on {row.generation}: {problem}") from None
