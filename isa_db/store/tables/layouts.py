"""Each format on each generation (formats/): its fields, and the bits that operands and modifiers live in."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sqlalchemy import JSON, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from isa_db.store.bits import Bits
from isa_db.store.layouts import Layout, LayoutField
from isa_db.store.opcodes import read_forms
from isa_db.store.schema import Table


class _OfLayout(Table):
    __abstract__ = True
    __table_args__ = ({"sqlite_with_rowid": False},)

    generation: Mapped[str] = mapped_column(ForeignKey("generation.name"), primary_key=True, sort_order=-2)
    format: Mapped[str] = mapped_column(primary_key=True, sort_order=-1)


class LayoutRow(_OfLayout, name="layout"):
    """store/layouts.py documents the columns."""

    title: Mapped[str]
    suffix: Mapped[str]
    size: Mapped[int]
    literal: Mapped[int]
    literal_on_request: Mapped[bool]
    second_opcode_width: Mapped[int]
    #: select_mask, select_values, the opcode's masks and deciding. They can be wider than SQLite's integers.
    masks: Mapped[list[Any]] = mapped_column(JSON)


class FieldRow(_OfLayout, name="field", record=LayoutField):
    lsb: Mapped[int] = mapped_column(primary_key=True)


class SlotRow(_OfLayout, name="slot"):
    """A place for an operand or a modifier."""

    name: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[int]
    #: destination, source, address, immediate or modifier.
    role: Mapped[str]
    #: An operand's field holds the register number divided by this.
    scale: Mapped[int | None]
    #: A modifier's kind, and the options that hold for all its uses.
    kind: Mapped[str | None]
    options: Mapped[dict[str, str] | None] = mapped_column(JSON(none_as_null=True))


class SlotBits(_OfLayout, name="slot_bits"):
    """A run of bits that belongs to a slot: a field, or part of one."""

    slot: Mapped[str] = mapped_column(primary_key=True)
    #: Within one purpose, the lowest bits of the number come first.
    position: Mapped[int] = mapped_column(primary_key=True)
    #: `value`, or a companion such as `neg`.
    purpose: Mapped[str]
    field: Mapped[str]
    msb: Mapped[int]
    lsb: Mapped[int]


def rows(spec: Path) -> Iterator[Table]:
    _, formats, _ = read_forms(spec)
    for (format, generation), layout in formats.layouts.items():
        key = {"generation": generation, "format": format}
        yield LayoutRow(
            **key,
            title=layout.title,
            suffix=layout.suffix,
            size=layout.size,
            literal=layout.literal,
            literal_on_request=layout.literal_on_request,
            second_opcode_width=layout.second_opcode_width,
            masks=[layout.select_mask, layout.select_values, layout.opcode.masks, layout.deciding],
        )
        yield from (FieldRow(field, **key) for field in layout.fields)
        for position, (name, role, bits, companions, scale) in enumerate(layout.slots.values()):
            yield SlotRow(**key, name=name, position=position, role=role, scale=scale)
            yield from _runs(key | {"slot": name}, {"value": bits, **companions}, layout)
        for position, (name, kind, bits, options) in enumerate(layout.modifiers.values(), len(layout.slots)):
            yield SlotRow(**key, name=name, position=position, role="modifier", kind=kind, options=options or None)
            yield from _runs(key | {"slot": name}, {"value": bits}, layout)


def _runs(key: dict[str, str], by_purpose: dict[str, Bits], layout: Layout) -> Iterator[SlotBits]:
    runs = [(purpose, mask) for purpose, bits in by_purpose.items() for mask in bits.masks if mask]
    for position, (purpose, mask) in enumerate(runs):
        msb = mask.bit_length() - 1
        field = next((it.name for it in layout.fields if it.mask & mask), "LITERAL")
        yield SlotBits(**key, position=position, purpose=purpose, field=field, msb=msb, lsb=msb + 1 - mask.bit_count())
