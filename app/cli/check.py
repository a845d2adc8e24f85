"""`gfxlens check`."""

import argparse
import io
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import redirect_stdout

from app.cli import answers, options, reading
from app.cli.terminal import progress, waiting, write_lines
from isa_db import Budget, CheckedFunction, CheckResult, RequestError, check, settings_for
from isa_db.inputs.objects import Selection, choose_functions

#: With more functions than this, their resources and the notes on them are shown only with --all.
_MOST_LISTED = 20


def configure(parser: argparse.ArgumentParser) -> None:
    help = "assembly, machine code, or files of them or of code objects; - or nothing is standard input"
    parser.add_argument("inputs", nargs="*", metavar="INPUT", help=help)
    options.add_targets(parser)
    help = "in a code object, only this function, or those with this in the name"
    parser.add_argument("-k", "--kernel", action="append", default=[], metavar="TEXT", help=help)
    parser.add_argument("--format", default="auto", help="assembly, raw, or the form of a paste (default: auto)")
    options.add_settings(parser)
    options.add_program(parser)
    parser.add_argument("--all", action="store_true", help="list every function's resources and notes, however many")
    parser.add_argument("--live", action="store_true", help="count the registers that are live at each instruction")
    parser.add_argument("--json", action="store_true", help="print JSON")
    options.allow_intermixed(parser)


def run(arguments: argparse.Namespace) -> int:
    names, results = [], []
    for given in reading.inputs(arguments.inputs):
        found = _check(given, arguments)
        if not any(it.functions or not it.passes for it in found):
            lacking = (
                f"function with {' or '.join(arguments.kernel)} in its name" if arguments.kernel else "instructions"
            )
            raise RequestError("no-gpu-code", f"{given.name} has no {lacking}")
        names += [given.name] * len(found)
        results += found
        for result in () if arguments.json else found:
            write_lines(_lines(result, given.name, arguments.all), sys.stdout)
    if arguments.json:
        from app.api.check_json import checks_json

        sys.stdout.buffer.writelines([*checks_json(results, names), b"\n"])
    else:
        write_lines([CheckResult.scope], sys.stdout)
    return int(not all(it.passes for it in results))


def _check(given: reading.Given, arguments: argparse.Namespace) -> list[CheckResult]:
    settings = {"wave": arguments.wave, "true16": arguments.true16, "live": arguments.live}
    if (kind := given.kind(arguments.format)) == "code object":
        targets = [it.target for it in settings_for(arguments.target, None, None)] if arguments.target else []
        size = os.path.getsize(given.name) if given.held is None else len(given.held)
        chosen = choose_functions(given.code_objects, targets, arguments.kernel)
        # The bar gives way to output on the terminal, and there is none until the end. A user's own file has no limit.
        with redirect_stdout(io.StringIO()), progress(size) as advance:
            return check(_in_turn(chosen, advance), budget=Budget(sys.maxsize), **settings)
    if arguments.kernel:
        raise RequestError("no-gpu-code", f"{given.name} is not a code object, so it has no kernels")
    with waiting(f"checking {given.name}"):
        if kind == "raw":
            results = check(given.read(), arguments.target, format="bytes", **settings)
        else:
            text, program = (
                given.text("give --format raw if it is machine code"),
                options.for_program(arguments, given.name),
            )
            results = check(text, arguments.target, format=arguments.format, **settings, **program)
    if any(it.program and it.program.has_assumed_target for it in results):
        raise RequestError("missing-parameter", f"{given.name} does not say which GPU it is for; give --target")
    return results


def _in_turn(chosen: Iterable[Selection], advance: Callable[[int], object]) -> Iterator[Selection]:
    for selection in chosen:
        yield selection
        advance(len(selection.code_object.data))


def _lines(result: CheckResult, name: str, everything: bool) -> Iterator[str]:
    target, is_brief = result.target_id or result.target, len(result.functions) > _MOST_LISTED and not everything
    source = result.program.lines if result.program else []
    for it in result.diagnostics:
        if not (is_brief and it.code == "not-followed"):
            place = f"{name}:{it.function}" if it.function and not it.line else name
            yield from answers.diagnostic_lines(it, target, place, source, 0)
    for function in () if is_brief else result.functions:
        yield from _function_lines(function, target)
    counts = Counter(it.code for it in result.findings)
    counts["error"] = sum(it.severity == "error" for it in result.diagnostics) - counts["undeclared-register"]
    verdict = ", ".join(_counted(count, code.replace("-", " ")) for code, count in counts.items() if count)
    total = sum(it.instructions for it in result.functions)
    amount = f"{_counted(total, 'instruction')} of {_counted(len(result.functions), 'function')}"
    yield f"{name}: {target}: {verdict or 'no findings'} in {amount}"
    if is_brief:
        partly = len({it.function for it in result.diagnostics if it.code == "not-followed"})
        unfollowed = f", and the {partly:,} that could not be followed throughout" * bool(partly)
        yield f"  --all lists the resources of each function{unfollowed}"


def _function_lines(function: CheckedFunction, target: str) -> Iterator[str]:
    counts = {"VGPR": function.vgprs, "AGPR": function.agprs, "SGPR": function.sgprs}
    sizes = {"LDS": function.lds, "scratch": function.scratch}
    parts = [_counted(count, name) for name, count in counts.items() if count or name != "AGPR"]
    parts += [f"{size:,} bytes of {name}" for name, size in sizes.items() if size]
    waves = f"{function.occupancy} of {function.most_occupancy} waves" + f", {function.advice}" * bool(function.advice)
    yield f"{function.name or 'the code'}: {target} wave{function.wave}: {', '.join(parts)}; {waves}"
    for at, (vgprs, agprs, sgprs) in function.live or ():
        place = f"line {at}" if function.line else f"{at:#x}"
        yield f"  {place:>12}: live {vgprs:4} VGPRs {sgprs:4} SGPRs" + f" {agprs:4} AGPRs" * bool(function.agprs)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
