"""Prints the results of `encode` and `decode`: rows on standard output, and diagnostics on standard error."""

import argparse
import sys
from collections.abc import Iterator, Sequence

from app.cli.drawing import diagram, operand_lines
from app.cli.terminal import quoted, write_lines
from isa_db import Diagnostic, Instruction, Invalid, Location, Result, listing_row
from isa_db.inputs.source import plain

_LONGEST_QUOTE = 400


def has_errors(results: Sequence[Result]) -> bool:
    return any(it.severity == "error" for result in results for it in result.diagnostics)


def show(results: Sequence[Result], arguments: argparse.Namespace, name: str, text: str = "", base: int = 0) -> None:
    """`text` is what the results' line numbers count in, and `base` is added to their offsets."""
    asks_all = any(name.strip().lower() == "all" for name in arguments.target or ()) and len(results) > 1
    if arguments.json:
        from app.api.serialize import results_json

        sys.stdout.buffer.writelines(
            results_json(results, arguments.fields, asks_all, arguments.operands, arguments.lanes)
        )
        sys.stdout.buffer.write(b"\n")
        return
    single = all(len(result.instructions) <= 1 for result in results) and len(results) <= 4
    draws = single if arguments.diagram is None else arguments.diagram
    lines = plain(text).split("\n")
    for targets, result in _groups(results) if asks_all else [(result.target, result) for result in results]:
        write_lines(_rows(result, targets, draws, arguments, base), sys.stdout)
        sys.stdout.flush()
        for diagnostic in result.diagnostics:
            write_lines(diagnostic_lines(diagnostic, targets, name, lines, base), sys.stderr)
    if not any(result.instructions or result.diagnostics for result in results):
        write_lines([f"{name}: note: there are no instructions"], sys.stderr)
    if draws and single:
        write_lines(_differences([result for result in results if result.instructions]), sys.stdout)


def _groups(results: Sequence[Result]) -> list[tuple[str, Result]]:
    """Each distinct answer once, the cleanest first, with its targets in brief."""
    from isa_db import grouped
    from isa_db.targets import ranges

    return [(ranges(group.targets), group.result) for group in grouped(results)]


def _rows(result: Result, targets: str, draws: bool, arguments: argparse.Namespace, base: int) -> Iterator[str]:
    entries = [it for it in result.program.fragments if it.size]
    if entries:
        yield f"{targets}:"
    section = None
    for entry in entries:
        if entry.section != section:
            section = entry.section
            yield f"section {section or '.text'}:"
        rest = listing_row(
            entry.code,
            f"; error: {entry.error.message}" if isinstance(entry, Invalid) else entry.annotated or entry.text,
        )
        rest += f"  ; {entry.format}" if draws and entry.format else ""
        yield f"{base + entry.offset:08x}:{rest}{_origin(entry.location)}"
        if arguments.operands and isinstance(entry, Instruction):
            yield from operand_lines(entry)
        if (draws or arguments.operands) and "hwreg" in entry.text:
            from isa_db import register_access

            yield from (f"    {it}" for it in [register_access(entry, result.target)] if it)
        if draws and entry.fields:
            yield from diagram(entry.fields)
        if arguments.lanes and isinstance(entry, Instruction):
            from app.cli.lane_drawing import movement_lines

            yield from movement_lines(entry, result.program, with_grids=draws)


def _origin(location: Location | None) -> str:
    """For what comes from a macro or an included file: its own line, and then those of the calls."""
    if not location:
        return ""
    places = (f"{it.file}:{it.line}" if it.file else f"line {it.line}" for it in location.chain())
    return f"  ; {' from '.join(places)}"


def diagnostic_lines(diagnostic: Diagnostic, target: str, name: str, lines: Sequence[str], base: int) -> Iterator[str]:
    line, column = diagnostic.line, diagnostic.column
    fixes, at = diagnostic.fixes, None
    text, end = lines[line - 1] if line and line <= len(lines) else None, diagnostic.end_column
    if diagnostic.expansion:
        at, column, end, fixes = diagnostic.expansion
        line, text = at.line, at.text
    place = [
        (at and at.file) or name,
        line,
        column,
        None if diagnostic.offset is None else hex(base + diagnostic.offset),
    ]
    yield f"{':'.join(map(str, filter(None, place)))}: {diagnostic.severity}: {target}: {diagnostic.message}"
    if text is not None and column and len(text) <= _LONGEST_QUOTE:
        yield from (f"    {it}" for it in quoted(text, column, end or column))
    while at and (caller := at.caller):
        how = f"in {at.macro}, called" if at.macro else "included"
        yield f"  {how} at {caller.file or name}:{caller.line}: {caller.text.strip()[:_LONGEST_QUOTE]}"
        at = caller
    if diagnostic.help:
        yield f"  help: {diagnostic.help}"
    for fix in fixes:
        label = "fix" if fix.exact else "try"
        yield from (f"  {label}: {part.strip()}" for part in fix.text.split("\n"))
        if fix.note not in diagnostic.help:
            yield f"       {fix.note}"


def _differences(results: Sequence[Result]) -> Iterator[str]:
    if len(results) < 2:
        return
    from isa_db import differences

    if found := differences([result.instructions[0].fields for result in results]):
        yield f"What differs ({', '.join(result.target for result in results)}):"
        yield from (f"    {' '.join(filter(None, (it.name, it.part)))}: {it.summary}" for it in found)


def link(text: str, targets: Sequence[str], arguments: argparse.Namespace, format: str, wave: int | None) -> str:
    """The explorer's permalink, or why there is none."""
    from app.permalinks import State, permalink

    query = permalink(State(text, tuple(targets), wave, arguments.true16, format))
    return f"{arguments.server.rstrip('/')}/?{query}" if query else "note: the input is too long for a link"


def show_link(text: str, targets: Sequence[str], arguments: argparse.Namespace, format: str, wave: int | None) -> None:
    """Beside JSON it goes to standard error, so that standard output stays one document."""
    if arguments.link:
        write_lines([link(text, targets, arguments, format, wave)], sys.stderr if arguments.json else sys.stdout)
