"""`gfxlens port`."""

import argparse
import io
import json
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass, replace

from app.cli import options, reading
from app.cli.port_output import PortedFile
from app.cli.terminal import progress, write_lines
from app.exports import pasteable
from app.listing.answers import report_json
from app.permalinks import State, as_typed, permalink
from isa_db import Diagnostic, PortedInstruction, PortingReport, RequestError, port, settings_for
from isa_db.inputs.objects import choose_functions

_MOST_FINDINGS = 20


@dataclass(slots=True)
class _Ported:
    label: str
    report: PortingReport
    #: What the report is about, while that is a single listing.
    state: State | None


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
    options.add_program(parser)
    parser.add_argument("--to-wave", type=int, choices=(32, 64), help="the wave size to port to (default: the same)")
    parser.add_argument("--all", action="store_true", help="list every distinct instruction, not one of each kind")
    help = "write the program with the exact fixes and the needed waits; - prints it in place of the report"
    parser.add_argument("-o", "--output", metavar="FILE", help=help)
    options.add_output(parser, "the report's page")
    options.allow_intermixed(parser)


def run(arguments: argparse.Namespace) -> int:
    if not arguments.target:
        raise RequestError("missing-parameter", "name the GPU to port to with --target")
    targets = dict.fromkeys(settings.target for settings in settings_for(arguments.target, None, None))
    inputs = reading.inputs(arguments.inputs)
    if arguments.output and len(inputs) * len(targets) > 1:
        raise RequestError("bad-parameter", "-o takes one input and one target")
    output = PortedFile(inputs[0].name, arguments) if arguments.output else None
    found = [each for given in inputs for each in _port(given, list(targets), arguments, output)]
    if output:
        output.write()
        if arguments.output == "-":
            return int(output.marked > 0)
    if arguments.json:
        entries = [{"input": it.label, **report_json(it.report), "link": _link(it, arguments)} for it in found]
        print(json.dumps({"reports": entries}))
    else:
        for it in found:
            write_lines([*_lines(it, arguments.all), *filter(None, [_link(it, arguments)]), ""], sys.stdout)
        write_lines([PortingReport.scope], sys.stdout)
    return int(output.marked > 0 if output else not all(it.report.ports for it in found))


def _port(
    given: reading.Given, targets: list[str], arguments: argparse.Namespace, output: PortedFile | None
) -> list[_Ported]:
    """One report for each target, and for each target ID and wave size in the input."""
    found: dict[tuple[str, int | None, str], _Ported] = {}
    is_file = given.kind(arguments.format) == "code object"
    states = _functions if is_file else _paste
    total = sum(it.size for _, it in states(given, arguments)) if is_file and sys.stderr.isatty() else 0
    # The bar gives way to output on the terminal, and there is none until the end.
    with redirect_stdout(io.StringIO()), progress(total) as advance:
        for label, state in states(given, arguments):
            program = state.open(**options.for_program(arguments, given.name))
            if program.has_assumed_target:
                raise RequestError("missing-parameter", f"{label} does not say which GPU it is for; give --from")
            for target in targets:
                if (key := (label, state.wave, target)) in found:
                    found[key].state = None
                    found[key].report.add(program, state.name)
                else:
                    report = port(program, target, wave=arguments.to_wave, name=state.name, all_fixes=bool(output))
                    linked = replace(
                        state,
                        targets=(program.settings.target,),
                        targets_open=False,
                        to=target,
                        to_wave=arguments.to_wave,
                    )
                    if arguments.defsym and state.text:
                        linked = replace(linked, given=options.with_symbols(state.text, arguments))
                    found[key] = _Ported(label, report, linked)
                if output:
                    output.add(label, program, found[key].report)
            advance(state.size)
    if not any(any(it.report.counts.values()) for it in found.values()):
        lacking = f"function with {' or '.join(arguments.kernel)} in its name" if arguments.kernel else "instructions"
        raise RequestError("no-gpu-code", f"{given.name} has no {lacking}")
    return list(found.values())


def _paste(given: reading.Given, arguments: argparse.Namespace) -> Iterator[tuple[str, State]]:
    if arguments.kernel:
        raise RequestError("no-gpu-code", f"{given.name} is not a code object, so it has no kernels")
    if given.kind(arguments.format) == "raw":
        state = State(given.read())
    else:
        text = given.text("give --format raw if it is machine code")
        state = State(as_typed(text), format=arguments.format)
    state = replace(state, targets=(arguments.source,)) if arguments.source else replace(state, targets_open=True)
    yield given.name, replace(state, wave=arguments.wave, true16=arguments.true16)


def _functions(given: reading.Given, arguments: argparse.Namespace) -> Iterator[tuple[str, State]]:
    targets = [arguments.source] if arguments.source else []
    for found in choose_functions(given.code_objects, targets, arguments.kernel or []):
        label = f"{given.name} ({found.target_id})" if found.code_object.bundle_entry else given.name
        for it in found.functions:
            yield label, State(it, (found.target,), arguments.wave or it.wave, arguments.true16, name=it.name)


def _link(ported: _Ported, arguments: argparse.Namespace) -> str | None:
    if not arguments.link:
        return None
    if ported.state and (query := permalink(ported.state)):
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
    yield from _finding_lines(report.findings, everything)


def _finding_lines(findings: list[Diagnostic], everything: bool) -> Iterator[str]:
    if findings:
        yield from ("", f"{len(findings):,} new missing waits and hazards")
    for it in findings if everything else findings[:_MOST_FINDINGS]:
        where = f"line {it.line}" if it.line else f"{it.offset:#x}"
        yield f"    {where}{f' of {it.function}' if it.function else ''}: {it.message} [{it.code}]"
        fixes = it.expansion.fixes if it.expansion else it.fixes
        yield from (f"{'':>11}fix: {line.strip()}" for fix in fixes for line in fix.text.splitlines())
    if not everything and len(findings) > _MOST_FINDINGS:
        yield "    --all lists the rest"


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
