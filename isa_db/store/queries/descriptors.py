"""The layouts of descriptors. tables/descriptors.py documents the columns."""

import functools
import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from isa_db.results import Severity
from isa_db.store.bits import Bits
from isa_db.store.database import query


class DescriptorWord(NamedTuple):
    """A part of a descriptor that has a name of its own, such as compute_pgm_rsrc1. In bytes."""

    name: str
    offset: int
    size: int


class NamedValue(NamedTuple):
    name: str
    meaning: str


class DescriptorField(NamedTuple):
    name: str
    word: DescriptorWord
    #: In the whole descriptor, read as one little-endian number.
    bits: Bits
    meaning: str
    values: Mapping[int, NamedValue]
    #: What sets it in assembly, if anything does. A count of registers is written as a count, and stored in blocks.
    directive: str
    default: int
    #: The user SGPRs that each unit of its value takes.
    sgprs: int
    #: If it counts registers in blocks, less one: the size of a block in wave64. Otherwise 0.
    block: int
    #: How its value is put into words, if not by its name or as a plain number.
    notation: str


class DescriptorRule(NamedTuple):
    """A diagnostic about the field of the first test, for when all the tests hold."""

    tests: tuple[tuple[str, str, int | str], ...]
    severity: Severity
    code: str
    message: str
    help: str
    #: The value that mends it.
    fix: int | None


class DescriptorKind(NamedTuple):
    name: str
    title: str
    #: In bytes.
    size: int
    #: The dword that one given alone is taken for.
    alone: int
    #: The kinds that take its place on later processors.
    later: list[str]
    #: The processors that have it, and those on which bits in no field are undescribed rather than reserved.
    targets: frozenset[str]
    partial: frozenset[str]


class DescriptorLayout:
    """One kind of descriptor on one processor. Bits that are in no field are reserved."""

    def __init__(self, kind: str, title: str, size: int, fields: Sequence[DescriptorField]) -> None:
        self.kind, self.title, self.size = kind, title, size
        #: By name, from the lowest bit up. Empty if the processor has no such descriptor.
        self.fields = {it.name: it for it in sorted(fields, key=lambda it: it.bits.masks[:1]) if it.bits.width}
        #: By the name of the directive. These include the settings that have no bits of their own.
        self.directives = {it.directive: it for it in fields if it.directive}

    def read(self, data: bytes | memoryview, name: str) -> int:
        """Raises KeyError if there is no such field on this processor."""
        return self.fields[name].bits.get(int.from_bytes(data, "little"))

    def unpack(self, data: bytes | memoryview) -> dict[str, int]:
        number = int.from_bytes(data, "little")
        return {name: field.bits.get(number) for name, field in self.fields.items()}

    def pack(self, values: Mapping[str, int], data: bytes | memoryview = b"") -> bytes:
        """`data`, or zeros, with these fields set. Raises ValueError for a value that does not fit."""
        number = int.from_bytes(data, "little")
        for name, value in values.items():
            bits = self.fields[name].bits
            if not 0 <= value <= bits.largest:
                raise ValueError(f"{name} takes 0 to {bits.largest}, not {value}")
            number = number & ~bits.mask | bits.put(value)
        return number.to_bytes(self.size, "little")


@functools.cache
def descriptor_kinds() -> dict[str, tuple[str, int]]:
    """Each kind's title and size in bytes, in the order of the spec."""
    rows = query("SELECT kind, title, size FROM descriptor ORDER BY position")
    return {kind: (title, size) for kind, title, size in rows}


@functools.cache
def descriptor_kind(name: str) -> DescriptorKind:
    sql = """SELECT title, size, alone, later, group_concat(processors, ' '), partial
             FROM descriptor JOIN descriptor_field USING (kind) WHERE kind = ?"""
    [(title, size, alone, later, targets, partial)] = query(sql, name)
    sets = frozenset(targets.split()), frozenset(partial.split())
    return DescriptorKind(name, title, size, alone, json.loads(later), *sets)


@functools.cache
def descriptor_rules(kind: str, target: str) -> list[DescriptorRule]:
    sql = """SELECT tests, severity, code, message, help, fix
             FROM descriptor_rule WHERE kind = ? AND instr(' ' || processors || ' ', ?) ORDER BY id"""
    rows = query(sql, kind, f" {target} ")
    return [DescriptorRule(tuple(map(tuple, json.loads(tests))), *rest) for tests, *rest in rows]


@functools.cache
def alike_targets(kind: str) -> list[list[str]]:
    """The processors that have a kind, in groups that share every field and rule."""
    sql = """SELECT processors FROM descriptor_field WHERE kind = ?1
             UNION SELECT processors FROM descriptor_rule WHERE kind = ?1
             UNION SELECT partial FROM descriptor WHERE kind = ?1"""
    sets = [processors.split() for (processors,) in query(sql, kind)]
    groups: dict[tuple[bool, ...], list[str]] = {}
    for target in sorted(descriptor_kind(kind).targets):
        groups.setdefault(tuple(target in it for it in sets), []).append(target)
    return list(groups.values())


@functools.cache
def descriptor_layout(kind: str, target: str) -> DescriptorLayout:
    """`kind` is one of `descriptor_kinds`, and `target` a processor's own name."""
    sql = """SELECT name, word, runs, meaning, named_values, directive, default_value, sgprs, block, notation
             FROM descriptor_field WHERE kind = ? AND instr(' ' || processors || ' ', ?) ORDER BY id"""
    fields = [
        DescriptorField(
            name,
            DescriptorWord(*json.loads(word)),
            Bits((2 << high) - (1 << low) for high, low in json.loads(runs)),
            meaning,
            {number: NamedValue(*words) for number, *words in json.loads(values)},
            *rest,
        )
        for name, word, runs, meaning, values, *rest in query(sql, kind, f" {target} ")
    ]
    return DescriptorLayout(kind, *descriptor_kinds()[kind], fields)


def directive_targets(kind: str, directive: str) -> list[str]:
    """The processors on which a directive sets something."""
    rows = query("SELECT processors FROM descriptor_field WHERE kind = ? AND directive = ?", kind, directive)
    return [name for (processors,) in rows for name in processors.split()]
