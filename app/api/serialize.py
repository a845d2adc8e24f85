"""Results as JSON. app/api/schema.py declares the same shape for OpenAPI, and a test holds the two together."""

from collections.abc import Iterator, Sequence
from typing import Any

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
    Reading,
    Result,
    grouped,
)

_BATCH = 1000
#: One instruction's matrices may take 100 kB.
_BATCH_WITH_LANES = 20


def results_json(
    results: Sequence[Result],
    with_fields: bool = True,
    with_groups: bool = False,
    with_operands: bool = False,
    with_lanes: bool = False,
) -> Iterator[bytes]:
    """The answer in pieces, so that a long one never exists as one tree of dictionaries."""
    size = _BATCH_WITH_LANES if with_lanes else _BATCH
    yield b'{"results":['
    for position, result in enumerate(results):
        yield b'%s{"target":%s,"instructions":[' % (b"," if position else b"", orjson.dumps(result.target))
        for start in range(0, len(result.instructions), size):
            batch = result.instructions[start : start + size]
            entries = [_instruction(it, with_fields, with_operands) for it in batch]
            if with_lanes:
                from app.api.movement import movement_entries

                entries = [
                    entry | movement_entries(it, result.program) for entry, it in zip(entries, batch, strict=True)
                ]
            yield _items(entries, start)
        yield b'],"diagnostics":['
        for start in range(0, len(result.diagnostics), _BATCH):
            yield _items([diagnostic_json(d, with_fields) for d in result.diagnostics[start : start + _BATCH]], start)
        yield b"],%s" % orjson.dumps(_reading(result.reading))[1:] if result.reading else b"]}"
    yield b'],"groups":%s}' % orjson.dumps([_group(group) for group in grouped(results)]) if with_groups else b"]}"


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


def _items(batch: list[dict[str, Any]], start: int) -> bytes:
    return (b"," if start else b"") + orjson.dumps(batch)[1:-1]


def _instruction(instruction: Instruction | Data, with_fields: bool, with_operands: bool) -> dict[str, Any]:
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
    if with_fields:
        entry["fields"] = fields_json(instruction.fields)
    if with_operands and isinstance(instruction, Instruction):
        entry["operands"] = [_operand(operand) for operand in instruction.operands]
        entry["reads"], entry["writes"] = instruction.reads, instruction.writes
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
