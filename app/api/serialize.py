"""Results as JSON. app/api/schema.py declares the same shape for OpenAPI, and a test holds the two together."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

import orjson

from isa_db import (
    Data,
    Diagnostic,
    Expansion,
    Field,
    Group,
    Instruction,
    Location,
    OperandValue,
    Program,
    Reading,
    Result,
    grouped,
)

_BATCH = 1000
#: One instruction's matrices may take 100 kB.
_BATCH_WITH_LANES = 20

T = TypeVar("T")


def results_json(
    results: Sequence[Result],
    with_fields: bool = True,
    with_groups: bool = False,
    with_operands: bool = False,
    with_lanes: bool = False,
) -> Iterable[bytes]:
    """A long answer comes in pieces, so that it never exists as one tree of dictionaries."""
    writer = _Writer(with_fields, with_operands, with_lanes)
    ending = {"groups": [_group(group) for group in grouped(results)]} if with_groups else {}
    if sum([len(it.instructions) + len(it.diagnostics) for it in results]) <= writer.batch:
        return [orjson.dumps({"results": list(map(writer.whole, results)), **ending})]
    return writer.pieces(results, ending)


def result_json(
    result: Result, opening: dict[str, Any], with_fields: bool, with_operands: bool, with_lanes: bool
) -> Iterator[bytes]:
    """One item of `results`, which starts with the entries of `opening`."""
    return _Writer(with_fields, with_operands, with_lanes).pieces_of_one(result, opening)


class _Writer:
    def __init__(self, with_fields: bool, with_operands: bool, with_lanes: bool) -> None:
        self._with_fields, self._with_operands, self._with_lanes = with_fields, with_operands, with_lanes
        self.batch = _BATCH_WITH_LANES if with_lanes else _BATCH
        #: The fields of the instructions in the present batch. Equivalent processors have the same.
        self._fields: dict[object, list[dict[str, Any]]] = {}

    def whole(self, result: Result) -> dict[str, Any]:
        instructions, diagnostics = [], []
        for instruction in result.instructions:
            instructions.append(self._instruction(instruction, result.program))
        for diagnostic in result.diagnostics:
            diagnostics.append(diagnostic_json(diagnostic, self._with_fields))
        entry = {"target": result.target, "instructions": instructions, "diagnostics": diagnostics}
        return entry | _reading(result.reading) if result.reading else entry

    def pieces(self, results: Sequence[Result], ending: dict[str, Any]) -> Iterator[bytes]:
        yield b'{"results":['
        for position, result in enumerate(results):
            if position:
                yield b","
            yield from self.pieces_of_one(result, {})
        yield _closing(ending)

    def pieces_of_one(self, result: Result, opening: dict[str, Any]) -> Iterator[bytes]:
        yield orjson.dumps({**opening, "target": result.target})[:-1] + b',"instructions":['
        yield from self._items(result.instructions, partial(self._instruction, program=result.program))
        yield b'],"diagnostics":['
        yield from self._items(result.diagnostics, partial(diagnostic_json, with_fields=self._with_fields))
        yield _closing(_reading(result.reading) if result.reading else {})

    def _items(self, items: Sequence[T], entry_of: Callable[[T], dict[str, Any]]) -> Iterator[bytes]:
        for start in range(0, len(items), self.batch):
            self._fields.clear()
            yield (b"," if start else b"") + orjson.dumps(list(map(entry_of, items[start : start + self.batch])))[1:-1]

    def _instruction(self, instruction: Instruction | Data, program: Program) -> dict[str, Any]:
        entry: dict[str, Any] = {
            "offset": instruction.offset,
            "text": instruction.text,
            "bytes": instruction.code.hex(),
            "format": instruction.format,
        }
        if instruction.line is not None:
            entry["line"] = instruction.line
        if instruction.section:
            entry["section"] = instruction.section
        if instruction.location:
            entry["expansion"] = _chain(instruction.location)
        if instruction.annotated:
            entry["annotated_text"] = instruction.annotated
        if instruction.canonical:
            entry["canonical_bytes"] = instruction.canonical.hex()
        if self._with_fields:
            key = (
                (instruction.form, instruction.word, instruction.text)
                if isinstance(instruction, Instruction)
                else instruction.code
            )
            entry["fields"] = self._fields.get(key) or self._fields.setdefault(key, fields_json(instruction.fields))
        if self._with_operands and isinstance(instruction, Instruction):
            entry["operands"] = [_operand(operand) for operand in instruction.operands]
            entry["reads"], entry["writes"] = instruction.reads, instruction.writes
        if self._with_lanes:
            from app.api.movement import movement_entries

            entry |= movement_entries(instruction, program)
        return entry


def _closing(entries: dict[str, Any]) -> bytes:
    """Ends a list, and then, after these further entries, the object that holds it."""
    return b"]," + orjson.dumps(entries)[1:] if entries else b"]}"


def _reading(reading: Reading) -> dict[str, Any]:
    entry: dict[str, Any] = {"input_format": reading.form, "byte_order": reading.byte_order}
    if reading.base_address is not None:
        entry["base_address"] = hex(reading.base_address)  # JavaScript's numbers have too few bits
    if reading.pcs:
        entry["pc_offsets"] = reading.pcs
    return entry


def _group(group: Group) -> dict[str, Any]:
    entry = {"targets": group.targets, "rank": group.rank, "errors": group.errors, "warnings": group.warnings}
    if reading := group.result.reading:
        entry |= {"undecoded_bytes": reading.undecoded, "doubtful_bytes": reading.doubtful}
    return entry


def _chain(location: Location) -> list[dict[str, Any]]:
    entries = ({"file": it.file, "line": it.line, "macro": it.macro, "text": it.text} for it in location.chain())
    return [{key: value for key, value in entry.items() if value is not None} for entry in entries]


def _expansion(expansion: Expansion) -> list[dict[str, Any]]:
    chain = _chain(expansion.location)
    chain[0] |= {"column": expansion.column, "end_column": expansion.end_column, "fixes": expansion.fixes}
    return chain


def _operand(operand: OperandValue) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": operand.name, "text": operand.text, "access": operand.access, "type": operand.type}
    if operand.file:
        entry["file"], entry["first"], entry["count"] = operand.file, operand.first, operand.count
    elif operand.value is not None:
        entry["value"] = operand.value
    if operand.half:
        entry["half"] = operand.half
    if operand.partial:
        entry["partial"] = True
    if operand.indexed:
        entry["indexed"] = True
    return entry


def fields_json(fields: Sequence[Field]) -> list[dict[str, Any]]:
    entries = []
    for name, msb, lsb, value, meaning, role, span, parts, stray in fields:
        entry: dict[str, Any] = {"name": name, "msb": msb, "lsb": lsb, "value": value, "meaning": meaning, "role": role}
        if span:
            entry["span"] = span
        if parts:
            entry["parts"] = fields_json(parts)
        if stray:
            entry["stray"] = True
        entries.append(entry)
    return entries


def diagnostic_json(diagnostic: Diagnostic, with_fields: bool) -> dict[str, Any]:
    entry = {
        "line": diagnostic.line,
        "column": diagnostic.column,
        "end_column": diagnostic.end_column,
        "offset": diagnostic.offset,
        "function": diagnostic.function,
        "cause_line": diagnostic.cause_line,
        "cause_offset": diagnostic.cause_offset,
        "severity": diagnostic.severity,
        "code": diagnostic.code,
        "message": diagnostic.message,
        "help": diagnostic.help,
        "fixes": diagnostic.fixes,
        "expansion": diagnostic.expansion and _expansion(diagnostic.expansion),
        "bytes": None if diagnostic.data is None else diagnostic.data.hex(),
        "canonical_bytes": None if diagnostic.canonical is None else diagnostic.canonical.hex(),
        "format": diagnostic.format,
        "fields": fields_json(diagnostic.fields) if with_fields and diagnostic.fields else None,
    }
    return {key: value for key, value in entry.items() if value is not None}
