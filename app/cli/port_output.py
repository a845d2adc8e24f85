"""`gfxlens port -o`: writes the ported program."""

import argparse
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from app.cli import options
from app.cli.terminal import printable, write_lines
from isa_db import Program, RequestError, ported_source


def write_ported(programs: Iterable[tuple[str, Program]], file: str, arguments: argparse.Namespace) -> int:
    """`programs` are one input's, each with the label of its build. Returns how many lines are marked."""
    parts, marked, builds, names = [], 0, set[str](), set[str]()
    for number, (build, program) in enumerate(programs):
        builds.add(build)
        if len(builds) > 1:
            raise RequestError("bad-parameter", f"-o writes one build, and there are {' and '.join(sorted(builds))}")
        name = program.functions[0].name if program.reading and program.functions else ""
        if name:
            name = name if name not in names else f"{name}.{number}"  # static functions may share one
            names.add(name)
            parts.append(f"{name}:\n" if re.fullmatch(r"[A-Za-z_][\w.$]*", name) else f"; {printable(name)}\n")
        given = options.for_program(arguments, file)
        ported = ported_source(
            program, arguments.target[0], wave=arguments.to_wave, label_prefix=f".Lport{number}", **given
        )
        parts.append(ported.text)
        marked += ported.marked
    if arguments.output == "-":
        sys.stdout.writelines(parts)
    else:
        Path(arguments.output).write_text("".join(parts), encoding="utf-8")
    left = f"{marked:,} lines are marked TODO(port)" if marked != 1 else "1 line is marked TODO(port)"
    write_lines([f"{arguments.output}: {left if marked else 'no line is left to change'}"], sys.stderr)
    return marked
