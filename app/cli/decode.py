"""`gfxlens decode`."""

import argparse
import sys
from itertools import groupby

from app.cli import answers, options, reading
from app.cli.terminal import waiting, write_lines
from isa_db import RequestError, decode

#: Raw code longer than this is listed as a code object is: fast, and without warnings or explanations.
LONGEST_EXPLAINED = 64 << 10


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_translation(parser, "machine code as text")
    parser.add_argument("--format", default="auto", help="the form of a paste, or raw for plain bytes (default: auto)")
    parser.add_argument("--list", action="store_true", help="list the kernels and functions of a code object")
    parser.add_argument("-k", "--kernel", metavar="NAME", help="open one of them, by its name or a part of it")


def run(arguments: argparse.Namespace) -> int:
    failures = []
    for kind, files in groupby(reading.inputs(arguments.inputs), lambda given: given.kind(arguments.format)):
        if kind == "code object":
            from app.cli.code_objects import decode_files

            failures.append(decode_files(list(files), arguments))
        else:
            failures += [_decode(given, kind, arguments) for given in files]
    return int(any(failures))


def _decode(given: reading.Given, kind: str, arguments: argparse.Namespace) -> bool:
    """True if there were errors."""
    if arguments.list or arguments.kernel:
        raise RequestError("no-gpu-code", f"{given.name} is not a code object, so it has no kernels")
    if kind == "raw" and arguments.format == "auto":
        write_lines([f"{given.name}: note: this is not text, so it is read as raw machine code"], sys.stderr)
    data = given.read() if kind == "raw" else given.text("give --format raw if it is machine code")
    if isinstance(data, bytes) and len(data) > LONGEST_EXPLAINED and not options.asks_for_detail(arguments):
        return _stream(given.name, data, arguments)
    text, format = (data, arguments.format) if isinstance(data, str) else ("", "bytes")
    with waiting(f"decoding {given.name}"):
        results = decode(data, arguments.target, format=format, wave=arguments.wave, true16=arguments.true16)
    answers.show(results, arguments, given.name, text)
    if answers.has_errors(results):
        reading.suggest_command(given.name, text, "decode")
    linked = data.hex(" ") if isinstance(data, bytes) and arguments.link else text
    answers.show_link(linked, arguments.target or [it.target for it in results], arguments, format, arguments.wave)
    return answers.has_errors(results)


def _stream(name: str, code: bytes, arguments: argparse.Namespace) -> bool:
    from app.cli.code_objects import list_raw

    # The first instructions are all the evidence that raw code has of its target and wave size.
    starts = decode(code[:8], arguments.target, wave=arguments.wave, true16=arguments.true16)
    notes = [(start.target, it) for start in starts for it in start.diagnostics if it.offset is None]
    write_lines((f"{name}: {it.severity}: {target}: {it.message}" for target, it in notes), sys.stderr)
    wave = next((start.program.settings.wave for start in starts if start.program.settings.wave), None)
    targets = arguments.target or [start.target for start in starts]
    failed = list_raw(code, targets, argparse.Namespace(**vars(arguments) | {"wave": wave}))
    answers.show_link(code.hex(" ") if arguments.link else "", targets, arguments, "bytes", arguments.wave)
    return failed
