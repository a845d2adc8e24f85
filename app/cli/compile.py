"""`gfxlens compile`."""

import argparse
import json
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from app.compiling import report
from app.compiling.builds import build
from app.compiling.compilers import PROGRAMS, find_compiler
from app.permalinks import DEFAULT_TARGETS
from isa_db.results import RequestError
from isa_db.targets import processors, resolve


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE [--target NAME]... [options] [-- FLAGS [-- OTHER FLAGS]]"
    parser.epilog = "Each -- starts one set of compiler flags, which may be empty: `-- -- -O1` compares none with -O1."
    parser.add_argument("file", type=Path, metavar="FILE", help=f"a {', '.join(PROGRAMS)} file")
    parser.add_argument("-t", "--target", action="append", metavar="NAME", help="a GPU, or all; may be repeated")
    parser.add_argument("--function", action="append", metavar="TEXT", help="only the functions with this in the name")
    parser.add_argument("--llc", metavar="PATH", help="compiles .ll (default: the newest on PATH)")
    parser.add_argument("--clang", metavar="PATH", help="compiles the others (default: the newest on PATH)")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--link", action="store_true", help="add a link to each function's diagrams")
    parser.add_argument("--server", default="http://127.0.0.1:8000", metavar="URL", help="where links lead")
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
    try:
        return _compile(arguments)
    except RequestError as error:
        _write([f"gfxlens compile: {error.message}"], sys.stderr)
    except BrokenPipeError:  # `| head`; Python would try the pipe again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        if error.filename is None:
            raise
        _write([f"gfxlens compile: {error.filename}: {error.strerror}"], sys.stderr)
    return 2


def _targets(asked: Sequence[str]) -> list[str]:
    if "all" in asked:
        return [processor.name for processor in processors()]
    resolved = [resolve(name) for name in asked]
    _write((f"note: {note}" for _, note in resolved if note), sys.stderr)
    return list(dict.fromkeys(processor for processor, _ in resolved))


def _compile(arguments: argparse.Namespace) -> int:
    file: Path = arguments.file
    if not (program := PROGRAMS.get(file.suffix.lower())):
        raise RequestError("unknown-language", f"{file}: the name must end in one of {', '.join(PROGRAMS)}")
    source = file.read_text(encoding="utf-8-sig", errors="surrogateescape")
    compiler = find_compiler(program, getattr(arguments, program))
    targets = _targets(arguments.target or DEFAULT_TARGETS)
    builds = [build(compiler, file, source, target, flags) for target in targets for flags in arguments.flag_sets]
    names = list(dict.fromkeys(name for each in builds for name in each.functions))
    wanted = [name for name in names if any(text in name for text in arguments.function or [""])]
    if names and not wanted:
        raise RequestError("unknown-function", f"no function matches; the file has {', '.join(names)}")
    answer = report.as_json(builds, wanted, arguments.server if arguments.link else None)
    if arguments.json:
        print(json.dumps(answer))
    else:
        _write(report.function_lines(answer), sys.stdout)
        _write(report.diagnostic_lines(answer, str(file)), sys.stderr)
    return int(any(each.failed for each in builds))


def _write(lines: Iterable[str], stream: TextIO) -> None:
    """Names and compiler messages come from the file, and must not steer the terminal."""
    for line in lines:
        print(
            line if line.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line), file=stream
        )
