"""`gfxlens decode`."""

import argparse

from app.cli import answers, options, reading
from app.cli.terminal import waiting
from isa_db.api import DEFAULT_TARGETS, decode
from isa_db.results import RequestError

#: Raw code longer than this is listed as a code object is: fast, and without warnings or explanations.
LONGEST_EXPLAINED = 64 << 10


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_translation(parser, "machine code as text")
    parser.add_argument("--format", default="auto", help="the form of a paste, or raw for plain bytes (default: auto)")
    parser.add_argument("--list", action="store_true", help="list the kernels and functions of a code object")
    parser.add_argument("-k", "--kernel", metavar="NAME", help="open one of them, by its name or a part of it")


def run(arguments: argparse.Namespace) -> int:
    failures = [_decode(given, arguments) for given in reading.inputs(arguments.inputs)]
    return int(any(failures))


def _decode(given: reading.Given, arguments: argparse.Namespace) -> bool:
    """True if there were errors."""
    from isa_db.inputs.objects import is_code_object

    if arguments.format == "auto" and is_code_object(given.read(24)):
        from app.cli.code_objects import decode_file

        return decode_file(given, arguments)
    if arguments.list or arguments.kernel:
        raise RequestError("no-gpu-code", f"{given.name} is not a code object, so it has no kernels")
    targets = arguments.target or DEFAULT_TARGETS
    if arguments.format == "raw" or (arguments.format == "auto" and given.looks_raw()):
        return _decode_raw(given, arguments)
    text = given.text("save it as UTF-8, or give --format raw if it is machine code")
    with waiting(f"decoding {given.name}"):
        results = decode(text, targets, format=arguments.format, wave=arguments.wave, true16=arguments.true16)
    answers.show(results, arguments, given.name, text)
    if answers.has_errors(results):
        reading.suggest_command(given.name, text, "decode")
    answers.show_link(text, targets, arguments, arguments.format, arguments.wave)
    return answers.has_errors(results)


def _decode_raw(given: reading.Given, arguments: argparse.Namespace) -> bool:
    code, targets = given.read(), arguments.target or DEFAULT_TARGETS
    if len(code) > LONGEST_EXPLAINED and not (arguments.json or arguments.diagram):
        from app.cli.code_objects import list_raw

        failed = list_raw(code, targets, arguments)
    else:
        with waiting(f"decoding {given.name}"):
            results = decode(code, targets, wave=arguments.wave, true16=arguments.true16)
        answers.show(results, arguments, given.name)
        failed = answers.has_errors(results)
    answers.show_link(code.hex(" ") if arguments.link else "", targets, arguments, "bytes", arguments.wave)
    return failed
