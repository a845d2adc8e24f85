"""Listings, the contents of files and porting reports as JSON values."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from app.listing.contents import TargetContents
from app.permalinks import LONGEST_NAME, State, input_pairs, option_pairs
from isa_db import Diagnostic, Function, Instruction, Invalid, PortedInstruction, PortingReport, Program, demangled


def listing_json(state: State, program: Program) -> dict[str, Any]:
    address = program.reading.base_address if program.reading and not program.breaks else None
    address = state.given.address if isinstance(state.given, Function) else address
    return {
        "target": program.settings.target,
        "name": state.name,
        "address": None if address is None else f"{address:#x}",
        "pcs": [program.fragments[position].offset for position in program.pcs],
        "rows": [_row(program, position) for position in range(len(program.fragments))],
        "diagnostics": _diagnostics(program.diagnostics_by_fragment.get(None, [])),
    }


def _row(program: Program, position: int) -> dict[str, Any]:
    row = program.fragments[position]
    entry = {
        "offset": row.offset,
        "line": row.line,
        "bytes": row.code.hex(),
        "text": None if isinstance(row, Invalid) else row.text,
        "annotated_text": row.annotated,
        "destination": row.destination if isinstance(row, Instruction) and position in program.branches else None,
        "diagnostics": _diagnostics(program.diagnostics_by_fragment.get(position, [])) or None,
    }
    return {key: value for key, value in entry.items() if value is not None}


def _diagnostics(diagnostics: Sequence[Diagnostic]) -> list[dict[str, Any]]:
    return [{"severity": it.severity, "code": it.code, "message": it.message, "line": it.line} for it in diagnostics]


def contents_json(builds: Sequence[TargetContents]) -> dict[str, Any]:
    return {
        "builds": [
            {
                "target_id": build.target_id,
                "target": build.target,
                "code_objects": build.code_objects,
                "left_out": build.matching - len(build.entries),
                "functions": [
                    {
                        "name": function.name[:LONGEST_NAME],
                        "demangled_name": demangled(function.name)[:LONGEST_NAME],
                        "kind": function.kind,
                        "size": function.size,
                        "wave": state.wave,
                        "parameters": dict(input_pairs(state) + option_pairs(state)),
                    }
                    for function, state in build.entries
                ],
            }
            for build in builds
        ]
    }


def report_json(report: PortingReport) -> dict[str, Any]:
    return {
        "source": {"target": report.source.target, "wave": report.source_wave},
        "destination": {"target": report.destination.target, "wave": report.wave},
        "ports": report.ports,
        "counts": report.counts,
        "scope": report.scope,
        "notes": report.notes,
        "findings": [_finding(it) for it in report.findings],
        "groups": [
            {
                "verdict": group.verdict,
                "cause": group.cause,
                "title": group.title,
                "count": group.total,
                "instructions": [_ported(it) for it in group.instructions],
            }
            for group in report.groups
        ],
    }


def _finding(finding: Diagnostic) -> dict[str, Any]:
    names = ("code", "message", "help", "function", "line", "offset", "cause_line", "cause_offset")
    return {name: getattr(finding, name) for name in names} | {"fixes": [asdict(it) for it in finding.fixes]}


def _ported(ported: PortedInstruction) -> dict[str, Any]:
    return {
        "text": ported.text,
        "count": ported.count,
        "bytes": ported.code.hex(),
        "ported_bytes": ported.ported.hex() or None,
        "message": ported.message,
        "help": ported.help,
        "fixes": [asdict(it) for it in ported.fixes],
        "places": [{"function": it.function, "offset": it.offset, "line": it.line} for it in ported.places],
    }
