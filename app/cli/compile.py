"""`gfxlens compile`."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from app.cli import options
from app.cli.compiling import report
from app.cli.compiling.compilations import build
from app.cli.compiling.compilers import PROGRAMS, find_compiler
from app.cli.terminal import waiting, write_lines
from isa_db import DEFAULT_TARGETS, RequestError, settings_for


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE [--target NAME]... [options] [-- FLAGS [-- OTHER FLAGS]]"
    parser.epilog = "Each -- starts one set of compiler flags, which may be empty: `-- -- -O1` compares none with -O1."
    parser.add_argument("file", type=Path, metavar="FILE", help=f"a {', '.join(PROGRAMS)} file")
    options.add_targets(parser)
    parser.add_argument("--function", action="append", metavar="TEXT", help="only the functions with this in the name")
    parser.add_argument("--llc", metavar="PATH", help="compiles .ll (default: the newest on PATH)")
    parser.add_argument("--clang", metavar="PATH", help="compiles the others (default: the newest on PATH)")
    options.add_output(parser, "each function's diagrams")
    parse_options = parser.parse_args

    def parse_with_flags(words: Sequence[str]) -> argparse.Namespace:
        groups: list[list[str]] = [[]]
        for word in words:
            if word == "--":
                groups.append([])
            else:
                groups[-1].append(word)
        return parse_options(groups[0], argparse.Namespace(flag_sets=groups[1:] or [[]]))

    # argparse drops `--`, and takes no positional argument once an option has followed the last.
    parser.parse_args = parse_with_flags  # type: ignore[method-assign,assignment]


def run(arguments: argparse.Namespace) -> int:
    file: Path = arguments.file
    if not (program := PROGRAMS.get(file.suffix.lower())):
        raise RequestError("unknown-language", f"{file}: the name must end in one of {', '.join(PROGRAMS)}")
    source = file.read_text(encoding="utf-8-sig", errors="surrogateescape")
    compiler = find_compiler(program, getattr(arguments, program))
    chosen = settings_for(arguments.target or DEFAULT_TARGETS, None, None)
    write_lines((f"note: {note.message}" for it in chosen for note in it.opening_notes()), sys.stderr)
    targets = dict.fromkeys(it.target for it in chosen)
    with waiting(f"compiling {file}"):
        builds = [build(compiler, file, source, target, flags) for target in targets for flags in arguments.flag_sets]
    names = list(dict.fromkeys(name for each in builds for name in each.functions))
    wanted = [name for name in names if any(text in name for text in arguments.function or [""])]
    if names and not wanted:
        raise RequestError("unknown-function", f"no function matches; the file has {', '.join(names)}")
    answer = report.as_json(builds, wanted, arguments.server if arguments.link else None)
    if arguments.json:
        print(json.dumps(answer))
    else:
        write_lines(report.function_lines(answer), sys.stdout)
        write_lines(report.diagnostic_lines(answer, str(file)), sys.stderr)
    return int(any(each.failed for each in builds))
