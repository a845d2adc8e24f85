"""The `gfxlens` command.

A subcommand is a module here with `configure(parser)` and `run(arguments) -> exit status`, and a row in COMMANDS.
Only the module that was asked for is imported, so that no command pays for another's libraries.
"""

import argparse
import importlib
import sys

COMMANDS = {
    "serve": "run the explorer and the REST API",
    "compile": "run your llc or clang, and show the instructions of each function",
}


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if not argv or argv[0] not in COMMANDS:
        return _overview(argv)
    name = argv[0]
    command = importlib.import_module(f"{__name__}.{name}")
    parser = argparse.ArgumentParser(prog=f"gfxlens {name}", description=COMMANDS[name])
    command.configure(parser)
    status: int = command.run(parser.parse_args(argv[1:]))
    return status


def _overview(argv: list[str]) -> int:
    """Answers --help and --version, and refuses everything else."""
    from importlib.metadata import version

    parser = argparse.ArgumentParser(prog="gfxlens", description="Explore AMD GPU instruction encodings.")
    parser.add_argument("--version", action="version", version=f"gfxlens {version('gfxlens')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    parser.parse_args(argv)
    parser.print_help(sys.stderr)
    return 2
