"""The `gfxlens` command.

A subcommand is a module here with `configure(parser)` and `run(arguments) -> exit status`, and a row in COMMANDS.
Only the module that was asked for is imported, so that no command pays for another's libraries.
The status is 1 for errors in the input. If the command cannot do its work, `main` prints the cause and gives 2.
All else is imported inside `main`, so that Ctrl-C during the imports is quiet too.
"""

import os
import sys

COMMANDS = {
    "encode": "assemble an instruction or a program",
    "decode": "disassemble a paste, raw bytes or a code object",
    "check": "find missing waits, hazards and undeclared registers, and give occupancy",
    "port": "report how code for one GPU encodes on another",
    "descriptor": "show a resource, kernel descriptor or hardware register field by field",
    "lookup": "show an instruction, or search for one",
    "matrix": "print where a matrix instruction keeps each element, as text, CSV or SVG",
    "export": "print a target's formats, opcodes and operations as JSON",
    "mc": "assemble or disassemble with llvm-mc's flags and output",
    "serve": "run the explorer and the REST API",
    "compile": "run your llc or clang, and show the instructions of each function",
}


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    try:
        if sys.stderr is None:  # Python's mark for a stream that was closed at the start
            sys.stderr = open(os.devnull, "w")  # noqa: SIM115
        return _run(argv)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # `| head`
        cause = ""
    except MemoryError:
        cause = "out of memory"
    except OSError as error:
        cause = f"{f'{error.filename}: ' if error.filename else ''}{error.strerror}"
    return _fail(argv, cause)


def _fail(argv: list[str], cause: str) -> int:
    from contextlib import suppress

    from app.cli.terminal import write_lines

    with suppress(OSError):
        write_lines([f"gfxlens {argv[0]}: {cause}"] if cause else [], sys.stderr)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # Python would try again as it exits, and complain
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return 2


def _run(argv: list[str]) -> int:
    import gc

    if not argv or argv[0] not in COMMANDS:
        return _overview(argv)
    name = argv[0]
    if name != "serve":
        if sys.stdout is None:
            return _fail(argv, "standard output is closed")
        # These commands make many lasting objects and no matrices: collections and NumPy's threads only cost time.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        gc.set_threshold(1_000_000)
    import argparse
    import importlib
    import io
    from functools import partial

    from isa_db import RequestError

    command = importlib.import_module(f"{__name__}.{name}")
    # argparse makes a formatter for each option that is added. Without a width, that imports shutil, bz2 and lzma.
    unused = partial(argparse.HelpFormatter, width=80)
    parser = argparse.ArgumentParser(prog=f"gfxlens {name}", description=COMMANDS[name], formatter_class=unused)
    command.configure(parser)
    if parser.formatter_class is unused:
        parser.formatter_class = argparse.HelpFormatter
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status: int = command.run(parser.parse_args(argv[1:]))
        sys.stdout.flush()
        gc.freeze()  # spares the collections at exit
        return status
    except RequestError as error:
        return _fail(argv, error.message)


def _overview(argv: list[str]) -> int:
    """Answers --help and --version, and refuses everything else."""
    import argparse
    from importlib.metadata import version

    parser = argparse.ArgumentParser(prog="gfxlens", description="Explore AMD GPU instruction encodings.")
    parser.add_argument("--version", action="version", version=f"gfxlens {version('gfxlens')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    parser.parse_args(argv)
    parser.print_help(sys.stderr)
    return 2
