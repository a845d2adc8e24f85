"""`gfxlens port`."""

import argparse
import io
import json
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass, replace

from app.cli import options, reading
from app.cli.terminal import progress, write_lines
from app.exports import pasteable
from app.listing.answers import report_json
from app.listing.contents import Piece, pieces_of, target_id
from app.listing.opening import open_listing
from app.listing.state import ListingState, Subject
from app.permalinks import as_typed
from isa_db import PortedInstruction, PortingReport, RequestError, port, settings_for
from isa_db.inputs.objects import is_code_object, objects_for


@dataclass(slots=True)
class _Ported:
    label: str
    report: PortingReport
    #: What the report is about, while that is a single listing.
    state: ListingState | None


def configure(parser: argparse.ArgumentParser) -> None:
    help = "assembly, machine code, or files of them or of code objects; - or nothing is standard input"
    parser.add_argument("inputs", nargs="*", metavar="INPUT", help=help)
    options.add_targets(parser)
    parser.add_argument("--from", dest="source", default="", metavar="NAME", help="the GPU that the code is for")
    parser.add_argument(
        "-k", "--kernel", action="append", metavar="TEXT", help="only this function, or those with this in the name"
    )
    parser.add_argument("--format", default="auto", help="assembly, raw, or the form of a paste (default: auto)")
    options.add_settings(parser)
    parser.add_argument("--to-wave", type=int, choices=(32, 64), help="the wave size to port to (default: the same)")
    parser.add_argument("--all", action="store_true", help="list every distinct instruction, not one of each kind")
    options.add_output(parser, "the report's page")
    parser.parse_args = parser.parse_intermixed_args  # type: ignore[method-assign]


def run(arguments: argparse.Namespace) -> int:
    if not arguments.target:
        raise RequestError("missing-parameter", "name the GPU to port to with --target")
    targets = dict.fromkeys(settings.target for settings in settings_for(arguments.target, None, None))
    found = [each for given in reading.inputs(arguments.inputs) for each in _port(given, list(targets), arguments)]
    if arguments.json:
        entries = [{"input": it.label, **report_json(it.report), "link": _link(it, arguments)} for it in found]
        print(json.dumps({"reports": entries}))
    else:
        for it in found:
            write_lines([*_lines(it, arguments.all), *filter(None, [_link(it, arguments)]), ""], sys.stdout)
        write_lines([PortingReport.scope], sys.stdout)
    return int(not all(it.report.ports for it in found))


def _port(given: reading.Given, targets: list[str], arguments: argparse.Namespace) -> list[_Ported]:
    """One report for each target, and for each target ID and wave size in the input."""
    found: dict[tuple[str, int | None, str], _Ported] = {}
    is_file = arguments.format == "auto" and is_code_object(given.read(24))
    states = _functions if is_file else _paste
    total = sum(len(it.subject.given) for _, it in states(given, arguments)) if is_file and sys.stderr.isatty() else 0
    # The bar gives way to output on the terminal, and there is none until the end.
    with redirect_stdout(io.StringIO()), progress(total) as advance:
        for label, state in states(given, arguments):
            opened = open_listing(state)
            if not opened.has_target:
                raise RequestError("missing-parameter", f"{label} does not say which GPU it is for; give --from")
            for target in targets:
                if (key := (label, state.wave, target)) in found:
                    found[key].state = None
                    found[key].report.add(opened.program, state.subject.name)
                else:
                    report = port(opened.program, target, wave=arguments.to_wave, name=state.subject.name)
                    found[key] = _Ported(label, report, replace(opened.state, to=target, to_wave=arguments.to_wave))
            advance(len(state.subject.given))
    if not any(any(it.report.counts.values()) for it in found.values()):
        lacking = f"function with {' or '.join(arguments.kernel)} in its name" if arguments.kernel else "instructions"
        raise RequestError("no-gpu-code", f"{given.name} has no {lacking}")
    return list(found.values())


def _paste(given: reading.Given, arguments: argparse.Namespace) -> Iterator[tuple[str, ListingState]]:
    if arguments.kernel:
        raise RequestError("no-gpu-code", f"{given.name} is not a code object, so it has no kernels")
    if given.kind(arguments.format) == "raw":
        subject, format = Subject(given.read()), "auto"
    else:
        text = given.text("give --format raw if it is machine code")
        subject, format = Subject(as_typed(text)), arguments.format
    yield given.name, ListingState(subject, arguments.source, arguments.wave, arguments.true16, format)


def _functions(given: reading.Given, arguments: argparse.Namespace) -> Iterator[tuple[str, ListingState]]:
    def every() -> Iterator[tuple[str, str, Piece]]:
        for processor, code_object in objects_for(given.code_objects(), [arguments.source] if arguments.source else []):
            label = given.name + (f" ({target_id(processor, code_object)})" if code_object.bundle_entry else "")
            yield from ((label, processor, piece) for piece in pieces_of(code_object))

    # A whole name wins over parts of others.
    whole = {piece.name for *_, piece in every() if piece.name in arguments.kernel} if arguments.kernel else set()
    parts = [text for text in arguments.kernel or [""] if text not in whole]
    for label, processor, piece in every():
        if piece.name in whole or any(text in piece.name for text in parts):
            subject = Subject(bytes(piece.code), piece.name, piece.address)
            yield label, ListingState(subject, processor, arguments.wave or piece.wave, arguments.true16)


def _link(ported: _Ported, arguments: argparse.Namespace) -> str | None:
    if not arguments.link:
        return None
    if ported.state and (query := ported.state.query()):
        return f"{arguments.server.rstrip('/')}/listing/port?{query}"
    cause = "the input is too long for a link" if ported.state else "a link holds one function; choose it with --kernel"
    write_lines([f"note: {ported.label}: {cause}"], sys.stderr)
    return None


def _lines(ported: _Ported, everything: bool) -> Iterator[str]:
    report, counts, words = ported.report, ported.report.counts, dict(ported.report.verdict_words)
    source, destination = report.source.target, report.destination.target
    yield f"{ported.label}: {source} wave{report.source_wave} to {destination} wave{report.wave}"
    for verdict in words:
        if (count := counts[verdict]) or verdict not in ("changed", "unread"):
            yield f"{count:>9,}  {words[verdict]}"
    yield from (f"note: {note}" for note in report.notes)
    for group in report.groups:
        yield from ("", f"{group.total:,} {words[group.verdict]}: {group.title} [{group.cause}]")
        if everything:
            for instruction in group.instructions:
                yield from _instruction_lines(instruction, instruction.count)
        elif group.verdict == "different":
            yield "    " + ", ".join(f"{found[0].mnemonic} ({count:,})" for count, found in group.by_mnemonic())
        else:
            for count, found in group.by_mnemonic():
                yield from _instruction_lines(found[0], count, len(found) - 1)


def _instruction_lines(instruction: PortedInstruction, count: int, others: int = 0) -> Iterator[str]:
    place = instruction.places[0]
    where = f"line {place.line}" if place.line else f"{place.offset:#x}"
    alike = f", and {others:,} with other operands" if others else ""
    yield f"{count:>9,}  {instruction.text or pasteable(instruction.code)}  ; {where}{alike}"
    details = [instruction.message, instruction.help, place.function and f"in {place.function}"]
    if instruction.ported:
        details.append(f"{pasteable(instruction.code)} -> {pasteable(instruction.ported)}")
    for fix in instruction.fixes:
        note = f"  ; {fix.note}" if fix.note not in instruction.help else ""
        details.append(f"{'fix' if fix.exact else 'try'}: {fix.text}{note}")
    yield from (f"{'':>11}{line}" for detail in details for line in detail.splitlines())
